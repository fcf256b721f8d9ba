"""The genetic correlation of every pair of traits, and which of them are direct."""

import inspect
from collections.abc import Mapping
from typing import Any, Unpack

from unbraid.api.arguments import flag_of, require_whole
from unbraid.api.gwas_inputs import (
    GwasInput,
    open_reference,
    record_studies,
    recorded_options,
)
from unbraid.api.keywords import spell_out
from unbraid.api.results import GeneticCorrelationResult
from unbraid.api.run import Run, start_run
from unbraid.api.snp_selection import SnpOptions
from unbraid.api.trait_questions import TraitNames, as_entries, checked_question
from unbraid.api.types import Matrix, Scheduler, TableLike
from unbraid.errors import InputError
from unbraid.gwas.fits.given_covariances import load_covariances
from unbraid.gwas.fits.pairs import FittedTraits
from unbraid.gwas.genomicsem import export_blocks, genomic_sem_attachment
from unbraid.gwas.options import GwasKeywords, MungeOptions
from unbraid.gwas.study_list import PerTrait, list_library, list_studies
from unbraid.io.ld.exclusions import Regions
from unbraid.io.ld.files import Chromosomes
from unbraid.io.text.lines import PathLike, is_path
from unbraid.ldsc.pairs.all_pairs import PairEstimates
from unbraid.ldsc.pairs.solving import FEWEST_BLOCKS
from unbraid.ldsc.regression import N_BLOCKS
from unbraid.ldsc.trait_network.estimates import GeneticCovariances

_FOR_COVARIANCES = ("covariance", "sampling_covariance", "given", "difference", "fdr")


@spell_out(MungeOptions)
def genetic_correlation(
    gwas: GwasInput | None = None,
    *,
    ld: PathLike | None = None,
    weights: PathLike | None = None,
    chromosomes: Chromosomes = None,
    all_snps: bool = False,
    traits: PathLike | None = None,
    against: PathLike | None = None,
    sample_prevalence: PerTrait = None,
    population_prevalence: PerTrait = None,
    intercept: PerTrait = None,
    gcov_intercept: float | None = None,
    covariance: TableLike | Matrix | Mapping[str, TableLike | Matrix] | None = None,
    sampling_covariance: TableLike | Matrix | None = None,
    given: TraitNames = None,
    difference: TraitNames = None,
    fdr: float = 0.05,
    genomic_sem: bool = False,
    exclude: Regions = None,
    chi2_max: float | None = None,
    keep_loci: bool = False,
    n_blocks: int = N_BLOCKS,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
    **gwas_options: Unpack[GwasKeywords],
) -> GeneticCorrelationResult:
    """Estimate the genetic correlation of every pair of traits, and find the direct ones.

    Parameters
    ----------
    gwas
        A list of raw or munged GWAS, each a path or a pandas or polars frame, or a mapping from
        trait names to them.
    ld, weights, chromosomes, all_snps, traits, sample_prevalence, population_prevalence
        As for `heritability`.
    against
        The manifest of a library. Each GWAS is then paired with each of its traits and with no
        other, and there is no network. `intercept` and the options for raw files pass it by.
    intercept
        Fix the traits' own intercepts, at one value for all or one for each.
    gcov_intercept
        Fix the intercept of every pair; 0 says that no two GWAS share samples.
    covariance, sampling_covariance
        Start from finished estimates, with no GWAS and no `ld`: GenomicSEM's list in a .RData,
        .rds or .R file or as a mapping, or else S and V as two tables or matrices.
    given
        Condition every pair on these traits, and test the change from rg.
    difference
        Two traits, A and B: test rg(A, C) - rg(B, C) for every other trait C.
    fdr
        The false discovery rate of the direct edges.
    genomic_sem
        Attach `genomicsem.R`, which holds S, V, I, N and m for GenomicSEM.
    exclude, chi2_max, keep_loci, n_blocks, threads, **gwas_options
        As for `heritability`.
    scheduler
        A Dask client, or its scheduler's address. The workers must see the files and the cache.

    Returns
    -------
    GeneticCorrelationResult
        The tables `rg` (every pair and its verdict), `h2`, `edges` (the direct pairs), `indirect`,
        `undecided`, `factors`, `variables` and `rg_matrix`; from GWAS also `intercept_matrix`,
        `loci` and `ld_bins`. With `against` there is no network. `difference` adds `differences`
        as the main table.

    References
    ----------
    Bulik-Sullivan et al. (2015), Nature Genetics 47:1236.

    Examples
    --------
    >>> import tempfile, pathlib, unbraid
    >>> from unbraid.simulate.gwas import write_gwas
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = pathlib.Path(name)
    ...     truth = write_gwas(folder, n_traits=2, n_snps=20_000, seed=1)
    ...     files = sorted(folder.glob("trait*.gz"))
    ...     result = unbraid.genetic_correlation(files, ld=folder / "ld")
    >>> row = result.rg.row(0, named=True)
    >>> bool(abs(row["rg"] - truth.rg[0, 1]) < 3 * row["rg_se"])
    True
    """
    given, difference = as_entries(given), as_entries(difference)
    options = recorded_options(locals())
    require_whole("n_blocks", n_blocks, FEWEST_BLOCKS)
    if covariance is not None or sampling_covariance is not None:
        options = _options_for_covariances(options | {"gwas": gwas})
        with start_run("rg", options, threads, scheduler) as run:
            return _from_covariances(run, options, covariance, sampling_covariance)
    if ld is None:
        raise InputError(
            "give --ld (ld=) with GWAS files, or start from --covariance (covariance=)"
        )
    snps = SnpOptions(exclude, chi2_max, keep_loci)
    if against is not None and (given or genomic_sem):
        raise InputError(
            "--given and --genomicsem need all pairs; list the library with --traits, not --against"
        )
    with start_run("rg", options, threads, scheduler) as run:
        studies = list_studies(
            gwas,
            traits,
            gwas_options,
            sample_prevalence=sample_prevalence,
            population_prevalence=population_prevalence,
        )
        library = list_library(against, studies)
        if len(studies) + len(library) < 2:
            raise InputError("a genetic correlation needs at least two GWAS; for one, use h2")
        run.add_input(traits)
        run.add_input(against)
        question = checked_question(options, [study.name for study in studies], len(library))
        reference = open_reference(run, ld, weights, chromosomes, all_snps=all_snps)
        selection, findings = snps.select(run, reference)
        fitted = FittedTraits.of(
            reference,
            studies,
            library,
            selection,
            intercept=intercept,
            gcov_intercept=gcov_intercept,
            n_blocks=n_blocks,
            pool=run.pool,
        )
        record_studies(run, fitted.studies, fitted.fits)
        findings |= fitted.findings
        if library:
            tables = question.answer_for_library(*fitted.against_library())
            summary = run.summary(**findings, n_against=len(library), fdr=fdr)
            return GeneticCorrelationResult(tables, summary)
        pairs, tables = fitted.all_pairs()
        tables, answers = question.answer(GeneticCovariances.of_pairs(pairs), tables, run.pool)
        attachments = _export(fitted, pairs) if genomic_sem else {}
        return GeneticCorrelationResult(tables, run.summary(**findings | answers), attachments)


def _from_covariances(
    run: Run, options: dict[str, Any], covariance: object, sampling_covariance: object
) -> GeneticCorrelationResult:
    estimates, tables = load_covariances(covariance, sampling_covariance)
    run.add_input(covariance)
    run.add_input(sampling_covariance)
    question = checked_question(options, tables["h2"]["trait"].to_list())
    tables, answers = question.answer(estimates, tables, run.pool)
    return GeneticCorrelationResult(tables, run.summary(n_traits=len(tables["h2"]), **answers))


def _export(fitted: FittedTraits, pairs: PairEstimates) -> dict[str, str]:
    pairs, n = fitted.for_export(pairs, export_blocks(len(fitted.names)))
    return genomic_sem_attachment(fitted.names, pairs, n, fitted.liability)


def _options_for_covariances(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that apply to S and V, and refuse any other that was set."""
    if options["covariance"] is None:
        raise InputError("--sampling-covariance needs S too, with --covariance (covariance=)")
    for name, parameter in inspect.signature(genetic_correlation).parameters.items():
        value = options.get(name, parameter.default)
        is_unset = value is None or (isinstance(value, tuple | list | Mapping) and not value)
        is_default = isinstance(value, str | int | float) and value == parameter.default
        if name not in _FOR_COVARIANCES and not (is_unset or is_default):
            flag = flag_of(name)
            raise InputError(f"--covariance starts from finished estimates, so it takes no {flag}")
    in_memory = {name: "in memory" for name in _FOR_COVARIANCES[:2] if not is_path(options[name])}
    kept = {name: options[name] for name in _FOR_COVARIANCES}
    return kept | {name: text for name, text in in_memory.items() if kept[name] is not None}
