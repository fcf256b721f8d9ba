"""How the traits outside a group are tied to its factor. Each `change` is as in `factor_fit`."""

from typing import NamedTuple, Self

import numpy as np

from unbraid.ldsc.trait_network.factor_fit import FactorFit
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.jackknife import standard_error

OUTLYING_Z = 2.5
SURE_Z = 3
_TINY = 1e-8


class Slopes(NamedTuple):
    """A slope for each trait, and a residual for each member and trait."""

    slopes: Floats
    slope_change: Floats
    residual: Floats
    residual_change: Floats

    @property
    def chi2(self) -> Floats:
        """Each trait's misfit. The slope was fitted, so one residual follows from the others."""
        change, residual = self.residual_change[:, 1:].transpose(2, 0, 1), self.residual[1:].T
        change = change - change.mean(axis=1, keepdims=True)
        variance = change.mT @ change + _TINY * np.eye(change.shape[2])
        return np.asarray(
            np.vecdot(residual, np.linalg.solve(variance, residual[..., None])[..., 0])
        )


class Profiles(NamedTuple):
    """The (n_members, n_traits) rg of a group with other traits. An unknown rg has no weight."""

    rg: Floats
    change: Floats
    weights: Floats

    @classmethod
    def of(cls, network: TraitNetwork, members: Integers, traits: Integers) -> Self:
        rg, change = network.estimates.standardised(network.traits[members], network.traits[traits])
        weights = 1 / standard_error(change).clip(_TINY) ** 2
        for array in (rg, change, weights) if np.isnan(weights).any() else ():
            np.nan_to_num(array, copy=False)
        return cls(rg, change, weights)

    def regressed_on(self, pattern: Floats, pattern_change: Floats) -> Slopes:
        """Fit each trait's profile as a multiple of `pattern`, by weighted least squares."""
        shares = self.weights * pattern / (self.weights * pattern**2).sum(axis=0).clip(_TINY)
        slopes = (shares * self.rg).sum(axis=0)
        moved = self.change - pattern_change * slopes
        change = np.einsum("kt,bkt->bt", shares, moved)
        residual = (self.rg - pattern * slopes) * (self.weights > 0)
        return Slopes(slopes, change, residual, moved - pattern * change[:, None])


def correlations_with(
    network: TraitNetwork, members: Integers, fit: FactorFit
) -> tuple[Floats, Floats]:
    """Regress each trait's rg with the members on their loadings, less any with an edge to it."""
    n_traits = len(network.traits)
    slopes, change = np.empty(n_traits), np.empty((len(fit.change), n_traits))
    slopes[members], change[:, members] = fit.loadings, fit.loading_change
    traits = np.delete(np.arange(n_traits), members)
    profiles = Profiles.of(network, members, traits)
    for _ in range(len(members) // 3 + 1):
        found = profiles.regressed_on(fit.loadings[:, None], fit.loading_change[:, :, None])
        slopes[traits], change[:, traits] = found.slopes, found.slope_change
        z = z_score(found.residual, standard_error(found.residual_change))
        if not (again := z.max(axis=0) >= OUTLYING_Z).any():
            break
        profiles.weights[z.argmax(axis=0), np.arange(len(traits))] = 0
        traits, profiles = traits[again], Profiles(*(array[..., again] for array in profiles))
    return slopes, change
