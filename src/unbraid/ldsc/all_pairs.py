"""The genetic covariance of every pair of traits, with a jackknife over blocks that all share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.errors import InputError
from unbraid.ldsc.alleles import Codes
from unbraid.ldsc.ld import LD
from unbraid.ldsc.pair_sums import (
    COUNT,
    N_SUMS,
    ROOT_N,
    WEIGHT,
    WX,
    WXX,
    WXY,
    WY,
    block_sums,
    usable_alleles,
)
from unbraid.ldsc.regression import N_BLOCKS, Model
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import require_memory
from unbraid.stats.jackknife import block_edges

FEWEST_BLOCKS = 20
"""A pair whose shared SNPs fall in fewer blocks has no usable standard error."""
WEAK_Z = 4
"""A trait whose h² is under this many standard errors has unreliable correlations."""


@dataclass(frozen=True)
class PairEstimates:
    """(n_traits, n_traits) matrices on the observed scale.

    A pair with too little overlap has NaN throughout. rg is NaN also where an h² is not positive.

    Attributes
    ----------
    covariance
        Genetic covariances, with h² on the diagonal.
    covariance_delete
        (n_blocks, n_traits, n_traits) the same without each block.
    intercept_se
        0 where the intercept was fixed.
    n_pair
        The mean of sqrt(N₁N₂) over the pair's `n_snps` shared SNPs.
    """

    covariance: Floats
    intercept: Floats
    covariance_delete: SharedArray
    covariance_se: Floats
    intercept_se: Floats
    rg: Floats
    rg_se: Floats
    n_pair: Floats
    n_snps: Integers
    m: float


def require_room(n_traits: int, n_snps: int, n_blocks: int, n_threads: int) -> None:
    """Refuse a job whose delete values and working arrays cannot fit in memory."""
    matrices = (n_blocks + 4 * N_SUMS + 3 * N_SUMS * n_threads) * n_traits**2
    working = (N_SUMS + 2) * n_threads * n_traits * n_snps / n_blocks
    what = f"correlating {n_traits:,} traits"
    require_memory(8 * (matrices + working), what, "use fewer traits, --blocks or --threads")


def all_pairs(
    traits: Sequence[Trait],
    models: Sequence[Model],
    ld: LD,
    *,
    alleles: Codes | None = None,
    intercepts: Floats | None = None,
    n_blocks: int = N_BLOCKS,
    pool: Pool | None = None,
) -> PairEstimates:
    """Regress every product of two traits' Z on the LD scores.

    Parameters
    ----------
    traits
        Aligned to `ld`. Each piece looks them up anew, so they may lie on disk.
    models
        For each trait, the `weighted_by` of its own fit.
    alleles
        The reference's unsigned pair codes. Where it has none, the majority of traits decides.
    intercepts
        (n_traits, n_traits) fixed intercepts, NaN where free.
    """
    pool, n_traits = pool or Pool(), len(traits)
    alleles = usable_alleles(traits, len(ld), alleles, pool)
    edges = _shared_edges(alleles, n_blocks)
    first, second = np.triu_indices(n_traits)
    fixed = np.full(len(first), np.nan) if intercepts is None else intercepts[first, second]
    # Where each cell of a square matrix lies among the pairs.
    square = np.empty((n_traits, n_traits), np.intp)
    square[first, second] = square[second, first] = np.arange(len(first))

    groups, total, n_shared = [], np.zeros((N_SUMS, len(first))), np.zeros(len(first), np.int64)
    for group in block_sums(traits, models, ld, alleles, edges, pool):
        groups.append(group)
        for sums in group.get():
            total += sums
            n_shared += sums[COUNT] > 0
    n_snps = total[COUNT].astype(np.int64)
    total[:, n_shared < FEWEST_BLOCKS] = np.nan

    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = _solve(total, fixed, square)
        delete = np.empty((len(edges) - 1, n_traits, n_traits))
        errors = _standard_errors(_delete_values(groups, total, fixed, square, delete), estimates)
    covariance, intercept, rg = estimates[:, square]
    covariance_se, intercept_se, rg_se = np.where(np.isnan(estimates), np.nan, errors)[:, square]
    return PairEstimates(
        covariance=covariance,
        intercept=intercept,
        covariance_delete=pool.share(delete),
        covariance_se=covariance_se,
        intercept_se=intercept_se,
        rg=rg,
        rg_se=rg_se,
        n_pair=(total[ROOT_N] / total[COUNT])[square],
        n_snps=n_snps[square],
        m=float(ld.m.sum()),
    )


def _shared_edges(alleles: Codes, n_blocks: int) -> Integers:
    """Return the reference rows that cut the usable SNPs into blocks of equal count."""
    usable = np.flatnonzero(alleles.view(np.uint8) > 0)
    if not len(usable):
        raise InputError(
            "no SNP has alleles that can be aligned: A1 and A2 must be single bases, "
            "not A/T or C/G, and agree between the files"
        )
    edges = block_edges(len(usable), min(n_blocks, len(usable)))
    return np.append(usable[edges[:-1]], usable[-1] + 1)


def _solve(sums: Floats, fixed: Floats, square: Integers) -> Floats:
    """Return the covariance, intercept and rg of each pair. The sums lie along the first axis."""
    spread = sums[WEIGHT] * sums[WXX] - sums[WX] ** 2
    free = (sums[WXX] * sums[WY] - sums[WX] * sums[WXY]) / spread
    intercept = np.where(np.isnan(fixed), free, fixed + 0 * sums[WEIGHT])
    covariance = (sums[WXY] - intercept * sums[WX]) / sums[WXX]
    h2 = covariance[..., square.diagonal()]
    scale = np.sqrt(np.where(h2 > 0, h2, np.nan))
    first, second = np.triu_indices(len(square))
    return np.array([covariance, intercept, covariance / (scale[..., first] * scale[..., second])])


def _delete_values(
    groups: Sequence[SharedArray], total: Floats, fixed: Floats, square: Integers, kept: Floats
) -> Iterator[Floats]:
    """Yield `_solve` without each block in turn, and keep the covariances."""
    block = 0
    for group in groups:
        for values in _solve((total - group.get()).swapaxes(0, 1), fixed, square).swapaxes(0, 1):
            kept[block] = values[0].take(square)
            block += 1
            yield values


def _standard_errors(delete_values: Iterator[Floats], estimates: Floats) -> Floats:
    """Return jackknife standard errors without holding all delete values at once."""
    n_blocks, shifts, squares = 0, np.zeros_like(estimates), np.zeros_like(estimates)
    for values in delete_values:
        shift = values - estimates
        shifts += shift
        squares += shift * shift
        n_blocks += 1
    variance = squares / n_blocks - (shifts / n_blocks) ** 2
    return np.asarray(np.sqrt((n_blocks - 1) * np.maximum(variance, 0)))
