"""Transforms of a table of samples by variables, and the signs that a table needs one.

Missing values are NaN, and stay so.
"""

import numpy as np

from unbraid.runtime.arrays import Floats, Mask
from unbraid.stats.standardise import unit_columns

# Ratings, genotypes and presence marks are whole numbers too, but none is above this.
_HIGHEST_RATING = 10
# Logarithms stay below this.
_HIGHEST_LOGARITHM = 50
_TIES = 4
_HIGHEST_CHANCE_TIE = 40
_MANY_SAMPLES = 20
_MANY_VARIABLES = 20
_VERY_MANY_VARIABLES = 200
_VARIABLES_TO_INSPECT = 2000


def log2(values: Floats) -> Floats:
    """Return log2(x + 1)."""
    shifted = values + 1
    return np.log2(shifted, out=shifted)


def log_counts_per_million(values: Floats) -> Floats:
    """Return log2(x + 1) after scaling each sample to a total of a million."""
    return log2(values * (1e6 / np.nansum(values, axis=1, keepdims=True)))


def centred_log_ratio(values: Floats, pseudocount: float) -> Floats:
    """Return log(x + pseudocount) less its mean in each sample.

    >>> centred_log_ratio(np.array([[0.0, 3.0]]), 1).round(3).tolist()
    [[-0.693, 0.693]]
    """
    logs = values + pseudocount
    np.log(logs, out=logs)
    logs -= logs.mean(axis=1, keepdims=True, where=~np.isnan(logs))
    return logs


def default_pseudocount(values: Floats) -> float:
    """Return 0 if no value is 0; else 1, or the smallest share where 1 would swamp the values."""
    if not (values == 0).any():
        return 0.0
    are_shares = np.nansum(values, axis=1).max() < 101
    return float(values.min(where=values > 0, initial=1)) if are_shares else 1.0


def zeros_follow_depth(is_zero: Mask, depths: Floats) -> bool:
    """Say whether zeros are common, library sizes differ, and there are samples to spare."""
    return bool(is_zero.mean() > 0.02 and np.log(depths).std() > 0.1 and len(depths) >= 12)


def depth_covariates(depths: Floats) -> Floats:
    """Return log library size and its square, since a rare variable does not follow a line."""
    logs = np.log(depths) - np.log(depths).mean()
    return np.column_stack([logs, logs**2])


def looks_like_counts(values: Floats) -> bool:
    """Say whether values that are not negative are counts, whole or estimated.

    Ages, scores and genotypes are whole too, but have a ceiling, or neither follow a library size
    nor are spread as abundances are.
    """
    largest, part = np.nanmax(values), _inspected(values)
    # Counting leaves a variance of at least the mean, which ages and heights do not have.
    too_steady = _variation(part) ** 2 * part.mean(axis=0) < 0.5
    if largest <= _HIGHEST_RATING or part.shape[1] < 2 or too_steady.mean() > 0.25:
        return False
    if _share_a_ceiling(part):
        return False
    if (part != part.round()).any():
        is_wide = part.shape[1] >= _MANY_VARIABLES
        return is_wide and bool(largest > _HIGHEST_LOGARITHM) and _follow_depth(part)
    return _follow_depth(part) or _are_abundances(part)


def is_strongly_skewed(values: Floats) -> bool:
    """Say whether the typical variable has a long upper tail, as unlogged abundances do."""
    part = _inspected(values)
    if not part.size or (part == part.round()).all():
        return False
    return bool(np.median(_skewness(part)) > 1.5)


def _inspected(values: Floats) -> Floats:
    """Return enough variables to judge by, largest first, with each gap filled by a usual value."""
    part = values[:, np.argsort(-np.nansum(values, axis=0))[:_VARIABLES_TO_INSPECT]]
    part = part[:, np.fmin.reduce(part) < np.fmax.reduce(part)]
    if (gaps := np.isnan(part)).any():
        return np.where(gaps, np.nanquantile(part, 0.5, axis=0, method="lower"), part)
    return part


def _variation(part: Floats) -> Floats:
    """Return each variable's standard deviation over its mean."""
    return np.asarray((part / part.mean(axis=0)).std(axis=0))


def _skewness(part: Floats) -> Floats:
    scores = unit_columns(part) * np.sqrt(len(part))
    return np.asarray((scores * scores * scores).mean(axis=0))


def _share_a_ceiling(part: Floats) -> bool:
    """Say whether several variables stop at the highest value, or most at one, as ratings do."""
    part = part[:, :_MANY_VARIABLES]
    tops, n_tied = np.unique(highest := part.max(axis=0), return_counts=True)
    is_shared = (n_tied >= _TIES) & ((tops == tops[-1]) | (2 * n_tied >= len(highest)))
    # Low counts have the same highest value by chance, but do not pile up at it.
    return any(
        top > _HIGHEST_CHANCE_TIE or (part[:, highest == top] == top).sum(axis=0).mean() >= 2
        for top in tops[is_shared]
    )


def _are_symmetric(part: Floats) -> bool:
    """Say whether enough samples show a lack of the skew of counts, which is sd / mean or more."""
    if len(part) < _MANY_SAMPLES or not (totals := part.sum(axis=1, keepdims=True)).all():
        return False
    shares = part / totals
    highest = _skewness(shares).mean() + 2 * np.sqrt(6 / part.size)
    return bool(highest < 0.7 * np.median(_variation(shares)))


def _are_abundances(part: Floats) -> bool:
    """Say whether the variables span orders of magnitude: each one, or very many between them."""
    if (part[:, :_MANY_VARIABLES].max(axis=0) <= _HIGHEST_RATING).mean() > 0.25:
        return False
    if part.shape[1] >= _VERY_MANY_VARIABLES and np.log(part.mean(axis=0)).std() > 0.5:
        return not _are_symmetric(part)
    return bool(np.quantile(_variation(part), 0.25) > 0.75)


def _follow_depth(part: Floats) -> bool:
    """Say whether one factor multiplies every variable, as library size does."""
    relative = part / part.mean(axis=0)
    depth = relative.mean(axis=1)
    least_spread = 0.1 if part.shape[1] >= _MANY_VARIABLES else 0.18
    if depth.std() < least_spread or _agreement(np.log1p(part)) < 0.25:
        return False
    if depth.std() > 0.45:
        return True
    # Ability adds the same to every test score. Depth multiplies, so it widens the scatter too.
    order, scatter = np.argsort(depth), relative.var(axis=1)
    shallow, deep = order[: len(order) // 2], order[-(len(order) // 2) :]
    growth = depth[deep].mean() / depth[shallow].mean()
    return bool(scatter[deep].mean() > scatter[shallow].mean() * np.sqrt(growth))


def _agreement(part: Floats) -> float:
    """Return the typical correlation of a variable with the sum of the others."""
    own = unit_columns(part)
    others = own.sum(axis=1, keepdims=True) - own
    lengths = np.linalg.norm(others, axis=0).clip(1e-9)
    return float(np.median((own * others).sum(axis=0) / lengths))
