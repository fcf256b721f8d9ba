"""Names that polars would take for patterns, where the user's names head columns."""

import networkx as nx
import numpy as np
import polars as pl
import pytest

import unbraid

PATTERNS = ["^a.*$", "*", "^.*$"]


@pytest.fixture(params=["frame", "file"])
def given(request, tmp_path):
    """Return columns as a user would hand them over."""

    def hand_over(columns):
        frame = pl.DataFrame(columns)
        frame.write_csv(tmp_path / "[a]*.csv")
        return frame if request.param == "frame" else tmp_path / "[a]*.csv"

    return hand_over


def test_attributes_keep_their_names_and_values(given, table, tmp_path):
    values = [["=1+1", "*"] * 5, ["x", "y"] * 5, [k + 0.5 for k in range(10)]]
    # The last attribute has the name of a node, which must not turn the header into data.
    attributes = {**dict(zip(PATTERNS, values, strict=True)), "a&b": list(range(10))}
    nodes = given({"node": table.columns, **attributes})
    unbraid.partial_correlation(table, nodes=nodes).save(tmp_path / "out")

    loaded = unbraid.load(tmp_path / "out")
    for graph in (nx.read_graphml(tmp_path / "out" / "network.graphml"), loaded.to_networkx()):
        for name, expected in attributes.items():
            assert [graph.nodes[node][name] for node in table.columns] == expected
    assert loaded.to_pandas("variables")["^a.*$"].tolist() == values[0]


def test_covariates_act_as_under_plain_names(given, table):
    values = [np.sin(np.arange(600)), ["u", "v", "w"] * 200, np.cos(np.arange(600))]
    plain, patterned = (
        unbraid.partial_correlation(table, covariates=given(dict(zip(names, values, strict=True))))
        for names in ("xyz", PATTERNS)
    )
    assert patterned.covariates == PATTERNS
    assert patterned.edges.equals(plain.edges)


def test_an_edge_list_may_have_them_as_headings():
    columns = [["a", "b"], ["b", "c"], [0.8, 0.5]]
    network = unbraid.deconvolve(pl.DataFrame(dict(zip(PATTERNS, columns, strict=True))))
    assert network.edges.select("source", "target", "observed").rows() == [
        ("a", "b", 0.8),
        ("b", "c", 0.5),
    ]
