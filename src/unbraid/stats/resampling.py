"""Repeat a random draw many times on the pool, with an answer that only the seed decides."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from unbraid.runtime.pool import Pool

Answer = TypeVar("Answer")

# Enough pieces to keep a cluster busy and a progress bar moving.
_MOST_PIECES = 200


def map_draws(
    draw: Callable[[np.random.Generator], Answer],
    count: int,
    seed: int,
    pool: Pool,
    label: str,
    stream: int = 0,
) -> Iterator[Answer]:
    """Yield `count` answers in order. Each draw has a generator of its own within the `stream`."""
    size = count // _MOST_PIECES + 1
    pieces = [range(start, min(start + size, count)) for start in range(0, count, size)]
    for answers in pool.map(partial(_draw_several, draw, seed, stream), pieces, label):
        yield from answers


def _draw_several(
    draw: Callable[[np.random.Generator], Answer], seed: int, stream: int, numbers: range
) -> list[Answer]:
    seeds = (np.random.SeedSequence(seed, spawn_key=(stream, number)) for number in numbers)
    return [draw(np.random.default_rng(one)) for one in seeds]
