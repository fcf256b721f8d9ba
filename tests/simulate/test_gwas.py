import numpy as np
import polars as pl
import pytest
from bed_reader import open_bed

import unbraid
from unbraid.simulate import gwas_raw
from unbraid.simulate.gwas_annotations import write_annotations
from unbraid.simulate.gwas_genome import genome_from_scores, synthetic_genome, write_reference
from unbraid.simulate.gwas_networks import draw_network, true_partial_correlations
from unbraid.simulate.gwas_panel import write_gene_study, write_panel
from unbraid.simulate.gwas_traits import draw_study


def read(path, **options):
    return pl.read_csv(path, separator="\t", **options)


def test_block_ld_is_the_matrix_that_it_stands_for():
    ld, rng = synthetic_genome(120).ld, np.random.default_rng(1)
    block = np.arange(len(ld.sizes)).repeat(ld.sizes)
    matrix = np.outer(ld.loading, ld.loading) * np.equal.outer(block, block)
    np.fill_diagonal(matrix, 1)
    effects = rng.normal(size=120)
    assert ld.scores == pytest.approx((matrix**2).sum(axis=1))
    assert ld.spread(effects) == pytest.approx(matrix @ effects)
    assert np.cov([ld.noise(rng) for _ in range(5_000)], rowvar=False) == pytest.approx(
        matrix, abs=0.08
    )


@pytest.mark.parametrize(
    ("shape", "n_edges", "largest_degree"), [("chain", 19, 2), ("hubs", 19, 10), ("null", 0, 0)]
)
def test_networks_have_their_shape(shape, n_edges, largest_degree):
    rg = draw_network(shape, 20, 0.7, np.random.default_rng(1))
    adjacent = true_partial_correlations(rg) != 0
    assert (adjacent.sum() // 2, adjacent.sum(axis=0).max()) == (n_edges, largest_degree)
    assert np.abs(rg[adjacent]) == pytest.approx(0.7)


def test_the_default_network_is_recovered_exactly(cli, tmp_path):
    assert cli("simulate", "gwas", "--out", tmp_path).status == 0
    result = unbraid.genetic_correlation(sorted(tmp_path.glob("trait*")), ld=tmp_path / "ld")
    truth = {name: read(tmp_path / "truth" / f"{name}.tsv") for name in ("h2", "rg", "edges")}
    assert (
        sorted(result.edges["source", "target"].rows()) == truth["edges"]["source", "target"].rows()
    )
    for table, column in ("h2", "h2"), ("rg", "rg"), ("rg", "gcov_intercept"):
        found = result.tables[table]
        assert ((found[column] - truth[table][column]).abs() < 4 * found[f"{column}_se"]).all()
    raw = unbraid.heritability(tmp_path / "raw.txt.gz", ld=tmp_path / "ld").h2.row(0, named=True)
    assert abs(raw["h2"] - gwas_raw.RAW_H2) < 4 * raw["h2_se"]


def test_the_seed_alone_decides_the_files(cli, tmp_path):
    def files(name, *options):
        cli("simulate", "gwas", "--out", tmp_path / name, "--snps", 10_000, "--traits", 2, *options)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.gz"))]

    first = files("a", "--threads", 1)
    assert first == files("b", "--threads", 3) != files("c", "--seed", 2)


def test_given_ld_scores_set_the_expected_chi2(tmp_path):
    write_reference(tmp_path, synthetic_genome(60_000, seed=1))
    genome = genome_from_scores(tmp_path, seed=2)
    study = draw_study(genome, 1)
    fit = unbraid.heritability(study.sumstats(0), ld=tmp_path).h2.row(0, named=True)
    assert abs(fit["h2"] - study.h2[0]) < 3 * fit["h2_se"] < study.h2[0] / 2


@pytest.mark.parametrize("n_rows", [700, 2_000, 9_001])
def test_a_raw_gwas_has_its_rows_once_and_in_order(tmp_path, monkeypatch, n_rows):
    monkeypatch.setattr(gwas_raw, "_ROWS_PER_PIECE", 1_000)
    genome = synthetic_genome(2_000)
    gwas_raw.write_raw_gwas(tmp_path / "raw.txt.gz", genome, n_rows)
    raw = read(tmp_path / "raw.txt.gz")
    assert raw["SNP"].n_unique() == len(raw) == n_rows
    assert raw["CHR"].is_sorted()
    assert len(raw.join(genome.snps, on=["SNP", "BP", "A1", "A2"])) == min(n_rows, 2_000)


def test_annotation_sizes_are_their_sums(tmp_path):
    write_annotations(tmp_path / "ref", synthetic_genome(20_000), 4)
    sizes = read(tmp_path / "ref.22.l2.M", has_header=False).row(0)
    assert sizes == read(tmp_path / "ref.22.annot.gz")["base", "a01", "a02", "a03"].sum().row(0)


def test_a_panel_opens_with_few_calls_missing(tmp_path):
    write_panel(tmp_path / "panel", 101, 1_000, n_chromosomes=3)
    with open_bed(tmp_path / "panel.bed") as panel:
        assert set(panel.chromosome) == {"1", "2", "3"}
        assert 0.001 < np.isnan(panel.read()).mean() < 0.003


def test_the_gene_study_is_enriched_in_the_brain_alone(tmp_path):
    write_gene_study(tmp_path, n_snps=20_000)
    snps = read(
        tmp_path / "panel.bim", has_header=False, new_columns=["CHR", "SNP", "CM", "BP", "A", "B"]
    )
    snps = snps.join(read(tmp_path / "trait.sumstats.gz"), on="SNP")
    in_genes = snps.join(read(tmp_path / "genes.tsv"), on="CHR").filter(
        pl.col("BP").is_between("START", "END")
    )
    chi2 = {
        name: (
            in_genes.filter(pl.col("GENE").is_in((tmp_path / f"{name}.txt").read_text().split()))[
                "Z"
            ]
            ** 2
        ).mean()
        for name in ("brain", "liver", "blood")
    }
    assert chi2["brain"] > 3 * max(chi2["liver"], chi2["blood"])
