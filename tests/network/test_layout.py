import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from unbraid.network.layout import lay_out

NO_EDGES = np.empty((0, 2), int)


def grid(side):
    index = np.arange(side * side).reshape(side, side)
    across = np.column_stack([index[:, :-1].ravel(), index[:, 1:].ravel()])
    return np.concatenate([across, np.column_stack([index[:-1].ravel(), index[1:].ravel()])])


def one_module(n_nodes):
    return np.zeros(n_nodes, int)


@pytest.mark.parametrize("side", [6, 30])  # The larger one needs pivots.
def test_distances_on_the_page_follow_those_in_the_network(side):
    edges, n_nodes = grid(side), side * side
    hops = shortest_path(coo_array((np.ones(len(edges)), edges.T), (n_nodes,) * 2), directed=False)
    places = lay_out(edges, one_module(n_nodes))
    assert np.corrcoef(pdist(places), squareform(hops))[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(12))
def test_no_two_nodes_overlap(seed):
    rng = np.random.default_rng(seed)
    n_nodes = int(rng.integers(2, 250))
    edges = rng.integers(n_nodes, size=(int(n_nodes * rng.choice([0.3, 1, 8])), 2))
    places = lay_out(edges[edges[:, 0] != edges[:, 1]], rng.integers(3, size=n_nodes))
    assert pdist(places).min() > 0.7


def test_the_leaves_of_a_large_star_do_not_overlap():
    star = np.column_stack([np.zeros(600, int), np.arange(1, 601)])
    assert pdist(lay_out(star, one_module(601))).min() > 0.7


@pytest.mark.parametrize("n_nodes", [1, 2, 50])
def test_nodes_without_edges_get_places_of_their_own(n_nodes):
    places = lay_out(NO_EDGES, np.arange(n_nodes))
    assert len(np.unique(places, axis=0)) == n_nodes


def test_many_small_components_fill_a_page_of_ordinary_shape():
    edges = np.arange(600).reshape(-1, 2)
    places = lay_out(edges, np.arange(600) // 2)
    width, height = np.ptp(places, axis=0)
    assert 1 < width / height < 2
    assert np.linalg.norm(places[::2] - places[1::2], axis=1).max() < 2


def test_a_bridge_puts_a_lone_node_beside_its_partner():
    places = lay_out(grid(8), one_module(65), bridges=np.array([[0, 64]]))
    assert np.linalg.norm(places[:64] - places[64], axis=1).argmin() == 0


def test_arrows_both_ways_count_as_one_edge():
    edges = grid(4)
    both = np.concatenate([edges, edges[:, ::-1]])
    assert np.array_equal(lay_out(both, one_module(16)), lay_out(edges, one_module(16)))
