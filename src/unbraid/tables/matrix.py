"""A correlation or covariance matrix in place of samples: whole, or as journals print it."""

from collections.abc import Iterable
from itertools import compress, filterfalse, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.dialect import find_header, is_blank, split_line
from unbraid.io.text.frames import column_numbers, strings
from unbraid.io.text.headings import heading_of, make_unique
from unbraid.io.text.lines import display_name, is_path, read_lines
from unbraid.io.text.numbers import text_columns
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.options import TableOptions
from unbraid.tables.sheet import Sheet, open_sheet

# Journals put stars after a correlation, and a dash or a reliability in brackets on the diagonal.
_MARKS = r"\s*[*†‡]+$|^[-–—−]+$|^[(\[]0?[.,]\d+[)\]]$"
_NUMBERED = r"^\(?(\d+)[.)]\s+"
_BESIDE = r"(?i)^(m|mean|sd|std[ .]*dev\w*|n|α|alpha|range|min|max|sig\..*)$"
_NOTE = r"^(\*|(?i)notes?\b)"
_NO_SAMPLES = (
    "is a matrix of variables by variables, not a table of samples; give correlations or "
    "covariances to `unbraid pcor` with --n (n=), the number of samples"
)


def refuse_same_names(source: str, header: pl.Series, labels: Iterable[pl.Series]) -> None:
    """Refuse a table whose first rows are named or numbered as its columns are."""
    headings = header.filter(~header.str.contains(_BESIDE)).str.strip_chars("(.)")
    for rows in filterfalse(words.is_whole, labels):
        n_shared = headings.is_in(rows.str.replace(f"{_NUMBERED}.*", "$1").implode()).sum()
        if n_shared >= np.clip(len(headings) - 2, 3, 50) and len(rows) <= 4 * len(header):
            raise InputError(f"{source}: {_NO_SAMPLES}")


def refuse_symmetric(source: str, values: Any) -> None:
    """Refuse values whose last columns are a symmetric matrix, whatever their names."""
    n, width = values.shape
    if not isinstance(values, np.ndarray) or n < 3 or not -1 <= width - n <= 4:
        return
    # Correlations may have gaps, or be rounded differently in their two halves.
    has_ones = (values[:, -n:].diagonal() == 1).all() and not (abs(values[:, -n:]) > 1).any()
    are_correlations = width >= n and has_ones and (values > np.floor(values)).any()
    if are_correlations or any(_symmetric(values[:, -k:]) is not None for k in (n, n - 1)):
        raise InputError(f"{source}: {_NO_SAMPLES}")


def _symmetric(values: Floats) -> Floats | None:
    """Return the whole of a symmetric matrix, of which one triangle or the last column may lack."""
    n = len(values)
    if n - values.shape[1] not in (0, 1):
        return None
    values = np.c_[values, np.full((n, n - values.shape[1]), np.nan)]
    upper = np.triu_indices(n, 1)
    above, below = values[upper], values.T[upper]
    halves = [half for half in (above, below) if np.nan_to_num(half).any()]
    has_zeros = len(halves) == 1 and np.isfinite(above + below).any()
    if not halves or np.isnan(halves).any() or (has_zeros and (values.diagonal() != 1).any()):
        return None
    if not np.allclose(halves[0], halves[-1], rtol=1e-4, atol=1e-12 * abs(halves[0]).max()):
        return None
    values[upper] = values.T[upper] = halves[0]
    return np.asarray(values)


def read_matrix(data: Any, options: TableOptions) -> tuple[str, pl.Series, Floats]:
    """Return the source's name, the variables' names and their covariances."""
    if not (sheet := _ragged(data, options)):
        sheet = open_sheet(data, "matrix", options.encoding, options.sheet).headed(options.header)
    cells = [column.str.replace(_MARKS, "") for column in sheet.columns]
    labels = [c for c in cells if not c.name or text_columns(c, 1)[0] or words.heads_ids(c.name)]
    cells = [column for column in cells if all(column is not label for label in labels)]
    is_row = ~sheet.columns[0].str.contains(_NOTE).fill_null(False)
    headings = strings(map(heading_of, cells))
    # Means and the like stand on one side only, whereas a variable called N is on both.
    for column in labels:
        is_own = column.is_in(headings.implode())
        is_row &= ~(column.str.contains(_BESIDE) & ~is_own).fill_null(False)
    labels = [column.filter(is_row) for column in labels]
    is_column = ~headings.str.contains(_BESIDE) | (len(cells) == is_row.sum())
    headings, cells = headings.filter(is_column), list(compress(cells, is_column))
    names = next((c for c in labels if not ids.is_index(c) and c.is_unique().all()), headings)
    numbers = [column_numbers(sheet.source, c.filter(is_row), sheet.decimal_mark) for c in cells]
    names, given = _aligned(names, headings, np.reshape(numbers, (len(cells), int(is_row.sum()))).T)
    values, n = _symmetric(given), len(given)
    if values is None or len(names) != n:
        raise InputError(
            f"{sheet.source}: --n (n=) goes with a symmetric matrix of correlations or "
            "covariances, or one triangle of it, without gaps; leave it out for a table of samples"
        )
    if np.isnan(values.diagonal()).all():
        np.fill_diagonal(values, 1)
    if not (values.diagonal() > 0).all() or np.isinf(values).any():
        raise InputError(f"{sheet.source}: its diagonal must hold ones or variances; correct it")
    spread = np.sqrt(values.diagonal())
    kind = "correlations" if np.allclose(spread, 1) else "covariances"
    journal.note(f"{sheet.source}: read the {kind} of {n:,} variables")
    names = names.fill_null("").str.replace(_NUMBERED, "").str.replace(r"^column_", "V")
    return sheet.source, pl.Series(make_unique(names.to_list())), values


def _aligned(rows: pl.Series, columns: pl.Series, values: Floats) -> tuple[pl.Series, Floats]:
    """Order the columns as the rows, and add the row that a triangle without a diagonal lacks."""
    by_number = dict(zip(rows.str.extract(_NUMBERED), rows, strict=True))
    columns = strings(by_number.get(heading.strip("(.)"), heading) for heading in columns)
    is_lower, is_upper = list(rows[:-1]) == list(columns[1:]), list(rows[1:]) == list(columns[:-1])
    names = pl.concat([columns, rows] if is_lower else [rows, columns]).unique(maintain_order=True)
    is_square = values.shape == (len(rows), len(rows)) and columns.is_unique().all()
    if not is_square or len(names) > len(rows) + (is_lower or is_upper):
        return rows, values
    whole = np.full((len(names), len(names)), np.nan)
    whole[np.ix_(*([names.index_of(name) for name in side] for side in (rows, columns)))] = values
    return names, whole


def _ragged(data: Any, options: TableOptions) -> Sheet | None:
    """Return a lower triangle without a header, whose short first rows would pass for titles."""
    if (
        not is_path(data)
        or data == "-"
        or Path(data).suffix.lower() not in ("", ".txt", ".csv", ".tsv", ".dat")
    ):
        return None
    lines = [line for line in read_lines(data, encoding=options.encoding) if not is_blank(line)]
    separator = find_header(lines[-1:])[0] if lines else ""
    rows = [split_line(line, separator) for line in lines]
    if len(rows) < 3 or any(len(row) != len(rows[0]) + k for k, row in enumerate(rows)):
        return None
    columns = enumerate(zip_longest(*rows), 1)
    return Sheet(
        display_name(data), [strings(cells).alias(f"column_{k}") for k, cells in columns], None
    )
