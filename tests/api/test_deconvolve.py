import numpy as np
import polars as pl
import pytest

from unbraid import InputError, deconvolve
from unbraid.deconvolution import spectral
from unbraid.network.edges import split_names
from unbraid.simulate.networks import simulate_network

SIMULATED = simulate_network(60)


def edge_list(*rows):
    return pl.DataFrame(rows, ["source", "target", "weight"], orient="row")


def test_the_triangle_keeps_its_signs():
    result = deconvolve(edge_list(("a", "b", -0.7), ("b", "c", 0.7), ("a", "c", -0.5)))
    expected = [-0.696345122, -0.055394031, 0.696345122]
    assert sorted(result.edges["direct"]) == pytest.approx(expected, abs=1e-9)
    assert (result.method, result.converged) == ("idirect", True)


def test_every_pair_is_ranked_and_only_kept_ones_get_a_verdict():
    result = deconvolve(SIMULATED.network)
    kept, rest = result.ranking[:180], result.ranking[180:]
    assert len(result.ranking) == len(SIMULATED.network) == result.n_pairs
    assert kept["observed"].abs().min() >= rest["observed"].abs().max()
    assert kept["direct"].abs().is_sorted(descending=True)
    assert rest["observed"].abs().is_sorted(descending=True)
    assert rest.select("direct", "status").unique().rows() == [(None, "not assessed")]
    assert result.edges.equals(kept.filter(pl.col("direct") != 0).drop("status"))
    lowered = kept.filter(pl.col("direct").abs() < pl.col("observed").abs())
    assert {*result.indirect["source", "target"].rows()} == {*lowered["source", "target"].rows()}
    assert all(result.indirect["via"])
    assert result.indirect["status"].is_sorted()


@pytest.mark.parametrize("method", ["idirect", "onestep", "nd", "gs", "ensemble"])
def test_every_method_finds_more_true_pairs_than_the_input(method):
    truth = set(SIMULATED.truth.rows())

    def found(ranking):
        return len(truth & set(ranking["source", "target"].head(len(truth)).rows()))

    plain = SIMULATED.network.sort(pl.col("weight").abs(), descending=True)
    assert found(deconvolve(SIMULATED.network, method=method).ranking) > found(plain)


@pytest.mark.parametrize("method", ["nd", "gs", "ensemble"])
def test_scores_rank_every_pair_and_the_best_are_the_edges(method):
    result = deconvolve(SIMULATED.network, method=method, top=50)
    assert result.ranking["direct"].abs().is_sorted(descending=True)
    assert result.edges.equals(result.ranking.head(50).drop("status"))
    assert result.indirect["status"].unique().to_list() == ["demoted"]


def test_the_sources_of_a_directed_network_are_its_regulators():
    matrix = np.random.default_rng(0).random((12, 12))
    regulators = [3, 7, 8, 10]
    others = [k for k in range(12) if k not in regulators]
    matrix[others] = 0
    order = regulators + others
    expected = spectral.regulatory_deconvolution(matrix[regulators][:, order])
    ranking = deconvolve(matrix, method="nd", directed=True).ranking
    for source, target, direct in ranking.select("source", "target", "direct").iter_rows():
        place = order.index(int(source) - 1), order.index(int(target) - 1)
        assert direct == pytest.approx(expected[place], abs=1e-12)


@pytest.mark.parametrize("stray", [("x", "y", 1.0), ("x", "y", -1 - 2e-16), ("n1", "n1", 40.0)])
def test_one_stray_weight_leaves_the_rest_as_it_was(stray):
    clean = deconvolve(SIMULATED.network, cutoff=0.3)
    result = deconvolve(pl.concat([SIMULATED.network, edge_list(stray)]), cutoff=0.3)
    rest = result.edges.filter(pl.col("source") != "x")
    np.testing.assert_allclose(rest["direct"], clean.edges["direct"], atol=1e-9)
    assert ("x with y" in " ".join(result.notes)) == (stray[0] == "x")


def test_the_default_cut_keeps_every_pair_that_ties_with_the_last():
    network = SIMULATED.network.with_columns(pl.col("weight").round(1))
    sizes = network["weight"].abs().sort(descending=True)
    result = deconvolve(network)
    assert result.n_kept == (sizes >= sizes[179]).sum() > 180
    assert not result.warnings


def test_a_clique_of_ones_does_not_crowd_out_the_rest():
    clique = edge_list(*((f"x{i}", f"x{j}", 1.0) for i in range(40) for j in range(i)))
    result = deconvolve(pl.concat([SIMULATED.network, clique]))
    in_clique = pl.col("source").str.starts_with("x")
    assert result.edges.filter(in_clique)["direct"].to_list() == pytest.approx([1] * 780)
    # Of the 300 pairs due to 100 nodes, the clique takes a third.
    alone = deconvolve(SIMULATED.network, top=200).edges
    np.testing.assert_allclose(
        result.edges.filter(~in_clique)["direct"], alone["direct"], atol=1e-9
    )


def test_weights_above_one_are_scaled_and_the_cutoff_is_in_their_units():
    unit = SIMULATED.network.with_columns(pl.col("weight") / pl.col("weight").abs().max())
    result = deconvolve(unit.with_columns(pl.col("weight") * 5), cutoff=2)
    expected = deconvolve(unit.with_columns(pl.col("weight") * 0.99), cutoff=0.4 * 0.99)
    np.testing.assert_allclose(result.edges["direct"], expected.edges["direct"], atol=1e-9)
    assert result.edges["observed"].abs().max() == pytest.approx(5)
    assert result.scale == pytest.approx(0.198)
    assert "multiplied by 0.198" in " ".join(result.notes)


def test_a_cut_among_ties_keeps_the_first_by_name_and_says_so():
    result = deconvolve(edge_list(("x", "y", 0.5), ("a", "b", -0.5), ("c", "d", 0.9)), top=2)
    assert result.edges["source"].to_list() == ["c", "a"]
    assert "2 pairs of equal weight" in result.warnings[0]


def test_a_carrier_with_a_comma_stays_one_name():
    result = deconvolve(edge_list(("a", "1,3-diol", 0.9), ("1,3-diol", "b", 0.9), ("a", "b", 0.5)))
    assert split_names(result.indirect["via"].item()) == ["1,3-diol"]


@pytest.mark.parametrize(
    "options",
    [
        *({"method": "best"}, {"top": 0}, {"top": 2.5}, {"top": 3, "all_pairs": True}),
        *({"cutoff": -1}, {"cutoff": "high"}, {"cutoff": float("nan")}, {"cutoff": 0.99}),
        *({"cutoff": "rmt", "directed": True}, {"weight": "rho"}, {"weight": 3}, {"threads": 0}),
        {"directed": "no"},
    ],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        deconvolve(SIMULATED.network, **options)
