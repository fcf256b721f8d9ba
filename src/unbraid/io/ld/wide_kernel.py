"""The compiled loop of `wide`. Positions are unsigned, so that an index needs no sign check."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.kernel import kernel

_TAB, _NEWLINE, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n-.09e"
_POWERS = 10.0 ** np.arange(23)  # Those that a float holds exactly.
_LARGEST = 10**17
_1, _2, _3, _4, _5, _6 = np.arange(1, 7, dtype=np.uint64)


@kernel
def _digit(code: int) -> np.uint8:
    """Return a digit's value, or more than 9 for any other character."""
    return np.uint8(code - _ZERO)


@kernel
def split_rows(  # noqa: C901 - one loop, since it runs for a hundred million cells
    data: NDArray[np.uint8],
    n_leading: int,
    scale: float,
    limits: tuple[float, float],
    leading: NDArray[np.uint8],
    values: NDArray[Any],
) -> int:
    """Copy each line's first cells to `leading`, as lines, and parse the rest into `values`.

    Return the bytes copied, or -1 at anything but a number such as -1.25 or 3e-05 within `limits`,
    which must reach from 0 to ten times `scale`. `data` has a newline for each row, and no scan
    passes one early, so none leaves the array.
    """
    at, n_bytes = np.uint64(0), 0
    n_rows, n_columns = values.shape
    for row in range(n_rows):
        n_tabs = 0
        while n_tabs < n_leading:
            if data[at] == _NEWLINE:
                return -1
            n_tabs += data[at] == _TAB
            leading[n_bytes] = _NEWLINE if n_tabs == n_leading else data[at]
            at, n_bytes = at + _1, n_bytes + 1
        for column in range(n_columns):
            ending = _TAB if column < n_columns - 1 else _NEWLINE
            # Most annotations look like 1, and most scores like 1.234.
            ones = _digit(data[at])
            if ones <= 9:
                if data[at + _1] == ending:
                    values[row, column], at = scale * ones, at + _2
                    continue
                if scale == 1000 and data[at + _1] == _POINT and at + _5 < len(data):
                    a, b, c = _digit(data[at + _2]), _digit(data[at + _3]), _digit(data[at + _4])
                    if max(a, b, c) <= 9 and data[at + _5] == ending:
                        values[row, column], at = 1000 * ones + 100 * a + 10 * b + c, at + _6
                        continue
            factor, number, decimals = scale, np.int64(0), np.int64(0)
            if data[at] == _MINUS:
                at, factor = at + _1, -scale
            if not _ZERO <= data[at] <= _NINE:
                return -1
            while _ZERO <= data[at] <= _NINE and number < _LARGEST:
                number, at = 10 * number + np.int64(data[at]) - _ZERO, at + _1
            if data[at] == _POINT:
                at += _1
                while _ZERO <= data[at] <= _NINE and number < _LARGEST:
                    number, at = 10 * number + np.int64(data[at]) - _ZERO, at + _1
                    decimals += 1
            if data[at] == _E and data[at + _1] == _MINUS and data[at + _2] == _ZERO:
                at += _3
                if not _ZERO <= data[at] <= _NINE:
                    return -1
                decimals, at = decimals + np.int64(data[at]) - _ZERO, at + _1
            if decimals >= len(_POWERS) or data[at] != ending:
                return -1
            value, at = number * factor / _POWERS[decimals], at + _1
            if not limits[0] <= value <= limits[1]:
                return -1
            values[row, column] = value
            if values[row, column] != value:
                return -1
    return n_bytes
