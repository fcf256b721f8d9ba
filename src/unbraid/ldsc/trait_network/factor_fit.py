"""One factor, fitted to a group's genetic covariances by diagonally weighted least squares.

Covariances are in units of the roots of h². Each `change` is what deleting a block does to an
estimate, to first order, with the blocks along the first axis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.ldsc.trait_network.partial import z_score
from unbraid.runtime.arrays import Floats, Mask
from unbraid.stats.jackknife import covariance, standard_error

_MOST_STEPS = 50
_TOLERANCE = 1e-7
_RUNAWAY_LOADING = 3


@dataclass(frozen=True)
class FactorFit:
    """The model rg = loadings · loadingsᵀ for the pairs that are `modelled`; the rest are free."""

    rg: Floats
    change: Floats
    modelled: Mask
    loadings: Floats
    loading_change: Floats

    @property
    def h2_change(self) -> Floats:
        return self.change.diagonal(axis1=1, axis2=2)

    @property
    def loading_se(self) -> Floats:
        """The standard errors of the loadings as correlations, which allow for those of h²."""
        return standard_error(self.loading_change - self.loadings * self.h2_change / 2)

    @property
    def df(self) -> int:
        return int(self.modelled.sum()) // 2 - len(self.loadings)

    @cached_property
    def residual(self) -> Floats:
        return self.rg - np.outer(self.loadings, self.loadings)

    @cached_property
    def residual_change(self) -> Floats:
        implied = self.loading_change[:, :, None] * self.loadings
        return np.asarray(self.change - implied - implied.mT)

    @cached_property
    def residual_z(self) -> Floats:
        return z_score(self.residual, standard_error(self.residual_change))

    @property
    def misfit_z(self) -> Floats:
        """The standardised residuals of the modelled pairs, and 0 elsewhere."""
        return self.residual_z * self.modelled

    @property
    def chi2(self) -> float:
        """Browne's (1984) residual-based statistic, which GenomicSEM reports too."""
        first, second = np.nonzero(np.triu(self.modelled))
        variances, axes = np.linalg.eigh(covariance(self.residual_change[:, first, second]))
        along = self.residual[first, second] @ axes[:, -self.df :]
        return float((along**2 / variances[-self.df :].clip(np.finfo(float).tiny)).sum())


def fit_factor(rg: Floats, change: Floats, modelled: Mask) -> FactorFit | None:
    """Fit by Gauss-Newton steps from the first principal axis, or return None if they diverge."""
    weights = modelled / standard_error(change).clip(_TOLERANCE) ** 2
    values, axes = np.linalg.eigh(rg)
    loadings = axes[:, -1] * np.sqrt(values[-1])
    for _ in range(_MOST_STEPS):
        implied = loadings[:, None] * loadings
        inverse = np.linalg.inv(np.diag(weights @ loadings**2 + _TOLERANCE) + weights * implied)
        step = inverse @ (weights * (rg - implied)) @ loadings
        loadings = loadings + step
        if np.abs(loadings).max() > _RUNAWAY_LOADING:
            break
        if np.abs(step).max() < _TOLERANCE:
            loadings *= np.copysign(1, loadings.sum())
            return FactorFit(
                rg, change, modelled, loadings, (weights * change) @ loadings @ inverse
            )
    return None
