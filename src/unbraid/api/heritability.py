"""SNP heritability from GWAS summary statistics."""

from numbers import Real
from typing import Unpack

from unbraid.api.arguments import require_whole
from unbraid.api.gwas_inputs import (
    GwasInput,
    open_reference,
    record_studies,
    recorded_options,
)
from unbraid.api.keywords import spell_out
from unbraid.api.results import HeritabilityResult
from unbraid.api.run import start_run
from unbraid.api.snp_selection import SnpOptions
from unbraid.errors import InputError
from unbraid.gwas.fits.preparation import prepare_studies
from unbraid.gwas.fits.trait_tables import gwas_records, h2_table, loci_table, stacked, with_labels
from unbraid.gwas.fits.traits import Fitter, fixed_intercepts, require_one_annotation
from unbraid.gwas.options import GwasKeywords, MungeOptions
from unbraid.gwas.study_list import PerTrait, list_studies
from unbraid.io.ld.exclusions import Regions
from unbraid.io.ld.files import Chromosomes
from unbraid.io.text.lines import PathLike
from unbraid.ldsc.own_fit import Line
from unbraid.ldsc.regression import N_BLOCKS


@spell_out(MungeOptions)
def heritability(
    gwas: GwasInput | None = None,
    *,
    ld: PathLike,
    weights: PathLike | None = None,
    chromosomes: Chromosomes = None,
    all_snps: bool = False,
    traits: PathLike | None = None,
    sample_prevalence: PerTrait = None,
    population_prevalence: PerTrait = None,
    intercept: PerTrait = None,
    two_step: float | None = None,
    exclude: Regions = None,
    chi2_max: float | None = None,
    keep_loci: bool = False,
    n_blocks: int = N_BLOCKS,
    threads: int | None = None,
    **gwas_options: Unpack[GwasKeywords],
) -> HeritabilityResult:
    """Estimate SNP heritability, and the inflation that is not polygenic, by LD score regression.

    Parameters
    ----------
    gwas
        A raw or munged GWAS, as a path or a pandas or polars frame; a list of them; or a mapping
        from trait names to them.
    ld
        LD scores: a folder, an ldsc prefix, or a name from `list_references`.
    weights
        LD scores for the regression weights, if they are not `ld`.
    chromosomes
        The chromosomes to use, such as "1-5,7". Without it, all 22 must be there.
    all_snps
        Scale h² to all reference SNPs (`.l2.M`), and not to those with MAF > 5%.
    traits
        A manifest with the column `file`, and any of `name`, `label`, `N`, the prevalences and the
        options for raw files.
    sample_prevalence, population_prevalence
        One value for each GWAS, None for a quantitative trait. They add `h2_liability`. The sample
        prevalence can be left out where the file shows it.
    intercept
        Fix the intercept, at one value for all traits or one for each.
    two_step
        Take the intercept from SNPs with χ² under this, as ldsc does with 30. It biases h²
        downwards in a large GWAS.
    exclude
        What to leave out of the regression beside the human MHC: regions such as "19:44.9-45.9Mb"
        and BED files, in the reference's build. "none" keeps the MHC in.
    chi2_max
        Leave out the SNPs whose χ² is at least this, in place of measuring large loci apart. It
        biases h² downwards.
    keep_loci
        Keep very large loci in the regression. By default they are measured apart and added back.
    n_blocks
        The number of jackknife blocks.
    threads
        The most threads to use.
    **gwas_options
        How to read raw files: the keywords of `munge`, such as `n` and `variants`.

    Returns
    -------
    HeritabilityResult
        The tables `h2` (on the observed scale), `loci`, `ld_bins` and `qq`.

    References
    ----------
    Bulik-Sullivan et al. (2015), Nature Genetics 47:291.

    Examples
    --------
    >>> import tempfile, pathlib, unbraid
    >>> from unbraid.simulate.gwas import write_gwas
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = pathlib.Path(name)
    ...     truth = write_gwas(folder, n_traits=2, n_snps=20_000, seed=1)
    ...     result = unbraid.heritability(folder / "trait1.sumstats.gz", ld=folder / "ld")
    >>> row = result.h2.row(0, named=True)
    >>> bool(abs(row["h2"] - truth.h2[0]) < 3 * row["h2_se"])
    True
    """
    options = recorded_options(locals())
    require_whole("n_blocks", n_blocks, 2)
    _check_two_step(two_step, intercept)
    # The two-step estimator is asked for to match ldsc, which has every locus in its slope.
    snps = SnpOptions(exclude, chi2_max, keep_loci or two_step is not None)
    with start_run("h2", options, threads) as run:
        studies = list_studies(
            gwas,
            traits,
            gwas_options,
            sample_prevalence=sample_prevalence,
            population_prevalence=population_prevalence,
        )
        run.add_input(traits)
        intercepts = fixed_intercepts(intercept, len(studies))
        reference = open_reference(run, ld, weights, chromosomes, all_snps=all_snps)
        require_one_annotation(reference)
        studies = prepare_studies(studies, reference)
        selection, findings = snps.select(run, reference)
        fitter = Fitter(reference, selection, Line(n_blocks, two_step))
        fits = fitter.fit_all(studies, intercepts, run.pool)
        record_studies(run, studies, fits)
        tables = {"h2": with_labels(h2_table(fits), studies), "loci": loci_table(fits, reference)}
        tables |= {name: stacked(fits, name) for name in ("ld_bins", "qq")}
        findings |= {"m": reference.ld.m.sum(), "gwas": gwas_records(studies, fits, reference)}
        summary = run.summary(n_traits=len(fits), n_blocks=n_blocks, **findings)
        return HeritabilityResult(tables, summary)


def _check_two_step(two_step: float | None, intercept: PerTrait) -> None:
    if two_step is None:
        return
    if not (isinstance(two_step, Real) and two_step > 1):
        raise InputError(f"--two-step (two_step=) is a χ² above 1, such as 30, not {two_step!r}")
    if intercept is not None:
        raise InputError("--two-step estimates the intercept; leave out it or --intercept")
