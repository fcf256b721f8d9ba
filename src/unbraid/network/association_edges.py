"""From a table's values to the listed edges of its association network."""

import numpy as np
import polars as pl

from unbraid.network import association
from unbraid.network.edges import PAIRS_PER_NODE, name_ranks, named_pairs
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.tiles import Pairs, count_pairs

DEFAULT_PAIRS = 1_000_000


def association_edges(
    values: Floats,
    names: pl.Series,
    measure: str,
    is_regulator: Mask | None,
    top: int | None,
    all_pairs: bool,
    pool: Pool,
) -> tuple[pl.DataFrame, int]:
    """Return the edges of `association.adjusted` values, strongest first, and the pairs measured.

    With regulators the edges are directed, from those to all.
    """
    directed = is_regulator is not None
    is_source = np.ones(len(names), bool) if is_regulator is None else is_regulator
    # In the order of the names, which settles ties whatever the order of the table.
    order, n_sources = np.lexsort((name_ranks(names), ~is_source)), int(is_source.sum())
    values = _in_fixed_order(values.take(order, axis=1))
    pairs = _list_pairs(values, measure, n_sources, top, all_pairs, pool)
    if directed:
        pairs = association.from_sources(pairs, n_sources).take(slice(top))
    ends = order.take(pairs.first), order.take(pairs.second)
    ends = ends if directed else (np.minimum(*ends), np.maximum(*ends))
    # Nothing else tells the direction to a command that reads these rows from a pipe.
    edges = named_pairs(names, *ends).with_columns(
        weight=pairs.value, type=pl.lit("directed" if directed else "undirected")
    )
    return edges, n_sources * (len(names) - 1) if directed else count_pairs(len(names))


def _in_fixed_order(values: Floats) -> Floats:
    """Sort the samples by their bytes, or rounding would settle ties by the table's order."""
    samples = np.ascontiguousarray(values).view(f"V{values[0].nbytes}")
    return values.take(np.argsort(samples[:, 0]), axis=0)


def _list_pairs(
    values: Floats, name: str, n_sources: int, top: int | None, all_pairs: bool, pool: Pool
) -> Pairs:
    n_variables = values.shape[1]
    n_pairs = count_pairs(n_variables) - count_pairs(n_variables - n_sources)
    n_solved = PAIRS_PER_NODE * n_variables
    k = n_pairs if all_pairs else min(top or max(DEFAULT_PAIRS, n_solved), n_pairs)
    require_memory(association.BYTES_PER_PAIR * k, f"listing {k:,} pairs", "list fewer pairs")
    measure = association.build_measure(name, values, pool)
    pairs = measure.strongest(k, n_sources, pool)
    if k == n_pairs:
        return pairs
    listed = f"listing the strongest {k:,} of {journal.counted(n_pairs, 'pair')}"
    if top:
        journal.note(f"{listed}; deconvolve would take the others for 0")
        return pairs
    pairs = association.with_evidence(pairs, n_solved, measure.of_pairs, n_sources)
    journal.note(
        f"{listed}, and {len(pairs.value) - k:,} more that the default of deconvolve reads; "
        "for its other methods and wider cuts, ask for all pairs"
    )
    return pairs
