"""A short cut through tables with a hundred columns of plain numbers, such as the baseline model's.

A compiled loop reads them several times as fast as the general parser, and straight into rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from unbraid.io.text.parser import Block, Parser

# With fewer columns, starting numba costs more than it saves.
FEWEST_COLUMNS = 32


def parse_wide(
    parser: Parser,
    block: Block,
    text: Mapping[str, int],
    numbers: Mapping[str, int],
    columns: Sequence[int],
    dtype: DTypeLike,
    scale: int = 1,
) -> tuple[pl.DataFrame, NDArray[Any]] | None:
    """Return `parser.frame(block, text, numbers)`, and `scale` times the `columns` as an array.

    Return None, which leaves the block to the general parser, unless these are the last columns,
    between tabs, and hold only numbers that `dtype` can hold.
    """
    first, data = columns[0], block.data
    is_plain = parser.has_tabs_and_points and data.endswith(b"\n")
    are_last = list(columns) == list(range(first, len(parser.header)))
    if not (is_plain and are_last and len(columns) >= FEWEST_COLUMNS):
        return None
    from unbraid.io.ld.wide_kernel import split_rows

    values = np.empty((block.n_lines, len(columns)), dtype)
    leading = np.empty(len(data), np.uint8)
    held: Any = np.iinfo(values.dtype) if values.dtype.kind in "iu" else np.finfo(values.dtype)
    codes, limits = np.frombuffer(data, np.uint8), (float(held.min), float(held.max))
    n_bytes = split_rows(codes, first, float(scale), limits, leading, values)
    if n_bytes < 0:
        return None
    if not (text or numbers):
        return pl.DataFrame(), values
    narrow = replace(parser, header=parser.header[:first])
    frame = narrow.frame(replace(block, data=leading[:n_bytes].tobytes()), text, numbers)
    return (frame, values) if len(frame) == len(values) else None
