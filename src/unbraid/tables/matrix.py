"""A correlation or covariance matrix in place of samples: whole, or as journals print it."""

from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import column_numbers
from unbraid.io.text.headings import folded, heading_of, make_unique
from unbraid.io.text.numbers import text_columns
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.options import TableOptions
from unbraid.tables.sheet import open_sheet
from unbraid.tables.table import Grid

_STARS_AND_DASHES = r"\s*[*†‡]+$|^[-–—−]+$"
_BESIDE_THE_MATRIX = ("m", "mean", "sd", "n", "α", "alpha", "range", "min", "max")


def refuse_matrix(source: str, grid: Grid) -> None:
    """Refuse a grid whose rows and columns are the same variables."""
    n_rows, n_columns = grid.values.shape
    if not isinstance(grid.values, np.ndarray) or n_rows < 3 or not -1 <= n_columns - n_rows <= 4:
        return
    names = [labels[0] for labels in (grid.row_labels, grid.column_labels) if labels]
    are_same = len(names) == 2 and not words.is_whole(names[0]) and set(names[0]) <= set(names[1])
    if are_same or any(_symmetric(grid.values[:, -k:]) is not None for k in (n_rows, n_rows - 1)):
        raise InputError(
            f"{source}: is a matrix of variables by variables, not a table of samples; give "
            "correlations or covariances to `unbraid pcor` with --n (n=), the number of samples"
        )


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
    sheet = open_sheet(data, "matrix", options.encoding, options.sheet).headed(options.header)
    is_note = sheet.columns[0].str.contains(r"^(\*|(?i)notes?\b)").fill_null(False)
    cells = [column.filter(~is_note).str.replace(_STARS_AND_DASHES, "") for column in sheet.columns]
    n = len(cells[0])
    labels = [c for c in cells if not c.name or text_columns(c, 1)[0] or words.heads_ids(c.name)]
    cells = [column for column in cells if all(column is not label for label in labels)]
    cells = (
        cells if len(cells) == n else [c for c in cells if folded(c.name) not in _BESIDE_THE_MATRIX]
    )
    headings = pl.Series(values=list(map(heading_of, cells)), dtype=pl.String)
    names = next((c for c in labels if not ids.is_index(c) and c.is_unique().all()), headings)
    if names.sort().equals(headings.sort()) and names.is_unique().all():
        cells = [cells[headings.to_list().index(name)] for name in names]
    numbers = [column_numbers(sheet.source, column, sheet.decimal_mark) for column in cells]
    values = _symmetric(np.array(numbers).reshape(len(numbers), n).T)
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
    names = names.fill_null("").str.replace(r"^\d+[.)]\s+", "").str.replace(r"^column_", "V")
    return sheet.source, pl.Series(make_unique(names.to_list())), values
