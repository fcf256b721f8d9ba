"""The report of `rg`."""

from functools import partial

import polars as pl

from unbraid.report.figures.forest import MOST_ROWS, draw_forest
from unbraid.report.stories import gwas, networks, rg_answer, rg_methods, trait_map
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.report.wording import in_words, rate
from unbraid.runtime.journal import counted


def tell(findings: Findings) -> Story:
    heatmap, matrix = trait_map.heatmap(findings)
    from_gwas = not findings.option("covariance")
    charts = [*_answer_charts(findings), heatmap]
    if _has_network(findings):
        quantities = "Genetic correlation", "Partial genetic correlation"
        charts += [*networks.network_charts(findings, *quantities), *_factor_charts(findings)]
    charts.append(gwas.heritability_chart(findings))
    if from_gwas and findings.summary["n_traits"] == 2:
        charts.append(gwas.regression_chart(findings))
    traits = findings.tables["h2"]["trait"]
    return Story(
        title="Genetic correlations",
        answer=[*rg_answer.answer(findings), *(gwas.remarks(findings) if from_gwas else ())],
        methods=rg_methods.methods(findings),
        charts=charts,
        listings=_listings(findings),
        read=gwas.inputs(findings)
        if from_gwas
        else [f"The genetic covariances of {counted(len(traits), 'trait')}: {in_words(traits, 8)}"],
        matrix=matrix,
    )


def _has_network(findings: Findings) -> bool:
    return "edges" in findings.tables and findings.summary["n_traits"] > 2


def _answer_charts(findings: Findings) -> list[Chart]:
    """Return the forest plot of a difference, or of the pairs with a library."""
    if "differences" in findings.tables:
        first, second = map(findings.label, findings.option("difference"))
        rows = findings.labelled(findings.tables["differences"]).select(
            "q", name="trait", value="difference", se="difference_se", panel=pl.lit("")
        )
        title, quantity = f"Where {first} and {second} differ", "Difference in rg"
        return [_forest(findings, "differences", title, quantity, rows, f"{first} less {second}. ")]
    if "n_against" in findings.summary and findings.tables["rg"]["trait1"].n_unique() <= 4:
        pairs = findings.labelled(findings.tables["rg"]).sort("p", nulls_last=True)
        rows = pairs.select("q", name="trait2", value="rg", se="rg_se", panel="trait1")
        if rows["se"].count():
            return [
                _forest(findings, "library", "Against the library", "Genetic correlation", rows)
            ]
    return []


def _forest(
    findings: Findings, name: str, title: str, quantity: str, rows: pl.DataFrame, opening: str = ""
) -> Chart:
    """Chart the traits that come first in `rows`, by the size of their estimates."""
    rows, fdr = rows.drop_nulls("se"), findings.summary["fdr"]
    traits = rows["name"].unique(maintain_order=True)
    shown = rows.filter(pl.col("name").is_in(traits.head(MOST_ROWS).implode()))
    shown = shown.sort("panel", -pl.col("value")).with_columns(marked=pl.col("q") <= fdr)
    caption = f"{opening}Estimates with 95% intervals; significant means at {rate(fdr)}."
    if len(traits) > MOST_ROWS:
        caption += f" These are the {MOST_ROWS} traits with the smallest p."
    marks = "significant", "not significant"
    return Chart(name, title, caption, partial(draw_forest, shown, quantity, marks))


def _factor_charts(findings: Findings) -> list[Chart]:
    if not findings.has_rows("factors"):
        return []
    members = findings.labelled(findings.tables["factors"]).head(MOST_ROWS)
    rows = members.select(
        name=pl.format("{}: {}", "factor", "trait"),
        value="loading",
        se="loading_se",
        marked=True,
        panel=pl.lit(""),
    )
    caption = "Each member's genetic correlation with its factor, with a 95% interval."
    if len(members) < len(findings.tables["factors"]):
        caption += " The table of shared factors has the rest."
    draw = partial(draw_forest, rows, "Loading", ("", ""))
    return [Chart("factors", "Shared factors", caption, draw)]


def _listings(findings: Findings) -> list[Listing]:
    tables = findings.tables
    by_p = tables["rg"].sort("p", nulls_last=True, maintain_order=True)
    if findings.option("covariance"):
        by_p = by_p.drop("gcov_intercept")
        traits = [Listing("h2", "Heritability", "The diagonal of S.", tables["h2"])]
    else:
        traits = [gwas.heritability_listing(findings), *gwas.loci_listings(findings)]
    every_pair = Listing("rg", "All pairs", "Smallest p first.", by_p)
    if not _has_network(findings):
        return [*_leads(findings), every_pair, *traits]
    *verdicts, nodes = networks.network_listings(
        findings,
        "Pairs that the traits in the column given do not account for, strongest first.",
        "Correlated pairs that are shown to run through other traits; via is the strongest path.",
    )
    if findings.has_rows("factors"):
        caption = "Groups of traits whose correlations one unmeasured source accounts for."
        verdicts.insert(1, Listing("factors", "Shared factors", caption, tables["factors"]))
    undecided = "Correlated pairs that are shown to be neither direct nor indirect."
    verdicts.append(Listing("undecided", "Undecided pairs", undecided, tables["undecided"]))
    return [*_leads(findings), *verdicts, every_pair, *traits, nodes]


def _leads(findings: Findings) -> list[Listing]:
    """Return the tables that answer `difference` and `given`."""
    tables, leads = findings.tables, []
    if "differences" in tables:
        first, second = map(findings.label, findings.option("difference"))
        caption = f"rg_a is the trait's rg with {first}, and rg_b that with {second}."
        title = f"{first} against {second}"
        leads.append(Listing("differences", title, caption, tables["differences"], lead=True))
    if "conditional" in tables and findings.summary["n_traits"] > 2:
        first_columns = "source", "target", "rg", "pcor", "change", "change_se", "change_q"
        changes = tables["conditional"].select(*first_columns, pl.exclude(first_columns))
        caption = "How far holding the given traits fixed moves each pair, largest change first."
        leads.append(Listing("conditional", "Which pairs changed", caption, changes, lead=True))
    return leads
