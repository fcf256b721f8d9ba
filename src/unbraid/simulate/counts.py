"""Read counts like those of a soil microbiome survey, with a known network beneath them.

Log abundances follow a tree with a few hubs, shifted by a treatment and by sequencing batches. Each
sample is then read to its own depth, so counts are compositional and rare taxa are often 0.
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from unbraid.io.results.tsv import write_tsv
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.resources import require_memory
from unbraid.simulate.graphs import scale_free
from unbraid.simulate.tables import sample_names, true_edges

PHYLA = (
    *("Pseudomonadota", "Actinomycetota", "Acidobacteriota"),
    *("Bacteroidota", "Verrucomicrobiota", "Bacillota"),
)
N_BATCHES = 3


def sequence(log_abundances: Floats, rng: Generator, depth: float = 20_000) -> Integers:
    """Return counts for samples x taxa. Library sizes vary about tenfold around `depth`."""
    shares = np.exp(log_abundances)
    shares /= shares.sum(axis=1, keepdims=True)
    return rng.multinomial(rng.lognormal(np.log(depth), 0.6, len(shares)).astype(int), shares)


def write_counts(folder: Path, *, n_samples: int = 240, n_taxa: int = 120, seed: int = 1) -> None:
    """Write counts.tsv (taxa in rows), taxonomy.tsv, samples.tsv and truth.tsv."""
    require_memory(48 * n_samples * n_taxa, "the simulation", "ask for fewer samples")
    rng = np.random.default_rng(seed)
    graph = scale_free(n_taxa, rng)
    warmed, batch = np.arange(n_samples) % 2, np.arange(n_samples) * N_BATCHES // n_samples
    log_abundances = graph.sample(n_samples, rng) + rng.normal(0, 1.5, n_taxa)
    log_abundances += rng.normal(0, 0.6, (2, n_taxa))[warmed]
    log_abundances += rng.normal(0, 0.3, (N_BATCHES, n_taxa))[batch]
    taxa, samples = [f"OTU_{k + 1}" for k in range(n_taxa)], sample_names(n_samples)
    counts = pl.DataFrame(sequence(log_abundances, rng).T, samples, orient="row")
    phyla = [PHYLA[k] for k in _related(*graph.edges(), n_taxa, rng)]
    tables = {
        "counts": counts.insert_column(0, pl.Series("#OTU ID", taxa)),
        "taxonomy": pl.DataFrame({"otu": taxa, "domain": "Bacteria", "phylum": phyla}),
        "samples": pl.DataFrame(
            {
                "sample": samples,
                "treatment": np.array(["control", "warmed"])[warmed],
                "batch": [f"run{k + 1}" for k in batch],
            }
        ),
        "truth": true_edges(graph, taxa),
    }
    for name, table in tables.items():
        write_tsv(table, folder / f"{name}.tsv")


def _related(parents: Integers, children: Integers, n_taxa: int, rng: Generator) -> Integers:
    """Return each taxon's phylum, which linked taxa tend to share."""
    phylum = rng.integers(len(PHYLA), size=n_taxa)
    for parent, child in zip(parents, children, strict=True):
        if parent and rng.random() < 0.75:
            phylum[child] = phylum[parent]
    return phylum
