"""Options that several commands share, and the way a result leaves the command line."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unbraid.io.atomic import refuse_empty
from unbraid.runtime.progress import stage
from unbraid.runtime.resources import STANDARD_OUTPUT, cap_threads, expand_home, writing
from unbraid.runtime.terminal import wait_for_clear_screen

if TYPE_CHECKING:
    import polars as pl

    from unbraid.api.results import Result

Command = Callable[..., Any]

_NETWORK = ("edges", "indirect", "variables")
_NETWORK_REPORT = ("nodes.tsv", "network.graphml")
# What a command always writes, so that a clash with the user's files is found before the work.
_TABLES = {
    "pcor": (*_NETWORK, "candidates", "diagnostics"),
    "associate": _NETWORK,
    "deconvolve": (*_NETWORK, "ranking"),
    "compare": (*_NETWORK, "differences", "indices", "hubs"),
    "topology": (*_NETWORK, "indices"),
    "score": ("scores", "curves"),
    "h2": ("h2", "ld_bins", "qq"),
    "rg": (*_NETWORK, "rg", "h2", "undecided", "rg_matrix", "intercept_matrix", "ld_bins"),
    "partition": ("enrichment", "h2"),
}


class OutputPath(click.Path):
    """A place to write. As a path, "" would be the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        refuse_empty(value)
        return expand_home(value)


def combine(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all the given options, in order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def number_or_word(text: str) -> float | str:
    """Parse an option that takes either; the library checks which words."""
    try:
        return float(text)
    except ValueError:
        return text.lower()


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
        type=OutputPath(),
        metavar="DIR",
        help="Write a result folder.  [default: the main table to standard output]",
    )
    @folder_options
    @functools.wraps(analysis)
    def command(out: Path | None, force: bool, no_report: bool, **options: Any) -> None:
        from unbraid.io.results.folder import check_destination, refuse_clashes

        if out:
            files = expected_files(click.get_current_context().command.name or "", not no_report)
            refuse_clashes(out, files, check_destination(out, force))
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


def expected_files(command: str, report: bool) -> list[str]:
    """Return the files that a command writes whatever it finds."""
    files = [f"{name}.tsv" for name in _TABLES[command]]
    if report:
        files += ["report.html", *(_NETWORK_REPORT if "edges.tsv" in files else ())]
    return files


def print_table(table: "pl.DataFrame") -> None:
    """Print a table: aligned on a terminal, tab-separated in a pipe."""
    from unbraid.io.results.tsv import write_tsv
    from unbraid.report.preview import as_aligned_text

    wait_for_clear_screen()
    with writing(STANDARD_OUTPUT):
        if sys.stdout.isatty():
            click.echo(as_aligned_text(table))
        else:
            write_tsv(table, sys.stdout.buffer)
