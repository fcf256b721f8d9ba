"""Describe the shape of any network, beside random networks of the same degrees."""

from dataclasses import replace
from typing import Literal

import polars as pl

from unbraid.api.arguments import require_whole
from unbraid.api.network_input import checked_cut, input_record, require_cut_fits
from unbraid.api.nodes import join_nodes
from unbraid.api.results import Network, TopologyResult
from unbraid.api.run import start_run
from unbraid.api.types import NetworkLike, Scheduler, TableLike
from unbraid.deconvolution.cuts import Cut
from unbraid.errors import InputError
from unbraid.io.networks.pairs import ListedPairs
from unbraid.io.networks.sources import read_pairs
from unbraid.io.networks.tidy import tidy_network
from unbraid.network.edges import EdgeList, named_pairs
from unbraid.network.topology import MOST_SWAP_WORK, index_table, swap_work
from unbraid.runtime.journal import counted, note, warn


def topology(
    network: NetworkLike | Network,
    *,
    cutoff: float | Literal["rmt"] | None = None,
    top: int | None = None,
    weight: str | None = None,
    directed: bool | None = None,
    random: int = 100,
    seed: int = 0,
    encoding: str | None = None,
    comments: bool | None = None,
    nodes: TableLike | None = None,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
) -> TopologyResult:
    """Measure a network's degree, clustering, paths, modularity and robustness.

    Parameters
    ----------
    network
        Whatever `deconvolve` reads, or a list of pairs without weights. Of a result, its `edges`.
    cutoff, top
        Keep only the edges at least as strong as `cutoff` ("rmt" chooses it by random matrix
        theory), or the `top` strongest. By default every listed pair is an edge.
    weight
        The column or attribute that holds the weights, if not the usual one.
    directed
        Whether pairs are arrows. The indices take two arrows between the same nodes for one edge.
    random, seed
        How many random networks to draw, in which every node keeps its degree, and from what seed.
    encoding, comments
        The encoding of text files, by default UTF-8; and whether a whole row that begins with #
        is a comment.
    nodes
        A path or data frame of attributes to join to the nodes.
    threads, scheduler
        The most threads to use, or a Dask client or its address. The result depends on neither.

    Returns
    -------
    TopologyResult
        With the table `indices`, and each node's module and role in `nodes`.

    Examples
    --------
    >>> import polars as pl
    >>> kite = pl.DataFrame({"source": list("aabc"), "target": list("bccd")})
    >>> topology(kite).indices.filter(index="transitivity")["value"].item()
    0.6
    """
    cut = checked_cut(cutoff, top)
    require_whole("random", random, 2)
    require_whole("seed", seed, 0)
    options: dict[str, object] = {"cutoff": cutoff, "top": top, "random": random, "seed": seed}
    options |= {"weight": weight, "directed": directed, "encoding": encoding, "comments": comments}
    with start_run("topology", {**options, "nodes": nodes}, threads, scheduler) as run:
        pairs = read_pairs(network, weight, edges_only=True, encoding=encoding, comments=comments)
        edges = _kept_edges(pairs, directed, cut)
        record = input_record(run, network)
        variables = join_nodes(run, edges.names.to_frame(), nodes)
        indices = index_table(edges.source, edges.target, edges.weight, random, seed, run.pool)
        listed = named_pairs(edges.names, edges.source, edges.target)
        summary = run.summary(
            n_nodes=len(variables),
            n_edges=len(listed),
            weakest_kept=abs(edges.weight[-1]),
            network={"weight": "weight", "observed": "weight", "directed": edges.directed},
            **record,
        )
    tables = {
        "indices": indices,
        "edges": listed.with_columns(weight=edges.weight),
        "indirect": listed.clear().with_columns(via=pl.lit("")),
        "variables": variables,
    }
    return TopologyResult(tables, summary)


def _kept_edges(pairs: ListedPairs, directed: bool | None, cut: Cut) -> EdgeList:
    if not len(pairs.source):
        raise InputError(f"{pairs.origin}: has no edge, so there is no shape to describe")
    if pairs.signs is not None and cut == Cut():
        counts = "counts as positive" if (pairs.signs > 0).all() else "has only its sign"
        note(f"{pairs.origin}: has no column of weights, so every edge {counts}")
        pairs = replace(pairs, weight=pairs.signs)
    edges = tidy_network(pairs, directed).strongest_first()
    if cut != Cut():
        require_cut_fits(cut, edges)
        edges = edges.head(cut.of(edges).count)
        note(f"Kept {counted(len(edges.weight), 'edge')}, down to {abs(edges.weight[-1]):.6g}")
    n_nodes, advice = len(edges.names), "keep the strongest with --cutoff or --top (cutoff=, top=)"
    if swap_work(edges.source, edges.target) > MOST_SWAP_WORK:
        raise InputError(
            f"{pairs.origin}: {len(edges.weight):,} edges among {n_nodes:,} nodes are too dense "
            f"to draw random networks; {advice}"
        )
    if n_nodes > 3 and len(edges.weight) >= 0.9 * n_nodes * (n_nodes - 1) / (2 - edges.directed):
        warn(f"{pairs.origin}: nearly every pair is an edge, so the indices say little; {advice}")
    return edges
