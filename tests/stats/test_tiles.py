import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbraid.runtime.pool import Pool, open_pool
from unbraid.stats import tiles


def slow_strongest(vectors, k, n_sources):
    first, second = np.triu_indices(len(vectors), 1)
    first, second = first[first < n_sources], second[first < n_sources]
    value = np.vecdot(vectors[first], vectors[second])
    order = np.argsort(-np.abs(value), kind="stable")[:k]
    return first[order], second[order], value[order]


def assert_same(pairs, expected):
    np.testing.assert_array_equal(pairs[:2], expected[:2])
    np.testing.assert_allclose(pairs.value, expected[2], rtol=0, atol=1e-13)


@given(st.integers(0, 999), st.integers(2, 150), st.integers(1, 400), st.booleans(), st.booleans())
def test_strongest_pairs_equal_a_full_sort(seed, p, k, with_ties, with_sources):
    rng = np.random.default_rng(seed)
    vectors = rng.integers(-1, 2, (p, 4)) * 1.0 if with_ties else rng.standard_normal((p, 4))
    n_sources = int(rng.integers(1, p)) if with_sources else p
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE", int(rng.integers(7, 80)))
        found = tiles.strongest_pairs(vectors, k, Pool(), n_sources)
    assert_same(found, slow_strongest(vectors, k, n_sources))


def test_pairs_that_single_precision_cannot_tell_apart_are_ranked_exactly():
    vectors = 1 + 1e-9 * np.random.default_rng(0).standard_normal((60, 3))
    assert_same(tiles.strongest_pairs(vectors, 9, Pool()), slow_strongest(vectors, 9, 60))


def test_a_floor_that_was_guessed_too_high_loses_nothing(monkeypatch):
    vectors = np.random.default_rng(0).standard_normal((700, 5))
    monkeypatch.setattr(tiles, "_likely_floor", lambda *_: 1e3)
    with open_pool(2) as pool:
        assert_same(tiles.strongest_pairs(vectors, 50, pool), slow_strongest(vectors, 50, 700))


def test_vectors_of_zeros_give_the_first_pairs():
    vectors = np.zeros((40, 2))
    assert_same(tiles.strongest_pairs(vectors, 90, Pool()), slow_strongest(vectors, 90, 40))


def test_all_pairs_come_in_the_order_of_the_positions():
    vectors = np.random.default_rng(0).standard_normal((530, 3))
    upper = np.triu_indices(530, 1)
    assert_same(tiles.all_pairs(vectors), (*upper, (vectors @ vectors.T)[upper]))
