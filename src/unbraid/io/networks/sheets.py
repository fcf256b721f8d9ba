"""One view of a text file, a workbook or a data frame, so that each layout is recognised once."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.numbers import parse_numbers
from unbraid.io.table import TextTable
from unbraid.io.text import reading
from unbraid.runtime.arrays import Floats

_SAMPLE_ROWS = 100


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

    def grid(self, has_labels: bool, has_header: bool) -> tuple[pl.Series, Floats]:
        """Return the first column as text, and all the numbers, NaN where missing."""
        labels, values = [], []
        for block in self.table.blocks(header_is_data=not has_header):
            cells = self.table.parser.cells(block)
            labels.append(cells.text(0))
            values.append(cells.numbers(np.arange(has_labels, len(self.header))))
        return pl.concat(labels), np.concatenate(values)


class FrameSheet:
    """Typed columns, which offer what a `TextSheet` does."""

    may_lack_header = False

    def __init__(self, name: str, columns: list[pl.Series]) -> None:
        if not columns:
            raise InputError(f"{name}: has no columns; pass a table that holds data")
        self.name, self._columns = name, columns
        self.header = [column.name.strip() for column in columns]
        n_rows = max(6, min(_SAMPLE_ROWS, 10_000 // len(columns)))
        heads = (_as_text(column.head(n_rows)).fill_null("").to_list() for column in columns)
        self.sample = [list(row) for row in zip(*heads, strict=True)]

    def columns(
        self, text: Mapping[str, int], numbers: Mapping[str, int], has_header: bool
    ) -> pl.DataFrame:
        return pl.DataFrame(
            {name: _as_text(self._columns[k]) for name, k in text.items()}
            | {name: pl.Series(self._numbers(k), nan_to_null=True) for name, k in numbers.items()}
        )

    def grid(self, has_labels: bool, has_header: bool) -> tuple[pl.Series, Floats]:
        values = [self._numbers(k) for k in range(has_labels, len(self.header))]
        return _as_text(self._columns[0]), np.column_stack(values)

    def _numbers(self, position: int) -> Floats:
        column = self._columns[position]
        if column.dtype.is_numeric():
            return column.cast(pl.Float64).to_numpy()
        return parse_numbers(
            _as_text(column), None, lambda row: f"{self.name}, row {row + 1}, column {column.name}"
        )


Sheet = TextSheet | FrameSheet


@contextmanager
def open_sheet(source: Any) -> Iterator[Sheet]:
    """Open a path ("-" is standard input), or a pandas, polars or other data frame."""
    if not isinstance(source, str | os.PathLike):
        yield FrameSheet("the data frame", _frame_columns(source))
    elif Path(source).suffix.lower() in (".xlsx", ".xls", ".ods"):
        yield FrameSheet(str(source), _workbook_columns(Path(source).expanduser()))
    else:
        with TextTable(source) as table:
            yield TextSheet(table)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return pl.Series(column.name, [str(value) for value in column], pl.String)
    return column.cast(pl.String).str.strip_chars().replace("", None)


def _workbook_columns(path: Path) -> list[pl.Series]:
    import fastexcel

    with reading(path):
        content = path.read_bytes()
    try:
        frame = fastexcel.read_excel(content).load_sheet(0, schema_sample_rows=None).to_polars()
    except fastexcel.FastExcelError:
        raise InputError(f"{path}: is not a readable workbook; save it again, or as CSV") from None
    return [
        _whole_if_possible(column).alias("" if "__UNNAMED__" in column.name else column.name)
        for column in frame
    ]


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """Undo a workbook's turning the node 7 into 7.0."""
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 1e15)).all()
    return column.cast(pl.Int64) if is_whole else column


def _frame_columns(source: Any) -> list[pl.Series]:
    import narwhals as nw

    if nw.dependencies.is_pandas_series(source):
        source = source.to_frame()
    if nw.dependencies.is_pandas_dataframe(source):
        return _pandas_columns(source)
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise InputError(f"cannot read a {type(source).__name__}; pass a path or a data frame")
    return frame.to_polars().get_columns()


def _pandas_columns(frame: Any) -> list[pl.Series]:
    """Convert column by column, since polars' own conversion needs pyarrow."""
    index = frame.index
    counts_rows = index.dtype.kind in "iu" and index.name is None
    levels = [] if counts_rows and not index.equals(frame.columns) else range(index.nlevels)
    named = [(index.names[k] or "", index.get_level_values(k)) for k in levels]
    return [_from_pandas(str(name), values) for name, values in [*named, *frame.items()]]


def _from_pandas(name: str, values: Any) -> pl.Series:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return pl.Series(name, values.to_numpy(), nan_to_null=True)
    cells = values.astype(str).to_numpy(dtype=object, na_value=None, copy=True)
    cells[np.asarray(values.isna())] = None
    return pl.Series(name, cells.tolist(), pl.String)
