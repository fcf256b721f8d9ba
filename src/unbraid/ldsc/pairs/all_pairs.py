"""The genetic covariance of every pair of traits, with a jackknife over blocks that all share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unbraid.ldsc.alleles import Codes
from unbraid.ldsc.ld import LD
from unbraid.ldsc.loci import Loci
from unbraid.ldsc.own_fit import Selection
from unbraid.ldsc.pairs.gaps import gap_precision
from unbraid.ldsc.pairs.shared_snps import shared_edges, usable_alleles
from unbraid.ldsc.pairs.solving import solve_pairs
from unbraid.ldsc.pairs.sums import N_KINDS, N_SUMS, TraitGroup, block_sums
from unbraid.ldsc.regression import N_BLOCKS, Model
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import require_disk, require_memory

_MOST_BYTES_IN_MEMORY = 300_000_000


@dataclass(frozen=True)
class PairEstimates:
    """(n_traits, n_traits) matrices on the observed scale.

    A pair with too little overlap has NaN throughout. rg is NaN also where an h² is not positive.

    Attributes
    ----------
    covariance
        Genetic covariances, with h² on the diagonal. They are rg times the root of both h², unless
        an h² is too near 0; then they are those of the shared SNPs.
    covariance_delete
        (n_blocks, n_traits, n_traits) the same without each block.
    rg
        A covariance over the root of two h², all three on the SNPs that the pair shares.
    intercept_se
        0 where the intercept was fixed.
    n_snps
        How many SNPs each pair shares.
    """

    covariance: Floats
    intercept: Floats
    covariance_delete: SharedArray
    covariance_se: Floats
    intercept_se: Floats
    rg: Floats
    rg_se: Floats
    n_snps: Integers
    m: float


def require_room(n_traits: int, n_snps: int, n_blocks: int, pool: Pool) -> None:
    """Refuse a job whose working arrays cannot fit in this machine's memory, or on disk."""
    n_threads, n_delete = (0, 0) if pool.remote else (pool.n_workers, n_blocks)
    matrices = (n_delete + 4 * N_SUMS + N_SUMS * n_threads) * n_traits**2
    working = 7 * n_threads * n_traits * n_snps / n_blocks
    what = f"correlating {n_traits:,} traits"
    require_memory(8 * (matrices + working), what, "use fewer traits or threads, or a cluster")
    if folder := _spill_folder(n_traits, n_blocks, pool):
        # Half a matrix for the delete values, which a cluster also keeps whole.
        delete = 4 * (1 + 2 * pool.remote) * n_blocks * n_traits**2
        n_bytes = _spilled_bytes(n_traits, n_blocks) + delete
        require_disk(n_bytes, folder, what, f"move {'UNBRAID_CACHE' if pool.remote else 'TMPDIR'}")


def all_pairs(
    traits: Sequence[Trait],
    models: Sequence[Model],
    ld: LD,
    *,
    loci: Sequence[Loci] | None = None,
    selection: Selection | None = None,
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
    models, loci
        For each trait, the `weighted_by` and the large loci of its own fit.
    selection
        That of the traits' own fits.
    alleles
        The reference's unsigned pair codes. Where it has none, the majority of traits decides.
    intercepts
        (n_traits, n_traits) fixed intercepts, NaN where free.
    """
    pool, n_traits, selection = pool or Pool(), len(traits), selection or Selection()
    alleles = usable_alleles(traits, len(ld), alleles, selection.excluded, pool)
    group = TraitGroup(traits, models, loci or [None] * n_traits, selection.chi2_max, n_traits)
    fixed = np.full((n_traits, n_traits), np.nan) if intercepts is None else intercepts
    folder = _spill_folder(n_traits, n_blocks, pool)
    return estimate_group(group, ld, alleles, shared_edges(alleles, n_blocks), fixed, folder, pool)


def estimate_group(
    group: TraitGroup,
    ld: LD,
    alleles: Codes,
    edges: Integers,
    intercepts: Floats,
    folder: Path | None,
    pool: Pool,
) -> PairEstimates:
    """Estimate the pairs of a group, on the SNPs that have these `alleles`, in these blocks."""
    sums, in_loci = block_sums(group, ld, alleles, edges, folder, pool)
    matrices, delete = solve_pairs(group, sums, in_loci, intercepts, folder, pool)
    n_snps = matrices.pop("n_snps").astype(np.int64)
    return PairEstimates(**matrices, covariance_delete=delete, n_snps=n_snps, m=float(ld.m.sum()))


def _spilled_bytes(n_traits: int, n_blocks: int) -> int:
    per_pair = 8 * N_KINDS + np.dtype(gap_precision(n_traits)).itemsize * (N_SUMS - N_KINDS)
    return per_pair * n_blocks * n_traits**2 // 2


def _spill_folder(n_traits: int, n_blocks: int, pool: Pool) -> Path | None:
    is_large = _spilled_bytes(n_traits, n_blocks) > _MOST_BYTES_IN_MEMORY
    return pool.scratch if is_large or pool.remote else None
