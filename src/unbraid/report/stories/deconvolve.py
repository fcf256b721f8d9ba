"""The report of `deconvolve`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from unbraid.report.figures.diagnostics import draw_cutoff_scan, draw_verdicts
from unbraid.report.stories import networks
from unbraid.report.story import Chart, Findings, Story
from unbraid.report.wording import agreeing
from unbraid.runtime.journal import counted

METHODS = {
    "idirect": "iDIRECT (Xiao et al. 2022)",
    "onestep": "the one-step form of iDIRECT (Xiao et al. 2022)",
    "nd": "network deconvolution (Feizi et al. 2013)",
    "gs": "global silencing (Barzel and Barabási 2013)",
    "ensemble": "the mean of the ranks by iDIRECT (Xiao et al. 2022) and by network deconvolution "
    "(Feizi et al. 2013)",
}
_CUT_RULES = {
    "default": " (three for each node, and any ties)",
    "rmt": ", a cut-off chosen by random matrix theory",
}


def tell(findings: Findings) -> Story:
    # The other methods only score the pairs, so they cannot call one wholly indirect.
    solved = findings.summary["method"] in ("idirect", "onestep")
    indirect = (
        "Pairs that are explained, wholly or in part, by paths through the nodes in the column via."
        if solved
        else "Strong pairs that gave way to others, with the nodes that may carry them."
    )
    direct = "Direct strength" if solved else "Score"
    return Story(
        title="Direct and indirect associations",
        answer=(_answer_of_strengths if solved else _answer_of_scores)(findings),
        methods=[
            *networks.input_methods(findings),
            *_methods(findings.summary, solved),
            networks.modules_method(findings),
        ],
        charts=[
            *networks.network_charts(findings, "Observed weight", direct),
            *_diagnostics(findings),
        ],
        listings=networks.network_listings(findings, "Strongest first.", indirect),
    )


def _answer_of_strengths(findings: Findings) -> list[str]:
    summary = findings.summary
    if (findings.tables["ranking"]["observed"].abs() == 1).all():
        return [
            f"Each of {_assessed(summary)} has a weight of 1 or −1, so direct links cannot be told "
            "from indirect ones, and all were kept.",
            "To separate them, give the strength of each association.",
        ]
    counts = {"wholly explain": summary["n_removed"], "weaken": summary["n_weakened"]}
    effects = [f"{verb} {counted(count, 'pair')}" for verb, count in counts.items() if count]
    return [
        f"Of {_assessed(summary)}, {agreeing(summary['n_edges'], 'keeps', 'keep')} a direct link"
        f"{networks.strongest_edge(findings, 'direct strength')}.",
        f"Paths through other nodes {' and '.join(effects)}."
        if effects
        else "No path through other nodes explains any of them.",
        networks.strongest_indirect(findings, "weight"),
    ]


def _answer_of_scores(findings: Findings) -> list[str]:
    summary = findings.summary
    return [
        f"The {_pairs(summary)} among {counted(summary['n_nodes'], 'node')} "
        "were ranked by how direct they appear, and the network holds the best "
        f"{summary['n_edges']:,}{networks.strongest_edge(findings, 'score')}.",
        f"Of the {summary['n_kept']:,} that were strongest as observed, {summary['n_removed']:,} "
        "dropped out of it.",
        "The scores rank pairs; they are not strengths.",
    ]


def _assessed(summary: Mapping[str, Any]) -> str:
    n_pairs = _n_measured(summary)
    pairs = f"{counted(n_pairs, 'pair')} among {counted(summary['n_nodes'], 'node')}"
    everything = summary["n_kept"] == n_pairs
    return f"the {pairs}" if everything else f"the strongest {summary['n_kept']:,} of {pairs}"


def _n_measured(summary: Mapping[str, Any]) -> int:
    """Return how many pairs there are, of which a result of `associate` may list only some."""
    earlier = summary.get("input_result", {})
    return int((earlier if earlier.get("command") == "associate" else summary)["n_pairs"])


def _pairs(summary: Mapping[str, Any]) -> str:
    is_part = summary["n_pairs"] < _n_measured(summary)
    return counted(summary["n_pairs"], "listed pair" if is_part else "pair")


def _methods(summary: Mapping[str, Any], solved: bool) -> list[str]:
    directed, method = summary["network"]["directed"], summary["method"]
    name = METHODS["onestep" if directed and method == "idirect" else method]
    return [
        f"Indirect associations were separated from direct ones in "
        f"{'a directed' if directed else 'an undirected'} network of "
        f"{counted(summary['n_nodes'], 'node')} and {_pairs(summary)} by "
        f"{name}, as implemented in unbraid {summary['version']}.",
        "The method was applied to absolute weights"
        + (f", multiplied by {summary['scale']:.4g}," if summary["scale"] != 1 else ",")
        + " and each pair kept its sign.",
        _cut(summary, solved),
        f"The iDIRECT equations converged in {counted(summary['sweeps'], 'sweep')}."
        if summary.get("sweeps")
        else "",
    ]


def _cut(summary: Mapping[str, Any], solved: bool) -> str:
    cut, kept = summary["cut"], summary["n_kept"]
    if kept == summary["n_pairs"]:
        return f"Every {'listed ' * (kept < _n_measured(summary))}pair was assessed."
    if cut["rule"] in ("default", "top"):
        pairs = f"the strongest {counted(kept, 'pair')}"
    else:
        pairs = f"the {counted(kept, 'pair')} with a weight of at least {cut['value']:.4g}"
    pairs += _CUT_RULES.get(cut["rule"], "")
    if solved:
        return f"Direct strengths were estimated for {pairs}; weaker pairs served as evidence only."
    return f"All {_pairs(summary)} were scored, and as many were retained as {pairs}."


def _diagnostics(findings: Findings) -> list[Chart]:
    caption = "What became of the pairs, by their observed weight."
    draw = partial(draw_verdicts, findings.tables["ranking"])
    charts = [Chart("verdicts", "The verdicts", caption, draw)]
    if findings.has_rows("rmt"):
        caption = "The cut-off is the lowest at which the eigenvalues still look like modules."
        draw = partial(draw_cutoff_scan, findings.tables["rmt"], findings.summary["cut"]["value"])
        charts.append(Chart("cutoff", "Random matrix theory", caption, draw))
    return charts
