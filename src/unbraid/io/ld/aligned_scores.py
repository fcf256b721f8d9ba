"""A set of LD scores at the SNPs of a reference, kept in batches of columns.

A set may have a column for each of ten thousand cells. Its files are read once, by blocks of rows,
and only one batch is ever in memory.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.errors import InputError, ResourceError
from unbraid.io.cache import Entry, entry_path, fingerprint, map_entry, write_entry
from unbraid.io.ld.files import ScoreFiles
from unbraid.io.ld.reference import Reference
from unbraid.io.ld.score_set import is_score_header, parse_block, score_columns
from unbraid.io.text.lines import checksum
from unbraid.io.text.table import TextTable
from unbraid.ldsc.ld import concatenate, narrowed
from unbraid.ldsc.partition.cell_types import ScoreColumns
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import writing

BATCH = 64
_BLOCK_BYTES = 1 << 23


@dataclass(frozen=True)
class AlignedScores:
    """A small handle to a set. Each batch has been checked, and is not checked again."""

    files: ScoreFiles
    names: Sequence[str]
    checksums: Sequence[str]
    batches: Sequence[Path]

    def open(self, columns: Iterable[int], rows: Integers) -> Iterator[ScoreColumns]:
        """Yield some columns in their order, if the set has all of a regression's `rows`."""
        for number, own in groupby(columns, lambda column: column // BATCH):
            try:
                arrays = map_entry(self.batches[number]).arrays
            except FileNotFoundError:
                raise ResourceError(
                    f"{self.files.name}: another run has removed its scores from the cache; "
                    "run this again, with a larger UNBRAID_CACHE_GB"
                ) from None
            if len(absent := arrays["absent"]) and (count := int(absent[rows].sum())):
                raise InputError(
                    f"{self.files.name}: lacks {count:,} of the baseline's SNPs; "
                    "compute both from the same panel, with the same --print-snps"
                )
            yield ScoreColumns(arrays["stored"], [column % BATCH for column in own])

    def scores(self, columns: Iterable[int], rows: Integers) -> Floats:
        """Return the (n_rows, n_columns) scores of some of the reference's SNPs."""
        return np.vstack([part.at(rows) for part in self.open(columns, rows)]).T


def align(
    reference: Reference, scratch: Path, pool: Pool | None, files: ScoreFiles
) -> AlignedScores:
    """Put a set into the cache unless it is there, or into `scratch` if that cannot be done."""
    state = fingerprint(files.paths.values(), ("aligned", reference.identity, BATCH))

    def place(part: int | str) -> Path:
        return entry_path("ld", [], (state, part), reference.cache)

    def keep(part: int | str, entry: Entry) -> Path:
        with suppress(OSError):
            write_entry(place(part), entry)
            return place(part)
        write_entry(path := scratch / place(part).name, entry)
        return path

    with suppress(OSError, ValueError):
        facts = _checked(place("facts")).facts
        batches = [place(k) for k in range(-(-len(facts["names"]) // BATCH))]
        for batch in batches:
            _checked(batch)
        return AlignedScores(files, facts["names"], facts["checksums"], batches)
    with writing(scratch), _Columns(scratch / uuid4().hex) as table:
        for chromosome, path in files.paths.items():
            table.read(path, chromosome, pool or Pool())
        batches = [keep(k, entry) for k, entry in enumerate(table.batches(reference))]
    checksums = [checksum(path) for path in files.paths.values()]
    keep("facts", Entry({}, {"names": table.names, "checksums": checksums}))
    return AlignedScores(files, table.names, checksums, batches)


def _checked(path: Path) -> Entry:
    entry = map_entry(path, verify=True)
    with suppress(OSError):
        os.utime(path)  # The time of last use decides what leaves the cache.
    return entry


@dataclass
class _Columns:
    """Blocks of rows, each stored column after column: in a file, if they are many batches wide."""

    path: Path
    names: list[str] = field(default_factory=list)
    _store: BinaryIO = field(default_factory=BytesIO)
    _blocks: list[tuple[int, int, np.dtype[Any]]] = field(default_factory=list)
    """Each one's position in the store, number of rows and type."""
    _keys: list[Integers] = field(default_factory=list)

    def __enter__(self) -> "_Columns":
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()
        self.path.unlink(missing_ok=True)

    def read(self, path: Path, chromosome: int | None, pool: Pool) -> None:
        found = False
        with TextTable(path, is_score_header, _BLOCK_BYTES) as table:
            columns, scores = score_columns(table)
            names = [table.header[k] for k in scores]
            if self.names and names != self.names:
                raise InputError(f"{path}: its columns differ from the first chromosome's; redo it")
            if not self.names and len(names) > BATCH:
                self._store = self.path.open("w+b")
            self.names, parse = names, partial(parse_block, table.parser, columns, scores)
            for rows in pool.map(parse, table.blocks(), "Reading LD scores"):
                if len(rows.keys):
                    found = found or not chromosome or chromosome in rows.places >> 32
                    block = np.ascontiguousarray(narrowed(rows.table).T)
                    self._blocks.append((self._store.tell(), len(rows.keys), block.dtype))
                    self._store.write(block.data)
                    self._keys.append(rows.keys)
        if not found:
            which = f" of chromosome {chromosome}" if chromosome else ""
            raise InputError(f"{path}: has no SNP{which}; copy it again")

    def batches(self, reference: Reference) -> Iterator[Entry]:
        """Yield each batch in the reference's order. A repeated id keeps its first row."""
        keys, order, absent = np.concatenate(self._keys), None, np.zeros(0, bool)
        if not np.array_equal(keys, reference.index.keys):
            rows, order = reference.index.find(keys), np.full(len(reference.ld), -1)
            used = np.flatnonzero((rows >= 0) & pl.Series(keys).is_first_distinct().to_numpy())
            order[rows[used]] = used
            absent = order < 0 if order.min() < 0 else absent
        for first in range(0, len(self.names), BATCH):
            stored = self._columns(first, min(BATCH, len(self.names) - first))
            stored = stored if order is None else stored.take(order, axis=1)
            yield Entry({"stored": stored, "absent": absent})

    def _columns(self, first: int, count: int) -> NDArray[Any]:
        parts = []
        for position, n_rows, dtype in self._blocks:
            self._store.seek(position + first * n_rows * dtype.itemsize)
            data = self._store.read(count * n_rows * dtype.itemsize)
            parts.append(np.frombuffer(data, dtype).reshape(count, n_rows).T)
        return narrowed(concatenate(parts)).T
