import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bed_reader import open_bed, to_bed
from pgenlib import PgenWriter
from polars.testing import assert_frame_equal

import unbraid
from unbraid.io.ld.reference import read_reference
from unbraid.simulate.gwas_panel import write_panel

BIM = ["CHR", "SNP", "CM", "BP", "A1", "A2"]


def table(path, **options):
    return pl.read_csv(path, separator="\t", **options)


def save(prefix, dosages, snps):
    to_bed(f"{prefix}.bed", dosages)
    snps[BIM].write_csv(f"{prefix}.bim", separator="\t", include_header=False)
    return prefix


@pytest.fixture
def panel(tmp_path, monkeypatch):
    """Samples by SNPs, and the SNPs, of the three chromosomes in ./panel."""
    monkeypatch.chdir(tmp_path)
    write_panel(Path("panel"), 60, 600, n_chromosomes=3, snps_per_cm=40)
    return open_bed("panel.bed").read(dtype="float64"), table(
        "panel.bim", has_header=False, new_columns=BIM
    )


@pytest.fixture
def marks(panel):
    rng = np.random.default_rng(1)
    return panel[1].select("SNP", base=1, some=rng.integers(2, size=600), level=rng.random(600))


def slow_scores(dosages, snps, column, width, annotations=1, lost=0):
    centred = np.nan_to_num(dosages - np.nanmean(dosages, axis=0))
    r2 = np.corrcoef(centred.T) ** 2
    places, chromosomes = snps[column].to_numpy(), snps["CHR"].to_numpy()
    paired = (abs(places[:, None] - places) <= width) & (chromosomes[:, None] == chromosomes)
    return (paired * (r2 - (1 - r2) / (len(dosages) - 2 - lost)) * annotations).sum(axis=1)


@pytest.mark.parametrize(
    ("window", "column", "width"),
    [({}, "CM", 1), ({"window_kb": 300}, "BP", 300_000), ({"window_snps": 7}, "index", 7)],
)
def test_windows_are_exact_and_end_with_the_chromosome(panel, window, column, width):
    expected = slow_scores(panel[0], panel[1].with_row_index().cast({"index": int}), column, width)
    np.testing.assert_allclose(
        unbraid.ld_scores("panel", **window).ld_scores["L2"], expected, atol=1e-4
    )


def test_scores_are_exact_in_a_large_block_of_strong_ld(panel):
    rng = np.random.default_rng(1)
    dosages = np.repeat(rng.binomial(2, [0.02, 0.3], (2500, 2)), 300, axis=1).astype(float)
    dosages[:, ::3][rng.random((2500, 200)) < 0.002] = np.nan
    snps = panel[1].with_columns(CHR=1, BP=np.arange(1, 601))
    found = unbraid.ld_scores(save("block", dosages, snps), window_kb=1).ld_scores["L2"]
    assert found.min() > 250
    np.testing.assert_allclose(found, slow_scores(dosages, snps, "BP", 1000), rtol=0, atol=1e-9)


def test_subsets_of_samples_and_snps(panel):
    dosages, snps = panel
    Path("keep").write_text("".join(f"s{k} s{k}\n" for k in range(59, 0, -2)))
    frequency = np.nanmean(dosages[1::2], axis=0) / 2
    used = (abs(frequency - 0.5).round(9) < 0.25) & (np.arange(600) % 3 > 0)
    extract = snps.filter(np.arange(600) % 3 > 0)["SNP"]
    result = unbraid.ld_scores("panel", keep="keep", extract=extract, maf=0.25)
    expected = slow_scores(dosages[1::2, used], snps.filter(used), "CM", 1)
    np.testing.assert_allclose(result.ld_scores["L2"], expected, atol=1e-4)
    assert sum(entry["count"] for entry in result.dropped) == 600 - used.sum()


def test_printing_few_snps_changes_neither_their_scores_nor_m(panel, marks):
    whole = unbraid.ld_scores("panel", annot=marks)
    few = unbraid.ld_scores("panel", annot=marks, print_snps=marks["SNP"][::9])
    assert_frame_equal(few.ld_scores, whole.ld_scores[::9], abs_tol=1e-4)
    assert_frame_equal(few.annotations, whole.annotations)


def test_annotations_are_matched_by_id_from_files_and_frames(panel, marks):
    marks.sample(fraction=1, shuffle=True, seed=1).write_csv("shuffled.annot", separator="\t")
    marks.drop("SNP").write_csv("thin.annot", separator=" ")
    expected = slow_scores(*panel, "CM", 1, marks["level"].to_numpy())
    for annot in "shuffled.annot", "thin", marks.to_pandas(), [marks[:, :3], marks[:, [1, 3]]]:
        result = unbraid.ld_scores("panel", annot=annot)
        assert result.ld_scores.columns[3:] == ["baseL2", "someL2", "levelL2"]
        np.testing.assert_allclose(result.ld_scores["levelL2"], expected, atol=1e-4)
        np.testing.assert_allclose(result.annotations["m"], marks.drop("SNP").sum().row(0))


def test_sample_order_allele_choice_and_threads_do_not_matter(panel):
    dosages, snps = panel
    dosages[:, 0] = [1] * 6 + [0] * 54  # Exactly 5%, which is not common.
    first = unbraid.ld_scores(save("first", dosages, snps), threads=1)
    second = unbraid.ld_scores(save("second", 2 - dosages[::-1].copy(), snps), threads=3)
    assert_frame_equal(first.ld_scores, second.ld_scores, abs_tol=1e-4)
    assert_frame_equal(first.annotations, second.annotations)


def test_files_by_chromosome_give_the_scores_of_one_file(panel, marks, cli):
    dosages, snps = panel
    for number in 1, 2, 3:
        own = (snps["CHR"] == number).to_numpy()
        save(f"chr{number}_qc", dosages[:, own].copy(), snps.filter(own))
        marks.filter(own).write_csv(f"marks.{number}.annot", separator="\t")
    assert cli("ldscore", "panel", "--annot", "marks.", "--out", "whole").status == 0
    outcome = cli("ldscore", "chr@_qc", "--annot", "marks.", "--out", "split/s.")
    assert "no files for chromosome 4-22" in outcome.err
    split = pl.concat(table(f"split/s.{number}.l2.ldscore.gz") for number in (1, 2, 3))
    assert_frame_equal(split, table("whole.l2.ldscore.gz"), abs_tol=1.1e-3)
    sizes = sum(np.loadtxt(f"split/s.{number}.l2.M_5_50") for number in (1, 2, 3))
    np.testing.assert_allclose(sizes, np.loadtxt("whole.l2.M_5_50"))


def test_sex_chromosomes_are_left_out_unless_asked_for(panel):
    dosages, snps = panel
    save("x", dosages, snps.with_columns(pl.col("CHR").cast(str).replace("3", "X")))
    assert set(unbraid.ld_scores("x").ld_scores["CHR"]) == {1, 2}
    assert set(unbraid.ld_scores("x", chromosomes=23).ld_scores["CHR"]) == {23}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"CM": 0}, "no map; add one, or use --window-kb"),
        ({"BP": pl.col("BP").reverse()}, "lower BP"),
        ({"CM": -pl.col("CM")}, "lower CM"),
        ({"CHR": pl.col("CHR").replace(3, 1)}, "chromosome 1 are not together"),
    ],
)
def test_an_unsound_map_is_refused_and_nothing_is_written(panel, cli, change, message):
    save("bad", panel[0], panel[1].with_columns(**change))
    before = set(Path().iterdir())
    assert message in cli("ldscore", "bad", "--out", "out/scores").refusal()
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--window-cm 1 --window-kb 5", "only one of"),
        ("--window-cm nan", "above 0"),
        ("--maf 0.7", "--maf"),
        ("--chromosomes 9", "no SNP is left"),
        ("--annot absent", "no such file"),
        ("--annot short.annot", "has 2 rows"),
        ("--print-snps short.annot", "no SNP of --print-snps"),
        ("--out folder/", "add a name"),
    ],
)
def test_bad_options_are_refused(panel, cli, flags, message):
    Path("short.annot").write_text("a\n1\n0\n")
    assert message in cli("ldscore", "panel", *flags.split()).refusal()


@pytest.mark.parametrize("option", ["window_cm", "maf", "keep", "annot", "out"])
def test_an_option_of_the_wrong_type_is_refused(panel, option):
    with pytest.raises(unbraid.InputError):
        unbraid.ld_scores("panel", **{option: [1]})


def test_a_panel_must_be_given():
    with pytest.raises(unbraid.InputError, match="plink: give a path"):
        unbraid.ld_scores(None)


def test_a_frame_may_head_its_snps_in_lower_case(panel, marks):
    annot = marks.with_columns(bp=panel[1]["BP"]).rename({"SNP": "snp"}).reverse()
    found, expected = (unbraid.ld_scores("panel", annot=a).ld_scores for a in (annot, marks))
    assert_frame_equal(found, expected)


def test_ldsc_reads_our_annotations_and_we_read_its_scores(panel, peer):
    dosages, snps = panel
    save("one", dosages[:, :200], snps[:200])
    Path("peak.bed").write_text(f"chr1 0 {snps['BP'][70]}\n")
    unbraid.annotate("one", bed="peak.bed", out="one")
    unbraid.ld_scores("one", annot="one", out="ours")
    flags = "--l2 --bfile one --annot one.annot.gz --ld-wind-cm 1 --chunk-size 1 --out theirs"
    # Under Python 3, ldsc fails once it has written the scores, and leaves no M.
    subprocess.run([peer("ldsc") / "ldsc.py", *flags.split()], check=False, capture_output=True)
    ours, theirs = (read_reference(name, m=[200, 71]).ld for name in ("ours", "theirs"))
    np.testing.assert_allclose(ours.scores(), theirs.scores(), rtol=0, atol=0.0011)


def test_earlier_files_and_inputs_are_not_replaced(panel, marks, cli):
    marks.write_csv("mine.annot.gz", separator="\t", compression="gzip")
    marks.select(other="some").write_csv("other.annot")
    original = Path("mine.annot.gz").read_bytes()
    command = "ldscore", "panel", "--annot", "mine", "--out", "mine"
    assert cli(*command).status == 0
    assert "--force" in cli(*command).refusal()
    assert cli(*command, "--force").status == 0
    assert "is an input" in cli(*command, "--annot", "other", "--force").refusal()
    shutil.copy("mine.annot.gz", "copy.annot.gz")
    assert "copy.annot.gz: already exists" in cli(*command[:-1], "copy").refusal()
    assert Path("mine.annot.gz").read_bytes() == original


def test_real_panel_agrees_with_ldsc(data):
    expected = table(data / "gwas/expected/l2/l2_cm_exact.tsv.gz")
    result = unbraid.ld_scores(data / "gwas/plink/1000G_eur_chr22")
    both = expected.join(result.ld_scores, on="SNP")
    assert len(both) == len(expected)
    np.testing.assert_allclose(both["L2_right"], both["L2"], atol=1e-8, rtol=0)
    assert result.annotations.row(0) == ("base", 15938, 14465)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pl.col("BP"), "seems to hold base pairs"),
        (pl.col("BP") / 1000, "seems to hold base pairs or kilobases"),
        (pl.col("CM") / 100, "seems to hold Morgans"),
    ],
)
def test_a_cm_column_in_another_unit_is_refused_only_where_it_is_used(panel, cli, column, message):
    save("other", panel[0], panel[1].with_columns(CM=column))
    assert message in cli("ldscore", "other").refusal()
    assert cli("ldscore", "other", "--window-kb", 500).status == 0


@pytest.mark.parametrize(("gap", "cm"), [(0, 0.05), (20e6, 0.3)])
def test_a_true_map_of_a_centromere_is_not_refused(panel, cli, gap, cm):
    places = (np.linspace(1, 3e6, 600) + gap * (np.arange(600) > 300)).astype(int)
    save("cold", panel[0], panel[1].with_columns(CHR=1, BP=places, CM=np.linspace(0, cm, 600)))
    with pytest.warns(unbraid.UnbraidWarning, match="may hold Morgans"):
        assert len(unbraid.ld_scores("cold").ld_scores) > 590


def save_pgen(prefix, dosages, snps, *, families=True, third_allele_at=None):
    alleles = np.stack([dosages.T > 0, dosages.T > 1], axis=2).astype(np.int32)
    alleles[np.isnan(dosages.T)] = -9
    n_alleles = np.full(len(snps), 2, np.uint32)
    if third_allele_at is not None:
        alleles[third_allele_at, :9], n_alleles[third_allele_at] = 2, 3
    name = f"{prefix}.pgen".encode()
    with PgenWriter(name, *dosages.shape, False, allele_ct_limit=3) as writer:
        writer.append_alleles_batch(alleles.reshape(len(snps), -1), allele_cts=n_alleles)
    alt = snps["A1"] + pl.Series(np.where(n_alleles > 2, ",AA", ""))
    variants = snps.select(pl.col("CHR").alias("#CHROM"), POS="BP", ID="SNP", REF="A2", ALT=alt)
    variants = variants.with_columns(INFO=pl.lit("AC=1,2;AF=0.5"), CM=snps["CM"])
    Path(f"{prefix}.pvar").write_text(
        "##fileformat=PVARv1.0\n" + variants.write_csv(separator="\t")
    )
    rows = (f"s{k}\t" * (1 + families) + "NA\n" for k in range(len(dosages)))
    Path(f"{prefix}.psam").write_text("#" + "FID\t" * families + "IID\tSEX\n" + "".join(rows))
    return prefix


@pytest.mark.parametrize("families", [True, False])
def test_pgen_gives_the_scores_of_bed(panel, marks, families):
    Path("keep").write_text("".join(f"s{k}\n" for k in range(3, 50)))
    save_pgen("second", *panel, families=families)
    for options in {}, {"keep": "keep", "annot": marks}:
        found, expected = (unbraid.ld_scores(name, **options) for name in ("second", "panel"))
        assert_frame_equal(found.ld_scores, expected.ld_scores, check_exact=True)


def test_a_pgen_of_plink2_with_phase_and_dosages_gives_the_scores_of_its_bed():
    """PLINK 2.00a3.5 wrote both from one simulated VCF."""
    prefix = Path(__file__).parents[1] / "cases" / "plink2" / "panel"
    found, expected = (unbraid.ld_scores(f"{prefix}.{k}", window_kb=30) for k in ("pgen", "bed"))
    assert len(found.ld_scores) > 30
    assert_frame_equal(found.ld_scores, expected.ld_scores, check_exact=True)


def test_a_variant_with_three_alleles_is_dropped_and_counted(panel):
    found = unbraid.ld_scores(save_pgen("second", *panel, third_allele_at=7) + ".pgen")
    others = panel[1]["SNP"].filter(np.arange(600) != 7)
    assert_frame_equal(found.ld_scores, unbraid.ld_scores("panel", extract=others).ld_scores)
    assert [(d["count"], d["reason"]) for d in found.dropped] == [(1, "of more than two alleles")]


def test_a_pgen_that_does_not_fit_is_refused(panel, cli, monkeypatch):
    whole = Path(save_pgen("second", *panel) + ".pgen").read_bytes()
    Path("second.pgen").write_bytes(whole[: len(whole) // 2])
    assert "is damaged" in cli("ldscore", "second").refusal()
    Path("second.pgen").write_bytes(whole)
    Path("second.psam").write_text("#IID\na\nb\nc\nd\n")
    assert "4 samples" in cli("ldscore", "second").refusal()
    monkeypatch.setitem(sys.modules, "pgenlib", None)
    assert "extra `pgen`" in cli("ldscore", "second").err


def test_covariates_are_matched_by_iid_and_agree_with_least_squares(panel, cli):
    dosages, snps = panel
    rng = np.random.default_rng(0)
    pcs, site = rng.normal(size=(60, 2)), np.arange(60) % 3
    dosages[:, 5] = site == 1
    ids = [f"s{k}" for k in range(60)]
    sheet = pl.DataFrame({"#FID": ids, "IID": ids, "PC1": pcs[:, 0], "PC2": pcs[:, 1]})
    sheet = sheet.with_columns(site=np.array(["north", "south", "west"])[site])
    sheet.sample(fraction=1, shuffle=True, seed=1).write_csv("sheet.tsv", separator="\t")
    Path("keep").write_text("\n".join(ids[5:]))
    save("mixed", dosages, snps)
    shutil.copy("panel.fam", "mixed.fam")
    result = unbraid.ld_scores("mixed", covariates="sheet.tsv", keep="keep")

    design = np.column_stack([pcs, site[:, None] == np.arange(3)])[5:]
    x, snps = np.delete(dosages[5:], 5, axis=1), snps.filter(np.arange(600) != 5)
    x = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    expected = slow_scores(x - design @ np.linalg.lstsq(design, x)[0], snps, "CM", 1, lost=4)
    np.testing.assert_allclose(result.ld_scores["L2"], expected, rtol=0, atol=1e-9)
    assert result.n_covariates == 4
    assert result.dropped[0]["reason"] == "wholly explained by the covariates"
    sheet[1:].write_csv("short.tsv", separator="\t")
    assert "s0" in cli("ldscore", "mixed", "--covariates", "short.tsv").refusal()


def test_covariates_as_plink_writes_them_and_a_choice_of_columns(panel, cli):
    pcs = np.random.default_rng(0).normal(size=(60, 3)).round(5)
    rows = [f"s{k} s{k} {a} {b} {c}\n" for k, (a, b, c) in enumerate(pcs)]
    Path("one.eigenvec").write_text("".join(rows[::-1]))
    Path("two.eigenvec").write_text("#FID IID PC1 PC2 PC3\n" + "".join(rows))
    first, second = (
        cli("ldscore", "panel", "--covariates", f"{k}.eigenvec") for k in ("one", "two")
    )
    assert "adjusted for 3 covariates" in first.err
    assert first.out == second.out
    chosen = cli(
        "ldscore", "panel", "--covariates", "two.eigenvec", "--covariate-columns", "PC1,PC3"
    )
    assert "adjusting for PC1, PC3\n" in chosen.err
    assert "need --covariates" in cli("ldscore", "panel", "--categorical", "site").refusal()


def test_covariates_remove_the_ld_that_mixing_two_populations_makes(panel):
    rng, population = np.random.default_rng(0), np.arange(400) % 2
    dosages = rng.binomial(2, rng.uniform(0.1, 0.9, (2, 600))[population]).astype(float)
    save("mixed", dosages, panel[1])
    sheet = pl.DataFrame({"IID": open_bed("mixed.bed").iid, "PC1": population + 0.5})
    assert unbraid.ld_scores("mixed").ld_scores["L2"].mean() > 3
    assert abs(unbraid.ld_scores("mixed", covariates=sheet).ld_scores["L2"].mean() - 1) < 0.01


def at_once(*commands):
    """Run `ldscore` in several processes, none of which publishes before all have computed."""
    code = (
        "import pathlib, sys, time, os; from unbraid.cli.main import run\n"
        "from unbraid.io.ld.writer import Outputs\n"
        "def write_and_wait(*arguments, write=Outputs.write_scores):\n"
        "    write(*arguments); pathlib.Path(f'{os.getpid()}.ready').touch()\n"
        f"    while len([*pathlib.Path().glob('*.ready')]) < {len(commands)}: time.sleep(0.01)\n"
        "Outputs.write_scores = write_and_wait; sys.exit(run(sys.argv[1:]))"
    )
    jobs = [
        subprocess.Popen([sys.executable, "-c", code, "ldscore", *command.split()])
        for command in commands
    ]
    try:
        return [job.wait(300) for job in jobs]
    finally:
        for job in jobs:
            job.kill()


def test_an_array_of_jobs_over_chromosomes_keeps_them_all(panel, marks):
    marks.write_csv("marks.annot", separator="\t")
    unbraid.ld_scores("panel", annot="marks", out="whole")
    commands = (f"panel --annot marks --chromosomes {k} --out new/ld" for k in (1, 2, 3))
    assert at_once(*commands) == [0, 0, 0]
    parts, whole = (read_reference(name, chromosomes="1-3").ld for name in ("new/ld", "whole"))
    np.testing.assert_array_equal(parts.scores(), whole.scores())
    np.testing.assert_allclose(parts.m, whole.m)
    for suffix in "annot", "frq":
        split = pl.concat(table(f"new/ld{k}.{suffix}.gz") for k in (1, 2, 3))
        assert_frame_equal(split, table(f"whole.{suffix}.gz"))


@pytest.mark.parametrize(
    ("panels", "out", "ld"),
    [
        ("phase3.{}", "ld", "ld"),
        ("chr{0}/chr{0}_qc", "hm3", "hm3"),
        ("chr{:02}", "ld{}", "ld"),
    ],
)
def test_jobs_that_name_their_own_file_sets_keep_them_all(panel, panels, out, ld):
    dosages, snps = panel
    Path("some.bed").write_text("".join(f"{k}\t0\t2000000\n" for k in (1, 2, 3)))
    for k in 1, 2, 3:
        Path(panels.format(k)).parent.mkdir(exist_ok=True)
        save(panels.format(k), dosages[:, snps["CHR"] == k].copy(), snps.filter(CHR=k))
    for k in 2, 3, 1:
        unbraid.annotate(panels.format(k), bed="some.bed", out=out.format(k))
    for k in 2, 3, 1:
        unbraid.ld_scores(panels.format(k), annot=out.format(k), out=out.format(k))
    unbraid.ld_scores("panel", annot=unbraid.annotate("panel", bed="some.bed"), out="whole")
    parts, whole = (read_reference(name, chromosomes="1-3").ld for name in (ld, "whole"))
    np.testing.assert_array_equal(parts.scores(), whole.scores())
    np.testing.assert_allclose(parts.m, whole.m)


def test_numbered_panels_of_one_chromosome_are_no_array(panel):
    for name in "cohort1", "cohort2":
        save(name, panel[0], panel[1].with_columns(CHR=1, BP=np.arange(600)))
    unbraid.ld_scores("cohort1", window_snps=5, out="ld")
    assert Path("ld.l2.M").is_file()


def test_of_jobs_that_race_for_the_same_files_one_wins_whole(panel, capfd):
    dosages, snps = panel
    for k in 1, 2, 3:
        save(f"only{'_abc'[k]}", dosages[:, : 30 * k].copy(), snps[: 30 * k].with_columns(CHR=k))
    statuses = at_once(*(f"only{letter} --out ld" for letter in "abc"))
    assert sorted(statuses) == [0, 2, 2]
    assert capfd.readouterr().err.count("end --out with a dot") == 2
    scores = table("ld.l2.ldscore.gz")
    assert set(scores["CHR"]) == {statuses.index(0) + 1}
    assert np.loadtxt("ld.l2.M") == len(scores)


@pytest.mark.parametrize(
    ("flags", "stems"),
    [
        ("--chromosomes 1-3 --out ld", ["ld"]),
        ("--chromosomes 1,3 --out ld", ["ld1", "ld3"]),
        ("--out ld.", ["ld.1", "ld.2", "ld.3"]),
        ("--chromosomes 2 --out chr@_ld", ["chr2_ld"]),
        ("--chromosomes 2 --out ld.2", ["ld.2"]),
        ("--chromosomes 2 --out chr2/ld", ["chr2/ld"]),
        ("--chromosomes 2 --out run2", ["run2"]),
        ("--chromosomes 2 --out run_1", ["run_12"]),
        ("--chromosomes 2 --out ld/", ["ld/2"]),
    ],
)
def test_which_files_a_job_writes(panel, cli, flags, stems):
    assert cli("ldscore", "panel", *flags.split()).status == 0
    found = [path.as_posix() for path in Path().rglob("*.l2.M")]
    assert sorted(found) == [f"{stem}.l2.M" for stem in stems]


def test_a_job_whose_files_would_not_be_found_is_refused(panel, cli):
    command = "ldscore", "panel", "--chromosomes", 2, "--out"
    assert "end it with a dot" in cli(*command, "run_1_ld").refusal()
    unbraid.ld_scores("panel", out="ld")
    assert "in place of the files by chromosome" in cli(*command, "ld", "--force").refusal()


def test_very_many_annotations_pass_through_the_disk_in_blocks(panel, monkeypatch):
    monkeypatch.setattr("unbraid.io.ld.annotations._BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr("unbraid.io.ld.panel_annotations._MOST_BYTES_IN_MEMORY", 1 << 16)
    monkeypatch.setattr("unbraid.ldsc.scores.annotations.CELLS_AT_ONCE", 4000)
    values = np.random.default_rng(0).random((200, 40)).round(3).repeat(3, axis=0)
    values[:, 7] *= 1e-6
    marks = pl.DataFrame(values).with_columns(panel[1]["SNP"])
    pl.concat([marks[300:], marks[:300]]).write_csv("many.annot", separator="\t")
    unbraid.ld_scores("panel", annot="many", out="ld")
    found = table("ld.l2.ldscore.gz")
    for k, tolerance in (0, 5.1e-4), (39, 5.1e-4), (7, 5.1e-9):
        expected = slow_scores(*panel, "CM", 1, values[:, k])
        np.testing.assert_allclose(found[f"column_{k}L2"], expected, rtol=0, atol=tolerance)
    np.testing.assert_allclose(table("ld.annot.gz")[:, 4:], values, rtol=1e-14)
