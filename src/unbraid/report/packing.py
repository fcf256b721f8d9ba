"""Tables as the page holds them: compressed JSON, as much of each as there is room for."""

import base64
import io
import json
from dataclasses import dataclass

import polars as pl
from isal import isal_zlib

from unbraid.io.text.frames import columns_by_name
from unbraid.network.edges import split_names

NAME_LISTS = ("via", "given", "may_be", "near_duplicates")

_ENDS = ("source", "target", "trait1", "trait2")
_ROWS_FOR_EACH_NAME = 3
_MOST_CHARACTERS = 1_000
# Larger numbers are shown whole, so they keep every digit.
_LARGEST_ROUNDED = 9_999


@dataclass(frozen=True)
class Packed:
    """`text` has `n_rows` values for each of `columns`; unpack() in page.js reads it."""

    text: str
    columns: list[str]
    n_rows: int


def pack(table: pl.DataFrame, digits: int = 5) -> Packed:
    """Return the whole of a table, with numbers cut to this many figures."""
    named = columns_by_name(table).items()
    columns = b",".join(_column(column, name in NAME_LISTS, digits) for name, column in named)
    return Packed(compressed(b"[%b]" % columns), table.columns, len(table))


def pack_rows(table: pl.DataFrame, most: int, room: int, digits: int = 5) -> Packed:
    """Return up to `most` rows in `room` letters: the first, and a few for each name."""
    table = _first_rows(table, most)
    packed = pack(table, digits)
    while len(packed.text) > room and len(table) > 1:
        table = _first_rows(table, int(0.9 * len(table) * room / len(packed.text)))
        packed = pack(table, digits)
    return packed


def pack_columns(table: pl.DataFrame, room: int) -> Packed:
    """Return every row of the first columns that fit `room` letters, and at least of the first."""
    packed = pack(table)
    while len(packed.text) > room and len(packed.columns) > 1:
        packed = pack(table[:, : len(packed.columns) * 3 // 4])
    return packed


def compressed(text: bytes) -> str:
    return base64.b64encode(isal_zlib.compress(text, 2)).decode()


def as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def _first_rows(table: pl.DataFrame, count: int) -> pl.DataFrame:
    if len(table) <= count:
        return table
    turns = [pl.int_range(pl.len()).over(end) for end in _ENDS if end in table.columns]
    if not turns:
        return table.head(count)
    early = table.select(pl.min_horizontal(turns) < _ROWS_FOR_EACH_NAME).to_series()
    early &= early.cum_sum() <= count
    return table.filter(early | ((~early).cum_sum() <= count - early.sum()))


def _column(column: pl.Series, lists_names: bool, digits: int) -> bytes:
    """Return a list of numbers or, for text, of positions in a list of its distinct values."""
    if column.dtype.is_float():
        column = column.set(~column.is_finite().fill_null(False), None)
        is_small = not (column.abs() > _LARGEST_ROUNDED).any()
        return _numbers(column, digits if is_small else None)
    # JavaScript would round a larger integer.
    if column.dtype == pl.Boolean or (
        column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 2**53).all()
    ):
        return _numbers(column)
    text = column.cast(pl.String)
    distinct = text.drop_nulls().unique(maintain_order=True)
    positions = text.cast(pl.Enum(distinct)).to_physical()
    words = as_json([split_names(w) if lists_names else w[:_MOST_CHARACTERS] for w in distinct])
    return b'{"words":%b,"positions":%b}' % (words, _numbers(positions))


def _numbers(column: pl.Series, digits: int | None = None) -> bytes:
    text = io.BytesIO()
    column.to_frame("value").write_csv(
        text,
        include_header=False,
        line_terminator=",",
        null_value="null",
        float_scientific=True if digits else None,
        float_precision=digits and digits - 1,
    )
    return b"[%b]" % text.getvalue()[:-1]
