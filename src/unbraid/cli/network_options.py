"""Options of every command whose result is a network."""

import click

nodes_option = click.option(
    "--nodes",
    metavar="FILE",
    help="Join this table of attributes (taxonomy, gene symbols) to the nodes, by their names.",
)
