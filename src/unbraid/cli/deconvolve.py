"""`unbraid deconvolve`: the direct pairs of an association network."""

from typing import TYPE_CHECKING, Any

import click

from unbraid.cli.network_options import nodes_option
from unbraid.cli.options import combine, delivers_result, number_or_word
from unbraid.cli.text_options import comments_option, encoding_option

if TYPE_CHECKING:
    from unbraid.api.results import DeconvolutionResult

METHODS = ("idirect", "onestep", "nd", "gs", "ensemble")
cutoff_option = click.option(
    "--cutoff",
    type=number_or_word,
    metavar="X|rmt",
    help="Keep the pairs at least this strong; rmt chooses by random matrix theory.",
)
network_reading_options = combine(
    click.option(
        "--directed/--undirected",
        default=None,
        help="Whether pairs are arrows from regulators.  "
        "[default: undirected, unless the input says otherwise]",
    ),
    click.option("--weight", metavar="COLUMN", help="The column of weights, if not the usual one."),
    encoding_option,
    comments_option,
)


@click.command("deconvolve", epilog="Example: unbraid deconvolve network.tsv --out direct")
@click.argument("network")
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="idirect",
    show_default=True,
    help="iDIRECT, its one-step form, network deconvolution, global silencing, "
    "or the mean rank of iDIRECT and network deconvolution.",
)
@cutoff_option
@click.option(
    "--top",
    type=int,
    metavar="K",
    help="Keep the K strongest pairs.  [default: 3 for each node, and ties]",
)
@click.option("--all", "all_pairs", is_flag=True, help="Keep every pair.")
@network_reading_options
@nodes_option
@delivers_result
def command(network: str, **options: Any) -> "DeconvolutionResult":
    """Separate direct from indirect pairs in an association network.

    NETWORK is an edge list, a square matrix, a GraphML file, a result folder, or - for standard
    input. Pairs that are not kept still count as evidence.
    """
    from unbraid.api.deconvolve import deconvolve

    return deconvolve(network, **options)
