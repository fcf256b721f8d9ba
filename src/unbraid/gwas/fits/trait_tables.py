"""The tables with each trait's own results: its h², its large loci and its diagnostics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.gwas.fits.traits import TraitFit
from unbraid.gwas.studies import Study
from unbraid.io.ld.files import AUTOSOMES, format_chromosomes
from unbraid.io.ld.reference import Reference

Fits = Sequence[TraitFit[object]]

_POSITION = 2**32 - 1


def h2_table(fits: Fits) -> pl.DataFrame:
    """Return one row for each trait, with null where a number is undefined."""
    with_liability = any(fitted.liability for fitted in fits)
    rows = [_row(fitted, with_liability) for fitted in fits]
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def with_labels(table: pl.DataFrame, studies: Sequence[Study], key: str = "trait") -> pl.DataFrame:
    """Add the column `label` after the traits' names in `key`, if the manifest gives any."""
    labels = {study.name: study.display_name for study in studies if study.display_name}
    if not labels:
        return table
    label = table[key].cast(pl.String).replace(labels).alias("label")
    return table.clone().insert_column(table.columns.index(key) + 1, label)


def loci_table(fits: Fits, reference: Reference) -> pl.DataFrame:
    """Return every trait's large loci, each trait's largest first."""

    def joined(field: str) -> Any:
        return np.concatenate([getattr(fitted.own.loci, field) for fitted in fits])

    counts, places = [len(fitted.own.loci) for fitted in fits], reference.places
    lead, h2, keys = places[joined("lead")], joined("h2"), reference.index.keys[joined("lead")]
    totals = np.repeat([fitted.own.fit.total for fitted in fits], counts)
    table = pl.DataFrame(
        {
            "trait": _names(fits, counts),
            "chr": lead >> 32,
            "start": places[joined("start")] & _POSITION,
            "end": places[joined("stop") - 1] & _POSITION,
            "lead_snp": pl.Series([f"rs{k}" if k >= 0 else None for k in keys], dtype=pl.String),
            "lead_bp": lead & _POSITION,
            "lead_chi2": joined("lead_chi2"),
            "n_snps": joined("n_snps"),
            "h2": h2,
            "h2_se": joined("excess_se"),
            "share": h2 / np.where(totals > 0, totals, np.nan),
        },
        nan_to_null=True,
    )
    return table[np.lexsort([-h2, np.repeat(np.arange(len(fits)), counts)])]


def gwas_records(
    studies: Sequence[Study], fits: Fits, reference: Reference
) -> list[dict[str, Any]]:
    """Return what was assumed of each GWAS, for the summary and so for the methods paragraph."""
    records = []
    for study, fitted in zip(studies, fits, strict=True):
        options, size = study.munging, fitted.facts["sample_size"]
        account = fitted.facts.get("account")
        lacks_some = set(reference.chromosomes).intersection(AUTOSOMES) - set(fitted.chromosomes)
        records.append(
            {
                "trait": study.name,
                "chromosomes": format_chromosomes(fitted.chromosomes) if lacks_some else None,
                "variants": options.variants and Path(options.variants).name,
                "filters": _filters(study, account) if account else {},
                "given_n": options.counts and options.counts.constant,
                "n_kind": size["kind"],
                "sample_prevalence": study.sample_prevalence or size["prevalence"],
                "population_prevalence": study.population_prevalence,
            }
        )
    return records


def _filters(study: Study, account: Mapping[str, Any]) -> dict[str, float]:
    """Return the thresholds that a raw file had the columns for."""
    from unbraid.gwas.choices import default_rules

    rules, columns = default_rules(study.munging), account["columns"]
    thresholds = {
        "min_info": "info" in columns and rules.min_info,
        "min_maf": "frequency" in columns and rules.min_maf,
        "min_n": account["min_n"],
    }
    return {name: value for name, value in thresholds.items() if value}


def stacked(fits: Fits, table: str) -> pl.DataFrame:
    """Return `ld_bins` or `qq` for all traits."""
    parts: list[pl.DataFrame] = [getattr(fitted.own, table) for fitted in fits]
    return pl.concat(parts).insert_column(0, _names(fits, [len(part) for part in parts]))


def _names(fits: Fits, counts: Sequence[int]) -> pl.Series:
    owner = np.repeat(np.arange(len(fits)), counts)
    return pl.Series("trait", [fitted.name for fitted in fits]).gather(owner)


def _row(fitted: TraitFit[object], with_liability: bool) -> dict[str, Any]:
    fit, loci, factor = fitted.own.fit, fitted.own.loci, fitted.liability or np.nan
    liability = {"h2_liability": fit.total * factor, "h2_liability_se": fit.total_se * factor}
    return {
        "trait": fitted.name,
        "h2": fit.total,
        "h2_se": fit.total_se,
        **(liability if with_liability else {}),
        "intercept": fit.intercept,
        "intercept_se": fit.intercept_se,
        "ratio": fit.ratio,
        "ratio_se": fit.ratio_se,
        "mean_chi2": fit.mean_y,
        "lambda_gc": fitted.own.lambda_gc,
        "n_snps": fit.n_snps,
        "n_loci": len(loci),
        "h2_loci": float(loci.h2.sum()),
    }
