"""Regions of the genome, from BED files and from sets of genes.

Regions have CHR (0 if it is not known), START and END, counted from 1 with both ends included.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from unbraid.errors import InputError
from unbraid.io.chromosomes import chromosome_numbers
from unbraid.io.numbers import is_number
from unbraid.io.plink import read_ids, refuse_damaged_start, refuse_gaps
from unbraid.io.table import TextTable
from unbraid.io.text import PathLike, read_lines

_GENE_COLUMNS = {
    "GENE": ("gene", "gene name", "gene_name", "symbol", "gene_id", "gene stable id"),
    "CHR": ("chr", "chrom", "chromosome", "chromosome/scaffold name", "chromosome_name"),
    "START": ("start", "gene start (bp)", "start_position"),
    "END": ("end", "gene end (bp)", "end_position"),
}
_PACKED = (".gz", ".bz2", ".xz", ".zst")


def file_label(path: PathLike) -> Path:
    """Return a file's name without the suffix of its compression."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in _PACKED else name


def read_bed(path: PathLike) -> pl.DataFrame:
    """Return the intervals of a UCSC BED file, whose own starts count from 0."""
    with TextTable(path, _is_interval) as table:
        if not _is_interval(table.header):
            raise InputError(
                f"{path}: a BED file has a chromosome, a start and an end on each line"
            )
        refuse_damaged_start(table)
        regions = table.read({"CHR": 0}, {"START": 1, "END": 2}, header_is_data=True)
    regions = regions.filter(~pl.col("CHR").fill_null("").str.contains(r"^(track|browser)\b"))
    return _checked(regions, path).with_columns(pl.col("START") + 1)


@dataclass(frozen=True)
class GeneTable:
    """Genes with their regions. Letter case and the version of an Ensembl id are ignored."""

    rows: pl.DataFrame

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read a table with the columns GENE, CHR, START and END."""
        with TextTable(path, _names_start) as table:
            found = {name: table.find(*spellings) for name, spellings in _GENE_COLUMNS.items()}
            at = {name: position for name, position in found.items() if position is not None}
            if absent := [name for name in found if name not in at]:
                raise InputError(f"{path}: has no column {absent[0]}; it needs GENE CHR START END")
            genes = table.read(
                {"GENE": at["GENE"], "CHR": at["CHR"]}, {"START": at["START"], "END": at["END"]}
            )
        return cls.of(genes, path)

    @classmethod
    def of(cls, frame: pl.DataFrame, source: PathLike) -> Self:
        """Take a frame with exactly these names for its columns."""
        if not set(_GENE_COLUMNS) <= set(frame.columns):
            raise InputError(f"{source}: needs the columns GENE, CHR, START and END")
        text, numbers = pl.col("GENE", "CHR"), pl.col("START", "END")
        genes = frame.select(text.cast(pl.String), numbers.cast(pl.Float64, strict=False))
        genes = _checked(genes, source).drop_nulls("GENE").filter(pl.col("CHR") > 0)
        return cls(genes.with_columns(_gene_keys(genes["GENE"])))

    def regions(self, names: pl.Series) -> pl.DataFrame:
        """Return the regions of the named genes."""
        return self.rows.filter(self.rows["GENE"].is_in(_gene_keys(names).implode()))

    def unknown(self, names: pl.Series) -> list[str]:
        """Return the names that have no region."""
        return names.filter(~_gene_keys(names).is_in(self.rows["GENE"].implode())).to_list()


def read_gene_sets(path: PathLike) -> list[tuple[str, pl.Series]]:
    """Return the sets of a .gmt file, or a list of genes under the name of its file."""
    label = file_label(path)
    if label.suffix.lower() != ".gmt":
        return [(label.stem, read_ids(path))]
    rows = [[cell.strip(' "') for cell in line.split("\t")] for line in read_lines(path)]
    if not rows or min(map(len, rows)) < 3:
        raise InputError(f"{path}: a .gmt line has a name, a description and genes, between tabs")
    return [(row[0], pl.Series(values=[*filter(None, row[2:])], dtype=pl.String)) for row in rows]


def _names_start(cells: list[str]) -> bool:
    return any(cell.casefold() in _GENE_COLUMNS["START"] for cell in cells)


def _gene_keys(names: pl.Series) -> pl.Series:
    return names.str.to_uppercase().str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", "${1}")


def _is_interval(cells: list[str]) -> bool:
    return len(cells) > 2 and is_number(cells[1]) and is_number(cells[2])


def _checked(regions: pl.DataFrame, path: PathLike) -> pl.DataFrame:
    refuse_gaps(regions["CHR", "START", "END"], path)
    start, end = pl.col("START"), pl.col("END")
    valid = start.is_between(0, end) & (end < 1e12) & (start % 1 == 0) & (end % 1 == 0)
    if len(wrong := regions.with_row_index(offset=1).filter(~valid)):
        row = wrong.row(0, named=True)
        raise InputError(
            f"{path}, data row {row['index']}: {row['START']:.12g} to {row['END']:.12g} is no "
            "region; give whole numbers of bases, the lower one first"
        )
    return regions.with_columns(
        pl.col("START", "END").cast(pl.Int64), CHR=chromosome_numbers(regions["CHR"])
    )
