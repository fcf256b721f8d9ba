"""A network of partial correlations from a table of samples by variables."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.edge_tests import run_neighbourhood_test, why_few_edges
from unbraid.api.nodes import join_nodes
from unbraid.api.results import Network
from unbraid.api.run import start_run
from unbraid.api.samples import Samples, load_samples
from unbraid.api.shrink import check_estimate_options, estimate_table, sample_weights
from unbraid.errors import InputError
from unbraid.network.edges import join_names, named_pairs
from unbraid.pcor.genenet import GeneNetTest, direction_columns, genenet_test
from unbraid.pcor.indirect import explain_correlations
from unbraid.pcor.neighbourhood import NeighbourhoodTest
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.runtime import journal
from unbraid.runtime.arrays import Integers
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.tiles import Pairs, count_pairs, joined, strongest_pairs

TESTS = ("neighbourhood", "genenet")
DEFAULT_FDR = 0.05
N_CANDIDATES = 200
_BYTES_PER_ROW = 200


def partial_correlation(
    data: Any,
    *,
    fdr: float | None = None,
    top: int | None = None,
    all_pairs: bool = False,
    test: str = "neighbourhood",
    local_fdr: float | None = None,
    directions: bool = False,
    shrinkage: float | str | None = None,
    weights: Any = None,
    time: Any = None,
    nodes: Any = None,
    threads: int | None = None,
    scheduler: Any = None,
    **table_options: Any,
) -> Network:
    """Find the pairs of variables that are correlated given all the others.

    Parameters
    ----------
    data
        Samples by variables: a path, an array, a pandas or polars frame, or an AnnData.
    fdr, top, all_pairs
        List the edges that pass this false discovery rate (by default 0.05), or the `top` pairs by
        absolute partial correlation, or all pairs.
    test
        "neighbourhood", which holds its rate for direct links, or "genenet", the empirical null.
    local_fdr
        With `test="genenet"`, list the edges below this local rate. GeneNet's default is 0.2.
    directions
        Add GeneNet's directions, which compare the two variables' partial variances.
    shrinkage
        λ, from 0 to 1, or "cv" for cross-validation. By default it is estimated analytically.
    weights, time
        A weight or a time for each sample: a path or a table matched by name, or numbers in order.
    nodes
        A table of attributes to join to the nodes.
    threads, scheduler
        The most threads to use, by default all cores; or a Dask client or its address.
    **table_options
        How to read and prepare the table; see `unbraid.TableOptions`.

    Returns
    -------
    Network
        `edges` (`source`, `target`, `pcor`, `cor`, `p`, `q`; strongest first), `candidates` (the
        best pairs left out), `indirect`, `variables` and `diagnostics`.

    Examples
    --------
    >>> import numpy as np, polars as pl, unbraid
    >>> chain = np.random.default_rng(1).standard_normal((200, 3)).cumsum(axis=1)
    >>> network = unbraid.partial_correlation(pl.DataFrame(chain, schema=["a", "b", "c"]))
    >>> network.edges.select("source", "target").rows()
    [('b', 'c'), ('a', 'b')]
    >>> network.indirect.select("source", "target", "via").rows()
    [('a', 'c', 'b')]
    """
    choice = {"fdr": fdr, "local_fdr": local_fdr, "top": top, "all_pairs": all_pairs, "test": test}
    options = {"shrinkage": shrinkage, "weights": weights, "time": time, "nodes": nodes}
    options |= {**choice, "directions": directions, **table_options}
    with start_run("pcor", options, threads, scheduler) as run:
        selection, level = _checked_selection(fdr, local_fdr, top, all_pairs, test)
        check_estimate_options(shrinkage, weights, time)
        table = load_samples(data, run, table_options, weights=weights, time=time)
        variables = join_nodes(run, table.variables, nodes)
        n_pairs = count_pairs(len(variables))
        count = n_pairs if all_pairs else min(top or 0, n_pairs)
        require_memory(
            _BYTES_PER_ROW * count, f"listing {count:,} pairs", "ask for fewer with --top"
        )
        estimate = estimate_table(table, shrinkage)
        tested, withheld = _run_test(test, table, estimate, level, selection, run.pool)
        lister = _Lister(table, estimate, tested, withheld, run.pool)
        passing = lister.pairs(*tested.passing(0 if withheld else level))
        listed = lister.strongest(count) if count else passing
        why_few = withheld or (None if count else _why_few(lister, len(passing.value), level))
        if why_few:
            journal.warn(f"{table.source}: {why_few}")
        candidates = lister.candidates(listed, level, by_strength=bool(count or why_few))
        tables = {
            "edges": lister.rows(listed, directions),
            "candidates": lister.rows(candidates),
            "indirect": lister.indirect(passing if all_pairs else joined([passing, listed])),
            "variables": _with_variances(variables, estimate),
            "diagnostics": tested.diagnostics,
        }
        summary = run.summary(
            **table.findings,
            shrinkage=estimate.shrinkage,
            variance_shrinkage=estimate.variance_shrinkage,
            test=test,
            selection=selection,
            fdr=level,
            n_pairs=n_pairs,
            n_edges=len(listed.value),
            n_significant=len(passing.value),
            **tested.findings,
            withheld=withheld,
            why_few=why_few,
            diagnostics="pcor" if test == "genenet" else "p",
            network={"weight": "pcor", "observed": "cor", "directed": False},
        )
    return Network(tables, summary)


def _checked_selection(
    fdr: float | None, local_fdr: float | None, top: int | None, all_pairs: bool, test: str
) -> tuple[str, float]:
    """Return what decides the edges, and the rate below which a pair passes."""
    if test not in TESTS:
        raise InputError(f"--test (test={test!r}) must be one of {', '.join(TESTS)}")
    given = {"fdr": fdr, "local_fdr": local_fdr, "top": top, "all": all_pairs or None}
    chosen = [name for name, value in given.items() if value is not None]
    if len(chosen) > 1:
        raise InputError("give only one of --fdr, --local-fdr, --top and --all")
    if top is not None and not (isinstance(top, Integral) and top >= 1):
        raise InputError(f"--top (top={top!r}) must be a whole number, 1 or more")
    if local_fdr is not None and test != "genenet":
        raise InputError("--local-fdr (local_fdr=) needs --test genenet; otherwise use --fdr")
    level = next(rate for rate in (fdr, local_fdr, DEFAULT_FDR) if rate is not None)
    if not (isinstance(level, Real) and 0 < level < 1):
        flag = chosen[0].replace("_", "-")
        raise InputError(f"--{flag} ({chosen[0]}={level!r}) must lie between 0 and 1")
    return chosen[0] if chosen else "fdr", level


def _with_variances(variables: pl.DataFrame, estimate: Shrinkage) -> pl.DataFrame:
    ours = {"variance": estimate.variances, "partial_variance": estimate.partial_variances}
    theirs = {name: f"{name}_given" for name in ours}
    return variables.rename(theirs, strict=False).with_columns(**ours)


def _run_test(
    test: str, table: Samples, estimate: Shrinkage, level: float, selection: str, pool: Pool
) -> tuple[NeighbourhoodTest | GeneNetTest, str | None]:
    if test == "neighbourhood":
        return run_neighbourhood_test(table, pool)
    if count_pairs(len(table.names)) < 200:
        journal.warn(f"{table.source}: GeneNet's null is unreliable with fewer than 200 pairs")
    return genenet_test(estimate, level, selection == "local_fdr", pool), None


@dataclass(frozen=True)
class _Lister:
    """Turns pairs into the rows of the result's tables."""

    table: Samples
    estimate: Shrinkage
    tested: NeighbourhoodTest | GeneNetTest
    withheld: str | None
    pool: Pool

    def pairs(self, first: Integers, second: Integers) -> Pairs:
        return Pairs(first, second, self.estimate.pcor_of(first, second)).strongest_first()

    def strongest(self, count: int) -> Pairs:
        first, second, products = strongest_pairs(self.estimate.vectors, count, self.pool)
        return Pairs(first, second, self.estimate.sign * products + 0.0)

    def candidates(self, listed: Pairs, level: float, by_strength: bool) -> Pairs:
        """Return the pairs that came closest to being listed."""
        if len(listed.value) == count_pairs(len(self.table.names)):
            return listed.take(slice(0))
        if not by_strength or self.estimate.shrinkage == 1:
            best = self.pairs(*self.tested.near_misses(0 if self.withheld else level, N_CANDIDATES))
        else:
            best = self.strongest(len(listed.value) + N_CANDIDATES)
        return best.take(~np.isin(best.keys(), listed.keys())).take(slice(N_CANDIDATES))

    def rows(self, pairs: Pairs, directions: bool = False) -> pl.DataFrame:
        verdicts = self.tested.columns(pairs)
        if self.withheld:
            verdicts = verdicts.with_columns(p=np.nan, q=np.nan)
        rows = named_pairs(self.table.names, pairs.first, pairs.second).with_columns(
            pcor=pairs.value, cor=self.estimate.cor_of(pairs.first, pairs.second)
        )
        rows = rows.hstack(verdicts).with_columns(cosine=self.estimate.cosine_of(pairs))
        return (
            rows.hstack(direction_columns(self.estimate, pairs, self.pool)) if directions else rows
        )

    def indirect(self, direct: Pairs) -> pl.DataFrame:
        weights = sample_weights(self.table)
        n = len(self.table.values) if weights is None else weights.sum() ** 2 / (weights @ weights)
        freedom = n - 1 - self.table.covariates.shape[1]
        pairs, via, remaining = explain_correlations(
            self.estimate.units, direct, freedom, self.pool
        )
        names = self.table.names.to_list()
        cells = [join_names(names[place] for place in places) for places in via]
        return named_pairs(self.table.names, pairs.first, pairs.second).with_columns(
            via=pl.Series(values=cells, dtype=pl.String),
            cor=pairs.value.clip(-1, 1),
            pcor=self.estimate.pcor_of(pairs.first, pairs.second),
            cor_given_via=remaining,
        )


def _why_few(lister: _Lister, n_edges: int, level: float) -> str | None:
    """Return the reason, if there is not one edge for every ten variables."""
    if 10 * n_edges >= len(lister.table.names):
        return None
    return why_few_edges(lister.table, n_edges, level, lister.tested.findings)
