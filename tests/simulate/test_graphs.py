import numpy as np
import pytest

from unbraid.simulate.graphs import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_have_the_partial_correlations_of_their_graph(family):
    rng = np.random.default_rng(0)
    graph = FAMILIES[family](27, rng)
    x = graph.sample(20_000, rng)
    precision = np.linalg.inv(np.cov(x.T))
    seen = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    np.testing.assert_allclose(seen + 2 * np.eye(27), graph.partial_correlation(), atol=0.035)
    np.testing.assert_allclose(x.var(axis=0), 1, atol=0.05)


@pytest.mark.parametrize(("family", "r"), [("chain", 0.7), ("block", 0.5), ("star", 0.7)])
def test_stated_correlations(family, r):
    covariance = np.linalg.inv(FAMILIES[family](30, np.random.default_rng(0)).precision)
    assert covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]) == pytest.approx(r)
