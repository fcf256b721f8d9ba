"""Tails of the normal distribution, for commands too short to wait for scipy's import."""

import math

import numpy as np

from unbraid.runtime.arrays import Floats


def two_sided_p(z: Floats) -> Floats:
    """Return P(|Z| > |z|).

    >>> two_sided_p(np.array([-1.96, np.nan])).round(3).tolist()
    [0.05, nan]
    """
    scaled = np.abs(z) / math.sqrt(2)
    return np.fromiter(map(math.erfc, scaled.ravel().tolist()), np.float64).reshape(scaled.shape)
