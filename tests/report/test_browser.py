"""The pages, in a real browser."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import unbraid
from unbraid.network.edges import split_names

COMMANDS = ["pcor", "associate", "deconvolve", "score", "h2", "rg", "partition", "cell types"]
# Cytoscape.js keeps its instance on the container.
GRAPH = "document.getElementById('graph')._cyreg.cy"
# Read in one call, since the page writes its labels anew once the view has settled.
LABELS = "[...document.querySelectorAll('#labels span')]"


def label_texts(page):
    return page.evaluate(f"{LABELS}.map(span => span.textContent)")


def drawn(page, selector):
    return page.evaluate(f"{GRAPH}.$('{selector}').filter(item => item.visible()).length")


def node_styles(page, name):
    return page.evaluate(f"{GRAPH}.nodes().map(node => node.style('{name}'))")


def places(page):
    return page.evaluate(f"{GRAPH}.nodes().map(node => node.renderedPosition())")


def column(page, table, position):
    return page.locator(f"#table-{table} td:nth-child({position})").all_text_contents()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_opens_offline_keeps_names_as_text_and_fits_a_phone(visit, folder, command):
    page = visit(folder(command))
    assert "</script>" in page.locator(".listing td").all_text_contents()
    assert page.locator("img:not(figure img)").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")
    for link in page.locator("a").all():
        assert (folder(command) / link.get_attribute("href")).is_file()

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for figure in page.locator("figure.wide img").all():
        assert figure.bounding_box()["width"] > 500


def test_both_views_share_one_layout(visit, folder, result):
    page, network = visit(folder("pcor")), result("pcor")
    before = places(page)
    assert drawn(page, "edge") == len(network.edges)
    page.get_by_text("All associations", exact=True).click()
    assert drawn(page, "edge") == len(network.edges) + len(network.indirect) > len(network.edges)
    assert places(page) == before


def test_every_node_of_a_small_network_is_named_without_overlap(visit, folder, awkward):
    page = visit(folder("pcor"))
    labels = label_texts(page)
    assert {name[:20] for name in labels} == {name[:20] for name in awkward}
    boxes = page.evaluate(f"{LABELS}.map(span => span.getBoundingClientRect().toJSON())")
    assert len(boxes) == len(awkward)
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            beside = a["x"] >= b["x"] + b["width"] or b["x"] >= a["x"] + a["width"]
            assert beside or abs(a["y"] - b["y"]) >= a["height"]


def test_the_slider_hides_the_weaker_edges(visit, folder, result):
    page, sizes = visit(folder("pcor")), result("pcor").edges["pcor"].abs()
    page.locator("#threshold").fill("50")
    expected = (sizes >= (sizes.min() + sizes.max()) / 2).sum()
    assert 1 <= drawn(page, "edge") == expected < len(sizes)
    page.locator("#threshold").press("End")
    expect(page.locator("#shown")).to_have_text("1 edge")


def test_search_selects_a_node_and_its_neighbours(visit, folder):
    page = visit(folder("pcor"))
    page.locator("#search").fill("A&B")
    expect(page.locator("#details h3").first).to_have_text("a&b")
    assert sorted(label_texts(page)) == ["$x$", "</script>", "a&b"]
    page.locator("#search").fill("<nobody>")
    expect(page.locator("#details")).to_contain_text("No drawn node is named “<nobody>”")


def test_colours_follow_sign_module_or_an_attribute(visit, folder, result):
    page = visit(folder("pcor"))
    assert len(set(node_styles(page, "background-color"))) == 1
    assert len(set(page.evaluate(f"{GRAPH}.$('.direct').map(e => e.style('line-color'))"))) == 2
    page.locator("#colour").select_option("module")
    modules = result("pcor").nodes["module"]
    assert len(set(node_styles(page, "background-color"))) == modules.n_unique() > 1
    page.locator("#colour").select_option("<b>kingdom</b>")
    colours = node_styles(page, "background-color")
    assert colours == colours[:2] * 5
    assert colours[0] != colours[1]
    assert {"<i>", "$y$"} < set(page.locator("#legend li").all_text_contents())


def test_a_click_on_an_indirect_pair_shows_what_explains_it(visit, tmp_path):
    pairs = {"source": ["a", "b,1", "a"], "target": ["b,1", "c", "c"], "weight": [0.8, 0.8, 0.3]}
    unbraid.deconvolve(pl.DataFrame(pairs)).save(tmp_path)
    page = visit(tmp_path)
    page.get_by_text("All associations", exact=True).click()
    page.locator("#methods summary").click()  # This moves the picture down the page.
    ends = page.evaluate(f"{GRAPH}.$('.indirect').connectedNodes().map(n => n.renderedPosition())")
    middle = {axis: (ends[0][axis] + ends[1][axis]) / 2 for axis in "xy"}
    page.locator("#graph").click(position=middle)
    expect(page.locator("#details h3").first).to_have_text("a – c")
    assert page.locator("h3:text-is('Explained by') + ul button").all_text_contents() == ["b,1"]
    assert drawn(page, "edge.lit") == 3


def test_the_network_works_by_keyboard(visit, folder, result):
    page = visit(folder("pcor"))
    keys = page.keyboard
    page.locator("#methods summary").focus()
    keys.press("Tab")
    keys.press("ArrowLeft")
    expect(page.locator("#shown")).to_contain_text("indirect pair")

    fitted = places(page)
    for _ in range(4):
        keys.press("Tab")
    expect(page.locator("#graph")).to_be_focused()
    keys.press("ArrowRight")
    assert places(page)[0]["x"] == pytest.approx(fitted[0]["x"] - 60)
    keys.press("+")
    keys.press("0")
    assert places(page) == fitted

    page.locator("h3:text-is('Strongest indirect pairs') + ul button").first.press("Enter")
    strongest = result("pcor").indirect.sort(pl.col("cor").abs())["via"][-1]
    explanation = page.locator("h3:text-is('Explained by') + ul button")
    assert explanation.all_text_contents() == split_names(strongest)
    keys.press("Escape")
    expect(page.locator("#details")).to_contain_text("Most connected")


def test_a_table_sorts_filters_and_turns_pages(visit, folder, result):
    page, edges = visit(folder("associate")), result("associate").edges
    section = page.locator("#table-edges")

    def weights():
        return [float(cell.replace("−", "-")) for cell in column(page, "edges", 3)]

    section.get_by_role("button", name="weight").press("Enter")
    assert weights() == pytest.approx(edges["weight"].sort()[:12].to_list(), abs=1e-3)
    section.get_by_role("button", name="Next").click()
    assert weights() == pytest.approx(edges["weight"].sort()[12:24].to_list(), abs=1e-3)
    section.get_by_role("button", name="weight").click()
    assert weights()[0] == pytest.approx(edges["weight"].max(), abs=1e-3)
    section.get_by_label("Filter").fill("=1+1")
    expect(section.get_by_role("status")).to_have_text("1–9 of 9")


def test_a_network_without_edges_opens(visit, tmp_path):
    network = unbraid.partial_correlation(np.random.default_rng(0).normal(size=(30, 12)))
    assert network.edges.is_empty()
    network.save(tmp_path)
    page = visit(tmp_path)
    expect(page.locator("#answer")).to_contain_text("No pair")
    expect(page.locator("#table-candidates td").first).to_be_visible()


def test_the_close_up_finds_any_pair_of_many_traits(visit, many_traits, tmp_path):
    many_traits.save(tmp_path)
    page, pair = visit(tmp_path), many_traits.rg.row(777, named=True)
    page.locator("#matrix-row").fill(pair["trait1"])
    page.locator("#matrix-column").fill(pair["trait2"])
    position = page.locator("#matrix-close-up thead th").all_text_contents().index(pair["trait2"])
    row = page.locator("#matrix-close-up tbody tr:has(th.chosen)")
    expect(row.locator("th")).to_have_text(pair["trait1"])
    expect(row.locator("td").nth(position)).to_have_text(f"{pair['rg']:z.2f}".replace("-", "−"))
