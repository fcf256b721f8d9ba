"""Each pair's verdict: direct, indirect, explained by a shared factor, or undecided."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.factor_tests import given_factors, shared_factor
from unbraid.ldsc.trait_network.factors import find_factors
from unbraid.ldsc.trait_network.inverse import given_all_others
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.ldsc.trait_network.sets import NOBODY, without
from unbraid.network.verdicts import Z_95, is_accounted_for, judge_indirect
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.tails import two_sided_p
from unbraid.stats.tiles import Pairs

VERDICTS = ("direct", "indirect", "factor", "undecided", "not significant")
DIRECT, INDIRECT, FACTOR, UNDECIDED, NOT_SIGNIFICANT = range(len(VERDICTS))
_NO_EDGE_FDR = 0.1
"""For two-sided p, of which one side counts."""


@dataclass(frozen=True)
class TraitVerdicts:
    """`verdict` indexes VERDICTS. `via` is laid out as `tests.given` is.

    `conditioning` says what the pairs were given: "all", "selected" or "named" traits.
    """

    tests: PairTests
    p: Floats
    q: Floats
    verdict: Integers
    via: Integers
    factors: Sequence[Factor]
    conditioning: str


def judge_pairs(network: TraitNetwork, is_correlated: Mask, fdr: float) -> TraitVerdicts:
    """Test every pair against the other traits and their factors, and explain those that fail."""
    exact = given_all_others(network.estimates, network.strong.traits)
    tests = exact or network.strong.test_selected()
    factors = find_factors(network, tests)
    conditioning = "all" if exact else "selected"
    plain = _judged(network, tests, is_correlated, fdr, [], conditioning)
    if not factors:
        return plain
    tests = given_factors(network, tests, factors)
    found = _judged(network, tests, is_correlated, fdr, factors, conditioning)
    # A factor may be chance, so a path through measured traits must show without it too.
    is_doubtful = (found.verdict == INDIRECT) & (plain.verdict != INDIRECT)
    found.verdict[is_doubtful], found.via[is_doubtful] = UNDECIDED, NOBODY
    # Members of two factors need no such path, even where an edge offers a stronger one.
    members = np.concatenate([factor.members for factor in factors])
    rows = np.flatnonzero(is_doubtful & (tests.given[:, 0] >= len(network.traits)))
    rows = rows[np.isin(tests.first[rows], members) & np.isin(tests.second[rows], members)]
    found.verdict[rows], found.via[rows, 0] = FACTOR, tests.given[rows, 0]
    # A trait that may be the factor itself may have an edge wherever the factor has a loading.
    for number, factor in enumerate(factors, len(network.traits)):
        is_open = np.isin(tests.first, factor.may_be) | np.isin(tests.second, factor.may_be)
        rows = np.flatnonzero(is_open & (found.verdict == FACTOR) & (found.via[:, 0] == number))
        found.verdict[rows], found.via[rows] = UNDECIDED, NOBODY
    return found


def judge_given(
    network: TraitNetwork, tests: PairTests, is_correlated: Mask, fdr: float
) -> TraitVerdicts:
    """Judge pairs that were tested given named traits, which alone can explain them."""
    return _judged(network, tests, is_correlated, fdr, [], "named")


def _judged(
    network: TraitNetwork,
    tests: PairTests,
    is_correlated: Mask,
    fdr: float,
    factors: Sequence[Factor],
    conditioning: str,
) -> TraitVerdicts:
    n_traits, p = len(network.traits), network.estimates.p_values(tests.z)
    q = benjamini_hochberg(p)
    pairs = Pairs(tests.first, tests.second, network.rg[tests.first, tests.second])
    verdict = np.where(is_correlated[tests.first, tests.second], UNDECIDED, NOT_SIGNIFICANT)
    verdict[q <= fdr] = DIRECT
    asked = _shown_to_be_no_edge(tests, pairs.value, verdict)
    paths = judge_indirect(
        pairs.take(asked),
        tests.pcor[asked],
        tests.pcor_se[asked],
        pairs.take(np.flatnonzero(verdict == DIRECT)),
        n_traits,
        _steps_to(factors, n_traits),
    ).via
    if conditioning == "named":
        paths = without(paths, ~np.isin(paths, tests.given))
    via = np.full((len(tests), paths.shape[1]), NOBODY, np.int32)
    via[asked] = paths
    shared = shared_factor(tests, factors, n_traits)
    may_be_zero = np.abs(tests.pcor) < Z_95 * tests.pcor_se
    within = (shared != NOBODY) & (verdict != DIRECT) & may_be_zero
    via[within] = NOBODY
    via[within, 0] = n_traits + shared[within]
    verdict[via[:, 0] != NOBODY] = FACTOR
    verdict[((via != NOBODY) & (via < n_traits)).any(axis=1)] = INDIRECT
    return TraitVerdicts(tests, p, q, verdict, via, factors, conditioning)


def _shown_to_be_no_edge(tests: PairTests, rg: Floats, verdict: Integers) -> Integers:
    """Return the undecided pairs that may be 0, and are smaller than this network's weakest edges.

    In a dense network a true edge is often under half of its rg, and a few of the many that were
    missed look like 0 by chance. So that claim has a false discovery rate of its own.
    """
    size, error = np.abs(tests.pcor), tests.pcor_se
    weak_edge = np.quantile(size[verdict == DIRECT], 0.1) if (verdict == DIRECT).any() else 1
    may_be_zero = (verdict == UNDECIDED) & (size < Z_95 * error) & is_accounted_for(rg, size, error)
    rows = np.flatnonzero(verdict != NOT_SIGNIFICANT)
    z = z_score((weak_edge - size[rows]).clip(0) * may_be_zero[rows], error[rows])
    return rows[benjamini_hochberg(two_sided_p(z)) <= _NO_EDGE_FDR]


def _steps_to(factors: Sequence[Factor], n_traits: int) -> list[tuple[Integers, Floats]]:
    """Return for each factor the traits that correlate with it, and how well.

    A trait of no factor counts half, so that a path through its edge to a member comes first.
    """
    share = np.full(n_traits, 0.5)
    for factor in factors:
        share[factor.members] = 1
    strengths = (share * factor.clear_correlations for factor in factors)
    return [(np.flatnonzero(strength), strength[strength != 0]) for strength in strengths]
