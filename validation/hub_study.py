"""Reproduce the published study of 80 genes driven by hubs, and draw its two figures.

Usage: python -m validation.hub_study [--seed N] [--draws 200] [--figures docs/images]
It fails if a published value lies outside the central 99% of the fresh draws.
"""

import argparse
import secrets
import sys
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.pcor.shrinkage import estimate
from unbraid.report.figures.style import house_style, single_panel
from unbraid.report.palette import FAINT, INDIRECT, POSITIVE
from unbraid.simulate.graphs import hub

N_GENES = 80
SAMPLE_SIZES = (40, 100, 400, 1600)
PUBLISHED = {
    "shrinkage": dict(zip(SAMPLE_SIZES, (0.79, 0.69, 0.34, 0.10), strict=True)),
    "AUPR, correlation": dict(zip(SAMPLE_SIZES, (0.526, 0.809, 0.898, 0.884), strict=True)),
    "AUPR, partial correlation": dict(zip(SAMPLE_SIZES, (0.434, 0.790, 0.952, 1.0), strict=True)),
    "direct pairs, correlation": {400: 0.395},
    "direct pairs, partial correlation": {400: 0.176},
    "indirect pairs, correlation": {400: 0.211},
    "indirect pairs, partial correlation": {400: 0.044},
}
MEASURES = ("correlation", "partial correlation")


def draw_pairs(n_samples: int, rng: np.random.Generator) -> tuple[float, pl.DataFrame]:
    """Return the shrinkage and every pair's sizes and kind, for a new graph and new samples."""
    graph = hub(N_GENES, rng)
    fitted = estimate(graph.sample(n_samples, rng))
    first, second = np.triu_indices(N_GENES, 1)
    share_a_hub = (first // 10 == second // 10) & (second % 10 <= 6)
    is_direct = graph.precision[first, second] != 0
    return fitted.shrinkage, pl.DataFrame(
        {
            "correlation": np.abs(fitted.cor_of(first, second)),
            "partial correlation": np.abs(fitted.pcor_of(first, second)),
            "kind": np.select([is_direct, share_a_hub], ["direct", "indirect"], "other"),
        }
    )


def average_precision(pairs: pl.DataFrame, measure: str) -> float:
    """Return the study's AUPR: the mean, over the true edges, of the precision at their rank."""
    ranks = np.flatnonzero(pairs.sort(measure, descending=True)["kind"] == "direct") + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def one_draw(n_samples: int, rng: np.random.Generator) -> dict[str, float]:
    shrinkage, pairs = draw_pairs(n_samples, rng)
    found = {"n": n_samples, "shrinkage": shrinkage}
    for measure in MEASURES:
        found[f"AUPR, {measure}"] = average_precision(pairs, measure)
        for kind in ("direct", "indirect"):
            found[f"{kind} pairs, {measure}"] = pairs.filter(kind=kind)[measure].mean()
    return found


def report(draws: pl.DataFrame) -> bool:
    """Print the table, and say whether every published value is a plausible draw."""
    print("| Quantity | Samples | Published | Median | 95% of draws |\n|---|--:|--:|--:|--:|")
    plausible = True
    for quantity, by_size in PUBLISHED.items():
        for n_samples, published in by_size.items():
            shares = (0.005, 0.025, 0.5, 0.975, 0.995)
            least, low, median, high, most = np.quantile(
                draws.filter(n=n_samples)[quantity], shares
            )
            # Shrinkage was published to two decimals, and the rest to three.
            rounding = 0.005 if quantity == "shrinkage" else 0.0005
            inside = least - rounding <= published <= most + rounding
            plausible &= inside
            cells = f"{published:g} | {median:.3f} | {low:.3f} to {high:.3f}"
            print(f"| {quantity} | {n_samples:,} | {cells}{'' if inside else ' (outside)'} |")
    return plausible


def plot_aupr(draws: pl.DataFrame, path: Path) -> None:
    figure, axes = single_panel("Samples", "AUPR")
    for measure, colour in zip(MEASURES, (INDIRECT, POSITIVE), strict=True):
        name = f"AUPR, {measure}"
        spread = [np.quantile(draws.filter(n=n)[name], (0.025, 0.5, 0.975)) for n in SAMPLE_SIZES]
        low, median, high = np.transpose(spread)
        axes.fill_between(SAMPLE_SIZES, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(SAMPLE_SIZES, median, color=colour, label=measure.capitalize())
        axes.plot(SAMPLE_SIZES, list(PUBLISHED[name].values()), "o", color=colour, markersize=4)
    axes.plot([], [], "o", color="black", markersize=4, label="Published")
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.set_xticks(SAMPLE_SIZES, [f"{n:,}" for n in SAMPLE_SIZES])
    axes.minorticks_off()
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=170)


def plot_pairs(pairs: pl.DataFrame, path: Path) -> None:
    figure, axes = single_panel("|Correlation|", "|Partial correlation|")
    for kind, label, colour, marker, size in (
        ("other", "Other pairs", FAINT, "o", 2),
        ("indirect", "Indirect: leaves of one hub", INDIRECT, "^", 9),
        ("direct", "Direct", POSITIVE, "o", 9),
    ):
        x, y = pairs.filter(kind=kind).select(MEASURES)
        axes.scatter(x, y, size, colour, marker=marker, linewidths=0, label=label)
    axes.legend(loc="upper left", reverse=True)
    figure.savefig(path, dpi=170)


def main() -> None:
    parser = argparse.ArgumentParser("python -m validation.hub_study", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--figures", type=Path, help="the folder to draw into")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    draws = pl.DataFrame(one_draw(n, rng) for n in SAMPLE_SIZES for _ in range(options.draws))
    print(f"Seed {options.seed}\n")
    plausible = report(draws)
    if options.figures:
        with house_style():
            plot_aupr(draws, options.figures / "hub-aupr.png")
            plot_pairs(draw_pairs(400, rng)[1], options.figures / "hub-pairs.png")
    sys.exit(0 if plausible else 1)


if __name__ == "__main__":
    main()
