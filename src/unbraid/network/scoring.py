"""Areas under the precision-recall and ROC curves, by the rules of DREAM5 (Marbach et al. 2012).

Candidates that a list leaves out follow it in random order. The areas then depend only on the
ranks of the true edges, so a random ranking costs one draw for each true edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import digamma

from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.tiles import bands

_DRAWS_IN_A_PIECE = 100
_POINTS_OF_EACH_KIND = 300


@dataclass(frozen=True)
class Ranking:
    """A list of `n_listed` candidates, with true edges at the rising ranks `hits`, from 1."""

    hits: Integers
    n_listed: int
    n_true: int
    n_candidates: int

    @property
    def tail_precision(self) -> float:
        """The share of true edges among the candidates left out."""
        return (self.n_true - len(self.hits)) / max(self.n_candidates - self.n_listed, 1)

    def aupr(self) -> float:
        """Return the trapezoid area from the first rank on, scaled so that the best list gives 1.

        >>> Ranking(np.array([1, 2]), n_listed=2, n_true=2, n_candidates=9).aupr()
        1.0
        """
        found, ranks = np.arange(1.0, len(self.hits) + 1), self.hits
        if len(ranks) and ranks[0] == 1:
            found, ranks = found[1:], ranks[1:]
        listed = np.sum(found / ranks + (found - 1) / (ranks - 1)) / 2
        # At a rank k in the tail, precision is rate + surplus / k.
        rate, first, last = self.tail_precision, max(self.n_listed, 1), self.n_candidates
        surplus = len(self.hits) - rate * self.n_listed
        reciprocals = digamma(last + 1) - digamma(first + 1) + (1 / first - 1 / last) / 2
        tail = rate * (rate * (last - first) + surplus * reciprocals)
        return float((listed + tail) / (self.n_true - 1))

    def auroc(self) -> float:
        """Return the trapezoid area from the first rank on."""
        n_hits, n_left = len(self.hits), self.n_candidates - self.n_listed
        listed = n_hits * self.n_listed - int(self.hits.sum()) - n_hits * (n_hits - 1) // 2
        rate = self.tail_precision
        tail = (1 - rate) * (n_left * n_hits + rate * (n_left**2 - (self.n_listed == 0)) / 2)
        return (listed + tail) / (self.n_true * (self.n_candidates - self.n_true))

    def curves(self) -> pl.DataFrame:
        """Return enough points of both curves to draw them."""
        step = len(self.hits) // _POINTS_OF_EACH_KIND * 2 + 1
        spread = np.geomspace(1, self.n_candidates, _POINTS_OF_EACH_KIND).round()
        corners = self.hits[::step], self.hits[::step] - 1, [self.n_listed]
        ranks = np.unique(np.concatenate([spread, *corners]).clip(1))
        in_tail = self.tail_precision * (ranks - self.n_listed).clip(0)
        found = np.searchsorted(self.hits, ranks, "right") + in_tail
        return pl.DataFrame(
            {
                "recall": found / self.n_true,
                "precision": found / ranks,
                "fpr": (ranks - found) / (self.n_candidates - self.n_true),
            }
        )


@dataclass(frozen=True)
class Tail:
    """log10 of the chance of an area at least as large, at rising `areas`."""

    areas: Floats
    log10_p: Floats

    def at(self, area: float) -> float:
        """Interpolate, holding the end values."""
        return min(float(np.interp(area, self.areas, self.log10_p)), 0.0)


def scores(
    ranking: Ranking, tails: Sequence[Tail] | None, n_draws: int, seed: int, pool: Pool
) -> dict[str, float]:
    """Return the areas and their p-values: from the two `tails`, or else from random lists."""
    areas = np.array([ranking.aupr(), ranking.auroc()])
    distances = {}
    if tails:
        log10_p = np.array([tail.at(area) for tail, area in zip(tails, areas, strict=True)])
        p = 10**log10_p
    else:
        draws = random_areas(ranking, n_draws, seed, pool)
        p = (1 + (draws >= areas - 1e-12).sum(axis=0)) / (1 + n_draws)
        log10_p = np.log10(p)
        spread = np.where(np.ptp(draws, axis=0) > 1e-12, draws.std(axis=0, ddof=1), np.nan)
        z = (areas - draws.mean(axis=0)) / spread
        distances = {"z_aupr": z[0], "z_auroc": z[1]}
    return {
        **dict(zip(("aupr", "auroc", "p_aupr", "p_auroc"), [*areas, *p], strict=True)),
        "score": 0.0 - log10_p.mean(),
        **distances,
        "pairs_scored": ranking.n_listed,
        "true_found": len(ranking.hits),
    }


def random_areas(like: Ranking, n_draws: int, seed: int, pool: Pool) -> Floats:
    """Return (n_draws, 2): AUPR and AUROC of random lists that are as long as `like`."""
    pieces = bands(n_draws, _DRAWS_IN_A_PIECE)
    draw = partial(_draw_areas, like.n_listed, like.n_true, like.n_candidates, seed)
    return np.concatenate(list(pool.map(draw, pieces, "Drawing random rankings")))


def _draw_areas(n_listed: int, n_true: int, n_candidates: int, seed: int, draws: range) -> Floats:
    rng = np.random.default_rng([seed, draws.start])
    areas = np.empty((len(draws), 2))
    for row in areas:
        places = rng.choice(n_candidates, n_true, replace=False, shuffle=False)
        ranking = Ranking(np.sort(places[places < n_listed]) + 1, n_listed, n_true, n_candidates)
        row[:] = ranking.aupr(), ranking.auroc()
    return areas
