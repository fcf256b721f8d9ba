"""`unbraid munge` beside pyldsc, on simulated raw GWAS."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.job import Inputs, Job, Peer, compat_job, peer_program
from benchmarks.jobs.h2 import unpacked_bytes
from unbraid.simulate.gwas_genome import synthetic_genome, write_table
from unbraid.simulate.gwas_raw import write_raw_gwas

OUT = "out.sumstats.gz"


def raw_gwas(inputs: Inputs, n_rows: int, n_listed: int = 1_200_000) -> tuple[Path, Path]:
    """Return a gzipped raw GWAS and an allele list."""

    def write(folder: Path) -> None:
        genome = synthetic_genome(n_listed, seed=inputs.seed)
        write_table(genome.snps["SNP", "A1", "A2"], folder / "alleles.snplist")
        write_raw_gwas(folder / "raw.txt.gz", genome, n_rows, seed=inputs.seed)

    folder = inputs.make(f"raw-gwas-{n_rows}", write)
    return folder / "raw.txt.gz", folder / "alleles.snplist"


def ldsc_flags(raw: Path, alleles: Path) -> list[str]:
    return ["--sumstats", str(raw), "--merge-alleles", str(alleles), "--out", "out"]


def pyldsc(raw: Path, alleles: Path) -> list[object]:
    return [peer_program("pyldsc", "pyldsc"), "munge", *ldsc_flags(raw, alleles)]


def munge_job(name: str, raw: Path, alleles: Path | None, **settings) -> Job:
    variants = alleles and str(alleles)
    cli = ["munge", raw, "--out", OUT, *(["--variants", variants] if variants else [])]
    api = f"unbraid.munge({str(raw)!r}, variants={variants!r}, out={OUT!r})"
    return Job(name, cli, api, **settings)


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        files = raw_gwas(inputs, 500_000, 100_000)
        yield munge_job("munge, 500,000 rows", *files, peer=Peer("pyldsc", [pyldsc(*files)]))
        return
    raw, alleles = raw_gwas(inputs, 8_000_000)
    if size == "large":
        large, alleles = raw_gwas(inputs, 80_000_000)
        yield munge_job("munge, 80M rows, allele list", large, alleles, most_gb=1)
        yield munge_job("munge, 80M rows, no list", large, None, most_gb=1)
        return
    peer = Peer("pyldsc", [pyldsc(raw, alleles)])
    settings = {"most_gb": 1, "inflated_bytes": unpacked_bytes([raw])}
    listed = munge_job(
        "munge, 8M rows, allele list", raw, alleles, peer=peer, times_as_fast=12, **settings
    )
    yield listed
    yield munge_job("munge, 8M rows, no list", raw, None, **settings)
    arguments = ["munge_sumstats", *ldsc_flags(raw, alleles)]
    yield compat_job("compat munge_sumstats, 8M rows, allele list", arguments, listed)
