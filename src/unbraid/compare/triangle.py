"""Pairs, numbered along the rows of the upper triangle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.arrays import Integers


def of_pairs(matrix: NDArray[Any]) -> NDArray[Any]:
    """Return each pair's cell of a square matrix, or of its first rows."""
    return np.asarray(matrix[~np.tri(*matrix.shape, dtype=np.bool)])


def number_of(first: Integers, second: Integers, p: int) -> Integers:
    """Return the numbers of the pairs `first` < `second` of p variables."""
    first = first.astype(np.int64)
    return first * (2 * p - 1 - first) // 2 + second - first - 1


def ends_of(pairs: Integers, p: int) -> tuple[Integers, Integers]:
    """Undo `number_of`.

    >>> [end.tolist() for end in ends_of(np.arange(6), 4)]
    [[0, 0, 0, 1, 1, 2], [1, 2, 3, 2, 3, 3]]
    """
    starts = number_of(np.arange(p), np.arange(p) + 1, p)
    first = np.searchsorted(starts, pairs, side="right") - 1
    return first, pairs - starts[first] + first + 1
