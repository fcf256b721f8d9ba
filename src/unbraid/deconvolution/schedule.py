"""Ways to hasten iDIRECT's sweeps, which take turns since each has networks on which it stalls.

Sums go through einsum, which unlike BLAS adds in the same order whatever the number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np

from unbraid.runtime.arrays import Floats

_SWEEPS_PER_TURN = 200

Hasten = Callable[[Floats, Floats], Floats]
"""From a sweep's result and its move to the start of the next."""


def schedule() -> Iterator[tuple[Hasten, bool]]:
    """Yield, for each sweep, what hastens it and whether it takes the pairs in a shuffled order."""
    cautious = _Mixer(memory=5, is_cautious=True)
    while True:
        turns: list[tuple[Hasten, bool]] = [
            (cautious, False),
            # Any fixed order crawls in a clique of like weights.
            (lambda swept, _move: swept, True),
            (cautious, False),
            # Sweeps drift slowly where two pairs can almost stand in for each other.
            (_Momentum(), True),
            # Only this reaches a solution that the sweeps circle or leave.
            (_Mixer(memory=20, is_cautious=False), False),
        ]
        for turn in turns:
            yield from repeat(turn, _SWEEPS_PER_TURN)


class _Mixer:
    """Anderson mixing: extrapolates from the last few sweeps to where they are heading.

    A cautious one forgets them whenever the change grows.
    """

    def __init__(self, memory: int, is_cautious: bool) -> None:
        self._is_cautious = is_cautious
        self._last: tuple[Floats, Floats, float] | None = None
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=memory)

    def __call__(self, swept: Floats, move: Floats) -> Floats:
        change = float(np.abs(move).max())
        last, self._last = self._last, (swept, move, change)
        if last is None or (self._is_cautious and change > last[2]):
            self._history.clear()
            return swept
        self._history.append((swept - last[0], move - last[1]))
        steps, turns = map(np.array, zip(*self._history, strict=True))
        gram, slope = np.einsum("ik,jk->ij", turns, turns), np.einsum("ik,k->i", turns, move)
        weights = np.linalg.lstsq(gram, slope, rcond=1e-12)[0]
        mixed: Floats = swept - np.einsum("i,ik->k", weights, steps)
        return mixed


class _Momentum:
    """Nesterov's momentum: carries on along the last step, for as long as the sweeps agree."""

    def __init__(self) -> None:
        self._last: Floats | None = None
        self._n_agreeing = 0

    def __call__(self, swept: Floats, move: Floats) -> Floats:
        last, self._last = self._last, swept
        if last is None:
            return swept
        step = swept - last
        self._n_agreeing = self._n_agreeing + 1 if np.einsum("k,k", step, move) > 0 else 0
        return swept + self._n_agreeing / (self._n_agreeing + 3) * step
