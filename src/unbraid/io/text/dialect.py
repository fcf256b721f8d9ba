"""Find a text table's separator and header row from its first lines."""

import csv
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence

from unbraid.io.text.numbers import is_missing, is_number

SPACES = " "
"""Stands for any run of spaces and tabs."""

SEPARATORS = ("\t", ";", ",", "|")
# VCF and GEO put long runs of such lines above the table.
METADATA = ("##", "!")

_BLANK = re.compile(r'[\s,;|"]*')

HeaderTest = Callable[[list[str]], bool]


def split_line(line: str, separator: str) -> list[str]:
    """Return a line's cells, unquoted and trimmed."""
    if '"' not in line:
        cells = line.split(None if separator == SPACES else separator)
    elif separator != SPACES:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # A quote that is never closed, in a very long line
            cells = line.split(separator)
    else:
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.quotes, words.commenters, words.escape = True, '"', "", ""
        cells = list(words) if line.count('"') % 2 == 0 else line.split()
    return [cell.strip() for cell in cells]


def is_blank(line: str) -> bool:
    """Say whether a line is empty but for the separators that pad it."""
    return _BLANK.fullmatch(line) is not None


def find_header(lines: Sequence[str], is_header: HeaderTest | None = None) -> tuple[str, int]:
    """Return the separator and the header's position among `lines`, none of which is blank.

    The first line that passes `is_header` wins, and if it is one cell, only tabs separate. Failing
    that, the shape of the lines decides.
    """
    if is_header:
        for position, line in enumerate(lines):
            for separator in (*SEPARATORS, SPACES):
                if (cells := split_line(line, separator)) and is_header(cells):
                    return separator, position
    separator = _choose_separator([line for line in lines if line[0] != "#"] or lines)
    return separator, _header_position(lines, separator)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the commonest number of cells, leaving aside titles and lone ids."""
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _choose_separator(lines: Sequence[str]) -> str:
    def fitting(separator: str) -> list[bool]:
        rows = [split_line(line, separator) for line in lines]
        width = usual_width(rows)
        return [max(width - 1, 2) <= len(row) <= width for row in rows]

    def merit(mark: str) -> tuple[int, bool]:
        # Ties come from lists within cells, such as a taxonomy, and no cell holds a tab.
        return sum(fits[mark]), mark == "\t" or any(map(is_number, split_line(lines[-1], mark)))

    marks = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    if _has_decimal_commas(lines[-1]):
        marks.remove(",")
    fits = {mark: fitting(mark) for mark in marks}
    best = max(fits, key=merit, default=None)
    if best is None:
        return SPACES
    if all(fits[best]):
        return best
    by_spaces = fitting(SPACES)
    if 2 * sum(fits[best]) <= sum(by_spaces):
        return SPACES
    # A separator that splits the data but not the header is only part of the cells.
    first = fits[best].index(True)
    headless = any(is_number(cell) for cell in lines[first].split())
    return SPACES if first and headless and all(by_spaces[first - 1 :]) else best


def _has_decimal_commas(line: str) -> bool:
    """Say whether a line has commas, and tabs or semicolons leave them all inside numbers."""
    if "," not in line:
        return False
    cells = re.split("[\t;]", line)
    return len(cells) > 1 and all(is_number(cell.strip()) for cell in cells if "," in cell)


def _header_position(lines: Sequence[str], separator: str) -> int:
    rows = [split_line(line, separator) for line in lines]
    width = usual_width(rows)
    for position, row in enumerate(rows):
        # R leaves the column of row names out of the header.
        if len(row) < max(width - 1, min(width, 2)) or (width > 1 and not any(row[1:])):
            continue
        commented = row[0].startswith("#")
        if commented and len(row) != width:
            continue
        has_gaps = 2 * sum(map(bool, row)) <= width or not all(row[1:-1])
        spaced = [f"{separator} " in line for line in (lines[position], lines[-1])]
        is_prose = separator == SPACES or row[0].endswith(":") or spaced == [True, False]
        may_be_title = commented or has_gaps or is_prose or len(row) != width
        if may_be_title and _has_header_below(rows[position + 1 :], width):
            continue
        if separator == SPACES and len(row) > width and _is_title(row):
            continue
        return position
    return 0


def _is_title(row: list[str]) -> bool:
    return row[0].endswith(":") or row[-1].endswith(".")


def _has_header_below(rows: Sequence[list[str]], width: int) -> bool:
    """Say whether the next row has names wherever the last row with numbers has numbers."""
    rows = [row for row in rows if len(row) in (width - 1, width) and not row[0].endswith(":")]
    data = (row for row in rows[:0:-1] if len(row) == width and any(map(is_number, row)))
    if (last := next(data, None)) is None:
        return False
    pairs = zip(reversed(rows[0]), reversed(last), strict=False)
    names = [above for above, below in pairs if is_number(below)]
    return bool(names) and not any(is_number(name) or is_missing(name) for name in names)
