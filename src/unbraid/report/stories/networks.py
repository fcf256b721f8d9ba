"""What the reports of all networks share."""

from functools import partial

from unbraid.network.edges import split_names
from unbraid.report.figures.diagnostics import MOST_POINTS, draw_strengths
from unbraid.report.figures.network import draw_network
from unbraid.report.network_view import NetworkView, statistics_first
from unbraid.report.story import Chart, Findings, Listing
from unbraid.report.wording import in_words, number, short


def strongest_edge(findings: Findings, quantity: str) -> str:
    """Return a clause on the first edge, if there is one."""
    if not findings.has_rows("edges"):
        return ""
    network = findings.network
    edge = network.direct.row(0, named=True)
    size = f"{quantity} {number(edge['weight'])}"
    return f"; the strongest edge joins {_pair(network, edge['source'], edge['target'])} ({size})"


def strongest_indirect(findings: Findings, quantity: str) -> str:
    """Return a sentence on the strongest indirect pair that has an explanation."""
    network = findings.network
    explained = network.indirect.filter(network.indirect["via"] != "")
    if explained.is_empty():
        return ""
    pair = explained.row(0, named=True)
    return (
        f"For example, the {quantity} of {number(pair['observed'])} between "
        f"{_pair(network, pair['source'], pair['target'])} runs through "
        f"{in_words(split_names(pair['via']))}."
    )


def _pair(network: NetworkView, source: int, target: int) -> str:
    first, second = (short(network.nodes["node"][end], 60) for end in (source, target))
    return f"{first} and {second}"


def modules_method(findings: Findings) -> str:
    """Return the sentence on modules, where there are edges to form them."""
    sentence = "Modules were found by the Louvain method (Blondel et al. 2008)."
    return sentence if findings.has_rows("edges") else ""


def network_charts(findings: Findings, observed: str, direct: str) -> list[Chart]:
    """Return the picture and, for the named quantities, the plot of one against the other."""
    network = findings.network
    if network.direct.is_empty() and network.indirect.is_empty():
        return []
    caption = f"{network.scope} Wider lines are stronger, and larger nodes have more edges."
    charts = [Chart("network", "The network", caption, partial(draw_network, network))]
    if network.has_observed:
        thinned = max(len(network.direct), len(network.indirect)) > MOST_POINTS
        caption = "Each point is a pair" + (", in an even sample of them." if thinned else ".")
        draw = partial(draw_strengths, network, observed, direct)
        charts.append(Chart("strengths", "Observed against direct strength", caption, draw))
    return charts


def network_listings(findings: Findings, edges: str, indirect: str) -> list[Listing]:
    """Return the tables of edges, indirect pairs and nodes. The first two get these captions."""
    tables = findings.tables
    nodes = (
        "By degree. zi is how well a node is connected within its module, and pi how evenly its "
        "edges spread over modules."
    )
    by_degree = tables["nodes"].sort("degree", descending=True, maintain_order=True)
    return [
        Listing("edges", "Edges", edges, tables["edges"]),
        Listing("indirect", "Indirect pairs", indirect, tables["indirect"]),
        Listing("nodes", "Nodes", nodes, statistics_first(by_degree)),
    ]
