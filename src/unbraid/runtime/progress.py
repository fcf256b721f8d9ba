"""The stage that the work has reached. The library sets it, and a terminal may show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Stage:
    label: str
    total: int | None = None
    done: int = 0


open_stages: list[Stage] = []


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Stage]:
    """Name the enclosed work; add to `done` as its steps finish."""
    current = Stage(label, total)
    open_stages.append(current)
    try:
        yield current
    finally:
        open_stages.remove(current)
