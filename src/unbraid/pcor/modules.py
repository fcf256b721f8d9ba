"""Dense modules: groups in which every pair is linked, each too weakly to pass a test of its own.

One common source among m variables gives every pair a partial correlation of about 1/m. If some
pairs had none, that model would misfit by a known amount for each. So the misfit that is left,
summed over all modules, bounds the share of their pairs that are not direct.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr

from unbraid.pcor.null import deviance
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.tiles import Pairs, joined, listed_products

SMALLEST, LARGEST = 5, 40
_MISFIT_LEVEL = 0.01
_LEAST_GAIN_OVER_HUB = 16.0
_LARGEST_ERROR = 0.75
_MOST_LEAD = 3.0
_PAIRS_AT_ONCE = 4096


class Modules(NamedTuple):
    """The pairs within dense modules, with their fitted partial correlations, and their rate."""

    pairs: Pairs
    false_discovery_rate: float


class _Fits(NamedTuple):
    """For modules of one size: the estimated share of absent links, and the misfit if all were."""

    pairs: Pairs
    absent_share: Floats
    full_misfit: Floats
    size: int


def dense_modules(units: Floats, shortlists: Integers, freedom: int) -> Modules | None:
    """Find groups that one source explains, in variables already freed of hidden factors."""
    groups = [
        group
        for group in _tight_groups(units, shortlists, freedom)
        if SMALLEST <= len(group) <= min(LARGEST, freedom // 3, len(units) // 2)
    ]
    fits = [
        _fit(units, np.array([group for group in groups if len(group) == size]), freedom)
        for size in sorted(set(map(len, groups)))
    ]
    if not any(len(fit.absent_share) for fit in fits):
        return None
    return Modules(joined([fit.pairs for fit in fits]), _pooled_rate(fits))


def _tight_groups(units: Floats, shortlists: Integers, freedom: int) -> list[Integers]:
    """Group the correlated variables that share at least half of their correlated partners."""
    p, width = shortlists.shape
    own = np.arange(p)[:, None]
    r = listed_products(units, shortlists)
    is_clear = deviance(np.minimum(r**2, 0.999), freedom - 1) > chdtri(1, min(1 / p, 0.01))
    is_clear &= shortlists != own
    degree = is_clear.sum(axis=1)
    is_clear &= (degree >= SMALLEST - 1)[:, None] & (degree >= SMALLEST - 1)[shortlists]
    first, second = np.nonzero(is_clear)[0], shortlists[is_clear]
    partners = np.sort(np.where(is_clear, shortlists, -1), axis=1)[:, width - degree.max() :]
    is_tight = 2 * _shared(partners, first, second) + 2 >= np.maximum(degree[first], degree[second])
    labels = _components(p, first[is_tight], second[is_tight])
    by_label = np.argsort(labels, kind="stable")
    by_label = by_label[
        np.isin(np.bincount(labels), range(SMALLEST, LARGEST + 1))[labels[by_label]]
    ]
    groups = np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)
    return [
        group for group in groups if len(group) and not _has_outside_hub(units, group, partners)
    ]


def _shared(partners: Integers, first: Integers, second: Integers) -> Integers:
    """Count the partners that the two of each pair have in common; -1 is nobody."""
    counts = np.empty(len(first), np.intp)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        both = np.sort(np.hstack([partners[first[part]], partners[second[part]]]), axis=1)
        counts[part] = np.sum((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0), axis=1)
    return counts


def _components(p: int, first: Integers, second: Integers) -> Integers:
    """Label each variable with the lowest that it is connected to."""
    labels = np.arange(p)
    while np.any(labels[first] != labels[second]):
        lower = np.minimum(labels[first], labels[second])
        np.minimum.at(labels, np.r_[labels[first], labels[second]], np.r_[lower, lower])
        labels = labels[labels]
    return labels


def _has_outside_hub(units: Floats, group: Integers, partners: Integers) -> bool:
    """Tell whether another variable follows the members more closely than they do each other."""
    others = list(set(partners[group].ravel().tolist()) - {-1, *group.tolist()})
    inside = (np.abs(units[group] @ units[group].T).sum(axis=1) - 1) / (len(group) - 1)
    return bool(np.any(np.abs(units[others] @ units[group].T).mean(axis=1) > inside.mean()))


def _fit(units: Floats, groups: Integers, freedom: int) -> _Fits:
    """Fit one source to each group, and keep those that it fits better than any hub does."""
    m = groups.shape[1]
    rows = units[groups]
    correlations = (rows @ rows.mT + 1e-6 * np.eye(m)) / (1 + 1e-6)
    loadings, one_source = _one_source(correlations)
    saturated = np.linalg.slogdet(correlations)[1]
    one_hub = np.log1p(np.eye(m) - correlations**2 + 1e-12).sum(axis=2).min(axis=1)
    # Bartlett's correction brings the mean of the likelihood ratio to its degrees of freedom.
    samples, spare = freedom - (2 * m + 5) / 6 - 2 / 3, m * (m - 3) / 2
    misfit = samples * (one_source - saturated)
    precisions = loadings**2 / (1 - loadings**2)
    shares = precisions / (1 + precisions.sum(axis=1, keepdims=True))
    full_misfit = spare * samples * np.exp(2 * np.log(shares + 1e-12).mean(axis=1))
    # A member that follows the source far more closely than any other is a hub, seen with noise.
    runner_up, best = np.sort(precisions, axis=1)[:, -2:].T
    kept = (
        (misfit < chdtri(spare, _MISFIT_LEVEL))
        & (samples * (one_hub - one_source) > _LEAST_GAIN_OVER_HUB)
        & (best < _MOST_LEAD * runner_up)
        & (np.sqrt(2 * spare) < _LARGEST_ERROR * full_misfit)
    )
    roots = (np.sign(loadings) * np.sqrt(shares / (1 - shares)))[kept]
    i, j = np.triu_indices(m, 1)
    columns = groups[kept][:, i], groups[kept][:, j], roots[:, i] * roots[:, j]
    absent_share = (misfit[kept] - spare) / full_misfit[kept]
    return _Fits(Pairs(*map(np.ravel, columns)), absent_share, full_misfit[kept], m)


def _one_source(correlations: Floats) -> tuple[Floats, Floats]:
    """Return the loadings of one-factor models, fitted by EM, and their deviance for one sample."""
    m = correlations.shape[1]
    loadings = 0.7 * np.sign(correlations[:, 0])
    for _ in range(60):
        unique = 1 - loadings**2
        total = 1 + np.sum(loadings**2 / unique, axis=1, keepdims=True)
        weights = loadings / unique / total
        with_score = (correlations @ weights[:, :, None])[:, :, 0]
        explained = np.vecdot(weights, with_score)[:, None]
        loadings = np.clip(with_score / np.sqrt(1 / total + explained), -0.999, 0.999)
    per_sample = np.sum(np.log(unique) + 1 / unique, axis=1, keepdims=True) - m
    return loadings, (per_sample + np.log(total) - total * explained)[:, 0]


def _pooled_rate(fits: list[_Fits]) -> float:
    """Return the worst expected false share of a rule that accepts misfits up to the one seen."""
    size = np.concatenate([np.full(len(fit.absent_share), fit.size) for fit in fits])
    weight = size * (size - 1) / np.sum(size * (size - 1))
    full = np.concatenate([fit.full_misfit for fit in fits])
    seen = weight @ np.concatenate([fit.absent_share for fit in fits])
    true_share = np.geomspace(1e-4, 1, 500)
    variance = (size * (size - 3) / full**2 + 4 * true_share[:, None] / full) @ weight**2
    worst = np.max(true_share * ndtr((seen - true_share) / np.sqrt(variance)))
    # A lucky fit of one or two small modules would keep the mean rate, but ruin a single network.
    return float(min(1, max(worst, np.sqrt(variance[0]) / 4)))
