"""From the estimates for all pairs of traits to the network's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.selection import DUPLICATE_RG, TraitNetwork
from unbraid.ldsc.trait_network.verdict_tables import VerdictTables
from unbraid.ldsc.trait_network.verdicts import judge_given, judge_pairs
from unbraid.network.edges import join_names, named_pairs
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.journal import listing
from unbraid.runtime.pool import Pool


def network_tables(
    h2: pl.DataFrame,
    rg: pl.DataFrame,
    estimates: GeneticCovariances,
    *,
    given: Sequence[str] = (),
    fdr: float = 0.05,
    pool: Pool,
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Return the network's tables, with the verdicts added to `rg`, and findings for the summary.

    `h2` has the columns trait, h2, h2_se and weak, and `rg` has every pair, both in the order of
    `estimates`.
    """
    # In the order of their names, not even a tie depends on the order of the files.
    ordered = h2.with_row_index().sort("weak", "trait")
    traits, names = ordered["index"].to_numpy().astype(np.intp), ordered["trait"]
    network = TraitNetwork(estimates, traits, pool, n_weak=int(h2["weak"].sum()))
    strong, strong_names = network.strong, names[: network.n_strong]
    _warn_of_limits(strong, strong_names, len(h2), is_given=bool(given))
    row_of = np.zeros(estimates.rg.shape, np.intp)
    row_of[np.triu_indices(len(h2), 1)] = np.arange(len(rg))
    row_of = (row_of + row_of.T)[np.ix_(traits, traits)]
    is_correlated = rg["q"].to_numpy()[row_of] <= fdr
    if given:
        tests, change_se = _test_given(strong, strong_names, given)
        verdicts = judge_given(strong, tests, is_correlated, fdr)
    else:
        verdicts = judge_pairs(network, is_correlated, fdr)
    found = VerdictTables(network, names, verdicts)
    tables = found.by_verdict()
    findings = {
        "network": {"weight": "pcor", "observed": "rg", "directed": False},
        "fdr": fdr,
        "conditioning": verdicts.conditioning,
        "n_pairs_tested": len(verdicts.tests),
        **{f"n_{name}": len(table) for name, table in tables.items()},
        "n_factors": len(verdicts.factors),
    }
    tables["factors"] = found.factors()
    if given:
        tables["conditional"] = found.changes(change_se)
    elif verdicts.conditioning == "all":
        tables["partial"] = found.every_pair()
    tables["variables"] = _variables(h2, strong, strong_names)
    return {"rg": found.added_to(rg, row_of), **tables}, findings


def _warn_of_limits(network: TraitNetwork, names: pl.Series, n_traits: int, is_given: bool) -> None:
    def pairs(mask: Mask) -> str:
        return listing(
            f"{a} with {b}" for a, b in named_pairs(names, *np.triu(mask, 1).nonzero()).rows()
        )

    if network.duplicates.any():
        outcome = "" if is_given else "; both keep their edges"
        journal.warn(
            f"nearly the same trait (|rg| > {DUPLICATE_RG}): {pairs(network.duplicates)}{outcome}"
        )
    if network.possible_duplicates.any():
        outcome = "" if is_given else "; each edge stays with the one that has the stronger rg"
        journal.warn(
            f"possibly near-duplicate traits (|rg| > {DUPLICATE_RG}, but uncertain): "
            f"{pairs(network.possible_duplicates)}{outcome}"
        )
    if not is_given and len(names) > 2 and network.borderline.any():
        journal.warn(
            f"|rg| is just under {DUPLICATE_RG} and uncertain: {pairs(network.borderline)}; "
            "if these are near-duplicates, each may hide the other's edges, so leave one out"
        )
    if 2 <= len(names) < n_traits or np.isnan(network.rg).any():
        journal.note("a correlation that runs through a trait or pair set aside can look direct")


def _test_given(
    network: TraitNetwork, names: pl.Series, given: Sequence[str]
) -> tuple[PairTests, Floats]:
    tests, change_se = network.test_given(np.flatnonzero(names.is_in(list(given))))
    n_lost = np.triu(~np.isnan(network.rg), 1).sum() - len(tests)
    reason = "a trait has no variance left, or shares too few SNPs with a given one"
    journal.dropped(n_lost, "pair", reason, source="conditioning")
    return tests, change_se


def _variables(h2: pl.DataFrame, network: TraitNetwork, names: pl.Series) -> pl.DataFrame:
    alike = network.duplicates | network.possible_duplicates
    copies = {
        name: join_names(names.filter(row))
        for name, row in zip(names, alike, strict=True)
        if row.any()
    }
    columns = pl.col("trait").alias("node"), pl.col("^label$"), "h2", "h2_se", "weak"
    return h2.select(columns).with_columns(
        near_duplicates=pl.Series([copies.get(name) for name in h2["trait"]], dtype=pl.String)
    )
