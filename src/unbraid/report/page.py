"""report.html: one file that holds its text, data, scripts and figures."""

import base64
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from unbraid.report.page_data import COLOURS, columns_of, fitting, graph_of
from unbraid.report.preview import printable
from unbraid.report.references import cited_in
from unbraid.report.story import Chart, Findings, Story
from unbraid.runtime.journal import dropped_in_words

_PIXELS_PER_INCH = 140
_MOST_MESSAGES = 300
_MOST_CHARACTERS = 1_000


@dataclass(frozen=True)
class Image:
    """A drawn chart, with its size in inches."""

    chart: Chart
    png: bytes
    inches: Sequence[float]

    @property
    def address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def pixels(self) -> list[int]:
        return [round(side * _PIXELS_PER_INCH) for side in self.inches]


def render_page(findings: Findings, story: Story, images: Sequence[Image]) -> str:
    """Return the page."""
    summary = findings.summary
    listings = [(item, fitting(item.table)) for item in story.listings if len(item.table)]
    graph = graph_of(findings.network) if "network" in summary else None
    methods = " ".join(filter(None, story.methods))
    scripts = ["page.js", "tables.js"]
    scripts += ["drawing.js", "details.js", "explorer.js"] if graph else []
    scripts += ["matrix.js"] if story.matrix else []
    template = _environment().get_template("page.html.jinja")
    return template.render(
        story=story,
        summary=summary,
        warnings=_messages(summary["warnings"], summary),
        notes=_messages([*story.read, *summary["notes"]], summary),
        dropped=_messages([dropped_in_words(entry) for entry in summary["dropped"]], summary),
        methods=methods,
        references=cited_in(methods),
        images=images,
        listings=listings,
        record=_record(summary),
        colours=COLOURS,
        scripts=scripts,
        data={
            "tables": {item.name: columns_of(shown) for item, shown in listings},
            "graph": graph,
            "matrix": story.matrix,
        },
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unbraid.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    environment.globals["asset"] = lambda path: Markup(
        files("unbraid.report").joinpath(path).read_text("utf-8")
    )
    environment.filters["thousands"] = "{:,}".format
    return environment


def _messages(messages: Sequence[str], summary: Mapping[str, Any]) -> list[str]:
    """Return the first messages, with a file's name for its path where that is unambiguous."""
    names = {file["path"]: PurePath(file["path"]).name for file in summary["inputs"]}
    uses = Counter(names.values())
    shown = []
    for message in messages[:_MOST_MESSAGES]:
        source, colon, rest = message[:_MOST_CHARACTERS].partition(": ")
        name = names[source] if uses[names.get(source, "")] == 1 else source
        shown.append(printable(name + colon + rest))
    left_out = len(messages) - len(shown)
    return [*shown, f"summary.json holds another {left_out:,}."] if left_out else shown


def _record(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    options = [
        (name, json.dumps(value, ensure_ascii=False)[:_MOST_CHARACTERS])
        for name, value in summary["options"].items()
        if value is not None
    ]
    checksums = [(file["path"], f"SHA-256 {file['sha256']}") for file in summary["inputs"]]
    return options + checksums[:_MOST_MESSAGES]
