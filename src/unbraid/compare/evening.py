"""Take away what differs between two groups but is no part of their networks.

Fewer reads, more zeros and more gaps all weaken correlations, and cannot be made good. So the
group that was measured better is brought down to the other.
"""

import numpy as np

from unbraid.compare.subjects import in_one_group
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.standardise import rank_bounds, ranks

_ROUNDS = 3
_SEEMING_P, _CLEAR_Q = 0.1, 0.01
# Kolmogorov and Smirnov's statistic at p = 0.001.
_UNLIKE = 1.95


def thinned(counts: Floats, in_first: Mask, rng: np.random.Generator) -> Floats:
    """Drop reads at random until both groups have the same depths, and each variable one level.

    Dropping each read with one chance is the same as having sequenced less.
    """
    reads = np.nan_to_num(counts).astype(np.int64)
    reads = rng.binomial(reads, _depth_shares(reads.sum(axis=1), in_first)[:, None])
    shares = _level_shares(reads[in_first], reads[~in_first])
    differs = _differs_in_level(reads[in_first], reads[~in_first])
    reads = rng.binomial(reads, np.where(differs, np.where(in_first[:, None], *shares), 1))
    return np.where(np.isnan(counts), np.nan, reads)


def share_left(counts: Floats, fewer: Floats, samples: Mask) -> float:
    """Return the share of these samples' reads that thinning left."""
    return float(np.nansum(fewer[samples]) / max(np.nansum(counts[samples]), 1))


def _depth_shares(depths: Integers, in_first: Mask) -> Floats:
    """Return what brings each sample down to the other group's depth at the same quantile."""
    shares = np.ones(len(depths))
    for own in (in_first, ~in_first):
        quantiles = (np.argsort(np.argsort(depths[own], kind="stable")) + 0.5) / own.sum()
        # One failed library must not pull a good one down with it.
        others = np.quantile(depths[~own], quantiles.clip(0.05, 0.95))
        ours = np.quantile(depths[own], quantiles.clip(0.05, 0.95))
        shares[own] = np.minimum(others / ours.clip(1), 1)
    return shares


def _differs_in_level(first: Integers, second: Integers) -> Mask:
    """Return the variables whose counts seem to differ, or none unless some clearly do.

    To even out a chance difference would make a real one: in the shares of all the others too.
    """
    from scipy.special import stdtr

    a, b = np.log1p(first), np.log1p(second)
    df_a, df_b = (max(len(own) - 1, 1) for own in (a, b))
    error = np.sqrt(a.var(axis=0) / df_a + b.var(axis=0) / df_b).clip(1e-9)
    p = 2 * stdtr(min(df_a, df_b), -np.abs(a.mean(axis=0) - b.mean(axis=0)) / error)
    return np.asarray((p < _SEEMING_P) & (benjamini_hochberg(p).min() <= _CLEAR_Q))


def _level_shares(first: Integers, second: Integers) -> tuple[Floats, Floats]:
    """Return what evens each variable's typical count, which a few large ones do not decide."""

    def level(reads: Integers, share: Floats) -> Floats:
        # The mean of log(1 + count) after thinning: exact for one read, and right for many.
        kept = reads * share
        seen = 1 - (1 - share) ** reads
        logs = seen * np.log1p(kept / seen.clip(1e-300))
        return np.asarray(np.expm1(logs.mean(axis=0)).clip(1e-300))

    ratio = np.ones(first.shape[1])
    for _ in range(_ROUNDS):
        ratio *= level(second, (1 / ratio).clip(max=1)) / level(first, ratio.clip(max=1))
        ratio = ratio.clip(1e-12, 1e12)
    return ratio.clip(max=1), (1 / ratio).clip(max=1)


def evened(values: Floats, in_first: Mask, by_rank: bool, subjects: Integers, seed: int) -> Floats:
    """Even out the gaps (NaN), and give the variables one distribution in both groups.

    If none is clearly unlike, all are left alone. Where the labels mean nothing, the real split is
    then just like a shuffled one, and the test is exact.
    """
    rng = np.random.default_rng(seed)
    if (gaps := np.isnan(values)).any():
        gaps = with_even_gaps(gaps, in_first, rng)
    values = np.where(gaps, np.nan, values)
    repeats = np.where(in_one_group(subjects, in_first), np.bincount(subjects), 1)
    unlike = unlike_variables(values, in_first, repeats[subjects].mean())
    if by_rank:
        # A floor or a ceiling must stay one tie. Near copies must be treated alike.
        ends = np.fmin.reduce(values), np.fmax.reduce(values)
        is_free = np.max([(values == end).sum(axis=0) for end in ends], axis=0) <= 2
        chosen = np.flatnonzero(unlike | (is_free & unlike.any()))
        quantiles = quantiles_within(values[:, chosen], in_first)
        for column, own in zip(chosen, quantiles.T, strict=True):
            if is_free[column]:
                own = _smoothed(own, values[:, column], in_first)
            # Back in its own units, since the test of shares reads each variable's spread.
            levels, counts = np.unique(values[~gaps[:, column], column], return_counts=True)
            values[:, column] = np.interp(own * counts.sum(), counts.cumsum() - counts / 2, levels)
    else:
        for cells in (np.ix_(in_first, unlike), np.ix_(~in_first, unlike)):
            spread = np.std(left := less_means(values[cells]), axis=0)
            values[cells] = np.where(gaps[cells], np.nan, left / spread.clip(1e-300))
    return values


def _smoothed(quantiles: Floats, values: Floats, in_first: Mask) -> Floats:
    """Keep each group's order, but mesh the two by a smooth curve of the values.

    Quantiles themselves bring the chance of each group's ranks into the shuffles. That blurs near
    copies there, and so sets the real labels apart.
    """
    from scipy.special import ndtri

    scores, is_known = np.full(len(values), np.nan), ~np.isnan(values)
    for rows in (in_first & is_known, ~in_first & is_known):
        own = values[rows]
        if not len(own):
            return quantiles
        own = (own - own.min()) / (np.ptp(own) or 1)
        hinges = np.maximum(own[:, None] - np.quantile(own, [0, 0.25, 0.5, 0.75]), 0)
        terms = np.column_stack([np.ones(len(own)), hinges])
        fitted = terms @ np.linalg.lstsq(terms, ndtri(quantiles[rows]))[0]
        scores[rows] = np.interp(
            quantiles[rows] * len(own), np.arange(len(own)) + 0.5, np.sort(fitted)
        )
    scores[is_known] = (ranks(scores[is_known, None])[:, 0] - 0.5) / is_known.sum()
    return scores


def less_means(values: Floats) -> Floats:
    """Return the columns less their means, with 0 for a gap and for all of a constant column."""
    gaps, shifted = np.isnan(values), values - np.fmax.reduce(values, axis=0)
    if not gaps.any():
        return np.asarray(shifted - shifted.mean(axis=0))
    shifted[gaps] = 0
    return np.where(gaps, 0, shifted - shifted.sum(axis=0) / (~gaps).sum(axis=0).clip(1))


def with_even_gaps(gaps: Mask, in_first: Mask, rng: np.random.Generator) -> Mask:
    """Add gaps at random, until each variable has the same share of them in both groups."""
    share = np.maximum(gaps[in_first].mean(axis=0), gaps[~in_first].mean(axis=0))
    order = np.where(gaps, -1, rng.random(gaps.shape))
    evened = gaps.copy()
    for own in (in_first, ~in_first):
        evened[own] = rank_bounds(order[own])[0] < np.rint(share * own.sum())
    return evened | gaps


def unlike_variables(values: Floats, in_first: Mask, repeats: float = 1) -> Mask:
    """Return the variables whose distribution clearly differs between the groups.

    So many `repeats` of one subject count as one sample.
    """
    is_known = ~np.isnan(values)
    order = np.argsort(values, axis=0)
    members = [
        np.take_along_axis(is_known & own[:, None], order, 0) for own in (in_first, ~in_first)
    ]
    sizes = [member.sum(axis=0).clip(1) for member in members]
    apart = members[0].cumsum(axis=0) / sizes[0] - members[1].cumsum(axis=0) / sizes[1]
    ends_tie = np.diff(np.take_along_axis(values, order, 0), axis=0) != 0
    distance = np.max(np.abs(apart[:-1]) * ends_tie, axis=0)
    return np.asarray(distance > _UNLIKE * np.sqrt(repeats / sizes[0] + repeats / sizes[1]))


def quantiles_within(values: Floats, in_first: Mask) -> Floats:
    """Return each value's quantile in its own group, with NaN for NaN.

    Where one group has more values tied at a floor or a ceiling, as many are tied in the other.
    """
    quantiles = np.empty(values.shape)
    floor, ceiling = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for own in (in_first, ~in_first):
        is_gap = np.isnan(values[own])
        below, not_above = rank_bounds(np.where(is_gap, np.inf, values[own]))
        n = (~is_gap).sum(axis=0).clip(1)
        quantiles[own] = np.where(is_gap, np.nan, (below + not_above) / (2 * n))
        n_lowest, n_highest = (below == 0).sum(axis=0), (not_above == n).sum(axis=0)
        floor = np.maximum(floor, (n_lowest > 1) * n_lowest / n)
        ceiling = np.minimum(ceiling, 1 - (n_highest > 1) * n_highest / n)
    # A variable of two values has nothing between its floor and its ceiling to give up.
    has_room = ceiling > floor + 1e-9
    quantiles = np.where(has_room & (quantiles < floor), floor / 2, quantiles)
    return np.where(has_room & (quantiles > ceiling), (1 + ceiling) / 2, quantiles)
