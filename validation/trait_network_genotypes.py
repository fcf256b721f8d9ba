"""GWAS of phenotypes made from real genotypes, so that nothing assumes LD score regression.

The panel is too small for a GWAS. So each person of a large cohort copies, segment by segment, the
genotypes of random panel members, and has several independent copies of the chromosome.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bed_reader import open_bed, to_bed
from scipy import sparse

import unbraid
from unbraid.ldsc.ld import LD
from unbraid.runtime.arrays import Floats
from validation.trait_network_scores import Truth

N_PEOPLE = 30_000
N_COPIES = 12
_SEGMENT_SNPS = 500
_REFERENCE_PEOPLE = 2_000
_CAUSAL_SHARE = 0.05
_ENVIRONMENTAL_CORRELATION = 0.3


class Cohort:
    """People made from the common SNPs of a one-chromosome panel, with their LD scores."""

    def __init__(self, bed: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        with open_bed(bed) as panel:
            genotypes = panel.read(dtype="float64")
        common = np.flatnonzero(np.abs(genotypes.mean(axis=0) / 2 - 0.5) < 0.44)
        common = common[: len(common) // _SEGMENT_SNPS * _SEGMENT_SNPS]
        # Segments by panel members by SNPs.
        counts = np.stack(np.hsplit(genotypes[:, common], len(common) // _SEGMENT_SNPS))
        n_segments, n_members, _ = counts.shape
        self.segments = (counts - counts.mean(axis=1)[:, None]) / counts.std(axis=1)[:, None]

        donors = rng.integers(n_members, size=(N_PEOPLE, N_COPIES * n_segments))
        columns = (donors + n_members * np.arange(donors.shape[1])).ravel()
        starts = np.arange(N_PEOPLE + 1) * donors.shape[1]
        self.copies_from = sparse.csr_array((np.ones(len(columns)), columns, starts))

        sample = counts[np.arange(n_segments), donors[:_REFERENCE_PEOPLE, :n_segments]]
        scores = _ld_scores(sample.reshape(_REFERENCE_PEOPLE, -1))
        scores = np.tile(scores, N_COPIES)
        self.ld = LD(scores, scores, np.array([float(len(scores))]))

    def gwas(self, truth: Truth, rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
        """Return Z and N for each trait, measured in 60 to 100% of people at 95% of SNPs."""
        phenotypes = self._phenotypes(truth, rng)
        n_traits = len(truth.h2)
        measured = rng.random(phenotypes.shape) < rng.uniform(0.6, 1, n_traits)
        n = measured.sum(axis=0)
        phenotypes -= phenotypes.mean(axis=0, where=measured)
        phenotypes *= measured / phenotypes.std(axis=0, where=measured)
        by_donor = (self.copies_from.T @ phenotypes).reshape(N_COPIES, *self.segments.shape[:2], -1)
        r = (self.segments.mT @ by_donor).reshape(-1, n_traits) / n
        z = r * np.sqrt((n - 2) / (1 - r**2))
        z[rng.random(z.shape) < 0.05] = np.nan
        return [(z[:, trait], np.full(len(z), float(n[trait]))) for trait in range(n_traits)]

    def _phenotypes(self, truth: Truth, rng: np.random.Generator) -> Floats:
        n_snps, n_traits = len(self.ld), len(truth.h2)
        effects = rng.multivariate_normal(np.zeros(n_traits), truth.rg, n_snps)
        effects *= rng.random((n_snps, 1)) < _CAUSAL_SHARE
        effects *= np.sqrt(truth.h2 / (n_snps * _CAUSAL_SHARE))
        of_donors = self.segments @ effects.reshape(N_COPIES, -1, _SEGMENT_SNPS, n_traits)
        genetic = self.copies_from @ of_donors.reshape(-1, n_traits)
        shared = np.sqrt(_ENVIRONMENTAL_CORRELATION) * rng.standard_normal((N_PEOPLE, 1))
        own = np.sqrt(1 - _ENVIRONMENTAL_CORRELATION) * rng.standard_normal(genetic.shape)
        return genetic + np.sqrt(1 - truth.h2) * (shared + own)


def _ld_scores(genotypes: Floats) -> Floats:
    """The window spans a segment, since the panel's chance LD is real LD in the cohort."""
    n_snps = genotypes.shape[1]
    snps = {"chromosome": ["22"] * n_snps, "bp_position": np.arange(1, n_snps + 1)}
    with TemporaryDirectory() as folder:
        to_bed(Path(folder, "sample.bed"), genotypes, snps)
        result = unbraid.ld_scores(
            Path(folder, "sample"), window_snps=_SEGMENT_SNPS, chromosomes="22"
        )
    return result.ld_scores["L2"].to_numpy()
