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


def leaves_of_missing_hubs(n, rng, loadings=(0.7, 0.9), between_hubs=0.0, inner_link=0.0):
    """Return nine leaves for each of eight hubs. The first two of each may have their own link."""
    hubs = np.sqrt(1 - between_hubs) * rng.standard_normal((n, 8))
    hubs += np.sqrt(between_hubs) * rng.standard_normal((n, 1))
    noise, loadings = rng.standard_normal((n, 72)), rng.uniform(*loadings, 72)
    noise[:, 1::9] = inner_link * noise[:, ::9] + np.sqrt(1 - inner_link**2) * noise[:, 1::9]
    return hubs.repeat(9, axis=1) * loadings + np.sqrt(1 - loadings**2) * noise


def edges_and_groups(values, **known):
    test = neighbourhood_test(Observations(values, **known), Pool())
    edges = test.passing(0.05)
    groups = sorted(sorted(group.members.tolist()) for group in test.groups)
    return set(zip(edges.first.tolist(), edges.second.tolist(), strict=True)), groups


NINES = np.arange(72).reshape(8, 9).tolist()


@pytest.mark.parametrize("n", [400, 2000])
@pytest.mark.parametrize("between_hubs", [0, 0.3, 0.6])
def test_the_leaves_of_related_missing_hubs_are_groups_and_keep_their_other_links(n, between_hubs):
    rng = np.random.default_rng(1)
    leaves = leaves_of_missing_hubs(n, rng, between_hubs=between_hubs)
    children = 0.5 * leaves[:, ::9] + 0.87 * rng.standard_normal((n, 8))
    edges, groups = edges_and_groups(np.hstack([leaves, children]))
    links = {(9 * k, 72 + k) for k in range(8)}
    assert [[member for member in group if member < 72] for group in groups] == NINES
    assert len(edges - links) <= 1
    assert len(edges & links) >= 7


def test_a_link_between_two_leaves_is_an_edge_and_does_not_hide_their_group():
    leaves = leaves_of_missing_hubs(2000, np.random.default_rng(2), (0.7, 0.8), inner_link=0.4)
    edges, groups = edges_and_groups(leaves)
    assert edges == {(9 * k, 9 * k + 1) for k in range(8)}
    assert len(groups) == 8


def test_the_leaves_of_barely_counted_hubs_are_groups_and_the_other_parts_are_none():
    rng = np.random.default_rng(4)
    hubs, others = np.split(rng.standard_normal((3000, 68)), [8], axis=1)
    leaves = 0.8 * hubs.repeat(9, axis=1) + 0.6 * rng.standard_normal((3000, 72))
    counts = rng.poisson(np.exp(np.hstack([leaves + 4, hubs - 3, others + 4])))
    shares = np.log1p(1e6 * counts / counts.sum(axis=1, keepdims=True))
    edges, groups = edges_and_groups(shares, amounts=counts)
    assert edges == set()
    assert groups == [[*nine, 72 + k] for k, nine in enumerate(NINES)]


def test_a_hub_that_is_measured_with_noise_keeps_its_edges():
    leaves = leaves_of_missing_hubs(
        2000, np.random.default_rng(3), (np.tile([0.94] + [0.7] * 8, 8),) * 2
    )
    edges, _ = edges_and_groups(leaves)
    assert edges == {(hub, leaf) for hub, *rest in NINES for leaf in rest}


def test_a_group_takes_in_all_the_leaves_of_a_large_missing_hub():
    rng = np.random.default_rng(5)
    hubs = 0.7 * (rng.standard_normal((400, 4)) + rng.standard_normal((400, 1)))
    loadings = rng.uniform(0.55, 0.9, 240)
    noise = np.sqrt(1 - loadings**2) * rng.standard_normal((400, 240))
    edges, groups = edges_and_groups(hubs.repeat(60, axis=1) * loadings + noise)
    assert groups == np.arange(240).reshape(4, 60).tolist()
    assert edges == set()


def test_a_hub_that_a_factor_blurs_keeps_its_edges():
    rng = np.random.default_rng(0)
    graph, loadings = FAMILIES["star"](200, rng), rng.normal(0, 0.4, 200)
    loadings[::25] = 0.5
    x = graph.sample(400, rng) + np.outer(rng.standard_normal(400), loadings)
    edges, groups = edges_and_groups(x)
    assert groups == []
    assert len(edges & set(zip(*graph.edges(), strict=True))) >= 0.95 * 192
