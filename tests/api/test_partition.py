import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from unbraid.io.ld import cell_type_sets
from unbraid.simulate.gwas_panel import write_gene_study

GWAS = "trait.sumstats.gz"
SETS = "brain", "liver", "blood"


def table(path):
    return pl.read_csv(path, separator="\t")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A panel and a GWAS, with LD scores of all SNPs, of each gene set, and of all together."""
    folder = tmp_path_factory.mktemp("study")
    with contextlib.chdir(folder):
        write_gene_study(Path(), n_samples=200, n_snps=15_000, seed=3)
        sets = [f"{name}.txt" for name in SETS]
        unbraid.annotate("panel", gene_sets=sets, genes="genes.tsv", window_kb=0, out="all")
        unbraid.ld_scores("panel", annot="all", out="all")
        unbraid.ld_scores("panel", out="total")
        for name in SETS:
            unbraid.ld_scores("panel", annot=table("all.annot.gz")["SNP", name], out=name)
    return folder


@pytest.fixture
def marks(study, tmp_path, monkeypatch):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return table("all.annot.gz")


def with_annotations(marks, **columns):
    unbraid.ld_scores("panel", annot=marks.with_columns(**columns), out="more", force=True)
    return unbraid.partition(GWAS, ld="more")


def assert_same_but_for_weights(found, expected, column):
    """The weights follow the sum of all columns, so adding or scaling one moves the estimates."""
    assert ((found[column] - expected[column]).abs() <= expected[f"{column}_se"] / 2 + 1e-9).all()


def test_from_a_gene_list_to_its_enrichment_in_three_commands(marks, cli):
    cli(
        "annotate",
        "panel",
        "--gene-set",
        "brain.txt",
        "--genes",
        "genes.tsv",
        "--window-kb",
        0,
        "--out",
        "mine",
    )
    cli("ldscore", "panel", "--annot", "mine", "--out", "mine")
    assert cli("partition", GWAS, "--ld", "mine", "--out", "result", "--no-report").status == 0
    result = unbraid.load("result")
    base, brain = result.enrichment.rows(named=True)
    assert (base["enrichment"], base["enrichment_se"], base["enrichment_p"]) == (1, 0, None)
    truth = 10 / (1 + 9 * brain["prop_snps"])
    assert abs(brain["enrichment"] - truth) < 3 * brain["enrichment_se"] < truth / 2
    assert abs(result.h2["h2"][0] - 0.4) < 3 * result.h2["h2_se"][0]


def test_a_panel_by_chromosome_joins_a_whole_genome_baseline_of_fewer_snps(marks, cli):
    bim, bed = Path("panel.bim").read_text().splitlines(True), Path("panel.bed").read_bytes()
    for (number,), rows in marks.with_row_index().group_by("CHR"):
        first, stop = rows["index"][0], rows["index"][-1] + 1
        Path(f"p.{number}.bim").write_text("".join(bim[first:stop]))
        Path(f"p.{number}.bed").write_bytes(bed[:3] + bed[3 + 50 * first : 3 + 50 * stop])
        shutil.copy("panel.fam", f"p.{number}.fam")
    printed = marks["SNP"][::3]
    unbraid.ld_scores("panel", annot=marks["base", "liver"], print_snps=printed, out="model")
    unbraid.ld_scores("panel", annot=marks["base", "brain"], print_snps=printed, out="whole")
    unbraid.annotate("p.", gene_sets="brain.txt", genes="genes.tsv", window_kb=0, out="mine.")
    cli("ldscore", "p.", "--annot", "mine.", "--print-snps", "model", "--out", "mine.")
    for split, whole in ("model,mine.", "model,whole"), ("mine.", "whole"):
        found, expected = (unbraid.partition(GWAS, ld=ld).enrichment for ld in (split, whole))
        assert_frame_equal(found, expected, rel_tol=1e-3)


def test_sets_side_by_side_equal_one_set(marks):
    whole = unbraid.partition(GWAS, ld="all").enrichment.drop("category")
    assert_frame_equal(
        unbraid.partition(GWAS, ld=["total", *SETS]).enrichment.drop("category"),
        whole,
        rel_tol=1e-3,
    )


def test_a_second_base_counts_once(marks):
    unbraid.ld_scores("panel", annot=marks["base", "brain"], out="first")
    unbraid.ld_scores("panel", annot=marks["base", "liver", "blood"], out="second")
    result = unbraid.partition(GWAS, ld="first,second")
    assert not [warning for warning in result.warnings if "collinear" in warning]
    assert result.enrichment["category"].to_list() == ["base", *SETS]
    plain = unbraid.partition(GWAS, ld="all").enrichment
    assert_same_but_for_weights(result.enrichment, plain, "tau_star")


def test_a_base_after_plain_scores_with_another_window_counts_once(marks):
    unbraid.ld_scores("panel", window_cm=0.9, out="narrow")
    result = unbraid.partition(GWAS, ld="narrow,all").enrichment
    assert result["category"].to_list() == ["narrow", *SETS]
    assert_same_but_for_weights(result, unbraid.partition(GWAS, ld="all").enrichment, "tau")


def test_order_of_rows_and_traits_signs_and_threads_do_not_matter(marks):
    gwas = table(GWAS)
    turned = gwas.reverse().with_columns(A1="A2", A2="A1", Z=-pl.col("Z"))
    other = gwas.with_columns(pl.col("Z").shift(1))
    alone = unbraid.partition({"a": gwas}, ld="all", threads=1)
    several = unbraid.partition({"b": other, "a": turned}, ld="all", threads=3)
    assert_frame_equal(several.enrichment.filter(trait="a"), alone.enrichment, rel_tol=1e-9)


def test_a_continuous_annotation_has_an_effect_of_any_scale_but_no_enrichment(marks):
    level = np.random.default_rng(1).random(len(marks) // 20).repeat(20)
    first = with_annotations(marks, level=level)
    assert first.enrichment["prop_snps", "enrichment", "enrichment_p"].row(-1) == (None,) * 3
    assert "no enrichment for continuous level" in " ".join(first.notes)
    second = with_annotations(marks, level=level / 100)
    assert_same_but_for_weights(second.enrichment, first.enrichment, "tau_star")


def test_collinear_annotations_are_named_and_keep_their_enrichment(marks):
    result = with_annotations(marks, rest=1 - pl.col("brain"))
    assert "base, brain, rest are collinear" in " ".join(result.warnings)
    assert result.enrichment["tau"].is_null().to_list() == [True, True, False, False, True]
    plain = unbraid.partition(GWAS, ld="all").enrichment
    assert_same_but_for_weights(result.enrichment[:4], plain, "enrichment")
    assert result.enrichment["prop_h2"][[1, 4]].sum() == pytest.approx(1)


def test_an_empty_annotation_is_dropped_by_name(marks):
    result = with_annotations(marks, empty=0)
    assert result.enrichment["category"].to_list() == ["base", *SETS]
    assert ["empty"] in [entry["names"] for entry in result.dropped]


@pytest.mark.parametrize("all_snps", [False, True])
def test_snps_that_ldscore_left_out_are_not_in_the_overlap(marks, all_snps):
    used = marks.filter((pl.col("liver") == 0) | (pl.col("CHR") < 12))
    sizes = unbraid.ld_scores("panel", annot="all", extract=used["SNP"], out="part").annotations
    m = sizes["m" if all_snps else "m_5_50"]
    result = unbraid.partition(GWAS, ld="part", all_snps=all_snps)
    np.testing.assert_allclose(result.enrichment["prop_snps"], m / m[0])


def test_frequencies_are_asked_for_when_they_matter(marks, cli):
    expected = unbraid.partition(GWAS, ld="all").enrichment
    Path("all.frq.gz").unlink()
    m_common = np.loadtxt("all.l2.M_5_50")
    np.savetxt("all.l2.M_5_50", [m_common * 0.9])
    assert "give --frq" in cli("partition", GWAS, "--ld", "all").refusal()
    assert "one panel" in cli("partition", GWAS, "--ld", "all", "--frq", "panel").refusal()
    assert cli("partition", GWAS, "--ld", "all", "--all-snps").status == 0
    np.savetxt("all.l2.M_5_50", [m_common])
    table("panel.frq").reverse().write_csv("reversed.frq", separator=" ")
    assert_frame_equal(unbraid.partition(GWAS, ld="all", frq="reversed").enrichment, expected)


@pytest.mark.parametrize(("removed", "ld"), [("all", "all"), ("liver", "total,brain,liver")])
def test_without_annotation_files_there_are_only_coefficients(marks, removed, ld):
    expected = unbraid.partition(GWAS, ld=ld).enrichment
    Path(f"{removed}.annot.gz").unlink()
    result = unbraid.partition(GWAS, ld=ld)
    assert result.enrichment["enrichment"].is_null().all()
    assert result.enrichment["tau"].equals(expected["tau"])
    assert f"{removed}: has no .annot.gz" in " ".join(result.warnings)


def test_changed_annotations_are_not_served_from_the_cache(marks, cli):
    assert cli("partition", GWAS, "--ld", "all").status == 0
    marks.with_columns(brain=1).write_csv("all.annot.gz", separator="\t", compression="gzip")
    assert "brain sums to" in cli("partition", GWAS, "--ld", "all").refusal()


def test_cell_types_from_a_list_or_from_columns(marks):
    Path("lists").mkdir()
    Path("lists/cells.ldcts").write_text("".join(f"{name}\t../{name}\n" for name in SETS))
    listed = unbraid.partition(GWAS, ld="total", cell_types="lists/cells.ldcts").to_polars()
    assert listed.columns == ["trait", "cell_type", "tau", "tau_se", "p", "q"]
    assert listed.filter(pl.col("q") < 0.05)["cell_type"].to_list() == ["brain"]
    columns = unbraid.partition(GWAS, ld="total", cell_types="all").cell_types
    assert_frame_equal(columns.drop("p", "q"), listed.drop("p", "q"), rel_tol=1e-3, abs_tol=0)


def test_a_cell_type_in_the_baseline_is_named(marks):
    result = unbraid.partition(GWAS, ld="total,liver", cell_types="all")
    assert result.cell_types.row(-1)[1:] == ("liver", None, None, None, None)
    assert "cannot test liver" in " ".join(result.warnings)


def test_a_wide_baseline_shares_its_sums_and_stays_near_whole_fits(marks, monkeypatch):
    rng = np.random.default_rng(1)
    others = {f"a{k}": rng.integers(2, size=len(marks) // 10).repeat(10) for k in range(20)}
    unbraid.ld_scores("panel", annot=marks.select("base", **others), out="wide")
    Path("cells.ldcts").write_text("brain brain,blood\nliver liver,blood\nblood blood\n")
    monkeypatch.setattr("unbraid.io.ld.cell_type_batches.BATCH", 2)
    shared = unbraid.partition(GWAS, ld="wide", cell_types="cells.ldcts").cell_types
    monkeypatch.setattr(cell_type_sets, "WIDE", 100)
    whole = unbraid.partition(GWAS, ld="wide", cell_types="cells.ldcts").cell_types
    assert shared["cell_type"].equals(whole["cell_type"])
    assert ((shared["tau"] - whole["tau"]).abs() / whole["tau_se"]).is_between(1e-9, 0.2).all()


def test_cell_type_scores_are_matched_by_id(marks, cli):
    Path("cells.ldcts").write_text("brain brain\n")
    unbraid.ld_scores("panel", out="fewer", print_snps=marks["SNP"][::2])
    gwas = table(GWAS)[::2]
    found, expected = (
        unbraid.partition(gwas, ld=ld, cell_types="cells.ldcts").cell_types
        for ld in ("fewer", "total")
    )
    assert_frame_equal(found.drop("p", "q"), expected.drop("p", "q"), rel_tol=1e-3, abs_tol=0)
    assert "lacks 7,500" in cli("partition", GWAS, "--ld", "all", "--cell-types", "fewer").refusal()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ld total", "nothing to partition"),
        ("--ld brain,liver --weights total", "some SNPs are in no annotation"),
        ("--ld all --frq absent", "found no .frq"),
        ("--ld all --chi2-max 0", "--chi2-max"),
        ("--ld all --cell-types absent.ldcts", "no such file"),
        ("--ld all --cell-types brain.txt", "needs a name, a tab and a prefix"),
    ],
)
def test_bad_input_is_refused(marks, cli, flags, message):
    assert message in cli("partition", GWAS, *flags.split()).refusal()


def test_an_empty_list_of_references_is_refused(marks):
    with pytest.raises(unbraid.InputError, match="an LD reference is"):
        unbraid.partition(GWAS, ld=[])


def test_ldsc_reads_our_files_and_agrees(marks, peer):
    flags = f"--h2 {GWAS} --ref-ld all --w-ld total --overlap-annot --frqfile all --chisq-max 500"
    subprocess.run([peer("ldsc") / "ldsc.py", *flags.split()], check=True, capture_output=True)
    ours = unbraid.partition(GWAS, ld="all", weights="total", chi2_max=500).enrichment
    np.testing.assert_allclose(ours["enrichment"], table("ldsc.results")["Enrichment"], rtol=1e-6)


class TestRealData:
    @pytest.fixture
    def cases(self, data, monkeypatch):
        monkeypatch.chdir(data / "gwas")
        cases = json.loads(Path("expected/cases.json").read_text())
        return {name: case["expected"] for name, case in cases.items()}

    def test_height_on_one_chromosome(self, cases):
        result = unbraid.partition(
            "sumstats/height_chr22.sumstats.gz",
            ld="chr22_sldsc/chr22",
            weights="chr22_sldsc/total",
            frq="plink/1000G_eur_chr22",
        )
        expected, found = cases["part_height"]["results"], result.enrichment
        np.testing.assert_allclose(found["tau_se"], expected["Coefficient_std_error"], rtol=1e-6)
        for ours, theirs in ("enrichment", "Enrichment"), ("enrichment_p", "Enrichment_p"):
            np.testing.assert_allclose(found[ours][1:4], expected[theirs][1:4], rtol=1e-6)
        assert found["category", "enrichment"].row(4) == ("het", None)

    def test_thin_annotations_with_only_the_m_of_all_snps(self, cases):
        files = {"ld": "ukb182k/annot.", "weights": "ukb182k/weights."}
        gwas = table("ukb182k/trait.sumstats.gz").unique("SNP", keep="first")
        result = unbraid.partition(gwas, **files, chi2_max=80)
        expected = cases["part_ukb_chisq_max"]
        assert result.h2["n_snps"][0] == expected["n_snps"]
        found = result.enrichment["enrichment"]
        np.testing.assert_allclose(found, expected["results"]["Enrichment"], rtol=1e-6)

    @pytest.mark.parametrize(
        ("case", "trait", "listed"),
        [("cts_scz", "scz", "brain"), ("cts_bip_control", "bip", "brain_control")],
    )
    def test_cell_types(self, cases, case, trait, listed):
        result = unbraid.partition(
            f"sumstats/{trait}.sumstats.gz",
            ld="chr1_sldsc/baseline4.",
            weights="eur_w_ld_chr",
            cell_types=f"chr1_sldsc/{listed}.ldcts",
            chromosomes=1,
        )
        expected = {row["Name"]: row for row in cases[case]["rows"]}
        for name, tau, se in result.cell_types["cell_type", "tau", "tau_se"].rows():
            assert tau == pytest.approx(expected[name]["Coefficient"], rel=1e-6, abs=0)
            assert se == pytest.approx(expected[name]["Coefficient_std_error"], rel=1e-6, abs=0)
