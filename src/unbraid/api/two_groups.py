"""The two groups of a loaded table, as `compare_networks` needs them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from unbraid.api.estimates import naming
from unbraid.api.samples import Samples
from unbraid.compare.evening import share_left, thinned
from unbraid.compare.groups import TwoGroups
from unbraid.compare.subjects import exchangeability_blocks, likely_subjects
from unbraid.errors import InputError
from unbraid.network.edges import name_ranks
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.journal import counted, dropped, listing, note


class Split(NamedTuple):
    """`groups` has the table's `columns` that vary in both: regulators first, then by name."""

    groups: TwoGroups
    levels: list[str]
    columns: Integers
    variables: pl.DataFrame
    subjects: str | None


def split_table(
    table: Samples,
    wanted: Sequence[str],
    scale: str,
    subjects: str | None,
    is_regulator: Mask,
    seed: int,
) -> Split:
    """Return the groups, or refuse those that cannot be compared."""
    levels = _two_levels(table.groups, wanted)
    in_first = np.asarray(table.groups) == levels[0]
    order = np.lexsort((name_ranks(table.names), ~is_regulator))
    values = table.values if table.gaps is None else np.where(table.gaps, np.nan, table.values)
    if table.gaps is not None:
        note("To compare the groups, gaps are evened out between them and filled within each")
    subjects = _subject_column(table, in_first, subjects)
    labels = table.group_sheet[subjects] if subjects else None
    blocks = exchangeability_blocks(labels, table.times, in_first)
    if blocks is None:
        raise InputError(
            "--time (time=): the samples of one series depend on each other, so shuffling them "
            "would make any two series differ; it takes several series in each group, named by "
            "--subjects, or independent replicates of both groups at the same times"
        )
    if subjects:
        note(f"Shuffling by {subjects}, which has {blocks.max() + 1:,} values (--subjects)")
    elif table.times is not None:
        note("Shuffling among the samples of each time, taken for independent replicates")
    two = TwoGroups.of(
        values[:, order],
        in_first,
        scale,
        table.covariates,
        table.weights,
        table.times,
        blocks,
        seed,
    )
    with naming(table):
        two, varies = two.comparable(levels, is_regulator[order])
    constant = table.names.gather(order[~varies])
    dropped(len(constant), "variable", "constant in a group", source=table.source, names=constant)
    variables = table.variables.filter(~table.names.is_in(constant.implode()))
    return Split(two, levels, order[varies], variables, subjects)


def _two_levels(labels: pl.Series | None, wanted: Sequence[str]) -> list[str]:
    if labels is None:
        raise InputError("--groups (groups=) is needed: a sheet that gives each sample's group")
    found = labels.unique().sort().to_list()
    if len(found) != 2:
        remedy = "choose two with --levels (levels=)" if len(found) > 2 else "it takes two"
        raise InputError(
            f"--groups: the samples are in {counted(len(found), 'group')} ({listing(found)}); "
            f"{remedy}"
        )
    if "both" in found:
        raise InputError(
            "--groups: `both` marks the edges that the groups share; rename that group"
        )
    return list(wanted or found)


def thin_counts(seed: int, kept: dict[str, float], counts: Floats, labels: pl.Series) -> Floats:
    """Return the counts thinned, and note in `kept` each group's share of reads that is left."""
    levels = _two_levels(labels, ())
    fewer = thinned(counts, (labels == levels[0]).to_numpy(), np.random.default_rng(seed))
    for level in levels:
        kept[level] = share_left(counts, fewer, (labels == level).to_numpy())
    shares = " and ".join(f"{share:.0%} of those of {level}" for level, share in kept.items())
    note(
        f"Thinned the reads until both groups have the same depth and abundances, leaving {shares}"
    )
    return fewer


def _subject_column(table: Samples, in_first: Mask, asked: str | None) -> str | None:
    sheet = table.group_sheet
    if asked in sheet.columns:
        return asked
    if asked is not None:
        if str(asked).lower() == "none":
            return None
        raise InputError(
            f"--subjects (subjects={asked!r}) must be none or another column of the sheet of "
            f"groups ({listing(sheet.columns, 10) or 'it has none'})"
        )
    found, too_few = likely_subjects(sheet, in_first)
    if doubtful := [name for name in too_few if name not in table.covariate_names]:
        raise InputError(
            f"--groups: each group has its own few values of {listing(doubtful)}, whose effects "
            "would pass for the groups'; adjust for them with --covariates, shuffle by them with "
            "--subjects NAME, or give --subjects none if they have no effect"
        )
    return found
