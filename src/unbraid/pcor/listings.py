"""Which pairs each test lists, in what order, and with which columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.pcor.genenet import GeneNetTest
from unbraid.pcor.neighbourhood import EVIDENCE, NeighbourhoodTest
from unbraid.pcor.null import critical_correlation, interval
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.tiles import Pairs, count_pairs, joined, strongest_pairs

N_CANDIDATES = 200


@dataclass(frozen=True)
class ByNeighbourhood:
    """Pairs by the `r` that was tested. It is 0 for a pair that was not."""

    test: NeighbourhoodTest
    estimate: Shrinkage
    pool: Pool
    strength = "r"

    def passing(self, fdr: float) -> Pairs:
        """Return the edges, strongest first."""
        return self.test.passing(fdr)

    def strongest(self, count: int) -> Pairs:
        """Return the strongest pairs. Untested ones come last, by their plain correlation."""
        tested = self.test.pairs.strongest_first()
        if count <= len(tested.value):
            return tested.take(slice(count))
        others = strongest_pairs(self.estimate.normalised, count, self.pool).without(tested)
        return joined([tested, others._replace(value=0 * others.value + 0.0)]).take(slice(count))

    def candidates(self, listed: Pairs) -> Pairs:
        """Return the pairs with the smallest p-values that are not listed."""
        count = min(len(listed.value) + N_CANDIDATES, len(self.test.p))
        near = np.flatnonzero(self.test.p <= np.partition(self.test.p, count - 1)[count - 1])
        order = near[np.lexsort((-np.abs(self.test.r[near]), self.test.p[near]))]
        return self.test.pairs.take(order).without(listed).take(slice(N_CANDIDATES))

    def remainders(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return the pairs' r and its degrees of freedom; NaN if they were not tested."""
        rows = self._rows(pairs)
        return np.append(self.test.r, np.nan)[rows], np.append(self.test.df, np.nan)[rows]

    def columns(self, pairs: Pairs, cor: Floats) -> pl.DataFrame:
        """Return p, q, r with its interval, the kind of evidence, and the score for ranking."""
        test, rows = self.test, self._rows(pairs)
        low, high = interval(*self.remainders(pairs))
        evidence = np.append(test.evidence, len(EVIDENCE))[rows]
        columns = {
            "p": np.append(test.p, 1)[rows],
            "q": np.append(test.q, 1)[rows],
            "r": pairs.value,
            "r_low": low,
            "r_high": high,
            "evidence": pl.Series([*EVIDENCE, "untested"]).gather(evidence),
            "score": np.abs(cor) * (1 + np.append(test.z_sum, 0)[rows]),
        }
        return pl.DataFrame(columns)

    @property
    def diagnostics(self) -> pl.DataFrame:
        """A histogram of the smallest p-values: pairs with large ones are mostly untested."""
        n_pairs, p = count_pairs(len(self.estimate.normalised)), self.test.p
        edges = np.linspace(0, min(1, 2 / np.sqrt(n_pairs)), 21)
        columns = {"low": edges[:-1], "high": edges[1:], "count": np.histogram(p[p < 1], edges)[0]}
        return pl.DataFrame({**columns, "expected": n_pairs * np.diff(edges)})

    @cached_property
    def _sorted(self) -> tuple[Integers, Integers]:
        keys = self.test.pairs.keys()
        order = np.argsort(keys)
        return keys[order], order

    def _rows(self, pairs: Pairs) -> Integers:
        """Return where each pair stands among the tested ones, or -1."""
        (keys, order), wanted = self._sorted, pairs.keys()
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, order[places], -1)


@dataclass(frozen=True)
class ByGeneNet:
    """Pairs by their shrunk partial correlation."""

    test: GeneNetTest
    estimate: Shrinkage
    pool: Pool
    strength = "pcor"

    def passing(self, fdr: float) -> Pairs:
        """Return the edges, strongest first."""
        return self._with_pcor(*self.test.passing(fdr))

    def strongest(self, count: int) -> Pairs:
        """Return the strongest pairs."""
        first, second, products = strongest_pairs(self.estimate.vectors, count, self.pool)
        return Pairs(first, second, self.estimate.sign * products + 0.0)

    def candidates(self, listed: Pairs) -> Pairs:
        """Return the strongest pairs that are not listed."""
        count, known = len(listed.value) + N_CANDIDATES, self.test.strongest
        if count > len(known.value):
            known = self.strongest(count)
        return self._with_pcor(*known.take(slice(count)).without(listed)[:2])

    def remainders(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return NaN twice for each pair, since this test has no unshrunk correlation."""
        return np.full(len(pairs.value), np.nan), np.full(len(pairs.value), np.nan)

    def columns(self, pairs: Pairs, _: Floats) -> pl.DataFrame:
        """Return p, q, the local rate, and the cosine for ranking."""
        return self.test.columns(pairs).with_columns(cosine=self.estimate.cosine_of(pairs))

    @property
    def diagnostics(self) -> pl.DataFrame:
        """A histogram of all partial correlations, beside the null's."""
        return self.test.diagnostics

    def _with_pcor(self, first: Integers, second: Integers) -> Pairs:
        return Pairs(first, second, self.estimate.pcor_of(first, second)).strongest_first()


Listing = ByNeighbourhood | ByGeneNet


def weakest_detectable(listing: Listing, df: float, n_edges: int, fdr: float) -> float:
    """Return the least unshrunk partial correlation that would pass beside so many edges."""
    df = float(np.median(listing.test.df)) if isinstance(listing, ByNeighbourhood) else df - 1
    n_pairs = count_pairs(len(listing.estimate.normalised))
    return critical_correlation(fdr * max(n_edges, 1) / n_pairs, df)
