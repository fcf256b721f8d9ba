"""Which traits each pair is conditioned on. A set is a row of traits, padded with NOBODY."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from unbraid.ldsc.trait_network.partial import Covariances, Partial
from unbraid.runtime.arrays import Floats, Integers, Mask

NOBODY = -1

# A trait with a smaller share of its h² left adds only noise to a set.
_LEAST_NEW_SHARE = 0.05
_FIRST_BATCH = 32
_LOWEST_Z = 2
_CHANCE_NEIGHBOURS = 0.5
_LEAST_PATH_SHARE = 0.6


@dataclass(frozen=True)
class Bars:
    """Which trait (column) may not be given for the pairs of which other (row).

    A `rival` may be a copy of the row's trait, or a distinct trait whose rg came out high. Sparing
    both would invent edges, and sparing neither would erase them. So each third trait's edge goes
    to the one with which it has the greater `strength`.
    """

    always: Mask
    rival: Mask
    strength: Floats

    def forbid(self, trait: int | Integers, others: Integers, members: Integers) -> Mask:
        """Return whether these members are barred from the pairs of `trait` with `others`."""
        return self._spares(trait, others, members) | self._spares(others, trait, members)

    def _spares(self, end: int | Integers, far_end: int | Integers, members: Integers) -> Mask:
        wins = self.strength[far_end, end] >= self.strength[far_end, members]
        return np.asarray(self.always[end, members] | self.rival[end, members] & wins)


def select_neighbours(source: Covariances, barred: Mask, trait: int) -> Integers:
    """Add, one at a time, the significant trait that explains most of what is left of `trait`.

    The bar rises with the number of traits, so that about half a neighbour is there by chance.
    """
    lowest_z = max(_LOWEST_Z, -NormalDist().inv_cdf(_CHANCE_NEIGHBOURS / 2 / len(barred)))
    chosen, candidates = np.empty(0, int), np.flatnonzero(~barred[trait])
    while True:
        best = _best_addition(Partial(source, trait, candidates, chosen[:, None]), lowest_z)
        if best == NOBODY:
            return chosen
        chosen, candidates = np.append(chosen, best), candidates[~barred[best, candidates]]


def padded(lists: Sequence[Integers]) -> Integers:
    sets = np.full((len(lists), max([1, *map(len, lists)])), NOBODY)
    for row, members in zip(sets, lists, strict=True):
        row[: len(members)] = members
    return sets


def _best_addition(pairs: Partial, lowest_z: float) -> int:
    new = np.flatnonzero(pairs.shares_left[1] > _LEAST_NEW_SHARE)
    explained = pairs.covariance[new] ** 2 / pairs.variances[1, new]
    ranked = pairs.others[new[np.argsort(-explained, kind="stable")]]
    # Standard errors are the costly part, and one of the first few is usually significant.
    for batch in filter(len, np.split(ranked, [_FIRST_BATCH])):
        z = Partial(pairs.source, pairs.trait, batch, pairs.given).z()
        if (z > lowest_z).any():
            return int(batch[z > lowest_z][0])
    return NOBODY


def pair_sets(
    neighbours: Integers, bars: Bars, trait: int, others: Integers
) -> tuple[Integers, Integers, Integers]:
    """Return for each pair the trait's neighbours, then those and the other's cut to one length.

    Either whole neighbourhood separates an indirect pair, so the smaller is enough. All of a hub's
    neighbours together would nearly determine the hub, and hide its true edges.
    """
    own = without(neighbours[trait], bars.forbid(trait, others[:, None], neighbours[trait]))
    theirs = without(neighbours[others], bars.forbid(trait, others[:, None], neighbours[others]))
    size = np.minimum((own != NOBODY).sum(axis=1), (theirs != NOBODY).sum(axis=1)).clip(1)
    beyond = np.arange(neighbours.shape[1]) >= size[:, None]
    return own, np.where(beyond, NOBODY, own), np.where(beyond, NOBODY, theirs)


def go_betweens(rg: Floats, bars: Bars, trait: int, others: Integers, tried: Integers) -> Integers:
    """Return, for each pair, the untried trait with the strongest path that could explain it.

    A hub with a small GWAS is easily missed as a neighbour, and its traits then seem joined.
    `rg` is 0 on its diagonal, and where it is unknown.
    """
    observed, pairs = rg[trait, others], np.arange(len(others))
    paths = rg[others]
    paths *= rg[trait]
    paths *= np.sign(observed)[:, None]
    paths[pairs[:, None], np.where(tried == NOBODY, trait, tried)] = 0
    best = paths.argmax(axis=1)
    while (again := bars.forbid(trait, others, best) & (paths[pairs, best] > 0)).any():
        paths[again, best[again]] = 0
        best[again] = paths[again].argmax(axis=1)
    return np.where(paths[pairs, best] > _LEAST_PATH_SHARE * np.abs(observed), best, NOBODY)


def joint_sets(
    neighbours: Integers, bars: Bars, first: Integers, second: Integers, tested: Integers
) -> Integers:
    """Return for each pair both ends' neighbours and the set it was `tested` on, each once."""
    both = np.sort(np.hstack([neighbours[first], neighbours[second], tested]), axis=1)
    # A trait is barred with itself and its copies, which a regression could not tell apart.
    is_copy = bars.always[both[:, :, None], both[:, None]] & (both != NOBODY)[:, None]
    is_barred = bars.forbid(first[:, None], second[:, None], both)
    return without(both, is_barred | np.tril(is_copy & ~is_barred[:, None], -1).any(2))


def without(sets: Integers, unwanted: Mask) -> Integers:
    """Remove members, and close the gaps."""
    kept = np.where(unwanted, NOBODY, sets)
    return np.take_along_axis(kept, np.argsort(kept == NOBODY, axis=1, kind="stable"), axis=1)
