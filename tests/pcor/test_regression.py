"""The mixed model against generalised least squares in the space of the samples."""

from dataclasses import replace
from math import comb, factorial

import numpy as np
import pytest

from unbraid.pcor import background
from unbraid.pcor.model import fit_model
from unbraid.pcor.neighbourhood import neighbourhood_test
from unbraid.pcor.null import clear_bar, deviance, entry_bar, mean_inflation
from unbraid.pcor.observations import Observations
from unbraid.pcor.regression import Design, Factors, with_themselves
from unbraid.pcor.scores import prepare_scores
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.simulate.graphs import GaussianGraph, cluster, star
from unbraid.stats.nearest import nearest
from unbraid.stats.standardise import unit_columns

N, P = 120, 20


def make_design(n_factors, most_ridge, n=N):
    rng = np.random.default_rng(n_factors)
    y = unit_columns(cluster(P, rng).sample(n, rng))
    rows, eigenvalues = background.principal_axes(y.T.copy())
    factors = Factors(rng.normal(0, 0.2, (P, n_factors)), rng.uniform(0.1, 1, (P, n_factors)))
    members, own = with_themselves(nearest(rows, 6, Pool())), np.arange(P)[:, None]
    ridge = rng.uniform(0, most_ridge, P)
    return y, Design(SharedArray(rows), eigenvalues, factors, members, own, ridge, n - 1, 1.0, 0.0)


def variances_in_turn(y, design, i, chosen):
    others, weights = np.delete(y, i, axis=1), np.delete(design.factors.weights, i, axis=0)
    scores = others @ weights / np.sqrt(design.factors.precisions[i])
    covariance = np.eye(len(y)) + design.ridge[i] * others @ others.T + scores @ scores.T
    gram = y[:, chosen].T @ np.linalg.solve(covariance, y[:, chosen])
    return np.linalg.cholesky(gram).diagonal() ** 2


def slow_precision(y, design, i, j, chosen, in_factors, shares=1.0):
    others = np.delete(y, [i, j], axis=1)
    weights = design.factors.weights.copy()
    weights[[i] if in_factors else [i, j]] = 0
    scores = y @ weights / np.sqrt(design.factors.precisions[i])
    covariance = np.eye(len(y)) + design.ridge[i] * others @ others.T + scores @ scores.T
    columns = y[:, [i, j, *chosen]]
    gram = columns.T @ np.linalg.solve(covariance, columns)
    gram[2:, 2:] += np.diag((1 / np.array(shares) - 1) * variances_in_turn(y, design, i, chosen))
    return np.linalg.inv(gram)


def slow_partial(*model):
    precision = slow_precision(*model)
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


def slow_side(y, design, i, j, chosen, shares):
    """Return r, less what is set against it of the link that the factors make."""
    whole, beyond = (slow_precision(y, design, i, j, chosen, x, shares) for x in (False, True))
    ratio = (beyond[0, 1] / beyond[0, 0]) / (whole[0, 1] / whole[0, 0])
    r = slow_partial(y, design, i, j, chosen, False, shares)
    slope = r / np.sqrt(1 - r**2) * np.clip(ratio, 0, 1)
    return slope / np.sqrt(1 + slope**2)


def slow_neighbours(y, design, i, j):
    chosen, shares = [], []
    while left := [k for k in design.members[i, 1:] if k != j and k not in chosen]:
        square, best = max((slow_partial(y, design, i, k, chosen, True) ** 2, k) for k in left)
        df = design.df - design.factors.weights.shape[1] - 1 - len(chosen)
        share = (deviance(square, df) - clear_bar(P)) / (2 * (entry_bar(P) - clear_bar(P)))
        if share <= 0:
            break
        chosen.append(best)
        shares.append(min(1, share, *shares))
    return chosen, shares


@pytest.mark.parametrize(("n_factors", "most_ridge"), [(0, 0), (0, 2), (2, 0), (2, 2)])
def test_each_side_equals_generalised_least_squares(n_factors, most_ridge):
    y, design = make_design(n_factors, most_ridge)
    sides, n_chosen = design.examine_sides(Pool()), 0
    for (i, place), j in np.ndenumerate(design.members[:8, 1:]):
        chosen, shares = slow_neighbours(y, design, i, j)
        shares = list(map(min, shares, slow_neighbours(y, design, i, None)[1]))
        n_chosen += len(shares)
        expected = slow_side(y, design, i, j, chosen[: len(shares)], shares)
        assert sides.r[i, place] == pytest.approx(expected, abs=1e-8)
    assert n_chosen > 10


def test_the_link_that_factors_make_is_set_against_a_pair():
    y, design = make_design(2, 2, n=30)
    sides, n_cut = design.examine_sides(Pool()), 0
    for (i, place), j in np.ndenumerate(design.members[:, 1:]):
        chosen, shares = slow_neighbours(y, design, i, j)
        shares = list(map(min, shares, slow_neighbours(y, design, i, None)[1]))
        expected = slow_side(y, design, i, j, chosen[: len(shares)], shares)
        whole = slow_partial(y, design, i, j, chosen[: len(shares)], False, shares)
        n_cut += abs(expected) < abs(whole) - 1e-4
        assert sides.r[i, place] == pytest.approx(expected, abs=1e-8)
    assert n_cut > 10


def test_the_likelihood_of_a_ridge_is_the_restricted_one():
    y, design = make_design(0, 0)
    ridges, members = np.array([0, 0.5, 40]), np.array([[3, 7, 11]])
    found = background._log_likelihoods(design, design.scores(), ridges, members)[0]
    others, fixed = np.delete(y, 3, axis=1), y[:, [7, 11]]
    for ridge, value in zip(ridges, found, strict=True):
        inverse = np.linalg.inv(np.eye(N) + ridge * others @ others.T)
        gram = fixed.T @ inverse @ fixed
        left = y[:, 3] - fixed @ np.linalg.solve(gram, fixed.T @ inverse @ y[:, 3])
        volume = np.linalg.slogdet(gram)[1] - np.linalg.slogdet(inverse)[1]
        assert value == pytest.approx(-(volume + (N - 3) * np.log(left @ inverse @ left)) / 2)


def test_a_boundless_background_gives_the_exact_partial_correlation_its_sign_and_order():
    y, design = make_design(0, 0)
    sides = replace(design, ridge=np.full(P, 1e4)).examine_sides(Pool())
    precision = np.linalg.inv(y.T @ y)
    exact = -precision / np.sqrt(np.outer(*[precision.diagonal()] * 2))
    expected = np.take_along_axis(exact, design.members[:, 1:], axis=1)
    np.testing.assert_allclose(sides.r, expected, atol=2e-3)


@pytest.mark.parametrize(("present", "shared"), [(2, 2), (5, 3), (5, 5), (10, 7), (20, 13)])
def test_columns_of_mostly_zeros_get_no_less_than_their_exact_p_value(present, shared):
    x = np.zeros((100, 2))
    x[:present, 0] = x[present - shared : 2 * present - shared, 1] = 1
    ways = (comb(present, k) * comb(100 - present, present - k) for k in range(shared, present + 1))
    x = np.random.default_rng(0).permutation(x)
    assert sum(ways) / comb(100, present) < neighbourhood_test(Observations(x), Pool()).p[0] < 0.2


def test_equal_ranks_in_few_samples_are_no_rarer_than_they_can_be():
    x = np.array([3.0, 0, 5, 1, 6, 2, 4])[:, None] * [1, 2]
    chance = 2 / factorial(7)
    assert chance <= neighbourhood_test(Observations(x), Pool()).p[0] < 10 * chance


def test_a_sides_variances_are_what_its_neighbours_leave_of_both_ends():
    y, design = make_design(0, 0)
    sides, n_checked = design.examine_sides(Pool()), 0
    for (i, place), j in np.ndenumerate(design.members[:, 1:]):
        chosen, shares = slow_neighbours(y, design, i, j)
        shares = list(map(min, shares, slow_neighbours(y, design, i, None)[1]))
        precision = slow_precision(y, design, i, j, chosen[: len(shares)], False, shares)
        found = sides.own_variance[i, place], sides.other_variance[i, place]
        assert found == pytest.approx(np.linalg.inv(precision[:2, :2]).diagonal())
        n_checked += bool(shares)
    assert n_checked > 10


@pytest.mark.parametrize("graph", [cluster, star])
def test_the_mean_of_both_sides_has_the_stated_variance(graph):
    rng, squares = np.random.default_rng(0), []
    for _ in range(30):
        # Among so few, every pair is on a shortlist.
        model = graph(P, rng)
        test = neighbourhood_test(Observations(model.sample(300, rng)), Pool())
        squares += [deviance(test.r**2, test.df)[model.precision[test.first, test.second] == 0]]
    assert 0.85 < np.concatenate(squares).mean() < 1.1


def test_the_prior_of_the_variances_is_learnt_from_all_variables():
    rng, truth = np.random.default_rng(0), background.VARIANCES[np.repeat([0, 7], 300)]
    squares = rng.chisquare(5, (600, 1)) * (1 + truth[:, None])
    logs = -(5 * np.log1p(background.VARIANCES) + squares / (1 + background.VARIANCES)) / 2
    found = background._likely_variances(logs)
    assert np.median(found[:300]) < 0.1
    assert np.median(found[300:]) == pytest.approx(truth[-1], rel=0.2)


def test_a_factor_is_told_from_hubs_whose_components_are_as_large():
    rng = np.random.default_rng(0)
    factor = rng.standard_normal(400)
    x = star(100, rng).sample(400, rng) + np.outer(factor, rng.normal(0, 0.4, 100))
    scores = prepare_scores(Observations(x))
    weights = fit_model(scores, Pool()).design.factors.weights
    assert weights.shape[1] == 1
    assert abs(np.corrcoef(weights[:, 0] @ scores.normalised, factor[scores.samples])[0, 1]) > 0.9


def test_shares_of_densely_linked_parts_keep_the_shift_that_they_start_with():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2000, 12)) @ rng.standard_normal((12, 12))
    scores = prepare_scores(Observations(x - x.mean(axis=1, keepdims=True)))
    weights = fit_model(scores, Pool()).design.factors.weights[:, 0]
    np.testing.assert_allclose(weights / weights.sum(), scores.shift / scores.shift.sum())


def test_in_a_small_dense_network_no_factor_takes_the_place_of_links():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((8000, 12)) @ (np.eye(12) + rng.normal(0, 0.2, (12, 12)))
    table = Observations(x + rng.standard_normal((8000, 3)) @ rng.normal(0, 0.6, (3, 12)))
    assert fit_model(prepare_scores(table), Pool()).design.factors.weights.size
    test = neighbourhood_test(table, Pool())
    exact = GaussianGraph(np.linalg.inv(np.cov(table.values.T))).partial_correlation()
    np.testing.assert_allclose(test.r, exact[test.first, test.second], atol=0.03)


@pytest.mark.parametrize("strength", [1, 3, 5])
def test_a_factor_is_taken_out_however_strong_it_is(strength):
    rng, steps = np.random.default_rng(0), np.arange(40)
    x = rng.multivariate_normal(np.zeros(40), 0.4 ** np.abs(steps[:, None] - steps), 500)
    test = neighbourhood_test(Observations(x + strength * rng.standard_normal((500, 1))), Pool())
    first, second, _ = test.passing(0.05)
    assert np.count_nonzero(second - first == 1) == 39
    assert len(first) <= 43


def test_the_mean_inflation_is_that_of_all_pairs():
    rows = np.random.default_rng(0).standard_t(3, (6, 30))
    each = [30 * rows[i] ** 2 @ rows[j] ** 2 for i in range(6) for j in range(i)]
    assert mean_inflation(rows) == pytest.approx(np.mean(each))
