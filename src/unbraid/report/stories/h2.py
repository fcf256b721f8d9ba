"""The report of `h2`."""

from functools import partial

import polars as pl

from unbraid.report.figures.heritability import draw_qq
from unbraid.report.stories import gwas
from unbraid.report.story import Chart, Findings, Story
from unbraid.report.wording import estimate, in_words, short


def tell(findings: Findings) -> Story:
    h2 = findings.tables["h2"]
    traits, remark = gwas.first_traits(findings, gwas.MOST_PANELS)
    caption = (
        "Points above the diagonal show inflation, whether from polygenic signal or from "
        f"confounding; the intercept tells the two apart.{remark}"
    )
    qq = partial(draw_qq, findings.tables["qq"], traits["trait"].to_list())
    charts = [
        gwas.regression_chart(findings),
        Chart("qq", "Quantiles of the p-values", caption, qq),
    ]
    return Story(
        title="SNP heritability",
        answer=_answer_for_one(h2) if len(h2) == 1 else _answer_for_many(h2),
        methods=[
            "SNP heritability was estimated by LD score regression (Bulik-Sullivan et al. 2015a), "
            f"as implemented in unbraid {findings.summary['version']}.",
            *gwas.regression_methods(findings),
        ],
        charts=charts if len(h2) == 1 else [gwas.heritability_chart(findings), *charts],
        listings=[gwas.heritability_listing(findings)],
        read=gwas.inputs(findings),
    )


def _answer_for_one(h2: pl.DataFrame) -> list[str]:
    row = h2.row(0, named=True)
    doubt = "" if row["h2"] > 2 * row["h2_se"] else ", which is not clearly above 0"
    return [
        f"The SNP heritability of {short(row['trait'], 60)} is "
        f"{gwas.heritability_in_words(row)}{doubt}.",
        gwas.reading(row),
    ]


def _answer_for_many(h2: pl.DataFrame) -> list[str]:
    lowest, highest = (
        f"{estimate(row['h2'], row['h2_se'], 3)} for {short(row['trait'], 60)}"
        for row in h2.sort("h2")[[0, -1]].iter_rows(named=True)
    )
    confounded = [row["trait"] for row in h2.iter_rows(named=True) if gwas.is_confounded(row)]
    if h2["intercept_se"].is_null().all():
        verdict = "The intercepts were fixed, so confounding was not estimated."
    elif confounded:
        verdict = (
            f"The intercept is clearly above 1 for {in_words(confounded)}, where some of the "
            "inflation is therefore not polygenic signal."
        )
    else:
        verdict = "No estimated intercept is clearly above 1, so there is no sign of confounding."
    return [
        f"Among {len(h2):,} traits, SNP heritability on the observed scale runs from {lowest} to "
        f"{highest}.",
        verdict,
    ]
