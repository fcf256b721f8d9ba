"""`unbraid associate`."""

from typing import TYPE_CHECKING, Any

import click

from unbraid.cli.network_options import nodes_option
from unbraid.cli.options import delivers_result
from unbraid.cli.table_options import table_options

if TYPE_CHECKING:
    from unbraid.api.results import Result

MEASURES = click.Choice(["pearson", "spearman", "mi", "context-likelihood", "clr"])


@click.command(
    "associate", epilog="Example: unbraid associate table.tsv | unbraid deconvolve - --out direct"
)
@click.argument("data", metavar="TABLE")
@click.option(
    "--measure",
    type=MEASURES,
    default="pearson",
    show_default=True,
    help="mi is mutual information. context-likelihood scores it against each variable's "
    "background; its short name clr has nothing to do with --transform clr.",
)
@click.option(
    "--regulators", metavar="FILE", help="One name in each row: edges point from these to all."
)
@click.option("--top", type=int, metavar="K", help="List only the K strongest pairs.")
@click.option(
    "--all",
    "all_pairs",
    is_flag=True,
    help="List every pair.  [default: up to a million, and any more that deconvolve reads]",
)
@table_options
@nodes_option
@delivers_result
def command(**options: Any) -> "Result":
    """Measure the association of every pair of variables: a network for deconvolve."""
    from unbraid.api.associate import associate

    return associate(**options)
