"""The rows and columns in which a spreadsheet sums up the others: totals, means and the like."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unbraid.runtime.arrays import Floats, Mask

Statistic = Callable[..., Any]

_STATISTICS: dict[str, Statistic] = {
    "total|sum": np.nansum,
    "mean|average|avg": np.nanmean,
    "median": np.nanmedian,
    "min(imum)?": np.nanmin,
    "max(imum)?": np.nanmax,
    r"sd|std?[ .]?dev|std|standard deviation": partial(np.nanstd, ddof=1),
}
_NAME = r"(?i)^((grand|row|col|column|overall)[ _.]?)?({})s?[:.]?$"
_FEWEST_TO_TELL = 3
_FEWEST_VALUES = 11
_CELLS_TO_INSPECT = 20_000


def is_summary_name(names: pl.Series) -> Mask:
    """Mark the names of statistics.

    >>> is_summary_name(pl.Series(["Grand Total", "rowMeans", "total protein"])).tolist()
    [True, True, False]
    """
    return names.str.contains(_NAME.format("|".join(_STATISTICS))).to_numpy()


def find_summaries(rows: Floats, names: pl.Series, columns: pl.Series, *, any_name: bool) -> Mask:
    """Mark the rows that are named after a statistic of the other rows, and hold it.

    With `any_name`, mark the last row too if it is their very sum or mean.
    """
    named, marked = is_summary_name(names), np.zeros(len(rows), bool)
    # Where two summaries cross, the cell may be either.
    plain = np.flatnonzero(~is_summary_name(columns))
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for k in np.flatnonzero(named).tolist() if np.count_nonzero(~named) > 1 else []:
            statistic = _statistic(names[k])(rows[np.ix_(~named, plain)], axis=0)
            marked[k] = _shows(rows[k, plain], statistic)
        if any_name and len(rows) > _FEWEST_TO_TELL and not named.any():
            n_columns = _CELLS_TO_INSPECT // len(rows) + _FEWEST_TO_TELL
            telling = plain[np.abs(rows[-1, plain]) > 0][:n_columns]
            marked[-1] = _is_sum_or_mean(rows[-1, telling], rows[:-1, telling])
    return marked


def _statistic(name: str) -> Statistic:
    return next(own for word, own in _STATISTICS.items() if re.match(_NAME.format(word), name))


def _shows(row: Floats, exact: Floats) -> bool:
    """Say whether a row's numbers are the exact ones, to the decimals that it has."""
    shown = ~np.isnan(row)
    row, exact = row[shown], exact[shown]
    decimals = next((k for k in range(9) if (row == row.round(k)).all()), 9)
    return bool(np.allclose(row, exact, rtol=1e-3, atol=0.51 * 10.0**-decimals))


def _is_sum_or_mean(row: Floats, others: Floats) -> bool:
    """Judge by the values alone, and so too strictly for a measured row to pass by chance."""
    spread = np.nanstd(others, axis=0)
    margin = 0.01 * spread + 1e-12 * np.abs(row)
    agrees = any((abs(row - of(others, axis=0)) <= margin).all() for of in (np.nansum, np.nanmean))
    # A few small whole numbers can be their own mean.
    is_varied = agrees and len(np.unique(others)) >= _FEWEST_VALUES
    return bool(is_varied and np.count_nonzero(spread) >= _FEWEST_TO_TELL)
