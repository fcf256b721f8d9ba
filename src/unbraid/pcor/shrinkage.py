"""The shrinkage estimate of Schäfer and Strimmer (2005), kept as factors of its p x p matrices."""

from dataclasses import dataclass

import numpy as np

from unbraid.errors import InputError
from unbraid.network.verdicts import Z_95
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.resources import require_memory
from unbraid.stats.standardise import centred, normalise, orthonormal_basis
from unbraid.stats.tiles import Pairs, bands, pair_products

_CELLS_AT_ONCE = 1 << 19
_LARGEST = np.finfo(float).max ** 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Shrinkage:
    """A shrunk correlation matrix, and all that follows from it.

    Each method builds one p x p matrix; the estimate itself is only as large as the data.

    Attributes
    ----------
    shrinkage
        λ, the share by which correlations are drawn towards 0.
    variance_shrinkage
        The share by which variances are drawn towards their median.
    variances
        The shrunk variances.
    normalised
        One row of length 1 for each variable. Their products are the observed correlations.
    vectors
        One row for each variable. Their products, times `sign`, are the partial correlations.
    standardised_partial_variances
        The share of each variable's variance that the others leave unexplained.
    """

    shrinkage: float
    variance_shrinkage: float
    variances: Floats
    normalised: Floats
    vectors: Floats
    standardised_partial_variances: Floats

    @property
    def sign(self) -> int:
        """See `vectors`."""
        return 1 if _is_wide(self.normalised) else -1

    @property
    def partial_variances(self) -> Floats:
        """The variance of each variable given all the others."""
        return self.standardised_partial_variances * self.variances

    def correlation(self) -> Floats:
        """Return the shrunk correlation matrix, λI + (1 - λ)R."""
        return _products(self.normalised, np.sqrt(1 - self.shrinkage), 1, diagonal=1.0)

    def covariance(self) -> Floats:
        """Return the shrunk covariance matrix."""
        scales = np.sqrt((1 - self.shrinkage) * self.variances)
        return _products(self.normalised, scales, 1, diagonal=self.variances)

    def partial_correlation(self) -> Floats:
        """Return the matrix of partial correlations, with 1 on its diagonal."""
        return _products(self.vectors, 1.0, self.sign, diagonal=1.0)

    def precision(self) -> Floats:
        """Return the inverse of the shrunk covariance matrix."""
        return self._inverse(self.partial_variances)

    def inverse_correlation(self) -> Floats:
        """Return the inverse of the shrunk correlation matrix."""
        return self._inverse(self.standardised_partial_variances)

    def pcor_of(self, first: Integers, second: Integers) -> Floats:
        """Return the partial correlations of the pairs at these positions."""
        return self.sign * pair_products(self.vectors, first, second) + 0.0

    def cor_of(self, first: Integers, second: Integers) -> Floats:
        """Return the observed, unshrunk correlations of the pairs at these positions."""
        return pair_products(self.normalised, first, second).clip(-1, 1)

    def cosine_of(self, pairs: Pairs) -> Floats:
        """Rescale partial correlations so that hubs are not ranked down; NaN where λ is 0 or 1."""
        spare = self.standardised_partial_variances - self.shrinkage
        spare = np.where((spare > 1e-12) & (self.shrinkage > 0), spare, np.nan)
        return np.asarray(
            self.shrinkage * pairs.value / np.sqrt(spare[pairs.first] * spare[pairs.second])
        )

    def turning_samples(self, pairs: Pairs) -> Integers:
        """Return the samples without each of which a correlation would clearly turn round.

        Only correlations that oppose the values of `pairs` are looked at.
        """
        turned = pairs.take(self.cor_of(pairs.first, pairs.second) * pairs.value < 0)
        found = []
        for first, second, sign in zip(*turned, strict=True):
            products = np.sign(sign) * self.normalised[first] * self.normalised[second]
            rest = np.delete(products, worst := products.argmin())
            if rest.sum() > Z_95 * np.linalg.norm(rest):
                found.append(worst)
        return np.unique(np.array(found, np.intp))

    def _inverse(self, partial_variances: Floats) -> Floats:
        diagonal = 1 / partial_variances
        return _products(self.vectors, np.sqrt(diagonal), -self.sign, diagonal)


def estimate(
    x: Floats,
    *,
    weights: Floats | None = None,
    covariates: Floats | None = None,
    shrinkage: float | None = None,
) -> Shrinkage:
    """Estimate from finite samples x variables. Weights are positive; covariates have no intercept.

    A constant column is uncorrelated with every other.
    """
    if shrinkage is not None and not 0 <= shrinkage <= 1:
        raise InputError(f"the shrinkage must be from 0 to 1, not {shrinkage}")
    w = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    normalised, (moments, fourths), by_sample = (
        np.empty(x.T.shape),
        np.empty((2, x.shape[1])),
        0 * w,
    )
    for band in bands(len(normalised), max(1, _CELLS_AT_ONCE // len(x))):
        columns = weighted_residuals(x[:, band.start : band.stop], w, covariates)
        if (lengths := normalise(columns)).max() > _LARGEST:
            raise InputError("has values above 1e154, whose variance overflows; write NA for them")
        moments[band] = lengths**2
        normalised[band.start : band.stop] = columns.T
        squares = np.square(columns, out=columns)
        fourths[band] = np.einsum("ki,ki,k->i", squares, squares, 1 / w)
        by_sample += squares.sum(axis=1)
    gram = normalised.T @ normalised if _is_wide(normalised) else normalised @ normalised.T
    unbiasing = 1 / (1 - w @ w)
    noise_scale = (w @ w) * unbiasing
    if shrinkage is None:
        signal = float(np.vdot(gram, gram) - np.count_nonzero(fourths))
        spread = float(by_sample**2 @ (1 / w) - fourths.sum())
        # Below this, `signal` is what rounding left of its two terms.
        is_zero = signal < 1e-14 * len(normalised)
        shrinkage = 1.0 if is_zero else _share(noise_scale * (spread - signal), signal)
    relative = moments / (moments.max() or 1)
    distance = np.sum((relative - np.median(relative)) ** 2)
    pulled = _share(noise_scale * (relative**2 @ (fourths - 1)), distance)
    variances = unbiasing * (pulled * np.median(moments) + (1 - pulled) * moments)
    return Shrinkage(
        float(shrinkage), pulled, variances, normalised, *_factors(normalised, gram, shrinkage)
    )


def _factors(normalised: Floats, gram: Floats, shrinkage: float) -> tuple[Floats, Floats]:
    """Return the vectors of the partial correlations, and the standardised partial variances."""
    whitener = _inverse_root((1 - shrinkage) * gram + shrinkage * np.eye(len(gram)))
    if _is_wide(normalised):
        # Woodbury's identity: the inverse is (I - WWᵀ) / λ.
        vectors = normalised @ (np.sqrt(1 - shrinkage) * whitener.T)
        unexplained = 1 - np.vecdot(vectors, vectors)
        vectors /= np.sqrt(unexplained)[:, None]
        return vectors, shrinkage / unexplained
    lengths = normalise(whitener)
    return np.ascontiguousarray(whitener.T), lengths**-2.0


def weighted_residuals(x: Floats, weights: Floats, covariates: Floats | None) -> Floats:
    """Return the residuals on an intercept and the covariates, each row times √weight."""
    roots = np.sqrt(weights)[:, None]
    columns = centred(x, weights)
    columns *= roots
    if covariates is not None and covariates.size:
        basis = orthonormal_basis(centred(covariates, weights) * roots)
        before = np.abs(columns).max(axis=0)
        columns -= basis @ (basis.T @ columns)
        columns[:, np.abs(columns).max(axis=0) <= 1e-10 * before] = 0
    return columns


def _share(part: float, whole: float) -> float:
    return float(np.clip(part / whole, 0, 1)) if whole > 0 else 1.0


def _is_wide(normalised: Floats) -> bool:
    return bool(normalised.shape[0] > normalised.shape[1])


def _products(rows: Floats, scales: Floats | float, sign: int, diagonal: Floats | float) -> Floats:
    require_memory(
        8 * len(rows) ** 2, "the whole matrix", "list the strongest pairs with partial_correlation"
    )
    scaled = rows * np.reshape(scales, (-1, 1))
    # Two distinct arrays: numpy's symmetric product mirrors its triangle slower than it multiplies.
    matrix: Floats = scaled @ (sign * scaled).T
    np.fill_diagonal(matrix, diagonal)
    return matrix


def _inverse_root(matrix: Floats) -> Floats:
    """Return L⁻¹, where LLᵀ is the matrix."""
    try:
        root = np.asarray(np.linalg.cholesky(matrix), np.float64)
        if root.diagonal().min() > 1e-6:
            return _invert_triangle(root)
    except np.linalg.LinAlgError:
        pass
    raise InputError(
        "with no shrinkage these correlations have no inverse (too few samples, or variables that "
        "add up to others); set the shrinkage above 0"
    )


def _invert_triangle(lower: Floats) -> Floats:
    """Invert in place, by halves, in a third of the steps of a general inverse."""
    half = len(lower) // 2
    if half < 64:
        lower[:] = np.tril(np.linalg.inv(lower))
    else:
        top, bottom = _invert_triangle(lower[:half, :half]), _invert_triangle(lower[half:, half:])
        lower[half:, :half] = -(bottom @ lower[half:, :half] @ top)
    return lower
