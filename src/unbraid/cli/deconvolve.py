"""`unbraid deconvolve`: the direct pairs of an association network."""

from typing import TYPE_CHECKING, Any

import click

from unbraid.cli.network_options import nodes_option
from unbraid.cli.options import delivers_result, number_or_word

if TYPE_CHECKING:
    from unbraid.api.results import Network


@click.command("deconvolve", epilog="Example: unbraid deconvolve network.tsv --out direct")
@click.argument("network")
@click.option(
    "--method",
    type=click.Choice(["idirect", "onestep", "nd", "gs", "ensemble"], case_sensitive=False),
    default="idirect",
    show_default=True,
    help="iDIRECT, its one-step form, network deconvolution, global silencing, "
    "or the mean rank of iDIRECT and network deconvolution.",
)
@click.option(
    "--directed/--undirected",
    default=None,
    help="Whether pairs are arrows from regulators.  "
    "[default: undirected, unless the input says otherwise]",
)
@click.option(
    "--cutoff",
    type=number_or_word,
    metavar="X|rmt",
    help="Keep the pairs at least this strong; rmt chooses by random matrix theory.",
)
@click.option(
    "--top",
    type=int,
    metavar="K",
    help="Keep the K strongest pairs.  [default: 3 for each node, and ties]",
)
@click.option("--all", "all_pairs", is_flag=True, help="Keep every pair.")
@click.option("--weight", metavar="COLUMN", help="The column of weights, if not the usual one.")
@nodes_option
@delivers_result
def command(network: str, **options: Any) -> "Network":
    """Separate direct from indirect pairs in an association network.

    NETWORK is an edge list, a square matrix, a GraphML file, a result folder, or - for standard
    input. Pairs that are not kept still count as evidence.
    """
    from unbraid.api.deconvolve import deconvolve

    return deconvolve(network, **options)
