"""Raw GWAS files into the rows that LD score regression needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from io import TextIOBase
from pathlib import Path
from typing import IO, Unpack

import polars as pl

from unbraid.api.keywords import spell_out
from unbraid.api.results import MungeResult
from unbraid.api.run import Run, start_run
from unbraid.api.types import TableLike
from unbraid.errors import InputError
from unbraid.gwas.choices import recognise
from unbraid.gwas.filters.rules import Reason
from unbraid.gwas.filters.whole import Batch
from unbraid.gwas.options import GwasKeywords, MungeOptions
from unbraid.gwas.raw import Munging, lost_positions, munging
from unbraid.gwas.source import open_source
from unbraid.gwas.writer import write_rows
from unbraid.io.atomic import refuse_existing
from unbraid.io.ld.files import Chromosomes
from unbraid.io.text.lines import PathLike, is_path
from unbraid.runtime import journal
from unbraid.runtime.resources import expand_home


@spell_out(MungeOptions)
def munge(
    gwas: TableLike,
    *,
    out: PathLike | IO[bytes] | None = None,
    ld: PathLike | None = None,
    chromosomes: Chromosomes = None,
    force: bool = False,
    threads: int | None = None,
    **gwas_options: Unpack[GwasKeywords],
) -> MungeResult:
    """Filter a raw GWAS, and give each variant that stays its signed Z and its N.

    Parameters
    ----------
    gwas
        The path of a text, VCF or Parquet file, or a pandas or polars frame.
    out
        Write the rows to this path or binary file instead of returning them. The file then
        need not fit in memory.
    ld, chromosomes
        Read the file as `heritability` would with this LD reference: by its allele list and its
        positions, and only if it is of its ancestry.
    force
        Replace `out` if it exists.
    threads
        Use at most this many threads.
    **gwas_options
        The sample size, variant list, columns and filters; see `unbraid.MungeOptions`.

    Returns
    -------
    MungeResult
        The table `sumstats` (SNP, A1, A2, Z, N), unless it was written to `out`, and `filters`:
        the rows that each filter removed. The summary has `layout`, `columns`, `n_read`,
        `n_kept`, `n_kind`, `sample_prevalence` and `build`.

    Examples
    --------
    >>> import polars as pl
    >>> raw = pl.DataFrame(
    ...     {"rsid": ["rs1", "rs2"], "EA": ["A", "C"], "NEA": ["G", "T"], "OR": [1.1, 0.9]}
    ... ).with_columns(P=pl.Series([0.05, 0.01]))
    >>> munge(raw, n=20_000).sumstats.rows()
    [('rs1', 'A', 'G', 1.96, 20000.0), ('rs2', 'C', 'T', -2.576, 20000.0)]
    """
    settings = MungeOptions(**gwas_options)  # type: ignore[arg-type]
    if not (out is None or is_path(out)) and (
        isinstance(out, TextIOBase) or not hasattr(out, "write")
    ):
        raise InputError("out= must be a path, or a file opened in binary mode")
    target = _checked(Path(out), gwas, force) if is_path(out) else out
    if ld is None and (settings.allow_other_ancestry or chromosomes is not None):
        raise InputError("--chromosomes and --allow-other-ancestry need a reference; add --ld")
    options = asdict(settings) | {"ld": ld, "chromosomes": chromosomes}
    with start_run("munge", options, threads) as run:
        settings = settings.resolved()
        with (
            _alone(gwas, settings, run)
            if ld is None
            else _with_reference(gwas, settings, run, ld, chromosomes)
        ) as done:
            account, rows_of = done.account, partial(_stored_rows, done)
            account.tell()
            tables = {}
            if target is None:
                tables["sumstats"] = pl.concat(run.pool.map(rows_of, done.batches, "Computing Z"))
                run.add_input(gwas)
                run.add_input(settings.variants)
            else:
                write_rows(target, rows_of, done.batches, run.pool, overwrite=force)
        if isinstance(target, Path):
            journal.note(f"Wrote {target}")
        counts = [(str(reason), account.dropped[reason]) for reason in Reason]
        tables["filters"] = pl.DataFrame(counts, ["reason", "rows"], orient="row")
        summary = run.summary(
            layout=account.layout,
            columns=account.columns,
            n_read=account.n_read,
            n_kept=account.n_kept,
            n_kind=done.sample_size.kind,
            sample_prevalence=done.sample_size.prevalence,
            build=account.build,
        )
    return MungeResult(tables, summary)


@contextmanager
def _alone(gwas: TableLike, settings: MungeOptions, run: Run) -> Iterator[Munging]:
    with (
        open_source(gwas, encoding=settings.encoding) as source,
        munging(finder := recognise(source, settings), run.pool) as done,
    ):
        done.account.warnings += lost_positions(finder, done.account)
        yield done


@contextmanager
def _with_reference(
    gwas: TableLike, settings: MungeOptions, run: Run, ld: PathLike, chromosomes: Chromosomes
) -> Iterator[Munging]:
    from unbraid.api.gwas_inputs import open_reference
    from unbraid.gwas.fits.preparation import prepare_studies
    from unbraid.gwas.load import munging_as_read
    from unbraid.gwas.study_list import list_studies

    studies = list_studies([gwas], munging=vars(settings))
    reference = open_reference(run, ld, chromosomes=chromosomes)
    [study] = prepare_studies(studies, reference)
    with munging_as_read(study, reference, run.pool) as done:
        yield done


def _checked(out: Path, gwas: TableLike, force: bool) -> Path:
    out = expand_home(out)
    if is_path(gwas) and expand_home(gwas).resolve() == out.resolve():
        raise InputError(f"{out}: is the raw file itself; choose another --out")
    refuse_existing([out], force)
    return out


def _stored_rows(done: Munging, batch: Batch) -> pl.DataFrame:
    constants = done.sample_size.as_columns()
    return done.rows(batch).with_columns(**{name: pl.lit(text) for name, text in constants.items()})
