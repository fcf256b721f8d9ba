"""A table of samples and variables from delimited text or a worksheet, of any width."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.numbers import is_missing, is_number
from unbraid.io.parser import Block, Cells, Parser
from unbraid.io.samples.layout import Grid, Layout, find_layout, heads_names, text_columns
from unbraid.io.samples.options import TableOptions
from unbraid.io.table import TextTable
from unbraid.runtime.arrays import Floats
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory

_CELLS_TO_INSPECT = 30_000
_LEAST_ROWS_TO_INSPECT = 5

Part = tuple[Floats, dict[int, pl.Series]]


def read_delimited(table: TextTable, options: TableOptions, pool: Pool) -> Grid:
    """Return the whole of an open table."""
    header, parser = table.header, table.parser
    if options.header is False:
        header = [f"column_{k + 1}" for k in range(len(header))]
        parser = replace(parser, header=("",) * len(header))
    elif options.header is None and _looks_like_data(header):
        raise InputError(
            f"{table.name}: the first row holds numbers, not names; add --no-header "
            "(header=False) if it is data, or --header if these are the names"
        )
    blocks = table.blocks(header_is_data=options.header is False)
    first = next((cells for cells in map(parser.cells, blocks) if len(cells.lines)), None)
    if first is None:
        raise InputError(f"{table.name}: has no rows below its header; check that it is whole")
    layout = _inspect(first, header, options)
    read_block = partial(_read_block, parser, layout, options.blank_zero)
    later = pool.map(read_block, blocks, f"Reading {table.name}")
    parts, n_bytes = [], 0
    for part in chain([_split(first, layout, options.blank_zero)], later):
        parts.append(part)
        n_bytes += part[0].nbytes
        require_memory(2 * n_bytes, f"{table.name}: the table", "keep fewer variables in the file")
    values = np.concatenate([numbers for numbers, _ in parts])
    return layout.grid(values, lambda k: pl.concat(text[k] for _, text in parts))


def _looks_like_data(header: Sequence[str]) -> bool:
    """Say whether a first row is numbers that do not run in order as wavelengths or indices do."""
    labelled = not is_number(header[0])
    if labelled and heads_names(header[0]):
        return False
    cells = header[labelled:]
    if not any(cells) or not all(is_number(cell) or is_missing(cell) for cell in cells):
        return False
    steps = np.diff(pl.Series(cells).cast(pl.Float64, strict=False).to_numpy())
    in_order = len(steps) >= 9 and ((steps > 0).all() or (steps < 0).all())
    return not (in_order or (cells[0] in ("0", "1") and (steps == 1).all()))


def _inspect(cells: Cells, header: Sequence[str], options: TableOptions) -> Layout:
    n_rows = max(_LEAST_ROWS_TO_INSPECT, _CELLS_TO_INSPECT // len(header))
    sample = cells.flat.head(n_rows * len(header))
    is_text = text_columns(sample, len(header))
    layout = find_layout(cells.name, header, is_text, cells.text(0), options)
    if cells.decimal_mark is None:
        _refuse_grouped_counts(cells.name, sample, layout)
    return layout


def _refuse_grouped_counts(source: str, sample: pl.Series, layout: Layout) -> None:
    """Refuse a column that runs 812, 997, 1.204, where nothing else shows a decimal point."""
    dotted, hundreds = (
        sample.str.contains(pattern).to_numpy().reshape(-1, len(layout.header))[:, layout.values]
        for pattern in (r"^[1-9]\d{0,2}\.\d{3}$", r"^\d{3}$")
    )
    if len(found := np.argwhere(dotted & hundreds.any(axis=0))):
        row, column = found[0, 0], layout.values[found[0, 1]]
        raise InputError(
            f"{source}, column {layout.header[column]}: the point in "
            f"{sample[int(row * len(layout.header) + column)]} could mark decimals or thousands; "
            "save the file with no grouping, or with decimals in every number"
        )


def _read_block(parser: Parser, layout: Layout, blank_zero: bool, block: Block) -> Part:
    return _split(parser.cells(block), layout, blank_zero)


def _split(cells: Cells, layout: Layout, blank_zero: bool) -> Part:
    columns = [*layout.annotations, *([] if layout.names is None else [layout.names])]
    text = {k: cells.text(k) for k in columns}
    if blank_zero:
        cells = replace(cells, flat=cells.flat.replace("", "0"))
    return cells.numbers(layout.values), text
