"""Bring the weights to strengths in (0, 1], and choose the pairs to keep."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unbraid.network.edges import PAIRS_PER_NODE, EdgeList
from unbraid.runtime.arrays import Floats

# Weights that differ by a smaller share than this differ only by rounding.
TIED = 1e-9
# A strength of 1 has infinite odds, so iDIRECT takes it as this.
CEILING = 1 - 1e-12
# A correlation computed in single precision may pass 1 by this much.
_ROUNDING = 1e-6


def scale_factor(sizes: Floats, method: str | None = None) -> float:
    """Return what brings the largest weight, if it is above 1, down to what a method can take."""
    largest, peak = float(sizes.max()), 1.0 if method in (None, "nd", "gs") else 0.99
    return peak / largest if largest > 1 + _ROUNDING else 1.0


@dataclass(frozen=True)
class Cut:
    """The user's choice of pairs to keep: at most one of the three."""

    cutoff: float | str | None = None
    top: int | None = None
    all_pairs: bool = False

    def of(self, edges: EdgeList) -> "Kept":
        """Cut a network whose weights, of either sign and any scale, fall in size."""
        sizes = np.abs(edges.weight)
        scale = scale_factor(sizes)
        return self.apply(replace(edges, weight=sizes * scale), sizes, scale)

    def apply(self, edges: EdgeList, sizes: Floats, scale: float) -> "Kept":
        """Cut a network of falling strengths, which are the input's `sizes` times `scale`."""
        if self.all_pairs:
            return Kept("all", None, len(sizes))
        if self.top is not None:
            return Kept("top", int(self.top), min(int(self.top), len(sizes)))
        if self.cutoff is None:
            return _default_cut(edges)
        if self.cutoff == "rmt":
            from unbraid.deconvolution.rmt import rmt_cutoff

            threshold, trials = rmt_cutoff(edges)
            return Kept("rmt", threshold / scale, int(np.sum(edges.weight >= threshold)), trials)
        return Kept("cutoff", float(self.cutoff), int(np.sum(sizes >= float(self.cutoff))))


@dataclass(frozen=True)
class Kept:
    """The rule that was applied, its count or threshold, and the number of pairs that passed."""

    rule: str
    value: float | None
    count: int
    rmt_trials: pl.DataFrame | None = None


def _default_cut(edges: EdgeList) -> Kept:
    """Keep three pairs for each node and all that tie with the last, whatever their order."""
    linked = np.zeros(len(edges.names), bool)
    linked[edges.source] = linked[edges.target] = True
    n_linked = int(linked.sum())
    # Groups of identical nodes have enough pairs of weight 1 to crowd out all others.
    n_surplus = max(0, int(np.sum(edges.weight >= CEILING)) - n_linked)
    top = PAIRS_PER_NODE * n_linked + n_surplus
    last = edges.weight[:top][-1]
    return Kept("default", top, int(np.sum(edges.weight >= last * (1 - TIED))))
