"""The one loader of tables of samples by variables: any input comes in, clean arrays go out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import counted
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats import standardise
from unbraid.tables import choose, counts, covariates, prepare
from unbraid.tables.matrix import read_matrix
from unbraid.tables.options import SheetLike, TableOptions
from unbraid.tables.read import numbered, read_samples
from unbraid.tables.sheet import Sheet, open_sheet
from unbraid.tables.sums import without_subtotals
from unbraid.tables.table import SampleTable
from unbraid.tables.taxa import at_one_rank


@dataclass(frozen=True)
class Samples:
    """A table ready for a method.

    Attributes
    ----------
    values, gaps
        (n_samples, n_variables), transformed and with no constant column. Where `gaps` marks a
        missing value, its variable's mean stands in. Covariates are not yet taken out. It may be
        the caller's own array, so it must not be changed.
    variables
        Each variable's unique name, `node`, and its annotations.
    n_parts, amounts
        After logcpm and clr: how many variables made up each sample's whole, and the values as they
        were before (in a narrow type if the table was sparse). Otherwise None.
    covariates
        (n_samples, c), centred and orthonormal. c is 0 if there are none.
    weights, times, groups, group_sheet
        One for each sample. `group_sheet` has the other columns of the sheet of groups.
    from_matrix
        Whether the samples are invented, to have the covariances that were given.
    """

    source: str
    values: Floats
    variables: pl.DataFrame
    sample_names: pl.Series
    covariates: Floats
    covariate_names: list[str] = field(default_factory=list)
    transform: str = "none"
    pseudocount: float | None = None
    gaps: Mask | None = None
    n_parts: int | None = None
    amounts: Floats | None = None
    weights: Floats | None = None
    times: Floats | None = None
    groups: pl.Series | None = None
    group_sheet: pl.DataFrame = field(default_factory=pl.DataFrame)
    from_matrix: bool = False

    @property
    def names(self) -> pl.Series:
        """The variables' names."""
        return self.variables["node"]

    @property
    def findings(self) -> dict[str, Any]:
        """What a result's summary says of the table."""
        return {
            "n_samples": len(self.sample_names),
            "n_variables": len(self.variables),
            "n_missing": 0 if self.gaps is None else int(self.gaps.sum()),
            "transform": self.transform,
            "pseudocount": self.pseudocount,
            "covariates": self.covariate_names,
        }


@dataclass(frozen=True)
class StudyDesign:
    """What a method needs to know of each sample, beside its covariates."""

    weights: SheetLike | None = None
    time: SheetLike | None = None
    groups: SheetLike | None = None
    group_column: str | None = None
    levels: Sequence[str] = ()
    thin: Callable[[Floats, pl.Series], Floats] | None = None
    """Takes whole counts and their groups before any filter, and returns the counts to use."""


def load(data: Any, options: TableOptions, pool: Pool, design: StudyDesign) -> Samples:
    """Read and prepare a table, and say what was done."""
    given = {"metadata": options.metadata, "covariates": options.covariates}
    given |= {"groups": design.groups, "weights": design.weights, "times": design.time}
    sheets = {
        what: open_sheet(sheet, what, options.encoding)
        for what, sheet in given.items()
        if sheet is not None
    }
    keys = [key for sheet in sheets.values() for key in sheet.keys]
    table = choose.where(read_samples(data, options, pool, keys), options, list(sheets.values()))
    table, transform = _whole(at_one_rank(table, options), options, design, sheets)
    is_relative, n_parts = transform in prepare.RELATIVE, len(table.names)
    pseudocount = prepare.pseudocount(table, options.pseudocount) if transform == "clr" else None
    apply = prepare.transformer(table, transform, pseudocount or 0)
    raw = prepare.filtered(prepare.require_size(choose.variables(table, options)), apply, options)
    terms = _depth_terms(table, raw, options.adjust_depth, is_relative)
    if "covariates" in sheets:
        sheet = sheets["covariates"].matched(table)
        terms = covariates.design(sheet, options.covariate_columns, options.categorical) | terms
    basis, amounts = _basis(raw, terms), _amounts(raw) if is_relative else None
    table = _unexplained(prepare.transformed(raw, transform, apply), basis)
    values, found = table.values, dict[str, Any](table.design)
    found |= {what: found[what].to_numpy() for what in found.keys() & {"weights", "times"}}
    if amounts is not None:
        kept = raw.names.is_in(table.names.implode()).to_numpy()
        found |= {"n_parts": n_parts, "amounts": amounts if kept.all() else amounts[:, kept]}
    if not table.is_complete:
        count = counted(int((gaps := np.isnan(values)).sum()), "missing value")
        journal.note(f"{raw.source}: has {count}; each pair is judged on the samples that have it")
        values, found["gaps"] = np.where(gaps, np.nanmean(values, 0), values), gaps
    labelled = table.source, values, table.variables, table.sample_names
    return Samples(*labelled, basis, list(terms), transform, pseudocount, **found)


def load_matrix(data: Any, options: TableOptions, n: int) -> Samples:
    """Return `n` invented samples with the correlations or covariances that `data` holds."""
    if not isinstance(n, Integral) or n < 4:
        raise InputError(f"--n (n={n!r}) must be a whole number of samples, 4 or more")
    source, names, matrix = read_matrix(data, options)
    table = SampleTable(
        source, matrix, names, pl.DataFrame({"node": names}), (), np.ones(len(names), bool)
    )
    variables = choose.variables(table, options).variables
    kept = names.is_in(variables["node"].implode()).to_numpy()
    require_memory(32 * n * len(variables), f"{source}: with --n {n:,}, the test", "check --n")
    try:
        values = standardise.samples_with_covariance(matrix[np.ix_(kept, kept)], n)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return Samples(source, values, variables, numbered(n), np.empty((n, 0)), from_matrix=True)


def _whole(
    table: SampleTable, options: TableOptions, design: StudyDesign, sheets: Mapping[str, Sheet]
) -> tuple[SampleTable, str]:
    """Return the samples to analyse with all that makes up their totals, and the transform."""
    table = without_subtotals(prepare.without_empty(prepare.require_size(table), options.missing))
    if options.transform in (None, *prepare.RELATIVE):
        table = counts.without_annotations(table)
        table, verdict = counts.without_strays(table, options.transform is not None)
    else:
        verdict = counts.judge(table)
    transform = prepare.choose_transform(table, verdict, options.transform)
    verdict = "counts" if verdict == "doubtful" and transform in prepare.RELATIVE else verdict
    are_counts = verdict == "counts" and transform != "none"
    if are_counts or transform in prepare.RELATIVE or options.min_depth:
        table = prepare.deep_enough(table, options.min_depth, are_counts)
    table = choose.by_design(table, sheets, design.group_column, design.levels)
    may_thin = verdict == "counts" or (verdict, transform) == ("doubtful", "log2")
    if design.thin and may_thin and (table.stored == table.stored.round()).all():
        table = replace(table, values=design.thin(table.dense(), pl.Series(table.design["groups"])))
    if transform in prepare.RELATIVE and table.design:
        table = prepare.deep_enough(table, 0, are_counts)
    return prepare.require_size(table), transform


def _amounts(raw: SampleTable) -> Any:
    if not raw.is_sparse:
        return raw.values
    are_small = raw.stored.max() < 2**16 and (raw.stored == raw.stored.astype(np.uint16)).all()
    return raw.values.astype(np.uint16 if are_small else np.float32).toarray(order="C")


def _depth_terms(
    whole: SampleTable, raw: SampleTable, asked: bool | None, is_relative: bool
) -> dict[str, Floats]:
    """Return library size as a covariate, if asked or if it decides how many values are 0."""
    if not (is_relative if asked is None else asked):
        return {}
    if whole.has_negatives or not whole.totals(1).all():
        raise InputError(f"{raw.source}: --adjust-depth needs counts, with reads in every sample")
    logs = np.log(prepare.library_sizes(whole))
    logs -= logs.mean()
    has_zeros = np.count_nonzero(raw.stored) < 0.98 * np.prod(raw.values.shape)
    if not (asked or (has_zeros and logs.std() > 0.1 and len(logs) >= 12)):
        return {}
    journal.note(f"{raw.source}: adjusting for library size, which decides how many values are 0")
    # A rare variable does not follow a line.
    return {"library size": np.column_stack([logs, logs**2])}


def _basis(table: SampleTable, terms: Mapping[str, Floats]) -> Floats:
    n_samples = len(table.sample_names)
    if not terms:
        return np.empty((n_samples, 0))
    basis = standardise.orthonormal_basis(standardise.centred(np.hstack(list(terms.values()))))
    if n_samples - basis.shape[1] < 3:
        raise InputError(
            f"{table.source}: {n_samples} samples are too few for "
            f"{counted(basis.shape[1], 'covariate term')}; name fewer with --covariate-columns"
        )
    return basis


def _unexplained(table: SampleTable, basis: Floats) -> SampleTable:
    """Drop the variables of which the covariates would leave only rounding error."""
    if not basis.size:
        return table
    whole = (np.nan_to_num(b) if np.isnan(b.sum()) else b for b in prepare.blocks(table))
    parts = (basis.T @ standardise.unit_columns(block) for block in whole)
    explained = np.concatenate([np.square(part).sum(axis=0) for part in parts])
    reason = "wholly explained by the covariates"
    return prepare.require_size(table.without_variables(explained > 1 - 1e-12, reason))
