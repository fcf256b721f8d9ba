"""Tell whether a table's samples are its rows or its columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import strings
from unbraid.io.text.headings import folded, under
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.stats.standardise import ranks
from unbraid.tables import vocabulary as words
from unbraid.tables.keys import n_found
from unbraid.tables.table import Grid

_LINES_TO_INSPECT = 300
_NUMBERED_SAMPLE = r"(?i)^(r|row|p|pt|id|obs|ind|subj|person|plot|site|animal|unit|)[ _.-]?\d+$"
_MANY_COLUMNS = 50
_MOST_RATINGS = 12


def side_by_names(
    rows: pl.Series | None, columns: pl.Series, others: Sequence[str], keys: Sequence[pl.Series]
) -> str | None:
    """Return where the samples are, if a sheet, the names or the headings tell.

    `rows` are the row names under their heading, and `others` head the other columns of labels.
    """
    if rows is None:
        is_open = words.mostly(columns, rf"{words.LIKELY_SAMPLE_NAME}|^column_\d+$")
        signs = [-_is_listed(columns, keys), -_likeness(columns), not is_open]
    else:
        corner = folded(rows.name)
        signs = [
            _is_listed(rows, keys) - _is_listed(columns, keys),
            _likeness(rows)
            - _likeness(columns)
            + bool(words.SAMPLE.fullmatch(corner))
            - bool(words.VARIABLE.fullmatch(corner)),
        ]
        if not words.mostly(rows, words.VARIABLE_NAME):
            others = [folded(heading) for heading in others]
            fit_rows = (
                words.mostly(rows, words.LIKELY_SAMPLE_NAME)
                or words.mostly(columns, words.ITEM_NAME)
                or columns.str.contains(words.OF_SAMPLES).any()
                or any(words.SAMPLE.fullmatch(x) or words.DESIGN.fullmatch(x) for x in others)
            )
            signs.append(
                fit_rows - ("taxonomy" in others or (corner, *others) == ("name", "description"))
            )
    return next(("rows" if sign > 0 else "columns" for sign in signs if sign), None)


def _is_listed(names: pl.Series, keys: Sequence[pl.Series]) -> bool:
    """Say whether a sheet lists most of these names. Small numbers are found anywhere."""
    is_telling, own = not words.mostly(names, r"^\d{1,3}$"), names.head(1000)
    return is_telling and any(2 * n_found(key, own) > len(own) for key in keys)


def _likeness(names: pl.Series) -> int:
    """Return 1 for the names of samples, -1 for those of variables, and otherwise 0."""
    return words.mostly(names, words.SAMPLE_NAME) - words.mostly(names, words.VARIABLE_NAME)


def oriented(source: str, grid: Grid) -> Grid:
    """Weigh the values and the style of the names, where no name settles it.

    Either may confirm the custom that samples are rows, but it takes both to turn a table.
    """
    columns = grid.column_labels[0]
    is_about = words.headed(columns, words.OF_VARIABLES.pattern)
    is_about &= 2 * is_about.sum() < len(is_about)
    values = grid.values[:, ~is_about] if is_about.any() else grid.values
    are_s1 = words.mostly(columns, words.LIKELY_SAMPLE_NAME)
    by_values = _hint_of_values(values, may_be_items=not (are_s1 and grid.named))
    if grid.named:
        rows = grid.row_labels[0]
        by_names = _style(rows) - (_style(columns) or -words.mostly(columns, "^[A-Z]{2,6}$"))
        by_names += words.mostly(rows, _NUMBERED_SAMPLE)
        are_counted = _are_counted(rows)
        if by_values < 0 and by_names < (0 if are_s1 or are_counted else -1):
            about = map(under, columns.filter(is_about), map(strings, grid.values[:, is_about].T))
            labels = [*grid.row_labels, *about]
            return Grid(values, labels, [columns.filter(~is_about)], True, "columns", grid.format)
        is_disputed = (are_counted and _style(columns) > 0) or (are_s1 and len(columns) > len(rows))
        is_disputed |= bool(words.VARIABLE.fullmatch(folded(rows.name)))
        fits = not is_disputed and (by_values or by_names) > 0
    else:
        # Without names for its rows, a table is of little use as one of variables.
        fits = by_values >= 0 or (columns[0] != "column_1" and len(grid.values) >= len(columns))
    if not fits:
        raise InputError(
            f"{source}: its {len(grid.values):,} rows could be samples or variables, which is "
            "ambiguous; add --samples rows or --samples columns (samples=)"
        )
    journal.note(f"{source}: no name says where the samples are, but the table fits rows")
    return replace(grid, samples="rows")


def _are_counted(names: pl.Series) -> bool:
    return words.are_symbols(names) or words.are_taxa(names)


def _style(names: pl.Series) -> int:
    """Return 1 for names in the style of samples, -1 for that of variables, and otherwise 0.

    Samples are numbered, whereas variables have names of their own, or are called x1 and V2.
    """
    if _are_counted(names) or words.mostly(names, words.LIKELY_VARIABLE_NAME):
        return -1
    return words.mostly(names, r"\d[A-Za-z]?$")


def _hint_of_values(values: Floats, may_be_items: bool) -> int:
    """Return 1 if the columns behave as variables do, -1 if the rows do, and otherwise 0.

    Variables are what is standardised, and have levels of their own, which samples hardly have.
    """
    part = values[tuple(slice(None, None, n // _LINES_TO_INSPECT + 1) for n in values.shape)]
    seen = np.isfinite(part)
    if min(part.shape) < 2 or not seen.any():
        return 0
    if len(np.unique(part[seen])) <= (_MOST_RATINGS if may_be_items else 1):
        return 1
    with np.errstate(all="ignore"):
        spreads = values[:, :_LINES_TO_INSPECT].std(axis=0), values[:_LINES_TO_INSPECT].std(axis=1)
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
    least = 0.7 if values.shape[1] < _MANY_COLUMNS else max(0.3, 2 * of_columns)
    return -bool(of_rows > least and part.size >= 30)
