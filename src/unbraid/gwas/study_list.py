"""The GWAS of a run, from a function's arguments and a manifest, each under its own name."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from unbraid.errors import InputError
from unbraid.gwas.options import MungeOptions
from unbraid.gwas.studies import Study, read_manifest, trait_name
from unbraid.io.text.lines import PathLike, is_path
from unbraid.ldsc.liability import liability_factor
from unbraid.runtime import journal

PerTrait = float | Sequence[float | None] | None
"""One number, or one for each GWAS with None where there is none."""


def list_studies(
    gwas: Any,
    manifest: PathLike | None = None,
    munging: Mapping[str, Any] | None = None,
    *,
    sample_prevalence: PerTrait = None,
    population_prevalence: PerTrait = None,
) -> list[Study]:
    """Return named studies from a path or frame, a list or mapping of them, and a manifest.

    A file that is both in `gwas` and in the manifest counts once, as the manifest describes it.
    """
    options = MungeOptions(**munging or {})
    studies = _given_studies(gwas, options)
    if manifest is not None:
        if not is_path(manifest):
            raise InputError("traits= is the path of a manifest; give frames as the first argument")
        if sample_prevalence is not None or population_prevalence is not None:
            raise InputError("with --traits (traits=), give the prevalences in the manifest")
        listed = read_manifest(manifest, options)
        files = {study.file.resolve() for study in listed if study.file}
        studies = listed + [s for s in studies if not (s.file and s.file.resolve() in files)]
    elif studies:
        samples = per_trait(sample_prevalence, len(studies), "sample-prevalence")
        populations = per_trait(population_prevalence, len(studies), "population-prevalence")
        studies = [
            replace(study, sample_prevalence=sample, population_prevalence=population)
            for study, sample, population in zip(studies, samples, populations, strict=True)
        ]
    else:
        raise InputError("name at least one GWAS file, or a manifest with --traits (traits=)")
    for study in studies:
        _check_prevalences(study)
    return _named_apart(studies)


def list_library(against: PathLike | None, studies: Sequence[Study]) -> list[Study]:
    """Return the traits of the manifest `against`, less the new ones. No option applies to them."""
    if against is None:
        return []
    if not is_path(against):
        raise InputError("against= is the path of a manifest, as for traits=")
    listed = list_studies(None, against)
    files = {study.file.resolve() for study in studies if study.file}
    own = [study.name for study in listed if study.file and study.file.resolve() in files]
    journal.dropped(len(own), "trait", "among the new GWAS", source=str(against), names=own)
    if not (library := [study for study in listed if study.name not in own]):
        raise InputError(f"{against}: lists only the new GWAS; for all their pairs, use --traits")
    if same := {study.name for study in studies} & {study.name for study in library}:
        raise InputError(
            f"{against}: a new GWAS is named {journal.listing(sorted(same))} too; rename one"
        )
    return library


def per_trait(values: PerTrait, n_traits: int, option: str) -> list[float | None]:
    """Return an option's number for each trait, or None where it is None or NaN."""
    if values is None:
        return [None] * n_traits
    named = f"--{option} ({option.replace('-', '_')}=)"
    numbers = list(values) if isinstance(values, Iterable) else [values]
    if not all(isinstance(v, Real | None) and not (v and math.isinf(v)) for v in numbers):
        raise InputError(f"{named} must be numbers, not {values!r}")
    if len(numbers) != n_traits:
        raise InputError(
            f"{named} needs one value for each GWAS: {n_traits}, not {len(numbers)}; "
            "write NA for a trait that has none"
        )
    return [None if value is None or math.isnan(value) else float(value) for value in numbers]


def _given_studies(gwas: Any, options: MungeOptions) -> list[Study]:
    if gwas is None:
        return []
    if isinstance(gwas, Mapping):
        studies = (_study(source, str(name), options) for name, source in gwas.items())
        return [replace(study, name=str(name)) for name, study in zip(gwas, studies, strict=True)]
    if is_path(gwas) or hasattr(type(gwas), "columns"):
        return [_study(gwas, "trait", options)]
    if not isinstance(gwas, Iterable):
        raise InputError("give each GWAS as a path or a frame, or several in a list or mapping")
    return [_study(source, f"trait{k}", options) for k, source in enumerate(gwas, 1)]


def _study(source: Any, name: str, options: MungeOptions) -> Study:
    if is_path(source):
        return Study.of_file(source, options)
    from unbraid.gwas.source import as_polars

    return Study(name, as_polars(source, name), name, options)


def _check_prevalences(study: Study) -> None:
    sample, population = study.sample_prevalence, study.population_prevalence
    if population is None and sample is not None:
        raise InputError(
            f"{study.label}: the liability scale also needs --population-prevalence "
            "(population_prevalence=)"
        )
    if population is not None:
        try:
            liability_factor(0.5 if sample is None else sample, population)
        except InputError as error:
            raise InputError(f"{study.label}: {error}") from None


def _named_apart(studies: list[Study]) -> list[Study]:
    """Name files that would share a name by their paths, and refuse other repeats."""
    counts = Counter(study.name for study in studies)
    for k, study in enumerate(studies):
        is_file = isinstance(study.source, Path)
        if counts[study.name] > 1 and is_file and study.name == trait_name(study.label):
            studies[k] = replace(study, name=study.label)
    counts = Counter(study.name for study in studies)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"{journal.listing(repeated)}: given twice; give each trait its own name")
    return studies
