"""The shrinkage under which each variable is best predicted from the others."""

import numpy as np

from unbraid.pcor.shrinkage import weighted_residuals
from unbraid.runtime.arrays import Floats
from unbraid.stats.standardise import normalise

GRID = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
FOLDS = 5


def cross_validated_shrinkage(
    x: Floats, weights: Floats | None, covariates: Floats | None
) -> float:
    """Return the value on the grid with the least squared error; every fifth sample is a fold."""
    n = len(x)
    z = weighted_residuals(
        x, np.ones(n) / n if weights is None else weights / weights.sum(), covariates
    )
    normalise(z)
    z *= np.sqrt(n - 1)
    fold = np.arange(n) % FOLDS
    errors = sum(_errors(z[fold != held], z[fold == held]) for held in range(min(n, FOLDS)))
    return GRID[np.argmin(errors)]


def _errors(train: Floats, test: Floats) -> Floats:
    _, singular, axes = np.linalg.svd(train / np.sqrt(len(train)), full_matrices=False)
    along, squared_axes = test @ axes.T, axes**2
    errors = []
    for shrinkage in GRID:
        # λ times the inverse is the identity, less this much along each axis.
        removed = 1 - shrinkage / (shrinkage + (1 - shrinkage) * singular**2)
        residuals = (test - (along * removed) @ axes) / (1 - removed @ squared_axes)
        errors.append(np.vdot(residuals, residuals))
    return np.array(errors)
