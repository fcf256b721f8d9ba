"""Taxa: one rank out of nested ones, and sums by genus, family and so on."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded, make_unique
from unbraid.io.text.numbers import MISSING
from unbraid.runtime import journal
from unbraid.tables.choices import CHOICES
from unbraid.tables.containers import load_binary
from unbraid.tables.options import TableOptions
from unbraid.tables.table import SampleTable

RANKS = CHOICES["rank"]
_LETTERS = "kpcofgs"
_LINEAGES = ("taxonomy", "taxon", "lineage", "consensuslineage", "node")
_RANK_COLUMNS = ("rank", "taxrank", "taxlevel", "taxonomylvl", "lvltype")
_PREFIX = re.compile(r"(?:([a-z])__|D_\d+__|([dkpcofgs]):)?(.*?)(\(\d+\))?")
_UNNAMED = re.compile(
    r"(?i)_*|uncultured.*|unidentified.*|unknown.*|unassigned|other|.*unclassified"
)


def at_one_rank(table: SampleTable, options: TableOptions) -> SampleTable:
    """Drop the taxa that hold others of the table, then sum the rest if `rank` asks for it."""
    if options.taxonomy is not None:
        from unbraid.io.networks.attributes import with_attributes

        known = with_attributes(table.variables, load_binary(options.taxonomy), options.encoding)
        table = replace(table, variables=known)
    totals = table.names.str.replace(table.format.strata, "$1")
    is_stratum = (totals != table.names) & totals.is_in(table.names.implode())
    table = table.without_variables(is_stratum, "a part of a total that is kept")
    levels = _levels(table)
    if levels is not None and len(present := set(levels.drop_nulls())) > 1:
        wanted = RANKS.index(options.rank or "species")
        level = wanted if wanted in present else max(present)
        if options.rank is None or level == wanted:
            reason = "of another rank, which holds or splits the rank that is kept (see --rank)"
            return table.without_variables(levels.ne_missing(level), reason)
    return _summed(table, options.rank) if options.rank else table


def _levels(table: SampleTable) -> pl.Series | None:
    """Return each variable's rank as a number, if the table lists taxa beside their parts."""
    for column in (c for c in table.variables if folded(c.name) in _RANK_COLUMNS):
        ranks = column.cast(pl.String).str.to_lowercase().alias("")
        if folded(column.name) == "taxlevel":
            return ranks.cast(pl.Int64, strict=False) - 1
        if ranks.is_in([*RANKS, *_LETTERS]).any():
            return ranks.replace_strict([*RANKS, *_LETTERS], [*range(7)] * 2, default=None)
    # R writes points in place of the marks between ranks.
    names = table.names.str.replace_all(r"\.+([a-z]__)", "|$1").str.strip_suffix(";")
    letters = names.str.extract(r"(?:^|[|;] ?)([a-z])__[^|;]+$").str.replace("d", "k")
    parents = names.str.extract(r"^(.+)[|;][^|;]+$")
    has_parents = parents.is_in(names.implode()).any()
    if table.is_sparse or not (has_parents or (letters.count() and not parents.count())):
        return None
    position = {name: k for k, name in enumerate(names)}
    pairs = [(k, position[name]) for k, name in enumerate(parents) if name in position]
    parts, wholes = (table.values[:, [pair[side] for pair in pairs]] for side in (0, 1))
    # A shorter lineage may also hold just the reads that could be placed no further.
    if (parts > 1.01 * wholes).any(axis=0).sum() > len(pairs) / 10:
        return None
    if not letters.count():
        return names.str.count_matches("[|;]").cast(pl.Int64)
    levels = letters.replace_strict(list(_LETTERS), range(7), default=None, return_dtype=pl.Int64)
    if pairs:
        return levels
    # Without lineages, ranks are nested if each accounts for much the same reads.
    sums = [
        np.nansum(table.values[:, levels.eq_missing(k).to_numpy()], axis=1)
        for k in levels.drop_nulls().unique().sort()
    ]
    is_nested = len(sums) > 1 and (sums[-1] <= 1.01 * sums[0]).all()
    return levels if is_nested and 2 * sums[-1].sum() > sums[0].sum() else None


def _summed(table: SampleTable, rank: str) -> SampleTable:
    from scipy.sparse import csc_array

    depth = RANKS.index(rank) + 1
    lineages = [lineage[:depth] for lineage in _lineages(table)]
    if not any(lineage[-1] for lineage in lineages):
        raise InputError(
            f"{table.source}: no variable has a known {rank}; give the lineages in a column "
            "headed taxonomy, or with --taxonomy FILE (taxonomy=)"
        )
    if table.has_negatives:
        raise InputError(f"{table.source}: has negative values, which --rank cannot sum")
    groups = {lineage: k for k, lineage in enumerate(dict.fromkeys(lineages))}
    members = np.arange(len(lineages)), [groups[lineage] for lineage in lineages]
    values = table.values @ csc_array((np.ones(len(lineages)), members))
    variables = {"node": make_unique([_taxon_name(lineage) for lineage in groups])}
    variables |= {
        name: [lineage[k] for lineage in groups] for k, name in enumerate(RANKS[: depth - 1])
    }
    journal.note(
        f"{table.source}: summed {len(lineages):,} variables into {len(groups):,} by {rank}"
    )
    values = values.tocsc() if table.is_sparse else np.ascontiguousarray(values)
    known = replace(table.format, holds=table.format.holds or "abundances")
    return replace(table, values=values, variables=pl.DataFrame(variables), format=known)


def _lineages(table: SampleTable) -> list[tuple[str, ...]]:
    """Return each variable's taxon at every rank, or "" where it is unknown."""
    columns = {folded(cells.name): cells.cast(pl.String).fill_null("") for cells in table.variables}
    if set(RANKS) & set(columns):
        blank = pl.Series([""] * len(table.names))
        columns.setdefault("kingdom", columns.get("domain", blank))
        return [*map(_by_rank, zip(*(columns.get(rank, blank) for rank in RANKS), strict=True))]
    texts = next(columns[name] for name in _LINEAGES if name in columns)
    return [_by_rank(re.split(r"[;|]|,(?=[a-z]:)", text.strip("[]"))) for text in texts]


def _by_rank(parts: tuple[str, ...] | list[str]) -> tuple[str, ...]:
    taxa = [""] * len(RANKS)
    for position, part in enumerate(parts):
        long, short, name, _ = _PREFIX.fullmatch(part.strip(" '\"")).groups()  # type: ignore[union-attr]
        letter = (long or short or "").replace("d", "k")
        level = _LETTERS.find(letter) if letter else position
        if 0 <= level < len(RANKS) and not (_UNNAMED.fullmatch(name) or name.lower() in MISSING):
            taxa[level] = name
    return tuple(taxa)


def _taxon_name(lineage: tuple[str, ...]) -> str:
    *higher, own = lineage
    if not own:
        return " ".join(["unclassified", *[taxon for taxon in higher if taxon][-1:]])
    # Greengenes gives a species only its second name.
    return f"{higher[-1]} {own}" if len(lineage) == len(RANKS) and own[0].islower() else own
