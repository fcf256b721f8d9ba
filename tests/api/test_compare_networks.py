from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid
from unbraid import InputError, compare_networks

LABELS = ["case"] * 120 + ["control"] * 200
QUICK = {"permutations": 39, "threads": 1}


def table_of(x):
    names = [f"v{k}" for k in range(x.shape[1])]
    ids = pl.Series("sample", [f"s{k}" for k in range(len(x))])
    return pl.DataFrame(x, names, orient="row").insert_column(0, ids)


def sheet_of(**columns):
    return pl.DataFrame({"sample": [f"s{k}" for k in range(320)], "group": LABELS, **columns})


def chain(seed=0):
    x = np.random.default_rng(seed).normal(size=(320, 10))
    for k in range(1, 6):
        x[:, k] = 0.7 * (x[:, k - 1] + x[:, k])
    return x


def called(result):
    return set(result.differences.filter(pl.col("q") <= 0.05).select("source", "target").rows())


@pytest.fixture(scope="module")
def rewired():
    x = chain()
    x[:120, 6] += 1.2 * x[:120, 2]
    x[:, 8] += np.where(np.arange(320) < 120, 0.6, -0.6) * x[:, 7]
    return table_of(x)


@pytest.mark.parametrize("method", ["pcor", "deconvolve"])
def test_a_new_link_and_a_turned_one_differ_and_their_echoes_do_not(rewired, method):
    result = compare_networks(rewired, LABELS, method=method, permutations=99)
    assert {pair for pair in called(result) if "v6" in pair} == {("v2", "v6")}
    assert result.differences["target"][:2].sort().to_list() == ["v6", "v8"]
    assert ("v7", "v8") in called(result)
    assert (result.levels, result.p_global) == (["case", "control"], 0.01)
    turned = result.differences.filter(source="v7", target="v8").row(0, named=True)
    assert turned["a"] > 0.3 > -0.3 > turned["b"]
    assert turned["difference"] == turned["a"] - turned["b"]


def test_only_the_seed_changes_the_answer(rewired):
    plain = compare_networks(rewired, LABELS, **QUICK)
    other = compare_networks(rewired[:, ::-1], LABELS, permutations=39, threads=2)
    assert all(plain.tables[name].equals(other.tables[name]) for name in ("differences", "indices"))
    assert not plain.differences.equals(
        compare_networks(rewired, LABELS, seed=1, **QUICK).differences
    )
    turned = compare_networks(rewired, LABELS, levels=["control", "case"], **QUICK)
    assert turned.differences["difference"].to_numpy() == pytest.approx(
        -plain.differences["difference"].to_numpy()
    )
    assert turned.indices["p"].equals(plain.indices["p"])


def test_other_means_and_variances_change_nothing():
    x = chain()
    plain = compare_networks(table_of(x), LABELS, **QUICK)
    x[:120] = np.exp(x[:120]) * np.arange(1, 11) + 5
    moved = compare_networks(table_of(x), LABELS, **QUICK)
    strengths = (
        r.differences.sort("source", "target")["a", "b"].to_numpy() for r in (plain, moved)
    )
    assert next(strengths) == pytest.approx(next(strengths))
    assert min(plain.p_global, moved.p_global) > 0.05


def test_fewer_reads_pass_for_rewiring_only_without_thinning():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(320, 20)).repeat(2, axis=1) + 0.4 * rng.normal(size=(320, 40))
    counts = rng.poisson(np.exp(latent + np.where(np.arange(320) < 120, -1, 2)[:, None]))
    options = {"transform": "log2", **QUICK}
    assert called(compare_networks(table_of(counts), LABELS, thin=False, **options))
    result = compare_networks(table_of(counts), LABELS, **options)
    assert result.p_global > 0.05 and result.summary["reads_kept"][1] < 0.06


def test_a_covariate_may_act_in_one_group_only():
    x, age = chain(), np.random.default_rng(1).normal(size=320)
    x[:120, 8:] += 1.2 * age[:120, None]
    sheet, options = sheet_of(age=age), {"group_column": "group", **QUICK}
    assert called(compare_networks(table_of(x), sheet, **options)) == {("v8", "v9")}
    assert not called(compare_networks(table_of(x), sheet, covariates=sheet, **options))


def test_repeated_samples_are_shuffled_together():
    rng = np.random.default_rng(0)
    x = chain()[:32].repeat(10, axis=0) + 0.3 * rng.normal(size=(320, 10))
    sheet, options = sheet_of(mouse=[f"m{k // 10}" for k in range(320)]), {"group_column": "group"}
    assert called(compare_networks(table_of(x), sheet, subjects="none", **options, **QUICK))
    result = compare_networks(table_of(x), sheet, **options, **QUICK)
    assert result.summary["subjects"] == "mouse" and result.p_global > 0.05


def test_a_few_cages_of_each_group_must_be_accounted_for():
    cages = np.arange(320) // 40
    x = chain() + np.random.default_rng(0).normal(size=(8, 10))[cages]
    sheet = sheet_of(cage=[f"c{k}" for k in cages])
    run = partial(compare_networks, table_of(x), sheet, group_column="group", **QUICK)
    with pytest.raises(InputError, match="its own few values of cage"):
        run()
    assert called(run(subjects="none"))
    assert run(covariates=sheet, covariate_columns=["cage"]).p_global > 0.05


def test_a_hub_of_one_group_shows_in_the_hubs_and_indices():
    x = np.random.default_rng(0).normal(size=(320, 24))
    x[:160, 1:12] += 0.6 * x[:160, :1]
    result = compare_networks(table_of(x), ["a"] * 160 + ["b"] * 160, permutations=99)
    assert result.hubs.filter(pl.col("q") <= 0.05)["node"].to_list() == ["v0"]
    assert result.indices.filter(index="max_degree")["p"].item() <= 0.05


@pytest.mark.parametrize("options", [{}, {"method": "gs", "measure": "clr"}, {"top": 4}])
def test_the_report_is_drawn_and_redrawn(rewired, tmp_path, options):
    compare_networks(rewired, LABELS, **options, **QUICK).save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "case (120 samples) and control (200)" in page
    assert unbraid.load(tmp_path / "out").plot("network").axes


def test_networks_without_edges_have_a_report(tmp_path):
    result = compare_networks(table_of(chain()[:, 6:]), LABELS, **QUICK)
    result.save(tmp_path / "out")
    assert result.edges.is_empty() and len(result.differences) == 6


def test_a_variable_that_is_constant_in_one_group_is_dropped():
    x = chain()
    x[:120, 9] = 0.1
    result = compare_networks(table_of(x), LABELS, **QUICK)
    assert result.summary["dropped"][-1]["names"] == ["v9"] and len(result.differences) == 36


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 320, {}, "group"),
        (list("abcd") * 80, {}, "--levels"),
        (["a"] * 316 + ["b"] * 4, {}, "b has 4 samples"),
        (LABELS, {"levels": "case"}, "two different groups"),
        (LABELS, {"permutations": 9}, "no p-value below 0.05"),
        (LABELS, {"cutoff": 0.5}, "--method deconvolve"),
        (LABELS, {"method": "deconvolve", "cutoff": 0.99}, "keeps no pair"),
        (LABELS, {"measure": "mi"}, "--method deconvolve"),
        (LABELS, {"method": "nd", "shrinkage": 0}, "--method pcor"),
        (LABELS, {"local_fdr": 0.2}, "needs --test genenet"),
        (LABELS, {"method": "nd", "measure": "mi", "weights": [1] * 320}, "whole samples"),
        (LABELS, {"method": "nd", "regulators": ["v1"], "cutoff": "rmt"}, "undirected"),
        (LABELS, {"time": range(320)}, "several series"),
        (LABELS, {"time": np.arange(320) % 120}, "several series"),
        (sheet_of(), {"group_column": 1}, "--group-column"),
        (LABELS, {"subjects": "cage"}, "--subjects"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(InputError, match=message):
        compare_networks(table_of(chain()), labels, **options)


def pairs_of(edges):
    return {frozenset(pair) for pair in edges.select("source", "target").rows()}


def test_each_group_has_the_edges_that_pcor_gives_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(320, 30)) + rng.normal(size=(320, 1))
    x[:, :10] += 3 * chain()
    result = compare_networks(table_of(x), LABELS, bootstrap=4, **QUICK)
    for level, rows, side in (("case", slice(120), "a"), ("control", slice(120, None), "b")):
        own = result.edges.filter(pl.col("edge_in").is_in([level, "both"]))
        alone = unbraid.partial_correlation(table_of(x[rows]), threads=1).edges
        assert pairs_of(own) == pairs_of(alone) != set()
        stability = f"stability_{side}"
        assert own[stability].mean() > 0.5 > 0.05 > result.differences[stability].mean()


def modules():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(320, 24)) + rng.normal(size=(320, 6)).repeat(4, axis=1)
    x[:, :10] += 2 * chain()
    return x


def check_networks(result, alone, strength):
    """The edges of each group are its own, and the indices and hubs count just those."""
    for side, rows in (("a", slice(120)), ("b", slice(120, None))):
        own = result.edges.drop_nulls(f"weight_{side}")
        expected = alone(table_of(modules()[rows])).edges.sort(pl.col(strength).abs())
        weights = [
            {frozenset(ends): value for *ends, value in edges["source", "target", name].rows()}
            for edges, name in ((own, f"weight_{side}"), (expected, strength))
        ]
        assert weights[0] == pytest.approx(weights[1], abs=1e-3)
        assert result.indices.filter(index="edges")[side].item() == len(own) > 0
        assert result.hubs[side].sum() == 2 * len(own)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 9},
        {"test": "genenet"},
        {"test": "genenet", "shrinkage": 0.5, "local_fdr": 0.2},
        {"test": "genenet", "shrinkage": "cv", "top": 9},
    ],
)
def test_the_options_of_pcor_build_the_networks(options):
    result = compare_networks(table_of(modules()), LABELS, permutations=19, threads=1, **options)
    alone = partial(unbraid.partial_correlation, threads=1, **options)
    check_networks(result, alone, "pcor" if "test" in options else "r")


def test_shrinkage_adds_each_groups_own_estimate():
    x = chain()
    result = compare_networks(table_of(x), LABELS, shrinkage=0.3, permutations=19)
    shrunk = unbraid.shrink(table_of(x[:120]), shrinkage=0.3).partial_correlation()
    listed = result.differences.sort("source", "target")["pcor_a"].to_numpy()
    assert listed == pytest.approx(shrunk[np.triu_indices(10, 1)])


@pytest.mark.parametrize(
    ("method", "measure", "cut", "regulators"),
    [
        ("idirect", "pearson", {}, None),
        ("onestep", "spearman", {"top": 30}, None),
        ("nd", "pearson", {}, None),
        ("gs", "spearman", {"cutoff": 0.3}, None),
        ("ensemble", "pearson", {}, None),
        ("idirect", "mi", {"cutoff": 0.15}, None),
        ("nd", "context-likelihood", {"top": 20}, None),
        ("idirect", "pearson", {"cutoff": 0.3}, ["v3", "v4", "v20"]),
        ("nd", "mi", {"all_pairs": True}, ["v3", "v4", "v20"]),
    ],
)
def test_the_options_of_associate_and_deconvolve_build_the_networks(
    method, measure, cut, regulators, tmp_path
):
    how = {"measure": measure, "regulators": regulators, "threads": 1}
    table = table_of(modules())
    result = compare_networks(table, LABELS, method=method, permutations=19, **how, **cut)
    check_networks(
        result,
        lambda own: unbraid.deconvolve(unbraid.associate(own, **how), method=method, **cut),
        "direct",
    )
    assert not regulators or set(result.differences["source"]) == set(regulators)
    assert result.differences["q"].null_count() == 0


def test_mutual_information_sees_a_link_that_no_correlation_does():
    x = chain()
    x[:120, 7] = x[:120, 6] ** 2 + 0.3 * x[:120, 7]
    result = compare_networks(table_of(x), LABELS, method="deconvolve", measure="mi", **QUICK)
    assert called(result) == {("v6", "v7")}


def test_time_series_are_shuffled_whole_and_their_drift_is_no_difference():
    steps = np.random.default_rng(0).normal(size=(40, 8, 10))
    steps[:15, :, 1] += 2 * steps[:15, :, 0]
    table = table_of(steps.cumsum(axis=1).reshape(320, 10))
    sheet = sheet_of(mouse=[f"m{k // 8}" for k in range(320)])
    result = compare_networks(table, sheet, group_column="group", time=np.arange(320) % 8, **QUICK)
    assert called(result) == {("v0", "v1")}


def test_replicates_are_shuffled_within_their_time():
    rng, time = np.random.default_rng(0), np.arange(320) % 10
    x = chain() + 2 * rng.normal(size=(10, 10))[time]
    x[:120, 7] += x[:120, 6] - x[:120, 6].reshape(12, 10).mean(axis=0)[time[:120]]
    assert called(compare_networks(table_of(x), LABELS, time=time, **QUICK)) == {("v6", "v7")}


@pytest.mark.parametrize("flag", ["--n=50", "--weight=w", "--directed", "--directions"])
def test_options_of_other_commands_that_cannot_apply_say_why(cli, flag):
    refusal = cli("compare", "table.tsv", "--groups", "sheet.tsv", flag).refusal()
    assert "does not go with compare: " in refusal


def test_a_hub_with_gaps_keeps_its_leaves_and_does_not_link_them():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 16))
    x[:300, 1:6] += 1.5 * x[:300, :1]
    x[rng.random(600) < 0.3, 0] = np.nan
    result = compare_networks(table_of(x), ["a"] * 300 + ["b"] * 300, **QUICK)
    assert called(result) == {("v0", f"v{leaf}") for leaf in range(1, 6)}
    assert result.hubs.row(0)[:3] == ("v0", 5, 0)


def test_labels_may_be_the_values_of_a_pandas_column(rewired):
    labels, quick = [None, *LABELS[1:]], {"permutations": 19, "threads": 1}
    expected = compare_networks(rewired[:, :4], labels, **quick).differences
    for values in pd.Categorical(labels), pd.array(labels, "string"):
        assert compare_networks(rewired[:, :4], values, **quick).differences.equals(expected)


def test_no_group_may_be_named_as_shared_edges_are(rewired):
    with pytest.raises(InputError, match="rename that group"):
        compare_networks(rewired, ["both"] * 120 + ["one"] * 200, **QUICK)
