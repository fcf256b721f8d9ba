"""Hidden factors: what moves many variables at once, and is not one of them.

With factors, the precision matrix is a sparse one less WWᵀ. A variable then depends only on its
neighbours and on the scores Wᵀx of the others. W and the neighbours are fitted in turn.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.null import PairNull, deviance
from unbraid.pcor.selection import Model, Regressions, entry_bar
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.nearest import nearest
from unbraid.stats.standardise import normalise
from unbraid.stats.tiles import pair_products

SHORTLIST = 20
MOST_FACTORS = 20
FEW_VARIABLES = 150
"""Up to here a factor's eigenvalue is no larger than a hub's, so factors are judged by their fit."""
_SAMPLED_VARIABLES = 512
GAIN, TOTAL, FREE, SMALL = 2.5, 5, 1, 0


class Fitted(NamedTuple):
    """A model, and the regressions that led to it."""

    model: Model
    regressions: Regressions


def fit_model(units: SharedArray, known: Floats, null: PairNull, pool: Pool) -> Fitted:
    """Find the factors beyond those with the `known` weights, and each variable's shortlist."""
    p = len(known)
    most = min(MOST_FACTORS, null.freedom // 10, p // 5)
    if p <= FEW_VARIABLES:
        return _add_while_useful(units, known, null, most, pool)
    weights = np.hstack([known, _clear_factors(units.get(), known, null.freedom, most, pool)])
    return _settle(units, weights, null, pool, most_rounds=2 + 2000 // p)


def without_factors(units: Floats, weights: Floats) -> Floats:
    """Return what the factors' orthonormal scores leave of each variable, at length 1."""
    if not weights.size:
        return units
    scores = weights.T @ units
    rest: Floats = units - (units @ scores.T) @ scores
    normalise(rest.T)
    return rest


def _clear_factors(units: Floats, known: Floats, freedom: int, most: int, pool: Pool) -> Floats:
    """Return the components that stand out even given each variable's closest partner.

    A hub makes a large component too, but it tells nothing about a leaf once the hub is known.
    """
    p, m = len(units), min(len(units), _SAMPLED_VARIABLES)
    rest = without_factors(units, _with_unit_scores(known, units))
    noise = 1.2 * _noise_edge(p, freedom)
    loadings = _leading_loadings(rest, noise, most)
    if not loadings.size:
        return loadings
    scores = loadings.T @ rest
    normalise(scores.T)
    partner = nearest(rest, 1, pool, rows=np.arange(m))[:, 0]
    r = pair_products(rest, np.arange(m), partner)[:, None]
    own, partners = rest[:m] @ scores.T, rest[partner] @ scores.T
    partial = (own - r * partners) ** 2 / np.maximum((1 - r**2) * (1 - partners**2), 1e-6)
    return loadings[:, p * partial.mean(axis=0) > noise]


def _add_while_useful(
    units: SharedArray, known: Floats, null: PairNull, most: int, pool: Pool
) -> Fitted:
    """Add one component at a time. One may help only beside the next, so two must fail in a row."""
    best = trial = _settle(units, known, null, pool, most_rounds=8)
    noise = 1.1 * _noise_edge(len(known), null.freedom)
    while trial.model.freedom > max(null.freedom - most, best.model.freedom - 2):
        weights = trial.model.factor_weights
        loading = _leading_loadings(without_factors(units.get(), weights), noise, 1)
        if not loading.size:
            break
        last, trial = trial, _settle(units, np.hstack([weights, loading]), null, pool, 6)
        if trial.model.freedom >= last.model.freedom:
            break
        if _helps_most_variables(trial, best):
            best = trial
    if not best.model.factor_weights.size:
        return best
    return _settle(units, best.model.factor_weights, null, pool, most_rounds=15)


def _helps_most_variables(larger: Fitted, smaller: Fitted) -> bool:
    """Compare penalised deviances. A factor that stands in for one hub or module helps only a few."""
    null, p = larger.model.null, len(larger.model.shortlists)

    def cost(fit: Regressions) -> Floats:
        further_neighbours = np.count_nonzero(fit.coefficients[:, FREE:], axis=1)
        misfit = null.freedom / null.inflation * np.log(fit.residual_variance + 1e-8)
        return np.asarray(misfit + entry_bar(p) * further_neighbours)

    added = smaller.model.freedom - larger.model.freedom
    gains = (cost(smaller.regressions) - cost(larger.regressions)) / added
    return bool(np.median(gains) > GAIN + SMALL / p and gains.mean() > TOTAL)


def _settle(
    shared: SharedArray, weights: Floats, null: PairNull, pool: Pool, most_rounds: int
) -> Fitted:
    """Refit the neighbours, the factors' weights and the inflation until they stop changing."""
    units = shared.get()
    weights = _with_unit_scores(weights, units)
    closest = nearest(without_factors(units, weights), SHORTLIST, pool)
    model = Model(shared, weights, closest, null)
    for done in range(most_rounds):
        fit = model.regress(pool)
        residuals = _residuals(units, model.factor_weights, fit)
        # Pairs whose direct and indirect paths cancel show only among the residuals.
        shortlists = (
            model.shortlists if done else _both(closest, nearest(residuals, SHORTLIST, pool))
        )
        inflation = max(null.inflation, _inflation(residuals, model, fit))
        implied = fit.factor_coefficients / np.maximum(fit.residual_variance, 0.01)[:, None]
        weights = _with_unit_scores(implied, units)
        overlap = (weights.T @ units) @ (model.factor_weights.T @ units).T
        moved = (len(overlap) - np.vdot(overlap, overlap)) * null.freedom
        is_settled = moved < 0.1 and abs(inflation / model.null.inflation - 1) < 0.05
        model = Model(shared, weights, shortlists, replace(null, inflation=inflation))
        if is_settled and (done or not weights.size):
            break
    return Fitted(model, fit)


def _noise_edge(p: int, freedom: int) -> float:
    """Return the largest eigenvalue among independent variables (Marchenko and Pastur)."""
    return float((1 + np.sqrt(p / freedom)) ** 2)


def _leading_loadings(units: Floats, least: float, most: int) -> Floats:
    """Return the eigenvectors of the correlation matrix whose eigenvalues exceed `least`."""
    is_wide = units.shape[0] > units.shape[1]
    values, vectors = np.linalg.eigh(units.T @ units if is_wide else units @ units.T)
    leading = np.flatnonzero(values > least)[::-1][:most]
    if is_wide:
        return np.asarray(units @ vectors[:, leading] / np.sqrt(values[leading]))
    return np.asarray(vectors[:, leading])


def _with_unit_scores(weights: Floats, units: Floats) -> Floats:
    """Recombine the factors so that their scores are orthonormal. Any that vanish are dropped."""
    mixing, sizes, _ = np.linalg.svd(weights.T @ units, full_matrices=False)
    kept = sizes > 1e-7 * sizes.max(initial=0)
    return np.asarray(weights @ (mixing[:, kept] / sizes[kept]))


def _both(first: Integers, second: Integers) -> Integers:
    """Join two shortlists. A repeat gives way to the variable itself, which stands for nobody."""
    both = np.sort(np.hstack([first, second]), axis=1)
    own = np.arange(len(both))[:, None]
    both[:, 1:] = np.where(both[:, 1:] == both[:, :-1], own, both[:, 1:])
    return both


def _residuals(units: Floats, weights: Floats, fit: Regressions) -> Floats:
    residuals: Floats = units * (1 + np.vecdot(fit.factor_coefficients, weights))[:, None]
    if weights.size:
        residuals -= fit.factor_coefficients @ (weights.T @ units)
    for neighbour, coefficient in zip(fit.neighbours.T, fit.coefficients.T, strict=True):
        rows = np.flatnonzero(coefficient)
        residuals[rows] -= coefficient[rows, None] * units[neighbour[rows]]
    residuals[fit.residual_variance < 1e-8] = 0
    normalise(residuals.T)
    return residuals


def _inflation(residuals: Floats, model: Model, fit: Regressions) -> float:
    """Measure how much more widely than in theory the residuals of unlinked pairs correlate.

    This catches dependence between samples that nobody declared, and factors too weak to be found.
    """
    m = min(len(residuals), _SAMPLED_VARIABLES)
    linked = np.eye(m + 1, dtype=bool)
    linked[np.arange(m)[:, None], np.minimum(fit.neighbours[:m], m)] = True
    unlinked = np.triu(~(linked | linked.T)[:m, :m])
    if not unlinked.any():
        return 1.0
    spread = np.sqrt(fit.residual_variance[:m, None]) + 1e-9
    # Each of two variables is in the other's factor scores, which ties their residuals by this.
    tie = (spread * model.factor_weights[:m]) @ (fit.factor_coefficients[:m] / spread).T
    squares = (residuals[:m] @ residuals[:m].T + tie)[unlinked] ** 2
    ratio = deviance(np.minimum(np.median(squares), 0.99), model.freedom - 1) / chdtri(1, 0.5)
    standard_error = 2.33 / np.sqrt(len(squares))
    return float(ratio / (1 + 1.5 * standard_error))
