"""Build a network of plain association from a table."""

from collections.abc import Iterable
from typing import Unpack

import polars as pl

from unbraid.api.arguments import require_whole
from unbraid.api.keywords import spell_out
from unbraid.api.nodes import join_nodes
from unbraid.api.results import AssociationResult
from unbraid.api.run import Run, start_run
from unbraid.api.samples import Samples, load_samples
from unbraid.api.types import Measure, PathLike, SampleTable, TableLike
from unbraid.errors import InputError, ResourceError
from unbraid.io.text.lines import display_name, is_path
from unbraid.network import association
from unbraid.network.association_edges import association_edges
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import listing
from unbraid.runtime.pool import Pool
from unbraid.tables.names import listed_names
from unbraid.tables.options import TableKeywords, TableOptions

MEASURES = ("pearson", "spearman", "mi", "context-likelihood")


@spell_out(TableOptions)
def associate(
    data: SampleTable,
    *,
    measure: Measure = "pearson",
    regulators: PathLike | Iterable[str] | None = None,
    top: int | None = None,
    all_pairs: bool = False,
    nodes: TableLike | None = None,
    threads: int | None = None,
    **table_options: Unpack[TableKeywords],
) -> AssociationResult:
    """Measure the association of every pair of variables, direct or not, for `deconvolve`.

    Parameters
    ----------
    data
        Samples by variables: a path, an array, a pandas or polars frame, or an AnnData.
    measure
        "pearson", "spearman", "mi" (mutual information in nats) or "context-likelihood" (mutual
        information against both variables' background; Faith et al. 2007, who call it CLR).
    regulators
        Names, or a file with one in each row. The network is then directed, from these to all.
    top, all_pairs
        List the `top` strongest pairs, or all. By default all up to a million, and beyond that the
        strongest million with every other pair that the default of `deconvolve` reads.
    nodes
        A table of attributes to join to the nodes.
    threads
        The most threads to use, by default all cores.
    **table_options
        How to read and prepare the table; see `unbraid.TableOptions`.

    Returns
    -------
    AssociationResult
        Its `edges` have the columns `source`, `target`, `weight` and `type`, strongest first.

    Examples
    --------
    >>> import polars as pl, unbraid
    >>> table = pl.DataFrame({"a": [0.1, 0.4, 0.2], "b": [9.5, 1.5, 3.0], "c": [0.3, 0.2, 0.1]})
    >>> source, target, weight, _ = unbraid.associate(table, measure="spearman").edges.row(0)
    >>> source, target, round(weight, 6)
    ('a', 'b', -1.0)
    """
    options = {"measure": measure, "regulators": regulators, "top": top, "all_pairs": all_pairs}
    with start_run("associate", {**options, "nodes": nodes, **table_options}, threads) as run:
        measure = checked_measure(measure)
        require_whole("top", top, 1, optional=True)
        if top and all_pairs:
            raise InputError("give only one of --top and --all (top=, all_pairs=)")
        table = load_samples(data, run, table_options)
        variables = join_nodes(run, table.variables, nodes)
        is_regulator = None
        if regulators is not None:
            is_regulator = find_regulators(run, regulators, table, table_options.get("encoding"))
            variables = variables.with_columns(regulator=is_regulator)
        values = _adjusted(table, measure, run.pool)
        try:
            edges, n_pairs = association_edges(
                values, table.names, measure, is_regulator, top, all_pairs, run.pool
            )
        except ResourceError as error:
            raise ResourceError(f"{error}, with --top (top=)") from None
        summary = run.summary(
            **table.findings,
            measure=measure,
            n_pairs=n_pairs,
            n_edges=len(edges),
            network={"weight": "weight", "observed": "weight", "directed": regulators is not None},
        )
    indirect = edges.clear().select("source", "target", pl.lit("").alias("via"), "weight")
    return AssociationResult(
        {"edges": edges, "indirect": indirect, "variables": variables}, summary
    )


def checked_measure(measure: Measure) -> Measure:
    """Return the full name of a measure, or refuse it."""
    if measure == "clr":
        journal.note(
            "--measure clr is the context likelihood of relatedness, a score of mutual "
            "information; the centred log ratio is --transform clr"
        )
        return "context-likelihood"
    if measure not in MEASURES:
        raise InputError(f"--measure (measure={measure!r}) must be one of {', '.join(MEASURES)}")
    return measure


def find_regulators(
    run: Run, regulators: PathLike | Iterable[str], table: Samples, encoding: str | None
) -> Mask:
    """Return which variables are among the listed regulators."""
    source = display_name(regulators) if is_path(regulators) else "the regulators"
    names = listed_names(regulators, table.names, encoding)
    run.add_input(regulators)
    is_regulator = table.names.is_in(names.implode()).to_numpy()
    if not is_regulator.any():
        raise InputError(
            f"{source}: none of its names ({listing(names, 2)}) is a variable of {table.source} "
            f"({listing(table.names, 2)}); give one such name in each row"
        )
    absent = names.filter(~names.is_in(table.names.implode()))
    journal.dropped(len(absent), "name", "not among the variables", source=source, names=absent)
    return is_regulator


def _adjusted(table: Samples, measure: str, pool: Pool) -> Floats:
    values, gaps = table.values, table.gaps
    if measure not in association.CORRELATIONS and gaps is not None:
        from unbraid.pcor.gaps import completed
        from unbraid.pcor.observations import Observations

        values, gaps = completed(Observations(values, table.covariates, gaps=gaps), pool), None
    return association.adjusted(values, table.covariates, gaps, by_rank=measure == "spearman")
