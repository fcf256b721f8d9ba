"""Pairs that may be linked only because a variable between them is blurred.

A blurred variable cannot block the paths through it, so its neighbours stay correlated given it.
A pair's crowd is the variables on its two shortlists that clearly go with both.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.blur import Blur
from unbraid.pcor.selection import Model
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.tiles import bands, listed_products

_POWER = 1.6
"""The steps of a path multiply to the pair's correlation, and those of a triangle to its square."""
_MOST_OF_A_MODULE = 0.75
_LARGE_CROWD = 10
_LEAD_OF_A_HUB, _HUB_LOADING = 1.2, 0.7
_PAIRS_IN_A_PIECE, _PAIRS_AT_ONCE = 2048, 64


class _Paths(NamedTuple):
    """For each blurred member of each pair's crowd: the pair's row, the member, two verdicts."""

    row: Integers
    middle: Integers
    accounts_for_pair: Mask
    joins_two_leaves: Mask


@dataclass(frozen=True)
class PathFinder:
    """`units` are the scores, and `rest` what the hidden factors leave of them."""

    blur: Blur
    units: SharedArray
    rest: SharedArray
    shortlists: Integers
    freedom: int

    @classmethod
    def of(cls, blur: Blur, units: Floats, rest: Floats, model: Model, pool: Pool) -> Self:
        """Keep, of each shortlist, only those that correlate enough to be in a crowd."""
        r, own = listed_products(rest, model.shortlists), np.arange(len(rest))[:, None]
        listed = np.where(2 * model.freedom * r**2 > _crowd_bar(len(rest)), model.shortlists, own)
        return cls(blur, pool.share(units), pool.share(rest), listed, model.freedom)

    def pairs_accounted_for(self, ends: Integers, pool: Pool) -> Integers:
        """Return the rows of the pairs that a blurred variable, or its crowd, accounts for."""
        # The pairs passed a test, so chance has probably raised their correlations.
        paths = self._paths(ends, pool, luck=self.freedom**-0.5)
        return np.unique(paths.row[paths.accounts_for_pair | paths.joins_two_leaves])

    def pairs_around_hubs(self, ends: Integers, pool: Pool) -> Integers:
        """Return the rows of all the pairs around a variable that accounts for most of them."""
        row, middle, accounts_for_pair, _ = self._paths(ends, pool, luck=0)
        accounted = np.bincount(middle, accounts_for_pair)
        is_hub = (accounted > _MOST_OF_A_MODULE * np.bincount(middle)) & (accounted > 2)
        return np.unique(row[is_hub[middle]])

    def _paths(self, ends: Integers, pool: Pool, luck: float) -> _Paths:
        # Pairs with a partner in common go together, so that few variables are fetched for them.
        order = np.argsort(self.shortlists.min(axis=1)[ends].min(axis=1), kind="stable")
        pieces = [(order[band], ends[order[band]]) for band in bands(len(ends), _PAIRS_IN_A_PIECE)]
        parts = pool.map(partial(self._examine_piece, luck), pieces, "Checking blurred variables")
        return _Paths(*map(np.concatenate, zip(*parts, strict=True)))

    def _examine_piece(self, luck: float, piece: tuple[Integers, Integers]) -> _Paths:
        rows, ends = piece
        parts = [self._examine(rows[b], ends[b], luck) for b in bands(len(ends), _PAIRS_AT_ONCE)]
        return _Paths(*map(np.concatenate, zip(*parts, strict=True)))

    def _examine(self, rows: Integers, ends: Integers, luck: float) -> _Paths:
        listed = np.hstack([ends, self.shortlists[ends].reshape(len(ends), -1)])
        fetched, places = np.unique(listed, return_inverse=True)
        own, each = places[:, :2], np.arange(len(ends))
        rest, units = self.rest.get()[fetched], self.units.get()[fetched]
        # (pairs, 2, fetched): the correlations of each end, with and without the factors.
        with_rest, with_units = (
            (x[own.ravel()] @ x.T).reshape(*own.shape, -1) for x in (rest, units)
        )
        r = with_rest[each, 0, own[:, 1], None]
        with_pair = (with_rest[:, 0] + np.sign(r) * with_rest[:, 1]) / np.sqrt(2 + 2 * np.abs(r))
        in_crowd = np.zeros(with_pair.shape, bool)
        np.put_along_axis(in_crowd, places, True, axis=1)
        np.put_along_axis(in_crowd, own, False, axis=1)
        in_crowd &= self.freedom * with_pair**2 > _crowd_bar(len(self.shortlists))
        pair, place = np.nonzero(in_crowd & self.blur.is_blurred[fetched])
        path = ends[pair], fetched[place]
        # A factor may stand in for a blurred hub, and take its paths out of the rest.
        one, other = (
            self._accounts_for(*path, x[pair, 0, own[pair, 1]], x[pair, :, place], luck)
            for x in (with_rest, with_units)
        )
        with_source = _with_common_source(with_pair * in_crowd, units)
        are_leaves = self._are_leaves(
            ends, with_units[each, 0, own[:, 1]], with_source[each[:, None], own]
        )
        are_leaves &= in_crowd.sum(axis=1) >= _LARGE_CROWD
        could_be_hub = np.abs(with_source[pair, place]) > _HUB_LOADING * self.blur.slope[path[1]]
        return _Paths(rows[pair], fetched[place], one | other, are_leaves[pair] & could_be_hub)

    def _accounts_for(
        self, ends: Integers, middle: Integers, r: Floats, steps: Floats, luck: float
    ) -> Mask:
        """Mark the paths whose `steps` are stronger than their pair and multiply to about it."""
        modest = np.sign(r) * np.maximum(np.abs(r) - luck * (1 - r**2), 0)
        whole = self.blur.sharpened(ends[:, 0], ends[:, 1], modest)
        one, other = self.blur.sharpened(ends, middle[:, None], steps).T
        is_stronger = np.minimum(np.abs(one), np.abs(other)) > np.abs(whole)
        return np.asarray(is_stronger & (one * other * np.sign(whole) > np.abs(whole) ** _POWER))

    def _are_leaves(self, ends: Integers, r: Floats, with_source: Floats) -> Mask:
        """Mark the pairs that their crowd's source accounts for, and of which neither is it.

        Many leaves together show their hub better than its own blurred values do.
        """
        left = np.maximum(np.sign(r) * (r - with_source.prod(axis=1)), 0)
        bar = chdtri(1, 0.02 / len(self.shortlists)) * np.prod(1 - with_source**2, axis=1)
        weaker, stronger = np.sort(np.abs(with_source) / self.blur.slope[ends], axis=1).T
        is_small = (self.freedom * left**2 < bar) & (left < np.abs(r) / 2)
        return np.asarray(is_small & (stronger < _LEAD_OF_A_HUB * weaker))


def _with_common_source(weights: Floats, units: Floats) -> Floats:
    """Return each variable's correlation with what the others of a weighted sum have in common."""
    with_sum = weights @ units @ units.T
    variance = np.vecdot(with_sum, weights) + 1e-12
    count = np.maximum(np.count_nonzero(weights, axis=1), 2)
    reliability = count / (count - 1) * (1 - np.vecdot(weights, weights) / variance)  # Cronbach's
    spread = np.sqrt(variance * reliability.clip(0.3, 1))[:, None]
    return np.asarray((with_sum - weights) / spread).clip(-0.99, 0.99)


def _crowd_bar(n_variables: int) -> float:
    """Return the χ² that one unrelated variable reaches by chance."""
    return float(chdtri(1, 1 / n_variables))
