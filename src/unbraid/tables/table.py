"""A table as it lies in its source, and the same table turned so that samples are rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.resources import require_memory
from unbraid.tables.formats import PLAIN, Format


@dataclass(frozen=True)
class Grid:
    """Numbers, dense or sparse, with the text beside and above them."""

    values: Any
    row_labels: Sequence[pl.Series] = ()
    """The columns of text, each under its heading. The first names the rows, if `named`."""
    column_labels: Sequence[pl.Series] = ()
    named: bool = True
    samples: str | None = None
    """Where the samples are, if anything has told: "rows" or "columns"."""
    format: Format = PLAIN


@dataclass(frozen=True)
class SampleTable:
    """Values by sample and variable: an array with NaN for gaps, or a sparse one with no gaps.

    `variables` has each variable's name, `node`, and its annotations. `labels` are the columns
    that name or describe all samples read, and `kept_samples` marks those that are left.
    """

    source: str
    values: Any
    sample_names: pl.Series
    variables: pl.DataFrame
    labels: Sequence[pl.Series]
    kept_samples: Mask
    format: Format = PLAIN
    is_file: bool = False
    is_turned: bool = False
    """Whether the samples were columns, among which annotations may stand."""
    design: Mapping[str, pl.Series | pl.DataFrame] = field(default_factory=dict)
    """What the sheets say of the samples that are left: their weights, times and groups."""

    @property
    def names(self) -> pl.Series:
        """The variables' names."""
        return self.variables["node"]

    @property
    def is_sparse(self) -> bool:
        """Whether only the values other than 0 are stored."""
        return not isinstance(self.values, np.ndarray)

    @property
    def stored(self) -> Floats:
        """The values, in no order and perhaps without the zeros."""
        return np.asarray(self.values.data if self.is_sparse else self.values)

    @property
    def is_complete(self) -> bool:
        """Whether no value is missing."""
        return not np.isnan(self.stored.min(initial=0))

    @property
    def has_negatives(self) -> bool:
        """Whether any value is below 0."""
        return bool(np.fmin.reduce(self.stored, None, initial=0) < 0)

    def dense(self, variables: Any = slice(None)) -> Floats:
        """Return all or some of the variables as an array, which must not be changed."""
        part = self.values[:, variables]
        if self.is_sparse:
            self.require_memory(part.shape[1])
            part = part.astype(np.float64).toarray(order="C")
        return np.asarray(part)

    def require_memory(self, n_variables: int) -> None:
        """Refuse if an array of so many variables would not fit."""
        remedy = "keep fewer variables with --most-variable or --min-prevalence"
        require_memory(12 * self.values.shape[0] * n_variables, f"{self.source}: the table", remedy)

    def totals(self, axis: int) -> Floats:
        """Return the sum of each variable (0) or of each sample (1), gaps aside."""
        totals = self.values.sum(axis=axis, dtype=np.float64)
        return np.asarray(np.nansum(self.values, axis=axis) if np.isnan(totals).any() else totals)

    def without_variables(self, unwanted: Mask | pl.Series, reason: str) -> Self:
        """Drop variables, and count them in the journal."""
        if not (unwanted := np.asarray(unwanted, bool)).any():
            return self
        names = self.names.filter(unwanted)
        journal.dropped(len(names), "variable", reason, source=self.source, names=names)
        values = self.values[:, ~unwanted] if self.is_sparse else self.values.compress(~unwanted, 1)
        return replace(self, values=values, variables=self.variables.filter(~unwanted))

    def without_samples(self, unwanted: Mask | pl.Series, reason: str) -> Self:
        """Drop samples, and count them in the journal."""
        if not (unwanted := np.asarray(unwanted, bool)).any():
            return self
        names = self.sample_names.filter(unwanted)
        journal.dropped(len(names), "sample", reason, source=self.source, names=names)
        kept, left = self.kept_samples.copy(), self.sample_names.filter(~unwanted)
        kept[self.kept_samples] = ~unwanted
        design = {what: cells.filter(~unwanted) for what, cells in self.design.items()}
        values = self.values[~unwanted]
        return replace(self, values=values, sample_names=left, kept_samples=kept, design=design)
