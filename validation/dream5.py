"""Re-rank the lists submitted to DREAM5 by iDIRECT, ND and GS, and score them.

The first table follows the procedure of Xiao et al. (2022) and is checked against the stored
results. The second is what `unbraid deconvolve LIST --directed` gives with its defaults.

    python -m validation.dream5
"""

import logging
import sys
from itertools import product

import numpy as np
import polars as pl

import unbraid
from benchmarks.job import DATA
from unbraid.deconvolution import spectral
from unbraid.deconvolution.methods import mean_rank_scores

ROOT = DATA / "association"
SUBMISSIONS = ("pearson", "clr", "genie3", "community")
# The number of regulators, which are the first genes; of genes; and of pairs that iDIRECT keeps.
NETWORKS = {1: (195, 1643, 5000), 3: (334, 4511, 3000)}
ENSEMBLE = "avg:idirect_solved+nd"
TOLERANCES = {ENSEMBLE: 1e-4}


def read(path: str, columns: list[str]) -> pl.DataFrame:
    return pl.read_csv(
        ROOT / path, separator="\t", has_header=False, new_columns=columns, infer_schema_length=None
    )


def by_score(rows: pl.DataFrame, scores: np.ndarray) -> pl.DataFrame:
    return rows[np.argsort(-scores, kind="stable")]


def idirect_order(rows: pl.DataFrame, weights: np.ndarray, top: int) -> np.ndarray:
    """Return the rows' positions, best first. Rows of weight 0 are no pairs, and come last."""
    # The stored results take ties in the order of the rows, so each goes a little below the last.
    n_earlier = pl.int_range(pl.len()).over("weight")
    untied = rows.with_columns(weight=weights).with_columns(
        pl.col("weight") * (1 - 1e-15 * n_earlier)
    )
    ranking = unbraid.deconvolve(untied, directed=True, top=top).ranking
    places = ranking.select("source", "target").with_row_index("place")
    place = rows.join(places, on=["source", "target"], how="left", maintain_order="left")["place"]
    return np.argsort(place.fill_null(len(rows)).to_numpy(), kind="stable")


def paper_rankings(rows: pl.DataFrame, network: int) -> dict[str, pl.DataFrame]:
    n_regulators, n_genes, top = NETWORKS[network]
    weights = rows["weight"].to_numpy()
    curve = read(f"published/idirect_paper_weight_map_net{network}.tsv.gz", ["weight", "share"])
    stronger = (rows["weight"].rank("min", descending=True) - 1) / len(rows)
    mapped = 0.99 * np.interp(stronger, curve["share"], curve["weight"])
    idirect = idirect_order(rows, mapped, top)

    cells = tuple(rows[end].str.slice(1).cast(int).to_numpy() - 1 for end in ("source", "target"))
    matrix = np.eye(n_regulators, n_genes)
    matrix[cells] = weights
    matrix = (matrix - matrix.min()) / np.ptp(matrix)
    nd = spectral.regulatory_deconvolution(matrix)[cells]
    gs = spectral.silencing(spectral.with_mirrored_regulators(matrix))[cells]
    return {
        "raw": rows,
        "idirect_solved": rows[idirect],
        "idirect_maxscaled": rows[idirect_order(rows, 0.99 * weights / weights.max(), top)],
        "idirect_top20000": rows[idirect_order(rows, mapped, 20_000)],
        "nd": by_score(rows, nd),
        "gs": by_score(rows, gs),
        ENSEMBLE: by_score(rows, mean_rank_scores(idirect, nd)),
    }


def default_rankings(rows: pl.DataFrame, _network: int) -> dict[str, pl.DataFrame]:
    methods = ("idirect", "nd", "gs", "ensemble")
    results = {name: unbraid.deconvolve(rows, method=name, directed=True) for name in methods}
    return {"raw": rows} | {name: result.ranking for name, result in results.items()}


def scores_of(rank, network: int, submission: str) -> pl.DataFrame:
    path = f"dream5/submissions/net{network}_{submission}.tsv.gz"
    rankings = rank(read(path, ["source", "target", "weight"]), network)
    pairs = {name: rows.select("source", "target") for name, rows in rankings.items()}
    gold = ROOT / "dream5" / f"net{network}_gold.tsv.gz"
    scores = unbraid.score(pairs, gold, max_rows=100_000, n_random=2).scores
    return scores.select(
        pl.lit(network, pl.Int64).alias("network"),
        pl.lit(submission).alias("submission"),
        pl.col("ranking").alias("method"),
        "aupr",
    )


def departures(scores: pl.DataFrame) -> pl.DataFrame:
    """Return the scores of the paper's procedure that differ from the stored ones."""
    stored = pl.read_csv(ROOT / "expected" / "accuracy" / "submissions.tsv", separator="\t")
    keys = ["network", "submission", "method"]
    both = scores.join(stored.select(*keys, stored="aupr"), on=keys, how="left")
    tolerance = pl.col("method").replace_strict(TOLERANCES, default=1e-7)
    return both.filter(((pl.col("aupr") - pl.col("stored")).abs() > tolerance).fill_null(True))


def show(title: str, scores: pl.DataFrame) -> None:
    means = scores.group_by("network", "method", maintain_order=True).agg(pl.col("aupr").mean())
    rows = pl.concat([scores, means.with_columns(submission=pl.lit("mean"))], how="diagonal")
    table = rows.pivot("method", values="aupr").sort("network", maintain_order=True)
    print(f"{title}\n\n{table.write_csv(separator=chr(9), float_precision=3)}")


def main() -> None:
    logging.disable(logging.WARNING)
    paper, defaults = (
        pl.concat(scores_of(rank, *case) for case in product(NETWORKS, SUBMISSIONS))
        for rank in (paper_rankings, default_rankings)
    )
    show("AUPR by the paper's procedure", paper)
    show("AUPR by unbraid's defaults", defaults)
    if len(differing := departures(paper)):
        sys.exit(f"These differ from the stored results:\n{differing.write_csv(separator=chr(9))}")
    print(f"All {len(paper)} scores of the paper's procedure match the stored results.")


if __name__ == "__main__":
    main()
