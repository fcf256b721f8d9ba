"""The pairs of an association network: all of them, the strongest, or those deconvolution needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from unbraid.network.information import Information
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.search import is_among
from unbraid.stats.standardise import centred, normalise, ranks, unit_columns
from unbraid.stats.tiles import Pairs, joined, pair_products, strongest_pairs

BYTES_PER_PAIR = 120
CORRELATIONS = ("pearson", "spearman")


@dataclass(frozen=True)
class Correlation:
    """Pearson's correlation, as products of one unit vector for each variable."""

    vectors: Floats

    def strongest(self, k: int, n_sources: int, pool: Pool) -> Pairs:
        """Return the k strongest pairs that hold one of the first `n_sources` variables."""
        pairs = strongest_pairs(self.vectors, k, pool, n_sources)
        return pairs._replace(value=pairs.value.clip(-1, 1))

    def of_pairs(self, first: Integers, second: Integers) -> Floats:
        """Return the correlations of the listed pairs."""
        return pair_products(self.vectors, first, second).clip(-1, 1)


@dataclass(frozen=True)
class PairwiseCorrelation:
    """Pearson's correlation in the samples that have both of a pair; 0 if there are under three.

    `rows` holds the variables' values with 0 in the gaps, then their squares, then 1 or 0 for
    whether each was observed.
    """

    rows: Floats

    @classmethod
    def of(cls, values: Floats, gaps: Mask) -> Self:
        """Take samples x variables whose observed values have a mean of 0."""
        normalised = np.where(gaps, 0, values)
        normalise(normalised)
        return cls(np.ascontiguousarray(np.hstack([normalised, normalised**2, ~gaps]).T))

    def strongest(self, k: int, n_sources: int, pool: Pool) -> Pairs:
        """Return the strongest of twice as many pairs, found as if gaps fell evenly."""
        normalised, _, seen = np.split(self.rows, 3)
        vectors = normalised / np.sqrt(seen.mean(axis=1, keepdims=True))
        first, second, _ = strongest_pairs(vectors, 2 * k + len(normalised), pool, n_sources)
        return Pairs(first, second, self.of_pairs(first, second)).strongest_first().take(slice(k))

    def of_pairs(self, first: Integers, second: Integers) -> Floats:
        """Return the correlations of the listed pairs."""

        def total(one: int, other: int) -> Floats:
            p = len(self.rows) // 3
            return pair_products(self.rows, first + one * p, second + other * p)

        n, x, y = np.maximum(total(2, 2), 1), total(0, 2), total(2, 0)
        spreads = np.array([total(1, 2) - x**2 / n, total(2, 1) - y**2 / n])
        r = (total(0, 0) - x * y / n) / np.sqrt(spreads.clip(1e-12).prod(axis=0))
        return np.where((n >= 3) & (spreads.min(axis=0) > 1e-12), r.clip(-1, 1), 0)


Measure = Correlation | PairwiseCorrelation | Information


def adjusted(values: Floats, covariates: Floats, gaps: Mask | None, by_rank: bool) -> Floats:
    """Return the values or their ranks less the orthonormal covariates' effect; NaN in the gaps."""
    if gaps is not None:
        values = np.where(gaps, np.inf if by_rank else 0, values)
    values = ranks(values) if by_rank else values
    if gaps is None:
        if covariates.size:
            values = centred(values)
            values -= covariates @ (covariates.T @ values)
        return values
    given = np.column_stack([np.ones(len(values)), covariates])
    for column, seen in zip(values.T, ~gaps.T, strict=True):
        column -= given @ np.linalg.lstsq(given[seen], column[seen])[0]
    return np.where(gaps, np.nan, values)


def build_measure(name: str, values: Floats, pool: Pool) -> Measure:
    """Return a measure on samples x variables, which for Spearman's are already ranks."""
    if name in CORRELATIONS:
        if (gaps := np.isnan(values)).any():
            return PairwiseCorrelation.of(values, gaps)
        return Correlation(np.ascontiguousarray(unit_columns(values).T))
    information = Information.of(values, pool)
    return information if name == "mi" else information.in_context(pool)


def with_evidence(
    pairs: Pairs, n_solved: int, values_of: Callable[[Integers, Integers], Floats], n_sources: int
) -> Pairs:
    """Add the weaker pairs that close a triangle with two of the first `n_solved`.

    Deconvolution of those reads no other pair, so it gives what it would give with all.
    """
    from scipy.sparse import csr_array, triu

    solved = pairs.take(slice(n_solved))
    ends = np.r_[solved.first, solved.second], np.r_[solved.second, solved.first]
    degrees = np.bincount(ends[0])
    n_closing = min(int(degrees @ degrees), len(degrees) ** 2) / 2
    require_memory(
        BYTES_PER_PAIR * n_closing, "listing the pairs around the strongest", "ask for fewer pairs"
    )
    links = csr_array((np.ones(len(ends[0]), bool), ends), shape=(len(degrees),) * 2)
    first, second = triu(links[:n_sources] @ links, 1).coords
    closing = np.sort(first.astype(np.int64) << 32 | second)
    absent = closing[~is_among(closing, np.sort(pairs.keys()))]
    first, second = (part.astype(np.int32) for part in np.divmod(absent, 1 << 32))
    added = Pairs(first, second, values_of(first, second)).strongest_first()
    return joined([pairs, added])


def from_sources(pairs: Pairs, n_sources: int) -> Pairs:
    """Return ordered pairs: a pair of two sources is listed one way and then the other."""
    rows = np.arange(len(pairs.value)).repeat(1 + (pairs.second < n_sources))
    first, second, value = pairs.take(rows)
    is_return = np.r_[False, rows[1:] == rows[:-1]]
    return Pairs(np.where(is_return, second, first), np.where(is_return, first, second), value)
