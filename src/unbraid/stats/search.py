"""Looking keys up among sorted ones, which `np.isin` would sort again."""

import numpy as np

from unbraid.runtime.arrays import Integers, Mask


def is_among(keys: Integers, sorted_keys: Integers) -> Mask:
    """Mark the keys that are among the sorted ones, of which there must be some.

    >>> is_among(np.array([9, 3, 4]), np.array([1, 3])).tolist()
    [False, True, False]
    """
    return np.asarray(sorted_keys.take(np.searchsorted(sorted_keys, keys), mode="clip") == keys)
