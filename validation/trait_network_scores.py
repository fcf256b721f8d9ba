"""Run the product's estimators on GWAS in memory, and score what they find against the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.ldsc.estimators import fit_heritability
from unbraid.ldsc.ld import LD
from unbraid.ldsc.pairs.all_pairs import PairEstimates, all_pairs
from unbraid.ldsc.pairs.table import mark_weak, rg_table
from unbraid.ldsc.trait import Trait
from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.network import network_tables
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.pool import Pool
from unbraid.simulate.gwas_networks import true_partial_correlations
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.tails import two_sided_p
from validation.trait_network_plain import plain_z

NOMINAL_FDR = 0.05
_Z_95 = 1.96


@dataclass(frozen=True)
class Truth:
    """With factors, `groups` are their members, and `edges` the partial correlations given them."""

    h2: Floats
    rg: Floats
    edges: Floats | None = None
    groups: Sequence[range] = ()


def estimate(ld: LD, gwas: Sequence[tuple[Floats, Floats]]) -> tuple[pl.DataFrame, PairEstimates]:
    """Return the h² table and all pairs, from each trait's Z and N with NaN for a missing SNP."""
    traits = []
    for z, n in gwas:
        rows = np.flatnonzero(~np.isnan(z)).astype(np.int32)
        traits.append(Trait(rows, z[rows], n[rows], np.ones(len(rows), np.int8)))
    fits = [fit_heritability(ld.take(trait.rows), trait.z, trait.n) for trait in traits]
    totals = [(f"{number:04}", fit.total, fit.total_se) for number, fit in enumerate(fits)]
    h2 = pl.DataFrame(totals, ["trait", "h2", "h2_se"], orient="row")
    return mark_weak(h2), all_pairs(traits, [fit.weighted_by for fit in fits], ld)


def accuracy(h2: pl.DataFrame, estimates: PairEstimates, truth: Truth) -> dict[str, float]:
    """Return the relative bias of h², the bias of rg away from 0, and their intervals' coverage."""
    h2_error = h2["h2"].to_numpy() - truth.h2
    pairs = np.nonzero(np.triu(~np.isnan(estimates.rg_se), 1))
    rg_error = (estimates.rg - truth.rg)[pairs] * np.where(truth.rg[pairs] < 0, -1, 1)
    return {
        "h2_bias": np.mean(h2_error / truth.h2),
        "h2_cover": np.mean(np.abs(h2_error) < _Z_95 * h2["h2_se"].to_numpy()),
        "rg_bias": np.mean(rg_error),
        "rg_cover": np.mean(np.abs(rg_error) < _Z_95 * estimates.rg_se[pairs]),
    }


def discoveries(h2: pl.DataFrame, estimates: PairEstimates, truth: Truth) -> dict[str, float]:
    """Score the verdicts, and two simpler rules' edges, among the traits that are not weak."""
    kept, names = np.flatnonzero(~h2["weak"]), h2["trait"].to_list()
    among_kept = np.ix_(kept, kept)
    edges = np.zeros(truth.rg.shape)
    edges[among_kept] = (
        true_partial_correlations(truth.rg[among_kept])
        if truth.edges is None
        else truth.edges[among_kept]
    )
    rg = rg_table(names, estimates, np.ones(len(names)))
    covariances = GeneticCovariances.of_pairs(estimates)
    tables, _ = network_tables(h2, rg, covariances, fdr=NOMINAL_FDR, pool=Pool())
    scores = verdict_scores(tables, {name: int(name) for name in names}, edges, truth.groups)
    rg_z = estimates.rg[among_kept] / estimates.rg_se[among_kept].clip(1e-12)
    for rule, z in ("plain", plain_z(estimates, kept)), ("rg", rg_z):
        is_true = _significant(z, edges[among_kept] != 0)
        scores[f"{rule}_fdr"] = (~is_true).sum() / max(len(is_true), 1)
        scores[f"{rule}_power"] = is_true.sum() / max(np.count_nonzero(np.triu(edges)), 1)
    return scores


def verdict_scores(
    tables: Mapping[str, pl.DataFrame],
    number: Mapping[str, int],
    edges: Floats,
    groups: Sequence[range],
) -> dict[str, float]:
    """Score a result against the true partial correlations and the true factors' members.

    `explained` is the share of the correlated pairs without an edge that were put down to a path or
    a factor, and `in_factor` that of true edges put down to a factor. `factors_found` is the share
    of true factors with at least three quarters of their members, and most of a found one's.
    """

    def truth_of(table: pl.DataFrame) -> Floats:
        ends = (table[:, end].replace_strict(number, return_dtype=pl.Int64) for end in (0, 1))
        return np.asarray(edges[tuple(end.cast(int).to_numpy() for end in ends)])

    direct, indirect = truth_of(tables["edges"]), truth_of(tables["indirect"])
    shared = truth_of(tables["rg"].filter(verdict="factor"))
    is_explained = pl.col("verdict").is_in(["indirect", "factor"])
    correlated = tables["rg"].filter(pl.col("q") <= NOMINAL_FDR, pl.col("verdict") != "not tested")
    no_edges = correlated.filter(truth_of(correlated) == 0)
    n_true = max(np.count_nonzero(np.triu(edges)), 1)
    found = [
        {number[name] for name in rows["trait"]} for _, rows in tables["factors"].group_by("factor")
    ]
    is_found = [
        any(
            len(members & {*group}) >= max(0.75 * len(group), 0.51 * len(members))
            for members in found
        )
        for group in groups
    ]
    return {
        "fdr": (direct == 0).sum() / max(len(direct), 1),
        "power": np.count_nonzero(direct) / n_true,
        "in_factor": np.count_nonzero(shared) / n_true,
        "explained": len(no_edges.filter(is_explained)) / max(len(no_edges), 1),
        "factors_found": np.mean(is_found or [1]),
        "n_edges": len(direct),
        "n_wrong_signs": (direct * tables["edges"]["pcor"].to_numpy() < 0).sum(),
        "n_indirect": len(indirect),
        "n_mislabelled": np.count_nonzero(indirect),
    }


def _significant(z: Floats, is_edge: Mask) -> Mask:
    """Return, for each significant pair, whether it is a true edge."""
    pairs = np.triu_indices(len(z), 1)
    return is_edge[pairs][benjamini_hochberg(two_sided_p(z[pairs])) <= NOMINAL_FDR]
