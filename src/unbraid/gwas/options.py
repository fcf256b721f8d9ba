"""What a user can say about a raw GWAS file."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self, TypedDict

from unbraid.errors import InputError
from unbraid.gwas.headings import FIELDS, fold
from unbraid.gwas.sample_size import EFFECTIVE, Counts, SampleSize
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.text.lines import PathLike, is_path
from unbraid.runtime.resources import expand_home

COUNT_OPTIONS = ("n", "n_cases", "n_controls", "n_effective")


class GwasKeywords(TypedDict, total=False):
    """The fields of `MungeOptions`, as keywords of every function that reads a GWAS."""

    n: float | None
    n_cases: float | None
    n_controls: float | None
    n_effective: float | None
    variants: PathLike | None
    columns: Mapping[str, str] | None
    ignore: Sequence[str]
    min_info: float | None
    min_maf: float | None
    min_n: float | None
    a1_inc: bool
    encoding: str | None
    allow_other_ancestry: bool


class Setting(NamedTuple):
    """One thing that a user has said, and that may suit only some of the files in a run."""

    option: str
    field: str = ""
    heading: str = ""

    def __str__(self) -> str:
        flags = {
            "counts": "the sample size given",
            "columns": f"--column {self.field}={self.heading}",
            "ignore": f"--ignore {self.heading}",
        }
        return flags.get(self.option, f"--{self.option.replace('_', '-')}")


@dataclass(frozen=True)
class MungeOptions:
    """How to read and filter a GWAS file. An option that cannot be applied is refused.

    Attributes
    ----------
    n
        The total sample size. Like the next three, it wins over the file's columns.
    n_cases, n_controls
        The numbers of cases and controls of a single cohort.
    n_effective
        The summed effective sample size of a case-control meta-analysis.
    variants
        The variants to keep: a table with SNP, A1 and A2, or the name "hm3". With CHR and
        BP_GRCh37, BP_GRCh38 or BP, it also names the variants that a file gives by position.
    columns
        The heading of any field that the layout does not settle, as in {"effect_allele": "ALT"}.
    ignore
        Headings of columns to pass over.
    min_info
        Keep variants with at least this imputation quality. The default is 0.9.
    min_maf
        Keep variants whose minor allele frequency is above this. The default is 0.01.
    min_n
        Keep variants with at least this N. The default is the 90th percentile / 1.5.
    a1_inc
        The effect allele always increases the trait, so the file needs no signed column.
    encoding
        The encoding of text files, such as "cp1252", if it is not UTF-8.
    allow_other_ancestry
        Go on although the file's allele frequencies are not those of the LD reference.
    """

    n: float | None = None
    n_cases: float | None = None
    n_controls: float | None = None
    n_effective: float | None = None
    variants: PathLike | None = None
    columns: Mapping[str, str] = None  # type: ignore[assignment]
    ignore: Sequence[str] = ()
    min_info: float | None = None
    min_maf: float | None = None
    min_n: float | None = None
    a1_inc: bool = False
    encoding: str | None = None
    allow_other_ancestry: bool = False

    def __post_init__(self) -> None:
        for name in COUNT_OPTIONS:
            self._check_range(name, 1, math.inf)
        self._check_range("min_n", 0, math.inf)
        self._check_range("min_info", 0, 2)
        self._check_range("min_maf", 0, 0.5)
        if (self.n_cases is None) != (self.n_controls is None):
            raise InputError("--n-cases and --n-controls (n_cases=, n_controls=) go together")
        if sum(n is not None for n in (self.n, self.n_cases, self.n_effective)) > 1:
            raise InputError("give only one of --n, --n-effective and --n-cases with --n-controls")
        if not (self.variants is None or is_path(self.variants)):
            raise InputError("variants= must be the path of a variant list, or the name hm3")
        if self.columns is None:
            object.__setattr__(self, "columns", {})
        if not isinstance(self.columns, Mapping):
            raise InputError('columns= must map fields to headings, as in {"p": "P_BOLT_LMM"}')
        if not all(isinstance(heading, str) for heading in self.columns.values()):
            raise InputError("columns= must give each heading as text")
        for name in self.columns.keys() - FIELDS.keys():
            raise InputError(f"--column (columns=): {name!r} is not one of {', '.join(FIELDS)}")
        if isinstance(self.ignore, str):
            object.__setattr__(self, "ignore", (self.ignore,))
        if not isinstance(self.ignore, Collection):
            raise InputError('ignore= must be a list of headings, as in ["INFO"]')
        object.__setattr__(self, "ignore", tuple(map(str, self.ignore)))

    @property
    def counts(self) -> Counts | None:
        """The sample size, if one of the four options gives it."""
        if self.n is not None:
            return Counts(SampleSize(), float(self.n))
        if self.n_effective is not None:
            return Counts(EFFECTIVE, float(self.n_effective))
        if self.n_cases is not None and self.n_controls is not None:
            return Counts.of_cohort(self.n_cases, self.n_controls)
        return None

    @property
    def settings(self) -> list[Setting]:
        """What was said of the columns and of N."""
        flags: dict[str, object] = {"counts": self.counts, "a1_inc": self.a1_inc or None}
        flags |= {"min_info": self.min_info, "min_maf": self.min_maf}
        return [
            *(Setting(option) for option, value in flags.items() if value is not None),
            *(Setting("columns", *pair) for pair in self.columns.items()),
            *(Setting("ignore", heading=heading) for heading in self.ignore),
        ]

    @property
    def changes_rows(self) -> bool:
        """Whether even a munged file needs more than to be given an N."""
        settings = set(self.settings) - {Setting("counts")}
        return bool(settings or self.variants or self.min_n)

    def without(self, setting: Setting) -> Self:
        """Return the options as if one thing had not been said."""
        changes: dict[str, dict[str, Any]] = {
            "counts": dict.fromkeys(COUNT_OPTIONS),
            "columns": {"columns": {f: h for f, h in self.columns.items() if f != setting.field}},
            "ignore": {"ignore": tuple(h for h in self.ignore if h != setting.heading)},
            "a1_inc": {"a1_inc": False},
        }
        return replace(self, **changes.get(setting.option, {setting.option: None}))

    def resolved(self) -> Self:
        """Make the variant list an absolute path, and fetch it if it is given by name."""
        if self.variants is None:
            return self
        path = expand_home(resolve_reference(self.variants))
        return replace(self, variants=str(path.absolute()))

    def _check_range(self, name: str, low: float, high: float) -> None:
        value = getattr(self, name)
        if value is None:
            return
        if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) < high):
            limit = f" and below {high}" if high < math.inf else ""
            raise InputError(
                f"--{name.replace('_', '-')} ({name}=) must be a number "
                f"of at least {low}{limit}, not {value!r}"
            )


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Return the fields and headings of FIELD=NAME, as flags and manifests write them.

    >>> parse_columns(["Effect-allele=ALT"])
    {'effect_allele': 'ALT'}
    """
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, heading = (part.strip() for part in pair.partition("="))
        if not heading:
            raise InputError(f"--column takes FIELD=NAME, as in p=P_BOLT_LMM, not {pair!r}")
        if columns.setdefault(fold(name).lower(), heading) != heading:
            raise InputError(f"--column names two columns for {name}; give one")
    return columns
