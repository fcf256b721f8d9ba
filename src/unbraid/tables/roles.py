"""Give each column of a file or frame its role, from the headings and the first rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded, under
from unbraid.io.text.numbers import MISSING
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.formats import PLAIN, Format
from unbraid.tables.keys import lists
from unbraid.tables.options import TableOptions
from unbraid.tables.orientation import side_by_names
from unbraid.tables.table import Grid

_COLUMNS_AT_THE_EDGE = 6
_MOST_LABELS = 200
TRUTH_VALUES = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}


@dataclass(frozen=True)
class Head:
    """The top of a table. `column` returns a column's first cells as text."""

    source: str
    header: Sequence[str]
    is_text: Mask
    column: Callable[[int], pl.Series]
    format: Format = PLAIN


@dataclass(frozen=True)
class Roles:
    """The positions of the columns of labels and of values, and the grid that they will fill."""

    header: Sequence[str]
    labels: Sequence[int]
    values: Integers
    has_codes: bool
    empty: Grid

    def grid(self, values: Floats, text: Callable[[int], pl.Series]) -> Grid:
        """Return the table, given its values and a way to get a column as text."""
        labels = [under(self.header[k], text(k)) for k in self.labels]
        return replace(self.empty, values=values, row_labels=labels)


def find_roles(head: Head, options: TableOptions, keys: Sequence[pl.Series] = ()) -> Roles:
    """Return the roles. `keys` are the columns of the sample sheets, which may name the rows."""
    header, known = head.header, head.format
    if known.remedy:
        raise InputError(f"{head.source}: is {known.name}; {known.remedy}")
    if unknown := [name for name in options.annotations if name not in (*header, "none")]:
        raise InputError(f"{head.source}: no column is named {unknown[0]!r}; correct --annotations")
    headings = pl.Series(values=header, dtype=pl.String)
    headed = partial(words.headed, headings)
    is_code = _coded_values(head)
    is_label = (head.is_text & ~is_code) | headings.is_in(list(options.annotations)).to_numpy()
    is_label |= headed(known.annotations) | headed(known.names)
    likely = headed("|".join(["(e?|..+)id", *(pl.escape_regex(folded(key.name)) for key in keys)]))
    cells = _with_ids_marked(head, is_label, likely, keys)
    names = max(np.flatnonzero(headed(known.names)).tolist(), default=_name_column(cells, keys))
    if "none" not in options.annotations and (names is None or ids.is_counter(cells[names])):
        first = np.flatnonzero(~is_label)[:_COLUMNS_AT_THE_EDGE].tolist()
        ids.refuse_likely(head.source, [under(header[k], head.column(k)) for k in first])
    if known.data:
        headings = _sample_names(header, known.data, is_label)
        is_label |= headings.is_null().to_numpy()
    rows = None if names is None or ids.is_counter(cells[names]) else cells[names]
    if not (side := options.samples or known.samples):
        # After the numbers, a plain "gene" may be the one knocked out in each sample.
        is_mute = rows is not None and not is_label[:names].all() and folded(rows.name) == "gene"
        others = [column.name for k, column in cells.items() if k != names]
        own = rows.alias("") if rows is not None and is_mute else rows
        side = side_by_names(own, headings.filter(~is_label), others, keys)
    if side != "columns":
        # In the midst of a wide table, "run" and "arm" are genes.
        reach = _COLUMNS_AT_THE_EDGE if words.are_symbols(headings.drop_nulls()) else 50
        place = np.cumsum(~is_label)
        for k in np.flatnonzero(headed(words.DESIGN.pattern)).tolist():
            is_outer = min(place[k] - 1, place[-1] - place[k]) < reach
            is_label[k] |= is_outer and words.is_whole(head.column(k))
    else:
        is_label |= headed(words.OF_VARIABLES.pattern)
        if not known.holds and rows is not None and words.COUNTED.fullmatch(folded(rows.name)):
            known = replace(known, holds="abundances")
    labels = sorted(np.flatnonzero(is_label).tolist(), key=lambda k: k != names)
    values = np.flatnonzero(~is_label)
    empty = Grid(None, (), [headings.gather(values)], rows is not None, side, known)
    return Roles(header, labels, values, bool(is_code.any()), empty)


def _coded_values(head: Head) -> Mask:
    """Mark true and false, if they outnumber the columns of numbers.

    Beside more numbers they describe the rows, as `smoker` or `significant` does.
    """
    marked, n_numbers = np.zeros_like(head.is_text), np.count_nonzero(~head.is_text)
    if head.is_text.sum() > n_numbers:
        for k in np.flatnonzero(head.is_text).tolist():
            cells = set(head.column(k).drop_nulls().str.to_lowercase()) - MISSING
            marked[k] = cells <= TRUTH_VALUES.keys()
    return np.asarray(marked & (marked.sum() > n_numbers))


def _with_ids_marked(
    head: Head, is_label: Mask, likely: Mask, keys: Sequence[pl.Series]
) -> dict[int, pl.Series]:
    """Mark the ids that are numbers as labels too, and return the labels' cells by position.

    They are sought at the edges, and among the columns whose headings make them `likely`.
    """
    positions = range(len(head.header))
    edges = (*positions[:_COLUMNS_AT_THE_EDGE], *positions[-_COLUMNS_AT_THE_EDGE:])
    near = sorted({*edges, *np.flatnonzero(is_label | likely)[:_MOST_LABELS].tolist()})
    cells = {k: under(head.header[k], head.column(k)) for k in near}
    first = int(not head.header[0] and ids.is_counter(cells[0]))
    for k, column in cells.items():
        is_label[k] |= ids.are_declared(column, k <= first or not any(head.header[: k + 1]))
    for k, beside in ((first, first + 1), (positions[-1], positions[-1] - 1)):
        if beside in cells and not is_label[k]:
            is_alike = words.mostly(cells[beside], r"^\d{5}") or ids.are_serial(cells[beside])
            is_label[k] = not is_alike and ids.are_serial(cells[k])
    if not any(lists(key, cells[k], True) for key in keys for k in near if is_label[k]):
        # A sheet's key may have any heading if it is first or long, and otherwise has the sheet's.
        numbers = [k for k in near if not is_label[k]]
        free = {*numbers[:1], *(k for k in numbers if words.mostly(cells[k], r"^\d{4}"))}
        shared = (k for k in numbers if any(lists(key, cells[k], k in free) for key in keys))
        is_label[list(islice(shared, 1))] = True
    return {k: column for k, column in cells.items() if is_label[k]}


def _name_column(labels: dict[int, pl.Series], keys: Sequence[pl.Series]) -> int | None:
    """Return the column that best names the rows. Row numbers do so only if nothing else does."""
    named = [k for k, cells in labels.items() if not ids.is_index(cells)]
    corner = [k for k in named[:1] if all(j in labels for j in range(k))]
    unique = [k for k in named if labels[k].is_unique().all() and not labels[k].has_nulls()]
    headed = [k for k in (*corner, *unique) if words.heads_names(labels[k].name)]
    shared = [k for k in unique if any(lists(key, labels[k], True) for key in keys)]
    return next(iter([*headed, *shared, *unique, *({0} & labels.keys())]), None)


def _sample_names(header: Sequence[str], patterns: Sequence[str], is_label: Mask) -> pl.Series:
    """Return the sample that each heading stands for, or null."""
    for pattern in patterns:
        found = [re.fullmatch(pattern, heading, re.IGNORECASE) for heading in header]
        if any(match and not label for match, label in zip(found, is_label, strict=True)):
            break
    return pl.Series(values=[match[1] if match else None for match in found], dtype=pl.String)
