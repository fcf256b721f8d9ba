import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from unbraid.network.edges import split_names
from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_traits import draw_study, write_traits

GENOME = synthetic_genome(40_000, seed=2)
# The chain a - b - c - d. "b2" is nearly b, and "lone" has nothing in common with any.
NAMES = ["a", "b", "c", "d", "b2", "lone"]
RG = np.eye(6)
RG[:4, :4] = 0.7 ** np.abs(np.subtract.outer(range(4), range(4)))
RG[4, :4] = RG[:4, 4] = 0.995 * RG[1, :4]
STUDY = draw_study(GENOME, network=RG, n_samples=(150_000, 200_000), seed=2)
FRAMES = {name: STUDY.sumstats(trait).drop_nulls() for trait, name in enumerate(NAMES)}
CHAIN = {"a-b", "b-c", "c-d"}


@pytest.fixture(scope="module")
def ld(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ld")
    write_reference(folder, GENOME)
    return folder


@pytest.fixture
def run(ld):
    def call(names="abcd", more=None, **options):
        gwas = {name: FRAMES[name] for name in names} | (more or {})
        return unbraid.genetic_correlation(gwas, ld=ld, **options)

    return call


def pairs(table):
    return {f"{source}-{target}" for source, target in table["source", "target"].rows()}


def noise():
    return FRAMES["a"].with_columns(Z=np.random.default_rng(1).normal(size=len(FRAMES["a"])))


def small_gwas_of_b(seed, sign=1):
    """The same genetic effects, in other and fewer people."""
    study = replace(STUDY, seed=seed, n_samples=np.full(6, 20_000), overlap=np.zeros(6))
    return study.sumstats(1).drop_nulls().with_columns(pl.col("Z") * sign)


def test_a_chain_gives_its_links_and_explains_the_rest(run):
    result = run([*"abcd", "lone"])
    assert pairs(result.edges) == CHAIN
    assert result.edges["pcor"].abs().is_sorted(descending=True)
    via = {f"{a}-{b}": set(split_names(via)) for a, b, via, *_ in result.indirect.rows()}
    assert via["a-c"] == {"b"} and via["b-d"] == {"c"} and via["a-d"] <= {"b", "c"}
    assert result.variables["node"].to_list() == [*"abcd", "lone"]
    assert (result.n_edges, result.n_indirect, result.n_pairs_tested) == (3, 3, 10)


def test_two_traits_keep_their_rg_as_the_edge(run):
    result = run("ab")
    assert result.edges["pcor", "pcor_se"].row(0) == pytest.approx(
        result.rg["rg", "rg_se"].row(0), rel=0.01
    )
    assert result.rg["p"].item() < result.edges["p"].item() < 1e-10
    assert result.indirect.is_empty()


def test_the_order_of_the_traits_changes_nothing(run):
    first, second = run(NAMES), run(NAMES[::-1])
    for table in ("edges", "indirect", "undecided"):
        assert_frame_equal(first.tables[table], second.tables[table], rel_tol=1e-7)


def test_near_duplicates_both_keep_their_edges(run):
    result = run([*"abcd", "b2"])
    assert pairs(result.edges) == CHAIN | {"a-b2", "b2-c", "b-b2"}
    assert any("b with b2" in warning for warning in result.warnings)
    assert result.variables["near_duplicates"].to_list() == [None, "b2", None, None, "b"]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_same_gwas_twice_keeps_its_edges(run, sign):
    result = run(more={"copy": FRAMES["b"].with_columns(pl.col("Z") * sign)})
    assert pairs(result.edges) == CHAIN | {"a-copy", "c-copy", "b-copy"}
    assert result.edges["pcor"][0] == pytest.approx(sign)


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (1, -1, 1)])
def test_noisy_copies_keep_each_edge_between_them(run, signs):
    copies = {f"b{seed}": small_gwas_of_b(seed, sign) for seed, sign in enumerate(signs, 11)}
    result = run("acd", copies)
    assert any(warning.startswith("possibly near-duplicate") for warning in result.warnings)
    assert {f"{a[0]}-{b[0]}" for a, b, *_ in result.edges.rows()} == CHAIN | {"b-b"}
    assert result.variables["near_duplicates"].is_null().to_list() == [1] * 3 + [0] * len(signs)


def test_copies_whose_rg_falls_just_short_are_named(run):
    result = run("ac", {"b1": small_gwas_of_b(11), "b2": small_gwas_of_b(13)})
    assert 0.9 < result.rg.filter(trait1="b1", trait2="b2")["rg"].item() < 0.95
    assert any("just under 0.95 and uncertain: b1 with b2" in text for text in result.warnings)


@pytest.mark.parametrize(("names", "edges"), [("abcd", CHAIN), ("a", set()), ("", set())])
def test_weak_traits_stay_out_and_the_run_goes_on(run, names, edges):
    result = run(names, {"weak": noise(), "weak2": noise().with_columns(pl.col("Z").reverse())})
    assert pairs(result.edges) == edges
    assert result.variables.filter("weak")["node"].to_list() == ["weak", "weak2"]


def test_a_pair_without_overlap_is_left_out_but_not_its_traits(run):
    half = len(GENOME.snps) // 2
    halves = {"a": FRAMES["a"].head(half * 4 // 5), "d": FRAMES["d"].tail(half * 4 // 5)}
    result = run("bc", halves)
    assert pairs(result.edges) == CHAIN
    assert result.n_pairs_tested == 5
    given = run("bc", halves, given=["a"])
    assert pairs(given.conditional) == {"a-b", "a-c", "b-c"}
    assert [entry["count"] for entry in given.dropped if entry["what"] == "pair"] == [2]


def test_given_conditions_every_pair_and_tests_the_change(run):
    result = run([*"abcd", "lone"], given=["b"])
    rows = {f"{r['source']}-{r['target']}": r for r in result.conditional.iter_rows(named=True)}
    assert pairs(result.edges) == CHAIN | {"b-d"}  # Only c accounts for it, and c is not given.
    assert abs(rows["a-c"]["change"] + 0.49) < 3 * rows["a-c"]["change_se"]
    assert rows["a-c"]["change_q"] < 1e-6 < rows["a-c"]["p"]
    assert rows["a-lone"]["change_p"] > 0.01
    assert rows["a-b"]["pcor"] == pytest.approx(rows["a-b"]["rg"])
    assert rows["a-b"]["change_p"] is None


def test_a_copy_of_a_given_trait_is_counted_and_not_tested(run):
    result = run(more={"copy": FRAMES["b"]}, given=["b"])
    assert pairs(result.edges) == CHAIN | {"b-d", "b-copy"}
    assert [entry["count"] for entry in result.dropped if entry["what"] == "pair"] == [3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": ["e"]}, "no trait is named 'e'"),
        ({"given": ["weak"]}, "weak is too uncertain"),
        ({"given": ["b", "b2"]}, "nearly determined"),
        ({"fdr": 5}, "between 0 and 1"),
        ({"fdr": "0.05"}, "between 0 and 1"),
        ({"fdr": float("nan")}, "between 0 and 1"),
    ],
)
def test_options_that_cannot_be_met_are_refused(run, options, message):
    with pytest.raises(unbraid.InputError, match=message):
        run(["a", "b", "b2"], {"weak": noise()}, **options)


def test_names_with_commas_come_back_from_via(run):
    result = run("ac", {'b, "adjusted"': FRAMES["b"]})
    assert split_names(result.indirect["via"][0]) == ['b, "adjusted"']


def test_the_network_starts_neither_numba_nor_scipy(ld, tmp_path):
    files = [str(path) for path in write_traits(tmp_path, STUDY)[:3]]
    script = (
        f"import sys, unbraid; unbraid.genetic_correlation({files!r}, ld={str(ld)!r});"
        "sys.exit(bool({'numba', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_via_names_both_of_two_parallel_paths_and_no_bystander(ld):
    # The ring 1 - 2 - 3 - 4 - 1, with 5 hanging on 1.
    ring = np.zeros((5, 5))
    ring[[0, 1, 2, 3, 4], [1, 2, 3, 0, 0]] = 0.3
    rg = np.linalg.inv(np.eye(5) - ring - ring.T)
    rg /= np.sqrt(np.outer(rg.diagonal(), rg.diagonal()))
    study = draw_study(GENOME, network=rg, n_samples=(150_000, 200_000), seed=2)
    gwas = {name: study.sumstats(trait) for trait, name in enumerate("12345")}
    result = unbraid.genetic_correlation(gwas, ld=ld, given=["2", "4", "5"])
    via = result.indirect.filter(source="1", target="3")["via"].item()
    assert set(split_names(via)) == {"2", "4"}
