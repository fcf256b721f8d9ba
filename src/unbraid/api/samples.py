"""The table of samples by variables that several public functions take."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from unbraid.api.arguments import flag_of
from unbraid.api.run import Run
from unbraid.errors import InputError
from unbraid.io.text.lines import is_path
from unbraid.runtime.arrays import Floats
from unbraid.tables.containers import files_of
from unbraid.tables.options import TableOptions
from unbraid.tables.samples import Samples as Samples
from unbraid.tables.samples import StudyDesign, load, load_matrix

_FOR_A_MATRIX = ("header", "sheet", "encoding", "comments", "samples", "missing", "variables")


def load_samples(
    data: Any,
    run: Run,
    keywords: Mapping[str, Any],
    *,
    weights: Any = None,
    time: Any = None,
    groups: Any = None,
    group_column: str | None = None,
    levels: Sequence[str] | None = (),
    thin: Callable[[Floats, pl.Series], Floats] | None = None,
    n: int | None = None,
) -> Samples:
    """Load a table as the `keywords` of `TableOptions` ask or, with `n`, a correlation matrix."""
    options = TableOptions(**keywords)
    if n is None:
        design = StudyDesign(weights, time, groups, group_column, levels or (), thin)
        samples = load(data, options, run.pool.local, design)
    else:
        given = {name for name in keywords if options.is_set(name)} - {*_FOR_A_MATRIX}
        given |= {name for name, x in (("weights", weights), ("time", time)) if x is not None}
        if given := given - ({"transform"} if options.transform == "none" else set()):
            flag = flag_of(min(given))
            raise InputError(f"{flag} needs the samples themselves, so it cannot go with --n (n=)")
        samples = load_matrix(data, options, n)
    sheets = options.covariates, options.metadata, options.taxonomy, weights, time, groups
    for source in (*(files_of(data) if is_path(data) else ()), *sheets, options.variables):
        run.add_input(source)
    return samples
