"""Loci so large that they would swamp a regression: finding them, and the h² that each holds.

A jackknife takes such a locus for noise, though it is a fixed feature of the trait, and a limit on
χ² loses its h². So the whole locus stays out of the regression, and what it holds above the fitted
line is added back.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from unbraid.ldsc.estimators import MEDIAN_CHI2
from unbraid.ldsc.ld import LD, at_least_one
from unbraid.ldsc.locus_size import Locus, combined_se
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
_LEAST_LD_SHOWN = 1 / 7
"""Real GWAS show 0.4 to 1.2 of their LD scores, and independent SNPs about 0.05."""
_SAMPLED_SNPS, _RUN, _MOST_RATIO = 200_000, 250, 3
_MOST_SCALE = 4.0


@dataclass(frozen=True)
class Loci:
    """One trait's large loci, in genome order. Each array has one value for each.

    Attributes
    ----------
    start, stop, lead
        Rows of the reference: the first, the one after the last, and that with the largest χ².
    excess
        The h² above the line that was fitted to the other SNPs.
    sampling_se, ld_se
        Its errors from the GWAS's noise, and from not knowing the LD between its signals.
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
    sampling_se: Floats
    ld_se: Floats
    background: Floats
    scale: Floats

    @classmethod
    def measure(cls, ld: LD, trait: Trait, spans: Integers, fit: Fit) -> Self:
        """Measure the `spans` of `find_loci` against a `fit` of the trait's other SNPs."""
        shows_ld = not len(spans) or _shows_ld(ld, trait)
        found = [
            _measure(ld, snps, span, fit.intercept, ld.take(snps.rows).scores() @ fit.tau, shows_ld)
            for snps, span in _parts(trait, spans)
        ]
        lead, chi2, n_snps, *rest = np.array(found).reshape(-1, len(_Measured._fields)).T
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
    def excess_se(self) -> Floats:
        """The standard error of each locus alone."""
        return combined_se(self.sampling_se[:, None], self.ld_se[:, None])

    @property
    def total_se(self) -> float:
        return float(combined_se(self.sampling_se, self.ld_se))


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
    shows_ld = _shows_ld(ld, trait)
    sizes = [
        _measure(ld, snps, span, 1, per_snp * linked_snps(ld, snps.rows), shows_ld).excess
        for snps, span in _parts(trait, spans)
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


def _parts(trait: Trait, spans: Integers) -> Iterator[tuple[Trait, Integers]]:
    """Yield the trait's SNPs in each span, and all the reference's rows there."""
    places = np.searchsorted(trait.rows, spans.astype(trait.rows.dtype))
    for (start, stop), place in zip(spans.tolist(), places.tolist(), strict=True):
        yield trait.part(*place), np.arange(start, stop)


class _Measured(NamedTuple):
    lead: int
    lead_chi2: float
    n_snps: int
    excess: float
    sampling_se: float
    ld_se: float
    background: float
    scale: float


def _shows_ld(ld: LD, trait: Trait) -> bool:
    """Say whether the χ² of neighbours vary together about as much as their LD scores say.

    They do not if the reference lists far fewer SNPs than it counts, or if a simulation drew each
    Z by itself. Two χ² correlate by r², so LD multiplies the variance of a run's mean by its score.
    """
    snps = trait.part(0, min(len(trait.rows), _SAMPLED_SNPS) // _RUN * _RUN)
    if len(snps.rows) < 2 * _RUN:
        return True
    chi2, linked = snps.z**2, linked_snps(ld, snps.rows)
    expected = 1 + max(chi2.clip(0, _HIT_CHI2).mean() - 1, 0) * linked / linked.mean()
    runs = (chi2 / expected).clip(0, _MOST_RATIO).reshape(-1, _RUN)
    # Steps between runs, and their median, take no notice of the large loci.
    shown = _RUN * np.median(np.diff(runs.mean(axis=1)) ** 2) / (2 * MEDIAN_CHI2)
    typed = len(snps.rows) / (snps.rows[-1] - snps.rows[0] + 1)
    return bool(shown > _LEAST_LD_SHOWN * typed * linked.mean() * runs.var())


def _measure(
    ld: LD, snps: Trait, span: Integers, intercept: float, polygenic: Floats, shows_ld: bool
) -> _Measured:
    """Measure a locus against a line, which expects χ² to be `intercept` + N · `polygenic`."""
    chi2, n = snps.z**2, snps.n
    excess, lead = (chi2 - intercept) / n - polygenic, int(chi2.argmax())
    noise = np.abs(intercept / n + polygenic)
    locus = Locus(linked_snps(ld, span), snps.rows - span[0], excess, noise, lead)
    h2, sampling_se, ld_se = locus.size(shows_ld)
    plain, largest = np.sum(excess / locus.linked), max(_MOST_SCALE, locus.linked[lead])
    scale = np.clip(h2 / plain, 1 / _MOST_SCALE, largest) if plain > 0 else 1.0
    h2, background = scale * plain, locus.per_listed_snp(polygenic).sum()
    return _Measured(snps.rows[lead], chi2[lead], len(n), h2, sampling_se, ld_se, background, scale)
