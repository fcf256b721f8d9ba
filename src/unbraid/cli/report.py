"""unbraid report"""

from pathlib import Path

import click

from unbraid.cli.options import threads_option
from unbraid.errors import InputError
from unbraid.runtime.progress import stage


@click.command("report", epilog="Example: unbraid report results")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@threads_option
def command(folder: Path, threads: int | None) -> None:
    """Draw a result folder's report and figures again.

    It needs only the folder, which may have been written with --no-report. The tables and your own
    files stay as they are.
    """
    from polars.exceptions import PolarsError

    from unbraid.api.results import rebuild_report

    try:
        with stage("Drawing the report"):
            rebuild_report(folder)
    except (LookupError, TypeError, PolarsError) as error:
        raise InputError(
            f"{folder}: its tables and summary.json no longer fit together "
            f"({type(error).__name__}); run the job again"
        ) from None
    click.echo(f"Wrote {folder / 'report.html'}", err=True)
