"""Average linkage, which proposes the groups that may share a factor."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from unbraid.runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Cluster:
    traits: Integers
    parts: tuple["Cluster", ...] = ()


def average_linkage(similarity: Floats, least: float) -> list[Cluster]:
    """Return the trees that form while the mean similarity of two clusters is at least `least`.

    Trees, and the two parts of each, come in the order of their first traits.
    """
    n, highest = len(similarity), similarity.max(initial=0)
    distances = highest - similarity[np.triu_indices(n, 1)]
    trees = {trait: Cluster(np.array([trait])) for trait in range(n)}
    for step, (first, second, distance, _) in enumerate(_merges(distances)):
        if distance > highest - least:
            break
        a, b = _in_order([trees.pop(int(first)), trees.pop(int(second))])
        trees[n + step] = Cluster(np.sort(np.r_[a.traits, b.traits]), (a, b))
    return _in_order(trees.values())


def _merges(distances: Floats) -> list[list[float]]:
    if len(distances) < 2:  # A run with one pair need not wait for the import.
        return [[0, 1, distance, 2] for distance in distances.tolist()]
    from scipy.cluster.hierarchy import linkage

    return list(linkage(distances, "average").tolist())


def _in_order(clusters: Iterable[Cluster]) -> list[Cluster]:
    return sorted(clusters, key=lambda cluster: int(cluster.traits[0]))
