"""Weighted pairs of named nodes: what readers hand to the network methods."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unbraid.network.truth import pair_keys
from unbraid.runtime.arrays import Floats, Integers

# The pairs that deconvolution assesses by default, for each node.
PAIRS_PER_NODE = 3
_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^ ')


@dataclass(frozen=True)
class EdgeList:
    """`source` and `target` are positions in `names`, which may hold isolated nodes too."""

    names: pl.Series
    source: Integers
    target: Integers
    weight: Floats
    directed: bool = False

    def strongest_first(self) -> "EdgeList":
        """Number the nodes by name, and sort the pairs by the size of their weight, then by name.

        Nothing is then left of the input's order, so not even the rounding depends on it.
        """
        rank = name_ranks(self.names)
        source, target = rank.take(self.source), rank.take(self.target)
        order = falling_order(np.abs(self.weight), pair_keys(source, target, self.directed))
        ends = source.take(order), target.take(order)
        return EdgeList(self.names.sort(), *ends, self.weight.take(order), self.directed)

    def head(self, count: int) -> "EdgeList":
        """Return the first pairs, among all the nodes."""
        return replace(
            self, source=self.source[:count], target=self.target[:count], weight=self.weight[:count]
        )


def name_ranks(names: pl.Series) -> Integers:
    """Return each name's place in sorted order, by which ties are settled.

    >>> name_ranks(pl.Series(["b", "c", "a"])).tolist()
    [1, 2, 0]
    """
    return (names.rank("ordinal") - 1).cast(pl.Int32).to_numpy()


def falling_order(sizes: Floats, keys: Integers) -> Integers:
    """Return the order of falling size, in which ties follow their distinct keys.

    >>> falling_order(np.array([1.0, 2.0, 1.0]), np.array([9, 8, 7])).tolist()
    [1, 2, 0]
    """
    table = pl.DataFrame({"size": sizes, "key": keys})
    return table.select(pl.arg_sort_by("size", "key", descending=[True, False])).to_numpy()[:, 0]


def named_pairs(
    names: Sequence[str] | pl.Series, source: Integers, target: Integers
) -> pl.DataFrame:
    """Return the columns `source` and `target` with which every table of pairs begins."""
    labels = pl.Series(values=names, dtype=pl.String)
    return pl.DataFrame({"source": labels.gather(source), "target": labels.gather(target)})


def join_names(names: Iterable[str]) -> str:
    """Return the cell of a `via` column: names between commas, quoted as in CSV where needed.

    >>> split_names(join_names(["a", "1,3-diol"]))
    ['a', '1,3-diol']
    """
    return ",".join(
        '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name
        for name in names
    )


def split_names(cell: str) -> list[str]:
    """Undo `join_names`."""
    return next(csv.reader([cell], skipinitialspace=True), [])
