"""Many annotations, each added on its own to one baseline model (Finucane et al. 2018).

The weights follow the sum of all the model's LD scores. One more column hardly moves those of a
wide baseline, so its sums serve every cell type, which adds only its own rows to them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.ldsc.ld import LD, expand
from unbraid.ldsc.partition import collinearity
from unbraid.ldsc.regression import Fit, Model, Regression
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.jackknife import leave_one_out, standard_error
from unbraid.stats.tails import two_sided_p

WIDE = 10
"""The annotations from which a baseline's sums are shared. With fewer, a new fit is quick."""


class ScoreColumns(NamedTuple):
    """Some rows of an (n_annotations, n_snps) array of LD scores, which may be `compact`."""

    stored: NDArray[Any]
    chosen: Sequence[int]

    def at(self, snps: Integers) -> Floats:
        """Return the (n_chosen, n_snps) scores of some SNPs that lie near each other."""
        first = snps.min()
        return expand(self.stored[self.chosen, first : snps.max() + 1].take(snps - first, axis=1))


def ranked(names: Sequence[str], tested: Floats, source: str) -> pl.DataFrame:
    """Return one trait's table from each cell type's τ and standard error, smallest p first."""
    tau, se = tested.T
    p = one_sided_p(tau, se)
    if np.isnan(p).any():
        journal.warn(
            f"{source}: cannot test {journal.listing(np.array(names)[np.isnan(p)], 20)}: "
            "collinear with the baseline or a control, or in at most one jackknife block"
        )
    columns = {"cell_type": names, "tau": tau, "tau_se": se, "p": p}
    return pl.DataFrame({**columns, "q": benjamini_hochberg(p)}).sort("p", maintain_order=True)


def one_sided_p(tau: Floats, se: Floats) -> Floats:
    """Return the p-value against "the cell type adds no heritability"."""
    tail = two_sided_p(tau / se) / 2
    return np.where(tau > 0, tail, 1 - tail)


def fit_in_front(
    ld: LD,
    scores: Floats,
    m: Floats,
    chi2: Floats,
    n: Floats,
    intercept: float | None,
    n_blocks: int,
    pool: Pool | None = None,
) -> Fit:
    """Fit the whole model afresh, as ldsc does, with the (n_snps, k) `scores` first."""
    both = _extended(ld, scores, m, in_front=True)
    return Regression(both, chi2, n, pool=pool).one_pass(intercept, n_blocks)


def refit(
    baseline: Regression, repeated: Mask, n_blocks: int, scores: Floats, m: Floats
) -> tuple[float, float]:
    """Return τ and its standard error for the first of the `scores`, with weights of its own.

    Both are NaN if the baseline and the other columns leave it nothing to explain.
    """
    ld = _extended(baseline.ld, scores[:, ::-1], m[::-1], in_front=False)
    fitted = collinearity.fit_independent(
        replace(baseline, ld=ld), np.append(repeated, np.zeros(len(m), bool)), n_blocks
    )
    if fitted.dependence.unfitted[-1]:
        return np.nan, np.nan
    return fitted.fit.tau[-1], float(standard_error(fitted.fit.tau_delete[:, -1]))


def _extended(ld: LD, scores: Floats, m: Floats, *, in_front: bool) -> LD:
    if len(ld.m) == 1:
        ld = LD.of(ld.total[:, None], ld.weight, ld.m)
    placed = scores
    if ld.rows is not None:
        placed = np.zeros((int(ld.rows.max()) + 1, len(m)))
        placed[ld.rows] = scores
    tables = [SharedArray(placed), *ld.tables] if in_front else [*ld.tables, SharedArray(placed)]
    sizes = np.append(m, ld.m) if in_front else np.append(ld.m, m)
    return replace(ld, total=ld.total + scores.sum(axis=1), m=sizes, tables=tables)


@dataclass(frozen=True)
class Baseline:
    """One trait's baseline model, ready for cell types.

    Attributes
    ----------
    fitted
        Which of the regression's annotations, and then its intercept, are in the model.
    inverses, theta
        (XᵀWX)⁻¹ and the coefficients: on all blocks, and then without each block in turn.
    """

    regression: Regression
    model: Model
    edges: Integers
    fitted: Mask
    inverses: Floats
    theta: Floats
    rounding: float

    @classmethod
    def of(cls, regression: Regression, own: collinearity.IndependentFit) -> Self:
        """Take over the weights and the sums of the regression's `own` fit."""
        sums, model = own.block_sums, own.fit.weighted_by
        fitted = np.append(~own.dependence.unfitted, True)
        systems = _all_then_deleted(sums[:, fitted][:, :, np.append(fitted, True)])
        inverses = np.asarray(np.linalg.inv(systems[..., :-1]), np.float64)
        rounding = collinearity.rounding_squares(sums, regression.n)
        edges = regression.edges(len(sums))
        return cls(
            regression, model, edges, fitted, inverses, inverses @ systems[..., -1:], rounding
        )

    def test(
        self, columns: Sequence[ScoreColumns], rows: Integers, groups: Sequence[Sequence[int]]
    ) -> Floats:
        """Return τ and its standard error for the first of each group of `columns`.

        Each group joins the baseline on its own. The regression's SNPs are the columns' `rows`.
        Both numbers are NaN where the others in the model leave a column nothing to explain.
        """
        blocks = [slice(*pair) for pair in pairwise(self.edges.tolist())]
        pool = self.regression.pool or Pool()
        sums = np.array(list(pool.map(partial(self._sums, columns, rows), blocks, "Fitting")))
        systems, k = _all_then_deleted(sums), sums.shape[1]
        own, mixed, response = systems[..., :k], systems[..., k:-1], systems[..., -1:]
        # What is left of the columns, and of their products with χ², after the baseline.
        left = own - mixed @ self.inverses @ mixed.transpose(0, 2, 1)
        response = response - mixed @ self.theta
        confined = collinearity.is_confined(sums[..., :k].diagonal(axis1=1, axis2=2))
        squares = own[0].diagonal()
        return np.array([self._solve(left, response, squares, confined, g) for g in groups])

    def _solve(
        self, left: Floats, response: Floats, squares: Floats, confined: Mask, group: Sequence[int]
    ) -> tuple[float, float]:
        """Sweep out the group's controls, last to first, passing over those that add nothing."""
        left, response = left[:, group][:, :, group], response[:, group, 0]
        for k in reversed(range(len(group))):
            column = group[k]
            if confined[column] or collinearity.is_redundant(
                left[0, k, k], squares[column], self.rounding
            ):
                continue
            if k == 0:
                tau = response[:, 0] / left[:, 0, 0]
                return tau[0], float(standard_error(tau[1:]))
            step = left[:, :, k] / left[:, k, k, None]
            response = response - step * response[:, k, None]
            left = left - step[:, :, None] * left[:, None, k]
        return np.nan, np.nan

    def _sums(self, columns: Sequence[ScoreColumns], rows: Integers, block: slice) -> Floats:
        """Return CᵀW[C | X | χ²], where C is the columns times N."""
        n, chosen = self.regression.n[block], rows[block]
        root = np.sqrt(self.regression.weights(self.model, block))
        own = np.vstack([part.at(chosen) for part in columns])
        own *= root * n
        with_baseline = (own * (root * n)) @ self.regression.ld.scores(block)
        with_rest = own @ np.column_stack([root, root * self.regression.y[block]])
        return np.hstack([own @ own.T, with_baseline[:, self.fitted[:-1]], with_rest])


def _all_then_deleted(block_sums: Floats) -> Floats:
    return np.concatenate([block_sums.sum(axis=0, keepdims=True), leave_one_out(block_sums)])
