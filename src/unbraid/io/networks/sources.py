"""Hand each kind of source to its reader."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from unbraid.errors import InputError
from unbraid.io.networks.edge_lists import choose_weight, read_edge_list
from unbraid.io.networks.matrices import is_matrix, matrix_pairs, read_matrix
from unbraid.io.networks.pairs import ListedPairs, pairs_by_name
from unbraid.io.networks.sheets import TextSheet, open_sheet
from unbraid.io.networks.triangles import is_triangle, read_triangle
from unbraid.io.results.folder import SUMMARY, Tables, read_folder, read_summary
from unbraid.io.text.lines import PathLike, is_path
from unbraid.runtime.resources import expand_home


def read_pairs(
    source: Any,
    weight: str | None = None,
    *,
    edges_only: bool = False,
    encoding: str | None = None,
    comments: bool | None = None,
) -> ListedPairs:
    """Return the pairs of any network, in the order and with the repeats that it has.

    `source` is a path, "-", a result or its folder, a data frame, a networkx graph, or a dense or
    sparse matrix. `weight` names the column or attribute to use, if not the usual one. A result
    gives its ranking of every pair if it has one, unless `edges_only`.
    """
    if not isinstance(weight, str | None):
        raise InputError(f"--weight (weight=) must be the name of a column, not {weight!r}")
    if is_path(source) and source != "-" and expand_home(source).is_dir():
        tables, summary, _ = read_folder(expand_home(source))
        return _result_pairs(str(source), tables, summary, weight, edges_only)
    if is_path(source):
        return _read_file(source, weight, encoding, comments)
    if hasattr(type(source), "to_networkx") and hasattr(source, "summary"):
        return _result_pairs("the result", source.tables, source.summary, weight, edges_only)
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        from unbraid.io.networks.graphs import networkx_pairs

        return networkx_pairs(source, weight)
    if isinstance(source, np.ndarray):
        return matrix_pairs("the matrix", np.asarray(np.ma.filled(source, 0)))
    if hasattr(type(source), "tocsr"):
        return matrix_pairs("the sparse matrix", source)
    return _read_sheet(source, weight)


def _read_file(
    source: PathLike, weight: str | None, encoding: str | None, comments: bool | None
) -> ListedPairs:
    path = expand_home(source)
    if {".graphml", ".xml"} & {suffix.lower() for suffix in path.suffixes[-2:]}:
        from unbraid.io.networks.graphs import read_graphml

        return read_graphml(source, weight)
    pairs = _read_sheet(source, weight, encoding, comments)
    if path.name in ("edges.tsv", "ranking.tsv") and (path.parent / SUMMARY).is_file():
        # Someone else's summary.json says nothing of this file's direction.
        with suppress(InputError, KeyError):
            return replace(pairs, directed=read_summary(path.parent)["network"]["directed"])
    return pairs


def _read_sheet(
    source: Any, weight: str | None, encoding: str | None = None, comments: bool | None = None
) -> ListedPairs:
    with open_sheet(source, encoding, comments) as sheet:
        if isinstance(sheet, TextSheet) and is_triangle(sheet):
            return matrix_pairs(sheet.name, read_triangle(sheet))
        if weight is None and is_matrix(sheet):
            return read_matrix(sheet)
        return read_edge_list(sheet, weight)


def _result_pairs(
    origin: str, tables: Tables, summary: Mapping[str, Any], weight: str | None, edges_only: bool
) -> ListedPairs:
    if "network" not in summary:
        raise InputError(f"{origin}: holds no network; name a result that has edges.tsv")
    shape = summary["network"]
    table = tables["ranking" if "ranking" in tables and not edges_only else "edges"]
    position = choose_weight(origin, table.columns, [], weight or shape["weight"])
    column = table.to_series(position or 0)
    if not column.dtype.is_numeric():
        raise InputError(f"{origin}: {column.name} is not a number; give another --weight")
    frame = table.select("source", "target", weight=column)
    form = f"a result of {summary['command']} (column {column.name})"
    return pairs_by_name(origin, form, frame, tables["variables"]["node"], shape["directed"])
