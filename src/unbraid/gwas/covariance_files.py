"""Genetic covariances S and their sampling covariance V, as GenomicSEM defines them."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import as_columns
from unbraid.io.text.lines import PathLike, display_name, is_path, read_lines, reading
from unbraid.io.text.numbers import is_number, parse_numbers
from unbraid.io.text.workbook import open_table
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.runtime.resources import expand_home

MOST_TRAITS = 100
_MOST_ROWS = MOST_TRAITS * (MOST_TRAITS + 1) // 2
_R_DATA = (".rdata", ".rda", ".rds")
_R_STRING = r'"(?:[^"\\]|\\.)*"'
# What rounding to three figures can do, on the scale of correlations.
_ROUNDING = 0.01


@dataclass(frozen=True)
class _Matrix:
    source: str
    values: Floats
    names: list[str] | None = None


def read_covariances(covariance: object, sampling: object) -> tuple[list[str], Floats, Floats]:
    """Return the traits' names, S and V, from one list or from two matrices."""
    suffix = Path(covariance).suffix.lower() if is_path(covariance) else ""
    if isinstance(covariance, Mapping) or suffix in (*_R_DATA, ".r"):
        if sampling is not None:
            raise InputError("GenomicSEM's list holds V already; leave out --sampling-covariance")
        s, v = _from_list(covariance, suffix)
    elif sampling is None:
        raise InputError(
            "S alone has no standard errors: add V with --sampling-covariance "
            "(sampling_covariance=), or give GenomicSEM's list as a .RData, .rds or .R file"
        )
    else:
        s, v = _matrix(covariance, "covariance="), _matrix(sampling, "sampling_covariance=")
    values = _symmetric(s)
    if sampling is not None and len(values) and np.allclose(values.diagonal(), 1):
        journal.warn(
            f"{s.source}: holds correlations, so {v.source} must be on their scale too, as "
            "GenomicSEM's V_Stand is; with its V, standard errors are far too small"
        )
    return _trait_names(s), values, _sampling_covariance(v, values)


def _from_list(source: Any, suffix: str) -> tuple[_Matrix, _Matrix]:
    name = display_name(source) if suffix else "covariance="
    if suffix == ".r":
        text = " ".join(read_lines(source))
        return _dumped(name, text, "S"), _dumped(name, text, "V")
    found = _r_objects(source, suffix) if suffix else source
    holders = {"": found, **found} if isinstance(found, Mapping) else {}
    lists = {key: x for key, x in holders.items() if isinstance(x, Mapping) and {"S", "V"} <= {*x}}
    if len(lists) > 1:
        raise InputError(f"{name}: {journal.listing(lists)} each have S and V; save one alone")
    if not lists:
        raise InputError(f"{name}: holds no list with S and V, as GenomicSEM's ldsc() returns")
    [parts] = lists.values()
    return _matrix(parts["S"], f"{name}, S"), _matrix(parts["V"], f"{name}, V")


def _r_objects(path: PathLike, suffix: str) -> Any:
    try:
        import rdata
    except ImportError:
        raise InputError(
            f"{path}: R data files need the package rdata; pip install 'unbraid[r]'"
        ) from None
    with reading(path):
        data = expand_home(path).read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(data, extension=suffix)
            return rdata.conversion.convert(parsed, default_encoding="utf-8")
    except Exception:  # rdata raises whatever a broken file happens to cause.
        raise InputError(
            f"{path}: cannot be read as R data; save the list alone, with saveRDS()"
        ) from None


def _dumped(name: str, text: str, element: str) -> _Matrix:
    """Return a matrix of a list that `dput` or our own export wrote. No R code is run."""
    found = re.search(rf"[(,]\s*{element}\s*=\s*(?:structure|matrix)\(\s*c\(([^()]*)\)", text)
    if not found:
        raise InputError(f"{name}: has no matrix {element}; write GenomicSEM's list with dput()")
    cells = pl.Series([cell.strip().removesuffix("_real_") for cell in found[1].split(",")])
    values = parse_numbers(cells, ".", lambda row: f"{name}, {element}[{row + 1}]")
    if (size := round(len(values) ** 0.5)) ** 2 != len(values):
        raise InputError(f"{name}: {element} has {len(values):,} cells, so it is not square")
    labels = re.match(
        rf"[^\"]{{0,80}}?imnames\s*=\s*list\([^\"]*?c\(((?:\s*{_R_STRING}\s*,?)+)\)",
        text[found.end() :],
    )
    try:
        names = labels and [ast.literal_eval(word) for word in re.findall(_R_STRING, labels[1])]
    except SyntaxError:
        raise InputError(f"{name}: the traits' names cannot be read; use saveRDS()") from None
    return _Matrix(f"{name}, {element}", values.reshape(size, size), names)


def _matrix(data: Any, name: str) -> _Matrix:
    if is_path(data):
        return _table(data)
    if hasattr(type(data), "columns") and (frame := as_columns(data)):
        numeric = np.flatnonzero(frame.is_numeric)
        return _Matrix(name, frame.numbers(numeric), [frame.header[k] for k in numeric])
    # rdata gives a matrix that has names as an xarray.
    labels = [list(map(str, axis)) for axis in getattr(data, "indexes", {}).values()]
    try:
        values = np.ma.filled(np.ma.array(data, np.float64), np.nan)
        return _Matrix(name, values, labels[-1] if labels else None)
    except (TypeError, ValueError):
        raise InputError(f"{name}: is not a matrix of numbers") from None


def _table(path: PathLike) -> _Matrix:
    """Read a square table, whose shape shows whether it has a header and a column of names."""
    with open_table(path) as table:
        name, header, mark = table.name, table.header, table.parser.decimal_mark
        if len(header) > _MOST_ROWS + 1:
            raise InputError(f"{name}: is larger than V for the limit of {MOST_TRAITS} traits")
        body = table.read({str(k): k for k in range(len(header))}, {})
    while (
        len(header) > 1 and not header[-1] and not any(body[:, -1])
    ):  # A separator ends each line.
        header, body = header[:-1], body[:, :-1]
    n_rows, width = body.shape
    is_bare = n_rows == width - 1 and all(map(is_number, header[:1]))
    has_header = n_rows == width or (n_rows == width - 1 and not is_bare)
    if is_bare or n_rows == width - 2:
        body = pl.concat([pl.DataFrame([header], body.schema, orient="row"), body])
    elif not has_header:
        raise InputError(
            f"{name}: has {n_rows + 1:,} rows and {width:,} columns; it must be square"
        )
    size = len(body)
    cells = pl.concat(column.alias("") for column in body[:, width - size :])
    values = parse_numbers(
        cells, mark, lambda k: f"{name}, row {k % size + 1}, column {k // size + 1} of the matrix"
    )
    above, beside = header[width - size :], body[:, 0].to_list() if width > size else None
    if beside and all(map(is_number, map(str, beside))) and not all(map(str.isdigit, beside)):
        raise InputError(
            f"{name}: has {size:,} rows and {width:,} columns of numbers; it must be square"
        )
    if has_header and beside and beside != above and {*beside} == {*above}:
        raise InputError(f"{name}: the rows and the columns are in different orders; sort both")
    return _Matrix(name, values.reshape(size, size).T, above if has_header else beside)


def _symmetric(matrix: _Matrix) -> Floats:
    """Return a square matrix, with an empty triangle taken from the other."""
    values = matrix.values
    if values.ndim != 2 or len(values) != values.shape[1] or np.isinf(values).any():
        raise InputError(f"{matrix.source}: is not a square matrix of finite numbers")
    values = np.where(np.isnan(values), values.T, values)
    root = np.sqrt(np.abs(values.diagonal()))
    if len(cells := np.argwhere(np.abs(values - values.T) > _ROUNDING * np.outer(root, root))):
        row, column = cells[0] + 1
        raise InputError(
            f"{matrix.source}: row {row}, column {column} differs from row {column}, column {row}; "
            "a covariance matrix is symmetric"
        )
    return np.asarray((values + values.T) / 2)


def _trait_names(s: _Matrix) -> list[str]:
    if not 2 <= (n_traits := len(s.values)) <= MOST_TRAITS:
        raise InputError(f"{s.source}: needs 2 to {MOST_TRAITS} traits, and has {n_traits:,}")
    if s.names is None:
        journal.note(f"{s.source}: has no names, so the traits are numbered in its order")
        return [f"trait{number}" for number in range(1, n_traits + 1)]
    if len({*filter(None, s.names)}) != n_traits:
        raise InputError(f"{s.source}: give each of the {n_traits} traits a name of its own")
    return s.names


def _sampling_covariance(v: _Matrix, s: Floats) -> Floats:
    values, is_known = _symmetric(v), ~np.isnan(s[np.triu_indices(len(s))])
    if len(values) != len(is_known):
        raise InputError(
            f"{v.source}: has {len(values):,} rows, but S of {len(s)} traits needs "
            f"{len(is_known):,}, one for each cell of its lower triangle; are S and V of one run?"
        )
    known = values[np.ix_(is_known, is_known)]
    if np.isnan(known).any() or not len(known) or (known.diagonal() <= 0).any():
        raise InputError(
            f"{v.source}: has an empty cell, or a variance that is not above 0; save all its digits"
        )
    root = np.sqrt(known.diagonal())
    if np.linalg.eigvalsh(known / np.outer(root, root))[0] < -_ROUNDING * np.sqrt(len(known)):
        raise InputError(f"{v.source}: is not a covariance matrix; save V with all its digits")
    return np.where(np.outer(is_known, is_known), values, 0)
