"""One factor for a given group of traits: its members, its free pairs and its fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from unbraid.ldsc.trait_network.factor_fit import FactorFit, fit_factor
from unbraid.ldsc.trait_network.factor_ties import SURE_Z, correlations_with
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.ldsc.trait_network.selection import CLEAR_Z, TraitNetwork
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error

FEWEST_MEMBERS = 4
"""One factor always fits three traits."""
LEAST_FIT_P = 0.005
MEMBER_SHARE = 0.7
"""Of the typical loading. A trait that loads less may only hang on a member."""
_FREEING_P = 0.25
_SALIENT_LOADING = 0.3
_MOST_FREE_PAIRS = 6
_LARGE_RESIDUAL = 0.1


@dataclass(frozen=True)
class Factor:
    """A factor, its members' `fit`, and every trait's correlation with it.

    `chi2` is NaN for a group with too many pairs for the blocks; `p` is then that of the largest
    residual. `correlations` and their `change` by block are the loadings for the members.
    `may_be` are the traits that are more likely than not the factor itself, but not surely.
    """

    network: TraitNetwork
    members: Integers
    fit: FactorFit
    chi2: float
    p: float
    may_be: tuple[int, ...] = ()

    @property
    def n_strong(self) -> int:
        return int(np.count_nonzero(self.members < self.network.n_strong))

    @cached_property
    def _ties(self) -> tuple[Floats, Floats]:
        return correlations_with(self.network, self.members, self.fit)

    @property
    def correlations(self) -> Floats:
        return self._ties[0]

    @property
    def change(self) -> Floats:
        return self._ties[1]

    @cached_property
    def clear_correlations(self) -> Floats:
        """The correlations, with 0 for those that may be chance, and for the weak traits."""
        is_clear = z_score(self.correlations, standard_error(self.change)) > SURE_Z
        is_clear[self.network.n_strong :] = False
        return self.correlations * is_clear


def factor_of(network: TraitNetwork, members: Integers) -> Factor | None:
    """Return the factor of these traits, less those that hardly load on it, if it fits."""
    if not (fit := _fit_group(network, members)):
        return None
    size = np.abs(fit.loadings)
    loose = np.flatnonzero(size < max(_SALIENT_LOADING, MEMBER_SHARE * np.median(size)))
    unfit = [*_hangers_on(fit), *loose]
    if unfit and (smaller := factor_of(network, np.delete(members, unfit))):
        return smaller
    if size.min() < _SALIENT_LOADING:
        return None
    chi2, p = _goodness_of_fit(fit, network.estimates.df)
    if p < LEAST_FIT_P:
        return None
    return Factor(network, members, fit, chi2, p)


def _fit_group(network: TraitNetwork, members: Integers) -> FactorFit | None:
    """Fit mutually correlated traits, freeing a few outlying pairs. Return None if more remain."""
    n, among = len(members), np.ix_(members, members)
    n_pairs, most_free = n * (n - 1) // 2, min(n - FEWEST_MEMBERS, n // 2, _MOST_FREE_PAIRS)
    if most_free < 0 or not _may_fit(network.known_rg[among], network.rg_se[among], most_free):
        return None
    modelled = ~np.eye(n, dtype=bool)
    rg, change = network.estimates.standardised(*[network.traits[members]] * 2)
    for _ in range(3 * most_free + 1):
        if not (fit := fit_factor(rg, change, modelled)):
            break
        free_z = np.where(modelled | np.eye(n, dtype=bool), np.inf, fit.residual_z)
        can_free = np.isfinite(free_z).sum() < 2 * most_free
        if free_z.min() < CLEAR_Z:
            changed = free_z.argmin()
        # While a pair can still be freed, less evidence is asked against the model.
        elif fit.misfit_z.max() < _bonferroni_z(_FREEING_P if can_free else LEAST_FIT_P, n_pairs):
            return fit
        elif can_free:
            # Two free pairs for a trait at most, or a second factor could pass as free pairs.
            has_room = (~modelled).sum(axis=0) <= 2
            changed = (fit.misfit_z * np.outer(has_room, has_room)).argmax()
        else:
            break
        a, b = np.unravel_index(changed, modelled.shape)
        modelled[a, b] = modelled[b, a] = not modelled[a, b]
    return None


def _may_fit(rg: Floats, error: Floats, most_free: int) -> bool:
    """Screen a group by its principal axis, which needs no delete values."""
    pairs = np.triu_indices(len(rg), 1)
    z = z_score(rg[pairs], error[pairs])
    if np.isnan(z).any() or np.count_nonzero(z <= CLEAR_Z) > most_free + 1:
        return False
    loadings = np.ones(len(rg)) * np.copysign(np.sqrt(np.abs(rg[pairs]).mean()), rg[0] + 1e-9)
    for _ in range(10):
        loadings = (loadings + rg @ loadings / (loadings @ loadings - loadings**2)) / 2
    residuals = np.abs(rg - np.outer(loadings, loadings))[pairs]
    n_large = np.count_nonzero(residuals > np.maximum(_LARGE_RESIDUAL, 3 * error[pairs]))
    return bool(n_large <= 2 * most_free)


def _goodness_of_fit(fit: FactorFit, n: int) -> tuple[float, float]:
    """Return χ², and its p by Hotelling's T², since its covariance has `n` degrees of freedom."""
    if 2 * fit.df > n:
        n_pairs = int(fit.modelled.sum()) // 2
        return np.nan, min(1, 2 * n_pairs * NormalDist().cdf(-fit.misfit_z.max()))
    from scipy.special import fdtrc

    chi2, rest = fit.chi2, n - fit.df + 1
    return chi2, float(fdtrc(fit.df, rest, chi2 * rest / n / fit.df))


def _hangers_on(fit: FactorFit) -> Iterator[int]:
    """Yield the members whose whole loading comes through their edge to another member."""
    loadings, change = fit.loadings, fit.loading_change
    for trait, other in np.argwhere(~fit.modelled):
        if abs(loadings[trait]) < abs(loadings[other]):
            slope = fit.rg[trait, other]
            slope_change = fit.change[:, trait, other] - slope * fit.h2_change[:, other]
            left = change[:, trait] - slope * change[:, other] - slope_change * loadings[other]
            if abs(loadings[trait] - slope * loadings[other]) < standard_error(left):
                yield int(trait)


def _bonferroni_z(level: float, n_tests: int) -> float:
    return -NormalDist().inv_cdf(level / 2 / n_tests)
