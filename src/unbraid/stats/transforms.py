"""Transforms of a table of samples by variables, and the signs that a table needs one.

Missing values are NaN, and stay so.
"""

import numpy as np

from unbraid.runtime.arrays import Floats, Mask

# Ratings, genotypes and presence marks are whole numbers too, but none is above this.
_HIGHEST_RATING = 10
# Logarithms stay below this.
_HIGHEST_LOGARITHM = 50
_MANY_VARIABLES = 20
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
    """Say whether values that are not negative are counts, whole or estimated."""
    largest, part = np.nanmax(values), _inspected(values)
    # Counting leaves a variance of at least the mean, which ages and heights do not have.
    too_steady = part.var(axis=0) < part.mean(axis=0) / 2
    if largest <= _HIGHEST_RATING or not part.size or too_steady.mean() > 0.25:
        return False
    is_wide = part.shape[1] >= _MANY_VARIABLES
    if (part != part.round()).any():
        return is_wide and bool(largest > _HIGHEST_LOGARITHM) and _rise_together(part)
    # A few whole numbers that stay near their means are measurements, such as blood pressure.
    is_wild = bool(np.median(part.std(axis=0) / part.mean(axis=0)) > 0.35)
    return is_wide or is_wild or _rise_together(part)


def is_strongly_skewed(values: Floats) -> bool:
    """Say whether the typical variable has a long upper tail, as unlogged abundances do."""
    part = _inspected(values)
    if not part.size or (part == part.round()).all():
        return False
    scores = (part - part.mean(axis=0)) / part.std(axis=0)
    return bool(np.median((scores * scores * scores).mean(axis=0)) > 1.5)


def _inspected(values: Floats) -> Floats:
    """Return enough variables to judge by, chosen whatever their order: those with most weight."""
    totals = np.nansum(values, axis=0)
    part = np.nan_to_num(values[:, np.argsort(-totals)[:_VARIABLES_TO_INSPECT]])
    varying: Floats = part[:, np.ptp(part, axis=0) > 0]
    return varying


def _rise_together(part: Floats) -> bool:
    """Say whether the variables follow one factor that differs widely, as library size does."""
    relative = part / part.mean(axis=0) - 1
    depth = relative.mean(axis=1)
    if depth.std() < 0.15:
        return False
    correlations = depth @ relative / (np.linalg.norm(depth) * np.linalg.norm(relative, axis=0))
    return bool(np.median(correlations) > max(0.25, 2 / np.sqrt(part.shape[1])))
