"""The way of a GWAS into h2 and rg: raw or munged, by name or by position, alone or with others."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from unbraid import InputError
from unbraid.gwas.load import read_trait
from unbraid.gwas.options import MungeOptions
from unbraid.gwas.studies import Study
from unbraid.io.ld.files import find_allele_list, find_scores
from unbraid.io.ld.reference import read_reference
from unbraid.runtime.pool import Pool

CASES = Path(__file__).parents[1] / "cases"
M, N = 6000, 50_000
_rng = np.random.default_rng(1)
SNPS = pl.DataFrame(
    {
        "CHR": 1,
        "SNP": [f"rs{k + 1}" for k in range(M)],
        "BP": np.cumsum(_rng.integers(100, 5000, M)),
        "CM": 0,
        "MAF": _rng.uniform(0.05, 0.5, M).round(3),
        "L2": (1 + _rng.gamma(2, 10, M)).round(2),
    }
)
Z = (_rng.normal(size=M) * np.sqrt(1 + N * 0.01 * SNPS["L2"].to_numpy() / M)).round(3)
MUNGED = SNPS.select("SNP", A1=pl.lit("A"), A2=pl.lit("G"), Z=Z, N=N)
PLACED = MUNGED.with_columns(SNPS["CHR"], SNPS["BP"])
POSITION = pl.format("chr{}:{}", "CHR", "BP")
HALF = pl.int_range(M) < M // 2


def write_scores(folder, snps):
    folder.mkdir()
    snps.write_csv(folder / "scores.l2.ldscore", separator="\t")
    (folder / "scores.l2.M_5_50").write_text(str(len(snps)))
    return folder


@pytest.fixture
def ld(tmp_path):
    return write_scores(tmp_path / "ld", SNPS)


@pytest.fixture
def save(tmp_path):
    def call(frame, name="trait.txt"):
        frame.write_csv(tmp_path / name, separator="\t")
        return tmp_path / name

    return call


@pytest.fixture
def h2(ld):
    return lambda gwas, **options: unbraid.heritability(gwas, ld=ld, **options).h2.drop("trait")


@pytest.fixture
def rg(ld):
    return lambda *files, **options: unbraid.genetic_correlation(list(files), ld=ld, **options)


def assert_same_trait(raw, options, reference, tmp_path):
    """Return whether the file can be munged, having checked that this changes nothing."""
    try:
        unbraid.munge(raw, out=(munged := tmp_path / "out.gz"), force=True, **options)
    except InputError:
        return False
    direct = Study.of_file(raw, MungeOptions(**options, allow_other_ancestry=True))
    traits = []
    for study in (direct, Study.of_file(munged, MungeOptions())):
        try:
            trait = read_trait(study, reference, Pool())
            arrays = trait.rows, trait.z, trait.n, trait.alleles
            size = trait.facts["sample_size"]
            traits.append([*map(list, arrays), size["kind"], round(size["prevalence"] or 0, 7)])
        except InputError as error:
            traits.append(type(error))
    assert traits[0] == traits[1], raw.name
    return isinstance(traits[0], list)


def assert_all_the_same(files, reference, variants, tmp_path):
    ways = {}, {"n": 40_000}, {"variants": variants}, {"variants": variants, "n": 40_000}
    read = {f: [assert_same_trait(f, way, reference, tmp_path) for way in ways] for f in files}
    return sorted(file.name for file in files if not any(read[file]))


@pytest.mark.parametrize(
    ("folder", "variants", "refused"),
    [("gwas", "variants.tsv", []), ("layouts", "list.txt", ["plink2_recessive.txt"])],
)
def test_a_raw_case_gives_what_its_munged_file_does(folder, variants, refused, tmp_path):
    names = [f"rs{k}" for k in (*range(9_900_001, 9_900_121), *range(9_100_000, 9_101_100))]
    snps = SNPS[: len(names)].with_columns(SNP=pl.Series(names), BP=pl.col("BP") + 10**8)
    reference = read_reference(write_scores(tmp_path / "ld", snps))
    skipped = ("list", "variants", "raw_expected", "ssf.tsv-meta", "compat_median")
    files = [path for path in (CASES / folder).iterdir() if not path.name.startswith(skipped)]
    assert assert_all_the_same(files, reference, CASES / folder / variants, tmp_path) == refused


def test_a_real_raw_file_gives_what_its_munged_file_does(data, tmp_path):
    folder = data / "gwas" / "raw"
    files = [path for path in folder.iterdir() if "snplist" not in path.name]
    reference = read_reference(data / "gwas" / "eur_w_ld_chr")
    unread = assert_all_the_same(files, reference, folder / "hm3_subset.snplist.gz", tmp_path)
    # Neale's names are positions, for which munge needs a list. The reference lacks the others'.
    invented = ["edge_cases.txt", "regenie_firth.regenie.gz", "saige_v0.txt", "saige_v1.txt.gz"]
    assert set(unread) <= {
        "layout_neale.tsv.gz",
        "ssf_standard_example.tsv",
        "gwasvcf_als.vcf.gz",
        *invented,
    }


def test_one_more_column_makes_a_file_raw(h2, save):
    rare = MUNGED.with_columns(FRQ=pl.when(HALF).then(SNPS["MAF"]).otherwise(0.001))
    assert_frame_equal(h2(save(rare)), h2(MUNGED.filter(HALF)))
    assert_frame_equal(h2(save(rare.drop("A1", "A2"))), h2(MUNGED.filter(HALF)))


def test_blank_rows_of_ldsc_with_frequencies_are_no_loss(h2, save):
    kept = pl.int_range(M) % 3 == 2
    table = MUNGED.with_columns(FRQ=SNPS["MAF"]).with_columns(pl.when(kept).then(pl.exclude("SNP")))
    assert_frame_equal(h2(save(table)), h2(MUNGED.filter(kept)))


def test_options_apply_to_a_munged_file_or_are_refused(h2, save):
    table = MUNGED.with_columns(N=pl.when(pl.int_range(M) % 2 == 0).then(N).otherwise(N // 3))
    path, listed = save(table), save(MUNGED.filter(HALF)["SNP", "A1", "A2"], "half.snplist")
    assert_frame_equal(h2(path, variants=listed), h2(table.filter(HALF)))
    assert_frame_equal(h2(path, min_n=N), h2(table.filter(N=N)))
    for options, cause in [
        ({"min_maf": 0.05}, "no column to which"),
        ({"a1_inc": True}, "leave --a1-inc out"),
        ({"columns": {"effect_allele": "A2"}}, "as in every munged file"),
    ]:
        with pytest.raises(InputError, match=cause):
            h2(path, **options)


@pytest.mark.parametrize("with_list", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        PLACED.with_columns(SNP=pl.format("{}:{}:G:A", "SNP", "BP")),
        PLACED.with_columns(SNP=POSITION),
        PLACED.drop("SNP"),
        PLACED.with_columns(SNP=pl.when(HALF).then("SNP")),
        PLACED.with_columns(SNP=pl.format("v{}", "BP")),
        PLACED.with_columns(SNP=pl.format("{}_{}_G_A", "CHR", "BP")).drop("CHR", "BP"),
        PLACED.with_columns(SNP=pl.format("{}:G:A", "SNP")).drop("CHR", "BP"),
        PLACED.with_columns(SNP=pl.when(HALF).then("SNP").otherwise(POSITION)).drop("CHR", "BP"),
    ],
)
def test_other_names_match_the_reference(table, with_list, ld, h2, save):
    if with_list:
        save(MUNGED["SNP", "A1", "A2"], "ld/w_hm3.snplist")
    assert_frame_equal(h2(save(table)), h2(MUNGED))
    munged = unbraid.munge(save(table), ld=ld).sumstats
    assert_frame_equal(munged, MUNGED, check_dtypes=False, check_row_order=False)


@pytest.mark.parametrize("one_in", [2, 12, 40])
@pytest.mark.parametrize("name", [POSITION, pl.format("{}_{}_G_A", "CHR", "BP")])
def test_a_mixed_file_gives_what_its_munged_file_does(one_in, name, h2, save):
    row = pl.int_range(M)
    mixed = PLACED.with_columns(
        SNP=pl.when(row % one_in == 0, row > 200).then(name).otherwise("SNP"),
        N=pl.when(row % 7 == 0).then(0.7 * N).otherwise(N),
    )
    # Variants that the reference lacks raise the limit on N.
    others = PLACED.with_columns(SNP=pl.format("rs9{}", "BP"), CHR=2, N=1.2 * N)
    path = save(pl.concat([mixed, others], how="vertical_relaxed"))
    assert h2(path)["n_snps"].item() == M - len(range(0, M, 7))
    assert_frame_equal(h2(path), h2(unbraid.munge(path).sumstats))


def test_munge_says_when_it_loses_positions(ld, save, cli):
    listed = save(MUNGED["SNP", "A1", "A2"], "list.txt")
    nameless = save(PLACED.with_columns(SNP=pl.when(HALF).then("SNP")))
    for flags in ([], ["--variants", listed]):
        assert "add --ld" in cli("munge", nameless, *flags).err
        assert "add --ld" not in cli("munge", save(PLACED, "named.txt"), *flags).err
        assert len(cli("munge", nameless, *flags, "--ld", ld).out.splitlines()) == M + 1
    assert "need a reference" in cli("munge", nameless, "--allow-other-ancestry").refusal()


@pytest.mark.parametrize("name", [POSITION, pl.format("{}:G:A", "SNP")])
def test_a_reference_may_have_such_names_itself(name, h2, tmp_path):
    own = write_scores(tmp_path / "own", SNPS.with_columns(SNP=name))
    for table in (PLACED.with_columns(SNP=name), PLACED):
        for gwas in (table, unbraid.munge(table, ld=own).sumstats):
            assert_frame_equal(unbraid.heritability(gwas, ld=own).h2.drop("trait"), h2(MUNGED))


@pytest.mark.parametrize("columns", [MUNGED.columns, PLACED.columns])
def test_another_build_is_recognised_and_its_list_helps(columns, h2, save):
    # On a few stretches of the genome, two builds have the same positions.
    moved = PLACED.with_columns(BP=pl.col("BP") + 54_321 * (pl.int_range(M) > 150))
    path = save(moved.with_columns(SNP=POSITION)[columns])
    with pytest.raises(InputError, match=r"another genome build.*--variants"):
        h2(path)
    assert_frame_equal(h2(path, variants=save(moved.drop("Z", "N"), "list.txt")), h2(MUNGED))


def test_a_dense_file_on_another_build_does_not_fit_by_chance(h2):
    positions = np.flatnonzero(np.random.default_rng(2).random(1_000_000) < 0.1)
    dense = pl.DataFrame({"CHR": 1, "BP": positions, "A1": "A", "A2": "G", "Z": 0.01, "N": N})
    with pytest.raises(unbraid.OtherBuildError):
        h2(dense)


def test_another_ancestry_is_refused_until_the_user_insists(ld, h2, save, cli):
    path = save(MUNGED.with_columns(EAF=SNPS["MAF"].shuffle(0)))
    for command in ("h2", "munge"):
        assert "--allow-other-ancestry" in cli(command, path, "--ld", ld).refusal()
        assert "another ancestry" in cli(command, path, "--ld", ld, "--allow-other-ancestry").err
    noisy = 1 - SNPS["MAF"] + np.random.default_rng(3).uniform(-0.03, 0.03, M)
    for frequency in (noisy, 0.3):
        assert_frame_equal(h2(MUNGED.with_columns(EAF=frequency)), h2(MUNGED))


def test_frequencies_beside_the_scores_serve_too(tmp_path):
    ld = write_scores(tmp_path / "bare", SNPS.drop("CM", "MAF"))
    other = MUNGED.with_columns(EAF=SNPS["MAF"].shuffle(0))
    assert unbraid.heritability(other, ld=ld).h2["n_snps"].item() == M
    SNPS["CHR", "SNP", "MAF"].write_csv(ld / "scores.frq", separator=" ")
    with pytest.raises(InputError, match="another ancestry"):
        unbraid.heritability(other, ld=ld)


def test_real_files_of_two_ancestries(data):
    settings = {"ld": data / "gwas" / "eur_w_ld_chr", "chromosomes": 22}
    for name in ("raw/ukb_height_chr22.fastGWA.gz", "more/t2d_chr22.txt.gz"):
        assert unbraid.heritability(data / "gwas" / name, **settings).h2["n_snps"].item() > 10_000
    with pytest.raises(InputError, match=r"correlate at only 0\.[34]"):
        unbraid.heritability(data / "gwas" / "raw" / "eas_bmi_chr22.txt.gz", **settings)


def test_a_sample_prevalence_must_fit_the_file(h2):
    disease = MUNGED.drop("N").with_columns(N_CASES=2530, N_CONTROLS=N - 2530)
    own = h2(disease, population_prevalence=0.05)["h2_liability"].item()
    rounded = h2(disease, population_prevalence=0.05, sample_prevalence=0.05)
    assert rounded["h2_liability"].item() == pytest.approx(own, rel=0.02)
    with pytest.raises(InputError, match=r"5\.1% cases"):
        h2(disease, population_prevalence=0.05, sample_prevalence=0.5)
    with pytest.raises(InputError, match="effective"):
        h2(MUNGED.rename({"N": "Neff"}), population_prevalence=0.05, sample_prevalence=0.05)


COUNTS_A2 = MUNGED.with_columns(A1="A2", A2="A1", CHR=1)


@pytest.mark.parametrize(
    "beside", [MUNGED, MUNGED.with_columns(EA="A1"), MUNGED.rename({"A1": "EA", "A2": "OA"})]
)
def test_a_column_option_spares_a_file_whose_header_settles_it(beside, rg, save):
    result = rg(save(COUNTS_A2), save(beside, "beside.txt"), columns={"effect_allele": "A2"})
    assert result.rg["rg"].item() == pytest.approx(1, abs=1e-3)


def test_files_of_different_makes_are_not_all_turned_round(rg, save):
    first, option = save(COUNTS_A2), {"columns": {"effect_allele": "A2"}}
    assert rg(first, save(COUNTS_A2, "alike.txt"), **option).rg["rg"].item() > 0.99
    with pytest.raises(InputError, match=r"different headers.*manifest"):
        rg(first, save(PLACED, "unlike.txt"), **option)


def test_an_option_that_suits_no_file_is_refused(rg, save):
    with pytest.raises(InputError, match="2 GWAS cannot be used"):
        rg(save(MUNGED), save(MUNGED, "beside.txt"), columns={"effect_allele": "A2"})


def test_one_n_goes_to_the_files_that_lack_it(rg, save):
    h2 = rg(save(MUNGED.drop("N")), save(MUNGED, "beside.txt"), n=2 * N).h2["h2"]
    assert h2[1] == pytest.approx(2 * h2[0])


def test_the_manifest_mixes_sources(rg, save, tmp_path):
    save(COUNTS_A2.drop("N").rename({"Z": "my score"}), "a.txt")
    save(MUNGED.with_columns(CHR=1, FRQ=SNPS["MAF"].shuffle(0)), "b.txt")
    (tmp_path / "traits.csv").write_text(
        "file,label,N,n_cases,columns,allow_other_ancestry\n"
        f"a.txt,Type 2 diabetes,{N},5000,effect_allele=A2; z=my score,\nb.txt,,NA,NA,NA,yes\n"
    )
    result = rg(traits=tmp_path / "traits.csv")
    assert result.rg["rg"].item() == pytest.approx(1, abs=1e-3)
    assert result.h2["label"].to_list() == ["Type 2 diabetes", "b"]


def test_rg_needs_alleles_even_of_a_stored_trait(h2, rg, save):
    h2(path := save(MUNGED.drop("A1", "A2")))
    with pytest.raises(InputError, match="rg needs both alleles"):
        rg(path, save(MUNGED, "beside.txt"))


def test_a_changed_description_is_read_again(h2, save, tmp_path):
    path, estimates = save(PLACED.drop("N")), []
    for n in (N, 10 * N):
        (tmp_path / "trait.txt-meta.yaml").write_text(f"samples:\n  - sample_size: {n}\n")
        estimates.append(h2(path)["h2"].item())
    assert estimates[0] == pytest.approx(10 * estimates[1])


def test_a_list_and_its_packed_copy_are_one(ld, save):
    plain = save(MUNGED["SNP", "A1", "A2"], "ld/my.snplist")
    (ld / "my.snplist.gz").write_bytes(gzip.compress(plain.read_bytes()))
    (ld / "names.snplist").write_text("rs1\nrs2\n")
    assert find_allele_list(find_scores(ld)) == plain
    shutil.copy(plain, ld / "other.snplist")
    assert find_allele_list(find_scores(ld)) is None
    shutil.copy(plain, ld / "w_hm3.snplist")
    assert find_allele_list(find_scores(ld)) == ld / "w_hm3.snplist"


def test_a_munged_file_imports_no_code_for_raw_ones(ld, save):
    code = (
        f"import sys, unbraid; unbraid.heritability({str(save(MUNGED))!r}, ld={str(ld)!r}); "
        "print(*(name.split('.')[2] for name in sys.modules if name.startswith('unbraid.gwas.')))"
    )
    imported = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    for_munged = "duplicates files headings load options plain_cells sample_size studies sumstats"
    assert set(imported.stdout.split()) == {
        *for_munged.split(),
        "trait_store",
        "fit_store",
        "fits",
        "study_list",
    }
