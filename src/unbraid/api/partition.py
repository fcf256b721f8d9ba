"""Heritability by annotation and by cell type."""

from collections.abc import Sequence
from typing import Unpack

from unbraid.api.arguments import require_path, require_whole
from unbraid.api.gwas_inputs import (
    GwasInput,
    open_reference,
    record_studies,
    recorded_options,
)
from unbraid.api.keywords import spell_out
from unbraid.api.results import PartitionResult
from unbraid.api.run import start_run
from unbraid.api.snp_selection import SnpOptions
from unbraid.api.types import Scheduler
from unbraid.gwas.fits.partition import ByAnnotation, partition_tables, require_room
from unbraid.gwas.fits.preparation import prepare_studies
from unbraid.gwas.fits.trait_tables import gwas_records
from unbraid.gwas.fits.traits import Fitter
from unbraid.gwas.options import GwasKeywords, MungeOptions
from unbraid.gwas.study_list import PerTrait, list_studies
from unbraid.io.ld.annotation_model import counts_all_snps, name_annotations, read_model
from unbraid.io.ld.cell_type_sets import files_read, list_cell_types
from unbraid.io.ld.exclusions import Regions
from unbraid.io.ld.files import Chromosomes
from unbraid.io.text.lines import PathLike
from unbraid.ldsc.regression import N_BLOCKS


@spell_out(MungeOptions)
def partition(
    gwas: GwasInput | None = None,
    *,
    ld: PathLike | Sequence[PathLike],
    weights: PathLike | None = None,
    frq: PathLike | None = None,
    cell_types: PathLike | None = None,
    chromosomes: Chromosomes = None,
    all_snps: bool = False,
    traits: PathLike | None = None,
    sample_prevalence: PerTrait = None,
    population_prevalence: PerTrait = None,
    exclude: Regions = None,
    chi2_max: float | None = None,
    keep_loci: bool = False,
    n_blocks: int = N_BLOCKS,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
    **gwas_options: Unpack[GwasKeywords],
) -> PartitionResult:
    """Find the annotations, or the cell types, in which heritability is concentrated.

    Parameters
    ----------
    gwas
        A raw or munged GWAS, as a path or a frame; a list of them; or a mapping from names to them.
    ld
        LD scores by annotation, with their .annot files beside them. Several sets make one model.
    weights
        LD scores for the regression weights. The default is the column `baseL2` of `ld`.
    frq
        The prefix of the panel's .frq files, if they do not lie beside the LD scores.
    cell_types
        An .ldcts file, or LD scores with a column for each cell type. Each joins `ld` on its own.
    exclude, chi2_max, keep_loci, **gwas_options
        As for `heritability`.
    chromosomes, all_snps, traits, sample_prevalence, population_prevalence, n_blocks
        As for `heritability`.
    threads, scheduler
        The most threads to use, or a Dask client or address.

    Returns
    -------
    PartitionResult
        The tables `enrichment`, `h2` and `loci`. With `cell_types`, the first table is
        `cell_types`, and those describe the baseline.

    References
    ----------
    Finucane et al. (2015), Nature Genetics 47:1228; Finucane et al. (2018), 50:621.

    Examples
    --------
    >>> import contextlib, pathlib, tempfile, polars as pl, unbraid
    >>> from unbraid.simulate.gwas_panel import write_gene_study
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     write_gene_study(pathlib.Path(), n_samples=200, n_snps=20_000)
    ...     marks = unbraid.annotate("panel", gene_sets="brain.txt", genes="genes.tsv", window_kb=0)
    ...     _ = unbraid.ld_scores("panel", annot=marks, out="brain")
    ...     result = unbraid.partition("trait.sumstats.gz", ld="brain")
    >>> result.enrichment.filter(pl.col("enrichment_q") < 0.05)["category"].to_list()
    ['brain']
    """
    options = recorded_options(locals())
    require_whole("n_blocks", n_blocks, 2)
    require_path("frq", frq, optional=True)
    require_path("cell_types", cell_types, optional=True)
    snps = SnpOptions(exclude, chi2_max, keep_loci)
    with start_run("partition", options, threads, scheduler) as run:
        studies = list_studies(
            gwas,
            traits,
            gwas_options,
            sample_prevalence=sample_prevalence,
            population_prevalence=population_prevalence,
        )
        run.add_input(traits)
        all_snps = all_snps or counts_all_snps(ld, chromosomes)
        reference = open_reference(run, ld, weights, chromosomes, all_snps=all_snps)
        studies = prepare_studies(studies, reference, frq=frq)
        selection, findings = snps.select(run, reference)
        if cell_types is None:
            model, listed = read_model(reference, frq, all_snps, run.pool), None
        else:
            model = name_annotations(reference)
            listed = list_cell_types(cell_types, reference, chromosomes, not all_snps, run.pool)
            for path, sha256 in files_read(cell_types, listed):
                run.add_input(path, sha256)
        require_room(len(studies), len(model.names), n_blocks, run.pool)
        fitter = Fitter(reference, selection, ByAnnotation(model.repeated, listed, n_blocks))
        fits = fitter.fit_all(studies, [None] * len(studies), run.pool)
        record_studies(run, studies, fits)
        tables = partition_tables(studies, fits, reference, model, listed)
        counts = {"n_traits": len(fits), "n_annotations": int((~model.repeated).sum())}
        counts |= {"n_cell_types": len(listed.names) if listed else 0, "n_blocks": n_blocks}
        findings |= {"controls": listed.controls if listed else []}
        return PartitionResult(
            tables, run.summary(**counts | findings, gwas=gwas_records(studies, fits, reference))
        )
