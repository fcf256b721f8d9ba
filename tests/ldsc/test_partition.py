import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from unbraid.ldsc.ld import LD
from unbraid.ldsc.partition.cell_types import Baseline, ScoreColumns, fit_in_front
from unbraid.ldsc.partition.collinearity import fit_independent
from unbraid.ldsc.partition.enrichment import LociInAnnotations, Overlap, enrichment
from unbraid.ldsc.partition.model import AnnotationModel
from unbraid.ldsc.regression import Regression
from unbraid.simulate.gwas_genome import synthetic_genome
from unbraid.stats.jackknife import covariance

SEEDS = st.integers(0, 10**6)
N_SNPS, N_BLOCKS = 600, 12


def regression(rng, scores, m=None):
    n = rng.uniform(5000, 9000, N_SNPS)
    chi2 = rng.chisquare(1, N_SNPS) * (1 + 1e-5 * n * scores[:, 0])
    m = np.full(scores.shape[1], 1e4) if m is None else m
    return Regression(LD.of(scores, scores[:, 0], m), chi2, n)


def fit_of(model):
    return fit_independent(model, np.zeros(len(model.ld.m), bool), N_BLOCKS)


def draw_scores(rng, k):
    return rng.gamma(2, 10, (N_SNPS, k)).round(3)


@given(SEEDS)
def test_enrichment_equals_sums_over_snps(seed):
    rng = np.random.default_rng(seed)
    marks = np.column_stack([np.ones(5000), rng.random((5000, 2)) < [0.2, 0.6], rng.random(5000)])
    fit = regression(rng, draw_scores(rng, 4), marks.sum(axis=0)).one_pass(n_blocks=N_BLOCKS)
    overlap = Overlap.of(pl.DataFrame(marks[:77])) + Overlap.of(pl.DataFrame(marks[77:]))
    row = enrichment(fit, overlap).row(1, named=True)

    inside, per_snp = marks[:, 1] == 1, marks @ fit.tau
    deleted = marks @ fit.tau_delete.T
    share_se = np.sqrt(covariance((deleted[inside].sum(axis=0) / deleted.sum(axis=0))[:, None]))
    contrast = marks[inside].mean(axis=0) - marks[~inside].mean(axis=0)
    t = contrast @ fit.tau / np.sqrt(contrast @ fit.tau_covariance @ contrast)
    assert overlap.binary.tolist() == [True, True, True, False]
    assert row["enrichment"] == pytest.approx(per_snp[inside].mean() / per_snp.mean())
    assert row["prop_h2_se"] == pytest.approx(share_se.item())
    assert row["enrichment_p"] == pytest.approx(2 * stats.t.sf(abs(t), N_BLOCKS))
    assert row["tau_star"] == pytest.approx(fit.tau[1] * marks[:, 1].std() / per_snp.mean())


def test_bins_cover_every_snp_as_a_base_does():
    bins = pl.DataFrame({"low": [1, 1, 0, 0], "high": [0, 0, 1, 1], "other": [1, 0, 0, 0]})
    assert Overlap.of(bins).coverage == pytest.approx(1)
    assert Overlap.of(bins.drop("high")).coverage == pytest.approx(0.5)


@given(SEEDS)
def test_cell_types_equal_whole_fits_under_the_baselines_weights(seed):
    rng = np.random.default_rng(seed)
    scores, cells = draw_scores(rng, 3), draw_scores(rng, 3)
    model = regression(rng, scores)
    baseline = Baseline.of(model, fit_of(model))
    groups = [[0], [1, 2], [2, 0, 1]]
    found = baseline.test([ScoreColumns(cells.T, range(cells.shape[1]))], np.arange(N_SNPS), groups)

    root = np.sqrt(model.weights(model.start()))
    block = np.arange(N_SNPS) // (N_SNPS // N_BLOCKS)
    for group, (tau, se) in zip(groups, found, strict=True):
        x = np.column_stack([cells[:, group], scores, 1 / model.n]) * (root * model.n)[:, None]
        y = root * model.y
        taus = [np.linalg.lstsq(x[block != b], y[block != b])[0][0] for b in range(-1, N_BLOCKS)]
        assert tau == pytest.approx(taus[0], rel=1e-6)
        assert se == pytest.approx(np.sqrt((N_BLOCKS - 1) * np.var(taus[1:])), rel=1e-6)


def test_a_cell_type_that_adds_nothing_is_not_tested_and_such_a_control_does_no_harm():
    rng = np.random.default_rng(1)
    scores, cell = draw_scores(rng, 3), draw_scores(rng, 1)[:, 0]
    model = regression(rng, scores)
    baseline = Baseline.of(model, fit_of(model))
    columns = [cell, scores[:, 0] - scores[:, 1], cell * (np.arange(N_SNPS) < 9), 0 * cell]
    found = baseline.test(
        [ScoreColumns(np.array(columns), range(4))],
        np.arange(N_SNPS),
        [[0], [0, 1, 3], [1], [2], [3], [0, 0]],
    )
    np.testing.assert_allclose(found[1], found[0])
    assert np.isnan(found[2:]).all()


@pytest.mark.parametrize("k", [1, 3])
def test_fitting_in_front_equals_one_wide_table(k):
    rng = np.random.default_rng(2)
    scores, rows = draw_scores(rng, k + 2), np.arange(5, 500, 2)
    whole = regression(rng, scores)
    chi2, n, weight = whole.y[rows], whole.n[rows], whole.ld.weight
    expected = Regression(whole.ld.take(rows), chi2, n).one_pass(n_blocks=N_BLOCKS)
    ld = LD.of(scores[:, 2:], weight, whole.ld.m[2:]).take(rows)
    found = fit_in_front(ld, scores[rows, :2], whole.ld.m[:2], chi2, n, None, N_BLOCKS)
    np.testing.assert_allclose(found.tau_delete, expected.tau_delete)


@given(SEEDS, st.sampled_from([0.01, 1, 100]))
def test_collinearity_is_found_through_the_rounding_of_the_files(seed, scale):
    rng = np.random.default_rng(seed)
    scores = scale * rng.gamma(2, 10, (N_SNPS, 6))
    scores[:, 3] = scores[:, 0] - scores[:, 2]
    scores[:, 4] = scores[:, 1] * rng.normal(1, 0.05, N_SNPS)
    scores[20:, 5] = 0
    model = regression(rng, scores.round(3))
    found = fit_of(model)
    masks = vars(found.dependence).values()
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[3], [0, 2, 3], [5]]
    assert (found.fit.tau != 0).tolist() == [True, True, True, False, True, False]


@pytest.mark.parametrize(("fold", "least", "most"), [(1, 0, 0.07), (100, 0.5, 1)])
def test_a_small_annotation_is_called_only_if_it_is_enriched(fold, least, most):
    rng, genome = np.random.default_rng(fold), synthetic_genome(20_000, seed=1)
    total, sizes, n, calls = genome.snps["L2"].to_numpy(), genome.ld.sizes, 5000.0, []
    for _ in range(150):
        inside = np.repeat(rng.permutation(len(sizes)) < 8, sizes)
        effects = rng.normal(size=len(total)) * np.where(inside, fold**0.5, 1)
        effects *= np.sqrt(0.4 / (effects @ effects))
        z = np.sqrt(n) * genome.marginal_effects(effects) + genome.ld.noise(rng)
        overlap = Overlap.of(np.column_stack([np.ones(len(z)), inside]))
        ld = LD.of(np.column_stack([total, total * inside]), total, overlap.sizes)
        model = AnnotationModel(["base", "small"], np.zeros(2, bool), overlap)
        own = fit_independent(Regression(ld, z**2, np.full(len(z), n)), model.repeated, 200)
        no_loci = LociInAnnotations(np.empty(0), np.empty((0, 2)))
        calls.append(model.table(own.fit, no_loci, own.dependence, "trait")["enrichment_p"][1])
    assert least <= np.mean(np.array(calls) < 0.05) <= most
