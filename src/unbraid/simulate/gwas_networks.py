"""Genetic correlation matrices whose direct edges are known."""

import numpy as np

from unbraid.errors import InputError
from unbraid.runtime.arrays import Floats, Mask

SHAPES = ("tree", "chain", "hubs", "random", "null")
_TRAITS_PER_HUB = 10
_MEAN_DEGREE = 5


def draw_network(shape: str, n_traits: int, strength: float, rng: np.random.Generator) -> Floats:
    """Return a genetic correlation matrix whose inverse is sparse.

    In a chain, a tree, or a chain of hubs with nine traits around each, neighbours correlate by
    plus or minus `strength`. In a random graph of mean degree 5, `strength` is the largest
    eigenvalue of the partial correlations, for which 1 would be singular.
    """
    if shape not in SHAPES:
        raise InputError(f"no network is named {shape!r}; choose from {', '.join(SHAPES)}")
    if shape == "null" or n_traits == 1:
        return np.eye(n_traits)
    if shape == "random":
        return with_edges(rng.random((n_traits, n_traits)) * n_traits < _MEAN_DEGREE, strength, rng)
    rg = np.eye(n_traits)
    for trait in range(1, n_traits):
        last_hub = (trait - 1) // _TRAITS_PER_HUB * _TRAITS_PER_HUB
        parent = {"chain": trait - 1, "hubs": last_hub, "tree": int(rng.integers(trait))}[shape]
        link = strength * rng.choice([-1, 1], p=[0.3, 0.7])
        rg[trait, :trait] = rg[:trait, trait] = link * rg[parent, :trait]
    return rg


def with_edges(adjacent: Mask, strength: float, rng: np.random.Generator) -> Floats:
    """Return a correlation matrix whose direct edges are those above the diagonal of `adjacent`."""
    weights = np.triu(adjacent, 1) * rng.choice([-1.0, 1.0], adjacent.shape)
    weights += weights.T
    weights *= strength / max(np.linalg.eigvalsh(weights)[-1], 1)
    return _standardised_inverse(np.eye(len(weights)) - weights)


def true_partial_correlations(rg: Floats) -> Floats:
    """Return each pair's correlation given all other traits: exactly 0 where there is no edge."""
    partial = -_standardised_inverse(rg).round(9)
    np.fill_diagonal(partial, 0)
    return partial


def _standardised_inverse(matrix: Floats) -> Floats:
    inverse = np.linalg.inv(matrix)
    scale = np.sqrt(inverse.diagonal())
    return np.asarray(inverse / np.outer(scale, scale))
