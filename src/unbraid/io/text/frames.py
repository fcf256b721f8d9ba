"""Any library's data frame, seen as columns of text or of numbers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from unbraid.io.text.numbers import parse_numbers
from unbraid.runtime.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Columns:
    """A pandas or polars frame. The levels of a pandas index are the first columns."""

    header: list[str]
    is_numeric: Mask
    is_boolean: Mask
    """Those of the numeric columns that hold true and false."""
    categorical: list[str]
    text: Callable[[int], pl.Series]
    numbers: Callable[[Integers], Floats]
    n_index: int = 0


def as_columns(data: Any, *, any_index: bool = False) -> Columns | None:
    """Return the columns of any kind of data frame, or None if `data` is something else.

    With `any_index`, a pandas index comes first even if it only counts the rows, as in `to_csv`.
    """
    if isinstance(data, Columns):
        return data
    if hasattr(data, "iloc"):
        return _pandas_columns(data.to_frame() if data.ndim == 1 else data, any_index)
    if not isinstance(data, pl.DataFrame):
        if isinstance(data, np.ndarray):
            return None
        import narwhals

        frame = narwhals.from_native(data, pass_through=True)
        frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
        if not isinstance(frame, narwhals.DataFrame):
            return None
        data = frame.to_polars()
    return _polars_columns(data)


def _polars_columns(frame: pl.DataFrame) -> Columns:
    columns = list(columns_by_name(frame).values())

    def text(k: int) -> pl.Series:
        column = columns[k]
        is_plain = column.dtype == pl.String or column.dtype.is_numeric()
        return column.cast(pl.String) if is_plain else strings(column.to_list())

    def numbers(positions: Integers) -> Floats:
        return np.array([columns[k].to_numpy() for k in positions], np.float64).T

    is_boolean = np.array([kind == pl.Boolean for kind in frame.dtypes], bool)
    is_numeric = np.array([kind.is_numeric() for kind in frame.dtypes], bool) | is_boolean
    categorical = [name for name, kind in frame.schema.items() if kind in (pl.Categorical, pl.Enum)]
    return Columns(frame.columns, is_numeric, is_boolean, categorical, text, numbers)


def _pandas_columns(frame: Any, any_index: bool) -> Columns:
    import pandas as pd

    index = frame.index
    is_kept = any_index or index.name is not None or not index.equals(pd.RangeIndex(len(index)))
    n_index = index.nlevels if is_kept else 0
    header = [str(name or "") for name in index.names[:n_index]] + list(map(str, frame.columns))

    def text(k: int) -> pl.Series:
        column = index.get_level_values(k) if k < n_index else frame.iloc[:, k - n_index]
        if column.dtype in (np.int64, np.float64):
            return pl.Series(values=column.to_numpy(), nan_to_null=True).cast(pl.String)
        gaps = pd.isna(column)
        column = column.astype(str) if column.dtype.kind == "M" else column
        return strings(None if gap else v for v, gap in zip(column, gaps, strict=True))

    kinds = np.array(["O"] * n_index + [kind.kind for kind in frame.dtypes], str)
    return Columns(
        header,
        np.isin(kinds, list("biuf")),
        kinds == "b",
        [str(name) for name, kind in frame.dtypes.items() if kind.name == "category"],
        text,
        lambda columns: frame.iloc[:, columns - n_index].to_numpy(np.float64, na_value=np.nan),
        n_index,
    )


def strings(items: Iterable[object]) -> pl.Series:
    """Return anything as trimmed text."""
    return pl.Series(values=[None if v is None else str(v).strip() for v in items], dtype=pl.String)


def column_numbers(source: str, cells: pl.Series, mark: str | None = None) -> Floats:
    """Return a named column of text as numbers."""
    return parse_numbers(
        cells.alias(""), mark, lambda row: f"{source}, row {row + 1}, column {cells.name}"
    )


def columns_by_name(table: pl.DataFrame) -> dict[str, pl.Series]:
    """Return each column without its name, which polars may take for a pattern, as with ^a.*$."""
    return {column.name: column.alias("") for column in table}
