"""Groups of variables that share a source which the table lacks or measures with noise.

The leaves of a missing hub are all linked given the table, each pair weakly. That is one finding
and not many, so they are reported together, and their pairs are tested given the source.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.model import NEAR_COPY
from unbraid.pcor.null import clear_bar, deviance, entry_bar
from unbraid.pcor.regression import SHORTLIST, most_given, with_themselves
from unbraid.pcor.scores import Scores
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.tiles import Pairs, bands, listed_products, pair_products

SMALLEST = 6
LEEWAY = 0.01
"""No source fits exactly, so it may miss by this share of what it gains over the best tree."""
_CELLS_AT_ONCE = 1 << 20


class Group(NamedTuple):
    """The members' positions, and their correlations with the source."""

    members: Integers
    loadings: Floats


def find_groups(
    rows: Floats, shortlists: Integers, scores: Scores, taken: list[Group]
) -> list[Group]:
    """Return the groups that one source explains, and better than any tree of links.

    Two variables that are each other's closest start one, with their next partners. It is judged
    on its core: those that follow its source more closely than they follow any variable. No two
    groups share a member, with each other or with those `taken`.
    """
    p, partner, df = len(rows), shortlists[:, 0], scores.df / scores.inflation
    if p < SMALLEST:
        return []
    lists, own = with_themselves(shortlists)[:, :SMALLEST], np.arange(p)
    r = listed_products(rows, lists[:, 1:])
    seeds = (partner[partner] == own) & np.all(deviance(r**2, df - 1) > clear_bar(p), axis=1)
    lists = lists[seeds & ((own < partner) | ~seeds[partner])]
    loadings, gain, _ = _fit(rows, lists, np.ones(lists.shape, bool))
    if scores.shift is not None:
        # Among shares, a source that shows less than its members' noise may be the shift's error.
        gain *= np.sum(loadings**2 / (1 - loadings**2), axis=1) > 1
    if not np.any(gain > 0):
        return []
    width = min(2 * SHORTLIST, p)
    followers = _all_loadings(rows, lists[gain > 0], loadings[gain > 0], df)
    lists, loadings = map(np.array, zip(*(_nearest(own, width) for own in followers), strict=True))
    closest = np.abs(r[:, 0])
    is_core = np.abs(loadings) > closest[lists]
    is_core, is_source, loadings, misfit = _fit_unlinked(rows, lists, is_core, df)
    m, is_free = is_core.sum(axis=1), np.ones(p, bool)
    is_free[[member for group in taken for member in group.members]] = False
    kept, cores = np.flatnonzero(is_source & (m >= SMALLEST)), {}
    for k in kept[np.argsort(-m[kept], kind="stable")]:
        core = Group(lists[k, is_core[k]], loadings[k, is_core[k]])
        if is_free[core.members].all() and _fits(misfit[k], *core, scores):
            cores[k], is_free[core.members] = core, False
    followers, groups = _all_loadings(rows, lists[list(cores)], loadings[list(cores)], df), []
    for core, following in zip(cores.values(), followers, strict=True):
        group = _whole_group(core, following * is_free, closest, scores.slopes)
        # If most of a source's followers follow others more, its core fitted by luck.
        n_own = int(np.count_nonzero(np.abs(group.loadings) > closest[group.members]))
        if SMALLEST <= len(group.members) <= 2 * max(n_own, len(core.members)):
            is_free[group.members] = False
            groups.append(group)
        else:
            is_free[group.members] = True
    return groups


def beyond_sources(
    groups: list[Group], rows: Floats, slopes: Floats, copies: Integers, tested: Pairs
) -> Floats:
    """Return the tested correlations, cut within each group to what its source leaves.

    A member keeps its pairs if, but for the blur of its `slopes`, it is a near copy of the source
    and no other comes near it: it is the hub. So do its own `copies`, unless they are enough to be
    a group themselves.
    """
    labels, loadings = np.full(len(rows), -1), np.zeros(len(rows))
    for label, (members, values) in enumerate(groups):
        labels[members], loadings[members] = label, values
        sharp = np.abs(values) / slopes[members]
        is_hub = np.isin(members, copies[members[sharp.argmax()]])
        top, next_best = min(sharp.max(), 1), np.abs(values[~is_hub]).max(initial=0)
        if is_hub.sum() < SMALLEST and top > NEAR_COPY and next_best < NEAR_COPY * top:
            labels[members[is_hub]] = -1
    within = (labels[tested.first] == labels[tested.second]) & (labels[tested.first] >= 0)
    first, second, r = tested.take(within)
    shared = loadings[first] * loadings[second]
    left = pair_products(rows, first, second) - shared
    left /= np.sqrt((1 - loadings[first] ** 2) * (1 - loadings[second] ** 2))
    cut = tested.value.copy()
    # The source accounts for no more than the correlation that it makes, and only for its sign.
    least = (r - shared).clip(np.minimum(r, 0), np.maximum(r, 0))
    cut[within] = left.clip(np.minimum(r, least), np.maximum(r, least))
    return cut


def _all_loadings(rows: Floats, lists: Integers, loadings: Floats, df: float) -> Iterator[Floats]:
    """Yield for each list's source the loadings of all variables; 0 where one is not clear."""
    weights, p = loadings / (1 - loadings**2), len(rows)
    for band in bands(len(lists), max(1, _CELLS_AT_ONCE // p)):
        scores = np.array([weights[k] @ rows[lists[k]] for k in band])
        own, signal = np.zeros((2, len(band), p))
        np.put_along_axis(own, lists[band], weights[band], axis=1)
        np.put_along_axis(signal, lists[band], weights[band] * loadings[band], axis=1)
        # Each variable is compared with the score of the others.
        products = scores @ rows.T - own
        squares = np.vecdot(scores, scores)[:, None] - own * (2 * products + own)
        values = products / (signal.sum(axis=1, keepdims=True) - signal + 1e-12)
        yield from values.clip(-0.999, 0.999) * (df * products**2 > entry_bar(p) * squares)


def _nearest(loadings: Floats, count: int) -> Group:
    members = np.argpartition(-np.abs(loadings), count - 1)[:count]
    return Group(members.copy(), loadings[members])


def _whole_group(core: Group, others: Floats, closest: Floats, slopes: Floats) -> Group:
    """Take in the variables whose loadings, the `others`, pass the correlation among the core.

    Those that follow the source better than their `closest` partner, as the core does, need half
    of it but for their blur. The followers of a related source pass neither bar.
    """
    among, loadings = np.mean(core.loadings**2), others.copy()
    loadings[core.members] = core.loadings
    is_near = np.abs(others) > closest.clip(max=among)
    is_near[core.members] = True
    members = np.flatnonzero(is_near & (np.abs(loadings) > slopes * among / 2))
    return Group(members, np.sign(loadings[members].sum()) * loadings[members])


def _fit_unlinked(
    rows: Floats, lists: Integers, is_member: Mask, df: float
) -> tuple[Mask, Mask, Floats, Floats]:
    """Fit one source to the members, of which the weaker sits out where two have their own link.

    Return who is left, whether the source clearly beats every tree, its loadings, and the sum of
    the squared correlations that it leaves, less its leeway.
    """
    p, is_member = len(rows), is_member.copy()
    loadings, gain, left = _fit(rows, lists, is_member)
    fewest = [max(SMALLEST, m - most_given(m)) for m in is_member.sum(axis=1)]
    while True:
        worst, is_source = left.max(axis=(1, 2)), df * gain > entry_bar(p * p)
        linked = is_source & (df * worst > entry_bar(p)) & (is_member.sum(axis=1) > fewest)
        if not linked.any():
            return is_member, is_source, loadings, left.sum(axis=(1, 2)) / 2 - LEEWAY * gain
        is_end = np.any(left[linked] == worst[linked, None, None], axis=2)
        is_member[linked, np.where(is_end, np.abs(loadings[linked]), 1).argmin(axis=1)] = False
        loadings[linked], gain[linked], left[linked] = _fit(rows, lists[linked], is_member[linked])


def _fit(rows: Floats, lists: Integers, is_member: Mask) -> tuple[Floats, Floats, Floats]:
    """Fit one source to the members on each list.

    Return its loadings and, for one sample, the deviance that it gains over the best tree and the
    squares of the correlations that it leaves.
    """
    m = lists.shape[1]
    grams = np.array([x @ x.T for x in map(rows.__getitem__, lists)]).reshape(-1, m, m)
    grams = np.where(np.eye(m), 1, grams * is_member[:, :, None] * is_member[:, None] / (1 + 1e-6))
    loadings, one_source = _one_source(grams)
    spreads = np.sqrt(1 - loadings**2)[:, :, None]
    left = (grams - loadings[:, :, None] * loadings[:, None]) / (spreads * spreads.mT)
    return loadings, _best_tree(grams) - one_source, left**2 * (1 - np.eye(m))


def _fits(misfit: float, members: Integers, loadings: Floats, scores: Scores) -> bool:
    """Test a misfit against the sandwich variance of the members' correlations."""
    squares, m = scores.normalised[members] ** 2, len(members)
    variances = squares @ squares.T / (1 + 2 * np.outer(loadings, loadings) ** 2)
    noise = variances[np.triu_indices(m, 1)].mean() * squares.shape[1] / scores.df
    return bool(misfit < noise * chdtri(m * (m - 3) / 2, 1 / len(scores.normalised)))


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
