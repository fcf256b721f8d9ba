"""Tell a column of names from one of data, even if the names are numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded
from unbraid.runtime.arrays import Floats
from unbraid.tables import vocabulary as words

_FEWEST_ROWS = 8
_MAY_COUNT_ROWS = ("no", "nr", "number")


def is_index(cells: pl.Series) -> bool:
    """Say whether a column holds the row numbers of R or pandas, perhaps filtered or sorted."""
    heading = folded(cells.name)
    is_bare = words.UNNAMED.fullmatch(heading) or heading in ("index", *_MAY_COUNT_ROWS)
    return bool(is_bare) and words.is_whole(cells) and cells.is_unique().all()


def counts_rows(cells: pl.Series) -> bool:
    """Say whether cells run 0, 1, 2 or 1, 2, 3."""
    numbers = cells.cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers[0] in (0, 1) and (numbers.diff()[1:] == 1).all()


def is_counter(cells: pl.Series) -> bool:
    """Say whether a column merely counts the rows, and so names nothing."""
    return folded(cells.name) not in _MAY_COUNT_ROWS and is_index(cells) and counts_rows(cells)


def may_name(cells: pl.Series) -> bool:
    """Tell names from categories, and from numbers that merely count the rows."""
    return 2 * cells.n_unique() > len(cells) and not is_counter(cells)


def are_declared(cells: pl.Series, is_first: bool = False) -> bool:
    """Say whether the heading, or the way the numbers are written, marks a column as names."""
    heading, plain = cells.name, folded(cells.name)
    if plain and cells.str.contains(r"^-\d").any():
        return False
    heads_names = words.heads_names(heading)
    if is_first and heads_names and not words.is_measured(heading) and plain != "number":
        return plain not in ("index", *_MAY_COUNT_ROWS) or is_index(cells)
    if not words.is_whole(cells):
        return words.heads_ids(heading) and heads_names and cells.is_unique().all()
    if words.heads_ids(heading) or cells.str.contains(r"^0\d").any():
        return True
    return is_first and (heads_names or len(cells) >= _FEWEST_ROWS) and counts_rows(cells)


def are_serial(cells: pl.Series) -> bool:
    """Say whether numbers were handed out: too close to lack ties by chance, or of one length."""
    if (numbers := _distinct_numbers(cells)) is None:
        return False
    n, steps = len(numbers), np.diff(np.sort(numbers))
    is_even = len(set(np.log10(numbers + 0.5) // 1)) == 1
    is_dense = steps.mean() < 1.2 or n > 15 * np.median(steps)
    return bool(is_dense or (is_even and ((np.diff(numbers) > 0).all() or numbers[0] >= 1e6)))


def refuse_likely(source: str, columns: Sequence[pl.Series]) -> None:
    """Refuse a first column that is distinct and evenly spread, as ids are, beside few such."""
    if not columns or (numbers := _distinct_numbers(columns[0])) is None:
        return
    name, logs = columns[0].name, np.log1p(numbers)
    # The range fits better than a normal or log-normal curve of this spread.
    is_flat = np.ptp(numbers) < 4.13 * min(numbers.std(), logs.std() * np.exp(logs.mean()))
    others = [own for cells in columns[1:] if (own := _distinct_numbers(cells)) is not None]
    n_alike = sum(abs(np.log1p(own).mean() - logs.mean()) < np.log(100) for own in others)
    if is_flat and not any(map(str.isdigit, name)) and 2 * n_alike < len(columns):
        raise InputError(
            f"{source}: its column {name} could hold ids or a measurement; add "
            f"--annotations '{name}' if they are ids, or --annotations none (annotations=)"
        )


def _distinct_numbers(cells: pl.Series) -> Floats | None:
    """Return a column's values if they could be ids: whole, distinct and of no known quantity."""
    if len(cells) < _FEWEST_ROWS or cells.has_nulls() or not words.is_whole(cells):
        return None
    numbers = cells.cast(pl.Float64).to_numpy()
    # A measurement of many digits is rounded.
    is_measured = words.is_measured(cells.name) or np.mean(numbers % 10 == 0) > 0.5
    return None if is_measured or len(np.unique(numbers)) < len(numbers) else numbers
