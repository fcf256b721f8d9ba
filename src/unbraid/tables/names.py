"""Names as they are typed a second time, in a sample sheet or a list."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from unbraid.io.text.dialect import find_header, is_blank, split_line
from unbraid.io.text.frames import strings
from unbraid.io.text.lines import PathLike, is_path, read_lines


def loosely(names: pl.Series) -> pl.Series:
    """Return names without what typing varies: letter case, spacing and the form of accents.

    >>> loosely(pl.Series([" Wild  Type"])).to_list()
    ['wild type']
    """
    lowered = names.str.normalize("NFKC").str.to_lowercase()
    return lowered.str.replace_all(r"\s+", " ").str.strip_chars()


def as_keys(names: pl.Series) -> pl.Series:
    """Return names as two tables share them. pandas turns ids into floats, and days into times."""
    return loosely(names).str.replace(r"^(\d+)\.0$", "$1").str.strip_suffix(" 00:00:00")


def listed_names(listed: Any, known: pl.Series, encoding: str | None) -> pl.Series:
    """Return the names in a file or a list, each spelled as the one known name it stands for."""
    if is_path(listed):
        listed = _read_names(listed, set(loosely(known)), encoding)
    names, keys = strings(listed if isinstance(listed, Iterable) else [listed]), as_keys(known)
    absent = keys.is_unique() & keys.is_not_null() & ~known.is_in(names.implode())
    found = as_keys(names).replace_strict(
        keys.filter(absent), known.filter(absent), default=None, return_dtype=pl.String
    )
    return found.zip_with(found.is_not_null() & ~names.is_in(known.implode()), names)


def _read_names(path: PathLike, known: set[str], encoding: str | None) -> list[str]:
    """Return a file's first column, or its only row. A known name may hold a separator."""
    lines = [line for line in read_lines(path, encoding=encoding) if not is_blank(line)]
    separator = find_header(lines[:100])[0] if lines else ""
    whole = pl.Series(values=lines, dtype=pl.String).str.strip_chars('"')
    rows = [
        [name] if loose in known else split_line(line, separator)
        for line, name, loose in zip(lines, whole, loosely(whole), strict=True)
    ]
    return rows[0] if len(rows) == 1 else [row[0] for row in rows]
