"""`unbraid rg` beside ldsc: one pair, and all pairs of many traits with their network."""

from collections.abc import Callable, Iterator
from math import comb
from pathlib import Path

from benchmarks.job import Inputs, Job, Peer, compat_job
from benchmarks.jobs.h2 import (
    EUR,
    OUT,
    european_traits,
    ldsc,
    ldsc_flags,
    synthetic_traits,
    unpacked_bytes,
)

N_SNPS = 1_290_028
# For each SNP and pair: five symmetric products, and in single precision one such and five whole.
DOUBLE_FLOPS, SINGLE_FLOPS = 5, 11


def rg_job(name: str, files: list[Path], ld: Path, **settings) -> Job:
    call = f"unbraid.genetic_correlation({list(map(str, files))!r}, ld={str(ld)!r})"
    settings = {"peer": Peer("ldsc", [ldsc("rg", files, ld)]), **settings}
    cli = ["rg", *files, "--ld", ld, *OUT]
    return Job(name, cli, f"{call}.save('out', report=False)", **settings)


def ldsc_pairs(inputs: Inputs, extrapolate: Callable[[float, float], float]) -> Peer:
    """Return ldsc, whose whole time follows from that of its first and of each further pair."""
    few = european_traits(inputs, 100)[:12]
    # A difference of two runs needs many pairs, or their noise would swamp it.
    return Peer(
        "ldsc, scaled from 1 and 11 pairs",
        [ldsc("rg", few[:2], EUR), ldsc("rg", few, EUR)],
        lambda one, eleven: extrapolate(one, (eleven - one) / 10),
    )


def many_traits(inputs: Inputs, n_traits: int, times_as_fast: float, most_gb: float) -> Job:
    files = european_traits(inputs, n_traits)
    return rg_job(
        f"rg, {n_traits:,} traits with their network, empty cache",
        files,
        EUR,
        peer=ldsc_pairs(inputs, lambda _, further: further * comb(n_traits, 2)),
        times_as_fast=times_as_fast,
        most_gb=most_gb,
        inflated_bytes=unpacked_bytes(files[:2]) * n_traits / 2,
        flops=DOUBLE_FLOPS * N_SNPS * n_traits**2,
        single_flops=SINGLE_FLOPS * N_SNPS * n_traits**2,
    )


def run_again(cold: Job, name: str, *changes: object, **targets: float) -> Job:
    """Return a job after a first run, whose further flags are `changes`."""
    warm_up = [*(cold.cli or ())[: -len(OUT)], *changes]
    return Job(
        cold.name.replace("empty cache", name), cold.cli, cold.api, cold.peer, warm_up, **targets
    )


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if size == "small":
        pair, ld = synthetic_traits(inputs, 2, 100_000)
        yield rg_job("rg, one pair, 100,000 SNPs, empty cache", pair, ld)
    elif size == "usual":
        *pair, other = european_traits(inputs, 3)
        warm_up = ["h2", other, "--ld", EUR]
        warm = rg_job(
            "rg, one pair, reference cached",
            pair,
            EUR,
            warm_up=warm_up,
            times_as_fast=20,
            inflated_bytes=unpacked_bytes(pair),
        )
        yield warm
        yield rg_job("rg, one pair, run again", pair, EUR, warm_up=["h2", *pair, "--ld", EUR])
        yield compat_job(
            "compat ldsc --rg, one pair, reference cached",
            ["ldsc", *ldsc_flags("rg", pair, EUR)],
            warm,
        )
        yield (cold := many_traits(inputs, 100, times_as_fast=1200, most_gb=3))
        yield run_again(cold, "run again", most_seconds=2)
        yield run_again(cold, "stored fits and new pairs", "--gcov-intercept", 0)
    else:
        yield many_traits(inputs, 1000, times_as_fast=5000, most_gb=8)
