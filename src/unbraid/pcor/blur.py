"""How much ties and counting noise weaken each variable's correlations."""

from dataclasses import dataclass

import numpy as np

from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.standardise import normalise, unit_columns

_SHARP = 0.9
"""A variable whose scores carry this share of its variance blocks its paths well enough."""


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
        return self.slope**2 < _SHARP

    def sharpened(self, first: Integers, second: Integers, r: Floats) -> Floats:
        """Return what the pairs' correlations would be without the blur."""
        linear = r / (self.slope[first] * self.slope[second])
        bends = self.bend[first] * self.bend[second]
        bends[np.abs(bends) < 1e-9] = 1e-9
        return np.asarray(np.log1p(np.maximum(linear * bends, 1e-9 - 1)) / bends).clip(-1, 1)


def signal_shares(counts: Floats) -> Floats | None:
    """Return the share of each variable's log variance that is not counting noise.

    That is None unless most of the values above 0 are whole numbers.
    """
    counts = np.nan_to_num(counts)
    if 2 * np.count_nonzero(counts != counts.round()) > np.count_nonzero(counts):
        return None
    depths = np.maximum(counts.sum(axis=1), 1)
    depths, means = depths / depths.mean(), counts.mean(axis=0)
    scatter = (1 / depths) @ (counts * (counts - 1)) / len(counts) / means**2
    spreads = np.log(np.maximum(scatter, 1.0001))
    # Rare variables say little about their own spread, so they lean on that of the common ones.
    typical = np.median(spreads[means >= np.quantile(means, 0.75)])
    trust = 1 / (1 + 8 / (len(counts) * (means * np.maximum(spreads, typical)) ** 2))
    spreads = trust * spreads + (1 - trust) * typical
    # The logarithm of a rate that gave the count y has a variance of about 1 / (y + 0.6).
    return np.asarray(spreads / (spreads + (1 / (counts + 0.6)).mean(axis=0)))


def measure_blur(scores: Floats, untied: Floats, signal_shares: Floats | None) -> Blur:
    """Compare each column of centred scores with `untied` ones, and allow for counting noise."""
    ordered = np.sort(scores, axis=0)
    normalise(ordered)
    linear, square = unit_columns(np.column_stack([untied, untied**2])).T @ ordered
    signal = 1 if signal_shares is None else np.sqrt(signal_shares)
    linear = np.maximum(linear, 1e-9)
    return Blur(signal * linear, signal * np.sqrt(2) * square / linear)
