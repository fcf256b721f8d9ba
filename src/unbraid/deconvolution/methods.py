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
from unbraid.deconvolution.cuts import CEILING, TIED
from unbraid.deconvolution.idirect import TOLERANCE, Solution, solve
from unbraid.deconvolution.paths import Halves, PathFinder
from unbraid.deconvolution.twins import TwinPairs
from unbraid.network.edges import EdgeList
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.progress import stage
from unbraid.runtime.resources import require_memory

BY_PATHS = ("idirect", "onestep")
"""The methods that give strengths, from the pairs around the kept ones. The others give scores."""
STATUSES = ("not assessed", "direct", "weakened", "indirect", "demoted")
NOT_ASSESSED, DIRECT, WEAKENED, INDIRECT, DEMOTED = range(len(STATUSES))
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
    if method in BY_PATHS:
        return _verdict_of_idirect(edges, n_kept, method == "idirect", pool)
    scores, diagnostics = _scores(edges, n_kept, method, pool)
    return replace(_verdict_of_scores(edges, n_kept, scores, pool), diagnostics=diagnostics)


def direct_strengths(edges: EdgeList, n_kept: int, method: str, tolerance: float) -> Floats:
    """Return the strength or score of each pair that `assess` makes an edge, and 0 for the rest."""
    if method not in BY_PATHS:
        scores = _scores(edges, n_kept, method, Pool())[0]
        return np.where(_statuses(scores, n_kept)[1] == DIRECT, scores, 0.0)
    edges = replace(edges, weight=np.minimum(edges.weight, CEILING))
    transitive = method == "idirect" and not edges.directed
    direct = _solved(edges, n_kept, transitive, tolerance, Pool())[1].direct
    return np.pad(direct, (0, len(edges.weight) - n_kept))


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
        "use the method idirect",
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


def _scores(edges: EdgeList, n_kept: int, method: str, pool: Pool) -> tuple[Floats, dict[str, Any]]:
    """Return the scores of nd, gs or ensemble, and any diagnostics."""
    if method == "gs":
        return on_matrix(_silencing, edges), {}
    if method == "nd" and not edges.directed:
        return on_matrix(spectral.square_deconvolution, edges), {}
    # The part of the ensemble that may not fit in memory goes first.
    deconvolved = on_matrix(spectral.regulatory_deconvolution, edges)
    if method == "nd":
        return deconvolved, {}
    solved = _verdict_of_idirect(edges, n_kept, True, pool)
    return mean_rank_scores(solved.ranking, deconvolved), solved.diagnostics


def _silencing(matrix: Floats) -> Floats:
    return spectral.silencing(spectral.with_mirrored_regulators(matrix))


def _solved(
    edges: EdgeList, n_kept: int, transitive: bool, tolerance: float, pool: Pool
) -> tuple[PathFinder, Solution]:
    twins = TwinPairs.of(edges, n_kept) if transitive else TwinPairs.none()
    observed = twins.largest(edges.weight)
    finder = PathFinder(Halves.of(replace(edges, weight=observed)), transitive, pool)
    return finder, solve(finder, observed, n_kept, twins, tolerance)


def _verdict_of_idirect(edges: EdgeList, n_kept: int, transitive: bool, pool: Pool) -> Verdict:
    edges = replace(edges, weight=np.minimum(edges.weight, CEILING))
    finder, solution = _solved(edges, n_kept, transitive and not edges.directed, TOLERANCE, pool)
    direct = np.full(len(edges.weight), np.nan)
    direct[:n_kept] = np.minimum(solution.direct, edges.weight[:n_kept])
    lowered = direct < edges.weight * (1 - TIED)
    carriers = find_carriers(finder, edges, direct, lowered)
    status = np.select(
        [direct == 0, lowered, direct > 0], [INDIRECT, WEAKENED, DIRECT], NOT_ASSESSED
    )
    ranking = np.arange(len(direct))
    ranking[:n_kept] = np.argsort(-direct[:n_kept], kind="stable")
    diagnostics = {"sweeps": solution.sweeps, "last_change": solution.last_change}
    return Verdict(direct, status, ranking, np.flatnonzero(lowered), carriers, diagnostics)


def _statuses(scores: Floats, n_kept: int) -> tuple[Integers, Integers]:
    """Rank and judge. Scores have no natural zero, so the best `n_kept` count as direct."""
    ranking = np.argsort(-scores, kind="stable")
    status = np.full(len(scores), NOT_ASSESSED)
    status[:n_kept] = DEMOTED
    status[ranking[:n_kept]] = np.where(scores[ranking[:n_kept]] > 0, DIRECT, DEMOTED)
    return ranking, status


def _verdict_of_scores(edges: EdgeList, n_kept: int, scores: Floats, pool: Pool) -> Verdict:
    ranking, status = _statuses(scores, n_kept)
    demoted = status == DEMOTED
    finder = PathFinder(Halves.of(edges), False, pool)
    carriers = find_carriers(finder, edges, np.where(status == DIRECT, edges.weight, 0), demoted)
    found = carriers[:, 0] >= 0
    return Verdict(scores, status, ranking, np.flatnonzero(demoted)[found], carriers[found])
