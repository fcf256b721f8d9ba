"""Test whether, and where, the networks of two groups of samples differ."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from unbraid.api import edge_tests, estimates
from unbraid.api.arguments import flag_of, require_rate, require_whole
from unbraid.api.associate import checked_measure, find_regulators
from unbraid.api.deconvolve import METHODS
from unbraid.api.keywords import spell_out
from unbraid.api.network_input import checked_cut
from unbraid.api.nodes import join_nodes
from unbraid.api.results import ComparisonResult
from unbraid.api.run import start_run
from unbraid.api.samples import load_samples
from unbraid.api.two_groups import split_table, thin_counts
from unbraid.api.types import Measure, PathLike, SampleTable, SampleValues, Scheduler, TableLike
from unbraid.errors import InputError
from unbraid.network.association import CORRELATIONS
from unbraid.runtime.journal import counted, listing, note
from unbraid.runtime.resources import require_memory
from unbraid.tables.options import TableKeywords, TableOptions

_SCALES = {"pearson": "given", "spearman": "ranks"}
# For each cell of a matrix of all pairs: in the tables, and in each worker.
_BYTES, _BYTES_PER_WORKER = 120, 80
_OF_PCOR = ("test", "local_fdr", "shrinkage", "time")
_OF_DECONVOLVE = ("measure", "regulators", "cutoff", "all_pairs")


@spell_out(TableOptions)
def compare_networks(
    data: SampleTable,
    groups: SampleValues,
    *,
    group_column: str | None = None,
    levels: Sequence[str | float] | None = None,
    subjects: str | None = None,
    method: Literal["pcor", "deconvolve", "idirect", "onestep", "nd", "gs", "ensemble"] = "pcor",
    fdr: float = 0.05,
    test: Literal["neighbourhood", "genenet"] = "neighbourhood",
    local_fdr: float | None = None,
    shrinkage: float | Literal["cv"] | None = None,
    measure: Measure | None = None,
    regulators: PathLike | Iterable[str] | None = None,
    cutoff: float | Literal["rmt"] | None = None,
    top: int | None = None,
    all_pairs: bool = False,
    permutations: int = 999,
    bootstrap: int | None = None,
    seed: int = 0,
    thin: bool = True,
    weights: SampleValues | None = None,
    time: SampleValues | None = None,
    nodes: TableLike | None = None,
    threads: int | None = None,
    scheduler: Scheduler | None = None,
    **table_options: Unpack[TableKeywords],
) -> ComparisonResult:
    """Compare the networks of two groups of samples with those that shuffled labels give.

    Parameters
    ----------
    data
        Samples by variables, of both groups: a path, an array, a frame or an AnnData.
    groups, group_column, levels
        A sample sheet, or a label for each sample in order; the sheet's column of labels; and the
        two labels to compare, as `a` and `b`. By default there must be two, and they are sorted.
    subjects
        The sheet's column that tells which samples are of one animal, plot or person, or "none".
        By default, a column whose values repeat but never in both groups.
    method
        "pcor" for partial correlations, or a method of `deconvolve`. "deconvolve" is "idirect".
    fdr
        The false discovery rate for differences and, under "pcor", for each group's edges.
    test, local_fdr, shrinkage
        Under "pcor", how each group's network is built, as for `partial_correlation`.
    measure, regulators
        What to deconvolve, as for `associate`. The default is "pearson".
    cutoff, top, all_pairs
        The pairs to keep in each group, as for `deconvolve`. `top` also goes with "pcor".
    permutations, seed
        How often to shuffle the labels, and from what seed.
    bootstrap
        Add `stability_a` and `stability_b`: the share of so many resamples of that group in which
        a pair is an edge.
    thin
        Whether to drop reads from a table of counts until both groups are measured equally well.
    weights, time
        A weight for each sample or, under "pcor", its time.
    nodes
        A table of attributes to join to the nodes.
    threads, scheduler
        The most threads to use, or a Dask client or its address. The result depends on neither.
    **table_options
        How to read and prepare the table; see `unbraid.TableOptions`.

    Returns
    -------
    ComparisonResult
        With the tables `differences`, `indices`, `hubs` and `edges`, and `p_global`.

    Examples
    --------
    >>> import numpy as np, polars as pl
    >>> x = np.random.default_rng(0).normal(size=(200, 4))
    >>> x[:100, 1] += x[:100, 0]
    >>> table, labels = pl.DataFrame(x, list("wxyz")), ["case"] * 100 + ["control"] * 100
    >>> result = compare_networks(table, labels, permutations=99)
    >>> result.differences.filter(pl.col("q") < 0.05).select("source", "target").rows()
    [('w', 'x')]
    """
    options: dict[str, Any] = {"groups": groups, "group_column": group_column, "levels": levels}
    options |= {"subjects": subjects, "method": method, "fdr": fdr, "test": test}
    options |= {"local_fdr": local_fdr, "shrinkage": shrinkage, "measure": measure}
    options |= {"regulators": regulators, "cutoff": cutoff, "top": top, "all_pairs": all_pairs}
    options |= {"permutations": permutations, "bootstrap": bootstrap, "seed": seed, "thin": thin}
    options |= {"weights": weights, "time": time, "nodes": nodes}
    with start_run("compare", {**options, **table_options}, threads, scheduler) as run:
        cut, wanted = checked_cut(cutoff, top, all_pairs), _checked_levels(levels)
        _check_numbers(fdr, permutations, bootstrap, seed)
        measure = _measure_of(method, options)
        rate = None if top or local_fdr is not None else fdr
        rule = edge_tests.checked_rule(rate, local_fdr, top, test, shrinkage)[0]
        estimates.check_estimate_options(shrinkage, weights, time)
        reads: dict[str, float] = {}
        table = load_samples(
            data,
            run,
            table_options,
            weights=weights,
            time=time,
            groups=groups,
            group_column=None if group_column is None else str(group_column),
            levels=wanted,
            thin=partial(thin_counts, seed, reads) if thin else None,
        )
        is_regulator = np.zeros(len(table.names), bool)
        if regulators is not None:
            is_regulator = find_regulators(run, regulators, table, table_options.get("encoding"))
            table = replace(table, variables=table.variables.with_columns(regulator=is_regulator))
        scale = _SCALES.get(measure or "", "normal")
        split = split_table(table, wanted, scale, subjects, is_regulator, seed)
        two, named, variables = split.groups, split.levels, join_nodes(run, split.variables, nodes)
        require_memory(
            len(variables) ** 2 * (_BYTES + _BYTES_PER_WORKER * run.pool.local.n_workers),
            f"comparing all pairs of {len(variables):,} variables",
            "keep fewer with --most-variable or --min-prevalence",
        )

        # Bad input needs no numba.
        from unbraid.compare.analysis import PartialNetworks, compare_groups
        from unbraid.compare.associations import Deconvolution

        networks: PartialNetworks | Deconvolution
        if measure:
            solver = "idirect" if method == "deconvolve" else method
            n_regulators = int(is_regulator[split.columns].sum())
            networks = Deconvolution(two, measure, solver, n_regulators).with_cut(cut)
        else:
            if test == "genenet":
                edge_tests.warn_of_few_pairs(table)
            observed = estimates.observations_of(table)
            networks = PartialNetworks.of(rule, observed, split.columns, two, seed)
        names, draws = table.names.gather(split.columns), (permutations, bootstrap, seed)
        with estimates.naming(table):
            tables, findings = compare_groups(two, networks, names, named, fdr, *draws, run.pool)
        note(
            f"{' against '.join(named)}: p = {findings['p_global']:.3g} for the networks as "
            f"wholes, and {counted(findings['n_differences'], 'pair')} with q of at most {fdr:g}"
        )
        summary = run.summary(
            **{**table.findings, "n_variables": len(variables)},
            **findings,
            levels=named,
            group_sizes=[two.in_first.sum(), (~two.in_first).sum()],
            subjects=split.subjects,
            reads_kept=[reads[level] for level in named] if reads else None,
            method=method,
            measure=measure,
            fdr=fdr,
            permutations=permutations,
            network={"weight": "weight", "observed": "weight", "directed": False},
        )
    return ComparisonResult({**tables, "variables": variables}, summary)


def _measure_of(method: str, options: Mapping[str, Any]) -> Measure | None:
    """Return the measure to deconvolve, or None for pcor. Refuse options that do not fit."""
    if method not in (known := ("pcor", "deconvolve", *METHODS)):
        raise InputError(f"--method (method=) must be one of {listing(known, 7)}, not {method!r}")
    unset = {"test": "neighbourhood", "all_pairs": False}
    other, its_options = ("deconvolve", _OF_DECONVOLVE) if method == "pcor" else ("pcor", _OF_PCOR)
    for name in its_options:
        if (options[name] != unset[name]) if name in unset else options[name] is not None:
            flag = flag_of(name.removesuffix("_pairs"))
            why = "; pcor already lists every pair in differences.tsv" * (name == "all_pairs")
            raise InputError(f"{flag} ({name}=) goes with --method {other}{why}")
    if method == "pcor":
        return None
    measure = checked_measure("pearson" if options["measure"] is None else options["measure"])
    if measure not in CORRELATIONS and options["weights"] is not None:
        raise InputError(
            "--weights (weights=) needs a correlation: mutual information counts whole samples"
        )
    if options["cutoff"] == "rmt" and options["regulators"] is not None:
        raise InputError("--cutoff rmt needs an undirected network; use --top K or a number")
    return measure


def _check_numbers(fdr: float, permutations: int, bootstrap: int | None, seed: int) -> None:
    require_whole("permutations", permutations, 1)
    require_whole("bootstrap", bootstrap, 1, optional=True)
    require_whole("seed", seed, 0)
    require_rate("fdr", fdr)
    if fdr * (permutations + 1) < 1:
        raise InputError(
            f"--permutations {permutations} (permutations=) can give no p-value below {fdr:g}; "
            f"ask for {np.ceil(2 / fdr) - 1:.0f} or more"
        )


def _checked_levels(levels: Sequence[str | float] | None) -> tuple[str, ...]:
    if levels is None:
        return ()
    parts = (
        levels.split(",") if isinstance(levels, str) else np.atleast_1d(np.array(levels, object))
    )
    named = tuple(str(level).strip() for level in parts)
    if len(named) != 2 or named[0] == named[1]:
        raise InputError(f"--levels (levels={levels!r}) must name two different groups, as A,B")
    return named
