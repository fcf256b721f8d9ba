"""The steps between a table as read and the values that a method sees."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from unbraid.errors import InputError
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import counted
from unbraid.stats.standardise import normal_scores
from unbraid.tables import counts
from unbraid.tables.options import TableOptions
from unbraid.tables.table import SampleTable

RELATIVE = ("logcpm", "clr")
"""The transforms that measure each variable against its sample's whole."""
MOST_MISSING = 0.5
LEAST_DEPTH = 0.02
"""The share of the median sample's reads below which a sample has almost none."""
_CELLS_IN_A_BLOCK = 1 << 21


def require_size(table: SampleTable) -> SampleTable:
    """Refuse a table in which too little is left for a correlation to mean anything."""
    n_samples, n_variables = table.values.shape
    if n_samples < 3 or n_variables < 2:
        raise InputError(
            f"{table.source}: {counted(n_samples, 'sample')} and "
            f"{counted(n_variables, 'variable')} are left, but at least 3 and 2 are needed; "
            "check --samples and the filters"
        )
    return table


def without_empty(table: SampleTable, missing: str | None) -> SampleTable:
    """Drop what is wholly or mostly empty, or refuse the gaps if that was asked for."""
    if np.isfinite(table.stored).all():
        return table
    if np.isinf(table.values).any():
        raise InputError(f"{_cells(table, np.isinf, 'infinite')}; write NA or a number instead")
    gaps = np.isnan(table.values)
    table = table.without_variables(gaps.all(axis=0), "wholly empty")
    table = require_size(table.without_samples(gaps.all(axis=1), "wholly empty"))
    if missing is None and counts.are_blanks_zeros(table):
        journal.note(
            f"{table.source}: its counts go down to 1 but never to 0, so its empty cells are "
            "zeros; --missing impute takes them for gaps"
        )
        return replace(table, values=np.nan_to_num(table.values))
    gaps = np.isnan(table.values)
    if missing == "refuse" and gaps.any():
        raise InputError(
            f"{_cells(table, np.isnan, 'missing')}; add --missing impute (missing='impute'), "
            "or --blank-zero if an empty cell means 0"
        )
    # Nearly empty samples go first, so that their gaps are not held against every variable.
    table = table.without_samples(gaps.mean(axis=1) > max(0.8, 2 * gaps.mean()), "nearly empty")
    n_seen = np.count_nonzero(~np.isnan(table.values), axis=0)
    is_sparse = n_seen < max(3, (1 - MOST_MISSING) * len(table.values))
    return require_size(table.without_variables(is_sparse, f"over {MOST_MISSING:.0%} missing"))


def _cells(table: SampleTable, test: Callable[[Floats], Mask], state: str) -> str:
    rows, columns = np.nonzero(test(table.dense()))
    first = f"{table.names[int(columns[0])]} in sample {table.sample_names[int(rows[0])]}"
    count = counted(len(rows), f"{state} value")
    return f"{table.source}: has {count} ({first}{', ...' * (len(rows) > 1)})"


def choose_transform(table: SampleTable, verdict: counts.Verdict, asked: str | None) -> str:
    """Return the transform to apply. By default there is one only on firm evidence."""
    source, has_negatives = table.source, table.has_negatives
    if asked in ("log2", *RELATIVE) and has_negatives:
        raise InputError(
            f"{_cells(table, lambda x: x < 0, 'negative')}, so {asked} does not apply; "
            "if they are logarithms already, use --transform none"
        )
    if asked:
        return asked
    if table.format.holds == "intensities" and not has_negatives and np.nanmax(table.stored) > 100:
        journal.note(
            f"{source}: holds intensities, so they are logged; --transform chooses otherwise"
        )
        return "log2"
    if verdict == "counts":
        journal.note(
            f"{source}: holds counts, so they are transformed to log2 counts per million (logcpm); "
            "--transform chooses otherwise"
        )
        return "logcpm"
    if verdict == "doubtful":
        odd = (
            f"{_cells(table, lambda x: x < 0, 'negative')}, but" if has_negatives else source + ":"
        )
        raise InputError(
            f"{odd} its values may or may not be counts of reads, which follow library size; add "
            "--transform logcpm if they are (with --annotations for any column that is not), "
            "or --transform none (transform=)"
        )
    if verdict == "scaled":
        journal.warn(
            f"{source}: its variables rise and fall together; they are left as they are, but if "
            "they are counts or parts of a whole, add --transform logcpm or clr"
        )
    elif verdict == "skewed":
        journal.warn(
            f"{source}: the values are strongly skewed, so a few samples dominate each "
            "correlation; consider --transform log2, clr or rank"
        )
    return "none"


def deep_enough(table: SampleTable, least: float | None, are_counts: bool) -> SampleTable:
    """Drop the samples with few or no reads and the variables with none, which distort shares."""
    if table.has_negatives:
        raise InputError(f"{table.source}: has negative values, but --min-depth needs counts")
    table = table.without_samples(table.totals(1) == 0, "no reads")
    depths = require_size(table).totals(1)
    if least is None:
        least = float(np.ceil(LEAST_DEPTH * np.median(depths))) if are_counts else 0
    table = table.without_samples(depths < least, f"under {least:,.0f} reads (--min-depth)")
    is_unseen = table.totals(0) == 0
    return require_size(table.without_variables(is_unseen, "constant at 0, never observed"))


def blocks(table: SampleTable) -> Iterator[Floats]:
    """Yield the values a few variables at a time, so that a sparse table is never whole."""
    step = max(2, _CELLS_IN_A_BLOCK // table.values.shape[0])
    return (table.dense(slice(k, k + step)) for k in range(0, table.values.shape[1], step))


def library_sizes(table: SampleTable) -> Floats:
    """Return each sample's total, with its gaps made up for by their variables' usual share."""
    totals = table.totals(1)
    if table.is_complete:
        return totals
    means = np.nanmean(table.values, axis=0)
    return np.asarray(totals * means.sum() / (~np.isnan(table.values) @ means))


def transformer(table: SampleTable, transform: str, shift: float) -> Callable[[Floats], Floats]:
    """Return the logarithmic transform of any of the variables, against all of them."""
    if transform == "log2":
        return lambda x: np.log2(x + 1)
    if transform == "logcpm":
        factors = 1e6 / library_sizes(table)[:, None]
        return lambda x: np.log2(x * factors + 1)
    if transform != "clr":
        return lambda x: x
    # Taking each variable's mean off first keeps a gap from shifting its sample.
    sums, n_seen, level = np.zeros((3, table.values.shape[0], 1))
    for block in blocks(table):
        means = np.nanmean(logs := np.log(block + shift), axis=0)
        sums += np.nansum(logs - means, axis=1, keepdims=True)
        n_seen += np.count_nonzero(~np.isnan(logs), axis=1, keepdims=True)
        level += means.sum() / table.values.shape[1]
    centres = sums / n_seen.clip(1) + level
    return lambda x: np.log(x + shift) - centres


def pseudocount(table: SampleTable, given: float | None) -> float:
    """Return what clr adds: by default 0 if no value is 0; else 1, or the smallest share."""
    has_zeros = np.count_nonzero(table.stored) < np.prod(table.values.shape)
    if given is None:
        smallest = table.stored.min(where=table.stored > 0, initial=1)
        given = has_zeros * float(smallest if table.totals(1).max() < 101 else 1)
    if has_zeros and not given:
        raise InputError(f"{_cells(table, lambda x: x == 0, 'zero')}; give a --pseudocount above 0")
    journal.note(f"{table.source}: centred log ratios with a pseudocount of {given:g}")
    return given


def filtered(
    table: SampleTable, apply: Callable[[Floats], Floats], options: TableOptions
) -> SampleTable:
    """Drop the variables that are constant, rare or steady."""

    def of_each(statistic: Callable[[Floats], Any]) -> Any:
        return np.concatenate([statistic(block) for block in blocks(table)])

    table = require_size(table.without_variables(of_each(_is_constant), "constant"))
    if options.min_prevalence:
        present = of_each(lambda x: (abs(x) > 0).sum(axis=0) / (~np.isnan(x)).sum(axis=0))
        reason = f"present in under {100 * options.min_prevalence:g}% of the samples"
        table = require_size(table.without_variables(present < options.min_prevalence, reason))
    if options.most_variable:
        variance = of_each(lambda x: np.nanvar(apply(x), axis=0))
        by_variance = np.lexsort((table.names.rank().to_numpy(), -variance))
        reason = f"not among the {options.most_variable:,} most variable"
        table = table.without_variables(by_variance.argsort() >= options.most_variable, reason)
    return table


def _is_constant(values: Floats) -> Mask:
    return np.asarray(~(np.fmin.reduce(values) < np.fmax.reduce(values)))


def transformed(
    table: SampleTable, transform: str, apply: Callable[[Floats], Floats]
) -> SampleTable:
    """Return the table dense and transformed, without the variables that this leaves constant."""
    if transform == "none":
        return replace(table, values=table.dense())
    table.require_memory(table.values.shape[1])
    values, start = np.empty(table.values.shape), 0
    for block in blocks(table):
        logs = _normal_ranks(block) if transform == "rank" else apply(block)
        values[:, start : start + logs.shape[1]] = logs
        start += logs.shape[1]
    table = replace(table, values=values).without_variables(_is_constant(values), "constant")
    return require_size(table)


def _normal_ranks(values: Floats) -> Floats:
    """Return each variable's normal scores among the samples that have it."""
    gaps = np.isnan(values)
    scores = normal_scores(np.nan_to_num(values))
    for k in np.flatnonzero(gaps.any(axis=0)):
        scores[gaps[:, k], k] = np.nan
        scores[~gaps[:, k], k] = normal_scores(values[~gaps[:, k], k, None])[:, 0]
    return scores
