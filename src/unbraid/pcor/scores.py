"""The table as the neighbourhood test sees it: normal scores, freed of what samples share."""

from dataclasses import dataclass

import numpy as np

from unbraid.pcor.blur import Blur, CountNoise, count_noise, measure_blur
from unbraid.pcor.observations import Observations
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
from unbraid.stats.tiles import bands

_CELLS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Scores:
    """The normal scores of a table, in an order that their content decides.

    Attributes
    ----------
    normalised
        A row of length 1 for each variable.
    variables, samples
        Where each row and each column stood in the table.
    df, inflation
        The samples less the mean and covariates, and the variance of a null correlation over that
        among equal samples.
    shape, blur
        If there are ties or counts: see `null.tie_inflation` and `Blur`.
    shift
        If the values are shares: how far each row moves when a whole sample is scaled.
    is_invented
        Whether the samples only stand for a covariance matrix, and were left as they are.
    """

    normalised: Floats
    variables: Integers
    samples: Integers
    df: int
    inflation: float
    shape: Floats | None
    blur: Blur | None
    shift: Floats | None
    is_invented: bool = False

    @property
    def slopes(self) -> Floats:
        """Each score's correlation with the value behind it: 1 without blur."""
        return self.blur.slope if self.blur else np.ones(len(self.normalised))


def prepare_scores(table: Observations) -> Scores:
    """Return the scores of a table without gaps."""
    n, p = table.values.shape
    if table.from_matrix:
        normalised = centred(table.values).T.copy()
        normalise(normalised.T)
        return Scores(normalised, np.arange(p), np.arange(n), n - 1, 1.0, None, None, None, True)
    steps, has_ties = half_ranks(table)
    samples, variables = order_by_content(steps)
    noise = None if table.amounts is None else count_noise(table.amounts)
    covariates = np.empty((n, 0)) if table.covariates is None else table.covariates[samples]
    w = np.full(n, 1 / n) if table.weights is None else table.weights[samples] / table.weights.sum()
    quantiles = normal_quantiles(n)
    normalised, kept, moments = np.empty((p, n)), np.empty(p), np.empty((p, 4))
    for band in bands(p, max(1, _CELLS_AT_ONCE // n)):
        columns = quantiles[steps[variables[band]].take(samples, axis=1)].T
        if has_ties or noise:
            moments[band] = _moments(columns, quantiles[::2])
        left = weighted_residuals(columns, w, covariates)
        kept[band] = normalise(left) / np.maximum(columns.std(axis=0), 1e-12)
        normalised[band] = left.T
    if table.times is not None and np.ptp(table.times) > 0:
        normalised = whitened(normalised.T, table.times[samples], covariates).T.copy()
    df = n - 1 - orthonormal_basis(centred(covariates)).shape[1]
    signal = noise.signal_shares[variables] if noise else 1.0
    shift = _shift(table, noise)
    return Scores(
        normalised,
        variables,
        samples,
        df,
        _unequal_samples(normalised),
        moments[:, :2] / np.sqrt(n) if has_ties else None,
        measure_blur(moments[:, 2], moments[:, 3], signal) if has_ties or noise else None,
        None if shift is None else shift[variables] / np.maximum(kept, 0.1),
    )


def half_ranks(table: Observations) -> tuple[Integers, bool]:
    """Return a row for each variable of twice its ranks less 2, and whether any tie."""
    n, p = table.values.shape
    steps, has_ties = np.empty((p, n), np.int32), False
    for band in bands(p, max(1, _CELLS_AT_ONCE // n)):
        part = slice(band.start, band.stop)
        values = table.values[:, part]
        if table.amounts is not None:
            # After a transform zeros differ by their sample's total, but are ties all the same.
            values = np.where(table.amounts[:, part] == 0, -np.inf, values)
        below, not_above = rank_bounds(values)
        steps[part] = (below + not_above - 1).T
        has_ties |= bool(np.any(not_above - below > 1))
    return steps, has_ties


def order_by_content(steps: Integers) -> tuple[Integers, Integers]:
    """Sort samples and variables by hashes of their ranks.

    Ties between equally good variables are then broken alike, however the table was ordered.
    """
    hashes = np.random.default_rng(0).integers(2**32, size=2 * steps.shape[1], dtype=np.uint32)
    cells = hashes[steps]
    variables = cells @ _scrambled(cells.sum(axis=0, dtype=np.uint32))
    samples = np.einsum("i,ik->k", _scrambled(variables), cells)
    return np.argsort(samples), np.argsort(cells @ _scrambled(samples))


def _scrambled(keys: Integers) -> Integers:
    return np.asarray((keys ^ keys >> 15) * np.uint32(0x9E3779B1) | 1)


def _moments(columns: Floats, untied: Floats) -> Floats:
    """Return the squared skewness, the added kurtosis, and how scores follow z and z²."""
    ordered = centred(np.sort(columns, axis=0))
    normalise(ordered)
    n, squares = len(untied), ordered**2
    shapes = centred(np.column_stack([untied, untied**2]))
    normalise(shapes)
    kurtosis = n * (np.vecdot(squares.T, squares.T) - np.sum(shapes[:, 0] ** 4))
    skewness = n * np.vecdot(squares.T, ordered.T) ** 2
    return np.column_stack([skewness, kurtosis, ordered.T @ shapes])


def are_shares(values: Floats) -> bool:
    """Tell whether all samples have the same total, as percentages and centred log ratios do."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_steady = values.sum(axis=1).std() <= 0.01 * values.std(axis=0).mean() < np.inf
    return bool(values.shape[1] > 2 and is_steady)


def _shift(table: Observations, noise: CountNoise | None) -> Floats | None:
    if noise:
        return noise.shift
    logs = table.values
    if table.amounts is None:
        if not (are_shares(logs) if table.as_shares is None else table.as_shares):
            return None
        if logs.min() >= 0 and logs.any():
            logs = np.log(np.maximum(logs, logs[logs > 0].min()))
    spreads = logs.std(axis=0)
    return np.asarray(1 / np.maximum(spreads, 0.01 * spreads.max() or 1))


def _unequal_samples(normalised: Floats) -> float:
    """Return the factor by which weights or noisy samples raise the variance of correlations.

    Each variable is paired with just one other, so that the work grows as the table does.
    """
    p, n = normalised.shape
    first, second = normalised[: p // 2], normalised[p // 2 : 2 * (p // 2)]
    together = n * np.einsum("ik,ik,ik,ik->", first, first, second, second)
    return max(1.0, float(together / np.sum(1 + 2 * np.vecdot(first, second) ** 2)))
