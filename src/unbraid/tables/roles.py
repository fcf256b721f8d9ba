"""Give each column of a file or frame its role, from the headings and the first rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded, under
from unbraid.io.text.numbers import MISSING
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.tables import ids
from unbraid.tables import vocabulary as words
from unbraid.tables.formats import PLAIN, Format
from unbraid.tables.keys import lists
from unbraid.tables.matrix import refuse_same_names
from unbraid.tables.options import TableOptions
from unbraid.tables.orientation import side_by_hints, side_by_names
from unbraid.tables.table import Grid

_COLUMNS_AT_THE_EDGE = 6
_MOST_COLUMNS = 300
TRUTH_VALUES = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}


@dataclass(frozen=True)
class Head:
    """The top of a table. `column` returns one column as text, and `numbers` several."""

    source: str
    header: Sequence[str]
    is_text: Mask
    column: Callable[[int], pl.Series]
    numbers: Callable[[Integers], Floats]
    format: Format = PLAIN

    def some_numbers(self, among: Mask) -> tuple[Integers, Floats]:
        """Return the first and the last of the marked columns, with their positions."""
        positions = np.flatnonzero(among)
        positions = np.union1d(positions[: _MOST_COLUMNS // 2], positions[-_MOST_COLUMNS // 2 :])
        return positions, self.numbers(positions)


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
    headings = pl.Series(values=header, dtype=pl.String)
    headed = partial(words.headed, headings)
    _refuse_other_tables(head, headings, options)
    if unknown := [name for name in options.annotations if name not in (*header, "none")]:
        raise InputError(f"{head.source}: no column is named {unknown[0]!r}; correct --annotations")
    is_code = _coded_values(head)
    is_label = (head.is_text & ~is_code) | headings.is_in(list(options.annotations)).to_numpy()
    is_label |= headed(known.annotations) | headed(known.names)
    if known.data:
        headings = _sample_names(header, known.data, is_label)
        is_label |= headings.is_null().to_numpy()
    cells, guessed, unsure = _with_ids_marked(head, is_label, keys, options.annotations)
    names = max(np.flatnonzero(headed(known.names)).tolist(), default=_name_column(cells, keys))
    rows = None if names is None else under(header[names], head.column(names))
    rows = None if rows is None or ids.is_counter(rows) else rows
    is_about = headed(words.OF_VARIABLES.pattern)
    if not (side := options.samples or known.samples):
        # After the numbers, a plain "gene" may be the one knocked out in each sample.
        is_mute = rows is not None and not is_label[:names].all() and folded(rows.name) == "gene"
        others = [column.name for k, column in cells.items() if k != names]
        own = rows.alias("") if rows is not None and is_mute else rows
        side = side_by_names(own, headings.filter(~is_label), others, keys)
        if not side and not is_label.all():
            is_value = ~is_label & ~(is_about & (2 * is_about[~is_label].mean() < 1))
            side = side_by_hints(own, headings.filter(is_value), head.some_numbers(is_value)[1])
            if side := None if is_mute and side == "rows" else side:
                journal.note(f"{head.source}: no name settles it, but the table fits {side}")
    # Ranks look like ids too, but no sample does.
    if doubtful := guessed * (side == "rows") + unsure * (rows is None):
        raise InputError(
            f"{head.source}: its column {doubtful[0]} could hold ids or a measurement; add "
            f"--annotations '{doubtful[0]}' if they are ids, or --annotations none (annotations=)"
        )
    if side == "columns":
        is_label |= is_about | _are_other_quantities(headings, is_label | is_about)
        if not known.holds and rows is not None and words.COUNTED.fullmatch(folded(rows.name)):
            known = replace(known, holds="abundances")
    else:
        place, are_genes = np.cumsum(~is_label), words.are_symbols(headings.drop_nulls())
        for k in np.flatnonzero(headed(words.DESIGN.pattern)).tolist():
            # RUN and Arm may be genes, unless they hold a few codes or stand among fractions.
            are_codes = (own := head.column(k)).is_duplicated().all() and "0" not in own
            may_be_gene = are_genes and len(header[k]) <= 4 and not are_codes
            if min(place[k] - 1, place[-1] - place[k]) < 50 and words.is_whole(own):
                is_label[k] |= not may_be_gene or (head.some_numbers(~is_label)[1] % 1 > 0).any()
    labels = sorted(np.flatnonzero(is_label).tolist(), key=lambda k: k != names)
    values = np.flatnonzero(~is_label)
    empty = Grid(None, (), [headings.gather(values)], rows is not None, side, known)
    return Roles(header, labels, values, bool(is_code.any()), empty)


def _refuse_other_tables(head: Head, headings: pl.Series, options: TableOptions) -> None:
    """Refuse what is no table of samples by variables, before its cells are found at fault."""
    if head.format.remedy:
        raise InputError(f"{head.source}: is {head.format.name}; {head.format.remedy}")
    labels = (head.column(k) for k in np.flatnonzero(head.is_text[:2]).tolist())
    refuse_same_names(head.source, headings, labels)
    is_sample, is_variable, is_value = (words.headed(headings, x) for x in words.LONG_TABLE)
    is_long = is_sample.any() and (is_variable & head.is_text).any() and is_value.any()
    if is_long and not (options.samples or head.column(int(is_sample.argmax())).is_unique().all()):
        raise InputError(
            f"{head.source}: has a row for each sample and variable; pivot it to one column for "
            "each variable, or add --samples rows if each row is a sample"
        )


def _are_other_quantities(headings: pl.Series, is_label: Mask) -> Mask:
    """Where each sample has several columns, as `a_count` and `a_TPM`, mark all but the best."""
    word = rf"(?i)(?:^|[\W_])({'|'.join(words.QUANTITIES)})s?(?:$|[\W_])"
    found = headings.str.extract(word).str.to_lowercase()
    kinds = [found.eq_missing(kind).to_numpy() & ~is_label for kind in words.QUANTITIES]
    kinds = [marked for marked in kinds if marked.sum() >= 3]
    return np.asarray(np.any([np.zeros_like(is_label), *kinds[1:]], axis=0))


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
    head: Head, is_label: Mask, keys: Sequence[pl.Series], annotations: Sequence[str]
) -> tuple[dict[int, pl.Series], list[str], list[str]]:
    """Mark numeric ids as labels. Return the labels, the headings guessed and those in doubt."""
    header, column = head.header, cache(lambda k: under(head.header[k], head.column(int(k))))
    usual = ["(e?|..+)id|.{3,}no|mrn|seqn|barcode", *(re.escape(folded(key.name)) for key in keys)]
    likely = words.headed(pl.Series(values=header, dtype=pl.String), "|".join(usual))
    likely[:_COLUMNS_AT_THE_EDGE] = likely[-_COLUMNS_AT_THE_EDGE:] = True
    near = np.flatnonzero(likely & ~is_label)[:_MOST_COLUMNS]
    first = int(not header[0] and ids.is_counter(column(0)))
    for k in near:
        is_label[k] = ids.are_declared(column(k), k <= first or not any(header[: k + 1]))
    rest, values = head.some_numbers(~is_label)
    marks = ids.by_values([header[k] for k in rest], values)
    is_like, may_be = (own & ("none" not in annotations) for own in marks)
    is_label[rest] = is_like
    if keys and not any(_is_key(column(k), keys) for k in np.flatnonzero(is_label)):
        others = np.union1d(near, rest[ids.are_distinct(values)])
        is_label[list(islice((k for k in others if _is_key(column(k), keys)), 1))] = True
    labels = {k: column(k) for k in np.flatnonzero(is_label)[:_MOST_COLUMNS].tolist()}
    if first in rest[is_like]:
        journal.note(f"{head.source}: {header[first]} holds ids; --annotations none makes it data")
    guessed = [header[k] for k in rest[is_like] if k > first and not _is_key(column(k), keys)]
    return labels, guessed, [header[k] for k in rest[may_be] if not is_label[k]]


def _is_key(cells: pl.Series, keys: Sequence[pl.Series]) -> bool:
    return any(lists(key, cells) for key in keys)


def _name_column(labels: dict[int, pl.Series], keys: Sequence[pl.Series]) -> int | None:
    """Return the column that best names the rows. Row numbers do so only if nothing else does."""
    named = [k for k, cells in labels.items() if not ids.is_index(cells)]
    corner = [k for k in named[:1] if all(j in labels for j in range(k))]
    unique = [k for k in named if labels[k].is_unique().all() and not labels[k].has_nulls()]
    headed = [k for k in (*corner, *unique) if words.heads_names(labels[k].name)]
    shared = [k for k in unique if _is_key(labels[k], keys)]
    return next(iter([*headed, *shared, *unique, *({0} & labels.keys())]), None)


def _sample_names(header: Sequence[str], patterns: Sequence[str], is_label: Mask) -> pl.Series:
    """Return the sample that each heading stands for, or null."""
    for pattern in patterns:
        found = [re.fullmatch(pattern, heading, re.IGNORECASE) for heading in header]
        if any(match and not label for match, label in zip(found, is_label, strict=True)):
            break
    return pl.Series(values=[match[1] if match else None for match in found], dtype=pl.String)
