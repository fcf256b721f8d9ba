import numpy as np
import pytest

from unbraid.pcor.modules import _one_source, dense_modules
from unbraid.runtime.pool import Pool
from unbraid.simulate.graphs import FAMILIES
from unbraid.stats.nearest import nearest
from unbraid.stats.standardise import unit_columns


def modules_of(family, n):
    rng = np.random.default_rng(0)
    graph = FAMILIES[family](300, rng)
    units = unit_columns(graph.sample(n, rng)).T.copy()
    return graph, dense_modules(units, nearest(units, 20, Pool()), n - 1)


@pytest.mark.parametrize("family", ["block", "uneven_block"])
def test_dense_modules_are_found_with_their_partial_correlations(family):
    graph, modules = modules_of(family, 200)
    truth = graph.partial_correlation()[modules.pairs[:2]]
    assert modules.false_discovery_rate < 0.05
    assert len(truth) > 0.85 * len(graph.edges()[0])
    assert np.all(truth * modules.pairs.value > 0)
    assert np.abs(truth - modules.pairs.value).mean() < 0.02


@pytest.mark.parametrize("family", ["star", "chain", "patchy_block", "scale_free"])
def test_groups_that_only_look_dense_are_not_called(family):
    modules = modules_of(family, 100)[1]
    assert modules is None or modules.false_discovery_rate > 0.05


def test_one_source_is_recovered_and_fits_exactly():
    loadings = np.array([0.8, -0.6, 0.7, 0.5, 0.75])
    correlations = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    found, deviance = _one_source(correlations[None])
    np.testing.assert_allclose(found[0], loadings, atol=1e-6)
    assert deviance[0] == pytest.approx(np.linalg.slogdet(correlations)[1])
