"""Strong correlations that a few other variables account for."""

from typing import NamedTuple

import numpy as np

from unbraid.pcor.null import critical_correlation
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool
from unbraid.stats.nearest import nearest
from unbraid.stats.tiles import Pairs, count_pairs, shortened, strongest_pairs

MOST_EXAMINED = 1000
MOST_VIA = 5
_PARTNERS = 10


class Indirect(NamedTuple):
    """Pairs with their correlation, the variables that account for it, and what is left of it."""

    pairs: Pairs
    via: list[Integers]
    remaining: Floats


def explain_correlations(units: Floats, direct: Pairs, freedom: float, pool: Pool) -> Indirect:
    """Examine the strongest significant correlations that are not `direct`.

    One is accounted for once its partial correlation is under half of it and not significant, or
    under a tenth of it. A pair that merely failed to pass the test is therefore not listed.
    """
    units = shortened(units)
    pairs = strongest_pairs(units, len(direct.value) + MOST_EXAMINED, pool)
    is_clear = np.abs(pairs.value) > critical_correlation(
        0.05 / count_pairs(len(units)), freedom - 1
    )
    pairs = pairs.take(is_clear & ~np.isin(pairs.keys(), direct.keys())).take(slice(MOST_EXAMINED))
    if not len(pairs.value):
        return Indirect(pairs, [], pairs.value)
    members = _with_partners(units, pairs, pool)
    grams = np.array([rows @ rows.T for rows in map(units.__getitem__, members)])
    places, remaining, is_explained = _account_for(grams, freedom)
    via = [row[chosen[chosen > 0]] for row, chosen in zip(members, places, strict=True)]
    kept = np.flatnonzero(is_explained)
    return Indirect(pairs.take(kept), [via[k] for k in kept], remaining[kept])


def _with_partners(units: Floats, pairs: Pairs, pool: Pool) -> Integers:
    """Return for each pair its two variables, then the closest partners of both."""
    ends, which = np.unique(np.column_stack(pairs[:2]), return_inverse=True)
    partners = nearest(units, _PARTNERS, pool, rows=ends)[which].reshape(len(which), -1)
    return np.column_stack([*pairs[:2], partners])


def _account_for(grams: Floats, freedom: float) -> tuple[Integers, Floats, Mask]:
    """Condition, step by step, on the variable that is most closely tied to both of a pair."""
    each, observed = np.arange(len(grams)), np.abs(grams[:, 0, 1])
    places, remaining = np.zeros((len(grams), MOST_VIA), np.intp), np.zeros(len(grams))
    is_explained = np.zeros(len(grams), bool)
    for step in range(int(min(MOST_VIA, freedom - 3))):
        spread = np.sqrt(np.maximum(grams.diagonal(axis1=1, axis2=2), 1e-10))
        ties = np.abs(grams[:, :2]) / spread[:, :2, None] / spread[:, None]
        # The pair itself, under any of its places, and what is used up cannot be chosen.
        ties = ties.min(axis=1) * (ties.max(axis=1) < 1 - 1e-9) * (spread > 1e-4)
        pivot = ties.argmax(axis=1)
        going = ~is_explained & (ties[each, pivot] > critical_correlation(0.05, freedom - step - 1))
        column = grams[each, pivot] * (going / spread[each, pivot])[:, None]
        grams -= column[:, :, None] * column[:, None]
        places[going, step] = pivot[going]
        remaining = grams[:, 0, 1] / np.sqrt(np.maximum(grams[:, 0, 0] * grams[:, 1, 1], 1e-20))
        limit = np.clip(critical_correlation(0.05, freedom - step - 2), observed / 10, observed / 2)
        is_explained = np.abs(remaining) < limit
    return places, remaining, is_explained
