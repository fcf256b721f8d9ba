"""Pairs given a factor: those of its members, and those whose go-between it may be."""

from collections.abc import Sequence

import numpy as np

from unbraid.ldsc.trait_network.factor_fit import FactorFit, fit_factor
from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import LEAST_SHARE_LEFT, z_score
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.ldsc.trait_network.sets import NOBODY
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error
from unbraid.stats.tiles import bands

_PAIRS_AT_ONCE = 512


def shared_factor(tests: PairTests, factors: Sequence[Factor], n_traits: int) -> Integers:
    """Return for each pair the factor of which both ends are members, or NOBODY."""
    factor_of = np.full(n_traits, NOBODY)
    for number, factor in enumerate(factors):
        factor_of[factor.members] = number
    first, second = factor_of[tests.first], factor_of[tests.second]
    return np.where(first == second, first, NOBODY)


def given_factors(network: TraitNetwork, tests: PairTests, factors: Sequence[Factor]) -> PairTests:
    """Put the test given a factor in place of the members' own, and of any larger z.

    Of the members' pairs, only those that the fit had to leave free can be edges. Where the
    factor may be a measured trait, they must be edges without it too.
    """
    n_traits = len(network.traits)
    shared = shared_factor(tests, factors, n_traits)
    chosen = np.where(shared == NOBODY, _go_betweens(network, tests, factors), shared)
    rows, parts = [], []
    for number, factor in enumerate(factors):
        own = np.flatnonzero(chosen == number)
        most_z = np.full((n_traits, n_traits), np.inf, np.float32)
        most_z[np.ix_(factor.members, factor.members)] = _z_beside_rivals(factor.fit)
        for band in bands(len(own), _PAIRS_AT_ONCE):
            at = own[band]
            ends = tests.first[at], tests.second[at]
            z, pcor, error = given_factor(network, factor, *ends)
            z = np.minimum(z, most_z[ends])
            given = np.full((len(at), 1), n_traits + number, np.int32)
            counts = ((shared[at] == number) & (not factor.may_be)) | (z <= tests.z[at])
            rows.append(at[counts])
            parts.append(PairTests(*ends, z, pcor, error, given).take(counts))
    return tests.with_rows(np.concatenate(rows), PairTests.joined(parts))


def _z_beside_rivals(fit: FactorFit) -> Floats:
    """Return each free pair's z when the pair that could best take its place is free too.

    An edge distorts the loadings, and so can show as much in another pair as in its own.
    """

    def switched(a: int, b: int) -> FactorFit:
        modelled = fit.modelled.copy()
        modelled[a, b] = modelled[b, a] = not modelled[a, b]
        return fit_factor(fit.rg, fit.change, modelled) or fit

    z = np.zeros(fit.rg.shape)
    for a, b in np.argwhere(np.triu(~fit.modelled, 1)):
        rival = divmod(int((switched(a, b).misfit_z * fit.modelled).argmax()), len(z))
        z[a, b] = z[b, a] = switched(*rival).residual_z[a, b]
    return z


def _go_betweens(network: TraitNetwork, tests: PairTests, factors: Sequence[Factor]) -> Integers:
    """Return for each pair the factor that carries most of its rg, if that is over half."""
    rg = network.rg[tests.first, tests.second].astype(np.float32)
    best, most = np.full(len(tests), NOBODY), rg**2 / 2
    for number, factor in enumerate(factors):
        ties = factor.clear_correlations.astype(np.float32)
        carried = ties[tests.first] * ties[tests.second] * rg
        best[carried > most] = number
        np.maximum(most, carried, out=most)
    return best


def given_factor(
    network: TraitNetwork, factor: Factor, a: Integers, b: Integers
) -> tuple[Floats, Floats, Floats]:
    """Return z, pcor and its standard error, defined as for a given trait."""
    ties, estimates = factor.correlations, network.estimates
    first, second = network.traits[a], network.traits[b]
    root = np.sqrt(estimates.covariance[first, first] * estimates.covariance[second, second])
    left = network.rg[a, b] - ties[a] * ties[b]
    change = estimates.delete.get()[:, first, second] / root
    scale, (whole_rescaling, rescaling) = np.ones(len(a)), np.zeros((2, *change.shape))
    for end, other in (a, b), (b, a):
        own, h2 = factor.change[:, end], estimates.h2_change(network.traits[end])
        variance = (1 - ties[end] ** 2).clip(LEAST_SHARE_LEFT)
        change -= own * ties[other]
        whole_rescaling += h2
        rescaling += (h2 - 2 * ties[end] * own) / variance
        scale *= np.sqrt(variance)
    z = z_score(left, standard_error(change - left / 2 * whole_rescaling))
    return z, (left / scale).clip(-1, 1), standard_error(change - left / 2 * rescaling) / scale
