"""The h² of one locus, and its error, from χ² and LD scores but no LD matrix.

A causal SNP adds its h² times its LD score to the locus's sum of χ² / N. So the spread, in which
each SNP's term is divided by its own LD score, is right on average, though far off for any one
causal SNP. The peak, the lead SNP's own χ² / N, is the least that the locus holds, and all of it
if the lead's LD accounts for the sum.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbraid.runtime.arrays import Floats, Integers

_CLEARLY = 3
_LEAST_BORNE_OUT = 2 / 3
# The error of a locus with several signals, fitted to simulations on real and on block LD. It
# applies in full once a single signal misses the locus's χ² by `_MISFIT`.
_LD_ERROR, _MISFIT, _WIDENING = 0.44, 0.1, 1.25
# Fitted likewise: the error from a causal SNP that the GWAS lacks, and tags only weakly.
_UNTYPED_ERROR = 12


class Size(NamedTuple):
    h2: float
    sampling_se: float
    ld_se: float


@dataclass(frozen=True)
class Locus:
    """The SNPs of one locus.

    Attributes
    ----------
    listed
        The LD score of each SNP that the reference lists.
    typed
        The positions among them of those that the GWAS has.
    excess, noise
        For each typed SNP, its χ² / N above the fitted line, and the line's own.
    lead
        The position among the typed SNPs of that with the largest χ².
    """

    listed: Floats
    typed: Integers
    excess: Floats
    noise: Floats
    lead: int

    def size(self, shows_ld: bool) -> Size:
        """Measure it. `shows_ld` says whether the whole GWAS bears its LD scores out."""
        peak, linked, spread = self._peak, self.linked, self._shares.sum()
        typed = len(self.typed) / len(self.listed)
        untyped_variance = (1 / typed - 1) * self._shares @ self._shares
        if not shows_ld and self._summed < _LEAST_BORNE_OUT * peak * linked[self.lead]:
            # The peak is just the largest of many independent squares.
            variance = 4 * np.abs(self.excess) @ (self.noise / linked**2)
            return Size(spread, np.sqrt(variance + untyped_variance), 0)
        # The lead may only tag a causal SNP that the GWAS lacks, which the spread allows for.
        by_spread = 1 - typed**2
        h2 = (1 - by_spread) * self._from_peak() + by_spread * max(spread, peak)
        variance = 4 * abs(h2) * self.noise[self.lead]
        # Under one signal no SNP has more χ² for its LD score than the lead, but for noise.
        second = np.max(self.excess - peak * linked / linked[self.lead]) - np.sqrt(variance)
        doubt = np.clip((self._clear_misfit + second / abs(peak)) / _MISFIT, 1 - typed, 1)
        # The more SNPs bear the signals out, the less can hide among them.
        n_tags = max(self._summed / peak, 1)
        several = _LD_ERROR * doubt * abs(h2) / np.cbrt(n_tags)
        unseen = _UNTYPED_ERROR * (1 - typed) ** 3 * peak / np.sqrt(n_tags)
        ld_se = np.hypot(several, unseen)
        return Size(h2, np.sqrt(variance + by_spread**2 * untyped_variance), ld_se)

    def per_listed_snp(self, values: Floats) -> Floats:
        """Divide by the LD scores, and give the SNPs that the GWAS lacks their neighbours' values.

        The lead lends its value to none, since it is no typical SNP.
        """
        shares, filled = values / self.linked, np.zeros(len(self.listed))
        if len(shares) > 1:
            others = np.delete(self.typed, self.lead), np.delete(shares, self.lead)
            filled[:] = np.interp(np.arange(len(filled)), *others)
        filled[self.typed[self.lead]] = shares[self.lead]
        return filled

    @cached_property
    def linked(self) -> Floats:
        """The LD scores of the typed SNPs."""
        return self.listed[self.typed]

    def _from_peak(self) -> float:
        peak, linked, spread = self._peak, self.linked, float(self._shares.sum())
        if abs(self._unexplained) < _CLEARLY * np.sqrt(2 * linked @ self.noise**2):
            return peak + self._unexplained / float(max(linked[self.lead], linked.mean()))
        if self._unexplained < 0:
            # Another signal, which is at most the runner-up, cancels the lead's in the neighbours.
            return peak + self._misfit * float(np.delete(self.excess, self.lead).max(initial=0))
        # Among many signals the lead is only the SNP that tags most, so it counts for less.
        with_lead = peak + self._misfit * spread
        return max(spread + (peak / with_lead) ** 3 * (with_lead - spread), peak)

    @property
    def _peak(self) -> float:
        return float(self.excess[self.lead])

    @cached_property
    def _shares(self) -> Floats:
        return self.per_listed_snp(self.excess)

    @cached_property
    def _summed(self) -> float:
        return float(self._shares @ self.listed)

    @property
    def _unexplained(self) -> float:
        """The part of the sum that the lead's LD does not account for."""
        return self._summed - self._peak * float(self.linked[self.lead])

    @property
    def _misfit(self) -> float:
        return abs(self._unexplained) / self._larger_sum

    @property
    def _clear_misfit(self) -> float:
        """The misfit, less the part that filling in the untyped SNPs is likely to have made."""
        others = np.delete(self.excess, self.lead)
        filling_se = np.sqrt((len(self.listed) / len(self.typed) - 1) * others @ others)
        return max(self._misfit - float(filling_se) / 2 / self._larger_sum, 0)

    @property
    def _larger_sum(self) -> float:
        return max(abs(self._summed), abs(self._summed - self._unexplained))


def combined_se(sampling_se: Floats, ld_se: Floats) -> Floats:
    """Return the standard error of the sum of the loci along the last axis.

    Now and then a locus hides half of its h² in signals that cancel, so the 95% interval of one
    locus must be over twice as wide as usual. The errors of several average out to a normal one.
    """
    variance = np.sum(ld_se**2, axis=-1)
    dominance = np.max(ld_se**2, axis=-1, initial=0) / np.where(variance, variance, 1)
    widened = variance * (1 + _WIDENING * dominance**3) ** 2
    return np.asarray(np.sqrt(np.sum(sampling_se**2, axis=-1) + widened))
