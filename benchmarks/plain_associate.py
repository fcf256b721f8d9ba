"""What one would write with numpy and pandas in place of `unbraid associate`.

Usage: plain_associate.py TABLE MEASURE K
"""

import sys

import numpy as np
import pandas as pd


def mutual_information(table: pd.DataFrame) -> np.ndarray:
    n_samples, n_variables = table.shape
    n_bins = round(n_samples ** (1 / 3))
    bins = ((table.rank().to_numpy() - 0.5) * n_bins / n_samples).astype(int)
    indicators = [(bins == k).astype(np.float32) for k in range(n_bins)]
    shares = np.arange(n_samples + 1) / n_samples
    terms = shares * np.log(shares.clip(1e-300))
    matrix = np.zeros((n_variables, n_variables))
    for left in indicators:
        for right in indicators:
            matrix += terms[(left.T @ right).astype(np.intp)]
    entropy = -matrix.diagonal()
    return matrix + entropy + entropy[:, None]


def association(table: pd.DataFrame, measure: str) -> np.ndarray:
    if measure in ("pearson", "spearman"):
        return np.corrcoef((table.rank() if measure == "spearman" else table).to_numpy().T)
    matrix = mutual_information(table)
    if measure == "mi":
        return matrix
    np.fill_diagonal(matrix, np.nan)
    z = ((matrix - np.nanmean(matrix, axis=0)) / np.nanstd(matrix, axis=0)).clip(0)
    return np.hypot(z, z.T)


def main(path: str, measure: str, k: str) -> None:
    table = pd.read_csv(path, sep="\t", index_col=0)
    first, second = np.triu_indices(table.shape[1], 1)
    weights = association(table, measure)[first, second]
    best = np.argpartition(-np.abs(weights), int(k) - 1)[: int(k)]
    best = best[np.argsort(-np.abs(weights[best]))]
    names = table.columns.to_numpy()
    edges = {"source": names[first[best]], "target": names[second[best]], "weight": weights[best]}
    pd.DataFrame(edges).to_csv("edges.tsv", sep="\t", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
