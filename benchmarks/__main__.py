"""Run the benchmarks and, with --write, put their rows into the manual's table."""

import argparse
import compileall
import pkgutil
import secrets
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

from benchmarks import jobs
from benchmarks.job import ROOT, SIZES, UNBRAID, Inputs, Job, Peer
from benchmarks.measure import Cost, Rates, machine_rates, measure

PAGE = ROOT / "docs" / "benchmarks.md"
HEADER = [
    "| Job | Size | Command line, s | API, s | Peak GB | Peer | Peer, s | Times as fast "
    "| Share of the machine's limit | Target |",
    "|---|---|--:|--:|--:|---|--:|--:|--:|---|",
]


@cache
def _peer_cost(command: tuple[object, ...], warm_up: tuple[object, ...]) -> Cost:
    return measure([command], [UNBRAID, *warm_up] if warm_up else None)[0]


def peer_seconds(peer: Peer) -> float:
    costs = (_peer_cost(tuple(command), tuple(peer.warm_up or ())) for command in peer.commands)
    return peer.extrapolate(*(cost.seconds for cost in costs))


def verdict(job: Job, seconds: float, ratio: float | None, gb: float) -> str:
    targets = []
    if (wanted := job.times_as_fast) and ratio:
        label = f"{wanted:,g} times" if wanted > 1 else f"{1 / wanted:g} times the peer's time"
        targets.append((label, ratio >= wanted))
    if job.most_seconds:
        targets.append((f"{job.most_seconds:g} s", seconds <= job.most_seconds))
    if job.most_gb:
        targets.append((f"{job.most_gb:g} GB", gb <= job.most_gb))
    return "; ".join(f"{target}: {'met' if met else '**missed**'}" for target, met in targets)


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def run(job: Job, size: str, rates: Rates, with_peer: bool) -> str:
    """Measure one job, and return its row."""
    warm_up = [UNBRAID, *job.warm_up] if job.warm_up else None
    script = [sys.executable, "-c", f"import unbraid\n{job.api}"]
    api, *rest = measure([script, [UNBRAID, *job.cli]] if job.cli else [script], warm_up)
    cli = rest[0] if rest else None
    ours, gb = (cli or api).seconds, max((cli or api).gb, api.gb)
    theirs = peer_seconds(job.peer) if job.peer and with_peer else None
    ratio = theirs / ours if theirs else None
    least = max(
        job.inflated_bytes / rates.inflate,
        job.flops / rates.double + job.single_flops / rates.single,
    )
    cells = [job.name, size, figure(cli and cli.seconds), figure(api.seconds), f"{gb:.2f}"]
    cells += [job.peer.name if job.peer else "", figure(theirs), figure(ratio)]
    cells += [f"{least / ours:.0%}" if least else "", verdict(job, ours, ratio, gb)]
    return f"| {' | '.join(cells)} |"


def write_row(row: str) -> None:
    """Replace the job's row in the manual's table, or add it beside those of its command."""
    above, _, rest = PAGE.read_text().partition("\n".join(HEADER))
    table, _, below = rest.partition("\n\n")
    rows = {line.split("|")[1]: line for line in [*table.strip().splitlines(), row]}
    ordered = sorted(rows.values(), key=_command_and_size)
    PAGE.write_text(above + "\n".join([*HEADER, *ordered]) + "\n\n" + below)


def _command_and_size(row: str) -> tuple[str, int]:
    _, name, size, *_ = row.split("|")
    return name.split(",")[0], SIZES.index(size.strip())


def main() -> None:
    features = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("features", nargs="*", default=features, help=", ".join(features))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--only", default="", help="only the jobs whose name holds this text")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    parser.add_argument("--inputs", type=Path, help="keep the simulated inputs in this folder")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()

    # As pip does on installing, and as the peers have it.
    compileall.compile_dir(ROOT / "src", quiet=1)
    rates = machine_rates()
    print(
        f"Seed {options.seed}; inflate {rates.inflate / 1e6:.0f} MB/s; matrix products "
        f"{rates.double / 1e9:.0f} (double) and {rates.single / 1e9:.0f} (single) GFLOP/s\n"
    )
    print(*HEADER, sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs((options.inputs or Path(scratch)).absolute(), options.seed)
        for feature in options.features:
            for size in options.sizes:
                for job in import_module(f"benchmarks.jobs.{feature}").jobs(inputs, size):
                    if options.only in job.name:
                        row = run(job, size, rates, not options.no_peers)
                        print(row, flush=True)
                        if options.write:
                            write_row(row)


if __name__ == "__main__":
    main()
