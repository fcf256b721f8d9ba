"""Drawing a report. `unbraid report` also starts up and reads the tables, which a run does not."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.job import DATA, Inputs, Job
from unbraid.cli.main import run
from unbraid.simulate.gwas import write_gwas
from unbraid.simulate.networks import simulate_network, write_network


def _job(inputs: Inputs, name: str, *analysis: object, most_seconds: float | None = None) -> Job:
    def write(folder: Path) -> None:
        if run([*map(str, analysis), "--out", str(folder), "--no-report"]):
            raise RuntimeError(f"could not make the result for {name}")

    folder = inputs.make(f"report-{name.replace(' ', '-')}", write)
    api = f"from unbraid.api.results import rebuild_report; rebuild_report({str(folder)!r})"
    return Job(f"report, {name}", ["report", folder], api, most_seconds=most_seconds)


def _network(inputs: Inputs, n_nodes: int) -> Path:
    def write(folder: Path) -> None:
        write_network(folder, simulate_network(n_nodes, pairs_per_node=50, seed=inputs.seed))

    return inputs.make(f"network-{n_nodes}-50", write) / "network.tsv"


def _gwas(inputs: Inputs, n_traits: int) -> list[object]:
    def write(folder: Path) -> None:
        write_gwas(folder, n_traits=n_traits, n_snps=20_000, seed=inputs.seed)

    folder = inputs.make(f"report-gwas-{n_traits}", write)
    return [*sorted(folder.glob("trait*.gz")), "--ld", folder / "ld"]


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        yield _job(inputs, "h2 of one trait", "h2", *_gwas(inputs, 1))
        yield _job(inputs, "rg of 5 traits", "rg", *_gwas(inputs, 5))
    if size == "usual":
        yield _job(inputs, "rg of 50 traits", "rg", *_gwas(inputs, 50))
        yield _job(inputs, "deconvolve of 2,000 nodes", "deconvolve", _network(inputs, 2_000))
    if size == "usual" and DATA.exists():
        genes = DATA / "expression" / "khan2001.tsv.gz"
        yield _job(inputs, "pcor of 2,308 real genes", "pcor", genes, most_seconds=3)
        soil = DATA / "association" / "soil" / "control_otu_counts.tsv.gz"
        flags = "--no-header", "--samples", "columns", "--blank-zero"
        yield _job(inputs, "associate of 1M soil pairs", "associate", soil, *flags, most_seconds=3)
    if size == "large":
        yield _job(inputs, "deconvolve of 20,000 nodes", "deconvolve", _network(inputs, 20_000))
