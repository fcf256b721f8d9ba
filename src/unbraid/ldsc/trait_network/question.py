"""What `rg` is asked of its estimates: the network, `given` traits and two `compared` ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.ldsc.pairs.library import LibraryEstimates
from unbraid.ldsc.trait_network.contrasts import differences_table, with_test_against_one
from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.inverse import LEAST_EIGENVALUE
from unbraid.ldsc.trait_network.network import network_tables
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.journal import listing
from unbraid.runtime.pool import Pool

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Question:
    """`given` and `compared` are among the `names`, which are in the order of the estimates."""

    names: list[str]
    given: list[str]
    compared: list[str]
    fdr: float

    def answer(
        self, estimates: GeneticCovariances, tables: Tables, pool: Pool
    ) -> tuple[Tables, dict[str, Any]]:
        """Return all tables, with the main one first, and the findings for the summary."""
        rg, first = with_test_against_one(tables["rg"]), {}
        if self.compared:
            columns = np.delete(np.arange(len(self.names)), self._rows)
            first["differences"] = self._differences(
                [self.names[column] for column in columns],
                estimates.rg[np.ix_(self._rows, columns)],
                estimates.rg_change(self._rows, columns),
            )
        if self.given:
            self._check_given(tables["h2"], estimates)
        network, findings = network_tables(
            tables["h2"], rg, estimates, given=self.given, fdr=self.fdr, pool=pool
        )
        return first | tables | network, findings

    def answer_for_library(self, found: LibraryEstimates, tables: Tables) -> Tables:
        first, library = {}, tables["h2"]["trait"][len(self.names) :].to_list()
        if self.compared:
            rg, delete = found.rg[self._rows], found.rg_delete[:, self._rows]
            first["differences"] = self._differences(library, rg, delete)
        return first | tables | {"rg": with_test_against_one(tables["rg"])}

    def _check_given(self, h2: pl.DataFrame, estimates: GeneticCovariances) -> None:
        if weak := [name for name in self.given if name in h2.filter("weak")["trait"]]:
            raise InputError(
                f"the h² of {listing(weak)} is too uncertain to condition on; "
                "use a larger GWAS or leave it out"
            )
        traits = np.flatnonzero(h2["trait"].is_in(self.given))
        rg, given = estimates.rg[np.ix_(traits, traits)], f"the given traits {listing(self.given)}"
        if np.isnan(rg).any():
            raise InputError(f"some of {given} share too few SNPs; drop one")
        if np.linalg.eigvalsh(rg)[0] < LEAST_EIGENVALUE:
            raise InputError(f"one of {given} is nearly determined by the others; drop it")

    def _differences(self, others: Sequence[str], rg: Floats, delete: Floats) -> pl.DataFrame:
        table = differences_table(others, rg, delete)
        if not table["p"].count():
            raise InputError(
                f"no trait has an rg with both {' and '.join(self.compared)}, so they cannot be "
                "compared; check their h² and the SNPs that they share"
            )
        return table

    @property
    def _rows(self) -> Integers:
        return np.array([self.names.index(name) for name in self.compared])
