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
    assert via["a-c"] == {"b"} and via["b-d"] == {"c"}
    assert pairs(result.undecided) == {"a-d"}  # Its interval does not stay under half of 0.34.
    assert result.variables["node"].to_list() == [*"abcd", "lone"]
    assert (result.n_edges, result.n_indirect, result.n_pairs_tested) == (3, 2, 10)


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
        ({"difference": "a"}, "two different traits"),
        ({"difference": "a,a"}, "two different traits"),
        ({"difference": ["a", "e"]}, "no trait is named 'e'"),
        ({"sampling_covariance": "v.tsv"}, "needs S too"),
        ({"covariance": "s.rds"}, "takes no GWAS"),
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


def test_no_run_starts_numba_and_a_single_pair_spares_scipy(ld, tmp_path):
    files = [str(path) for path in write_traits(tmp_path, STUDY)[:3]]
    script = (
        f"import sys, unbraid; unbraid.genetic_correlation({files[:2]!r}, ld={str(ld)!r});"
        "assert 'scipy' not in sys.modules;"
        f"unbraid.genetic_correlation({files!r}, ld={str(ld)!r});"
        "assert 'numba' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_every_pair_has_its_verdict_beside_its_rg(run):
    result = run([*"abc", "lone"], {"weak": noise()})
    rows = result.rg["trait1", "trait2", "verdict", "via"].rows()
    found = {f"{first}-{second}": (verdict, via) for first, second, verdict, via in rows}
    assert found["a-b"] == ("direct", None) and found["a-c"] == ("indirect", "b")
    assert found["a-lone"] == ("not significant", None)
    assert found["a-weak"] == ("not tested", None)


@pytest.mark.parametrize("given", ["b, adjusted", '"b, adjusted"', ["b, adjusted"], "b,adjusted"])
def test_given_takes_a_name_with_a_comma(run, given):
    result = run("ac", {"b, adjusted": FRAMES["b"]}, given=given)
    assert result.options["given"] == ["b, adjusted"]
    assert pairs(result.indirect) == {"a-c"}


@pytest.mark.parametrize("kind", [np.array, pl.Series, tuple])
def test_traits_are_named_by_any_sequence(run, kind):
    result = run(given=kind(["b", "c"]), difference=kind(["a", "d"]))
    assert (result.options["given"], result.options["difference"]) == (["b", "c"], ["a", "d"])


def test_a_difference_is_found_where_it_is_and_allows_for_shared_noise(run):
    result = run([*"abcd", "b2", "lone"], difference="a,c")
    assert next(iter(result.tables)) == "differences"
    rows = {row["trait"]: row for row in result.differences.iter_rows(named=True)}
    assert {name for name, row in rows.items() if row["q"] < 0.01} == {"d"}
    assert abs(rows["d"]["difference"] - (RG[0, 3] - RG[2, 3])) < 3 * rows["d"]["difference_se"]
    assert rows["d"]["rg_a"] == pytest.approx(result.rg.filter(trait1="a", trait2="d")["rg"].item())
    twins = run([*"abcd", "b2"], difference=["b", "b2"])
    apart = twins.rg.filter(trait1="a", trait2="b")["rg_se"].item()
    assert twins.differences.filter(trait="a")["difference_se"].item() < apart
    assert twins.differences["q"].min() > 0.05


def test_a_difference_against_a_library_is_that_of_all_pairs(ld, tmp_path):
    a, b, c, d = write_traits(tmp_path, STUDY)[:4]
    (tmp_path / "library.tsv").write_text(f"file\n{b.name}\n{d.name}\n")
    options = {"ld": ld, "difference": "trait1,trait3"}
    found = unbraid.genetic_correlation([a, c], against=tmp_path / "library.tsv", **options)
    expected = unbraid.genetic_correlation([a, b, c, d], **options)
    columns = "trait", "difference", "difference_se"
    assert_frame_equal(found.differences[columns], expected.differences[columns], rel_tol=0.05)
    with pytest.raises(AttributeError, match="against= makes no network"):
        _ = found.edges


def test_rg_is_tested_against_one(run):
    result = run("ab", {"minus": FRAMES["b"].with_columns(-pl.col("Z")), "b1": small_gwas_of_b(11)})
    p = {f"{a}-{b}": p for a, b, p in result.rg["trait1", "trait2", "p_below_1"].rows()}
    assert max(p["a-b"], p["a-minus"]) < 1e-10
    assert min(p["b-minus"], p["b-b1"]) > 0.05


def test_labels_reach_the_nodes(ld, tmp_path):
    a, b = write_traits(tmp_path, STUDY)[:2]
    (tmp_path / "traits.tsv").write_text(f"file\tlabel\n{a.name}\tHeight\n{b.name}\tWeight\n")
    result = unbraid.genetic_correlation(traits=tmp_path / "traits.tsv", ld=ld)
    assert result.nodes.sort("node")["label"].to_list() == ["Height", "Weight"]
