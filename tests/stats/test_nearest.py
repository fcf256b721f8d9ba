import numpy as np
import pytest

from unbraid.runtime.pool import Pool
from unbraid.stats import nearest


@pytest.mark.parametrize(("p", "k", "columns"), [(5, 9, 8192), (700, 7, 8192), (703, 4, 350)])
def test_nearest_equals_a_full_sort(monkeypatch, p, k, columns):
    monkeypatch.setattr(nearest, "_COLUMNS", columns)
    vectors = np.random.default_rng(p).standard_normal((p, 6))
    sizes = np.abs(vectors @ vectors.T)
    np.fill_diagonal(sizes, -1)
    expected = np.argsort(-sizes, axis=1)[:, : min(k, p - 1)]
    np.testing.assert_array_equal(nearest.nearest(vectors, k, Pool()), expected)
    rows = np.array([p - 1, 0, 3])
    np.testing.assert_array_equal(nearest.nearest(vectors, k, Pool(), rows), expected[rows])
