"""Test the indices of two groups' networks, and each node's degree, against shuffled labels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from unbraid.compare.groups import TwoGroups
from unbraid.network.graph import Graph
from unbraid.network.topology import indices
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.resampling import map_draws
from unbraid.stats.tiles import Pairs

NetworkOf = Callable[[Integers], Pairs]
"""Builds the network of some of the samples."""

# Building two networks costs some twenty times the test of all pairs, which needs more shuffles.
_LEAST_SHUFFLES, _ONE_IN = 99, 10


class Contrasts(NamedTuple):
    """Quantities in group `a` and `b`, with the difference `expected` of shuffled labels."""

    a: Floats
    b: Floats
    expected: Floats
    p: Floats
    q: Floats


class Shapes(NamedTuple):
    """The two groups' networks, and how they differ by so many shuffles."""

    networks: list[Pairs]
    indices: Contrasts
    degrees: Contrasts
    n_shuffles: int


def network_shuffles(permutations: int) -> int:
    """Return in how many shuffles the networks are built, if the pairs are tested in so many.

    >>> [network_shuffles(count) for count in (39, 999, 9999)]
    [39, 99, 999]
    """
    return min(permutations, max(_LEAST_SHUFFLES, permutations // _ONE_IN))


def shape_differences(
    groups: TwoGroups, network_of: NetworkOf, permutations: int, seed: int, pool: Pool
) -> Shapes:
    """Build both networks in the same way for the real labels and for each shuffle."""
    count = network_shuffles(permutations)
    networks = _networks(network_of, groups.in_first)
    real = _measured(networks, groups.values.shape[1], count, np.random.default_rng(seed))
    draw = partial(_shuffled, groups, network_of, count)
    shuffled = map_draws(draw, count, seed, pool, "Building shuffled networks", stream=2)
    values, degrees = map(np.array, zip(real, *shuffled, strict=True))
    return Shapes(networks, index_contrasts(values), _degree_contrasts(degrees), count)


def _networks(network_of: NetworkOf, in_first: Mask) -> list[Pairs]:
    return [network_of(np.flatnonzero(own)) for own in (in_first, ~in_first)]


def _shuffled(
    groups: TwoGroups, network_of: NetworkOf, count: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    networks = _networks(network_of, groups.shuffled(rng))
    return _measured(networks, groups.values.shape[1], count, rng)


def _measured(
    networks: Sequence[Pairs], p: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Return a row of indices, and one of degrees, for each network."""
    values, degrees, seed = [], [], rng.integers(1 << 62)
    for first, second, weight in networks:
        graph = Graph.of(first, second, np.ones(len(weight)))[0]
        positive = np.sum(weight > 0) / max(len(weight), 1)
        # One seed for both, so that it does not matter which group is called the first.
        values.append(indices(graph, positive, np.random.default_rng(seed), 2 * count))
        degrees.append(np.bincount(np.r_[first, second], minlength=p))
    return np.array(values), np.array(degrees)


def index_contrasts(values: Floats) -> Contrasts:
    """Test the first row of (splits, groups, indices). An index of no edges is NaN.

    The indices follow each other closely. So `q` ranks each among the largest of every shuffle
    (Westfall and Young 1993), which costs less power than taking them for separate questions.
    """
    differences = np.ma.masked_invalid(values[:, 0] - values[:, 1])
    expected, n = differences.mean(axis=0), differences.count(axis=0).clip(1)
    sizes = (abs(differences - expected) / differences.std(axis=0).clip(1e-9)).filled(np.nan)
    p = np.where(np.isnan(sizes[0]), np.nan, np.sum(sizes >= sizes[0] - 1e-6, axis=0) / n)
    q = np.maximum(np.mean(np.nanmax(sizes, axis=1)[:, None] >= sizes[0] - 1e-6, axis=0), p)
    return Contrasts(values[0, 0], values[0, 1], np.where(n > 1, expected.data, np.nan), p, q)


def _degree_contrasts(degrees: Integers) -> Contrasts:
    """Test the first row of (splits, groups, nodes), against the shuffles of all the nodes."""
    differences = degrees[:, 0] - degrees[:, 1]
    expected = differences.mean(axis=0)
    # With 1 added, a node that seldom has an edge does not stand out by gaining one.
    sizes = np.abs(differences - expected) / np.sqrt(differences.var(axis=0) + 1)
    p = 1 - np.searchsorted(np.sort(sizes, axis=None), sizes[0] - 1e-9) / sizes.size
    return Contrasts(degrees[0, 0], degrees[0, 1], expected, p, benjamini_hochberg(p))
