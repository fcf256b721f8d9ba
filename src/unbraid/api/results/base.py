"""What every result can do, and every result with a network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from unbraid.api.types import PathLike
from unbraid.errors import InputError
from unbraid.io.atomic import refuse_empty
from unbraid.io.results.folder import Tables, write_folder
from unbraid.report.preview import as_aligned_text, as_html
from unbraid.runtime.forks import fork_safe
from unbraid.runtime.journal import messages_in
from unbraid.runtime.resources import expand_home

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_MESSAGES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The tables and the summary of one analysis.

    Each table and each key of the summary is also an attribute: `result.h2`, `result.shrinkage`.

    Attributes
    ----------
    tables
        polars frames, named as in the result folder. The first is the main one.
    summary
        The content of `summary.json`: findings, options, checksums and what was dropped.
    attachments
        Other text files of the result folder, by name.
    """

    tables: Tables
    summary: Mapping[str, Any]
    attachments: Mapping[str, str] = field(default_factory=dict)

    @property
    def command(self) -> str:
        """The command that makes such a result, such as "pcor"."""
        return str(self.summary["command"])

    @property
    def warnings(self) -> list[str]:
        """What limits this result, as it was raised by `UnbraidWarning`."""
        return list(self.summary["warnings"])

    def to_polars(self, table: str | None = None) -> pl.DataFrame:
        """Return the main table, or the one named."""
        if table is not None and table not in self.tables:
            raise InputError(f"no table is named {table!r}; choose from {', '.join(self.tables)}")
        return self.tables[table or next(iter(self.tables))].clone()

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """Return the main table, or the one named, as a pandas frame."""
        try:
            import pandas as pd
        except ImportError as error:
            raise ImportError("to_pandas needs pandas; install it, or use to_polars") from error

        # Column by column, since polars' own conversion needs pyarrow.
        return pd.DataFrame({column.name: column.to_numpy() for column in self.to_polars(table)})

    @fork_safe
    def plot(
        self,
        figure: str | None = None,
        *,
        colour_by: str | None = None,
        label_by: str | None = None,
    ) -> "Figure":
        """Return the report's main figure, or the one named, as a matplotlib figure.

        `colour_by` and `label_by` name the columns of `nodes` that colour and label a network.
        """
        from unbraid.report.build import draw_figure

        return draw_figure(
            self._report_tables(), self.summary, figure, colour_by=colour_by, label_by=label_by
        )

    @fork_safe
    def save(
        self,
        folder: PathLike,
        *,
        force: bool = False,
        report: bool = True,
        colour_by: str | None = None,
        label_by: str | None = None,
    ) -> None:
        """Write the result folder, whole or not at all.

        `force` replaces an earlier result. `colour_by` and `label_by` are as in `plot`.
        """
        refuse_empty(folder)
        write_report = partial(self._write_report, colour_by=colour_by, label_by=label_by)
        write_folder(
            expand_home(folder),
            self.tables,
            self.summary,
            self.attachments,
            force=force,
            add_files=write_report if report else None,
        )

    def _report_tables(self) -> Tables:
        return self.tables

    def _write_report(self, folder: Path, **drawing: str | None) -> None:
        from unbraid.report.build import write_report

        write_report(self._report_tables(), self.summary, folder, **drawing)

    if not TYPE_CHECKING:  # Editors should see the declared attributes alone, and so catch a typo.

        def __getattr__(self, name: str) -> Any:
            for holder in ("tables", "summary"):
                if name in vars(self).get(holder, ()):
                    return vars(self)[holder][name]
            raise AttributeError(f"this result has no table or summary key {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables, *self.summary]

    def __repr__(self) -> str:
        table = as_aligned_text(self.to_polars(), most_rows=10)
        return "\n".join([self._heading(), table, *self._messages()])

    def _repr_html_(self) -> str:
        return as_html(self._heading(), self.to_polars(), self._messages(), most_rows=10)

    def _messages(self) -> list[str]:
        """What was assumed or dropped, cut short where many files each have their say."""
        messages = messages_in(self.summary)
        rest = len(messages) - _MOST_MESSAGES
        return messages[:_MOST_MESSAGES] + [f"… and {rest:,} more in .summary"] * (rest > 0)

    def _heading(self) -> str:
        sizes = ", ".join(f"{name} ({len(table):,})" for name, table in self.tables.items())
        return f"unbraid {self.command}: {sizes}"


class Network(Result):
    """A result with a network.

    `summary["network"]` names the `weight` and `observed` columns, and says if it is `directed`.
    """

    edges: pl.DataFrame
    """The links, strongest first: `source`, `target`, and the method's strengths and tests."""
    indirect: pl.DataFrame
    """Strong associations that are not direct: `source`, `target`, and their cause, `via`."""
    variables: pl.DataFrame
    """One row for each `node`, linked or not, with its attributes."""

    @cached_property
    def nodes(self) -> pl.DataFrame:
        """Each node with its attributes, degree, strength, module, Zi and Pi."""
        return self._describe_nodes()

    @fork_safe
    def _describe_nodes(self) -> pl.DataFrame:
        from unbraid.network.nodes import node_table

        if "network" not in self.summary:
            raise InputError("this result has no network, which needs every pair of its traits")
        return node_table(self.variables, self.edges, self.summary["network"]["weight"])

    @fork_safe
    def to_networkx(self) -> "nx.Graph":
        """Return the edges as a networkx graph, with every column as an attribute."""
        try:
            import networkx as nx
        except ImportError as error:
            raise ImportError("to_networkx needs networkx; install it") from error

        from unbraid.report.network_view import with_weight_and_sign

        nodes, shape = self.nodes, self.summary["network"]
        graph = nx.DiGraph() if shape["directed"] else nx.Graph()
        graph.add_nodes_from((row.pop("node"), row) for row in nodes.iter_rows(named=True))
        edges = with_weight_and_sign(self.edges, shape["weight"])
        graph.add_edges_from(
            (row.pop("source"), row.pop("target"), row) for row in edges.iter_rows(named=True)
        )
        return graph

    def _report_tables(self) -> Tables:
        return {**self.tables, "nodes": self.nodes} if "network" in self.summary else self.tables
