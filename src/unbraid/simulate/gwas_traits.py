"""Many GWAS with sparse correlated effects, shared samples, varying N and missing SNPs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.network.edges import named_pairs
from unbraid.runtime.arrays import Floats, Integers, Singles
from unbraid.runtime.pool import open_pool
from unbraid.runtime.resources import require_disk, require_memory
from unbraid.simulate.gwas_genome import Genome, write_table
from unbraid.simulate.gwas_networks import draw_network, true_partial_correlations

_CAUSAL_SHARE = 0.05
_MOST_CAUSAL_SNPS = 20_000
_PHENOTYPIC_CORRELATION = 0.3
_BYTES_PER_ROW = 13


@dataclass(frozen=True)
class SimulatedStudy:
    """The truth behind a set of GWAS, from which each can be drawn on its own.

    Traits 2, 5, 8... have an N that varies by SNP. Traits 3, 6, 9... have samples of their own, and
    the others draw on one cohort. Each lacks 1 to 15% of the SNPs.
    """

    genome: Genome
    rg: Floats
    h2: Floats
    n_samples: Integers
    """The largest N of each trait."""
    overlap: Floats
    """Each trait's loading on the sampling error of the shared cohort."""
    cohort_error: Floats
    causal: Integers
    effects: Singles
    """Traits by causal SNPs, standardised."""
    seed: int

    @property
    def names(self) -> list[str]:
        """trait1, trait2..., padded so that they sort."""
        count = len(self.h2)
        return [f"trait{number:0{len(str(count))}}" for number in range(1, count + 1)]

    @property
    def intercepts(self) -> Floats:
        """The true intercept matrix."""
        return np.outer(self.overlap, self.overlap) + np.diag(1 - self.overlap**2)

    @property
    def edges(self) -> pl.DataFrame:
        """The direct edges: source, target, pcor, rg."""
        pcor = true_partial_correlations(self.rg)
        source, target = pairs = np.nonzero(np.triu(pcor))
        return named_pairs(self.names, source, target).with_columns(
            pcor=pcor[pairs], rg=self.rg[pairs]
        )

    def statistics(self, trait: int) -> tuple[Floats, Floats]:
        """Return Z for A1, and N, at every SNP of the genome. A missing SNP has NaN for both."""
        rng = np.random.default_rng([self.seed, 2, trait])
        n_snps, overlap = len(self.genome.snps), self.overlap[trait]
        effects = np.zeros(n_snps)
        effects[self.causal] = self.effects[trait] * np.sqrt(self.h2[trait] / len(self.causal))
        n = np.rint(self.n_samples[trait] * rng.uniform(0.7 if trait % 3 == 1 else 1, 1, n_snps))
        n[rng.random(n_snps) < rng.uniform(0.01, 0.15)] = np.nan
        error = overlap * self.cohort_error + np.sqrt(1 - overlap**2) * self.genome.ld.noise(rng)
        return np.sqrt(n) * self.genome.marginal_effects(effects) + error, n

    def sumstats(self, trait: int) -> pl.DataFrame:
        """Return SNP A1 A2 Z N, with half of the SNPs given for the other allele.

        Missing SNPs are blank rows in traits 1, 3, 5..., and absent in the others.
        """
        z, n = self.statistics(trait)
        swapped = np.random.default_rng([self.seed, 3, trait]).random(len(z)) < 0.5
        present, swap = pl.Series(~np.isnan(n)), pl.Series(swapped)
        table = self.genome.snps.select(
            "SNP",
            A1=pl.when(swap).then("A2").otherwise("A1"),
            A2=pl.when(swap).then("A1").otherwise("A2"),
            Z=np.where(swapped, -z, z),
            N=n,
        )
        if trait % 2:
            return table.filter(present)
        return table.with_columns(pl.when(present).then(pl.exclude("SNP")))


def draw_study(
    genome: Genome,
    n_traits: int = 8,
    *,
    network: str | Floats = "tree",
    strength: float = 0.6,
    n_samples: tuple[int, int] = (50_000, 200_000),
    seed: int = 1,
) -> SimulatedStudy:
    """Draw traits with h² from 0.1 to 0.4, and N in the range `n_samples`.

    `network` is a shape that `draw_network` knows, or the genetic correlation matrix itself.
    """
    rng = np.random.default_rng([seed, 1])
    n_snps = len(genome.snps)
    n_causal = min(int(np.ceil(_CAUSAL_SHARE * n_snps)), _MOST_CAUSAL_SNPS)
    require_memory(8 * n_traits * (n_causal + 5 * n_traits), "the simulation", "use fewer traits")
    rg = draw_network(network, n_traits, strength, rng) if isinstance(network, str) else network
    n_traits = len(rg)
    independent = rng.standard_normal((n_traits, n_causal), np.float32)
    in_cohort = rng.uniform(0.2, 1, n_traits) * (np.arange(n_traits) % 3 != 2)
    return SimulatedStudy(
        genome,
        rg,
        h2=rng.uniform(0.1, 0.4, n_traits),
        n_samples=rng.integers(*n_samples, n_traits, endpoint=True),
        overlap=np.sqrt(_PHENOTYPIC_CORRELATION * in_cohort),
        cohort_error=genome.ld.noise(rng),
        causal=rng.choice(n_snps, n_causal, replace=False),
        effects=np.linalg.cholesky(rg).astype(np.float32) @ independent,
        seed=seed,
    )


def write_traits(folder: Path, study: SimulatedStudy, *, threads: int | None = None) -> list[Path]:
    """Write NAME.sumstats.gz for each trait, and return the paths."""
    n_rows = len(study.h2) * len(study.genome.snps)
    require_disk(_BYTES_PER_ROW * n_rows, folder, "the simulation", "use fewer traits or SNPs")
    with open_pool(threads) as pool:
        write = partial(_write_trait, folder, study)
        return list(pool.map(write, range(len(study.h2)), "Simulating traits"))


def write_truth(folder: Path, study: SimulatedStudy) -> None:
    """Write h2.tsv, rg.tsv and edges.tsv, with the column names of our results."""
    write_table(pl.DataFrame({"trait": study.names, "h2": study.h2}), folder / "h2.tsv")
    first, second = pairs = np.triu_indices(len(study.h2), 1)
    table = named_pairs(study.names, first, second).select(
        trait1="source", trait2="target", rg=study.rg[pairs], gcov_intercept=study.intercepts[pairs]
    )
    write_table(table, folder / "rg.tsv")
    write_table(study.edges, folder / "edges.tsv")


def _write_trait(folder: Path, study: SimulatedStudy, trait: int) -> Path:
    path = folder / f"{study.names[trait]}.sumstats.gz"
    write_table(study.sumstats(trait), path, float_precision=3)
    return path
