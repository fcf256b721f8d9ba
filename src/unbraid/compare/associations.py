"""What `associate` and `deconvolve` make of one group, silently and often."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from unbraid.compare.groups import SampleGroup, TwoGroups
from unbraid.compare.triangle import ends_of, number_of, of_pairs
from unbraid.deconvolution.cuts import TIED, Cut, scale_factor
from unbraid.deconvolution.methods import BY_PATHS, direct_strengths
from unbraid.errors import InputError
from unbraid.network.association import CORRELATIONS, from_sources, with_evidence
from unbraid.network.edges import PAIRS_PER_NODE, EdgeList
from unbraid.network.information import Information
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.tiles import Pairs

_SOLVER_TOLERANCE = 1e-5


class Associations(NamedTuple):
    """Each numbered pair's value by the measure, and the correlation that stands for it.

    For mutual information, that is the normal correlation with as much of it (Linfoot 1957).
    `plain` keeps the information that chance gives: without it, weak pairs would vary far more.
    """

    weights: Floats
    correlations: Floats
    plain: Floats


@dataclass(frozen=True)
class Deconvolution:
    """A measure, a cut and a method. Any regulators are the first of the variables."""

    groups: TwoGroups
    measure: str = "pearson"
    method: str = "idirect"
    n_regulators: int = 0
    cutoff: float | None = None
    top: int | None = None

    def with_cut(self, cut: Cut) -> "Deconvolution":
        """Settle the cut. By random matrix theory, it is the higher of the two groups' own."""
        if cut.cutoff is None:
            return replace(self, cutoff=0.0 if cut.all_pairs else None, top=cut.top)
        both = [self.associations(own).weights for own in self.groups.split(self.groups.in_first)]
        if cut.cutoff == "rmt":
            ends = ends_of(np.arange(len(both[0])), self._p)
            own = [cut.of(self._edge_list(Pairs(*ends, weights))).value or 0 for weights in both]
            return replace(self, cutoff=max(own))
        if (strongest := np.abs(both).max()) < float(cut.cutoff):
            raise InputError(
                f"a cutoff of {cut.cutoff} keeps no pair in either group, since the strongest is "
                f"{strongest:.6g}; lower it"
            )
        return replace(self, cutoff=float(cut.cutoff))

    def associations(self, group: SampleGroup) -> Associations:
        """Measure every pair or, if there are regulators, those that hold one."""
        if self.measure in CORRELATIONS:
            correlations = of_pairs(group.correlations()[: self._n_sources])
            return Associations(correlations, correlations, correlations)
        # Rounding restores the ties that the arithmetic of centring broke.
        information = Information.of(group.columns.round(10), Pool())
        weights = nats = information.of_all_pairs(self._n_sources)
        if self.measure != "mi":
            weights = information.in_context(Pool()).of_all_pairs(self._n_sources)
        by_chance = (information.n_bins - 1) ** 2 / (2 * len(group.columns))
        both = np.array([(nats - by_chance).clip(0), nats])
        return Associations(weights, *np.sqrt(-np.expm1(-2 * both)))

    def kept(self, weights: Floats) -> Integers:
        """Return the pairs that pass the cut."""
        sizes, least = np.abs(weights), self.cutoff
        if least is None:
            rest = max(len(sizes) - (self.top or PAIRS_PER_NODE * self._p), 0)
            least = np.partition(sizes, rest)[rest] * (1 - TIED)
        return np.flatnonzero((sizes >= least) & (sizes > 0))

    def for_pairs(self) -> "Deconvolution":
        """Return the rule by which pairs are compared. Scores only rank, so strengths stand in."""
        rule = self if self.method in BY_PATHS else replace(self, method="idirect")
        if self.measure != "context-likelihood":
            return rule
        both = self.groups.split(self.groups.in_first)
        count = max(len(self.kept(self.associations(own).weights)) for own in both)
        return replace(rule, measure="mi", cutoff=None, top=count)

    def edges_among(self, samples: Integers) -> Pairs:
        """Return the network of some of the samples."""
        group = self.groups.group(np.isin(np.arange(len(self.groups.values)), samples))
        weights = self.associations(group).weights
        direct = self.direct(weights, self.kept(weights))
        edges = np.flatnonzero(direct)
        return Pairs(*ends_of(edges, self._p), direct[edges])

    def direct(self, weights: Floats, kept: Integers) -> Floats:
        """Return every pair's signed strength or score, or 0. Of two arrows, it is the stronger."""
        p, direct, kept = self._p, np.zeros(len(weights)), kept[weights[kept] != 0]
        if not len(kept):
            return direct
        listed = kept if self.method in BY_PATHS else np.flatnonzero(weights)
        pairs, n_kept = Pairs(*ends_of(listed, p), weights[listed]).strongest_first(), len(kept)
        if self.method in BY_PATHS:
            pairs = with_evidence(
                pairs, n_kept, lambda i, j: weights[number_of(i, j, p)], self._n_sources
            )
        if self.n_regulators:
            n_kept += int(np.sum(pairs.second[:n_kept] < self.n_regulators))
            pairs = from_sources(pairs, self.n_regulators)
        sizes = np.abs(pairs.value)
        edges = self._edge_list(pairs._replace(value=sizes * scale_factor(sizes, self.method)))
        found = direct_strengths(edges, n_kept, self.method, _SOLVER_TOLERANCE)
        places = np.flatnonzero(found)
        first, second, _ = pairs.take(places)
        numbers = number_of(np.minimum(first, second), np.maximum(first, second), p)
        np.maximum.at(direct, numbers, found[places])
        direct[numbers] *= np.sign(weights[numbers])
        return direct

    @property
    def _p(self) -> int:
        return int(self.groups.values.shape[1])

    @property
    def _n_sources(self) -> int:
        return self.n_regulators or self._p

    def _edge_list(self, pairs: Pairs) -> EdgeList:
        return EdgeList(pl.Series(np.arange(self._p)), *pairs, bool(self.n_regulators))
