"""Tell a column of names from one of data, even if the names are numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.io.text.headings import folded
from unbraid.runtime.arrays import Floats, Mask
from unbraid.tables import vocabulary as words

_FEWEST_ROWS, _MANY_ALIKE = 8, 10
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
    heading, plain, heads_names = cells.name, folded(cells.name), words.heads_names(cells.name)
    # UK Biobank gives negative ids to the few who have withdrawn.
    if plain and cells.str.contains(r"^-\d*\.\d*[1-9]" if plain == "eid" else r"^-\d").any():
        return False
    if is_first and heads_names and not words.is_measured(heading) and plain != "number":
        return plain not in ("index", *_MAY_COUNT_ROWS) or is_index(cells)
    # Further along, NAME may be one more gene.
    heads_ids = words.heads_ids(heading) and heading not in ("NAME", "GENE")
    if not words.is_whole(cells.str.strip_prefix("-")):
        return heads_ids and heads_names and cells.is_unique().all()
    may_count = heads_names or (len(cells) >= _FEWEST_ROWS and not words.is_measured(heading))
    is_padded = cells.str.contains(r"^0\d").any()
    return heads_ids or is_padded or (is_first and may_count and counts_rows(cells))


def by_values(headings: Sequence[str], numbers: Floats) -> tuple[Mask, Mask]:
    """Mark the columns whose numbers look handed out as ids, and those with one sign of it.

    Ids are whole and distinct. They lie too close together to lack ties by chance or, unlike the
    other columns, they are long and evenly spread. Away from the ends, chance has many more tries.
    """
    n, width = numbers.shape
    is_dense, is_long, may_be = np.zeros((3, width), bool)
    is_inner = np.arange(width) % max(width - 1, 1) > 0
    found = np.flatnonzero(are_distinct(numbers) & (n >= _FEWEST_ROWS)).tolist()
    levels = np.log1p(numbers[:, found]).mean(axis=0)
    are_numbered = np.array([any(map(str.isdigit, headings[k])) for k in range(width)], bool)
    for k, level in zip(found, levels, strict=True):
        own = numbers[:, k]
        # A measurement of many digits is rounded.
        if words.is_measured(headings[k]) or np.mean(own % 10 == 0) > 0.5:
            continue
        steps = np.diff(np.sort(own))
        is_dense[k] = steps.mean() < 1.2 or n > (30 if is_inner[k] else 15) * np.median(steps)
        are_alike = (abs(levels - level) < np.log(100)) & (are_numbered[found] == are_numbered[k])
        if are_alike.sum() - 1 <= (0 if is_inner[k] else min(width / 3, _MANY_ALIKE)):
            # The log odds of an even spread, against a normal or log-normal curve.
            spread = min(own.std(), np.log1p(own).std() * np.exp(level))
            odds = n * np.log(4.13 * spread / np.ptp(own))
            has_one_length = len(set(np.log10(own + 0.5) // 1)) == 1
            is_long[k] = has_one_length and own[0] >= 1e6 and odds > 0
            is_serial = not k and has_one_length and (own[0] >= 1e6 or (np.diff(own) > 0).all())
            may_be[k] = is_serial or (odds > (8 if k else 0) and not are_numbered[k])
    # Several dense columns are ranks.
    is_dense &= is_dense.sum() <= np.where(is_inner, 1, max(1, width / 3))
    return (is_dense | is_long) & ~(is_inner & (are_numbered | (n < 2 * _FEWEST_ROWS))), may_be


def are_distinct(numbers: Floats) -> Mask:
    """Mark the columns of whole numbers, 0 or more, in which none repeats."""
    marked = ((numbers >= 0) & (numbers < 1e19) & (numbers == np.floor(numbers))).all(axis=0)
    marked[marked] = np.diff(np.sort(numbers[:, marked], axis=0), axis=0).all(axis=0)
    return np.asarray(marked)
