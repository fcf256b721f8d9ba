"""A short cut through blocks that a program wrote with plain tabs and fixed decimals.

Munged GWAS are such files, and reading them is most of the work of `h2` and `rg`. Eight characters
are read as one integer and turned into their number with three multiplications, which takes under
half the time of a general parser. Anything else raises `NotPlainError`, and goes to that parser.
"""

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.arrays import Integers, Mask

_MOST_DIGITS = 15
_PADDING = b" " * 16
_EACH_BYTE = 0x0101010101010101
# For each count, two words in which so many of the last bytes are set.
_LAST_BYTES = (255 * np.tri(17, 16, -1, np.uint8)[:, ::-1]).view("<u8")


class NotPlainError(Exception):
    """The block needs the general parser."""


class PlainCells:
    """The cells of whole lines, each with `width` cells between tabs."""

    def __init__(self, data: bytes, width: int) -> None:
        self._padded = _PADDING + data
        self._bytes = np.frombuffer(self._padded, np.uint8)
        ends = np.flatnonzero(self._bytes <= ord("\n"))
        _require(data.endswith(b"\n") and len(ends) % width == 0)
        self._ends = ends.reshape(-1, width).T.copy()
        n_tabs = np.count_nonzero(self._bytes == ord("\t"))
        _require(n_tabs == self._ends[:-1].size)
        _require((self._bytes.take(self._ends[-1]) == ord("\n")).all())

    def letters(self, column: int) -> NDArray[np.uint8]:
        """Return the character of each cell, or white space if it is empty."""
        starts = self._starts(column)
        _require((self._ends[column] - starts).max() <= 1)
        return self._bytes.take(starts)

    def numbered(self, column: int, prefix: bytes) -> Integers:
        """Return the number that follows `prefix` in each cell."""
        starts, ends = self._starts(column), self._ends[column]
        for letter in prefix:
            _require((self._bytes.take(starts) == letter).all())
            starts += 1
        lengths = ends - starts
        _require(lengths.min() > 0)
        return spelt_numbers(self._padded, ends, lengths)

    def thousandths(self, column: int) -> tuple[Integers, Mask]:
        """Return 1000 times each number, and which cells are filled.

        Every number must have as many decimals as the first, and at most three.
        """
        starts, ends = self._starts(column), self._ends[column]
        filled = ends > starts
        negative = self._bytes.take(starts) == ord("-")
        lengths = ends - starts
        lengths -= negative
        first = filled.argmax()
        decimals = len(self._bytes[starts[first] : ends[first]].tobytes().partition(b".")[2])
        _require(decimals <= 3 and not (filled & (lengths <= decimals)).any())
        if decimals:
            _require(((self._bytes.take(ends - decimals - 1) == ord(".")) | ~filled).all())
        values = spelt_numbers(self._padded, ends, lengths, decimals)
        if decimals < 3:
            values *= 10 ** (3 - decimals)
        values *= 1 - 2 * negative.view(np.int8)
        return values, filled

    def _starts(self, column: int) -> Integers:
        if column:
            return np.asarray(self._ends[column - 1] + 1)
        return np.concatenate([[len(_PADDING)], self._ends[-1, :-1] + 1])


def spelt_numbers(padded: bytes, ends: Integers, lengths: Integers, decimals: int = 0) -> Integers:
    """Return the number spelt before each end, passing over a point before the decimals.

    No end may lie within the first 16 bytes.
    """
    longest = lengths.max()
    _require(longest <= _MOST_DIGITS)
    words = _last_bytes(padded, ends, lengths, 2 if longest > 8 else 1)
    if decimals:
        low, point = words[-1], 8 * (7 - decimals)
        whole = (low << (64 - point)) >> (56 - point)
        low &= _LAST_BYTES[decimals, -1]
        low |= whole
    parts = _eight_digits(words)
    values: Integers = parts[-1]
    if longest > 8:
        values += parts[0] * 10 ** (7 if decimals else 8)
    return values


def _last_bytes(
    padded: bytes, ends: Integers, counts: Integers, n_words: int
) -> NDArray[np.uint64]:
    """Return (n_words, n_ends) the last `counts` characters before each end, less "0"."""
    size = 8 * n_words
    windows = np.ndarray((len(padded) - size + 1,), f"V{size}", padded, strides=(1,))
    words = windows[ends - size].view("<u8").reshape(-1, n_words)
    words ^= ord("0") * _EACH_BYTE
    words &= _LAST_BYTES[:, -n_words:].take(counts, 0)
    return np.ascontiguousarray(words.T)


def _eight_digits(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Join the digits of each word in place: into pairs, then fours, then all eight."""
    _require(words.view(np.uint8).max() <= 9)
    for bits, scale, mask in ((8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF)):
        words *= (scale << bits) + 1
        words >>= bits
        words &= mask
    words *= (10_000 << 32) + 1
    words >>= 32
    return words.view(np.int64)


def _require(condition: object) -> None:
    if not condition:
        raise NotPlainError
