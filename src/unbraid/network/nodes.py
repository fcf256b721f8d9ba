"""What each node is to the network: degree, strength, module, and the Zi and Pi of ecologists.

Zi and Pi are those of Guimerà and Amaral (2005), and the roles those of Olesen et al. (2007).
"""

from typing import Any

import numpy as np
import polars as pl

from unbraid.runtime.arrays import Floats, Integers

STATISTICS = ("degree", "strength", "module", "zi", "pi", "role")
_HUB_ZI = 2.5
_CONNECTOR_PI = 0.62
_ROLES = pl.Series(["peripheral", "connector", "module hub", "network hub"])


def node_table(variables: pl.DataFrame, edges: pl.DataFrame, weight: str) -> pl.DataFrame:
    """Return `variables` with each node's statistics. Signs and directions are ignored."""
    # Numbering the nodes by name makes the modules independent of the order of any input.
    names = pl.Enum(variables["node"].sort())
    n_nodes = len(variables)
    source, target, rows = (
        column.cast(names).to_physical().to_numpy().astype(np.int64)
        for column in (edges["source"], edges["target"], variables["node"])
    )
    near, far = np.concatenate([source, target]), np.concatenate([target, source])
    adjacency = _adjacency(near, far, np.tile(np.abs(edges[weight].to_numpy()), 2), n_nodes)
    degree = np.bincount(near, minlength=n_nodes)
    module = _modules(adjacency)
    zi = _within_module_score(near[module[near] == module[far]], module)
    pi = _participation(near, module[far], degree)
    role = _ROLES.gather(2 * (zi > _HUB_ZI) + (pi > _CONNECTOR_PI))
    columns = degree, np.asarray(adjacency.sum(axis=1)).ravel(), module + 1, zi, pi, role
    return variables.with_columns(pl.DataFrame(dict(zip(STATISTICS, columns, strict=True)))[rows])


def _adjacency(near: Integers, far: Integers, strength: Floats, n_nodes: int) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix((strength, (near, far)), shape=(n_nodes, n_nodes), dtype=np.float64)


def _modules(adjacency: Any) -> Integers:
    """Return Louvain modules, numbered from 0 by falling size. An isolated node is its own."""
    labels = np.arange(adjacency.shape[0])
    if adjacency.count_nonzero():
        from sknetwork.clustering import Louvain

        louvain = Louvain(
            modularity="newman", sort_clusters=False, return_probs=False, return_aggregate=False
        )
        labels = louvain.fit_predict(adjacency)
    _, first, members, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[members]


def _within_module_score(inner_ends: Integers, module: Integers) -> Floats:
    """Standardise each node's edges into its own module; 0 where the module's nodes all agree."""
    inner = np.bincount(inner_ends, minlength=len(module))
    sizes = np.bincount(module)
    excess = inner - (np.bincount(module, inner) / sizes)[module]
    spread = np.sqrt(np.bincount(module, excess**2) / sizes)[module]
    score: Floats = np.divide(excess, spread, out=np.zeros(len(module)), where=spread > 0)
    return score


def _participation(near: Integers, far_module: Integers, degree: Integers) -> Floats:
    """Return 1 less the squared shares of a node's edges that go to each module."""
    n_nodes = len(degree)
    cells, counts = np.unique(near * n_nodes + far_module, return_counts=True)
    squares = np.bincount(cells // n_nodes, counts**2, minlength=n_nodes)
    return np.where(degree > 0, 1 - squares / np.maximum(degree, 1) ** 2, 0.0)
