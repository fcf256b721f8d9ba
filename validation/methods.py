"""The accuracy of every network method on the same data, each with its defaults.

Prints the table of docs/which-method.md, and checks it against the stored results.

    python -m validation.methods
"""

import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

import unbraid
from validation.dream5 import ROOT, read

TOLERANCE = 2e-3
# Each method's label, and its name among the stored results for |Pearson|.
METHODS = {
    "Pearson, as it is": "none",
    "`deconvolve` (iDIRECT)": "trans_3p",
    "`deconvolve --all`": "trans_all",
    "`deconvolve --method onestep`": "onestep_3p",
    "`deconvolve --method nd`": "nd",
    "`deconvolve --method gs`": "gs",
    "`deconvolve --method ensemble`": "pearson(trans_3p+ndreg)",
    "`pcor --all`": "pcor",
    "Context likelihood, as it is": None,
    "Context likelihood, then `deconvolve`": None,
}


@dataclass(frozen=True)
class Study:
    """`name` is that of the stored results, and `column` that of the printed table."""

    name: str
    column: str
    samples: pl.DataFrame
    truth: pl.DataFrame
    directed: bool = True
    all_pairs: bool = True


def study(name: str, column: str, samples: str, truth: str, **scoring: bool) -> Study:
    table = pl.read_csv(ROOT / f"{samples}.tsv.gz", separator="\t", infer_schema_length=None)
    edges = read(f"{truth}.tsv.gz", ["source", "target", "weight"])
    measured = pl.all_horizontal(pl.col("source", "target").is_in(table.columns))
    return Study(name, column, table, edges.filter(measured), **scoring)


def studies() -> Iterator[Study]:
    for k in range(1, 6):
        yield study(f"dream4_{k}", "DREAM4", f"dream4/net{k}_expression", f"dream4/net{k}_gold")
    for name, column, samples in (
        ("net1_tf", "DREAM5", "net1_tf_expression_195x177"),
        ("ecoli", "*E. coli*", "net3_expression_1081x177"),
    ):
        gold = f"dream5/{samples[:4]}_gold"
        yield study(name, column, f"dream5/{samples}", gold, all_pairs=False)
    for name, column in (("band", "Band"), ("clustered", "Clusters"), ("scalefree", "Scale-free")):
        paths = f"simulated/{name}_abundance", f"simulated/{name}_truth"
        yield study(name, column, *paths, directed=False)


def rankings(samples: pl.DataFrame) -> dict[str, unbraid.Network]:
    table = {"samples": "rows", "transform": "none", "all_pairs": True}
    pearson = unbraid.associate(samples, **table)
    context = unbraid.associate(samples, measure="context-likelihood", **table)
    results = [
        pearson,
        unbraid.deconvolve(pearson),
        unbraid.deconvolve(pearson, all_pairs=True),
        *(unbraid.deconvolve(pearson, method=name) for name in ("onestep", "nd", "gs", "ensemble")),
        unbraid.partial_correlation(samples, **table),
        context,
        unbraid.deconvolve(context),
    ]
    return dict(zip(METHODS, results, strict=True))


def accuracy(case: Study) -> pl.DataFrame:
    options = {"directed": case.directed, "all_pairs": case.all_pairs, "n_random": 2}
    result = unbraid.score(rankings(case.samples), case.truth, **options)
    chance = {"ranking": ["Chance"], "aupr": [result.n_true / result.n_candidates]}
    scores = pl.concat([result.scores.select("ranking", "aupr"), pl.DataFrame(chance)])
    return scores.with_columns(data=pl.lit(case.name), column=pl.lit(case.column))


def compared_with_stored(scores: pl.DataFrame) -> pl.DataFrame:
    folder = ROOT / "expected" / "accuracy"
    expression = pl.read_csv(folder / "from_expression.tsv", separator="\t")
    simulated = pl.read_csv(folder / "simulated.tsv", separator="\t").rename({"topology": "data"})
    stored = pl.concat(
        [
            expression.filter(
                (pl.col("measure") == "pearson") | pl.col("method").str.contains("+", literal=True)
            ),
            expression.filter(measure="pcor", method="none").with_columns(method=pl.lit("pcor")),
            simulated,
        ],
        how="diagonal",
    )
    named = scores.with_columns(method=pl.col("ranking").replace_strict(METHODS, default=None))
    return named.join(stored.select("data", "method", stored="aupr"), on=["data", "method"])


def main() -> None:
    logging.disable(logging.WARNING)
    scores = pl.concat(map(accuracy, studies()))
    table = scores.pivot("column", index="ranking", values="aupr", aggregate_function="mean")
    print("| Method |", " | ".join(table.columns[1:]), "|\n|---|" + "--:|" * (table.width - 1))
    for method, *values in table.iter_rows():
        print(f"| {method} |", " | ".join(f"{value:.3f}" for value in values), "|")
    both = compared_with_stored(scores)
    if len(differing := both.filter((pl.col("aupr") - pl.col("stored")).abs() > TOLERANCE)):
        sys.exit(f"These differ from the stored results:\n{differing.write_csv(separator=chr(9))}")
    print(f"\nAll {len(both)} scores that are stored match within {TOLERANCE}.")


if __name__ == "__main__":
    main()
