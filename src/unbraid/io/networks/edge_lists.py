"""Find the source, target and weight among the columns of an edge list."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.networks.pairs import ListedPairs, pairs_by_name
from unbraid.io.networks.sheets import Sheet
from unbraid.io.networks.signs import as_signs, flagged_sign, sign_columns, signed, signs_of
from unbraid.io.results.tsv import as_written
from unbraid.io.text.frames import strings
from unbraid.io.text.headings import folded
from unbraid.io.text.numbers import is_missing, is_number, plain_numbers
from unbraid.runtime.journal import listing

_ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("fromnode", "tonode"),
    ("row", "column"),
    ("row", "col"),
    *((regulator, target) for regulator in ("tf", "regulator") for target in ("target", "gene")),
    ("regulatorygene", "targetgene"),
    *(
        (stem + first, stem + second)
        for stem in ("var", "node", "gene", "otu", "taxon", "protein", "trait", "feature", "id")
        for first, second in ("12", "ab")
    ),
]
_CORRELATIONS = ("cor", "corr", "correlation", "r", "rho", "rg")
# Our own results come first, since they hold the observed association too.
_WEIGHTS = (
    *("direct", "pcor", "weight", *_CORRELATIONS, "value"),
    *("strength", "score", "combinedscore", "importance", "mi"),
)
_OUR_COLUMNS = [{"direct", "observed"}, {"pcor", "cor"}]
# What stands between the two nodes in the files of Cytoscape (SIF) and MENA.
_INTERACTIONS = {form.format(kind) for form in ("{}", "({})") for kind in ("pp", "np", "pn", "pd")}
# A column with more words than this holds names, not a kind of edge.
_MOST_KINDS = 10
_TRUTH = {"true": 1.0, "false": 0.0}
_P_VALUE = re.compile(
    r"(?i)(^|[\W_])([pq]|l?fdrq?|fwer|bh|bonf\w*|holm|sig|signif\w*|[pq]?adj[pq]?|p(adj|perm)\w+)"
    r"($|[\W_\d])|(^|[\W_]|adj|adjusted|raw|perm|pearson|spearman)[pq][\W_]?val"
    r"|(?-i:[a-z][PQ]($|[Vv]al))|^pr\W+[tzf]|^e[\W_]?val"
)
_LOGARITHM = re.compile("(?i)log")
_NOT_WEIGHTS = re.compile(r"id|suid|rank|n|nobs|df|se|stderr|(neg|minus|m)?log\d*[pq](val|value)?")


def named_ends(header: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the source and the target, if the header names them."""
    keys = [folded(cell) for cell in header]
    found = ((keys.index(a), keys.index(b)) for a, b in _ENDS if a in keys and b in keys)
    return next(found, None)


def is_pair_header(header: Sequence[str]) -> bool:
    """Say whether a row names the source, the target and the weight."""
    return named_ends(header) is not None and any(folded(cell) in _WEIGHTS for cell in header)


def is_value(cell: str) -> bool:
    """Say whether a cell is a number or infinite, as the diagonal of a matrix may be."""
    return is_number(cell) or cell.lstrip("+-").lower() == "inf"


def has_row_numbers(sheet: Sheet) -> bool:
    """Say whether the first column is the unnamed one in which R and pandas number the rows."""
    unnamed = not sheet.header[0] and len(sheet.header) > 2
    return unnamed and all(row[0].isdigit() for row in sheet.sample)


def holds_numbers(rows: Sequence[Sequence[str]], column: int) -> bool:
    """Say whether most of a column's cells are numbers, so that one typo is reported as such."""
    cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
    return 2 * sum(map(is_value, cells)) >= max(len(cells), 1)


def choose_weight(
    origin: str, names: Sequence[str], numeric: Sequence[int], wanted: str | None
) -> int | None:
    """Return the position of the weight: the one `wanted`, or the only fitting one of `numeric`."""
    keys = [folded(name) for name in names]
    if wanted is not None:
        for spellings, spelling in ((names, wanted), (keys, folded(wanted))):
            if spelling in spellings and _heads_p_values(wanted):
                raise InputError(
                    f"{origin}: {wanted} holds p-values, which are smallest for the strongest "
                    "pairs; give --weight (weight=) a column of strengths, such as correlations"
                )
            if spelling in spellings:
                return spellings.index(spelling)
        raise InputError(
            f"{origin}: no column is named {wanted}; give --weight (weight=) one of "
            f"{listing(names, most=10)}"
        )
    # The strength of our own partial correlations is the one that was tested.
    preferred = ("r", *_WEIGHTS) if {"pcor", "cor"} <= set(keys) else _WEIGHTS
    usual = (k for name in preferred for k in numeric if keys[k] == name)
    others = [k for k in numeric if may_be_weight(names[k])]
    return next(usual, others[0] if len(others) == 1 else None)


def signed_twin(
    names: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[int], weight: int | None
) -> int | None:
    """Return the column of which the weight is merely the size, as viewers want it, or `weight`."""
    if weight is None or any(cell.startswith("-") for cell in _words(rows, weight)):
        return weight
    sizes = {k: np.abs(plain_numbers(strings(_cells(rows, k)))) for k in (*numeric, weight)}
    twins = [
        k
        for k in numeric
        if k != weight
        and any(np.allclose(sizes[k].round(shown), sizes[weight], 1e-3, 0) for shown in (2, 3, 15))
    ]
    # A sorted list may show its first negative value far down.
    is_signed = (
        k
        for k in twins
        if any(cell.startswith("-") for cell in _words(rows, k))
        or (folded(names[k]) in _CORRELATIONS and folded(names[weight]) == "weight")
    )
    return next(is_signed, weight)


def may_be_weight(heading: str) -> bool:
    """Say whether a column of numbers may hold strengths, rather than ids, counts or tests."""
    return not (_NOT_WEIGHTS.fullmatch(folded(heading)) or _P_VALUE.search(heading))


def _heads_p_values(heading: str) -> bool:
    return bool(_P_VALUE.search(heading)) and not _LOGARITHM.search(heading)


def read_edge_list(sheet: Sheet, weight: str | None) -> ListedPairs:
    """Read a table with one pair in each row."""
    header = sheet.header
    if len(header) < 2:
        raise InputError(f"{sheet.name}: has one column; give a source, a target and a weight")
    first = int(has_row_numbers(sheet) or (not header[0] and len(header) > 3))
    ends = named_ends(header) or _unnamed_ends(sheet, first)
    first = first if named_ends(header) else ends[0]
    rest = [k for k in range(first, len(header)) if k not in ends]
    rows = sheet.sample or [header]
    numeric = [k for k in rest if folded(header[k]) in _WEIGHTS or holds_numbers(rows, k)]
    logical = [k for k in rest if _words(rows, k) <= _TRUTH.keys()]
    has_header = _has_header(sheet, ends, numeric or logical)
    signs = sign_columns(header, {k: _words(rows, k) for k in rest})
    flags = [k for k in signs if flagged_sign(header[k])]
    unused = signs if set(numeric) - set(signs) else flags
    unused = [k for k in unused if folded(header[k]) not in _WEIGHTS]
    numeric, logical = ([k for k in own if k not in unused] for own in (numeric, logical))
    if has_header:
        column = choose_weight(sheet.name, header, numeric or logical, weight)
        column = column if weight else signed_twin(header, rows, numeric, column)
    else:
        header = [str(k + 1) for k in range(len(header))]
        numeric = [
            k for k in rest if k in numeric or (is_number(sheet.header[k]) and k not in signs)
        ]
        column = choose_weight(sheet.name, header, (numeric or logical)[:1], weight)
    text = {"source": ends[0], "target": ends[1]}
    weights = {} if column is None else {"weight": column}
    if (sign := next((k for k in signs if k != column), None)) is not None:
        text["sign"] = sign
    if column in logical:
        frame = sheet.columns(text | weights, {}, has_header).with_columns(
            pl.col("weight").str.to_lowercase().replace_strict(_TRUTH, default=None)
        )
    else:
        frame = sheet.columns(text, weights, has_header)
    if header[:2] == ["source", "target"]:
        frame = frame.with_columns(as_written(frame[end]) for end in ("source", "target"))
    if sign is not None:
        frame = frame.with_columns(sign=as_signs(header[sign], frame["sign"]))
        frame = signed(sheet.name, frame) if weights else frame
    used = ", ".join(header[k] or str(k + 1) for k in (text | weights).values())
    form = f"an edge list (columns {used})"
    if column is None and (tests := [name for name in header if _heads_p_values(name)]):
        form += f" with tests in {tests[0]} (p-values are never strengths)"
    pairs = pairs_by_name(sheet.name, form, frame, directed=_direction(header, sheet.sample))
    if weights or any(may_be_weight(header[k]) for k in numeric):
        return pairs
    return replace(pairs, signs=signs_of(frame["sign"]) if "sign" in text else np.ones(len(frame)))


def _unnamed_ends(sheet: Sheet, first: int) -> tuple[int, int]:
    """Return the first two columns, unless a third holds names and one of those two does not."""
    rows, (left, middle, right) = sheet.sample or [sheet.header], range(first, first + 3)
    if "suid" in map(folded, sheet.header):
        raise InputError(
            f"{sheet.name}: is a Cytoscape table with no source and target; export GraphML instead"
        )
    a, b, c = (_words([sheet.header, *rows], k) - {""} for k in (left, middle, right))
    if not any(_words(rows, right)) or holds_numbers(rows, right) or a & b:
        return left, middle
    if a & c or _words(rows, middle) <= _INTERACTIONS:
        return left, right
    is_count = holds_numbers(rows, left) and len(a) >= len(rows) and len(c) > _MOST_KINDS
    return (middle, right) if b & c or is_count else (left, middle)


def _has_header(sheet: Sheet, ends: Sequence[int], valued: Sequence[int]) -> bool:
    header = sheet.header
    has_row_names = not header[0] and any(row[0] for row in sheet.sample)
    if not sheet.may_lack_header or has_row_names or is_pair_header(header):
        return True
    nodes = {cell for row in sheet.sample for k, cell in enumerate(row) if k in ends} - {""}
    # pandas numbers the columns that have no names. Only among counts could that be a pair.
    is_numbered = header == [str(k) for k in range(len(header))]
    if is_numbered and not all(cell.isdigit() for row in sheet.sample for cell in row):
        return True
    if nodes & {header[k] for k in ends}:
        return False
    if not valued:
        return bool(named_ends(header)) and not any(map(is_number, header))
    cells = [header[k].lower() for k in valued]
    return not any(is_value(cell) or is_missing(cell) or cell in _TRUTH for cell in cells)


def _direction(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool | None:
    """Return what a column `type` says, as Gephi has it. Our undirected results need none."""
    keys = list(map(folded, header))
    kinds = _words(rows, keys.index("type")) if "type" in keys else set()
    if kinds in ({"directed"}, {"undirected"}):
        return "directed" in kinds
    is_ours = keys[:2] == ["source", "target"] and any(pair <= set(keys) for pair in _OUR_COLUMNS)
    return False if is_ours else None


def _cells(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [row[column].lower() if column < len(row) else "" for row in rows]


def _words(rows: Sequence[Sequence[str]], column: int) -> set[str]:
    return set(_cells(rows, column))
