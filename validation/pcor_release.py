"""Record the power of release 0.1.0 on the very draws that `validation.pcor` makes.

.peers/release/bin/python -m validation.pcor_release [--seed 61] > validation/pcor_release.tsv
"""

import argparse
import logging
import warnings

import numpy as np

import unbraid
from validation.pcor_settings import GROUPS, edges_of


def power(graph, x, options):
    # The release fills gaps with means, but would drop a variable with 30% of them.
    x = np.where(np.isnan(x), np.nanmean(x, axis=0), x) if np.isnan(x).any() else x
    network = unbraid.partial_correlation(x, samples="rows", threads=1, **options)
    return np.count_nonzero(graph.precision[*edges_of(network)]) / len(graph.edges()[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=61)
    seed = parser.parse_args().seed
    logging.getLogger("unbraid").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    print("setting\tseed\tpower")
    for setting in (setting for group in GROUPS.values() for setting in group):
        powers = [0] if setting.family == "null" else [power(*d) for d in setting.draws(seed)]
        print(setting.key, seed, f"{np.mean(powers):.3f}", sep="\t", flush=True)


if __name__ == "__main__":
    main()
