"""The compiled loop of `wide`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.kernel import kernel

_TAB, _NEWLINE, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n-.09e"
_POWERS = 10.0 ** np.arange(23)  # Those that a float holds exactly.
_LARGEST = 10**17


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

    Return the bytes copied, or -1 at anything but a number such as -1.25 or 3e-05 within `limits`.
    `data` has a newline for each row, and no scan passes one early, so none leaves the array.
    """
    at, n_bytes, one = np.uint64(0), 0, np.uint64(1)  # Unsigned, an index needs no sign check.
    n_rows, n_columns = values.shape
    for row in range(n_rows):
        n_tabs = 0
        while n_tabs < n_leading:
            if data[at] == _NEWLINE:
                return -1
            n_tabs += data[at] == _TAB
            leading[n_bytes] = _NEWLINE if n_tabs == n_leading else data[at]
            at, n_bytes = at + one, n_bytes + 1
        for column in range(n_columns):
            factor, number, decimals = scale, np.int64(0), np.int64(0)
            if data[at] == _MINUS:
                at, factor = at + one, -scale
            if not _ZERO <= data[at] <= _NINE:
                return -1
            while _ZERO <= data[at] <= _NINE and number < _LARGEST:
                number, at = 10 * number + np.int64(data[at]) - _ZERO, at + one
            if data[at] == _POINT:
                at += one
                while _ZERO <= data[at] <= _NINE and number < _LARGEST:
                    number, at = 10 * number + np.int64(data[at]) - _ZERO, at + one
                    decimals += 1
            if data[at] == _E and data[at + one] == _MINUS and data[at + one + one] == _ZERO:
                at += np.uint64(3)
                if not _ZERO <= data[at] <= _NINE:
                    return -1
                decimals, at = decimals + np.int64(data[at]) - _ZERO, at + one
            ending = _TAB if column < n_columns - 1 else _NEWLINE
            if decimals >= len(_POWERS) or data[at] != ending:
                return -1
            value, at = number * factor / _POWERS[decimals], at + one
            if not limits[0] <= value <= limits[1]:
                return -1
            values[row, column] = value
            if values[row, column] != value:
                return -1
    return n_bytes
