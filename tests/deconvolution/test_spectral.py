import gzip
import json

import numpy as np
import pytest

from unbraid import InputError, deconvolve
from unbraid.deconvolution import spectral


def correlations(n_nodes, seed=0):
    rng = np.random.default_rng(seed)
    return abs(
        np.corrcoef(
            rng.normal(size=(n_nodes, 5)) @ rng.normal(size=(5, 60))
            + rng.normal(size=(n_nodes, 60))
        )
    )


def rescaled(matrix):
    return (matrix - matrix.min()) / np.ptp(matrix)


def test_stored_results(data):
    path = data / "association" / "expected" / "nd_gs" / "cases.json.gz"
    for name, case in json.loads(gzip.decompress(path.read_bytes())).items():
        matrix = np.array(case["input"])
        for run in case["runs"]:
            if run["method"] == "gs":
                found = spectral.silencing(matrix)
            elif run["method"] == "nd":
                options = {"beta": run["beta"], "alpha": run["alpha"], "stack": not run["control"]}
                found = spectral.square_deconvolution(matrix, **options)
            else:
                found = spectral.regulatory_deconvolution(
                    matrix, beta=run["beta"], alpha=run["alpha"]
                )
            tolerance = 0.01 if run.get("randomly_perturbed") else 1e-12
            np.testing.assert_allclose(found, run["output"], atol=tolerance, rtol=0, err_msg=name)


def test_deconvolution_maps_each_eigenvalue():
    matrix = correlations(12) - np.eye(12)
    values, vectors = np.linalg.eigh(matrix)
    gamma = max(values[-1] * 0.1 / 0.9, -values[0] * 1.9 / 0.9)
    expected = rescaled(vectors * (values / (gamma + values)) @ vectors.T)
    found = spectral.square_deconvolution(matrix, beta=0.9, stack=False)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_regulatory_silencing_is_square_silencing_of_the_padded_matrix():
    matrix = correlations(15)[:6]
    observed = np.vstack([matrix, np.eye(15)[6:]]) - np.eye(15)
    while True:
        whole = observed + np.eye(15)
        silenced = (observed + np.diag(np.diag(observed @ whole))) @ np.linalg.inv(whole)
        radius = abs(np.linalg.eigvals(silenced)).max()
        if 0.5 < radius < 0.9:
            break
        observed *= np.sqrt(0.7 / radius)
    np.fill_diagonal(silenced, 0)
    np.testing.assert_allclose(spectral.silencing(matrix), rescaled(silenced[:6]), atol=1e-12)


def test_iterating_for_the_radius_changes_nothing(monkeypatch):
    matrix = correlations(210)
    iterated = spectral.silencing(matrix)
    monkeypatch.setattr(spectral, "_ITERATE_FROM", 1000)
    np.testing.assert_allclose(iterated, spectral.silencing(matrix), atol=1e-10)


@pytest.mark.parametrize("method", ["nd", "gs", "ensemble"])
def test_a_node_and_its_copy_do_not_break_the_inversion(method):
    copied = [0, 0, *range(1, 10)]
    best = deconvolve(correlations(10)[copied][:, copied], method=method).edges.row(0)
    assert best[:2] == ("1", "2")


def test_silencing_needs_a_path():
    with pytest.raises(InputError, match="two regulators"):
        spectral.silencing(np.array([[1, 0, 0.5], [0, 1, 0.4]]))
