"""`unbraid compare`: how the networks of two groups differ."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from unbraid.cli import associate, deconvolve, pcor
from unbraid.cli.network_options import nodes_option
from unbraid.cli.options import Command, delivers_result, scheduler_option
from unbraid.cli.table_options import table_options
from unbraid.errors import InputError

if TYPE_CHECKING:
    from unbraid.api.results import ComparisonResult


def _refused(flag: str, reason: str, is_flag: bool = False) -> Callable[[Command], Command]:
    """Add an option of pcor or deconvolve, only to say why it cannot apply."""

    def refuse(_context: click.Context, _option: click.Parameter, value: object) -> None:
        if value:
            raise InputError(f"{flag} does not go with compare: {reason}")

    return click.option(flag, is_flag=is_flag, hidden=True, expose_value=False, callback=refuse)


@click.command(
    "compare", epilog="Example: unbraid compare expression.tsv --groups samples.tsv --out rewiring"
)
@click.argument("data", metavar="TABLE")
@click.option(
    "--groups", metavar="SHEET", required=True, help="A sample sheet with each sample's group."
)
@click.option("--group-column", metavar="NAME", help="The sheet's column of groups.")
@click.option("--levels", metavar="A,B", help="The two groups to compare.  [default: both, sorted]")
@click.option(
    "--subjects",
    metavar="NAME|none",
    help="The sheet's column that tells which samples are of one animal, plot or person.  "
    "[default: one whose values repeat, but never in both groups]",
)
@click.option(
    "--method",
    type=click.Choice(["pcor", "deconvolve", *deconvolve.METHODS], case_sensitive=False),
    default="pcor",
    show_default=True,
    help="Compare partial correlations, or what a method of deconvolve leaves of associations. "
    "deconvolve is idirect.",
)
@click.option(
    "--fdr",
    default=0.05,
    show_default=True,
    metavar="X",
    help="The false discovery rate for differences, and for the edges of pcor.",
)
@click.option("--measure", type=associate.MEASURES, help="What to deconvolve.  [default: pearson]")
@click.option("--top", type=int, metavar="K", help="Keep the K strongest pairs of each group.")
@click.option("--all", "all_pairs", is_flag=True, help="Deconvolve every pair.")
@click.option(
    "--permutations",
    default=999,
    show_default=True,
    metavar="N",
    help="Shuffle the labels N times.",
)
@click.option(
    "--bootstrap",
    type=int,
    metavar="N",
    help="Add each pair's stability in N resamples of each group.",
)
@click.option("--seed", default=0, show_default=True, metavar="N", help="The seed of the shuffles.")
@click.option(
    "--thin/--no-thin",
    default=True,
    show_default=True,
    help="Drop reads from counts until both groups are measured equally well.",
)
@_refused("--n", "a matrix of correlations has no samples to shuffle; give the table itself")
@_refused("--weight", "the input is a table, not a network; --weights weights its samples")
@_refused("--directed", "arrows come from a list of --regulators", is_flag=True)
@_refused(
    "--directions",
    "its arrows are guesses from variances, not links to test; run pcor on each group",
    is_flag=True,
)
@table_options
@nodes_option
@scheduler_option
@delivers_result
def command(**options: Any) -> "ComparisonResult":
    """Test whether, and where, the networks of two groups of samples differ."""
    from unbraid.api.compare_networks import compare_networks

    return compare_networks(**options)


# The options that the commands it stands on define, listed after --method.
_place = 1 + [option.name for option in command.params].index("method")
command.params[_place:_place] = [
    option
    for other, names in (
        (pcor, ("test", "local_fdr", "shrinkage", "weights", "time")),
        (associate, ("regulators",)),
        (deconvolve, ("cutoff",)),
    )
    for option in other.command.params
    if option.name in names
]
