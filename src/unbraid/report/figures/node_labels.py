"""Finding room for the labels of a network's nodes. All lengths are in inches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from unbraid.report.labels import wrapped_labels
from unbraid.report.palette import INK, MUTED
from unbraid.report.picture import Picture
from unbraid.runtime.arrays import Floats, Integers

MOST_LABELS = 60

_MOST_IN_LARGE_TYPE = 15
_HUBS, _LABELS_IF_DENSE = 10, 16
_LETTERS, _LINES = 26, 3
# A label that finds no room beside its node moves out by these steps, and gets a line to it.
_STEPS, _STEP = 4, 0.14
_EDGES_HEEDED = 1_000


@dataclass(frozen=True)
class NodeLabels:
    """`placed` has a node, its text, the text's box, and whether that lies away from the node.

    A node whose label found no room has a number, and `key` has its label.
    """

    placed: list[tuple[int, str, Bbox, bool]]
    key: list[str]
    points: float


def place_labels(
    picture: Picture, names: Sequence[str], places: Floats, diameters: Floats, panel: Bbox
) -> NodeLabels:
    """Name every node of a small network, or the hubs of a large one."""
    order = np.argsort(-picture.degrees, kind="stable")
    named = order if len(places) <= MOST_LABELS else _hubs(order, places)
    points = 7 if len(places) <= _MOST_IN_LARGE_TYPE else 6
    texts = wrapped_labels((names[node] for node in named), _LETTERS, _LINES)
    dots = [Bbox([places[i] - diameters[i] / 2, places[i] + diameters[i] / 2]) for i in named]
    sides = picture.clear_sides[named]

    # A label is best put where it hides the fewest nodes, and the least of the edges.
    start, end = places[picture.main_pairs[:_EDGES_HEEDED]].transpose(1, 0, 2)
    marks = np.concatenate(
        [places, places, *(start + t * (end - start) for t in (0.25, 0.5, 0.75))]
    )

    def attempt(texts: list[str]) -> list[tuple[int, str, Bbox, bool]]:
        # The square inside each dot, so that a label can come up to it from a corner.
        taken, placed = np.array([dot.expanded(0.7, 0.7).extents for dot in dots]), []
        for node, text, dot, side in zip(named, texts, dots, sides, strict=True):
            boxes, steps = _places_around(dot, *_size(text, points), side)
            is_inside = (boxes[:, :2] >= panel.min).all(1) & (boxes[:, 2:] <= panel.max).all(1)
            free = np.flatnonzero(is_inside & ~_overlaps(boxes, taken).any(1))
            if len(free):
                hidden = _overlaps(boxes[free], np.tile(marks, 2)).sum(1)
                best = free[np.argmin(np.sqrt(hidden) + 1.5 * steps[free])]
                taken = np.vstack([taken, boxes[best]])
                placed.append((int(node), text, Bbox(boxes[best].reshape(2, 2)), steps[best] > 0))
        return placed

    placed = attempt(texts)
    # Words that would bury the network make way for numbers, which a key explains.
    covered = sum(box.width * box.height for _, _, box, _ in placed) / panel.width / panel.height
    if len(placed) == len(named) and covered < (0.25 if len(named) == len(places) else 0.08):
        return NodeLabels(placed, [], points)
    numbers = [str(number + 1) for number in range(len(named))]
    return NodeLabels(attempt(numbers), [names[node] for node in named], points)


def draw_labels(axes: Axes, labels: NodeLabels, places: Floats) -> None:
    backing = {"fc": "w", "alpha": 0.8, "lw": 0, "boxstyle": "round,pad=0.08"}
    centred: dict[str, Any] = {"ha": "center", "va": "center", "linespacing": 1.05}
    for node, text, box, is_away in labels.placed:
        x, y = box.corners().mean(axis=0)
        axes.text(x, y, text, size=labels.points, color=INK, bbox=backing, zorder=5, **centred)
        if is_away:
            nearest = places[node].clip(box.min, box.max)
            axes.plot(*np.transpose([places[node], nearest]), color=MUTED, lw=0.35, zorder=4)


def text_width(text: str, points: float) -> float:
    font = FontProperties(size=points)
    lines = text.split("\n")
    return (
        float(max(text_to_path.get_text_width_height_descent(t, font, False)[0] for t in lines))
        / 72
    )


def _size(text: str, points: float) -> tuple[float, float]:
    return text_width(text, points) + 0.03, (text.count("\n") + 1) * points / 64


def _hubs(order: Integers, places: Floats) -> Integers:
    """Return the best connected nodes, and a few of the next that lie well apart from them."""
    chosen = list(order[:_HUBS])
    for node in order[_HUBS : len(order) // 3]:
        if np.linalg.norm(places[chosen] - places[node], axis=1).min() > 0.7:
            chosen.append(node)
    return np.array(chosen[:_LABELS_IF_DENSE])


def _places_around(dot: Bbox, width: float, height: float, side: float) -> tuple[Floats, Integers]:
    """Return the extents that a label could have, from the angle `side` on, and their steps out."""
    steps = np.repeat(np.arange(_STEPS), 8)
    angles = side + np.tile([0, 1, -1, 2, -2, 3, -3, 4], _STEPS) * np.pi / 4
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    radii, half = dot.width / 2 + 0.01 + _STEP * steps[:, None], np.array([width, height]) / 2
    middles = dot.corners().mean(axis=0) + directions * radii + directions.round() * half
    return np.hstack([middles - half, middles + half]), steps


def _overlaps(boxes: Floats, others: Floats) -> NDArray[np.bool_]:
    low, high = boxes[:, None, :2], boxes[:, None, 2:]
    return np.asarray(((low < others[:, 2:]) & (others[:, :2] < high)).all(axis=2))
