import contextlib
import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid import InputError, deconvolve
from unbraid.io.networks.sources import read_pairs
from unbraid.io.networks.tidy import tidy_network
from unbraid.network.edges import named_pairs
from unbraid.runtime.journal import recording

MELTED = Path(__file__).parents[2] / "cases" / "edges" / "melted_matrix.csv"
MATRIX = np.array([[1, 0.7, 0.5], [0.7, 1, -0.6], [0.5, -0.6, 1]])
ROWS = [("a", "b", 0.7), ("a", "c", 0.5), ("b", "c", -0.6)]


def expected(names="abc"):
    a, b, c = names
    return {frozenset([a, b]): 0.7, frozenset([a, c]): 0.5, frozenset([b, c]): -0.6}


def weights(source, directed=None, weight=None):
    edges = tidy_network(read_pairs(source, weight), directed)
    pairs = named_pairs(edges.names, edges.source, edges.target).rows()
    keys = pairs if edges.directed else list(map(frozenset, pairs))
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, edges.weight.tolist(), strict=True))


@pytest.fixture
def file(tmp_path):
    def write(text, name="network.txt"):
        """Write lines that are separated by " / "."""
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\t0.7 / a\tc\t0.5 / b\tc\t-0.6",
        "a b .7 / a c .5 / b c -.6",
        "a b .7 1e-4 / a c .5 .01 / b c -.6 .002",
        "x;y;z / a;b;0,7 / a;c;0,5 / b;c;-0,6",
        "0,1,2 / a,b,0.7 / a,c,0.5 / b,c,-0.6",
        ",0,1,2 / 0,a,b,0.7 / 1,a,c,0.5 / 2,b,c,-0.6",
        "1,a,b,.7 / 2,a,c,.5 / 3,b,c,-.6",
        "edge,x,y,cor / e1,a,b,.7 / e2,a,c,.5 / e3,b,c,-.6",
        "a (pp) b = .7 / a (pp) c = .5 / b (np) c = -.6",
        "a,binds,b,.7 / a,binds,c,.5 / b,blocks,c,-.6",
        "a,b,positive,.7 / a,c,positive,.5 / b,c,negative,-.6",
        "P,Weight,Target,Source / .1,.7,a,b / .2,.5,a,c / .3,-.6,b,c",
        "one,two,p.value,spearman / a,b,.1,.7 / a,c,.1,.5 / b,c,.1,-.6",
        "fromNode toNode weight direction / a b .7 undirected / a c .5 undirected / b c -.6 NA",
        "source,target,weight / a,b,.7 / b,a,.7 / a,c,.5 / b,c,-.6 / c,c,9 / a,c,.5 / b,a,NA",
        "Var1,Var2,value / a,a,1 / b,a,0 / c,a,0 / a,b,.7 / c,b,0 / a,c,.5 / b,c,-.6",
        ",a,b,c / a,1,.7,.5 / b,.7,1,-.6 / c,.5,-.6,1",
        "gene,a,b,c / a,1,.7,.5 / b,.7,1,-.6 / c,.5,-.6,1",
        '"a" "b" "c" / "a" 1 .7 .5 / "b" .7 1 -.6 / "c" .5 -.6 1',
        ",c,a,b / a,.5,1,.7 / b,-.6,.7,1 / c,1,.5,-.6",
        "id,A,B,C,note, / a,1,.7,.5,ok, / b,.7,1,-.6,ok, / c,.5,-.6,1,ok,",
        ",a,b,.7 / ,a,c,.5 / ,b,c,-.6",
        ",u,v,w / r1,a,b,.7 / r2,a,c,.5 / r3,b,c,-.6",
        "a,b,c / 1,.7,.5 / .7,1,-.6 / .5,-.6,1",
        "a,1,.7,.5 / b,.7,1,-.6 / c,.5,-.6,1",
        ",a,b,c / a,,.7,.5 / b,,,-.6 / c,,,",
        ",a,b,c / a,Inf,NA,NA / b,.7,Inf,NA / c,.5,-.6,Inf",
        ",a,b,c / a,1 / b,.7,1 / c,.5,-.6,1",
        ",a,b,c / a,0,0,0 / b,.7,0,0 / c,.5,-.6,0",
    ],
)
def test_layouts_with_names(file, text):
    assert weights(file(text)) == expected()


@pytest.mark.parametrize(
    "text",
    [
        "1 2 .7 / 1 3 .5 / 2 3 -.6",
        "1 2 .7 / 2 3 -.6 / 3 1 .5",
        "0,1,2 / 1,2,.7 / 1,3,.5 / 2,3,-.6",
        "i j w / 1 2 .7 / 1 3 .5 / 2 3 -.6",
        "1 .7 .5 / .7 1 -.6 / .5 -.6 1",
        "1\t.7\t.5 / 1\t-.6 / 1",
        "1.0 .7 .5 / 1.0 -.6 / 1.0",
        "0,.7,.5 / 0,-.6, / 0,,",
        "1,.7,.5 / ,1,-.6 / ,,1",
        "1,.7,.5, / .7,1,-.6, / .5,-.6,1,",
        "1 / .7 1 / .5 -.6 1",
        ",1,2,3 / 1,1,.7,.5 / 2,.7,1,-.6 / 3,.5,-.6,1",
    ],
)
def test_layouts_with_numbered_nodes(file, text):
    assert weights(file(text)) == expected("123")


@pytest.mark.parametrize("n_nodes", [4, 29, 35, 150])
@pytest.mark.parametrize("layout", ["square", "upper", "lower", "labelled", "numbered", "edges"])
def test_larger_files(file, n_nodes, layout):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(n_nodes, 9))).round(4)
    names, rows = list(range(1, n_nodes + 1)), matrix.tolist()
    lines = {
        "square": rows,
        "upper": [row[k:] for k, row in enumerate(rows)],
        "lower": [row[: k + 1] for k, row in enumerate(rows)],
        "labelled": [["id", *names], *([k + 1, *row] for k, row in enumerate(rows))],
        "numbered": [names, *rows],
        "edges": [[i, j, rows[i - 1][j - 1]] for i in names for j in names],
    }[layout]
    text = "\n".join("\t".join(map(str, line)) for line in lines)
    assert weights(file(text)) == weights(matrix)


def test_columns_that_r_respelled(file):
    path = file('"","X16S","E..coli","NA." / 16S,1,.7,.5 / E. coli,.7,1,-.6 / NA,.5,-.6,1')
    assert weights(path) == expected(["16S", "E. coli", "NA"])


def test_a_matrix_melted_in_r():
    assert read_pairs(MELTED).names.to_list() == ["Bacillus sp. 1", "Nitrospira", "NA", "0042"]
    assert sorted(weights(MELTED).values()) == [-0.7, -0.56, 0.8]


def test_row_numbers_beside_nodes_that_never_repeat(file):
    path = file(" / ".join(f"{k},a{k},b{k},.5" for k in range(1, 20)))
    assert weights(path) == {frozenset([f"a{k}", f"b{k}"]): 0.5 for k in range(1, 20)}


def test_regulators_by_genes(file):
    path = file(",b,c,d / a,.7,.5,0 / b,1,-.6,.1")
    arrows = {("a", "b"): 0.7, ("a", "c"): 0.5, ("b", "c"): -0.6, ("b", "d"): 0.1}
    assert weights(path, directed=True) == arrows


def test_rows_keep_their_order_and_repeats(file):
    assert read_pairs(file("b a / a c / b a")).to_frame().rows() == [
        ("b", "a"),
        ("a", "c"),
        ("b", "a"),
    ]


@pytest.mark.parametrize("header", ["", "tf,gene,known / "])
def test_true_and_false_are_weights(file, header):
    assert read_pairs(file(f"{header}a,b,TRUE / c,d,FALSE")).weight.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("Source,Target,Type,Weight / a,b,Directed,.5", True),
        ("Source,Target,Type,Weight / a,b,Undirected,.5", False),
        ("source,target,direct,observed / a,b,.4,.5", False),
        ("source,target,type,weight / a,b,binding,.5", None),
    ],
)
def test_a_list_may_state_its_direction(file, text, directed):
    assert read_pairs(file(text)).directed is directed


def test_spellings_that_look_alike_do_not_split_a_node(file):
    path = file("E coli,\xe9,.7 / E\xa0coli,c,.5 / e\u0301,c,-.6")
    assert weights(path) == expected(["E coli", "\xe9", "c"])


@pytest.mark.parametrize("columns", ["E_coli,e\u0301,c", "E\xa0coli,e\u0301,c"])
def test_columns_may_be_spelt_unlike_the_rows(file, columns):
    path = file(f",{columns} / E coli,1,.7,.5 / \xe9,.7,1,-.6 / c,.5,-.6,1")
    assert weights(path) == expected(["E coli", "\xe9", "c"])


def test_masses_may_name_nodes(file):
    path = file("from,to,r / 0.5,1.0,.7 / 0.5,180.06,.5 / 1.0,180.06,-.6")
    assert weights(path) == expected(["0.5", "1.0", "180.06"])


def test_a_weight_is_chosen_by_name_or_position(file):
    assert weights(file("u,v,x,y / a,b,1,.7 / a,c,1,.5 / b,c,1,-.6"), weight="Y") == expected()
    assert weights(file("a,b,1,.7 / a,c,1,.5 / b,c,1,-.6"), weight="4") == expected()


def test_objects_in_memory():
    labelled = pd.DataFrame(MATRIX, list("abc"), list("abc"))
    graph = nx.Graph()
    graph.add_weighted_edges_from(ROWS)
    frame = pl.DataFrame(ROWS, ["u", "v", "w"], orient="row")
    for source in (
        *(labelled, labelled.stack(), labelled.stack().reset_index(), graph),
        *(pl.DataFrame(MATRIX, list("abc")), frame, frame.to_arrow(), pd.DataFrame(ROWS)),
    ):
        assert weights(source) == expected()
    for source in (
        MATRIX,
        scipy.sparse.coo_array(np.triu(MATRIX)),
        scipy.sparse.lil_matrix(MATRIX),
    ):
        assert weights(source) == expected("123")
    float_ids = pd.DataFrame({"from": [1, 1, 2], "to": [2.0, 3.0, 3.0], "r": [0.7, 0.5, -0.6]})
    assert weights(float_ids) == expected("123")
    assert weights(pd.DataFrame(MATRIX)) == expected("012")
    assert weights(nx.DiGraph(graph))["b", "a"] == 0.7


def test_a_workbook(tmp_path):
    pl.DataFrame(ROWS, ["u", "v", "w"], orient="row").write_excel(tmp_path / "network.xlsx")
    assert weights(tmp_path / "network.xlsx") == expected()


def test_graphml_of_other_programs(tmp_path):
    graph = nx.Graph()
    graph.add_nodes_from(
        (f"n{k}", {"name": name}) for k, name in enumerate(["a&b", "<é>", "c", "d"])
    )
    graph.add_edge("n0", "n1", rho=0.7, p=0.1)
    graph.add_edge("n0", "n2", rho=0.5, p=0.1)
    graph.add_edge("n1", "n2", p=0.2)
    graph.graph["edge_default"] = {"rho": -0.6}
    nx.write_graphml(graph, tmp_path / "network.graphml.gz")
    assert weights(tmp_path / "network.graphml.gz") == expected(["a&b", "<é>", "c"])
    assert len(read_pairs(tmp_path / "network.graphml.gz").names) == 4


@pytest.mark.parametrize("directed", [False, True])
def test_our_own_results(tmp_path, directed):
    rows = pl.DataFrame([("=1+1", "b", 0.7), ("b", "c", -0.6)], ["u", "v", "w"], orient="row")
    result = deconvolve(rows, directed=directed)
    result.save(tmp_path / "out")
    files = [tmp_path / "out" / name for name in ("", "edges.tsv", "network.graphml")]
    for source in (result, result.to_networkx(), *files):
        assert weights(source) == weights(rows, directed)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            "a b .7 / b a .5",
            "a, b is listed both ways, with the weights 0.7 and 0.5; add --directed",
        ),
        ("a b .7 / a b .5", "listed twice"),
        (",a,b,c / a,1,.7,0 / b,0,1,0 / c,.5,0,1", "both ways"),
        ("a b / b c", "--weight"),
        ("u v x y / a b 1 2 / b c 1 2", "--weight"),
        ("u v pvalue / a b .01 / b c .02", "--weight"),
        ("source target weight", "no pairs"),
        ("a a 1 / a b 0", "other than 0"),
        ("a b .7 / b c high / a c .2", "line 2.*'high' is not a number"),
        ("a b high / b c .7 / a c .2", "line 1.*'high' is not a number"),
        ("a b .7 / b c inf", "b, c has an infinite weight"),
        ("a,b,.7 / b,,.5", "pair 2: a node's name is empty beside b"),
        ("target,weight / a,.7 / b,.5 / a,.2", "edge list.*add the strengths"),
        (".1,.2,.3 / .4,.5 / .6", "lack its diagonal"),
        ("SUID,interaction,name,weight / 1,pp,a (pp) b,.7", "Cytoscape table"),
        ("a / b", "one column"),
        (",x,y,z / a,.1,.2,.3 / b,.4,.5,.6", "unbraid associate"),
        ("otu,s1,s2,s3 / a,1,2,3 / b,4,5,6", "plainly the weight"),
        (",a,b,c / a,1,.7,.5 / b,.7,1,-.6", "c is only a column; make the labels agree"),
        ("1 .7 .5 .1 / .7 1 -.6 .1", "2 × 4, not square"),
        (",a,a / a,1,.5 / b,.5,1", "labelled a"),
    ],
)
def test_refusals(file, text, complaint):
    with pytest.raises(InputError, match=f"network.txt.*{complaint}"):
        weights(file(text))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("<graphml><graph><node id='a'/>", "not well-formed"),
        ("<graphml><graph><edge source='a'/></graph></graphml>", "not well-formed"),
        ("<!DOCTYPE g [<!ENTITY a 'b'>]><graphml/>", "entities"),
        ("<html/>", "no pairs"),
    ],
)
def test_refusals_of_graphml(file, text, complaint):
    with pytest.raises(InputError, match=complaint):
        weights(file(text, "network.graphml"))


def test_a_cut_off_gzip(tmp_path):
    (tmp_path / "n.graphml.gz").write_bytes(gzip.compress(b"<graphml>" + b"<a/>" * 999)[:-9])
    with pytest.raises(InputError, match="cut off"):
        read_pairs(tmp_path / "n.graphml.gz")


@pytest.mark.parametrize("source", [None, 3, pl.DataFrame(), np.ones(3), MATRIX * 1j, nx.Graph()])
def test_refusals_of_objects(source):
    with pytest.raises(InputError):
        weights(source)


CELLS = ["", "a", "b", "1", "2", "0", ".5", "-0,3", "NA", "source", "target", "weight", '"', "#"]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6),
    st.sampled_from("\t,; "),
    st.sampled_from([None, True]),
)
def test_any_table_gives_a_network_or_a_refusal(tmp_path_factory, rows, separator, directed):
    path = tmp_path_factory.getbasetemp() / "fuzzed.txt"
    path.write_text("\n".join(map(separator.join, rows)))
    with contextlib.suppress(InputError):
        assert all(np.isfinite(value) and value for value in weights(path, directed).values())


ELEMENTS = [
    *("<node id='a'/>", "<node id='1'><data key='name'>a</data></node>", "<node/>", "<graph/>"),
    *("<key id='w' for='edge'><default>.5</default></key>", "<key/>", "<data key='w'>1</data>"),
    *("<edge source='a' target='b'/>", "<edge source='1' target='a' directed='true'/>"),
    *(f"<edge source='b' target='c'><data key='w'>{w}</data></edge>" for w in ("", "x", "-2")),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(ELEMENTS), max_size=6))
def test_any_graphml_gives_a_network_or_a_refusal(tmp_path_factory, elements):
    path = tmp_path_factory.getbasetemp() / "fuzzed.graphml"
    path.write_text(f"<graphml>{''.join(elements)}</graphml>")
    with contextlib.suppress(InputError):
        assert all(np.isfinite(value) and value for value in weights(path).values())


@pytest.mark.parametrize(
    "rows",
    [
        [("007", "g", 1.0), ("NA", "7", 1.0), ("7", "a", 1.0), ("g", "12", 1.0)],
        [("NA", "7", 1.0), ("NA", "1e3", 0.99), ("7", "007", 0.9)],
        [("1.1", "2.5", 0.5), ("1.1", "3.2", 0.4), ("2.5", "3.2", 0.3), ("3.2", "4.1", 0.2)],
    ],
)
def test_names_that_look_like_numbers_do_not_make_a_list_a_matrix(tmp_path, rows):
    path = tmp_path / "edges.tsv"
    path.write_text("".join(f"{a}\t{b}\t{weight}\n" for a, b, weight in rows))
    assert read_pairs(path).to_frame().rows() == rows


def test_names_that_differ_only_in_case_are_pointed_out():
    frame = pl.DataFrame({"source": ["dl", "Dl"], "target": ["N", "N"], "weight": [0.5, 0.4]})
    with recording() as journal:
        assert tidy_network(read_pairs(frame)).names.to_list() == ["dl", "Dl", "N"]
    assert "letter case, width or a final point (dl, Dl)" in journal.warnings[0]
