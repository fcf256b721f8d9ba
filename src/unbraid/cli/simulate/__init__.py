"""`unbraid simulate`: example inputs whose truth is known."""

import click

from unbraid.cli.main import LazyGroup


@click.group(
    "simulate",
    cls=LazyGroup,
    package=__name__,
    names=("hub", "counts", "network", "gwas"),
    epilog="Example: unbraid simulate hub --out hub",
)
def command() -> None:
    """Write example inputs whose truth is known."""
