"""Tell counts of reads from other numbers, and find the columns among them that are none."""

from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Mask
from unbraid.stats.standardise import ranks, unit_columns
from unbraid.tables import vocabulary as words
from unbraid.tables.table import SampleTable

Verdict = Literal["counts", "doubtful", "scaled", "skewed", "other"]
"""Values are "scaled" if one factor multiplies them all, but they are measurements."""

_HIGHEST_RATING, _HIGHEST_CHANCE_TIE, _HIGHEST_LOGARITHM = 10, 40, 50
_PANEL, _MANY, _VERY_MANY, _GENOME_WIDE = 6, 20, 100, 500
_MOST_STRAYS = 12
_OTHER_READS = "(?i)other|unclassified|unassigned|unknown|ercc"
# GP1, GP2 are the peaks of a glycan profile, which are parts of a whole as reads are.
_PARTS = r"^(g|GP|(?i:sp|species|taxa))[ _.-]?\d+$"
# Cytokines and surface markers bear the symbols of genes, but are measured as proteins.
_MARKERS = "^(IL|CD|CC[LR]|CXC|IFN|TNF|MMP|MCP|MIP)"
_LONG_TAIL, _BEYOND_READS = 150, 1e5
_LINES_TO_INSPECT = 1000


def judge(table: SampleTable) -> Verdict:
    """Say whether a table holds counts, whole or estimated.

    Measurements may be whole and share a factor too, so that only raises the doubt. What settles
    it is the format, the names, or the noise of counting.
    """
    holds, names, part = table.format.holds, table.names, _inspected(table)
    if holds == "intensities" or part.shape[1] < 2 or table.has_negatives:
        return "other"
    # Someone may have filled in the odd cell.
    is_whole = bool(np.count_nonzero(part != part.round()) <= 0.02 * np.count_nonzero(part))
    is_named = (
        holds or words.mostly(names, f"{words.COUNTED_NAME}|{_PARTS}") or words.are_taxa(names)
    )
    least = (2 if is_named else _HIGHEST_RATING) if is_whole else _HIGHEST_LOGARITHM
    if part.max() > least and ((is_whole and holds == "counts") or not _are_bounded(part)):
        if is_named and (is_whole or _follow_depth(part)):
            return "counts"
        if not (is_named or _are_smooth(part)) and (verdict := _unnamed(part, names, is_whole)):
            return verdict
    scores = unit_columns(part) * np.sqrt(len(part))
    is_skewed = not is_whole and np.median((scores * scores * scores).mean(axis=0)) > 1.5
    return "skewed" if is_skewed else "other"


def _unnamed(part: Floats, names: pl.Series, is_whole: bool) -> Verdict | None:
    """Judge values that could be counts, though no name says so."""
    is_scaled, width = _follow_depth(part), part.shape[1]
    are_genes = words.are_symbols(names) and not words.mostly(names, _MARKERS)
    are_words = words.mostly(names, r"^\D*[a-z]{2}\D*$")
    n_signs = sum([is_scaled, is_whole, width >= _VERY_MANY])
    if n_signs >= 2 and are_genes and width >= _PANEL:
        return "counts"
    if (n_hints := sum([is_scaled, is_whole, width >= _MANY])) >= 2 and _show_counting(part):
        # Births and accidents are counted too, but have names of their own.
        is_disputed = words.mostly(names, words.PLAIN_WORD, 0.3) or (are_words and n_hints < 3)
        return "doubtful" if is_disputed and width < _VERY_MANY else "counts"
    are_plain = words.mostly(names, words.PLAIN_WORD, 0.3 if width < _MANY else 0.7)
    if are_plain or np.median(part) > _BEYOND_READS:
        return "scaled" if is_scaled and (is_whole or width >= _MANY) else None
    if is_scaled and is_whole and width >= _GENOME_WIDE:
        return "counts"
    if is_scaled:
        return "doubtful" if n_signs >= 2 or are_genes else "scaled" if width >= _MANY else None
    # Wild counts may hide their library size.
    are_wild = is_whole and width >= _MANY and np.quantile(_variation(part), 0.25) > 0.75
    return "doubtful" if are_wild else None


def _show_counting(part: Floats) -> bool:
    """Say whether the variables scatter as reads do: given library size, by mean + φ mean²."""
    # Flags and ratings would pass for rare reads.
    may_be_reads = (part.max(axis=0) > 1) & (part.var(axis=0) > 0.75 * part.mean(axis=0))
    if (part := part[:, may_be_reads]).shape[1] < _PANEL:
        return False
    part = part[part.any(axis=1)]
    (n, width), means, unevenness = part.shape, part.mean(axis=0), _variation(part.sum(axis=1))
    expected = part.sum(axis=1, keepdims=True) * (shares := means / means.sum())
    squares = (np.square(part - expected) / expected).sum(axis=0)
    dispersions = squares / (max(n - 1, 1) * (1 - shares).clip(1e-9))
    if width < _MANY and _lag_behind(part, np.log1p(part).mean(axis=1), 2).any():
        return False
    # However reads scatter, they give at least as many zeros as counting alone would.
    has_zeros = np.sum((part == 0)[expected > 1]) > np.exp(-expected[expected > 1]).sum()
    rare, ones = np.argsort(means), np.mean(part.round() == 1) * has_zeros
    # Marks and low scores have a variance near their mean by chance, but no such range.
    is_pure = abs(dispersions.mean() - 1) < 3 * np.sqrt(2 / part.size) and np.median(part) > 10
    is_pure &= unevenness > 0.2 and dispersions.std() < 1.3 * np.sqrt(2 / n)
    if is_pure or np.log(means).std() < 0.8:
        return bool(is_pure or (width >= _MANY and ones > 0.05 and part.max() > _LONG_TAIL))
    if ones > 0.03 and np.mean(part[:, rare[: max(2, width // 10)]] < 1.5) > 0.25:
        return True
    if np.count_nonzero(is_common := means >= 2) < 10 or np.gcd.reduce(part.astype(int), None) > 1:
        return False
    # On the log scale, the variance of reads is a constant + 1 / mean. An assay's has 1 / mean².
    logs, inverses = np.log((part + 0.5) / (expected + 0.5)), 1 / (expected[:, is_common] + 1)
    squares = np.square(logs - logs.mean(axis=0))[:, is_common]
    y, x, rival = (own.mean(axis=0) for own in (squares, inverses, inverses**2))
    (slope, _), errors = np.polyfit(x, y, 1, w=(w := 1 / (np.median(y) + x)), cov=True)
    misfits = [np.polyfit(term, y, 1, w=w, full=True)[1].sum() for term in (x, rival)]
    # Small amounts may be the wilder ones too, but only reads are wilder in shallow samples.
    is_within = unevenness < 0.1 or np.sum((inverses - x) * (squares - inverses / 2) * w * w) > 0
    is_steep = max(0.5, 3.5 * errors[0, 0] ** 0.5) < slope < 3
    return bool(is_steep and is_within and misfits[0] < misfits[1])


def without_strays(table: SampleTable, are_parts: bool) -> tuple[SampleTable, Verdict]:
    """Judge a table. If it holds counts but for a few variables or samples, drop those.

    If the user has said that the variables `are_parts` of a whole, doubtful counts are counts.
    """
    values = table.values
    if table.is_sparse or table.format.holds == "intensities" or _is_odd(values[:20]).mean() > 0.8:
        return table, judge(table)
    is_odd = _is_odd(values)
    noted = _are_noted_beside(table, np.asarray(is_odd.any(axis=0)))
    is_odd[:, noted] = False
    variables, samples = (_strays(values, is_odd, axis) for axis in (0, 1))
    are_samples = bool(samples.any()) and not 0 < variables.sum() <= samples.sum()
    variables, samples = noted | (variables & (not are_samples)), samples & are_samples
    enough = ("counts", "doubtful")[: 1 + are_parts]
    if (variables.any() or samples.any()) and judge(_part(table, ~samples, ~variables)) in enough:
        names = [*table.names.filter(variables), *table.sample_names.filter(samples)]
        journal.warn(
            f"{table.source}: holds counts, but not in {journal.listing(names, 10)}, which must "
            "not pass for reads and is left out; --transform none keeps everything as it is"
        )
        reason = "not a count of reads"
        return table.without_variables(variables, reason).without_samples(samples, reason), "counts"
    verdict, whole = judge(table), np.asarray(~is_odd.any(axis=0))
    if verdict != "counts" and _MANY <= whole.sum() < len(whole):
        # Counts may yet stand beside many other columns.
        rest = _part(table, np.ones_like(samples), whole)
        if judge(rest) in ("counts", "doubtful") and _follow_depth(_inspected(rest)):
            return table, "doubtful"
    return table, verdict


def _is_odd(values: Floats) -> Mask:
    """Mark the fractions and the negative numbers."""
    return np.asarray((values > np.floor(values)) | (values < 0))


def _part(table: SampleTable, samples: Mask, variables: Mask) -> SampleTable:
    values = table.values[np.ix_(samples, variables)]
    return replace(table, values=values, variables=table.variables.filter(variables))


def _strays(values: Floats, is_odd: Mask, axis: int) -> Mask:
    """Mark the variables (0) or samples (1) with signs or fractions, if they stand out."""
    strays: Mask = np.any(is_odd, axis=axis)
    own, odd = (cells.compress(strays, 1 - axis) for cells in (values, is_odd))
    # Estimated or imputed counts have a fraction here and there.
    are_unlike = (own < 0).any(axis) | (2 * odd.sum(axis) > (own > 0).sum(axis))
    are_few = strays.sum() <= min(_MOST_STRAYS, len(strays) / 3)
    # A share, or a TPM, may stand beside each count.
    are_beside = strays.mean() < 0.7 and (axis or (strays.mean() > 0.4 and np.nanmax(own) <= 100))
    return strays & bool(are_unlike.all() and (are_few or are_beside))


def _are_noted_beside(table: SampleTable, is_odd: Mask) -> Mask:
    """Mark the whole numbers that are no reads: by their headings, as years, or by library size.

    A few that are named unlike the rest must show that they follow library size, as every count
    does. Others go if they show that they do not, unless their names or the format say reads.
    """
    names, values = table.names, table.values[:: len(table.values) // 100 + 1]
    values = values if table.is_complete else np.nan_to_num(_filled(values))
    noted = (values.min(axis=0) >= 1900) & (values.max(axis=0) <= 2100) & (len(values) >= 8)
    noted[noted] = values[:, noted].var(axis=0) < 200
    # Human genes are in capitals. Those of mice, and taxa, begin with one.
    in_capitals, is_alike = words.mostly(names, "^[^a-z]*$", 0.8), words.are_alike(names)
    is_styled = names.str.contains(r"\d|^[^a-z]*$" if in_capitals else r"\d|^[A-Z]").to_numpy()
    are_genes = words.are_symbols(names) or bool(in_capitals and is_alike.mean() < 0.5)
    is_headed = names.str.contains(words.OF_SAMPLES).to_numpy()
    # Among gene symbols, DOSE may be one more. Notes stand at the ends, so there it is doubted.
    noted |= is_headed & ~(is_styled & are_genes)
    is_headed = is_headed | words.headed(names, words.DESIGN.pattern)
    is_headed[_PANEL:-_PANEL] = False
    # A note is a flag or seldom 0, unlike a rare gene.
    own = values[:, is_headed]
    is_headed[is_headed] = (own.max(axis=0) <= 1) | (np.mean(own == 0, axis=0) < 0.6)
    is_counted = names.str.contains(f"{words.COUNTED_NAME}|{_OTHER_READS}").to_numpy()
    most = min(_MOST_STRAYS, len(names) // 4)
    if table.format.holds or not (tested := ~(is_alike | is_counted | noted | is_odd)).any():
        return np.asarray(noted)
    largest = np.argsort(-values.sum(axis=0) * ~(noted | is_odd))[:_LINES_TO_INSPECT]
    depth = np.log1p(abs(values[:, largest]))[:, ~(noted | is_odd)[largest]].mean(axis=1)
    for is_usual in (is_alike, is_styled & ~is_headed):
        if np.count_nonzero(~(is_usual | noted | is_odd)) <= most:
            noted[tested & ~is_usual] = _lag_behind(values[:, tested & ~is_usual], depth)
            break
    tested[tested] = _lag_behind(values[:, tested], depth, np.sqrt(2 * np.log(len(names))) + 1.5)
    return np.asarray(noted | (tested & (tested.sum() <= most)))


def without_annotations(table: SampleTable) -> SampleTable:
    """Drop a few unnumbered "samples" that are never 0 and rank the variables as no other does."""
    if table.is_sparse or not table.is_turned or len(table.names) < _MANY:
        return table
    values = table.values[:, :: len(table.names) // _LINES_TO_INSPECT + 1]
    marked = ~table.sample_names.str.contains(r"\d").to_numpy() & values.all(axis=1)
    if not 0 < marked.sum() <= min(_MOST_STRAYS, len(values) / 3):
        return table
    scores = unit_columns(ranks(np.nan_to_num(values).T))
    agreement = unit_columns(scores[:, ~marked].mean(axis=1, keepdims=True))[:, 0] @ scores
    if (marked := marked & (agreement < 0.4) & (np.median(agreement) > 0.75)).any():
        journal.warn(
            f"{table.source}: {journal.listing(table.sample_names.filter(marked), 10)} is unlike "
            "every sample and is left out; --transform none keeps everything as it is"
        )
    return table.without_samples(marked, "describes the variables")


def _lag_behind(values: Floats, depth: Floats, z: float | None = None) -> Mask:
    """Mark what grows with `depth` `z` errors less than reads do or, with no `z`, not plainly."""
    x, y = (own - own.mean(axis=0) for own in (depth, np.log1p(values)))
    slopes = x @ y / (squares := max(x @ x, 1e-12))
    errors = (y - np.outer(x, slopes)).std(axis=0) / np.sqrt(squares)
    # Few reads flatten the logarithm.
    due = (values / (values + 1)).mean(axis=0)
    if z is None:
        return np.asarray(slopes < np.maximum(0.3 * due, 2 * errors))
    # Student's t for this z, in Wallace's approximation.
    z = np.sqrt((free := max(len(depth) - 2, 1)) * np.expm1(z * z / free))
    return np.asarray(slopes < np.minimum(0.4 * due, due - z * errors))


def are_blanks_zeros(table: SampleTable) -> bool:
    """Say whether counts have no 0, but gaps in the variables that go down to 1."""
    gaps = np.isnan(table.values)
    if not gaps.any() or (table.values == 0).any() or np.count_nonzero(table.values == 1) < 5:
        return False
    are_low = gaps[:, np.fmin.reduce(table.values) <= 2].sum() > 0.7 * gaps.sum()
    return are_low and judge(replace(table, values=np.nan_to_num(table.values))) == "counts"


def _inspected(table: SampleTable) -> Floats:
    """Return variables of every level, largest first, with each gap filled by a usual value."""
    totals = table.totals(0)
    ranked = np.argsort(-totals)[: np.count_nonzero(totals)]
    rows = table.values[:: table.values.shape[0] // _LINES_TO_INSPECT + 1]
    part = replace(table, values=rows).dense(ranked[:: len(ranked) // _LINES_TO_INSPECT + 1])
    part = part[:, np.fmin.reduce(part) < np.fmax.reduce(part)]
    return _filled(part) if np.isnan(part).any() else part


def _filled(values: Floats) -> Floats:
    middle = np.count_nonzero(~(gaps := np.isnan(values)), axis=0, keepdims=True) // 2
    return np.where(gaps, np.take_along_axis(np.sort(values, axis=0), middle, 0), values)


def _variation(part: Floats) -> Floats:
    """Return each variable's standard deviation over its mean."""
    return np.asarray((part / part.mean(axis=0)).std(axis=0))


def _are_bounded(part: Floats) -> bool:
    """Say whether values are steadier than counts, as ages are, or share a ceiling, as ratings."""
    if np.mean(_variation(part) ** 2 * part.mean(axis=0) < 0.5) > 0.25:
        return True
    part = part[:, :_MANY]
    tops, n_tied = np.unique(highest := part.max(axis=0), return_counts=True)
    is_shared = (n_tied >= 4) & ((tops == tops[-1]) | (2 * n_tied >= len(highest)))
    # Low counts have the same highest value by chance, but do not pile up at it.
    return any(
        top > _HIGHEST_CHANCE_TIE or (part[:, highest == top] == top).sum(axis=0).mean() >= 2
        for top in tops[is_shared]
    )


def _are_smooth(part: Floats) -> bool:
    """Say whether each variable's share runs on from row to row, as prices do and counts cannot."""
    if len(part) < _MANY or not part.all():
        return False
    logs = np.log(part)
    shares = unit_columns(logs - logs.mean(axis=1, keepdims=True))
    return bool(np.median(np.square(np.diff(shares, axis=0)).sum(axis=0)) < 0.3)


def _follow_depth(part: Floats) -> bool:
    """Say whether one factor multiplies every variable, as library size does."""
    part = part[:, : max(_MANY, part.shape[1] // 2)]
    relative = part / part.mean(axis=0)
    depth, own = relative.mean(axis=1), unit_columns(np.log1p(part))
    others = own.sum(axis=1, keepdims=True) - own
    agreement = np.median((own * others).sum(axis=0) / np.linalg.norm(others, axis=0).clip(1e-9))
    if depth.std() < (0.1 if part.shape[1] >= _MANY else 0.18) or agreement < 0.25:
        return False
    # Ability adds the same to every test score. Depth multiplies, so it widens the scatter too.
    order, scatter = np.argsort(depth), relative.var(axis=1)
    shallow, deep = order[: len(order) // 2], order[-(len(order) // 2) :]
    growth = depth[deep].mean() / max(depth[shallow].mean(), 1e-9)
    is_plain = depth.std() > 0.45 or np.log(part.mean(axis=0)).std() > 0.5
    return bool(is_plain or scatter[deep].mean() > scatter[shallow].mean() * np.sqrt(growth))
