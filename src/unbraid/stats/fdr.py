"""False discovery rates."""

import numpy as np

from unbraid.runtime.arrays import Floats


def benjamini_hochberg(p: Floats, n_tests: int | None = None) -> Floats:
    """Return q-values. A NaN stays NaN and is no test; tests beyond those listed have p = 1.

    >>> benjamini_hochberg(np.array([0.01, np.nan, 0.04, 0.03])).tolist()
    [0.03, nan, 0.04, 0.04]
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * (n_tests or len(order)) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return q
