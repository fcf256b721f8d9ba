"""The results of the analyses of tables and networks."""

import polars as pl

from unbraid.api.results.base import Network, Result


class PartialCorrelationResult(Network):
    """The direct links in a table of samples, from `partial_correlation`."""

    edges: pl.DataFrame
    """`source`, `target`, the tested partial correlation `r` with `r_low` and `r_high`, the shrunk
    `pcor`, the plain `cor`, `p` and `q`. GeneNet's test has no `r`."""
    candidates: pl.DataFrame
    """The pairs that came closest to passing, with the columns of `edges`."""
    undecided: pl.DataFrame
    """Strong correlations that are neither shown to be direct nor explained."""
    groups: pl.DataFrame
    """Each `group` with a shared source: its `node`s, and their `loading` on it."""
    diagnostics: pl.DataFrame
    """A histogram of the test's statistic: `low`, `high`, `count`, and the null's `expected`."""
    n_samples: int
    n_variables: int
    shrinkage: float
    """λ, the share by which the correlations behind the column `pcor` were shrunk."""


class AssociationResult(Network):
    """The plain associations in a table of samples, from `associate`."""

    edges: pl.DataFrame
    """`source`, `target` and the measure's `weight`."""
    n_samples: int
    n_variables: int


class DeconvolutionResult(Network):
    """The direct strengths of a network's edges, from `deconvolve`."""

    edges: pl.DataFrame
    """The kept pairs that paths do not explain: `source`, `target`, `direct` and `observed`."""
    ranking: pl.DataFrame
    """Every input pair: `source`, `target`, `direct`, `observed` and `status`."""
    rmt: pl.DataFrame
    """With `cutoff="rmt"`, each `cutoff` that was tried, and its `ratio` of eigenvalue gaps."""
    method: str
    converged: bool


class ScoreResult(Result):
    """How well rankings find known edges, from `score`."""

    scores: pl.DataFrame
    """For each `ranking`: `aupr`, `auroc`, `p_aupr`, `p_auroc` and the overall `score`."""
    curves: pl.DataFrame
    """Points of each ranking's curves: `recall`, `precision` and `fpr`."""


class ComparisonResult(Network):
    """How the networks of two groups of samples differ, from `compare_networks`."""

    edges: pl.DataFrame
    """The edges of either group, with `weight_a` and `weight_b`, and the pairs that differ."""
    differences: pl.DataFrame
    """Every pair tested: `source`, `target`, its strengths `a` and `b`, `difference`, `p`, `q`."""
    indices: pl.DataFrame
    """Each `index` of topology in the two groups' `edges`: `a`, `b`, `difference`, `p` and `q`."""
    hubs: pl.DataFrame
    """The same for the degree of each `node`, with its `role_a` and `role_b`."""
    levels: list[str]
    """The names of the groups `a` and `b`."""
    p_global: float
    """The permutation p-value for any difference between the networks."""


class TopologyResult(Network):
    """The shape of a network beside random ones of the same degrees, from `topology`."""

    indices: pl.DataFrame
    """Each `index` with its `value`, `random_mean` and `random_sd`."""
