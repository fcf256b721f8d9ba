"""Sample sheets, matched to a table's samples by the key that the two share."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import as_columns, strings
from unbraid.io.text.headings import folded, heading_of, under
from unbraid.io.text.lines import display_name, is_path
from unbraid.io.text.numbers import is_number
from unbraid.io.text.workbook import open_table
from unbraid.runtime import journal
from unbraid.runtime.journal import counted
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.containers import load_binary
from unbraid.tables.keys import has_names, shared_key
from unbraid.tables.table import SampleTable


@dataclass(frozen=True)
class Sheet:
    """Columns of text, each under its heading."""

    source: str
    columns: Sequence[pl.Series]
    decimal_mark: str | None = "."
    categorical: Sequence[str] = ()
    """The columns that the source itself declares to be categories."""
    is_file: bool = False
    is_frame: bool = False
    is_array: bool = False
    samples: pl.Series = field(default_factory=pl.Series)
    """Once it is matched, the sample of each row."""

    @property
    def keys(self) -> list[pl.Series]:
        """The columns that may name samples."""
        return [] if self.is_array else list(filter(ids.may_name, self.columns))

    def find(self, heading: str) -> pl.Series | None:
        """Return the column with this heading, or failing that one spelled much like it."""
        exact = [c for c in self.columns if heading_of(c) == heading]
        alike = [c for c in self.columns if folded(heading_of(c)) == folded(heading)]
        return next(iter(exact + alike), None)

    def headed(self, has_header: bool | None = None, names: Container[str] = ()) -> Self:
        """Take a file's first row for data if it starts with a number or one of `names`."""
        corner = self.columns[0].name
        if has_header is None:
            has_header = words.heads_names(corner) or not (is_number(corner) or corner in names)
        if has_header or not self.is_file:
            return self
        columns = [
            pl.concat([pl.Series(values=[column.name]), column]).alias(f"column_{k + 1}")
            for k, column in enumerate(self.columns)
        ]
        return replace(self, columns=columns)

    def matched(self, table: SampleTable) -> Self:
        """Return the rows of the table's samples, in their order and without the key."""
        sheet, kept = self.headed(names=table.sample_names), table.kept_samples
        if found := not self.is_array and shared_key(self.source, sheet.columns, table):
            key, rows = found
            journal.note(f"{self.source}: matched to the samples by {key.name or 'its row names'}")
        elif (
            has_names(sheet.keys, table, self.is_file or self.is_frame)
            or (self.is_file and table.is_file)
            or len(sheet.columns[0]) != len(kept)
        ):
            raise InputError(
                f"{self.source}: has {counted(len(sheet.columns[0]), 'row')} for the {len(kept):,} "
                f"samples of {table.source}, and no names in common with them; give both a column "
                "of sample names, or in Python pass an array in the table's order"
            )
        else:
            key, rows = None, np.flatnonzero(kept)
            journal.note(f"{self.source}: has no names, so it is taken in the order of the samples")
        columns = [
            c.gather(rows)
            for c in sheet.columns
            if c is not key and not words.UNNAMED.fullmatch(folded(c.name))
        ]
        if not columns:
            raise InputError(f"{self.source}: holds only sample names; add a column beside them")
        return replace(sheet, columns=columns, samples=table.sample_names)


def open_sheet(
    data: Any, what: str, encoding: str | None = None, worksheet: str | None = None
) -> Sheet:
    """Return the whole of a file, frame, series, mapping or array."""
    source = display_name(data) if is_path(data) else f"the {what}"
    data = load_binary(data)
    if is_path(data):
        return _file_sheet(data, encoding, worksheet)
    if frame := as_columns(data, any_index=True):
        columns = [under(name, frame.text(k)) for k, name in enumerate(frame.header)]
        return _checked(Sheet(source, columns, categorical=frame.categorical, is_frame=True))
    if isinstance(data, Mapping) and not any(map(np.ndim, data.values())):
        data = {"sample": list(data), "value": list(data.values())}
    categorical = ["column_1"] * hasattr(data, "categories")
    if hasattr(data, "isna"):  # A pandas index, or the `.values` of categories or of text.
        data = np.where(data.isna(), np.array(None), np.asarray(data, object))
    if is_array := not isinstance(data, Mapping):
        by_column = np.atleast_2d(np.asarray(data, object).T)
        if not isinstance(data, Sequence | np.ndarray | pl.Series) or by_column.ndim > 2:
            raise InputError(f"{source}: is no plain table; give a text file, a frame or an array")
        data = {f"column_{k + 1}": column for k, column in enumerate(by_column)}
    columns = [under(str(name), strings(np.ravel(cells))) for name, cells in data.items()]
    return _checked(Sheet(source, columns, categorical=categorical, is_array=is_array))


def _checked(sheet: Sheet) -> Sheet:
    if len({len(column) for column in sheet.columns}) != 1 or sheet.columns[0].is_empty():
        raise InputError(f"{sheet.source}: is empty or ragged; give one row for each sample")
    return sheet


def _file_sheet(path: Any, encoding: str | None, worksheet: str | None) -> Sheet:
    # A comment matches no sample, so every row may be read.
    with open_table(path, worksheet, encoding=encoding, comments=False) as table:
        header = table.header
        frame = table.read({str(k): k for k in range(len(header))}, {})
    types = next((row for row in table.sample if "#q2:types" in row), [])
    coded = [
        name for name, kind in zip(header, types, strict=False) if kind.lower() == "categorical"
    ]
    frame = frame.filter(~pl.any_horizontal(pl.all().eq_missing("#q2:types")))
    # Only a first column goes unnamed on purpose, to hold row names or numbers.
    columns = [
        under(name or (f"column_{k + 1}" if k else ""), column)
        for k, (name, column) in enumerate(zip(header, frame, strict=True))
        if name or column.count()
    ]
    return _checked(Sheet(table.name, columns, table.parser.decimal_mark, coded, is_file=True))
