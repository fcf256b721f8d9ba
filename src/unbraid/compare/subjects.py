"""Samples that come from one animal, plot or person, and so must be shuffled together."""

import numpy as np
import polars as pl

from unbraid.runtime.arrays import Floats, Integers, Mask

LEAST_SUBJECTS = 5
"""In each group. With fewer there are too few ways to deal them out for a p-value of 0.01."""


def numbered_subjects(labels: pl.Series) -> Integers:
    """Number the subjects from 0. A sample with no label is a subject of its own."""
    numbers = labels.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    numbers = np.where(numbers > 0, numbers, -np.arange(len(numbers)))
    return np.unique(numbers, return_inverse=True)[1]


def likely_subjects(sheet: pl.DataFrame, in_first: Mask) -> tuple[str | None, list[str]]:
    """Return the column of the largest clusters that are many enough to shuffle.

    Failing that, return the columns with too few.
    """
    nested = nested_columns(sheet, in_first)
    enough = [name for name, count in nested.items() if count >= LEAST_SUBJECTS]
    return (min(enough, key=nested.__getitem__), []) if enough else (None, list(nested))


def exchangeability_blocks(
    subjects: pl.Series | None, times: Floats | None, in_first: Mask
) -> Integers | None:
    """Return what `TwoGroups` takes for subjects, or None if no shuffle is valid.

    Over time, that is whole series, or else the replicates of each time among themselves.
    """
    if subjects is not None:
        blocks = numbered_subjects(subjects)
        return blocks if times is None or is_nested(blocks, in_first) else None
    if times is None:
        return np.arange(len(in_first))
    blocks = np.unique(times, return_inverse=True)[1]
    fewer = np.minimum(np.bincount(blocks, in_first), np.bincount(blocks, ~in_first))
    return blocks if np.mean(fewer[blocks] > 1) > 0.5 else None


def is_nested(subjects: Integers, in_first: Mask) -> bool:
    """Tell whether no subject has samples in both groups."""
    return bool(in_one_group(subjects, in_first).all())


def in_one_group(subjects: Integers, in_first: Mask) -> Mask:
    """Tell for each subject whether all its samples are in the same group."""
    n_first = np.bincount(subjects, in_first)
    return np.asarray((n_first == 0) | (n_first == np.bincount(subjects)))


def nested_columns(sheet: pl.DataFrame, in_first: Mask) -> dict[str, int]:
    """Return the columns that split each group into clusters, with the lesser number of those.

    Values that repeat, yet never in both groups, come from the design and not from chance.
    """
    found = {}
    for column in sheet:
        subjects = numbered_subjects(column)
        counts = [len(np.unique(subjects[own])) for own in (in_first, ~in_first)]
        is_repeated = np.bincount(subjects)[subjects] > 1
        if is_nested(subjects, in_first) and min(counts) > 1 and is_repeated.mean() > 0.5:
            found[column.name] = min(counts)
    return found
