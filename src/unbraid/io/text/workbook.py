"""Worksheets, read as the text tables that they would be saved as."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.dialect import HeaderTest
from unbraid.io.text.lines import PathLike, reading
from unbraid.io.text.table import TextTable
from unbraid.runtime import journal
from unbraid.runtime.resources import expand_home
from unbraid.runtime.scratch import scratch_folder

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_ROWS_TO_INSPECT = 30
_FEW_NUMBERS = 5


@contextmanager
def open_table(
    path: PathLike,
    sheet: str | None = None,
    is_header: HeaderTest | None = None,
    *,
    encoding: str | None = None,
    comments: bool | None = True,
) -> Iterator[TextTable]:
    """Open delimited text, or one sheet of a workbook: by default the first with a table."""
    if Path(path).suffix.lower() not in SUFFIXES:
        with TextTable(path, is_header, encoding=encoding, comments=comments) as table:
            yield table
        return
    with scratch_folder() as folder:
        copy = folder / "sheet.tsv"
        _cells(path, sheet).write_csv(copy, separator="\t", include_header=False)
        with TextTable(copy, is_header, name=str(path), comments=comments) as table:
            yield table


def _cells(path: PathLike, sheet: str | None) -> pl.DataFrame:
    import fastexcel

    with reading(path):
        content = expand_home(path).read_bytes()
    try:
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(path, book, sheet)
        text, numbers = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("string", "float")
        )
    except fastexcel.FastExcelError:
        raise InputError(f"{path}: is damaged or not a workbook; save it again") from None
    if text.is_empty():
        raise InputError(f"{path}: the sheet is empty; name another with --sheet")
    # As text, numbers come rounded; as numbers, a name such as 001 loses its zeros.
    words, exact = pl.concat(text), pl.concat(numbers)
    is_rounded = (words.cast(pl.Float64, strict=False) != exact).fill_null(False)
    cells = exact.cast(pl.String).zip_with(is_rounded, words.str.replace_all(r"[\r\n]+", " "))
    return pl.DataFrame(
        {name: cells.slice(k * len(text), len(text)) for k, name in enumerate(text.columns)}
    )


def _choose_sheet(path: PathLike, book: Any, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is not None and wanted not in names:
        choices = journal.listing(names, 10)
        raise InputError(f"{path}: no sheet is named {wanted!r}; choose from {choices}")
    if wanted is not None or len(names) == 1:
        return wanted or names[0]
    tops = [book.load_sheet(name, n_rows=_ROWS_TO_INSPECT, dtypes="float") for name in names]
    tables = [top for top in tops if top.width > 1 and top.height]
    # A cover sheet may have two columns too, but few numbers.
    filled = (top for top in tables if top.to_polars().count().sum_horizontal()[0] >= _FEW_NUMBERS)
    chosen = next(filled, (tables or tops)[0]).name
    journal.note(f"{path}: of {len(names)} sheets, reading {chosen}")
    return str(chosen)
