"""The tables of a network of partial correlations."""

from functools import partial

import numpy as np
import polars as pl

from unbraid.network.edges import join_names, named_pairs
from unbraid.pcor.genenet import direction_columns
from unbraid.pcor.groups import Group
from unbraid.pcor.indirect import examine_correlations
from unbraid.pcor.listings import ByNeighbourhood, Listing
from unbraid.pcor.null import interval
from unbraid.pcor.observations import Observations
from unbraid.pcor.rule import EdgeRule
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.stats.stability import stability
from unbraid.stats.tiles import Pairs, joined


def of_pairs(
    table: Observations,
    names: pl.Series,
    listing: Listing,
    listed: Pairs,
    directions: bool,
    fdr: float,
    bootstrap: int | None,
    seed: int,
) -> dict[str, pl.DataFrame]:
    """Return `edges` and `candidates`."""
    estimate, pool = listing.estimate, listing.pool
    first, second, _ = pairs = joined([listed, listing.candidates(listed)])
    cor = estimate.cor_of(first, second)
    rows = named_pairs(names, first, second)
    rows = rows.with_columns(pcor=estimate.pcor_of(first, second), cor=cor)
    rows = rows.hstack(listing.columns(pairs, cor))
    if bootstrap:
        find = partial(EdgeRule(level=fdr).edges_among, table)
        shares = stability(find, pairs, len(table.values), bootstrap, seed, pool)
        rows = rows.with_columns(stability=shares)
    edges, candidates = rows[: len(listed.value)], rows[len(listed.value) :]
    if directions:
        edges = edges.hstack(direction_columns(estimate, listed, pool))
    return {"edges": edges, "candidates": candidates}


def of_verdicts(
    table: Observations, names: pl.Series, listing: Listing, edges: Pairs, listed: Pairs
) -> dict[str, pl.DataFrame]:
    """Return `indirect`, `undecided` and `groups`."""
    test = listing.test if isinstance(listing, ByNeighbourhood) else None
    groups, factors = (test.groups, test.factors) if test else ([], [])
    # A group's source can be a hidden factor too, but only as a group has it a table.
    factors = _unlike_groups(factors, groups, len(names))
    pairs, remaining, df, verdicts = examine_correlations(
        listing, edges, listed, groups + factors, table.df
    )
    labels = names.to_list() + [f"group {k + 1}" for k in range(len(groups))]
    labels += [f"hidden factor {k + 1}" for k in range(len(factors))]
    via = [join_names(labels[place] for place in path[path >= 0]) for path in verdicts.via]
    low, high = interval(remaining, df)
    rows = named_pairs(names, pairs.first, pairs.second).with_columns(
        via=pl.Series(values=via, dtype=pl.String),
        cor=pairs.value,
        pcor=listing.estimate.pcor_of(pairs.first, pairs.second),
        cor_given_via=remaining,
        r=remaining,
        r_low=low,
        r_high=high,
    )
    return {
        "indirect": rows.filter(verdicts.is_indirect),
        "undecided": rows.filter(~verdicts.is_indirect).drop("via", "cor_given_via"),
        "groups": _of_groups(names, groups),
    }


def with_variances(variables: pl.DataFrame, estimate: Shrinkage) -> pl.DataFrame:
    """Add the shrunk variances. A column of the user's with the same name is kept beside them."""
    ours = {"variance": estimate.variances, "partial_variance": estimate.partial_variances}
    theirs = {name: f"{name}_given" for name in ours}
    return variables.rename(theirs, strict=False).with_columns(**ours)


def _unlike_groups(factors: list[Group], groups: list[Group], n_variables: int) -> list[Group]:
    """Return the factors that have under half of their members in any one group."""
    numbers = np.zeros(n_variables, np.intp)
    for number, group in enumerate(groups, 1):
        numbers[group.members] = number
    return [
        factor
        for factor in factors
        if np.all(2 * np.bincount(numbers[factor.members])[1:] < len(factor.members))
    ]


def _of_groups(names: pl.Series, groups: list[Group]) -> pl.DataFrame:
    rows = [
        (number, names[int(members[place])], float(loadings[place]))
        for number, (members, loadings) in enumerate(groups, 1)
        for place in np.argsort(-np.abs(loadings))
    ]
    schema = {"group": pl.Int64, "node": pl.String, "loading": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")
