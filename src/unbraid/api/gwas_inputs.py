"""The arguments that h2, rg and partition share, and the record of their inputs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from unbraid.api.run import Run
from unbraid.api.types import TableLike
from unbraid.errors import InputError
from unbraid.gwas.fits.traits import TraitFit
from unbraid.gwas.options import MungeOptions
from unbraid.gwas.studies import Study
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.ld.files import Chromosomes, split_references
from unbraid.io.ld.reference import Reference, read_reference
from unbraid.io.text.lines import PathLike, is_path

GwasInput: TypeAlias = TableLike | Sequence[TableLike] | Mapping[str, TableLike]
"""A raw or munged GWAS, a list of them, or a mapping from trait names to them."""


def recorded_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return, of a function's arguments, those that the summary lists as options."""
    apart = ("gwas", "threads", "scheduler", "gwas_options")
    options = {name: arguments[name] for name in arguments if name not in apart}
    return options | vars(MungeOptions(**arguments["gwas_options"]))


def open_reference(
    run: Run,
    ld: PathLike | Iterable[PathLike],
    weights: PathLike | None = None,
    chromosomes: Chromosomes = None,
    *,
    all_snps: bool = False,
) -> Reference:
    """Read a reference given by paths or catalogue names, and record its files."""
    members = split_references(ld) if is_path(ld) or isinstance(ld, Iterable) else []
    if not members or not (weights is None or is_path(weights)):
        raise InputError("an LD reference is a folder, a prefix or a name from `reference list`")
    reference = read_reference(
        [resolve_reference(member) for member in members],
        None if weights is None else resolve_reference(weights),
        chromosomes=chromosomes,
        common=not all_snps,
        pool=run.pool,
    )
    for path, sha256 in reference.inputs:
        run.add_input(path, sha256)
    return reference


def record_studies(run: Run, studies: Sequence[Study], fits: Sequence[TraitFit[object]]) -> None:
    """Record the checksum of each GWAS that came from a file."""
    for study, fitted in zip(studies, fits, strict=True):
        if "sha256" in fitted.facts:
            run.add_input(study.label, fitted.facts["sha256"])
