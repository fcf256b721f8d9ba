"""Read each GWAS and fit it alone: all of `h2`, most of `partition`, and the first half of `rg`."""

from collections import Counter
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from unbraid.errors import InputError
from unbraid.gwas.fit_store import stored_fit
from unbraid.gwas.fits.preparation import try_all
from unbraid.gwas.sample_size import SampleSize
from unbraid.gwas.studies import Study
from unbraid.gwas.study_list import PerTrait, per_trait
from unbraid.gwas.trait_store import TraitFolder, load_trait
from unbraid.io.cache import digest
from unbraid.io.ld.reference import Reference
from unbraid.ldsc.diagnostics import is_deflated, is_impossible
from unbraid.ldsc.liability import liability_factor
from unbraid.ldsc.own_fit import ChosenSnps, Line, OwnFit, Selection
from unbraid.ldsc.regression import Fit
from unbraid.ldsc.trait import Trait
from unbraid.runtime import journal
from unbraid.runtime.pool import Pool

ENOUGH_SNPS = 200_000

Details_co = TypeVar("Details_co", covariant=True)


class Method(Protocol[Details_co]):
    """A way to fit a trait, which may find more than a `Fit` holds."""

    def __call__(self, snps: ChosenSnps, intercept: float | None) -> tuple[Fit, Details_co]: ...


@dataclass(frozen=True)
class TraitFit(Generic[Details_co]):
    """One trait's fit. `trait` has its SNPs only where they were asked to stay in memory."""

    name: str
    own: OwnFit
    details: Details_co | None
    liability: float | None
    facts: dict[str, Any]
    trait: Trait | None
    stored: Path | None
    chromosomes: Sequence[int]
    """Those of the reference on which it has SNPs."""


@dataclass(frozen=True)
class Fitter(Generic[Details_co]):
    """How each trait is fitted. Its SNPs then go to `folder`, stay if `keep` is set, or go."""

    reference: Reference
    selection: Selection
    method: Method[Details_co]
    keep: bool = False
    folder: TraitFolder | None = None
    pool: Pool | None = None

    def fit_all(
        self, studies: Sequence[Study], intercepts: Sequence[float | None], pool: Pool
    ) -> list[TraitFit[Details_co]]:
        """Fit every study, and only then refuse those that failed, so that the rest are stored."""
        fitter = replace(self, pool=pool.spare(len(studies)))
        pieces = list(zip(range(len(studies)), studies, intercepts, strict=True))
        fits = try_all(pool, fitter._read_and_fit, pieces, "Reading and fitting each GWAS")
        for study, fitted in zip(studies, fits, strict=True):
            _tell_reading(study, fitted.facts, fitted.own.fit.n_snps)
            _tell_fit(study.label, fitted.own)
        return fits

    @cached_property
    def _settings(self) -> object:
        excluded, m = self.selection.excluded, self.reference.ld.m.tolist()
        return self.method, replace(self.selection, excluded=None), digest(excluded), m

    def _read_and_fit(self, piece: tuple[int, Study, float | None]) -> TraitFit[Details_co]:
        position, study, intercept = piece
        trait = load_trait(study, self.reference, self.pool)
        if self.folder:
            self.folder.put(position, trait)
        liability = _liability_scale(study, trait.facts)
        fit, details, stored = partial(self._fit, study, trait, intercept), None, None
        if isinstance(self.method, Line):
            source, settings = trait.facts.get("stored"), (self._settings, intercept)
            own, stored = stored_fit(source, settings, lambda: fit()[0], self.reference.cache)
        else:
            own, details = fit()
        kept = trait.in_memory() if self.keep else None
        facts, chromosomes = dict(trait.facts), self.reference.chromosomes_of(trait.rows)
        return TraitFit(study.name, own, details, liability, facts, kept, stored, chromosomes)

    def _fit(
        self, study: Study, trait: Trait, intercept: float | None
    ) -> tuple[OwnFit, Details_co]:
        try:
            snps = ChosenSnps.of(self.reference.ld, trait, self.selection, self.pool)
            fit, details = self.method(snps, intercept)
        except InputError as error:
            raise InputError(f"{study.label}: {error}") from None
        return snps.finish(fit), details


def fixed_intercepts(intercept: PerTrait, n_traits: int) -> list[float | None]:
    """Return each trait's fixed intercept, or None. One number stands for all traits."""
    if isinstance(intercept, Sized) and len(intercept) != 1:
        fixed = per_trait(intercept, n_traits, "intercept")
    else:
        fixed = per_trait(intercept, 1, "intercept") * n_traits
    if any(value is not None and value <= 0 for value in fixed):
        raise InputError("--intercept (intercept=) must be above 0; with no confounding it is 1")
    return fixed


def require_one_annotation(reference: Reference) -> None:
    """Refuse partitioned LD scores, which need another estimator."""
    if (n_columns := len(reference.ld.m)) > 1:
        raise InputError(
            f"{reference.sets[0].name}: has {n_columns} columns of LD scores where one is needed; "
            "annotations are for `unbraid partition`"
        )


def _liability_scale(study: Study, facts: Mapping[str, Any]) -> float | None:
    """Return the factor that puts a study's h² on the liability scale, if it has prevalences."""
    if study.population_prevalence is None:
        return None
    sample = SampleSize(**facts["sample_size"]).prevalence_for(study.sample_prevalence, study.label)
    if sample is None:
        raise InputError(
            f"{study.label}: the liability scale also needs --sample-prevalence "
            "(sample_prevalence=): the share of cases, or 0.5 if N is the effective sample size"
        )
    return liability_factor(sample, study.population_prevalence)


def _tell_reading(study: Study, facts: Mapping[str, Any], n_snps: int) -> None:
    """Tell how a study was read. `facts` are those of its `Trait`."""
    if study.needs_alleles and not facts["has_alleles"]:
        raise InputError(f"{study.label}: has no column A1 or A2; rg needs both alleles")
    if "account" in facts:
        from unbraid.gwas.account import Account

        stored = facts["account"]
        Account(**stored | {"name": study.label, "dropped": Counter(stored["dropped"])}).tell()
    if n := facts.get("given_n"):
        journal.note(f"{study.label}: N is {n:,.0f} for every SNP, as given")
    for reason, count in facts["dropped"].items():
        journal.dropped(count, "row", reason, source=study.label)
    if n_snps < ENOUGH_SNPS:
        journal.warn(
            f"{study.label}: only {journal.counted(n_snps, 'SNP')} in the regression; "
            f"estimates from fewer than {ENOUGH_SNPS:,} are unreliable"
        )


def _tell_fit(label: str, own: OwnFit) -> None:
    fit = own.fit
    journal.dropped(own.n_excluded, "SNP", "in an excluded region", source=label)
    journal.dropped(own.n_over_limit, "SNP", "at or above --chi2-max", source=label)
    if n_loci := len(own.loci):
        journal.note(
            f"{label}: {n_loci:,} large {'locus was' if n_loci == 1 else 'loci were'} measured "
            f"apart from the regression, with an h² of {own.loci.h2.sum():.3g} of {fit.total:.3g}"
        )
    if is_impossible(fit):
        journal.warn(f"{label}: an h² of {fit.total:.3g} is impossible; check N and --ld")
    if is_deflated(fit.intercept, fit.intercept_se):
        journal.warn(
            f"{label}: the intercept, {fit.intercept:.3f}, is below 1, as happens after genomic "
            "control, which lowers h² too"
        )
