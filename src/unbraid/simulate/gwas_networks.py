"""Genetic correlation matrices whose direct edges are known."""

from collections.abc import Sequence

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


def opposing_paths(n_traits: int, rng: np.random.Generator) -> Floats:
    """Return triangles in which the path through the third trait cancels or reverses an edge."""
    rg = np.eye(n_traits)
    for start in range(0, n_traits - 2, 3):
        (a, b), own = rng.uniform(0.45, 0.65, 2), rng.choice([0, 0.1])
        rg[start : start + 3, start : start + 3] = [[1, own, a], [own, 1, b], [a, b, 1]]
    return rg


def with_factors(
    sizes: Sequence[int],
    extra_edges: bool,
    rng: np.random.Generator,
    loading_range: tuple[float, float] = (0.6, 0.85),
    factor_rg: float = 0.4,
) -> tuple[Floats, Floats]:
    """Return a correlation matrix, and the partial correlations that are left given its factors.

    The factors have `sizes` members. Two more traits form a chain from the third member. Extra
    edges join the first two members, and the fourth to the last.
    """
    n_members, factor = sum(sizes), np.repeat(np.arange(len(sizes)), sizes)
    loadings = rng.uniform(*loading_range, n_members) * rng.choice([-1, 1], n_members, p=[0.2, 0.8])
    own = np.eye(n_members)
    if extra_edges:
        own[[0, 1, 3, -1], [1, 0, -1, 3]] = np.repeat([0.4, rng.choice([-0.4, 0.4])], 2)
    own *= np.sqrt(np.outer(1 - loadings**2, 1 - loadings**2))
    shared = np.outer(loadings, loadings) * np.where(factor[:, None] == factor, 1, factor_rg)
    rg, given_factors = np.pad(shared + own, (0, 2)), np.pad(own, (0, 2))
    for matrix in (rg, given_factors):
        for trait, parent in (n_members, 2), (n_members + 1, n_members):
            matrix[trait] = matrix[:, trait] = 0.6 * matrix[parent]
            matrix[trait, trait] = 0.6**2 * matrix[parent, parent] + 1 - 0.6**2
    return rg, true_partial_correlations(given_factors)


def true_partial_correlations(rg: Floats) -> Floats:
    """Return each pair's correlation given all other traits: exactly 0 where there is no edge."""
    partial = -_standardised_inverse(rg).round(9)
    np.fill_diagonal(partial, 0)
    return partial


def _standardised_inverse(matrix: Floats) -> Floats:
    inverse = np.linalg.inv(matrix)
    scale = np.sqrt(inverse.diagonal())
    return np.asarray(inverse / np.outer(scale, scale))
