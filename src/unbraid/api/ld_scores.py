"""LD scores from a panel of genotypes."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Real

import numpy as np
import polars as pl

from unbraid.api.arguments import as_list, require_path
from unbraid.api.results import AnnotationResult, LDScoreResult, Result
from unbraid.api.run import start_run
from unbraid.api.types import PathLike, Scheduler, TableLike
from unbraid.errors import InputError
from unbraid.io.ld.annotations import AnnotationRows
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.ld.files import Chromosomes, parse_chromosomes
from unbraid.io.ld.layout import Destination
from unbraid.io.ld.snp_lists import listed_snps
from unbraid.io.panel.plink import find_filesets
from unbraid.io.text.lines import is_path
from unbraid.ldsc.scores.windows import Window
from unbraid.runtime.arrays import Floats


def ld_scores(
    plink: PathLike,
    *,
    out: PathLike | None = None,
    window_cm: float | None = None,
    window_kb: float | None = None,
    window_snps: int | None = None,
    annot: TableLike | AnnotationResult | Sequence[TableLike | AnnotationResult] | None = None,
    covariates: TableLike | None = None,
    covariate_columns: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: PathLike | None = None,
    extract: PathLike | Sequence[str] | None = None,
    print_snps: PathLike | Sequence[str] | None = None,
    maf: float = 0.0,
    chromosomes: Chromosomes = None,
    encoding: str | None = None,
    force: bool = False,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
) -> LDScoreResult:
    """Compute LD scores: each SNP's r² with the SNPs in its window, summed by annotation.

    Parameters
    ----------
    plink
        The prefix of .bed, .bim and .fam files, or of .pgen, .pvar and .psam files: one set, or one
        for each chromosome, whose number follows the prefix or replaces "@" in it.
    out
        Write ldsc's files with this prefix, and keep no scores in memory. Each chromosome gets its
        own if the panel's do (even if `plink` names just one), if `chromosomes` leaves some out, or
        if the prefix ends with a dot.
    window_cm, window_kb, window_snps
        The greatest distance between two SNPs of a pair. Give at most one; the default is 1 cM.
    annot
        An .annot file or prefix, a data frame, the result of `annotate`, or a list of these. Rows
        are matched to the panel by the column SNP, or else by position.
    covariates
        A sheet or frame with the column IID and what LD is to be adjusted for, such as the
        principal components of an admixed sample.
    covariate_columns, categorical
        The sheet's columns to use, by default all; and those whose numbers stand for categories.
    keep
        A file that lists the samples to use, as FID and IID or by IID alone.
    extract
        The SNPs to use: a list of ids, a file of them, or an LD reference that has them.
    print_snps
        The SNPs to report, given likewise. Their scores still sum over all the SNPs used.
    maf
        Use the SNPs whose minor allele frequency is above this.
    chromosomes
        Such as "1-22", the default.
    encoding
        That of the sheet, if it is not UTF-8.
    force
        Replace earlier files.
    threads, scheduler
        The most threads to use, or a Dask client or address.

    Returns
    -------
    LDScoreResult
        Without `out`, the table `ld_scores` (CHR, SNP, BP and the scores). Always the table
        `annotations`, with each `category`'s sum over all SNPs (`m`) and common ones (`m_5_50`).

    Examples
    --------
    >>> from unbraid.simulate.gwas_panel import write_panel
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = write_panel(Path(folder, "panel"), n_samples=100, n_snps=500)
    ...     ld_scores(f"{folder}/panel", window_kb=100).ld_scores.columns
    ['CHR', 'SNP', 'BP', 'L2']
    """
    window = Window.chosen(window_cm, window_kb, window_snps)
    require_path("plink", plink)
    require_path("out", out, optional=True)
    require_path("keep", keep, optional=True)
    if not (isinstance(maf, Real) and 0 <= maf < 0.5):
        raise InputError(f"--maf (maf=) must be at least 0 and below 0.5, not {maf}")
    chosen = parse_chromosomes(chromosomes)
    destination = Destination.of(out, chosen, force)
    options = {"plink": plink, "out": out, "window": str(window), "annot": annot, "maf": maf}
    options |= {"keep": keep, "extract": extract, "print_snps": print_snps, "chromosomes": chosen}
    options |= {"covariates": covariates, "covariate_columns": covariate_columns}
    adjustment = _covariate_reader(str(plink), covariates, covariate_columns, categorical, encoding)
    with start_run("ldscore", options | {"categorical": categorical}, threads, scheduler) as run:
        from unbraid.io.ld.scoring import Scoring
        from unbraid.io.panel.selection import PanelFilter

        filesets = find_filesets(resolve_reference(plink), chosen)
        used, printed = (listed_snps(source, chosen) for source in (extract, print_snps))
        selection = PanelFilter(keep, used, maf, chosen, adjustment)
        sources = [*map(_annotation_source, as_list(annot))]
        scoring = Scoring(selection, window, sources, printed, destination, run.pool)
        tables = scoring.run(filesets)
        scoring.tell(str(plink))
        for path, sha256 in scoring.inputs.items():
            run.add_input(path, sha256)
        run.add_input(covariates)
        return LDScoreResult(tables, run.summary(**scoring.counts))


def _covariate_reader(
    panel: str,
    sheet: TableLike | None,
    columns: Sequence[str],
    categorical: Sequence[str],
    encoding: str | None,
) -> Callable[[Sequence[tuple[str, str]]], Floats] | None:
    """Return what reads the sheet for some samples: once, if every chromosome has the same."""
    if sheet is None:
        if columns or categorical:
            raise InputError(
                "--covariate-columns and --categorical need --covariates (covariates=)"
            )
        return None
    from unbraid.tables.covariates import read_covariates

    chosen, coded = (
        own.split(",") if isinstance(own, str) else own or () for own in (columns, categorical)
    )

    @cache
    def read(samples: Sequence[tuple[str, str]]) -> Floats:
        families, ids = (pl.Series(values=column) for column in zip(*samples, strict=True))
        design = read_covariates(
            sheet,
            ids,
            panel,
            families=families,
            columns=chosen,
            categorical=coded,
            encoding=encoding,
        )
        return np.hstack([*design.values()])

    return read


def _annotation_source(annot: TableLike | Result) -> PathLike | AnnotationRows:
    if is_path(annot):
        return annot
    if isinstance(annot, AnnotationResult) and "annotations" not in annot.tables:
        return str(annot.summary["options"]["out"])
    from unbraid.io.ld.annotation_frames import annotation_rows

    return annotation_rows(annot.to_polars() if isinstance(annot, Result) else annot)
