"""Every method on simulated data, with its result checked against the truth."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from unbraid.api.annotate import annotate
from unbraid.api.deconvolve import deconvolve
from unbraid.api.genetic_correlation import genetic_correlation
from unbraid.api.heritability import heritability
from unbraid.api.ld_scores import ld_scores
from unbraid.api.partial_correlation import partial_correlation
from unbraid.api.partition import partition
from unbraid.api.results import Network, Result
from unbraid.api.score import score
from unbraid.errors import InputError
from unbraid.gwas.fits.traits import ENOUGH_SNPS
from unbraid.runtime.journal import LOGGER, quiet
from unbraid.simulate.gwas import write_gwas
from unbraid.simulate.gwas_panel import write_gene_study
from unbraid.simulate.networks import simulate_network, write_network
from unbraid.simulate.tables import write_hub

Finding = tuple[Result, str]

_FOLDERS = ("inputs", "pcor", "deconvolve", "score", "h2", "rg", "partition")


def run_demo(folder: Path, *, force: bool, report: bool, threads: int | None) -> pl.DataFrame:
    """Write `inputs` and a result folder for each command, and return what each found."""
    if not force and (taken := [name for name in _FOLDERS if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]}: already exists; add --force to replace it")
    rows = []
    for name, example in _EXAMPLES.items():
        LOGGER.info(f"Simulating and analysing: {name}")
        inputs = folder / "inputs" / name
        inputs.mkdir(parents=True, exist_ok=True)
        with quiet():
            for result, finding in example(inputs, threads):
                result.save(folder / result.command, force=force, report=report)
                rows.append((result.command, finding))
    return pl.DataFrame(rows, ["command", "finding"], orient="row")


def _expression(inputs: Path, threads: int | None) -> Iterator[Finding]:
    write_hub(inputs)
    result = partial_correlation(inputs / "expression.tsv", threads=threads)
    yield result, _edges_found(result, inputs / "truth.tsv")


def _association(inputs: Path, threads: int | None) -> Iterator[Finding]:
    simulated = simulate_network(200, seed=1)
    write_network(inputs, simulated)
    result = deconvolve(inputs / "network.tsv", nodes=inputs / "nodes.tsv", threads=threads)
    yield result, _edges_found(result, inputs / "truth.tsv")
    observed = simulated.network.sort(pl.col("weight").abs(), descending=True)
    truth = inputs / "truth.tsv"
    scores = score({"observed": observed, "direct": result}, truth, directed=False, threads=threads)
    yield scores, "AUPR {:.2f} before deconvolution, {:.2f} after".format(*scores.scores["aupr"])


def _gwas(inputs: Path, threads: int | None) -> Iterator[Finding]:
    study = write_gwas(inputs, threads=threads)
    files = [inputs / f"{name}.sumstats.gz" for name in study.names]
    result = heritability(files[0], ld=inputs / "ld", threads=threads)
    h2, se = result.h2["h2", "h2_se"].row(0)
    yield result, f"h2 {h2:.3f} (standard error {se:.3f}); the truth is {study.h2[0]:.3f}"
    network = genetic_correlation(files, ld=inputs / "ld", threads=threads)
    yield network, _edges_found(network, inputs / "truth" / "edges.tsv")


def _genes(inputs: Path, threads: int | None) -> Iterator[Finding]:
    write_gene_study(inputs, n_samples=200, n_snps=ENOUGH_SNPS + 10_000)
    panel, prefix = inputs / "panel", inputs / "tissues"
    gene_sets = [inputs / f"{tissue}.txt" for tissue in ("brain", "liver", "blood")]
    annotate(panel, gene_sets=gene_sets, genes=inputs / "genes.tsv", out=prefix, force=True)
    ld_scores(panel, annot=prefix, out=prefix, force=True, threads=threads)
    result = partition(inputs / "trait.sumstats.gz", ld=prefix, threads=threads)
    best = result.enrichment.sort("enrichment_p", nulls_last=True).row(0, named=True)
    found = f"{best['category']} is enriched {best['enrichment']:.1f} times"
    yield result, f"{found}; the truly enriched gene set is brain"


_EXAMPLES = {"expression": _expression, "association": _association, "gwas": _gwas, "genes": _genes}


def _edges_found(result: Network, truth: Path) -> str:
    tables = result.edges, pl.read_csv(truth, separator="\t", glob=False)
    found, true = ({frozenset(pair) for pair in table[:, :2].rows()} for table in tables)
    return f"{len(found)} edges, with {len(found & true)} of the {len(true)} true ones"
