"""Rows and columns that sum up others: a spreadsheet's totals and means, and subtotals."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.tables.table import SampleTable

_STATISTICS: dict[str, Callable[..., Any]] = {
    "total|sum": np.nansum,
    "mean|average|avg": np.nanmean,
    "median": np.nanmedian,
    "min(imum)?": np.nanmin,
    "max(imum)?": np.nanmax,
    r"sd|std?[ .]?dev|std|standard deviation": partial(np.nanstd, ddof=1),
}
_NAME = r"(?i)^((grand|row|col|column|overall)[ _.]?)?({})s?[:.]?$"
_MOST_TO_SEARCH = 1000
_FEWEST_SAMPLES = 5


def without_summaries(table: SampleTable) -> SampleTable:
    """Drop what is named after a statistic of the others and holds it, on either side."""
    if table.is_sparse:
        return table
    any_name, samples = _NAME.format("|".join(_STATISTICS)), table.sample_names
    variables, named = (names.str.contains(any_name).to_numpy() for names in (table.names, samples))
    as_variables = _summaries(table.values.T, table.names, variables, ~named)
    as_samples = _summaries(table.values, samples, named, ~variables)
    if len(kept := samples.filter(named & ~as_samples)):
        journal.warn(
            f"{table.source}: {journal.listing(kept)} does not sum up the other samples, so it is "
            "kept as one; remove it if it is none"
        )
    reason = "sums up the others"
    return table.without_variables(as_variables, reason).without_samples(as_samples, reason)


def _summaries(rows: Floats, names: pl.Series, named: Mask, plain: Mask) -> Mask:
    """Mark the `named` rows that hold their statistic in the `plain` columns."""
    marked = np.zeros(len(rows), bool)
    if np.count_nonzero(~named) < 2:
        return marked
    # A name among the measured rows may be a gene's, as MAX is, and then counts with them.
    body = np.arange(len(rows)) <= np.flatnonzero(~named)[-1]
    for k in np.flatnonzero(named).tolist():
        (of,) = (own for word, own in _STATISTICS.items() if re.match(_NAME.format(word), names[k]))
        shown = np.flatnonzero(plain & ~np.isnan(rows[k]))[:200]
        for others in (~named,) if body[k] else (~named, body):
            with warnings.catch_warnings(action="ignore"):
                exact = of(rows[np.ix_(others, shown)], axis=0)
                marked[k] |= np.allclose(rows[k, shown], exact, 1e-3, _rounding(rows[k, shown]))
    return marked


def _rounding(values: Floats) -> float:
    """Return half of the last decimal that the values show."""
    return 0.51 * 10.0 ** -next((k for k in range(9) if (values == values.round(k)).all()), 9)


def without_subtotals(table: SampleTable) -> SampleTable:
    """Drop what is the sum of others, as a higher rank, a subscale or a site's total is."""
    if table.is_sparse:
        return table
    if (are_named := table.sample_names.str.contains("(?i)total|sum").to_numpy()).any():
        table = table.without_samples(_all_sums(table.values.T) & are_named, "sums up others")
    return table.without_variables(_all_sums(table.values), "the sum of other variables")


def _all_sums(values: Floats) -> Mask:
    is_sum = np.zeros(values.shape[1], bool)
    values = values[:: len(values) // (200 if len(is_sum) <= _MOST_TO_SEARCH else 10) + 1]
    is_complete = np.isfinite(values).all(axis=1)
    values = values[is_complete] if is_complete.sum() >= _FEWEST_SAMPLES else np.nan_to_num(values)
    if len(values) >= _FEWEST_SAMPLES and abs(values).max() < 1e100:
        # Each round uncovers the next rank, whose parts then stand side by side.
        while (found := _sums(values[:, ~is_sum], is_sum.sum() > 1)).any():
            is_sum[~is_sum] = found
    return is_sum


def _sums(values: Floats, with_copies: bool) -> Mask:
    """Mark the columns that equal the sum or mean of two or more others, or else copy the next."""
    n, unit = values.shape[1], _rounding(values)
    found, unit = np.zeros(n, bool), 0 if unit > 0.5 else unit
    # Each distinct value that agrees is a coincidence, and there are n² runs and columns to try.
    n_steps = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
    surprise = n_steps * np.log1p(2 * values.std(axis=0) / (20 * unit or 1))
    is_telling = surprise > 2 * np.log(n) + 10
    for k, parts in _likely_parts(values, np.flatnonzero(is_telling), unit):
        total = values[:, parts].sum(axis=1)
        error = min(abs(total / count - values[:, k]).max() for count in (1, max(len(parts), 1)))
        is_close = error <= unit * (len(parts) + 1) + 1e-12 * abs(values[:, k]).max()
        # Where a part alone has signs, that part is a difference, and the "sum" was measured.
        is_close &= values[:, k].min() < 0 or (values[:, parts] >= 0).all()
        found[k] |= is_close and np.count_nonzero(values[:, parts].any(axis=0)) > 1
    if with_copies and not found.any():
        found[:-1] = (values[:, :-1] == values[:, 1:]).all(axis=0) & is_telling[:-1]
    return found


def _likely_parts(values: Floats, wholes: Integers, unit: float) -> Iterator[tuple[int, Integers]]:
    """Yield columns with others that may sum to them: adjacent ones or, given many rows, any.

    Among very many columns, the parts must follow their sum, as taxa do in a tree.
    """
    n, totals = values.shape[1], np.r_[0, abs(values).sum(axis=0).cumsum()]
    slack = 3 * unit * len(values) ** 0.5 + 1e-12 * totals[-1]
    if (values >= 0).all():
        own = wholes[:, None]
        own, starts = np.broadcast_arrays(own, np.arange(n) if n <= _MOST_TO_SEARCH else own + 1)
        wanted = totals[starts] + np.diff(totals)[own]
        ends = totals.searchsorted(wanted - slack).clip(max=n)
        fits = (totals[ends] <= wanted + slack) & (ends > starts + 1)
        fits &= (own < starts) | (own >= ends)
        yield from zip(own[fits], map(np.arange, starts[fits], ends[fits]), strict=True)
    if n < len(values):
        # Each comes after its parts: a sum is larger, and the mean of ratings has fractions.
        order = np.lexsort((np.diff(totals), (values % 1).any(axis=0)))
        is_free = abs(np.diagonal(np.linalg.qr(values[:, order], mode="r"))) > slack
        for k in np.flatnonzero(~is_free & np.isin(order, wholes)):
            smaller = order[:k][is_free[:k]]
            slopes = np.linalg.lstsq(values[:, smaller], values[:, order[k]])[0]
            yield order[k], smaller[slopes > slopes.max(initial=0) / 2]
