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


def measured(z, scores):
    rows = np.arange(len(z))
    trait = Trait(rows.astype(np.int32), z, np.array([float(N)]), np.ones(len(z), np.int8))
    ld = LD(scores, scores, np.array([float(len(z))]))
    flat = Fit(np.zeros(1), np.zeros((2, 1)), 1.0, None, ld.m, len(z), 1.0, Model(0, 1))
    return Loci.measure(ld, trait, np.column_stack([rows[::WIDTH], rows[::WIDTH] + WIDTH]), flat)


@pytest.mark.parametrize("n_causal", [1, 3, 10, 200])
def test_loci_are_measured_without_bias_however_many_snps_are_causal(n_causal):
    rng, blocks = np.random.default_rng(n_causal), synthetic_genome(N_LOCI * WIDTH).ld
    effects = np.zeros((N_LOCI, WIDTH))
    for locus in effects:
        locus[100 + rng.choice(200, n_causal, replace=False)] = rng.normal(size=n_causal)
    effects = (0.3 * effects / np.linalg.norm(effects, axis=1, keepdims=True)).ravel()
    found = measured(np.sqrt(N) * blocks.spread(effects) + blocks.noise(rng), blocks.scores)
    assert found.total == pytest.approx(effects @ blocks.spread(effects), rel=0.06)


@pytest.mark.parametrize("n_causal", [3, 10, 200])
def test_on_real_ld_the_standard_error_of_a_locus_is_the_size_of_its_error(data, n_causal):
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
    found = measured(np.concatenate(z), np.concatenate(scores))
    error = found.excess - truth
    assert abs(error.mean()) < 0.04 * np.mean(truth)
    assert 1 < found.excess_se.mean() / error.std() < 1.6
