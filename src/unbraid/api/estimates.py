"""What the public functions share that estimate partial correlations, with a test or without."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

from unbraid.api.samples import Samples
from unbraid.errors import InputError
from unbraid.pcor.observations import Observations
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.runtime import journal


def check_estimate_options(shrinkage: object, weights: object, time: object) -> None:
    """Refuse what cannot be used, before the table is read."""
    is_share = isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1
    if not (shrinkage is None or is_share or str(shrinkage) == "cv"):
        raise InputError(f"--shrinkage (shrinkage={shrinkage!r}) must be from 0 to 1, or cv")
    if weights is not None and time is not None:
        raise InputError("--time (time=) sets the weights itself; give it or --weights, not both")


@contextmanager
def naming(table: Samples) -> Iterator[None]:
    """Put the table's name before a refusal by a method, which knows of no files."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def observations_of(table: Samples) -> Observations:
    """Return the arrays of a table that the estimate and the tests read."""
    return Observations(
        table.values,
        table.covariates,
        table.weights,
        table.times,
        table.amounts,
        table.gaps,
        table.from_matrix,
    )


def note_shrinkage(table: Samples, estimate: Shrinkage, asked: object) -> None:
    """Say so if the shrinkage leaves nothing."""
    if estimate.shrinkage == 1:
        cause = "taken together the correlations are no larger than their noise, so "
        journal.warn(
            f"{table.source}: {cause if asked is None else ''}the shrinkage is 1 and every "
            "pcor is 0; set --shrinkage below 1 if you need that column"
        )
