"""Figures that show how a network's edges came about."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unbraid.report.figures.style import legend_above, single_panel
from unbraid.report.network_view import NetworkView
from unbraid.report.palette import FAINT, INDIRECT, INK, MUTED, NEGATIVE, PALE, POSITIVE
from unbraid.runtime.arrays import Floats

MOST_POINTS = 20_000

_VERDICTS = {"direct": POSITIVE, "weakened": PALE, "indirect": INDIRECT, "demoted": INDIRECT}


def draw_strengths(network: NetworkView, observed: str, direct: str) -> Figure:
    """Draw each pair's observed strength against its direct one."""
    figure, axes = single_panel(observed, direct)
    total = min(len(network.direct) + len(network.indirect), MOST_POINTS)
    size = float(np.clip(400 / np.sqrt(total), 3, 22))
    for zero_line in (axes.axhline, axes.axvline):
        zero_line(0, color=FAINT, lw=0.6, zorder=0)
    for pairs, label, colour, marker in (
        (network.direct, "direct", POSITIVE, "o"),
        (network.indirect, "indirect", INDIRECT, "^"),
    ):
        if len(pairs):
            x, y = pairs.gather_every(-(-len(pairs) // MOST_POINTS)).select("observed", "weight")
            style = {"marker": marker, "ms": np.sqrt(size), "mew": 0, "alpha": 0.6}
            axes.plot(x, y, ls="", color=colour, label=label, rasterized=total > 1_000, **style)
    axes.locator_params(nbins=6)
    legend_above(axes, markerscale=np.sqrt(22 / size))
    return figure


def draw_null_fit(histogram: pl.DataFrame, quantity: str) -> Figure:
    """Draw the counts of pairs by a test's statistic, with what chance alone would give."""
    figure, axes = single_panel(quantity, "Pairs")
    edges = np.append(histogram["low"], histogram["high"][-1])
    axes.stairs(histogram["count"], edges, fill=True, color=POSITIVE, alpha=0.45, label="observed")
    middles = (edges[:-1] + edges[1:]) / 2
    axes.plot(middles, histogram["expected"], color=INK, label="expected by chance")
    tallest = max(histogram.select("count", "expected").to_numpy().max(), 1)
    if tallest > 20 * histogram["expected"].to_numpy().min():
        # A linear axis would hide the low bars, which are the ones to compare with the line.
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        axes.set_ylim(0, 2 * tallest)
    axes.locator_params(axis="x", nbins=5)
    axes.yaxis.set_major_formatter("{x:,.7g}")
    legend_above(axes)
    return figure


def draw_histogram(values: pl.Series, quantity: str) -> Figure:
    """Draw how many pairs have each weight."""
    figure, axes = single_panel(quantity, "Pairs")
    counts, edges = np.histogram(values.to_numpy(), _bins(values))
    axes.stairs(counts, edges, fill=True, color=POSITIVE, alpha=0.7)
    axes.locator_params(axis="x", nbins=5)
    _count_pairs(axes)
    return figure


def draw_verdicts(ranking: pl.DataFrame) -> Figure:
    """Draw a stacked histogram of the observed weights of the assessed pairs, by `status`."""
    figure, axes = single_panel("Observed weight, without its sign", "Pairs")
    assessed = ranking.select("status", pl.col("observed").abs()).filter(
        pl.col("status").is_in(list(_VERDICTS))
    )
    edges = _bins(assessed["observed"])
    below = np.zeros(len(edges) - 1)
    for status, colour in _VERDICTS.items():
        counts, _ = np.histogram(assessed.filter(status=status)["observed"].to_numpy(), edges)
        if counts.any():
            # Weakened pairs are direct too, so the others need another name.
            label = (
                "unchanged"
                if status == "direct" and (assessed["status"] == "weakened").any()
                else status
            )
            axes.stairs(below + counts, edges, baseline=below, fill=True, color=colour, label=label)
            below = below + counts
    _count_pairs(axes)
    legend_above(axes)
    return figure


def _bins(values: pl.Series) -> Floats:
    return np.histogram_bin_edges(values.to_numpy(), int(np.clip(np.sqrt(len(values)), 5, 50)))


def _count_pairs(axes: Axes) -> None:
    axes.locator_params(axis="y", integer=True)
    axes.yaxis.set_major_formatter("{x:,.0f}")


def draw_cutoff_scan(scan: pl.DataFrame, chosen: float) -> Figure:
    """Draw the eigenvalues' spacing ratio at each cut-off that random matrix theory tried."""
    figure, axes = single_panel("Cut-off", "Mean ratio of eigenvalue spacings")
    # The curve falls from left to right, which leaves these two corners free.
    across = axes.get_yaxis_transform()
    for level, label, x, side in ((0.386, "modules", 0.02, "left"), (0.53, "noise", 1, "right")):
        axes.axhline(level, color=FAINT, lw=0.8)
        axes.text(x, level - 0.003, label, ha=side, va="top", transform=across, color=MUTED, size=7)
    axes.plot(scan["cutoff"], scan["ratio"], "o-", color=POSITIVE, ms=3)
    axes.axvline(chosen, color=NEGATIVE, ls="--", lw=0.8, label=f"chosen: {chosen:g}")
    axes.margins(y=0.1)
    legend_above(axes)
    return figure
