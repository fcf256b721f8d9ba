"""Gaps, filled with draws from each variable's regression on its neighbours.

A mean in each gap would turn a hub into a noisy copy of itself, which links its leaves. Draws keep
a pair that is independent given its neighbours so. The test then counts only the samples that have
both of a pair.
"""

from dataclasses import replace

import numpy as np

from unbraid.pcor.background import mutual_neighbours
from unbraid.pcor.model import fit_model
from unbraid.pcor.observations import Observations
from unbraid.pcor.scores import half_ranks, order_by_content, prepare_scores
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool
from unbraid.stats.standardise import normal_scores

ROUNDS = 4
"""How often the neighbours are chosen, and how often the gaps are drawn after each choice."""


def completed(table: Observations, pool: Pool) -> Floats:
    """Return the values with their gaps filled. The draws depend only on the table's content."""
    if table.gaps is None or not table.gaps.any():
        return table.values
    marked = replace(table, values=np.where(table.gaps, np.inf, table.values), amounts=None)
    samples, variables = order_by_content(half_ranks(marked)[0])
    cells = np.ix_(samples, variables)
    values, gaps = table.values[cells].T.copy(), table.gaps[cells].T.copy()
    gappy = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
    z = normal_scores(values.T).T.copy()
    for row in gappy:
        z[row, ~gaps[row]] = normal_scores(values[row, ~gaps[row], None])[:, 0]
    z[gaps] = 0
    given = np.empty((len(samples), 0)) if table.covariates is None else table.covariates[samples]
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        neighbours, weights = _predictors(Observations(z.T, given), pool)
        for _ in range(ROUNDS):
            redraw(z, gaps, gappy, neighbours, weights, given, rng)
    for row in gappy:
        seen = ~gaps[row]
        values[row, ~seen] = np.interp(z[row, ~seen], *np.sort([z[row, seen], values[row, seen]]))
    filled = np.empty(table.values.shape)
    filled[cells] = values.T
    return filled


def _predictors(table: Observations, pool: Pool) -> tuple[Integers, Floats]:
    """Return each variable's neighbours, padded with itself, and its weights in the factors."""
    scores = prepare_scores(table)
    model, back = fit_model(scores, pool), np.argsort(scores.variables)
    neighbours = mutual_neighbours(model.fits, scores.df)
    return scores.variables[neighbours[back]], model.design.factors.weights[back]


def redraw(
    z: Floats,
    gaps: Mask,
    gappy: Integers,
    neighbours: Integers,
    weights: Floats,
    covariates: Floats,
    rng: np.random.Generator,
) -> None:
    """Draw each variable's gaps anew in turn, as in chained equations (van Buuren 2007)."""
    scores, fixed = weights.T @ z, np.vstack([np.ones(z.shape[1]), covariates.T])
    for row in gappy:
        scores -= weights[row, :, None] * z[row]
        given = np.vstack([fixed, scores, z[neighbours[row, neighbours[row] != row]]])
        seen, missing = given[:, ~gaps[row]], given[:, gaps[row]]
        gram, own = seen @ seen.T, z[row, ~gaps[row]]
        gram[np.diag_indices(len(gram))] += 1e-6 * gram.diagonal() + 1e-12
        coefficients = np.linalg.solve(gram, seen @ own)
        variance = np.sum((own - coefficients @ seen) ** 2) / max(len(own) - len(given), 1)
        # Noise that went with a predictor by chance would add to the error of its coefficient.
        noise = rng.standard_normal(missing.shape[1])
        noise -= np.linalg.lstsq(missing.T, noise)[0] @ missing
        noise *= np.sqrt(variance * len(noise) / max(noise @ noise, 1e-9))
        z[row, gaps[row]] = coefficients @ missing + noise
        scores += weights[row, :, None] * z[row]
