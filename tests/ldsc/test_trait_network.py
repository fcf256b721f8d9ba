"""The vectorised tests against loops that condition one pair at a time."""

from dataclasses import replace
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
from scipy.special import stdtr

from unbraid.ldsc.ld import LD
from unbraid.ldsc.trait_network import selection
from unbraid.ldsc.trait_network import sets as trait_network_sets
from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.inverse import given_all_others
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.ldsc.trait_network.sets import NOBODY, Bars, go_betweens
from unbraid.runtime.pool import Pool, SharedArray, open_pool
from unbraid.simulate.gwas_genome import synthetic_genome
from unbraid.simulate.gwas_traits import draw_study
from unbraid.stats.jackknife import covariance
from validation.trait_network_scores import estimate

N_TRAITS = 11


@pytest.fixture(scope="module", params=["hubs", "random", "chain"])
def estimates(request):
    genome = synthetic_genome(20_000, seed=3)
    study = draw_study(genome, N_TRAITS, network=request.param, strength=0.7, seed=3)
    ld = LD(genome.ld.scores, genome.ld.scores, np.array([genome.m]))
    return estimate(ld, [study.statistics(trait) for trait in range(N_TRAITS)])[1]


class Slow:
    """Take the Schur complement of every delete matrix anew."""

    def __init__(self, estimates):
        stack = np.concatenate([estimates.covariance[None], estimates.covariance_delete.get()])
        # Delete values close to the estimate give the jackknife's first order.
        self.stack = stack[0] + (stack - stack[0]) * 1e-5
        self.rg = estimates.rg
        self.rg_z = np.abs(estimates.rg) / estimates.rg_se.clip(1e-12)

    def left(self, i, j, given):
        r, k = self.stack, list(given)
        slopes = np.linalg.solve(r[:, k][:, :, k], r[:, k, j][..., None])[..., 0]
        return r[:, i, j] - (r[:, i, k] * slopes).sum(axis=1)

    def pcor(self, i, j, given):
        return self.left(i, j, given) / np.sqrt(self.left(i, i, given) * self.left(j, j, given))

    def se(self, values):
        return np.sqrt((len(values) - 2) * values[1:].var()) / 1e-5

    def z(self, i, j, given):
        left = self.left(i, j, given) / np.sqrt(self.stack[:, i, i] * self.stack[:, j, j])
        return abs(left[0]) / self.se(left)

    def neighbours(self, i):
        chosen, bar = [], max(2, NormalDist().inv_cdf(1 - 0.25 / N_TRAITS))
        while gains := {
            k: self.left(i, k, chosen)[0] ** 2 / self.left(k, k, chosen)[0]
            for k in set(range(N_TRAITS)) - {i, *chosen}
            if self.left(k, k, chosen)[0] > 0.05 * self.stack[0, k, k]
            and self.z(i, k, chosen) > bar
        }:
            chosen.append(max(gains, key=gains.get))
        return chosen

    def least(self, i, j, neighbours):
        a, b = ([k for k in neighbours[end] if k not in (i, j)] for end in (i, j))
        size, r = max(1, min(len(a), len(b))), self.rg
        untried = set(range(N_TRAITS)) - {i, j, *a[:size], *b[:size]}
        share, between = max((r[i, k] * r[k, j] / r[i, j], k) for k in untried)
        tests = [max((self.z(i, j, k), k) for k in (whole[:size], whole)) for whole in (a, b)]
        if share > 0.6:
            tests.append((self.z(i, j, [between]), [between]))
        z, given = min(tests := [*tests, (self.rg_z[i, j], [])])
        return z * (len({self.pcor(i, j, k)[0] > 0 for _, k in tests}) == 1), given

    def test(self, i, j, neighbours):
        z, given = self.least(i, j, neighbours)
        both = list({*neighbours[i], *neighbours[j], *given} - {i, j})
        is_likely = z > 2 or i in neighbours[j] or j in neighbours[i]
        if not (is_likely and (joint := self.z(i, j, both)) > 2):
            return z, given
        pcor = self.pcor(i, j, both)
        alone = np.sqrt(max(joint**2 - 2 * np.log(4), 0)) * (self.se(pcor) < 0.15)
        return max(alone, z * (pcor[0] * self.pcor(i, j, given)[0] > 0)), both


def network(estimates, pool=None):
    return TraitNetwork(GeneticCovariances.of_pairs(estimates), np.arange(N_TRAITS), pool or Pool())


def rows(tests):
    """Yield each pair with its given traits, z, pcor and pcor's standard error."""
    pairs = zip(tests.first.tolist(), tests.second.tolist(), strict=True)
    given = ([trait for trait in padded if trait >= 0] for padded in tests.given.tolist())
    return zip(pairs, given, tests.z, tests.pcor, tests.pcor_se, strict=True)


def test_selected_sets_and_statistics_match_the_loops(estimates):
    slow, tests = Slow(estimates), list(rows(network(estimates).test_selected()))
    neighbours = [slow.neighbours(trait) for trait in range(N_TRAITS)]
    assert [pair for pair, *_ in tests] == list(combinations(range(N_TRAITS), 2))
    for pair, given, z, pcor, error in tests:
        expected_z, expected_given = slow.test(*pair, neighbours)
        assert sorted(given) == sorted(expected_given)
        assert z == pytest.approx(expected_z, rel=1e-3)
        assert pcor == pytest.approx(slow.pcor(*pair, given)[0])
        if given:
            assert error == pytest.approx(slow.se(slow.pcor(*pair, given)), rel=1e-3)


def test_given_traits_and_the_change_match_the_loops(estimates):
    slow, (tests, change_se) = Slow(estimates), network(estimates).test_given(np.array([2, 10]))
    assert len(tests) == N_TRAITS * (N_TRAITS - 1) // 2
    for (pair, given, z, pcor, _), error in zip(rows(tests), change_se, strict=True):
        assert given == [k for k in (2, 10) if k not in pair]
        expected = slow.pcor(*pair, given)
        assert pcor == pytest.approx(expected[0])
        assert z == pytest.approx(slow.z(*pair, given), rel=1e-4)
        assert error == pytest.approx(slow.se(expected - slow.pcor(*pair, [])), rel=1e-3)


def test_the_inverse_matches_the_loops_and_declines_noisy_estimates(estimates):
    slow, covariances = Slow(estimates), GeneticCovariances.of_pairs(estimates)
    for pair, given, z, pcor, error in rows(given_all_others(covariances, np.arange(3))):
        slopes = [slow.left(*pair, given) / slow.left(end, end, given) for end in pair]
        assert z**-2 == pytest.approx(np.mean([(slow.se(b) / b[0]) ** 2 for b in slopes]), rel=1e-3)
        assert given == list({0, 1, 2} - {*pair})
        assert pcor == pytest.approx(slow.pcor(*pair, given)[0])
        assert error == pytest.approx(slow.se(slow.pcor(*pair, given)), rel=1e-3)
    noisy = estimates.covariance + 10 * (estimates.covariance_delete.get() - estimates.covariance)
    assert given_all_others(replace(covariances, delete=SharedArray(noisy)), np.arange(3)) is None


def test_a_sampling_covariance_gives_what_its_delete_values_give(estimates):
    cells = np.triu_indices(N_TRAITS)
    v = covariance(estimates.covariance_delete.get()[:, *cells])
    from_v = GeneticCovariances.of_sampling_covariance(estimates.covariance, v)
    assert covariance(from_v.delete.get()[:, *cells]) == pytest.approx(v, abs=1e-12)
    assert from_v.rg_se == pytest.approx(estimates.rg_se, rel=0.05, abs=1e-9)


def test_the_first_order_is_close_to_the_whole_jackknife(estimates):
    tests, _ = network(estimates).test_given(np.array([2]))
    inverse = np.linalg.inv(estimates.covariance_delete.get()[:, :3, :3])
    pcor = -inverse[:, 0, 1] / np.sqrt(inverse[:, 0, 0] * inverse[:, 1, 1])
    assert tests.pcor_se[0] == pytest.approx(np.sqrt(199 * pcor.var()), rel=0.03)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_doubtful_copy_is_barred_only_where_it_is_the_weaker(sign):
    # Traits 1 and 2 may be copies. Trait 0 is closer to 1, and trait 3 to 2.
    rg = np.array(
        [[0, 0.6, 0.5, 0.3], [0.6, 0, 0.96, 0.5], [0.5, 0.96, 0, 0.6], [0.3, 0.5, 0.6, 0]]
    )
    rg[2] *= sign
    rg[:, 2] *= sign
    bars = Bars(np.eye(4, dtype=bool), np.abs(rg) > 0.95, np.abs(rg))
    copies, untried = np.array([1, 2]), np.full((2, 1), NOBODY)
    assert go_betweens(rg, bars, 0, copies, untried).tolist() == [NOBODY, 1]
    assert go_betweens(rg, bars, 3, copies, untried).tolist() == [2, NOBODY]


def test_a_hub_lends_no_edges_to_a_trait_that_looks_like_its_copy_by_chance():
    genome = synthetic_genome(40_000, seed=3)
    study = draw_study(genome, N_TRAITS, network="hubs", strength=0.8, seed=3)
    ld = LD(genome.ld.scores, genome.ld.scores, np.array([genome.m]))
    estimates = estimate(ld, [study.statistics(trait) for trait in range(N_TRAITS)])[1]
    rg, rg_se, pair = estimates.rg.copy(), estimates.rg_se.copy(), ([0, 1], [1, 0])
    rg[pair], rg_se[pair] = 0.96 * np.sign(rg[pair]), 0.07
    tests = network(replace(estimates, rg=rg, rg_se=rg_se)).test_selected()
    edges = [pair for pair, _, z, *_ in rows(tests) if z > 3]
    assert edges == [(0, leaf) for leaf in range(1, N_TRAITS)]


def test_a_pair_that_only_many_traits_together_separate_is_no_edge():
    # Traits 0 and 1 each sum the same 18 unrelated traits.
    paths = np.eye(20)
    paths[:2, 2:], paths[:2, :2] = 0.21, np.sqrt(1 - 18 * 0.21**2) * np.eye(2)
    estimates = GeneticCovariances.of_sampling_covariance(paths @ paths.T, 1e-5 * np.eye(210))
    tests = TraitNetwork(estimates, np.arange(20), Pool()).test_selected()
    edges = {pair for pair, _, z, *_ in rows(tests) if z > 3 and pair[0] < 2}
    assert edges == {(end, k) for end in (0, 1) for k in range(2, 20)}


def test_p_values_are_students(estimates):
    z = np.linspace(0, 10, 21)
    p = GeneticCovariances.of_pairs(estimates).p_values(z)
    assert p == pytest.approx(2 * stdtr(199, -z), rel=0.005, abs=0)


def test_threads_and_piece_sizes_change_nothing(estimates, monkeypatch):
    expected = list(rows(network(estimates).test_selected()))
    monkeypatch.setattr(selection, "_TRAITS_PER_PIECE", 2)
    monkeypatch.setattr(selection, "_CELLS_PER_PIECE", 10_000)
    monkeypatch.setattr(trait_network_sets, "_FIRST_BATCH", 1)
    with open_pool(3) as pool:
        found = list(rows(network(estimates, pool).test_selected()))
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert np.allclose([row[2:] for row in found], [row[2:] for row in expected], rtol=1e-10)
