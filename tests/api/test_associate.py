from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata, spearmanr
from sklearn.metrics import mutual_info_score

import unbraid
from unbraid.errors import InputError
from unbraid.network import association_edges, information
from unbraid.simulate.graphs import pathway


def table(n=70, p=14):
    rng = np.random.default_rng(p)
    return pd.DataFrame(pathway(p, rng).sample(n, rng).round(1)).add_prefix("g")


def by_pair(network):
    return {frozenset(row[:2]): row[2] for row in network.edges.iter_rows()}


def slow_information(x):
    n, p = x.shape
    bins = np.floor((rankdata(x, axis=0) - 0.5) * round(n ** (1 / 3)) / n).astype(int)
    matrix = np.full((p, p), np.nan)
    for i, j in combinations(range(p), 2):
        matrix[i, j] = matrix[j, i] = mutual_info_score(bins[:, i], bins[:, j])
    return matrix


def slow_context(x):
    matrix = slow_information(x)
    z = ((matrix - np.nanmean(matrix, axis=0)) / np.nanstd(matrix, axis=0)).clip(0)
    return np.hypot(z, z.T)


SLOW = {
    "pearson": lambda x: np.corrcoef(x.T),
    "spearman": lambda x: spearmanr(x).statistic,
    "mi": slow_information,
    "context-likelihood": slow_context,
}


@pytest.mark.parametrize("n", [70, 300])
@pytest.mark.parametrize("measure", SLOW)
def test_measures_match_their_definitions(measure, n):
    frame = table(n)
    edges = unbraid.associate(frame, measure=measure).edges
    first, second = (edges[end].str.slice(1).cast(int) for end in ("source", "target"))
    assert len(edges) == 14 * 13 // 2
    assert edges["weight"].abs().is_sorted(descending=True)
    assert_allclose(edges["weight"], SLOW[measure](frame.to_numpy())[first, second], atol=1e-9)


@pytest.mark.parametrize("measure", SLOW)
def test_order_scale_threads_and_tiles_change_nothing(measure, monkeypatch):
    frame = table(p=150)
    expected = unbraid.associate(frame, measure=measure, threads=1)
    monkeypatch.setattr(information, "_BAND", 37)
    monkeypatch.setattr(information, "_INDICATORS_IN_A_TILE", 1)
    shuffled = (frame * np.geomspace(1e-9, 1e9, 150)).iloc[::-1, ::-1]
    found = by_pair(unbraid.associate(shuffled, measure=measure, threads=2))
    assert_allclose(
        [found[pair] for pair in by_pair(expected)], expected.edges["weight"], atol=1e-9
    )
    top = unbraid.associate(frame, measure=measure, top=90).edges
    assert_allclose(top["weight"].abs(), expected.edges["weight"].abs()[:90], atol=1e-9)


@pytest.mark.parametrize("measure", ["pearson", "context-likelihood"])
def test_regulators_point_at_every_other_variable(measure):
    network = unbraid.associate(table(), measure=measure, regulators=["g9", "g3", "absent"])
    undirected = by_pair(unbraid.associate(table(), measure=measure))
    rows = network.edges.rows()
    assert {row[:2] for row in rows} == {
        (source, f"g{k}") for source in ("g3", "g9") for k in range(14) if f"g{k}" != source
    }
    assert_allclose([row[2] for row in rows], [undirected[frozenset(row[:2])] for row in rows])
    assert network.summary["network"]["directed"]
    assert network.summary["dropped"][0]["names"] == ["absent"]


@pytest.mark.parametrize(
    "text", ["gene 1\nb,c\n", 'TF,family\n"b,c",x\nGENE 1,y\n', "gene 1\tb,c", '"gene 1"\n"b,c"\n']
)
def test_regulators_as_people_list_them(tmp_path, text):
    (tmp_path / "list").write_text(text)
    frame = table(p=3).set_axis(["gene 1", "gene", "b,c"], axis=1)
    network = unbraid.associate(frame, regulators=tmp_path / "list")
    assert set(network.edges["source"]) == {"gene 1", "b,c"}


def test_covariates_give_partial_correlations():
    frame = table(p=3)
    found = unbraid.associate(frame[["g0", "g1"]], covariates=frame[["g2"]]).edges["weight"][0]
    inverse = np.linalg.inv(frame.cov())
    assert found == pytest.approx(-inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1]))


@pytest.mark.parametrize("regulators", [None, [f"g{k}" for k in range(0, 120, 3)]])
@pytest.mark.parametrize("measure", ["pearson", "mi"])
def test_the_default_list_deconvolves_as_all_pairs_would(measure, regulators, monkeypatch):
    monkeypatch.setattr(association_edges, "DEFAULT_PAIRS", 1)
    short, whole = (
        unbraid.associate(table(200, 120), measure=measure, regulators=regulators, all_pairs=every)
        for every in (False, True)
    )
    assert len(short.edges) < len(whole.edges) * 0.7
    found, expected = (by_pair(unbraid.deconvolve(network, top=360)) for network in (short, whole))
    assert found == pytest.approx(expected, abs=1e-8)


def test_clr_is_named_apart_from_the_log_ratio():
    network = unbraid.associate(table(), measure="clr")
    assert (network.measure, network.transform) == ("context-likelihood", "none")


@pytest.mark.parametrize(
    "options",
    [{"measure": "kendall"}, {"top": 0}, {"top": 3, "all_pairs": True}, {"regulators": ["x"]}],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        unbraid.associate(table(), **options)


@pytest.mark.parametrize("measure", ["pearson", "spearman", "mi", "clr"])
def test_stored_accuracy_on_dream4(data, measure):
    folder = data / "association"
    stored = pl.read_csv(folder / "expected" / "accuracy" / "from_expression.tsv", separator="\t")
    network = unbraid.associate(folder / "dream4" / "net1_expression.tsv.gz", measure=measure)
    gold = folder / "dream4" / "net1_gold.tsv.gz"
    scores = unbraid.score(network, gold, directed=True, all_pairs=True, n_random=2).scores
    expected = stored.filter(data="dream4_1", measure=measure, method="none")["aupr"].item()
    assert scores["aupr"].item() == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("regulators", [None, ["g3", "g11", "g20"]])
@pytest.mark.parametrize("measure", SLOW)
def test_the_order_of_the_table_settles_no_tie_at_the_top(measure, regulators):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(8, 60)) - 1.5).add_prefix("g")
    shuffled = frame.iloc[rng.permutation(8), rng.permutation(60)]
    for top in (10, 40, 150):
        first, second = (
            by_pair(unbraid.associate(rows, measure=measure, regulators=regulators, top=top))
            for rows in (frame, shuffled)
        )
        assert list(first.items()) == list(second.items())


@pytest.mark.parametrize("measure", ["pearson", "spearman", "mi"])
def test_gaps_do_not_weaken_an_association(measure):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3000, 4)).cumsum(axis=1)
    gappy = np.where(rng.random(x.shape) < 0.3, np.nan, x)
    whole, found = (unbraid.associate(t, measure=measure, samples="rows").edges for t in (x, gappy))
    assert found["source", "target"][:2].equals(whole["source", "target"][:2])
    np.testing.assert_allclose(found["weight"], whole["weight"], atol=0.05)
    if measure == "pearson":
        both = gappy[~np.isnan(gappy[:, 2:]).any(axis=1), 2:]
        assert found["weight"][0] == pytest.approx(np.corrcoef(both.T)[0, 1])
