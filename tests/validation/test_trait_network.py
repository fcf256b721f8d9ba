"""A seeded slice of the long validation."""

import pytest

from validation.trait_network import (
    COVERAGE,
    MOST_FDR,
    SETTINGS,
    from_genotypes,
    missed_limits,
    simulated,
    summarise,
)
from validation.trait_network_redraws import LEAST_POWER, redrawn


@pytest.fixture(scope="module")
def replicates():
    names = ("chain-0.8", "hubs-0.7", "cliques", "small-world")
    return {name: list(simulated(SETTINGS[name], range(5))) for name in names}


def test_estimates_are_unbiased_and_intervals_cover(replicates):
    scores = summarise(row for rows in replicates.values() for row in rows)
    for name in ("h2", "rg"):
        assert abs(scores[f"{name}_bias"]) < 3 * scores[f"{name}_bias_se"] < 0.03
        assert COVERAGE[0] <= scores[f"{name}_cover"] <= COVERAGE[1]


def test_few_edges_are_false_though_most_significant_rg_are(replicates):
    scores = summarise(row for rows in replicates.values() for row in rows)
    assert scores["fdr"] <= MOST_FDR
    assert scores["rg_fdr"] > 0.5


def test_unrelated_traits_seldom_get_an_edge():
    # At a rate of 0.05, more than 3 of 20 runs would have one with a chance of 0.016.
    assert sum(row["fdr"] for row in simulated(SETTINGS["null"], range(20))) <= 3


def test_power_holds_on_chains_and_doubles_around_hubs(replicates):
    chain, hubs = summarise(replicates["chain-0.8"]), summarise(replicates["hubs-0.7"])
    assert chain["power"] + 2 * chain["power_se"] >= SETTINGS["chain-0.8"].least_power
    assert chain["power"] >= chain["plain_power"]
    assert hubs["power"] + 2 * hubs["power_se"] >= SETTINGS["hubs-0.7"].least_power
    assert hubs["power"] >= 2 * max(hubs["plain_power"], 0.4)


@pytest.mark.parametrize("name", ["dense-6", "opposing-6", "one-factor"])
def test_verdicts_hold_on_dense_traits_opposing_paths_and_a_factor(name):
    scores = summarise(simulated(SETTINGS[name], range(5)))
    assert not {"wrong_signs", "mislabelled", "factors_found"} & {*missed_limits(scores)}
    assert scores["fdr"] <= MOST_FDR + 2 * scores["fdr_se"] and scores["power"] > 0.75


@pytest.mark.parametrize("name", LEAST_POWER)
def test_redraws_of_real_matrices(data, name):
    scores = summarise(redrawn(data / "gwas/covariance", name, range(60)))
    assert not missed_limits(scores, LEAST_POWER[name])


def test_a_missed_limit_is_named():
    scores = {
        "h2_bias": -0.1,
        "rg_bias": 0,
        "h2_cover": 0.95,
        "rg_cover": 1,
        "fdr": 0.08,
        "power": 0.5,
        "plain_power": 0.4,
        "wrong_signs": 0.02,
        "mislabelled": 0.04,
    }
    assert missed_limits(scores, 0.6) == ["h2_bias", "rg_cover", "fdr", "power", "wrong_signs"]
    assert "power" not in missed_limits(scores)
    assert "power" in missed_limits(scores | {"plain_power": 0.6})


def test_gwas_from_real_genotypes(data):
    # The errors of one inverse go together, so false edges come in bursts and few runs say little.
    scores = summarise(from_genotypes(data / "gwas/plink/1000G_eur_chr22.bed", range(40)))
    assert abs(scores["h2_bias"]) < 0.1 and abs(scores["rg_bias"]) < 0.03
    assert scores["fdr"] <= MOST_FDR and scores["power"] > 0.9
