"""Square tables of pairs, and the messages about the traits and pairs that were set aside."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.gwas.fits.trait_tables import Fits
from unbraid.gwas.studies import Study
from unbraid.ldsc.diagnostics import WEAK_Z
from unbraid.ldsc.pairs.table import TOO_FEW_BLOCKS
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers, Mask


def square_table(names: Sequence[str], matrix: Floats) -> pl.DataFrame:
    """Return a matrix with the traits' names above it and beside it."""
    corner = "trait"
    while corner in names:
        corner += "_"
    columns = {corner: list(names), **dict(zip(names, matrix, strict=True))}
    return pl.DataFrame(columns, nan_to_null=True)


def require_overlap(studies: Sequence[Study], rg: pl.DataFrame) -> None:
    """Refuse a run in which no two traits share a SNP."""
    if not rg["n_snps"].sum():
        raise InputError(
            f"{journal.listing([study.label for study in studies])}: no SNP in common whose "
            "alleles can be aligned; check that each file is whole, and its columns A1 and A2"
        )


def tell_set_aside(
    studies: Sequence[Study], fits: Fits, h2: pl.DataFrame, rg: pl.DataFrame, n_aligned: Integers
) -> None:
    """Count the SNPs lost to their alleles, and name the traits and pairs without a result."""
    for study, fitted, n_used in zip(studies, fits, n_aligned, strict=True):
        n_clashing = fitted.own.fit.n_snps - fitted.own.n_unaligned - int(n_used)
        for count, reason in (
            (fitted.own.n_unaligned, "for rg, alleles are missing, A/T, C/G or not single bases"),
            (n_clashing, "for rg, alleles clash with the reference's or the other traits'"),
        ):
            journal.dropped(count, "SNP", reason, source=study.label)
    names = np.array([study.name for study in studies], object)
    is_negative: Mask = h2["h2"].to_numpy() <= 0
    if is_negative.any():
        journal.warn(
            f"h² is not above 0, so rg is undefined: {journal.listing(names[is_negative])}"
        )
    if (is_weak := h2["weak"].to_numpy() & ~is_negative).any():
        journal.warn(
            f"h² is under {WEAK_Z} standard errors, so rg is unreliable and gives no edge: "
            + journal.listing(names[is_weak])
        )
    thin = rg.filter(pl.col("gcov").is_null())
    if len(thin):
        pairs = journal.listing(thin["trait1"] + " with " + thin["trait2"])
        journal.warn(
            f"no rg for {journal.counted(len(thin), 'pair')}, as {TOO_FEW_BLOCKS}: {pairs}"
        )
