"""Pairs of nodes just as a source lists them, before they are made a network."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.network.edges import named_pairs
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.journal import listing, warn


@dataclass(frozen=True)
class ListedPairs:
    """Rows in their own order, with any repeats, self-pairs, zeros and missing weights (NaN).

    `source` and `target` are positions in `names`.
    """

    origin: str
    """The file's name, for messages."""
    form: str
    """How it was read, for messages: "an edge list", "a labelled matrix"."""
    names: pl.Series
    source: Integers
    target: Integers
    weight: Floats | None
    directed: bool | None = None
    """None unless the source says so itself."""
    ordered: bool = True
    """Whether the order of the rows is someone's choice, which a matrix's is not."""
    rectangular: bool = False
    """Whether it is a matrix with other nodes in its rows than in its columns."""
    signs: Floats | None = None
    """Each pair's 1 or -1, if there is neither a weight nor any column that may be one."""

    def to_frame(self) -> pl.DataFrame:
        """Return the columns `source`, `target` and, if there is one, `weight`."""
        frame = named_pairs(self.names, self.source, self.target)
        return frame if self.weight is None else frame.with_columns(weight=self.weight)


def pairs_by_name(
    origin: str,
    form: str,
    frame: pl.DataFrame,
    nodes: pl.Series | None = None,
    directed: bool | None = None,
) -> ListedPairs:
    """Number the names in a frame of `source`, `target` and perhaps `weight`, after any `nodes`."""
    nameless = frame["source"].is_null() | frame["target"].is_null()
    if nameless.any():
        row = nameless.arg_true()[0]
        other = frame["source"][row] or frame["target"][row]
        raise InputError(
            f"{origin}, pair {row + 1:,}: a node's name is empty"
            f"{f' beside {other}' if other else ''}; fill it in or remove the row"
        )
    names = _names_in(frame, nodes)
    plain = plain_names(names)
    if nodes is None and plain.n_unique() < len(names):
        frame = frame.with_columns(pl.col("source", "target").replace_strict(names, plain))
        names = _names_in(frame, nodes)
    _warn_of_spellings(origin, names)
    ends = frame.select(pl.col("source", "target").cast(pl.Enum(names)).to_physical())
    source, target = (column.to_numpy().astype(np.int32) for column in ends)
    weight = frame["weight"].cast(pl.Float64).to_numpy() if "weight" in frame else None
    return ListedPairs(origin, form, names, source, target, weight, directed)


def plain_names(names: pl.Series) -> pl.Series:
    """Return one spelling of what looks alike: no-break spaces, and accents typed in two ways."""
    return names.str.normalize("NFC").str.replace_all("\xa0", " ")


def _warn_of_spellings(origin: str, names: pl.Series) -> None:
    """Names are taken as they are written, since the fly's genes dl and Dl are two."""
    loose = names.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    if len(alike := names.filter(loose.is_duplicated())):
        warn(
            f"{origin}: some names differ only in letter case, width or a final point "
            f"({listing(alike)}), and are taken for different nodes; check their spelling"
        )


def _names_in(frame: pl.DataFrame, nodes: pl.Series | None) -> pl.Series:
    seen = frame.select(pl.col("source", "target").unique(maintain_order=True).implode())
    groups = [*([] if nodes is None else [nodes]), seen["source"][0], seen["target"][0]]
    return pl.concat(groups).unique(maintain_order=True).alias("node")
