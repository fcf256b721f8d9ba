"""The headline of `rg`'s report."""

import polars as pl

from unbraid.network.edges import split_names
from unbraid.report.stories import networks
from unbraid.report.story import Findings
from unbraid.report.trait_matrix import with_verdicts
from unbraid.report.wording import agreeing, estimate, in_full, in_words, is_number, number, rate
from unbraid.runtime.journal import counted

_DIRECT_MEANS = (
    "“Direct” means that the traits conditioned on do not account for the correlation; it is not "
    "a causal claim."
)
_VERDICTS = {
    "direct": "direct",
    "indirect": "indirect",
    "factor": "explained by a shared factor",
    "undecided": "undecided",
}
_MOST_FACTORS_NAMED = 3


def answer(findings: Findings) -> list[str]:
    """Return first the sentences on what was asked for, and then those on all pairs."""
    if findings.summary["n_traits"] == 2:
        return _for_two(findings)
    if not findings.tables["rg"]["q"].count():
        return [
            f"No genetic correlation among these {findings.summary['n_traits']:,} traits could be "
            "estimated.",
            "The table of all pairs gives the reason for each.",
        ]
    pairs = _for_library(findings) if "n_against" in findings.summary else _for_many(findings)
    return [*_differences(findings), *_changes(findings), *pairs]


def _for_two(findings: Findings) -> list[str]:
    pair = findings.tables["rg"].row(0, named=True)
    if not is_number(pair["p"]):
        outcome = f"cannot be estimated, as {pair['note'] or 'it has no standard error'}"
    else:
        outcome = (
            f"is {estimate(pair['rg'], pair['rg_se'])}, {_clearly(pair['p'])} different from 0"
        )
        if abs(pair["rg"]) > 0.5 and "p_below_1" in pair:
            outcome += f" and {_clearly(pair['p_below_1'])} less than 1 in size"
    return [
        f"The genetic correlation of {_both(findings, pair['trait1'], pair['trait2'])} {outcome}.",
        "With two traits there is no third that could explain it. " + _DIRECT_MEANS
        if findings.has_rows("edges")
        else "The table of heritabilities shows how much signal each trait has.",
    ]


def _clearly(p: float) -> str:
    return "clearly" if p < 0.05 else "not clearly"


def _both(findings: Findings, first: str, second: str) -> str:
    return f"{findings.label(first)} and {findings.label(second)}"


def _correlated(findings: Findings, whose: str) -> str:
    q, fdr = findings.tables["rg"]["q"], findings.summary["fdr"]
    estimated = f"{counted(q.count(), 'pair')}{' with an estimate' if q.has_nulls() else ''}"
    return (
        f"Of the {estimated} {whose}, {agreeing(int((q <= fdr).sum()), 'is', 'are')} genetically "
        f"correlated at {rate(fdr)}."
    )


def _for_library(findings: Findings) -> list[str]:
    pairs = findings.tables["rg"]
    new = in_words(map(findings.label, pairs["trait1"].unique(maintain_order=True)))
    library = counted(findings.summary["n_against"], "trait")
    clearest = pairs.filter(pl.col("q") <= findings.summary["fdr"]).sort("p").head(1)
    return [
        _correlated(findings, f"of {new} with a library of {library}"),
        *(
            f"The clearest is that of {_both(findings, pair['trait1'], pair['trait2'])}: "
            f"{estimate(pair['rg'], pair['rg_se'])}."
            for pair in clearest.iter_rows(named=True)
        ),
    ]


def _for_many(findings: Findings) -> list[str]:
    pairs, given = with_verdicts(findings.tables), findings.option("given")
    is_correlated = (pl.col("q") <= findings.summary["fdr"]).fill_null(False)
    verdicts = pairs.filter(is_correlated)["verdict"]
    counts = {words: int((verdicts == kind).sum()) for kind, words in _VERDICTS.items()}
    parts = [f"{agreeing(n, 'is', 'are')} {words}" for words, n in counts.items() if n]
    if n_untested := len(verdicts) - sum(counts.values()):
        reason = "" if given else " as a trait is weak"
        parts.append(f"{n_untested:,} could not be tested{reason}")
    held = in_words(map(findings.label, given)) if given else "the other traits"
    strongest = "" if given else networks.strongest_edge(findings, "partial correlation")
    masked = counted(n_masked := len(pairs.filter(~is_correlated, verdict="direct")), "more pair")
    if n_masked and parts:
        strongest = f"; other paths hide a direct edge in {masked}{strongest}"
    elif n_masked:
        parts = [f"a direct edge shows in {counted(n_masked, 'pair')}"]
    holds_given = pl.any_horizontal(pl.col("trait1", "trait2").is_in(given or []))
    n_own = len(pairs.filter(holds_given, verdict="direct"))
    return [
        _correlated(findings, f"among {findings.summary['n_traits']:,} traits"),
        f"Given {held}, {in_full(parts)}{strongest}." if parts else "",
        f"A given trait is not held fixed in its own pairs, which are {n_own:,} of the direct ones."
        if n_own
        else "",
        *_factors(findings),
        _DIRECT_MEANS if findings.has_rows("edges") else "No pair is called direct.",
    ]


def _factors(findings: Findings) -> list[str]:
    if not findings.has_rows("factors"):
        return []
    groups = findings.tables["factors"].partition_by("factor", maintain_order=True)
    if len(groups) > _MOST_FACTORS_NAMED:
        return [f"{len(groups):,} groups of traits each share a factor."]
    return [
        f"{in_words(map(findings.label, group['trait']), 6)} share one factor, with loadings of "
        f"{number(size[0])} to {number(size[-1])} in size.{_doubt(findings, group)}"
        for group in groups
        for size in [group["loading"].abs().sort()]
    ]


def _doubt(findings: Findings, group: pl.DataFrame) -> str:
    if not (may_be := group["may_be"][0]):
        return ""
    traits = in_words(map(findings.label, split_names(may_be)))
    return f" These GWAS are too small to tell it from {traits}, whose pairs in it are undecided."


def _differences(findings: Findings) -> list[str]:
    if "differences" not in findings.tables:
        return []
    table, fdr = findings.tables["differences"], findings.summary["fdr"]
    first, second = map(findings.label, findings.option("difference"))
    differing = table.filter(pl.col("q") <= fdr)
    return [
        f"{first} and {second} differ in their genetic correlation with "
        f"{len(differing) or 'none'} of {counted(table['q'].count(), 'other trait')}, at "
        f"{rate(fdr)}.",
        *(
            f"The clearest is {findings.label(row['trait'])}: {number(row['rg_a'])} with {first} "
            f"and {number(row['rg_b'])} with {second}, a difference of "
            f"{estimate(row['difference'], row['difference_se'])}."
            for row in differing.head(1).iter_rows(named=True)
        ),
    ]


def _changes(findings: Findings) -> list[str]:
    if "conditional" not in findings.tables:
        return []
    table, fdr = findings.tables["conditional"], findings.summary["fdr"]
    holds_given = pl.any_horizontal(pl.col("source", "target").is_in(findings.option("given")))
    changed = table.filter(pl.col("change_q") <= fdr)
    return [
        f"Holding {in_words(map(findings.label, findings.option('given')))} fixed changes "
        f"{len(changed) or 'none'} of {counted(table['change_q'].count(), 'pair')}, at "
        f"{rate(fdr)}.",
        *(
            f"Of the other traits, {_both(findings, row['source'], row['target'])} change most, "
            f"from {number(row['rg'])} to {number(row['pcor'])}."
            for row in changed.filter(~holds_given).head(1).iter_rows(named=True)
        ),
    ]
