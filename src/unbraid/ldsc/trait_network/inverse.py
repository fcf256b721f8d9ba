"""Every pair given all other traits, which is the exact test where the estimates can bear it."""

import numpy as np

from unbraid.ldsc.trait_network.estimates import GeneticCovariances, correlations
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.runtime.arrays import Integers
from unbraid.stats.jackknife import standard_error

MOST_TRAITS = 50
LEAST_EIGENVALUE = 0.05
"""That of two traits which correlate by 0.95."""
_LARGEST_ERROR = 0.3
"""Over the root of the number of traits, since that is how the edges of a dense network shrink."""


def given_all_others(estimates: GeneticCovariances, traits: Integers) -> PairTests | None:
    """Return the tests from the inverse of rg, or None if that is near singular or too noisy."""
    n = len(traits)
    if not 2 <= n <= MOST_TRAITS:
        return None
    rg, change = estimates.standardised(traits, traits)
    if not np.isfinite(change).all() or np.linalg.eigvalsh(rg)[0] < LEAST_EIGENVALUE:
        return None
    inverse = np.asarray(np.linalg.inv(rg), np.float64)
    inverse_change = -inverse @ change @ inverse
    scaled, scaled_change = correlations(inverse, inverse_change)
    first, second = np.triu_indices(n, 1)
    pcor, error = -scaled[first, second], standard_error(scaled_change[:, first, second])
    if error.max() * np.sqrt(n) > _LARGEST_ERROR:
        return None
    everyone = np.arange(n, dtype=np.int32)
    is_other = (everyone != first[:, None]) & (everyone != second[:, None])
    others = np.broadcast_to(everyone, is_other.shape)[is_other].reshape(len(first), n - 2)
    # The error of pcor shrinks as chance raises pcor. That of a regression's slope does not.
    stretch = inverse_change.diagonal(axis1=1, axis2=2) / inverse.diagonal()
    slope_error = np.hypot(error, pcor * standard_error(stretch[:, first] - stretch[:, second]) / 2)
    return PairTests(first, second, z_score(pcor, slope_error), pcor, error, others)
