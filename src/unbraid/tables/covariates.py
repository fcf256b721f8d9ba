"""The columns of a matched sheet as numbers and categories."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded, heading_of, make_unique
from unbraid.io.text.numbers import MISSING, parse_numbers, text_columns
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import listing
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.names import loosely
from unbraid.tables.sheet import Sheet, open_sheet
from unbraid.tables.table import SampleTable


def column(sheet: Sheet, heading: str, flag: str) -> pl.Series:
    """Return the column that a flag names."""
    if (found := sheet.find(heading)) is None:
        raise InputError(
            f"{sheet.source}: no column is named {heading!r}; for {flag}, choose from "
            f"{listing((cells.name for cells in sheet.columns), 10)}"
        )
    return found


def only_column(sheet: Sheet, what: str, remedy: str) -> pl.Series:
    """Return the only column that is no id, or the one headed `what`."""
    others = [cells for cells in sheet.columns if not _is_id(cells)] or sheet.columns
    named = [cells for cells in others if folded(cells.name).startswith(what)]
    for candidates in (others, named, [cells for cells in named if folded(cells.name) == what]):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{sheet.source}: which of {listing(cells.name for cells in others)} is the {what}? "
        + remedy
    )


def quantity(sheet: Sheet, what: str) -> Floats:
    """Return the weights or the times."""
    return _numbers(sheet, only_column(sheet, what, f'Head that column "{what}"'))


def design(
    sheet: Sheet, chosen: Sequence[str] = (), categorical: Sequence[str] = ()
) -> dict[str, Floats]:
    """Return each covariate's columns: its numbers, or an indicator for each category."""
    coded = [heading_of(column(sheet, name, "--categorical")) for name in categorical]
    coded += sheet.categorical
    columns = [column(sheet, name, "--covariate-columns") for name in chosen]
    if not columns:
        columns = [cells for cells in sheet.columns if not _is_id(cells)] or list(sheet.columns)
        names = [cells.name for cells in sheet.columns if all(cells is not c for c in columns)]
        reason = "an id, not a covariate"
        journal.dropped(len(names), "column", reason, source=sheet.source, names=names)
    terms = {}
    for name, cells in zip(make_unique(list(map(heading_of, columns))), columns, strict=True):
        is_label = words.DESIGN.fullmatch(folded(name)) or words.heads_ids(name)
        if name in coded or (is_label and words.is_whole(cells)) or text_columns(cells, 1)[0]:
            terms[name] = _indicators(sheet, cells)
        elif len(found := cells.filter(text_columns(cells, len(cells)))):
            raise InputError(
                f"{sheet.source}: {name} mixes numbers with words such as {found[0]!r}; "
                "correct it, or name it in --categorical (categorical=)"
            )
        else:
            terms[name] = _numbers(sheet, cells)[:, None]
    described = (
        name if block.shape[1] == 1 else f"{name} ({block.shape[1]} categories)"
        for name, block in terms.items()
    )
    journal.note(f"{sheet.source}: adjusting for {listing(described, 10)}")
    return terms


def read_covariates(
    data: Any,
    people: pl.Series,
    source: str,
    *,
    families: pl.Series | None = None,
    columns: Sequence[str] = (),
    categorical: Sequence[str] = (),
    encoding: str | None = None,
) -> dict[str, Floats]:
    """Return the `design` for the `people` of the genotypes in `source`.

    The sheet may be PLINK's, which opens with FID and IID and may have no header.
    """
    sheet = open_sheet(data, "covariates", encoding)
    if len(sheet.columns) > 2 and sheet.columns[1].name in people and sheet.is_file:
        first, second, *rest = sheet.headed(False).columns
        sheet = replace(sheet, columns=[first.alias("FID"), second.alias("IID"), *rest])
    family, own = sheet.find("FID"), sheet.find("IID")
    if not (families is None or family is None or own is None or people.is_unique().all()):
        people = families + " " + people
        others = [cells for cells in sheet.columns if cells is not own]
        sheet = replace(sheet, columns=[(family + " " + own).alias("IID"), *others])
    sheet = replace(sheet, columns=[cells for cells in sheet.columns if cells is not family])
    no_variables, everyone = pl.DataFrame({"node": people[:0]}), np.ones(len(people), bool)
    table = SampleTable(source, None, people, no_variables, [people.alias("IID")], everyone)
    return design(sheet.matched(table), columns, categorical)


def _is_id(cells: pl.Series) -> bool:
    """Tell an id from a category, such as the patient whom several samples came from."""
    is_named = words.SAMPLE.fullmatch(folded(cells.name)) is not None
    # Short serial numbers may be the order of injection, unless the heading says otherwise.
    is_serial = words.mostly(cells, r"^\d{4}") or re.search(r"(?i)[\W_](no|nr)\W?$", cells.name)
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()[:, None]
    (is_like,), (may_be,) = ids.by_values([cells.name], numbers)
    is_serial = is_serial and (is_like or (may_be and (cells.is_sorted() or numbers[0] >= 1e6)))
    is_label = ids.are_declared(cells, is_named) or is_serial or ids.is_index(cells)
    is_label |= text_columns(cells, 1)[0]
    return folded(cells.name) == "fid" or bool(is_label and cells.is_unique().all())


def _numbers(sheet: Sheet, cells: pl.Series) -> Floats:
    def place(row: int) -> str:
        return f"{sheet.source}, sample {sheet.samples[row]}, column {cells.name}"

    values = parse_numbers(cells.alias(""), sheet.decimal_mark, place)
    _refuse_gaps(sheet, cells.name, np.isnan(values))
    if np.isinf(values).any():
        raise InputError(f"{place(int(np.isinf(values).argmax()))}: is infinite; correct it")
    return values


def categories(cells: pl.Series) -> pl.Series:
    """Return one label for all spellings of a category ("Male", "male."; 2, 2.0), or null."""
    labels = loosely(cells.alias(""))
    is_missing = labels.is_in(list(MISSING)).fill_null(False)
    labels = labels.set(is_missing, None).str.replace(r"\.0*$", "")
    # Only letter case tells AA from Aa and aa.
    are_genotypes = labels.n_unique() == 1 and re.fullmatch(r"(.)\1", labels[0] or "")
    return cells.alias("") if are_genotypes else labels


def _indicators(sheet: Sheet, cells: pl.Series) -> Floats:
    labels, name = categories(cells), cells.name
    _refuse_gaps(sheet, name, labels.is_null().to_numpy())
    codes = labels.rank("dense").to_numpy()
    if len(variants := cells.filter(cells.is_first_distinct() & ~labels.is_first_distinct())):
        journal.note(f"{sheet.source}: merged other spellings of {name}: {listing(variants)}")
    if codes.max() == len(codes):
        raise InputError(
            f"{sheet.source}: every sample has its own {name}, so it would explain everything; "
            "name the others with --covariate-columns (covariate_columns=)"
        )
    if len(lone := cells.filter(labels.is_unique())):
        journal.warn(
            f"{sheet.source}: only one sample each has the {name} {listing(lone)}, so it "
            "counts for nothing; check the spelling"
        )
    return np.asarray(codes[:, None] == np.arange(1, codes.max() + 1), np.float64)


def _refuse_gaps(sheet: Sheet, name: str, gaps: Mask) -> None:
    if gaps.any():
        raise InputError(
            f"{sheet.source}: {name} is missing for {listing(sheet.samples.filter(gaps))}; "
            "fill it in, or remove these samples from the table"
        )
