import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unbraid.stats import jackknife


@given(st.integers(2, 300), st.integers(0, 10**6))
def test_blocks_cover_the_rows_evenly(n_blocks, extra):
    edges = jackknife.block_edges(n_blocks + extra, n_blocks)
    assert (edges[0], edges[-1], len(edges)) == (0, n_blocks + extra, n_blocks + 1)
    assert np.diff(edges).min() >= 1
    assert np.abs(np.diff(edges) - (n_blocks + extra) / n_blocks).max() <= 1


@given(st.integers(0, 10**6), st.integers(2, 50))
def test_the_jackknife_of_a_mean_gives_its_textbook_covariance(seed, n):
    x = np.random.default_rng(seed).normal(size=(n, 3))
    delete_values = jackknife.leave_one_out(x) / (n - 1)
    np.testing.assert_allclose(delete_values[0], x[1:].mean(axis=0))
    np.testing.assert_allclose(jackknife.covariance(delete_values), np.cov(x.T) / n)
    np.testing.assert_allclose(jackknife.standard_error(delete_values), x.std(0, ddof=1) / n**0.5)
