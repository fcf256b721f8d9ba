"""The object that GenomicSEM's models take, as R text for `dget`."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.ldsc.pairs.all_pairs import PairEstimates
from unbraid.ldsc.regression import N_BLOCKS
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.stats.jackknife import covariance

FILE_NAME = "genomicsem.R"
MOST_EXPORTED_TRAITS = 50
_MOST_TRAITS_IN_USUAL_BLOCKS = 18


def export_blocks(n_traits: int) -> int:
    """Return enough jackknife blocks for GenomicSEM's models to invert V."""
    if n_traits <= _MOST_TRAITS_IN_USUAL_BLOCKS:
        return N_BLOCKS
    return (n_traits + 1) * (n_traits + 2) // 2 + 1


def genomic_sem_attachment(
    names: Sequence[str], estimates: PairEstimates, n: Floats, liability_factors: Floats
) -> dict[str, str]:
    """Return the export by its file name. A trait on the observed scale has the factor 1."""
    if awkward := [name for name in names if not re.fullmatch(r"[^\W\d_][\w.]*", name)]:
        journal.warn(
            f"GenomicSEM's model syntax cannot name {journal.listing(awkward)}; "
            "give names of letters, digits and _ in --traits, or change colnames(S) in R"
        )
    if np.isnan(estimates.covariance).any():
        journal.warn(f"{FILE_NAME} has NA for pairs with too little overlap; no model can use them")
    return {FILE_NAME: genomic_sem_text(names, estimates, n, liability_factors)}


def genomic_sem_text(
    names: Sequence[str], estimates: PairEstimates, n: Floats, factors: Floats
) -> str:
    """Return list(V, S, I, N, m). `factors` take each h² to the liability scale, or are 1."""
    # The upper triangle by rows is GenomicSEM's order: the lower triangle by columns.
    first, second = cells = np.triu_indices(len(names))
    scale = np.sqrt(np.outer(factors, factors))
    delete_values = estimates.covariance_delete.get()[:, first, second] * scale[cells]
    labels = f"list(NULL, c({', '.join(map(_string, names))}))"
    return (
        f'# Read with: covstruc <- dget("{FILE_NAME}")\n'
        "list(\n"
        f"V = {_matrix(covariance(delete_values))},\n"
        f"S = {_matrix(estimates.covariance * scale, labels)},\n"
        f"I = {_matrix(estimates.intercept, labels)},\n"
        f"N = {_matrix(n[cells][None])},\n"
        f"m = {estimates.m!r}\n"
        ")\n"
    )


def _matrix(values: Floats, labels: str = "NULL") -> str:
    finite = np.where(np.isfinite(values), values, np.nan)
    rows = pl.DataFrame(finite, orient="row", nan_to_null=True).write_csv(
        include_header=False, null_value="NA_real_", line_terminator=",\n"
    )
    numbers = rows.removesuffix(",\n")
    return f"matrix(c(\n{numbers}\n), nrow = {len(values)}, byrow = TRUE, dimnames = {labels})"


def _string(text: str) -> str:
    """Return an R string in plain ASCII, so that no name is code and no locale changes it."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(plain)}"'
