"""The realised false discovery rate and power of pcor's edge tests, on networks that are known.

    python -m validation.pcor [--seed 5] [--test genenet] [GROUP ...]

The test was designed on the families in DESIGNED_ON. Those in HELD_OUT played no part in that.
Counts are scored twice: "counts" excuses a pair that is linked through variables which are all but
unseen, and "hidden-hubs" does not. That group has the tables whose hubs cannot be seen, so it is
reported but not held to the limits.
"""

import argparse
import logging
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

import unbraid
from unbraid.simulate.graphs import FAMILIES
from unbraid.stats.standardise import unit_columns

MOST_MEAN_FDR, MOST_FDR, MOST_NULL_RUNS = 0.06, 0.10, 0.08
UNSEEN = 0.25
"""A variable whose counts carry less of its variance than this is as good as missing."""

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


class Setting(NamedTuple):
    family: str
    n: int
    p: int
    spoil: Callable = plain
    excuses_unseen: bool = False


class Outcome(NamedTuple):
    """Means over the runs. With no true edge, `fdr` is the share of runs that call any."""

    fdr: float
    power: float
    withheld: float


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
    "counts": [setting._replace(excuses_unseen=True) for setting in COUNTED],
    "hidden-hubs": COUNTED
    + grid(["star"], [(100, 100)], TIED)
    + grid(["star"], [(100, 30), (200, 35)], [log_ratios]),
    "null": grid(["null"], [(12, 200), (40, 200)])
    + grid(["null"], [(40, 200), (100, 200)], [*map(zeros, (0.5, 0.8, 0.95)), sparse_counts])
    + grid(["null"], [(100, 200)], [serial(0.5), serial(None), arbitrary_weights, factors(3)]),
}


def links_among_seen(graph, hidden, counts):
    """Mark the pairs that are linked, directly or through variables that are all but unseen."""
    seen = np.log1p(counts)
    depth = np.vander(seen.mean(axis=1), 3)
    seen -= depth @ np.linalg.lstsq(depth, seen)[0]
    is_unseen = np.vecdot(unit_columns(seen).T, unit_columns(hidden).T) ** 2 < UNSEEN
    links = graph.precision != 0
    for middle in np.flatnonzero(is_unseen):
        links |= np.outer(links[middle], links[middle])
    return links


def measure(setting, seed, runs=None, test="neighbourhood"):
    """Analyse fresh samples of fresh networks, through the public function and its defaults."""
    family, n, p, spoil, excuses_unseen = setting
    rng = np.random.default_rng([seed, zlib.crc32(f"{family} {spoil.__name__}".encode()), n, p])
    outcomes = []
    for _ in range(runs or default_runs(setting)):
        graph = FAMILIES[family](p, rng)
        hidden = graph.sample(n, rng)
        x, options = spoil(hidden, rng)
        network = unbraid.partial_correlation(x, samples="rows", test=test, threads=1, **options)
        numbers = network.edges.select(pl.col("source", "target").str.strip_prefix("V").cast(int))
        first, second = numbers.to_numpy().T - 1
        right = np.count_nonzero(graph.precision[first, second])
        links = links_among_seen(graph, hidden, x) if excuses_unseen else graph.precision != 0
        false_share = np.count_nonzero(~links[first, second]) / max(len(first), 1)
        outcomes.append(
            (false_share, right / max(len(graph.edges()[0]), 1), bool(network.withheld))
        )
    return Outcome(*np.mean(outcomes, axis=0))


def default_runs(setting):
    if setting.family == "null" or setting.n * setting.p <= 4000:
        return 200
    if setting.p > 200:
        return 3
    # Where few edges are called, the false share of one run says little.
    is_counted_star = setting.spoil in COUNTS and setting.family == "star"
    is_small = setting.n <= 100 or setting.p <= 50
    return 40 if is_small or is_counted_star or setting.spoil is sparse_counts else 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--seed", type=int, default=5)
    parser.add_argument("--test", default="neighbourhood")
    arguments = parser.parse_args()
    logging.getLogger("unbraid").setLevel(logging.ERROR)
    missed = []
    print("group\tfamily\tn\tp\tdata\tfdr\tpower\twithheld")
    for group in arguments.groups or GROUPS:
        outcomes = []
        for setting in GROUPS[group]:
            outcomes.append(measure(setting, arguments.seed, test=arguments.test))
            percents = (f"{100 * share:.1f}" for share in outcomes[-1])
            print(group, *setting[:3], setting.spoil.__name__, *percents, sep="\t", flush=True)
        fdr, power, _ = np.transpose(outcomes)
        print(f"# {group}: FDR {fdr.mean():.1%}, worst {fdr.max():.1%}; power {power.mean():.1%}")
        most = MOST_NULL_RUNS if group == "null" else MOST_FDR
        if group != "hidden-hubs" and (fdr.mean() > MOST_MEAN_FDR or fdr.max() > most):
            missed.append(group)
    raise SystemExit(f"over the limits: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
