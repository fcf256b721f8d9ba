import numpy as np
import pytest
from scipy.special import ndtri

from unbraid.stats.standardise import normal_scores, orthonormal_basis, ranks, unit_columns


def test_ranks_and_scores_average_ties():
    x = np.random.default_rng(0).integers(0, 6, (30, 8)) * 1.0
    expected = (x[:, None] > x).sum(axis=1) + ((x[:, None] == x).sum(axis=1) + 1) / 2
    np.testing.assert_array_equal(ranks(x), expected)
    np.testing.assert_allclose(normal_scores(x), ndtri((expected - 0.5) / 30), atol=1e-14)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 2.0**40)])
def test_unit_columns_give_correlations_at_any_scale(scale, offset):
    x = np.random.default_rng(0).integers(0, 1000, (20, 4)) * 1.0
    units = unit_columns(x * scale + offset)
    np.testing.assert_allclose(units.T @ units, np.corrcoef(x.T), atol=1e-13)


def test_a_constant_column_becomes_zero():
    assert not unit_columns(np.full((7, 1), 0.1)).any()


def test_the_basis_drops_what_other_columns_span():
    x = np.random.default_rng(0).standard_normal((10, 2)) * [1e-12, 1]
    basis = orthonormal_basis(np.column_stack([x, 3 * x[:, 1]]))
    np.testing.assert_allclose(basis.T @ basis, np.eye(2), atol=1e-14)
    np.testing.assert_allclose(basis @ (basis.T @ x), x, rtol=1e-9)
