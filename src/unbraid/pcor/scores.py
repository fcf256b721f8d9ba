"""The table as the neighbourhood test sees it: normal scores, freed of what samples share."""

from dataclasses import dataclass

import numpy as np

from unbraid.pcor.blur import Blur, measure_blur
from unbraid.pcor.null import PairNull
from unbraid.pcor.shrinkage import weighted_residuals
from unbraid.pcor.time_series import whitened
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.standardise import (
    centred,
    normal_quantiles,
    normalise,
    orthonormal_basis,
    rank_bounds,
)
from unbraid.stats.tiles import shortened


@dataclass(frozen=True)
class Scores:
    """`units` has a row of length 1 for each variable; `order` is where each stood in the table."""

    units: Floats
    order: Integers
    null: PairNull
    blur: Blur | None


def prepare_scores(
    x: Floats,
    weights: Floats | None,
    times: Floats | None,
    covariates: Floats | None,
    signal_shares: Floats | None = None,
) -> Scores:
    """Return the scores of samples x variables, in an order that their content decides.

    For counts, `signal_shares` are the shares of the variances that are not counting noise.
    """
    n = len(x)
    columns, samples, order, has_ties = _sorted_scores(x)
    untied = normal_quantiles(n)[::2]
    shape = _shape(columns, untied) if has_ties else None
    signal_shares = None if signal_shares is None else signal_shares[order]
    is_rough = has_ties or signal_shares is not None
    blur = measure_blur(columns, untied, signal_shares) if is_rough else None
    covariates = np.empty((n, 0)) if covariates is None else covariates[samples]
    w = np.full(n, 1 / n) if weights is None else weights[samples] / weights.sum()
    freedom = n - 1 - orthonormal_basis(centred(covariates)).shape[1]
    columns = weighted_residuals(columns, w, covariates)
    normalise(columns)
    shares = None
    if times is not None and np.ptp(times) > 0:
        columns, shares = whitened(columns, times[samples], covariates)
        shape = _shape(columns, untied)
    inflation = _unequal_sample_variance(columns, freedom, shape)
    null = PairNull(n, freedom, inflation, shape, shares)
    return Scores(shortened(columns.T), order, null, blur)


def _sorted_scores(x: Floats) -> tuple[Floats, Integers, Integers, bool]:
    """Return centred normal scores, the order of their rows and columns, and whether any tie."""
    below, not_above = rank_bounds(x)
    steps = (below + not_above - 1).T
    samples, order = _order_by_content(steps)
    columns = normal_quantiles(len(x))[steps[order].take(samples, axis=1)].T
    columns -= columns.mean(axis=0)
    return columns, samples, order, bool(np.any(not_above - below > 1))


def _order_by_content(steps: Integers) -> tuple[Integers, Integers]:
    """Sort samples and variables by hashes of their ranks.

    Ties between equally good variables are then broken alike, however the table was ordered.
    """
    hashes = np.random.default_rng(0).integers(2**64, size=2 * steps.shape[1], dtype=np.uint64)
    cells = hashes[steps]
    variables = cells @ _scrambled(cells.sum(axis=0))
    samples = _scrambled(variables) @ cells
    return np.argsort(samples), np.argsort(cells @ _scrambled(samples))


def _scrambled(keys: Integers) -> Integers:
    return np.asarray((keys ^ keys >> 29) * np.uint64(0x9E3779B97F4A7C15) | 1)


def _shape(columns: Floats, untied: Floats) -> Floats:
    """Return each centred column's absolute skewness, and its kurtosis over that of `untied`."""
    squares = columns**2
    variance = np.maximum(squares.mean(axis=0), 1e-100)
    skew = np.einsum("ki,ki->i", squares, columns) / len(columns) / variance**1.5
    kurtosis = np.einsum("ki,ki->i", squares, squares) / len(columns) / variance**2
    return np.column_stack([np.abs(skew), kurtosis - np.mean(untied**4) / np.mean(untied**2) ** 2])


def _unequal_sample_variance(columns: Floats, freedom: int, shape: Floats | None) -> float:
    """Return the factor by which weights or noisy samples raise the variance of correlations."""
    n, p = columns.shape
    squares = columns**2
    gram = columns @ columns.T if n < p else columns.T @ columns
    together = np.sum(squares.sum(axis=1) ** 2) - np.einsum("ki,ki->", squares, squares)
    # Correlated variables are large together even if all samples are alike: take that off.
    correlated = max(0.0, np.vdot(gram, gram) - p - p * (p - 1) / freedom)
    correlated *= 2 if shape is None else 2 + max(0, shape[:, 1].mean())
    return max(1.0, float(n * together / (p * (p - 1) + correlated)))
