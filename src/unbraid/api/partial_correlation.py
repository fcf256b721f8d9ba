"""A network of partial correlations from a table of samples by variables."""

from typing import Literal, Unpack

from unbraid.api import edge_tests, estimates
from unbraid.api.arguments import require_whole
from unbraid.api.keywords import spell_out
from unbraid.api.nodes import join_nodes
from unbraid.api.results import PartialCorrelationResult
from unbraid.api.run import start_run
from unbraid.api.samples import load_samples
from unbraid.api.types import SampleTable, SampleValues, Scheduler, TableLike
from unbraid.errors import InputError
from unbraid.network.verdicts import import_path_search
from unbraid.pcor import tables as pcor_tables
from unbraid.pcor.listings import weakest_detectable
from unbraid.runtime.resources import require_memory
from unbraid.stats.tiles import count_pairs
from unbraid.tables.options import TableKeywords, TableOptions

_BYTES_PER_ROW = 200


@spell_out(TableOptions)
def partial_correlation(
    data: SampleTable,
    *,
    fdr: float | None = None,
    top: int | None = None,
    all_pairs: bool = False,
    test: Literal["neighbourhood", "genenet"] = "neighbourhood",
    local_fdr: float | None = None,
    directions: bool = False,
    shrinkage: float | Literal["cv"] | None = None,
    weights: SampleValues | None = None,
    time: SampleValues | None = None,
    n: int | None = None,
    bootstrap: int | None = None,
    seed: int = 0,
    nodes: TableLike | None = None,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
    **table_options: Unpack[TableKeywords],
) -> PartialCorrelationResult:
    """Find the pairs of variables that are correlated given all the others.

    Parameters
    ----------
    data
        Samples by variables: a path, an array, a pandas or polars frame, or an AnnData.
    fdr, top, all_pairs
        List the edges that pass this false discovery rate (by default 0.05), or the `top`
        strongest pairs, or all pairs.
    test
        "neighbourhood", which holds its rate for direct links, or "genenet", the empirical null.
    local_fdr
        With `test="genenet"`, list the edges below this local rate. GeneNet's default is 0.2.
    directions
        Add GeneNet's directions, which compare the two variables' partial variances.
    shrinkage
        λ, from 0 to 1, or "cv" for cross-validation. By default it is estimated analytically.
    weights, time
        A weight or a time for each sample: a path or a table matched by name, or numbers in order.
    n
        The number of samples, if `data` is a matrix of correlations or covariances.
    bootstrap, seed
        Add `stability`: the share of so many resamples, drawn with this seed, in which a pair
        passes.
    nodes
        A table of attributes to join to the nodes.
    threads, scheduler
        The most threads to use, by default all cores; or a Dask client or its address.
    **table_options
        How to read and prepare the table; see `unbraid.TableOptions`.

    Returns
    -------
    PartialCorrelationResult
        `edges`, strongest first by `r`, the partial correlation that was tested; `candidates`,
        `indirect`, `undecided`, `groups`, `variables` and `diagnostics`.

    Examples
    --------
    >>> import numpy as np, polars as pl, unbraid
    >>> chain = np.random.default_rng(1).standard_normal((200, 3)).cumsum(axis=1)
    >>> network = unbraid.partial_correlation(pl.DataFrame(chain, schema=["a", "b", "c"]))
    >>> network.edges.select("source", "target").rows()
    [('b', 'c'), ('a', 'b')]
    >>> network.indirect.select("source", "target", "via").rows()
    [('a', 'c', 'b')]
    """
    choice = {"fdr": fdr, "local_fdr": local_fdr, "top": top, "all_pairs": all_pairs, "test": test}
    options = {"shrinkage": shrinkage, "weights": weights, "time": time, "nodes": nodes, "n": n}
    options |= {**choice, "directions": directions, "bootstrap": bootstrap, "seed": seed}
    with start_run("pcor", {**options, **table_options}, threads, scheduler) as run:
        rule, selection = edge_tests.checked_rule(fdr, local_fdr, top, test, shrinkage, all_pairs)
        estimates.check_estimate_options(shrinkage, weights, time)
        _check_bootstrap(bootstrap, seed, test, n)
        run.pool.meanwhile(import_path_search)
        table = load_samples(data, run, table_options, weights=weights, time=time, n=n)
        variables = join_nodes(run, table.variables, nodes)
        n_pairs = count_pairs(len(variables))
        count = n_pairs if all_pairs else min(top or 0, n_pairs)
        require_memory(
            _BYTES_PER_ROW * count, f"listing {count:,} pairs", "ask for fewer with --top"
        )
        observed, names, level = estimates.observations_of(table), table.names, rule.level
        with estimates.naming(table):
            listing = rule.listing(observed, run.pool)
        estimate, passing = listing.estimate, listing.passing(level)
        listed, n_passing = listing.strongest(count) if count else passing, len(passing.value)
        edge_tests.note_findings(table, listing, passing, shrinkage)
        least = weakest_detectable(listing, observed.df, n_passing, level)
        direct = passing if all_pairs else listed
        tables = {
            **pcor_tables.of_pairs(
                observed, names, listing, listed, directions, level, bootstrap, seed
            ),
            **pcor_tables.of_verdicts(observed, names, listing, passing, direct),
            "variables": pcor_tables.with_variances(variables, estimate),
            "diagnostics": listing.diagnostics,
        }
        summary = run.summary(
            **table.findings,
            shrinkage=estimate.shrinkage,
            variance_shrinkage=estimate.variance_shrinkage,
            test=test,
            selection=selection,
            fdr=level,
            n_pairs=n_pairs,
            n_edges=len(listed.value),
            n_significant=n_passing,
            **listing.test.findings,
            detectable_r=least,
            why_few=None if count else edge_tests.why_few(table, listing, n_passing, least),
            diagnostics="pcor" if test == "genenet" else "p",
            network={"weight": listing.strength, "observed": "cor", "directed": False},
        )
    return PartialCorrelationResult(tables, summary)


def _check_bootstrap(bootstrap: int | None, seed: int, test: str, n: int | None) -> None:
    require_whole("seed", seed, 0)
    if bootstrap is None:
        return
    require_whole("bootstrap", bootstrap, 1)
    if n is not None:
        raise InputError("--bootstrap needs the samples themselves, so it cannot go with --n (n=)")
    if test == "genenet":
        raise InputError("--bootstrap repeats the default test, so leave out --test genenet")
