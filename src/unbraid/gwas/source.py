"""A GWAS as a header and chunks of rows, whether it is text, Parquet or a frame in memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.errors import InputError
from unbraid.gwas.files import is_parquet, metadata_file
from unbraid.gwas.headings import is_header
from unbraid.gwas.lines import cut_lines, line_bounds, rs_numbers
from unbraid.io.genome.snp_ids import snp_keys
from unbraid.io.text.frames import as_columns
from unbraid.io.text.lines import is_path, read_lines
from unbraid.io.text.numbers import is_missing, parse_numbers
from unbraid.io.text.parser import Block, Parser
from unbraid.io.text.table import TextTable
from unbraid.runtime.arrays import Integers
from unbraid.runtime.resources import expand_home

# Text is unpacked and checked in blocks that fit the processor's cache, and parsed in larger ones.
BLOCK_BYTES = 1 << 20
BLOCKS_PER_CHUNK = 8
FRAME_ROWS = 1 << 19
_SAMPLE_ROWS = 100

Positions = Mapping[str, int]


class Chunk(Protocol):
    """Some rows of a GWAS, not yet parsed."""

    def read(
        self, text: Positions, numbers: Positions, subset: "Subset | None" = None
    ) -> pl.DataFrame:
        """Return the columns at the given positions, under the given names."""

    def names(self, column: int) -> "Names":
        """Return the keys of the variants' names."""


@dataclass(frozen=True)
class Names:
    """The key of each row's name, and the text of those that have a negative one."""

    keys: NDArray[np.int64]
    without_number: pl.Series

    @classmethod
    def of(cls, names: pl.Series) -> Self:
        keys = snp_keys(names)
        return cls(keys, names.filter(keys < 0))


@dataclass(frozen=True)
class Subset:
    """Some of the `n_rows` rows of a chunk."""

    rows: Integers
    n_rows: int


@dataclass(frozen=True)
class Source:
    """An open GWAS. `sample` holds its first rows as text."""

    name: str
    header: Sequence[str]
    sample: Sequence[Sequence[str]]
    chunks: Iterator[Chunk]
    preamble: Sequence[str] = ()
    decimal_mark: str | None = None
    metadata: Sequence[str] = ()
    """The lines of the GWAS Catalog's description of the file."""

    def cells(self, column: int) -> list[str]:
        """Return the sample's values in one column, without the missing ones."""
        return self._filled_columns[column]

    @cached_property
    def _filled_columns(self) -> list[list[str]]:
        columns: list[list[str]] = [[] for _ in self.header]
        for row in self.sample:
            for cells, heading, cell in zip(columns, self.header, row, strict=False):
                if cell != heading and not is_missing(cell):
                    cells.append(cell)
        return columns


@contextmanager
def open_source(
    gwas: Any, name: str | None = None, encoding: str | None = None
) -> Iterator[Source]:
    """Open a path or a data frame. `name` stands for it in messages."""
    if not is_path(gwas):
        name = name or "the data frame"
        yield _frame_source(as_polars(gwas, name).lazy(), name)
    elif is_parquet(gwas):
        yield _frame_source(pl.scan_parquet(expand_home(gwas), glob=False), name or str(gwas))
    else:
        metadata = read_lines(file) if (file := metadata_file(gwas)) else ()
        with TextTable(gwas, is_header, BLOCK_BYTES, name, encoding=encoding) as table:
            chunks = (_TextChunk(table.parser, block) for block in _joined(table.blocks()))
            text = table.preamble, table.parser.decimal_mark, metadata
            yield Source(table.name, table.header, table.sample, chunks, *text)


def as_polars(frame: Any, name: str) -> pl.DataFrame:
    """Return any kind of data frame as a polars one."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if (columns := as_columns(frame)) is None:
        raise InputError(f"{name}: is a {type(frame).__name__}; give a path or a data frame")
    if len(set(columns.header)) < len(columns.header):
        raise InputError(f"{name}: two columns have the same name; remove one")
    return pl.DataFrame(
        {
            heading: columns.numbers(np.array([k]))[:, 0]
            if columns.is_numeric[k]
            else columns.text(k)
            for k, heading in enumerate(columns.header)
        },
        nan_to_null=True,
    )


def as_numbers(cells: pl.Series, place: str, decimal_mark: str | None = None) -> pl.Series:
    """Return a column of any type as floats, null where missing."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    text = cells.cast(pl.String).str.strip_chars()
    return pl.Series(
        cells.name, parse_numbers(text, decimal_mark, lambda _: place), nan_to_null=True
    )


@dataclass
class _TextChunk:
    parser: Parser
    block: Block
    bounds: Integers | None = None

    def read(
        self, text: Positions, numbers: Positions, subset: Subset | None = None
    ) -> pl.DataFrame:
        if subset is None:
            return self.parser.frame(self.block, text, numbers)
        frame = self._read_lines(text, numbers, subset)
        return self.parser.frame(self.block, text, numbers)[subset.rows] if frame is None else frame

    def names(self, column: int) -> Names:
        data, parser = self.block.data, self.parser
        # A second column lets the quick parser tell a missing name from an empty row.
        columns = {"snp": column, "beside": 0 if column else 1}
        found = data.endswith(b"\n") and rs_numbers(
            data, parser.separator, len(parser.header), column
        )
        if found:
            keys, self.bounds = found
            others = np.flatnonzero(keys < 0)
            if not len(others):
                return Names(keys, pl.Series(dtype=pl.String))
            frame = self._read_lines(columns, {}, Subset(others, len(keys)))
            if frame is not None:
                rest = Names.of(frame["snp"])
                keys[others] = rest.keys
                return Names(keys, rest.without_number)
        return Names.of(self.read(columns, {})["snp"])

    def _read_lines(
        self, text: Positions, numbers: Positions, subset: Subset
    ) -> pl.DataFrame | None:
        """Parse the subset's lines alone, if they are few and each line of the block is a row."""
        data = self.block.data
        if 2 * len(subset.rows) > subset.n_rows or not data.endswith(b"\n"):
            return None
        bounds = line_bounds(data) if self.bounds is None else self.bounds
        if len(bounds) == subset.n_rows + 1:
            with suppress(InputError):  # The whole block will give the line's true number.
                lines = replace(self.block, data=cut_lines(data, bounds, subset.rows))
                frame = self.parser.frame(lines, text, numbers)
                return frame if len(frame) == len(subset.rows) else None
        return None


@dataclass(frozen=True)
class _FrameChunk:
    name: str
    frame: pl.LazyFrame

    def read(
        self, text: Positions, numbers: Positions, subset: Subset | None = None
    ) -> pl.DataFrame:
        header = self.frame.collect_schema().names()
        with collecting(self.name):
            frame = self.frame.select(pl.nth(sorted({*text.values(), *numbers.values()}))).collect()
            frame = frame if subset is None else frame[subset.rows]
            columns = {
                name: frame[header[k]].cast(pl.String).str.strip_chars() for name, k in text.items()
            }
            for name, k in numbers.items():
                columns[name] = as_numbers(frame[header[k]], f"{self.name}, column {header[k]}")
        return pl.DataFrame(columns)

    def names(self, column: int) -> Names:
        return Names.of(self.read({"snp": column}, {})["snp"])


def _joined(blocks: Iterator[Block]) -> Iterator[Block]:
    while run := list(islice(blocks, BLOCKS_PER_CHUNK)):
        if data := b"".join(block.data for block in run):
            yield replace(run[0], data=data)


def _frame_source(frame: pl.LazyFrame, name: str) -> Source:
    with collecting(name):
        n_rows, head = frame.select(pl.len()).collect().item(), frame.head(_SAMPLE_ROWS).collect()
    sample = [["" if cell is None else str(cell) for cell in row] for row in head.iter_rows()]
    starts = range(0, n_rows, FRAME_ROWS)
    chunks = (_FrameChunk(name, frame.slice(start, FRAME_ROWS)) for start in starts)
    return Source(name, head.columns, sample, chunks)


@contextmanager
def collecting(name: str) -> Iterator[None]:
    """Turn a failure to read a lazy frame into one line that names the cause."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: cannot be read as a table ({cause}); save it again") from None
