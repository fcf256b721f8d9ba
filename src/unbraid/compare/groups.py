"""Two groups of samples, made alike in all but their correlations, and shuffled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbraid.compare.evening import evened, less_means
from unbraid.compare.gaps import filled
from unbraid.compare.subjects import in_one_group
from unbraid.errors import InputError
from unbraid.pcor.time_series import whitened
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.journal import counted
from unbraid.stats.standardise import orthonormal_basis, rank_bounds

LEAST_DF = 5


class SampleGroup(NamedTuple):
    """Columns of length 1 (or 0, if constant), and the degrees of freedom of their products."""

    columns: Floats
    df: float

    def correlations(self) -> Floats:
        return np.asarray(self.columns.T @ self.columns)


@dataclass(frozen=True)
class TwoGroups:
    """The samples of both groups.

    Attributes
    ----------
    values
        (n_samples, n_variables), with NaN for a gap.
    design
        What to regress out: a constant and any covariates, times the roots of the weights.
    scale
        What each group's values become: "normal" scores, "ranks", or they stay as "given".
    subjects
        The number of each sample's animal, plot or person. Samples of one are not independent.
    times
        If given, the serial correlation that a group's variables share is taken out.
    """

    values: Floats
    design: Floats
    scale: str
    in_first: Mask
    subjects: Integers
    times: Floats | None = None

    @classmethod
    def of(
        cls,
        values: Floats,
        in_first: Mask,
        scale: str = "normal",
        covariates: Floats | None = None,
        weights: Floats | None = None,
        times: Floats | None = None,
        subjects: Integers | None = None,
        seed: int = 0,
    ) -> "TwoGroups":
        """Return the groups, `evened`."""
        n = len(values)
        subjects = np.arange(n) if subjects is None else subjects
        values = evened(values, in_first, scale != "given", subjects, seed)
        roots = np.ones((n, 1)) if weights is None else np.sqrt(weights / weights.mean())[:, None]
        design = np.column_stack([np.ones(n), *([] if covariates is None else [covariates])])
        return cls(values, design * roots, scale, in_first, subjects, times)

    def group(self, rows: Mask) -> SampleGroup:
        """Return some samples on their own scale, less their own means and covariate effects."""
        design, gaps = self.design[rows], np.isnan(self.values[rows])
        values = less_means(self._rescaled(rows))
        if gaps.any():
            values = filled(values, gaps, design[:, 1:] / design[:, :1])
        values = values * design[:, :1]
        basis = orthonormal_basis(design)
        columns = values - basis @ (basis.T @ values)
        lengths = np.linalg.norm(columns, axis=0)
        columns /= np.where(lengths > 1e-12 * np.linalg.norm(values, axis=0), lengths, np.inf)
        if self.times is not None and np.ptp(self.times[rows]):
            columns = whitened(columns, self.times[rows], design[:, 1:])
        weights = design[:, 0] ** 2
        df = float(weights.sum() ** 2 / (weights @ weights)) - basis.shape[1]
        return SampleGroup(columns, df)

    def _rescaled(self, rows: Mask) -> Floats:
        from scipy.special import ndtri

        if self.scale == "given":
            return self.values[rows]
        order, below, not_above = self._sorted
        n_among_lowest = np.zeros((len(order) + 1, order.shape[1]), np.int32)
        np.cumsum(rows[order], axis=0, out=n_among_lowest[1:])
        halves = n_among_lowest.take(below[rows]) + n_among_lowest.take(not_above[rows])
        gaps, n = np.isnan(self.values[rows]), rows.sum()
        if self.scale == "normal" and not gaps.any():
            return np.asarray(ndtri(np.arange(2 * n) / (2 * n)).take(halves))
        quantiles = np.where(gaps, np.nan, halves / (2 * (~gaps).sum(axis=0).clip(1)))
        return np.asarray(ndtri(quantiles) if self.scale == "normal" else quantiles)

    @cached_property
    def _sorted(self) -> tuple[Integers, Integers, Integers]:
        """The order of each column and, as flat places, each cell's bounds in it: sorted once."""
        values, p = np.where(np.isnan(self.values), np.inf, self.values), self.values.shape[1]
        below, not_above = (p * b.astype(np.int64, "C") + np.arange(p) for b in rank_bounds(values))
        return np.argsort(values, axis=0), below, not_above

    def split(self, in_first: Mask) -> tuple[SampleGroup, SampleGroup]:
        return self.group(in_first), self.group(~in_first)

    def comparable(self, levels: list[str], is_regulator: Mask) -> tuple["TwoGroups", Mask]:
        """Keep the variables that vary in both groups, and say which. Refuse too little."""
        both = self.split(self.in_first)
        for level, group in zip(levels, both, strict=True):
            if group.df < LEAST_DF - 1e-9:
                raise InputError(
                    f"{level} has {counted(len(group.columns), 'sample')}; a group "
                    f"needs {LEAST_DF + 1}, and one more for each covariate term"
                )
        varies = np.all([group.columns.any(axis=0) for group in both], axis=0)
        if is_regulator.any() and not is_regulator[varies].any():
            raise InputError("no regulator varies in both groups")
        if varies.sum() < 2:
            raise InputError("fewer than two variables vary in both groups")
        return replace(self, values=self.values.compress(varies, axis=1)), varies

    def shuffled(self, rng: np.random.Generator) -> Mask:
        """Return new labels: shuffled among the subjects, or within one that is in both groups."""
        is_whole = in_one_group(self.subjects, self.in_first)
        of_subject = np.bincount(self.subjects, self.in_first) > 0
        of_subject[is_whole] = rng.permutation(of_subject[is_whole])
        within = np.empty_like(self.in_first)
        mixed = np.lexsort((rng.random(len(within)), self.subjects))
        within[mixed] = self.in_first[np.argsort(self.subjects, kind="stable")]
        return np.where(is_whole[self.subjects], of_subject[self.subjects], within)
