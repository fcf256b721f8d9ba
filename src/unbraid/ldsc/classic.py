"""What ldsc computes and the native commands do another way, kept to reproduce its numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unbraid.ldsc.ld import LD
from unbraid.ldsc.regression import Fit
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.stats.jackknife import standard_error

MAX_CONDITION = 1e5


@dataclass(frozen=True)
class MatchedPair:
    """Two traits on the SNPs at which their alleles match, with Z signed for the same allele."""

    rows: Integers
    z: tuple[Floats, Floats]
    n: tuple[Floats, Floats]
    n_shared: int
    """How many SNPs both have, whatever their alleles."""

    @classmethod
    def of(cls, first: Trait, second: Trait, n_reference: int) -> Self:
        in_second = np.full(n_reference, -1, np.int32)
        in_second[second.rows] = np.arange(len(second.rows), dtype=np.int32)
        partners = in_second.take(first.rows)
        codes = second.alleles.take(partners)
        mine = np.flatnonzero((partners >= 0) & (codes != 0) & (abs(codes) == abs(first.alleles)))
        theirs = partners.take(mine)
        second_z = second.z.take(theirs)
        second_z *= np.sign(codes * first.alleles).take(mine)
        sizes = first.n[mine], second.n[theirs]
        n_shared = int(np.count_nonzero(partners >= 0))
        return cls(first.rows.take(mine), (first.z.take(mine), second_z), sizes, n_shared)

    def below(self, chi2_max: float) -> Self:
        """Keep the SNPs at which the geometric mean of the two χ² is below the limit."""
        kept: Mask = self.z[0] ** 2 * self.z[1] ** 2 < chi2_max**2
        z, n = ((values[0][kept], values[1][kept]) for values in (self.z, self.n))
        return type(self)(self.rows[kept], z, n, self.n_shared)


@dataclass(frozen=True)
class Categories:
    """A fit split over its annotations, as if they did not overlap."""

    part: Floats
    part_se: Floats
    prop_snps: Floats
    prop: Floats
    enrichment: Floats
    tau_se: Floats

    @classmethod
    def of(cls, fit: Fit) -> Self:
        part, tau_se = fit.tau * fit.m, standard_error(fit.tau_delete)
        prop, prop_snps = part / fit.total, fit.m / fit.m.sum()
        return cls(part, tau_se * np.abs(fit.m), prop_snps, prop, prop / prop_snps, tau_se)


def condition_number(ld: LD) -> float:
    """Return the ratio of the largest singular value of the LD scores to the smallest."""
    step = 10_000
    parts = (ld.scores(slice(start, start + step)) for start in range(0, len(ld), step))
    return float(np.sqrt(np.linalg.cond(sum(part.T @ part for part in parts))))
