"""Annotations with their LD scores and allele frequencies, as `partition` reads them."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.runtime.arrays import Floats
from unbraid.runtime.pool import open_pool
from unbraid.simulate.gwas_genome import CHROMOSOMES, Genome, write_table

_NEIGHBOURHOOD = np.array([1, 2, 3, 4, 5, 10, 5, 4, 3, 2, 1]) / 40


def write_annotations(
    prefix: Path, genome: Genome, n_annotations: int, *, seed: int = 1, threads: int | None = None
) -> None:
    """Write PREFIX.#.{annot.gz,frq,l2.ldscore.gz,l2.M,l2.M_5_50} for each chromosome.

    `base` holds every SNP. The others are binary, overlap, and are enriched in no simulated trait.
    """
    densities = 10 ** np.random.default_rng([seed, 6]).uniform(-2, -0.3, n_annotations - 1)
    with open_pool(threads) as pool:
        write = partial(_write_chromosome, prefix, genome.snps, densities, seed)
        list(pool.map(write, CHROMOSOMES, "Simulating annotations"))


def _write_chromosome(
    prefix: Path, snps: pl.DataFrame, densities: Floats, seed: int, chromosome: int
) -> None:
    rng = np.random.default_rng([seed, 7, chromosome])
    snps = snps.filter(CHR=chromosome)
    count, total = len(snps), snps["L2"].to_numpy()
    members, scores = {"base": np.ones(count, np.int8)}, {"baseL2": total}
    for number, density in enumerate(densities, 1):
        name, stretch = f"a{number:02}", np.cumsum(rng.random(count) < 0.2)
        members[name] = (rng.random(count + 1) < density)[stretch].astype(np.int8)
        # A SNP's LD score is shared out by the annotation's density among its neighbours.
        scores[f"{name}L2"] = total * np.convolve(members[name], _NEIGHBOURHOOD, "same")
    annotations, stem = pl.DataFrame(members), f"{prefix}.{chromosome}"
    write_table(snps["CHR", "BP", "SNP", "CM"].hstack(annotations), Path(f"{stem}.annot.gz"))
    write_table(snps["CHR", "SNP", "A1", "A2", "MAF"], Path(f"{stem}.frq"), float_precision=6)
    table = snps["CHR", "SNP", "BP"].hstack(pl.DataFrame(scores))
    write_table(table, Path(f"{stem}.l2.ldscore.gz"), float_precision=3)
    for suffix, rows in ("M", annotations), ("M_5_50", annotations.filter(snps["MAF"] > 0.05)):
        write_table(rows.sum(), Path(f"{stem}.l2.{suffix}"), include_header=False)
