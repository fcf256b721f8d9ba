"""Bias, coverage, false discovery rate and power of `unbraid rg`, on GWAS with a known truth.

    python -m validation.trait_network [SETTING...] [--replicates N]
                                       [--genotypes PANEL.bed] [--covariances FOLDER]

It prints a row for each setting, and exits with 1 if any misses a limit. The columns `plain_*`
are for the plain rule on the same draws.
"""

import argparse
import logging
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl

from unbraid.errors import UnbraidWarning
from unbraid.ldsc.ld import LD
from unbraid.ldsc.pairs.all_pairs import PairEstimates
from unbraid.runtime.arrays import Floats
from unbraid.simulate.gwas_genome import Genome, synthetic_genome
from unbraid.simulate.gwas_networks import (
    SHAPES,
    draw_network,
    opposing_paths,
    with_edges,
    with_factors,
)
from unbraid.simulate.gwas_traits import draw_study
from validation.trait_network_redraws import LEAST_POWER, redrawn
from validation.trait_network_scores import Truth, accuracy, discoveries, estimate

N_SNPS = 88_000
FIRST_SEED = 79_000_063
MOST_FDR = 0.07
MOST_WRONG_SIGNS, MOST_MISLABELLED, LEAST_FACTORS_FOUND = 0.01, 0.05, 0.8
COVERAGE = (0.92, 0.98)
MOST_H2_BIAS, MOST_RG_BIAS = 0.02, 0.01

Replicates = Iterator[dict[str, float]]

_GRAPHS = {
    "dense": lambda n, rng: nx.gnp_random_graph(n, min(0.7, 9 / n), seed=rng),
    "scale-free": lambda n, rng: nx.barabasi_albert_graph(n, 2, seed=rng),
    "cliques": lambda n, rng: nx.ring_of_cliques(n // 4, 4),
    "small-world": lambda n, rng: nx.watts_strogatz_graph(n, 4, 0.2, seed=rng),
    "twin hubs": lambda n, rng: nx.disjoint_union_all(
        [nx.complete_bipartite_graph(2, 8)] * (n // 10)
    ),
}


@dataclass(frozen=True)
class Setting:
    """Sample sizes lie within half of `n_samples` on either side."""

    shape: str
    n_traits: int
    strength: float
    n_samples: int
    n_replicates: int
    least_power: float = 0
    factor_sizes: tuple[int, ...] = ()
    loadings: tuple[float, float] = (0.6, 0.85)
    least_explained: float = 0

    def network(self, rng: np.random.Generator) -> Floats:
        if self.shape in SHAPES:
            return draw_network(self.shape, self.n_traits, self.strength, rng)
        if self.shape == "opposing":
            return opposing_paths(self.n_traits, rng)
        graph = _GRAPHS[self.shape](self.n_traits, rng)
        return with_edges(nx.to_numpy_array(graph) > 0, self.strength, rng)

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats | None, list[range]]:
        """Return rg and, if there are factors, the edges beyond them and their members."""
        if not self.factor_sizes:
            return self.network(rng), None, []
        ends = np.cumsum([0, *self.factor_sizes]).tolist()
        extra_edges = self.shape == "factors and edges"
        rg, edges = with_factors(self.factor_sizes, extra_edges, rng, self.loadings)
        return rg, edges, list(map(range, ends, ends[1:]))


# Down to chain-0.9, the least power is 3 points under that of release 0.1.0 on the same draws.
SETTINGS = {
    "chain-0.5": Setting("chain", 20, 0.5, 40_000, 40, 0.967),
    "chain-0.8": Setting("chain", 20, 0.8, 34_000, 40, 0.857, least_explained=0.05),
    "hubs-0.7": Setting("hubs", 20, 0.7, 48_000, 40, 0.911, least_explained=0.3),
    "tree-0.6": Setting("tree", 50, 0.6, 14_000, 20, 0.44),
    "hubs-0.8": Setting("hubs", 50, 0.8, 130_000, 20, 0.909, least_explained=0.25),
    "random": Setting("random", 30, 0.9, 150_000, 40, 0.923, least_explained=0.08),
    "null": Setting("null", 10, 0, 40_000, 2_000),
    "scale-free": Setting("scale-free", 40, 0.9, 80_000, 20, 0.835),
    "cliques": Setting("cliques", 24, 0.9, 40_000, 30, 0.645),
    "small-world": Setting("small-world", 30, 0.9, 40_000, 30, 0.721),
    "tree-200": Setting("tree", 200, 0.6, 40_000, 5, 0.894),
    "hubs-small-n": Setting("hubs", 30, 0.8, 20_000, 100, 0.026),
    "twin-hubs-small-n": Setting("twin hubs", 20, 0.9, 20_000, 150, 0.449),
    "chain-0.9": Setting("chain", 12, 0.9, 30_000, 150, 0.315),
    "dense-6": Setting("dense", 6, 0.85, 80_000, 200, 0.8, least_explained=0.1),
    "dense-12": Setting("dense", 12, 0.85, 80_000, 150, 0.6),
    "dense-24": Setting("dense", 24, 0.85, 80_000, 30, 0.5),
    "opposing-6": Setting("opposing", 6, 0, 40_000, 60, 0.9),
    "opposing-24": Setting("opposing", 24, 0, 40_000, 20, 0.9),
    "one-factor": Setting("factors", 8, 0, 150_000, 100, 0.9, (6,), least_explained=0.5),
    "one-factor-edges": Setting(
        "factors and edges", 8, 0, 150_000, 100, 0.9, (6,), least_explained=0.5
    ),
    "two-factors": Setting("factors", 11, 0, 150_000, 100, 0.9, (5, 4), least_explained=0.4),
    "two-factors-edges": Setting(
        "factors and edges", 11, 0, 150_000, 100, 0.9, (5, 4), least_explained=0.4
    ),
    "two-factors-edges-60k": Setting(
        "factors and edges", 11, 0, 60_000, 300, 0.85, (5, 4), least_explained=0.3
    ),
    "two-factors-edges-30k": Setting("factors and edges", 11, 0, 30_000, 300, 0.65, (5, 4)),
    "two-factors-edges-15k": Setting("factors and edges", 11, 0, 15_000, 900, 0.4, (5, 4)),
    "two-weak-factors": Setting("factors", 11, 0, 80_000, 100, 0.9, (5, 4), (0.4, 0.65)),
    "two-tight-factors": Setting("factors and edges", 11, 0, 60_000, 300, 0.5, (5, 4), (0.8, 0.95)),
    "four-factors": Setting("factors and edges", 24, 0, 40_000, 50, 0.7, (6, 6, 5, 5)),
    "one-hub": Setting("hubs", 6, 0.7, 30_000, 100, 0.85),
}


@cache
def _genome() -> Genome:
    return synthetic_genome(N_SNPS, seed=FIRST_SEED)


def replicate(setting: Setting, seed: int) -> tuple[pl.DataFrame, PairEstimates, Truth]:
    """Return the estimates from summary statistics that are drawn directly, and their truth."""
    genome, sizes = _genome(), (setting.n_samples // 2, setting.n_samples * 3 // 2)
    ld = LD(genome.ld.scores, genome.ld.scores, np.array([genome.m], float))
    rg, edges, groups = setting.draw(np.random.default_rng(seed))
    study = draw_study(genome, network=rg, n_samples=sizes, seed=seed)
    gwas = [study.statistics(trait) for trait in range(setting.n_traits)]
    return *estimate(ld, gwas), Truth(study.h2, rg, edges, groups)


def simulated(setting: Setting, seeds: Iterable[int]) -> Replicates:
    return (_scores(*replicate(setting, seed)) for seed in seeds)


def from_genotypes(bed: Path, seeds: Iterable[int]) -> Replicates:
    """Yield the scores of replicates with a tree of 12 traits, measured in people."""
    from validation.trait_network_genotypes import Cohort

    cohort = Cohort(bed, FIRST_SEED)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        truth = Truth(rng.uniform(0.3, 0.6, 12), draw_network("tree", 12, 0.6, rng))
        yield _scores(*estimate(cohort.ld, cohort.gwas(truth, rng)), truth)


def _scores(h2: pl.DataFrame, estimates: PairEstimates, truth: Truth) -> dict[str, float]:
    return accuracy(h2, estimates, truth) | discoveries(h2, estimates, truth)


def summarise(replicates: Iterable[dict[str, float]]) -> dict[str, float]:
    """Return the mean of each score, a few standard errors, and two shares over all replicates."""
    table = pl.DataFrame(list(replicates))
    errors = pl.col("^(h2_bias|rg_bias|fdr|power)$").std() / np.sqrt(len(table))
    return table.select(
        pl.exclude("n_wrong_signs", "n_mislabelled").mean(),
        errors.name.suffix("_se"),
        wrong_signs=pl.sum("n_wrong_signs") / pl.sum("n_edges").clip(1),
        mislabelled=pl.sum("n_mislabelled") / pl.sum("n_indirect").clip(1),
    ).row(0, named=True)


def missed_limits(
    scores: dict[str, float], least_power: float = 0, least_explained: float = 0
) -> list[str]:
    """Return the names of the scores that lie outside their limits. Redraws have no h² or rg."""
    limits = {
        "h2_bias": (-MOST_H2_BIAS, MOST_H2_BIAS),
        "rg_bias": (-MOST_RG_BIAS, MOST_RG_BIAS),
        "h2_cover": COVERAGE,
        "rg_cover": COVERAGE,
        "fdr": (0, MOST_FDR),
        "power": (max(least_power, scores.get("plain_power", 0)), 1),
        "wrong_signs": (0, MOST_WRONG_SIGNS),
        "mislabelled": (0, MOST_MISLABELLED),
        "explained": (least_explained, 1),
        "factors_found": (LEAST_FACTORS_FOUND, 1),
    }
    return [
        name
        for name, (low, high) in limits.items()
        if name in scores and not low <= scores[name] <= high
    ]


def _runs(options: argparse.Namespace) -> Iterator[tuple[str, Replicates, tuple[float, ...]]]:
    """Yield each chosen setting's name, replicates and floors. No two share a seed."""
    numbers = count(1)

    def seeds(n_replicates: int) -> range:
        first = FIRST_SEED * next(numbers)
        return range(first, first + (options.replicates or n_replicates))

    for name, setting in SETTINGS.items():
        replicates = simulated(setting, seeds(setting.n_replicates))
        if name in (options.settings or SETTINGS):
            yield name, replicates, (setting.least_power, setting.least_explained)
    for name, least_power in LEAST_POWER.items():
        replicates = redrawn(options.covariances, name, seeds(300))
        if options.covariances:
            yield name, replicates, (least_power,)
    if options.genotypes:
        yield "genotypes", from_genotypes(options.genotypes, seeds(30)), (0.97,)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("settings", nargs="*", help=f"from {', '.join(SETTINGS)}; by default all")
    parser.add_argument("--genotypes", type=Path, help="a .bed file of one chromosome")
    parser.add_argument("--covariances", type=Path, help=f"has S and V of {', '.join(LEAST_POWER)}")
    parser.add_argument("--replicates", type=int)
    options = parser.parse_args()
    if unknown := set(options.settings) - set(SETTINGS):
        parser.error(f"no setting is named {unknown.pop()}")
    logging.disable()
    warnings.simplefilter("ignore", UnbraidWarning)
    failed, header = False, []
    for name, replicates, floors in _runs(options):
        scores = summarise(replicates)
        missed = missed_limits(scores, *floors)
        if header != list(scores):
            print("setting", *(header := list(scores)), "missed", sep="\t")
        print(name, *(f"{x:.3f}" for x in scores.values()), ",".join(missed), sep="\t", flush=True)
        failed |= bool(missed)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
