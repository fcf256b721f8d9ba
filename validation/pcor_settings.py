"""The simulated tables of `validation.pcor`: graphs, and the ways in which data spoil them."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unbraid.simulate.graphs import FAMILIES

DESIGNED_ON = ("hub", "random", "chain", "band", "block", "star", "cluster", "lattice")
HELD_OUT = ("scale_free", "small_world", "geometric", "pathway", "uneven_block", "patchy_block")
SIZES = ((40, 100), (100, 100), (400, 100), (400, 30), (200, 500), (100, 1000))


def plain(x, rng):
    return x, {}


def named(name, spoil):
    spoil.__name__ = name
    return spoil


def factors(count):
    def spoil(x, rng):
        n, p = x.shape
        return x + rng.standard_normal((n, count)) @ rng.normal(0, 0.4, (count, p)), {}

    return named(f"hidden factors: {count}", spoil)


def log_ratios(x, rng):
    amounts = np.exp(x * rng.uniform(0.7, 1.3, x.shape[1]) + rng.standard_normal(x.shape[1]))
    return amounts / amounts.sum(axis=1, keepdims=True), {"transform": "clr"}


def zeros(share):
    def spoil(x, rng):
        return np.where(rng.random(x.shape) < share, 0, np.exp(x)), {"transform": "none"}

    return named(f"{share:.0%} zeros", spoil)


def censored(x, rng):
    return np.maximum(x - np.quantile(x, 0.7, axis=0), 0), {"transform": "none"}


def ratings(x, rng):
    """Two to five levels, at uneven steps."""
    steps = rng.uniform(-1.5, 1.5, (4, 1, x.shape[1]))
    is_used = np.arange(4)[:, None, None] < rng.integers(1, 5, x.shape[1])
    return np.sum((x > steps) & is_used, axis=0), {}


def sparse_counts(x, rng):
    """Counts that are about three quarters zeros, from samples of unequal depth."""
    depth, abundance = rng.normal(0, 0.6, (len(x), 1)), rng.normal(-1.7, 1.2, x.shape[1])
    return rng.poisson(np.exp(x + depth + abundance)), {}


def counts(name, typical, spread):
    """Reads of variables that span orders of magnitude, each with this spread of its logarithm."""

    def spoil(x, rng):
        depth, abundance = rng.normal(0, 0.6, (len(x), 1)), rng.normal(typical, 2, x.shape[1])
        return rng.poisson(np.exp(spread * x + depth + abundance)), {}

    return named(name, spoil)


def serial(memory, declared=True):
    """Each sample keeps `memory` of the last. With None, each ten variables have their own."""

    def spoil(x, rng):
        n, p = x.shape
        kept = rng.uniform(0, 0.95, p).repeat(10)[:p] if memory is None else memory
        for step in range(1, n):
            x[step] += kept * x[step - 1]
        return x, {"time": np.arange(n)} if declared else {}

    return named(f"memory {memory or 'mixed'}{'' if declared else ', no --time'}", spoil)


def uneven_times(x, rng):
    """A drift seen at irregular times, each with two replicates."""
    times = np.cumsum(rng.exponential(1, len(x) // 2)).repeat(2)
    drift = np.linalg.cholesky(np.exp(-np.abs(times[:, None] - times) / 5) + 0.3 * np.eye(len(x)))
    return drift @ x, {"time": times}


def arbitrary_weights(x, rng):
    return x, {"weights": rng.lognormal(0, 1, len(x))}


def precision_weights(x, rng):
    weights = rng.lognormal(0, 1, len(x))
    return x / np.sqrt(weights)[:, None], {"weights": weights}


def covariates(x, rng):
    given = rng.standard_normal((len(x), 15))
    return x + given @ rng.normal(0, 0.3, (15, x.shape[1])), {"covariates": given}


def gaps(share):
    def spoil(x, rng):
        return np.where(rng.random(x.shape) < share, np.nan, x), {}

    return named(f"{share:.0%} gaps", spoil)


def cells(x, rng):
    """Single cells: Poisson counts with gamma noise, mostly zeros, and independent given depth."""
    depth, abundance = rng.normal(0, 0.5, (len(x), 1)), rng.normal(-2, 1.5, x.shape[1])
    return rng.poisson(np.exp(depth + abundance) * rng.gamma(2, 0.5, x.shape)), {}


class Setting(NamedTuple):
    family: str
    n: int
    p: int
    spoil: Callable = plain

    @property
    def key(self):
        return f"{self.family} {self.n} x {self.p}, {self.spoil.__name__}"

    @property
    def runs(self):
        if self.family == "null":
            return 2 if self.n > 10_000 else 200
        if self.n * self.p <= 4000:
            return 50
        if self.p > 200 or self.n > 1000:
            return 2
        # Where few edges are called, the false share of one run says little.
        return 20 if self.n <= 100 or self.p <= 50 or self.spoil is sparse_counts else 5

    def draws(self, seed, runs=None):
        """Yield fresh networks, each with a table and the options to analyse it with."""
        family, n, p, spoil = self
        rng = np.random.default_rng([seed, zlib.crc32(f"{family} {spoil.__name__}".encode()), n, p])
        for _ in range(runs or self.runs):
            graph = FAMILIES[family](p, rng)
            yield graph, *spoil(graph.sample(n, rng), rng)


def edges_of(network):
    """Return the positions of the edges of an array's network."""
    return [positions(network.edges[end]) for end in ("source", "target")]


def positions(names):
    return names.str.strip_prefix("V").cast(int).to_numpy() - 1


def grid(families, sizes, spoilers=(plain,)):
    return [Setting(f, *size, spoil) for spoil in spoilers for f in families for size in sizes]


STRESSED = ("hub", "random", "scale_free", "geometric")
DEPENDENT = (serial(0.5), serial(0.9), serial(1), uneven_times, serial(0.5, False))
TIED = (censored, ratings)
COUNTS = (sparse_counts, counts("taxa", 0, 1.5), counts("genes", 4, 0.4))
COUNTED = grid((*STRESSED, "star", "block"), [(400, 200)], COUNTS)
GROUPS = {
    "designed-on": grid(DESIGNED_ON, SIZES),
    "held-out": grid(HELD_OUT, SIZES),
    "many-samples": grid(("hub", "band", "scale_free"), [(1000, 1000)]),
    "small": grid(("chain", "random", "scale_free", "pathway"), [(20, 50), (50, 10), (500, 6)]),
    "factors": [
        *grid(STRESSED, [(100, 100), (400, 100), (400, 50), (400, 20), (200, 500)], [factors(3)]),
        *grid(STRESSED, [(400, 30)], [factors(1)]),
    ],
    "log-ratios": grid(
        STRESSED, [(400, 10), (400, 20), (100, 30), (400, 30), (400, 100)], [log_ratios]
    ),
    "large-hubs": [
        *grid(["star"], [(400, 30), (400, 50), (400, 100)], [factors(1)]),
        *grid(["star"], [(400, 50), (100, 100), (400, 100), (200, 500)], [factors(3)]),
        *grid(["star"], [(100, 100), (400, 100)], [log_ratios]),
    ],
    "time": grid(("hub", "scale_free"), [(100, 100)], DEPENDENT)
    + grid(("block", "patchy_block"), [(400, 100)], [serial(None)]),
    "weights": grid(STRESSED, [(200, 100)], [arbitrary_weights, precision_weights, covariates]),
    "ties": grid((*STRESSED, "block"), [(100, 100), (400, 200)], TIED)
    + grid(["star"], [(400, 200)], TIED),
    "counts": COUNTED,
    "hidden-hubs": grid(["star"], [(100, 100)], TIED)
    + grid(["star"], [(100, 30), (200, 35)], [log_ratios]),
    "gaps": grid(
        ("hub", "star", "scale_free"), [(200, 100), (2000, 100)], map(gaps, (0.02, 0.1, 0.3))
    )
    + grid(["random"], [(200, 200)], [gaps(0.3)]),
    "many-cells": grid(["null"], [(20_000, 500)], [cells]),
    "null": grid(["null"], [(12, 200), (40, 200)])
    + grid(["null"], [(40, 200), (100, 200)], [*map(zeros, (0.5, 0.8, 0.95)), sparse_counts])
    + grid(["null"], [(100, 200)], [serial(0.5), serial(None), arbitrary_weights, factors(3)])
    + grid(["null"], [(100, 100)], [gaps(0.3)]),
}
