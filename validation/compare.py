"""Measure the false calls and the power of `compare` on real tables.

Usage: python -m validation.compare [--seed N] [--runs 10] [--variables 100] [--options A,B]
Each run splits a table's samples at random. It fails if, over all the tables and options, more than
7% of the runs without a change call anything, or of their indices or nodes have a p of at most
0.05; or if planted links give over 7% false calls, or too few true, under any of the options.
"""

import argparse
import logging
import secrets
import sys
import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import ndtr

import unbraid
from benchmarks.job import DATA
from unbraid.compare import shapes
from unbraid.stats.fdr import benjamini_hochberg

TABLES = ("qmdiab", "tcga", "igg", "bfi", "mice", "amgut", "hmp", "yeast")
COUNTS = ("amgut", "hmp", "yeast")
SETTINGS = ("halves", "unequal", "planted")
OPTIONS = {
    "pcor": {},
    "genenet": {"test": "genenet"},
    "time": {},
    "deconvolve": {"method": "deconvolve"},
    "spearman": {"method": "deconvolve", "measure": "spearman"},
    "regulators": {"method": "deconvolve", "measure": "spearman"},
    "onestep": {"method": "onestep", "measure": "spearman"},
    "nd": {"method": "nd", "measure": "spearman"},
    "gs": {"method": "gs", "measure": "spearman"},
    "ensemble": {"method": "ensemble", "measure": "spearman"},
    "mi": {"method": "deconvolve", "measure": "mi"},
    "clr": {"method": "deconvolve", "measure": "context-likelihood"},
}
RATE, MOST_FALSE, LEAST_POWER = 0.05, 0.07, 0.5
MOST_SAMPLES, N_PLANTED, PLANTED_R = 400, 8, 0.7


def read(name: str, n_variables: int) -> np.ndarray:
    """Return the most variable columns that have no gaps, in their own units."""
    table = pl.read_csv(DATA / "tables" / f"{name}.tsv.gz", separator="\t", infer_schema=False)
    x = table[:, 1:].cast(pl.Float64, strict=False).to_numpy()
    x = x[:, np.isfinite(x).all(axis=0)]
    x = x[x.sum(axis=1) > 100] if name in COUNTS else x
    spread = (np.log1p(x) if x.min() >= 0 else x).std(axis=0)
    return x[:, np.argsort(-spread)[:n_variables]]


def made_unequal(x, in_first, is_counts, rng):
    """Give the first group other means and variances or, for counts, fewer reads."""
    x, p = x.copy(), x.shape[1]
    if is_counts:
        shares = 0.2 * np.where(rng.random(p) < 1 / 3, 0.2, 1)
        x[in_first] = rng.binomial(x[in_first].astype(int), shares)
    else:
        x[in_first] = x[in_first] * np.exp(rng.normal(size=p)) + rng.normal(size=p) * x.std(axis=0)
    return x


def planted(x, in_first, rng):
    """Add variables that follow a real one in the first group only. Three follow the same one."""
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    p = x.shape[1]
    parents = rng.choice(p, N_PLANTED, replace=False)
    parents[:3] = parents[0]
    noise = rng.permuted(x[:, rng.choice(p, N_PLANTED)], axis=0)
    linked = PLANTED_R * x[:, parents] + np.sqrt(1 - PLANTED_R**2) * noise
    truth = {(int(parent), p + k) for k, parent in enumerate(parents)}
    return np.hstack([x, np.where(in_first[:, None], linked, noise)]), truth


def fisher_calls(x, in_first):
    """Return the pairs whose plain correlations differ by Fisher's z."""
    ends = np.triu_indices(x.shape[1], 1)
    a, b = (np.corrcoef(x[own].T)[ends].clip(-0.9999, 0.9999) for own in (in_first, ~in_first))
    se = np.sqrt(1 / (in_first.sum() - 3) + 1 / ((~in_first).sum() - 3))
    called = benjamini_hochberg(2 * ndtr(-np.abs(np.arctanh(a) - np.arctanh(b)) / se)) <= RATE
    return set(zip(*(end[called].tolist() for end in ends), strict=True))


def one_run(x, is_counts, setting, option, permutations, rng):
    """Return the shares of false calls and of true links found, ours and Fisher's."""
    x = x[rng.permutation(len(x))[:MOST_SAMPLES]]
    in_first = np.arange(len(x)) < len(x) // (4 if setting == "unequal" else 2)
    truth, transform = set(), "logcpm" if is_counts else "none"
    if setting == "unequal":
        x = made_unequal(x, in_first, is_counts, rng)
    logs = np.log2(1 + 1e6 * x / x.sum(axis=1, keepdims=True).clip(1)) if is_counts else x
    if setting == "planted":
        (x, truth), transform = planted(logs, in_first, rng), "none"
        logs = x
    names, options = [f"v{k:04}" for k in range(x.shape[1])], dict(OPTIONS[option])
    if option == "time":
        options["time"] = np.arange(len(x)) % 6
    if option == "regulators":
        chosen = {parent for parent, _ in truth} | set(range(0, x.shape[1], 4))
        options["regulators"] = [names[k] for k in chosen]
    result = unbraid.compare_networks(
        pl.DataFrame(x, names, orient="row"),
        np.where(in_first, "a", "b"),
        **options,
        samples="rows",
        transform=transform,
        permutations=permutations,
        seed=int(rng.integers(1 << 31)),
        threads=1,
    )
    rows = result.differences.filter(pl.col("q") <= RATE).select("source", "target").rows()
    ours = {tuple(sorted(map(names.index, pair))) for pair in rows}
    theirs = fisher_calls(logs, in_first)
    row = {}
    for prefix, calls in (("", ours), ("fisher_", theirs)):
        row[f"{prefix}false"] = len(calls - truth) / max(len(calls), 1)
        row[f"{prefix}power"] = len(calls & truth) / len(truth) if truth else None
    if not truth:
        row["false"] = float(bool(ours) or result.p_global <= RATE)
    for name, table in (("index", result.indices), ("hub", result.hubs)):
        row[f"{name}_p"] = None if truth else (table["p"] <= RATE).mean()
        row[f"any_{name}"] = None if truth else float((table["q"] <= RATE).any())
    return row


def measure(tables, settings, option, runs, n_variables, seed, permutations=99) -> Iterator[dict]:
    for name, setting in product(tables, settings):
        x = read(name, n_variables)
        keys = TABLES.index(name), SETTINGS.index(setting), list(OPTIONS).index(option)
        rng = np.random.default_rng([seed, *keys])
        for _ in range(runs):
            row = one_run(x, name in COUNTS, setting, option, permutations, rng)
            yield {"option": option, "setting": setting, "table": name, **row}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--variables", type=int, default=100)
    parser.add_argument("--permutations", type=int, default=999)
    parser.add_argument("--networks", type=int, help="Build the networks in only so many shuffles.")
    parser.add_argument("--tables", default=",".join(TABLES))
    parser.add_argument("--settings", default=",".join(SETTINGS))
    parser.add_argument("--options", default="pcor", help=f"Some of {','.join(OPTIONS)}.")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    if given.networks:
        shapes.network_shuffles = lambda _: given.networks
    tables, settings = given.tables.split(","), given.settings.split(",")
    sizes = given.runs, given.variables, given.seed, given.permutations
    rows = [
        row for own in given.options.split(",") for row in measure(tables, settings, own, *sizes)
    ]
    runs = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})

    def means(*keys: str) -> pl.DataFrame:
        return runs.group_by(keys, maintain_order=True).agg(pl.len(), cs.numeric().mean())

    style = {"float_precision": 3, "tbl_formatting": "ASCII_MARKDOWN", "tbl_width_chars": 200}
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_hide_column_data_types=True, **style):
        print(f"seed {given.seed}", means("setting", "table"), sep="\n")
        print(by_option := means("option", "setting"), overall := means("setting"), sep="\n")
    links = by_option.filter(setting="planted")
    rates = pl.concat([overall, links.drop("option")])["false", "index_p", "hub_p"]
    return int(rates.max_horizontal().max() > MOST_FALSE or (links["power"] < LEAST_POWER).any())


if __name__ == "__main__":
    sys.exit(main())
