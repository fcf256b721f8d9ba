"""The h² of single loci, against the effects that they were drawn from."""

import numpy as np
import pytest
from bed_reader import open_bed

from unbraid.ldsc.ld import LD
from unbraid.ldsc.loci import Loci
from unbraid.ldsc.regression import Fit, Model
from unbraid.ldsc.trait import Trait
from unbraid.simulate.gwas_genome import synthetic_genome

N, N_LOCI, WIDTH = 300_000, 400, 400


def measured(z, scores, typed=None):
    rows = np.arange(len(z))
    trait = Trait(rows.astype(np.int32), z, np.array([float(N)]), np.ones(len(z), np.int8))
    trait = trait if typed is None else trait.take(typed)
    ld = LD(scores, scores, np.array([float(len(z))]))
    flat = Fit(np.zeros(1), np.zeros((2, 1)), 1.0, None, ld.m, len(z), 1.0, Model(0, 1))
    return Loci.measure(ld, trait, np.column_stack([rows[::WIDTH], rows[::WIDTH] + WIDTH]), flat)


def drawn(n_causal, width=200, share_typed=1):
    """Return loci in blocks of LD as they are measured, and their true h²."""
    rng, blocks = np.random.default_rng(n_causal), synthetic_genome(N_LOCI * WIDTH).ld
    effects = np.zeros((N_LOCI, WIDTH))
    for locus in effects:
        locus[100 + rng.choice(width, n_causal, replace=False)] = rng.normal(size=n_causal)
    effects = (0.3 * effects / np.linalg.norm(effects, axis=1, keepdims=True)).ravel()
    z = np.sqrt(N) * blocks.spread(effects) + blocks.noise(rng)
    truth = (effects * blocks.spread(effects)).reshape(N_LOCI, WIDTH).sum(axis=1)
    return measured(z, blocks.scores, rng.random(len(z)) < share_typed), truth


@pytest.mark.parametrize("share_typed", [1, 0.8])
@pytest.mark.parametrize("n_causal", [1, 3, 10, 200])
def test_loci_are_measured_without_bias_however_many_snps_are_causal(n_causal, share_typed):
    found, truth = drawn(n_causal, share_typed=share_typed)
    assert found.total == pytest.approx(truth.sum(), rel=0.06)


def test_signals_that_cancel_leave_a_locus_at_least_what_its_lead_snp_explains():
    found, _ = drawn(2, width=4)
    assert (found.excess > 0.99 * (found.lead_chi2 - 1) / N).all()


def test_only_a_locus_with_several_signals_has_a_wide_interval():
    one, three = drawn(1)[0], drawn(3, width=40)[0]
    assert np.mean(one.excess_se / one.excess) < 0.03
    assert np.mean(three.excess_se / three.excess) > 0.3


def test_the_lead_of_independent_snps_is_no_signal_of_its_own():
    rng, scores = np.random.default_rng(0), np.full(N_LOCI * WIDTH, 60.0)
    is_inside = np.arange(len(scores)) % WIDTH < 200
    effects = np.where(is_inside, rng.normal(0, 0.1, len(scores)), 0)
    z = np.sqrt(N) * effects + rng.normal(size=len(scores))
    # The rest of the genome comes first, and shows that neighbours have nothing in common.
    z, scores = np.r_[rng.normal(size=2 * len(z)), z], np.tile(scores, 3)
    found = measured(z, scores)
    truth = np.sum(effects.reshape(N_LOCI, WIDTH) ** 2, axis=1) / 60
    error = found.excess[-N_LOCI:] - truth
    assert np.mean(np.abs(error) < 1.96 * found.excess_se[-N_LOCI:]) > 0.92
    assert np.median(found.excess_se[-N_LOCI:] / truth) < 0.03


def on_real_ld(data, n_causal, share_typed=1):
    """Return loci as they are measured, and their true h²."""
    rng = np.random.default_rng(n_causal)
    with open_bed(data / "gwas" / "plink" / "1000G_eur_chr22.bed") as panel:
        genotypes = panel.read(dtype="float64")
    z, scores, truth = [], [], []
    for start in range(0, genotypes.shape[1] - WIDTH, WIDTH):
        r = np.corrcoef(genotypes[:, start : start + WIDTH].T)
        r[r**2 < 0.02] = 0  # As much as so few people show by chance.
        for _ in range(8):
            effects = np.zeros(WIDTH)
            effects[100 + rng.choice(200, n_causal, replace=False)] = rng.normal(size=n_causal)
            effects *= 0.3 / np.linalg.norm(effects)
            z.append(np.sqrt(N) * r @ effects)
            scores.append(np.sum(r**2, axis=0))
            truth.append(effects @ r @ effects)
    typed = rng.random(len(z) * WIDTH) < share_typed
    return measured(np.concatenate(z), np.concatenate(scores), typed), np.array(truth)


@pytest.mark.parametrize("share_typed", [0.5, 0.25])
@pytest.mark.parametrize("n_causal", [1, 3])
def test_the_interval_allows_for_causal_snps_that_the_gwas_lacks(data, n_causal, share_typed):
    found, truth = on_real_ld(data, n_causal, share_typed)
    assert 0.92 < np.mean(np.abs(found.excess - truth) < 1.96 * found.excess_se) < 0.99


@pytest.mark.parametrize("n_causal", [3, 10, 200])
def test_on_real_ld_the_intervals_of_one_locus_and_of_many_fit_their_errors(data, n_causal):
    found, truth = on_real_ld(data, n_causal)
    error = found.excess - truth
    assert abs(error.mean()) < 0.04 * np.mean(truth)
    assert 0.92 < np.mean(np.abs(error) < 1.96 * found.excess_se) < 0.99
    assert 0.7 < found.total_se / np.linalg.norm(error) < 1.3
