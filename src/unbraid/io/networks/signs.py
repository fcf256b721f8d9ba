"""Edge lists that keep a weight's size in one column, and its sign in another."""

import re

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.numbers import MISSING
from unbraid.runtime.arrays import Floats

# CoNet writes copresence and mutualExclusion, and MENA pp and np.
_POSITIVE = (
    r"\+|\+?1([.,]0+)?|pos(itive\w*(.(cor|ass|int)\w*)?)?|up|activat\w+|stimulat\w+|co-?presence"
    r"|\(?pp\)?|direct|correlat(ed|ion)"
)
_NEGATIVE = (
    r"[-−](1([.,]0+)?)?|neg(ative\w*(.(cor|ass|int)\w*)?)?|down|(inhibit|repress)\w+"
    r"|mutual.?exclusion|\(?np\)?|inverse|anti.?correlat(ed|ion)"
)
_HEADING = re.compile(r"(?i)(^|[\W_])(signs?|sgn|direction|polarity)($|[\W_])")


def holds_signs(heading: str, words: set[str]) -> bool:
    """Say whether a column holds signs, given its first cells in lower case.

    >>> holds_signs("kind", {"+", "-"}), holds_signs("sign", {"1"}), holds_signs("n", {"1"})
    (True, True, False)
    """
    words = words - MISSING
    signs = {word for word in words if re.fullmatch(f"{_POSITIVE}|{_NEGATIVE}", word)}
    if heading.lower() == "sign" or (_HEADING.search(heading) and signs):
        return True
    # Ones alone may count anything, and dashes alone may stand for nothing.
    return signs == words and bool(signs - {"1", "1.0"}) and signs != {"-"}


def signs_of(words: pl.Series) -> Floats:
    """Return -1 for each word that says negative, and 1 for any other."""
    negative = words.fill_null("").str.to_lowercase().str.contains(f"^({_NEGATIVE})$")
    return np.where(negative.to_numpy(), -1.0, 1.0)


def signed(origin: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Return an edge list with its column `sign` applied to its column `weight`."""
    words, weight = frame["sign"].fill_null("").str.to_lowercase(), frame["weight"]
    positive, negative = (words.str.contains(f"^({kind})$") for kind in (_POSITIVE, _NEGATIVE))
    if not negative.any() and (positive.any() or (weight < 0).any()):
        return frame
    wrong = (~(positive | negative) & (weight > 0)) | (positive & (weight < 0))
    if len(rows := frame.filter(wrong)):
        row = rows.row(0, named=True)
        raise InputError(
            f"{origin}: the pair {row['source']}, {row['target']} has the weight {row['weight']:g} "
            f"and the sign {row['sign'] or ''!r}; correct the sign to + or -, or remove that column"
        )
    return frame.with_columns(weight=(-weight.abs()).zip_with(negative, weight))
