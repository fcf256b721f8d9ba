"""What the reports of LD score regression share."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

import polars as pl

from unbraid.report.figures.forest import MOST_ROWS, draw_forest
from unbraid.report.figures.heritability import draw_ld_bins
from unbraid.report.story import Chart, Findings, Listing
from unbraid.report.wording import estimate, in_words, is_number, number
from unbraid.runtime.journal import counted

MOST_PANELS = 6

# Under this mean χ² there is next to no inflation, and the ratio is noise over noise.
_LEAST_INFLATION = 1.02
_USUAL_RATIO = 0.2


def heritability_in_words(row: Mapping[str, Any]) -> str:
    """Return one trait's h², with its scale."""
    scales = {"h2": "observed", "h2_liability": "liability"}
    return " and ".join(
        f"{estimate(row[column], row[f'{column}_se'], 3)} on the {scale} scale"
        for column, scale in scales.items()
        if is_number(row.get(column))
    )


def is_confounded(row: Mapping[str, Any]) -> bool:
    """Whether a trait's intercept is more than two standard errors above 1."""
    return is_number(row["intercept_se"]) and row["intercept"] - 1 > 2 * row["intercept_se"]


def reading(row: Mapping[str, Any]) -> str:
    """Return what one trait's intercept and ratio mean."""
    value, se = row["intercept"], row["intercept_se"]
    if not is_number(se):
        return f"The intercept was fixed at {value:g}, so confounding was not estimated."
    intercept = f"The intercept, {estimate(value, se, 3)},"
    inflation = f"the inflation (mean χ² {number(row['mean_chi2'])})"
    if 1 - value > 2 * se:
        return f"{intercept} is below 1, as happens after genomic control, which lowers h² too."
    if row["mean_chi2"] < _LEAST_INFLATION or not is_number(row["ratio"]):
        return f"{intercept} has little to explain: mean χ² is only {number(row['mean_chi2'], 3)}."
    ratio = estimate(row["ratio"], row["ratio_se"])
    if not is_confounded(row):
        return (
            f"{intercept} is not clearly above 1 and the ratio is {ratio}, so polygenic signal "
            f"alone can explain {inflation}."
        )
    share = "all" if row["ratio"] >= 1 else f"about {row['ratio']:.0%}"
    advice = (
        "a share that is common in large studies even without confounding"
        if row["ratio"] <= _USUAL_RATIO
        else "so check for stratification, relatedness or an LD reference that does not match"
    )
    return (
        f"{intercept} is above 1, and the ratio of {ratio} puts {share} of {inflation} down to "
        f"causes other than polygenic signal, {advice}."
    )


def inputs(findings: Findings) -> list[str]:
    """Return what was read."""
    h2 = findings.tables["h2"]
    return [
        f"{len(h2):,} GWAS: {in_words(h2['trait'], 8)}, with {snp_range(h2)} in the regression",
        f"LD scores: {_file_names(findings.option('ld'))}",
    ]


def snp_range(table: pl.DataFrame) -> str:
    """Return how many SNPs are behind each row of a table."""
    fewest, most = table["n_snps"].fill_null(0).sort()[[0, -1]]
    return counted(most, "SNP") if fewest == most else f"{fewest:,} to {most:,} SNPs"


def regression_methods(findings: Findings) -> list[str]:
    """Return the sentences on the reference, the intercept, the errors and the scale."""
    h2, weights = findings.tables["h2"], findings.option("weights")
    snps = snp_range(h2) + (" for each trait" if len(h2) > 1 else "")
    chromosomes = findings.option("chromosomes")
    if isinstance(chromosomes, list):
        chromosomes = ", ".join(map(str, chromosomes))
    return [
        f"The regression used {snps}{f' (chromosomes: {chromosomes})' if chromosomes else ''}, "
        f"with LD scores from {_file_names(findings.option('ld'))}"
        f"{f' and weights from {_file_names(weights)}' if weights else ''}.",
        "Heritability refers to all SNPs of the reference." if findings.option("all_snps") else "",
        _intercept(findings),
        f"Standard errors come from a jackknife over {findings.summary['n_blocks']:,} blocks of "
        "SNPs.",
        "Where prevalences were given, heritability was also converted to the liability scale."
        if "h2_liability" in h2.columns
        else "",
    ]


def _file_names(paths: str | list[str]) -> str:
    listed = [paths] if isinstance(paths, str) else paths
    return in_words((PurePath(path).name.rstrip(".") or path for path in listed), 10)


def _intercept(findings: Findings) -> str:
    h2 = findings.tables["h2"]
    fixed = h2.filter(pl.col("intercept_se").is_null())
    if len(fixed) == len(h2) and fixed["intercept"].n_unique() == 1:
        return f"The intercept was fixed at {fixed['intercept'][0]:g}."
    if len(fixed):
        return f"The intercept was fixed for {in_words(fixed['trait'], 10)}."
    if limit := findings.option("two_step"):
        return f"The intercept was estimated first, from the SNPs with χ² under {limit:g}."
    return "Intercept and slope were estimated together."


def first_traits(findings: Findings, most: int) -> tuple[pl.DataFrame, str]:
    """Return the traits that get a panel, and a sentence to say so if they are not all."""
    h2 = findings.tables["h2"]
    remark = f" These are the first {most} of {len(h2):,} traits." if len(h2) > most else ""
    return h2.head(most), remark


def regression_chart(findings: Findings) -> Chart:
    traits, remark = first_traits(findings, MOST_PANELS)
    caption = (
        "Each point is a bin of SNPs. Polygenic signal makes χ² rise with LD score; confounding "
        f"lifts the whole line, and so its intercept, above 1.{remark}"
    )
    draw = partial(draw_ld_bins, findings.tables["ld_bins"], traits)
    return Chart("ld_scores", "Mean χ² by LD score", caption, draw)


def heritability_chart(findings: Findings) -> Chart:
    h2 = findings.tables["h2"].sort("h2", descending=True, maintain_order=True)
    weak = pl.col("weak") if "weak" in h2.columns else pl.lit(False)
    rows = h2.select(name="trait", value="h2", se="h2_se", marked=~weak, panel=pl.lit(""))
    caption = "Estimates with 95% intervals."
    if len(rows) > MOST_ROWS:
        caption += " The table of heritabilities names the traits."
    draw = partial(draw_forest, rows, "h², observed scale", ("usable", "weak"))
    return Chart("heritability", "SNP heritability", caption, draw)


def heritability_listing(findings: Findings) -> Listing:
    caption = (
        "h2 is on the observed scale. The ratio, (intercept − 1) / (mean χ² − 1), is the share of "
        "the inflation that is not polygenic signal."
    )
    h2 = findings.tables["h2"]
    readings = pl.Series("reading", [reading(row) for row in h2.iter_rows(named=True)])
    return Listing("h2", "Heritability", caption, h2.with_columns(readings) if len(h2) > 1 else h2)
