"""`unbraid simulate gwas`."""

from pathlib import Path

import click

from unbraid.cli.options import threads_option
from unbraid.errors import InputError


@click.command("gwas", epilog="Example: unbraid simulate gwas --out gwas")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", required=True)
@click.option("--seed", type=click.IntRange(0), metavar="N", default=1, show_default=True)
@click.option("--traits", type=click.IntRange(1), metavar="N", default=8, show_default=True)
@click.option(
    "--snps",
    type=click.IntRange(10_000, 10_000_000),
    metavar="N",
    default=250_000,
    show_default=True,
)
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
def command(
    out: Path, seed: int, traits: int, snps: int, network: str, genes: bool, threads: int | None
) -> None:
    """Write munged GWAS, a raw one, their LD reference and the truth."""
    from unbraid.io.atomic import new_files
    from unbraid.simulate.gwas import write_gwas
    from unbraid.simulate.gwas_panel import write_gene_study

    if out.is_file() or any(out.glob("*")):
        raise InputError(f"{out}: already exists; name a new or empty folder")
    with new_files(out) as folder:
        write_gwas(
            folder, n_traits=traits, n_snps=snps, network=network, seed=seed, threads=threads
        )
        if genes:
            write_gene_study(folder / "genes", seed=seed)
    click.echo(f"Wrote {out}", err=True)
