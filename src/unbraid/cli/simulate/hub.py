"""`unbraid simulate hub`."""

from pathlib import Path

import click

from unbraid.cli.simulate.options import count_option, fills_folder


@click.command("hub", epilog="Example: unbraid simulate hub --samples 400 --out hub")
@count_option("samples", 400, 3, 100_000)
@count_option("genes", 80, 10, 5000)
@fills_folder
def command(folder: Path, **options: int) -> None:
    """Write expression.tsv, of genes driven by hubs, and their direct links in truth.tsv."""
    from unbraid.simulate.tables import write_hub

    write_hub(folder, **options)
