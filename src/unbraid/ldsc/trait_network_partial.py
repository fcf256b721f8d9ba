"""Genetic correlations given other traits, with jackknife standard errors.

The jackknife is taken to first order: each delete value keeps the regression on the given traits as
it was fitted on all blocks. That needs no inverse per block, and no block can make it undefined.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.jackknife import standard_error

# Noise can leave a trait less than no variance, and then its partial correlations have no scale.
_LEAST_SHARE_LEFT = 0.01


def z_score(estimate: Floats, error: Floats) -> Floats:
    """Return |estimate| / error. Two copies of one GWAS correlate by 1 without any error."""
    return np.asarray(np.abs(estimate) / error.clip(np.finfo(float).eps))


@dataclass(frozen=True)
class Stack:
    """(n_layers, n, n) covariance matrices, in which the network's traits lie at `positions`."""

    matrices: Floats
    positions: Integers

    @cached_property
    def h2(self) -> Floats:
        """(n_layers, n_traits)"""
        everyone = np.arange(len(self.positions))
        return self.cells(everyone, everyone)

    def cells(self, rows: Integers | int, columns: Integers) -> Floats:
        """Return these cells of every layer."""
        n_layers, n, _ = self.matrices.shape
        flat = self.positions[rows] * n + self.positions[columns]
        return self.matrices.reshape(n_layers, n * n).take(flat, axis=1)


@dataclass(frozen=True)
class Covariances:
    """The estimates, as a single layer, and their delete values, with a layer for each block."""

    estimate: Stack
    delete: Stack


@dataclass(frozen=True)
class _Residuals:
    """In each layer S, the moments (a - βₐK)ᵀ S (b - βᵦK) of two ends a and b, with β held fixed.

    In subscripts, b is the layer, k and l are given traits, e is the end, and p is the pair.
    """

    stack: Stack
    trait: int
    others: Integers
    given: Integers
    slopes: list[Floats]

    @cached_property
    def h2(self) -> Floats:
        """(2, n_layers, len(others))"""
        h2 = self.stack.h2
        return np.stack(np.broadcast_arrays(h2[:, [self.trait]], h2.take(self.others, axis=1)))

    @cached_property
    def others_with_given(self) -> Floats:
        return self.stack.cells(self.given, self.others)

    @cached_property
    def covariance(self) -> Floats:
        own, theirs = self.slopes
        residual_with_given = self._trait_with_given - self._fitted_with_given(own)
        removed = _weighted(own, self.others_with_given) + _weighted(theirs, residual_with_given)
        return self.stack.cells(self.trait, self.others) - removed

    @cached_property
    def variances(self) -> Floats:
        ends = zip(self.slopes, (self._trait_with_given, self.others_with_given), strict=True)
        removed = (_weighted(b, 2 * cells - self._fitted_with_given(b)) for b, cells in ends)
        return self.h2 - np.stack(np.broadcast_arrays(*removed))

    @cached_property
    def _trait_with_given(self) -> Floats:
        return self.stack.cells(self.trait, self.given)

    def _fitted_with_given(self, slopes: Floats) -> Floats:
        among_given = self.stack.cells(self.given[:, None], self.given)
        if self.given.shape[1] == 1:
            return among_given[..., 0] @ slopes
        return np.asarray(np.einsum("bklp,lp->bkp", among_given, slopes))


def _weighted(slopes: Floats, cells: Floats) -> Floats:
    return np.asarray(np.einsum("kp,bkp->bp", slopes, cells))


@dataclass(frozen=True)
class Partial:
    """The pairs of one trait with each of `others`, once the `given` traits are regressed out.

    `given` is (k, 1) for one set that serves every pair, or (k, len(others)) for a set each.
    """

    source: Covariances
    trait: int
    others: Integers
    given: Integers

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(self._estimate.covariance[0])

    @cached_property
    def variances(self) -> Floats:
        """(2, len(others)): what is left of the trait's h², and of the others'."""
        return np.asarray(self._estimate.variances[:, 0])

    @cached_property
    def shares_left(self) -> Floats:
        """`variances` as shares of h²."""
        return np.asarray(self.variances / self._estimate.h2[:, 0])

    @property
    def is_defined(self) -> Mask:
        """Whether each pair has all the covariances that it needs, and variance at both ends."""
        return ~np.isnan(self.covariance) & (self.shares_left > _LEAST_SHARE_LEFT).all(axis=0)

    @property
    def z(self) -> Floats:
        """The partial covariance of the standardised traits over its standard error, unsigned."""
        delete_values = self._rescaled(self._delete.h2, self._estimate.h2[:, 0])
        return z_score(self.covariance, standard_error(delete_values))

    @property
    def pcor(self) -> Floats:
        return np.asarray((self.covariance / np.sqrt(self._scales.prod(axis=0))).clip(-1, 1))

    @property
    def pcor_delete(self) -> Floats:
        """(n_blocks, len(others)), less a constant for each pair."""
        delete_values = self._rescaled(self._delete.variances, self._scales)
        return np.asarray(delete_values / np.sqrt(self._scales.prod(axis=0)))

    @property
    def removed(self) -> Floats:
        """(k, len(others)): how much of each pair's covariance each given trait takes away."""
        observed = self.source.estimate.cells(self.trait, self.others)
        return np.asarray(self._slopes[0] * self._estimate.others_with_given[0] * np.sign(observed))

    @cached_property
    def _estimate(self) -> _Residuals:
        return _Residuals(self.source.estimate, self.trait, self.others, self.given, self._slopes)

    @cached_property
    def _delete(self) -> _Residuals:
        return _Residuals(self.source.delete, self.trait, self.others, self.given, self._slopes)

    @cached_property
    def _slopes(self) -> list[Floats]:
        """For the trait and for the others, the regression on the given traits."""
        cells = self.source.estimate.cells
        inverse = np.linalg.inv(cells(self.given[:, None], self.given)[0].T)
        ends = np.array([self.trait]), self.others
        return [np.einsum("pkl,lp->kp", inverse, cells(self.given, end)[0]) for end in ends]

    @cached_property
    def _scales(self) -> Floats:
        return np.asarray(self.shares_left.clip(_LEAST_SHARE_LEFT) * self._estimate.h2[:, 0])

    def _rescaled(self, delete_variances: Floats, variances: Floats) -> Floats:
        """Return the covariance's delete values, less what a change of scale accounts for."""
        shift = np.einsum("ebp,ep->bp", delete_variances, self.covariance / variances / 2)
        return np.asarray(self._delete.covariance - shift)
