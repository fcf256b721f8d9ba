"""Numbers as people write them: missing-value marks, decimal commas and grouped thousands."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.runtime.arrays import Floats, Mask

MISSING = frozenset(["", ".", "na", "n/a", "#n/a", "#na", "nan", "null"])

_TYPESET_MINUS = "−"
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MEANT_AS_NUMBER = re.compile(
    r"(?i)^[-+−]?([.,]?\d+([.,' \xa0\u202f]\d{3})*([.,]\d*)?(e[-+]?\d+)?|inf(inity)?)$"
)
_LEAST_SHARE_OF_NUMBERS = 0.2
# 1.234 and 1,234 each mean two things; other spellings show which mark is the decimal one.
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+(\.\d*)?$",
    ",": r"^[-+]?[1-9]\d{0,2}([.' \xa0\u202f]\d{3})+(,\d*)?$",
}
_DECIMAL = {".": r"^[-+]?\d*\.\d+([eE][-+]?\d+)?$", ",": r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"}


def is_number(cell: str) -> bool:
    """Say whether a trimmed cell is written as a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell.replace(_TYPESET_MINUS, "-")) is not None


def looks_numeric(cell: str) -> bool:
    """Say whether a trimmed cell is meant as a number, also if it is grouped or infinite."""
    return _MEANT_AS_NUMBER.match(cell) is not None


def text_columns(cells: pl.Series, width: int) -> Mask:
    """Say which columns hold text, given trimmed cells row after row.

    A column of numbers with some words in it is no text, so that the words are refused.
    """
    numeric = cells.str.contains(_MEANT_AS_NUMBER.pattern).fill_null(False).to_numpy()
    others = np.flatnonzero(~numeric)
    is_word = ~cells.gather(others).str.to_lowercase().is_in(list(MISSING)).fill_null(True)
    n_words = np.bincount(others[is_word.to_numpy()] % width, minlength=width)
    n_numbers = numeric.reshape(-1, width).sum(axis=0)
    is_text: Mask = n_numbers < _LEAST_SHARE_OF_NUMBERS * (n_numbers + n_words)
    return is_text


def is_missing(cell: str) -> bool:
    """Say whether a trimmed cell of a number column stands for no value."""
    return cell.lower() in MISSING


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most of the unambiguous cells show, if any does."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    votes = dict.fromkeys(".,", 0)
    for cell in marked[:: len(marked) // 300 + 1]:
        if not re.match(_AMBIGUOUS, cell):
            for mark in votes:
                grouped = re.match(_GROUPED[mark], cell) and ("." in cell or mark == ".")
                votes[mark] += bool(re.match(_DECIMAL[mark], cell) or grouped)
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def parse_numbers(cells: pl.Series, mark: str | None, place: Callable[[int], str]) -> Floats:
    """Return trimmed text cells as numbers, NaN where missing.

    `mark` is the file's decimal mark, if known, and `place` names a cell for a message.
    """
    values = cells.cast(pl.Float64, strict=False)
    doubtful = values.is_null()
    if mark is None and doubtful.any():
        mark = decimal_mark(cells.filter(cells.str.contains("[.,]")).head(100_000))
    if mark == ",":
        doubtful |= cells.str.contains(".", literal=True).fill_null(False)
    if doubtful.any():
        rows = doubtful.arg_true()
        text = cells.gather(rows).fill_null("").str.replace_all(_TYPESET_MINUS, "-")
        repaired = _respell(text, mark).cast(pl.Float64, strict=False)
        bad = repaired.is_null() & ~text.str.to_lowercase().is_in(list(MISSING))
        if bad.any():
            row = rows.filter(bad)[0]
            raise InputError(f"{place(row)}: {_complaint(cells[row])}")
        values = values.scatter(rows, repaired)
    return values.to_numpy()


def plain_numbers(cells: pl.Series) -> Floats:
    """Return a first look at cells as numbers, with either decimal mark: NaN where unreadable."""
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()


def refuse_fractions(positions: pl.Series, source: object) -> None:
    """Refuse positions that are not whole, as they are if points group their thousands."""
    if len(fractions := positions.filter(positions > positions.floor())):
        raise InputError(
            f"{source}: {fractions[0]:.3f} is no position; write whole bases, with no grouping"
        )


def _respell(text: pl.Series, mark: str | None) -> pl.Series:
    """Rewrite cells with a decimal point and no grouping; the undecidable stay as they are."""
    cell = pl.first()
    grouped = cell.str.contains(_GROUPED[mark or "."])
    ungrouped = cell.str.replace_all(rf"[^-+\d{mark or '.'}]", "")
    respelled = pl.when(grouped).then(ungrouped).otherwise(cell)
    if mark is None:
        respelled = pl.when(cell.str.contains(_AMBIGUOUS)).then(cell).otherwise(respelled)
    elif mark == ",":
        respelled = respelled.str.replace(",", ".", literal=True)
    return text.to_frame().select(respelled).to_series()


def _complaint(cell: str) -> str:
    if re.match(_AMBIGUOUS, cell):
        return (
            f"the comma in {cell!r} could mark decimals or thousands; "
            "save the file with decimal points and no grouping"
        )
    if re.match(_DECIMAL[","], cell):
        return f"{cell!r} has a decimal comma, but other numbers have points; use one of the two"
    return f"{cell[:40]!r} is not a number; correct it, or write NA if it is missing"
