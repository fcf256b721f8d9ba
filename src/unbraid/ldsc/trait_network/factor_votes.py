"""Whether the other traits ignore a factor. Many a part of a dense network fits one by chance."""

import numpy as np

from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.factor_tests import given_factor
from unbraid.ldsc.trait_network.factor_ties import OUTLYING_Z, SURE_Z, Profiles
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.runtime.arrays import Floats

_FAVOUR_WEIGHT = 1.5


def votes_against(factor: Factor, tests: PairTests) -> float:
    """Return how far the traits outside behave as if there were no factor, as `tests` take it.

    Each edge that leaves the group even given the factor is a vote against it, and so is each trait
    whose rg with the members follows neither the loadings nor one member. A trait that follows the
    loadings, and better than it does any member, is a vote for it.
    """
    if np.isnan(factor.chi2):  # So many traits do not fit a factor by chance.
        return 0
    network, members, n = factor.network, factor.members, len(factor.members)
    is_member = np.isin(np.arange(len(network.traits)), members)
    leaves = (is_member[tests.first] != is_member[tests.second]) & (tests.z > OUTLYING_Z)
    z, *_ = given_factor(network, factor, tests.first[leaves], tests.second[leaves])
    is_correlated = z_score(network.known_rg[members], network.rg_se[members]) > SURE_Z
    outside = np.flatnonzero((is_correlated.any(axis=0) & ~is_member)[: network.n_strong])
    by_factor, by_member = _misfits(factor, Profiles.of(network, members, outside))
    # The mean of χ² and two standard deviations.
    follows = np.minimum(by_factor, by_member) < n - 1 + 2 * np.sqrt(2 * (n - 1))
    against = np.count_nonzero(z > OUTLYING_Z) + np.count_nonzero(~follows)
    in_favour = np.count_nonzero(follows & (by_factor < by_member))
    return max(float(against - _FAVOUR_WEIGHT * in_favour), 0)


def _misfits(factor: Factor, profiles: Profiles) -> tuple[Floats, Floats]:
    """Return each trait's χ² if it is tied to the factor only, and if to its best member only."""
    fit, weights = factor.fit, profiles.weights
    best = ((fit.rg @ (weights * profiles.rg)) ** 2 / (fit.rg**2 @ weights)).argmax(axis=0)
    return (
        profiles.regressed_on(fit.loadings[:, None], fit.loading_change[:, :, None]).chi2,
        profiles.regressed_on(fit.rg[:, best], fit.change[:, :, best]).chi2,
    )
