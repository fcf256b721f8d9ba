"""Samples of a known graph as files: the table, and its true edges."""

from pathlib import Path

import numpy as np
import polars as pl

from unbraid.io.results.tsv import write_tsv
from unbraid.network.edges import named_pairs
from unbraid.runtime.arrays import Floats
from unbraid.runtime.resources import require_memory
from unbraid.simulate.graphs import GaussianGraph, hub


def sample_names(count: int) -> list[str]:
    """Return s0, s1, ..."""
    return [f"s{k}" for k in range(count)]


def gene_names(count: int) -> list[str]:
    """Return g0, g1, ..."""
    return [f"g{k}" for k in range(count)]


def expression_table(values: Floats) -> pl.DataFrame:
    """Return samples x genes with names, to five decimals."""
    table = pl.DataFrame(values.round(5), gene_names(values.shape[1]), orient="row")
    return table.insert_column(0, pl.Series("sample", sample_names(len(values))))


def true_edges(graph: GaussianGraph, names: list[str]) -> pl.DataFrame:
    """Return the direct pairs, with their true partial correlations."""
    pairs = graph.edges()
    return named_pairs(names, *pairs).with_columns(pcor=graph.partial_correlation()[pairs])


def write_hub(folder: Path, *, n_samples: int = 400, n_genes: int = 80, seed: int = 1) -> None:
    """Write expression.tsv and truth.tsv. The graph depends on the seed, not on `n_samples`."""
    require_memory(32 * n_samples * n_genes, "the simulation", "ask for fewer samples")
    rng = np.random.default_rng(seed)
    graph = hub(n_genes, rng)
    write_tsv(expression_table(graph.sample(n_samples, rng)), folder / "expression.tsv")
    write_tsv(true_edges(graph, gene_names(n_genes)), folder / "truth.tsv")
