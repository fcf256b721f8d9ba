"""What the page of `rg` says first."""

import re

import numpy as np
import polars as pl
import pytest

import unbraid
from unbraid.report.stories.rg import tell
from unbraid.report.story import Findings
from unbraid.simulate.gwas import write_gwas

NAMES = ["a", "b", "c, adjusted", "d", "e", "weak"]


def story_of(result):
    story = tell(Findings(result._report_tables(), result.summary))
    return story, " ".join(filter(None, story.answer)), " ".join(filter(None, story.methods))


def analysed(**options):
    """a to d share a factor, e hangs on a, and the last trait is correlated but weak."""
    s = np.where(np.eye(6), 1, 0.6)
    s[4, :4] = s[:4, 4] = 0.5 * s[0, :4]
    s[5, :5] = s[:5, 5] = 0.7 * s[4, :5]
    errors = np.r_[np.full(20, 0.01), 0.3]
    covariance = {"S": pl.DataFrame(s, NAMES), "V": np.diag(errors**2)}
    return unbraid.genetic_correlation(covariance=covariance, **options)


def test_the_counts_add_up_when_a_trait_is_weak():
    story, answer, methods = story_of(analysed())
    assert "15 are genetically correlated" in answer
    verdicts = re.search(r"Given the other traits, (.*?);", answer)[1]
    assert sum(map(int, re.findall(r"\d+", verdicts))) == 15
    assert "5 could not be tested" in verdicts and "6 are explained by a shared factor" in verdicts
    assert "weak had a heritability under 4" in methods and "Browne 1984" in methods
    assert "factors" in [chart.name for chart in story.charts]


def test_the_headline_names_a_trait_that_may_be_the_factor():
    loadings = [0.9, 0.65, 0.65, 0.65, 0.65]
    s = pl.DataFrame(np.where(np.eye(5), 1, np.outer(loadings, loadings)), list("abcde"))
    result = unbraid.genetic_correlation(covariance={"S": s, "V": 0.06**2 * np.eye(15)})
    assert "too small to tell it from a, whose pairs in it are undecided" in story_of(result)[1]


def test_with_given_the_changes_come_first():
    story, answer, methods = story_of(analysed(given="c, adjusted"))
    assert answer.startswith("Holding c, adjusted fixed changes 6 of 6 pairs")
    assert story.listings[0].lead and story.listings[0].table.columns[4] == "change"
    assert "given c, adjusted differed" in methods


@pytest.mark.parametrize("given", ["a", "a,b"])
def test_with_given_the_page_counts_what_the_files_hold(given):
    result = analysed(given=given)
    story, answer, methods = story_of(result)
    changes = result.conditional["change_q"]
    assert f"changes {(changes <= 0.05).sum()} of {changes.count()} pairs" in answer
    assert len(story.listings[0].table) == len(changes)
    verdicts = re.search(r"Given a(?: and b)?, (.*?)\.", answer)[1]
    assert sum(map(int, re.findall(r"\d+", verdicts))) == 15
    assert verdicts.startswith(f"{len(result.edges)} are direct")
    assert "delta method" in methods and "jackknife" not in methods


def test_with_a_difference_it_comes_first_and_everything_draws(tmp_path):
    result = analysed(difference="a,b")
    story, answer, _ = story_of(result)
    assert answer.startswith("a and b differ in their genetic correlation with 2 of 4 other traits")
    assert story.listings[0].name == story.charts[0].name == "differences"
    result.save(tmp_path)
    assert {"differences.png", "factors.png"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("n_library", [1, 3])
def test_a_library_gets_a_page_without_a_network(tmp_path, n_library):
    write_gwas(tmp_path, n_traits=4, n_snps=20_000, seed=1)
    new, *library = sorted(tmp_path.glob("trait*.gz"))
    manifest = tmp_path / "library.tsv"
    manifest.write_text("\n".join(["file", *(path.name for path in library[:n_library])]))
    result = unbraid.genetic_correlation([new], against=manifest, ld=tmp_path / "ld")
    _, answer, methods = story_of(result)
    assert "trait1" in answer and "direct" not in answer + methods and "library.tsv" in methods
    result.save(tmp_path / "out")
    assert (tmp_path / "out/library.png").exists()
