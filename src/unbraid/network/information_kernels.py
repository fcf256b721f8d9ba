"""The inner loop of mutual information."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.kernel import kernel


@kernel
def sum_joint_terms(
    rows: NDArray[np.uint8], indicators: NDArray[Any], terms: NDArray[np.int64], n_bins: int
) -> NDArray[np.int64]:
    """Return, for each row and column, the sum of `terms[count]` over their joint histogram.

    `rows` is (variables, samples) of bins. `indicators` is (samples, n_bins * columns), 1 where a
    column is in a bin, so adding a sample's line counts it for every column in a few vector steps.
    """
    n_samples, width = indicators.shape
    n_columns = width // n_bins
    sums = np.zeros((len(rows), n_columns), np.int64)
    counts = np.empty((n_bins, width), indicators.dtype)
    for row in range(len(rows)):
        counts[:] = 0
        for sample in range(n_samples):
            tally, line = counts[rows[row, sample]], indicators[sample]
            for cell in range(width):
                tally[cell] += line[cell]
        total = sums[row]
        for cells in counts.reshape(n_bins * n_bins, n_columns):
            for column in range(n_columns):
                total[column] += terms[cells[column]]
    return sums
