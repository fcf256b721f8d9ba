"""The way in: write a result's report, or draw one of its figures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from unbraid.errors import InputError
from unbraid.io.results.folder import Tables
from unbraid.report.figures.style import house_style, save
from unbraid.report.network_files import write_network_files
from unbraid.report.page import Image, render_page
from unbraid.report.stories import (
    associate,
    compare,
    deconvolve,
    h2,
    partition,
    pcor,
    plain,
    rg,
    score,
    topology,
)
from unbraid.report.story import Chart, Findings, Listing, Story
from unbraid.runtime.pool import open_pool

_STORIES = {
    "pcor": pcor.tell,
    "associate": associate.tell,
    "deconvolve": deconvolve.tell,
    "score": score.tell,
    "compare": compare.tell,
    "topology": topology.tell,
    "h2": h2.tell,
    "rg": rg.tell,
    "partition": partition.tell,
}


def write_report(
    tables: Tables,
    summary: Mapping[str, Any],
    folder: Path,
    *,
    colour_by: str | None = None,
    label_by: str | None = None,
) -> None:
    """Write report.html, the figures and, for a network, nodes.tsv and network.graphml."""
    findings = Findings(tables, summary, colour_by, label_by)
    # The story comes first, since it imports and caches what both threads need.
    story = tell(findings)
    with open_pool() as pool:
        if "network" in summary:
            pool.meanwhile(partial(write_network_files, findings, folder))
        write_page(findings, story, folder)


def write_page(findings: Findings, story: Story, folder: Path) -> None:
    """Write report.html and the figures."""
    images = [_save_chart(chart, folder) for chart in story.charts]
    page = render_page(findings, story, images)
    (folder / "report.html").write_text(page, "utf-8", errors="backslashreplace")


def draw_figure(
    tables: Tables,
    summary: Mapping[str, Any],
    name: str | None = None,
    *,
    colour_by: str | None = None,
    label_by: str | None = None,
) -> Figure:
    """Return the report's main figure, or the one named."""
    story = tell(Findings(tables, summary, colour_by, label_by))
    charts = {chart.name: chart for chart in story.charts}
    if not charts:
        raise InputError("this result has no figure; its tables are in .tables")
    if name is not None and name not in charts:
        raise InputError(f"no figure is named {name!r}; choose from {', '.join(charts)}")
    with house_style():
        return charts[name or next(iter(charts))].draw()


def tell(findings: Findings) -> Story:
    """Return what the report says and shows."""
    if (findings.colour_by or findings.label_by) and "network" not in findings.summary:
        raise InputError("this result has no network, so there are no nodes to colour or label")
    story = _STORIES.get(findings.summary["command"], plain.tell)(findings)
    caption = "Each index stands beside a few random networks; unbraid topology draws more."
    indices = Listing("indices", "The network as a whole", caption, findings.added_indices)
    return replace(story, listings=[*story.listings, indices])


def _save_chart(chart: Chart, folder: Path) -> Image:
    with house_style():
        figure = chart.draw()
        save(figure, folder / chart.name)
    return Image(
        chart, (folder / f"{chart.name}.png").read_bytes(), figure.get_size_inches().tolist()
    )
