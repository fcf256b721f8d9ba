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


def has_replicates(times: Floats, in_first: Mask) -> bool:
    """Tell whether most samples are of a time at which both groups have more than one."""
    which = np.unique(times, return_inverse=True)[1]
    fewer = np.minimum(np.bincount(which, in_first), np.bincount(which, ~in_first))
    return bool(np.mean(fewer[which] > 1) > 0.5)


def is_nested(subjects: Integers, in_first: Mask) -> bool:
    """Tell whether no subject has samples in both groups."""
    return not np.isin(subjects[in_first], subjects[~in_first]).any()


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
