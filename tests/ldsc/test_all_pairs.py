from dataclasses import fields, replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from numpy.testing import assert_allclose

from unbraid.errors import InputError, ResourceError
from unbraid.ldsc.estimators import fit_heritability, fit_pair
from unbraid.ldsc.ld import LD, compact, narrowed
from unbraid.ldsc.pairs.all_pairs import all_pairs, require_room
from unbraid.ldsc.pairs.shared_snps import pair_sample_sizes
from unbraid.ldsc.trait import Trait
from unbraid.runtime.pool import Pool, open_pool

N_BLOCKS = 25


def draw(seed, n_traits=3, n_snps=1500, share=0.9):
    """Return correlated traits with gaps, varying N, swapped alleles and negative LD scores."""
    rng = np.random.default_rng(seed)
    ld = LD(rng.gamma(1.5, 20, n_snps) - 2, rng.gamma(2, 3, n_snps), np.array([1e6]))
    pairs, common = rng.integers(1, 3, n_snps), rng.normal(size=n_snps)
    traits = []
    for _ in range(n_traits):
        n, signs = rng.uniform(1e5, 2e5, n_snps), rng.choice([-1, 1], n_snps)
        effects = 0.8 * common + 0.6 * rng.normal(size=n_snps)
        z = effects * np.sqrt(0.4 * n * ld.total.clip(0) / 1e6) + rng.normal(size=n_snps)
        rows = np.flatnonzero(rng.random(n_snps) < share).astype(np.int32)
        traits.append(Trait(rows, (z * signs)[rows], n[rows], (pairs * signs)[rows].astype("i1")))
    return traits, ld


def own_fits(traits, ld):
    return [fit_heritability(ld.take(t.rows), t.z, t.n, n_blocks=N_BLOCKS) for t in traits]


def estimate(traits, ld, **options):
    models = [fit.weighted_by for fit in own_fits(traits, ld)]
    return all_pairs(traits, models, ld, n_blocks=N_BLOCKS, **options)


def slow_terms(one, other, models, ld, edges, intercept=None):
    """Return gcov, its intercept and both h² on the shared SNPs, then without each block."""
    rows, i, j = np.intersect1d(one.rows, other.rows, return_indices=True)
    z = (one.z * np.sign(one.alleles))[i], (other.z * np.sign(other.alleles))[j]
    n, block = (one.n[i], other.n[j]), np.searchsorted(edges, rows, side="right")
    expected = [
        model.intercept + np.clip(model.total, 0, 1) * size * ld.total[rows].clip(1) / 1e6
        for model, size in zip(models, n, strict=True)
    ]

    def fit(a, b, kept, fixed=None):
        x, y = np.sqrt(n[a] * n[b]) * ld.total[rows] / 1e6, z[a] * z[b]
        weight = 1 / (np.maximum(ld.weight[rows], 1) * expected[a] * expected[b])
        if fixed is None:
            return np.polyfit(x[kept], y[kept], 1, w=np.sqrt(weight[kept]))
        return (weight * x * (y - fixed))[kept].sum() / (weight * x * x)[kept].sum(), fixed

    subsets = [block != left_out for left_out in range(N_BLOCKS + 1)]
    return np.array([[*fit(0, 1, k, intercept), fit(0, 0, k)[0], fit(1, 1, k)[0]] for k in subsets])


def jackknife(values):
    return np.sqrt((N_BLOCKS - 1) * np.var(values[1:], axis=0))


@pytest.mark.parametrize(
    ("seed", "fixed", "gaps"),
    [
        (0, None, [(0, 0.1), (1, 0.1), (2, 0.1)]),
        (1, None, [(0, 0.4), (1, 0.3), (2, 0)]),
        (2, 0.1, [(0, 0.1), (1, 0.1), (0, 0.1)]),
        (3, None, [(0, 0.1)] * 3),
    ],
    ids=["few gaps", "many gaps", "two alike", "all alike"],
)
def test_every_pair_equals_its_own_regression(seed, fixed, gaps):
    traits, ld = draw(seed, share=1)
    for k, (pattern, share) in enumerate(gaps):
        traits[k] = traits[k].take(np.random.default_rng(pattern).random(len(ld)) >= share)
    intercepts = np.where(np.eye(3), np.nan, np.nan if fixed is None else fixed)
    found = estimate(traits, ld, intercepts=intercepts)
    models = [fit.weighted_by for fit in own_fits(traits, ld)]
    union = np.unique(np.concatenate([trait.rows for trait in traits]))
    edges = union[[int(b * (len(union) / N_BLOCKS)) for b in range(N_BLOCKS)]]
    slow = {
        (i, j): slow_terms(
            traits[i], traits[j], (models[i], models[j]), ld, edges, None if i == j else fixed
        )
        for i, j in combinations_with_replacement(range(3), 2)
    }
    for (i, j), terms in slow.items():
        rg = terms[:, 0] / np.sqrt(terms[:, 2] * terms[:, 3])
        values = np.column_stack([rg * np.sqrt(slow[i, i][:, 0] * slow[j, j][:, 0]), terms[:, 1]])
        assert_allclose([found.covariance[j, i], found.intercept[j, i]], values[0])
        assert_allclose(found.covariance_delete.get()[:, j, i], values[1:, 0])
        errors = found.covariance_se[i, j], found.intercept_se[i, j]
        assert_allclose(errors, jackknife(values), atol=1e-12)
        assert_allclose([found.rg[i, j], found.rg_se[i, j]], [rg[0], jackknife(rg)], atol=1e-12)
        _, a, b = np.intersect1d(traits[i].rows, traits[j].rows, return_indices=True)
        assert found.n_snps[i, j] == len(a)
        sizes = pair_sample_sizes(traits, len(ld), None)
        assert_allclose(sizes[i, j], np.sqrt(traits[i].n[a].mean() * traits[j].n[b].mean()))


@pytest.mark.parametrize("n_compact", [1, 3])
def test_traits_kept_as_thousandths_or_with_one_n_pair_as_their_floats_do(n_compact):
    traits, ld = draw(5)
    traits = [replace(t, stored_z=t.z.round(3), stored_n=t.n.round()) for t in traits]
    traits[0] = replace(traits[0], stored_n=np.full(len(traits[0].rows), 1.5e5))
    stored = [
        replace(t, stored_z=narrowed(compact(t.z)), stored_n=compact(t.n if k else t.n[:1]))
        for k, t in enumerate(traits[:n_compact])
    ]
    assert all(t.stored_z.dtype.kind == "i" for t in stored)
    found, expected = estimate(stored + traits[n_compact:], ld), estimate(traits, ld)
    assert_allclose(found.covariance_delete.get(), expected.covariance_delete.get(), rtol=1e-10)


def test_the_diagonal_is_each_traits_own_h2():
    traits, ld = draw(3)
    own = [fit.total for fit in own_fits(traits, ld)]
    assert_allclose(estimate(traits, ld).covariance.diagonal(), own, rtol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_rg_is_within_half_a_standard_error_of_pairwise_weights(seed):
    (one, other), ld = draw(seed, 2, 20_000)
    rows, i, j = np.intersect1d(one.rows, other.rows, return_indices=True)
    one, other = (Trait(t.rows[k], t.z[k], t.n[k], t.alleles[k]) for t, k in ((one, i), (other, j)))
    z = [trait.z * np.sign(trait.alleles) for trait in (one, other)]
    pair = fit_pair(ld.take(rows), z, [one.n, other.n])
    assert abs(estimate([one, other], ld).rg[0, 1] - pair.rg) < pair.rg_se / 2


@pytest.mark.parametrize("remote", [False, True])
def test_order_threads_piece_size_and_spilling_change_nothing(monkeypatch, remote):
    traits, ld = draw(4, 5)
    expected, order = estimate(traits, ld), [3, 0, 4, 2, 1]
    monkeypatch.setattr("unbraid.ldsc.pairs.sums._CELLS", 700)
    monkeypatch.setattr("unbraid.ldsc.pairs.all_pairs._MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("unbraid.ldsc.pairs.solving._PAIRS_IN_A_BAND", 3)
    monkeypatch.setattr("unbraid.ldsc.pairs.solving._CELLS_IN_A_PIECE", 160)
    with open_pool(3) as pool:
        found = estimate([traits[k] for k in order], ld, pool=replace(pool, remote=remote))
        delete = expected.covariance_delete.get()[:, order][:, :, order]
        assert_allclose(found.covariance_delete.get(), delete, rtol=1e-10)
    for name in {field.name for field in fields(found)} - {"m", "covariance_delete"}:
        wanted = getattr(expected, name)[np.ix_(order, order)]
        assert_allclose(getattr(found, name), wanted, rtol=1e-10, atol=1e-13)


def test_the_short_cut_for_many_traits_changes_no_more_than_the_seventh_digit(monkeypatch):
    traits, ld = draw(8, 4)
    expected = estimate(traits, ld)
    monkeypatch.setattr("unbraid.ldsc.pairs.gaps._MANY_TRAITS", 2)
    found = estimate(traits, ld)
    assert not np.array_equal(found.rg, expected.rg)
    assert_allclose([found.rg, found.rg_se], [expected.rg, expected.rg_se], atol=2e-7)


def test_clashing_alleles_go_by_the_list_or_else_the_majority():
    traits, ld = draw(5)
    shared = np.intersect1d(np.intersect1d(traits[0].rows, traits[1].rows), traits[2].rows)[:10]
    clashes = np.isin(traits[0].rows, shared)
    other_pair = np.where(clashes, 3 - abs(traits[0].alleles), traits[0].alleles).astype(np.int8)
    traits[0], sizes = replace(traits[0], alleles=other_pair), [len(t.rows) for t in traits]

    def lost(chosen, **options):
        return (sizes[: len(chosen)] - estimate(chosen, ld, **options).n_snps.diagonal()).tolist()

    listed = np.zeros(len(ld), np.int8)
    listed[shared] = other_pair[clashes]
    assert lost(traits) == [10, 0, 0]
    assert lost(traits[:2]) == [10, 10]
    assert lost(traits, alleles=listed) == [0, 10, 10]


def test_thin_overlap_and_negative_h2_leave_the_other_pairs():
    traits, ld = draw(6, 4)
    traits[2] = traits[2].part(0, 500)
    traits[3] = replace(traits[3], stored_z=1 / np.sqrt(ld.total[traits[3].rows] + 3))
    found = estimate(traits, ld)
    assert np.isnan(found.covariance[2]).all()
    assert found.n_snps[0, 2] > 400
    assert found.covariance[3, 3] < 0
    assert np.isfinite(found.rg_se).sum() == np.isfinite(found.rg[:2, :2]).sum() == 4


def test_refusals():
    traits, ld = draw(7, 2)
    with pytest.raises(InputError, match="no SNP has alleles"):
        estimate([replace(trait, alleles=0 * trait.alleles) for trait in traits], ld)
    with pytest.raises(ResourceError, match="300,000 traits needs about"):
        require_room(300_000, 1_200_000, 200, Pool())
