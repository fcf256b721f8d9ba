"""The pairs of an association network: all of them, the strongest, or those deconvolution needs."""

from dataclasses import dataclass

import numpy as np

from unbraid.network.information import Information
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.search import is_among
from unbraid.stats.standardise import unit_columns
from unbraid.stats.tiles import Pairs, joined, pair_products, strongest_pairs

BYTES_PER_PAIR = 120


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


Measure = Correlation | Information


def build_measure(name: str, values: Floats, pool: Pool) -> Measure:
    """Return a measure on samples x variables, which for Spearman's are already ranks."""
    if name in ("pearson", "spearman"):
        return Correlation(np.ascontiguousarray(unit_columns(values).T))
    information = Information.of(values, pool)
    return information if name == "mi" else information.in_context(pool)


def with_evidence(pairs: Pairs, n_solved: int, measure: Measure, n_sources: int) -> Pairs:
    """Add the weaker pairs that close a triangle with two of the first `n_solved`.

    Deconvolution of those reads no other pair, so it gives what it would give with all.
    """
    from scipy.sparse import csr_array, triu

    solved = pairs.take(slice(n_solved))
    ends = np.r_[solved.first, solved.second], np.r_[solved.second, solved.first]
    degrees = np.bincount(ends[0])
    n_closing = min(int(degrees @ degrees), len(degrees) ** 2) / 2
    require_memory(
        BYTES_PER_PAIR * n_closing, "listing the pairs around the strongest", "set --top"
    )
    links = csr_array((np.ones(len(ends[0]), bool), ends), shape=(len(degrees),) * 2)
    first, second = triu(links[:n_sources] @ links, 1).coords
    closing = np.sort(first.astype(np.int64) << 32 | second)
    absent = closing[~is_among(closing, np.sort(pairs.keys()))]
    first, second = (part.astype(np.int32) for part in np.divmod(absent, 1 << 32))
    added = Pairs(first, second, measure.of_pairs(first, second)).strongest_first()
    return joined([pairs, added])


def from_sources(pairs: Pairs, n_sources: int) -> Pairs:
    """Return ordered pairs: a pair of two sources is listed one way and then the other."""
    rows = np.arange(len(pairs.value)).repeat(1 + (pairs.second < n_sources))
    first, second, value = pairs.take(rows)
    is_return = np.r_[False, rows[1:] == rows[:-1]]
    return Pairs(np.where(is_return, second, first), np.where(is_return, first, second), value)
