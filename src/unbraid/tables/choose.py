"""The samples and variables that the user asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import strings
from unbraid.io.text.headings import folded, heading_of, make_unique
from unbraid.io.text.lines import is_path
from unbraid.runtime import journal
from unbraid.runtime.journal import counted, listing
from unbraid.tables import covariates
from unbraid.tables import vocabulary as words
from unbraid.tables.names import listed_names
from unbraid.tables.options import TableOptions
from unbraid.tables.sheet import Sheet
from unbraid.tables.table import SampleTable


def where(table: SampleTable, options: TableOptions, sheets: Sequence[Sheet]) -> SampleTable:
    """Keep the samples that have one of the wanted values in each column of `where`."""
    for heading, wanted in _conditions(options.where).items():
        source, cells = _sample_column(table, heading, sheets)
        is_kept = _levels(source, cells, wanted).is_not_null()
        table = table.without_samples(~is_kept, f"{cells.name} is not {' or '.join(wanted)}")
    for column in table.labels:
        versions = column.filter(table.kept_samples).unique(maintain_order=True)
        if folded(column.name) == table.format.one_of and len(versions) > 1:
            raise InputError(
                f"{table.source}: lists its samples once for each {column.name} "
                f"({listing(versions)}); choose one, as in --where {column.name}={versions[0]}"
            )
    return table


def _conditions(asked: str | Sequence[str] | Mapping[str, object]) -> dict[str, list[str]]:
    if isinstance(asked, Mapping):
        return {str(name): [str(one) for one in np.ravel([value])] for name, value in asked.items()}
    conditions: dict[str, list[str]] = {}
    for condition in [asked] if isinstance(asked, str) else asked:
        heading, equals, value = str(condition).partition("=")
        if not (heading and equals and value) or heading[-1] in "!<>":
            raise InputError(f"--where (where={condition!r}) must be written COLUMN=VALUE")
        heading = next(
            (own for own in conditions if folded(own) == folded(heading)), heading.strip()
        )
        conditions.setdefault(heading, []).append(value.strip())
    return conditions


def _sample_column(
    table: SampleTable, heading: str, sheets: Sequence[Sheet]
) -> tuple[str, pl.Series]:
    own = Sheet(table.source, [cells.filter(table.kept_samples) for cells in table.labels])
    if holder := next((sheet for sheet in (own, *sheets) if sheet.find(heading) is not None), None):
        holder = own if holder is own else holder.matched(table)
        return holder.source, covariates.column(holder, heading, "--where")
    if (position := table.names.index_of(heading)) is not None:
        return table.source, strings(table.dense([position])[:, 0]).alias(heading)
    known = (cells.name for sheet in (own, *sheets) for cells in sheet.columns if cells.name)
    raise InputError(
        f"{table.source}: no column of its samples is named {heading!r}; for --where, give a "
        f"sheet that has it with --metadata, or choose from {listing(known, 10) or 'its variables'}"
    )


def _levels(source: str, cells: pl.Series, wanted: Sequence[str]) -> pl.Series:
    """Return the `wanted` value that each cell spells, or null."""
    asked = pl.Series(values=wanted, dtype=pl.String)
    spelled = covariates.categories(pl.concat([asked, cells.alias("")]))
    keys, labels = spelled[: len(wanted)], spelled[len(wanted) :]
    if len(absent := asked.filter(~keys.is_in(labels.implode()).fill_null(False))):
        raise InputError(
            f"{source}: no sample has the {cells.name} {absent[0]!r}; choose from "
            f"{listing(cells.drop_nulls().unique(maintain_order=True), 10)}"
        )
    meanings = dict(zip(keys, wanted, strict=True))
    return labels.replace_strict(meanings, default=None, return_dtype=pl.String)


def by_design(
    table: SampleTable, sheets: Mapping[str, Sheet], heading: str | None, levels: Sequence[str]
) -> SampleTable:
    """Give each sample its weight, group and time. Drop those of weight 0 or of no wanted group."""

    def given(**found: pl.Series | pl.DataFrame) -> SampleTable:
        return replace(table, design={**table.design, **found})

    if sheet := sheets.get("weights"):
        weights = pl.Series(covariates.quantity(sheet.matched(table), "weight"))
        if len(negative := table.sample_names.filter(weights < 0)):
            raise InputError(
                f"{sheet.source}: the weight of {listing(negative)} is negative; use 0 or more"
            )
        table = given(weights=weights).without_samples(weights == 0, "weight 0")
    if sheet := sheets.get("groups"):
        sheet = sheet.matched(table)
        if heading is None:
            remedy = "Name it with --group-column (group_column=)"
            cells = covariates.only_column(sheet, "group", remedy)
        else:
            cells = covariates.column(sheet, heading, "--group-column")
        spelled = covariates.categories(cells)
        found = cells.filter(spelled.is_first_distinct() & spelled.is_not_null())
        wanted = list(map(str, levels)) or found.str.replace(r"^(\d+)\.0$", "$1").to_list()
        groups = _levels(sheet.source, cells, wanted)
        others = [column for column in sheet.columns if column is not cells]
        rest = dict(zip(make_unique(list(map(heading_of, others))), others, strict=True))
        table = given(groups=groups, **({"group_sheet": pl.DataFrame(rest)} if rest else {}))
        table = table.without_samples(groups.is_null(), "in neither group")
    if sheet := sheets.get("times"):
        table = given(times=pl.Series(covariates.quantity(sheet.matched(table), "time")))
    return table


def variables(table: SampleTable, options: TableOptions) -> SampleTable:
    """Keep the variables that `variables` lists."""
    if (listed := options.variables) is None:
        return table
    source = str(listed) if is_path(listed) else "the list of variables"
    names = listed_names(listed, table.names, options.encoding)
    unknown = names.filter(~names.is_in(table.names.implode()))
    if len(unknown) == len(names):
        raise InputError(
            f"{source}: lists none of the variables of {table.source} ({listing(table.names, 3)}); "
            "give one name in each line"
        )
    if lacking := [name for name in unknown if not (name == names[0] and words.heads_names(name))]:
        journal.warn(
            f"{source}: the table lacks {counted(len(lacking), 'variable')} ({listing(lacking)})"
        )
    return table.without_variables(~table.names.is_in(names.implode()), "not listed in --variables")
