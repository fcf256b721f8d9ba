"""The default test on real tables, with variables added whose direct links are known.

    python -m validation.pcor_real_tables [--seed 61] [--rounds 10] [TABLE ...]

A planted variable is one or two real ones plus noise, so it is linked to those and to nothing else,
whatever the real variables do among themselves. The pairs that include a planted variable are
tested as one family at 5%. The noise is a real column, either shuffled or with its signs flipped at
random; the second keeps each sample as noisy as it really is, and that column is not scored.

Everything goes through the public function. A table's own edges, and their overlap after 1% of the
samples are dropped, come from its file under the defaults. Variables are planted in its 500 most
variable columns, complete and on a log scale, as when the release was measured. Tables of amounts
get a second row, in which the planted variables are amounts too, and the transform is the default.

UNBRAID_TEST_DATA names the folder of the tables.
"""

import argparse
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special, stats

import unbraid
from validation.pcor_settings import edges_of

RATE = 0.05
MOST_VARIABLES = 500
COUNTS = {"igg", "amgut", "hmp", "yeast"}
RELEASE_POWER = {
    "marks": 0.61,
    "sachs": 0.10,
    "igg": 0.07,
    "nutrimouse": 0.0,
    "bfi": 0.12,
    "mice": 0.21,
    "qmdiab": 0.79,
    "tcga": 0.47,
    "amgut": 0.93,
    "hmp": 0.97,
    "yeast": 0.01,
    "khan2001": 0.17,
}
"""That of release 0.1.0 at seed 0. No table may fall over 3 points below it."""


def read(name: str) -> pl.DataFrame:
    folder = "expression" if name == "khan2001" else "tables"
    path = Path(os.environ["UNBRAID_TEST_DATA"], folder, f"{name}.tsv.gz")
    return pl.read_csv(path, separator="\t", infer_schema_length=None, null_values=["", "NA"])


def logged(table: pl.DataFrame, are_amounts: bool) -> np.ndarray:
    x = table[:, 1:].cast(float).to_numpy()
    if are_amounts:
        x = np.log2(1 + 1e6 * x / x.sum(axis=1, keepdims=True))
    return np.where(np.isnan(x), np.nanmean(x, axis=0), x)


def edges(table: pl.DataFrame) -> set[frozenset[str]]:
    network = unbraid.partial_correlation(table, threads=1)
    return set(map(frozenset, network.edges.select("source", "target").rows()))


def p_values(x: np.ndarray, transform: str) -> np.ndarray:
    options = {"samples": "rows", "transform": transform, "threads": 1}
    network = unbraid.partial_correlation(x, all_pairs=True, **options)
    p = np.ones((x.shape[1],) * 2)
    p[*edges_of(network)] = network.edges["p"]
    return p


def called(p: np.ndarray, family: np.ndarray) -> np.ndarray:
    passes = np.zeros_like(family)
    passes[family] = stats.false_discovery_control(p[family]) < RATE
    return passes


def plant(x: np.ndarray, flip: bool, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return the wider table, its true planted links, and the pairs to score."""
    n, p = x.shape
    z = stats.zscore(special.ndtri((stats.rankdata(x, axis=0) - 0.5) / n))
    total = p + max(3, p // 5)
    truth, family = np.zeros((total, total), bool), np.triu(np.ones((total, total), bool), 1)
    family[:, :p] = False
    planted = []
    for child in range(p, total):
        source, *parents = rng.choice(p, 2 + (child % 3 == 0), replace=False)
        signal = stats.zscore(z[:, parents] @ rng.uniform(0.5, 1, len(parents)))
        noise = z[:, source] * rng.choice([-1, 1], n) if flip else rng.permutation(z[:, source])
        strength = rng.uniform(0.3, 0.8) * rng.choice([-1, 1])
        planted.append(strength * signal + np.sqrt(1 - strength**2) * noise)
        truth[parents, child] = True
        family[source, child] = not flip
    return np.column_stack([x, *planted]), truth, family


def as_amounts(planted: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Return log-normal reads at each sample's depth, which are a tenth of it in all."""
    typical = amounts.sum(axis=1, keepdims=True) / (10 * planted.shape[1])
    return np.round(typical * np.exp(planted - 0.5))


def measure_planted(
    x: np.ndarray, amounts: np.ndarray | None, seed: int, rounds: int
) -> dict[str, float]:
    rng, p, figures = np.random.default_rng(seed), x.shape[1], {}
    for noise in ("shuffled", "flipped"):
        outcomes = []
        # A small table has few planted links, so it needs more rounds.
        for _ in range(rounds * (5 if p < 60 else 1)):
            wider, truth, family = plant(x, noise == "flipped", rng)
            if amounts is not None:
                wider = np.hstack([amounts, as_amounts(wider[:, p:], amounts)])
            found = called(p_values(wider, "none" if amounts is None else "logcpm"), family)
            outcomes.append(((found & ~truth).sum() / max(found.sum(), 1), found[truth].mean()))
        figures[f"false_{noise}"], figures[f"power_{noise}"] = np.mean(outcomes, axis=0)
    return figures


def measure_overlap(table: pl.DataFrame, seed: int, rounds: int) -> dict[str, float]:
    rng, n, own, overlaps = np.random.default_rng(seed), len(table), edges(table), []
    for _ in range(rounds):
        again = edges(table[np.sort(rng.permutation(n)[max(1, n // 100) :])])
        overlaps.append(2 * len(own & again) / max(len(own) + len(again), 1))
    return {"edges": len(own), "stability": np.mean(overlaps)}


def measure(name: str, seed: int, rounds: int) -> Iterator[dict]:
    table = read(name)
    x, own = logged(table, name in COUNTS), measure_overlap(table, seed, rounds)
    kept = np.argsort(-x.var(axis=0), kind="stable")[:MOST_VARIABLES]
    figures = measure_planted(x[:, kept], None, seed, rounds)
    yield {"table": name, "release": RELEASE_POWER[name], **own, **figures}
    if name in COUNTS:
        figures = measure_planted(x[:, kept], table[:, 1:].to_numpy()[:, kept], seed, rounds)
        yield {"table": f"{name}, as amounts", "release": np.nan, **own, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seed", type=int, default=61)
    parser.add_argument("--rounds", type=int, default=10)
    arguments, rows = parser.parse_args(), []
    logging.getLogger("unbraid").setLevel(logging.ERROR)
    warnings.simplefilter("ignore", unbraid.UnbraidWarning)
    for name in arguments.tables or RELEASE_POWER:
        for row in measure(name, arguments.seed, arguments.rounds):
            if not rows:
                print(*row, sep="\t")
            rows.append(row)
            print(row["table"], *(f"{v:.3g}" for v in list(row.values())[1:]), sep="\t", flush=True)
    results = pl.DataFrame(rows).fill_nan(None)
    twelve = pl.col("release").is_not_null()
    print("mean", *(f"{v:.3g}" for v in results.filter(twelve)[:, 1:].mean().row(0)), sep="\t")
    power, false = pl.col("power_shuffled"), pl.col("false_shuffled")
    gates = {
        "mean power of 70%": power.filter(twelve).mean() >= 0.70,
        "each table's power": (power >= pl.col("release") - 0.03).all(),
        "mean false share of 5%": false.filter(twelve).mean() <= 0.05,
        "each false share of 10%": false.max() <= 0.10,
        "mean false share of 6% with flipped noise": pl.col("false_flipped").filter(twelve).mean()
        <= 0.06,
        "overlap of 0.85": ((pl.col("edges") < 20) | (pl.col("stability") >= 0.85)).all(),
    }
    missed = [
        gate for gate, holds in results.select(**gates).row(0, named=True).items() if not holds
    ]
    raise SystemExit(f"missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
