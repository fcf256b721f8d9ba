"""The strength of every pair in both groups, by partial correlation or by deconvolution.

Each measure has one or two views of a pair's direct link, and its plain correlation as the last
view. Pairs are numbered along the rows of the upper triangle.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.compare import kernels
from unbraid.compare.groups import Group, TwoGroups
from unbraid.deconvolution.cuts import Cut
from unbraid.deconvolution.methods import direct_strengths
from unbraid.deconvolution.rmt import rmt_cutoff
from unbraid.errors import InputError
from unbraid.network.association import Correlation, with_evidence
from unbraid.network.edges import PAIRS_PER_NODE, EdgeList
from unbraid.runtime.arrays import Floats, Integers, Mask, Singles
from unbraid.runtime.pool import Pool
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.tiles import Pairs

MOST_NEIGHBOURS = 20
_DF_PER_NEIGHBOUR = 4
# Fisher's z has no end, so correlations of 1 are taken as this.
_LARGEST = 0.9999
_SOLVER_TOLERANCE = 1e-5


class Strengths(NamedTuple):
    """What a measure finds in one split of the samples.

    Attributes
    ----------
    tested
        The pairs that can be compared.
    strength
        (2, n_tested): the strength to report, in each group.
    z
        (n_views, n_tested): the first group's less the second's, in standard errors.
    edges
        Each group's network, as places among the tested pairs.
    """

    tested: Integers
    strength: Floats
    z: Singles
    edges: list[Integers]


@dataclass(frozen=True)
class PartialCorrelations:
    """A pair's views are its correlations given the other neighbours of either variable.

    A network holds the pairs that pass `fdr` in both views or, if `top` is given, that many.
    """

    fdr: float
    top: int | None = None
    cutoff = None
    n_views = 3

    def strengths(self, first: Group, second: Group) -> Strengths:
        cor, sides, neighbours = _regressions([first, second])
        n_given = (neighbours >= 0).sum(axis=1)
        # One error for each variable as the one regressed, and a last for the plain correlation.
        variance = [_variance(group.df - np.r_[n_given, 0]) for group in (first, second)]
        fisher = [np.arctanh(kernels.views_of_pairs(sides[g], cor[g], _LARGEST)) for g in (0, 1)]
        return Strengths(
            np.arange(fisher[0].shape[1]),
            np.array([_of_pairs(matrix + matrix.T) for matrix in sides]) / 2,
            kernels.in_errors(fisher[0] - fisher[1], variance[0] + variance[1]),
            [
                self._edges(kernels.in_errors(fisher[g], variance[g])[:2], group.seen)
                for g, group in enumerate((first, second))
            ],
        )

    def null_sizes(self, z: Singles) -> Singles:
        """Return the larger direct view: it decides if an indirect change moves the plain one."""
        return np.asarray(np.abs(z[:2]).max(axis=0))

    def likely_pairs(self, everyone: Group) -> Mask:
        """Return the pairs that are linked in all the samples together, whatever their labels."""
        neighbours = _regressions([everyone])[2]
        is_linked = np.zeros((len(neighbours),) * 2, bool)
        is_linked[np.nonzero(neighbours >= 0)[0], neighbours[neighbours >= 0]] = True
        return _of_pairs(is_linked | is_linked.T)

    def _edges(self, z: Singles, seen: Floats) -> Integers:
        from scipy.special import ndtr, ndtri

        sizes = agreed(z)
        if seen.min() < 1:
            # Only the samples that have both of a pair are evidence.
            sizes *= np.sqrt(_of_pairs(np.outer(seen, seen)))
        if self.top:
            return _largest(sizes, self.top)
        # No more pairs can pass than are below the rate, which spares sorting nearly all.
        likely = np.flatnonzero(sizes > -ndtri(self.fdr / 2))
        likely = likely[sizes[likely] > -ndtri(self.fdr / 2 * len(likely) / len(sizes))]
        q = benjamini_hochberg(2 * ndtr(-sizes[likely].astype(np.float64)), len(sizes))
        return np.compress(q <= self.fdr, likely)


@dataclass(frozen=True)
class DirectStrengths:
    """A pair's view is the direct strength that iDIRECT leaves of its correlation.

    The pairs that are kept in either group are solved in both, so that the cut itself makes no
    difference.
    """

    cutoff: float | None = None
    top: int | None = None
    n_views = 2

    @classmethod
    def of(cls, cut: Cut, groups: TwoGroups) -> "DirectStrengths":
        """Settle the cut. By random matrix theory, it is the higher of the two groups' own."""
        if cut.cutoff is None:
            return cls(0.0 if cut.all_pairs else None, cut.top)
        p = groups.values.shape[1]
        low, high = np.triu_indices(p, 1)
        sizes = [np.abs(_of_pairs(group.correlations())) for group in groups.split(groups.in_first)]
        if cut.cutoff == "rmt":
            return cls(max(rmt_cutoff(EdgeList(_numbers(p), low, high, own))[0] for own in sizes))
        if (strongest := np.max(sizes)) < float(cut.cutoff):
            raise InputError(
                f"a cutoff of {cut.cutoff} keeps no pair in either group, since the strongest is "
                f"{strongest:.6g}; lower it"
            )
        return cls(float(cut.cutoff))

    def strengths(self, first: Group, second: Group) -> Strengths:
        plain = [_of_pairs(group.correlations()) for group in (first, second)]
        kept = [self._kept(np.abs(row)) for row in plain]
        tested = np.union1d(*kept)
        places = [np.searchsorted(tested, own) for own in kept]
        plain = [row[tested] for row in plain]
        pairs = [Pairs(*ends_of(tested, first.columns.shape[1]), row) for row in plain]
        direct = np.array([_direct(first, pairs[0]), _direct(second, pairs[1])])
        fisher = np.arctanh(np.stack([direct, plain], axis=1).clip(-_LARGEST, _LARGEST))
        z = (fisher[0] - fisher[1]) / np.sqrt(_variance(first.df) + _variance(second.df))
        edges = [own[row[own] != 0] for own, row in zip(places, direct, strict=True)]
        return Strengths(tested, direct, z.astype(np.float32), edges)

    def null_sizes(self, z: Singles) -> Singles:
        """Return the plain view. Direct strengths leap about in tight clusters, and only veto."""
        return np.asarray(np.abs(z[1]))

    def likely_pairs(self, everyone: Group) -> Mask:
        """Return no pair, since the cut has already chosen the likely ones."""
        p = everyone.columns.shape[1]
        return np.zeros(p * (p - 1) // 2, bool)

    def _kept(self, sizes: Floats) -> Integers:
        if self.cutoff is not None:
            return np.flatnonzero((sizes >= self.cutoff) & (sizes > 0))
        n_nodes = int(np.ceil(np.sqrt(2 * len(sizes))))
        return _largest(sizes, self.top or PAIRS_PER_NODE * n_nodes)


Measure = PartialCorrelations | DirectStrengths


def agreed(z: Singles) -> Singles:
    """Return how far two of the two or three views of each pair differ from 0, with one sign.

    >>> agreed(np.array([[4, -4, 4], [1, -3, -3], [2, 1, 0]])).tolist()
    [2, 3, 0]
    """
    low, high = np.minimum(z[0], z[1]), np.maximum(z[0], z[1])
    return np.asarray(np.abs(np.clip(z[2] if len(z) > 2 else 0, low, high)))


def ends_of(pairs: Integers, p: int) -> tuple[Integers, Integers]:
    """Return the two variables of each numbered pair.

    >>> [end.tolist() for end in ends_of(np.arange(6), 4)]
    [[0, 0, 0, 1, 1, 2], [1, 2, 3, 2, 3, 3]]
    """
    starts = np.arange(p) * (2 * p - 1 - np.arange(p)) // 2
    first = np.searchsorted(starts, pairs, side="right") - 1
    return first, pairs - starts[first] + first + 1


def _of_pairs(matrix: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(matrix[~np.tri(len(matrix), dtype=bool)])


def _regressions(groups: list[Group]) -> tuple[Floats, Floats, Integers]:
    from scipy.special import chdtri

    cor, df = np.stack([g.correlations() for g in groups]), np.array([g.df for g in groups])
    # By chance, about one variable would enter.
    entry = chdtri(len(groups), 1 / cor.shape[1])
    most = int(np.clip(df.min() // _DF_PER_NEIGHBOUR, 1, MOST_NEIGHBOURS))
    sides = np.empty_like(cor)
    return cor, sides, kernels.regress_each(cor, df, entry, most, sides)


def _variance(df: Floats | float) -> Singles:
    """Return that of Fisher's z."""
    return np.asarray(1 / np.maximum(df - 2, 1), np.float32)


def _largest(sizes: Floats | Singles, count: int) -> Integers:
    rest = max(len(sizes) - count, 0)
    return np.flatnonzero((sizes >= np.partition(sizes, rest)[rest]) & (sizes > 0))


def _numbers(p: int) -> pl.Series:
    return pl.Series(np.arange(p))


def _direct(group: Group, pairs: Pairs) -> Floats:
    """Return the signed direct strength of each pair."""
    direct = np.zeros(len(pairs.value))
    order = np.argsort(-np.abs(pairs.value), kind="stable")[: np.count_nonzero(pairs.value)]
    if len(order):
        vectors = np.ascontiguousarray(group.columns.T)
        every = with_evidence(pairs.take(order), len(order), Correlation(vectors), len(vectors))
        sizes = np.abs(every.value)
        edges = EdgeList(_numbers(len(vectors)), every.first, every.second, sizes)
        direct[order] = direct_strengths(edges, len(order), _SOLVER_TOLERANCE, Pool())
    return np.asarray(direct * np.sign(pairs.value) + 0.0)
