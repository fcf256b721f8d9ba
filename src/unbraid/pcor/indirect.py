"""The strongest correlations that are no edge: which are indirect, and which undecided."""

from typing import NamedTuple

import numpy as np

from unbraid.network.verdicts import Verdicts, is_accounted_for, judge_indirect
from unbraid.pcor.groups import Group
from unbraid.pcor.listings import Listing
from unbraid.pcor.null import critical_correlation
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.nearest import nearest
from unbraid.stats.tiles import Pairs, count_pairs, joined, strongest_pairs

MOST_EXAMINED = 1000
_PARTNERS = 10


class Examined(NamedTuple):
    """Pairs with their correlation, what is left of it with its df, and the verdicts."""

    pairs: Pairs
    remaining: Floats
    df: Floats
    verdicts: Verdicts


def examine_correlations(
    listing: Listing, edges: Pairs, listed: Pairs, sources: list[Group], df: float
) -> Examined:
    """Judge the strongest significant correlations that are neither `edges` nor `listed`.

    `sources` are the groups and hidden factors, and `df` is that of one variable.
    """
    normalised, direct = listing.estimate.normalised, joined([edges, listed])
    pairs = strongest_pairs(normalised, len(direct.value) + MOST_EXAMINED, listing.pool).without(
        direct
    )
    pairs = pairs._replace(value=pairs.value.clip(-1, 1)).take(slice(MOST_EXAMINED))
    bar = critical_correlation(0.05 / count_pairs(len(normalised)), df - 1)
    pairs = pairs.take(np.abs(pairs.value) > bar)
    remaining, dfs = listing.remainders(pairs)
    if (untested := np.isnan(remaining)).any():
        members = _with_partners(normalised, pairs.take(untested), listing.pool)
        grams = np.array([rows @ rows.T for rows in map(normalised.__getitem__, members)])
        remaining[untested], dfs[untested] = _given_partners(grams, df)
    # A path is as strong as the product of its plain correlations.
    steps = edges._replace(value=listing.estimate.cor_of(edges.first, edges.second))
    errors = _standard_error(remaining, dfs)
    verdicts = judge_indirect(pairs, remaining, errors, steps, len(normalised), sources)
    return Examined(pairs, remaining, dfs, verdicts)


def _standard_error(r: Floats, df: Floats) -> Floats:
    return np.asarray((1 - r**2) / np.sqrt(np.maximum(df - 1, 1e-9)))


def _with_partners(normalised: Floats, pairs: Pairs, pool: Pool) -> Integers:
    """Return for each pair its two variables, then the closest partners of both."""
    ends, which = np.unique(np.column_stack(pairs[:2]), return_inverse=True)
    partners = nearest(normalised, _PARTNERS, pool, rows=ends)[which].reshape(len(which), -1)
    return np.column_stack([*pairs[:2], partners])


def _given_partners(grams: Floats, df: float) -> tuple[Floats, Floats]:
    """Condition, step by step, on the variable that is most closely tied to both of a pair."""
    each, observed = np.arange(len(grams)), grams[:, 0, 1].copy()
    remaining, dfs = observed, np.full(len(grams), df - 1.0)
    for step in range(int(min(_PARTNERS, df - 3))):
        spread = np.sqrt(np.maximum(grams.diagonal(axis1=1, axis2=2), 1e-10))
        ties = np.abs(grams[:, :2]) / spread[:, :2, None] / spread[:, None]
        # The pair itself, under any of its places, and what is used up cannot be chosen.
        ties = ties.min(axis=1) * (ties.max(axis=1) < 1 - 1e-9) * (spread > 1e-4)
        pivot = ties.argmax(axis=1)
        going = ties[each, pivot] > critical_correlation(0.05, df - step - 1)
        going &= ~is_accounted_for(observed, remaining, _standard_error(remaining, dfs))
        if not going.any():
            break
        column = grams[each, pivot] * (going / spread[each, pivot])[:, None]
        grams -= column[:, :, None] * column[:, None]
        remaining = grams[:, 0, 1] / np.sqrt(np.maximum(grams[:, 0, 0] * grams[:, 1, 1], 1e-20))
        dfs -= going
    return remaining.clip(-1, 1), dfs
