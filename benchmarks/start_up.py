"""Import numpy, polars and numba, and call one cached kernel."""

import numba
import numpy as np
import polars as pl


@numba.njit(cache=True)
def total(values):
    result = 0.0
    for value in values:
        result += value
    return result


if __name__ == "__main__":
    print(pl.__version__, total(np.ones(10)))
