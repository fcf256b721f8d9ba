"""How a reference's annotations overlap, from the .annot and .frq files beside its LD scores."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.errors import InputError
from unbraid.io.cache import Entry, cached
from unbraid.io.ld.annotations import (
    annotation_blocks,
    find_tables,
    matching_rows,
    read_frequencies,
)
from unbraid.io.ld.files import ScoreFiles, existing
from unbraid.io.ld.reference import Reference
from unbraid.io.text.lines import PathLike
from unbraid.ldsc.partition.enrichment import Overlap
from unbraid.ldsc.scores.annotations import COMMON_MAF
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool

_SNPS_AT_ONCE = 20_000

Files = dict[int | None, Path]
"""By chromosome, or a single file under None."""


def beside(scores: ScoreFiles, suffix: str) -> Files:
    """Return the file with this suffix beside each file of scores, or nothing if one is missing."""
    found = {key: existing(stem + suffix) for key, stem in scores.stems.items()}
    return {key: path for key, path in found.items() if path and all(found.values())}


def frequency_files(prefix: PathLike, reference: Reference) -> Files:
    """Return the .frq files that a name or prefix stands for."""
    if not (found := find_tables(prefix, ".frq", reference.chromosomes)):
        raise InputError(
            f"{prefix}: found no .frq file, nor one for each of the reference's chromosomes; "
            "give the prefix of the files that plink --freq wrote"
        )
    return found


def read_overlap(
    reference: Reference, frequencies: Files | None, pool: Pool, maf: float = COMMON_MAF
) -> Overlap:
    """Sum over the SNPs with a MAF above `maf` or, without `frequencies`, over all.

    Beside annotated sets, one column of scores with no .annot file is taken to be of all SNPs.
    """
    sets = [beside(scores, ".annot") for scores in reference.sets]
    widths = [len(names) for names in reference.columns]
    for scores, files, width in zip(reference.sets, sets, widths, strict=True):
        if not files and (width > 1 or not any(sets)):
            raise InputError(f"{scores.name}: needs an .annot.gz file beside each file of scores")
    given = [files for files in (*sets, frequencies) if files]
    keys = list(given[0]) if all(list(files) == list(given[0]) for files in given) else [None]

    def of_part(files: Files, key: int | None) -> list[Path]:
        return [path for own, path in files.items() if key in (None, own)]

    def build() -> Entry:
        parts = [
            _AnnotationFiles(
                [of_part(files, key) for files in sets],
                widths,
                of_part(frequencies or {}, key),
                maf,
            )
            for key in keys
        ]
        total = reduce(add, pool.map(_AnnotationFiles.overlap, parts, "Reading annotations"))
        arrays = {"products": total.products, "sizes": total.sizes, "binary": total.binary}
        return Entry(arrays, {"n_snps": total.n_snps})

    paths = [path for files in given for path in files.values()]
    settings = "overlap", [len(files) for files in sets], widths, maf
    entry = cached("ld", paths, settings, build, reference.cache)
    if not entry.facts["n_snps"]:
        raise InputError(f"{paths[-1]}: has no common SNP of the annotations; use the same panel")
    products, sizes, binary = entry.arrays.values()
    return Overlap(products, sizes, binary, entry.facts["n_snps"]).take(reference.kept)


@dataclass(frozen=True)
class _Annotations:
    """One set's annotations in two arrays, since a byte each keeps a dense panel's table small."""

    ids: pl.Series | None
    small: NDArray[np.uint8]
    is_other: Mask
    others: Floats
    """The columns that bytes cannot hold."""

    @classmethod
    def read(cls, paths: list[Path]) -> Self:
        ids, small, inexact = [], [], []
        for rows in annotation_blocks(paths, Pool()):
            with np.errstate(invalid="ignore"):
                small.append(rows.values.astype(np.uint8, copy=False))
            is_other = np.zeros(len(rows.names), bool)
            if small[-1] is not rows.values:
                is_other = (small[-1] != rows.values).any(axis=0)
            inexact.append((is_other, rows.values[:, is_other]))
            ids += [] if rows.ids is None else [rows.ids]
        is_other, others = np.any([own for own, _ in inexact], axis=0), []
        for block, (own, values) in zip(small, inexact, strict=True):
            others.append(block[:, is_other].astype(np.float64))
            others[-1][:, own[is_other]] = values
        return cls(pl.concat(ids) if ids else None, np.vstack(small), is_other, np.vstack(others))

    def take(self, rows: Integers) -> NDArray[Any]:
        table: NDArray[Any] = self.small.take(rows, axis=0)
        if self.is_other.any():
            table = table.astype(np.float64)
            table[:, self.is_other] = self.others[rows]
        return table


@dataclass(frozen=True)
class _AnnotationFiles:
    """The files of one chromosome or, if some hold the whole genome, all the files."""

    annotations: list[list[Path]]
    widths: list[int]
    frequencies: list[Path]
    maf: float

    def overlap(self) -> Overlap:
        sets = {k: _Annotations.read(paths) for k, paths in enumerate(self.annotations) if paths}
        ids = next((own.ids for own in sets.values() if own.ids is not None), None)
        if ids is None:
            # Thin files have no ids, so every file is matched by position.
            ids = pl.repeat("", len(next(iter(sets.values())).small), eager=True).alias("SNP")
        chosen = (
            self._chosen(ids).arg_true().to_numpy() if self.frequencies else np.arange(len(ids))
        )
        orders = {}
        for k, own in sets.items():
            source, width = self.annotations[k][0], own.small.shape[1]
            if width != self.widths[k]:
                raise InputError(
                    f"{source}: has {width} annotations, but the LD scores beside it have "
                    f"{self.widths[k]}; compute them again from this file"
                )
            rows = matching_rows(own.ids, len(own.small), ids, source)
            orders[k] = chosen if rows is None else rows[chosen]

        def overlap_of(run: slice) -> Overlap:
            everything = np.ones((len(chosen[run]), 1), np.uint8)
            parts = [
                sets[k].take(orders[k][run]) if k in sets else everything
                for k in range(len(self.widths))
            ]
            return Overlap.of(np.hstack(parts) if len(parts) > 1 else parts[0])

        starts = range(0, max(len(chosen), 1), _SNPS_AT_ONCE)
        return reduce(add, (overlap_of(slice(start, start + _SNPS_AT_ONCE)) for start in starts))

    def _chosen(self, ids: pl.Series) -> pl.Series:
        table = pl.concat(map(read_frequencies, self.frequencies))
        if (ids == "").all():
            if len(table) != len(ids):
                raise InputError(
                    f"{self.frequencies[0]}: has {len(table):,} rows, but the annotations have "
                    f"{len(ids):,}; take the frequencies from the same panel"
                )
        elif not table["SNP"].equals(ids):
            table = table.with_columns(pl.col("SNP").str.to_lowercase()).unique("SNP", keep="none")
            wanted = ids.str.to_lowercase().to_frame("SNP")
            table = wanted.join(table, "SNP", "left", maintain_order="left")
        return table["FRQ"].is_between(self.maf, 1 - self.maf, "none").fill_null(False)
