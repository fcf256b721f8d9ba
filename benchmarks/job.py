"""How a benchmark is described."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("UNBRAID_TEST_DATA", ROOT.parent / "shared" / "data"))
UNBRAID = Path(sys.executable).with_name("unbraid")
SIZES = ("small", "usual", "large")

Arguments = Sequence[object]


def peer_program(environment: str, program: str) -> Path:
    """Return a program that scripts/peers installed."""
    return ROOT / ".peers" / environment / "bin" / program


@dataclass(frozen=True)
class Peer:
    """Another program on the same job.

    Where the whole job would take hours, `commands` are smaller ones and `extrapolate` turns their
    seconds into those of the whole. `name` must then say so.
    """

    name: str
    commands: Sequence[Arguments]
    extrapolate: Callable[..., float] = lambda seconds: seconds
    warm_up: Arguments | None = None
    """As for a job, where the peer is another of our own commands."""


@dataclass(frozen=True)
class Job:
    """One row of the table. Every process starts in an empty folder, with an empty cache."""

    name: str
    cli: Arguments | None
    """The arguments after `unbraid`."""
    api: str
    """Python that does the same; `unbraid` is already imported."""
    peer: Peer | None = None
    warm_up: Arguments | None = None
    """The arguments of an untimed run that fills the cache first."""
    times_as_fast: float | None = None
    """The target for the peer's time over ours. "At most 5 times the baseline" is 1 / 5."""
    most_gb: float | None = None
    most_seconds: float | None = None
    inflated_bytes: float = 0
    """What the job must unpack and, below, multiply: the least that the machine needs for it."""
    flops: float = 0
    single_flops: float = 0


def compat_job(name: str, arguments: Arguments, native: Job) -> Job:
    """Return one of ldsc's own command lines, beside the native command for the same job."""
    cli = ["compat", *map(str, arguments)]
    api = f"from unbraid.cli.main import run; raise SystemExit(run({cli!r}))"
    peer = Peer("the native command", [[UNBRAID, *(native.cli or ())]], warm_up=native.warm_up)
    return Job(name, cli, api, peer, native.warm_up, times_as_fast=1 / 1.5)


@dataclass(frozen=True)
class Inputs:
    """Simulated inputs, made once for each seed."""

    folder: Path
    seed: int

    def make(self, name: str, write: Callable[[Path], object]) -> Path:
        """Return the folder `name`, which `write` fills if it is not there yet."""
        target = self.folder / f"seed{self.seed}" / name
        if not target.exists():
            unfinished = target.with_name(f"{name}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            write(unfinished)
            unfinished.rename(target)
        return target
