"""The way in: write a result's report, or draw one of its figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unbraid.io.folder import Tables
from unbraid.io.graphml import write_graphml
from unbraid.io.tsv import write_tsv
from unbraid.report.preview import as_html


def write_report(tables: Tables, summary: Mapping[str, Any], folder: Path) -> None:
    """Write report.html and, for a network, nodes.tsv and network.graphml."""
    parts = [as_html(name, table, most_rows=50) for name, table in tables.items()]
    page = '<!doctype html><meta charset="utf-8">' + "".join(parts)
    (folder / "report.html").write_text(page, "utf-8")
    if "network" in summary:
        write_tsv(tables["nodes"], folder / "nodes.tsv")
        directed = summary["network"]["directed"]
        write_graphml(
            tables["nodes"], tables["edges"], folder / "network.graphml", directed=directed
        )
