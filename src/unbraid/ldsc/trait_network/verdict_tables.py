"""The verdicts on pairs of traits as tables, with names for numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.ldsc.trait_network.partial import z_score
from unbraid.ldsc.trait_network.selection import TraitNetwork
from unbraid.ldsc.trait_network.sets import NOBODY
from unbraid.ldsc.trait_network.verdicts import DIRECT, INDIRECT, UNDECIDED, VERDICTS, TraitVerdicts
from unbraid.network.edges import join_names, named_pairs
from unbraid.runtime.arrays import Floats, Integers
from unbraid.stats.fdr import benjamini_hochberg

NOT_TESTED = "not tested"

_FACTOR_COLUMNS = {
    **dict.fromkeys(["factor", "trait"], pl.String()),
    **dict.fromkeys(["loading", "loading_se", "chi2"], pl.Float64()),
    "df": pl.Int64(),
    "p": pl.Float64(),
    "may_be": pl.String(),
}


@dataclass(frozen=True)
class VerdictTables:
    """`names` are those of the network's traits."""

    network: TraitNetwork
    names: pl.Series
    verdicts: TraitVerdicts

    def by_verdict(self) -> dict[str, pl.DataFrame]:
        """Return the tables `edges`, `indirect` and `undecided`."""
        edges, indirect, undecided = (
            np.flatnonzero(self.verdicts.verdict == kind) for kind in (DIRECT, INDIRECT, UNDECIDED)
        )
        via = self._cells(self.verdicts.via[indirect]).alias("via")
        explained = self._pairs(indirect).drop("given").insert_column(2, via)
        return {
            "edges": _strongest_first(self._pairs(edges), "pcor"),
            "indirect": _strongest_first(explained, "rg"),
            "undecided": _strongest_first(self._pairs(undecided), "rg"),
        }

    def every_pair(self) -> pl.DataFrame:
        return _strongest_first(self._pairs(slice(None)), "pcor")

    def changes(self, change_se: Floats) -> pl.DataFrame:
        """Return every pair with the test of pcor - rg."""
        table = self._pairs(slice(None))
        # A pair whose ends are all that is given has nothing to change it.
        is_fixed = table["given"].is_null().to_numpy()
        change = np.where(is_fixed, 0, table["pcor"] - table["rg"])
        error = np.where(is_fixed, np.nan, change_se)
        p = self.network.estimates.p_values(z_score(change, error))
        table = table.with_columns(
            change=change, change_se=error, change_p=p, change_q=benjamini_hochberg(p)
        )
        return _strongest_first(table.fill_nan(None), "change")

    def factors(self) -> pl.DataFrame:
        """Return each factor's members, strongest first, with its fit on every row."""
        rows = [
            (
                name,
                self.names[int(factor.members[k])],
                loading,
                error,
                factor.chi2,
                fit.df,
                factor.p,
                join_names(self.names.gather(sorted(factor.may_be))) if factor.may_be else None,
            )
            for name, factor in zip(self._factor_names, self.verdicts.factors, strict=True)
            for fit in [factor.fit]
            for k, loading, error in sorted(
                zip(range(len(factor.members)), fit.loadings, fit.loading_se, strict=True),
                key=lambda member: -abs(member[1]),
            )
        ]
        return pl.DataFrame(rows, _FACTOR_COLUMNS, orient="row").fill_nan(None)

    def added_to(self, rg: pl.DataFrame, row_of: Integers) -> pl.DataFrame:
        """Add `verdict` and `via` to the table of all pairs, in which `row_of` finds a pair."""
        tests, via = self.verdicts.tests, self.verdicts.via
        rows, verdict = row_of[tests.first, tests.second], np.full(len(rg), len(VERDICTS))
        verdict[rows] = self.verdicts.verdict
        explained = np.flatnonzero(via[:, 0] != NOBODY)
        place = np.zeros(len(rg), np.intp)
        place[rows[explained]] = np.arange(len(explained)) + 1
        cells = pl.concat([pl.Series([None], dtype=pl.String), self._cells(via[explained])])
        return rg.with_columns(
            verdict=pl.Series([*VERDICTS, NOT_TESTED]).gather(verdict), via=cells.gather(place)
        )

    @cached_property
    def _factor_names(self) -> list[str]:
        stem = "factor"
        while self.names.str.contains(rf"^{stem}\d+$").any():
            stem += "_"
        return [f"{stem}{number + 1}" for number in range(len(self.verdicts.factors))]

    def _pairs(self, rows: Integers | slice) -> pl.DataFrame:
        tests = self.verdicts.tests.take(rows)
        return named_pairs(self.names, tests.first, tests.second).with_columns(
            pcor=tests.pcor,
            pcor_se=tests.pcor_se,
            rg=self.network.rg[tests.first, tests.second],
            p=self.verdicts.p[rows],
            q=self.verdicts.q[rows],
            given=self._cells(tests.given),
        )

    def _cells(self, sets: Integers) -> pl.Series:
        """Return each padded row of traits and factors as one cell, or null if it is empty."""
        names = [join_names([name]) for name in (*self.names, *self._factor_names)]
        cells = pl.Series([*names, None], dtype=pl.String)
        members = np.where(sets == NOBODY, len(names), sets).T[(sets != NOBODY).any(axis=0)]
        if not len(members):
            return pl.Series([None] * len(sets), dtype=pl.String)
        joined = pl.concat_str(map(cells.gather, members), separator=",", ignore_nulls=True)
        return pl.select(joined.replace("", None)).to_series()


def _strongest_first(table: pl.DataFrame, column: str) -> pl.DataFrame:
    return table.sort(-pl.col(column).abs(), "source", "target")
