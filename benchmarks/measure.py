"""Time whole processes, and find what this machine can do at best."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.job import Arguments

# A child inherits its parent's peak memory, so a tiny process stands between us and it.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print([time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9])
sys.exit(bool(status))
"""

_RATES = """
import json, timeit, numpy as np
from isal import igzip
def best(work): return min(timeit.repeat(work, number=1, repeat=5))
rng = np.random.default_rng(0)
double = rng.random((2500, 2500))
single = double.astype(np.float32)
text = "".join(f"rs{k}\\tA\\tG\\t{z:.3f}\\t90000\\n" for k, z in
               zip(rng.integers(10**8, size=10**6), rng.normal(size=10**6))).encode()
packed = igzip.compress(text)
print(json.dumps([len(text) / best(lambda: igzip.decompress(packed)),
                  2 * 2500**3 / best(lambda: double @ double),
                  2 * 2500**3 / best(lambda: single @ single)]))
"""

_REPEAT_SECONDS = 2


@dataclass(frozen=True)
class Cost:
    seconds: float
    gb: float


@dataclass(frozen=True)
class Rates:
    """Bytes inflated each second by one core, and floating-point operations by all."""

    inflate: float
    double: float
    single: float


def _environment(**settings: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return kept | settings


def run_once(command: Arguments, cache: Path) -> Cost:
    """Run a command in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)],
            cwd=folder,
            env=_environment(UNBRAID_CACHE=str(cache)),
            capture_output=True,
            text=True,
        )
    if process.returncode:
        raise RuntimeError(f"{list(command)[:12]} failed:\n{process.stderr[-2000:]}")
    return Cost(*json.loads(process.stdout))


def measure(commands: Sequence[Arguments], warm_up: Arguments | None = None) -> list[Cost]:
    """Return each command's median of up to five runs, each with an empty or warmed-up cache."""
    with tempfile.TemporaryDirectory() as scratch:
        (prepared := Path(scratch, "prepared")).mkdir()
        if warm_up:
            run_once(warm_up, prepared)
        return [_median_cost(command, prepared) for command in commands]


def _median_cost(command: Arguments, prepared: Path) -> Cost:
    costs: list[Cost] = []
    while len(costs) < 5 and sum(cost.seconds for cost in costs) < _REPEAT_SECONDS:
        cache = shutil.copytree(prepared, prepared.with_name("cache"), copy_function=os.link)
        costs.append(run_once(command, cache))
        shutil.rmtree(cache)
    return Cost(median(cost.seconds for cost in costs), max(cost.gb for cost in costs))


def machine_rates() -> Rates:
    output = subprocess.check_output([sys.executable, "-c", _RATES], env=_environment())
    return Rates(*json.loads(output))
