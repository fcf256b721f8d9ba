"""The GWAS of one run, with their names and prevalences: from arguments or from a manifest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.gwas.headings import fold
from unbraid.gwas.options import COUNT_OPTIONS, MungeOptions, Setting, parse_columns
from unbraid.io.text.lines import PathLike
from unbraid.io.text.numbers import is_missing
from unbraid.io.text.table import TextTable
from unbraid.runtime import journal
from unbraid.runtime.resources import expand_home

_SUFFIXES = re.compile(
    r"(?<=.)(\.(gz|bgz|bz2|xz|zst|sumstats|munged|txt|tsv|csv|tbl|vcf|parquet|regenie|fastgwa"
    r"|glm|linear|logistic|firth|hybrid|assoc|stats|ma))+$",
    re.IGNORECASE,
)
_HEADINGS = {
    "file": "FILE PATH FILENAME FILE_NAME SUMSTATS GWAS",
    "name": "NAME TRAIT TRAIT_NAME PHENOTYPE",
    "label": "LABEL",
    "sample_prevalence": "SAMPLE_PREVALENCE SAMPLE_PREV SAMP_PREV",
    "population_prevalence": "POPULATION_PREVALENCE POPULATION_PREV POP_PREV",
    "n": "N SAMPLE_SIZE",
    "n_cases": "N_CASES N_CASE NCASE NCASES CASES",
    "n_controls": "N_CONTROLS N_CONTROL NCONTROL NCONTROLS CONTROLS",
    "n_effective": "N_EFFECTIVE N_EFF NEFF",
    "columns": "COLUMNS COLUMN",
    "effect_allele": "EFFECT_ALLELE",
    "other_allele": "OTHER_ALLELE",
    **{
        option: option.upper()
        for option in ("ignore", "variants", "min_info", "min_maf", "min_n", "a1_inc", "encoding")
    },
    "allow_other_ancestry": "ALLOW_OTHER_ANCESTRY",
}
_THRESHOLDS = ("min_info", "min_maf", "min_n")
_NUMBERS = (*COUNT_OPTIONS, *_THRESHOLDS, "sample_prevalence", "population_prevalence")
_ANSWERS = dict.fromkeys(["TRUE", "T", "YES", "Y", "1"], True)
_ANSWERS |= dict.fromkeys(["FALSE", "F", "NO", "N", "0"], False)


@dataclass(frozen=True, eq=False)
class Study:
    """One GWAS. `source` is an absolute path, "-" or a frame; `label` names it in messages."""

    name: str
    source: Path | str | pl.DataFrame
    label: str
    munging: MungeOptions
    sample_prevalence: float | None = None
    population_prevalence: float | None = None
    display_name: str | None = None
    """The manifest's `label`: what figures call the trait."""
    own_settings: Sequence[Setting] = ()
    """What the manifest says of this file, as against what was said of all."""
    allele_list: Path | None = None
    """The list beside the LD reference, for a raw file that was given none."""
    frequencies: Sequence[Path] = ()
    """The reference's allele frequencies, if they lie apart from its scores."""
    needs_alleles: bool = False

    @classmethod
    def of_file(cls, path: PathLike, munging: MungeOptions) -> "Study":
        if path == "-":
            return cls("stdin", "-", "standard input", munging)
        return cls(trait_name(path), expand_home(path).absolute(), str(path), munging)

    @property
    def is_pipe(self) -> bool:
        source = self.source
        return source.is_fifo() if isinstance(source, Path) else isinstance(source, str)

    @property
    def file(self) -> Path | None:
        """The source, if it is a file that can be read more than once."""
        return self.source if isinstance(self.source, Path) and self.source.is_file() else None


def trait_name(path: PathLike) -> str:
    """Return a file's name less its suffixes.

    >>> trait_name("data/PGC.SCZ.2022.sumstats.gz")
    'PGC.SCZ.2022'
    """
    return _SUFFIXES.sub("", Path(path).name)


def read_manifest(path: PathLike, munging: MungeOptions) -> list[Study]:
    """Read a table with the column `file`, and perhaps names, prevalences and options for each."""
    folder = expand_home(path).parent
    with TextTable(path, _is_header, encoding=munging.encoding) as table:
        columns = _columns(table)
        numbers = {field: columns[field] for field in _NUMBERS if field in columns}
        studies = []
        for block in table.blocks():
            cells = table.parser.cells(block)
            text = {field: cells.text(column) for field, column in columns.items()}
            for k, values in enumerate(cells.numbers(list(numbers.values()))):
                row = {field: column[k] for field, column in text.items()}
                if (row["file"] or "").startswith("#"):
                    continue
                row |= {f: None if np.isnan(v) else v for f, v in zip(numbers, values, strict=True)}
                try:
                    studies.append(_study(row, folder, munging))
                except InputError as error:
                    raise InputError(f"{table.name}, line {cells.lines[k]}: {error}") from None
    if not studies:
        raise InputError(f"{table.name}: lists no file; add one row for each GWAS")
    return studies


def _is_header(cells: list[str]) -> bool:
    """Accept `file` with another field, or alone: a space in the paths then separates nothing."""
    fields = [field for cell in cells if (field := _field(cell))]
    is_alone = cells[0].isidentifier() and not any(cells[1:])
    return "file" in fields and (len(fields) > 1 or is_alone)


def _field(heading: str) -> str | None:
    return next(
        (field for field, names in _HEADINGS.items() if fold(heading) in names.split()), None
    )


def _columns(table: TextTable) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, heading in enumerate(table.header):
        if (field := _field(heading)) and columns.setdefault(field, position) != position:
            raise InputError(f"{table.name}: two columns give the {field}; remove one")
    if "file" not in columns:
        raise InputError(f"{table.name}: needs a header with `file`, and a row for each GWAS")
    if unused := [heading for heading in table.header if heading and not _field(heading)]:
        journal.warn(
            f"{table.name}: passed over the columns {journal.listing(unused)}; "
            f"a manifest has {', '.join(_HEADINGS)}"
        )
    return columns


def _study(row: dict[str, Any], folder: Path, munging: MungeOptions) -> Study:
    if not row["file"]:
        raise InputError("the file is not named; fill it in or remove the row")
    own = _own_options(row, folder)
    settings = MungeOptions(**own).settings
    if own.keys() & COUNT_OPTIONS:
        own = dict.fromkeys(COUNT_OPTIONS) | own
    own["columns"] = {**munging.columns, **own["columns"]}
    own["ignore"] = [*munging.ignore, *own["ignore"]]
    study = Study.of_file(_beside(folder, row["file"]), replace(munging, **own))
    return replace(
        study,
        name=row.get("name") or study.name,
        display_name=row.get("label"),
        sample_prevalence=row.get("sample_prevalence"),
        population_prevalence=row.get("population_prevalence"),
        own_settings=settings,
    )


def _beside(folder: Path, name: str) -> Path:
    path = expand_home(name)
    return folder / path if (folder / path).exists() or not path.exists() else path


def _own_options(row: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the options that one row of a manifest sets."""
    own = {name: float(row[name]) for name in _THRESHOLDS if row.get(name) is not None}
    text = {
        name: cell for name, cell in row.items() if isinstance(cell, str) and not is_missing(cell)
    }
    pairs = (
        re.split(r"[;,\s]+(?=[\w-]+\s*=)", text["columns"].strip("; ")) if "columns" in text else []
    )
    pairs += [f"{name}={text[name]}" for name in ("effect_allele", "other_allele") if name in text]
    options: dict[str, Any] = {
        "columns": parse_columns(pairs),
        "ignore": [name.strip() for name in re.findall("[^;,]+", text.get("ignore", ""))],
    }
    if variants := text.get("variants"):
        options["variants"] = folder / variants if (folder / variants).exists() else variants
    if "encoding" in text:
        options["encoding"] = text["encoding"]
    for name in text.keys() & {"a1_inc", "allow_other_ancestry"}:
        if text[name].upper() not in _ANSWERS:
            raise InputError(f"{name} must be yes or no, not {text[name]!r}")
        options[name] = _ANSWERS[text[name].upper()]
    return own | _own_counts(row) | options


def _own_counts(row: dict[str, Any]) -> dict[str, float]:
    """Return one way to give N out of a row that may have several, as a file's columns do."""
    n, cases, controls, effective = (row.get(name) for name in COUNT_OPTIONS)
    if n is not None and not 1 <= n < np.inf:
        raise InputError(f"N must be at least 1, not {n:g}")
    if effective is not None:
        return {"n_effective": float(effective)}
    if cases and n and controls is None:
        controls = n - cases
    if cases and controls:
        if n and abs(cases + controls - n) > 0.01 * n:
            raise InputError(
                f"N is {n:,.0f}, but the cases and controls add up to {cases + controls:,.0f}; "
                "if N is the effective sample size, head it n_effective"
            )
        return {"n_cases": float(cases), "n_controls": float(controls)}
    if not n and bool(cases or controls) and None in (cases, controls):
        raise InputError("give both n_cases and n_controls, or N")
    total = n or cases or controls
    return {"n": float(total)} if total else {}
