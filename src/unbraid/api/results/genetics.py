"""The results of the analyses of GWAS and genotypes."""

from typing import TYPE_CHECKING, Any

import polars as pl

from unbraid.api.results.base import Network, Result


class MungeResult(Result):
    """A GWAS after its filters, from `munge`."""

    sumstats: pl.DataFrame
    """`SNP`, `A1`, `A2`, `Z` and `N`, unless they were written to `out`."""
    filters: pl.DataFrame
    """The `rows` that were removed for each `reason`."""
    layout: str
    """The program or consortium whose headings the file has."""
    columns: dict[str, str]
    """The heading that was taken for each field."""
    n_read: int
    n_kept: int


class HeritabilityResult(Result):
    """The SNP heritability of each GWAS, from `heritability`."""

    h2: pl.DataFrame
    """For each `trait`: `h2`, `h2_se`, `intercept`, `intercept_se`, `ratio` and more."""
    loci: pl.DataFrame
    """Each trait's very large loci, which were measured apart, with their `h2` and `share`."""
    ld_bins: pl.DataFrame
    """The mean `chi2` of each trait's SNPs in bins of `ld_score`, beside the `fitted` value."""
    qq: pl.DataFrame
    """Each trait's `expected` and `observed` -log10 p."""


class GeneticCorrelationResult(Network):
    """Genetic correlations, and which of them are direct, from `genetic_correlation`."""

    edges: pl.DataFrame
    """The direct pairs: `source`, `target`, `pcor`, the traits that it is `given`, `rg` and `q`."""
    rg: pl.DataFrame
    """Every pair: `trait1`, `trait2`, `rg`, `rg_se`, `p`, `q`, `gcov` and `gcov_intercept`."""
    h2: pl.DataFrame
    """Each trait's heritability, and whether it is too `weak` for the network."""
    undecided: pl.DataFrame
    """The correlated pairs that are neither shown to be direct nor explained."""
    rg_matrix: pl.DataFrame
    """The genetic correlations as a square table."""
    intercept_matrix: pl.DataFrame
    """The intercepts, which measure the overlap of samples, as a square table."""
    factors: pl.DataFrame
    """Each shared `factor` and `trait`, with its `loading`, and the factor's fit."""
    partial: pl.DataFrame
    """Every pair given all other traits, where the estimates are precise enough for that."""
    conditional: pl.DataFrame
    """With `given=`, every pair's rg given those traits, and its `change`."""
    differences: pl.DataFrame
    """With `difference=`, each other `trait`'s `difference`, `difference_se`, `p` and `q`."""
    loci: pl.DataFrame
    """As in `HeritabilityResult`."""
    ld_bins: pl.DataFrame
    """As in `HeritabilityResult`."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return super().__getattr__(name)
            except AttributeError as error:
                if "n_against" not in vars(self).get("summary", ()):
                    raise
                raise AttributeError(f"{error}; against= makes no network or matrix") from None


class PartitionResult(Result):
    """Heritability by annotation, from `partition`."""

    enrichment: pl.DataFrame
    """For each `trait` and `category`: `prop_snps`, `prop_h2`, `enrichment`, `tau` and more."""
    h2: pl.DataFrame
    """Each trait's total heritability under the annotations."""
    cell_types: pl.DataFrame
    """With `cell_types=`, each `cell_type`'s own `tau`, `tau_se`, `p` and `q`."""
    loci: pl.DataFrame
    """As in `HeritabilityResult`."""


class AnnotationResult(Result):
    """Annotations of a panel's SNPs, from `annotate`."""

    annotations: pl.DataFrame
    """One row for each SNP, and one column for each annotation."""
    categories: pl.DataFrame
    """What each annotation covers."""


class LDScoreResult(Result):
    """LD scores, from `ld_scores`."""

    ld_scores: pl.DataFrame
    """`CHR`, `SNP`, `BP` and the scores, unless they were written to `out`."""
    annotations: pl.DataFrame
    """Each `category`'s sum over all SNPs, `m`, and over the common ones, `m_5_50`."""
