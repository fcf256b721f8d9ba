"""LD scores from genotypes, against pyldsc."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.job import Inputs, Job, Peer, peer_program
from unbraid.simulate.gwas_genome import write_table
from unbraid.simulate.gwas_panel import write_panel

SNPS_PER_CM = 350


def panel(inputs: Inputs, n_samples: int, n_snps: int, density: int) -> Path:
    def write(folder: Path) -> None:
        prefix, snps_per_cm = folder / "panel", density * SNPS_PER_CM
        write_panel(prefix, n_samples, n_snps, snps_per_cm=snps_per_cm, seed=inputs.seed)

    return inputs.make(f"panel-{n_samples}-{n_snps}-{density}", write) / "panel"


def annotations(inputs: Inputs, n_snps: int, n_annotations: int) -> Path:
    def write(folder: Path) -> None:
        rng = np.random.default_rng(inputs.seed)
        shares = [1, *10 ** rng.uniform(-2, -0.3, n_annotations - 1)]
        columns = {f"a{k}": (rng.random(n_snps) < p).astype(np.int8) for k, p in enumerate(shares)}
        write_table(pl.DataFrame(columns), folder / "thin.annot.gz")

    return inputs.make(f"annot-{n_snps}-{n_annotations}", write) / "thin.annot.gz"


def pyldsc(inputs: Inputs, n_samples: int, n_snps: int, density: int) -> Peer:
    """Its time is linear in the SNPs beyond the first window, so two short panels give the line."""
    program = peer_program("pyldsc", "pyldsc")

    def command(count: int) -> list[object]:
        prefix = panel(inputs, n_samples, count, density)
        return [program, "l2", "--bfile", prefix, "--ld-wind-cm", 1, "--out", "out"]

    if n_snps * density <= 100_000:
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
    n_pairs = n_snps * density * SNPS_PER_CM
    return Job(
        name=f"ldscore, {n_samples:,} people, {n_snps:,} SNPs"
        + (f", {density} times as dense" if density > 1 else "")
        + (f", {n_annotations} annotations (the peer: none)" if annot else ""),
        cli=["ldscore", prefix, "--out", "out", *(["--annot", annot] if annot else [])],
        api=f"unbraid.ld_scores({str(prefix)!r}, annot={annot!r}, out='out')",
        peer=pyldsc(inputs, n_samples, n_snps, density),
        times_as_fast=times_as_fast,
        single_flops=n_pairs * (2 * n_samples + 4 * n_annotations),
    )


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        yield job(inputs, 500, 10_000, times_as_fast=2)
    elif size == "usual":
        yield job(inputs, 500, 100_000)
        yield job(inputs, 2500, 100_000, density=8)
        yield job(inputs, 2500, 100_000, density=8, n_annotations=97)
    else:
        yield job(inputs, 500, 1_000_000)
