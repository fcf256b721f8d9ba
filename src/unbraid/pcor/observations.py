"""A table as the estimate and the tests take it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from unbraid.errors import InputError
from unbraid.pcor.cross_validation import cross_validated_shrinkage
from unbraid.pcor.shrinkage import Shrinkage, estimate
from unbraid.pcor.time_series import time_weights
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.resources import require_memory


@dataclass(frozen=True)
class Observations:
    """A table of samples x variables, and what is known about it.

    Attributes
    ----------
    values
        Finite numbers. A constant column gets no edge.
    covariates, weights, times
        One row or number for each sample. Covariates have no intercept, and weights are positive.
    amounts
        If the values are logarithms of shares: what they were before, as counts or otherwise.
    gaps
        Marks the cells that were not observed, whatever `values` has there.
    from_matrix
        The samples were invented to have a given covariance matrix, so only that is used.
    as_shares
        Whether the values are parts of a whole. By default `amounts` or `are_shares` tells.
    """

    values: Floats
    covariates: Floats | None = None
    weights: Floats | None = None
    times: Floats | None = None
    amounts: Floats | None = None
    gaps: Mask | None = None
    from_matrix: bool = False
    as_shares: bool | None = None

    @property
    def estimate_weights(self) -> Floats | None:
        """The weights of the shrinkage estimate: as given, or from the times."""
        return self.weights if self.times is None else time_weights(self.times)

    @property
    def df(self) -> float:
        """The samples that the estimate rests on, less the mean and the covariates."""
        w = self.estimate_weights
        n = len(self.values) if w is None else w.sum() ** 2 / (w @ w)
        return float(n - 1 - (0 if self.covariates is None else self.covariates.shape[1]))

    def take(self, samples: Integers) -> Self:
        """Return the observations of some samples."""
        arrays: dict[str, Any] = {
            k: v[samples] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(self, **arrays)

    def estimate(self, values: Floats, shrinkage: float | str | None) -> Shrinkage:
        """Estimate from the completed `values`, at this λ, at "cv", or at the analytic one."""
        (n, p), weights = values.shape, self.estimate_weights
        require_memory(24 * n * p + 32 * min(n, p) ** 2, "the estimate", "keep fewer variables")
        if weights is not None and weights.max() > (1 - 1e-6) * weights.sum():
            raise InputError("one sample has all the weight; give the others some")
        if isinstance(shrinkage, str):
            shrinkage = cross_validated_shrinkage(values, weights, self.covariates)
        return estimate(values, weights=weights, covariates=self.covariates, shrinkage=shrinkage)
