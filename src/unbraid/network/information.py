"""Mutual information of all pairs, and its context likelihood of relatedness, tile by tile."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.standardise import ranks
from unbraid.stats.tiles import Pairs, bands, best_of

_BAND = 256
# The indicators of a tile's columns should stay in the processor's cache.
_INDICATORS_IN_A_TILE = 1 << 17
# In whole multiples of this, sums are exact, so equal tables give equal values in any order.
_UNIT = 2.0**-36
# With more bins, an indicator for each costs more time than counting pair by pair, and much memory.
_MOST_INDICATED_BINS = 16
_RANKED_AT_ONCE = 1 << 20


def _unit(n_samples: int) -> float:
    """Return `_UNIT`, or a coarser one where a sum over so many samples would overflow."""
    return _UNIT * 2.0 ** max(n_samples.bit_length() - 20, 0)


@dataclass(frozen=True)
class Information:
    """Variables in bins of equal counts. With a `background`, values are context likelihoods."""

    bins: SharedArray
    """(variables, samples)"""
    n_bins: int
    terms: NDArray[np.int64]
    """c log c for every count c, in units."""
    marginal_terms: NDArray[np.int64]
    background: Floats | None = None
    """(2, variables): the mean and standard deviation of each one's mutual information."""

    @classmethod
    def of(cls, values: Floats, pool: Pool) -> Self:
        """Cut samples x variables into about n^(1/3) bins. Equal values share a bin."""
        n_samples = len(values)
        n_bins = min(max(2, round(n_samples ** (1 / 3))), 256)
        bins = np.empty(values.shape[::-1], np.uint8)
        for band in bands(len(bins), _RANKED_AT_ONCE // n_samples + 1):
            own = slice(band.start, band.stop)
            bins[own] = ((ranks(values[:, own]) - 0.5) * n_bins / n_samples).T
        counts = np.arange(n_samples + 1)
        terms = np.rint(counts * np.log(counts.clip(1)) / _unit(n_samples)).astype(np.int64)
        marginal = np.array([terms[np.bincount(own)].sum() for own in bins])
        return cls(pool.share(bins), n_bins, terms, marginal)

    def in_context(self, pool: Pool) -> Self:
        """Return the measure of Faith et al. (2007): how far a pair stands out at both ends."""
        p = len(self.marginal_terms)
        sums = sum(
            pool.map(self._moments, bands(p, _BAND), "Measuring the background"), np.zeros((2, p))
        )
        mean, mean_square = sums / (p - 1)
        variance = mean_square - mean**2
        spread = np.sqrt(np.where(variance > 1e-12 * mean_square, variance, np.inf))
        return replace(self, background=np.array([mean, spread]))

    def strongest(self, k: int, n_sources: int, pool: Pool) -> Pairs:
        """Return the k strongest pairs that hold one of the first `n_sources` variables."""
        found = pool.map(partial(self._band_pairs, k), bands(n_sources, _BAND), "Ranking pairs")
        return best_of(found, k)

    def of_pairs(self, first: Integers, second: Integers) -> Floats:
        """Return the values of the listed pairs, which are sorted by `first`."""
        rows, starts = np.unique(first, return_index=True)
        partners = zip(rows[:, None], np.split(second, starts[1:]), strict=False)
        return np.concatenate([[], *(self._tile(row, columns)[0] for row, columns in partners)])

    def of_all_pairs(self, n_sources: int) -> Floats:
        """Return the values of the first `n_sources` variables, each with all that follow it."""
        values = []
        for band in bands(n_sources, _BAND):
            cells = np.hstack([tile for _, tile in self._tiles(np.array(band, np.int32))])
            values.append(cells[~np.tri(*cells.shape, dtype=np.bool)])
        return np.concatenate(values)

    def _tile(self, rows: Integers, columns: Integers) -> Floats:
        from unbraid.network.information_kernels import sum_joint_terms, sum_terms_by_pair

        bins = self.bins.get()
        n_samples = bins.shape[1]
        if self.n_bins > _MOST_INDICATED_BINS:
            sums = sum_terms_by_pair(bins, rows, columns, self.terms, self.n_bins)
        else:
            in_bin = bins[columns].T[:, None, :] == np.arange(self.n_bins, dtype=np.uint8)[:, None]
            indicators = in_bin.astype(np.min_scalar_type(n_samples), order="C")
            indicators = indicators.reshape(n_samples, -1)
            sums = sum_joint_terms(bins[rows], indicators, self.terms, self.n_bins)
        sums += self.terms[-1] - self.marginal_terms[rows, None]
        sums -= self.marginal_terms[columns]
        values: Floats = sums.clip(0) * (_unit(n_samples) / n_samples)
        if self.background is None:
            return values
        mean, spread = self.background
        by_row = ((values - mean[rows, None]) / spread[rows, None]).clip(0)
        by_column = ((values - mean[columns]) / spread[columns]).clip(0)
        return np.asarray(np.sqrt(by_row**2 + by_column**2))

    def _tiles(self, rows: Integers) -> Iterator[tuple[Integers, Floats]]:
        """Yield the columns and values of a band's tiles, from the diagonal on."""
        width = max(64, _INDICATORS_IN_A_TILE // (len(self.terms) * self.n_bins) // 64 * 64)
        later = np.arange(rows[0], len(self.marginal_terms), dtype=np.int32)
        for columns in np.split(later, range(width, len(later), width)):
            yield columns, self._tile(rows, columns)

    def _moments(self, band: range) -> Floats:
        rows = np.array(band, np.int32)
        sums = np.zeros((2, len(self.marginal_terms)))
        for columns, values in self._tiles(rows):
            values *= columns > rows[:, None]
            for power, total in zip((values, values**2), sums, strict=True):
                total[rows] += power.sum(axis=1)
                total[columns] += power.sum(axis=0)
        return sums

    def _band_pairs(self, k: int, band: range) -> Pairs:
        rows = np.array(band, np.int32)
        cells = np.hstack([values for _, values in self._tiles(rows)])
        cells[:, : len(rows)][np.tri(len(rows), dtype=bool)] = -1
        floor = max(np.partition(cells, -k, axis=None)[-k], 0) if k < cells.size else 0
        row, column = np.nonzero(cells >= floor)
        return Pairs(rows[row], column.astype(np.int32) + rows[0], cells[row, column])
