from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm, rankdata, spearmanr

from unbraid.compare.evening import quantiles_within, thinned, unlike_variables, with_even_gaps
from unbraid.compare.groups import TwoGroups
from unbraid.compare.subjects import nested_columns, numbered_subjects

IN_FIRST = np.arange(400) < 150


def test_thinning_evens_depths_and_abundances():
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(size=(400, 30)) + np.linspace(-1, 5, 30))
    rates[IN_FIRST] *= 0.1
    rates[~IN_FIRST, ::3] *= 0.05
    counts = rng.poisson(rates).astype(float)
    fewer = thinned(counts, IN_FIRST, rng)
    seen = [(fewer[own] > 0).mean(axis=0) for own in (IN_FIRST, ~IN_FIRST)]
    assert np.abs(seen[0] - seen[1]).max() < 0.1
    assert fewer[IN_FIRST].mean() == pytest.approx(fewer[~IN_FIRST].mean(), rel=0.15)
    assert (fewer <= counts).all()


def test_thinning_spares_equal_groups_even_with_a_failed_library():
    rng = np.random.default_rng(0)
    counts = rng.poisson(50, (400, 30)).astype(float)
    counts[0] = np.arange(30) == 0
    assert (thinned(counts, IN_FIRST, rng).sum(axis=1) > 0.9 * counts.sum(axis=1))[1:].all()


def test_thinning_leaves_a_chance_difference_alone():
    rng = np.random.default_rng(0)
    is_mutant = np.arange(400) % 50 < np.where(IN_FIRST, 28, 23)
    counts = np.where(is_mutant[:, None] ^ (np.arange(30) < 15), 5000.0, 50.0)
    assert (thinned(counts, IN_FIRST, rng) == counts).all()


def test_gaps_and_floors_are_evened():
    rng = np.random.default_rng(0)
    gaps = np.zeros((400, 2), bool)
    gaps[:30, 0] = True
    evened = with_even_gaps(gaps, IN_FIRST, rng)
    assert evened[IN_FIRST].sum(axis=0).tolist() == [30, 0]
    assert evened[~IN_FIRST].sum(axis=0).tolist() == [50, 0]
    values = rng.random((400, 1))
    values[:60] = 0
    assert np.sum(quantiles_within(values, IN_FIRST) == 0.2) == 60 + 100


def test_variables_are_touched_before_shuffling_only_if_some_differ():
    values = np.random.default_rng(0).normal(size=(400, 4))
    values[:, 1] = values[:, 1] > 1
    values[IN_FIRST, 2] += 1
    values[IN_FIRST, 3] *= 4
    assert unlike_variables(values, IN_FIRST).tolist() == [False, False, True, True]
    for scale in ("normal", "given"):
        evened = TwoGroups.of(values, IN_FIRST, scale).values
        assert (evened[:, 1] == values[:, 1]).all()
        assert not unlike_variables(evened, IN_FIRST).any()
        assert (TwoGroups.of(values[:, :2], IN_FIRST, scale).values == values[:, :2]).all()


def test_a_few_subjects_that_differ_by_chance_are_left_alone():
    subjects = np.arange(400) // 20
    values = (
        np.random.default_rng(0).normal(size=(20, 30))[subjects] + np.arange(400)[:, None] / 1e6
    )
    assert unlike_variables(values, IN_FIRST).any()
    assert (TwoGroups.of(values, IN_FIRST, subjects=subjects).values == values).all()


def test_evening_does_not_blur_near_copies():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 1)) + 0.05 * rng.normal(size=(400, 20))
    moved = values + IN_FIRST[:, None] * rng.normal(size=20)
    evened = TwoGroups.of(moved, IN_FIRST).values
    apart = [np.mean(1 - spearmanr(own).statistic) for own in (values, evened)]
    assert apart[1] == pytest.approx(apart[0], rel=0.05)


def test_evening_keeps_the_order_within_each_group():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(400, 3)) + 5 * IN_FIRST[:, None]).round(2)
    values[::10, 0] = np.nan
    evened = TwoGroups.of(values, IN_FIRST).values
    for own in (IN_FIRST, ~IN_FIRST):
        before, after = (rankdata(x[own], axis=0, nan_policy="omit") for x in (values, evened))
        assert after == pytest.approx(before, abs=1, nan_ok=True)


def test_whole_weights_act_as_copies():
    rng = np.random.default_rng(0)
    x, covariates = rng.normal(size=(400, 3)), rng.normal(size=(400, 1))
    weights = rng.integers(1, 4, 400)
    weighted = TwoGroups.of(x, IN_FIRST, "given", covariates, weights).group(IN_FIRST)
    rows = np.arange(150).repeat(weights[:150])
    inverse = np.linalg.inv(np.cov(np.hstack([x[rows, :2], covariates[rows]]).T))
    expected = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    assert weighted.correlations()[0, 1] == pytest.approx(expected)


def test_subjects_move_whole_and_pairs_swap_within():
    in_first = np.array([1, 1, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1], bool)
    subjects = numbered_subjects(pl.Series(list("aabbccddxyxy")))
    groups = replace(TwoGroups.of(np.eye(12), in_first), subjects=subjects)
    rng = np.random.default_rng(0)
    labels = np.array([groups.shuffled(rng) for _ in range(300)])
    assert (labels[:, 0:8:2] == labels[:, 1:8:2]).all()
    assert (labels[:, 8:10] != labels[:, 10:]).all()
    assert len(np.unique(labels, axis=0)) == 6 * 2 * 2


def test_only_a_column_nested_in_the_groups_holds_subjects():
    sheet = pl.DataFrame(
        {
            "mouse": np.arange(400) // 10,
            "batch": np.arange(400) % 7,
            "weight": np.arange(400).clip(3),
            "code": IN_FIRST,
        }
    ).cast(pl.String)
    assert nested_columns(sheet, IN_FIRST) == {"mouse": 15}


@pytest.mark.parametrize("scale", ["ranks", "normal"])
def test_each_split_is_ranked_among_its_own_samples(scale):
    rng = np.random.default_rng(0)
    groups = TwoGroups.of(rng.poisson(3, (400, 5)).astype(float), IN_FIRST, scale)
    rows = groups.shuffled(rng)
    quantiles = (rankdata(groups.values[rows], axis=0) - 0.5) / rows.sum()
    expected = np.corrcoef((norm.ppf(quantiles) if scale == "normal" else quantiles).T)
    assert groups.group(rows).correlations() == pytest.approx(expected)
