"""The options of an edge test, and what the user is told of its findings."""

from unbraid.api.arguments import require_rate, require_whole
from unbraid.api.estimates import check_estimate_options, note_shrinkage
from unbraid.api.samples import Samples
from unbraid.errors import InputError
from unbraid.pcor.listings import ByNeighbourhood, Listing
from unbraid.pcor.neighbourhood import NeighbourhoodTest
from unbraid.pcor.rule import EdgeRule
from unbraid.runtime import journal
from unbraid.runtime.journal import counted, listing
from unbraid.stats.tiles import Pairs, count_pairs

TESTS = ("neighbourhood", "genenet")
_NOTED_INFLATION = 1.25
_FEW_PARTS = 30


def checked_rule(
    fdr: float | None,
    local_fdr: float | None,
    top: int | None,
    test: str,
    shrinkage: float | str | None,
    all_pairs: bool = False,
) -> tuple[EdgeRule, str]:
    """Return the rule that the options ask for, and the name of the one that decides the edges."""
    if test not in TESTS:
        raise InputError(f"--test (test={test!r}) must be one of {', '.join(TESTS)}")
    given = {"fdr": fdr, "local_fdr": local_fdr, "top": top, "all": all_pairs or None}
    chosen = [name for name, value in given.items() if value is not None]
    if len(chosen) > 1:
        raise InputError("give only one of --fdr, --local-fdr, --top and --all")
    require_whole("top", top, 1, optional=True)
    if local_fdr is not None and test != "genenet":
        raise InputError("--local-fdr (local_fdr=) needs --test genenet; otherwise use --fdr")
    require_rate("fdr", fdr, optional=True)
    require_rate("local_fdr", local_fdr, optional=True)
    check_estimate_options(shrinkage, None, None)
    rule = EdgeRule(test, fdr or local_fdr or EdgeRule.level, local_fdr is not None, shrinkage, top)
    return rule, chosen[0] if chosen else "fdr"


def note_findings(table: Samples, tested: Listing, edges: Pairs, shrinkage: object) -> None:
    """Tell the user what the test and the estimate met."""
    if isinstance(tested, ByNeighbourhood):
        _note_model(table, tested.test)
    else:
        warn_of_few_pairs(table)
    note_shrinkage(table, tested.estimate, shrinkage)
    if not table.from_matrix and len(samples := tested.estimate.turning_samples(edges)):
        journal.warn(
            f"{table.source}: an extreme value in {listing(table.sample_names.gather(samples))} "
            "turns the columns cor and pcor of an edge round; check it. r rests on ranks, and holds"
        )


def warn_of_few_pairs(table: Samples) -> None:
    """Say so if GeneNet's test has too little to fit its null to."""
    if count_pairs(len(table.names)) < 200:
        journal.warn(f"{table.source}: GeneNet's null is unreliable with fewer than 200 pairs")


def _note_model(table: Samples, test: NeighbourhoodTest) -> None:
    (n, p), found = table.values.shape, test.findings
    notes = {
        "all samples have the same total; testing them as shares": found["as_shares"]
        and table.amounts is None,
        f"testing pairs given {counted(len(test.factors), 'hidden factor')}": test.factors,
        f"ties or low counts blur {counted(int(found['n_blurred']), 'variable')}; what leaks "
        "through those is taken off each pair": found["n_blurred"],
        f"{counted(len(test.groups), 'group')} of variables with a source that the table lacks or "
        "measures with noise: listed in groups.tsv, and not as edges": test.groups,
        "the samples are unequal, dependent or incomplete, so a typical pair counts them as "
        f"about {n / found['inflation']:,.0f}, not {n:,}": found["inflation"] > _NOTED_INFLATION,
    }
    for note, applies in notes.items():
        if applies:
            journal.note(f"{table.source}: {note}")
    if found["as_shares"] and (n_parts := table.n_parts or p) < _FEW_PARTS:
        journal.warn(
            f"{table.source}: shares of only {n_parts} parts fit more than one network, so only "
            "strong links pass; absolute amounts would show more"
        )


def why_few(table: Samples, tested: Listing, n_edges: int, least: float) -> str | None:
    """Return the reason if few links showed, where none below `least` could; also as a warning."""
    n, p = table.values.shape
    groups = tested.test.groups if isinstance(tested, ByNeighbourhood) else []
    if 10 * (n_edges + sum(len(group.members) for group in groups)) >= p:
        return None
    cause = (
        f"with {n:,} samples of {p:,} variables, a link shows only if its unshrunk partial "
        f"correlation is above about {least:.2f}"
    )
    if tested.test.findings.get("eta0") == 1:
        cause = "GeneNet's null fits all the pairs (η0 = 1), which makes every q-value 1"
    reason = (
        f"{counted(n_edges, 'edge')} passed: {cause}. The closest pairs are in candidates.tsv, "
        "or ask for --top K"
    )
    journal.warn(f"{table.source}: {reason}")
    return reason
