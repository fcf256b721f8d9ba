"""The shrinkage estimate of a table, for those who want its matrices."""

from dataclasses import dataclass, field
from typing import Literal, Unpack

from unbraid.api.estimates import check_estimate_options, naming, note_shrinkage, observations_of
from unbraid.api.keywords import spell_out
from unbraid.api.run import start_run
from unbraid.api.samples import load_samples
from unbraid.api.types import SampleTable, SampleValues
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.tables.options import TableKeywords, TableOptions


@dataclass(frozen=True, eq=False, repr=False)
class NamedShrinkage(Shrinkage):
    """A `Shrinkage` with the `names` of its rows and columns."""

    names: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"unbraid shrink: {len(self.names):,} variables, shrinkage {self.shrinkage:.4g}"


@spell_out(TableOptions)
def shrink(
    data: SampleTable,
    *,
    shrinkage: float | Literal["cv"] | None = None,
    weights: SampleValues | None = None,
    time: SampleValues | None = None,
    threads: int | None = None,
    **table_options: Unpack[TableKeywords],
) -> NamedShrinkage:
    """Estimate correlations, covariances and their inverses, also from few samples.

    Correlations are drawn towards 0 and variances towards their median, each by the share that
    minimises the expected squared error (Schäfer and Strimmer 2005; Opgen-Rhein and Strimmer 2007).

    Parameters
    ----------
    data, shrinkage, weights, time, threads, **table_options
        As for `partial_correlation`.

    Returns
    -------
    NamedShrinkage
        It has `names`, `shrinkage`, `variance_shrinkage`, `variances`, `partial_variances` and
        `standardised_partial_variances`. The methods `correlation`, `covariance`, `precision`,
        `inverse_correlation` and `partial_correlation` each build one p x p array.

    Examples
    --------
    >>> import numpy as np, unbraid
    >>> x = np.random.default_rng(1).standard_normal((20, 50)).cumsum(axis=1)
    >>> estimate = unbraid.shrink(x)
    >>> np.allclose(estimate.covariance() @ estimate.precision(), np.eye(50))
    True
    """
    with start_run("shrink", {}, threads) as run:
        check_estimate_options(shrinkage, weights, time)
        table = load_samples(data, run, table_options, weights=weights, time=time)
        observed, values = observations_of(table), table.values
        with naming(table):
            if table.gaps is not None:
                # The draws need the whole test, whose imports would be a fifth of a run.
                from unbraid.pcor.gaps import completed

                values = completed(observed, run.pool)
            fit = observed.estimate(values, shrinkage)
        note_shrinkage(table, fit, shrinkage)
        return NamedShrinkage(**vars(fit), names=table.names.to_list())
