"""Hidden factors: what moves many variables at once, and is not one of them.

With factors, the precision matrix is a sparse one less WWᵀ. A variable then depends only on its
neighbours and on the scores Wᵀx of the others. W and the neighbours are fitted in turn.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unbraid.pcor.inflation import measured_inflation
from unbraid.pcor.null import PairNull
from unbraid.pcor.selection import Model, Regressions, entry_bar
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.nearest import nearest
from unbraid.stats.standardise import normalise, orthonormal_basis
from unbraid.stats.tiles import bands, pair_products

SHORTLIST = 20
MOST_FACTORS = 20
FEW_VARIABLES = 150
"""Up to here a factor's eigenvalue is no larger than a hub's, so it is judged by its fit."""
_SAMPLED_VARIABLES = 512
_FEWEST_LEAVES = 4
_MUCH_OF_A_FACTOR, _MOST_OF_A_FACTOR = 0.25, 0.7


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
    weights = np.hstack([known, _clear_factors(units.get(), known, null, most, pool)])
    return _settle(units, weights, null, pool, most_rounds=2 + 2000 // p)


def without_factors(units: Floats, weights: Floats) -> Floats:
    """Return what the factors' orthonormal scores leave of each variable, at length 1."""
    if not weights.size:
        return units
    scores = weights.T @ units
    rest: Floats = (units @ scores.T) @ -scores
    rest += units
    normalise(rest.T)
    return rest


def hubs_like_factors(fitted: Fitted) -> Integers:
    """Return the hubs of a small table that cannot be told from its factors.

    Those are a hub that most variables chose as a neighbour, or two or more that each make up most
    of a factor's weights, or much of them beside a hub of a third of the table. With only one of
    the latter its own links are missed, but the rate holds.
    """
    weights, fit = fitted.model.factor_weights, fitted.regressions
    if not weights.size or len(weights) > FEW_VARIABLES:
        return np.empty(0, np.intp)
    n_choosers = np.bincount(fit.neighbours[fit.coefficients != 0], minlength=len(weights))
    shares = np.square(orthonormal_basis(weights)).sum(axis=1)
    has_large_hub = 3 * n_choosers.max(initial=0) > len(weights)
    is_factor = shares > (_MUCH_OF_A_FACTOR if has_large_hub else _MOST_OF_A_FACTOR)
    return np.flatnonzero((2 * n_choosers > len(weights)) | (is_factor & (is_factor.sum() > 1)))


def _clear_factors(units: Floats, known: Floats, null: PairNull, most: int, pool: Pool) -> Floats:
    """Return the components that stand out even given each variable's closest partner.

    A hub makes a large component too, but it tells nothing about a leaf once the hub is known.
    """
    p, m = len(units), min(len(units), _SAMPLED_VARIABLES)
    rest = without_factors(units, _with_unit_scores(known, units))
    noise = 1.2 * _noise_edge(p, null)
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
    """Add the largest component that is left, for as long as that helps.

    Factors not yet found inflate the null, so fits are compared before the inflation is measured.
    """
    best = _settle(units, known, null, pool, most_rounds=8, inflates=False)
    noise = 1.1 * _noise_edge(len(known), null)
    for _ in range(most - known.shape[1]):
        weights = best.model.factor_weights
        loading = _leading_loadings(without_factors(units.get(), weights), noise, 1)
        if not loading.size:
            break
        trial = _settle(
            units, np.hstack([weights, loading]), null, pool, most_rounds=6, inflates=False
        )
        if not _helps_most_variables(trial, best):
            break
        best = trial
    return _settle(units, best.model.factor_weights, null, pool, most_rounds=15)


def _helps_most_variables(larger: Fitted, smaller: Fitted) -> bool:
    """Compare penalised deviances. A factor that stands in for a hub or module helps only a few."""
    null, p = larger.model.null, len(larger.model.shortlists)

    def cost(fit: Regressions) -> Floats:
        # The first neighbour is free, or a copy of a hub would gain by taking its place.
        further_neighbours = np.count_nonzero(fit.coefficients[:, 1:], axis=1)
        misfit = null.freedom / null.inflation * np.log(fit.residual_variance + 1e-8)
        return np.asarray(misfit + entry_bar(p) * further_neighbours)

    gains = cost(smaller.regressions) - cost(larger.regressions)
    # These bars lie just above what a component of pure noise gains in simulations.
    return bool(np.median(gains) > 2 and gains.mean() > 3.3 + 45 / p)


def _settle(
    shared: SharedArray,
    weights: Floats,
    null: PairNull,
    pool: Pool,
    most_rounds: int,
    inflates: bool = True,
) -> Fitted:
    """Refit the neighbours, the factors' weights and (if it `inflates`) the null, until stable."""
    units = shared.get()
    weights = _with_unit_scores(weights, units)
    rest = without_factors(units, weights)
    closest = nearest(rest, SHORTLIST, pool)
    model = Model(shared, weights, closest, null)
    for done in range(most_rounds):
        fit = model.regress(pool)
        residuals = _residuals(units, model.factor_weights, fit)
        # Pairs whose direct and indirect paths cancel show only among the residuals.
        shortlists = (
            model.shortlists if done else _both(closest, nearest(residuals, SHORTLIST, pool))
        )
        measured = measured_inflation(model, fit, residuals, rest) if inflates else 1
        inflation = max(null.inflation, measured)
        weights = _with_unit_scores(_implied_weights(model, fit), units)
        overlap = (weights.T @ units) @ (model.factor_weights.T @ units).T
        moved = (len(overlap) - np.vdot(overlap, overlap)) * null.freedom
        is_settled = moved < 0.1 and abs(inflation / model.null.inflation - 1) < 0.05
        model = Model(shared, weights, shortlists, replace(null, inflation=inflation))
        if is_settled and (done or not weights.size):
            break
    return Fitted(model, fit)


def _implied_weights(model: Model, fit: Regressions) -> Floats:
    """Return each variable's coefficients on the factors, over its residual variance.

    Forward selection finds few of a hub's leaves, and lets the factors stand in for the rest, until
    a factor is little but the hub. So a hub is refitted with all the variables that chose it.
    """
    units, weights = model.units.get(), model.factor_weights
    if not weights.size:
        return weights
    coefficients, variances = fit.factor_coefficients.copy(), fit.residual_variance.copy()
    choosers, places = np.nonzero(fit.coefficients)
    chosen = fit.neighbours[choosers, places]
    counts, scores = np.bincount(chosen), weights.T @ units
    for hub in np.flatnonzero((counts >= _FEWEST_LEAVES) & (counts < model.freedom // 2)):
        linked = np.union1d(choosers[chosen == hub], chosen[choosers == hub])
        given = np.vstack([scores - np.outer(weights[hub], units[hub]), units[linked]])
        solved = np.linalg.solve(given @ given.T + 1e-9 * np.eye(len(given)), given @ units[hub])
        coefficients[hub] = solved[: len(scores)]
        variances[hub] = np.sum((units[hub] - solved @ given) ** 2)
    return np.asarray(coefficients / np.maximum(variances, 0.01)[:, None])


def _noise_edge(p: int, null: PairNull) -> float:
    """Return the largest eigenvalue among independent variables (Marchenko and Pastur)."""
    return float((1 + np.sqrt(p * null.inflation / null.freedom)) ** 2)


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
        used = np.flatnonzero(coefficient)
        for rows in (used[band] for band in bands(len(used))):
            residuals[rows] -= coefficient[rows, None] * units[neighbour[rows]]
    residuals[fit.residual_variance < 1e-8] = 0
    normalise(residuals.T)
    return residuals
