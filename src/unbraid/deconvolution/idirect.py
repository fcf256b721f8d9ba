"""iDIRECT (Xiao et al. 2022): the strength left to each pair once its paths are taken out."""

from collections import deque
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.deconvolution import kernels
from unbraid.deconvolution.paths import PathFinder, Paths
from unbraid.errors import ConvergenceError
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import SharedArray
from unbraid.runtime.progress import stage

TOLERANCE = 1e-10
MAX_SWEEPS = 2_000
_MIXED_SWEEPS = 200
_MIXED_HISTORY = 5
# These three count pairs for each node.
SOLVED_AT_ONCE = 13
_FIRST_ACTIVE = 3
_ADDED_EACH_ROUND = 10
_MOST_EXITS = 3


@dataclass(frozen=True)
class Solution:
    """The direct strength of each kept pair, and how the solver fared."""

    direct: Floats
    sweeps: int
    last_change: float


def solve(finder: PathFinder, observed: Floats, n_kept: int) -> Solution:
    """Solve for the first `n_kept` pairs of a network whose strengths, `observed`, are falling.

    When many are kept, most end at 0. So only an active set is solved, and the other pairs join it
    when their formula turns out positive.
    """
    n_nodes = finder.evidence.n_nodes
    active = np.zeros(len(observed), bool)
    active[: n_kept if n_kept <= SOLVED_AT_ONCE * n_nodes else _FIRST_ACTIVE * n_nodes] = True
    direct = np.where(active, observed, 0.0)
    exits = np.zeros(len(observed), np.int8)
    tolerance, sweeps = TOLERANCE if active[n_kept - 1] else 1e-3, 0
    while True:
        solution = _solve_active(finder, active, observed[active], direct[active], tolerance)
        direct[active], sweeps = solution.direct, sweeps + solution.sweeps
        waiting = ~active
        waiting[n_kept:] = False
        pairs, strengths = _violators(finder, waiting, observed, direct)
        if not len(pairs) and tolerance == TOLERANCE:
            break
        # Precision is wasted while large changes are still to come.
        tolerance = float(np.clip(strengths.max(initial=0) / 100, TOLERANCE, tolerance))
        # A pair may leave only a few times, so that the rounds must end.
        leaving = active & (direct == 0) & (exits < _MOST_EXITS)
        exits += leaving
        active &= ~leaving
        active[pairs[np.argsort(-strengths, kind="stable")[: _ADDED_EACH_ROUND * n_nodes]]] = True
    # Rounding leaves a trace where the paths explain a pair exactly.
    direct[(direct < 10 * TOLERANCE) & (direct < observed / 1000)] = 0
    return Solution(direct[:n_kept], sweeps, solution.last_change)


def _violators(
    finder: PathFinder, waiting: Mask, observed: Floats, direct: Floats
) -> tuple[Integers, Floats]:
    """Return those of the waiting pairs whose formula is positive, and its values."""
    pairs = np.flatnonzero(waiting)
    if not len(pairs):
        return pairs, np.zeros(0)
    halves, positive = finder.evidence.only(waiting), direct > 0
    digest = partial(_sum_odds, finder.pool.share(direct[positive]))
    pieces = finder.map(digest, halves, finder.evidence.only(positive), "Checking weaker pairs")
    sums = np.empty(len(halves.ids))
    sums[halves.ids] = np.concatenate(list(pieces))
    odds = kernels.unexplained_odds(observed[pairs], sums[::2], sums[1::2], finder.transitive)
    found = np.flatnonzero(odds > 0)
    return pairs[found], odds[found] / (1 + odds[found])


def _sum_odds(direct: SharedArray, paths: Paths) -> Floats:
    sums = np.empty(len(paths[0]) - 1)
    kernels.sum_odds(paths, direct.get(), sums)
    return sums


def _solve_active(
    finder: PathFinder, active: Mask, observed: Floats, start: Floats, tolerance: float
) -> Solution:
    """Sweep from the strongest pair to the weakest until no value moves by `tolerance`."""
    halves = finder.evidence.only(active)
    paths = finder.collect(halves)
    mixer = _Mixer()
    with stage(f"Solving {len(observed):,} pairs"):
        for sweeps in range(1, MAX_SWEEPS + 1):
            swept = start.copy()
            kernels.sweep(paths, halves.rows, observed, finder.transitive, swept)
            move = swept - start
            if (change := float(np.abs(move).max())) < tolerance:
                return Solution(swept, sweeps, change)
            # Mixing can stall, where plain sweeps are only slow.
            start = mixer.mix(swept, move, change) if sweeps <= _MIXED_SWEEPS else swept
            start = np.clip(start, 0, observed)
    raise ConvergenceError(
        f"iDIRECT did not converge in {MAX_SWEEPS:,} sweeps (last change {change:.1g}); "
        "keep fewer pairs with --top or --cutoff, or use --method nd"
    )


class _Mixer:
    """Anderson mixing: extrapolates from the last few sweeps to where they are heading."""

    def __init__(self) -> None:
        self._last: tuple[Floats, Floats, float] | None = None
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=_MIXED_HISTORY)

    def mix(self, swept: Floats, move: Floats, change: float) -> Floats:
        last, self._last = self._last, (swept, move, change)
        if last is None or change > last[2]:
            self._history.clear()
            return swept
        self._history.append((swept - last[0], move - last[1]))
        steps, turns = map(np.array, zip(*self._history, strict=True))
        # einsum, unlike BLAS, adds in the same order whatever the number of threads.
        gram, slope = np.einsum("ik,jk->ij", turns, turns), np.einsum("ik,k->i", turns, move)
        weights = np.linalg.lstsq(gram, slope, rcond=1e-12)[0]
        mixed: Floats = swept - np.einsum("i,ik->k", weights, steps)
        return mixed
