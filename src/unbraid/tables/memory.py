"""The table in an array or a data frame."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import Columns, column_numbers
from unbraid.io.text.numbers import plain_numbers, text_columns
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers
from unbraid.tables.formats import recognise
from unbraid.tables.margins import count_units, report_units
from unbraid.tables.options import TableOptions
from unbraid.tables.roles import TRUTH_VALUES, Head, find_roles
from unbraid.tables.table import Grid
from unbraid.tables.vocabulary import is_measured, is_whole


def read_frame(
    source: str, frame: Columns, options: TableOptions, keys: Sequence[pl.Series]
) -> Grid:
    """Return a frame's table. Columns of text that spell numbers are read as numbers."""
    if not frame.header or frame.text(0).is_empty():
        raise InputError(f"{source}: is empty; give a table of samples by variables")
    typed = np.flatnonzero((frame.is_numeric & ~frame.is_boolean)[frame.n_index :]) + frame.n_index
    text = {k: frame.text(k) for k in np.setdiff1d(range(len(frame.header)), typed).tolist()}
    skip = count_units(zip(*(cells.head(5).fill_null("") for cells in text.values()), strict=True))
    if skip and len(typed) and not np.isnan(frame.numbers(typed)[:skip]).all():
        skip = 0
    report_units(source, frame.header, [f"row {k + 1}" for k in range(skip)])

    def column(k: int) -> pl.Series:
        return (text[k] if k in text else frame.text(k))[skip:]

    def numbers(positions: Integers, parse: Callable[[int], Floats]) -> Floats:
        if (is_typed := frame.is_numeric[positions]).all() and is_typed.any():
            return frame.numbers(positions)[skip:]
        values = np.empty((len(column(0)), len(positions)))
        if is_typed.any():
            values[:, is_typed] = frame.numbers(positions[is_typed])[skip:]
        for place in np.flatnonzero(~is_typed):
            values[:, place] = parse(int(positions[place]))
        return values

    def parsed(k: int) -> Floats:
        cells = column(k).replace(TRUTH_VALUES) if roles.has_codes else column(k)
        return column_numbers(source, cells.alias(frame.header[k]))

    is_text = np.zeros(len(frame.header), bool)
    is_text[list(text)] = [text_columns(column(k), 1)[0] for k in text]
    # An index of quantities is read as in the frame's CSV. Any other holds ids.
    for k, heading in enumerate(frame.header[: frame.n_index]):
        is_text[k] |= not heading or (is_whole(column(k)) and not is_measured(heading))
    known = recognise(frame.header[not frame.header[0] :])
    readable = partial(numbers, parse=lambda k: plain_numbers(column(k)))
    roles = find_roles(Head(source, frame.header, is_text, column, readable, known), options, keys)
    if coded := [name for name in frame.categorical if name in roles.empty.column_labels[0]]:
        journal.warn(
            f"{source}: the categories of {journal.listing(coded)} are read as numbers, as in a "
            "file; if they only describe the samples, name them in annotations="
        )
    return roles.grid(numbers(roles.values, parsed), column)


def as_matrix(source: str, data: Any) -> Any:
    """Return an array of float64 or, for a sparse one without gaps, sparse columns."""
    try:
        if np.iscomplexobj(data):
            raise TypeError
        if hasattr(data, "tocsc") and np.isfinite((data := data.tocsc()).data).all():
            from scipy.sparse import csc_array

            return csc_array(data, dtype=np.float64)
        values = np.asarray(data.toarray() if hasattr(data, "tocsc") else data, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"{source}: is not a table of real numbers; give a path, array, data frame or AnnData"
        ) from None
    if values.ndim != 2:
        raise InputError(f"{source}: has the shape {values.shape}; give samples by variables")
    return np.ascontiguousarray(
        np.where(data.mask, np.nan, values) if hasattr(data, "mask") else values
    )
