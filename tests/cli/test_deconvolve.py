import io
import sys
from pathlib import Path

import pytest

import unbraid

MELTED = Path(__file__).parents[1] / "cases" / "edges" / "melted_matrix.csv"


def test_a_melted_matrix(cli, tmp_path):
    assert cli("deconvolve", MELTED, "--out", tmp_path / "out", "--no-report").status == 0
    result = unbraid.load(tmp_path / "out")
    assert result.edges["direct", "observed"].rows() == [(0.8, 0.8), (-0.7, -0.7)]
    assert result.indirect.rows() == [("NA", "Bacillus sp. 1", "Nitrospira", -0.56, 0, "indirect")]
    assert result.nodes["node", "degree"].row(3) == ("0042", 0)


def test_a_simulated_network_with_its_node_table(cli, tmp_path):
    assert cli("simulate", "network", "--nodes", 30, "--out", tmp_path / "in").status == 0
    network, nodes = tmp_path / "in" / "network.tsv", tmp_path / "in" / "nodes.tsv"
    cli("deconvolve", network, "--nodes", nodes, "--all", "--out", tmp_path / "out", "--no-report")
    result = unbraid.load(tmp_path / "out")
    assert result.n_kept == 435
    assert result.nodes["guild"].str.starts_with("guild").sum() == 30


def test_standard_input_to_standard_output(cli, monkeypatch):
    text = b"source\ttarget\tweight\n'=a\tb\t0.7\nb\t'=a\t0.4\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text))))
    outcome = cli("deconvolve", "-", "--directed", "--cutoff", "0.5")
    assert outcome.out == "source\ttarget\tdirect\tobserved\ttype\n'=a\tb\t0.7\t0.7\tdirected\n"


@pytest.mark.parametrize(
    "arguments", [["absent.tsv"], [MELTED, "--cutoff", "x"], [MELTED, "--top", "1", "--all"]]
)
def test_bad_input_leaves_nothing(cli, tmp_path, arguments):
    assert cli("deconvolve", *arguments, "--out", tmp_path / "out").refusal()
    assert not list(tmp_path.iterdir())
