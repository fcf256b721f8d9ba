"""Options that several commands share, and the way a result leaves the command line."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unbraid.cli.terminal import wait_for_clear_screen
from unbraid.runtime.progress import stage

if TYPE_CHECKING:
    import polars as pl

    from unbraid.api.results import Result

Command = Callable[..., Any]


def combine(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all the given options, in order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def cap_threads(count: int | None) -> int | None:
    """Hold the numerical libraries to `count` threads, and return it."""
    # These libraries size their pools when first imported, which is still to come.
    if count and "numpy" not in sys.modules:
        for name in ("POLARS_MAX", "OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "RAYON_NUM"):
            os.environ[f"{name}_THREADS"] = str(count)
    return count


threads_option = click.option(
    "--threads",
    type=click.IntRange(1),
    metavar="N",
    callback=lambda _context, _option, count: cap_threads(count),
    help="Use at most N threads.  [default: all cores]",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
)
force_option = click.option("--force", is_flag=True, help="Replace an earlier result.")
folder_options = combine(
    force_option,
    click.option("--no-report", is_flag=True, help="Write only the tables and summary.json."),
    threads_option,
)


def delivers_result(analysis: Callable[..., "Result"]) -> Command:
    """Add --out, --force, --no-report and --threads to a function that returns a result.

    It goes directly above the function, so that these options are listed last.
    """

    @click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Write a result folder.  [default: the main table to standard output]",
    )
    @folder_options
    @functools.wraps(analysis)
    def command(out: Path | None, force: bool, no_report: bool, **options: Any) -> None:
        from unbraid.io.folder import check_destination

        if out:
            check_destination(out, force)
        with stage("Working"):
            result = analysis(**options)
            if out:
                with stage("Writing the result"):
                    result.save(out, force=force, report=not no_report)
        if out:
            click.echo(f"Wrote {out if no_report else out / 'report.html'}", err=True)
        else:
            print_table(result.to_polars())

    return command


def print_table(table: "pl.DataFrame") -> None:
    """Print a table: aligned on a terminal, tab-separated in a pipe."""
    from unbraid.io.tsv import write_tsv
    from unbraid.report.preview import as_aligned_text

    wait_for_clear_screen()
    if sys.stdout.isatty():
        click.echo(as_aligned_text(table))
    else:
        write_tsv(table, sys.stdout.buffer)
