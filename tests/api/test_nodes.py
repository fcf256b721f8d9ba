import pandas as pd
import polars as pl
import pytest

from unbraid import InputError
from unbraid.api.nodes import join_nodes
from unbraid.api.run import start_run

VARIABLES = pl.DataFrame({"node": ["0042", "NA", "b"]})


@pytest.fixture
def join(tmp_path):
    def call(source):
        if isinstance(source, str):
            (tmp_path / "nodes.csv").write_text(source)
            source = tmp_path / "nodes.csv"
        with start_run("deconvolve", {}) as run:
            return join_nodes(run, VARIABLES, source), run.summary()

    return call


def test_the_key_is_the_column_that_names_the_nodes(join):
    table, summary = join(
        "phylum;id;share;code;module\nX;NA;0,5;007;1\nY;0042;NA;12;2\nZ;c;1;1;3\n"
    )
    assert table.to_dict(as_series=False) == {
        "node": ["0042", "NA", "b"],
        "phylum": ["Y", "X", None],
        "share": [None, 0.5, None],
        "code": ["12", "007", None],
        "module_given": [2, 1, None],
    }
    assert "no row for 1 node (b)" in summary["warnings"][0]
    assert summary["inputs"][0]["path"].endswith("nodes.csv")


def test_a_file_without_a_header_loses_no_row(join):
    assert join("b\tFungi\n0042\tArchaea\n")[0]["column 2"].to_list() == ["Archaea", None, "Fungi"]


def test_names_that_look_alike_are_joined():
    table = pl.DataFrame({"id": ["E\xa0coli", "e\u0301"], "size": [1, 2]})
    with start_run("deconvolve", {}) as run:
        joined = join_nodes(run, pl.DataFrame({"node": ["\xe9", "E coli"]}), table)
    assert joined.rows() == [("\xe9", 2), ("E coli", 1)]


def test_beside_decimal_commas_a_point_groups_thousands(join):
    assert join("id;share;reads\nb;0,5;1.500\nNA;0,25;12\n")[0]["reads"].to_list()[1:] == [12, 1500]


def test_a_pandas_index_is_a_key(join):
    frame = pd.DataFrame({"symbol": ["TP53", None]}, index=["b", "NA"])
    assert join(frame)[0]["symbol"].to_list() == [None, None, "TP53"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("id,x\nq,1\n", "no column holds the names"), ("id,x\nb,1\nb,2\n", "b has two rows")],
)
def test_refusals(join, text, complaint):
    with pytest.raises(InputError, match=complaint):
        join(text)
