"""The figures of LD score regression."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from unbraid.report.figures.style import small_multiples
from unbraid.report.palette import INK, MUTED, POSITIVE


def draw_ld_bins(bins: pl.DataFrame, h2: pl.DataFrame) -> Figure:
    """Draw mean χ² by LD score, with the fitted line, for each trait of `h2`."""
    figure, panels = small_multiples(h2["trait"].to_list(), "LD score", "Mean χ²")
    for axes, fit in zip(panels, h2.iter_rows(named=True), strict=True):
        own = bins.filter(pl.col("trait") == fit["trait"]).sort("ld_score")
        axes.axhline(1, color=MUTED, lw=0.6, ls=":")
        axes.plot([0, *own["ld_score"]], [fit["intercept"], *own["fitted"]], color=INK, lw=1)
        axes.plot(own["ld_score"], own["chi2"], "o", color=POSITIVE, ms=3.6, mec="w", mew=0.3)
        numbers = f"h² = {fit['h2']:.3f}\nintercept = {fit['intercept']:.3f}".replace("-", "−")
        axes.text(0.04, 0.97, numbers, transform=axes.transAxes, va="top", linespacing=1.4)
        bottom, top = axes.get_ylim()
        axes.set(xlim=(0, None), ylim=(bottom, top + 0.12 * (top - bottom)))
    return figure


def draw_qq(quantiles: pl.DataFrame, traits: Sequence[str]) -> Figure:
    """Draw the observed p-values of each trait against those of no association."""
    figure, panels = small_multiples(list(traits), "Expected −log₁₀ p", "Observed −log₁₀ p")
    for axes, trait in zip(panels, traits, strict=True):
        own = quantiles.filter(pl.col("trait") == trait)
        diagonal = [0, np.max(own["expected"].to_numpy(), initial=1)]
        axes.plot(diagonal, diagonal, color=MUTED, lw=0.8, ls="--")
        axes.plot(own["expected"], own["observed"], "o", color=POSITIVE, ms=2.8, mew=0)
        axes.set(xlim=(0, None), ylim=(0, None))
    return figure
