"""Samples taken over time: their weights in the estimate, and their dependence in the test."""

import numpy as np

from unbraid.runtime.arrays import Floats, Integers


def time_weights(times: Floats) -> Floats:
    """Give each time half the gaps on either side of it, shared among its replicates.

    >>> time_weights(np.array([0.0, 1, 1, 4])).tolist()
    [0.125, 0.25, 0.25, 0.375]
    """
    distinct, which, replicates = np.unique(times, return_inverse=True, return_counts=True)
    if len(distinct) == 1:
        return np.full(len(times), 1 / len(times))
    gaps = np.diff(distinct, prepend=distinct[0], append=distinct[-1])
    return np.asarray(((gaps[:-1] + gaps[1:]) / (2 * np.ptp(distinct) * replicates))[which])


def whitening(times: Floats, columns: Floats) -> tuple[Floats, Integers]:
    """Return a matrix that turns samples into waves of equal power, and the edges of their bands.

    The waves are the eigenvectors of a random walk seen at these times, slowest first, then the
    contrasts between replicates. They are all but uncorrelated in any series that drifts smoothly.
    """
    n, n_waves = len(times), len(np.unique(times)) - 1
    distances = np.abs(times[:, None] - times) / np.ptp(times)
    distances -= distances.mean(axis=0)
    distances -= distances.mean(axis=1, keepdims=True)
    # The added constant puts the mean last, where it is left out.
    waves = np.linalg.eigh(distances + 1)[1][:, :-1].T
    growing = np.round(1.5 ** np.arange(np.log(n_waves) / np.log(1.5) - 0.5))
    edges = np.unique([0, *growing, n_waves, n - 1]).astype(np.intp)
    widths = np.diff(edges)
    power = np.add.reduceat(np.sum((waves @ columns) ** 2, axis=1), edges[:-1]) / widths
    return waves / np.sqrt(np.maximum(power, 1e-6 * power.max())).repeat(widths)[:, None], edges


def band_shares(waves: Floats, edges: Integers) -> Floats:
    """Return a row for each variable, such that two rows multiply to the pair's variance inflation.

    It is above 1 for two variables whose power lies in the same bands.
    """
    power = np.add.reduceat(waves**2, edges[:-1], axis=0)
    return np.asarray(power.T * np.sqrt(len(waves) / np.diff(edges)))
