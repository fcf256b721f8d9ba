import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from unbraid.cli.main import run
from unbraid.gwas.covariance_files import read_covariances
from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_traits import draw_study

NAMES = ["bmi", "t2d", "hdl"]
S = np.array([[0.2, 0.11, -0.05], [0.11, 0.3, -0.12], [-0.05, -0.12, 0.25]])
V = 1e-5 * (np.diag(np.arange(1.0, 7)) + 0.25)
SAVE = """
S <- as.matrix(read.delim("S.tsv")); V <- unname(as.matrix(read.delim("V.tsv", header = FALSE)))
fit <- list(V = V, S = S, I = diag(3), N = matrix(1:6, 1), m = 1173569, S_Stand = cov2cor(S))
again <- fit; number <- 3
saveRDS(fit, "list.rds"); save(fit, number, file = "list.RData"); dput(fit, "list.R")
save(S, V, file = "apart.rda"); save(fit, again, file = "two.RData"); saveRDS(S, "s.rds")
write.table(S, "S.txt"); write.table(V, "V.txt"); write.csv2(S, "S.csv"); write.csv2(V, "V.csv")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("covariances")
    pd.DataFrame(S, columns=NAMES).to_csv(folder / "S.tsv", sep="\t", index=False)
    np.savetxt(folder / "V.tsv", V, delimiter="\t")
    return folder


def assert_read(*given, names=NAMES):
    found = read_covariances(*given)
    assert found[0] == names
    assert found[1] == pytest.approx(S) and found[2] == pytest.approx(V)


def test_what_r_saves_is_read(folder, peer):
    subprocess.run([peer("r") / "Rscript", "-e", SAVE.strip()], cwd=folder, check=True)
    for name in "list.rds", "list.RData", "list.R", "apart.rda":
        assert_read(folder / name, None)
    for suffix in "txt", "csv":
        assert_read(folder / f"S.{suffix}", folder / f"V.{suffix}")
    for name, message in ("two.RData", "fit, again each have"), ("s.rds", "no list with S and V"):
        with pytest.raises(unbraid.InputError, match=message):
            read_covariances(folder / name, None)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
def test_tables_may_have_a_header_and_row_names(tmp_path, header, index):
    pd.DataFrame(S, NAMES, NAMES).to_csv(tmp_path / "S.csv", header=header, index=index)
    pd.DataFrame(V).to_csv(tmp_path / "V.csv", header=header, index=index)
    names = NAMES if header or index else ["trait1", "trait2", "trait3"]
    assert_read(tmp_path / "S.csv", tmp_path / "V.csv", names=names)


def test_tables_may_be_workbooks(tmp_path):
    pd.DataFrame(S, NAMES, NAMES).to_excel(tmp_path / "S.xlsx")
    pd.DataFrame(V).to_excel(tmp_path / "V.xlsx", header=False, index=False)
    assert_read(tmp_path / "S.xlsx", tmp_path / "V.xlsx")


def test_a_frame_that_repeats_a_name_is_refused():
    with pytest.raises(unbraid.InputError, match="a name of its own"):
        read_covariances(pd.DataFrame(S, columns=["bmi", "bmi", "hdl"]), V)


def test_correlations_warn_that_v_must_be_on_their_scale():
    correlations = S / np.sqrt(np.outer(S.diagonal(), S.diagonal()))
    with pytest.warns(UserWarning, match="V_Stand"):
        unbraid.genetic_correlation(covariance=correlations, sampling_covariance=V)


def test_a_separator_may_end_each_line(folder, tmp_path):
    for name in "S.tsv", "V.tsv":
        (tmp_path / name).write_text((folder / name).read_text().replace("\n", "\t\n"))
    assert_read(tmp_path / "S.tsv", tmp_path / "V.tsv")


def test_frames_a_mapping_and_one_triangle_are_read():
    assert_read(pd.DataFrame(S, NAMES, NAMES), V)
    assert_read({"S": pl.DataFrame(S, NAMES).with_columns(trait=pl.Series(NAMES)), "V": V}, None)
    assert_read(pl.DataFrame(np.where(np.tri(3), S, np.nan), NAMES), V.tolist())


@pytest.mark.parametrize(
    ("s", "v", "message"),
    [
        (S, None, "add V with --sampling-covariance"),
        ({"S": S, "V": V}, V, "holds V already"),
        (S, V[:5, :5], "3 traits needs 6"),
        (S[:2], V, "not a square matrix"),
        (S + np.tri(3, k=-1) / 10, V, "is symmetric"),
        (S, V.round(3), "not above 0"),
        (S, V - 2e-5 * (1 - np.eye(6)), "not a covariance matrix"),
        ([["a", "b"], ["c", "d"]], V, "not a matrix of numbers"),
        (np.eye(101), V, "2 to 100 traits"),
    ],
)
def test_matrices_that_cannot_be_right_are_refused(s, v, message):
    with pytest.raises(unbraid.InputError, match=message):
        read_covariances(s, v)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("S.tsv", "\ta\tb\nb\t1\t0\na\t0\t1\n", "different orders"),
        ("S.tsv", "a\ta\n1\t0\n0\t1\n", "a name of its own"),
        ("S.tsv", "a\tb\n1\t0\nx\t1\n", "row 2, column 1"),
        ("S.tsv", "a\tb\n1\t0\n0\t1\n0\t1\n", "must be square"),
        ("S.tsv", "a\tb\tc\n0.1\t1\t0\n0.2\t0\t1\n", "2 rows and 3 columns"),
        ("S.rds", "a\tb\n", "cannot be read as R data"),
        ("S.R", "x <- 1", "has no matrix S"),
    ],
)
def test_bad_files_are_refused(folder, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(unbraid.InputError, match=message):
        read_covariances(tmp_path / name, folder / "V.tsv" if name.endswith("tsv") else None)


def test_a_missing_pair_and_a_negative_h2_are_set_aside():
    s = np.where(np.eye(5), 0.3, 0.1)
    s[4, 4], s[0, 1], s[1, 0] = -0.01, np.nan, np.nan
    result = unbraid.genetic_correlation(covariance=s, sampling_covariance=1e-5 * np.eye(15))
    assert result.h2["weak"].to_list() == [False] * 4 + [True]
    assert (result.rg["verdict"] == "not tested").to_list() == result.rg[
        "note"
    ].is_not_null().to_list()
    assert result.n_pairs_tested == 5


def test_the_export_gives_the_network_of_its_gwas(tmp_path):
    write_reference(tmp_path / "ld", genome := synthetic_genome(20_000, seed=4))
    study = draw_study(genome, 4, seed=4)
    gwas = {name: study.sumstats(k) for k, name in enumerate(["a", 'b"), c("', "größe 😀", "d\\"])}
    result = unbraid.genetic_correlation(gwas, ld=tmp_path / "ld", genomic_sem=True)
    result.save(tmp_path / "out", report=False)
    again = unbraid.genetic_correlation(covariance=tmp_path / "out/genomicsem.R")
    assert_frame_equal(again.edges, result.edges, rel_tol=1e-4)


def test_the_command_needs_no_reference_and_refuses_options_for_gwas(folder, tmp_path, capsys):
    files = ["--covariance", str(folder / "S.tsv"), "--sampling-covariance", str(folder / "V.tsv")]
    assert run(["rg", *files, "--out", str(tmp_path / "out"), "--no-report"]) == 0
    assert len(unbraid.load(tmp_path / "out").inputs) == 2
    for extra in (
        ["--ld", "eur"],
        ["--blocks", "100"],
        ["--genomicsem", "--out", str(tmp_path / "x")],
    ):
        assert run(["rg", *files, *extra]) == 2
        assert f"takes no {extra[0]}" in capsys.readouterr().err
    assert run(["rg", "a.gz", "b.gz"]) == 2
    assert "give --ld" in capsys.readouterr().err
