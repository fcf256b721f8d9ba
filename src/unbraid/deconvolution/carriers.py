"""The nodes through which the strongest indirect paths of a pair run."""

from functools import partial

import numpy as np

from unbraid.deconvolution import kernels
from unbraid.deconvolution.paths import PathFinder, Paths
from unbraid.network.edges import EdgeList
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import SharedArray

MOST_CARRIERS = 5


def find_carriers(finder: PathFinder, edges: EdgeList, direct: Floats, wanted: Mask) -> Integers:
    """Return a row of nodes for each wanted pair, strongest path first, padded with -1."""
    if not wanted.any():
        return np.empty((0, MOST_CARRIERS), np.int32)
    halves, positive = finder.evidence.only(wanted), direct > 0
    digest = partial(_strongest, finder.pool.share(direct[positive]))
    # A first step begins at the near node, so its other end is the carrier.
    end_sums = (edges.source + edges.target)[positive].astype(np.int32)
    near = (halves.near >> 1).astype(np.int32)
    shape, done = (len(near), MOST_CARRIERS), 0
    nodes, strengths = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for steps, best in finder.map(digest, halves, finder.evidence.only(positive), "Tracing paths"):
        rows = slice(done, done := done + len(steps))
        nodes[rows], strengths[rows] = end_sums.take(steps) - near[rows, None], best
    carriers = np.full((len(halves.ids) // 2, MOST_CARRIERS), -1, np.int32)
    kernels.merge_halves(halves.rows, nodes, strengths, carriers)
    return carriers


def _strongest(direct: SharedArray, paths: Paths) -> tuple[Integers, Floats]:
    shape = len(paths[0]) - 1, MOST_CARRIERS
    steps, strengths = np.zeros(shape, np.int32), np.zeros(shape)
    kernels.strongest_paths(paths, direct.get(), steps, strengths)
    return steps, strengths
