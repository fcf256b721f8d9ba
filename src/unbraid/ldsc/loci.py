"""Loci so large that they would swamp a regression: finding them, and the h² that each holds.

A jackknife takes such a locus for noise, though it is a fixed feature of the trait, and a limit on
χ² loses its h². So the whole locus stays out of the regression, and what it holds above the fitted
line is added back.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from unbraid.ldsc.ld import LD, at_least_one
from unbraid.ldsc.regression import Fit
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers, Mask

LEAD_CHI2, LEAST_SHARE = 80, 0.005
"""A large locus has a SNP with this many times the mean χ² of the rest, and this share of h².

By χ² alone, high LD would pick many small loci, whose loss would tilt the line.
"""

_HIT_CHI2 = 30
"""Times the χ² that its LD score predicts: genome-wide significance, given polygenic signal."""
_MARGIN = 5
"""A locus ends this many LD scores' worth of SNPs after its last hit, or at `_MOST_BASES`."""
_MOST_BASES = 1_000_000
_MOST_OF_GENOME = 0.25
"""Loci that would cover more are the trait's ordinary signal, and stay in the regression."""
# The relative error of a locus with several causal SNPs, as found on the LD of real genotypes. It
# applies in full once the lead SNP's LD misses the locus's sum by `_MISFIT`.
_SEVERAL_ERROR, _MISFIT = 0.33, 0.2
_CLEARLY = 3
# Trust in the lead SNP halves when it accounts for only 86% of its locus, or for 160%.
_IF_TOO_LITTLE, _IF_TOO_MUCH = 30, 3
_MOST_SCALE = 4.0


@dataclass(frozen=True)
class Loci:
    """One trait's large loci, in genome order. Each array has one value for each.

    Attributes
    ----------
    start, stop, lead
        Rows of the reference: the first, the one after the last, and that with the largest χ².
    excess, excess_se
        The h² above the line that was fitted to the other SNPs.
    background
        The h² that the line gives the locus.
    scale
        `excess` over the plain sum of excess χ² / (N · `linked_snps`). Pairs weight by it too.
    """

    start: Integers
    stop: Integers
    lead: Integers
    lead_chi2: Floats
    n_snps: Integers
    excess: Floats
    excess_se: Floats
    background: Floats
    scale: Floats

    @classmethod
    def measure(cls, ld: LD, trait: Trait, spans: Integers, fit: Fit) -> Self:
        """Measure the `spans` of `find_loci` against a `fit` of the trait's other SNPs."""
        found = [
            _measure(ld, snps, n_listed, fit.intercept, ld.take(snps.rows).scores() @ fit.tau)
            for snps, n_listed in _parts(trait, spans)
        ]
        lead, chi2, n_snps, *rest = np.array(found).reshape(-1, len(_Locus._fields)).T
        start, stop = spans.T
        return cls(start, stop, lead.astype(np.int64), chi2, n_snps.astype(np.int64), *rest)

    def __len__(self) -> int:
        return len(self.start)

    @property
    def h2(self) -> Floats:
        """All the h² that each locus holds."""
        return self.excess + self.background

    @property
    def total(self) -> float:
        """The h² to add to the regression's."""
        return float(self.excess.sum())

    @property
    def total_se(self) -> float:
        return float(np.sqrt(self.excess_se @ self.excess_se))


def linked_snps(ld: LD, rows: Integers) -> Floats:
    """Return the LD score of these SNPs, counting only the SNPs that the reference lists."""
    return at_least_one(ld.weight[rows]) * ld.listed_per_weight


def find_loci(ld: LD, trait: Trait, chi2: Floats) -> Integers:
    """Return the (n_loci, 2) first and after-last reference rows of a trait's large loci."""
    none, overall = np.empty((0, 2), np.int64), max(float(chi2.mean()), 1.0)
    # The loci themselves may be most of the mean, above all on a single chromosome.
    largest = chi2[chi2 > _HIT_CHI2 * overall]
    mean = max((chi2.sum() - largest.sum()) / (len(chi2) - len(largest)), 1.0)
    if chi2.max() <= LEAD_CHI2 * mean:
        return none
    usual = float(ld.weight.mean()) * ld.listed_per_weight
    hits = np.flatnonzero(chi2 > _HIT_CHI2 * mean)
    expected = 1 + (mean - 1) * linked_snps(ld, trait.rows[hits]) / usual
    hits = hits[chi2[hits] > _HIT_CHI2 * expected]
    if not len(hits):
        return none
    spans, first = _around(ld, trait.rows[hits].astype(np.int64), usual)
    spans = spans[np.maximum.reduceat(chi2[hits], first) > LEAD_CHI2 * mean]
    # The line that the mean χ² suggests is good enough to tell which are large.
    per_snp, total = (np.array([mean, overall]) - 1) / (usual * trait.n.mean()) * (1, len(ld))
    sizes = [
        _measure(ld, snps, n_listed, 1, per_snp * linked_snps(ld, snps.rows)).excess
        for snps, n_listed in _parts(trait, spans)
    ]
    spans = spans[np.array(sizes) > LEAST_SHARE * total]
    n_inside = sum(len(snps.rows) for snps, _ in _parts(trait, spans))
    return none if n_inside > _MOST_OF_GENOME * len(chi2) else spans


def outside(rows: Integers, spans: Integers) -> Mask:
    """Say which of the ascending `rows` lie in none of the `spans`."""
    is_outside = np.ones(len(rows), bool)
    for start, stop in np.searchsorted(rows, spans.astype(rows.dtype)):
        is_outside[start:stop] = False
    return is_outside


def _around(ld: LD, hits: Integers, usual: float) -> tuple[Integers, Integers]:
    """Return the spans that cover some rows and their margins, and the first hit of each."""
    margin = np.ceil(_MARGIN * linked_snps(ld, hits).clip(usual)).astype(np.int64)
    start, stop = hits - margin, hits + margin + 1
    if ld.places is not None:
        start = start.clip(np.searchsorted(ld.places, ld.places[hits] - _MOST_BASES))
        stop = stop.clip(None, np.searchsorted(ld.places, ld.places[hits] + _MOST_BASES))
    start, stop = np.minimum.accumulate(start[::-1])[::-1], np.maximum.accumulate(stop)
    first = np.flatnonzero(np.append(True, start[1:] >= stop[:-1]))
    return np.column_stack([start[first], np.maximum.reduceat(stop, first)]).clip(0, len(ld)), first


def _parts(trait: Trait, spans: Integers) -> Iterator[tuple[Trait, int]]:
    """Yield the trait's SNPs in each span, and how many the reference lists there."""
    places = np.searchsorted(trait.rows, spans.astype(trait.rows.dtype))
    for (start, stop), place in zip(spans.tolist(), places.tolist(), strict=True):
        yield trait.part(*place), stop - start


class _Locus(NamedTuple):
    lead: int
    lead_chi2: float
    n_snps: int
    excess: float
    excess_se: float
    background: float
    scale: float


def _trust(share: float, strictness: float) -> float:
    """Return 1 for a lead SNP whose LD accounts for exactly its locus, and less either side."""
    return float(np.exp(-strictness * np.log(share) ** 2)) if share > 0 else 0.0


def _measure(ld: LD, snps: Trait, n_listed: int, intercept: float, polygenic: Floats) -> _Locus:
    """Measure a locus against a line, which expects χ² to be `intercept` + N · `polygenic`.

    A causal SNP adds its h² times its LD score to the sum of χ² / N. Dividing each SNP's term by
    its own LD score is right on average, but a quarter off for any one causal SNP. The lead SNP's
    own χ² / N is far closer, if its LD accounts for the sum or it holds most of the h². Among
    many causal SNPs the lead is just the one that tags most.
    """
    chi2, n, linked = snps.z**2, snps.n, linked_snps(ld, snps.rows)
    excess, lead = (chi2 - intercept) / n - polygenic, int(chi2.argmax())
    # Each SNP stands for some that the GWAS lacks, but for the lead, which is no typical SNP.
    counts = np.full(len(n), (n_listed - 1) / max(len(n) - 1, 1))
    counts[lead] = 1
    spread, summed = counts @ (excess / linked), counts @ excess
    unexplained = summed - excess[lead] * linked[lead]
    noise = np.abs(intercept / n + polygenic)
    if abs(unexplained) < _CLEARLY * np.sqrt(2 * linked @ noise**2):
        best = excess[lead] + unexplained / max(linked[lead], linked.mean())
    elif unexplained > 0:
        share = 1 - unexplained / summed
        dominance = (excess[lead] / max(spread, excess[lead])) ** 2
        trust = max(_trust(share, _IF_TOO_LITTLE), dominance)
        best = spread + trust * (excess[lead] - share * spread)
    else:
        # The neighbours show less than the lead's LD demands, unless the GWAS lacks them all.
        all_untyped = (1 - len(n) / n_listed) ** linked[lead]
        trust = max(_trust(1 - unexplained / summed, _IF_TOO_MUCH), all_untyped)
        best = trust * excess[lead] + (1 - trust) * spread
    plain = np.sum(excess / linked)
    largest = max(_MOST_SCALE, linked[lead])
    scale = np.clip(best / plain, 1 / _MOST_SCALE, largest) if plain > 0 else 1.0
    h2 = scale * plain
    misfit = min(abs(unexplained / summed) / _MISFIT, 1) if summed else 1
    # The errors of many signals partly cancel, and the lead's share tells how many there are.
    guessed = _SEVERAL_ERROR * misfit * np.cbrt(h2**2 * min(excess[lead], abs(h2)))
    se = np.sqrt(4 * abs(h2) * noise[lead] + guessed**2)
    background = counts @ (polygenic / linked)
    return _Locus(snps.rows[lead], chi2[lead], len(n), h2, se, float(background), scale)
