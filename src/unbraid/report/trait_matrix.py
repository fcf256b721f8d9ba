"""The genetic correlations as a matrix, with similar traits side by side."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.io.results.folder import Tables
from unbraid.runtime.arrays import Floats

MOST_TRAITS = 1_000

_VERDICT_OF_TABLE = {"edges": "direct", "indirect": "indirect", "undecided": "undecided"}


@dataclass(frozen=True)
class TraitMatrix:
    """`rows` and `columns` have each `trait`, its `label` and whether it is `weak`.

    `pairs` has `row`, `column`, `rg`, `rg_se`, `q`, `verdict`, `via`, `note` and an edge's
    `pcor`. If the matrix `is_square`, its rows are its columns, and each pair is listed once.
    """

    rows: pl.DataFrame
    columns: pl.DataFrame
    pairs: pl.DataFrame
    is_square: bool

    @property
    def n_traits(self) -> int:
        return len(self.rows) + (0 if self.is_square else len(self.columns))

    @property
    def rg(self) -> Floats:
        """The values, which are NaN where there is no estimate."""
        values = np.full((len(self.rows), len(self.columns)), np.nan)
        row, column, rg = (c.to_numpy() for c in self.pairs["row", "column", "rg"])
        values[row, column] = rg
        if self.is_square:
            values[column, row] = rg
            np.fill_diagonal(values, 1)
        return values


def trait_matrix(tables: Tables, labels: dict[str, str]) -> TraitMatrix:
    """Arrange the traits with the clearest h² by average linkage."""
    from scipy.spatial.distance import pdist

    h2, pairs = tables["h2"], _with_edge_sizes(with_verdicts(tables), tables)
    traits = h2.top_k(MOST_TRAITS, by=pl.col("h2") / pl.col("h2_se")).sort("trait")
    traits = traits.select("trait", "weak", label=pl.col("trait").replace(labels))
    first, second = (pairs[end].unique().implode() for end in ("trait1", "trait2"))
    rows, columns = (traits.filter(pl.col("trait").is_in(side)) for side in (first, second))
    if len(pairs) == 1 or rows["trait"].is_in(second).any():
        square = _arranged(traits, traits, pairs, is_square=True)
        distances = 1 - np.nan_to_num(square.rg[np.triu_indices(len(traits), 1)]).clip(-1, 1)
        traits = traits[_leaves(distances, len(traits))]
        return _arranged(traits, traits, pairs, is_square=True)

    # A few traits against a library: the longer side goes down the page.
    if len(rows) < len(columns):
        rows, columns = columns, rows
        pairs = pairs.rename({"trait1": "trait2", "trait2": "trait1"})
    rg = np.nan_to_num(_arranged(rows, columns, pairs, is_square=False).rg).clip(-1, 1)
    rows, columns = rows[_leaves(pdist(rg), len(rows))], columns[_leaves(pdist(rg.T), len(columns))]
    return _arranged(rows, columns, pairs, is_square=False)


def _leaves(distances: Floats, size: int) -> list[int]:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if size < 3:
        return list(range(size))
    tree = linkage(distances, "average", optimal_ordering=size <= 200)
    return list(leaves_list(tree).tolist())


def _arranged(
    rows: pl.DataFrame, columns: pl.DataFrame, pairs: pl.DataFrame, *, is_square: bool
) -> TraitMatrix:
    def place(end: str, side: pl.DataFrame) -> pl.Expr:
        return pl.col(end).cast(pl.Enum(side["trait"]), strict=False).to_physical().cast(pl.Int32)

    facts = "rg", "rg_se", "q", "verdict", "via", "note", "pcor"
    cells = pairs.select(*facts, row=place("trait1", rows), column=place("trait2", columns))
    return TraitMatrix(rows, columns, cells.drop_nulls(["row", "column"]), is_square)


def _with_edge_sizes(pairs: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """Add each edge's `pcor`, which may have the other sign than its rg."""
    if "edges" not in tables:
        return pairs.with_columns(pcor=pl.lit(None, pl.Float64))
    sizes = pl.concat(
        tables["edges"].select("pcor", trait1=first, trait2=second)
        for first, second in (("source", "target"), ("target", "source"))
    )
    return pairs.join(sizes, on=["trait1", "trait2"], how="left", maintain_order="left")


def with_verdicts(tables: Tables) -> pl.DataFrame:
    """Return every pair. Where its table has no verdicts, they are those of the other tables."""
    pairs = tables["rg"]
    if "verdict" in pairs.columns:
        return pairs
    listed = [pl.DataFrame(schema=dict.fromkeys(("source", "target", "verdict", "via"), pl.String))]
    for name, verdict in _VERDICT_OF_TABLE.items():
        if name in tables:
            own = tables[name].select(pl.col("^(source|target|via)$"), verdict=pl.lit(verdict))
            listed.append(own)
    known = pl.concat(listed, how="diagonal")
    forward = known.rename({"source": "trait1", "target": "trait2"})
    backward = known.rename({"source": "trait2", "target": "trait1"})
    both_ways = pl.concat([forward, backward], how="diagonal")
    return pairs.join(both_ways, on=["trait1", "trait2"], how="left", maintain_order="left")
