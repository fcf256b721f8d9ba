"""What is settled and checked for all of a run's GWAS before any is read whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from unbraid.errors import InputError
from unbraid.gwas.load import check_study
from unbraid.gwas.studies import Study
from unbraid.gwas.trait_store import is_stored
from unbraid.io.ld.annotations import find_tables
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.ld.files import find_allele_list
from unbraid.io.ld.reference import Reference
from unbraid.io.text.lines import PathLike
from unbraid.runtime.pool import Answer, Piece, Pool


def prepare_studies(
    studies: Sequence[Study],
    reference: Reference,
    *,
    alleles: bool = False,
    frq: PathLike | None = None,
) -> list[Study]:
    """Give each study its options and files, and refuse all whose first lines show a fault."""
    found = find_tables(resolve_reference(frq), ".frq", reference.chromosomes) if frq else {}
    listed, frequencies = find_allele_list(reference.sets[0]), list(found.values())
    studies = [
        replace(
            study,
            munging=study.munging.resolved(),
            allele_list=listed,
            frequencies=frequencies,
            needs_alleles=alleles,
        )
        for study in studies
    ]
    if len(studies) > 1:
        if any(set(study.munging.settings) - set(study.own_settings) for study in studies):
            from unbraid.gwas.sharing import share_options

            studies = share_options(studies)
        new = [study for study in studies if not is_stored(study, reference)]
        # This is mostly Python, which threads would only slow down.
        try_all(Pool(), check_study, new, "Checking the files")
    return studies


def try_all(
    pool: Pool, work: Callable[[Piece], Answer], pieces: Sequence[Piece], label: str
) -> list[Answer]:
    """Do the work for every GWAS, and only then refuse all that failed, in one error."""
    outcomes = list(pool.map(partial(_attempt, work), pieces, label))
    errors = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    if len(errors) > 1:
        raise InputError(f"{len(errors)} GWAS cannot be used: " + " | ".join(map(str, errors)))
    if errors:
        raise errors[0]
    return [outcome for outcome in outcomes if not isinstance(outcome, InputError)]


def _attempt(work: Callable[[Piece], Answer], piece: Piece) -> Answer | InputError:
    try:
        return work(piece)
    except InputError as error:
        return type(error)(str(error))  # Its traceback would hold the file's arrays.
