"""LD scores from genotypes, against pyldsc and, at biobank size, against release 0.1.0."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.job import UNBRAID, Inputs, Job, Peer, peer_program
from unbraid.simulate.gwas_genome import write_table
from unbraid.simulate.gwas_panel import write_panel

SNPS_PER_CM = 350


def panel(
    inputs: Inputs, n_samples: int, n_snps: int, density: int, missing: float = 0.002
) -> Path:
    def write(folder: Path) -> None:
        prefix, snps_per_cm = folder / "panel", density * SNPS_PER_CM
        write_panel(
            prefix, n_samples, n_snps, snps_per_cm=snps_per_cm, missing=missing, seed=inputs.seed
        )

    return inputs.make(f"panel-{n_samples}-{n_snps}-{density}-{missing}", write) / "panel"


def annotations(inputs: Inputs, n_snps: int, n_annotations: int) -> Path:
    def write(folder: Path) -> None:
        rng = np.random.default_rng(inputs.seed)
        shares = [1, *10 ** rng.uniform(-2, -0.3, n_annotations - 1)]
        columns = {f"a{k}": (rng.random(n_snps) < p).astype(np.int8) for k, p in enumerate(shares)}
        write_table(pl.DataFrame(columns), folder / "thin.annot.gz")

    return inputs.make(f"annot-{n_snps}-{n_annotations}", write) / "thin.annot.gz"


def pyldsc(inputs: Inputs, n_samples: int, n_snps: int, density: int) -> Peer:
    """Its time is linear in the SNPs beyond the first window, so short panels scale a dense job."""
    program = peer_program("pyldsc", "pyldsc")

    def command(count: int) -> list[object]:
        prefix = panel(inputs, n_samples, count, density)
        return [program, "l2", "--bfile", prefix, "--ld-wind-cm", 1, "--out", "out"]

    if density == 1:
        return Peer("pyldsc", [command(n_snps)])
    short, long = 5_000, 15_000
    return Peer(
        f"pyldsc, scaled from {long:,} SNPs",
        [command(short), command(long)],
        lambda first, second: second + (second - first) * (n_snps - long) / (long - short),
    )


def job(
    inputs: Inputs,
    n_samples: int,
    n_snps: int,
    density: int = 1,
    n_annotations: int = 1,
    times_as_fast: float = 10,
) -> Job:
    prefix = panel(inputs, n_samples, n_snps, density)
    annot = str(annotations(inputs, n_snps, n_annotations)) if n_annotations > 1 else None
    return Job(
        name=f"ldscore, {n_samples:,} people, {n_snps:,} SNPs"
        + (f", {density} times as dense" if density > 1 else "")
        + (f", {n_annotations} annotations (the peer: none)" if annot else ""),
        cli=["ldscore", prefix, "--out", "out", *(["--annot", annot] if annot else [])],
        api=f"unbraid.ld_scores({str(prefix)!r}, annot={annot!r}, out='out')",
        peer=pyldsc(inputs, n_samples, n_snps, density),
        times_as_fast=times_as_fast,
    )


def biobank_job(inputs: Inputs, n_samples: int, peer: Peer, **targets: float) -> Job:
    prefix = biobank_panel(inputs, n_samples)
    return Job(
        f"ldscore, {n_samples:,} people, 30,000 SNPs, 8 times as dense, 0.5% missing",
        ["ldscore", prefix, "--out", "out"],
        f"unbraid.ld_scores({str(prefix)!r}, out='out')",
        peer,
        **targets,
    )


def biobank_panel(inputs: Inputs, n_samples: int) -> Path:
    return panel(inputs, n_samples, 30_000, 8, missing=0.005)


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        yield job(inputs, 500, 10_000, times_as_fast=2)
    elif size == "usual":
        yield job(inputs, 500, 100_000)
        yield job(inputs, 2500, 100_000, density=8, times_as_fast=25)
        yield job(inputs, 2500, 100_000, density=8, n_annotations=97, times_as_fast=15)
    else:
        yield job(inputs, 500, 1_000_000, times_as_fast=30)
        arguments = ["ldscore", biobank_panel(inputs, 20_000), "--out", "out"]
        release = Peer("release 0.1.0", [[peer_program("release", "unbraid"), *arguments]])
        yield biobank_job(inputs, 20_000, release, times_as_fast=3.5, most_gb=0.5)
        fifth = Peer("5 times 20,000 people", [[UNBRAID, *arguments]], lambda seconds: 5 * seconds)
        yield biobank_job(inputs, 100_000, fifth, times_as_fast=1, most_gb=2)
