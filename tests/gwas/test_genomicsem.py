import subprocess

import numpy as np
import pytest

import unbraid
from unbraid.gwas.genomicsem import export_blocks
from unbraid.ldsc.liability import liability_factor
from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_traits import draw_study

GENOME = synthetic_genome(20_000, seed=4)
HOSTILE = ['"), file.create("ran"), c("', "back\\slash\\", "größe 身高 😀", "`a`+'b' #c"]
READ_BACK = """
x <- dget("genomicsem.R")
cat(names(x), "\n")
for (part in x) cat(NROW(part), NCOL(part), sprintf("%.17g", part), "\n")
for (name in colnames(x$S)) cat(utf8ToInt(name), "\n")
"""


@pytest.fixture
def export(tmp_path, peer):
    """Return a result, and its export and trait names as R reads them."""

    def call(names, change=lambda _trait, frame: frame, **options):
        write_reference(tmp_path / "ld", GENOME)
        study = draw_study(GENOME, len(names), seed=4)
        gwas = {name: change(k, study.sumstats(k)) for k, name in enumerate(names)}
        result = unbraid.genetic_correlation(gwas, ld=tmp_path / "ld", genomic_sem=True, **options)
        result.save(tmp_path / "out", report=False)
        (tmp_path / "read.R").write_text(READ_BACK)
        command = [peer("r") / "Rscript", tmp_path / "read.R"]
        output = subprocess.check_output(command, cwd=tmp_path / "out", text=True)
        heads, *lines = (line.replace("NA", "nan").split() for line in output.splitlines())
        parts = {
            head: np.array(numbers, float).reshape(int(n_columns), int(n_rows)).T
            for head, (n_rows, n_columns, *numbers) in zip(heads, lines, strict=False)
        }
        return result, parts, ["".join(chr(int(code)) for code in line) for line in lines[5:]]

    return call


def test_r_reads_the_estimates_in_genomicsems_order(export):
    prevalences = {
        "sample_prevalence": [0.5, None, None],
        "population_prevalence": [0.01, None, None],
    }
    result, parts, names = export(["scz", "bmi", "height"], **prevalences)
    h2, rg, c = result.h2, result.rg, liability_factor(0.5, 0.01)

    def by_columns(own, shared):
        return np.array([own[0], shared[0], shared[1], own[1], shared[2], own[2]])

    lower, scale = np.triu_indices(3)[::-1], by_columns([c, 1, 1], [c**0.5, c**0.5, 1])
    assert list(parts) == ["V", "S", "I", "N", "m"] and names == ["scz", "bmi", "height"]
    assert parts["S"][lower] == pytest.approx(by_columns(h2["h2"], rg["gcov"]) * scale, rel=0.02)
    assert parts["S"][2, 0] == pytest.approx(rg["gcov"][1] * c**0.5, rel=1e-12)
    errors = np.sqrt(parts["V"].diagonal()) / scale
    assert errors[[1, 2, 4]] == pytest.approx(rg["gcov_se"].to_numpy(), rel=1e-9)
    assert errors[[0, 3, 5]] == pytest.approx(h2["h2_se"].to_numpy(), rel=0.2)
    assert parts["I"][[1, 2, 2], [0, 0, 1]] == pytest.approx(rg["gcov_intercept"].to_numpy())
    assert parts["N"].shape == (1, 6)
    assert parts["N"][0, 2] == pytest.approx(np.sqrt(parts["N"][0, 0] * parts["N"][0, 5]))
    assert parts["m"] == GENOME.m


def test_hostile_names_stay_text(export, tmp_path):
    result, _, names = export(HOSTILE)
    assert names == HOSTILE
    assert not (tmp_path / "out" / "ran").exists()
    assert any("model syntax" in warning for warning in result.warnings)


def test_a_pair_without_overlap_is_na(export):
    result, parts, _ = export(["a", "b", "c"], lambda k, frame: frame.slice(k * 5_000, 8_000))
    assert np.argwhere(np.isnan(parts["S"])).tolist() == [[0, 2], [2, 0]]
    assert any("has NA" in warning for warning in result.warnings)


def test_many_traits_get_blocks_enough_to_invert_v(export):
    result, parts, _ = export([f"t{k}" for k in range(21)])
    assert result.n_blocks == 200
    assert np.linalg.matrix_rank(parts["V"]) == len(parts["V"]) == 231
    assert [export_blocks(k) for k in (2, 18, 19, 50)] == [200, 200, 211, 1327]


def test_too_many_traits_are_refused_before_any_is_read(tmp_path):
    files = [tmp_path / f"t{k}.txt" for k in range(51)]
    for file in files:
        file.write_text("not a GWAS")
    with pytest.raises(unbraid.InputError, match="at most 50 traits"):
        unbraid.genetic_correlation(files, ld=tmp_path, genomic_sem=True)
