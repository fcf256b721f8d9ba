"""The rows around a table's numbers: titles, names and units above them, and notes below."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.dialect import is_blank, split_line
from unbraid.io.text.numbers import is_missing, is_number, looks_numeric
from unbraid.io.text.parser import Block, Cells, Parser
from unbraid.io.text.table import TextTable
from unbraid.runtime import journal
from unbraid.tables.formats import PLAIN, recognise
from unbraid.tables.roles import Roles
from unbraid.tables.vocabulary import SAMPLE_NAME, VARIABLE_NAME, heads_ids, heads_names

_MOST_HEADING_ROWS = 3
_MOST_NOTES = 20
# What follows the table of GEO, and that of Olink.
_END = re.compile(r'"?(!series_matrix_table_end|(LOD|Missing Data freq\.|Normalization)"?[\t,;])')


def lacks_header(table: TextTable) -> bool:
    """Say whether the first row is data: an accession such as OTU_1, and then numbers."""
    corner, *cells = table.header
    is_accession = pl.Series([corner]).str.contains(f"{VARIABLE_NAME}|{SAMPLE_NAME}")[0]
    return bool(is_accession) and all(is_number(cell) or is_missing(cell) for cell in cells)


def skip_titles(table: TextTable) -> None:
    """Pass over titles that are as wide as the table, if a corner cell shows the true header."""
    if table.header[0] and heads_names(table.header[0]):
        return
    names = [row[0] for row in table.sample]
    for k, row in enumerate(table.sample[:_MOST_HEADING_ROWS]):
        if (
            len(row) == len(table.header)
            and heads_ids(row[0])
            and heads_names(row[0])
            and names.count(row[0]) == 1
        ):
            table.lower_header(k + 1)
            return
        if any(map(looks_numeric, row)):
            return


def count_units(rows: Iterable[Sequence[str]]) -> int:
    """Count the first rows that have words above numbers, as units and groups do."""
    above: list[Sequence[str]] = []
    for row in islice(rows, _MOST_HEADING_ROWS):
        if any(map(looks_numeric, row)):
            pairs = (pair for words in above for pair in zip(words, row, strict=True))
            return len(above) * any(looks_numeric(x) and not is_missing(word) for word, x in pairs)
        above.append(row)
    return 0


def report_units(source: str, header: Sequence[str], places: Sequence[str]) -> None:
    """Say that rows below the header are dropped, unless one of them may be the true header."""
    if places and not heads_names(header[0]) and recognise(header) is PLAIN:
        raise InputError(
            f"{source}, {places[0]}: has words like the row above it, so either "
            "could be the header; keep one row of names above the numbers"
        )
    journal.dropped(len(places), "row", "describes the columns", source=source, names=places)


def without_units(cells: Cells, count: int = 0) -> Cells:
    """Drop the rows that describe the columns: `count` of them, if the format says how many."""
    width = len(cells.header)
    rows = (cells.flat.slice(k * width, width).to_list() for k in range(len(cells.lines)))
    count = count or count_units(rows)
    report_units(cells.name, cells.header, [f"line {line}" for line in cells.lines[:count]])
    return replace(cells, flat=cells.flat[count * width :], lines=cells.lines[count:])


def refuse_data_as_header(table: TextTable, roles: Roles) -> None:
    """Refuse names that are numbers, unless they run in order as wavelengths or indices do."""
    if roles.labels and (heads_names(corner := roles.header[roles.labels[0]]) or heads_ids(corner)):
        return
    names = (roles.header[k] for k in roles.values)
    if not len(roles.values) or not all(is_number(name) or is_missing(name) for name in names):
        return
    headings = pl.Series(values=roles.header).gather(roles.values)
    numbers = headings.cast(pl.Float64, strict=False).to_numpy()
    steps = np.diff(numbers)
    in_order = len(steps) >= 9 and ((steps > 0).all() or (steps < 0).all())
    # Among whole numbers, a short 0, 1, 2 may well be data.
    stands_out = len(steps) >= 4 or table.parser.decimal_mark is not None
    if not (in_order or (stands_out and numbers[0] in (0, 1) and (steps == 1).all())):
        raise InputError(
            f"{table.name}: the first row holds numbers, not names; add --no-header "
            "(header=False) if it is data, or --header if these are the names"
        )


def refuse_skipped_data(table: TextTable) -> None:
    """Refuse a first row of data that is so short that it was taken for a title."""
    row = split_line(table.preamble[-1], table.parser.separator) if table.preamble else []
    numbers = [cell for cell in row[1:] if cell]
    if numbers and all(map(is_number, numbers)) and " " not in row[0] and row[0][:1] not in "#!":
        raise InputError(
            f"{table.name}: the row {row[0]} is shorter than the others, so it could be a title "
            "or data; remove it, or fill in its cells"
        )


def without_notes(blocks: Iterator[Block], parser: Parser) -> Iterator[Block]:
    """Yield the blocks, the last one without the notes at its end."""
    last = next(blocks)
    for block in blocks:
        if not block.data.endswith(b"\n"):
            last = replace(last, data=last.data + block.data)
        else:
            yield last
            last = block
    lines = last.data.decode().rsplit("\n", _MOST_NOTES)
    n_kept = _count_rows(lines, parser)
    notes = [line for line in lines[n_kept:] if not is_blank(line) and line[0] not in "#!"]
    journal.dropped(len(notes), "row", "a note below the table", source=parser.name, names=notes)
    kept = "\n".join([*lines[:n_kept], ""]).encode() if n_kept < len(lines) else last.data
    yield replace(last, data=kept)


def _count_rows(lines: Sequence[str], parser: Parser) -> int:
    """Count the lines above the notes, which follow an empty row or are of another width."""
    n_kept = len(lines)
    for k in range(len(lines) - 1, 0, -1):
        if is_blank(lines[k]) or _END.match(lines[k]):
            n_kept = k
            continue
        cells = split_line(lines[k], parser.separator)
        is_prose = len(cells) != len(parser.header) and " " in lines[k].strip()
        if any(map(looks_numeric, cells)) and not (is_prose and ": " in lines[k]):
            break
        # An unfinished last line may be a row that was cut off.
        if is_prose and k < len(lines) - 1:
            n_kept = k
    return n_kept
