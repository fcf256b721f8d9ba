"""Groups of variables that share a source which the table lacks or measures with noise.

The leaves of a missing hub are all linked given the table, each pair weakly. That is one finding
and not many, so they are reported together, and their pairs are tested given the source.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.model import NEAR_COPY
from unbraid.pcor.null import clear_bar, deviance, entry_bar
from unbraid.pcor.regression import with_themselves
from unbraid.pcor.scores import Scores
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.tiles import Pairs, bands, listed_products, pair_products

SMALLEST = 6
MISFIT_LEVEL = 0.01
_CELLS_AT_ONCE = 1 << 20


class Group(NamedTuple):
    """The members' positions, and their correlations with the source."""

    members: Integers
    loadings: Floats


def find_groups(
    rows: Floats, shortlists: Integers, scores: Scores, taken: list[Group]
) -> list[Group]:
    """Return the groups that one source explains, and better than any tree of links.

    Two variables that are each other's closest start one, with their clear partners. Its members
    are then those that follow its source more closely than they follow any variable. No two groups
    share a member, with each other or with those `taken`.
    """
    p, partner, df = len(rows), shortlists[:, 0], scores.df / scores.inflation
    r, own = listed_products(rows, shortlists), np.arange(p)
    is_member = np.column_stack([np.ones(p, bool), deviance(r**2, df - 1) > clear_bar(p)])
    seeds = (partner[partner] == own) & (is_member.sum(axis=1) >= SMALLEST)
    seeds &= (own < partner) | ~seeds[partner]
    lists, is_member = with_themselves(shortlists)[seeds], is_member[seeds]
    loadings, gain, _ = _fit(rows, lists, is_member)
    if not np.any(gain > 0):
        return []
    lists, is_member = _followers(rows, lists[gain > 0], loadings[gain > 0], np.abs(r[:, 0]), df)
    loadings, gain, misfit = _fit(rows, lists, is_member)
    m, groups = is_member.sum(axis=1), []
    used = {member for group in taken for member in group.members}
    kept = np.flatnonzero((m >= SMALLEST) & (df * gain > entry_bar(p * p)))
    for k in kept[np.argsort(-m[kept], kind="stable")]:
        members, values = lists[k, is_member[k]], loadings[k, is_member[k]]
        if used.isdisjoint(members) and _fits(misfit[k], members, values, scores):
            used.update(members)
            groups.append(Group(members, np.sign(values.sum()) * values))
    return groups


def beyond_sources(
    groups: list[Group], rows: Floats, slopes: Floats, copies: Integers, tested: Pairs
) -> Floats:
    """Return the tested correlations, cut within each group to what its source leaves.

    A member keeps its pairs if, but for the blur of its `slopes`, it alone is a near copy of the
    source: it is the hub. So do its own `copies`, unless they are enough to be a group themselves.
    """
    labels, loadings = np.full(len(rows), -1), np.zeros(len(rows))
    for label, (members, values) in enumerate(groups):
        labels[members], loadings[members] = label, values
        sharp = np.abs(values) / slopes[members]
        is_hub = np.isin(members, copies[members[sharp.argmax()]])
        if is_hub.sum() < SMALLEST and sharp.max() > NEAR_COPY > np.abs(values[~is_hub]).max():
            labels[members[is_hub]] = -1
    within = (labels[tested.first] == labels[tested.second]) & (labels[tested.first] >= 0)
    first, second, r = tested.take(within)
    left = pair_products(rows, first, second) - loadings[first] * loadings[second]
    left /= np.sqrt((1 - loadings[first] ** 2) * (1 - loadings[second] ** 2))
    cut = tested.value.copy()
    cut[within] = left.clip(np.minimum(r, 0), np.maximum(r, 0))
    return cut


def _followers(
    rows: Floats, lists: Integers, loadings: Floats, closest: Floats, df: float
) -> tuple[Integers, Mask]:
    """List the variables nearest to each source, and mark those that are closer to nothing else."""
    weights, found = loadings / (1 - loadings**2), []
    for band in bands(len(lists), max(1, _CELLS_AT_ONCE // len(rows))):
        scores = np.array([weights[k] @ rows[lists[k]] for k in band])
        own, signal = np.zeros((2, len(band), len(rows)))
        np.put_along_axis(own, lists[band], weights[band], axis=1)
        np.put_along_axis(signal, lists[band], weights[band] * loadings[band], axis=1)
        # Each variable is compared with the score of the others.
        products = scores @ rows.T - own
        squares = np.vecdot(scores, scores)[:, None] - own * (2 * products + own)
        follows = np.abs(products) > closest * (signal.sum(axis=1, keepdims=True) - signal)
        follows &= df * products**2 > entry_bar(len(rows)) * squares
        width = min(2 * lists.shape[1], len(rows))
        best = np.argpartition(-np.abs(products) * follows, width - 1, axis=1)[:, :width]
        found.append((best, np.take_along_axis(follows, best, axis=1)))
    members, is_member = map(np.vstack, zip(*found, strict=True))
    return members, is_member


def _fit(rows: Floats, lists: Integers, is_member: Mask) -> tuple[Floats, Floats, Floats]:
    """Fit one source to the members on each list.

    Return its loadings and, for one sample, the deviance that it gains over the best tree and the
    sum of the squared correlations that it leaves.
    """
    m = lists.shape[1]
    grams = np.array([x @ x.T for x in map(rows.__getitem__, lists)]).reshape(-1, m, m)
    grams = np.where(np.eye(m), 1, grams * is_member[:, :, None] * is_member[:, None] / (1 + 1e-6))
    loadings, one_source = _one_source(grams)
    spreads = np.sqrt(1 - loadings**2)[:, :, None]
    left = np.triu(grams - loadings[:, :, None] * loadings[:, None], 1) / (spreads * spreads.mT)
    return loadings, _best_tree(grams) - one_source, np.sum(left**2, axis=(1, 2))


def _fits(misfit: float, members: Integers, loadings: Floats, scores: Scores) -> bool:
    """Test a misfit against the sandwich variance of the members' correlations."""
    squares, m = scores.normalised[members] ** 2, len(members)
    variances = squares @ squares.T / (1 + 2 * np.outer(loadings, loadings) ** 2)
    noise = variances[np.triu_indices(m, 1)].mean() * squares.shape[1] / scores.df
    return bool(misfit < noise * chdtri(m * (m - 3) / 2, MISFIT_LEVEL))


def _best_tree(correlations: Floats) -> Floats:
    """Return the deviance for one sample of each group's best tree (Chow and Liu), by Prim."""
    each, costs = np.arange(len(correlations)), np.log1p(1e-12 - correlations**2)
    total, reach = np.zeros(len(each)), costs[:, 0].copy()
    is_out = np.arange(costs.shape[1]) > np.zeros((len(each), 1))
    for _ in range(costs.shape[1] - 1):
        joining = np.where(is_out, reach, np.inf).argmin(axis=1)
        total += reach[each, joining]
        is_out[each, joining], reach = False, np.minimum(reach, costs[each, joining])
    return total


def _one_source(correlations: Floats) -> tuple[Floats, Floats]:
    """Return the loadings of one-factor models, fitted by EM, and their deviance for one sample."""
    m = correlations.shape[1]
    others = correlations - np.eye(m)
    centre = np.sum(others**2, axis=2).argmax(axis=1)
    loadings = others[np.arange(len(others)), centre]
    for _ in range(60):
        unique = 1 - loadings**2
        total = 1 + np.sum(loadings**2 / unique, axis=1, keepdims=True)
        weights = loadings / unique / total
        with_score = (correlations @ weights[:, :, None])[:, :, 0]
        explained = np.vecdot(weights, with_score)[:, None]
        loadings = np.clip(with_score / np.sqrt(1 / total + explained), -0.999, 0.999)
    per_sample = np.sum(np.log(unique) + 1 / unique, axis=1, keepdims=True) - m
    return loadings, (per_sample + np.log(total) - total * explained)[:, 0]
