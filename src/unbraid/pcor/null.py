"""How large a partial correlation of normal scores can be by chance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betainccinv

from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.tiles import Pairs


@dataclass(frozen=True)
class PairNull:
    """The t distribution, widened for ties and for samples that are not alike or independent.

    Attributes
    ----------
    freedom
        The degrees of freedom of one variable: the samples, less the mean and the covariates.
    inflation
        The variance of a null correlation, over that among independent, equal samples.
    shape
        Each variable's absolute skewness and added kurtosis, unless all are plain normal scores.
    band_shares
        For a time series, see `time_series.whitened`.
    """

    n_samples: int
    freedom: int
    inflation: float = 1.0
    shape: Floats | None = None
    band_shares: Floats | None = None

    @property
    def graininess(self) -> float:
        """The variance to add to each score so that equal ranks have their p-value of 2 / n!."""
        return 2.5 / self.n_samples**2

    def lumpiness(self, first: Integers, second: Integers) -> Floats | None:
        """Return the skewness of the pairs' null correlations, or its equivalent in kurtosis."""
        if self.shape is None:
            return None
        skew, kurtosis = np.moveaxis(self.shape[first] * self.shape[second], -1, 0)
        return np.asarray(np.sqrt(np.maximum(skew**2, kurtosis) / self.n_samples))

    def pair_inflation(self, first: Integers, second: Integers) -> Floats:
        """Return the factor by which the pairs' degrees of freedom are divided."""
        if self.band_shares is None:
            return np.full(np.broadcast(first, second).shape, self.inflation)
        shared = np.vecdot(self.band_shares[first], self.band_shares[second])
        return np.asarray(self.inflation * np.maximum(shared, 1))

    def p_values(self, pairs: Pairs, freedom: float) -> Floats:
        """Return the p-values of the pairs' correlations."""
        first, second, r = pairs
        squares = without_lumps(np.minimum(r**2, 1), self.lumpiness(first, second), freedom)
        return correlation_p(squares, freedom / self.pair_inflation(first, second))


def without_lumps(squares: Floats, lumpiness: Floats | None, freedom: Floats | float) -> Floats:
    """Return the squared correlations that are as unlikely between variables without ties.

    Two columns of mostly zeros correlate through a count of shared samples, which has a Poisson
    tail. This is the deviance of the Poisson distribution with the same skewness.
    """
    if lumpiness is None:
        return squares
    excess = np.maximum(np.sqrt(squares * freedom) * lumpiness, 1e-6)
    return np.asarray(squares * 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2)


def deviance(squares: Floats, freedom: Floats | float) -> Floats:
    """Return a statistic that is very nearly χ² on one degree of freedom, and quick to compute."""
    return np.asarray((0.5 - freedom) * np.log1p(-squares))


def correlation_p(squares: Floats, freedom: Floats | float) -> Floats:
    """Return two-sided p-values of squared correlations, by the t test."""
    return np.asarray(betainc(freedom / 2, 0.5, 1 - squares))


def critical_correlation(p: float, freedom: float) -> float:
    """Return the correlation that has this two-sided p-value."""
    return float(np.sqrt(betainccinv(0.5, max(freedom, 1) / 2, p)))
