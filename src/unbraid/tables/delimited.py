"""A table of samples and variables from delimited text or a worksheet, of any width."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.numbers import decimal_mark, plain_numbers, text_columns
from unbraid.io.text.parser import Cells, Parser
from unbraid.io.text.table import TextTable
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.tables import margins
from unbraid.tables.formats import gct_sizes, recognise
from unbraid.tables.options import TableOptions
from unbraid.tables.roles import TRUTH_VALUES, Head, Roles, find_roles
from unbraid.tables.table import Grid

_CELLS_TO_INSPECT = 30_000
_LEAST_ROWS_TO_INSPECT = 5

Part = tuple[Floats, dict[int, pl.Series]]


def read_delimited(
    table: TextTable, options: TableOptions, pool: Pool, keys: Sequence[pl.Series] = ()
) -> Grid:
    """Return the whole of an open table. `keys` are the columns of the sample sheets."""
    headless = margins.lacks_header(table) if options.header is None else not options.header
    if headless:
        margins.refuse_skipped_data(table)
        header = [f"column_{k + 1}" for k in range(len(table.header))]
        parser = replace(table.parser, header=("",) * len(header))
    else:
        margins.skip_titles(table)
        header, parser = table.header, table.parser
    blocks = margins.without_notes(table.blocks(header_is_data=headless), parser)
    first = next((cells for cells in map(parser.cells, blocks) if len(cells.lines)), None)
    *shape, n_described, n_above = gct_sizes(table.preamble)
    if first is None or len(first.lines) <= n_above:
        raise InputError(f"{table.name}: has no rows below its header; check that it is whole")
    first = margins.without_units(first, n_above)
    n_rows = max(_LEAST_ROWS_TO_INSPECT, _CELLS_TO_INSPECT // len(header))
    is_text = text_columns(first.flat.head(n_rows * len(header)), len(header))
    is_text[: n_described + bool(n_described)] = True
    known = recognise(header, table.preamble)
    head = Head(table.name, header, is_text, first.text, partial(_readable, first), known)
    roles = find_roles(head, options, keys)
    if options.header is None and not headless:
        margins.refuse_data_as_header(table, roles)
    split = partial(_split, parser, roles, options.blank_zero)
    later = pool.map(lambda block: split(parser.cells(block)), blocks, f"Reading {table.name}")
    parts, n_bytes = [], 0
    for part in chain([split(first)], later):
        parts.append(part)
        n_bytes += part[0].nbytes
        require_memory(2 * n_bytes, f"{table.name}: the table", "keep fewer variables in the file")
    values = np.concatenate([numbers for numbers, _ in parts])
    if (n_described or n_above) and shape != [len(values), len(header) - n_described - 1]:
        raise InputError(
            f"{table.name}: its second line promises {shape[0]:,} rows of {shape[1]:,} values, "
            "which it does not have, so its labels cannot be told from data; correct that line"
        )
    return roles.grid(values, lambda k: pl.concat(text[k] for _, text in parts))


def _readable(cells: Cells, columns: Integers) -> Floats:
    positions = np.arange(len(cells.lines))[:, None] * len(cells.header) + columns
    return plain_numbers(cells.flat.gather(positions.ravel())).reshape(positions.shape)


def _split(parser: Parser, roles: Roles, blank_zero: bool, cells: Cells) -> Part:
    text = {k: cells.text(k) for k in roles.labels}
    if blank_zero:
        cells = replace(cells, flat=cells.flat.replace("", "0"))
    if roles.has_codes:
        cells = replace(cells, flat=cells.flat.replace(TRUTH_VALUES))
    values = cells.numbers(roles.values)
    # Where points group thousands, commas mark decimals and so do not separate cells.
    if parser.decimal_mark is None and parser.separator != ",":
        n_fractions = np.count_nonzero(values > np.floor(values))
        if 0 < n_fractions < 0.99 * values.size:
            _refuse_grouped_counts(cells, roles, parser.separator)
    return values, text


def _refuse_grouped_counts(cells: Cells, roles: Roles, separator: str) -> None:
    """Refuse numbers that run 812, 97, 1.204, where nothing else shows a decimal point."""
    if decimal_mark(cells.flat.filter(cells.flat.str.contains(r"^\d+\.\d+$"))):
        return
    shape = len(cells.lines), -1
    dotted, whole = (
        cells.flat.str.contains(pattern).to_numpy().reshape(shape)[:, roles.values]
        for pattern in (r"^[1-9]\d{0,2}\.\d{3}$", r"^[1-9]\d{0,2}$")
    )
    # A column of samples, or any between semicolons, is judged by its neighbours too.
    across = separator == ";" or roles.empty.samples == "columns"
    if len(found := np.argwhere(dotted & whole.any(axis=None if across else 0))):
        row, column = int(found[0, 0]), int(roles.values[found[0, 1]])
        raise InputError(
            f"{cells.name}, line {cells.lines[row]}, column {roles.header[column]}: the point in "
            f"{cells.text(column)[row]} could mark decimals or thousands; "
            "save the file with no grouping, or with decimals in every number"
        )
