"""A gold standard: which pairs can be judged, and which of those are true."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.runtime.arrays import Integers, Mask
from unbraid.stats.search import is_among


@dataclass(frozen=True)
class Truth:
    """Nodes are positions in `names`. A candidate joins two of them, and starts at a regulator."""

    names: pl.Series
    is_regulator: Mask
    edges: Integers
    """The sorted `keys` of the true edges."""
    directed: bool

    @property
    def n_candidates(self) -> int:
        """The number of pairs that can be judged."""
        ordered = int(self.is_regulator.sum()) * (len(self.names) - 1)
        return ordered if self.directed else ordered // 2

    def positions(self, names: pl.Series) -> Integers:
        """Return each name's position, or -1."""
        known = names.cast(pl.Enum(self.names), strict=False).to_physical()
        return known.cast(pl.Int64).fill_null(-1).to_numpy()

    def can_judge(self, source: Integers, target: Integers) -> Mask:
        """Mark the candidates."""
        return np.asarray(
            (source >= 0) & (target >= 0) & (source != target) & self.is_regulator[source]
        )

    def holds(self, source: Integers, target: Integers) -> Mask:
        """Mark the true edges."""
        return is_among(pair_keys(source, target, self.directed), self.edges)


def pair_keys(source: Integers, target: Integers, directed: bool) -> Integers:
    """Return one number for each pair, the same for both directions unless `directed`."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    return source.astype(np.int64) << 32 | target


def build_truth(
    edges: pl.DataFrame, directed: bool, every_pair_of: pl.Series | None = None
) -> Truth:
    """Return the gold standard whose true edges are the rows, `source` and `target`.

    As in DREAM5, only the nodes of true edges are judged, and only their sources can regulate,
    unless `every_pair_of` names all the nodes.
    """
    edges = edges.filter(pl.col("source") != pl.col("target"))
    named = [edges["source"], edges["target"], *([] if every_pair_of is None else [every_pair_of])]
    names = pl.concat(named).unique().sort()
    source, target = (
        edges[end].cast(pl.Enum(names)).to_physical().to_numpy() for end in ("source", "target")
    )
    is_regulator = np.full(len(names), every_pair_of is not None or not directed)
    is_regulator[source] = True
    return Truth(names, is_regulator, np.unique(pair_keys(source, target, directed)), directed)
