"""The report of `associate`."""

from functools import partial

from unbraid.report.figures.diagnostics import draw_histogram
from unbraid.report.stories import networks, samples
from unbraid.report.story import Chart, Findings, Story
from unbraid.runtime.journal import counted

# Each measure's short name, and its name in a methods paragraph.
_MEASURES = {
    "pearson": ("Pearson correlation", "Pearson's correlation"),
    "spearman": ("Spearman correlation", "Spearman's rank correlation"),
    "mi": ("mutual information", "mutual information, in nats"),
    "context-likelihood": (
        "context likelihood",
        "the context likelihood of relatedness, which sets mutual information against both "
        "variables' background (Faith et al. 2007)",
    ),
}


def tell(findings: Findings) -> Story:
    summary = findings.summary
    measure, in_full = _MEASURES[summary["measure"]]
    label = measure[0].upper() + measure[1:]
    pairs = counted(summary["n_pairs"], "pair")
    complete = summary["n_edges"] == summary["n_pairs"]
    listed = f"the {pairs}" if complete else f"{summary['n_edges']:,} of the {pairs}"
    which = (
        "each regulator with every other variable"
        if summary["network"]["directed"]
        else "each pair"
    )
    evidence = "" if findings.option("top") else ", and any others that deconvolution reads"
    draw = partial(draw_histogram, findings.tables["edges"]["weight"], label)
    return Story(
        title="Association network",
        answer=[
            f"This network holds {listed} among {samples.size_of_table(findings)}"
            f"{networks.strongest_edge(findings, measure)}.",
            "Direct and indirect associations are mixed in it, and none was tested.",
            "To separate them, give this folder to unbraid deconvolve.",
        ],
        methods=[
            *samples.preparation(findings),
            f"For {samples.size_of_table(findings)}, the association of {which} was measured by "
            f"{in_full}, in unbraid {summary['version']}.",
            "" if complete else f"Only {listed} were retained: the strongest{evidence}.",
            networks.modules_method(findings),
        ],
        charts=[
            *networks.network_charts(findings, label, label),
            Chart("weights", "The weights", f"The {measure} of {listed}.", draw),
        ],
        listings=networks.network_listings(findings, "Strongest first.", ""),
    )
