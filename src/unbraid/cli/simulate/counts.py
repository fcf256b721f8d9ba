"""`unbraid simulate counts`."""

from pathlib import Path

import click

from unbraid.cli.simulate.options import count_option, fills_folder


@click.command("counts", epilog="Example: unbraid simulate counts --out soil")
@count_option("samples", 240, 4, 100_000)
@count_option("taxa", 120, 10, 5000)
@fills_folder
def command(folder: Path, **options: int) -> None:
    """Write microbiome-like counts.tsv, with taxonomy.tsv, samples.tsv and truth.tsv."""
    from unbraid.simulate.counts import write_counts

    write_counts(folder, **options)
