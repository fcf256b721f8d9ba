import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbraid.errors import InputError
from unbraid.pcor.cross_validation import GRID, cross_validated_shrinkage
from unbraid.pcor.shrinkage import estimate
from unbraid.stats.tiles import Pairs


def correlated(seed, n, p):
    return np.random.default_rng(seed).standard_normal((n, p)).cumsum(axis=1)


def slow_estimate(x, w):
    """Return both shrinkages and the covariance, from each pair's products in each sample."""
    w = w / w.sum()
    h = 1 / (1 - w @ w)
    c = x - w @ x
    z = c / np.sqrt(h * w @ c**2)
    products = z[:, :, None] * z[:, None, :]
    mean, mean_square = (np.tensordot(w, products**power, 1) for power in (1, 2))
    off = ~np.eye(x.shape[1], dtype=bool)
    shrinkage = min(1, (w @ w) * h * (mean_square - mean**2)[off].sum() / (mean**2)[off].sum())
    m2, m4 = w @ c**2, w @ c**4
    pulled = min(1, (w @ w) * h * np.sum(m4 - m2**2) / np.sum((m2 - np.median(m2)) ** 2))
    spread = np.sqrt(h * (pulled * np.median(m2) + (1 - pulled) * m2))
    correlation = np.where(off, (1 - shrinkage) * h * mean, 1)
    return shrinkage, pulled, correlation * np.outer(spread, spread)


@given(st.integers(0, 999), st.integers(4, 30), st.integers(2, 30), st.sampled_from("CF"))
def test_every_matrix_equals_the_slow_one(seed, n, p, layout):
    x = np.asarray(correlated(seed, n, p), order=layout)
    weights = np.random.default_rng(seed).uniform(0.2, 1, n)
    shrinkage, pulled, covariance = slow_estimate(x, weights)
    fit, precision = estimate(x, weights=weights), np.linalg.inv(covariance)
    spread, root = np.sqrt(covariance.diagonal()), np.sqrt(precision.diagonal())
    for found, expected in [
        ([fit.shrinkage, fit.variance_shrinkage], [shrinkage, pulled]),
        (fit.covariance(), covariance),
        (fit.correlation(), covariance / np.outer(spread, spread)),
        (fit.precision(), precision),
        (fit.inverse_correlation(), precision * np.outer(spread, spread)),
        (fit.partial_correlation(), 2 * np.eye(p) - precision / np.outer(root, root)),
        (fit.partial_variances, 1 / precision.diagonal()),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-10)


def test_many_samples_without_shrinkage_give_the_plain_inverse():
    x = correlated(0, 400, 150)
    expected = np.linalg.inv(np.corrcoef(x.T))
    np.testing.assert_allclose(estimate(x, shrinkage=0).inverse_correlation(), expected, atol=1e-7)


def test_covariates_are_removed_by_weighted_least_squares():
    rng = np.random.default_rng(0)
    x, covariates, weights = correlated(1, 25, 8), rng.standard_normal((25, 3)), rng.random(25)
    design, roots = np.column_stack([np.ones(25), covariates]), np.sqrt(weights)[:, None]
    residuals = x - design @ np.linalg.lstsq(design * roots, x * roots)[0]
    np.testing.assert_allclose(
        estimate(x, weights=weights, covariates=covariates).covariance(),
        estimate(residuals, weights=weights).covariance(),
        atol=1e-12,
    )


def test_offsets_and_scales_change_no_partial_correlation():
    x = np.round(correlated(0, 15, 20) * 1024)
    moved = x * np.r_[1e-9, 1e9, np.ones(18)] + np.r_[0, 0, 1e12, np.zeros(17)]
    np.testing.assert_allclose(
        estimate(moved).partial_correlation(), estimate(x).partial_correlation(), atol=1e-12
    )


@pytest.mark.parametrize("p", [10, 25])
def test_no_shrinkage_is_refused_without_more_samples_than_variables(p):
    with pytest.raises(InputError, match="no inverse"):
        estimate(correlated(0, 10, p), shrinkage=0)


def test_the_cosine_is_that_of_the_vectors():
    fit, first, second = estimate(correlated(0, 10, 30)), np.array([0, 4]), np.array([1, 29])
    directions = fit.vectors / np.linalg.norm(fit.vectors, axis=1, keepdims=True)
    cosines = fit.cosine_of(Pairs(first, second, fit.pcor_of(first, second)))
    np.testing.assert_allclose(cosines, np.vecdot(directions[first], directions[second]))


@pytest.mark.parametrize(("n", "p"), [(20, 40), (60, 12), (11, 5)])
def test_cross_validation_equals_the_slow_one(n, p):
    x = correlated(3, n, p) + 2 * np.random.default_rng(0).standard_normal((n, p))
    z, fold = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1), np.arange(n) % 5

    def error(shrinkage, held):
        train = z[fold != held]
        shrunk = shrinkage * np.eye(p) + (1 - shrinkage) * train.T @ train / len(train)
        inverse = np.linalg.inv(shrunk)
        return np.sum((z[fold == held] @ inverse / inverse.diagonal()) ** 2)

    best = min(GRID, key=lambda shrinkage: sum(error(shrinkage, held) for held in range(5)))
    assert cross_validated_shrinkage(x, None, None) == best
