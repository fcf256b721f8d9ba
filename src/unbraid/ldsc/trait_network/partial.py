"""Genetic correlations given other traits, with jackknife standard errors.

The jackknife is taken to first order: each delete value keeps the regression on the given traits as
it was fitted on all blocks. That needs no inverse per block, and no block can make it undefined.
"""

from dataclasses import dataclass

import numpy as np

from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.jackknife import standard_error

# Noise can leave a trait less than no variance, and then its partial correlations have no scale.
LEAST_SHARE_LEFT = 0.01


def z_score(estimate: Floats, error: Floats) -> Floats:
    """Return |estimate| / error. Two copies of one GWAS correlate by 1 without any error."""
    return np.asarray(np.abs(estimate) / error.clip(np.finfo(float).eps))


class Stack:
    """(n_layers, n, n) covariance matrices, in which the network's traits lie at `positions`."""

    def __init__(self, matrices: Floats, positions: Integers) -> None:
        self._flat, self._positions = matrices.reshape(len(matrices), -1), positions
        self._row_starts = positions * matrices.shape[1]
        self.h2 = self._flat.take(self._row_starts + positions, axis=1)

    def cells(self, rows: Integers, columns: Integers) -> Floats:
        """Return these cells of every layer."""
        flat = self._row_starts[rows] + self._positions[columns]
        return np.asarray(self._flat.take(flat, axis=1))


@dataclass(frozen=True)
class Covariances:
    """The estimates, as a single layer, and their delete values, with a layer for each block."""

    estimate: Stack
    delete: Stack


class Partial:
    """The pairs of `trait` with each of `others`, once the `given` traits are regressed out.

    `trait` and a (k, 1) `given` serve every pair; or they are (n_pairs,) and (k, n_pairs). In
    subscripts, b is the layer, k and l are given traits, e is one of a pair's ends, and p the pair.

    Attributes
    ----------
    covariance
        (n_pairs,) what is left of each pair's covariance.
    variances, shares_left
        (2, n_pairs) what is left of the trait's h² and of the others', and its share of the whole.
    """

    def __init__(
        self, source: Covariances, trait: int | Integers, others: Integers, given: Integers
    ) -> None:
        self.source, self.trait, self.others, self.given = source, trait, others, given
        self._ends = np.atleast_1d(trait), others
        cells = source.estimate.cells
        inverse = np.linalg.inv(cells(given[:, None], given)[0].T)
        self._slopes = [np.einsum("pkl,lp->kp", inverse, cells(given, e)[0]) for e in self._ends]
        covariance, variances = self._moments(source.estimate)
        self.covariance, self.variances = covariance[0], variances[:, 0]
        self._h2 = source.estimate.h2[0, np.broadcast_arrays(*self._ends)]
        self.shares_left = self.variances / self._h2
        self._scales = np.maximum(self.variances, LEAST_SHARE_LEFT * self._h2)

    @property
    def is_defined(self) -> Mask:
        """Whether each pair has all the covariances that it needs, and variance at both ends."""
        has_variance = (self.shares_left > LEAST_SHARE_LEFT).all(axis=0)
        return np.asarray(has_variance & np.isfinite(self.covariance))

    @property
    def pcor(self) -> Floats:
        return np.asarray((self.covariance / np.sqrt(self._scales.prod(axis=0))).clip(-1, 1))

    def z(self) -> Floats:
        """Return |z| of the partial covariance over the root of both whole h².

        Its tails stay sound when little variance is left, and those of pcor's own z do not.
        """
        return self._z(self._moments(self.source.delete, n_variances=0)[0])

    def jackknife(self) -> tuple[Floats, Floats]:
        """Return `z`, and the (n_blocks, n_pairs) delete values of pcor less a constant."""
        covariance, variances = self._moments(self.source.delete)
        rescaling = np.einsum("ebp,ep->bp", variances, self.covariance / self._scales / 2)
        return self._z(covariance), (covariance - rescaling) / np.sqrt(self._scales.prod(axis=0))

    def _z(self, delete: Floats) -> Floats:
        own, theirs = (self.source.delete.h2.take(traits, axis=1) for traits in self._ends)
        half = self.covariance / self._h2 / 2
        return z_score(self.covariance, standard_error(delete - own * half[0] - theirs * half[1]))

    def _moments(self, stack: Stack, n_variances: int = 2) -> tuple[Floats, Floats]:
        """Return for each layer the residuals' covariance and variances."""
        among_given = stack.cells(self.given[:, None], self.given)
        with_given = [stack.cells(self.given, traits) for traits in self._ends]
        own, theirs = self._slopes
        left = with_given[0] - _times(among_given, own)
        removed = _dot(own, with_given[1]) + _dot(theirs, left)
        variances = np.empty((n_variances, len(stack.h2), len(self.others)))
        for end, slopes in enumerate(self._slopes[:n_variances]):
            left = with_given[end] - _times(among_given, slopes) if end else left
            explained = _dot(slopes, with_given[end] + left)
            variances[end] = stack.h2.take(self._ends[end], axis=1) - explained
        return stack.cells(*self._ends) - removed, variances


def _dot(slopes: Floats, cells: Floats) -> Floats:
    return np.asarray(np.einsum("kp,bkp->bp", slopes, cells))


def _times(matrices: Floats, slopes: Floats) -> Floats:
    if matrices.shape[-1] == 1:  # One set for all pairs makes it a matrix product.
        return matrices[..., 0] @ slopes
    return np.asarray(np.einsum("bklp,lp->bkp", matrices, slopes))
