"""Twins are nodes with the same weight to every other, such as taxa seen in just the same sample.

Their pairs have equal direct strengths. But the closer twins are, the less the equations mind which
of them gets a link, so sweeps alone would share it out by their order and by rounding.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.deconvolution.cuts import TIED
from unbraid.network.edges import EdgeList
from unbraid.runtime.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class TwinPairs:
    """The `pairs` that have a twin at either end. Those of one `group` are interchangeable."""

    pairs: Integers
    group: Integers

    @classmethod
    def none(cls) -> "TwinPairs":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))

    @classmethod
    def of(cls, edges: EdgeList, n_kept: int) -> "TwinPairs":
        """Find them in an undirected network, where twins are joined by a kept pair."""
        links = _links_of_twins(edges, n_kept)
        if not len(links):
            return cls.none()
        ends = np.sort([edges.source[links], edges.target[links]], axis=0)
        eldest = np.arange(len(edges.names))
        np.minimum.at(eldest, ends[1], ends[0])
        is_twin = np.bincount(eldest)[eldest] > 1
        pairs = np.flatnonzero(is_twin[edges.source] | is_twin[edges.target])
        low, high = np.sort([eldest[edges.source[pairs]], eldest[edges.target[pairs]]], axis=0)
        return cls(pairs, np.unique(low * len(eldest) + high, return_inverse=True)[1])

    def only(self, chosen: Mask) -> "TwinPairs":
        """Return those among the chosen pairs, which are numbered anew."""
        rows = chosen[self.pairs]
        return TwinPairs(
            np.searchsorted(np.flatnonzero(chosen), self.pairs[rows]), self.group[rows]
        )

    def largest(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return strengths or flags, with each group's largest given to all its pairs."""
        by_group = np.zeros(len(self.group), values.dtype)
        np.maximum.at(by_group, self.group, values[self.pairs])
        evened = values.copy()
        evened[self.pairs] = by_group[self.group]
        return evened

    def share_odds(self, direct: Floats) -> None:
        """Give each pair the mean odds of its group, in place."""
        odds = direct[self.pairs] / (1 - direct[self.pairs])
        mean = np.bincount(self.group, odds)[self.group] / np.bincount(self.group)[self.group]
        direct[self.pairs] = mean / (1 + mean)


def _links_of_twins(edges: EdgeList, n_kept: int) -> Integers:
    """Return the kept pairs whose two nodes agree in random sums of their other weights."""
    source, target, n_nodes = edges.source, edges.target, len(edges.names)
    # Twins must also agree in which of their pairs are kept.
    weight = edges.weight.copy()
    weight[:n_kept] *= 2
    links = np.arange(n_kept)
    for noise in np.random.default_rng(0).normal(size=(2, n_nodes)):
        sums = np.bincount(source, weight * noise.take(target), n_nodes)
        sums += np.bincount(target, weight * noise.take(source), n_nodes)
        i, j = source[links], target[links]
        gap = sums[i] - sums[j] + weight[links] * (noise[i] - noise[j])
        links = links[np.abs(gap) < TIED * weight[links]]
        if not len(links):
            break
    return links
