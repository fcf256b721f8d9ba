"""Deconvolution, beside the start-up that it cannot avoid."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.baseline import START_UP
from benchmarks.job import DATA, Inputs, Job
from unbraid.simulate.networks import simulate_network, write_network


def _job(name: str, network: Path, times: float | None = None, gb: float | None = None, **options):
    flags = [
        part
        for option, value in options.items()
        for part in (["--all"] if option == "all_pairs" else [f"--{option}", value])
    ]
    return Job(
        f"deconvolve, {name}",
        ["deconvolve", network, *flags, "--out", "out", "--no-report"],
        f"unbraid.deconvolve({str(network)!r}, **{options!r}).save('out', report=False)",
        START_UP,
        times_as_fast=times and 1 / times,
        most_gb=gb,
    )


def _network(inputs: Inputs, n_nodes: int, pairs_per_node: int | None = None) -> Path:
    def write(folder: Path) -> None:
        network = simulate_network(n_nodes, pairs_per_node=pairs_per_node, seed=inputs.seed)
        write_network(folder, network)

    return inputs.make(f"network-{n_nodes}-{pairs_per_node or 'all'}", write) / "network.tsv"


def _real_matrix(inputs: Inputs) -> Path:
    """Return the correlations of 1,000 genes of E. coli, which are denser than simulated ones."""

    def write(folder: Path) -> None:
        path = DATA / "association" / "dream5" / "net3_expression_1081x177.tsv.gz"
        table = pl.read_csv(path, separator="\t")
        genes = np.random.default_rng(inputs.seed).permutation(table.columns)[:1000].tolist()
        matrix = table.select(genes).corr().insert_column(0, pl.Series("gene", genes))
        matrix.write_csv(folder / "matrix.csv", float_precision=6)

    return inputs.make("ecoli-correlations", write) / "matrix.csv"


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        yield _job("100 nodes, all pairs", _network(inputs, 100), 1.5, all_pairs=True)
    if size == "small" and DATA.exists():
        for plot in ("control", "warming"):
            soil = DATA / "association" / "expected" / "idirect" / f"soil_{plot}.input.tsv.gz"
            yield _job(f"soil network ({plot})", soil, 1.5, cutoff=0.1)
    if size == "usual":
        complete, sparse = _network(inputs, 1000), _network(inputs, 20_000, 50)
        yield _job("1,000 nodes, all pairs", complete, 5, 1, all_pairs=True)
        yield _job("1,000 nodes, ensemble", complete, method="ensemble")
        yield _job("20,000 nodes, 1M edges, default cut", sparse, 3)
        yield _job("20,000 nodes, 1M edges, all kept", sparse, 20, 1.5, all_pairs=True)
    if size == "usual" and DATA.exists():
        yield _job(
            "matrix of 1,000 real genes, all pairs", _real_matrix(inputs), 5, 1, all_pairs=True
        )
    if size == "large":
        yield _job("3,200 nodes, all pairs", _network(inputs, 3200), all_pairs=True)
        yield _job("200,000 nodes, 10M edges, default cut", _network(inputs, 200_000, 50))
