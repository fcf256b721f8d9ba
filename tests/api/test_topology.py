import networkx as nx
import numpy as np
import polars as pl
import pytest

import unbraid
from unbraid import InputError
from unbraid.api import topology as api
from unbraid.api.topology import topology
from unbraid.io.text.lines import checksum


def value(result, index):
    return result.indices.filter(index=index)["value"].item()


@pytest.fixture
def observed():
    x = np.random.default_rng(0).normal(size=(60, 12)).cumsum(axis=1)
    return unbraid.associate(x, measure="spearman", samples="rows")


@pytest.mark.parametrize("method", ["idirect", "nd"])
def test_a_result_is_its_edges_and_keeps_its_record(observed, tmp_path, method):
    observed.save(tmp_path / "observed", report=False)
    direct = unbraid.deconvolve(tmp_path / "observed", method=method, top=20)
    direct.save(tmp_path / "direct", report=False)
    table = tmp_path / "direct" / "edges.tsv"
    for source in (direct, tmp_path / "direct", table):
        result = topology(source, random=2)
        assert value(result, "edges") == len(direct.edges) <= 20
        assert result.summary["input_result"]["input_result"]["measure"] == "spearman"
        sums = [entry["sha256"] for entry in result.summary["inputs"]]
        assert (checksum(table) in sums) == (source is not direct)


def test_a_file_of_the_user_in_a_result_folder_has_no_record(observed, tmp_path):
    observed.save(tmp_path / "observed", report=False)
    observed.edges.write_csv(path := tmp_path / "observed" / "mine.csv")
    assert "input_result" not in unbraid.deconvolve(path).summary


def test_a_list_without_weights_equals_the_graph(tmp_path):
    graph = nx.karate_club_graph()
    (tmp_path / "pairs.csv").write_text(
        "from,to\n" + "".join(f"n{a},n{b}\n" for a, b in graph.edges)
    )
    listed = topology(tmp_path / "pairs.csv", random=3)
    assert listed.indices.equals(topology(graph, random=3).indices)
    assert value(listed, "clustering") == pytest.approx(nx.average_clustering(graph))


def test_a_whole_matrix_needs_a_cut(observed, monkeypatch):
    with pytest.warns(unbraid.UnbraidWarning, match="nearly every pair"):
        topology(observed, random=2)
    strong = observed.edges.filter(pl.col("weight").abs() >= 0.8)
    assert value(topology(observed, cutoff=0.8, random=2), "edges") == len(strong)
    assert value(topology(observed, top=7, random=2), "edges") == 7
    monkeypatch.setattr(api, "MOST_SWAP_WORK", 1000)
    with pytest.raises(InputError, match="too dense"):
        topology(observed)


@pytest.mark.parametrize("options", [{"random": 1}, {"seed": -1}, {"seed": 0.5}, {"top": 0}])
def test_bad_options(observed, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        topology(observed, **options)


def test_soil_keystones_survive_renaming(data):
    path = data / "association" / "expected" / "idirect" / "soil_warming.input.tsv.gz"
    edges = pl.read_csv(path, separator="\t", has_header=False)[:, :3]
    edges.columns = ["source", "target", "weight"]
    names = pl.concat([edges["source"], edges["target"]]).unique().sort()
    keystones = []
    for seed in range(3):
        new = names.shuffle(seed)
        renamed = edges.with_columns(pl.col("source", "target").replace_strict(names, new))
        nodes = unbraid.deconvolve(renamed, all_pairs=True).nodes
        found = nodes.filter(pl.col("role") != "peripheral")["node"]
        keystones.append(set(found.replace_strict(new, names)))
    assert len(set.intersection(*keystones)) >= 0.9 * len(set.union(*keystones)) > 10


def test_the_report_tells_the_shape_and_how_the_input_was_made(observed, tmp_path):
    topology(observed, top=20, random=2).save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "by 20 edges" in page and "Spearman" in page
    assert "role_share" in unbraid.load(tmp_path / "out").nodes.columns


@pytest.mark.parametrize(
    "text",
    [
        "a\tpp\tb\nb\tnp\tc\nc\tpp\ta\nc\tpp\td\n",
        "from,to,kind\na,b,positive\nb,c,negative\nc,a,positive\nc,d,positive\n",
        "from,to,p,sign\na,b,0.01,1\nb,c,0.02,-1\nc,a,0.01,1\nc,d,0.03,1\n",
    ],
)
def test_signs_count_without_weights(tmp_path, text):
    (path := tmp_path / "signed.txt").write_text(text)
    assert value(topology(path, random=2), "positive_share") == 0.75
    with pytest.raises(InputError, match="nothing is plainly the weight"):
        unbraid.deconvolve(path)


def test_a_graph_may_have_signs_alone():
    graph = nx.path_graph(5)
    nx.set_edge_attributes(graph, "positive", "sign")
    graph[0][1]["sign"] = "negative"
    assert value(topology(graph, random=2), "positive_share") == 0.75


def test_columns_that_may_be_weights_are_not_passed_over():
    pairs = pl.DataFrame({"source": list("aabc"), "target": list("bccd")})
    pairs = pairs.with_columns(wet=pl.Series([0.5, -0.4, 0.3, 0.6]), dry=pl.lit(0.2))
    for source in pairs, nx.from_pandas_edgelist(pairs.to_pandas(), edge_attr=True):
        with pytest.raises(InputError, match="--weight"):
            topology(source, random=2)
        assert value(topology(source, weight="wet", random=2), "positive_share") == 0.75


def test_a_pandas_frame_may_have_lost_a_late_row():
    pairs = nx.to_pandas_edgelist(nx.karate_club_graph()).drop(index=60)
    assert value(topology(pairs, random=2), "edges") == 77
