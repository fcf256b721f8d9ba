"""Looking up a pair of traits."""

from dataclasses import replace

import polars as pl
import pytest
from selenium.webdriver import Keys

import unbraid
from unbraid.network.edges import split_names


def look_up(page, first, second):
    page.paste("#matrix-row", first)
    page.paste("#matrix-column", second)
    return page.facts("#matrix-pair")


def as_number(text):
    return float(text.replace("−", "-"))


@pytest.fixture(scope="session")
def extreme(many_traits, saved):
    """The first trait is weak, and its first two correlations lie outside ±1."""
    rg, h2 = many_traits.rg.clone(), many_traits.h2.with_columns(weak=pl.int_range(pl.len()) == 0)
    rg[0, "rg"], rg[1, "rg"] = -1.35, 1.79
    return saved(replace(many_traits, tables={**many_traits.tables, "rg": rg, "h2": h2}))


def test_the_close_up_gives_any_value_as_it_is(visit, many_traits, extreme):
    page = visit(extreme)
    for row, rg in ((0, -1.35), (1, 1.79), (777, many_traits.rg["rg"][777])):
        pair = many_traits.rg.row(row, named=True)
        facts = look_up(page, pair["trait1"], pair["trait2"])
        assert page.texts("#matrix-close-up th.chosen") == [pair["trait2"], pair["trait1"]]
        assert as_number(page.text("#matrix-close-up td.chosen")) == round(rg, 2)
        assert as_number(facts["rg"]) == pytest.approx(rg, rel=0.005)
        assert as_number(facts["standard error"]) == pytest.approx(pair["rg_se"], rel=0.005)


def test_weak_traits_look_weak(visit, many_traits, extreme):
    page, (weak, second, third) = visit(extreme), many_traits.h2["trait"][:3]
    style = "getComputedStyle(item).fontStyle"
    look_up(page, weak, second)
    assert f"{weak} is weak" in page.text("#matrix-pair")
    assert page.each("td.chosen", style) == ["italic"]
    look_up(page, third, second)
    assert "weak" not in page.text("#matrix-pair")
    assert page.each("td.chosen", style) == ["normal"]


def test_a_cell_gives_the_verdict_and_what_explains_it(visit, many_traits, extreme):
    page, pair = visit(extreme), many_traits.indirect.row(0, named=True)
    facts = look_up(page, pair["source"], pair["target"])
    assert facts["verdict"] == "indirect"
    assert facts["explained by"].split(", ") == split_names(pair["via"])

    columns, rows = (page.texts(f"#matrix-close-up {part} th") for part in ("thead", "tbody"))
    page.click("#matrix-close-up tbody tr:nth-child(2) td:last-child")
    assert page.text("#matrix-pair h3") == f"{rows[1]} – {columns[-1]}"
    page.press(Keys.LEFT)
    assert page.text("#matrix-pair h3") == f"{rows[1]} – {columns[-2]}"
    edge = many_traits.edges.row(0, named=True)
    facts = look_up(page, edge["target"], edge["source"])
    assert facts["verdict"] == "direct"
    assert as_number(facts["partial correlation"]) == pytest.approx(edge["pcor"], abs=0.005)


def test_with_given_the_changes_come_first(visit, saved, gwas):
    traits, ld = gwas
    named = dict(zip(["BMI, adjusted", "b", "c", "d"], traits.values(), strict=False))
    page = visit(saved(unbraid.genetic_correlation(named, ld=ld, given=["BMI, adjusted"])))
    assert page.each("main section", "item.id")[0] == "table-conditional"
    assert "change" in page.texts("#table-conditional th")[:5]
    assert "BMI, adjusted" in page.text("#answer")


def test_traits_against_a_library_make_a_rectangle(visit, saved, gwas, tmp_path):
    traits, ld = gwas
    names, files = list(traits), [str(path) for path in traits.values()]
    library = {"trait": ["x", "y", "z"], "file": files[2:], "label": ["Ex", "Why", "Zed, long"]}
    pl.DataFrame(library).write_csv(tmp_path / "library.csv")
    own = dict(zip(names[:2], files, strict=False))
    pairs = unbraid.genetic_correlation(own, ld=ld, against=tmp_path / "library.csv")
    page = visit(saved(pairs))
    assert sorted(page.texts("#matrix-close-up tbody th")) == library["label"]
    assert sorted(page.texts("#matrix-close-up thead th")) == sorted(own)
    rg = pairs.rg.filter(trait1="a&b", trait2="z")["rg"].item()
    assert as_number(look_up(page, "zed", "a&b")["rg"]) == pytest.approx(rg, rel=0.005)
    assert "verdict" not in page.facts("#matrix-pair")
    assert "Direct" not in page.text("#matrix .caption")
