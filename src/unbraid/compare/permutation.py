"""Test each pair's difference, and the networks as wholes, against shuffled labels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unbraid.compare import kernels
from unbraid.compare.groups import TwoGroups
from unbraid.compare.measures import Measure, Strengths, agreed
from unbraid.compare.triangle import ends_of
from unbraid.runtime.arrays import Floats, Integers, Mask, Singles
from unbraid.runtime.pool import Pool
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.resampling import map_draws

# Shuffles apart from those of the test measure each pair's spread: this many lots of this many.
_LOTS, _SHUFFLES_IN_A_LOT = 25, 6
_BINS_PER_UNIT, _N_BINS = 200, 4000


class Differences(NamedTuple):
    """The tested pairs `first` < `second`.

    `strength` has a row for each group, and `z` is the size of the tested difference.
    """

    first: Integers
    second: Integers
    strength: Floats
    z: Singles
    p: Floats
    q: Floats
    p_global: float


@dataclass(frozen=True)
class _Shuffler:
    groups: TwoGroups
    measure: Measure
    is_likely: Mask
    spread: Singles | None = None

    def strengths(self, in_first: Mask) -> Strengths:
        return self.measure.strengths(*self.groups.split(in_first))

    def mean_squares(self, rng: np.random.Generator) -> Singles:
        squares = np.zeros((self.measure.n_views, len(self.is_likely)), np.float32)
        for _ in range(_SHUFFLES_IN_A_LOT):
            found = self.strengths(self.groups.shuffled(rng))
            squares[:, self._places(found)] += found.z**2
        squares /= _SHUFFLES_IN_A_LOT
        return squares

    def shuffled_outcome(self, rng: np.random.Generator) -> tuple[Integers, Floats]:
        return self.outcome(self.strengths(self.groups.shuffled(rng)))

    def scaled(self, found: Strengths) -> Singles:
        return found.z if self.spread is None else found.z / self.spread[:, self._places(found)]

    def _places(self, found: Strengths) -> Integers | slice:
        return slice(None) if len(found.tested) == len(self.is_likely) else found.tested

    def outcome(self, found: Strengths) -> tuple[Integers, Floats]:
        """Return a row for each stratum: its null sizes in bins, and two sums of its sizes."""
        z, strata = self.scaled(found), self.is_likely[self._places(found)]
        counts, sums = np.zeros((2, _N_BINS), np.int32), np.zeros((2, 2))
        kernels.tally(agreed(z), self.measure.null_sizes(z), strata, _BINS_PER_UNIT, counts, sums)
        return counts, sums


def pair_differences(
    groups: TwoGroups, measure: Measure, n_shuffles: int, seed: int, pool: Pool
) -> Differences:
    """Test each pair, and all of them together."""
    is_likely = measure.likely_pairs(groups.group(np.ones_like(groups.in_first)))
    shuffler = _Shuffler(groups, measure, is_likely)
    found = shuffler.strengths(groups.in_first)
    squares = map_draws(shuffler.mean_squares, _LOTS, seed, pool, "Measuring the spread", stream=1)
    shuffler = replace(shuffler, spread=np.sqrt(np.maximum(sum(squares) / _LOTS, 1)))
    sizes = agreed(shuffler.scaled(found))
    real = shuffler.outcome(found)
    counts, sums = real[0].astype(np.int64), [real[1]]
    for own in map_draws(shuffler.shuffled_outcome, n_shuffles, seed, pool, "Shuffling labels"):
        counts += own[0]
        sums.append(own[1])

    strata = is_likely[found.tested].astype(int)
    p_global = _p_of_largest(np.reshape(sums, (len(sums), -1)))
    tails = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    bins = np.minimum(sizes.astype(np.float64) * _BINS_PER_UNIT, _N_BINS - 1).astype(int)
    p = tails[strata, bins].clip(1) / tails[strata, 0]
    first, second = ends_of(found.tested, groups.values.shape[1])
    q = np.maximum(_stratified_q(p, strata), p_global)
    return Differences(first, second, found.strength, sizes, p, q, p_global)


def _p_of_largest(statistics: Floats) -> float:
    """Rank the first row by its most unusual column: many small changes, or one large."""
    scores = (statistics - statistics.mean(axis=0)) / statistics.std(axis=0).clip(1e-9)
    largest = scores[:, statistics.any(axis=0)].max(axis=1, initial=-np.inf)
    return float(np.mean(largest >= largest[0] - 1e-6))


def _stratified_q(p: Floats, strata: Integers) -> Floats:
    """Give each stratum an equal share of the rate (Genovese et al. 2006)."""
    sizes = np.bincount(strata)
    weights = len(p) / (np.count_nonzero(sizes) * sizes[strata])
    # These are ratios of counts, so rounding must not decide one that equals the rate.
    return np.maximum(benjamini_hochberg(p / weights).round(12), p)
