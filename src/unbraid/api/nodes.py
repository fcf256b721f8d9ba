"""Join the user's table of node attributes (taxonomy, gene symbols) to a network's nodes."""

from typing import Any

import polars as pl

from unbraid.api.run import Run
from unbraid.errors import InputError
from unbraid.io.networks.sheets import open_sheet
from unbraid.io.numbers import MISSING, decimal_mark, is_number
from unbraid.io.tsv import as_written
from unbraid.network.nodes import STATISTICS
from unbraid.runtime.journal import counted, listing, note, warn

_KEY = "node"


def join_nodes(run: Run, variables: pl.DataFrame, nodes: Any) -> pl.DataFrame:
    """Return `variables` with the columns of `nodes`: a path, a data frame, or None.

    The column that holds the most names of nodes is the key. Call this before the long work.
    """
    if nodes is None:
        return variables
    origin, header, cells = _read_cells(nodes, variables[_KEY])
    run.add_input(nodes)
    key = _key_column(origin, cells, variables[_KEY])
    rows = cells.filter(cells[key].is_in(variables[_KEY].implode())).unique(maintain_order=True)
    if len(repeated := rows[key].filter(rows[key].is_duplicated())):
        raise InputError(f"{origin}: {repeated[0]} has two rows that differ; keep one")
    taken = {*variables.columns, *STATISTICS}
    attributes = [
        _typed(column).alias(_free_name(name or f"column {k + 1}", taken))
        for k, (name, column) in enumerate(zip(header, rows, strict=True))
        # Without a name, the first column numbers the rows and an empty one is padding.
        if column.name != key and (name or (k and column.count()))
    ]
    note(
        f"{origin}: joined {counted(len(attributes), 'attribute')} to {counted(len(rows), 'node')}"
    )
    if len(absent := variables[_KEY].filter(~variables[_KEY].is_in(rows[key].implode()))):
        warn(f"{origin}: has no row for {counted(len(absent), 'node')} ({listing(absent)})")
    table = pl.DataFrame([rows[key].alias(_KEY), *attributes])
    return variables.join(table, on=_KEY, how="left", maintain_order="left")


def _read_cells(source: Any, names: pl.Series) -> tuple[str, list[str], pl.DataFrame]:
    """Return the table's name for messages, its columns' names, and its cells as text."""
    with open_sheet(source) as sheet:
        header = sheet.header
        has_header = not sheet.may_lack_header or not names.is_in(header).any()
        cells = sheet.columns({str(k): k for k in range(len(header))}, {}, has_header)
    if header[0] == _KEY:
        cells = pl.DataFrame([as_written(column) for column in cells])
    numbered = [f"column {k + 1}" for k in range(len(header))]
    return sheet.name, header if has_header else numbered, cells


def _key_column(origin: str, cells: pl.DataFrame, names: pl.Series) -> str:
    matches = {column.name: names.is_in(column.implode()).sum() for column in cells}
    key = max(matches, key=matches.__getitem__)
    if not matches[key]:
        raise InputError(
            f"{origin}: no column holds the names of the nodes ({listing(names, most=3)}); add one"
        )
    return key


def _typed(cells: pl.Series) -> pl.Series:
    """Return numbers if every cell is one. Codes such as 0042 stay text."""
    filled = cells.set(cells.str.to_lowercase().is_in(list(MISSING)).fill_null(False), None)
    values = filled.drop_nulls()
    is_code = values.str.contains(r"^(0\d+|\d{19,})$").any()
    if values.is_empty() or is_code or not all(map(is_number, values)):
        return cells
    if decimal_mark(values) == ",":
        filled = filled.str.replace(",", ".", literal=True)
    for dtype in (pl.Int64, pl.Float64):
        numbers = filled.cast(dtype, strict=False)
        if numbers.null_count() == filled.null_count():
            return numbers
    return cells


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_given"
    taken.add(name)
    return name
