"""The door for tables of samples by variables: any input comes in, clean arrays go out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.run import Run
from unbraid.errors import InputError
from unbraid.io.samples import prepare
from unbraid.io.samples.options import TableOptions
from unbraid.io.samples.read import SampleTable, read_samples
from unbraid.io.samples.sheet import read_sheet
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import counted, listing
from unbraid.runtime.pool import Pool
from unbraid.stats.standardise import centred, normal_scores, orthonormal_basis, unit_columns


@dataclass(frozen=True)
class Samples:
    """A table ready for a method.

    Attributes
    ----------
    values
        (n_samples, n_variables), transformed, finite and with no constant column. Covariates are
        not yet taken out. It may be the caller's own array, so it must not be changed.
    variables
        Each variable's unique name, `node`, and its annotations.
    n_parts, is_zero
        After logcpm and clr: how many variables made up each sample's whole, and which values
        were 0 before. Otherwise None.
    covariates
        (n_samples, c), centred and orthonormal. c is 0 if there are none.
    weights, times
        One for each sample, as given. Samples of weight 0 are gone.
    """

    source: str
    values: Floats
    variables: pl.DataFrame
    sample_names: pl.Series
    transform: str
    n_parts: int | None
    is_zero: Mask | None
    covariates: Floats
    covariate_names: list[str]
    weights: Floats | None
    times: Floats | None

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
            "transform": self.transform,
            "covariates": self.covariate_names,
        }


def load_samples(
    data: Any, run: Run, keywords: Mapping[str, Any], *, weights: Any = None, time: Any = None
) -> Samples:
    """Read and prepare a table as the `keywords` of `TableOptions` ask, and say what was done."""
    options = TableOptions(**keywords)
    # Blocks of text are not worth sending to a cluster.
    raw = prepare.require_size(read_samples(data, options, Pool() if run.pool.remote else run.pool))
    raw = prepare.require_size(prepare.without_gaps(raw, options.missing))
    transform = prepare.choose_transform(raw, options.transform)
    raw, sample_weights = _weighted(prepare.without_unobserved(raw, transform), weights)
    table = prepare.transformed(prepare.require_size(raw), transform, options)
    table = prepare.filled(prepare.filtered(table, raw, options))
    if transform == "rank":
        table = replace(table, values=np.ascontiguousarray(normal_scores(table.values)))
    covariates, covariate_names = _covariates(table, options)
    table = prepare.require_size(_unexplained(table, covariates))
    for source in (data, options.covariates, weights, time):
        run.add_input(source)
    is_relative = transform in prepare.RELATIVE
    return Samples(
        source=table.source,
        values=table.values,
        variables=table.variables,
        sample_names=table.sample_names,
        transform=transform,
        n_parts=len(raw.names) if is_relative else None,
        is_zero=_zeros(raw, table.names) if is_relative else None,
        covariates=covariates,
        covariate_names=covariate_names,
        weights=sample_weights,
        times=None if time is None else read_sheet(time, "times", table).quantity("time"),
    )


def _zeros(raw: SampleTable, names: pl.Series) -> Mask:
    return np.asarray((raw.values == 0).compress(raw.names.is_in(names.implode()), axis=1))


def _weighted(table: SampleTable, source: Any) -> tuple[SampleTable, Floats | None]:
    if source is None:
        return table, None
    sheet = read_sheet(source, "weights", table)
    weights = sheet.quantity("weight")
    if len(negative := table.sample_names.filter(weights < 0)):
        raise InputError(
            f"{sheet.source}: the weight of {listing(negative)} is negative; use 0 or more"
        )
    return table.without_samples(weights == 0, "weight 0"), weights[weights > 0]


def _covariates(table: SampleTable, options: TableOptions) -> tuple[Floats, list[str]]:
    n_samples = len(table.values)
    if options.covariates is None:
        return np.empty((n_samples, 0)), []
    sheet = read_sheet(options.covariates, "covariates", table)
    design = sheet.covariates(options.covariate_columns, options.categorical)
    basis = orthonormal_basis(centred(np.hstack(list(design.values()))))
    if n_samples - basis.shape[1] < 3:
        raise InputError(
            f"{sheet.source}: {counted(basis.shape[1], 'covariate term')} leave too little of "
            f"{n_samples} samples; name fewer with --covariate-columns (covariate_columns=)"
        )
    terms = [
        name if columns.shape[1] == 1 else f"{name} ({columns.shape[1]} categories)"
        for name, columns in design.items()
    ]
    journal.note(f"{sheet.source}: adjusting for {listing(terms, 10)}")
    return basis, list(design)


def _unexplained(table: SampleTable, covariates: Floats) -> SampleTable:
    """Drop the variables of which the covariates would leave only rounding error."""
    if not covariates.size:
        return table
    explained = np.square(covariates.T @ unit_columns(table.values)).sum(axis=0)
    return table.without_variables(explained > 1 - 1e-12, "wholly explained by the covariates")
