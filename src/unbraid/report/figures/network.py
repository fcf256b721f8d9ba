"""The network, with all associations beside the direct ones on the same layout."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from unbraid.report.colouring import Colouring, by_module
from unbraid.report.figures.style import PAGE, new_figure
from unbraid.report.network_view import NetworkView, Picture, ends
from unbraid.report.palette import INDIRECT, INK, MUTED, NEGATIVE, POSITIVE
from unbraid.report.wording import short
from unbraid.runtime.arrays import Floats, Integers

_MOST_IN_LARGE_TYPE = 15
_MOST_LABELS = 60
_LETTERS_IN_HALF_A_PAGE = 200
_LABELS_IN_A_CROWD = 10
# Inches above, below and beside a panel's nodes.
_TOP, _BOTTOM, _SIDE = 0.45, 0.25, 0.35
_TALLEST = 5.6
_LEGEND_ROW = 0.2


def draw_network(network: NetworkView) -> Figure:
    """Draw the strongest pairs. Large networks are coloured by module, small ones by sign."""
    picture = network.picture
    direct = picture.pairs.filter("direct")
    panels = []
    if len(direct) < len(picture.pairs):
        panels += [("All associations", picture.pairs, "observed")]
    if len(direct):
        panels += [("Direct edges" if network.has_observed else "Associations", direct, "weight")]

    # Many long names need the page's whole width, so then one panel goes above the other.
    letters = picture.nodes["node"].str.len_chars().sum()
    stacked = len(picture.nodes) <= _MOST_LABELS and letters > _LETTERS_IN_HALF_A_PAGE
    rows, columns = (len(panels), 1) if stacked else (1, len(panels))
    width = PAGE / columns
    places, scale = _in_inches(picture.places, width, _TALLEST / rows)
    height = places[:, 1].max() + _BOTTOM
    zoom = float(np.clip((7.5 * scale) ** 0.75, 0.25, 1.2))
    diameters = zoom * (3.5 + 4.5 * picture.sizes)
    # Few lines can be bold, however far apart their nodes lie.
    boldness = max(zoom, min(1, 20 / np.sqrt(len(picture.pairs))))

    plain = Colouring([("", MUTED if picture.has_modules else INK)], [0] * len(places))
    colouring = by_module(picture.nodes) if picture.has_modules else plain
    positive = MUTED if picture.has_modules else POSITIVE
    legend_height = _LEGEND_ROW * (1 + picture.has_modules)
    figure = new_figure(PAGE, rows * height + legend_height, layout=None)
    bottom = legend_height / figure.get_figheight()
    grid = figure.add_gridspec(
        rows, columns, left=0, right=1, top=1, bottom=bottom, wspace=0, hspace=0
    )
    for index, (title, pairs, strength) in enumerate(panels):
        axes = figure.add_subplot(grid[index], xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        axes.text(0.05, 0.15, title, size=9, weight="bold")
        _draw_pairs(axes, places, pairs, strength, positive, boldness)
        colours = (colouring if strength == "weight" else plain).colours
        axes.scatter(
            places[:, 0], places[:, 1], diameters**2, colours, lw=0.4 * zoom, ec="w", zorder=3
        )
        if network.directed:
            _draw_arrowheads(axes, places, diameters, direct, zoom)
        _draw_labels(axes, picture, places, diameters / 72)
    _add_legend(figure, picture, colouring, positive)
    return figure


def _in_inches(places: Floats, width: float, tallest: float) -> tuple[Floats, float]:
    """Return places within a panel, so that labels can be fitted in inches, and their scale."""
    spans = np.ptp(places, axis=0)
    scale = min(*((width - 2 * _SIDE, tallest) / np.maximum(spans, 1)), 0.3)
    corner = (width - spans[0] * scale) / 2, _TOP
    return (places - places.min(axis=0)) * scale + corner, scale


def _draw_pairs(
    axes: Axes, places: Floats, pairs: pl.DataFrame, strength: str, positive: str, boldness: float
) -> None:
    values = pairs[strength].fill_null(0).to_numpy()
    widths = 0.35 + 0.75 * np.abs(values) / (np.abs(values).max(initial=0) or 1)
    alpha = min(0.9, 0.4 + 200 / len(pairs))
    segments, direct = places[ends(pairs)], pairs["direct"].to_numpy()
    for chosen, colour, style, share in (
        (direct & (values >= 0), positive, "-", 1),
        (direct & (values < 0), NEGATIVE, "-", 1),
        (~direct, INDIRECT, (0, (3, 1.5)), 0.8 if len(pairs) < 150 else 0.5),
    ):
        # A few classes of width, each one broken line, are many times quicker than a line a pair.
        steps = np.round(widths * share, 1) * boldness
        for step in np.unique(steps[chosen]):
            group = segments[chosen & (steps == step)]
            x, y = np.pad(group, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2).T
            axes.add_artist(Line2D(x, y, lw=step, ls=style, color=colour, alpha=alpha))


def _draw_arrowheads(
    axes: Axes, places: Floats, diameters: Floats, pairs: pl.DataFrame, zoom: float
) -> None:
    source, target = (places @ [1, 1j])[ends(pairs)].T
    backwards = np.exp(1j * np.angle(source - target))
    tips = target + backwards * diameters[pairs["target"]] / 144
    heads = tips[:, None] + backwards[:, None] * np.array([1 + 0.4j, 0, 1 - 0.4j]) * zoom / 20
    lines = list(np.stack([heads.real, heads.imag], axis=-1))
    axes.add_collection(LineCollection(lines, colors=MUTED, linewidths=0.6 * zoom), autolim=False)


def _draw_labels(axes: Axes, picture: Picture, places: Floats, diameters: Floats) -> None:
    """Name every node of a small network, or the hubs of a large one, where a label finds room."""
    crowded = len(places) > _MOST_LABELS
    order = np.argsort(-picture.degrees, kind="stable")
    named = _scattered(order, places) if crowded else order
    if crowded:
        x, y = places[named].T
        axes.scatter(x, y, (72 * diameters[named]) ** 2, "none", ec=INK, lw=0.6, zorder=3)
    dots = [Bbox([places[i] - diameters[i] / 2, places[i] + diameters[i] / 2]) for i in named]
    taken = list(dots)
    backing = {"fc": "w", "alpha": 0.8, "lw": 0, "boxstyle": "round,pad=0.08"}
    names, sides = picture.nodes["node"].gather(named), picture.clear_sides[named]
    for name, side, dot in zip(names, sides, dots, strict=True):
        size = 7.5 if len(places) <= _MOST_IN_LARGE_TYPE else 6
        label = axes.text(0, 0, short(name, 24), size=size, ha="center", va="center", bbox=backing)
        width = label.get_window_extent().width / axes.figure.dpi
        for box in _places_around(dot, width + 0.03, size / 68, side):
            if box.x0 >= 0 and box.x1 <= axes.get_xlim()[1] and not box.count_overlaps(taken):
                label.set(position=box.corners().mean(axis=0), zorder=4)
                taken.append(box)
                break
        else:
            label.remove()


def _scattered(order: Integers, places: Floats) -> Integers:
    """Return the first few nodes that lie well apart."""
    chosen = [order[0]]
    for node in order[1 : len(order) // 3]:
        if np.linalg.norm(places[chosen] - places[node], axis=1).min() > 0.5:
            chosen.append(node)
    return np.array(chosen[:_LABELS_IN_A_CROWD])


def _places_around(dot: Bbox, width: float, height: float, side: float) -> Iterator[Bbox]:
    """Yield where a label could go around a node, beginning at the angle `side`."""
    (x, y), radius = dot.corners().mean(axis=0), dot.width / 2 + 0.01
    for angle in side + np.array([0, 1, -1, 2, -2, 3, -3, 4]) * np.pi / 4:
        across, down = round(np.cos(angle)), round(np.sin(angle))
        middle = x + across * (width / 2 if down else width / 2 + radius)
        level = y + down * (height / 2 + radius)
        yield Bbox.from_bounds(middle - width / 2, level - height / 2, width, height)


def _add_legend(figure: Figure, picture: Picture, colouring: Colouring, positive: str) -> None:
    signs = picture.pairs.filter("direct")["weight"]
    lines = [
        ("positive", positive, "-", (signs >= 0).any()),
        ("negative", NEGATIVE, "-", (signs < 0).any()),
        ("indirect", INDIRECT, "--", len(signs) < len(picture.pairs)),
    ]
    handles = [
        Line2D([], [], label=label, color=colour, ls=style)
        for label, colour, style, present in lines
        if present
    ]
    dots = [
        Line2D([], [], label=label, color=colour, ls="", marker="o", ms=4.5)
        for label, colour in colouring.legend
        if label
    ]
    for row, entries in enumerate(filter(None, (dots, handles))):
        place = (0.5, _LEGEND_ROW * row / figure.get_figheight())
        spacing = {"ncols": len(entries), "columnspacing": 1.1, "borderaxespad": 0.2}
        figure.legend(handles=entries, loc="lower center", bbox_to_anchor=place, **spacing)
