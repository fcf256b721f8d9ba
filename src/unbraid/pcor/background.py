"""What the rest of the table does to a variable: hidden factors, and many small effects."""

from functools import partial

import numpy as np

from unbraid.pcor.regression import (
    SHORTLIST,
    Design,
    Factors,
    Fits,
    gather,
    padding_last,
    with_themselves,
)
from unbraid.runtime.arrays import Floats, Integers, Singles
from unbraid.runtime.pool import Pool
from unbraid.stats.standardise import normalise
from unbraid.stats.tiles import bands, pair_products

VARIANCES = np.r_[0, np.geomspace(0.03, 300, 9)]
"""Those of a random effect that are compared. A ridge is in units of samples over variables."""
FIRMNESS = 10.0
"""A factor's prior variance, for a variable whose z² on the factors have an excess of 1."""
MOST_OF_A_TREE = 4.0
"""The most that a component of a tight chain stands out, given the partners."""
_PRODUCTS_AT_ONCE = 1 << 17


def principal_axes(normalised: Floats) -> tuple[Floats, Floats]:
    """Return the variables' coordinates on the principal axes, and the eigenvalues, rising."""
    is_wide = normalised.shape[0] > normalised.shape[1]
    values, vectors = np.linalg.eigh(
        normalised.T @ normalised if is_wide else normalised @ normalised.T
    )
    values = values.clip(min=0)
    return (normalised @ vectors if is_wide else vectors * np.sqrt(values)), values


def hidden_factors(
    rows: Floats, eigenvalues: Floats, partner: Integers, df: int, inflation: float
) -> Factors:
    """Return the components that stand out from noise even given each variable's closest partner.

    A hub makes a large component too, but that tells nothing about a leaf once the hub is known.
    A factor's prior variance grows from 0 with its excess over noise, so none enters with a jump.
    """
    p = len(rows)
    noise = (1 + np.sqrt(p * inflation / df)) ** 2  # Marchenko and Pastur
    leading = np.flatnonzero(eigenvalues > noise)[::-1][: min(SHORTLIST, df // 10, (p - 1) // 2)]
    r = pair_products(rows, np.arange(p), partner)[:, None]
    own = rows[:, leading]
    left = (own - r * own[partner]) / np.sqrt(np.maximum(1 - r**2, 1e-6))
    # Components of like size mix hubs with factors, and this turn parts them again.
    squares, turn = np.linalg.eigh(left.T @ left)
    unknown = np.maximum(np.mean(1 - (own[partner] @ turn) ** 2, axis=0), 1e-6)
    # A tree of links alone makes a sum of up to 1, or less if the partners tell nearly all.
    excess = 1 + squares / unknown - np.minimum(1 / unknown, MOST_OF_A_TREE) - noise
    kept = excess > 0
    variances = FIRMNESS * np.minimum(df * excess[kept] / p, 1)
    weights = own / eigenvalues[leading] @ turn[:, kept]
    return Factors(weights[:, ::-1], np.tile(1 / variances[::-1], (p, 1)))


def factors_as_needed(design: Design, pool: Pool) -> Factors:
    """Scale each variable's prior by what the factors add to its first two neighbours.

    That excess is squared, so that the factors are nearly fixed effects or nearly absent.
    """
    closest = design.without_hidden_factors().choose_neighbours(pool).neighbours[:, :2]
    fits, factors = design.regress_on(closest, pool), design.factors
    squares = fits.factor_coefficients[:, factors.is_hidden] ** 2
    squares *= design.df / design.inflation / fits.residual_variance[:, None]
    logs = -np.sum(np.log1p(VARIANCES) + squares[:, :, None] / (1 + VARIANCES), axis=1) / 2
    excess = _likely_variances(logs)[:, None]
    return factors._replace(precisions=factors.precisions / np.maximum(excess**2, 1e-6))


def refitted(design: Design, fits: Fits, shift: Floats | None, pool: Pool) -> Factors:
    """Weight each variable in each factor by its coefficient over its residual variance.

    That is right since the precision matrix is a sparse one less WWᵀ.
    """
    # Selection finds few of a hub's leaves, and would let the factors stand in for the rest.
    fits = design.regress_on(mutual_neighbours(fits, design.df), pool)
    weights = fits.factor_coefficients / np.maximum(fits.residual_variance[:, None], 0.01)
    # Only missing links identify a factor. With half of all pairs linked, its fit is noise.
    density = np.count_nonzero(fits.coefficients) / (len(weights) * (len(weights) - 1))
    certainty = float(1 - min(2 * density, 1) ** 2)
    if shift is not None:
        weights[:, 0] = shift + certainty * (weights[:, 0] - shift)
    weights /= np.linalg.norm(weights.T @ design.rows.get(), axis=1) + 1e-12
    # Beside the shift the hidden factors stay as they are, or they would take over its part.
    is_kept = design.factors.is_hidden & ~design.factors.is_hidden[0]
    weights = np.where(is_kept, design.factors.weights, weights)
    return Factors(weights, design.factors.precisions, certainty)


def without_factors(rows: Floats, weights: Floats) -> Floats:
    """Return what the factors' scores leave of each variable, at length 1."""
    if not weights.size:
        return rows
    basis = np.linalg.qr(rows.T @ weights)[0]
    rest: Floats = (rows @ basis) @ -basis.T
    rest += rows
    normalise(rest.T)
    return rest


def residuals(rows: Floats, weights: Floats, fits: Fits) -> Singles:
    """Return what the neighbours and the factors leave of each row, at length 1."""
    left = np.empty(rows.shape, np.float32)
    scores = weights.T @ rows
    for band in bands(len(rows), max(1, _PRODUCTS_AT_ONCE // rows.shape[1])):
        on_factors, coefficients = fits.factor_coefficients[band], fits.coefficients[band]
        part = rows[band] * (1 + np.vecdot(on_factors, weights[band]))[:, None]
        part -= on_factors @ scores
        for place in np.flatnonzero(coefficients.any(axis=0)):
            part -= coefficients[:, place, None] * rows[fits.neighbours[band, place]]
        normalise(part.T)
        left[band.start : band.stop] = part
    return left


def mutual_neighbours(fits: Fits, df: int) -> Integers:
    """List for each variable those that it chose, then those that chose it; padded with itself."""
    p = len(fits.neighbours)
    chooser, place = np.nonzero(fits.coefficients)
    chosen = fits.neighbours[chooser, place]
    keys, first = np.unique(np.r_[chooser * p + chosen, chosen * p + chooser], return_index=True)
    owner, other = np.divmod(keys[np.lexsort((first, keys // p))], p)
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    lists = np.arange(p)[:, None].repeat(place.max(initial=0) + 1, axis=1)
    lists[owner, place] = other
    return _first_affordable(lists, df)


def _first_affordable(lists: Integers, df: int) -> Integers:
    """Cut the lists so that a refit on all of one spends about a quarter of `df`."""
    return lists[:, : df // 4 + 1]


def estimate_ridges(design: Design, fits: Fits, pool: Pool) -> Floats:
    """Return each variable's ridge: its posterior mean under REML.

    The hidden factors are left out. They were fitted to this same variable, and the background
    could use that to give it away.
    """
    p = len(design.ridge)
    design = design.without_hidden_factors()
    ridges, own = VARIANCES * design.df / p, design.copies[:, :1]
    # Near copies are held fixed here, or they would pass for a strong background.
    given = padding_last(np.hstack([design.copies[:, 1:], fits.neighbours]))
    given = _first_affordable(given, design.df)
    members, counts = with_themselves(given), np.count_nonzero(given != own, axis=1)
    pieces = [
        alike[band, : count + 1]
        for count in np.unique(counts)
        for alike in [members[counts == count]]
        for band in bands(len(alike))
    ]
    compare = partial(_log_likelihoods, design, design.scores(), ridges)
    logs = np.empty((p, len(ridges)))
    logs[np.argsort(counts, kind="stable")] = np.vstack(
        list(pool.map(compare, pieces, "Fitting the background"))
    )
    return _likely_variances(logs / design.inflation) * design.df / p


def _likely_variances(logs: Floats) -> Floats:
    """Return each variable's posterior mean among `VARIANCES`, from their log likelihoods.

    The prior is the one under which all the variables are most likely, found by EM.
    """
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-300
    prior, steps = np.ones(len(VARIANCES)), np.arange(len(VARIANCES))
    for _ in range(30):
        prior *= likelihoods.T @ (1 / (likelihoods @ prior)) / len(logs)
    mean_steps = likelihoods @ (prior * steps) / (likelihoods @ prior)
    return np.asarray(np.interp(mean_steps, steps, VARIANCES))


def _log_likelihoods(design: Design, scores: Floats, ridges: Floats, members: Integers) -> Floats:
    """Return the restricted log likelihood of each row's first member, under each ridge."""
    weights = 1 / (1 + design.eigenvalues[:, None] * ridges)
    width = members.shape[1] + len(scores)
    first, second = np.triu_indices(width)
    grams = np.empty((len(members), len(ridges), width, width))
    for band in bands(len(members), max(1, _PRODUCTS_AT_ONCE // (len(first) * len(weights)))):
        rows = gather(design, scores, members[band])
        products = (rows[:, first] * rows[:, second]).reshape(-1, len(weights)) @ weights
        part, products = grams[band.start : band.stop], products.reshape(len(band), len(first), -1)
        part[:, :, first, second] = part[:, :, second, first] = products.mT
    # Taking the variable out of the background multiplies the determinant by this.
    share = 1 - ridges * grams[:, :, 0, 0]
    grams += (ridges / share)[:, :, None, None] * grams[:, :, :1] * grams[:, :, :, :1]
    diagonal = np.einsum("brii->bri", grams)
    diagonal += design.floor * diagonal.clip(max=1) + 1e-12
    pivots = 2 * np.log(np.linalg.cholesky(grams[:, :, ::-1, ::-1]).diagonal(axis1=2, axis2=3))
    df = design.df - (members.shape[1] - 1) - len(scores)
    volume = np.log(share) - np.log(weights).sum(axis=0) + pivots[:, :, :-1].sum(axis=2)
    return np.asarray(-(volume + df * pivots[:, :, -1]) / 2)
