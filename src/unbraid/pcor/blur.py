"""Variables that ties or low counts blur, and the pairs that are linked only for that reason.

A blurred variable cannot block the paths through it, so its neighbours stay correlated given it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbraid.network.verdicts import Z_95
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.tiles import Pairs, bands, pair_products

SHARP = 0.9
"""A variable whose scores carry this share of its variance blocks its paths well enough."""
_CELLS_AT_ONCE = 1 << 19


class CountNoise(NamedTuple):
    """For each variable of counts, the share of its log variance that is not counting noise.

    `shift` is the number of standard deviations by which it rises when its log rate rises by 1.
    """

    signal_shares: Floats
    shift: Floats


@dataclass(frozen=True)
class Blur:
    """How scores follow the normal value z behind them: as e^(bend z), with some slope.

    Two variables with correlation ρ are then seen to have s (e^(b ρ) - 1) / b, where s and b are
    the products of their slopes and of their bends.
    """

    slope: Floats
    bend: Floats

    @property
    def is_blurred(self) -> Mask:
        """Mark the variables that cannot be relied on to block a path."""
        return self.slope**2 < SHARP

    def sharpened(self, first: Integers, second: Integers, r: Floats) -> Floats:
        """Return what the pairs' correlations would be without the blur."""
        slopes, bends = self._of_pairs(first, second)
        return np.asarray(np.log1p(np.maximum(r / slopes * bends, 1e-9 - 1)) / bends).clip(-1, 1)

    def blurred(self, first: Integers, second: Integers, r: Floats) -> Floats:
        """Return what the pairs' correlations are seen to be."""
        slopes, bends = self._of_pairs(first, second)
        return np.asarray(slopes * np.expm1(bends * r) / bends)

    def _of_pairs(self, first: Integers, second: Integers) -> tuple[Floats, Floats]:
        bends = self.bend[first] * self.bend[second]
        return self.slope[first] * self.slope[second], np.where(np.abs(bends) < 1e-9, 1e-9, bends)


def count_noise(amounts: Floats) -> CountNoise | None:
    """Fit Poisson noise around log-normal rates, if most amounts above 0 are whole numbers."""
    n, p = amounts.shape
    depths = np.maximum(amounts.sum(axis=1, where=~np.isnan(amounts), dtype=np.float64), 1)
    sums, n_fractions, n_positive = np.empty((3, p)), 0, 0
    for band in bands(p, max(1, _CELLS_AT_ONCE // n)):
        counts = np.asarray(amounts[:, band.start : band.stop], np.float64)
        seen = ~np.isnan(counts)
        counts = np.where(seen, counts, 0)
        n_fractions += int(np.count_nonzero(counts != counts.round()))
        n_positive += int(np.count_nonzero(counts))
        scatter = (depths.mean() / depths) @ (counts * (counts - 1))
        # The logarithm of a rate that gave the count y has a variance of about 1 / (y + 0.6).
        totals = counts.sum(axis=0), scatter, np.sum(seen / (counts + 0.6), axis=0)
        sums[:, band] = totals / np.maximum(seen.sum(axis=0), 1)
    if 2 * n_fractions > n_positive:
        return None
    means, scatter, noise = np.maximum(sums, 1e-9)
    spreads = np.log(np.maximum(scatter / means**2, 1.0001))
    # Rare variables say little about their own spread, so they lean on that of the common ones.
    typical = np.average(spreads, weights=(means / (1 + means)) ** 2)
    # The sampling variance of a spread is about 2 / (n mean²), which is set against its square.
    trust = 1 / (1 + 2 / (n * (means * np.maximum(spreads, typical)) ** 2))
    spreads = trust * spreads + (1 - trust) * typical
    return CountNoise(spreads / (spreads + noise), (spreads + 1 / means) ** -0.5)


def measure_blur(linear: Floats, square: Floats, signal_shares: Floats | float) -> Blur:
    """Combine counting noise with the correlations of sorted scores with z and with z²."""
    signal, linear = np.sqrt(signal_shares), np.maximum(linear, 1e-9)
    return Blur(signal * linear, signal * np.sqrt(2) * square / linear)


def beyond_blurred_paths(
    blur: Blur, rows: Floats, shortlists: Integers, tested: Pairs, df: float
) -> Floats:
    """Return each tested correlation less the most that leaks through one blurred variable.

    That variable is on a shortlist of the pair, goes with both, and without the blur could
    go with both more closely than they do with each other.
    """
    first, second, _ = tested
    p = np.int64(len(rows))
    listed = np.hstack([shortlists[first], shortlists[second]])
    is_other = (listed != first[:, None]) & (listed != second[:, None])
    pair, place = np.nonzero(blur.is_blurred[listed] & is_other)
    middle, ends = listed[pair, place][:, None], np.column_stack([first, second])[pair]
    keys, which = np.unique(ends * p + middle, return_inverse=True)
    steps = pair_products(rows, *np.divmod(keys, p))[which].reshape(-1, 2)
    sharp = blur.sharpened(ends, middle, steps)
    whole = blur.sharpened(first, second, pair_products(rows, first, second))
    # A step gets the benefit of a standard error, times the share that the blur hides.
    doubt = np.sign(steps) * (1 - blur.slope[middle] ** 2) / np.sqrt(df)
    is_path = np.abs(steps).min(axis=1) > Z_95 / np.sqrt(df)
    is_path &= np.abs(blur.sharpened(ends, middle, steps + doubt)).min(axis=1) > np.abs(whole[pair])
    leaks = blur.blurred(first[pair], second[pair], sharp.prod(axis=1)) - steps.prod(axis=1)
    leaks *= np.sign(tested.value[pair]) / np.sqrt(np.prod(1 - steps**2, axis=1).clip(1e-12))
    most = np.zeros(len(first))
    np.maximum.at(most, pair[is_path], leaks[is_path])
    return np.asarray(np.sign(tested.value) * np.maximum(np.abs(tested.value) - most, 0))
