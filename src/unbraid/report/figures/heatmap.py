"""All genetic correlations, with similar traits side by side."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from unbraid.report.figures.style import new_figure
from unbraid.report.palette import DIVERGING, INK, UNDEFINED
from unbraid.report.wording import short
from unbraid.runtime.arrays import Floats, Integers

MOST_WITH_NUMBERS = 12
MOST_NAMED = 60

_COLOURS = LinearSegmentedColormap.from_list("rg", DIVERGING).with_extremes(bad=UNDEFINED)


@dataclass(frozen=True)
class Heatmap:
    """`rg` is NaN where undefined, and `direct` has a row and a column for each direct pair."""

    names: list[str]
    rg: Floats
    direct: Integers


def clustered(traits: pl.Series, pairs: pl.DataFrame, edges: pl.DataFrame) -> Heatmap:
    """Arrange `traits` by average linkage on 1 - rg."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    def numbered(table: pl.DataFrame, *ends: str) -> pl.DataFrame:
        numbers = pl.col(ends).cast(pl.Enum(traits), strict=False).to_physical()
        return table.select(numbers, "rg").drop_nulls(ends)

    rg = np.full((len(traits), len(traits)), np.nan)
    first, second, values = numbered(pairs, "trait1", "trait2")
    rg[first, second] = rg[second, first] = values.to_numpy()
    distances = 1 - np.clip(np.nan_to_num(rg[np.triu_indices(len(rg), 1)]), -1, 1)
    order = leaves_list(linkage(distances, "average", optimal_ordering=len(rg) <= 200))
    np.fill_diagonal(rg, 1)
    direct = np.argsort(order)[numbered(edges, "source", "target").drop("rg").to_numpy()]
    return Heatmap(traits.gather(order).to_list(), rg[np.ix_(order, order)], direct)


def draw_heatmap(heatmap: Heatmap) -> Figure:
    """Draw the matrix, with as many names, numbers and marks as its size leaves room for."""
    size = len(heatmap.names)
    side = min(0.4 * size + 0.7, 5.2)
    named = range(0, size, -(-size // MOST_NAMED))
    labels = [short(heatmap.names[index], 28) for index in named]
    font = min(8, 0.85 * 72 * side / len(labels))
    room = max(map(len, labels)) * font / 72 * 0.55
    figure = new_figure(side + room + 1.0, side + room + 0.25, layout="compressed")
    axes = figure.add_subplot()
    exact = "none" if size > MOST_NAMED else "nearest"
    image = axes.imshow(heatmap.rg, cmap=_COLOURS, vmin=-1, vmax=1, interpolation=exact)
    axes.set_xticks(named, labels, rotation=90)
    axes.set_yticks(named, labels)
    axes.tick_params(labelsize=font, length=0 if size <= MOST_NAMED else 2, width=0.4)
    axes.spines[:].set_visible(False)
    if size <= MOST_NAMED:
        _mark_cells(axes, heatmap, 72 * side / size)
    bar = figure.colorbar(image, shrink=min(1, 2.2 / side), aspect=18, ticks=[-1, -0.5, 0, 0.5, 1])
    bar.set_label("Genetic correlation")
    bar.ax.spines[:].set_visible(False)
    return figure


def _mark_cells(axes: Axes, heatmap: Heatmap, cell_points: float) -> None:
    size = len(heatmap.names)
    borders, ends = np.arange(size + 1) - 0.5, (-0.5, size - 0.5)
    axes.hlines(borders, *ends, "w", lw=cell_points / 25)
    axes.vlines(borders, *ends, "w", lw=cell_points / 25)
    ink = np.where(np.abs(heatmap.rg) > 0.62, "w", INK)
    rows, columns = np.concatenate([heatmap.direct, heatmap.direct[:, ::-1]]).T
    if size > MOST_WITH_NUMBERS:
        axes.scatter(columns, rows, (cell_points / 3) ** 2, ink[rows, columns].tolist(), lw=0)
        return
    axes.scatter(columns, rows, (0.86 * cell_points) ** 2, "none", marker="s", ec=INK, lw=1.1)
    for (row, column), rg in np.ndenumerate(heatmap.rg):
        if row != column:
            text = "–" if np.isnan(rg) else f"{rg:z.2f}".replace("-", "−")
            axes.text(column, row, text, color=ink[row, column], ha="center", va="center")


def close_up_data(heatmap: Heatmap) -> dict[str, Any]:
    """Return the matrix as the page's close-up reads it, at one byte for each cell."""
    missing = 255
    codes = np.nan_to_num(np.clip(100 * (heatmap.rg + 1), 0, missing - 1).round(), nan=missing)
    colours = _COLOURS(np.append(np.arange(missing) / 200, np.nan), bytes=True)
    return {
        "names": [short(name, 200) for name in heatmap.names],
        "cells": base64.b64encode(codes.astype(np.uint8).tobytes()).decode(),
        "colours": np.asarray(colours).tolist(),
        "missing": missing,
    }
