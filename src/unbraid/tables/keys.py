"""The key that a sample sheet shares with a table: a column of each with the same names."""

from collections.abc import Sequence
from functools import reduce
from itertools import filterfalse, product

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded
from unbraid.io.text.numbers import text_columns
from unbraid.runtime.arrays import Integers
from unbraid.runtime.journal import listing
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.names import as_keys
from unbraid.tables.table import SampleTable

_SMALL = r"^(\d{1,3}(\.0)?|\d*\.\d*[1-9]\d*)$"


def _names_among(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Return the columns that say of themselves that they name the rows."""
    first = _first(columns)
    return [
        cells
        for cells in columns
        if ids.may_name(cells)
        and (
            ids.are_declared(cells, cells is first)
            or ids.is_index(cells)
            or (cells is first and cells.is_unique().all() and text_columns(cells, 1)[0])
        )
    ]


def has_names(sheet: Sequence[pl.Series], table: SampleTable, either: bool) -> bool:
    """Say whether a sheet, or `either` it or the table, has names that forbid matching by order."""
    is_named = either and bool(_names_among(table.labels))
    shared = (c for c in sheet if c.name in table.names and not words.is_measured(c.name))
    return (
        any(_names_among([cells]) for cells in sheet)
        or any(words.is_whole(cells) and cells.is_unique().all() for cells in shared)
        or (is_named and not any(map(ids.is_counter, table.labels)))
    )


def lists(key: pl.Series, cells: pl.Series) -> bool:
    """Say whether a sheet's column lists a table's cells, as it would not list measurements."""
    has_fractions = cells.str.contains(r"^-?\d*[.,]\d*[1-9]").any()
    is_shared_time = cells.name == key.name and words.TIME.fullmatch(folded(key.name))
    if (has_fractions or words.is_measured(cells.name)) and not is_shared_time:
        return False
    numbers = as_keys(key).cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    # Any small number is found in a long run of them.
    is_run = len(numbers) > len(cells) + 1 and np.ptp(numbers) < 2 * len(numbers)
    if (is_run and folded(cells.name) != folded(key.name)) or ids.is_counter(cells):
        return False
    return cells.is_unique().all() and n_found(key, cells) > 0.8 * len(cells)


def shared_key(
    source: str, columns: Sequence[pl.Series], table: SampleTable
) -> tuple[pl.Series, Integers] | None:
    """Return the likeliest key among a sheet's columns and each sample's row, if there is one."""
    own, theirs = _names_among(columns), _names_among(table.labels)
    # Row numbers cannot overrule names, and two counts of rows agree whatever the rows hold.
    both_named = all(any(not ids.is_index(c) for c in side) for side in (own, theirs))
    fits = []
    for key, label in product(columns, table.labels):
        is_bare = ids.is_index(key) or ids.is_index(label)
        if (is_bare and both_named) or (ids.is_counter(key) and ids.is_counter(label)):
            continue
        is_same, is_own = folded(key.name) == folded(label.name), any(key is c for c in own)
        is_likely = is_own or ids.is_counter(key) or (is_same and ids.may_name(key))
        names = label.filter(table.kept_samples)
        # Small numbers further along are measurements, unless they are just the table's.
        is_small = key is not _first(columns) and words.mostly(key, _SMALL)
        if not is_likely and (not ids.may_name(key) or (is_small and not lists(key, label))):
            continue
        count, is_first = n_found(key, names), label is table.labels[0]
        if 2 * count > len(names) or (is_own and is_first and not ids.is_counter(label)):
            rank = count, not is_bare, not ids.counts_rows(label), is_same, is_own, is_first
            fits.append((rank, key, names))
    suffices = any(names.is_unique().all() for _, _, names in fits)
    if not suffices and ((joint := _joint_key(source, columns, table)) or not fits):
        return joint
    best = max(rank for rank, _, _ in fits)
    (key, rows), *others = (
        (key, _rows(source, key, names, table.source)) for rank, key, names in fits if rank == best
    )
    if rivals := [rival.name for rival, its_rows in others if (its_rows != rows).any()]:
        raise InputError(
            f"{source}: {key.name} and {rivals[0]} both list the samples, in different orders; "
            "head the right one as the table's column of names is headed"
        )
    return key, rows


def _joint_key(
    source: str, columns: Sequence[pl.Series], table: SampleTable
) -> tuple[pl.Series, Integers] | None:
    """Match by all the columns that both have, such as subject and visit, if they tell an order."""
    kept, pairs = table.kept_samples, list[tuple[pl.Series, pl.Series]]()
    labels = [cells.filter(kept) for cells in table.labels if not ids.is_counter(cells)]
    for key in filterfalse(ids.is_counter, columns):
        if (k := next((k for k, c in enumerate(labels) if c.name == key.name), None)) is not None:
            pairs.append((key, labels.pop(k)))
        elif (k := table.names.index_of(key.name)) is not None:
            # A year or a day is read as a variable, but may be the key all the same.
            own, values = key.cast(pl.Float64, strict=False), pl.Series(table.dense([k])[:, 0])
            is_listed = 2 * values.is_in(own.implode()).sum() > len(values)
            if is_listed and (pairs or 2 * values.n_unique() > len(values)):
                pairs.append((own.cast(pl.String), values.cast(pl.String)))
    if not pairs:
        return None
    key, names = (
        reduce(lambda a, b: a + " " + b, map(as_keys, s)) for s in zip(*pairs, strict=True)
    )
    if len(key) == len(kept) and key.filter(kept).equals(names) and not names.is_unique().all():
        return None
    key = key.alias(" and ".join(own.name for own, _ in pairs if own.name))
    return key, _rows(source, key, names, table.source)


def _first(columns: Sequence[pl.Series]) -> pl.Series | None:
    return next((cells for cells in columns if not ids.is_index(cells)), None)


def n_found(key: pl.Series, names: pl.Series) -> int:
    """Count the names that a key lists."""
    return int(as_keys(names).is_in(as_keys(key).implode()).sum())


def _rows(source: str, key: pl.Series, names: pl.Series, table_source: str) -> Integers:
    """Return the one row that each name has, spelled exactly or else loosely."""
    is_exact = names.is_in(key.implode()).fill_null(False).all()
    listed, wanted = (key, names) if is_exact else (as_keys(key), as_keys(names))
    if len(absent := names.filter(~wanted.is_in(listed.implode()).fill_null(False))):
        raise InputError(
            f"{source}: has no row for the samples {listing(absent)} of {table_source} (its own "
            f"names are {listing(key, 2)}); add the rows, or correct the names"
        )
    is_used = listed.is_in(wanted.implode()).fill_null(False)
    for holder, labels in ((table_source, wanted), (source, listed.filter(is_used))):
        if len(repeated := labels.filter(~labels.is_first_distinct())):
            raise InputError(
                f"{holder}: sample names repeat ({listing(repeated)}), so they cannot be matched; "
                "make them unique"
            )
    return wanted.replace_strict(listed.filter(is_used), is_used.arg_true()).to_numpy()
