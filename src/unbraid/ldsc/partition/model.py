"""The annotations of a partitioned reference, and which of their numbers have a meaning."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unbraid.ldsc.diagnostics import is_weak
from unbraid.ldsc.partition.collinearity import Dependence
from unbraid.ldsc.partition.enrichment import LociInAnnotations, Overlap, enrichment
from unbraid.ldsc.regression import Fit
from unbraid.runtime import journal
from unbraid.runtime.arrays import Mask
from unbraid.stats.fdr import benjamini_hochberg

_OF_H2 = ("prop_h2", "prop_h2_se", "enrichment", "enrichment_se")
_OF_SETS = ("prop_snps", *_OF_H2, "enrichment_p")
_STANDARDISED = ("tau_star", "tau_star_se")
_OF_EFFECTS = ("tau", "tau_se", "tau_z", *_STANDARDISED)
# In a smaller annotation, an estimate that is low by chance has a small jackknife error too.
_LEAST_SHARE_FOR_DEPLETION = 0.01


@dataclass(frozen=True)
class AnnotationModel:
    """The names of a reference's annotations and, where it is known, their overlap.

    `repeated` marks each base that follows another annotation of all SNPs, since every file from
    `annotate` has one.
    """

    names: list[str]
    repeated: Mask
    overlap: Overlap | None = None

    def table(
        self, fit: Fit, loci: LociInAnnotations, dependence: Dependence, source: str
    ) -> pl.DataFrame:
        """Return one trait's enrichment table, with NaN for each number that has no meaning."""
        k = len(self.names)
        unknown = Overlap(np.full((k, k), np.nan), fit.m, np.zeros(k, bool), 1)
        overlap = self.overlap or unknown
        involved, everything = dependence.involved & ~self.repeated, np.ones(k, bool)
        self._explain(fit, involved, dependence.confined, source)
        untestable = self._untestable(fit, overlap, source)
        table = enrichment(replace(fit, m=overlap.sizes), overlap, loci if self.overlap else None)
        for columns, rows in (
            (_OF_SETS, ~overlap.binary),
            (("enrichment_p",), untestable),
            (_OF_EFFECTS, involved),
            ((*_OF_H2, "enrichment_p", *_OF_EFFECTS), dependence.confined),
            (_OF_H2, everything & (fit.total <= 0)),
            (_STANDARDISED, everything & (fit.total - fit.added <= 0)),
        ):
            blank = pl.when(pl.Series(rows)).then(np.nan).otherwise(pl.col(columns)).name.keep()
            table = table.with_columns(blank)
        table = table.insert_column(0, pl.Series("category", self.names)).filter(~self.repeated)
        q = pl.Series("enrichment_q", benjamini_hochberg(table["enrichment_p"].to_numpy()))
        return table.insert_column(table.get_column_index("enrichment_p") + 1, q)

    def among(self, chosen: Mask) -> str:
        """List the chosen annotations, for a message."""
        return journal.listing(np.array(self.names)[chosen], most=20)

    def _untestable(self, fit: Fit, overlap: Overlap, source: str) -> Mask:
        """Return the small annotations that seem depleted, and name them."""
        share = overlap.sizes / overlap.n_snps
        is_depleted = fit.tau @ overlap.products < share * (fit.tau @ overlap.sizes)
        chosen = overlap.binary & is_depleted & (share < _LEAST_SHARE_FOR_DEPLETION)
        if chosen.any():
            journal.note(
                f"{source}: no enrichment_p for {self.among(chosen)}: under "
                f"{_LEAST_SHARE_FOR_DEPLETION:.0%} of the SNPs are too few to test a depletion"
            )
        return np.asarray(chosen)

    def _explain(self, fit: Fit, collinear: Mask, confined: Mask, source: str) -> None:
        if collinear.any():
            journal.warn(
                f"{source}: the annotations {self.among(collinear)} are collinear, so they get no "
                "tau; h2 and enrichment remain valid"
            )
        if confined.any():
            journal.warn(
                f"{source}: left out {self.among(confined)}: with LD scores in at most one "
                "jackknife block, there is no standard error"
            )
        if self.overlap and is_weak(fit):
            outcome = "undefined" if fit.total <= 0 else "unreliable"
            journal.warn(
                f"{source}: h2 is {fit.total:.3g} (SE {fit.total_se:.2g}), too near 0 to divide "
                f"by, so its shares and tau_star are {outcome}"
            )
