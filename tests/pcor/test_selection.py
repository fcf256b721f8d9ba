from dataclasses import replace
from math import comb, factorial

import numpy as np
import pytest

from unbraid.pcor.null import PairNull, correlation_p, deviance
from unbraid.pcor.scores import prepare_scores
from unbraid.pcor.selection import Model, entry_bar
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.simulate.graphs import cluster
from unbraid.stats.nearest import nearest
from unbraid.stats.standardise import unit_columns
from unbraid.stats.tiles import Pairs


def slow_side(model, i, j):
    """Choose i's neighbours without j by plain least squares; return them and r with j."""
    y, weights = model.units.get().T, model.factor_weights.copy()
    weights[i] = 0
    chosen = []

    def partial(other):
        given = np.column_stack([y @ weights, y[:, chosen]])
        rest = y[:, [i, other]] - given @ np.linalg.lstsq(given, y[:, [i, other]])[0]
        gram = rest.T @ rest + model.null.graininess * np.eye(2)
        return gram[0, 1] / np.sqrt(gram[0, 0] * gram[1, 1])

    while left := [k for k in model.shortlists[i] if k != j and k not in chosen]:
        best = max(left, key=lambda k: abs(partial(k)))
        if deviance(partial(best) ** 2, model.freedom - 1 - len(chosen)) <= entry_bar(y.shape[1]):
            break
        chosen.append(best)
    return chosen, partial(j)


@pytest.fixture(params=[0, 2], ids=["no factors", "two factors"])
def model(request):
    rng = np.random.default_rng(request.param)
    units = unit_columns(cluster(20, rng).sample(200, rng)).T.copy()
    weights = rng.standard_normal((20, request.param))
    return Model(SharedArray(units), weights, nearest(units, 6, Pool()), PairNull(200, 199))


def test_each_side_equals_plain_least_squares(model):
    sides = model.examine_sides(Pool())
    for (i, place), j in np.ndenumerate(model.shortlists):
        chosen, r = slow_side(model, i, j)
        assert sides.r[i, place] == pytest.approx(r, abs=1e-9)
        expected = correlation_p(r**2, model.freedom - 1 - len(chosen))
        assert sides.p[i, place] == pytest.approx(expected, rel=1e-6, abs=0)


def test_each_regression_equals_plain_least_squares(model):
    fit, y = model.regress(Pool()), model.units.get().T
    assert np.count_nonzero(fit.coefficients, axis=1).max() >= 3
    for i in range(20):
        chosen = slow_side(model, i, i)[0]
        others = model.factor_weights * (np.arange(20) != i)[:, None]
        solved, variance, *_ = np.linalg.lstsq(np.hstack([y[:, chosen], y @ others]), y[:, i])
        assert fit.neighbours[i, : len(chosen)].tolist() == chosen
        found = np.r_[fit.coefficients[i, : len(chosen)], fit.factor_coefficients[i]]
        np.testing.assert_allclose(found, solved, atol=1e-9)
        assert fit.residual_variance[i] == pytest.approx(variance[0] if len(solved) else 1)


@pytest.mark.parametrize(("present", "shared"), [(2, 2), (5, 3), (5, 5), (10, 7), (20, 13)])
def test_columns_of_mostly_zeros_get_about_their_exact_p_value(present, shared):
    x = np.zeros((100, 2))
    x[:present, 0] = x[present - shared : 2 * present - shared, 1] = 1
    ways = (comb(present, k) * comb(100 - present, present - k) for k in range(shared, present + 1))
    exact = sum(ways) / comb(100, present)
    scores = prepare_scores(x, None, None, None)
    r = np.array([scores.units[0] @ scores.units[1]])
    p = replace(scores.null, inflation=1).p_values(Pairs(np.array([0]), np.array([1]), r), 98)
    assert exact / 2 < p < 50 * exact


def test_equal_ranks_in_few_samples_are_no_rarer_than_they_can_be():
    n = 7
    scores = prepare_scores(np.arange(n)[:, None] * [1.0, 2.0], None, None, None)
    model = Model(SharedArray(scores.units), np.empty((2, 0)), np.array([[1], [0]]), scores.null)
    chance = 2 / factorial(n)
    assert chance <= model.examine_sides(Pool()).p[0, 0] < 5 * chance
