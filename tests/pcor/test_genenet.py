import json

import numpy as np
import polars as pl
import pytest

from unbraid.pcor import genenet
from unbraid.pcor.empirical_null import _upper_hull
from unbraid.pcor.shrinkage import estimate
from unbraid.pcor.time_series import time_weights
from unbraid.runtime.pool import Pool
from unbraid.simulate.graphs import chain
from unbraid.stats.tiles import Pairs, all_pairs, count_pairs

CASES = [
    *(f"arth800_{kind}" for kind in ("static", "dynamic", "weighted")),
    *(f"ecoli_{kind}" for kind in ("static", "dynamic", "dynamic_lambda0.2", "weighted")),
    *(f"hub80_n{size}" for size in (40, 100, 400, "400_lambda0", 1600)),
    "khan2001_static",
]
ARROWS = {"1to2": "forward", "2to1": "backward", "undirected": "undirected"}


def close(found, expected, atol=0, rtol=0):
    np.testing.assert_allclose(found, expected, atol=atol, rtol=rtol)


def stored_estimate(folder, stored):
    table = pl.read_csv(folder / stored["data"], separator="\t", has_header=False, skip_rows=1)
    weights = stored["weights"] and np.array(stored["weights"])
    if stored["method"] == "dynamic":
        sheet = folder / stored["data"].replace(".tsv.gz", "_samples.tsv")
        close(time_weights(pl.read_csv(sheet, separator="\t")["time"].to_numpy()), weights, 1e-15)
    shrinkage = stored["lambda"] if stored["lambda_fixed"] else None
    return estimate(table[:, 1:].to_numpy(), weights=weights, shrinkage=shrinkage)


def check_estimate(fit, stored, sampled):
    pcor = fit.sign * all_pairs(fit.vectors).value
    spv = fit.standardised_partial_variances
    sums = [stored[key] for key in ("pcor_sum", "pcor_sum_sq", "spv_sum")]
    close([pcor.sum(), pcor @ pcor, spv.sum()], sums, rtol=1e-10)
    for found, key in [(fit.variances, "var"), (spv, "spv"), (fit.partial_variances, "pvar")]:
        close(found[:10], stored[f"{key}_first10"], rtol=1e-10)
    matrices = fit.correlation, fit.covariance, fit.inverse_correlation, fit.precision
    for matrix, key in zip(matrices, ("cor", "cov", "invcor", "invcov"), strict=True):
        close(matrix()[sampled["i"], sampled["j"]], sampled[key], 1e-10)


def check_null(fit, stored, scale_key, tolerance, n_pairs):
    close(fit.cutoff, stored["cutoff"], rtol=1e-10)
    assert round(fit.central_share * n_pairs) == stored["n_central"]
    close(fit.null.scale, stored[scale_key], rtol=tolerance)
    close(fit.null_share, stored["eta0"], tolerance)


@pytest.mark.parametrize("case", CASES)
def test_the_stored_results_of_genenet(data, case):
    folder = data / "expression"
    stored = json.loads((folder / "expected" / f"{case}.json").read_text())
    fit = stored_estimate(folder, stored)
    close([fit.shrinkage, fit.variance_shrinkage], [stored["lambda"], stored["lambda_var"]], 1e-10)
    test = genenet.genenet_test(fit, 0.5, True, Pool())
    if fit.shrinkage == 1:
        assert not test.strongest.value.any()
        assert test.columns(test.strongest).unique().rows() == [(1, 1, 1)]
        return
    top, sampled = (
        pl.read_csv(folder / "expected" / f"{case}_{part}.tsv.gz", separator="\t")
        for part in ("top", "sampled")
    )
    check_estimate(fit, stored, sampled)
    np.testing.assert_array_equal(test.strongest.take(slice(300))[:2], [top["i"], top["j"]])
    rows = pl.concat([top, sampled.select(top.columns)], how="vertical_relaxed")
    first, second = rows["i"].to_numpy(), rows["j"].to_numpy()
    pairs = Pairs(first, second, fit.pcor_of(first, second))
    close(pairs.value, rows["pcor"], 1e-10)
    n_pairs, counts = count_pairs(stored["p"]), stored["counts"]
    check_null(test.rates.fit, stored["edge_null"], "kappa", 1e-4, n_pairs)
    close(test.columns(pairs), rows.select("pval", "qval", 1 - pl.col("prob")), 1e-4)
    everything = test.columns(test.strongest)
    close((everything["q"] < 0.05).sum(), counts["qval_lt_0.05"], 3)
    close(len(test.passing(0.2)[0]), counts["prob_gt_0.8"], 3)

    rates = genenet.direction_rates(np.log(fit.standardised_partial_variances), Pool())
    check_null(rates.fit, stored["direction_null"], "sd", 1e-3, n_pairs)
    arrows = genenet.direction_columns(fit, pairs, Pool())
    close(arrows["log_spv_ratio"], rows["log_spvar"], 1e-10)
    close(arrows["p_direction"], rows["pval_dir"], 1e-3)
    close(arrows["q_direction"], rows["qval_dir"], 0.02)
    close(1 - arrows["local_fdr_direction"], rows["prob_dir"], 0.02)
    clear = (rows["prob_dir"] - 0.8).abs() > 0.02
    assert (arrows["direction"] == rows["direction"].replace(ARROWS)).filter(clear).all()


@pytest.mark.parametrize("n", [60, 800])
def test_the_histogram_gives_the_exact_rates(monkeypatch, n):
    rng = np.random.default_rng(n)
    fit = estimate(chain(700, rng).sample(n, rng))
    exact = genenet.genenet_test(fit, 0.05, False, Pool())
    pairs = exact.strongest.take(slice(3000))
    exact_arrows = genenet.direction_columns(fit, pairs, Pool())
    monkeypatch.setattr(genenet, "MOST_EXACT_PAIRS", 0)
    streamed = genenet.genenet_test(fit, 0.05, False, Pool())
    close(streamed.findings["kappa"], exact.findings["kappa"], rtol=1e-3)
    close(streamed.columns(pairs)["q"], exact.columns(pairs)["q"], 1e-3)
    close(len(streamed.passing(0.05)[0]), len(exact.passing(0.05)[0]), 3)
    close(streamed.diagnostics["count"], exact.diagnostics["count"], 5, 0.01)
    arrows = genenet.direction_columns(fit, pairs, Pool())
    close(arrows["q_direction"], exact_arrows["q_direction"], 0.02)


def test_more_pairs_are_kept_when_many_pass(monkeypatch):
    monkeypatch.setattr(genenet, "_LEAST_KEPT", 10)
    rng = np.random.default_rng(0)
    fit = estimate(chain(200, rng).sample(100, rng))
    test = genenet.genenet_test(fit, 0.1, False, Pool())
    q = test.columns(all_pairs(fit.vectors))["q"]
    assert len(test.passing(0.1)[0]) == (q < 0.1).sum() > 100


def test_the_hull_is_the_highest_chord_at_each_point():
    x, y = np.sort(np.random.default_rng(0).random((2, 40)) ** [[2], [1]])
    chords = [np.interp(x, x[[a, b]], y[[a, b]], 0, 0) for b in range(40) for a in range(b)]
    corners = _upper_hull(x, y)
    close(np.interp(x, x[corners], y[corners]), np.max(chords, axis=0), rtol=1e-9)
