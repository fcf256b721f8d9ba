"""GeneNet's test: a null fitted to the centre of all pairs' values, and rates from what is left.

The method is that of Strimmer (2008, BMC Bioinformatics 9:303).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import betainc, betainccinv, betaln, erfc, ndtri

from unbraid.runtime.arrays import Floats, Integers

SMALLEST_P = 2.0**-52


@dataclass(frozen=True)
class CorrelationNull:
    """The correlation of independent variables: x² is Beta(1/2, (κ - 1)/2), with κ as `scale`."""

    scale: float
    limits: ClassVar = (3.0, 1e9)

    @classmethod
    def with_quartile(cls, size: float) -> "CorrelationNull":
        """Return the null in which half of the sizes lie below `size`."""
        return cls(_minimum(lambda kappa: abs(float(cls(kappa).size_at(0.5)) - size), *cls.limits))

    def tail(self, size: Floats | float) -> Floats:
        """Return the two-sided p-value."""
        p = betainc((self.scale - 1) / 2, 0.5, np.maximum(1 - np.square(size), 0))
        return np.asarray(np.maximum(p, SMALLEST_P))

    def size_at(self, p: Floats | float) -> Floats:
        """Undo `tail`."""
        return np.asarray(np.sqrt(betainccinv(0.5, (self.scale - 1) / 2, p)))

    @staticmethod
    def statistic(values: Floats) -> float:
        """Return all that the likelihood needs to know of the values."""
        return float(np.log1p(-np.square(values)).mean())

    def loss(self, statistic: float) -> float:
        """Return minus the mean log density."""
        return float(betaln(0.5, (self.scale - 1) / 2) - (self.scale - 3) * statistic / 2)


@dataclass(frozen=True)
class NormalNull:
    """A centred normal distribution, with its standard deviation as `scale`."""

    scale: float
    limits: ClassVar = (1e-9, np.inf)

    @classmethod
    def with_quartile(cls, size: float) -> "NormalNull":
        """Return the null in which half of the sizes lie below `size`."""
        return cls(max(size / ndtri(0.75), cls.limits[0]))

    def tail(self, size: Floats | float) -> Floats:
        """Return the two-sided p-value."""
        return np.asarray(np.maximum(erfc(size / (self.scale * np.sqrt(2))), SMALLEST_P))

    def size_at(self, p: Floats | float) -> Floats:
        """Undo `tail`."""
        return np.asarray(-self.scale * ndtri(p / 2))

    @staticmethod
    def statistic(values: Floats) -> float:
        """Return all that the likelihood needs to know of the values."""
        return float(np.square(values).mean())

    def loss(self, statistic: float) -> float:
        """Return minus the mean log density, less a constant."""
        return float(np.log(self.scale) + statistic / (2 * self.scale**2))


Null = CorrelationNull | NormalNull


class NullFit(NamedTuple):
    """The null and its share of the pairs, fitted to the `central_share` up to `cutoff`."""

    null: Null
    null_share: float
    cutoff: float
    central_share: float


def fit_null(family: type[Null], ordered: Floats, sizes: Floats) -> NullFit:
    """Fit to all the values in rising order; `sizes` are their absolute values in rising order."""
    cutoff = _cutoff(family.with_quartile(_half_range(ordered)), sizes)
    central = ordered[np.searchsorted(ordered, -cutoff) : np.searchsorted(ordered, cutoff, "right")]
    if not len(central):
        central = ordered
    statistic = family.statistic(central)

    def truncated_loss(scale: float) -> float:
        inside = max(1 - float(family(scale).tail(cutoff)), 1e-300)
        return float(np.log(inside)) + family(scale).loss(statistic)

    guess = family.with_quartile(_half_range(central)).scale
    low, high = max(guess / 1000, family.limits[0]), min(guess * 1000, family.limits[1])
    null = family(_minimum(truncated_loss, low, high))
    share = len(central) / len(ordered)
    return NullFit(null, share / max(1 - float(null.tail(cutoff)), share), cutoff, share)


@dataclass(frozen=True)
class Rates:
    """False discovery rates, from the corners of the concave hull of the p-values' distribution."""

    fit: NullFit
    knots: Floats
    heights: Floats

    @classmethod
    def of(cls, fit: NullFit, sizes: Floats, shares: Floats) -> "Rates":
        """Build from falling sizes, each with the share of the pairs that are at least as large."""
        p, eta = np.maximum.accumulate(fit.null.tail(sizes)), fit.null_share
        is_last = np.diff(p, append=1) > 0
        p = np.r_[0, p[is_last], 1]
        ceiling = 1 - eta * (1 - p)
        heights = np.maximum(np.minimum(np.r_[0, shares[is_last], 1], ceiling), eta * p)
        heights[-2] = ceiling[-2]
        corners = _upper_hull(p, heights)
        return cls(fit, p[corners], heights[corners])

    def at(self, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the p-values, q-values and local false discovery rates."""
        p, eta = self.fit.null.tail(sizes), self.fit.null_share
        slopes = np.diff(self.heights) / np.diff(self.knots)
        # A pair that made a corner takes the slope to its right, also if rounding moved it left.
        segment = np.searchsorted(self.knots[1:-1], p * (1 + 1e-9), "right") * (p > SMALLEST_P)
        q = np.minimum(1, eta * p / np.interp(p, self.knots, self.heights))
        return p, q, eta / np.maximum(slopes[segment], eta)


def _cutoff(guess: Null, sizes: Floats) -> float:
    """Return the size below which hardly any pair is other than null."""
    levels = np.arange(19, dtype=np.float64) * 0.05
    shares = np.searchsorted(sizes, guess.size_at(levels), "right") / len(sizes)
    null_share = float(np.quantile(np.minimum(1, shares / (1 - levels)), 0.1))

    def missed(size: float) -> float:
        below = np.searchsorted(sizes, size) / len(sizes)
        return max(0, 1 - null_share * (1 - float(guess.tail(size))) / below) if below else 0

    cutoff = _quantile(sizes, min(0.99, null_share))
    while missed(0.9 * cutoff) < missed(cutoff) - 1e-12:
        cutoff *= 0.9
    return cutoff


def _quantile(ordered: Floats, share: float) -> float:
    low, fraction = divmod(share * (len(ordered) - 1), 1)
    around = ordered[int(low) : int(low) + 2]
    return float(around[0] + fraction * (around[-1] - around[0]))


def _half_range(ordered: Floats) -> float:
    return (_quantile(ordered, 0.75) - _quantile(ordered, 0.25)) / 2


def _minimum(loss: Callable[[float], float], low: float, high: float) -> float:
    """Search on the log scale."""
    from scipy.optimize import minimize_scalar  # slow to import, and the default test needs none

    bounds = np.log([low, high])
    found = minimize_scalar(lambda x: loss(np.exp(x)), bounds=bounds, options={"xatol": 1e-10})
    return float(np.exp(found.x))


def _upper_hull(x: Floats, y: Floats) -> Integers:
    """Return the corners of the least concave function above points of rising x."""
    from scipy.optimize import isotonic_regression

    widths = np.diff(x)
    slopes = isotonic_regression(np.diff(y) / widths, weights=widths, increasing=False)
    return np.asarray(slopes.blocks)
