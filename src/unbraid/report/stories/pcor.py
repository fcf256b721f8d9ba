"""The report of `pcor`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from unbraid.report.figures.diagnostics import draw_null_fit
from unbraid.report.stories import networks, samples
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.report.wording import agreeing, rate
from unbraid.runtime.journal import counted


def tell(findings: Findings) -> Story:
    listings = networks.network_listings(
        findings,
        "Strongest first. cor is the plain correlation, and pcor the shrunk partial one.",
        "Strong correlations that fade once the variables in the column via are held fixed.",
    )
    caption = (
        "The near misses or, if few edges passed, the strongest of the other "
        "pairs. They are leads, not edges."
    )
    listings.insert(1, Listing("candidates", "Candidates", caption, findings.tables["candidates"]))
    return Story(
        title="Partial correlation network",
        answer=_answer(findings),
        methods=[
            *samples.preparation(findings),
            *_estimate(findings),
            *_test(findings),
            _directions(findings),
            networks.modules_method(findings),
        ],
        charts=[
            *networks.network_charts(findings, "Correlation", "Shrunk partial correlation"),
            *_diagnostics(findings),
        ],
        listings=listings,
    )


def _answer(findings: Findings) -> list[str]:
    summary = findings.summary
    table, n_edges = samples.size_of_table(findings), summary["n_edges"]
    caveat = (
        " by GeneNet's test, which indirect pairs can pass too"
        if summary["test"] == "genenet"
        else ""
    )
    strongest = networks.strongest_edge(findings, "shrunk partial correlation")
    if summary["selection"] in ("top", "all"):
        which = "all" if summary["selection"] == "all" else "the strongest"
        passing = f"Of all pairs, {agreeing(summary['n_significant'], 'passes', 'pass')} the test"
        return [
            f"Among {table}, this network holds {which} {counted(n_edges, 'pair')} by partial "
            f"correlation{strongest}.",
            "They were not chosen by a test, so a pair can be listed without being direct.",
            "" if summary["withheld"] else f"{passing} at {_level(summary)}.",
        ]
    if not n_edges:
        reason = ", since this table does not allow the test" if summary["withheld"] else ""
        return [
            f"No pair among {table} is called direct{reason or f' at {_level(summary)}'}.",
            "That does not show that there are no direct links; the strongest pairs are listed as "
            "candidates.",
            "For the same reason, a pair that is shown as indirect may yet be direct."
            if findings.has_rows("indirect")
            else "",
        ]
    n_indirect = len(findings.tables["indirect"])
    return [
        f"Among {table}, {agreeing(n_edges, 'pair is', 'pairs are')} called direct at "
        f"{_level(summary)}{caveat}{strongest}.",
        f"Other variables account for {n_indirect:,} of the strongest correlations."
        if n_indirect
        else "None of the strongest correlations was traced to other variables.",
        networks.strongest_indirect(findings, "correlation"),
    ]


def _level(summary: Mapping[str, Any]) -> str:
    words = rate(summary["fdr"])
    return words.replace("false", "local false") if summary["selection"] == "local_fdr" else words


def _estimate(findings: Findings) -> list[str]:
    summary = findings.summary
    chosen = {None: "estimated analytically", "cv": "chosen by cross-validation"}
    return [
        f"Partial correlations among {samples.size_of_table(findings)} were computed from a shrunk "
        f"correlation matrix (Schäfer and Strimmer 2005; λ = {summary['shrinkage']:.3g}, "
        f"{chosen.get(findings.option('shrinkage'), 'set by hand')}) in unbraid "
        f"{summary['version']}.",
        "Samples had unequal weights." if findings.option("weights") is not None else "",
        "Samples were weighted by the span of time that each stands for."
        if findings.option("time") is not None
        else "",
    ]


def _test(findings: Findings) -> list[str]:
    summary, edges = findings.summary, findings.tables["edges"]
    selection = {
        "top": "The pairs with the largest absolute partial correlation were kept, whatever the "
        "test.",
        "all": "All pairs were kept, whatever the test.",
    }.get(summary["selection"], f"Edges were called at {_level(summary)}.")
    if summary["withheld"]:
        return ["The table did not allow a test of the edges."]
    if summary["test"] == "genenet":
        return [
            "Pairs were tested against an empirical null, as in GeneNet (Strimmer 2008).",
            selection,
        ]
    factors = f"{counted(n, 'hidden factor')} and " if (n := summary["n_factors"]) else ""
    return [
        "Each variable was tested against a shortlist of its likeliest partners, by the unshrunk "
        f"partial correlation of their normal scores given {factors}neighbours chosen by forward "
        "selection, with q-values over all pairs (Benjamini and Hochberg 1995).",
        "The test allowed for serial correlation." if findings.option("time") is not None else "",
        f"Degrees of freedom were divided by {summary['inflation']:.2f}, the measured inflation of "
        "the null variance."
        if round(summary["inflation"], 2) > 1
        else "",
        f"Ties or low counts blurred {counted(n_blurred, 'variable')}, and pairs that one of these "
        "could account for were given p = 1."
        if (n_blurred := summary.get("n_blurred"))
        else "",
        "Pairs within dense modules were also tested module by module."
        if (edges["evidence"] == "module").any()
        else "",
        selection,
    ]


def _directions(findings: Findings) -> str:
    sentence = "Directions compare partial variances (Opgen-Rhein and Strimmer 2007)."
    return sentence if findings.option("directions") else ""


def _diagnostics(findings: Findings) -> list[Chart]:
    if not findings.has_rows("diagnostics"):
        return []
    quantity, caption = {
        "p": (
            "p-value",
            "The smallest p-values. Direct links make an excess at the left. An excess that goes "
            "on to the right means many links too weak to call, or a test that does not fit.",
        ),
        "pcor": (
            "Partial correlation",
            "The null is fitted to the middle, and edges are the excess in the tails.",
        ),
    }[findings.summary["diagnostics"]]
    draw = partial(draw_null_fit, findings.tables["diagnostics"], quantity)
    return [Chart("test", "The test against its null", caption, draw)]
