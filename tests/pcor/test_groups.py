import numpy as np
import pytest

from unbraid.pcor.groups import _best_tree, _one_source
from unbraid.pcor.neighbourhood import neighbourhood_test
from unbraid.pcor.observations import Observations
from unbraid.runtime.pool import Pool
from unbraid.simulate.graphs import FAMILIES


def groups_of(family, n):
    rng = np.random.default_rng(0)
    table = Observations(FAMILIES[family](300, rng).sample(n, rng))
    return neighbourhood_test(table, Pool()).groups


def test_groups_are_found_with_their_loadings():
    groups = groups_of("block", 200)
    assert len(groups) >= 28
    for members, loadings in groups:
        assert len(set(members // 10)) == 1
        assert loadings.mean() == pytest.approx(0.5**0.5, abs=0.1)


@pytest.mark.parametrize("family", ["star", "chain", "hub", "scale_free"])
def test_a_hub_that_is_in_the_table_makes_no_group(family):
    assert groups_of(family, 200) == []


def test_one_source_is_recovered_and_fits_exactly():
    loadings = np.array([0.8, -0.6, 0.7, 0.5, 0.75])
    correlations = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    found, deviance = _one_source(correlations[None])
    np.testing.assert_allclose(found[0], loadings, atol=1e-6)
    assert deviance[0] == pytest.approx(np.linalg.slogdet(correlations)[1])


def test_the_best_tree_of_a_chain_fits_exactly():
    places = np.array([3, 0, 4, 1, 2])
    correlations = 0.7 ** np.abs(places[:, None] - places)
    assert _best_tree(correlations[None])[0] == pytest.approx(np.linalg.slogdet(correlations)[1])
