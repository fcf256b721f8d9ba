"""`unbraid simulate gwas`."""

from pathlib import Path
from typing import Any

import click

from unbraid.cli.options import threads_option
from unbraid.cli.simulate.options import count_option, fills_folder


@click.command("gwas", epilog="Example: unbraid simulate gwas --out gwas")
@count_option("traits", 8, 1, 5_000)
@count_option("snps", 250_000, 10_000, 10_000_000)
@click.option(
    "--network",
    type=click.Choice(["tree", "chain", "hubs", "random", "null"]),
    default="tree",
    show_default=True,
    help="The shape of the traits' direct genetic correlations.",
)
@click.option(
    "--genes",
    is_flag=True,
    help="Add genes/: a PLINK panel, gene lists, and a GWAS enriched in the list brain.txt.",
)
@threads_option
@fills_folder
def command(folder: Path, genes: bool, seed: int, **options: Any) -> None:
    """Write munged GWAS, a raw one, their LD reference and the truth."""
    from unbraid.simulate.gwas import write_gwas
    from unbraid.simulate.gwas_panel import write_gene_study

    write_gwas(folder, seed=seed, **options)
    if genes:
        write_gene_study(folder / "genes", seed=seed)
