"""One trait on its own: which of its SNPs enter the regression, and what is known after it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.ldsc.diagnostics import ld_bins, quantiles
from unbraid.ldsc.estimators import fit_line
from unbraid.ldsc.ld import LD
from unbraid.ldsc.loci import Loci, find_loci, outside
from unbraid.ldsc.regression import Fit, Regression
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Integers, Mask
from unbraid.runtime.pool import Pool


@dataclass(frozen=True)
class Selection:
    """The SNPs that no regression of a run may use, and whether large loci are measured apart."""

    excluded: Mask | None = None
    """For each SNP of the reference."""
    chi2_max: float | None = None
    loci_apart: bool = True


@dataclass(frozen=True)
class OwnFit:
    """A trait's fit, whose total, count of SNPs and mean χ² include its large loci."""

    fit: Fit
    loci: Loci
    ld_bins: pl.DataFrame
    """Empty if there are several annotations."""
    qq: pl.DataFrame
    lambda_gc: float
    n_excluded: int
    n_over_limit: int
    n_unaligned: int
    """SNPs whose alleles cannot be compared between files."""


@dataclass(frozen=True)
class ChosenSnps:
    """A trait before its fit. `regression` holds the reference's `rows`, which omit the loci."""

    regression: Regression
    rows: Integers
    reference: LD
    used: Trait
    spans: Integers
    n_excluded: int
    n_over_limit: int

    @classmethod
    def of(cls, ld: LD, trait: Trait, selection: Selection, pool: Pool | None = None) -> Self:
        allowed = used = trait
        if selection.excluded is not None:
            allowed = used = trait.take(~selection.excluded.take(trait.rows))
        if selection.chi2_max is not None:
            used = allowed.take(allowed.z**2 < selection.chi2_max)
        rows, chi2, n = used.rows.astype(np.intp), used.z**2, used.n
        if not len(rows):
            raise InputError("no SNP is left outside the excluded regions and under the χ² limit")
        if not chi2.max():
            raise InputError("every Z is 0; check that column")
        spans = find_loci(ld, used, chi2) if selection.loci_apart else np.empty((0, 2), np.int64)
        if len(spans):
            kept = outside(rows, spans)
            rows, chi2, n = rows[kept], chi2[kept], n[kept]
        dropped = len(trait.rows) - len(allowed.rows), len(allowed.rows) - len(used.rows)
        return cls(Regression(ld.take(rows), chi2, n, pool=pool), rows, ld, used, spans, *dropped)

    def finish(self, fit: Fit) -> OwnFit:
        """Add the large loci back to a `fit` of the regression."""
        used, regression = self.used, self.regression
        loci = Loci.measure(self.reference, used, self.spans, fit)
        bins = ld_bins(regression, fit) if len(fit.m) == 1 else pl.DataFrame()
        if len(loci):
            whole = {"n_snps": len(used.rows), "mean_y": float(np.mean(used.z**2))}
            fit = replace(fit, added=loci.total, added_se=loci.total_se, **whole)  # type: ignore[arg-type]
        qq, lambda_gc = quantiles(used)
        n_unaligned = len(used.rows) - int(np.count_nonzero(used.alleles))
        return OwnFit(
            fit, loci, bins, qq, lambda_gc, self.n_excluded, self.n_over_limit, n_unaligned
        )


@dataclass(frozen=True)
class Line:
    """The method for one column of LD scores. As it finds no more, its fits can be stored."""

    n_blocks: int
    two_step: float | None = None

    def __call__(self, snps: ChosenSnps, intercept: float | None) -> tuple[Fit, None]:
        first = None if self.two_step is None else snps.regression.y < self.two_step
        return fit_line(snps.regression, intercept, first, self.n_blocks), None
