"""The one reader of delimited text, as people really save it.

`TextTable` finds the header and hands out blocks of lines. Its `parser` turns a block into columns
and is picklable, so blocks can be parsed by workers while the next ones are being unpacked.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, Self

import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.dialect import (
    METADATA,
    HeaderTest,
    find_header,
    is_blank,
    split_line,
    usual_width,
)
from unbraid.io.text.line_breaks import one_line_a_row, refuse_line_breaks
from unbraid.io.text.lines import BLOCK_BYTES, PathLike, display_name, read_blocks
from unbraid.io.text.numbers import decimal_mark, is_missing, is_number
from unbraid.io.text.parser import Block, Parser

MAX_COLUMNS = 2_000_000
MAX_PREAMBLE_LINES = 500_000
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 100_000


class _Line(NamedTuple):
    number: int
    offset: int
    text: str


class TextTable:
    """An open table, to be read once.

    `comments` says what a whole row that begins with # is; see `Parser`.

    Attributes
    ----------
    name
        The file's name, for messages.
    preamble
        The titles and comments above the header.
    header
        The first row. A name that R left out above its row names is "".
    sample
        The next few rows as text, from which to tell what the columns hold.
    """

    def __init__(
        self,
        path: PathLike,
        is_header: HeaderTest | None = None,
        block_bytes: int = BLOCK_BYTES,
        name: str | None = None,
        *,
        encoding: str | None = None,
        comments: bool | None = True,
    ) -> None:
        self._comments = comments
        self.name = name or display_name(path)
        self._source = read_blocks(path, block_bytes, encoding=encoding)
        self._stream = one_line_a_row(self._source)
        self._head = b""
        try:
            self._inspect(is_header)
        except BaseException:
            self._source.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()

    def blocks(self, *, header_is_data: bool = False) -> Iterator[Block]:
        """Yield the lines below the header, or from it on if the file turns out to have none."""
        line, start = self._rows[0].number, self._rows[0].offset
        if not header_is_data:
            line, start = line + 1, self._head.find(b"\n", start) + 1 or len(self._head)
        head, self._head = self._head[start:], b""
        for data in chain([head], self._stream):
            block = Block(data, line, skip_header=not header_is_data)
            line += block.n_lines
            yield block

    def read(
        self, text: Mapping[str, int], numbers: Mapping[str, int], *, header_is_data: bool = False
    ) -> pl.DataFrame:
        """Return the whole table's chosen columns; see `Parser.frame`."""
        blocks = self.blocks(header_is_data=header_is_data)
        return pl.concat(self.parser.frame(block, text, numbers) for block in blocks)

    def find(self, *names: str) -> int | None:
        """Return the position of the first of `names` that heads a column, in any letter case."""
        folded = [cell.removeprefix("#").strip().casefold() for cell in self.header]
        for name in names:
            if folded.count(name.casefold()) > 1:
                raise InputError(f"{self.name}: two columns are named {name}; remove one")
            with suppress(ValueError):
                return folded.index(name.casefold())
        return None

    def find_each(self, *names: str) -> dict[str, int]:
        """Return the position of each of `names` that heads a column."""
        return {name: k for name in names if (k := self.find(name)) is not None}

    def lower_header(self, n_rows: int) -> None:
        """Take the row so far below the header for the header, and those above it for titles."""
        self._take_header(self._rows[n_rows:], self.parser.separator)

    def _inspect(self, is_header: HeaderTest | None) -> None:
        self._lines = list(self._first_lines())
        rows = [line for line in self._lines if not line.text.lstrip('"').startswith(METADATA)]
        if not rows:
            raise InputError(f"{self.name}: holds no table; check that it was saved whole")
        separator, position = find_header([row.text for row in rows], is_header)
        refuse_line_breaks(self.name, ((row.number, row.text) for row in rows))
        self._take_header(rows[position:], separator)

    def _take_header(self, rows: list[_Line], separator: str) -> None:
        self._rows = rows
        self.preamble = [line.text for line in self._lines if line.number < rows[0].number]
        self.header, *self.sample = (split_line(row.text, separator) for row in rows)
        if usual_width(self.sample) == len(self.header) + 1 and self.header[0]:
            has_row_names = any(row[-1] for row in self.sample)
            self.header.insert(0 if has_row_names else len(self.header), "")
        cells = list(dict.fromkeys(chain.from_iterable(row[:1000] for row in self.sample)))
        mark = decimal_mark(cells)
        if mark is None and separator == ";" and any("," in c and is_number(c) for c in cells):
            mark = ","
        missing = next((cell for cell in cells if 0 < len(cell) < 5 and is_missing(cell)), "NA")
        has_numbers = any(map(is_number, cells))
        self.parser = Parser(
            self.name, tuple(self.header), separator, mark, missing, self._comments, has_numbers
        )
        if self._comments:
            self.sample = [
                row
                for row, line in zip(self.sample, rows[1:], strict=True)
                if not (row[0][:1] == "#" and self.parser.is_comment(line.text, row, line.number))
            ]

    def _first_lines(self) -> Iterator[_Line]:
        """Yield enough lines to tell the table's shape."""
        number = start = n_lines = n_bytes = 0
        while n_lines < _SAMPLE_LINES and (n_lines < 6 or n_bytes < _SAMPLE_BYTES):
            while (end := self._head.find(b"\n", start)) < 0 and (more := next(self._stream, b"")):
                self._head += more
            end = len(self._head) if end < 0 else end
            if start >= len(self._head):
                return
            number, line = number + 1, self._head[start:end].decode()
            if number > MAX_PREAMBLE_LINES:
                raise InputError(f"{self.name}: no table in the first {MAX_PREAMBLE_LINES:,} lines")
            if len(line) > MAX_COLUMNS and max(map(line.count, "\t;,| ")) >= MAX_COLUMNS:
                raise InputError(f"{self.name}: has more columns than the limit of {MAX_COLUMNS:,}")
            if not is_blank(line):
                yield _Line(number, start, line)
                if not line.lstrip('"').startswith(("#", *METADATA)):
                    n_lines, n_bytes = n_lines + 1, n_bytes + len(line)
            start = end + 1
