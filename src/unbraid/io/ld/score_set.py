"""Read one set of LD scores: its `.l2.ldscore` tables and its M files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.errors import InputError
from unbraid.io.cache import Entry
from unbraid.io.genome.chromosomes import chromosome_numbers
from unbraid.io.genome.snp_ids import snp_keys
from unbraid.io.ld.files import (
    AUTOSOMES,
    Chromosomes,
    ScoreFiles,
    format_chromosomes,
    parse_chromosomes,
)
from unbraid.io.ld.wide import parse_wide
from unbraid.io.text.lines import checksum, read_lines
from unbraid.io.text.parser import Block, Parser
from unbraid.io.text.table import TextTable
from unbraid.ldsc.ld import compact, expand
from unbraid.runtime.arrays import Floats
from unbraid.runtime.pool import Pool

# A usual block holds so few rows of a hundred scores that its fixed costs would show.
_BLOCK_BYTES = 1 << 23


class _Rows(NamedTuple):
    keys: NDArray[np.int64]
    places: NDArray[np.int64]
    """The chromosome in the high half, and the position in the low."""
    table: NDArray[Any]


class _ScoreFile(NamedTuple):
    names: list[str]
    chromosomes: set[int]
    sha256: str
    keys: NDArray[np.int64]
    places: NDArray[np.int64]


def parse_scores(files: ScoreFiles, pool: Pool) -> Entry:
    """Return `keys`, `places` and `table` in genome order. A repeated id keeps its first row."""
    parts: list[_ScoreFile] = []
    gathered = _Table()
    sizes = np.cumsum([path.stat().st_size + 1 for path in files.paths.values()])
    parsed = pool.map(_parse_file, list(files.paths.values()), "Reading LD scores")
    for (chromosome, path), (part, blocks) in zip(files.paths.items(), parsed, strict=True):
        parts.append(part)
        if part.names != parts[0].names:
            raise InputError(f"{path}: its columns differ from the first chromosome's; redo it")
        if chromosome and chromosome not in part.chromosomes:
            raise InputError(f"{path}: has no SNP of chromosome {chromosome}; copy it again")
        gathered.extend(blocks, sizes[len(parts) - 1] / sizes[-1])
    table = gathered.rows
    facts = {
        "names": parts[0].names,
        "checksums": [part.sha256 for part in parts],
        "chromosomes": sorted({number for part in parts for number in part.chromosomes}),
    }
    keys = np.concatenate([part.keys for part in parts])
    places = np.concatenate([part.places for part in parts])
    if (places[1:] < places[:-1]).any():
        order = np.argsort(places, kind="stable")
        keys, places, table = keys[order], places[order], table[order]
    if ((ascending := np.sort(keys))[1:] == ascending[:-1]).any():
        first = pl.Series(keys).is_first_distinct().to_numpy()
        keys, places, table = keys[first], places[first], table[first]
    return Entry({"keys": keys, "places": places, "table": table}, facts)


def check_chromosomes(files: ScoreFiles, present: Sequence[int], named: Chromosomes) -> None:
    """Refuse a single file that lacks chromosomes unasked, or whose M covers more than asked."""
    wanted = parse_chromosomes(named)
    if None not in files.paths or tuple(present) == wanted:
        return
    if wanted or (len(present) > 1 and not set(AUTOSOMES) <= set(present)):
        held = format_chromosomes(present)
        raise InputError(
            f"{files.name}: this one file holds chromosome {held} and is used whole; "
            f"if that is meant, give --chromosomes {held} (chromosomes=)"
        )


def read_m(files: ScoreFiles, n_columns: int, common: bool) -> Floats:
    """Return each annotation's size, summed over the chromosomes."""
    m = np.zeros(n_columns)
    for stem in files.stems.values():
        path = f"{stem}.l2.M_5_50" if common else f"{stem}.l2.M"
        if common and not Path(path).exists() and Path(f"{stem}.l2.M").exists():
            raise InputError(f"{path}: no such file; to use .l2.M instead, add --all-snps")
        cells = pl.Series(" ".join(read_lines(path)).split(), dtype=pl.String)
        sizes = cells.cast(pl.Float64, strict=False).to_numpy()
        if len(sizes) != n_columns or not np.isfinite(sizes).all():
            raise InputError(
                f"{path}: must hold {n_columns} number(s), one for each column of LD scores"
            )
        m += sizes
    return m


class _Table:
    """Rows that gather in one array, so that a wide table is seldom in memory twice."""

    def __init__(self) -> None:
        self.rows: NDArray[Any] = np.empty((0, 0), np.int32)
        self._room = self.rows

    def extend(self, blocks: list[NDArray[Any]], share_read: float) -> None:
        """Add blocks, after which about `share_read` of all the rows are there."""
        if any(block.dtype != self.rows.dtype for block in blocks):
            self.rows, blocks = expand(self.rows), [expand(block) for block in blocks]
        start = len(self.rows)
        stop = start + sum(map(len, blocks))
        if stop > len(self._room) or self._room.dtype != self.rows.dtype:
            # Room that stays untouched takes no memory.
            shape = int(1.2 * stop / share_read), blocks[0].shape[1]
            self._room = np.empty(shape, self.rows.dtype)
            self._room[:start] = self.rows.reshape(start, shape[1])
        np.concatenate(blocks, out=self._room[start:stop])
        self.rows = self._room[:stop]


def _parse_file(path: Path) -> tuple[_ScoreFile, list[NDArray[Any]]]:
    with TextTable(path, is_score_header, _BLOCK_BYTES) as table:
        columns, scores = score_columns(table)
        blocks = [parse_block(table.parser, columns, scores, block) for block in table.blocks()]
    keys = np.concatenate([rows.keys for rows in blocks])
    places = np.concatenate([rows.places for rows in blocks])
    if not len(keys):
        raise InputError(f"{path}: has a header but no SNPs; copy it again")
    chromosomes = set(np.flatnonzero(np.bincount(places >> 32)).tolist())
    names = [table.header[k] for k in scores]
    return _ScoreFile(names, chromosomes, checksum(path), keys, places), [
        rows.table for rows in blocks
    ]


def score_columns(table: TextTable) -> tuple[dict[str, int], list[int]]:
    """Return the positions of CHR, SNP and BP, and those of the scores."""
    columns = table.find_each("CHR", "SNP", "BP")
    # Old files also hold these two, which alone could be annotations.
    old = table.find_each("CM", "MAF")
    others = {*columns.values(), *(old.values() if len(old) == 2 else ())}
    scores = [k for k, name in enumerate(table.header) if name and k not in others]
    if len(columns) < 3 or not scores:
        raise InputError(f"{table.name}: needs the columns CHR, SNP, BP and LD scores such as L2")
    return columns, scores


def is_score_header(cells: list[str]) -> bool:
    """Say whether a line heads a table of LD scores."""
    return {"SNP", "BP"} <= {cell.upper() for cell in cells}


def parse_block(parser: Parser, columns: dict[str, int], scores: list[int], block: Block) -> _Rows:
    """Return the SNPs of one block of text. `columns` locates CHR, SNP and BP."""
    text, numbers = {name: columns[name] for name in ("CHR", "SNP")}, {"BP": columns["BP"]}
    parse = partial(parse_wide, parser, block, text, numbers, scores)
    if wide := parse(np.int32, 1000) or parse(np.float64):
        frame, table = wide
    else:
        frame = parser.frame(block, text, numbers | {str(k): k for k in scores})
        table = compact(frame.drop(*columns).to_numpy(order="c"))
    chromosome = chromosome_numbers(frame["CHR"])
    position = frame["BP"].cast(pl.UInt32, strict=False)
    bad = ((chromosome == 0) | position.is_null() | frame["SNP"].is_null()).to_numpy()
    if table.dtype.kind == "f":
        bad = bad | ~np.isfinite(table).all(axis=1)
    if bad.any():
        line = parser.cells(block).lines[bad.argmax()]
        raise InputError(f"{parser.name}, line {line}: a value is missing or impossible; redo it")
    places = chromosome.to_numpy().astype(np.int64) << 32 | position.to_numpy()
    return _Rows(snp_keys(frame["SNP"]), places, table)
