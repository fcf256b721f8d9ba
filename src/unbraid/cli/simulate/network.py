"""`unbraid simulate network`."""

from pathlib import Path

import click

from unbraid.cli.simulate.options import count_option, fills_folder


@click.command("network", epilog="Example: unbraid simulate network --nodes 200 --out simulated")
@count_option("nodes", 200, 4, 5000)
@count_option("samples", 200, 3, 20_000)
@fills_folder
def command(folder: Path, n_nodes: int, n_samples: int, seed: int) -> None:
    """Write all correlations in network.tsv, the direct pairs in truth.tsv, and nodes.tsv."""
    from unbraid.simulate.networks import simulate_network, write_network

    write_network(folder, simulate_network(n_nodes, n_samples=n_samples, seed=seed))
