"""Turning a node attribute into colours and their legend."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.report.palette import CATEGORIES, FAINT, SEQUENTIAL


@dataclass(frozen=True)
class Colouring:
    """`legend` has a label and a colour for each entry, and `entries` an entry for each node."""

    legend: list[tuple[str, str]]
    entries: list[int]

    @property
    def colours(self) -> list[str]:
        return [self.legend[entry][1] for entry in self.entries]


def by_module(nodes: pl.DataFrame) -> Colouring:
    """Colour the largest modules. A node without edges belongs to none."""
    modules = nodes.select(pl.when(pl.col("degree") > 0).then("module")).to_series()
    return _by_category(modules, "module {}")


def by_attribute(values: pl.Series) -> Colouring:
    """Colour the commonest values, or ranges of them if they are numbers of many sizes."""
    if values.dtype.is_numeric() and values.n_unique() > len(SEQUENTIAL):
        return _by_range(values.cast(pl.Float64))
    return _by_category(values, "{}")


def _by_category(values: pl.Series, label: str) -> Colouring:
    counts = Counter(values.drop_nulls().sort())
    common = sorted(value for value, _ in counts.most_common(len(CATEGORIES)))
    entries = [common.index(value) if value in common else len(common) for value in values]
    legend = list(zip(map(label.format, common), CATEGORIES, strict=False))
    return _with_rest(legend, entries, "other")


def _by_range(values: pl.Series) -> Colouring:
    numbers = values.to_numpy()
    known = np.isfinite(numbers)
    shares = np.linspace(0, 1, len(SEQUENTIAL) + 1)
    cuts = np.unique(np.quantile(numbers[known], shares[1:-1], method="lower"))
    entries = np.where(known, np.searchsorted(cuts, numbers), len(cuts) + 1)
    labels = [f"≤ {cut:.3g}" for cut in cuts] + [f"> {cuts[-1]:.3g}"]
    steps = np.linspace(0, len(SEQUENTIAL) - 1, len(labels)).round().astype(int)
    legend = [(label, SEQUENTIAL[step]) for label, step in zip(labels, steps, strict=True)]
    return _with_rest(legend, entries.tolist(), "missing")


def _with_rest(legend: list[tuple[str, str]], entries: list[int], label: str) -> Colouring:
    return Colouring([*legend, (label, FAINT)] if len(legend) in entries else legend, entries)
