"""The default edge test: each pair, given a few neighbours, hidden factors and a dense background.

A shrunk partial correlation is not centred on 0 for an indirect pair, so it cannot be tested. What
is tested here is an unshrunk partial correlation of normal scores.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unbraid.pcor import background, null
from unbraid.pcor.blur import beyond_blurred_paths
from unbraid.pcor.gaps import completed
from unbraid.pcor.groups import Group, beyond_sources, find_groups
from unbraid.pcor.model import MixedModel, fit_model, with_members
from unbraid.pcor.observations import Observations
from unbraid.pcor.regression import SHORTLIST, Design, Fits
from unbraid.pcor.scores import Scores, prepare_scores
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.nearest import nearest
from unbraid.stats.tiles import Pairs, count_pairs, pair_products

EVIDENCE = ("pair", "blurred", "group")


@dataclass(frozen=True)
class NeighbourhoodTest:
    """The pairs that were tested, `first` < `second`; all others have p = q = 1.

    Attributes
    ----------
    r, df, p, q
        The partial correlation of each pair, and its test.
    z_sum, evidence
        The sum of both sides' absolute z, and a position in `EVIDENCE` for what last decided `r`.
    groups, factors
        The groups with a shared source, and the variables that clearly follow each hidden factor.
    neighbours
        Those that each variable chose, padded with -1.
    findings
        Figures for a result's summary.
    """

    first: Integers
    second: Integers
    r: Floats
    df: Floats
    p: Floats
    q: Floats
    z_sum: Floats
    evidence: Integers
    groups: list[Group]
    factors: list[Group]
    neighbours: Integers
    findings: dict[str, float]

    @property
    def pairs(self) -> Pairs:
        """All the tested pairs, with `r`."""
        return Pairs(self.first, self.second, self.r)

    def passing(self, fdr: float) -> Pairs:
        """Return the pairs with q below `fdr`, strongest first."""
        return self.pairs.take(self.q < fdr).strongest_first()


class _BothSides(NamedTuple):
    pairs: Pairs
    df: Floats
    z_sum: Floats


def neighbourhood_test(
    table: Observations, pool: Pool, filled: Floats | None = None
) -> NeighbourhoodTest:
    """Test the pairs that are on a shortlist. Give `filled` if `gaps.completed` was run before."""
    (n, p), over_time = table.values.shape, table.times is not None
    needed = 24 * n * p + 40 * min(n, p) ** 2 + 8000 * p + 40 * n**2 * over_time
    require_memory(needed, "the edge test", "keep fewer variables")
    table = replace(table, values=completed(table, pool) if filled is None else filled)
    scores = prepare_scores(table)
    model = fit_model(scores, pool)
    design, fits, (rows, _) = model.design, model.fits, model.views[0]
    # Pairs whose direct and indirect paths cancel show only among the residuals.
    left = background.residuals(design.rows.get(), design.factors.weights, fits)
    design = with_members(design, nearest(left, SHORTLIST, pool))
    del left
    design = replace(design, ridge=background.estimate_ridges(design, fits, pool))
    pairs, df, z_sum = _both_sides(design, rows, pool)
    r, evidence, groups = _beyond_unseen_sources(pairs, df, scores, model)
    df = df if scores.is_invented else null.with_doubt(df, null.RANK_ERROR**2)
    p_values, effective_df = _p_values(pairs._replace(value=r), df, table, scores, model)
    place, chosen = scores.variables, np.where(fits.coefficients, fits.neighbours, -1)
    one, other = place[pairs.first], place[pairs.second]
    factors = _followers(design, fits, rows)
    findings = {
        "n_factors": len(factors),
        "n_groups": len(groups),
        "n_blurred": int(scores.blur.is_blurred.sum()) if scores.blur else 0,
        "n_near_copies": int(np.any(design.copies != design.copies[:, :1], axis=1).sum()),
        "as_shares": scores.shift is not None,
        "inflation": float(np.median(df / effective_df)),
        "mean_neighbours": float(np.count_nonzero(fits.coefficients) / len(rows)),
    }
    return NeighbourhoodTest(
        np.minimum(one, other),
        np.maximum(one, other),
        r,
        effective_df,
        p_values,
        benjamini_hochberg(p_values, count_pairs(p)),
        z_sum,
        evidence,
        [Group(place[members], loadings) for members, loadings in groups],
        [Group(place[members], loadings) for members, loadings in factors],
        np.where(chosen < 0, -1, place[chosen])[np.argsort(place)],
        findings,
    )


def _both_sides(design: Design, rows: Floats, pool: Pool) -> _BothSides:
    """Test each pair from both ends, and average the two partial correlations."""
    sides = design.examine_sides(pool)
    own, place = np.nonzero(design.members[:, 1:] != design.members[:, :1])
    other = design.members[own, place + 1]
    if design.copies.shape[1] > 1:
        # Copies are not held fixed, so all would show the same link: only the closest tests it.
        side, column = np.nonzero(design.copies[own] != own[:, None])
        copy = design.copies[own[side], column]
        steps = [np.abs(pair_products(rows, copy, end[side])) for end in (own, other)]
        left = side[np.minimum(*steps) > np.abs(pair_products(rows, own, other))[side] + 1e-9]
        own, place, other = np.delete([own, place, other], left, axis=1)
    pairs = Pairs(np.minimum(own, other), np.maximum(own, other), sides.r[own, place])
    keys = pairs.keys()
    order = np.argsort(keys)
    is_new = np.diff(keys[order], prepend=-1) > 0
    # A pair that only one end lists has that side twice.
    ends = np.array([order[is_new], order[np.r_[is_new[1:], True]]])
    has_both = ends[0] != ends[1]
    r, df, doubt, own_variance, other_variance = (side[own, place][ends] for side in sides)
    # A side knows more if it leaves more of the other end than that end's own regression does.
    information = other_variance / own_variance[::-1]
    df = df.clip(1)
    weights = information / (1 + doubt * df)
    weights /= weights.sum(axis=0)
    overlap = np.where(has_both, information.prod(axis=0).clip(1) ** -0.5, 1)
    variance = 1 - 2 * weights.prod(axis=0) * (1 - overlap)
    z = np.sqrt(null.deviance(r**2, null.with_doubt(df, doubt).clip(1)))
    r, df, error = np.sum(weights * [r, df, np.sqrt(doubt)], axis=1)
    df = null.with_doubt(df / variance, error**2).clip(1)
    return _BothSides(pairs.take(ends[0])._replace(value=r), df, z[0] + z[1] * has_both)


def _beyond_unseen_sources(
    pairs: Pairs, df: Floats, scores: Scores, model: MixedModel
) -> tuple[Floats, Integers, list[Group]]:
    """Take from each correlation what a blurred variable, or a group's source, accounts for."""
    r, (rows, closest) = pairs.value.copy(), model.views[0]
    if scores.blur and scores.blur.is_blurred.any():
        # The others are too weak to pass, and far more numerous.
        clear = null.deviance(r**2, df) > null.clear_bar(len(rows))
        r[clear] = beyond_blurred_paths(scores.blur, rows, closest, pairs.take(clear), scores.df)
    evidence = EVIDENCE.index("blurred") * (r != pairs.value)
    groups: list[Group] = []
    copies, views = model.design.copies, model.views_of_amounts()
    for view in views:
        found = find_groups(*view, scores, groups)
        if view is not views[-1]:
            # A factor can blur a hub, which is then most leaves' closest partner without it.
            partner = views[-1][1][:, 0]
            found = [
                g for g in found if np.bincount(partner[g.members]).max() <= len(g.members) / 2
            ]
        cut = beyond_sources(found, view[0], scores.slopes, copies, pairs._replace(value=r))
        evidence[cut != r] = EVIDENCE.index("group")
        r, groups = cut, groups + found
    return r, evidence, sorted(groups, key=lambda group: scores.variables[group.members].min())


def _p_values(
    pairs: Pairs, df: Floats, table: Observations, scores: Scores, model: MixedModel
) -> tuple[Floats, Floats]:
    """Return the p-values, and the degrees of freedom that they rest on."""
    first, second, r = pairs
    inflation = np.ones(len(r))
    if table.gaps is not None:
        seen = (~table.gaps).T[scores.variables].astype(np.float32)
        share = pair_products(seen, first, second) / seen.shape[1]
        # A large r also takes on the error of the variances, which come from other samples.
        df = df * share / (1 + r**2 * (1 - share))
    if not scores.is_invented:
        left = background.residuals(scores.normalised, model.design.factors.weights, model.fits)
        # Series that drift together by chance take each other's memory out of their residuals.
        series = left if table.times is None else scores.normalised
        times = scores.samples if table.times is None else table.times[scores.samples]
        df = df / null.serial_inflation(series, np.argsort(times, kind="stable"), first, second)
        chosen = model.fits.neighbours[:, model.fits.coefficients.any(axis=0)]
        is_given = [(chosen[a] == b[:, None]).any(axis=1) for a, b in (pairs[:2], pairs[1::-1])]
        inflation = null.variance_inflation(left, pairs, np.column_stack(is_given))
    if table.weights is not None:
        # Where a few samples carry the weight, a pair's own estimate mostly falls short.
        inflation = np.maximum(inflation, (inflation + null.mean_inflation(scores.normalised)) / 2)
    df, effective_df = df.clip(1e-3), (df / inflation).clip(1e-3)
    p = null.correlation_p(r**2, effective_df)
    if scores.shape is not None:
        by_ties = null.tie_inflation(scores.shape, first, second, r * np.sqrt(df))
        p = np.maximum(p, null.correlation_p(r**2 / by_ties, df))
    return p, effective_df


def _followers(design: Design, fits: Fits, rows: Floats) -> list[Group]:
    """Return for each hidden factor the variables that clearly correlate with it.

    A factor counts if three variables need it beside their neighbours: fewer cannot identify one.
    """
    bar = null.entry_bar(len(rows))
    is_needed = design.df * fits.factor_coefficients**2 > bar * fits.residual_variance[:, None]
    counts = design.factors.is_hidden & (is_needed.sum(axis=0) >= 3)
    loadings = rows @ (rows.T @ design.factors.weights[:, counts])
    is_clear = null.deviance(loadings**2, design.df) > bar
    return [
        Group(np.flatnonzero(clear), column[clear])
        for clear, column in zip(is_clear.T, loadings.T, strict=True)
    ]
