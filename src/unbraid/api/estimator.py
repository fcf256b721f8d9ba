"""The shrinkage estimate as a scikit-learn covariance estimator."""

from typing import Any, Self

import numpy as np

from unbraid.errors import InputError
from unbraid.pcor.shrinkage import estimate
from unbraid.runtime.resources import require_memory

try:
    from sklearn.covariance import EmpiricalCovariance
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError("ShrinkageCovariance needs unbraid's extra `sklearn`; install it") from error


class ShrinkageCovariance(EmpiricalCovariance):  # type: ignore[misc]
    """Covariance with correlations shrunk towards 0 and variances towards their median.

    The estimate of Schäfer and Strimmer (2005) and Opgen-Rhein and Strimmer (2007). It stands in
    for `sklearn.covariance.LedoitWolf`, and its correlations do not depend on the columns' units.

    Parameters
    ----------
    shrinkage
        The share, from 0 to 1, by which correlations are drawn towards 0. By default the one with
        the least expected squared error.

    Attributes
    ----------
    location_
        (n_features,) means.
    covariance_, precision_, partial_correlation_
        (n_features, n_features) matrices.
    shrinkage_, variance_shrinkage_
        The shares that were used for the correlations and for the variances.

    Examples
    --------
    >>> import numpy as np, unbraid
    >>> x = np.random.default_rng(0).normal(size=(20, 50))
    >>> fitted = unbraid.ShrinkageCovariance().fit(x)
    >>> np.allclose(fitted.covariance_ @ fitted.precision_, np.eye(50))
    True
    """

    store_precision = True

    def __init__(self, *, shrinkage: float | None = None) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: None = None) -> Self:
        """Estimate from X, (n_samples, n_features). `y` is ignored."""
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=3)
        require_memory(24 * values.shape[1] ** 2, "three dense matrices", "use fewer features")
        fitted = estimate(values, shrinkage=self.shrinkage)
        if not fitted.variances.all():
            raise InputError(
                f"feature {fitted.variances.argmin()} is constant, so there is no precision; "
                "remove such features, as VarianceThreshold does"
            )
        self.location_ = values.mean(axis=0)
        self.covariance_, self.precision_ = fitted.covariance(), fitted.precision()
        self.partial_correlation_ = fitted.partial_correlation()
        self.shrinkage_, self.variance_shrinkage_ = fitted.shrinkage, fitted.variance_shrinkage
        return self
