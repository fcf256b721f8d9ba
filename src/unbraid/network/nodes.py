"""What each node is to the network: degree, strength, module, and the Zi and Pi of ecologists.

Zi and Pi are those of Guimerà and Amaral (2005), and the roles those of Olesen et al. (2007).
"""

import numpy as np
import polars as pl

from unbraid.network.graph import Graph, numbered_ends
from unbraid.network.modules import consensus_modules
from unbraid.runtime.arrays import Floats, Integers

STATISTICS = ("degree", "strength", "module", "zi", "pi", "role", "role_share")
HUB_ZI = 2.5
CONNECTOR_PI = 0.62
_ROLES = pl.Series(["peripheral", "connector", "module hub", "network hub"])


def node_table(variables: pl.DataFrame, edges: pl.DataFrame, weight: str) -> pl.DataFrame:
    """Return `variables` with each node's statistics. Signs and directions are ignored."""
    # Names order only the nodes that the graph cannot tell apart, so no input's order matters.
    names, n_nodes = variables["node"].sort(), len(variables)
    source, target = numbered_ends(edges, names)
    sizes = np.abs(edges[weight].to_numpy())
    graph, linked = Graph.canonical(source, target, sizes)
    module = np.arange(n_nodes) + n_nodes
    zi, pi, share = np.zeros(n_nodes), np.zeros(n_nodes), np.ones(n_nodes)
    if len(linked):
        module[linked], zi[linked], pi[linked], share[linked] = consensus_roles(graph)
    ends = np.concatenate([source, target])
    degree = np.bincount(ends, minlength=n_nodes)
    # Summed from the smallest, so that the order of the rows changes no digit.
    order = np.argsort(sizes)
    in_order = np.column_stack([source[order], target[order]]).ravel()
    strength = np.bincount(in_order, sizes[order].repeat(2), n_nodes).astype(np.float64)
    columns = degree, strength, _by_size(module) + 1, zi, pi, _ROLES.gather(_roles(zi, pi)), share
    table = pl.DataFrame(
        {"node": names, **dict(zip(STATISTICS, columns, strict=True))}, nan_to_null=True
    )
    return variables.join(table, on="node", how="left", maintain_order="left")


def consensus_roles(graph: Graph, seed: int = 0) -> tuple[Integers, Floats, Floats, Floats]:
    """Return each node's module, Zi and Pi, and the share of runs that give it the same role."""
    module, runs = consensus_modules(graph, seed)
    zi, pi = _zi_and_pi(graph, module)
    role = _roles(zi, pi)
    agrees = [_roles(*_zi_and_pi(graph, run)) == role for run in runs]
    return module, zi, pi, np.mean(agrees, axis=0) if runs else np.full(len(role), np.nan)


def _roles(zi: Floats, pi: Floats) -> Integers:
    return 2 * (zi > HUB_ZI) + (pi > CONNECTOR_PI)


def _by_size(labels: Integers) -> Integers:
    """Number the modules from 0 by falling size."""
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[members]


def _zi_and_pi(graph: Graph, module: Integers) -> tuple[Floats, Floats]:
    n = graph.n_nodes
    cells, counts = np.unique(graph.near * n + module[graph.far], return_counts=True)
    node, other = np.divmod(cells, n)
    inner = np.bincount(node, counts * (other == module[node]))
    sizes = np.bincount(module)
    excess = inner - (np.bincount(module, inner) / sizes)[module]
    spread = np.sqrt(np.bincount(module, excess**2) / sizes)[module]
    zi = np.divide(excess, spread, out=np.zeros(n), where=spread > 0)
    return zi, 1 - np.bincount(node, counts**2) / graph.degree**2
