"""Decide where a raw file's N comes from, and what it counts."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.io.gwas.columns import Finder
from unbraid.io.gwas.layouts import DANER, PGC
from unbraid.io.gwas.sample_size import EFFECTIVE, SampleSize
from unbraid.io.gwas.source import as_numbers
from unbraid.runtime.arrays import Floats

# The sets of columns that give N, the best first.
_SOURCES = (
    ("n_effective",),
    ("half_n_effective",),
    ("n_cases", "n_controls"),
    ("n_cases", "n"),
    ("n",),
)
# As daner headers, GWAS-VCF and the PGC's comment lines state them.
_STATED = (
    r'(?i)(?:FRQ_A_|TotalCases=|##nCase="?)(\d+)',
    r'(?i)(?:FRQ_U_|TotalControls=|##nControl="?)(\d+)',
)
_ROUNDING = 0.01
# Half the effective N is seldom a smaller share of the pooled one than this.
_LEAST_HALF = 0.3


@dataclass(frozen=True)
class Counts:
    """What N counts, and its value if no column holds it."""

    size: SampleSize
    constant: float | None = None
    remark: str | None = None


def take_counts(finder: Finder) -> Counts:
    """Take the columns that give N, unless the user has given it."""
    counts = _given(finder) or _from_columns(finder) or _stated(finder)
    if counts is None:
        raise finder.refusal(
            "has no sample size; give it with --n, with --n-cases and --n-controls, "
            "with --n-effective, or with --column n=NAME"
        )
    if counts.constant is not None:
        finder.take("n_studies", finder.filled("n_studies"))
    return counts


def _given(finder: Finder) -> Counts | None:
    options = finder.options
    if options.n is not None:
        return Counts(SampleSize(), options.n)
    if options.n_effective is not None:
        return Counts(EFFECTIVE, options.n_effective)
    if options.n_cases is not None and options.n_controls is not None:
        return _one_cohort(options.n_cases, options.n_controls)
    return None


def _stated(finder: Finder) -> Counts | None:
    text = "\n".join([*finder.source.preamble, *finder.source.header])
    numbers = [float(match[1]) for pattern in _STATED if (match := re.search(pattern, text))]
    return _one_cohort(*numbers) if len(numbers) == 2 and all(numbers) else None


def _one_cohort(cases: float, controls: float) -> Counts:
    return Counts(SampleSize("total", cases / (cases + controls)), cases + controls)


def _from_columns(finder: Finder) -> Counts | None:
    present = [fields for fields in _SOURCES if all(map(finder.filled, fields))]
    named = finder.named.keys()
    # Columns that the user has named come first, and best are those that need no other.
    fields = min(present, key=lambda f: (not named >= set(f), named.isdisjoint(f)), default=None)
    source, stated = finder.source, _stated(finder)
    if fields is None:
        # A column may be empty in the first rows only.
        return Counts(SampleSize()) if stated is None and finder.take("n") else None
    for name in fields:
        finder.take(name)
    if fields == ("n",):
        return Counts(stated.size if stated else SampleSize.of_munged(source.header, source.sample))
    if "n_cases" in fields:
        cases, totals = _cases_and_totals(finder)
        largest = np.argmax(np.nan_to_num(totals))
        share = cases[largest] / totals[largest] if 0 < totals[largest] < np.inf else 0
        if 0 < share < 1:
            return Counts(SampleSize("total", float(share)))
        # Files of quantitative traits may count everyone as a case, or as a control.
        del finder.taken["n_cases"]
        finder.taken.pop("n_controls", None)
        counted = finder.filled("n") or finder.filled("n_cases" if share else "n_controls")
        return Counts(SampleSize()) if finder.take("n", counted) else None
    halved = "n_effective" in fields and "n_effective" not in finder.named
    return Counts(EFFECTIVE, remark=_check_half(finder, stated) if halved else None)


def _check_half(finder: Finder, stated: Counts | None) -> str | None:
    """Tell a column of half the effective N, which the PGC's pipeline also heads Neff.

    Summed over cohorts, the effective N is at most that of their pooled cases and controls.
    """
    if finder.filled("n_cases") and finder.filled("n_controls"):
        cases, totals = _cases_and_totals(finder)
    elif stated and stated.constant and stated.size.prevalence:
        cases, totals = np.array([[stated.size.prevalence], [1]]) * stated.constant
    else:
        return None
    with np.errstate(all="ignore"):
        ratios = _sample(finder, "n_effective") / (4 * cases * (1 - cases / totals))
    share = np.max(ratios, initial=0, where=np.isfinite(ratios))
    if not 0 < share <= 0.5 + _ROUNDING:
        return None
    heading = finder.source.header[finder.taken["n_effective"]]
    if finder.layout in (DANER, PGC) or share >= 0.5 - _ROUNDING:
        finder.taken["half_n_effective"] = finder.taken.pop("n_effective")
        return f"{heading} holds half the effective N; if not, add --column n_effective={heading}"
    doubt = (
        f"{heading} is only {share:.0%} of the effective N of the pooled cases and controls; if it "
        f"holds half the effective N, add --column half_n_effective={heading}"
    )
    if share > _LEAST_HALF:
        raise finder.refusal(f"{doubt}, and otherwise --column n_effective={heading}")
    return doubt


def _cases_and_totals(finder: Finder) -> tuple[Floats, Floats]:
    cases = _sample(finder, "n_cases")
    if finder.filled("n_controls"):
        return cases, cases + _sample(finder, "n_controls")
    return cases, _sample(finder, "n")


def _sample(finder: Finder, name: str) -> Floats:
    source, column = finder.source, finder.filled(name)[0]
    heading = source.header[column]
    cells = [row[column] if column < len(row) else "" for row in source.sample]
    text = pl.Series(values=["" if cell == heading else cell for cell in cells], dtype=pl.String)
    return as_numbers(text, f"{source.name}, column {heading}", source.decimal_mark).to_numpy()
