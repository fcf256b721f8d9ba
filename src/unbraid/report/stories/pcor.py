"""The report of `pcor`."""

from functools import partial

from unbraid.report.figures.diagnostics import draw_null_fit
from unbraid.report.stories import networks, samples
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.report.wording import agreeing, rate
from unbraid.runtime.journal import counted


def tell(findings: Findings) -> Story:
    listings = networks.network_listings(
        findings,
        "Strongest first. pcor is the shrunk partial correlation, and cor the plain correlation.",
        "Strong correlations that the variables under via account for.",
    )
    if "candidates" in findings.tables:
        caption = "The strongest pairs that did not pass the test. They are leads, not edges."
        listings.insert(
            1, Listing("candidates", "Candidates", caption, findings.tables["candidates"])
        )
    return Story(
        title="Partial correlation network",
        answer=_answer(findings),
        methods=[
            *samples.preparation(findings),
            *_methods(findings),
            networks.modules_method(findings),
        ],
        charts=[
            *networks.network_charts(findings, "Correlation", "Partial correlation"),
            *_diagnostics(findings),
        ],
        listings=listings,
    )


def _answer(findings: Findings) -> list[str]:
    summary, n_edges = findings.summary, len(findings.tables["edges"])
    table = samples.size_of_table(findings)
    strongest = networks.strongest_edge(findings, "partial correlation")
    if summary["selection"] != "fdr":
        which = "all" if summary["selection"] == "all" else "the strongest"
        return [
            f"Among {table}, this network holds {which} {counted(n_edges, 'pair')} by partial "
            f"correlation{strongest}.",
            "They were not chosen by a test, so being listed does not show that a pair is direct.",
        ]
    if not n_edges:
        return [
            f"No pair among {table} is called direct at {rate(summary['fdr'])}.",
            "That does not show that there are no direct links; the strongest pairs are listed as "
            "candidates.",
        ]
    n_indirect = len(findings.tables["indirect"])
    return [
        f"Among {table}, {agreeing(n_edges, 'pair is', 'pairs are')} directly linked at "
        f"{rate(summary['fdr'])}{strongest}.",
        f"Other variables account for {counted(n_indirect, 'strong correlation')}."
        if n_indirect
        else "",
        networks.strongest_indirect(findings, "correlation"),
    ]


def _methods(findings: Findings) -> list[str]:
    return []


def _diagnostics(findings: Findings) -> list[Chart]:
    if not findings.has_rows("diagnostics"):
        return []
    quantity = {"p": "p-value", "pcor": "Partial correlation"}[findings.summary["diagnostics"]]
    caption = "Direct links show as an excess over the line, in the tails."
    draw = partial(draw_null_fit, findings.tables["diagnostics"], quantity)
    return [Chart("test", "The test against its null", caption, draw)]
