"""Gaussian graphical models with a known network, and samples from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from unbraid.runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class GaussianGraph:
    """A precision matrix, whose non-zero cells off the diagonal are the direct links."""

    precision: Floats

    def edges(self) -> tuple[Integers, Integers]:
        """Return the positions i < j of the direct pairs."""
        first, second = np.nonzero(np.triu(self.precision, 1))
        return first, second

    def partial_correlation(self) -> Floats:
        """Return the true partial correlations."""
        scales = self.precision.diagonal() ** -0.5
        return np.asarray(2 * np.eye(len(scales)) - self.precision * np.outer(scales, scales))

    def sample(self, n_samples: int, rng: Generator) -> Floats:
        """Return independent samples in rows, with every variable of variance 1."""
        mixing = np.linalg.inv(np.linalg.cholesky(self.precision))
        mixing /= np.linalg.norm(mixing, axis=0)
        return np.asarray(rng.standard_normal((n_samples, len(mixing))) @ mixing)


def hub(p: int, rng: Generator) -> GaussianGraph:
    """In every ten variables a hub with six leaves, plus 15 weaker links for each 80 variables."""
    links = np.zeros((p, p))
    for centre in range(0, p - 6, 10):
        links[centre, centre + 1 : centre + 7] = -0.4
    links[_free_pairs(links, round(15 * p / 80), rng)] = 0.2
    return _lifted(links, 0.2)


def random(p: int, rng: Generator) -> GaussianGraph:
    """1.5 p links between random pairs."""
    links = np.zeros((p, p))
    pairs = _free_pairs(links, int(1.5 * p), rng)
    links[pairs] = _signed(len(pairs[0]), rng)
    links += links.T
    return GaussianGraph(links + np.diag(np.abs(links).sum(axis=1) + 0.05))


def chain(p: int, rng: Generator) -> GaussianGraph:
    """Each variable follows the last with correlation 0.7."""
    diagonal = np.r_[1, np.full(p - 2, 1 + 0.7**2), 1]
    return GaussianGraph(np.diag(diagonal) - 0.7 * (np.eye(p, k=1) + np.eye(p, k=-1)))


def band(p: int, rng: Generator) -> GaussianGraph:
    """Each variable is linked to the next three."""
    links = 0.4 * np.eye(p, k=1) + 0.2 * (np.eye(p, k=2) + np.eye(p, k=3))
    return GaussianGraph(np.eye(p) + links + links.T)


def block(p: int, rng: Generator) -> GaussianGraph:
    """Dense modules: groups of ten, in which every pair has correlation 0.5."""
    group = np.arange(p) // 10
    size = np.bincount(group)[group]
    return GaussianGraph(2 * (np.eye(p) - (group[:, None] == group) / (size + 1)))


def star(p: int, rng: Generator) -> GaussianGraph:
    """Hubs with 24 leaves, each at correlation 0.7 to its hub."""
    return _tree(np.arange(p) // 25 * 25, np.full(p, 0.7))


def null(p: int, rng: Generator) -> GaussianGraph:
    """No links."""
    return GaussianGraph(np.eye(p))


def scale_free(p: int, rng: Generator) -> GaussianGraph:
    """A tree grown by preferential attachment, with correlations of ±0.4 to 0.8 along it."""
    ends = [0]
    for newcomer in range(1, p):
        ends += [ends[rng.integers(len(ends))], newcomer]
    return _tree(np.array([0, *ends[1::2]]), 0.8 * _signed(p, rng))


def lattice(p: int, rng: Generator) -> GaussianGraph:
    """A square grid, with links of either sign."""
    width = round(p**0.5)
    links = np.eye(p, k=1) * (np.arange(p) % width > 0) + np.eye(p, k=width)
    return _lifted(links * _signed(p * p, rng).reshape(p, p), 0.3)


def cluster(p: int, rng: Generator) -> GaussianGraph:
    """Groups of twenty, within which a fifth of the pairs are linked."""
    group = np.arange(p) // 20
    linked = np.triu((group[:, None] == group) & (rng.random((p, p)) < 0.2), 1)
    return _lifted(-1.0 * linked, 0.3)


def small_world(p: int, rng: Generator) -> GaussianGraph:
    """Each variable is linked to the next two, and a tenth as many links join random pairs."""
    links = -np.eye(p, k=1) - 0.6 * np.eye(p, k=2)
    links[_free_pairs(links, p // 5, rng)] = 0.8
    return _lifted(links, 0.3)


def geometric(p: int, rng: Generator) -> GaussianGraph:
    """Points in a square, each linked to its two nearest."""
    points = rng.random(p) + 1j * rng.random(p)
    nearest = np.argsort(np.abs(points[:, None] - points), axis=1)[:, 1:3]
    linked = np.zeros((p, p), dtype=bool)
    np.put_along_axis(linked, nearest, True, axis=1)
    return _lifted(np.triu(linked | linked.T) * -rng.uniform(0.5, 1, (p, p)), 0.3)


def pathway(p: int, rng: Generator) -> GaussianGraph:
    """Each variable is driven by one or two of the ten before it, which links those two as well."""
    effects = np.eye(p)
    for child in range(1, p):
        parents = rng.integers(max(0, child - 10), child, rng.integers(1, 3))
        effects[child, parents] = 0.7 * _signed(len(parents), rng)
    return GaussianGraph(effects.T @ effects)


def uneven_block(p: int, rng: Generator) -> GaussianGraph:
    """Dense modules of 6 to 15, each at correlation 0.6 to 0.85 to their source."""
    group = np.arange(p).repeat(rng.integers(6, 16, p))[:p]
    loadings = rng.uniform(0.6, 0.85, p) * rng.choice([-1, 1], p)
    pulls = loadings / (1 - loadings**2)
    total = 1 + np.bincount(group, pulls * loadings)[group]
    shared = (group[:, None] == group) * np.outer(pulls, pulls) / total
    return GaussianGraph(np.diag(1 / (1 - loadings**2)) - shared)


def patchy_block(p: int, rng: Generator) -> GaussianGraph:
    """Groups of ten that look like dense modules, but lack three in ten of their links."""
    group = np.arange(p) // 10
    links = np.triu((group[:, None] == group) & (rng.random((p, p)) < 0.7), 1) * -1.0
    links += links.T
    return GaussianGraph(links + np.diag(1 - links.sum(axis=1)))


FAMILIES: dict[str, Callable[[int, Generator], GaussianGraph]] = {
    family.__name__: family
    for family in (
        *(null, hub, random, chain, band, block, star),
        *(scale_free, lattice, cluster, small_world, geometric),
        *(pathway, uneven_block, patchy_block),
    )
}


def _signed(count: int, rng: Generator) -> Floats:
    return np.asarray(rng.uniform(0.5, 1, count) * rng.choice([-1, 1], count))


def _free_pairs(links: Floats, count: int, rng: Generator) -> tuple[Integers, Integers]:
    free = np.flatnonzero(np.triu(links == 0, 1))
    return np.divmod(rng.choice(free, min(count, len(free)), replace=False), len(links))


def _lifted(upper: Floats, margin: float) -> GaussianGraph:
    """Mirror the links, and raise the diagonal until the smallest eigenvalue is `margin`."""
    links = upper + upper.T
    return GaussianGraph(links + (margin - np.linalg.eigvalsh(links)[0]) * np.eye(len(links)))


def _tree(parent: Integers, correlation: Floats) -> GaussianGraph:
    """Return the model in which each variable follows its parent. A root is its own parent."""
    children = np.flatnonzero(parent != np.arange(len(parent)))
    effects = np.eye(len(parent))
    effects[children, parent[children]] = -correlation[children]
    effects[children] /= np.sqrt(1 - correlation[children, None] ** 2)
    return GaussianGraph(effects.T @ effects)
