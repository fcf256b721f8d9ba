"""A quick slice of validation/pcor.py. The bounds allow for its few runs."""

import pytest

from validation import pcor
from validation import pcor_settings as spoilers
from validation.pcor import measure
from validation.pcor_settings import Setting


@pytest.mark.parametrize(
    ("setting", "runs", "least_power"),
    [
        (Setting("hub", 400, 100), 6, 0.8),
        (Setting("star", 200, 500), 1, 0.8),
        (Setting("geometric", 200, 500), 1, 0.5),
        (Setting("random", 200, 500, spoilers.factors(3)), 1, 0.6),
        (Setting("scale_free", 100, 100, spoilers.factors(3)), 10, 0.45),
        (Setting("star", 100, 100, spoilers.ratings), 10, 0.03),
        (Setting("hub", 400, 20, spoilers.log_ratios), 10, 0.7),
        (Setting("scale_free", 400, 10, spoilers.log_ratios), 40, 0.2),
        (Setting("scale_free", 400, 20, spoilers.log_ratios), 20, 0.7),
        (Setting("hub", 400, 30, spoilers.log_ratios), 12, 0.8),
        (Setting("hub", 200, 200, spoilers.serial(0.9)), 3, 0.6),
        (Setting("hub", 200, 200, spoilers.serial(0.5, declared=False)), 3, 0.5),
        (Setting("hub", 200, 200, spoilers.arbitrary_weights), 3, 0.35),
        (Setting("scale_free", 400, 200, spoilers.censored), 3, 0.45),
        (Setting("scale_free", 400, 200, spoilers.counts("genes", 4, 0.4)), 3, 0.45),
        (Setting("hub", 400, 100, spoilers.gaps(0.3)), 3, 0.5),
        (Setting("star", 200, 100, spoilers.gaps(0.3)), 2, 0.6),
        (Setting("star", 100, 100), 4, 0.7),
    ],
    ids=lambda value: (
        f"{value.family}, {value.spoil.__name__}" if isinstance(value, Setting) else ""
    ),
)
def test_the_rate_holds_with_power(setting, runs, least_power):
    outcome = measure(setting, seed=2, runs=runs)
    assert outcome.fdr <= pcor.MOST_FDR
    assert outcome.power >= least_power


@pytest.mark.parametrize("share", [0.5, 0.8, 0.95])
def test_null_tables_of_mostly_zeros_seldom_give_an_edge(share):
    outcome = measure(Setting("null", 100, 160, spoilers.zeros(share)), seed=2, runs=25)
    assert outcome.fdr <= pcor.MOST_NULL_RUNS


def test_null_series_of_unequal_memory_seldom_give_an_edge():
    outcome = measure(Setting("null", 100, 200, spoilers.serial(None)), seed=2, runs=50)
    assert outcome.fdr <= pcor.MOST_NULL_RUNS


def test_small_null_tables_with_uneven_weights_seldom_give_an_edge():
    outcome = measure(Setting("null", 30, 30, spoilers.arbitrary_weights), seed=2, runs=100)
    assert outcome.fdr <= pcor.MOST_NULL_RUNS


def test_genenet_s_rate_does_not_hold():
    assert measure(Setting("chain", 100, 500), seed=2, runs=1, test="genenet").fdr > 0.25


def test_with_factors_among_few_variables_the_edges_are_those_of_the_exact_test():
    setting = Setting("hub", 400, 20, spoilers.factors(3))
    outcome = measure(setting, seed=4, runs=10)
    assert outcome.fdr <= pcor.ceiling(setting, outcome)
    assert outcome.power > 0.7


def test_dense_modules_are_groups_and_give_no_false_edges():
    outcome = measure(Setting("block", 100, 1000), seed=2, runs=1)
    assert outcome.fdr <= pcor.MOST_FDR
    assert outcome.in_groups >= 0.85


@pytest.fixture(scope="module")
def modules_of_counts():
    return measure(Setting("block", 400, 200, spoilers.counts("genes", 4, 0.4)), seed=2, runs=60)


def test_dense_modules_of_counts_are_groups(modules_of_counts):
    assert modules_of_counts.in_groups > 0.6


def test_the_rate_holds_beside_dense_modules_of_counts(modules_of_counts):
    assert modules_of_counts.fdr <= pcor.MOST_FDR


@pytest.fixture(scope="module")
def hubs_of_taxa():
    return measure(Setting("star", 400, 200, spoilers.counts("taxa", 0, 1.5)), seed=2, runs=20)


def test_the_leaves_of_barely_counted_hubs_are_groups_and_the_rate_holds(hubs_of_taxa):
    assert hubs_of_taxa.fdr <= pcor.MOST_FDR
    assert hubs_of_taxa.in_groups > 0.4


def test_a_fifth_of_the_links_of_counted_hubs_are_edges(hubs_of_taxa):
    assert hubs_of_taxa.power >= 0.2


def test_every_setting_has_a_floor():
    keys = {setting.key for group in spoilers.GROUPS.values() for setting in group}
    assert keys == pcor.recorded()[1].keys()
