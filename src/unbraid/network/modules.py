"""Modules: single runs of the Louvain method (Blondel et al. 2008), and the consensus of many.

It is our own because igraph is GPL and networkx too slow for thousands of runs, and because a seed
must give the same modules everywhere: here, sums are whole numbers and the order is ours.
"""

import numpy as np

from unbraid.network import graph_loops as loops
from unbraid.network.graph import Graph
from unbraid.runtime.arrays import Integers

MOST_RUNS, _LEAST_RUNS = 100, 5
# Edges times runs. A network with room for too few runs to make a consensus gets just one.
_MOST_WORK = 2_000_000
_MOST_ROUNDS, _RUNS_IN_A_ROUND = 5, 10


def louvain(graph: Graph, rng: np.random.Generator, work: int) -> Integers:
    """Return each node's module after one run, in a random order. `work` is for `loops.run`."""
    starts, far, weight = graph.starts, graph.far, graph.weight
    strength = np.add.reduceat(weight, starts[:-1])
    labels = np.arange(graph.n_nodes)
    while True:
        n = len(strength)
        order = rng.permutation(n)
        moved = loops.run(
            loops.move_nodes, work, starts, far, weight, strength, order, np.arange(n)
        )
        module = np.cumsum(np.bincount(moved) > 0)[moved] - 1
        if (n_modules := module.max() + 1) == n:
            return labels
        labels, strength = module[labels], np.bincount(module, strength).astype(np.int64)
        members, merged = np.argsort(module, kind="stable"), np.full(3 * len(far), -1)
        merged = loops.run(loops.merge_modules, work, starts, far, weight, members, module, merged)
        near, far, weight = merged[: np.count_nonzero(merged >= 0)].reshape(-1, 3).T.copy()
        starts = np.searchsorted(near, np.arange(n_modules + 1))


def modularity(graph: Graph, module: Integers) -> float:
    """Return Newman's Q: the share of the weight that is within modules, less that by chance."""
    total, own = graph.weight.sum(), module[graph.near]
    shares = np.bincount(own, graph.weight) / total
    return float(graph.weight[own == module[graph.far]].sum() / total - shares @ shares)


def consensus_modules(graph: Graph, seed: int = 0) -> tuple[Integers, list[Integers]]:
    """Return the consensus of many runs, and the runs (Lancichinetti and Fortunato 2012).

    Each edge is weighted by the share of runs that put its ends together, and the method is run
    on that graph, until the runs agree.
    """
    rng = np.random.default_rng(seed)
    n_runs = min(_MOST_WORK // graph.n_edges, MOST_RUNS)
    if n_runs < _LEAST_RUNS:
        return louvain(graph, rng, graph.n_edges), []
    work = n_runs * graph.n_edges
    runs = latest = [louvain(graph, rng, work) for _ in range(n_runs)]
    for _ in range(min(_MOST_ROUNDS, n_runs // _LEAST_RUNS)):
        together = sum(run[graph.near] == run[graph.far] for run in latest) / len(latest)
        if np.isin(together, (0, 1)).all():
            break
        agreed = Graph(graph.starts, graph.far, (graph.weight * together).astype(np.int64) + 1)
        latest = [louvain(agreed, rng, work) for _ in range(min(n_runs, _RUNS_IN_A_ROUND))]
    return max(latest, key=lambda run: modularity(graph, run)), runs
