"""Scoring with 1,000 random rankings, beside the start-up of a compiled job."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.baseline import START_UP
from benchmarks.job import Inputs, Job
from unbraid.network.edges import named_pairs
from unbraid.simulate.tables import gene_names

# Rows, regulators, genes and true edges. The usual job has the shape of DREAM5's first network.
_SHAPES = {
    "small": (5000, 100, 100, 200),
    "usual": (100_000, 195, 1643, 4000),
    "large": (1_000_000, 600, 5000, 40_000),
}


def _write(shape: tuple[int, int, int, int], seed: int, folder: Path) -> None:
    n_rows, n_regulators, n_genes, n_true = shape
    rng = np.random.default_rng(seed)
    pairs = named_pairs(gene_names(n_genes), *np.nonzero(1 - np.eye(n_regulators, n_genes)))
    truth = rng.choice(len(pairs), n_true, replace=False)
    weight = rng.normal(10, 1, len(pairs))
    weight[truth] += 1.5
    ranked = pairs.with_columns(weight=weight).sort("weight", descending=True).head(n_rows)
    for name, table in (("ranked", ranked), ("truth", pairs[truth])):
        table.write_csv(folder / f"{name}.tsv", separator="\t", include_header=False)


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    shape = _SHAPES[size]
    folder = inputs.make(f"ranking-{size}", partial(_write, shape, inputs.seed))
    ranked, truth = str(folder / "ranked.tsv"), str(folder / "truth.tsv")
    yield Job(
        f"score, {shape[0]:,} rows, {shape[3]:,} true edges",
        ["score", ranked, "--truth", truth, "--out", "out", "--no-report"],
        f"unbraid.score({ranked!r}, {truth!r}).save('out', report=False)",
        START_UP,
        times_as_fast=1 / 2 if size == "usual" else None,
    )
