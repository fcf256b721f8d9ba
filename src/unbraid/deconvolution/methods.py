"""Run any of the methods on a network, and reach a verdict on each of its pairs.

The weights here are strengths in (0, 1], strongest first. The first `n_kept` pairs are kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.deconvolution import spectral
from unbraid.deconvolution.carriers import find_carriers
from unbraid.deconvolution.idirect import Solution, solve
from unbraid.deconvolution.paths import Halves, PathFinder
from unbraid.network.edges import EdgeList
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.progress import stage
from unbraid.runtime.resources import require_memory

STATUSES = ("not assessed", "direct", "weakened", "indirect", "demoted")
NOT_ASSESSED, DIRECT, WEAKENED, INDIRECT, DEMOTED = range(len(STATUSES))
# A strength of 1 has infinite odds. The gap is below the solver's tolerance, or groups of identical
# nodes would drift for thousands of sweeps.
CEILING = 1 - 1e-12
_DENSE_COPIES = 8
_BYTES_PER_PAIR, _BYTES_PER_KEPT_PAIR = 120, 300


@dataclass(frozen=True)
class Verdict:
    """What a method makes of each pair.

    Attributes
    ----------
    direct
        The direct strength or score; NaN where there is none.
    status
        Positions in `STATUSES`.
    ranking
        The pairs, best first.
    explained, carriers
        The pairs that have indirect paths, and a row of nodes for each.
    """

    direct: Floats
    status: Integers
    ranking: Integers
    explained: Integers
    carriers: Integers
    diagnostics: dict[str, Any] = field(default_factory=dict)


def assess(edges: EdgeList, n_kept: int, method: str, pool: Pool) -> Verdict:
    """Run `method`: idirect, onestep, nd, gs or ensemble."""
    require_memory(
        _BYTES_PER_PAIR * len(edges.weight) + _BYTES_PER_KEPT_PAIR * n_kept,
        f"a network of {len(edges.weight):,} pairs",
        "list or keep fewer",
    )
    capped = replace(edges, weight=np.minimum(edges.weight, CEILING))
    transitive = method in ("idirect", "ensemble") and not edges.directed
    finder = PathFinder(Halves.of(capped), transitive, pool)
    if method in ("nd", "gs"):
        return _verdict_of_scores(finder, edges, n_kept, _spectral_scores(edges, method))
    # The part that may not fit in memory goes first.
    deconvolved = (
        on_matrix(spectral.regulatory_deconvolution, edges) if method == "ensemble" else None
    )
    solution = solve(finder, capped.weight, n_kept)
    if deconvolved is None:
        verdict = _verdict_of_strengths(finder, capped, solution)
    else:
        scores = mean_rank_scores(_idirect_ranking(solution, len(edges.weight)), deconvolved)
        verdict = _verdict_of_scores(replace(finder, transitive=False), edges, n_kept, scores)
    diagnostics = {"sweeps": solution.sweeps, "last_change": solution.last_change}
    return replace(verdict, diagnostics=diagnostics)


def on_matrix(method: Callable[[Floats], Floats], edges: EdgeList) -> Floats:
    """Return what a method on the (regulators, nodes) matrix gives each pair.

    The regulators are the nodes that are sources: in an undirected network, all that have a pair.
    """
    ends = [edges.source, edges.target]
    regulators = np.unique(edges.source if edges.directed else ends)
    nodes = np.concatenate([regulators, np.setdiff1d(edges.target, regulators)])
    require_memory(
        8.0 * _DENSE_COPIES * len(regulators) * len(nodes),
        f"a dense matrix of {len(nodes):,} nodes",
        "use --method idirect",
    )
    position = np.zeros(len(edges.names), np.int64)
    position[nodes] = np.arange(len(nodes))
    rows, columns = position[edges.source], position[edges.target]
    matrix = np.zeros((len(regulators), len(nodes)))
    matrix[rows, columns] = edges.weight
    with stage(f"Inverting a matrix of {len(regulators):,} rows"):
        scores = method(matrix if edges.directed else matrix + matrix.T)
    return np.asarray((scores if edges.directed else (scores + scores.T) / 2)[rows, columns])


def mean_rank_scores(ranking: Integers, scores: Floats) -> Floats:
    """Return the mean rank of each pair by a ranking and by scores, from 1 (best) down to 1 / n."""
    by_ranking = np.empty(len(ranking))
    by_ranking[ranking] = np.arange(len(ranking), 0, -1)
    return np.asarray((by_ranking + pl.Series(scores).rank().to_numpy()) / (2 * len(ranking)))


def _spectral_scores(edges: EdgeList, method: str) -> Floats:
    if method == "gs":
        return on_matrix(lambda m: spectral.silencing(spectral.with_mirrored_regulators(m)), edges)
    if edges.directed:
        return on_matrix(spectral.regulatory_deconvolution, edges)
    return on_matrix(spectral.square_deconvolution, edges)


def _idirect_ranking(solution: Solution, n_pairs: int) -> Integers:
    kept = np.argsort(-solution.direct, kind="stable")
    return np.concatenate([kept, np.arange(len(kept), n_pairs)])


def _verdict_of_strengths(finder: PathFinder, edges: EdgeList, solution: Solution) -> Verdict:
    direct = np.full(len(edges.weight), np.nan)
    direct[: len(solution.direct)] = solution.direct
    lowered = direct < edges.weight * (1 - 1e-9)
    status = np.select(
        [direct == 0, lowered, direct > 0], [INDIRECT, WEAKENED, DIRECT], NOT_ASSESSED
    )
    carriers = find_carriers(finder, edges, direct, lowered)
    ranking = _idirect_ranking(solution, len(direct))
    return Verdict(direct, status, ranking, np.flatnonzero(lowered), carriers)


def _verdict_of_scores(finder: PathFinder, edges: EdgeList, n_kept: int, scores: Floats) -> Verdict:
    """Scores have no natural zero, so the best `n_kept` stand in for the direct pairs."""
    ranking = np.argsort(-scores, kind="stable")
    status = np.full(len(scores), NOT_ASSESSED)
    status[:n_kept] = DEMOTED
    status[ranking[:n_kept]] = np.where(scores[ranking[:n_kept]] > 0, DIRECT, DEMOTED)
    demoted = status == DEMOTED
    carriers = find_carriers(finder, edges, np.where(status == DIRECT, edges.weight, 0), demoted)
    found = carriers[:, 0] >= 0
    return Verdict(scores, status, ranking, np.flatnonzero(demoted)[found], carriers[found])
