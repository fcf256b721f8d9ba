"""The files of a report, `unbraid report`, and `.plot()`."""

import re
import shutil
import subprocess
import sys

import matplotlib
import networkx as nx
import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text

import unbraid
from unbraid.network.nodes import STATISTICS
from unbraid.report.build import tell, write_page
from unbraid.report.story import Findings

FIGURES = {
    "pcor": {"network", "strengths", "test"},
    "associate": {"network", "weights"},
    "deconvolve": {"network", "strengths", "verdicts"},
    "score": {"curves"},
    "compare": {"network", "indices"},
    "h2": {"heritability", "ld_scores", "qq"},
    "rg": {"heatmap", "network", "strengths", "heritability"},
    "partition": {"enrichment", "effects"},
    "cell types": {"cell_types"},
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.mark.parametrize("command", FIGURES)
def test_each_figure_is_saved_as_pdf_and_png(folder, command):
    files = contents(folder(command))
    for suffix, signature in ((".png", b"\x89PNG"), (".pdf", b"%PDF")):
        figures = {name: data for name, data in files.items() if name.endswith(suffix)}
        assert set(figures) == {name + suffix for name in FIGURES[command]}
        assert all(data.startswith(signature) for data in figures.values())
    assert not any(b"/Type3" in data for name, data in files.items() if name.endswith(".pdf"))


@pytest.mark.parametrize("command", ["pcor", "rg"])
def test_a_report_drawn_later_is_the_same(cli, result, folder, tmp_path, command):
    result(command).save(tmp_path, report=False)
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("report", tmp_path).status == 0
    assert contents(tmp_path) == {**contents(folder(command)), "notes.txt": b"mine"}


def test_a_damaged_report_is_replaced_and_the_tables_are_not_touched(cli, folder, tmp_path):
    copy = shutil.copytree(folder("score"), tmp_path / "copy")
    (copy / "report.html").write_text("damaged")
    (copy / "curves.png").unlink()
    written = (copy / "scores.tsv").stat().st_mtime_ns
    assert cli("report", copy).status == 0
    assert contents(copy) == contents(folder("score"))
    assert (copy / "scores.tsv").stat().st_mtime_ns == written


def test_a_users_file_with_a_figures_name_is_kept(cli, result, tmp_path):
    result("score").save(tmp_path, report=False)
    (tmp_path / "curves.png").write_text("mine")
    before = contents(tmp_path)
    assert "curves.png" in cli("report", tmp_path).refusal()
    assert contents(tmp_path) == before


def test_a_folder_without_a_result_is_refused(cli, tmp_path):
    assert "summary.json" in cli("report", tmp_path).refusal()
    assert "summary.json" in cli("report", tmp_path / "absent").refusal()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("summary.json", '"n_kept"', '"kept"'),
        ("edges.tsv", "a&b", "stranger"),
    ],
)
def test_an_edited_folder_is_refused_unharmed(cli, folder, tmp_path, name, old, new):
    copy = shutil.copytree(folder("deconvolve"), tmp_path / "copy")
    (copy / name).write_text((copy / name).read_text("utf-8").replace(old, new), "utf-8")
    before = contents(copy)
    assert str(copy) in cli("report", copy).refusal()
    assert contents(copy) == before


def test_graphml_has_coordinates_a_positive_weight_and_a_sign(folder, result, awkward):
    graph = nx.read_graphml(folder("pcor") / "network.graphml")
    assert list(graph) == awkward == [label for _, label in graph.nodes(data="label")]
    assert len({(node["x"], node["y"]) for node in graph.nodes.values()}) == len(awkward)
    assert graph.nodes["a&b"]["<b>kingdom</b>"] == "$y$"
    edges = result("pcor").edges
    assert graph.number_of_edges() == len(edges)
    assert edges["pcor"].min() < 0
    weight = result("pcor").summary["network"]["weight"]
    for source, target, signed, r in edges.select(
        "source", "target", pl.col(weight).alias("w"), "r"
    ).rows():
        edge = graph.edges[source, target]
        assert (edge["weight"], edge["sign"]) == (abs(signed), np.sign(signed))
        # Gephi would take an attribute named r for the colour red.
        assert (edge.get("r"), edge["edge_r"]) == (None, r)


def test_a_column_that_the_nodes_lack_is_refused_unharmed(cli, folder, tmp_path):
    copy = shutil.copytree(folder("pcor"), tmp_path / "copy")
    assert "<b>kingdom</b>" in cli("report", copy, "--colour-by", "phylum").refusal()
    assert contents(copy) == contents(folder("pcor"))


def test_the_figure_takes_the_chosen_colours(result):
    assert {"<b>kingdom</b>", "<i>"} < texts(result("pcor").plot(colour_by="<b>kingdom</b>"))
    with pytest.raises(unbraid.InputError, match="no network"):
        result("score").plot(colour_by="module")


def test_attributes_named_as_viewers_expect_make_way(tmp_path):
    pairs = pl.DataFrame({"source": ["a"], "target": ["b"], "weight": [0.5]})
    nodes = pl.DataFrame({"node": ["a", "b"], "x": ["east", "west"], "label": ["A", "B"]})
    unbraid.deconvolve(pairs, nodes=nodes, directed=True).save(tmp_path)
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert graph.is_directed()
    assert isinstance(graph.nodes["a"]["x"], float)
    assert (graph.nodes["a"]["node_x"], graph.nodes["a"]["node_label"]) == ("east", "A")


def test_nodes_tsv_keeps_formulas_out_of_spreadsheets(folder):
    nodes = pl.read_csv(folder("pcor") / "nodes.tsv", separator="\t")
    assert {"degree", "strength", "module", "zi", "pi"} < set(nodes.columns)
    assert "'=1+1" in nodes["node"]


def test_plot_keeps_names_as_text_and_shows_in_a_notebook(result):
    figure = result("pcor").plot()
    assert {"$x$", "$\\frac{$", "</script>"} < texts(figure)
    assert figure._repr_png_().startswith(b"\x89PNG")  # As a formula, $\frac{$ would raise.


def test_every_ranking_is_in_the_legend(result):
    labels = {text.rpartition(": ")[2] for text in texts(result("score").plot())}
    assert {"</script>", "_$x$"} < labels


def test_the_heatmap_puts_each_number_in_its_cell(result):
    network = result("rg")
    axes = network.plot("heatmap").axes[0]
    # A long name is among them, so each row has a number after its name.
    order = [label.get_text().rpartition("  ")[0] for label in axes.get_yticklabels()]
    cells = axes.images[0].get_array()
    for first, second, rg in network.rg["trait1", "trait2", "rg"].rows():
        row, column = order.index(first), order.index(second)
        assert cells[row, column] == cells[column, row] == rg
    framed = {
        frozenset((order[int(x)], order[int(y)])) for x, y in axes.collections[-1].get_offsets()
    }
    edges = network.edges["source", "target"].rows()
    assert framed == set(map(frozenset, edges)) != set()


def test_plot_names_the_choices(result):
    assert "Partial correlation" in texts(result("pcor").plot("strengths"))
    with pytest.raises(unbraid.InputError, match="choose from network, strengths, test"):
        result("pcor").plot("pie")


def test_plot_neither_follows_nor_changes_the_users_settings(result):
    usual = result("score").plot()._repr_png_()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        assert result("score").plot()._repr_png_() == usual
        assert before == matplotlib.rcParams.copy()


def test_a_report_without_a_network_needs_neither_pyplot_nor_the_layout(folder):
    code = (
        "import sys, unbraid; unbraid.load(sys.argv[1]).plot()._repr_png_();"
        "assert not {'matplotlib.pyplot', 'scipy.sparse', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, folder("h2")], check=True)


def test_a_million_edges_make_a_page_under_10_mb_that_says_what_it_shows(result, tmp_path):
    rng, small = np.random.default_rng(0), result("deconvolve")
    names = pl.Series("node", [f"{'Bacteria; ' * 12}{index}" for index in range(5_000)])
    source = np.repeat(np.arange(5_000), 220)
    target = (source + np.tile(np.arange(1, 221), 5_000)) % 5_000
    strength = rng.random(len(source))
    pairs = pl.DataFrame({"source": names[source], "target": names[target], "direct": strength})
    pairs = pairs.with_columns(observed="direct", status=pl.lit("direct")).sort(-pl.col("direct"))
    indirect = pairs[1_000_000:].with_columns(via=pl.concat_str("source", "target", separator=","))
    nodes = small.nodes.select(STATISTICS)
    nodes = nodes.sample(5_000, with_replacement=True, seed=0).insert_column(0, names)
    nodes = nodes.with_columns(**{f"note {index}": pl.col("node") for index in range(30)})
    tables = {"edges": pairs[:1_000_000], "indirect": indirect, "ranking": pairs, "nodes": nodes}

    findings = Findings(tables, small.summary)
    write_page(findings, tell(findings), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert len(page.encode()) < 10_000_000
    assert re.search(r"the strongest [\d,]+ of the 1,000,000 edges", page)
    assert re.search(r"holds [\d,]+ of 1,000,000 rows", page)
