"""Whether a factor is in truth one or two of the measured traits.

A hub with its traits fits a factor exactly, with a loading of 1. Noise can also lift an ordinary
member's loading to 1, so the two explanations are weighed by their odds.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from unbraid.ldsc.trait_network.factor_model import Factor
from unbraid.ldsc.trait_network.selection import CLOSE_RG, DUPLICATE_RG
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error

_SPREAD, _SPREAD_WEIGHT = 0.2, 3
"""How much a factor's loadings vary on Fisher's scale, and for how many members that counts."""
_CLOSE_TIE, _CLOSE_EVIDENCE = 0.6, 3
_GOOD_FIT_P = 0.2
_HIGHEST_TYPICAL = 0.95
_GRID_POINTS = 100


class Hub(NamedTuple):
    """The one or two traits closest to a factor, and the log Bayes factor that they are it."""

    evidence: float
    traits: Integers


def hub_among_members(factor: Factor) -> Hub:
    """As `hub_of`, but spared the ties of all other traits."""
    return _best_hub(factor, factor.members, factor.fit.loadings, factor.fit.loading_change)


def hub_of(factor: Factor) -> Hub:
    ties = factor.correlations
    evidence, traits = _best_hub(factor, np.arange(len(ties)), ties, factor.change)
    # A stretch of a tight chain looks like a factor, but for its next links and a poor fit.
    goes_on = (np.abs(np.delete(ties, factor.members)) > _CLOSE_TIE).any()
    misfit = max(np.log(_GOOD_FIT_P / factor.p), 0)
    return Hub(evidence + _CLOSE_EVIDENCE * goes_on + misfit, traits)


def chances_of_hubs(evidence: Floats, n_refuted: int) -> Floats:
    """Return each group's chance of having a hub, from its log Bayes factor and the other groups'.

    The share of such groups in this run is unknown, and has Jeffreys' prior. `n_refuted` more
    groups fitted a factor, and are known to have none.

    >>> [chances_of_hubs(np.array(run), 0)[0].round(2).item() for run in ([0], [0, -9], [0, 9])]
    [0.5, 0.25, 0.75]
    """
    share = np.sin(np.pi / 2 * (np.arange(_GRID_POINTS) + 0.5) / _GRID_POINTS)[:, None] ** 2
    as_hub = np.log(share) + evidence
    either = np.logaddexp(as_hub, np.log1p(-share))
    support = either.sum(axis=1) + n_refuted * np.log(share[:, 0])
    return np.average(np.exp(as_hub - either), axis=0, weights=np.exp(support - support.max()))


def _best_hub(factor: Factor, traits: Integers, ties: Floats, change: Floats) -> Hub:
    network, closest = factor.network, int(np.abs(ties).argmax())
    rg = network.known_rg[traits[closest], traits]
    gains = (ties - rg * ties[closest]) ** 2 / (1 - rg**2).clip(1 - DUPLICATE_RG**2)
    gains[closest] = -1
    hubs = []
    for best in [closest], [closest, int(gains.argmax())]:
        among, among_change = network.estimates.standardised(*[network.traits[traits[best]]] * 2)
        slopes = np.linalg.pinv(np.nan_to_num(among)) @ ties[best]
        tie = float(np.sqrt(np.abs(slopes @ ties[best])))
        error = standard_error(change[:, best] @ slopes - slopes @ among_change @ slopes / 2) / tie
        hubs.append(Hub(_log_bayes_factor(factor, traits[best], tie, float(error)), traits[best]))
    return max(hubs, key=lambda hub: hub.evidence)


def _log_bayes_factor(factor: Factor, hub: Integers, tie: float, error: float) -> float:
    """Weigh a tie of 1 between `hub` and the factor against that of as many ordinary members."""
    is_other, n = ~np.isin(factor.members, hub), len(hub)
    is_distinct = np.abs(factor.network.rg[hub][:, factor.members]).max(axis=0) < CLOSE_RG
    if is_distinct.sum() >= 2:  # A copy of the hub says nothing of how ordinary members load.
        is_other = is_distinct
    loadings, errors = np.abs(factor.fit.loadings[is_other]), factor.fit.loading_se[is_other]
    typical, df = min(loadings.mean(), _HIGHEST_TYPICAL), len(loadings) - 1
    own = max(loadings.var(ddof=1) - np.mean(errors**2), 0) / (1 - typical**2) ** 2
    spread = (_SPREAD_WEIGHT * _SPREAD**2 + df * own) / (_SPREAD_WEIGHT + df)
    usual = typical * np.sqrt(n / (1 + (n - 1) * typical**2))
    width = np.sqrt(error**2 + spread * (1 - usual**2) ** 2 / n)
    short, lead = max(1 - tie, 0) / error, max(min(tie, 1) - usual, 0) / width
    # Any member could have come out best, and GWAS of one disease all load near 1.
    prior = 2 * (1 - typical**2) / comb(len(factor.members), n)
    return float((lead**2 - short**2) / 2 + np.log(prior * width / error))
