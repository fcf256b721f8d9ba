"""How large a partial correlation of normal scores can be by chance."""

import numpy as np
from scipy.special import betainc, betainccinv, chdtri

from unbraid.network.verdicts import Z_95
from unbraid.runtime.arrays import Floats, Integers, Mask, Singles
from unbraid.stats.tiles import Pairs, bands, pair_products

RANK_ERROR = 0.01
"""Normal scores are never quite linear in each other, which leaves an r of about this size."""
_CELLS_AT_ONCE = 1 << 16


def deviance(squares: Floats, df: Floats | float) -> Floats:
    """Return a statistic that is very nearly χ² on one degree of freedom, and quick to compute."""
    return np.asarray((0.5 - df) * np.log1p(-np.minimum(squares, 1 - 1e-15)))


def correlation_p(squares: Floats, df: Floats | float) -> Floats:
    """Return two-sided p-values of squared correlations, by the t test."""
    return np.asarray(betainc(df / 2, 0.5, 1 - np.minimum(squares, 1)))


def critical_correlation(p: float, df: float) -> float:
    """Return the correlation that has this two-sided p-value."""
    return float(np.sqrt(betainccinv(0.5, max(df, 1) / 2, p)))


def interval(r: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Return the ends of Fisher's 95% confidence interval."""
    z, reach = np.arctanh(r.clip(-1 + 1e-15, 1 - 1e-15)), Z_95 / np.sqrt(np.maximum(df - 1, 1e-9))
    return np.tanh(z - reach), np.tanh(z + reach)


def clear_bar(n_variables: int) -> float:
    """Return the deviance that one of so many unrelated variables reaches by chance."""
    return float(chdtri(1, 1 / n_variables))


def entry_bar(n_variables: int) -> float:
    """Return the deviance that any of them reaches in one table of twenty (Bonferroni)."""
    return float(chdtri(1, 0.05 / n_variables))


def with_doubt(df: Floats, variance: Floats | float) -> Floats:
    """Return the degrees of freedom of correlations that have this variance too, at any n."""
    return np.asarray(df / (1 + variance * df))


def tie_inflation(shape: Floats, first: Integers, second: Integers, z: Floats) -> Floats:
    """Return the factor by which z² overstates the evidence of a pair with ties.

    Two columns of mostly zeros correlate through a count of shared samples, which has a Poisson
    tail. This gives z the deviance of the Poisson distribution with the pair's skewness. `shape`
    has each variable's squared skewness and added kurtosis, both over the root of the samples.
    """
    skewness = np.sqrt((shape[first] * shape[second]).max(axis=-1))
    excess = np.maximum(np.abs(z) * skewness, 1e-4)
    less = np.maximum(excess - skewness**2 / 2, excess / 2)  # Half a count, for continuity.
    return np.asarray(excess**2 / (2 * ((1 + less) * np.log1p(less) - less)))


def variance_inflation(residuals: Singles, pairs: Pairs, is_given: Mask) -> Floats:
    """Return the factor by which samples that are noisy in both raise a pair's variance.

    This is the sandwich estimate over the normal one: the low end of its 95% interval or, if that
    is more, its mean over the pairs of the steadier end. `is_given` marks, for each end, whether
    its residual was taken given the other. The residuals are left squared, to save a copy.
    """
    n, (first, second, _) = residuals.shape[1], pairs
    linked, unlinked = np.flatnonzero(is_given.any(axis=1)), ~is_given.any(axis=1)
    together, r = np.empty(len(first)), pair_products(residuals, first, second)
    for band in bands(len(linked), max(1, _CELLS_AT_ONCE // n)):
        # The pair's own link is put back, or a sample that goes against it would count as noise.
        at = linked[band]
        slopes = (pairs.value[at, None] * is_given[at]).clip(-0.99, 0.99)[:, :, None]
        ends = residuals[np.column_stack([first[at], second[at]])] * np.sqrt(1 - slopes**2)
        ends = ends + slopes * ends[:, ::-1]
        ends /= np.linalg.norm(ends, axis=2, keepdims=True) + 1e-12
        products = ends[:, 0] * ends[:, 1]
        together[at], r[at] = np.vecdot(products, products), products.sum(axis=1)
    squares = np.square(residuals, out=residuals)
    together[unlinked] = pair_products(squares, first[unlinked], second[unlinked])
    own = n * together / (1 + 2 * r**2)
    both = np.r_[first, second]
    usual = np.bincount(both, np.r_[own, own]) / np.bincount(both).clip(1)
    least = np.minimum(usual[first], usual[second]).clip(1)
    return np.asarray(np.maximum(own - Z_95 * np.sqrt(8 / n), least))


def mean_inflation(rows: Floats) -> float:
    """Return the mean over all pairs of rows of their sandwich variance, times the samples."""
    (p, n), squares = rows.shape, rows**2
    return float(n * (np.sum(squares.sum(axis=0) ** 2) - np.vdot(squares, squares)) / (p * (p - 1)))


def serial_inflation(
    rows: Floats | Singles, order: Integers, first: Integers, second: Integers
) -> Floats:
    """Return Bartlett's factor for pairs that persist from one sample to the next in `order`."""
    p, n = rows.shape
    memory = np.empty(p, np.float32)
    for band in bands(p, max(1, _CELLS_AT_ONCE // n)):
        in_order = rows[band.start : band.stop].take(order, axis=1)
        memory[band] = np.vecdot(in_order[:, 1:], in_order[:, :-1]) + 1 / n
    # Squares, since whitening leaves some variables with too little memory and some with too much.
    if n * memory @ memory < chdtri(p, 0.05 / p**2):
        return np.ones(len(first))
    shared = (memory[first] * memory[second]).clip(0, 1 - 2 / n)
    return np.asarray((1 + shared) / (1 - shared), np.float64)
