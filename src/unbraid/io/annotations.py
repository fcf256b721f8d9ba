"""ldsc's tables with a row for each SNP of a panel: annotations (.annot) and frequencies (.frq)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.ld_files import chromosome_stem, existing
from unbraid.io.numbers import is_number
from unbraid.io.parser import Block, Parser
from unbraid.io.plink import as_prefix, refuse_gaps
from unbraid.io.table import TextTable
from unbraid.io.text import PathLike
from unbraid.runtime.arrays import Floats

SNP_COLUMNS = ("CHR", "BP", "SNP", "CM")
_BLOCK_BYTES = 1 << 22


def find_tables(name: PathLike, suffix: str, chromosomes: Iterable[int]) -> dict[int | None, Path]:
    """Return the one file (key None) that a name or prefix stands for, or one per chromosome.

    The answer is empty unless every chromosome has its file.
    """
    prefix = as_prefix(name)
    if single := existing(prefix + suffix) or existing(prefix):
        return {None: single.absolute()}
    stems = {number: chromosome_stem(prefix, number) for number in chromosomes}
    found = {key: existing(stem + suffix) or existing(stem) for key, stem in stems.items()}
    return {key: path.absolute() for key, path in found.items() if path and all(found.values())}


def annotation_blocks(path: PathLike) -> Iterator[tuple[list[str], pl.Series | None, Floats]]:
    """Yield the annotations' names, some SNPs' ids (None in a thin file) and their values."""
    with TextTable(path, _names_snps, _BLOCK_BYTES) as table:
        others = {table.find(name) for name in SNP_COLUMNS}
        columns = [k for k, name in enumerate(table.header) if name and k not in others]
        names = [table.header[k] for k in columns]
        if not names or all(map(is_number, table.header)):
            raise InputError(f"{path}: needs a header that names at least one annotation")
        refuse_repeated(names, path)
        for block in table.blocks():
            yield names, *_parse(table.parser, block, table.find("SNP"), columns)


def read_annotations(paths: Sequence[PathLike]) -> pl.DataFrame:
    """Return the annotations of files with the same columns, after SNP unless they are thin."""
    frames = []
    for path in paths:
        for names, ids, values in annotation_blocks(path):
            # Most annotations are 0 or 1, and a byte each keeps a dense panel's table small.
            with np.errstate(invalid="ignore"):
                small = values.astype(np.uint8)
            fits = (small == values).all(axis=0)
            columns = {
                n: small[:, k] if fits[k] else values[:, k].copy() for k, n in enumerate(names)
            }
            frames.append(pl.DataFrame(columns if ids is None else {"SNP": ids, **columns}))
            if frames[-1].columns != frames[0].columns:
                raise InputError(f"{path}: its columns differ from those of {paths[0]}; redo it")
    return pl.concat(frames, how="vertical_relaxed")


def in_panel_order(annotations: pl.DataFrame, ids: pl.Series, source: object) -> pl.DataFrame:
    """Return a row of annotations for each id: by the column SNP, or else by position."""
    if "SNP" not in annotations.columns:
        if len(annotations) != len(ids):
            raise InputError(
                f"{source}: has {len(annotations):,} rows and no column SNP, but the .bim has "
                f"{len(ids):,}; make the annotations from the same panel"
            )
        return annotations
    own, ids = annotations["SNP"].str.to_lowercase(), ids.str.to_lowercase()
    if not own.equals(ids):
        rows = own.to_frame("SNP").with_row_index().filter(own.is_unique())
        rows = ids.to_frame("SNP").join(rows, "SNP", "left", maintain_order="left")
        if len(lost := rows.filter(pl.col("index").is_null())):
            raise InputError(
                f"{source}: has no row, or several, for {lost['SNP'][0]} of the .bim; "
                "make the annotations from the same panel"
            )
        annotations = annotations[rows["index"]]
    return annotations.drop("SNP")


def refuse_repeated(names: Iterable[str], source: object) -> None:
    """Refuse annotations that could not be told apart in the results."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{source}: two annotations are named {name}; rename one")


def read_frequencies(path: PathLike) -> pl.DataFrame:
    """Return SNP and FRQ, which may be of either allele, from the output of plink --freq."""
    with TextTable(path, _names_snps) as table:
        snp, frequency = table.find("SNP", "ID"), table.find("MAF", "FRQ", "ALT_FREQS")
        if snp is None or frequency is None:
            raise InputError(f"{path}: needs the columns SNP and MAF; make it with plink --freq")
        frequencies = table.read({"SNP": snp}, {"FRQ": frequency})
    if not frequencies["FRQ"].is_between(0, 1).all():
        raise InputError(f"{path}: has a frequency outside 0 to 1; make it with plink --freq")
    return frequencies


def read_snp_values(path: PathLike) -> pl.DataFrame:
    """Return SNP and `value` from a file with these two columns and no header."""
    with TextTable(path, lambda cells: is_number(cells[1])) as table:
        if len(table.header) != 2:
            raise InputError(f"{path}: must hold a SNP and a number on each line")
        values = table.read({"SNP": 0}, {"value": 1}, header_is_data=True)
    refuse_gaps(values, path)
    return values


def _names_snps(cells: list[str]) -> bool:
    return "SNP" in map(str.upper, cells)


def _parse(
    parser: Parser, block: Block, snp: int | None, columns: list[int]
) -> tuple[pl.Series | None, Floats]:
    frame = parser.frame(block, {} if snp is None else {"SNP": snp}, {str(k): k for k in columns})
    values = frame.drop("SNP", strict=False).to_numpy()
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{parser.name}, line {parser.cells(block).lines[row]}, column "
            f"{parser.header[columns[column]]}: has no usable value; write 0 outside an annotation"
        )
    return None if snp is None else frame["SNP"].fill_null(""), values
