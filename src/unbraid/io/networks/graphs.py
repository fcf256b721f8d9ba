"""Graphs that name their nodes and direction: GraphML files and networkx objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from xml.parsers import expat

import polars as pl
from xopen import xopen

from unbraid.errors import InputError
from unbraid.io.networks.edge_lists import choose_weight, holds_numbers, may_be_weight, signed_twin
from unbraid.io.networks.pairs import ListedPairs, pairs_by_name
from unbraid.io.networks.signs import as_signs, sign_columns, signed, signs_of
from unbraid.io.text.headings import folded
from unbraid.io.text.lines import PathLike, reading
from unbraid.io.text.numbers import parse_numbers
from unbraid.runtime.resources import expand_home

Attributes = Mapping[str, Any]
Edge = tuple[Any, Any, Attributes]


def networkx_pairs(graph: Any, weight: str | None) -> ListedPairs:
    """Return the edges of a networkx graph, whose nodes are named by `str`."""
    names = {node: str(node) for node in graph}
    edges = list(graph.edges(data=True))
    return _graph_pairs("the graph", "a networkx graph", names, edges, graph.is_directed(), weight)


def read_graphml(path: PathLike, weight: str | None) -> ListedPairs:
    """Read a GraphML file. Nodes go by their `name` or `label` where those tell them apart."""
    document = _GraphML(str(path))
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = document.start, document.end
    parser.CharacterDataHandler = document.text.append
    parser.EntityDeclHandler = document.refuse_entity
    try:
        with reading(path), xopen(expand_home(path), "rb", threads=0) as stream:
            parser.ParseFile(stream)
    except (expat.ExpatError, LookupError) as error:
        raise InputError(f"{path}: is not well-formed GraphML ({error}); export it again") from None
    if len(document.directions) > 1:
        raise InputError(f"{path}: mixes directed and undirected edges; export one kind")
    directed = True in document.directions
    return _graph_pairs(str(path), "GraphML", document.names(), document.edges, directed, weight)


@dataclass
class _GraphML:
    """Collects elements as they stream by, in a fraction of the time and memory of a tree."""

    origin: str
    keys: dict[str, str] = field(default_factory=dict)
    edge_defaults: dict[str, str] = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    directions: set[bool] = field(default_factory=set)
    text: list[str] = field(default_factory=list)
    _owner: dict[str, str] = field(default_factory=dict)
    _key: str = ""
    _directed_by_default: str = "false"

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(" ")[2]:
            case "data":
                self._key = self.keys.get(attributes["key"], attributes["key"])
            case "edge":
                self._owner = dict(self.edge_defaults)
                self.edges.append((attributes["source"], attributes["target"], self._owner))
                self.directions.add(attributes.get("directed", self._directed_by_default) == "true")
            case "node":
                self.nodes[attributes["id"]] = self._owner = {}
            case "key":
                self._key = attributes.get("attr.name", attributes["id"])
                self.keys[attributes["id"]] = self._key
                self._owner = self.edge_defaults if attributes.get("for") == "edge" else {}
            case "graph":
                self._directed_by_default = str(attributes.get("edgedefault") == "directed").lower()
                self._owner = {}
        self.text.clear()

    def end(self, tag: str) -> None:
        if tag.rpartition(" ")[2] in ("data", "default"):
            self._owner[self._key] = "".join(self.text).strip()
        else:
            self._owner = {} if tag.endswith(("edge", "node")) else self._owner

    def refuse_entity(self, *_: object) -> None:
        raise InputError(f"{self.origin}: defines XML entities; export it as plain GraphML")

    def names(self) -> dict[str, str]:
        # igraph and Cytoscape number their nodes, and keep the names as data.
        ids = list(self.nodes)
        if all(node.removeprefix("n").isdigit() for node in ids):
            for key in ("name", "label"):
                names = [data.get(key, "") for data in self.nodes.values()]
                if all(names) and len(set(names)) == len(ids):
                    return dict(zip(ids, names, strict=True))
        return {node: node for node in ids}


def _graph_pairs(
    origin: str,
    form: str,
    names: Mapping[Any, str],
    edges: Sequence[Edge],
    directed: bool,
    wanted: str | None,
) -> ListedPairs:
    nodes = pl.Series(values=list(names.values()), dtype=pl.String)
    if len(repeated := nodes.filter(nodes.is_duplicated())):
        raise InputError(f"{origin}: two nodes are named {repeated[0]}; rename one")
    columns = {
        end: pl.Series(values=[names.get(edge[k], edge[k]) for edge in edges], dtype=pl.String)
        for k, end in enumerate(("source", "target"))
    }
    keys = list({key: None for *_, data in edges for key in data})
    labels = list(map(str, keys))
    sample = [[str(data.get(key, "")) for key in keys] for *_, data in edges[:100]]
    signs = sign_columns(labels, {k: {row[k].lower() for row in sample} for k in range(len(keys))})
    numeric = [k for k in range(len(keys)) if holds_numbers(sample, k)]
    strengths = [k for k in numeric if k not in signs or folded(labels[k]) == "weight"]
    chosen = choose_weight(origin, labels, strengths, wanted)
    chosen = chosen if wanted else signed_twin(labels, sample, strengths, chosen)
    frame = pl.DataFrame(columns).with_columns(sign=pl.lit("+"))
    if (sign := next((k for k in signs if k != chosen), None)) is not None:
        frame = frame.with_columns(sign=as_signs(labels[sign], _cells(edges, keys[sign])))
    if chosen is not None:
        form = f"{form} (edge attribute {labels[chosen]})"
        frame = frame.with_columns(weight=_numbers(origin, edges, keys[chosen]))
        # Viewers want a positive weight, and a sign beside one says nothing of other attributes.
        frame = frame if "weight" in {*labels} - {labels[chosen]} else signed(origin, frame)
    pairs = pairs_by_name(origin, form, frame, nodes, directed)
    if chosen is not None or any(may_be_weight(labels[k]) for k in strengths):
        return pairs
    return replace(pairs, signs=signs_of(frame["sign"]))


def _cells(edges: Sequence[Edge], key: Any) -> pl.Series:
    return pl.Series(values=[str(data.get(key, "")) for *_, data in edges], dtype=pl.String)


def _numbers(origin: str, edges: Sequence[Edge], key: Any) -> pl.Series:
    cells = _cells(edges, key)
    return pl.Series(parse_numbers(cells, ".", lambda k: f"{origin}, edge {k + 1:,}, {key}"))
