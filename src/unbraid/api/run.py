"""What every public function shares: its workers, and the record of how its result came about."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from unbraid import __version__
from unbraid.io.results.folder import plain
from unbraid.io.text.lines import checksum, is_path
from unbraid.runtime.journal import Journal, recording
from unbraid.runtime.pool import Pool, open_pool
from unbraid.runtime.resources import expand_home


@dataclass
class Run:
    """One call of a public function."""

    command: str
    options: Mapping[str, Any]
    pool: Pool
    journal: Journal
    inputs: list[dict[str, Any]] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def add_input(self, source: object, sha256: str | None = None) -> None:
        """Record a file's checksum. Data in memory, pipes and None are passed over."""
        if is_path(source) and (sha256 or expand_home(source).is_file()):
            sha256 = sha256 or checksum(expand_home(source))
            self.inputs.append({"path": str(source), "sha256": sha256})

    def summary(self, **findings: Any) -> dict[str, Any]:
        """Return the content of summary.json, with `findings` as top-level keys."""
        record: dict[str, Any] = plain(
            {
                "command": self.command,
                **findings,
                "version": __version__,
                "options": self.options,
                "inputs": self.inputs,
                **asdict(self.journal),
                "seconds": round(time.perf_counter() - self.started, 3),
            }
        )
        return record


@contextmanager
def start_run(
    command: str, options: Mapping[str, Any], threads: int | None = None, scheduler: Any = None
) -> Iterator[Run]:
    """Open the workers and the journal for one analysis, named as on the command line."""
    with recording() as journal, open_pool(threads, scheduler) as pool:
        yield Run(command, options, pool, journal)
