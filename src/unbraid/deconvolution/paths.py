"""The two-step paths beside each pair, listed in pieces.

A pair joins two *ports*. Node i has the port 2i and, for the arrows that reach it in a directed
network, 2i + 1. Seen from either port, a pair is a *half*. A path of a half takes a first *step*
from the near port along another pair, and *reaches* the far port by what was observed there.

Positions are unsigned, which spares the kernels a test for negative ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from unbraid.deconvolution import kernels
from unbraid.network.edges import EdgeList
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import require_memory

Answer = TypeVar("Answer")
Paths = tuple[Integers, Integers, Floats]
"""Where each half's paths begin and end, and each path's first step and reach."""

PIECE_PATHS = 400_000
_PATH_BYTES = 12


@dataclass(frozen=True)
class Halves:
    """Both halves of some pairs, grouped by `far` port. Pair p has the `ids` 2p and 2p + 1."""

    far: Integers
    near: Integers
    observed: Floats
    ids: Integers
    n_nodes: int

    @classmethod
    def of(cls, edges: EdgeList) -> "Halves":
        ports = np.column_stack([2 * edges.source, 2 * edges.target + edges.directed]).ravel()
        # Sorting plain numbers is several times as fast as a stable argsort.
        keys = ports.astype(np.int64) << 32
        keys += np.arange(len(ports))
        keys.sort()
        ids, ports = keys.astype(np.uint32), ports.astype(np.uint32, copy=False)
        return cls(ports[ids], ports[ids ^ 1], edges.weight[ids >> 1], ids, len(edges.names))

    def only(self, pairs: Mask) -> "Halves":
        """Return the halves of the chosen pairs, which are numbered anew."""
        rows = np.flatnonzero(pairs.take(self.pairs))
        numbers = np.cumsum(pairs, dtype=np.uint32) - 1
        ids = self.ids[rows]
        ids = 2 * numbers.take(ids >> 1) + (ids & 1)
        return Halves(self.far[rows], self.near[rows], self.observed[rows], ids, self.n_nodes)

    @cached_property
    def pairs(self) -> Integers:
        return self.ids >> 1

    @cached_property
    def starts(self) -> Integers:
        """Where the group of each port begins, and where the last ends."""
        ports = np.arange(2 * self.n_nodes + 1, dtype=np.uint32)
        return np.searchsorted(self.far, ports).astype(np.uint32)

    @cached_property
    def rows(self) -> Integers:
        """The position of each id."""
        rows = np.empty_like(self.ids)
        rows[self.ids] = np.arange(len(rows), dtype=np.uint32)
        return rows


class _HalvesSlice(NamedTuple):
    far: Integers
    near: Integers
    observed: Floats
    most_paths: int


@dataclass(frozen=True)
class PathFinder:
    """Finds paths through one network. `evidence` holds every pair, kept or not."""

    evidence: Halves
    transitive: bool
    pool: Pool

    def collect(self, halves: Halves, steps: Halves) -> Paths:
        """Return the paths of `halves` that begin along `steps`."""
        most = int(self._most_paths(halves, steps).sum())
        require_memory(
            most * _PATH_BYTES, f"solving {len(halves.ids) // 2:,} pairs", "keep fewer pairs"
        )
        # The pages that no path reaches are never touched, and cost nothing.
        first_step, reach = np.empty(most, np.uint32), np.empty(most)
        bounds = [np.zeros(1, np.uint64)]
        for ends, firsts, reaches in self.map(_trimmed, halves, steps, "Listing paths"):
            start = bounds[-1][-1]
            first_step[start : start + ends[-1]], reach[start : start + ends[-1]] = firsts, reaches
            bounds.append(start + ends[1:])
        return np.concatenate(bounds), first_step, reach

    def map(
        self, digest: Callable[[Paths], Answer], halves: Halves, steps: Halves, label: str
    ) -> Iterator[Answer]:
        """Yield a digest of the paths of successive runs of `halves`, begun along `steps`."""
        passed = np.concatenate([[0], np.cumsum(self._most_paths(halves, steps), dtype=np.int64)])
        cuts = np.searchsorted(passed, np.arange(PIECE_PATHS, passed[-1], PIECE_PATHS))
        pieces = [
            _HalvesSlice(
                halves.far[a:b], halves.near[a:b], halves.observed[a:b], passed[b] - passed[a]
            )
            for a, b in pairwise([0, *cuts, len(halves.far)])
            if b > a
        ]
        arrays = steps.starts, steps.near, steps.observed, steps.pairs, self._by_port(halves, steps)
        shared = [self.pool.share(array) for array in arrays]
        work = partial(_digest_piece, digest, self._shared_evidence, shared, self.transitive)
        return self.pool.map(work, pieces, label)

    def _most_paths(self, halves: Halves, steps: Halves) -> Integers:
        n_steps, n_reaches = np.diff(steps.starts), np.diff(self.evidence.starts)
        return np.minimum(n_steps.take(halves.near), n_reaches.take(halves.far))

    def _by_port(self, halves: Halves, steps: Halves) -> Integers:
        """Return the positions of the steps, with those of each hub in the order of their ports."""
        n_steps, n_reaches = np.diff(steps.starts), np.diff(self.evidence.starts)
        is_hub = np.zeros(len(n_steps), bool)
        at_hub = n_steps.take(halves.near) > kernels.HUB_RATIO * (n_reaches.take(halves.far) + 1)
        is_hub[halves.near[at_hub]] = True
        order, rows = (
            np.arange(len(steps.far), dtype=np.uint32),
            np.flatnonzero(is_hub.take(steps.far)),
        )
        order[rows] = rows[np.argsort(steps.far[rows].astype(np.int64) << 32 | steps.near[rows])]
        return order

    @cached_property
    def _shared_evidence(self) -> list[SharedArray]:
        arrays = self.evidence.starts, self.evidence.near, self.evidence.observed
        return [self.pool.share(array) for array in arrays]


def _digest_piece(
    digest: Callable[[Paths], Answer],
    evidence: list[SharedArray],
    steps: list[SharedArray],
    transitive: bool,
    piece: _HalvesSlice,
) -> Answer:
    bounds = np.zeros(len(piece.far) + 1, np.uint64)
    paths = bounds, np.empty(piece.most_paths, np.uint32), np.empty(piece.most_paths)
    starts, ports, strengths = (array.get() for array in evidence)
    step_starts, step_ports, step_strengths, step_pairs, by_port = (array.get() for array in steps)
    kernels.list_paths(
        piece[:3],
        (starts, ports, strengths),
        (step_starts, step_ports, step_strengths, step_pairs, by_port),
        transitive,
        np.zeros(len(starts) // 2),
        paths,
    )
    return digest(paths)


def _trimmed(paths: Paths) -> Paths:
    bounds, first_step, reach = paths
    return bounds, first_step[: bounds[-1]], reach[: bounds[-1]]
