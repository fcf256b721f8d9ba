"""Whether a factor is in truth one or two of the measured traits.

A hub with its traits fits a factor exactly, with a loading of 1. Noise can also lift an ordinary
member's loading to 1, so the two explanations are weighed by their odds.
"""

from math import comb
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.selection import CLOSE_RG, DUPLICATE_RG
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error

_SPREAD, _SPREAD_WEIGHT = 0.2, 3
"""How much a factor's loadings vary on Fisher's scale, and for how many members that counts."""
_CLOSE_TIE, _CLOSE_EVIDENCE = 0.55, 3
_GOOD_FIT_P = 0.2
_HIGHEST_TYPICAL = 0.95
_MOST_CANDIDATES = 10
_PRIOR_GROUPS = 0.1
_LOG_ODDS = np.linspace(-80, 80, 321)[:, None]


class Hub(NamedTuple):
    """The one or two traits closest to a factor, and the log Bayes factor that they are it."""

    evidence: float
    traits: Integers


_evidence = attrgetter("evidence")


def hub_among_members(factor: Factor) -> Hub:
    """As `hub_of`, but spared the ties of all other traits."""
    fit = factor.fit
    return max(_closest(factor, factor.members, fit.loadings, fit.loading_change), key=_evidence)


def hub_of(factor: Factor, votes_against: float) -> Hub:
    """Weigh the traits as the factor, and the signs that it is only part of a larger network."""
    # The tie of a weak trait outside the group can be anything.
    rivals = np.union1d(np.arange(factor.network.n_strong), factor.members)
    ties, change = factor.correlations[rivals], factor.change[:, rivals]
    one, two = _closest(factor, rivals, ties, change)
    # Two hubs are more than their factor, so their edges can go past it. One hub's cannot.
    evidence, traits = max(one, Hub(two.evidence + votes_against / 2, two.traits), key=_evidence)
    # A stretch of a tight chain looks like a factor, but for its next links and a poor fit.
    is_close = np.abs(ties) - standard_error(change) > _CLOSE_TIE
    goes_on = (is_close & ~np.isin(rivals, factor.members)).any()
    misfit = max(np.log(_GOOD_FIT_P / factor.p), 0)
    # A hub's second GWAS lets it and just two other traits pass for four members.
    has_copy = factor.network.possible_duplicates[traits[0], factor.members].any()
    return Hub(evidence + _CLOSE_EVIDENCE * (goes_on or has_copy) + misfit, traits)


def chances_of_hubs(evidence: Floats, n_refuted: int) -> Floats:
    """Return each group's chance of having a hub, from its log Bayes factor and the other groups'.

    The share of such groups in this run is unknown. Its beta prior counts as a tenth of a group
    of either kind. `n_refuted` more groups fitted a factor, and are known to have none.

    >>> [chances_of_hubs(np.array(run), 0)[0].round(2).item() for run in ([0], [0, -9], [0, 9])]
    [0.5, 0.08, 0.92]
    """
    log_share, log_rest = -np.logaddexp(0, -_LOG_ODDS), -np.logaddexp(0, _LOG_ODDS)
    as_hub = log_share + evidence
    either = np.logaddexp(as_hub, log_rest)
    prior = (_PRIOR_GROUPS + n_refuted) * log_share + _PRIOR_GROUPS * log_rest
    support = either.sum(axis=1) + prior[:, 0]
    return np.average(np.exp(as_hub - either), axis=0, weights=np.exp(support - support.max()))


def _closest(factor: Factor, traits: Integers, ties: Floats, change: Floats) -> list[Hub]:
    """Weigh the trait, and the two of them, that explain most of the factor."""
    network, order = factor.network, np.argsort(-np.abs(ties), kind="stable")
    closest = order[:_MOST_CANDIDATES]
    first, second = closest[np.array(np.triu_indices(len(closest), 1))]
    rg = network.known_rg[traits[first], traits[second]]
    gains = (ties[second] - rg * ties[first]) ** 2 / (1 - rg**2).clip(1 - DUPLICATE_RG**2)
    pair, hubs = (ties[first] ** 2 + gains).argmax(), []
    for best in [closest[0]], [first[pair], second[pair]]:
        among, among_change = network.estimates.standardised(*[network.traits[traits[best]]] * 2)
        slopes = np.linalg.pinv(np.nan_to_num(among)) @ ties[best]
        tie = float(np.sqrt(np.abs(slopes @ ties[best])))
        error = standard_error(change[:, best] @ slopes - slopes @ among_change @ slopes / 2) / tie
        hubs.append(Hub(_log_bayes_factor(factor, traits[best], tie, float(error)), traits[best]))
    return hubs


def _log_bayes_factor(factor: Factor, hub: Integers, tie: float, error: float) -> float:
    """Weigh a tie of 1 between `hub` and the factor against that of as many ordinary members."""
    is_other, n = ~np.isin(factor.members, hub), len(hub)
    is_distinct = np.abs(factor.network.rg[hub][:, factor.members]).max(axis=0) < CLOSE_RG
    if is_distinct.sum() >= 2:  # A copy of the hub says nothing of how ordinary members load.
        is_other = is_distinct
    loadings, errors = np.abs(factor.fit.loadings[is_other]), factor.fit.loading_se[is_other]
    typical, df = min(loadings.mean(), _HIGHEST_TYPICAL), len(loadings) - 1
    noise, seen = np.array([np.mean(errors**2), loadings.var(ddof=1)]) / (1 - typical**2) ** 2
    spread = (_SPREAD_WEIGHT * _SPREAD**2 + df * max(seen - noise, 0)) / (_SPREAD_WEIGHT + df)
    usual = typical * np.sqrt(n / (1 + (n - 1) * typical**2))
    # What is typical is itself known only from these few members.
    variance = spread / n + (spread + noise) / len(loadings)
    width = np.sqrt(error**2 + variance * (1 - usual**2) ** 2)
    short, lead = max(1 - tie, 0) / error, max(min(tie, 1) - usual, 0) / width
    # Any member could have come out best, and GWAS of one disease all load near 1.
    prior = 2 * (1 - typical**2) / comb(len(factor.members), n)
    return float((lead**2 - short**2) / 2 + np.log(prior * width / error))
