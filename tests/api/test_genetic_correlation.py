import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from tests.gwas_files import swap_alleles, write_table
from unbraid.errors import InputError
from unbraid.gwas import sumstats
from unbraid.io import cache
from unbraid.ldsc.liability import liability_factor
from unbraid.simulate.gwas import write_gwas


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gwas")
    write_gwas(folder, n_traits=4, n_snps=20_000, network="chain", seed=1)
    return folder


@pytest.fixture(scope="module")
def paths(folder):
    return sorted(folder.glob("trait*.gz"))


@pytest.fixture(scope="module")
def frames(paths):
    return {f"trait{k}": pl.read_csv(path, separator="\t") for k, path in enumerate(paths, 1)}


@pytest.fixture(scope="module")
def rg(folder):
    return lambda gwas, **options: unbraid.genetic_correlation(gwas, ld=folder / "ld", **options)


@pytest.fixture(scope="module")
def expected(rg, paths):
    return rg(paths)


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """Treat even a few traits as too many for memory, and start with an empty store."""
    monkeypatch.setattr("unbraid.gwas.fits.pairs._MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setenv("UNBRAID_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def assert_same(one, other):
    for name, table in one.tables.items():
        assert_frame_equal(table, other.tables[name], check_exact=True)


def test_schizophrenia_with_bipolar_disorder(data, cli):
    files = (data / f"gwas/sumstats/{name}.sumstats.gz" for name in ("scz", "bip"))
    output = cli("rg", *files, "--ld", data / "gwas/eur_w_ld_chr").out
    table = pl.read_csv(io.StringIO(output), separator="\t")
    row = table.select("trait1", "trait2", pl.col("rg", "rg_se", "gcov_intercept").round(2)).row(0)
    assert row == ("scz", "bip", 0.74, 0.05, 0.17)


@pytest.mark.parametrize("name", ["rg_sim", "rg_three", "rg_height_bmi"])
def test_pairs_are_within_half_a_standard_error_of_ldsc(data, tmp_path, monkeypatch, name):
    monkeypatch.chdir(data / "gwas")
    case = json.loads((data / "gwas/expected/cases.json").read_text())[name]
    if arguments := case.get("simulate", "").replace("SIM", str(tmp_path)).split():
        subprocess.run([sys.executable, "../../tools/simulate_gwas.py", *arguments], check=True)
    files = case["flags"].split()[1].replace("SIM", str(tmp_path)).split(",")
    pairs = unbraid.genetic_correlation(files, ld="eur_w_ld_chr").rg.rows(named=True)
    for ours, theirs in zip(pairs, case["expected"]["pairs"], strict=False):
        assert ours["n_snps"] == theirs["gencov"]["n_snps"]
        assert abs(ours["rg"] - theirs["rg"]) < theirs["rg_se"] / 2
        assert ours["rg_se"] == pytest.approx(theirs["rg_se"], rel=0.15)


def test_h2_is_that_of_the_h2_command(expected, folder, paths):
    alone = unbraid.heritability(paths[2], ld=folder / "ld").h2
    assert_frame_equal(expected.h2.drop("weak")[2], alone, check_exact=True)


def test_the_square_tables_hold_every_pair(expected):
    assert next(iter(expected.tables)) == "rg"
    assert len(expected.rg) == 6
    for name, column in (("rg_matrix", "rg"), ("intercept_matrix", "gcov_intercept")):
        matrix = expected.tables[name].drop("trait").to_numpy()
        assert np.array_equal(matrix, matrix.T)
        assert matrix[np.triu_indices(4, 1)].tolist() == expected.rg[column].to_list()


def test_strand_allele_and_row_order_and_threads_change_no_digit(rg, expected, frames):
    changed = {
        name: swap_alleles(frame, k).sample(fraction=1, shuffle=True, seed=k)
        for k, (name, frame) in enumerate(frames.items())
    }
    assert_same(rg(changed, threads=1), expected)


def test_the_order_of_the_files_changes_no_edge(rg, expected, paths):
    assert len(expected.edges)
    assert_frame_equal(rg(paths[::-1]).edges, expected.edges, rel_tol=1e-9)


def test_a_run_resumes_from_the_store(rg, expected, paths, on_disk, tmp_path, monkeypatch):
    parsed, align = [], sumstats.align_table

    def counting(table, *arguments, **options):
        parsed.append(table.name)
        return align(table, *arguments, **options)

    monkeypatch.setattr(sumstats, "align_table", counting)
    foreign = write_table(
        {"SNP": ["x"], "A1": "A", "A2": "C", "Z": 1, "N": 9}, tmp_path / "foreign"
    )
    with pytest.raises(InputError, match="foreign: no SNP in common"):
        rg([foreign, *paths[:3]])
    parsed.clear()
    assert_same(rg(paths), expected)
    assert parsed == [str(paths[3])]
    assert not list((on_disk / "scratch").iterdir())


def test_a_run_outlives_the_trimming_of_its_store(rg, expected, paths, on_disk, monkeypatch):
    monkeypatch.setattr("unbraid.gwas.fits.pairs.read_alleles", lambda _: cache.trim(0))
    assert_same(rg(paths), expected)
    assert not list((on_disk / "traits").iterdir())


def test_many_traits_need_no_cache(rg, expected, paths, on_disk):
    on_disk.write_text("a file where the folder should be")
    assert_same(rg(paths), expected)


def test_a_manifest_names_and_scales_traits(rg, expected, paths, tmp_path):
    rows = {"file": [str(path) for path in paths[:2]], "name": ["trait", None], "N": [None, 1e9]}
    prevalences = {"sample_prevalence": [0.4, None], "population_prevalence": [0.02, None]}
    result = rg(paths[1:3], traits=write_table(rows | prevalences, tmp_path / "traits.tsv"))
    assert result.rg_matrix.columns == ["trait_", "trait", "trait2", "trait3"]
    assert result.h2["h2"][1] < expected.h2["h2"][1] / 10
    scale = result.rg["gcov_liability"] / result.rg["gcov"]
    assert scale.to_list() == pytest.approx([liability_factor(0.4, 0.02) ** 0.5] * 2 + [1])


def test_poor_traits_are_named_and_the_run_goes_on(rg, frames):
    base, rng = frames["trait1"].drop_nulls(), np.random.default_rng(3)
    poor = {
        "negative": base.with_columns(Z=1 / (pl.col("Z").abs() + 1)),
        "noise": base.with_columns(Z=pl.col("Z") * 0.1 + rng.normal(size=len(base))),
        "short": base[:1000],
    }
    result = rg(frames | poor)
    notes = dict(result.rg.filter(trait1="trait2").select("trait2", "note").rows())
    assert "not above 0" in notes["negative"]
    assert "fewer than 20" in notes["short"]
    assert notes["trait3"] is None
    assert {"negative", "noise"} <= set(result.h2.filter("weak")["trait"])
    assert all(name in " ".join(w for w in result.warnings if " rg " in w) for name in poor)
    assert set(result.edges["source"]) | set(result.edges["target"]) == set(frames)


def test_snps_lost_to_their_alleles_are_counted(rg, frames):
    base = frames["trait1"].drop_nulls()
    other_pair = pl.col("A1", "A2").replace({"C": "G", "G": "C"})
    ambiguous = base[:3].with_columns(A1=pl.lit("A"), A2=pl.lit("T"))
    odd = pl.concat([ambiguous, base[3:8].with_columns(other_pair), base[8:]])
    result = rg({"odd": odd, "plain": base})
    assert [(entry["source"], entry["count"]) for entry in result.dropped] == [
        ("odd", 3),
        ("odd", 5),
    ]
    assert result.rg["n_snps"][0] == len(base) - 8


def test_a_frame_needs_alleles_too(rg, frames):
    with pytest.raises(InputError, match="bare: has no column A1"):
        rg(frames | {"bare": frames["trait1"].drop("A1", "A2")})


def test_fixed_intercepts(rg, paths):
    result = rg(paths[:2], intercept=1, gcov_intercept=0)
    assert result.intercept_matrix.drop("trait").rows() == [(1, 0), (0, 1)]
    pair, h2 = result.rg.row(0, named=True), result.h2["h2"]
    assert pair["rg"] == pytest.approx(pair["gcov"] / (h2[0] * h2[1]) ** 0.5)


def test_all_unreadable_files_are_listed_before_any_is_parsed(
    cli, folder, frames, on_disk, tmp_path
):
    good = folder / "trait1.sumstats.gz"
    bare = write_table(frames["trait1"].drop("A1", "A2"), tmp_path / "bare.tsv")
    (tmp_path / "empty").touch()
    files = good, tmp_path / "absent.gz", bare, tmp_path / "empty"
    refusal = cli("rg", *files, "--ld", folder / "ld", "--out", tmp_path / "out").refusal()
    for part in ("3 GWAS", "absent.gz: no such", "bare.tsv: has no column A1", "empty: holds no"):
        assert part in refusal
    assert not (on_disk / "traits").exists()
    assert not (tmp_path / "out").exists()


def test_the_command_writes_a_folder_that_loads(cli, rg, folder, paths, tmp_path):
    options = "--ld", folder / "ld", "--given", "trait2", "--genomicsem", "--no-report"
    assert "needs --out" in cli("rg", *paths, *options).refusal()
    assert cli("rg", *paths, *options, "--out", tmp_path / "out").status == 0
    loaded = unbraid.load(tmp_path / "out")
    assert_same(loaded, rg(paths, given="trait2"))
    assert list(loaded.attachments) == ["genomicsem.R"]


@pytest.mark.parametrize(
    ("n_files", "options", "message"),
    [
        (1, {}, "at least two"),
        (2, {"n_blocks": 10}, "at least 20"),
        (2, {"traits": pl.DataFrame({"file": ["a"]})}, "path of a manifest"),
        (2, {"given": ["nobody"]}, "nobody"),
        (2, {"gcov_intercept": "none"}, "--gcov-intercept"),
    ],
)
def test_bad_options(rg, paths, n_files, options, message):
    with pytest.raises(InputError, match=message):
        rg(paths[:n_files], **options)


@pytest.mark.parametrize("most_cells", [0, 10**9])
def test_stored_traits_hold_no_file_open(rg, frames, tmp_path, monkeypatch, most_cells):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("unbraid.gwas.fits.pairs._MOST_CELLS_IN_MEMORY", most_cells)
    files = [write_table(frames["trait1"][k::40], tmp_path / f"{k}.tsv") for k in range(40)]
    files.append(write_table(frames["trait2"], tmp_path / "whole.tsv"))
    first = rg(files, n_blocks=20, threads=1)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    n_open = len(list(Path("/dev/fd").iterdir()))
    resource.setrlimit(resource.RLIMIT_NOFILE, (n_open + 20, limits[1]))
    try:
        assert_same(rg(files, n_blocks=20, threads=1), first)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_run_without_any_shared_snp_is_refused(rg, frames):
    halves = {"early": frames["trait1"][:9000], "late": frames["trait2"][11_000:]}
    with pytest.raises(InputError, match=r"early.*late: no SNP in common"):
        rg(halves)
    assert rg(halves | {"whole": frames["trait3"]}).rg["rg"].null_count() == 1
