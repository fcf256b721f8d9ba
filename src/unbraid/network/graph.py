"""An undirected graph as arrays, with its nodes in an order that their names have no part in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.runtime.arrays import Floats, Integers

# Weights become whole numbers up to this, so that rounding errors settle no tie.
_WEIGHT_STEPS = 1 << 16
_MOST_REFINEMENTS = 30

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Graph:
    """Node i has the neighbours `far[starts[i]:starts[i + 1]]`. Every node has at least one.

    Each edge is held from both ends, with a positive whole `weight`.
    """

    starts: Integers
    far: Integers
    weight: Integers

    @classmethod
    def of(cls, source: Integers, target: Integers, weight: Floats) -> tuple["Graph", Integers]:
        """Return the graph of some edges, and the number that each of its nodes had among them.

        Signs are ignored, and two arrows between the same nodes become one edge.
        """
        from scipy.sparse import csr_array

        ends = np.concatenate([source, target])
        is_linked = np.bincount(ends) > 0
        nodes, near = np.flatnonzero(is_linked), (np.cumsum(is_linked) - 1)[ends]
        sizes = np.nan_to_num(np.abs(weight))
        steps = np.rint(sizes * (_WEIGHT_STEPS / (sizes.max(initial=0) or 1))).clip(1)
        cells = np.tile(steps.astype(np.int64), 2), (near, np.roll(near, len(source)))
        return cls._of_matrix(csr_array(cells, shape=(len(nodes),) * 2)), nodes

    @classmethod
    def canonical(
        cls, source: Integers, target: Integers, weight: Floats
    ) -> tuple["Graph", Integers]:
        """Do as `of`, and number the nodes by their places in the graph."""
        graph, nodes = cls.of(source, target, weight)
        if len(nodes):
            # The walk keeps apart the parts that look alike, such as two equal triangles.
            for ordering in (_by_surroundings, _depth_first):
                order = ordering(graph)
                graph, nodes = graph._renumbered(order), nodes[order]
        return graph, nodes

    @classmethod
    def _of_matrix(cls, matrix: Any) -> "Graph":
        parts = matrix.indptr, matrix.indices, matrix.data
        return cls(*(part.astype(np.int64, copy=False) for part in parts))

    def _renumbered(self, order: Integers) -> "Graph":
        from scipy.sparse import csr_array

        rows = csr_array((self.weight, np.argsort(order)[self.far], self.starts))[order]
        # The matrix is symmetric, and turning it round sorts each row without a comparison.
        return self._of_matrix(rows.tocsc())

    @property
    def n_nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def n_edges(self) -> int:
        return len(self.far) // 2

    @cached_property
    def degree(self) -> Integers:
        return np.diff(self.starts)

    @cached_property
    def near(self) -> Integers:
        """The node from which each entry of `far` is reached."""
        return np.arange(self.n_nodes).repeat(self.degree)

    def unweighted(self) -> "Graph":
        return Graph(self.starts, self.far, np.ones(len(self.far), np.int64))


def numbered_ends(edges: pl.DataFrame, names: pl.Series) -> tuple[Integers, Integers]:
    """Return the places of each edge's `source` and `target` among `names`."""
    ends = edges.select(pl.col("source", "target").cast(pl.Enum(names)).to_physical())
    source, target = (column.to_numpy().astype(np.int64) for column in ends)
    return source, target


def _by_surroundings(graph: Graph) -> Integers:
    """Sort the nodes by Weisfeiler and Leman's colours, which sum up all that lies around each."""
    colours, n_colours = np.zeros(graph.n_nodes, np.uint64), 1
    weights = _scrambled(graph.weight.astype(np.uint64))
    for _ in range(_MOST_REFINEMENTS):
        around = np.add.reduceat(_scrambled(colours[graph.far] + weights), graph.starts[:-1])
        colours = _scrambled(colours + around)
        n_before, n_colours = n_colours, len(np.unique(colours))
        if n_colours in (n_before, graph.n_nodes):
            break
    return np.argsort(colours, kind="stable")


def _scrambled(x: Hashes) -> Hashes:
    """Return the SplitMix64 hash of each number."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return np.asarray(x ^ (x >> 31))


def _depth_first(graph: Graph) -> Integers:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import depth_first_order

    # One more node, which points to all the others, lets a single walk reach every component.
    n = graph.n_nodes
    far, starts = np.r_[graph.far, np.arange(n)], np.r_[graph.starts, len(graph.far) + n]
    matrix = csr_array((np.ones(len(far)), far, starts), shape=(n + 1, n + 1))
    return np.asarray(depth_first_order(matrix, n, return_predecessors=False)[1:], np.int64)
