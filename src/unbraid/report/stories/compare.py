"""The report of `compare`."""

from functools import partial

import polars as pl

from unbraid.report.figures.indices import draw_both_groups
from unbraid.report.stories import deconvolve, inputs, networks, samples
from unbraid.report.stories.topology import INDICES_METHOD
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.report.wording import agreeing, in_words, number, rate
from unbraid.runtime.journal import counted


def tell(findings: Findings) -> Story:
    tables, levels = findings.tables, findings.summary["levels"]
    groups = f"a is {levels[0]}, and b is {levels[1]}."
    draw = partial(draw_both_groups, tables["indices"], levels)
    caption = "p is from shuffled labels, which keep the sizes of the groups."
    return Story(
        title="Two networks compared",
        answer=[_overall(findings), _pairs(findings), _overlap(findings), *_shapes(findings)],
        methods=[*samples.preparation(findings), *_strengths(findings), *_tests(findings)],
        charts=[*_networks(findings), Chart("indices", "Their shapes", caption, draw)],
        listings=[
            Listing(
                "differences", "Differences", f"Clearest first. {groups}", tables["differences"]
            ),
            Listing("indices", "Indices", groups, tables["indices"]),
            Listing("hubs", "Hubs", f"Each node's number of edges. {groups}", tables["hubs"]),
            Listing("edges", "Edges", "Those of either group, strongest first.", tables["edges"]),
        ],
    )


def _networks(findings: Findings) -> list[Chart]:
    if not findings.has_rows("edges"):
        return []
    levels = findings.summary["levels"]
    differs_most = [
        pl.col("differs") & (pl.col(own).abs() >= pl.col(other).abs())
        for own, other in ("ab", "ba")
    ]
    drawn = [
        pl.when(pl.col("edge_in").is_in([level, "both"]) | is_stronger)
        .then(pl.coalesce(pl.col(f"^weight_{own}$"), own))
        .alias(own)
        for own, level, is_stronger in zip("ab", levels, differs_most, strict=True)
    ]
    pairs = findings.tables["edges"].select("source", "target", *drawn, "differs")
    return [networks.comparison_chart(findings, pairs, levels)]


def _overall(findings: Findings) -> str:
    summary = findings.summary
    (a, b), (n_a, n_b) = summary["levels"], summary["group_sizes"]
    both = f"networks of {a} ({n_a:,} samples) and {b} ({n_b:,})"
    p = f"p = {summary['p_global']:.2g}"
    if summary["p_global"] <= summary["fdr"]:
        return f"The {both} differ more than those of shuffled labels do ({p})."
    return f"The {both} differ no more than those of shuffled labels may ({p})."


def _pairs(findings: Findings) -> str:
    summary = findings.summary
    tested = f"Of the {counted(summary['n_pairs'], 'pair')} tested"
    count = f"{agreeing(summary['n_differences'], 'differs', 'differ')} at {rate(summary['fdr'])}"
    if not summary["n_differences"]:
        return f"{tested}, {count}."
    pair, (a, b) = findings.tables["differences"].row(0, named=True), summary["levels"]
    names = in_words(findings.label(pair[end]) for end in ("source", "target"))
    return (
        f"{tested}, {count}; the clearest joins {names} ({number(pair['a'])} in {a}, "
        f"{number(pair['b'])} in {b})."
    )


def _overlap(findings: Findings) -> str:
    edges, levels = findings.tables["edges"], findings.summary["levels"]
    only_a, only_b, shared = (int((edges["edge_in"] == own).sum()) for own in (*levels, "both"))
    if not only_a + only_b:
        return ""
    return (
        f"They have {only_a + shared:,} and {counted(only_b + shared, 'edge')}, {shared:,} in "
        "common, but an edge that passes in only one group is not thereby a difference."
    )


def _shapes(findings: Findings) -> list[str]:
    fdr, indices = findings.summary["fdr"], findings.tables["indices"]
    ranked = indices.sort("p", maintain_order=True)
    sure, likely = (ranked.filter(pl.col(test) <= fdr)["index"] for test in "qp")
    names = in_words((sure if len(sure) else likely).str.replace("_", " "), 5)
    if len(sure):
        shape = f"Indices of their shape that differ: {names}."
    elif len(likely):
        shape = (
            f"Indices of their shape with p of at most {fdr:g}, though none passes once all "
            f"{len(indices)} are allowed for: {names}."
        )
    else:
        shape = "No index of their shape differs."
    hubs = findings.tables["hubs"].filter(pl.col("q") <= fdr)["node"]
    degrees = f"Nodes whose degree differs: {in_words(map(findings.label, hubs))}."
    return [shape, degrees if len(hubs) else ""]


def _strengths(findings: Findings) -> list[str]:
    summary = findings.summary
    how = _partial(findings) if summary["method"] == "pcor" else _deconvolved(findings)
    thinned = (
        "Before that, reads were dropped at random until the groups had equal depths and "
        f"abundances, which left {' and '.join(f'{share:.0%}' for share in kept)} of them."
        if (kept := summary["reads_kept"])
        else ""
    )
    return [thinned, "Samples were weighted." if findings.option("weights") else "", how]


def _partial(findings: Findings) -> str:
    rule = f"the pairs at {rate(findings.summary['fdr'])}"
    if top := findings.option("top"):
        rule = f"the strongest {counted(top, 'pair')}"
    elif local := findings.option("local_fdr"):
        rule = f"the pairs with a local false discovery rate below {local:g}"
    test = "the default test of unbraid pcor"
    if findings.option("test") == "genenet":
        test = "GeneNet's test of shrunk partial correlations (Schäfer and Strimmer 2005)"
    whitened = " less their shared serial correlation" if findings.option("time") else ""
    return (
        f"Within each group, variables were replaced by normal scores{whitened}, and each pair was "
        "correlated given the forward-selected neighbours of one variable and then of the "
        f"other. A group's network held {rule}, by {test}."
    )


def _deconvolved(findings: Findings) -> str:
    summary, top = findings.summary, findings.option("top")
    kept = f"the strongest {counted(top, 'pair') if top else 'three pairs for each node'}"
    if findings.option("all_pairs"):
        kept = "all pairs"
    elif summary["cutoff"] is not None:
        kept = f"the pairs of at least {summary['cutoff']:.4g}"
        kept += " (by random matrix theory)" * (findings.option("cutoff") == "rmt")
    method = "idirect" if summary["method"] == "deconvolve" else summary["method"]
    tested = "onestep" if method == "onestep" or findings.option("regulators") else "idirect"
    which = "each regulator with every variable" if findings.option("regulators") else "each pair"
    return (
        f"Within each group, the association of {which} was measured by "
        f"{inputs.MEASURES[summary['measure']][1]}. A group's network held what "
        f"{deconvolve.METHODS[tested if method == 'idirect' else method]} left of {kept}. The "
        "most associated pairs of either group were compared by their direct strengths, on the "
        f"scale of a correlation, from {deconvolve.METHODS[tested]}."
    )


def _tests(findings: Findings) -> list[str]:
    summary = findings.summary
    within = ", among the samples of each time" if findings.option("time") else ""
    if summary["subjects"]:
        within = f", with the samples of each {summary['subjects']} kept together"
    n_rebuilt = summary.get("network_permutations", summary["permutations"])
    return [
        f"The networks of {summary['levels'][0]} and {summary['levels'][1]} "
        f"({samples.size_of_table(findings)}) were compared with unbraid {summary['version']}, by "
        f"{summary['permutations']:,} permutations of the labels (seed {findings.option('seed')})"
        f"{within}.",
        "Differences in Fisher's z were referred to the permutations of all pairs, and the false "
        "discovery rate was controlled (Benjamini and Hochberg 1995).",
        f"To test indices and degrees, both networks were rebuilt in {n_rebuilt:,} permutations.",
        INDICES_METHOD,
    ]
