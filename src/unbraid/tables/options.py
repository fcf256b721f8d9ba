"""How to read and prepare a table of samples by variables."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from unbraid.errors import InputError
from unbraid.io.text.lines import PathLike
from unbraid.tables.choices import CHOICES

SheetLike: TypeAlias = PathLike | Mapping[str, object] | ArrayLike
"""A sample sheet: a file, a data frame, a series, a mapping or an array."""


class TableKeywords(TypedDict, total=False):
    """The fields of `TableOptions`, as keywords of a function."""

    samples: Literal["rows", "columns"] | None
    header: bool | None
    sheet: str | None
    layer: str | None
    encoding: str | None
    comments: bool | None
    annotations: Sequence[str]
    blank_zero: bool
    missing: Literal["impute", "refuse"] | None
    transform: Literal["none", "log2", "logcpm", "clr", "rank"] | None
    pseudocount: float | None
    adjust_depth: bool | None
    where: str | Sequence[str] | Mapping[str, object]
    metadata: SheetLike | None
    min_depth: float | None
    rank: str | None
    taxonomy: SheetLike | None
    variables: PathLike | Sequence[str] | None
    min_prevalence: float
    most_variable: int | None
    covariates: SheetLike | None
    covariate_columns: Sequence[str]
    categorical: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The keywords of every function that takes a table of samples by variables.

    The table is a path (text, xlsx, Parquet, h5ad, BIOM, qza or 10x), an array, a pandas or polars
    frame, or an AnnData. Pass these keywords to the function itself.

    Attributes
    ----------
    samples
        "rows" or "columns". By default the format, a sheet or the names tell.
    header
        Whether a file's first row holds names. By default it does, unless it looks like data,
        which is refused.
    sheet
        The worksheet of a workbook, by default the first that holds a table.
    layer
        The layer of an AnnData, "X" or "raw". By default raw counts if it has them, else X.
    encoding
        The encoding of text files, such as "cp1252". By default UTF-8.
    comments
        Whether a whole row that begins with # is a comment or data. By default it is refused.
    annotations
        Columns that hold numbers but describe the rows. Text columns need not be listed.
        "none" says that a first column of numbers that could be ids is a variable.
    blank_zero
        Read empty cells as 0 and not as missing.
    missing
        "impute", the default: leave the gaps to the method, and drop what is mostly missing. Or
        "refuse".
    transform
        "none"; "log2" of x + 1; "logcpm", the same on counts per million; "clr", the centred log
        ratio; or "rank", normal scores. By default "logcpm" for counts, and otherwise "none".
    pseudocount
        What "clr" adds before the logarithm. By default 0 if the table has no zeros, and
        otherwise 1 or, for proportions, the smallest one above 0.
    adjust_depth
        Whether library size is a covariate. Zeros follow it whatever the transform, so by default
        it is under "logcpm" and "clr" if zeros are common.
    where
        Keep the samples that meet each condition: "site=A", a list of such, or a mapping.
    metadata
        A sample sheet with the columns of `where`, if neither the table nor another sheet has them.
    min_depth
        Keep the samples with this many reads. For counts, by default 2% of the median sample's.
    rank
        Sum the taxa of each "genus", "family" and so on.
    taxonomy
        A table of the variables' lineages, if the table itself has none.
    variables
        Keep these variables: a list of names, or a file with one in each line.
    min_prevalence
        Keep the variables that are not 0 in at least this share of the samples.
    most_variable
        Keep this many variables, those with the largest variance after the transform.
    covariates
        What to adjust for: a sample sheet (a path or a frame), matched by sample name, or an array
        in the table's order.
    covariate_columns
        The columns of the sample sheet to use, by default all.
    categorical
        Covariates whose numbers stand for categories. Text always does.

    Examples
    --------
    >>> import numpy as np, unbraid
    >>> counts = np.random.default_rng(0).poisson(50, size=(6, 30))
    >>> unbraid.associate(counts, samples="columns", transform="clr", most_variable=4).n_variables
    4
    """

    samples: str | None = None
    header: bool | None = None
    sheet: str | None = None
    layer: str | None = None
    encoding: str | None = None
    comments: bool | None = None
    annotations: Sequence[str] = ()
    blank_zero: bool = False
    missing: str | None = None
    transform: str | None = None
    pseudocount: float | None = None
    adjust_depth: bool | None = None
    where: str | Sequence[str] | Mapping[str, object] = ()
    metadata: SheetLike | None = None
    min_depth: float | None = None
    rank: str | None = None
    taxonomy: SheetLike | None = None
    variables: PathLike | Sequence[str] | None = None
    min_prevalence: float = 0
    most_variable: int | None = None
    covariates: SheetLike | None = None
    covariate_columns: Sequence[str] = ()
    categorical: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"be one of {', '.join(choices)}")
        self._require("min_prevalence", _within(self.min_prevalence, 0, 1), "be from 0 to 1")
        self._require("pseudocount", _within(self.pseudocount, 0, 1e300), "be 0 or more")
        self._require("pseudocount", self.transform == "clr", "go with --transform clr")
        self._require("min_depth", _within(self.min_depth, 0, math.inf), "be 0 or more")
        self._require("encoding", isinstance(self.encoding, str), "be a name, such as cp1252")
        self._require("where", isinstance(self.where, Iterable), "be written COLUMN=VALUE")
        is_list = isinstance(self.variables, Iterable | os.PathLike)
        self._require("variables", is_list, "be a file or a list of names")
        count = self.most_variable
        is_count = isinstance(count, Integral) and _within(count, 2, math.inf)
        self._require("most_variable", is_count, "be a whole number, 2 or more")
        for name in ("annotations", "covariate_columns", "categorical"):
            object.__setattr__(self, name, _as_names(getattr(self, name)))
        for name in ("covariate_columns", "categorical"):
            self._require(name, self.covariates is not None, "go with --covariates")

    def is_set(self, name: str) -> bool:
        """Say whether an option differs from its default."""
        value, default = getattr(self, name), getattr(TableOptions, name)
        return value is not None if default is None else bool(value)

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds and self.is_set(name):
            value = getattr(self, name)
            raise InputError(f"--{name.replace('_', '-')} ({name}={value!r}) must {rule}")


def _as_names(names: object) -> tuple[str, ...]:
    """Return no name, one, several, or several between commas, as a tuple."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = () if names is None else str(names).split(",")
    return tuple(str(name).strip() for name in names)


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
