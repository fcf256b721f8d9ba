"""The search for groups of traits whose correlations one unmeasured factor accounts for."""

from dataclasses import replace

import numpy as np

from unbraid.ldsc.trait_network.clusters import average_linkage
from unbraid.ldsc.trait_network.factor_hubs import Hub, chances_of_hubs, hub_among_members, hub_of
from unbraid.ldsc.trait_network.factor_model import FEWEST_MEMBERS, MEMBER_SHARE, Factor, factor_of
from unbraid.ldsc.trait_network.factor_votes import votes_against
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.runtime.arrays import Integers

_LEAST_MEAN_RG = 0.15
_MOST_TRIES = 3
_SURE_HUB = 5
"""A log Bayes factor that needs no help from the other groups."""
_LEAST_HUB_CHANCE = 0.93


def find_factors(network: TraitNetwork, tests: PairTests) -> list[Factor]:
    """Return the factors, largest first. `tests` are the pairs' tests without any factor."""
    search = _Search(network, tests)
    # A weak trait's rg can be wild enough to spoil the clusters, so those come second.
    for traits in filter(len, np.split(np.arange(len(network.traits)), [network.n_strong])):
        search.admit(traits)
        while search.finds_more():
            pass
    chances = chances_of_hubs(np.array([hub.evidence for hub in search.hubs]), search.n_refuted())
    factors = []
    for factor, hub, chance in zip(search.factors, search.hubs, chances, strict=True):
        if chance < _LEAST_HUB_CHANCE:
            may_be = tuple(hub.traits[hub.traits < network.n_strong]) if chance > 0.5 else ()
            # Only now, or a factor would take members from another that it correlates with.
            factors.append(replace(search.claimed(search.grown(factor)), may_be=may_be))
    return sorted(factors, key=lambda factor: (-len(factor.members), factor.members[0]))


class _Search:
    def __init__(self, network: TraitNetwork, tests: PairTests) -> None:
        self.network, self.tests = network, tests
        self.factors: list[Factor] = []
        self.hubs: list[Hub] = []
        self._fitted: list[Integers] = []
        self._is_free = np.zeros(len(network.traits), bool)
        self._tried: dict[bytes, bool] = {}

    def admit(self, traits: Integers) -> None:
        self._is_free[traits] = True

    def finds_more(self) -> bool:
        """Try each cluster of the traits in no factor, then its parts, and last its core."""
        free, n_before = np.flatnonzero(self._is_free), len(self.factors)
        size = np.abs(self.network.known_rg)
        pending, failed = average_linkage(size[np.ix_(free, free)], _LEAST_MEAN_RG), []
        while pending:
            cluster = pending.pop()
            if len(traits := free[cluster.traits]) >= FEWEST_MEMBERS:
                failed.append(traits)
                pending += () if self._settles(traits) else cluster.parts
        for traits in failed:
            for _ in range(min(_MOST_TRIES, len(traits) - FEWEST_MEMBERS)):
                traits = np.delete(traits, size[np.ix_(traits, traits)].sum(axis=0).argmin())
                self._settles(traits)
        return len(self.factors) > n_before

    def _settles(self, traits: Integers) -> bool:
        """Keep these traits' factor if it stands. Return whether it, or a hub, explains them."""
        if (key := traits.tobytes()) not in self._tried and self._is_free[traits].all():
            self._tried[key] = self._try(traits)
        return self._tried.get(key, False)

    def _try(self, traits: Integers) -> bool:
        factor = factor_of(self.network, traits)
        if not factor or factor.n_strong < FEWEST_MEMBERS - 1:
            return False
        self._fitted.append(factor.members)
        if hub_among_members(factor).evidence > _SURE_HUB:
            return True
        # No group passes by leaving out a hub, or fails for a member that clustering left out.
        larger = self.grown(factor)
        votes = votes_against(larger, self.tests)
        if (hub := hub_of(larger, votes)).evidence > _SURE_HUB:
            return False
        own_votes = votes if larger is factor else votes_against(factor, self.tests)
        for candidate, against in (factor, own_votes), (larger, votes):
            if against <= len(candidate.members) / 2:
                self.factors.append(self.claimed(candidate))
                self.hubs.append(hub)
                return True
        return False

    def n_refuted(self) -> int:
        """Count separate groups that fitted a factor, but of which no member is in one."""
        is_free, count = self._is_free.copy(), 0
        for members in sorted(self._fitted, key=len):
            if is_free[members].all():
                is_free[members], count = False, count + 1
        return count

    def claimed(self, factor: Factor) -> Factor:
        self._is_free[factor.members] = False
        return factor

    def grown(self, factor: Factor) -> Factor:
        """Add, while the model holds, the traits of no factor that load as the members do."""
        size = np.abs(factor.correlations) * self._is_free
        bar, n_refused = MEMBER_SHARE * np.median(np.abs(factor.fit.loadings)), 0
        for other in self.factors:  # A trait belongs with the factor that it is closest to.
            size[size < np.abs(other.correlations)] = 0
        size[factor.members] = 0
        for trait in np.argsort(-size, kind="stable")[: np.count_nonzero(size >= bar)]:
            larger = factor_of(self.network, np.sort(np.r_[factor.members, trait]))
            if larger and len(larger.members) > len(factor.members):
                factor = larger
            elif (n_refused := n_refused + 1) == _MOST_TRIES:
                break
        return factor
