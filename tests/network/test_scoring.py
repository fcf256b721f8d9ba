import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from unbraid.network.scoring import Ranking, random_areas
from unbraid.runtime.pool import Pool, open_pool


def slow_curves(ranking):
    n_true, n_candidates, n_listed = ranking.n_true, ranking.n_candidates, ranking.n_listed
    hit = np.zeros(n_candidates)
    hit[ranking.hits - 1] = 1
    if n_listed < n_candidates:
        hit[n_listed:] = (n_true - hit.sum()) / (n_candidates - n_listed)
    found, rank = hit.cumsum(), np.arange(1, n_candidates + 1)
    return found / n_true, found / rank, (rank - found) / (n_candidates - n_true)


@pytest.mark.parametrize("n_candidates", [3, 12, 101, 5000])
def test_areas_and_curves_match_sums_over_every_rank(n_candidates):
    rng = np.random.default_rng(n_candidates)
    for n_listed in (0, 1, n_candidates, *rng.integers(n_candidates, size=20).tolist()):
        places = np.sort(rng.choice(n_candidates, rng.integers(2, n_candidates), replace=False))
        ranking = Ranking(places[places < n_listed] + 1, n_listed, len(places), n_candidates)
        recall, precision, fpr = slow_curves(ranking)
        aupr = np.trapezoid(precision, recall) / (1 - 1 / len(places))
        assert_allclose(
            [ranking.aupr(), ranking.auroc()], [aupr, np.trapezoid(recall, fpr)], atol=1e-11
        )
        curves = ranking.curves()
        ranks = (
            curves["recall"] * len(places) + curves["fpr"] * (n_candidates - len(places))
        ).round()
        assert len(curves) <= 1000 and ranks[-1] == n_candidates
        assert_allclose(curves, np.c_[recall, precision, fpr][ranks.cast(int) - 1], atol=1e-11)


def test_the_null_has_the_moments_of_dream5s_first_network():
    areas = random_areas(Ranking(np.array([1]), 278_392, 4012, 278_392), 300, 0, Pool())
    assert_allclose(areas.mean(axis=0), [0.0144, 0.5], rtol=0.005)
    assert_allclose(areas.std(axis=0), [0.00023, 0.0046], rtol=0.15)


def test_the_null_depends_on_the_seed_and_not_on_the_threads():
    like = Ranking(np.array([1]), 50, 20, 400)
    with open_pool(2) as pool:
        threaded = random_areas(like, 250, 7, pool)
    assert_array_equal(threaded, random_areas(like, 250, 7, Pool()))
    assert threaded.shape == (250, 2)
    assert (threaded != random_areas(like, 250, 8, Pool())).any()
