"""The SNPs that some traits of a group have and others lack.

A trait's sums on the SNPs that it shares with another are its own sums, less those in the other's
gaps. So SNPs that all traits have cost nothing, and traits with the same gaps share one product.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from unbraid.runtime.arrays import Floats, Integers, Mask

_MANY_TRAITS = 64
_MOST_SHARE_PICKED = 0.5


def gap_precision(n_leading: int) -> type[np.floating]:
    """With many traits, single precision halves the work, and rounds only what is taken off."""
    return np.float32 if n_leading >= _MANY_TRAITS else np.float64


def block_products(left: NDArray[Any], right: NDArray[Any], blocks: list[slice]) -> NDArray[Any]:
    """Return `left @ right.T` over each block of columns."""
    products = np.empty((len(blocks), len(left), len(right)), right.dtype)
    for product, block in zip(products, blocks, strict=True):
        np.dot(left[:, block], right[:, block].T, out=product)  # A thin matmul holds the GIL.
    return products


def blocks_among(columns: Integers, blocks: list[slice]) -> list[slice]:
    """Return each block's run of some ascending `columns`."""
    bounds = columns.searchsorted([(block.start, block.stop) for block in blocks])
    return [slice(*pair) for pair in bounds.tolist()]


@dataclass(frozen=True)
class Gaps:
    """The distinct `patterns` of some traits' gaps, with 1 for each of the `columns` they lack."""

    columns: Integers | slice
    blocks: list[slice]
    patterns: NDArray[Any]
    pattern_of: Integers

    @classmethod
    def of(cls, present: Mask, wanted: Mask, blocks: list[slice], dtype: type[np.floating]) -> Self:
        """Find the gaps of a traits-by-SNPs array among the `wanted` SNPs."""
        columns: Integers | slice = slice(None)
        uneven = np.flatnonzero(wanted & ~present.all(axis=0))
        if len(uneven) < _MOST_SHARE_PICKED * len(wanted):
            columns, blocks, present = uneven, blocks_among(uneven, blocks), present.take(uneven, 1)
        seen: dict[bytes, int] = {}
        keys = (row.tobytes() for row in np.packbits(present, axis=1))
        example = [seen.setdefault(key, k) for k, key in enumerate(keys)]
        distinct = np.array([*seen.values()])
        patterns = (~present[distinct]).astype(dtype)
        return cls(columns, blocks, patterns, distinct.searchsorted(example))

    def sums(self, factor: Floats, is_negative: Mask | None) -> NDArray[Any]:
        """Return (n_blocks, n_rows, n_traits): each row's squares, summed in each trait's gaps."""
        picked = factor if isinstance(self.columns, slice) else factor.take(self.columns, 1)
        squares = np.square(picked, dtype=self.patterns.dtype)
        if is_negative is not None:
            squares[:, np.flatnonzero(is_negative[self.columns])] *= -1
        return block_products(squares, self.patterns, self.blocks).take(self.pattern_of, 2)


class PairGaps:
    """The gaps of a group in which every pair has one of the `n_leading` first traits."""

    def __init__(self, present: Mask, blocks: list[slice], n_leading: int) -> None:
        self.dtype, self._n_leading = gap_precision(n_leading), n_leading
        leading, rest = present[:n_leading], present[n_leading:]
        self._all = Gaps.of(present, np.any(leading, axis=0), blocks, self.dtype)
        self._leading = (
            Gaps.of(leading, np.any(rest, axis=0), blocks, self.dtype) if len(rest) else None
        )

    def sums(self, factor: Floats, is_negative: Mask | None) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each leading trait's squares in every trait's gaps, and then the reverse.

        Both are (n_blocks, n_leading, n_traits).
        """
        first = self._all.sums(factor[: self._n_leading], is_negative)
        second = first[..., : self._n_leading]
        if self._leading:
            rest = self._leading.sums(factor[self._n_leading :], is_negative)
            second = np.concatenate([second, rest], axis=1)
        return first, second.swapaxes(1, 2)
