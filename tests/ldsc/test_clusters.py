from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from unbraid.ldsc.trait_network.clusters import average_linkage


def joined_one_pair_at_a_time(similarity, least):
    """Return the traits of each tree, and the two parts of each cluster."""
    trees, parts = [(trait,) for trait in range(len(similarity))], {}
    while means := {pair: similarity[np.ix_(*pair)].mean() for pair in combinations(trees, 2)}:
        a, b = max(means, key=means.get)
        if means[a, b] < least:
            break
        parts[joined := tuple(sorted(a + b))] = [a, b]
        trees = sorted({*trees, joined} - {a, b})
    return trees, parts


@pytest.mark.parametrize("least", [0, 0.7, 2])
@pytest.mark.parametrize("n_traits", [1, 2, 3, 20])
def test_clusters_join_while_their_mean_similarity_is_high_enough(n_traits, least):
    rng = np.random.default_rng(n_traits)
    similarity = squareform(rng.uniform(0, 1.2, n_traits * (n_traits - 1) // 2)) + np.eye(n_traits)
    trees, parts = joined_one_pair_at_a_time(similarity, least)
    found = average_linkage(similarity, least)
    assert [tuple(tree.traits) for tree in found] == trees
    for cluster in found:
        assert [tuple(part.traits) for part in cluster.parts] == parts.get(
            tuple(cluster.traits), []
        )
        found += cluster.parts


def test_no_traits_make_no_tree():
    assert average_linkage(np.zeros((0, 0)), 0.5) == []
