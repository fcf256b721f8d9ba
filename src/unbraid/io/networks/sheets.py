"""One view of a text file, a workbook or a data frame, so that each layout is recognised once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import Columns, as_columns, column_numbers
from unbraid.io.text.lines import is_path
from unbraid.io.text.table import TextTable
from unbraid.io.text.workbook import open_table
from unbraid.runtime.arrays import Floats

_SAMPLE_ROWS = 40


class TextSheet:
    """Delimited text, whose first row may turn out to be data."""

    may_lack_header = True

    def __init__(self, table: TextTable) -> None:
        self.table = table
        self.name, self.header, self.sample = table.name, table.header, table.sample

    def columns(
        self, text: Mapping[str, int], numbers: Mapping[str, int], has_header: bool
    ) -> pl.DataFrame:
        """Return the columns at the given positions under the given names, null where missing."""
        return self.table.read(text, numbers, header_is_data=not has_header)

    def grid(self, label: int, numbers: list[int], has_header: bool) -> tuple[pl.Series, Floats]:
        """Return one column as text, and many as numbers, NaN where missing."""
        labels, values = [], []
        for block in self.table.blocks(header_is_data=not has_header):
            cells = self.table.parser.cells(block)
            labels.append(cells.text(label))
            values.append(cells.numbers(numbers))
        return pl.concat(labels), np.concatenate(values)


class FrameSheet:
    """A data frame, which offers what a `TextSheet` does."""

    may_lack_header = False
    name = "the data frame"

    def __init__(self, frame: Columns, head: Columns) -> None:
        self._frame, self.header = frame, [name.strip() for name in frame.header]
        cells = (head.text(k).fill_null("").to_list() for k in range(len(self.header)))
        self.sample = [[cell.strip() for cell in row] for row in zip(*cells, strict=True)]

    def columns(
        self, text: Mapping[str, int], numbers: Mapping[str, int], has_header: bool
    ) -> pl.DataFrame:
        return pl.DataFrame(
            {name: self._text(k) for name, k in text.items()}
            | {name: pl.Series(self._numbers(k), nan_to_null=True) for name, k in numbers.items()}
        )

    def grid(self, label: int, numbers: list[int], has_header: bool) -> tuple[pl.Series, Floats]:
        if self._frame.is_numeric[numbers].all():
            return self._text(label), self._frame.numbers(np.array(numbers))
        return self._text(label), np.column_stack([self._numbers(k) for k in numbers])

    def _text(self, position: int) -> pl.Series:
        cells = self._frame.text(position).str.strip_chars().replace("", None)
        # pandas turns ids into floats unasked, and 2.0 must stay the node 2.
        return cells.str.strip_suffix(".0") if self._frame.is_numeric[position] else cells

    def _numbers(self, position: int) -> Floats:
        if self._frame.is_numeric[position]:
            return self._frame.numbers(np.array([position]))[:, 0]
        return column_numbers(self.name, self._text(position).alias(self.header[position]))


Sheet = TextSheet | FrameSheet


@contextmanager
def open_sheet(
    source: Any, encoding: str | None = None, comments: bool | None = None
) -> Iterator[Sheet]:
    """Open a path ("-" is standard input), or a pandas, polars or other data frame."""
    if is_path(source):
        with open_table(source, encoding=encoding, comments=comments) as table:
            yield TextSheet(table)
        return
    if hasattr(source, "iloc"):
        source = _with_index_as_nodes(source)
    frame = as_columns(source)
    if frame is None or not frame.header:
        raise InputError(
            f"found no table in the {type(source).__name__}; pass a path or data frame"
        )
    head = source.head(_SAMPLE_ROWS) if hasattr(source, "head") else frame
    yield FrameSheet(frame, as_columns(head, any_index=frame.n_index > 0) or frame)


def _with_index_as_nodes(frame: Any) -> Any:
    """Keep a pandas index that names nodes: the pairs of `stack()`, or the numbers of a matrix."""
    if frame.index.nlevels > 1:
        return frame.rename_axis(["source", "target", *frame.index.names[2:]]).reset_index()
    if frame.ndim == 2 and frame.index.equals(frame.columns):
        return frame.rename(index=str)
    return frame
