"""The strength of every pair in both groups, by partial correlation or by deconvolution.

Each measure has one or two views of a pair's direct link, and its plain correlation as the last
view. Pairs are numbered along the rows of the upper triangle.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbraid.compare import kernels
from unbraid.compare.associations import Deconvolution
from unbraid.compare.groups import SampleGroup
from unbraid.compare.triangle import of_pairs
from unbraid.runtime.arrays import Floats, Integers, Mask, Singles
from unbraid.stats.tiles import count_pairs

MOST_NEIGHBOURS = 20
_DF_PER_NEIGHBOUR = 4
# Fisher's z has no end, so correlations of 1 are taken as this.
_LARGEST = 0.9999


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
    """

    tested: Integers
    strength: Floats
    z: Singles


class PartialCorrelations:
    """A pair's views are its correlations given the other neighbours of either variable."""

    n_views = 3

    def strengths(self, first: SampleGroup, second: SampleGroup) -> Strengths:
        cor, sides, neighbours = _regressions([first, second])
        n_given = (neighbours >= 0).sum(axis=1)
        # One error for each variable as the one regressed, and a last for the plain correlation.
        variance = [_variance(group.df - np.r_[n_given, 0]) for group in (first, second)]
        fisher = [np.arctanh(kernels.views_of_pairs(sides[g], cor[g], _LARGEST)) for g in (0, 1)]
        return Strengths(
            np.arange(fisher[0].shape[1]),
            np.array([of_pairs(matrix + matrix.T) for matrix in sides]) / 2,
            kernels.in_errors(fisher[0] - fisher[1], variance[0] + variance[1]),
        )

    def null_sizes(self, z: Singles) -> Singles:
        """Return the larger direct view: it decides if an indirect change moves the plain one."""
        return np.asarray(np.abs(z[:2]).max(axis=0))

    def likely_pairs(self, everyone: SampleGroup) -> Mask:
        """Return the pairs that are linked in all the samples together, whatever their labels."""
        neighbours = _regressions([everyone])[2]
        is_linked = np.zeros((len(neighbours),) * 2, bool)
        is_linked[np.nonzero(neighbours >= 0)[0], neighbours[neighbours >= 0]] = True
        return of_pairs(is_linked | is_linked.T)


@dataclass(frozen=True)
class DirectStrengths:
    """A pair's view is the direct strength that iDIRECT leaves of its correlation.

    The pairs that are kept in either group are solved in both, so that the cut itself makes no
    difference.
    """

    rule: Deconvolution
    n_views = 2

    def strengths(self, first: SampleGroup, second: SampleGroup) -> Strengths:
        both = [self.rule.associations(group) for group in (first, second)]
        tested = np.union1d(*(self.rule.kept(own.weights) for own in both))
        plain = [own.plain[tested] for own in both]
        direct = np.array([self.rule.direct(own.correlations, tested)[tested] for own in both])
        fisher = np.arctanh(np.stack([direct, plain], axis=1).clip(-_LARGEST, _LARGEST))
        z = (fisher[0] - fisher[1]) / np.sqrt(_variance(first.df) + _variance(second.df))
        return Strengths(tested, direct, z.astype(np.float32))

    def null_sizes(self, z: Singles) -> Singles:
        """Return the plain view. Direct strengths leap about in tight clusters, and only veto."""
        return np.asarray(np.abs(z[1]))

    def likely_pairs(self, everyone: SampleGroup) -> Mask:
        """Return no pair, since the cut has already chosen the likely ones."""
        return np.zeros(count_pairs(everyone.columns.shape[1]), bool)


Measure = PartialCorrelations | DirectStrengths


def agreed(z: Singles) -> Singles:
    """Return how far two of the two or three views of each pair differ from 0, with one sign.

    >>> agreed(np.array([[4, -4, 4], [1, -3, -3], [2, 1, 0]])).tolist()
    [2, 3, 0]
    """
    low, high = np.minimum(z[0], z[1]), np.maximum(z[0], z[1])
    return np.asarray(np.abs(np.clip(z[2] if len(z) > 2 else 0, low, high)))


def _regressions(groups: list[SampleGroup]) -> tuple[Floats, Floats, Integers]:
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
