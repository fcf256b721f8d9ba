"""Each trait's fit by annotation and by cell type, and the tables that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from unbraid.gwas.fits.trait_tables import h2_table, loci_table, with_labels
from unbraid.gwas.fits.traits import TraitFit
from unbraid.gwas.studies import Study
from unbraid.io.ld.cell_type_batches import CellTypes
from unbraid.io.ld.reference import Reference
from unbraid.ldsc.own_fit import ChosenSnps
from unbraid.ldsc.partition.cell_types import ranked
from unbraid.ldsc.partition.collinearity import Dependence, fit_independent
from unbraid.ldsc.partition.enrichment import LociInAnnotations
from unbraid.ldsc.partition.model import AnnotationModel
from unbraid.ldsc.regression import Fit
from unbraid.runtime.arrays import Floats, Mask
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory


def require_room(n_traits: int, n_annotations: int, n_blocks: int, pool: Pool) -> None:
    """Refuse a jackknife that cannot fit in memory."""
    n_fits = 1 if pool.remote else min(n_traits, pool.n_workers)
    n_bytes = 40 * n_fits * n_blocks * (n_annotations + 100) ** 2
    require_memory(n_bytes, "the jackknife", "use fewer blocks or annotations")


@dataclass(frozen=True)
class _Details:
    dependence: Dependence
    cell_types: Floats | None
    """τ and its standard error for each."""


@dataclass(frozen=True)
class ByAnnotation:
    """The method for several columns of LD scores, with the test of any cell types."""

    repeated: Mask
    cell_types: CellTypes | None
    n_blocks: int

    def __call__(self, snps: ChosenSnps, intercept: float | None) -> tuple[Fit, _Details]:
        own = fit_independent(snps.regression, self.repeated, self.n_blocks)
        tested = self.cell_types.test(snps.regression, own, snps.rows) if self.cell_types else None
        return own.fit, _Details(own.dependence, tested)


def partition_tables(
    studies: Sequence[Study],
    fits: Sequence[TraitFit[_Details]],
    reference: Reference,
    model: AnnotationModel,
    cell_types: CellTypes | None,
) -> dict[str, pl.DataFrame]:
    """Return the tables of the result, the main one first."""
    parts: dict[str, list[pl.DataFrame]] = {"cell_types": [], "enrichment": []}
    for study, fitted in zip(studies, fits, strict=True):
        trait, details = pl.lit(study.name).alias("trait"), fitted.details
        assert details
        if cell_types and details.cell_types is not None:
            table = ranked(cell_types.names, details.cell_types, study.label)
            parts["cell_types"].append(table.select(trait, pl.all()))
        loci = LociInAnnotations.of(fitted.own.loci, reference.ld)
        table = model.table(fitted.own.fit, loci, details.dependence, study.label)
        parts["enrichment"].append(table.select(trait, pl.all()))
    tables = {name: pl.concat(frames).fill_nan(None) for name, frames in parts.items() if frames}
    h2 = with_labels(h2_table(fits), studies)
    return tables | {"h2": h2, "loci": loci_table(fits, reference)}
