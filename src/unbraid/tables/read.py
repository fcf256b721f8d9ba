"""Any table of samples and variables, turned so that samples are rows, with unique names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import as_columns
from unbraid.io.text.headings import folded, heading_of, make_unique
from unbraid.io.text.lines import display_name, is_path
from unbraid.io.text.workbook import open_table
from unbraid.network.nodes import STATISTICS
from unbraid.runtime import journal
from unbraid.runtime.journal import counted, listing
from unbraid.runtime.pool import Pool
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.containers import load_binary, read_anndata
from unbraid.tables.delimited import read_delimited
from unbraid.tables.formats import NOT_VARIABLES, PLAIN, recognise
from unbraid.tables.matrix import refuse_symmetric
from unbraid.tables.memory import as_matrix, read_frame
from unbraid.tables.options import TableOptions
from unbraid.tables.sums import without_summaries
from unbraid.tables.table import Grid, SampleTable


def read_samples(
    data: Any, options: TableOptions, pool: Pool, keys: Sequence[pl.Series] = ()
) -> SampleTable:
    """Read a file or data in memory, and say how it was read.

    `keys` are the columns of the sample sheets, which may tell where the samples are named.
    """
    source = display_name(data) if is_path(data) else "the table"
    grid = _read_grid(source, load_binary(data), options, pool, keys)
    if not grid.values.shape[1]:
        raise InputError(f"{source}: has no column of numbers; check the separator and the header")
    refuse_symmetric(source, grid.values)
    if not grid.samples:
        raise InputError(
            f"{source}: its {len(grid.values):,} rows could be samples or variables, which is "
            "ambiguous; add --samples rows or --samples columns (samples=)"
        )
    table = replace(_turned(source, grid), is_file=is_path(data))
    return _as_its_format_says(without_summaries(table), options)


def _read_grid(
    source: str, data: Any, options: TableOptions, pool: Pool, keys: Sequence[pl.Series]
) -> Grid:
    if is_path(data):
        with open_table(
            data, options.sheet, _is_header, encoding=options.encoding, comments=options.comments
        ) as table:
            return read_delimited(table, options, pool, keys)
    if hasattr(data, "obs_names"):
        grid = read_anndata(source, data, options)
    elif isinstance(data, Grid):
        grid = replace(data, samples=options.samples or data.samples)
    elif frame := as_columns(data, any_index=True):
        grid = read_frame(source, frame, options, keys)
    else:
        grid = Grid(as_matrix(source, data), named=False, samples=options.samples or "rows")
    if options.blank_zero and isinstance(grid.values, np.ndarray):
        return replace(grid, values=np.where(np.isnan(grid.values), 0, grid.values))
    return grid


def _is_header(cells: Sequence[str]) -> bool:
    """Say whether a line is a header that would pass for a comment or a row of units."""
    corner = folded(cells[0]) if len(cells) > 1 and cells[0].startswith("#") else ""
    is_named = corner.endswith("id") and words.VARIABLE.fullmatch(corner) is not None
    return is_named or (bool(corner or cells[0] == "Assay") and recognise(cells) is not PLAIN)


def _turned(source: str, grid: Grid) -> SampleTable:
    in_columns = grid.samples == "columns"
    values = as_matrix(source, grid.values.T if in_columns else grid.values)
    sides = [(grid.row_labels, "rows"), (grid.column_labels, "columns")]
    (labels, sample_side), (annotations, variable_side) = sides[::-1] if in_columns else sides
    n_samples, n_variables = values.shape
    journal.note(
        f"{source}: read {counted(n_samples, 'sample')} in {sample_side} "
        f"and {counted(n_variables, 'variable')} in {variable_side}"
        + (f", as {grid.format.name}" if grid.format.name else "")
    )
    has_names = bool(annotations) and (grid.named or not in_columns)
    names = _unique_names(source, annotations[0] if has_names else None, n_variables)
    annotations = [column for column in annotations[has_names:] if not ids.is_index(column)]
    if annotations:
        journal.note(f"{source}: kept as annotations: {listing((c.name for c in annotations), 10)}")
    has_names = bool(labels) and (grid.named or in_columns)
    described = [column.name for column in labels[has_names:] if column.name]
    journal.dropped(
        len(described), "column", "describes the samples", source=source, names=described
    )
    # An annotation called "module" must outlive the module that a network gives each node.
    headings = [heading_of(column) or "annotation" for column in annotations]
    headings = make_unique([*STATISTICS, "node", *headings])[len(STATISTICS) :]
    return SampleTable(
        source,
        values,
        labels[0].fill_null("").alias("") if has_names else numbered(n_samples),
        pl.DataFrame(dict(zip(headings, [names, *annotations], strict=True))),
        [column for column in labels if not words.mostly(column, r"^column_\d+$")],
        np.ones(n_samples, bool),
        grid.format,
        is_turned=in_columns,
    )


def _as_its_format_says(table: SampleTable, options: TableOptions) -> SampleTable:
    table = table.without_variables(table.names.str.contains(NOT_VARIABLES), "unassigned reads")
    for column in table.variables.columns:
        if table.format.flags and re.fullmatch(table.format.flags, folded(column)):
            is_flagged = table.variables[column].eq_missing("+")
            table = table.without_variables(is_flagged, f"marked as {column}")
    if table.format.holds == "intensities" and not options.blank_zero:
        journal.note(f"{table.source}: 0 stands for a missing value, unless --blank-zero is given")
        table = replace(table, values=np.where(table.values == 0, np.nan, table.values))
    return table


def numbered(count: int, prefix: str = "") -> pl.Series:
    """Return names from 1 on."""
    return prefix + pl.int_range(1, count + 1, eager=True).cast(pl.String)


def _unique_names(source: str, names: pl.Series | None, count: int) -> pl.Series:
    if names is None:
        return numbered(count, "V")
    names = names.fill_null("").alias("")
    if (names != "").all() and names.n_unique() == count:
        return names
    unique = pl.Series(make_unique(names.zip_with(names != "", numbered(count, "V")).to_list()))
    changed = unique.filter(unique != names)
    journal.note(
        f"{source}: renamed {counted(len(changed), 'variable')} whose names were empty or "
        f"repeated ({listing(changed)})"
    )
    return unique
