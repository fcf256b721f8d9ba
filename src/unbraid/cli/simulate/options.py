"""What every kind of simulation shares on the command line."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from unbraid.cli.options import Command, OutputPath
from unbraid.errors import InputError


def fills_folder(write: Callable[..., object]) -> Command:
    """Add --out and --seed to a function that writes its files into the folder it is given."""

    @click.option(
        "--out",
        type=OutputPath(),
        metavar="DIR",
        required=True,
        help="A new or empty folder.",
    )
    @click.option("--seed", type=click.IntRange(0), metavar="N", default=1, show_default=True)
    @functools.wraps(write)
    def command(out: Path, **options: Any) -> None:
        from unbraid.io.atomic import new_files

        if out.is_file() or any(out.glob("*")):
            raise InputError(f"{out}: already exists; name a new or empty folder")
        with new_files(out) as folder:
            write(folder, **options)
        click.echo(f"Wrote {out}", err=True)

    return command


def count_option(name: str, default: int, least: int, most: int) -> Callable[[Command], Command]:
    """Return the option --NAME, passed on as n_NAME."""
    return click.option(
        f"--{name}",
        f"n_{name}",
        type=click.IntRange(least, most),
        metavar="N",
        default=default,
        show_default=True,
    )
