"""The variants to keep, and finding a file's rows among them by name or by position."""

import stat
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.errors import InputError
from unbraid.gwas.headings import FIELDS, fold
from unbraid.gwas.source import Names, Source, open_source
from unbraid.io.genome.chromosomes import chromosome_numbers
from unbraid.io.genome.snp_ids import SnpIndex, allele_codes, rs_names, snp_keys
from unbraid.io.text.lines import PathLike, reading
from unbraid.io.text.numbers import refuse_fractions
from unbraid.ldsc.alleles import Codes
from unbraid.runtime.resources import expand_home

if TYPE_CHECKING:
    from unbraid.io.ld.reference import Reference

BY_NAME = ""
"""Stands in the place of a build for the rows that are found by their names."""
REFERENCE_BUILD = "the LD reference's build"

_BUILDS = {
    "GRCh37": "BP_GRCH37 POS_GRCH37 BP_HG19",
    "GRCh38": "BP_GRCH38 POS_GRCH38 BP_HG38",
    "the variant list's own build": FIELDS["position"],
}
_SEVERAL_NAMES = "[,;]"
# Positions moved by this much show how many would fit by chance.
_DECOY_SHIFT = 1009
_FEWEST_FITTING = 0.05

Rows = NDArray[np.int32]
Keys = NDArray[np.int64]


@dataclass(frozen=True)
class _Lookup:
    """Finds the first of the list's rows that has a key."""

    index: SnpIndex
    rows: Rows | None

    @classmethod
    def of(cls, keys: Keys) -> "_Lookup":
        ordered = np.sort(keys)
        if (ordered[1:] != ordered[:-1]).all():
            return cls(SnpIndex.of(keys), None)
        distinct, first = np.unique(keys, return_index=True)
        return cls(SnpIndex.of(distinct), np.append(first, -1).astype(np.int32))

    def find(self, keys: Keys) -> Rows:
        found = self.index.find(keys)
        return found if self.rows is None else self.rows[found]


@dataclass
class BuildEvidence:
    """How well a file's positions fit each build of a list."""

    hits: Counter[str] = field(default_factory=Counter)
    votes: Counter[str] = field(default_factory=Counter)
    """The hits that are not the same variant on every build."""
    by_chance: int = 0
    sites: Counter[int] = field(default_factory=Counter)
    """The rows with a position, on each chromosome."""

    def add(self, other: "BuildEvidence") -> None:
        self.hits += other.hits
        self.votes += other.votes
        self.by_chance += other.by_chance
        self.sites += other.sites


@dataclass(frozen=True)
class VariantList:
    """Variants with, perhaps, their names as text, their alleles and their positions by build."""

    keys: Keys
    by_name: _Lookup
    names: pl.Series | None = None
    pairs: Codes | None = None
    by_position: Mapping[str, _Lookup] = field(default_factory=dict)

    @cached_property
    def has_rs_numbers(self) -> bool:
        return bool(np.mean(self.keys >= 0) > 0.5)

    def find_names(self, names: Names, *, literal: bool = False) -> Rows:
        """Return each row's place in the list, or -1. A cell may hold rs numbers among more."""
        found = self.by_name.find(names.keys)
        if len(names.without_number) and not literal:
            rows = np.flatnonzero(names.keys < 0)
            cells = pl.DataFrame({"row": rows, "name": names.without_number})
            cells = cells.filter(found[rows] < 0, pl.col("name").str.contains("(?i)rs|[,;]"))
            each = cells.with_columns(pl.col("name").str.extract_all(r"[^,;\s]+")).explode("name")
            places = self.by_name.find(snp_keys(rs_names(each["name"])))
            np.maximum.at(found, each["row"].to_numpy(), places)
        return found

    def find_sites(self, sites: Keys) -> tuple[dict[str, Rows], BuildEvidence]:
        """Return each site's place in the list or -1 under each build."""
        places = {
            build: np.where(sites >= 0, lookup.find(sites), -1)
            for build, lookup in self.by_position.items()
        }
        telling = np.ptp(list(places.values()), axis=0) > 0 if len(places) > 1 else True
        decoys = next(iter(self.by_position.values())).find(sites[sites >= 0] + _DECOY_SHIFT)
        return places, BuildEvidence(
            Counter({build: int((at >= 0).sum()) for build, at in places.items()}),
            Counter({build: int(((at >= 0) & telling).sum()) for build, at in places.items()}),
            int((decoys >= 0).sum()),
            _per_chromosome(sites),
        )

    def fits(self, evidence: BuildEvidence) -> bool:
        """Say whether more of a file's positions are listed than would be on another build."""
        listed = _per_chromosome(next(iter(self.by_position.values())).index.keys)
        possible = (evidence.sites & listed).total()
        beyond_chance = max(evidence.hits.values(), default=0) - 2 * evidence.by_chance
        return beyond_chance > _FEWEST_FITTING * possible


@dataclass(frozen=True)
class Wanted:
    """The variants to keep: those of a list, or without one those of an LD reference.

    Where the list has no positions, the reference lends its own.
    """

    path: PathLike | None
    encoding: str | None = None
    reference: "Reference | None" = None

    def __str__(self) -> str:
        return f"the variant list {self.path}" if self.path else "the LD reference"

    def has_positions(self) -> bool:
        """Say, without reading the list, whether it can find variants by position."""
        if self.reference or not self.path:
            return self.reference is not None
        _version(self.path)
        with open_source(self.path, encoding=self.encoding) as source:
            return bool(_columns(source)[1])

    def read(self) -> VariantList:
        """Return the variants, which are read once however many threads ask."""
        with _loading:
            return self._variants

    def read_ahead(self) -> None:
        """Read the variants before they are needed, and leave any refusal until then."""
        with suppress(InputError):
            self.read()

    @cached_property
    def _variants(self) -> VariantList:
        reference = self.reference
        if self.path:
            listed = read_variants(self.path, self.encoding)
            if reference is None or listed.by_position:
                return listed
            rows = reference.index.find(listed.keys)
            sites = np.where(rows >= 0, reference.places[rows], -1)
        else:
            assert reference is not None
            listed = VariantList(reference.index.keys, _Lookup(reference.index, None))
            sites = np.asarray(reference.places, np.int64)
        return replace(listed, by_position={REFERENCE_BUILD: _Lookup.of(sites)})


_loading = threading.Lock()


def read_variants(path: PathLike, encoding: str | None = None) -> VariantList:
    """Return a variant list. The last one is kept, since every file of a run asks for it."""
    return _read(str(path), encoding, _version(path))


def plain_names(names: pl.Series) -> pl.Series:
    """Return the rs number that a cell holds, or else the first of its names."""
    return rs_names(names.str.replace(f"{_SEVERAL_NAMES}.*", ""))


def site_keys(chromosomes: pl.Series, positions: pl.Series) -> Keys:
    """Return one integer for each chromosome and position, or -1.

    >>> site_keys(pl.Series(["chr1", "1", "X", "?"]), pl.Series([5.0, 5, 5, 5])) // 2**32
    array([ 1,  1, 23, -1])
    """
    distinct = chromosomes.unique().drop_nulls()
    numbers = chromosome_numbers(distinct).cast(pl.Int64).replace(0, None)
    numbered = chromosomes.replace_strict(distinct, numbers, default=None, return_dtype=pl.Int64)
    return (numbered * 2**32 + positions.cast(pl.UInt32, strict=False)).fill_null(-1).to_numpy()


def named_sites(names: Names) -> Keys:
    """Return the `site_keys` of the names that are positions, such as 1:500_A_G or 1-500-A-G."""
    parts = names.without_number.str.replace_many(["_", "-"], [":", ":"]).str.split_exact(":", 1)
    chromosomes, positions = parts.struct.unnest()
    sites = np.full(len(names.keys), -1)
    sites[names.keys < 0] = site_keys(chromosomes, positions.cast(pl.Float64, strict=False))
    return sites


def names_of(keys: Keys, sites: Keys) -> pl.Series:
    """Return each variant's rs number or, if it has none, its position.

    >>> names_of(np.array([7, -3]), np.array([2**32 + 40, 2**33 + 50])).to_list()
    ['rs7', '2:50']
    """
    key, site = pl.col("key"), pl.col("site")
    position = pl.format("{}:{}", site // 2**32, site % 2**32)
    name = pl.when(key >= 0).then(pl.format("rs{}", key)).otherwise(position)
    return pl.DataFrame({"key": keys, "site": sites}).select(name).to_series()


def _per_chromosome(sites: Keys) -> Counter[int]:
    return +Counter(dict(enumerate(np.bincount(sites[sites >= 0] >> 32).tolist())))


def _version(path: PathLike) -> tuple[int, ...]:
    """Return what changes when the file does. It is opened twice, so no pipe will do."""
    with reading(path):
        status = expand_home(path).stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is a folder or a pipe; name the variant list's own file")
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=1)
def _read(path: str, encoding: str | None, _cache_key: tuple[int, ...]) -> VariantList:
    with open_source(path, encoding=encoding) as source:
        text, builds = _columns(source)
        frames = [chunk.read(text, builds) for chunk in source.chunks]
    table = pl.concat(frames).drop_nulls("snp").rechunk() if frames else pl.DataFrame()
    if table.is_empty():
        raise InputError(f"{path}: lists no variants; check that it was saved whole")
    for build in builds:
        refuse_fractions(table[build], path)
    keys = snp_keys(table["snp"])
    return VariantList(
        keys,
        _Lookup.of(keys),
        table["snp"],
        allele_codes(table["first"], table["second"]),
        {build: _Lookup.of(site_keys(table["chromosome"], table[build])) for build in builds},
    )


def _columns(source: Source) -> tuple[dict[str, int], dict[str, int]]:
    headings = [fold(name) for name in source.header]

    def find(names: Mapping[str, str]) -> dict[str, int]:
        present = {key: [n for n in names[key].split() if n in headings] for key in names}
        return {key: headings.index(found[0]) for key, found in present.items() if found}

    text = find({"snp": FIELDS["snp"], "first": "A1 ALT", "second": "A2 REF"})
    if len(text) < 3:
        raise InputError(f"{source.name}: a variant list needs the columns SNP, A1 and A2")
    chromosome, builds = find({"chromosome": FIELDS["chromosome"]}), find(_BUILDS)
    if len(builds) > 1:
        builds = {build: k for build, k in builds.items() if build.startswith("GRCh")}
    return (text | chromosome, builds) if chromosome and builds else (text, {})
