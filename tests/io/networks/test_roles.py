"""What the other columns of an edge list mean: signs, p-values, and rows that begin with #."""

from pathlib import Path

import networkx as nx
import pandas as pd
import polars as pl
import pytest

from unbraid.errors import InputError
from unbraid.io.networks.sources import read_pairs
from unbraid.io.networks.tidy import tidy_network

GUESSES = Path(__file__).parents[2] / "cases" / "guesses"
ENDS = {"source": ["a", "b", "a"], "target": ["b", "c", "c"]}


@pytest.mark.parametrize(
    ("heading", "plus", "minus"),
    [
        ("sign", "1", "-1"),
        ("Sign", "+", "-"),
        ("direction", "positive", "Negative"),
        ("interactionType", "copresence", "mutualExclusion"),
        ("effect", "activation", "repression"),
        ("x", "1.0", "-1.0"),
        ("Type", "Positive correlation", "Negative correlation"),
        ("relation", "direct", "inverse"),
        ("is_negative", "False", "True"),
        ("isPositive", "1", "0"),
        ("type", "co-occurrence", "co-exclusion"),
        ("inhibitory", "no", "yes"),
        ("negative", "", "x"),
    ],
)
@pytest.mark.parametrize("weight", ["weight", "abs_cor"])
def test_a_column_of_signs_is_applied(tmp_path, heading, plus, minus, weight):
    frame = pl.DataFrame(ENDS | {heading: [plus, minus, plus], weight: [0.9, 0.8, 0.5]})
    frame.write_csv(tmp_path / "edges.csv")
    graph = nx.from_pandas_edgelist(pd.read_csv(tmp_path / "edges.csv"), edge_attr=True)
    nx.write_graphml(graph, tmp_path / "edges.graphml")
    for source in (frame, graph, *tmp_path.iterdir()):
        assert sorted(read_pairs(source).weight) == [-0.8, 0.5, 0.9]


def test_a_graphs_sign_belongs_to_its_weight_alone():
    graph = nx.Graph([("a", "b", {"weight": 0.2, "sign": -1, "cor": 0.6})])
    assert [read_pairs(graph, name).weight[0] for name in (None, "cor")] == [-0.2, 0.6]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Mode", ["Activation", "Repression", "Unknown"]),
        ("mor", [1, -1, 0]),
        ("sign", [1, 1, 0]),
        ("is_positive", [True, False, None]),
    ],
)
def test_a_pair_of_neither_sign_does_not_turn_the_others_off(heading, cells):
    with pytest.raises(InputError, match="the pair a, c has the weight"):
        read_pairs(pl.DataFrame(ENDS | {"weight": [0.9, 0.8, 0.5], heading: cells}))


def test_weights_may_all_be_one_in_size():
    frame = pl.DataFrame(ENDS | {"weight": [1, -1, 0], "p": [0.01, 0.02, 0.9]})
    assert read_pairs(frame).weight.tolist() == [1, -1, 0]


def test_a_flag_of_signs_is_no_weight():
    flags = {"is_stimulation": [True, False, False], "is_inhibition": [False, True, False]}
    pairs = read_pairs(pl.DataFrame(ENDS | flags))
    assert (pairs.weight, pairs.signs.tolist()) == (None, [1, -1, 1])


@pytest.mark.parametrize("heading", ["rho", "Spearman"])
def test_a_weight_that_is_the_size_of_another_column_gets_its_sign(heading):
    frame = pl.DataFrame(ENDS | {"weight": [0.9, 0.8, 0.5], heading: [0.9, -0.804, 0.5]})
    assert read_pairs(frame).weight.tolist() == [0.9, -0.804, 0.5]
    assert read_pairs(frame, "weight").weight.tolist() == [0.9, 0.8, 0.5]


def test_signs_between_the_nodes_of_a_list_without_a_header(tmp_path):
    (tmp_path / "mena.txt").write_text("a pp b 0.9\nb np c 0.8\n")
    assert read_pairs(tmp_path / "mena.txt").weight.tolist() == [0.9, -0.8]


def test_a_sign_is_not_applied_twice_and_may_not_contradict():
    frame = pl.DataFrame(ENDS | {"weight": [0.9, -0.8, 0.5]})
    assert read_pairs(frame.with_columns(sign=pl.Series(list("+-+")))).weight[1] == -0.8
    assert read_pairs(frame.with_columns(interaction=pl.lit("pp"))).weight[1] == -0.8
    for signs, pair in (("-++", "b, c"), ("+-?", "a, c")):
        with pytest.raises(InputError, match=f"the pair {pair} has the weight"):
            read_pairs(frame.with_columns(sign=pl.Series(list(signs))))


@pytest.mark.parametrize(
    "heading",
    [
        "p",
        "P.Value",
        "pvalue_fdr",
        "adj.P.Val",
        "padj",
        "q_bh",
        "FDR",
        "spearmanP",
        "spearmanpval",
        "P2",
        "Pr(>|t|)",
        "evalue",
    ],
)
def test_p_values_are_never_strengths(heading):
    frame = pl.DataFrame(ENDS | {heading: [0.01, 0.02, 0.9]})
    with pytest.raises(InputError, match="never strengths"):
        tidy_network(read_pairs(frame))
    with pytest.raises(InputError, match="holds p-values"):
        read_pairs(frame, heading)
    assert read_pairs(frame.with_columns(sparcc=0.5)).weight.tolist() == [0.5] * 3


def test_a_list_of_p_values_alone_is_refused():
    with pytest.raises(InputError, match="never strengths"):
        tidy_network(read_pairs(GUESSES / "p_value_edges.csv"))


@pytest.mark.parametrize(
    ("name", "n_rows", "n_marked"), [("commented_edges.tsv", 5, 2), ("hashtags.csv", 6, 2)]
)
def test_whole_rows_that_begin_with_a_hash_need_a_flag(name, n_rows, n_marked):
    with pytest.raises(InputError, match=r"line 4.*--comments.*--no-comments"):
        read_pairs(GUESSES / name)
    assert len(read_pairs(GUESSES / name, comments=False).source) == n_rows
    assert len(read_pairs(GUESSES / name, comments=True).source) == n_rows - n_marked


def test_the_encoding_is_named(tmp_path):
    (tmp_path / "edges.csv").write_bytes("source,target,weight\ncafé,thé,0.5\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read_pairs(tmp_path / "edges.csv")
    with pytest.raises(InputError, match="must name an encoding"):
        read_pairs(tmp_path / "edges.csv", encoding="hex")
    assert read_pairs(tmp_path / "edges.csv", encoding="cp1252").names.to_list() == ["café", "thé"]
