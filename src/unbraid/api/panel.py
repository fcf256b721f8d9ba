"""What `annotate` and `ld_scores` share: output names, lists of SNPs and annotations."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.results import Result
from unbraid.errors import InputError
from unbraid.io.downloads import resolve_reference
from unbraid.io.ld.annotations import (
    SNP_COLUMNS,
    find_tables,
    in_panel_order,
    read_annotations,
    read_snp_column,
    refuse_repeated,
)
from unbraid.io.ld.files import AUTOSOMES, Chromosomes, chromosome_stem, find_scores
from unbraid.io.panel.lists import read_ids
from unbraid.io.panel.plink import as_prefix, refuse_gaps
from unbraid.io.text import PathLike
from unbraid.ldsc.annotations import BASE, base_annotation


def as_list(sources: Any) -> list[Any]:
    """Return one source, several or None as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def require_path(name: str, value: object, *, optional: bool = False) -> None:
    """Refuse an argument that is not a path."""
    if not (isinstance(value, str | os.PathLike) or (optional and value is None)):
        raise InputError(f"{name}: give a path, not {type(value).__name__}")


def as_names(listed: Any) -> pl.Series:
    """Return one name, or a collection of them, as text."""
    several = isinstance(listed, Iterable) and not isinstance(listed, str)
    return pl.Series(values=[*map(str, listed if several else [listed])], dtype=pl.String)


def output_stems(out: PathLike, chromosomes: Iterable[int | None]) -> dict[int | None, str]:
    """Return the prefix of each chromosome's files, or of the only ones (key None)."""
    prefix = as_prefix(out).removesuffix(".annot.gz").removesuffix(".l2.ldscore.gz")
    stems = {key: chromosome_stem(prefix, key) if key else prefix for key in chromosomes}
    if not all(os.path.basename(stem) for stem in stems.values()):  # noqa: PTH119
        raise InputError(f"--out (out=) {out}: is a prefix of files; add a name, as in {out}mine")
    return stems


def listed_snps(source: Any, chromosomes: Chromosomes) -> pl.Series | None:
    """Return the ids of a list, of a file with one on each line, or of an LD reference."""
    if source is None:
        return None
    if not isinstance(source, str | os.PathLike):
        return as_names(source)
    path = as_prefix(resolve_reference(source))
    if Path(path).exists() and not Path(path).is_dir() and ".l2.ldscore" not in Path(path).name:
        return read_ids(path)
    try:
        files = find_scores(path, chromosomes).paths.values()
    except InputError as error:
        raise InputError(f"no such list of SNPs, and as a reference, {error}") from None
    return pl.concat(map(read_snp_column, files))


def read_panel_annotations(
    sources: list[Any], snps: pl.DataFrame
) -> tuple[pl.DataFrame, list[Path]]:
    """Return the sources side by side with a row for each SNP, and the files that were read."""
    if not sources:
        return base_annotation(len(snps)), []
    columns: list[pl.Series] = []
    files: list[Path] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            paths = _annotation_files(source, snps)
            files += paths
            table = read_annotations(paths)
            source = paths[0] if len(paths) == 1 else source
        else:
            table, source = _from_memory(source), "annot"
        # Each file that `annotate` wrote has its own copy of the base.
        columns += [
            column
            for column in in_panel_order(table, snps["SNP"], source)
            if not any(column.name == BASE == old.name and column.equals(old) for old in columns)
        ]
    refuse_repeated((column.name for column in columns), "--annot")
    return pl.DataFrame(columns), files


def _annotation_files(source: PathLike, snps: pl.DataFrame) -> list[Path]:
    present = snps["CHR"].unique(maintain_order=True).to_list()
    if not (found := find_tables(source, ".annot", present)):
        first = chromosome_stem(as_prefix(source), present[0] or AUTOSOMES[0])
        raise InputError(
            f"{source}: no such file, nor one like {first}.annot.gz for each of the panel's "
            "chromosomes; check --annot"
        )
    return list(found.values())


def _from_memory(data: Any) -> pl.DataFrame:
    from unbraid.io.samples.memory import as_columns

    columns = as_columns(data.to_polars() if isinstance(data, Result) else data)
    if columns is None:
        raise InputError(f"annot: give a path or a data frame, not {type(data).__name__}")
    names = [name.upper() if name.upper() in SNP_COLUMNS else name for name in columns.header]
    chosen = np.flatnonzero([name not in SNP_COLUMNS for name in names])
    if not len(chosen) or not columns.is_numeric[chosen].all():
        raise InputError("annot: beside CHR, BP, SNP and CM, give only columns of numbers")
    refuse_repeated(names, "annot")
    table = pl.from_numpy(columns.numbers(chosen), [names[k] for k in chosen], orient="row")
    refuse_gaps(table, "annot")
    return table.with_columns(SNP=columns.text(names.index("SNP"))) if "SNP" in names else table
