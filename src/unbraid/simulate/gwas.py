"""A folder of simulated GWAS with all that is needed to analyse them, and the truth."""

from pathlib import Path

from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_raw import write_raw_gwas
from unbraid.simulate.gwas_traits import SimulatedStudy, draw_study, write_traits, write_truth


def write_gwas(
    folder: Path,
    *,
    n_traits: int = 8,
    n_snps: int = 250_000,
    network: str = "tree",
    seed: int = 1,
    threads: int | None = None,
) -> SimulatedStudy:
    """Write ld/, trait1.sumstats.gz and so on, truth/, and raw.txt.gz for one more trait."""
    genome = synthetic_genome(n_snps, seed=seed)
    study = draw_study(genome, n_traits, network=network, seed=seed)
    write_traits(folder, study, threads=threads)
    write_truth(folder / "truth", study)
    write_reference(folder / "ld", genome)
    write_raw_gwas(folder / "raw.txt.gz", genome, n_snps * 6 // 5, seed=seed, threads=threads)
    return study
