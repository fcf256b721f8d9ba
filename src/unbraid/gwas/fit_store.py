"""Keep each stored trait's own fit, and a run's pairs, for the next run."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.io.cache import Entry, cached
from unbraid.ldsc.loci import Loci
from unbraid.ldsc.own_fit import OwnFit
from unbraid.ldsc.pairs.all_pairs import PairEstimates
from unbraid.ldsc.regression import Fit, Model
from unbraid.runtime.pool import SharedArray

_METHOD_VERSION = 10
"""Raise it with any change to the estimators."""


def stored_fit(
    trait: Path | None, settings: object, fit: Callable[[], OwnFit], cache: Path
) -> tuple[OwnFit, Path | None]:
    """Return what `fit` gives for the stored `trait` under `settings`, and where that is kept."""
    if trait is None:
        return fit(), None
    key = "fit", _METHOD_VERSION, trait.name, settings
    entry = cached("fits", [], key, lambda: _fit_entry(fit()), cache)
    parts: dict[str, dict[str, Any]] = {}
    for name, value in _values(entry).items():
        owner, _, field = name.rpartition(".")
        parts.setdefault(owner, {})[field] = value
    own = OwnFit(
        fit=Fit(**parts["fit"], weighted_by=Model(**parts["weights"])),
        loci=Loci(**parts["loci"]),
        ld_bins=pl.DataFrame(parts["ld_bins"]),
        qq=pl.DataFrame(parts["qq"]),
        **parts[""],
    )
    return own, entry.path


def stored_pairs(
    fits: Sequence[Path | None],
    settings: object,
    estimate: Callable[[], PairEstimates],
    cache: Path,
) -> PairEstimates:
    """Return what `estimate` gives for the stored `fits` under `settings`."""
    if not all(fits):
        return estimate()

    def build() -> Entry:
        found = estimate()
        return _entry({**_fields(found), "covariance_delete": found.covariance_delete.get()})

    key = "pairs", [path.name for path in fits if path], settings
    values = _values(cached("fits", [], key, build, cache))
    return PairEstimates(covariance_delete=SharedArray(values.pop("covariance_delete")), **values)


def _fit_entry(own: OwnFit) -> Entry:
    values, fit = _fields(own), _fields(own.fit)
    parts = {name: values.pop(name).to_dict() for name in ("ld_bins", "qq")}
    parts |= {"fit": fit, "weights": _fields(fit.pop("weighted_by")), "loci": _fields(own.loci)}
    del values["fit"], values["loci"]
    for owner, part in parts.items():
        values |= {f"{owner}.{name}": value for name, value in part.items()}
    return _entry(values)


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _entry(values: dict[str, Any]) -> Entry:
    arrays = {name: np.asarray(value) for name, value in values.items() if np.ndim(value)}
    return Entry(arrays, {name: value for name, value in values.items() if name not in arrays})


def _values(entry: Entry) -> dict[str, Any]:
    """Copy the arrays, since a map holds its file open."""
    return {**entry.facts, **{name: array.copy() for name, array in entry.arrays.items()}}
