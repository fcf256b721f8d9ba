"""How much more widely than in theory unlinked pairs correlate.

This catches dependence between samples that nobody declared, and factors too weak to be found.
"""

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.null import deviance
from unbraid.pcor.selection import Model, Regressions
from unbraid.runtime.arrays import Floats

CLEARLY_INFLATED = 1.25
_MOST_SOAKED_UP = 1.5
_SAMPLED_VARIABLES = 512
_MEDIAN_CHI2 = float(chdtri(1, 0.5))


def measured_inflation(model: Model, fit: Regressions, residuals: Floats, rest: Floats) -> float:
    """Measure on the `residuals` of the regressions; `rest` is the variables less the factors."""
    m = min(len(residuals), _SAMPLED_VARIABLES)
    linked = np.eye(m + 1, dtype=bool)
    linked[np.arange(m)[:, None], np.minimum(fit.neighbours[:m], m)] = True
    unlinked = np.triu(~(linked | linked.T)[:m, :m])
    if not unlinked.any():
        return 1.0
    spread = np.sqrt(fit.residual_variance[:m, None]) + 1e-9
    # Each of two variables is in the other's factor scores, which ties their residuals by this.
    tie = (spread * model.factor_weights[:m]) @ (fit.factor_coefficients[:m] / spread).T
    inflation = _dispersion((residuals[:m] @ residuals[:m].T + tie)[unlinked], model.freedom)
    if inflation < CLEARLY_INFLATED:
        return inflation
    # Among dependent samples, chance neighbours soak up much of the excess. Plain correlations
    # show all of it, but also the network itself, so they count only now and only so far.
    plain = _dispersion((rest[:m] @ rest[:m].T)[unlinked], model.freedom)
    return float(np.clip(plain, inflation, _MOST_SOAKED_UP * inflation))


def _dispersion(correlations: Floats, freedom: int) -> float:
    """Return the ratio of their variance to the null's, less one and a half standard errors."""
    squares = correlations**2
    # The median ignores links that were missed; the mean is right where most values are tied.
    typical = min(np.median(squares), _MEDIAN_CHI2 * squares.mean(), 0.99)
    ratio = deviance(np.asarray(typical), freedom - 1) / _MEDIAN_CHI2
    return float(ratio / (1 + 1.5 * 2.33 / np.sqrt(len(squares))))
