"""New GWAS against a library, and the fits and pairs that the cache keeps."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import unbraid
from unbraid.errors import InputError
from unbraid.simulate.gwas import write_gwas
from unbraid.stats.fdr import benjamini_hochberg


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write_gwas(folder, n_traits=7, n_snps=20_000, seed=2)
    for k in 1, 4:
        path = folder / f"trait{k}.sumstats.gz"
        frame = pl.read_csv(path, separator="\t")
        in_locus = pl.row_index().is_between(3000 * k, 3000 * k + 20)
        frame.with_columns(Z=pl.when(in_locus).then(60.0).otherwise("Z")).write_csv(
            path, separator="\t", compression="gzip"
        )
    rows = [f"trait{k}.sumstats.gz\ttrait{k}\n" for k in range(3, 8)]
    (folder / "library.tsv").write_text("file\tname\n" + "".join(rows))
    return folder


@pytest.fixture(scope="module")
def paths(folder):
    return sorted(folder.glob("trait*.gz"))


@pytest.fixture(scope="module")
def against(folder):
    options = {"ld": folder / "ld", "against": folder / "library.tsv"}
    return lambda gwas, **more: unbraid.genetic_correlation(gwas, **options | more)


@pytest.mark.parametrize(
    "options", [{}, {"gcov_intercept": 0, "exclude": "2:0-1Mb", "chi2_max": 90}]
)
def test_the_pairs_are_those_of_a_run_with_all_traits(folder, paths, against, options):
    found = against(paths[:2], **options)
    everything = unbraid.genetic_correlation(paths, ld=folder / "ld", **options)
    expected = found.rg.select("trait1", "trait2").join(everything.rg, ["trait1", "trait2"])
    assert found.rg["trait1"].to_list() == ["trait1"] * 5 + ["trait2"] * 5
    assert len(found.loci) == (0 if options else 2)
    exact = "trait1", "trait2", "rg", "gcov", "gcov_intercept", "n_snps"
    assert_frame_equal(
        found.rg.select(exact), expected.select(exact), check_row_order=False, rel_tol=1e-4
    )
    assert np.allclose(found.rg["rg_se"].sort(), expected["rg_se"].sort(), rtol=0.15)
    assert np.array_equal(found.rg["q"], benjamini_hochberg(found.rg["p"].to_numpy()))
    assert_frame_equal(found.h2, everything.h2)
    assert "edges" not in found.tables
    with pytest.raises(InputError, match="has no network"):
        found.to_networkx()


def test_a_pair_depends_neither_on_the_rest_of_the_library_nor_on_threads(folder, paths, against):
    (folder / "one.tsv").write_text("file\ntrait6.sumstats.gz\n")
    alone = against(paths[0], against=folder / "one.tsv", threads=1).rg
    among = against(paths[0], threads=2).rg.filter(trait2="trait6")
    assert_frame_equal(alone.drop("q"), among.drop("q"), rel_tol=1e-9)


def test_options_for_the_new_gwas_leave_the_library_alone(paths, against):
    plain, changed = against(paths[0]).h2, against(paths[0], n=1e6, intercept=1).h2
    assert changed["h2"][0] < plain["h2"][0] / 2
    assert_frame_equal(changed[1:], plain[1:])


def test_a_new_gwas_in_the_library_is_not_paired_with_itself(paths, against):
    assert against(paths[2]).rg["trait2"].to_list() == [f"trait{k}" for k in range(4, 8)]


def test_refusals(paths, against):
    for gwas, options, message in (
        (paths[0], {"given": ["trait3"]}, "need all pairs"),
        ({"trait3": paths[0]}, {}, "named trait3 too"),
        (paths[2:], {}, "lists only the new GWAS"),
        (paths[0], {"against": paths}, "path of a manifest"),
    ):
        with pytest.raises(InputError, match=message):
            against(gwas, **options)


def test_the_command_writes_a_folder_that_opens(folder, paths, cli, tmp_path):
    flags = "--ld", folder / "ld", "--against", folder / "library.tsv", "--no-report"
    assert cli("rg", paths[0], *flags, "--out", tmp_path / "out").status == 0
    assert len(pl.read_csv(tmp_path / "out/rg.tsv", separator="\t")) == 5


def test_a_rerun_fits_and_pairs_nothing_again_unless_an_option_changed(folder, paths, monkeypatch):
    def run(**options):
        return unbraid.genetic_correlation(paths, ld=folder / "ld", **options)

    def forbid(*_, **__):
        raise RuntimeError("computed again")

    expected = run()
    monkeypatch.setattr("unbraid.ldsc.own_fit.fit_line", forbid)
    monkeypatch.setattr("unbraid.gwas.fits.pairs.all_pairs", forbid)
    again = run()
    for name, table in expected.tables.items():
        assert_frame_equal(again.tables[name], table, check_exact=True)
    assert (again.notes, again.warnings) == (expected.notes, expected.warnings)
    changes = {"chi2_max": 91, "exclude": "1:0-1Mb", "keep_loci": True, "n_blocks": 50}
    for name, value in (changes | {"intercept": 1, "gcov_intercept": 0.1}).items():
        with pytest.raises(RuntimeError, match="computed again"):
            run(**{name: value})
