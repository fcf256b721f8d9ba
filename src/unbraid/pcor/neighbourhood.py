"""The default edge test: each pair, given the hidden factors and a few well-chosen neighbours.

A shrunk partial correlation is not centred on 0 for an indirect pair, so it is only the edge's
weight here. What is tested is an ordinary partial correlation of normal scores.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.pcor.blurred_paths import PathFinder
from unbraid.pcor.factors import fit_model, hubs_like_factors, without_factors
from unbraid.pcor.modules import Modules, dense_modules
from unbraid.pcor.scores import Scores
from unbraid.pcor.selection import Model
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.tiles import Pairs, count_pairs, pair_products

_SHIFT_SPREAD = 30.0
_CHECKED_Q = 0.5


@dataclass(frozen=True)
class NeighbourhoodTest:
    """The pairs that were tested; all others have p = q = 1.

    `tested` has the columns `key`, `first`, `second`, `p`, `q`, `r` and `evidence`.
    `doubtful_hubs` are the positions of the variables that could not be told from a factor.
    """

    tested: pl.DataFrame
    diagnostics: pl.DataFrame
    findings: dict[str, Any]
    doubtful_hubs: Integers

    def passing(self, fdr: float) -> tuple[Integers, Integers]:
        """Return the positions of the pairs with q below `fdr`."""
        return _positions(self.tested.filter(pl.col("q") < fdr))

    def near_misses(self, fdr: float, count: int) -> tuple[Integers, Integers]:
        """Return the positions of the best pairs that do not pass."""
        return _positions(self.tested.filter(pl.col("q") >= fdr).bottom_k(count, by=["p", "key"]))

    def columns(self, pairs: Pairs) -> pl.DataFrame:
        """Return p, q, the partial correlation that was tested, and the kind of evidence."""
        keys = pl.DataFrame({"key": pairs.keys()})
        found = keys.join(self.tested, on="key", how="left", maintain_order="left")
        return found.select(pl.col("p", "q").fill_null(1.0), "r", "evidence")


def neighbourhood_test(scores: Scores, pool: Pool, log_spreads: Floats | None) -> NeighbourhoodTest:
    """Test the pairs. If the variables are log ratios, give their standard deviations."""
    units, null = scores.units, scores.null
    known = np.empty((len(units), 0))
    if log_spreads is not None:
        # Log ratios leave a shift of each sample unknown. It is a hidden factor of boundless
        # variance, which one more sample, far out along that shift, stands for.
        known = 1 / log_spreads[scores.order, None]
        units = np.hstack([units, _SHIFT_SPREAD * known / known.mean()])
        null = replace(null, freedom=null.freedom + 1)
    model, regressions = fitted = fit_model(pool.share(units), known, null, pool)
    rest = without_factors(units, model.factor_weights)
    n_blurred = int(scores.blur.is_blurred.sum()) if scores.blur else 0
    finder = None
    if scores.blur and n_blurred:
        finder = PathFinder.of(scores.blur, scores.units, rest, model, pool)
    tested = _pair_by_pair(model, scores.order, finder, pool)
    diagnostics = _histogram(tested["p"].to_numpy(), count_pairs(len(units)))
    if modules := dense_modules(rest, model.shortlists, model.freedom):
        in_modules = _module_by_module(modules, rest, model, scores.order, finder, pool)
        tested = pl.concat([tested, in_modules]).sort("q", maintain_order=True)
        tested = tested.unique("key", keep="first")
    findings = {
        "n_factors": max(0, model.factor_weights.shape[1] - known.shape[1]),
        "n_blurred": n_blurred,
        "inflation": model.null.inflation,
        "mean_neighbours": np.count_nonzero(regressions.coefficients) / len(units),
    }
    hubs = np.sort(scores.order[hubs_like_factors(fitted)])
    return NeighbourhoodTest(tested, diagnostics, findings, hubs)


def _pair_by_pair(
    model: Model, order: Integers, finder: PathFinder | None, pool: Pool
) -> pl.DataFrame:
    """Give each pair the better of its two sides, at twice its p-value."""
    # Fitted weights add to a pair's variance the leverage of its two variables, k / p for each.
    leverage = 2 * model.factor_weights.shape[1] / len(order)
    null = replace(model.null, inflation=model.null.inflation * (1 + leverage))
    sides = replace(model, null=null).examine_sides(pool)
    own = np.arange(len(order)).repeat(model.shortlists.shape[1])
    both = _table(Pairs(own, model.shortlists.ravel(), sides.r.ravel()), order, "pair")
    both = both.with_columns(p=np.minimum(1, 2 * sides.p.ravel()))
    both = both.filter(pl.col("first") != pl.col("second")).sort("p", maintain_order=True)
    best = both.unique("key", keep="first", maintain_order=True)
    p, n_pairs = best["p"].to_numpy(), count_pairs(len(order))
    if finder and len(promising := np.flatnonzero(benjamini_hochberg(p, n_pairs) < _CHECKED_Q)):
        ends = np.argsort(order)[np.column_stack(_positions(best[promising]))]
        best = _set_aside(best, promising[finder.pairs_accounted_for(ends, pool)])
    return best.with_columns(q=benjamini_hochberg(best["p"].to_numpy(), n_pairs))


def _module_by_module(
    modules: Modules,
    units: Floats,
    model: Model,
    order: Integers,
    finder: PathFinder | None,
    pool: Pool,
) -> pl.DataFrame:
    """Give each pair the p-value of its plain correlation, and a q of at least the modules'."""
    first, second, _ = modules.pairs
    correlations = Pairs(first, second, pair_products(units, first, second))
    p = model.null.p_values(correlations, model.freedom - 1)
    table = _table(modules.pairs, order, "module").with_columns(p=p)
    if finder:
        # In a module every pair is near the bar, so only what holds for most of them counts.
        table = _set_aside(table, finder.pairs_around_hubs(np.column_stack([first, second]), pool))
    q = benjamini_hochberg(table["p"].to_numpy(), count_pairs(len(order)))
    return table.with_columns(q=np.maximum(q, modules.false_discovery_rate))


def _set_aside(table: pl.DataFrame, rows: Integers) -> pl.DataFrame:
    """Give p = 1 to pairs that a blurred variable could account for, and say so beside it."""
    is_blurred = np.zeros(len(table), bool)
    is_blurred[rows] = True
    blurred = pl.when(pl.Series(is_blurred))
    return table.with_columns(
        p=blurred.then(1.0).otherwise("p"),
        evidence=blurred.then(pl.lit("blurred")).otherwise("evidence"),
    )


def _table(pairs: Pairs, order: Integers, evidence: str) -> pl.DataFrame:
    """Return the pairs under the positions that they have in the user's table."""
    one, other = order[pairs.first], order[pairs.second]
    pairs = Pairs(np.minimum(one, other), np.maximum(one, other), pairs.value)
    table = pl.DataFrame(
        {"key": pairs.keys(), "first": pairs[0], "second": pairs[1], "r": pairs[2]}
    )
    return table.with_columns(evidence=pl.lit(evidence))


def _positions(table: pl.DataFrame) -> tuple[Integers, Integers]:
    return table["first"].to_numpy(), table["second"].to_numpy()


def _histogram(p: Floats, n_pairs: int) -> pl.DataFrame:
    """Count the smallest p-values: pairs with large ones are mostly on no shortlist."""
    edges = np.linspace(0, min(1, 2 / np.sqrt(n_pairs)), 21)
    counts = np.histogram(p[p < 1], edges)[0]
    columns = {"low": edges[:-1], "high": edges[1:], "count": counts}
    return pl.DataFrame({**columns, "expected": n_pairs * np.diff(edges)})
