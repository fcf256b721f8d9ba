"""Separate the direct from the indirect pairs of an association network."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbraid.api.nodes import join_nodes
from unbraid.api.results import Network
from unbraid.api.run import start_run
from unbraid.deconvolution.cuts import CEILING, Cut, Kept, scale_factor
from unbraid.errors import InputError
from unbraid.io.networks.sources import read_pairs
from unbraid.io.networks.tidy import tidy_network
from unbraid.network.edges import EdgeList, falling_order, join_names, name_ranks, named_pairs
from unbraid.network.truth import pair_keys
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.journal import counted, listing, note, warn

if TYPE_CHECKING:
    from unbraid.deconvolution.methods import Verdict

METHODS = ("idirect", "onestep", "nd", "gs", "ensemble")


def deconvolve(
    network: Any,
    *,
    method: str = "idirect",
    directed: bool | None = None,
    cutoff: float | str | None = None,
    top: int | None = None,
    all_pairs: bool = False,
    weight: str | None = None,
    nodes: Any = None,
    threads: int | None = None,
) -> Network:
    """Find how much of each association is left once the paths through other nodes are removed.

    Parameters
    ----------
    network
        An edge list or a square matrix, as a path or a data frame; a GraphML file; a result or its
        folder; a networkx graph; a dense or sparse matrix, whose nodes are numbered from 1.
    method
        "idirect" (Xiao et al. 2022) or its simpler form "onestep", which give direct strengths.
        "nd" (Feizi et al. 2013), "gs" (Barzel and Barabási 2013) and "ensemble", the mean rank of
        iDIRECT and ND, give scores to rank by.
    directed
        Whether pairs are arrows from regulators. By default they are not, unless a graph or a
        result says so itself.
    cutoff, top, all_pairs
        The pairs to assess: those at least as strong as `cutoff` ("rmt" chooses it by random matrix
        theory), the `top` strongest, or all. By default, three for each node, with any ties.
    weight
        The column or attribute that holds the weights, if not the usual one.
    nodes
        A path or data frame of attributes to join to the nodes.
    threads
        The most threads to use. The result does not depend on it.

    Returns
    -------
    Network
        With the tables `edges`, `ranking` (every pair, best first), `indirect` and `variables`.

    Examples
    --------
    >>> import numpy as np
    >>> correlations = np.array([[1, 0.7, 0.5], [0.7, 1, 0.7], [0.5, 0.7, 1]])
    >>> deconvolve(correlations).edges["direct"].round(3).to_list()
    [0.696, 0.696, 0.055]
    """
    if method not in METHODS:
        raise InputError(f"--method (method=) must be one of {listing(METHODS)}, not {method!r}")
    if directed not in (None, True, False):
        raise InputError(f"--directed (directed=) must be True or False, not {directed!r}")
    cut = Cut(cutoff, top, all_pairs)
    options = {
        "method": method,
        "directed": directed,
        **vars(cut),
        "weight": weight,
        "nodes": nodes,
    }
    with start_run("deconvolve", options, threads) as run:
        given = tidy_network(read_pairs(network, weight), directed)
        run.add_input(network)
        variables = join_nodes(run, given.names.to_frame(), nodes)
        edges = _strongest_first(given)
        sizes = np.abs(edges.weight)
        scale = scale_factor(sizes, peak=1.0 if method in ("nd", "gs") else 0.99)
        strengths = replace(_with_sorted_ends(edges), weight=np.minimum(sizes * scale, 1))
        _tell_scale(strengths, scale, method)
        kept = cut.apply(strengths, sizes, scale)
        _tell_cut(kept, sizes)

        from unbraid.deconvolution.methods import assess

        verdict = assess(strengths, kept.count, method, run.pool)
        tables = {**_tables(edges, verdict), "variables": variables}
        if kept.rmt_trials is not None:
            tables["rmt"] = kept.rmt_trials.with_columns(pl.col("cutoff") / scale)
        summary = run.summary(
            method=method,
            converged=True,
            **verdict.diagnostics,
            n_nodes=len(variables),
            n_kept=kept.count,
            **_counts(tables["ranking"], kept),
            cut={"rule": kept.rule, "value": kept.value, "weakest_kept": sizes[kept.count - 1]},
            scale=scale,
            network={"weight": "direct", "observed": "observed", "directed": edges.directed},
        )
    return Network(tables, summary)


def _strongest_first(edges: EdgeList) -> EdgeList:
    """Number the nodes by name, and sort the pairs by the size of their weight and then by name.

    Nothing is then left of the input's order, so not even the rounding depends on it.
    """
    rank = name_ranks(edges.names)
    source, target = rank.take(edges.source), rank.take(edges.target)
    keys = pair_keys(source, target, edges.directed)
    order = falling_order(np.abs(edges.weight), keys)
    ends = source.take(order), target.take(order)
    return EdgeList(edges.names.sort(), *ends, edges.weight.take(order), edges.directed)


def _with_sorted_ends(edges: EdgeList) -> EdgeList:
    if edges.directed:
        return edges
    ends = edges.source, edges.target
    return replace(edges, source=np.minimum(*ends), target=np.maximum(*ends))


def _tell_scale(strengths: EdgeList, scale: float, method: str) -> None:
    if scale != 1:
        note(
            f"Weights exceed 1, so all were multiplied by {scale:.6g} to make the largest "
            f"{strengths.weight[0]:.6g}; `direct` is on that scale, and `observed` as given"
        )
    n_ones = int(np.sum(strengths.weight >= CEILING))
    if n_ones == len(strengths.weight) > 1:
        warn("Every weight is 1 or -1, which cannot tell direct from indirect; give the strengths")
    elif n_ones and method not in ("nd", "gs"):
        ones = named_pairs(strengths.names, strengths.source[:n_ones], strengths.target[:n_ones])
        names = listing(f"{source} with {target}" for source, target in ones.iter_rows())
        note(f"Moved {counted(n_ones, 'weight')} of 1 just below 1: {names}")


def _tell_cut(kept: Kept, sizes: Floats) -> None:
    if kept.rule == "rmt":
        note(f"Random matrix theory puts the cut-off at {kept.value:.6g}")
    if kept.count == len(sizes):
        return
    weakest = sizes[kept.count - 1]
    note(
        f"Kept the strongest {counted(kept.count, 'pair')}, down to {weakest:.6g}; "
        "--top, --cutoff and --all change this"
    )
    if sizes[kept.count] == weakest:
        warn(
            f"The cut falls among {np.sum(sizes == weakest):,} pairs of equal weight, of which "
            f"those first by name are kept; --cutoff {weakest} keeps them all"
        )


def _tables(edges: EdgeList, verdict: "Verdict") -> dict[str, pl.DataFrame]:
    from unbraid.deconvolution.methods import STATUSES

    def table(pairs: Integers) -> pl.DataFrame:
        observed = edges.weight[pairs]
        # Adding 0 turns -0.0 into 0.0.
        direct = verdict.direct[pairs] * np.sign(observed) + 0.0
        return named_pairs(edges.names, edges.source[pairs], edges.target[pairs]).with_columns(
            direct=pl.Series(direct, nan_to_null=True),
            observed=observed,
            status=pl.Series(STATUSES).gather(verdict.status[pairs]),
        )

    ranking = table(verdict.ranking)
    if edges.directed:
        # The direction must survive a pipe, where there is no summary to hold it.
        ranking = ranking.with_columns(type=pl.lit("directed"))
    removed_first = np.argsort(verdict.direct[verdict.explained] > 0, kind="stable")
    indirect = table(verdict.explained[removed_first]).with_columns(
        via=_via(edges.names, verdict.carriers[removed_first])
    )
    return {
        "edges": ranking.filter(pl.col("status").is_in(["direct", "weakened"])).drop("status"),
        "ranking": ranking,
        "indirect": indirect.select("source", "target", "via", "observed", "direct", "status"),
    }


def _via(names: pl.Series, carriers: Integers) -> pl.Series:
    """Return what `join_names` makes of each row of nodes, in which -1 stands for none."""
    cells = pl.Series([*(join_names([name]) for name in names), None], dtype=pl.String)
    columns = pl.DataFrame({str(k): cells.gather(nodes) for k, nodes in enumerate(carriers.T)})
    return columns.select(pl.concat_str(pl.all(), separator=",", ignore_nulls=True)).to_series()


def _counts(ranking: pl.DataFrame, kept: Kept) -> dict[str, int]:
    """Count the verdicts, and say them."""
    direct, weakened, indirect, demoted = (
        int((ranking["status"] == status).sum())
        for status in ("direct", "weakened", "indirect", "demoted")
    )
    outcome = (
        f"{demoted:,} gave way to pairs that score higher"
        if demoted
        else f"{indirect:,} wholly indirect, {weakened:,} weakened, {direct:,} unchanged"
    )
    note(f"Of {counted(kept.count, 'kept pair')}: {outcome}")
    return {
        "n_pairs": len(ranking),
        "n_edges": direct + weakened,
        "n_removed": indirect + demoted,
        "n_weakened": weakened,
    }
