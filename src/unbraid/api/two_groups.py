"""The two groups of a loaded table, as `compare_networks` needs them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from unbraid.api.samples import Samples
from unbraid.compare.evening import thinned
from unbraid.compare.groups import LEAST_DF, TwoGroups
from unbraid.compare.subjects import likely_subjects, shuffling_units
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
    units = shuffling_units(labels, table.times, in_first)
    if units is None:
        raise InputError(
            "--time (time=): the samples of one series depend on each other, so shuffling them "
            "would make any two series differ; it takes several series in each group, named by "
            "--subjects, or independent replicates of both groups at the same times"
        )
    if subjects:
        note(f"Shuffling by {subjects}, which has {units.max() + 1:,} values (--subjects)")
    elif table.times is not None:
        note("Shuffling among the samples of each time, taken for independent replicates")
    two = TwoGroups.of(
        values[:, order], in_first, scale, table.covariates, table.weights, table.times, units, seed
    )
    for level, group in zip(levels, two.split(in_first), strict=True):
        if group.df < LEAST_DF - 1e-9:
            raise InputError(
                f"{table.source}: {level} has {counted(len(group.columns), 'sample')}; a group "
                f"needs {LEAST_DF + 1}, and one more for each covariate term"
            )
    varies = two.varying
    constant = table.names.gather(order[~varies])
    dropped(len(constant), "variable", "constant in a group", source=table.source, names=constant)
    variables = table.variables.filter(~table.names.is_in(constant.implode()))
    if is_regulator.any() and not is_regulator[order[varies]].any():
        raise InputError(f"{table.source}: no regulator varies in both groups")
    if len(variables) < 2:
        raise InputError(f"{table.source}: fewer than two variables vary in both groups")
    two = replace(two, values=two.values.compress(varies, axis=1))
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
        own = (labels == level).to_numpy()
        kept[level] = np.nansum(fewer[own]) / max(np.nansum(counts[own]), 1)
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
