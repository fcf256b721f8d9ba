"""From the GWAS of an `rg` run to the estimates of all its pairs, or of those with a library."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from unbraid.gwas.fit_store import stored_pairs
from unbraid.gwas.fits.pair_tables import require_overlap, square_table, tell_set_aside
from unbraid.gwas.fits.preparation import prepare_studies
from unbraid.gwas.fits.trait_tables import gwas_records, h2_table, loci_table, stacked, with_labels
from unbraid.gwas.fits.traits import Fitter, TraitFit, fixed_intercepts, require_one_annotation
from unbraid.gwas.studies import Study
from unbraid.gwas.study_list import PerTrait, per_trait
from unbraid.gwas.trait_store import TraitFolder, is_stored
from unbraid.io.cache import digest
from unbraid.io.ld.reference import Reference, read_alleles
from unbraid.ldsc.alleles import Codes
from unbraid.ldsc.diagnostics import is_weak
from unbraid.ldsc.own_fit import Line, Selection
from unbraid.ldsc.pairs.all_pairs import PairEstimates, all_pairs, require_room
from unbraid.ldsc.pairs.library import LibraryEstimates, against_library, require_library_room
from unbraid.ldsc.pairs.shared_snps import pair_sample_sizes
from unbraid.ldsc.pairs.table import rg_table
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_disk

# Up to this many SNPs times traits stay in memory; beyond it they are read back block by block.
_MOST_CELLS_IN_MEMORY = 20_000_000
_STORED_BYTES_PER_SNP = 11
# Fewer traits' pairs are found as fast as they are stored, and more would crowd the cache.
_TRAITS_WITH_STORED_PAIRS = range(5, 400)


@dataclass(frozen=True)
class FittedTraits:
    """The traits of a run, each fitted alone and ready to be paired. A library's come last."""

    pool: Pool
    reference: Reference
    selection: Selection
    studies: Sequence[Study]
    n_library: int
    fits: Sequence[TraitFit[None]]
    aligned: Sequence[Trait]
    intercepts: Sequence[float | None]
    pair_intercept: float | None
    n_blocks: int

    @classmethod
    def of(
        cls,
        reference: Reference,
        studies: Sequence[Study],
        library: Sequence[Study],
        selection: Selection,
        *,
        intercept: PerTrait,
        gcov_intercept: float | None,
        n_blocks: int,
        pool: Pool,
    ) -> Self:
        """Read and fit every study. Fixed intercepts are those of the `studies` alone."""
        intercepts = fixed_intercepts(intercept, len(studies)) + [None] * len(library)
        [pair_intercept] = per_trait(gcov_intercept, 1, "gcov-intercept")
        require_one_annotation(reference)
        prepare = partial(prepare_studies, reference=reference, alleles=True)
        if library:
            require_library_room(len(studies), len(library), len(reference.ld), n_blocks, pool)
        else:
            require_room(len(studies), len(reference.ld), n_blocks, pool)
        studies = prepare(studies) + (prepare(library) if library else [])
        folder = _folder_if_many(studies, reference, pool)
        fitter = Fitter(reference, selection, Line(n_blocks), keep=folder is None, folder=folder)
        fits = fitter.fit_all(studies, intercepts, pool)
        aligned = folder or [fitted.trait for fitted in fits if fitted.trait]
        fitted = studies, len(library), fits, aligned, intercepts, pair_intercept
        return cls(pool, reference, selection, *fitted, n_blocks)

    @property
    def names(self) -> list[str]:
        return [study.name for study in self.studies]

    @property
    def findings(self) -> dict[str, Any]:
        """What the summary says of the traits."""
        return {
            "n_traits": len(self.fits),
            "n_blocks": self.n_blocks,
            "m": float(self.reference.ld.m.sum()),
            "gwas": gwas_records(self.studies, self.fits, self.reference),
        }

    @property
    def liability(self) -> Floats:
        """What takes each trait's h² to the liability scale, or 1."""
        return np.array([fitted.liability or 1.0 for fitted in self.fits])

    @cached_property
    def h2(self) -> pl.DataFrame:
        """The table of heritabilities, with `weak`."""
        weak = pl.Series("weak", [is_weak(fitted.own.fit) for fitted in self.fits])
        return with_labels(h2_table(self.fits).hstack([weak]), self.studies)

    def all_pairs(self) -> tuple[PairEstimates, dict[str, pl.DataFrame]]:
        """Return the estimates of every pair, and the tables that hold them."""
        found, names = self._estimate(self.n_blocks), self.names
        pairs = np.triu_indices(len(names), 1)
        tables = self._tables(
            rg_table(names, found, self.liability, pairs), found.n_snps.diagonal()
        )
        tables["rg_matrix"] = square_table(names, found.rg)
        tables["intercept_matrix"] = square_table(names, found.intercept)
        return found, tables

    def against_library(self) -> tuple[LibraryEstimates, dict[str, pl.DataFrame]]:
        """Return the estimates of each new trait with each of the library, and their tables."""
        n_new = len(self.studies) - self.n_library
        found = against_library(
            self.aligned,
            [fitted.own for fitted in self.fits],
            n_new,
            self.reference.ld,
            selection=self.selection,
            alleles=self._alleles,
            intercepts=self.intercepts,
            pair_intercept=self.pair_intercept,
            n_blocks=self.n_blocks,
            pool=self.pool,
        )
        first, second = np.indices(found.rg.shape).reshape(2, -1)
        rg = rg_table(self.names, found, self.liability, (first, second), n_new)
        return found, self._tables(rg, found.n_aligned)

    def for_export(self, estimates: PairEstimates, n_blocks: int) -> tuple[PairEstimates, Floats]:
        """Return the `estimates` of all pairs in so many blocks, and each pair's sample size."""
        n = pair_sample_sizes(self.aligned, len(self.reference.ld), self._alleles, self.selection)
        return (estimates if n_blocks == self.n_blocks else self._estimate(n_blocks)), n

    @cached_property
    def _alleles(self) -> Codes | None:
        return read_alleles(self.reference)

    def _estimate(self, n_blocks: int) -> PairEstimates:
        fixed = np.full((len(self.fits), len(self.fits)), self.pair_intercept, np.float64)
        np.fill_diagonal(fixed, np.array(self.intercepts, np.float64))
        estimate = partial(
            all_pairs,
            self.aligned,
            [fitted.own.fit.weighted_by for fitted in self.fits],
            self.reference.ld,
            loci=[fitted.own.loci for fitted in self.fits],
            selection=self.selection,
            alleles=self._alleles,
            intercepts=fixed,
            n_blocks=n_blocks,
            pool=self.pool,
        )
        if self.pool.remote or len(self.fits) not in _TRAITS_WITH_STORED_PAIRS:
            return estimate()
        settings = n_blocks, self.pair_intercept, digest(self._alleles)
        stored = [fitted.stored for fitted in self.fits]
        return stored_pairs(stored, settings, estimate, self.reference.cache)

    def _tables(self, rg: pl.DataFrame, n_aligned: Integers) -> dict[str, pl.DataFrame]:
        require_overlap(self.studies, rg)
        tell_set_aside(self.studies, self.fits, self.h2, rg, n_aligned)
        loci = loci_table(self.fits, self.reference)
        return {"rg": rg, "h2": self.h2, "loci": loci, "ld_bins": stacked(self.fits, "ld_bins")}


def _folder_if_many(
    studies: Sequence[Study], reference: Reference, pool: Pool
) -> TraitFolder | None:
    n_snps = len(reference.ld)
    if len(studies) * n_snps <= _MOST_CELLS_IN_MEMORY and not pool.remote:
        return None
    folder = TraitFolder.create(len(studies), reference, pool)
    new = sum(not is_stored(study, reference) for study in studies)
    what = f"storing {new:,} traits"
    require_disk(new * n_snps * _STORED_BYTES_PER_SNP, folder.folder, what, "move UNBRAID_CACHE")
    return folder
