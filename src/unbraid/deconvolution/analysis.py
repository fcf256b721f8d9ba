"""A whole deconvolution: scale, cut, run a method, and list what became of each pair."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.deconvolution.cuts import CEILING, Cut, Kept, scale_factor
from unbraid.deconvolution.methods import STATUSES, Verdict, assess
from unbraid.network.edges import EdgeList, join_names, named_pairs
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.journal import counted, listing, note, warn
from unbraid.runtime.pool import Pool


def deconvolve_edges(
    given: EdgeList, cut: Cut, method: str, pool: Pool
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Return the result's tables of pairs, and the findings for its summary."""
    edges = given.strongest_first()
    sizes = np.abs(edges.weight)
    scale = scale_factor(sizes, method)
    strengths = replace(_with_sorted_ends(edges), weight=np.minimum(sizes * scale, 1))
    _tell_scale(strengths, scale, method)
    kept = cut.apply(strengths, sizes, scale)
    _tell_cut(kept, sizes)
    verdict = assess(strengths, kept.count, method, pool)
    tables = _tables(edges, verdict)
    if kept.rmt_trials is not None:
        tables["rmt"] = kept.rmt_trials.with_columns(pl.col("cutoff") / scale)
    return tables, {
        "method": method,
        "converged": True,
        **verdict.diagnostics,
        "n_nodes": len(edges.names),
        "n_kept": kept.count,
        **_counts(tables["ranking"], kept),
        "cut": {"rule": kept.rule, "value": kept.value, "weakest_kept": sizes[kept.count - 1]},
        "scale": scale,
    }


def _with_sorted_ends(edges: EdgeList) -> EdgeList:
    if edges.directed:
        return edges
    ends = edges.source, edges.target
    return replace(edges, source=np.minimum(*ends), target=np.maximum(*ends))


def _tell_scale(strengths: EdgeList, scale: float, method: str) -> None:
    if scale != 1:
        note(
            f"Weights exceed 1, so all were multiplied by {scale:.6g} to make the largest "
            f"{strengths.weight[0]:.6g}; `direct` is on that scale, and `observed` as given"
        )
    n_ones = int(np.sum(strengths.weight >= CEILING))
    if n_ones == len(strengths.weight) > 1:
        warn("Every weight is 1 or -1, which cannot tell direct from indirect; give the strengths")
    elif n_ones and method not in ("nd", "gs"):
        ones = named_pairs(strengths.names, strengths.source[:n_ones], strengths.target[:n_ones])
        names = listing(f"{source} with {target}" for source, target in ones.iter_rows())
        note(f"Moved {counted(n_ones, 'weight')} of 1 just below 1: {names}")


def _tell_cut(kept: Kept, sizes: Floats) -> None:
    if kept.rule == "rmt":
        note(f"Random matrix theory puts the cut-off at {kept.value:.6g}")
    if kept.count == len(sizes):
        return
    weakest = sizes[kept.count - 1]
    note(f"Kept the strongest {counted(kept.count, 'pair')}, down to {weakest:.6g}")
    if sizes[kept.count] == weakest:
        warn(
            f"The cut falls among {np.sum(sizes == weakest):,} pairs of equal weight, of which "
            f"those first by name are kept; a cutoff of {weakest} keeps them all"
        )


def _tables(edges: EdgeList, verdict: Verdict) -> dict[str, pl.DataFrame]:
    def table(pairs: Integers) -> pl.DataFrame:
        observed = edges.weight[pairs]
        # Adding 0 turns -0.0 into 0.0.
        direct = verdict.direct[pairs] * np.sign(observed) + 0.0
        return named_pairs(edges.names, edges.source[pairs], edges.target[pairs]).with_columns(
            direct=pl.Series(direct, nan_to_null=True),
            observed=observed,
            status=pl.Series(STATUSES).gather(verdict.status[pairs]),
        )

    ranking = table(verdict.ranking)
    if edges.directed:
        # The direction must survive a pipe, where there is no summary to hold it.
        ranking = ranking.with_columns(type=pl.lit("directed"))
    removed_first = np.argsort(verdict.direct[verdict.explained] > 0, kind="stable")
    indirect = table(verdict.explained[removed_first]).with_columns(
        via=_via(edges.names, verdict.carriers[removed_first])
    )
    return {
        "edges": ranking.filter(pl.col("status").is_in(["direct", "weakened"])).drop("status"),
        "ranking": ranking,
        "indirect": indirect.select("source", "target", "via", "observed", "direct", "status"),
    }


def _via(names: pl.Series, carriers: Integers) -> pl.Series:
    """Return what `join_names` makes of each row of nodes, in which -1 stands for none."""
    cells = pl.Series([*(join_names([name]) for name in names), None], dtype=pl.String)
    columns = pl.DataFrame({str(k): cells.gather(nodes) for k, nodes in enumerate(carriers.T)})
    return columns.select(pl.concat_str(pl.all(), separator=",", ignore_nulls=True)).to_series()


def _counts(ranking: pl.DataFrame, kept: Kept) -> dict[str, int]:
    """Count the verdicts, and say them."""
    direct, weakened, indirect, demoted = (
        int((ranking["status"] == status).sum())
        for status in ("direct", "weakened", "indirect", "demoted")
    )
    outcome = (
        f"{demoted:,} gave way to pairs that score higher"
        if demoted
        else f"{indirect:,} wholly indirect, {weakened:,} weakened, {direct:,} unchanged"
    )
    note(f"Of {counted(kept.count, 'kept pair')}: {outcome}")
    return {
        "n_pairs": len(ranking),
        "n_edges": direct + weakened,
        "n_removed": indirect + demoted,
        "n_weakened": weakened,
    }
