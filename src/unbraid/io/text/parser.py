"""Turn a block of lines into columns: by polars where the block is regular, else line by line."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.dialect import SPACES, is_blank, split_line
from unbraid.io.text.line_breaks import refuse_line_breaks
from unbraid.io.text.numbers import is_missing, is_number, parse_numbers
from unbraid.runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Block:
    """Whole lines of a file, the first of which has the number `first_line`."""

    data: bytes
    first_line: int
    skip_header: bool = True
    """Whether a line that repeats the header, as in files joined end to end, is passed over."""

    @cached_property
    def n_lines(self) -> int:
        """How many lines end in it."""
        return count_byte(self.data, "\n")


@dataclass(frozen=True)
class Cells:
    """Trimmed text cells, row after row. Suits tables too wide for one polars column each."""

    name: str
    header: Sequence[str]
    flat: pl.Series
    lines: Integers
    decimal_mark: str | None = None

    def text(self, column: int) -> pl.Series:
        """Return one column, null where a cell is empty. "NA" stays text."""
        return self.flat.gather_every(len(self.header), column).replace("", None)

    def numbers(self, columns: Sequence[int] | Integers) -> Floats:
        """Return a (rows, columns) array, NaN where a value is missing."""
        columns = np.asarray(columns, np.int64)
        positions = np.arange(len(self.lines))[:, None] * len(self.header) + columns

        def place(position: int) -> str:
            row, column = divmod(position, len(columns))
            heading = self.header[columns[column]] or columns[column] + 1
            return f"{self.name}, line {self.lines[row]}, column {heading}"

        values = parse_numbers(self.flat.gather(positions.ravel()), self.decimal_mark, place)
        return values.reshape(positions.shape)


@dataclass(frozen=True)
class Parser:
    """What is known of one file's layout."""

    name: str
    header: tuple[str, ...]
    separator: str
    decimal_mark: str | None
    missing_mark: str
    comments: bool | None = True
    """Whether a whole row that begins with # is a comment or data. None refuses it."""
    has_numbers: bool = True

    @property
    def has_tabs_and_points(self) -> bool:
        """Whether the file may be as a program writes it, which the short cuts need."""
        return self.separator == "\t" and self.decimal_mark != ","

    def frame(
        self, block: Block, text: Mapping[str, int], numbers: Mapping[str, int]
    ) -> pl.DataFrame:
        """Return the columns at the given positions under the given names, null where missing."""
        data = self._regular(block)
        if data and self.decimal_mark != ",":
            with suppress(pl.exceptions.PolarsError):
                frame = self._typed(data, block.n_lines, text, numbers)
                # With no value in a row, only the whole line tells an empty row from a gap.
                may_be_empty = all(column.has_nulls() for column in frame)
                # Only a number column makes polars stumble over a repeated header.
                may_repeat = not numbers and any(
                    frame[name].alias("").str.ends_with(self.header[k]).any()
                    for name, k in text.items()
                    if self.header[k]
                )
                if not (may_be_empty or (may_repeat and block.skip_header)):
                    return frame
        cells = self._cells(block, data)
        values = cells.numbers(list(numbers.values()))
        return pl.DataFrame(
            {name: cells.text(column) for name, column in text.items()}
            | {name: pl.Series(values[:, k], nan_to_null=True) for k, name in enumerate(numbers)}
        )

    def cells(self, block: Block) -> Cells:
        """Return every cell as text, without empty rows, comments and repeated headers."""
        return self._cells(block, self._regular(block))

    def _regular(self, block: Block) -> bytes | None:
        """Return the block with single separators, if its lines all have the header's width."""
        data = _single_spaced(block.data) if self.separator == SPACES else block.data
        if not data.endswith(b"\n") or _has_comment(data):
            return None
        expected = block.n_lines * (len(self.header) - 1)
        return data if count_byte(data, self.separator) == expected else None

    def _typed(
        self, data: bytes, n_lines: int, text: Mapping[str, int], numbers: Mapping[str, int]
    ) -> pl.DataFrame:
        numeric = set(numbers.values()) - set(text.values())
        raw = pl.read_csv(
            data,
            has_header=False,
            separator=self.separator,
            quote_char='"' if b'"' in data else None,
            schema={
                str(k): pl.Float64 if k in numeric else pl.String for k in range(len(self.header))
            },
            # polars notices a row that is too long only if it reads the last column.
            columns=sorted({*text.values(), *numbers.values(), len(self.header) - 1}),
            null_values={str(k): self.missing_mark for k in numeric} or None,
        )
        if len(raw) != n_lines:
            raise pl.exceptions.ShapeError("a stray quote joined lines")
        untidy = b'"' in data or (self.separator != SPACES and b" " in data)
        columns = {name: raw[str(k)] for name, k in text.items()}
        if untidy:
            columns = {
                name: cells.str.strip_chars(' "').replace("", None)
                for name, cells in columns.items()
            }
        for name, k in numbers.items():
            values = raw[str(k)].cast(pl.Float64)
            columns[name] = values.fill_nan(None) if values.is_nan().any() else values
        return pl.DataFrame(columns)

    def _cells(self, block: Block, regular: bytes | None) -> Cells:
        if regular and b'"' not in regular and not self._has_odd_rows(block, regular):
            joined = regular[:-1].replace(b"\n", self.separator.encode()).decode()
            flat = pl.Series([joined]).str.split(self.separator)[0]
            flat = flat.str.strip_chars() if b" " in regular else flat
            lines: Integers = block.first_line + np.arange(len(flat) // len(self.header))
        else:
            flat, lines = self._split_by_line(block)
        return Cells(self.name, self.header, flat, lines, self.decimal_mark)

    def _has_odd_rows(self, block: Block, regular: bytes) -> bool:
        """Say whether some line may be an empty row, a repeated header or of another width."""
        if (ends := cell_ends(regular, self.separator, len(self.header))) is None:
            return True
        codes, line_starts = np.frombuffer(regular, np.uint8), np.append(0, ends[:-1, -1] + 1)
        if len(self.header) == 1 or np.isin(codes[line_starts], list(b" \t,;|")).any():
            return True
        second_name = self.header[1].encode()
        second_cells = ends[:, 0] + 1
        for offset, code in enumerate(second_name):
            second_cells = second_cells[codes.take(second_cells + offset, mode="clip") == code]
        return block.skip_header and len(second_cells) > 0

    def _split_by_line(self, block: Block) -> tuple[pl.Series, Integers]:
        width, flat, numbers = len(self.header), [], []
        names = [cell for cell in self.header if cell]
        # A row of data may equal a header such as 0, 1, 2.
        skip_header = block.skip_header and not all(map(is_number, names))
        lines = block.data.decode().split("\n")
        refuse_line_breaks(self.name, enumerate(lines, block.first_line))
        for offset, line in enumerate(lines):
            if is_blank(line):
                continue
            row = split_line(line, self.separator)
            repeats = skip_header and len(row) > 1 and row[1].lstrip("\ufeff") in names[:3]
            if repeats and [c.lstrip("\ufeff") for c in row if c] == names:
                continue
            if row[0].startswith("#") and self.is_comment(line, row, block.first_line + offset):
                continue
            if len(row) != width:
                row = self._fit(row, line, block.first_line + offset, offset == len(lines) - 1)
            flat += row
            numbers.append(block.first_line + offset)
        return pl.Series(values=flat, dtype=pl.String), np.array(numbers, np.int64)

    def is_comment(self, text: str, row: list[str], line: int) -> bool:
        """Say whether a row whose first cell begins with # is a comment."""
        if len(row) != len(self.header) or not any(row[1:]):
            return True
        if text.startswith('"') or is_missing(row[0]):
            return False
        if self.comments is not None:
            return self.comments
        if self.has_numbers and not any(map(is_number, row[1:])):
            return True
        raise InputError(
            f"{self.name}, line {line}: {row[0][:40]!r} could begin a comment or be a name; add "
            "--comments to skip such rows, or --no-comments to read them (comments=)"
        )

    def _fit(self, row: list[str], text: str, line: int, unfinished: bool) -> list[str]:
        """Pad or trim a row to the header's width, unless its cells may have shifted."""
        width = len(self.header)
        if unfinished and len(row) < width:
            remedy = "the file looks cut off, so copy it again"
        elif text.count('"') % 2 and text.rpartition('"')[0][-1:] in ("", self.separator):
            remedy = "a quote is left open, so close it or remove it"
        elif any(row[width:]):
            remedy = "quote any cell that holds the separator"
        elif self.separator == SPACES and 1 < len(row) < width:
            remedy = "write NA for a missing value"
        else:
            return (row + [""] * width)[:width]
        raise InputError(
            f"{self.name}, line {line}: {len(row)} cells where the first row has {width}; {remedy}"
        )


def count_byte(data: bytes, character: str) -> int:
    """Count one character, several times as fast as `bytes.count` and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def cell_ends(data: bytes, separator: str, width: int) -> Integers | None:
    """Return where each cell ends, as (lines, width), or None if a line has another width."""
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    n_lines = np.count_nonzero(is_end)
    is_end |= codes == ord(separator)
    ends = np.flatnonzero(is_end)
    if len(ends) != n_lines * width or (codes.take(ends[width - 1 :: width]) != ord("\n")).any():
        return None
    return ends.reshape(-1, width)


def _has_comment(data: bytes) -> bool:
    # The search for one byte is ten times as fast, and mostly settles it.
    return b"#" in data and (data.startswith(b"#") or b"\n#" in data)


def _single_spaced(data: bytes) -> bytes:
    """Shrink each run of spaces and tabs to one space, and drop those at the ends of lines."""
    if b"\t" in data:
        data = data.replace(b"\t", b" ")
    codes = np.frombuffer(data, np.uint8)
    gap = codes <= ord(" ")
    if not (data.startswith(b" ") or (gap[1:] & gap[:-1]).any()):
        return data
    # A space stays if a word follows it, and then unless it opens the line.
    codes = codes[(codes != ord(" ")) | np.append(~gap[1:], False)]
    return bytes(codes).replace(b"\n ", b"\n").removeprefix(b" ")
