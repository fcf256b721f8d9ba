"""Edge lists that keep a weight's size in one column, and its sign in another."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.headings import folded
from unbraid.io.text.numbers import MISSING, is_number
from unbraid.runtime.arrays import Floats

# CoNet writes copresence and mutualExclusion, and MENA pp and np.
_POSITIVE = (
    r"\+(ve)?|\+?1([.,]0+)?|plus|pos(itive\w*(.(cor|ass|int)\w*)?)?|up(.?regulat\w+)?|activat\w+"
    r"|stimulat\w+|co-?(presence|occurrence)|\(?pp\)?|direct|correlat(ed|ion)"
)
_NEGATIVE = (
    r"[-−–](ve|1([.,]0+)?)?|minus|neg(ative\w*(.(cor|ass|int)\w*)?)?|down(.?regulat\w+)?"
    r"|(inhibit|repress)\w+|(mutual|co).?exclusion|\(?np\)?|inverse|anti.?correlat(ed|ion)"
)
_HEADING = re.compile(r"(?i)(^|[\W_])(signs?|sgn|direction|polarity)($|[\W_])")
_FLAG = re.compile(
    r"(is|has|consensus)?(?:(neg(ative)?|(inhibit|repress)\w+|anticorrelated)"
    r"|pos(itive)?|(activat|stimulat)\w+)(edge|link|sign|cor\w*|assoc\w*)?"
)
_YES, _NO = ("true", "t", "yes", "y", "x", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")


def sign_columns(header: Sequence[str], cells: Mapping[int, set[str]]) -> list[int]:
    """Return the columns that hold signs, given their first cells in lower case; the best first.

    >>> sign_columns(["kind", "n", "is_negative"], {0: {"+", "-"}, 1: {"1"}, 2: {"1"}})
    [2, 0]
    """
    found = [k for k, words in cells.items() if _holds_signs(header[k], words - MISSING)]
    # Of two flags, a pair that does not activate need not inhibit.
    return sorted(found, key=lambda k: flagged_sign(header[k]) != "-")


def flagged_sign(heading: str) -> str | None:
    """Return the sign that true stands for under a heading such as `is_negative`."""
    flag = _FLAG.fullmatch(folded(heading))
    return flag and ("-" if flag[2] else "+")


def _holds_signs(heading: str, words: set[str]) -> bool:
    if flagged_sign(heading) and words <= {*_YES, *_NO}:
        return True
    signs = {word for word in words if re.fullmatch(f"{_POSITIVE}|{_NEGATIVE}", word)}
    if heading.lower() == "sign" or (_HEADING.search(heading) and signs):
        return True
    # Beside both signs there may be a word for neither, as "unknown" or 0.
    has_both = all(any(re.fullmatch(kind, x) for x in signs) for kind in (_POSITIVE, _NEGATIVE))
    if has_both and not any(map(is_number, words - signs - {"0", "0.0"})):
        return True
    # Ones alone may count anything, and dashes alone may stand for nothing.
    return signs == words and bool(signs - {"1", "1.0"}) and signs != {"-"}


def as_signs(heading: str, cells: pl.Series) -> pl.Series:
    """Return a column of signs in lower case, with + and - in place of true and false."""
    words = cells.fill_null("").str.to_lowercase()
    if not (yes := flagged_sign(heading)):
        return words
    no = "+-".replace(yes, "")
    # An empty cell says no only where no other word does.
    unmarked = _NO if words.is_in(_NO).any() else MISSING
    return words.replace(dict.fromkeys(_YES, yes) | dict.fromkeys(unmarked, no))


def signs_of(words: pl.Series) -> Floats:
    """Return -1 for each word that says negative, and 1 for any other."""
    return np.where(words.str.contains(f"^({_NEGATIVE})$").to_numpy(), -1.0, 1.0)


def signed(origin: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Return an edge list with its column `sign` applied to its column `weight`."""
    words, weight = frame["sign"], frame["weight"]
    positive, negative = (words.str.contains(f"^({kind})$") for kind in (_POSITIVE, _NEGATIVE))
    is_plain = positive.any() and "0" not in words
    if not negative.any() and (is_plain or (weight < 0).any()):
        return frame
    wrong = (~(positive | negative) & (weight > 0)) | (positive & (weight < 0))
    if len(rows := frame.filter(wrong)):
        row = rows.row(0, named=True)
        raise InputError(
            f"{origin}: the pair {row['source']}, {row['target']} has the weight {row['weight']:g} "
            f"and the sign {row['sign']!r}; correct the sign to + or -, or remove that column"
        )
    return frame.with_columns(weight=(-weight.abs()).zip_with(negative, weight))
