"""What a reader needs in order to judge a fit: χ² by LD score, and the spread of the p-values."""

from dataclasses import replace

import numpy as np
import polars as pl

from unbraid.ldsc.estimators import MEDIAN_CHI2
from unbraid.ldsc.ld import expand
from unbraid.ldsc.regression import Fit, Regression
from unbraid.ldsc.trait import Trait
from unbraid.stats.tails import two_sided_p

WEAK_Z = 4
"""A trait whose h² is under this many standard errors has unreliable correlations and shares."""

_CLEARLY = 2.5
_N_BINS = 25
_N_QUANTILES = 200
_CHUNK = 1 << 15
# The leading bits of a float are its logarithm, in 32 steps for each doubling.
_SHIFT = 47
_FINE_BINS = 32 * 20
_LAST_EXACT_Z = 35


def ld_bins(regression: Regression, fit: Fit) -> pl.DataFrame:
    """Return the mean χ², and what the fit expects, in bins of nearly equal count."""
    ld_scores, chi2, n = regression.ld.total, regression.y, regression.n
    sums, lowest = np.zeros((4, _FINE_BINS)), np.float64(1).view(np.int64) >> _SHIFT
    for start in range(0, len(n), _CHUNK):
        rows = slice(start, start + _CHUNK)
        scores = ld_scores[rows]
        fine = (scores.clip(1, 1e6).view(np.int64) >> _SHIFT) - lowest
        np.add.at(sums[0], fine, 1.0)
        for k, values in enumerate((scores, chi2[rows], scores * n[rows]), 1):
            np.add.at(sums[k], fine, values)
    coarse = ((sums[0].cumsum() - sums[0] / 2) * _N_BINS / len(n)).astype(np.int64)
    merged = np.array([np.bincount(coarse, values) for values in sums])
    count, score, chi2, design = merged[:, merged[0] > 0]
    return pl.DataFrame(
        {
            "ld_score": score / count,
            "chi2": chi2 / count,
            "fitted": fit.intercept + fit.tau[0] * design / count,
            "n_snps": count.astype(np.int64),
        }
    )


def is_weak(fit: Fit) -> bool:
    """Say whether h² is unclear both with and without the large loci, whose size may be unsure."""
    rest = replace(fit, added=0, added_se=0)
    return not any(one.total >= WEAK_Z * one.total_se for one in (fit, rest))


def is_impossible(fit: Fit) -> bool:
    """Say whether h² is clearly above 1."""
    return fit.total - 3 * fit.total_se > 1


def is_deflated(intercept: float, se: float) -> bool:
    """Say whether an intercept is clearly below 1, which takes a correction of the GWAS."""
    return 1 - intercept > _CLEARLY * se


def quantiles(trait: Trait) -> tuple[pl.DataFrame, float]:
    """Return the points of a QQ plot of -log10 p, evenly spread, and λ_GC."""
    # Integers of 32 bits are sorted eight times as fast as those of 16.
    sizes = np.abs(trait.stored_z, dtype=np.result_type(trait.stored_z, np.int32))
    descending = np.sort(sizes)[::-1]
    n_snps = len(descending)
    ranks = np.geomspace(n_snps, 1, _N_QUANTILES).round().astype(np.int64)
    ranks = ranks[np.diff(ranks, prepend=0) != 0]
    z = expand(descending[ranks - 1])
    # Further out p underflows, and the normal density falls as fast as it does.
    near = np.minimum(z, _LAST_EXACT_Z)
    beyond = (z**2 - near**2) / 2 + np.log(np.maximum(z / _LAST_EXACT_Z, 1))
    points = {
        "expected": -np.log10((ranks - 0.5) / n_snps),
        "observed": beyond / np.log(10) - np.log10(two_sided_p(near)),
    }
    middle = expand(descending[(n_snps - 1) // 2 : n_snps // 2 + 1])
    return pl.DataFrame(points), float(np.mean(middle**2)) / MEDIAN_CHI2
