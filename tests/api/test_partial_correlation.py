import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer

import unbraid
from unbraid.simulate.graphs import FAMILIES

TESTS = ("neighbourhood", "genenet")


def sample(family, n, p, seed=0):
    rng = np.random.default_rng(seed)
    return FAMILIES[family](p, rng).sample(n, rng)


def analyse(x, columns=None, **options):
    columns = range(x.shape[1]) if columns is None else columns
    table = pl.DataFrame(x, schema=[f"v{k}" for k in columns], orient="row")
    return unbraid.partial_correlation(table, samples="rows", **options)


def by_pair(table, *columns):
    rows = table.select("source", "target", *columns).rows()
    return {frozenset(row[:2]): row[2:] for row in rows}


def assert_same_edges(one, other):
    one, other = (by_pair(network.edges, "pcor", "p", "q") for network in (one, other))
    assert one.keys() == other.keys()
    assert len(one) > 20
    np.testing.assert_allclose([other[pair] for pair in one], list(one.values()), rtol=1e-6)


def with_factors(x):
    rng = np.random.default_rng(1)
    return x + rng.standard_normal((len(x), 2)) @ rng.normal(0, 0.5, (2, x.shape[1]))


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (sample("cluster", 300, 60), {}),
        (sample("chain", 80, 60), {"test": "genenet"}),
        (with_factors(sample("chain", 150, 50)), {}),
        (with_factors(sample("chain", 80, 600)), {}),
        (1.0 * (sample("chain", 150, 80) > 0.8), {"transform": "none"}),
        (np.exp(sample("chain", 150, 30)), {"transform": "clr"}),
        (sample("chain", 100, 50), {"time": np.arange(100) // 2}),
        (np.where(sample("null", 150, 50, 1) > 1.3, np.nan, sample("chain", 150, 50)), {}),
        (sample("chain", 100, 50), {"weights": np.linspace(1, 3, 100)}),
    ],
    ids=["clusters", "genenet", "factors", "wide", "ties", "log ratios", "time", "gaps", "weights"],
)
def test_the_order_of_samples_and_variables_and_the_threads_change_nothing(x, options):
    rows, columns = map(np.random.default_rng(0).permutation, x.shape)
    moved = {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in options.items()}
    assert_same_edges(
        analyse(x, threads=1, **options), analyse(x[rows][:, columns], columns, threads=2, **moved)
    )


@pytest.mark.parametrize("test", TESTS)
def test_the_scale_of_a_column_changes_nothing(test):
    x = sample("chain", 80, 60)
    assert_same_edges(analyse(x, test=test), analyse(x * np.geomspace(1e-9, 1e9, 60), test=test))


@pytest.mark.parametrize("test", TESTS)
def test_edges_top_and_candidates_are_parts_of_the_list_of_all_pairs(test):
    x = sample("hub", 200, 40)
    everything = analyse(x, test=test, all_pairs=True).edges
    assert len(everything) == 780
    assert everything["pcor" if test == "genenet" else "r"].abs().is_sorted(descending=True)
    network, top = analyse(x, test=test, fdr=0.1), analyse(x, test=test, top=7)
    for found, expected in [
        (network.edges, everything.filter(pl.col("q") < 0.1)),
        (top.edges, everything[:7]),
    ]:
        assert found["source", "target"].equals(expected["source", "target"])
        np.testing.assert_allclose(found["pcor", "cor", "q"], expected["pcor", "cor", "q"])
    left_out = everything.filter(pl.col("q") >= 0.1)["p"].sort()
    np.testing.assert_allclose(network.candidates["p"], left_out[:200])
    first, second = (int(name[1:]) for name in everything.row(0)[:2])
    assert everything["cor"][0] == pytest.approx(np.corrcoef(x.T)[first, second])


def test_indirect_pairs_name_the_variable_between_them():
    network = analyse(sample("chain", 500, 30))
    via = by_pair(network.indirect, "via")
    assert not via.keys() & by_pair(network.edges).keys()
    steps = [via.get(frozenset([f"v{k - 1}", f"v{k + 1}"])) == (f"v{k}",) for k in range(1, 29)]
    assert sum(steps) >= 24


def test_without_edges_no_pair_is_called_indirect():
    network = analyse(sample("chain", 200, 30), fdr=1e-300, test="genenet")
    assert network.edges.is_empty()
    assert network.indirect.is_empty()
    assert len(network.undecided) > 40


def test_the_interval_of_r_covers_the_true_partial_correlation():
    graph = FAMILIES["chain"](100, np.random.default_rng(0))
    edges = analyse(graph.sample(1000, np.random.default_rng(1))).edges[:99]
    first, second = (edges[end].str.slice(1).cast(int).to_numpy() for end in ("source", "target"))
    truth = graph.partial_correlation()[first, second]
    assert (
        np.mean((edges["r_low"].to_numpy() < truth) & (truth < edges["r_high"].to_numpy())) > 0.88
    )


def test_few_samples_are_explained_and_the_strongest_pairs_still_shown():
    x = sample("chain", 10, 100)
    network = analyse(x)
    assert network.edges.is_empty()
    assert "10 samples" in network.why_few
    assert len(network.candidates) == 200
    assert network.candidates["p"].max() < 0.2


def test_hidden_factors_are_counted_and_hubs_are_not():
    assert analyse(with_factors(sample("hub", 200, 60))).n_factors == 2
    assert analyse(with_factors(sample("hub", 100, 400))).n_factors == 2
    assert analyse(sample("star", 100, 400)).n_factors == 0


@pytest.mark.parametrize(
    "correlations",
    [0.7 ** np.abs(np.arange(4) - np.arange(4)[:, None]), np.kron(np.eye(2), [[1, 0.8], [0.8, 1]])],
    ids=["chain", "two pairs"],
)
def test_links_among_four_variables_are_no_hidden_factor(correlations):
    matrix = pl.DataFrame(correlations, list("abcd"))
    assert unbraid.partial_correlation(matrix, n=500).n_factors == 0


def test_shares_of_few_parts_give_their_strong_links_with_a_warning():
    network = analyse(np.exp(sample("chain", 300, 10)), transform="clr")
    assert len(network.edges) >= 5
    assert by_pair(network.edges).keys() <= {frozenset([f"v{k}", f"v{k + 1}"]) for k in range(9)}
    assert "shares of only 10 parts" in json.dumps(network.summary)


def test_a_value_too_vast_to_square_is_refused():
    x = sample("chain", 100, 6)
    x[0, 2] = 1e300
    with pytest.raises(unbraid.InputError, match="variance overflows"):
        analyse(x)


@pytest.mark.parametrize("p", [2, 3, 6, 12])
def test_small_tables_work(p):
    edges = analyse(sample("chain", 300, p), fdr=0.001).edges
    assert by_pair(edges).keys() == {frozenset([f"v{k}", f"v{k + 1}"]) for k in range(p - 1)}


def test_copies_of_a_variable_are_linked_and_each_keeps_its_edges():
    x = sample("chain", 300, 4)
    edges = analyse(np.column_stack([x, x[:, 1], -2 * x[:, 1]]), fdr=0.001).edges
    links = ["01", "04", "05", "12", "24", "25", "14", "15", "45", "23"]
    assert by_pair(edges).keys() == {frozenset([f"v{i}", f"v{j}"]) for i, j in links}


def test_the_leaves_of_a_hub_seen_with_noise_are_not_a_module():
    rng = np.random.default_rng(0)
    spreads = np.tile([0.3, *[1.3] * 9], 10)
    x = rng.standard_normal((400, 10)).repeat(10, axis=1) + rng.normal(0, spreads, (400, 100))
    edges = analyse(x).edges
    assert set(edges["evidence"]) == {"pair"}
    assert 90 <= len(edges) < 110


def test_the_leaves_of_a_missing_hub_are_a_group_and_no_edges():
    network = analyse(np.delete(sample("star", 400, 100), 0, axis=1))
    assert set(network.groups["node"]) == {f"v{k}" for k in range(24)}
    assert network.groups["loading"].mean() == pytest.approx(0.7, abs=0.05)
    assert not any(pair <= set(network.groups["node"]) for pair in by_pair(network.edges))
    assert "group 1" in network.indirect["via"]


@pytest.mark.parametrize("n_others", [0, 9, 10, 11, 200])
def test_a_group_does_not_depend_on_the_number_of_variables(n_others):
    network = analyse(
        np.column_stack([sample("block", 300, 10), sample("null", 300, 200, 1)])[:, : 10 + n_others]
    )
    assert set(network.groups["node"]) == {f"v{k}" for k in range(10)}
    assert network.edges.is_empty()


def test_near_copies_do_not_erase_each_others_links():
    x = sample("chain", 200, 20)
    probes = x.repeat(2, axis=1) + np.random.default_rng(1).normal(0, 0.15, (200, 40))
    genes = {
        frozenset(int(name[1:]) // 2 for name in pair) for pair in by_pair(analyse(probes).edges)
    }
    truth = {frozenset([k, k + 1]) for k in range(19)} | {frozenset([k]) for k in range(20)}
    assert genes >= truth
    assert len(genes - truth) <= 4


@pytest.mark.parametrize("n_probes", [2, 3])
def test_a_hub_with_several_probes_keeps_its_leaves(n_probes):
    rng = np.random.default_rng(0)
    spreads = np.tile([*[0.2] * n_probes, *[0.75] * (12 - n_probes)], 8)
    x = rng.standard_normal((1000, 8)).repeat(12, axis=1) + rng.normal(0, spreads, (1000, 96))
    ends = [sorted(int(name[1:]) for name in pair) for pair in by_pair(analyse(x).edges)]
    linked = {leaf for hub, leaf in ends if hub % 12 < n_probes and hub // 12 == leaf // 12}
    assert linked >= {k for k in range(96) if k % 12 >= n_probes}
    assert sum(first % 12 >= n_probes for first, _ in ends) <= 5


def test_a_pair_that_is_left_to_a_closer_copy_has_no_invented_interval():
    x = sample("chain", 200, 10)
    probes = x.repeat(2, axis=1) + np.random.default_rng(1).normal(0, 0.15, (200, 20))
    pairs = analyse(probes, all_pairs=True).edges
    assert "untested" in pairs["evidence"]
    assert pairs.filter(evidence="pair", r=0).is_empty()


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_gaps_do_not_link_the_leaves_of_a_hub(share):
    rng = np.random.default_rng(0)
    x = 0.8 * rng.standard_normal((2000, 5)).repeat(10, axis=1)
    x += rng.normal(0, np.tile([0, *[0.6] * 9], 5), x.shape)
    x[rng.random(x.shape) < share] = np.nan
    edges = analyse(x).edges
    truth = {frozenset([f"v{k - k % 10}", f"v{k}"]) for k in range(50) if k % 10}
    assert by_pair(edges).keys() >= truth
    assert len(edges) <= 50
    assert edges["cor"][:45].mean() == pytest.approx(0.8, abs=0.02)


def test_a_correlation_matrix_gives_the_network_of_its_samples():
    x = sample("chain", 500, 8)
    matrix = pl.DataFrame(np.corrcoef(x.T), [f"v{k}" for k in range(8)])
    ours, theirs = (
        by_pair(unbraid.partial_correlation(matrix, n=500).edges, "r"),
        by_pair(analyse(x).edges, "r"),
    )
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[pair] for pair in theirs], list(theirs.values()), atol=0.03)


def test_strong_edges_are_stable_and_near_misses_are_not():
    network = analyse(sample("chain", 200, 12), bootstrap=10)
    assert network.edges["stability"][:11].min() == 1
    assert network.candidates["stability"].mean() < 0.1


def test_a_wild_sample_is_named_and_does_not_turn_an_edge_round():
    x = sample("chain", 100, 2)
    x[7] = 15, -15
    network = unbraid.partial_correlation(
        pl.DataFrame({"sample": [f"s{k}" for k in range(100)], "a": x[:, 0], "b": x[:, 1]})
    )
    assert network.edges["pcor"][0] <= 0 < network.edges["r"][0]
    assert network.summary["network"]["weight"] == "r"
    assert "extreme value in s7" in json.dumps(network.summary)


def test_a_shrinkage_of_1_is_said_to_leave_nothing_to_rank():
    network = analyse(sample("chain", 50, 5), shrinkage=1, top=2)
    assert network.edges["pcor"].to_list() == [0, 0]
    assert "every pcor is 0" in json.dumps(network.summary)


def test_a_dense_real_network_is_not_taken_for_dependent_samples():
    network = analyse(load_breast_cancer().data)
    radius_and_area = frozenset(["v0", "v3"])
    assert radius_and_area in by_pair(network.edges)
    assert network.inflation < 2


def test_a_covariate_is_taken_out_of_the_weights_and_the_test():
    x, batch = sample("null", 100, 4), np.arange(100) % 2 * 1.0
    x[:, :2] += 2 * batch[:, None]
    assert analyse(x).edges["source", "target"].rows() == [("v0", "v1")]
    adjusted = analyse(x, covariates=batch[:, None])
    assert adjusted.edges.is_empty()
    assert adjusted.candidates["pcor"].abs().max() < 0.2


@given(st.integers(0, 999), st.integers(3, 25), st.integers(2, 25), st.sampled_from(TESTS))
def test_odd_tables_give_valid_rates_or_a_refusal(seed, n, p, test):
    rng = np.random.default_rng(seed)
    x = rng.integers(-1, rng.choice([1, 3, 1000]), (n, p)) * 1.0
    x = x[:, rng.integers(p, size=p)] if seed % 2 else x
    options = [{}, {"time": rng.integers(0, 4, n)}, {"weights": rng.random(n)}][seed % 3]
    try:
        edges = analyse(x, test=test, all_pairs=True, directions=True, **options).edges
    except unbraid.InputError as error:
        assert "\n" not in str(error)
        return
    assert (
        edges.select(pl.col("p", "q", "q_direction").is_between(0, 1).all()).row(0) == (True,) * 3
    )
    assert (edges["pcor"].abs() <= 1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 0}, "--fdr"),
        ({"fdr": float("nan")}, "--fdr"),
        ({"fdr": "0.1"}, "--fdr"),
        ({"top": 0}, "--top"),
        ({"top": 2.5}, "--top"),
        ({"top": 3, "all_pairs": True}, "only one"),
        ({"test": "t"}, "genenet"),
        ({"local_fdr": 0.2}, "--test genenet"),
        ({"bootstrap": 0}, "--bootstrap"),
        ({"bootstrap": 5, "test": "genenet"}, "leave out"),
        ({"shrinkage": 1.5}, "--shrinkage"),
        ({"shrinkage": "auto"}, "--shrinkage"),
        ({"shrinkage": 0}, "no inverse"),
        ({"weights": np.ones(10), "time": np.arange(10)}, "not both"),
        ({"weights": np.r_[1e12, np.ones(9)]}, "all the weight"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(unbraid.InputError, match=message):
        analyse(sample("chain", 10, 20), **options)


@pytest.mark.parametrize("name", ["arth800", "ecoli", "khan2001"])
def test_real_tables_give_the_stored_partial_correlations(data, name):
    folder = data / "expression"
    stored = json.loads((folder / "expected" / f"{name}_static.json").read_text())
    top = pl.read_csv(folder / "expected" / f"{name}_static_top.tsv.gz", separator="\t")
    network = unbraid.partial_correlation(folder / f"{name}.tsv.gz", top=300, test="genenet")
    assert network.shrinkage == pytest.approx(stored["lambda"], abs=1e-10)
    assert network.edges["source"].to_list() == network.variables["node"][top["i"]].to_list()
    np.testing.assert_allclose(network.edges["pcor"], top["pcor"], rtol=0, atol=1e-10)


def test_the_users_own_variance_column_is_kept():
    nodes = pl.DataFrame({"gene": ["v0", "v1", "v2"], "variance": [7, 8, 9]})
    variables = analyse(sample("chain", 30, 3), nodes=nodes).variables
    assert variables["variance_given"].to_list() == [7, 8, 9]
    assert (variables["partial_variance"] < variables["variance"]).all()
