"""Two objections to a factor that fits: measured traits are the factor, or other traits ignore it.

A hub with its traits fits a factor exactly, and so by chance does many a part of a dense network.
"""

import numpy as np

from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.factor_tests import given_factor
from unbraid.ldsc.trait_network.factor_ties import OUTLYING_Z, SURE_Z, Profiles
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.ldsc.trait_network.selection import DUPLICATE_RG, TraitNetwork
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error

_NEGLIGIBLE_SHARE = 0.3
"""Of what a typical member leaves of the factor's variance."""
_FEW_TRAITS, _TRAITS_PER_Z, _HIGHEST_Z = 9, 3, 3.5
_TIGHT_LOADING, _TIGHT_LEAD, _CLOSE_TIE = 0.82, 0.12, 0.65
_FAVOUR_WEIGHT = 1.5


def is_measured(network: TraitNetwork, factor: Factor) -> bool:
    """Whether the trait closest to the factor, alone or with one more, leaves nothing of it."""
    fit, loadings = factor.fit, np.abs(factor.fit.loadings)
    highest = loadings.argmax()
    typical = np.delete(loadings, highest).mean()
    # In GWAS of one disease every loading is near 1, and noise picks the highest.
    chance_lead = min(_TIGHT_LEAD, 5 * fit.loading_se[highest])
    is_tight = typical > _TIGHT_LOADING and loadings[highest] - typical < chance_lead
    # The members come first, which spares most hubs the ties of all other traits.
    if not is_tight and _leave_nothing(
        network, factor.members, fit.loadings, fit.loading_change, typical, stands_apart=True
    ):
        return True
    # A stretch of a tight chain looks like a factor, but for its next links.
    stands_apart = bool((np.abs(np.delete(factor.correlations, factor.members)) < _CLOSE_TIE).all())
    everyone = np.arange(len(network.traits))
    return not (is_tight and stands_apart) and _leave_nothing(
        network, everyone, factor.correlations, factor.change, typical, stands_apart
    )


def _leave_nothing(
    network: TraitNetwork,
    traits: Integers,
    ties: Floats,
    change: Floats,
    typical: float,
    stands_apart: bool,
) -> bool:
    """Whether the factor's variance may be 0 given the best one or two of these traits."""
    closest = int(np.abs(ties).argmax())
    rg = network.known_rg[traits[closest], traits]
    gains = (ties - rg * ties[closest]) ** 2 / (1 - rg**2).clip(1 - DUPLICATE_RG**2)
    gains[closest] = -1
    # More traits hold more hubs, whose loadings can fall short of 1 by chance.
    chance_z = (len(network.traits) - _FEW_TRAITS) / _TRAITS_PER_Z if stands_apart else _HIGHEST_Z
    for best in [closest], [closest, int(gains.argmax())]:
        among, among_change = network.estimates.standardised(*[network.traits[traits[best]]] * 2)
        slopes = np.linalg.pinv(np.nan_to_num(among)) @ ties[best]
        error = float(standard_error(2 * change[:, best] @ slopes - slopes @ among_change @ slopes))
        negligible = _NEGLIGIBLE_SHARE * (1 - typical**2) / len(best)
        if not 1 - slopes @ ties[best] > min(_HIGHEST_Z * error, max(chance_z * error, negligible)):
            return True
    return False


def is_outvoted(network: TraitNetwork, tests: PairTests, factor: Factor) -> bool:
    """Whether the traits outside behave as if there were no factor. `tests` know of no factor.

    Each edge that leaves the group even given the factor is a vote against it, and so is each trait
    whose rg with the members follows neither the loadings nor one member. A trait that follows the
    loadings, and better than it does any member, is a vote for it.
    """
    if np.isnan(factor.chi2):  # So many traits do not fit a factor by chance.
        return False
    members, n = factor.members, len(factor.members)
    is_member = np.isin(np.arange(len(network.traits)), members)
    leaves = (is_member[tests.first] != is_member[tests.second]) & (tests.z > OUTLYING_Z)
    z, *_ = given_factor(network, factor, tests.first[leaves], tests.second[leaves])
    is_correlated = z_score(network.known_rg[members], network.rg_se[members]) > SURE_Z
    outside = np.flatnonzero(is_correlated.any(axis=0) & ~is_member)
    by_factor, by_member = _misfits(factor, Profiles.of(network, members, outside))
    # The mean of χ² and two standard deviations.
    follows = np.minimum(by_factor, by_member) < n - 1 + 2 * np.sqrt(2 * (n - 1))
    against = np.count_nonzero(z > OUTLYING_Z) + np.count_nonzero(~follows)
    in_favour = np.count_nonzero(follows & (by_factor < by_member))
    return bool(against - _FAVOUR_WEIGHT * in_favour > n / 2)


def _misfits(factor: Factor, profiles: Profiles) -> tuple[Floats, Floats]:
    """Return each trait's χ² if it is tied to the factor only, and if to its best member only."""
    fit, weights = factor.fit, profiles.weights
    best = ((fit.rg @ (weights * profiles.rg)) ** 2 / (fit.rg**2 @ weights)).argmax(axis=0)
    return (
        profiles.regressed_on(fit.loadings[:, None], fit.loading_change[:, :, None]).chi2,
        profiles.regressed_on(fit.rg[:, best], fit.change[:, :, best]).chi2,
    )
