"""The delete-one-block jackknife. Blocks lie along the first axis of every array."""

import numpy as np

from unbraid.runtime.arrays import Floats, Integers


def block_edges(n_rows: int, n_blocks: int) -> Integers:
    """Return the n_blocks + 1 edges of contiguous blocks of nearly equal size.

    The step is taken in floating point first, as ldsc does, so that standard errors match it.
    """
    edges: Integers = np.floor(np.arange(n_blocks + 1) * (n_rows / n_blocks)).astype(np.int64)
    edges[-1] = n_rows
    return edges


def leave_one_out(block_sums: Floats) -> Floats:
    """Return, for each block, the sum over all the others."""
    return np.asarray(block_sums.sum(axis=0) - block_sums)


def covariance(delete_values: Floats) -> Floats:
    """Return the (k, k) covariance of k estimates from their (n_blocks, k) delete values."""
    n_blocks = len(delete_values)
    centred = delete_values - delete_values.mean(axis=0)
    return np.asarray((n_blocks - 1) / n_blocks * (centred.T @ centred))


def standard_error(delete_values: Floats) -> Floats:
    """Return the standard error of each estimate."""
    return np.asarray(np.sqrt((len(delete_values) - 1) * delete_values.var(axis=0)))
