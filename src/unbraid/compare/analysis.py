"""A whole comparison: the test of pairs, the test of shapes, and their tables."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unbraid.compare import tables
from unbraid.compare.associations import Deconvolution
from unbraid.compare.evening import evened
from unbraid.compare.groups import TwoGroups
from unbraid.compare.measures import DirectStrengths, Measure, PartialCorrelations
from unbraid.compare.permutation import pair_differences
from unbraid.compare.shapes import NetworkOf, shape_differences
from unbraid.pcor.observations import Observations
from unbraid.pcor.rule import EdgeRule
from unbraid.pcor.scores import are_shares
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.stability import stability
from unbraid.stats.tiles import Pairs


@dataclass(frozen=True)
class PartialNetworks:
    """What `pcor` makes of some of the samples of a table, once its groups are evened."""

    rule: EdgeRule
    given: Observations
    evened: Observations

    @classmethod
    def of(
        cls, rule: EdgeRule, table: Observations, variables: Integers, two: TwoGroups, seed: int
    ) -> "PartialNetworks":
        """Keep some variables. The default test reads their ranks, and GeneNet's their values."""
        cells = {name: getattr(table, name) for name in ("values", "amounts", "gaps")}
        kept = {name: own[:, variables] for name, own in cells.items() if own is not None}
        table = replace(table, **kept, as_shares=are_shares(table.values))
        values = table.values if table.gaps is None else np.where(table.gaps, np.nan, table.values)
        values = evened(values, two.in_first, rule.test != "genenet", two.subjects, seed)
        gaps = np.isnan(values)
        values = np.where(gaps, np.nanmean(values, axis=0), values)
        return cls(rule, table, replace(table, values=values, gaps=gaps if gaps.any() else None))

    @property
    def is_shrunk(self) -> bool:
        """Whether shrunk partial correlations were asked for."""
        return self.rule.test == "genenet" or self.rule.shrinkage is not None

    def edges_among(self, samples: Integers) -> Pairs:
        """Return the network of some of the samples."""
        edges = self.rule.edges_among(self.evened, samples)
        return edges.take(edges.value != 0)


def compare_groups(
    groups: TwoGroups,
    networks: PartialNetworks | Deconvolution,
    names: pl.Series,
    levels: list[str],
    fdr: float,
    permutations: int,
    bootstrap: int | None,
    seed: int,
    pool: Pool,
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Return the result's tables, and the findings for its summary."""
    measure: Measure = PartialCorrelations()
    if isinstance(networks, Deconvolution):
        measure = DirectStrengths(networks.for_pairs())
    shapes = shape_differences(groups, networks.edges_among, permutations, seed, pool)
    found = pair_differences(groups, measure, permutations, seed, pool)
    pairs = tables.listed_pairs(found, shapes.networks)
    columns: dict[str, Floats] = {}
    for side, own, network, strength in zip(
        "ab", (groups.in_first, ~groups.in_first), shapes.networks, found.strength, strict=True
    ):
        samples = np.flatnonzero(own)
        weights = columns[f"weight_{side}"] = tables.values_at(pairs, network)
        if bootstrap:
            signs = np.pad(strength, (0, len(weights) - len(strength)))
            signed = pairs._replace(value=np.where(np.isnan(weights), signs, weights))
            find = partial(_edges_within, networks.edges_among, samples)
            shares = stability(find, signed, len(samples), bootstrap, seed, pool)
            columns[f"stability_{side}"] = shares
        if isinstance(networks, PartialNetworks) and networks.is_shrunk:
            estimate = networks.rule.estimate(networks.given.take(samples), pool)
            columns[f"pcor_{side}"] = estimate.pcor_of(pairs.first, pairs.second)
    columns = dict(sorted(columns.items()))
    return tables.comparison_tables(found, shapes, pairs, columns, names, levels, fdr), {
        "cutoff": networks.cutoff if isinstance(networks, Deconvolution) else None,
        "p_global": found.p_global,
        "n_pairs": len(found.p),
        "n_differences": int(np.sum(found.q <= fdr)),
        "network_permutations": shapes.n_shuffles,
    }


def _edges_within(network_of: NetworkOf, samples: Integers, drawn: Integers) -> Pairs:
    return network_of(samples[drawn])
