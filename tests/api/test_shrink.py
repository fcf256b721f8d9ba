import json

import numpy as np
import polars as pl
import pytest

import unbraid


def test_the_estimate_keeps_the_names_and_agrees_with_the_network():
    x = np.random.default_rng(0).standard_normal((12, 4)).cumsum(axis=1)
    table = pl.DataFrame(x, schema=list("abcd"))
    estimate, edges = (
        unbraid.shrink(table),
        unbraid.partial_correlation(table, all_pairs=True).edges,
    )
    matrix, place = estimate.partial_correlation(), estimate.names.index
    for source, target, pcor in edges.select("source", "target", "pcor").rows():
        assert matrix[place(source), place(target)] == pytest.approx(pcor)
    assert "4 variables" in repr(estimate)


def test_a_matrix_that_cannot_fit_is_refused(monkeypatch):
    estimate = unbraid.shrink(np.random.default_rng(0).standard_normal((4, 6000)))
    monkeypatch.setattr("unbraid.runtime.resources.available_memory", lambda: 10**6)
    with pytest.raises(unbraid.UnbraidError, match=r"288\.0 MB"):
        estimate.covariance()


def test_times_from_a_sample_sheet_give_the_stored_shrinkage(data):
    folder = data / "expression"
    stored = json.loads((folder / "expected" / "arth800_dynamic.json").read_text())
    estimate = unbraid.shrink(folder / "arth800.tsv.gz", time=folder / "arth800_samples.tsv")
    assert estimate.shrinkage == pytest.approx(stored["lambda"], abs=1e-10)
