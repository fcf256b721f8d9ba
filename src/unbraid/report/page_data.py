"""The tables and the graph as the page's scripts read them."""

from typing import Any

import numpy as np
import polars as pl

from unbraid.network.edges import split_names
from unbraid.report.colouring import Colouring, by_attribute, by_module
from unbraid.report.network_view import NetworkView, Picture
from unbraid.report.palette import FAINT, INDIRECT, INK, MUTED, NEGATIVE, POSITIVE, RULE

COLOURS = {
    "ink": INK,
    "muted": MUTED,
    "faint": FAINT,
    "rule": RULE,
    "positive": POSITIVE,
    "negative": NEGATIVE,
    "indirect": INDIRECT,
}

# With these and the limits on what is drawn, no input can make the page pass 10 MB.
MOST_ROWS = 5_000
_MOST_COLUMNS = 20
_MOST_CHARACTERS = 300
_BYTES_PER_TABLE = 700_000
_MOST_VIA = 8


def fitting(table: pl.DataFrame) -> pl.DataFrame:
    """Return the first rows and columns of a table, as far as the page has room."""
    columns = [_for_json(column) for column in table.head(MOST_ROWS)][:_MOST_COLUMNS]
    widths = [
        column.str.len_bytes().fill_null(0) + 3 for column in columns if column.dtype == pl.String
    ]
    text_bytes = sum(widths, pl.zeros(len(columns[0]), pl.Int64, eager=True)).cum_sum()
    return pl.DataFrame(columns).filter(text_bytes <= _BYTES_PER_TABLE)


def columns_of(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each column's name, values and the classes of its cells."""
    return [
        {"name": column.name, "kind": _kind(column), "values": column.to_list()} for column in table
    ]


def graph_of(network: NetworkView) -> dict[str, Any] | None:
    """Return what the interactive graph shows, or None if there is no pair to draw."""
    picture = network.picture
    if picture.pairs.is_empty():
        return None
    names = _for_json(picture.nodes["node"])
    geometry = np.column_stack([picture.places, picture.clear_sides]).round(2)
    attributes = pl.DataFrame(
        [_for_json(column) for column in picture.nodes if column.name != "node"][:_MOST_COLUMNS]
    )
    return {
        "nodes": [
            {"name": name, "degree": degree, "x": x, "y": y, "side": side}
            for name, degree, (x, y, side) in zip(
                names, picture.nodes["degree"], geometry.tolist(), strict=True
            )
        ],
        "pairs": [
            {**pair, "via": split_names(pair["via"] or "")[:_MOST_VIA]}
            for pair in pl.DataFrame([_for_json(c) for c in picture.pairs.drop("key")]).to_dicts()
        ],
        "attributes": columns_of(attributes),
        "colourings": _colourings(picture, attributes),
        "first_colouring": int(picture.has_modules),
        "colours": COLOURS,
        "weight": network.weight,
        "observed": network.observed,
        "has_observed": network.has_observed,
        "directed": network.directed,
        "scope": network.scope,
    }


def _colourings(picture: Picture, attributes: pl.DataFrame) -> list[dict[str, Any]]:
    def choice(name: str, colouring: Colouring, positive: str = MUTED) -> dict[str, Any]:
        legend = [{"label": label, "colour": colour} for label, colour in colouring.legend]
        return {"name": name, "legend": legend, "entries": colouring.entries, "positive": positive}

    return [
        choice("sign", Colouring([("", INK)], [0] * len(picture.nodes)), POSITIVE),
        choice("module", by_module(picture.nodes)),
        *(
            choice(column.name, by_attribute(column))
            for column in attributes
            if column.name != "module" and column.n_unique() > 1
        ),
    ]


def _for_json(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        finite = column.cast(pl.Float64).set(~column.is_finite().fill_null(False), None)
        # Through text, since scaling by a power of ten overflows for the smallest p-values.
        rounded = [value and float(f"{value:.5g}") for value in finite]
        return pl.Series(column.name, rounded, pl.Float64)
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    return column.cast(pl.String).str.head(_MOST_CHARACTERS)


def _kind(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "number count" if column.dtype.is_integer() else "number"
    return "prose" if column.name == "reading" else "text"
