"""The report of `pcor`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from unbraid.report.figures.diagnostics import draw_null_fit
from unbraid.report.stories import networks, samples
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.report.wording import agreeing, rate
from unbraid.runtime.journal import counted

_MODERATE = 0.3
_LISTINGS = {
    "candidates": ("Candidates", "The pairs that came closest. They are leads, not edges."),
    "groups": (
        "Groups with a shared source",
        "Each group follows one source that the table lacks or measures with noise. Its pairs are "
        "edges only if they go together beyond that.",
    ),
    "undecided": (
        "Undecided pairs",
        "Strong correlations with too little evidence to be called either direct or indirect.",
    ),
}


def tell(findings: Findings) -> Story:
    listings = networks.network_listings(
        findings,
        "Strongest first.",
        "Strong correlations of which little is left, and the path that joins each pair.",
    )
    for place, name in ((2, "undecided"), (1, "candidates"), (1, "groups")):
        if name == "candidates" or findings.has_rows(name):
            listings.insert(place, Listing(name, *_LISTINGS[name], findings.tables[name]))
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
            *networks.network_charts(findings, "Correlation", _strength(findings).capitalize()),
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
    strongest = networks.strongest_edge(findings, _strength(findings))
    if summary["selection"] in ("top", "all"):
        which = "all" if summary["selection"] == "all" else "the strongest"
        passing = f"Of all pairs, {agreeing(summary['n_significant'], 'passes', 'pass')} the test"
        return [
            f"Among {table}, this network holds {which} {counted(n_edges, 'pair')} by partial "
            f"correlation{strongest}.",
            "They were not chosen by a test, so a pair can be listed without being direct.",
            "" if summary.get("withheld") else f"{passing} at {_level(summary)}.",
        ]
    if not n_edges:
        reason = ", since this table does not allow the test" if summary.get("withheld") else ""
        return [
            f"No pair among {table} is called direct{reason or f' at {_level(summary)}'}.",
            "That does not show that there are no direct links; the closest pairs are listed as "
            "candidates.",
            _groups(findings),
            _too_few(findings),
        ]
    n_indirect = len(findings.tables["indirect"])
    return [
        f"Among {table}, {agreeing(n_edges, 'pair is', 'pairs are')} called direct at "
        f"{_level(summary)}{caveat}{strongest}.",
        f"Other variables account for {n_indirect:,} of the strongest correlations."
        if n_indirect
        else "None of the strongest correlations was traced to other variables.",
        networks.strongest_indirect(findings, "correlation"),
        _groups(findings),
        _too_few(findings),
    ]


def _strength(findings: Findings) -> str:
    is_shrunk = findings.summary["network"]["weight"] == "pcor"
    return "shrunk partial correlation" if is_shrunk else "partial correlation"


def _groups(findings: Findings) -> str:
    if not (count := findings.summary.get("n_groups")):
        return ""
    return (
        f"{agreeing(count, 'group of variables has', 'groups of variables each have')} a shared "
        "source that the table lacks or measures with noise."
    )


def _too_few(findings: Findings) -> str:
    if not (least := findings.summary.get("detectable_r")) or not findings.summary["why_few"]:
        return ""
    if least < _MODERATE:
        return f"Links with a partial correlation above about {least:.2f} would have shown."
    return (
        f"There are too few samples for this many variables: a link shows only if its partial "
        f"correlation is above about {least:.2f}. Add samples, or keep only the variables of "
        "interest (--variables or --most-variable)."
    )


def _level(summary: Mapping[str, Any]) -> str:
    words = rate(summary["fdr"])
    return words.replace("false", "local false") if summary["selection"] == "local_fdr" else words


def _estimate(findings: Findings) -> list[str]:
    summary = findings.summary
    chosen = {None: "estimated analytically", "cv": "chosen by cross-validation"}
    return [
        f"Shrunk partial correlations among {samples.size_of_table(findings)} were computed "
        f"(Schäfer and Strimmer 2005; λ = {summary['shrinkage']:.3g}, "
        f"{chosen.get(findings.option('shrinkage'), 'set by hand')}) in unbraid "
        f"{summary['version']}.",
        "Samples had unequal weights." if findings.option("weights") is not None else "",
        "Samples were weighted by the span of time that each stands for."
        if findings.option("time") is not None
        else "",
    ]


def _test(findings: Findings) -> list[str]:
    summary = findings.summary
    selection = {
        "top": "The pairs with the largest absolute partial correlation were kept, whatever the "
        "test.",
        "all": "All pairs were kept, whatever the test.",
    }.get(summary["selection"], f"Edges were called at {_level(summary)}.")
    if summary.get("withheld"):
        return ["The table did not allow a test of the edges."]
    if summary["test"] == "genenet":
        return [
            "Pairs were tested against an empirical null, as in GeneNet (Strimmer 2008).",
            selection,
        ]
    method = _mixed_model(findings) if "n_groups" in summary else _first_test(findings)
    resamples = findings.option("bootstrap")
    return [
        *method,
        "The test allowed for serial correlation." if findings.option("time") is not None else "",
        selection,
        f"Stability is the share of {resamples:,} draws of 80% of the samples in which a pair "
        f"passed (seed {findings.option('seed')})."
        if resamples
        else "",
    ]


def _mixed_model(findings: Findings) -> list[str]:
    summary = findings.summary
    factors = f", {counted(n, 'hidden factor')}" if (n := summary["n_factors"]) else ""
    scores = "the given matrix" if findings.option("n") else "normal scores"
    sentences = {
        "Each variable was tested against a shortlist of its likeliest partners, by the unshrunk "
        f"partial correlation r of {scores} in a mixed model: given neighbours chosen by forward "
        f"selection{factors} and small random effects of all other variables. q-values are over "
        "all pairs (Benjamini and Hochberg 1995).": True,
        "Values were taken as shares, with an unknown shift in each sample.": summary["as_shares"],
        f"Gaps ({counted(summary['n_missing'], 'value')}) were drawn from each variable's "
        "regression on its neighbours.": summary["n_missing"],
        "For unequal, dependent or incomplete samples, degrees of freedom were typically "
        f"divided by {summary['inflation']:.2f}.": round(summary["inflation"], 2) > 1,
        f"Near copies ({counted(summary['n_near_copies'], 'variable')}) were not held fixed for "
        "each other.": summary["n_near_copies"],
        f"Ties or low counts blurred {counted(summary['n_blurred'], 'variable')}, and what leaks "
        "through these was taken off each pair.": summary["n_blurred"],
        "Pairs within a group that one unseen source fits were tested given that source.": summary[
            "n_groups"
        ],
        "A pair was called indirect if its partial correlation stayed with confidence under "
        "half of its correlation, and edges or a factor joined it.": findings.has_rows("indirect"),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _first_test(findings: Findings) -> list[str]:
    """Describe the test of a result from release 0.1.0."""
    summary = findings.summary
    factors = f"{counted(n, 'hidden factor')} and " if (n := summary["n_factors"]) else ""
    return [
        "Each variable was tested against a shortlist of its likeliest partners, by the unshrunk "
        f"partial correlation of their normal scores given {factors}neighbours chosen by forward "
        "selection, with q-values over all pairs (Benjamini and Hochberg 1995).",
        f"Degrees of freedom were divided by {summary['inflation']:.2f}, the measured inflation of "
        "the null variance."
        if round(summary["inflation"], 2) > 1
        else "",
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
