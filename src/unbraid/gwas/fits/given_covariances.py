"""The estimates of an `rg` run that starts from S and V, with no GWAS."""

import numpy as np
import polars as pl

from unbraid.gwas.covariance_files import read_covariances
from unbraid.gwas.fits.pair_tables import square_table
from unbraid.ldsc.diagnostics import WEAK_Z
from unbraid.ldsc.pairs.table import mark_weak
from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.partial import z_score
from unbraid.network.edges import named_pairs
from unbraid.runtime import journal
from unbraid.stats.fdr import benjamini_hochberg
from unbraid.stats.jackknife import standard_error
from unbraid.stats.tails import two_sided_p


def load_covariances(
    covariance: object, sampling_covariance: object
) -> tuple[GeneticCovariances, dict[str, pl.DataFrame]]:
    """Return the estimates, and the tables `rg`, `h2` and `rg_matrix`."""
    names, s, v = read_covariances(covariance, sampling_covariance)
    estimates = GeneticCovariances.of_sampling_covariance(s, v)
    errors = standard_error(estimates.delete.get())
    own = {"trait": names, "h2": s.diagonal().copy(), "h2_se": errors.diagonal().copy()}
    h2 = mark_weak(pl.DataFrame(own, nan_to_null=True))
    if len(weak := h2.filter("weak")["trait"]):
        journal.warn(
            f"h² is under {WEAK_Z} standard errors, so rg is unreliable and gives no edge: "
            + journal.listing(weak)
        )
    pairs = np.triu_indices(len(names), 1)
    rg, rg_se = estimates.rg[pairs], estimates.rg_se[pairs]
    p = two_sided_p(z_score(rg, rg_se))
    numbers = {"rg": rg, "rg_se": rg_se, "p": p, "q": benjamini_hochberg(p)}
    table = named_pairs(names, *pairs).select(
        trait1="source", trait2="target", **numbers, gcov=s[pairs], gcov_se=errors[pairs]
    )
    # Intercepts are not needed for a network, and the column is there in every rg.tsv.
    table = table.fill_nan(None).with_columns(
        gcov_intercept=pl.lit(None, pl.Float64),
        note=pl.when(pl.col("gcov").is_null())
        .then(pl.lit("S has no value for it"))
        .when(pl.col("rg").is_null())
        .then(pl.lit("an h² is not above 0")),
    )
    return estimates, {"rg": table, "h2": h2, "rg_matrix": square_table(names, estimates.rg)}
