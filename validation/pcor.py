"""The false discovery rate and power of pcor's edge tests, on simulated networks.

    python -m validation.pcor [--test genenet] [GROUP ...]

Every setting has a ceiling on its false share and a floor on its power, and the truth is always the
graph that made the data. The floors come from the power of release 0.1.0, in pcor_release.tsv,
whose seed is used here too, so that both see the same draws. `validation.pcor_release` writes it.
Power counts edges alone. The true links that lie within a reported group are shown beside it.
"""

import argparse
import logging
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import unbraid
from unbraid.pcor.null import correlation_p
from unbraid.stats.fdr import benjamini_hochberg
from validation.pcor_settings import GROUPS, edges_of, positions

MOST_MEAN_FDR, MOST_FDR, MOST_NULL_RUNS, MOST_FDR_WITH_FACTORS = 0.06, 0.10, 0.08, 0.08
MARGIN = 0.05
"""How far the power may fall below the release's, and the false share exceed the exact test's."""
RELEASE = Path(__file__).with_name("pcor_release.tsv")


class Outcome(NamedTuple):
    """Means over the runs. With no true edge, `fdr` is the share of runs that call any.

    `in_groups` is the share of true links that are no edge but lie within a group. `exact_fdr` is
    that of the t test given all other variables on the same draws, where that sets the ceiling.
    """

    fdr: float
    power: float
    in_groups: float
    exact_fdr: float


def false_share(graph, first, second):
    return np.count_nonzero(graph.precision[first, second] == 0) / max(len(first), 1)


def exact_edges(x):
    n, p = x.shape
    precision, (first, second) = np.linalg.inv(np.corrcoef(x.T)), np.triu_indices(p, 1)
    squares = precision[first, second] ** 2 / (precision[first, first] * precision[second, second])
    passes = benjamini_hochberg(correlation_p(squares, n - p)) < 0.05
    return first[passes], second[passes]


def has_factors(setting):
    return setting.spoil.__name__.startswith("hidden factors")


def analyse(x, **options):
    """Run the defaults. If they ask whether a small, sparse table holds counts, say so."""
    try:
        return unbraid.partial_correlation(x, samples="rows", threads=1, **options)
    except unbraid.InputError as refusal:
        if "may or may not be counts" not in str(refusal):
            raise
        return analyse(x, transform="logcpm", **options)


def measure(setting, seed, runs=None, test="neighbourhood"):
    """Analyse fresh samples of fresh networks, through the public function and its defaults."""
    n, p, outcomes = setting.n, setting.p, []
    for graph, x, options in setting.draws(seed, runs):
        network = analyse(x, test=test, **options)
        first, second = edges_of(network)
        is_edge, group = np.zeros((p, p), bool), np.zeros(p)
        is_edge[first, second] = True
        group[positions(network.groups["node"])] = network.groups["group"]
        one, other = graph.edges()
        grouped = (group[one] == group[other]) & (group[one] > 0) & ~is_edge[one, other]
        found = np.array([is_edge[one, other].sum(), grouped.sum()])
        is_exact = has_factors(setting) and p < min(n, 200)
        exact = false_share(graph, *exact_edges(x)) if is_exact else np.nan
        outcomes.append((false_share(graph, first, second), *found / max(len(one), 1), exact))
    return Outcome(*np.mean(outcomes, axis=0))


def ceiling(setting, outcome):
    if setting.family == "null":
        return MOST_NULL_RUNS
    if has_factors(setting) and setting.p >= 200:
        return MOST_FDR_WITH_FACTORS
    return MOST_FDR if np.isnan(outcome.exact_fdr) else outcome.exact_fdr + MARGIN


def floor(release):
    """Return the least power beside the release's. Any that it had at all must be half kept."""
    return max(release - MARGIN, release / 2)


def recorded(path=RELEASE):
    """Return the seed of the release's run, and its power in each setting."""
    table = pl.read_csv(path, separator="\t")
    return table["seed"][0], dict(table.select("setting", "power").rows())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--release", default=RELEASE, help="the record of another seed")
    parser.add_argument("--test", default="neighbourhood")
    arguments = parser.parse_args()
    logging.getLogger("unbraid").setLevel(logging.ERROR)
    warnings.simplefilter("ignore", unbraid.UnbraidWarning)
    missed, (seed, release) = [], recorded(arguments.release)
    print("group\tsetting\tfdr\tceiling\tpower\tfloor\tin_groups\tverdict")
    for group in arguments.groups or GROUPS:
        outcomes = []
        for setting in GROUPS[group]:
            outcome = measure(setting, seed, test=arguments.test)
            most, least = ceiling(setting, outcome), floor(release[setting.key])
            holds = outcome.fdr <= most and outcome.power >= least
            missed += [] if holds else [setting.key]
            figures = outcome.fdr, most, outcome.power, least, outcome.in_groups
            percents = (f"{100 * share:.1f}" for share in figures)
            print(group, setting.key, *percents, "" if holds else "MISSED", sep="\t", flush=True)
            outcomes.append(outcome)
        fdr, power, in_groups, exact = np.transpose(outcomes)
        before = np.mean([release[setting.key] for setting in GROUPS[group]])
        print(
            f"# {group}: FDR {fdr.mean():.1%}, worst {fdr.max():.1%}; power {power.mean():.1%}, "
            f"and {in_groups.mean():.1%} more in groups; the release's {before:.1%}"
        )
        if np.isnan(exact).any() and fdr[np.isnan(exact)].mean() > MOST_MEAN_FDR:
            missed.append(f"the mean of {group}")
    raise SystemExit(f"missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
