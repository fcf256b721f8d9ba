"""Run the default test on a table, and say when its edges cannot be trusted or are few."""

from typing import Any

import numpy as np

from unbraid.api.samples import Samples
from unbraid.pcor.blur import signal_shares
from unbraid.pcor.inflation import CLEARLY_INFLATED
from unbraid.pcor.neighbourhood import NeighbourhoodTest, neighbourhood_test
from unbraid.pcor.null import critical_correlation
from unbraid.pcor.scores import Scores, prepare_scores
from unbraid.pcor.shrinkage import weighted_residuals
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats
from unbraid.runtime.journal import counted, listing
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory
from unbraid.stats.standardise import normalise

MANY_PARTS = 500
"""Among more parts than this, the links that log ratios make are too weak to be seen."""
# With fewer variables than this, simulations lose the rate; fewer samples call for more.
_VARIABLES_PER_FACTOR, _AMPLE_SAMPLES = 10, 200


def run_neighbourhood_test(table: Samples, pool: Pool) -> tuple[NeighbourhoodTest, str | None]:
    """Return the default test and, if no edge may be called, the reason."""
    n, p = table.values.shape
    over_time = 0 if table.times is None else 40 * n**2
    require_memory(48 * n * p + 8000 * p + over_time, "the edge test", "keep fewer variables")
    scores = _scores(table)
    log_spreads = _log_ratio_spreads(table)
    test = neighbourhood_test(scores, pool, log_spreads)
    n_factors, inflation = test.findings["n_factors"], test.findings["inflation"]
    if n_factors:
        journal.note(f"{table.source}: testing pairs given {counted(n_factors, 'hidden factor')}")
    if n_blurred := test.findings["n_blurred"]:
        journal.note(
            f"{table.source}: ties or low counts blur {counted(n_blurred, 'variable')}, so a pair "
            "that one of them could account for is not called; its evidence reads 'blurred'"
        )
    if inflation > CLEARLY_INFLATED:
        journal.note(
            f"{table.source}: the samples are unequal or not independent, so the test counts "
            f"them as about {n / inflation:,.0f}, not {n:,}"
        )
    return test, _reason_to_withhold(table, test, log_spreads is not None)


def why_few_edges(table: Samples, n_edges: int, fdr: float, findings: dict[str, Any]) -> str:
    """Say what a link would have needed to pass, given the test's `findings`."""
    n, p = table.values.shape
    level = fdr * max(n_edges, 1) / (p * (p - 1))
    freedom = (n - 2 - table.covariates.shape[1]) / findings.get("inflation", 1)
    cause = (
        f"with {n:,} samples of {p:,} variables, a link shows only if its unshrunk partial "
        f"correlation is above about {critical_correlation(level, freedom):.2f}"
    )
    if findings.get("eta0") == 1:
        cause = "GeneNet's null fits all the pairs (η0 = 1), which makes every q-value 1"
    return (
        f"{counted(n_edges, 'edge')} passed: {cause}. The strongest pairs are in candidates.tsv, "
        "or ask for --top K"
    )


def _scores(table: Samples) -> Scores:
    values, signal = table.values, None
    if table.amounts is not None:
        # After a transform zeros differ by their sample's total, but they are ties all the same.
        values = np.where(table.amounts == 0, -np.inf, values)
        signal = signal_shares(table.amounts)
    return prepare_scores(values, table.weights, table.times, table.covariates, signal)


def _log_ratio_spreads(table: Samples) -> Floats | None:
    """Return the variables' spreads on the log scale, if they are shares of few parts."""
    logs = table.values
    if (table.n_parts or logs.shape[1]) > MANY_PARTS:
        return None
    if table.n_parts is None:
        totals = logs.sum(axis=1)
        if totals.std() > 0.01 * logs.std(axis=0).mean():
            return None
        journal.note(f"{table.source}: all samples have the same total; testing them as shares")
        if logs.min() >= 0:
            logs = np.log(np.maximum(logs, logs[logs > 0].min()))
    equal = np.full(len(logs), 1 / len(logs))
    spreads = normalise(weighted_residuals(logs, equal, table.covariates))
    return np.asarray(np.maximum(spreads, 0.01 * spreads.max() or 1))


def _reason_to_withhold(table: Samples, test: NeighbourhoodTest, is_shares: bool) -> str | None:
    (n, p), n_factors = table.values.shape, test.findings["n_factors"]
    factors = f"the {counted(n_factors, 'hidden factor')} moving most of them"
    needed = _VARIABLES_PER_FACTOR * (n_factors + (1.5 if is_shares else 0.5))
    needed = round(needed * max(1, _AMPLE_SAMPLES / n) ** 0.5)
    takes = f"with {n:,} samples that takes {needed}"
    remedy = "give the causes as --covariates"
    if p < needed and n_factors:
        task = f"direct links from {factors}; {takes}"
    elif p < needed and is_shares:
        task = f"direct links from the way that shares crowd each other out; {takes}"
        remedy = "use absolute amounts"
    elif n_factors and (n_hubs := len(test.doubtful_hubs)):
        hubs = listing(table.names.gather(test.doubtful_hubs))
        task = f"the {'hub' if n_hubs == 1 else 'hubs'} {hubs} from {factors}"
    else:
        return None
    return (
        f"no edge is called: {p} variables are too few to tell {task}. Add variables, or {remedy}. "
        "The strongest pairs are in candidates.tsv"
    )
