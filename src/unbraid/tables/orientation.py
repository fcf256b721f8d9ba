"""Tell whether a table's samples are its rows or its columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.io.text.headings import folded
from unbraid.runtime.arrays import Floats
from unbraid.stats.standardise import ranks
from unbraid.tables import vocabulary as words
from unbraid.tables.keys import n_found

_ROWS_TO_INSPECT = 300
_FEW_ROWS, _MANY_COLUMNS = 10, 50
_MOST_RATINGS, _FULL_MARKS = 12, 100
# Levels in the columns outweigh any one style of names. Levels in the rows may be a shared factor.
_WEIGHT_OF_VALUES, _TURNS = {1: 4, 0: 0, -1: -2}, -4


def side_by_names(
    rows: pl.Series | None, columns: pl.Series, others: Sequence[str], keys: Sequence[pl.Series]
) -> str | None:
    """Return where the samples are, if a sheet, the names or the headings tell.

    `rows` are the row names under their heading, and `others` head the other columns of labels.
    """
    if rows is None:
        is_open = words.mostly(columns, rf"{words.LIKELY_SAMPLE_NAME}|^column_\d+$")
        signs = [-_is_listed(columns, keys), -_accessions(columns), not is_open]
    else:
        corner, *others = map(folded, (rows.name, *others))
        fits_rows = (
            words.mostly(rows, words.LIKELY_SAMPLE_NAME)
            or words.mostly(columns, words.ITEM_NAME)
            or columns.str.contains(words.OF_SAMPLES).any()
            or any(words.SAMPLE.fullmatch(x) or words.DESIGN.fullmatch(x) for x in others)
        )
        fits_columns = (
            "taxonomy" in others
            or (corner, *others) == ("name", "description")
            or words.headed(columns, "(row)?mz(med)?|basemean|log2?(fc|foldchange)").any()
        )
        signs = [
            _is_listed(rows, keys) - _is_listed(columns, keys),
            _accessions(rows) - _accessions(columns),
            bool(words.SAMPLE.fullmatch(corner)) - bool(words.VARIABLE.fullmatch(corner)),
            fits_rows - bool(fits_columns),
        ]
        # Xena and MetaboAnalyst write "sample" at the start of the row of the samples' names.
        if corner == "sample" and len(rows) >= _FEW_ROWS and _style(rows) < 0 < _style(columns):
            del signs[2]
    return next(("rows" if sign > 0 else "columns" for sign in signs if sign), None)


def _is_listed(names: pl.Series, keys: Sequence[pl.Series]) -> bool:
    """Say whether a sheet lists most of these names. Small numbers are found anywhere."""
    if words.mostly(own := names.head(1000), r"^\d{1,3}$"):
        return any(n_found(key, own) == len(own) == len(key) for key in keys if key.name)
    return any(2 * n_found(key, own) > len(own) for key in keys)


def _accessions(names: pl.Series) -> int:
    """Return 1 for the names of samples, -1 for those of variables, and otherwise 0."""
    return words.mostly(names, words.SAMPLE_NAME) - words.mostly(names, words.VARIABLE_NAME)


def side_by_hints(rows: pl.Series | None, columns: pl.Series, values: Floats) -> str | None:
    """Weigh the style of the names and the first `values`, where no name settles it.

    One hint may confirm the custom that samples are rows, but it takes two to turn a table.
    """
    are_s1, is_wide = words.mostly(columns, words.LIKELY_SAMPLE_NAME), len(columns) > len(values)
    hint = _hint_of_values(values, len(columns), may_be_items=rows is None or not are_s1)
    if rows is None:
        # Without names for its rows, a table is of little use as one of variables.
        return "rows" if hint >= 0 or (are_s1 and not is_wide) else None
    of_columns = _style(columns) or -words.mostly(columns, "^[A-Z]{2,6}$")
    weight = _WEIGHT_OF_VALUES[hint] + _style(rows) - of_columns * (1 + (are_s1 and is_wide))
    weight += 3 * (folded(rows.name) == "sample" and hint >= 0)
    return "rows" if weight > 0 else "columns" if weight <= _TURNS else None


def _style(names: pl.Series) -> int:
    """Return how like those of samples (above 0) or of variables (below 0) the names are.

    Samples are numbered, whereas variables have names of their own, or are called x1 and V2.
    """
    if words.are_symbols(names) or words.are_taxa(names):
        return -3
    if words.mostly(names, words.LIKELY_VARIABLE_NAME):
        return -1
    return words.mostly(names, r"\d[A-Za-z]?$") + words.mostly(names, words.NUMBERED_SAMPLE)


def _hint_of_values(values: Floats, n_columns: int, may_be_items: bool) -> int:
    """Return 1 if the columns behave as variables do, -1 if the rows do, and otherwise 0.

    Variables are what is standardised, and have levels of their own, which samples hardly have.
    """
    part = values[:: len(values) // _ROWS_TO_INSPECT + 1]
    seen = np.isfinite(part)
    if min(part.shape) < 2 or len(levels := np.unique(part[seen])) < 2:
        return 0
    are_marks = np.isin(levels, range(_FULL_MARKS + 1)).all() and np.median(part[seen]) > 20
    if may_be_items and (are_marks or len(levels) <= _MOST_RATINGS):
        return 1
    with np.errstate(all="ignore"):
        spreads = values.std(axis=0), part.std(axis=1)
        in_columns, in_rows = (bool(np.ptp(own) < 0.01 < 0.8 < own[0] < 1.01) for own in spreads)
    if in_columns != in_rows:
        return in_columns - in_rows
    scores = np.zeros(part.shape)
    scores[seen] = ranks(part[seen][:, None])[:, 0] - (seen.sum() + 1) / 2
    # The shares of the ranks that columns and rows explain, beyond chance.
    of_columns, of_rows = (
        (scores.mean(axis=axis).var() / scores.var() * n - 1) / (n - 1)
        for axis, n in enumerate(part.shape)
    )
    if of_columns > max(0.1, of_rows, 5 / len(part) / part.shape[1] ** 0.5):
        return 1
    # A few variables may share one factor, which gives each sample a level too.
    least = 0.7 if n_columns < _MANY_COLUMNS else max(0.3, 2 * of_columns)
    return -bool(of_rows > least and part.size >= 30)
