"""The tables of a comparison."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.compare.permutation import Differences
from unbraid.compare.shapes import Contrasts, Shapes
from unbraid.network.edges import named_pairs
from unbraid.network.nodes import node_table
from unbraid.network.topology import INDICES
from unbraid.runtime.arrays import Floats
from unbraid.stats.tiles import Pairs, joined


def listed_pairs(found: Differences, networks: Sequence[Pairs]) -> Pairs:
    """Return the tested pairs, and then any edge that is not among them, with the value NaN."""
    tested = Pairs(found.first, found.second, np.zeros(len(found.p)))
    edges = joined([networks[0], networks[1].without(networks[0])]).without(tested)
    return joined([tested, edges._replace(value=np.nan * edges.value)])


def values_at(pairs: Pairs, network: Pairs) -> Floats:
    """Return each pair's value in a network, or NaN if it is no edge there."""
    values = np.full(len(pairs.value), np.nan)
    _, places, edges = np.intersect1d(pairs.keys(), network.keys(), True, return_indices=True)
    values[places] = network.value[edges]
    return values


def comparison_tables(
    found: Differences,
    shapes: Shapes,
    pairs: Pairs,
    columns: dict[str, Floats],
    names: pl.Series,
    levels: Sequence[str],
    fdr: float,
) -> dict[str, pl.DataFrame]:
    """Return `differences`, `indices`, `hubs` and `edges`.

    `columns` has more values of the `listed_pairs`, among them `weight_a` and `weight_b`.
    """
    ends, n_tested = named_pairs(names, pairs.first, pairs.second), len(found.p)
    a, b, p, q = (np.r_[own, pairs.value[n_tested:]] for own in (*found.strength, found.p, found.q))
    in_a, in_b = (~np.isnan(columns[f"weight_{group}"]) for group in "ab")
    edge_in = pl.Series("edge_in", [None, *levels, "both"], pl.String).gather(in_a + 2 * in_b)
    tests = {"a": a, "b": b, "difference": a - b, "p": p, "q": q, "edge_in": edge_in}
    order = np.r_[np.lexsort((-found.z, found.p, found.q)), n_tested : len(ends)]
    rows = ends.hstack(pl.DataFrame(tests | columns, nan_to_null=True))[order]
    edges = (
        rows.with_columns(
            differs=(pl.col("q") <= fdr).fill_null(False),
            weight=pl.coalesce(_stronger("weight_a", "weight_b"), _stronger("a", "b")),
        )
        .filter(pl.col("differs") | pl.col("edge_in").is_not_null())
        .sort(pl.col("weight").abs(), descending=True, maintain_order=True)
    )
    roles = {
        f"role_{group}": node_table(names.to_frame("node"), edges.drop_nulls(own), own)["role"]
        for group, own in (("a", "weight_a"), ("b", "weight_b"))
    }
    degrees = shapes.degrees._replace(q=np.maximum(shapes.degrees.q, found.p_global))
    hubs = _contrast_table(names.alias("node"), degrees).with_columns(**roles)
    return {
        "differences": rows[:n_tested],
        "indices": _contrast_table(pl.Series("index", INDICES), shapes.indices),
        "hubs": hubs.sort("p", -pl.max_horizontal("a", "b"), maintain_order=True),
        "edges": edges,
        "indirect": edges.clear().select("source", "target", via=pl.lit("")),
    }


def _stronger(a: str, b: str) -> pl.Expr:
    return pl.when(pl.col(b).abs() > pl.col(a).abs().fill_null(0)).then(b).otherwise(a)


def _contrast_table(names: pl.Series, contrasts: Contrasts) -> pl.DataFrame:
    a, b, expected, p, q = contrasts
    columns = {"a": a, "b": b, "difference": a - b, "p": p, "q": q, "expected": expected}
    return pl.DataFrame({names.name: names, **columns}, nan_to_null=True)
