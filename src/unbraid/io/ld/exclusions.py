"""The regions of a reference that stay out of every regression: the MHC, and those asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.genome.chromosomes import chromosome_numbers
from unbraid.io.ld.reference import Reference
from unbraid.io.text.lines import PathLike, is_path
from unbraid.runtime.arrays import Integers, Mask
from unbraid.runtime.resources import expand_home

Regions = PathLike | Iterable[PathLike] | None
"""Regions such as "19:44.9-45.9Mb", BED files, "mhc" or "none": one, or several in a list."""

Region = tuple[int, int, int]
"""A chromosome, and the first and last position."""

# These hold in GRCh37 and in GRCh38.
MHC = 6, 25_000_000, 34_000_000
_HLA_GENES = 6, 29_700_000, 33_100_000
_CENTROMERE = 6, 59_000_000, 59_800_000
_LAST_MEGABASE = 6, 170_000_000, 171_200_000
_HLA_SNPS = 9264942, 2596542, 2395029, 1800629, 3135388, 660895, 2187668, 6457617, 3077, 9277535

_LAST_POSITION = 2**32 - 1
_UNITS = {"": 1, "bp": 1, "k": 1e3, "kb": 1e3, "m": 1e6, "mb": 1e6}
_POSITION = r"(\d{1,3}(?:[,_]\d{3})+(?![\d:])|\d+(?:\.\d+)?(?:e\d)?) ?([km]b?|bp|)"
_REGION = re.compile(rf"(\w+):{_POSITION} ?[-\u2013] ?{_POSITION}", re.IGNORECASE)
_MEMBER = re.compile(rf"\s*({_REGION.pattern}(?=\s*(?:[,; ]|$))|[^,]+)[,; ]?", re.IGNORECASE)
_SHORTEST_PLAIN_END = 1000


@dataclass(frozen=True)
class Exclusions:
    """What was asked for: each region or file by its name, and whether the MHC goes too."""

    named: dict[str, list[Region]]
    files: list[Path]
    mhc: bool | None
    """None leaves it to the reference."""

    def apply(self, reference: Reference) -> tuple[Mask | None, dict[str, int]]:
        """Return the reference's SNPs to leave out, and how many of them each name holds."""
        named = dict(self.named)
        if self.mhc or (self.mhc is None and _has_human_mhc(reference)):
            named = {"the MHC (6:25-34Mb)": [MHC], **named}
        excluded, counts = np.zeros(len(reference.ld), bool), {}
        for name, regions in named.items():
            inside = np.zeros_like(excluded)
            for start, stop in _rows(reference.places, regions):
                inside[start:stop] = True
            excluded |= inside
            counts[name] = int(np.count_nonzero(inside))
        return (excluded if excluded.any() else None), counts


def read_exclusions(exclude: Regions) -> Exclusions:
    """Read the regions and files. They add to the MHC, unless "none" is among them.

    >>> read_exclusions("chr19:44,900,000-45,900,000,8:8-12Mb").named["8:8-12Mb"]
    [(8, 8000000, 12000000)]
    """
    named, files, words = {}, [], set()
    for member in _members(exclude):
        if member.lower() in ("none", "mhc"):
            words.add(member.lower())
        elif match := _REGION.fullmatch(member):
            named[member] = [_region(match)]
        elif (path := expand_home(member)).exists():
            from unbraid.io.panel.regions import read_bed

            named[path.name] = read_bed(member).select("CHR", "START", "END").cast(pl.Int64).rows()
            files.append(path)
        else:
            raise InputError(
                f"--exclude (exclude=): {member!r} is no file, nor a region such as "
                "19:44900000-45900000 or 19:44.9-45.9Mb, nor mhc or none"
            )
    return Exclusions(named, files, ("mhc" in words) if words else None)


def _members(exclude: Regions) -> Iterator[str]:
    for member in [exclude] if not isinstance(exclude, Iterable) or is_path(exclude) else exclude:
        if member is None:
            continue
        if not is_path(member) or not str(member).strip():
            raise InputError(f"exclude= takes regions as text, or a BED file, not {member!r}")
        if not isinstance(member, str) or expand_home(member[:1000]).is_file():
            yield str(member)
        else:
            yield from (match[1].strip() for match in _MEMBER.finditer(member))


def _region(match: re.Match[str]) -> Region:
    name, start, start_unit, end, end_unit = match.groups()
    chromosome = int(chromosome_numbers(pl.Series([name]))[0])
    first, last = (float(re.sub("[,_]", "", number)) for number in (start, end))
    last *= _UNITS[end_unit.lower()]
    first *= _UNITS[(start_unit or end_unit).lower()]
    if not chromosome or first > last or (last < _SHORTEST_PLAIN_END and not end_unit):
        raise InputError(
            f"--exclude (exclude=): {match[0]!r} must name a chromosome, a start and a later end, "
            "in bases as 6:25000000-34000000, or as 6:25-34Mb"
        )
    return chromosome, round(first), round(min(last, _LAST_POSITION))


def _rows(places: Integers, regions: list[Region]) -> Integers:
    """Return the first and the after-last row of each region."""
    chromosome, first, last = np.array(regions, np.int64).reshape(-1, 3).clip(0, _LAST_POSITION).T
    bounds = np.column_stack([chromosome << 32 | first, (chromosome << 32 | last) + 1])
    return np.searchsorted(places, bounds)


def _has_human_mhc(reference: Reference) -> bool:
    """Look for SNPs at the HLA genes, and for well-known ids there or the human chromosome 6."""
    beyond = 6, _LAST_MEGABASE[2], _LAST_POSITION
    spans = _rows(reference.places, [_HLA_GENES, _CENTROMERE, _LAST_MEGABASE, beyond])
    at_genes, at_centromere, at_end, after_end = np.diff(spans)[:, 0]
    is_known = np.isin(_HLA_SNPS, reference.index.keys[slice(*spans[0])]).sum() > 1
    return bool(at_genes and (is_known or (at_end and not at_centromere and not after_end)))
