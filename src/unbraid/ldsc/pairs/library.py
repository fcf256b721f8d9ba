"""A few new traits against each trait of a library, in time and memory that grow with the pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from unbraid.ldsc.alleles import EITHER_PAIR, Codes
from unbraid.ldsc.ld import LD
from unbraid.ldsc.own_fit import OwnFit, Selection
from unbraid.ldsc.pairs.all_pairs import PairEstimates, estimate_group
from unbraid.ldsc.pairs.shared_snps import shared_edges, usable_alleles
from unbraid.ldsc.pairs.sums import N_SUMS, TraitGroup
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import require_memory
from unbraid.stats.tiles import bands

_TRAITS_IN_A_PIECE = 25


@dataclass(frozen=True)
class LibraryEstimates:
    """The fields of `PairEstimates`, as (n_new, n_library) matrices.

    Attributes
    ----------
    rg_delete
        (n_blocks, n_new, n_library) rg without each block; NaN where an h² is then not above 0.
    n_aligned
        For the new traits and then the library's, how many SNPs have usable alleles.
    """

    covariance: Floats
    intercept: Floats
    covariance_se: Floats
    intercept_se: Floats
    rg: Floats
    rg_se: Floats
    n_snps: Integers
    rg_delete: Floats
    n_aligned: Integers


def require_library_room(
    n_new: int, n_library: int, n_snps: int, n_blocks: int, pool: Pool
) -> None:
    """Refuse a job whose pieces cannot fit in this machine's memory."""
    size = n_new + max(_TRAITS_IN_A_PIECE, n_new)
    piece = size * (N_SUMS * n_blocks * n_new + 7 * n_snps / n_blocks)
    n_cells = 2 * n_blocks * n_new * n_library + (0 if pool.remote else pool.n_workers * piece)
    require_memory(8 * n_cells, f"correlating {n_new:,} new traits", "take fewer at a time")


def against_library(
    traits: Sequence[Trait],
    fits: Sequence[OwnFit],
    n_new: int,
    ld: LD,
    *,
    selection: Selection,
    alleles: Codes | None,
    intercepts: Sequence[float | None],
    pair_intercept: float | None,
    n_blocks: int,
    pool: Pool,
) -> LibraryEstimates:
    """Pair each of the first `n_new` traits with each of the others, as `all_pairs` would.

    The new traits alone set the blocks, and the alleles that the reference does not list, so that
    no pair depends on the rest of the library.
    """
    new = [traits[k] for k in range(n_new)]
    usable = usable_alleles(new, len(ld), alleles, selection.excluded, pool.local)
    edges = shared_edges(usable, n_blocks)
    # A library's trait has its own h² from all of its SNPs, also those that no new trait has.
    edges[[0, -1]] = 0, len(ld)
    is_open = usable == 0 if selection.excluded is None else (usable == 0) & ~selection.excluded
    for trait in new:
        is_open[trait.rows[trait.alleles != 0]] = False
    listed = np.zeros_like(usable) if alleles is None else alleles
    usable = np.where(is_open, np.where(listed > 0, listed, EITHER_PAIR), usable).astype(np.int8)

    models, loci = [own.fit.weighted_by for own in fits], [own.loci for own in fits]
    everything = TraitGroup(traits, models, loci, selection.chi2_max, n_new)
    fixed = np.array(intercepts, np.float64), np.nan if pair_intercept is None else pair_intercept
    arrays = [pool.share(array) for array in (ld.total, ld.weight, usable)]
    n_library = len(traits) - n_new
    size = min(max(_TRAITS_IN_A_PIECE, n_new), -(-n_library // pool.n_workers))
    estimate = partial(_estimate, everything, arrays, ld.m, edges, *fixed)
    parts = list(pool.map(estimate, bands(n_library, size), "Correlating with the library"))
    joined: dict[str, Any] = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts], axis=-1)
        for field in fields(LibraryEstimates)
    }
    counts = [parts[0].n_aligned[:n_new], *(part.n_aligned[n_new:] for part in parts)]
    return replace(LibraryEstimates(**joined), n_aligned=np.concatenate(counts))


def _estimate(
    everything: TraitGroup,
    arrays: list[SharedArray],
    m: Floats,
    edges: Integers,
    own_intercepts: Floats,
    pair_intercept: float,
    part: range,
) -> LibraryEstimates:
    n_new = everything.n_leading
    members = [*range(n_new), *(n_new + k for k in part)]
    group = TraitGroup(
        [everything.traits[k] for k in members],
        [everything.models[k] for k in members],
        [everything.loci[k] for k in members],
        everything.chi2_max,
        n_new,
    )
    fixed = np.where(np.eye(len(members)), own_intercepts[members], pair_intercept)
    total, weight, alleles = (array.get() for array in arrays)
    found = estimate_group(group, LD(total, weight, m), alleles, edges, fixed, None, Pool())
    return _new_by_library(found, n_new)


def _new_by_library(found: PairEstimates, n_new: int) -> LibraryEstimates:
    delete = found.covariance_delete.get()
    h2 = delete.diagonal(axis1=1, axis2=2)
    root = np.sqrt(np.where(h2 > 0, h2, np.nan))
    shared = (field.name for field in fields(LibraryEstimates) if hasattr(found, field.name))
    return LibraryEstimates(
        **{name: getattr(found, name)[:n_new, n_new:] for name in shared},
        rg_delete=delete[:, :n_new, n_new:] / (root[:, :n_new, None] * root[:, None, n_new:]),
        n_aligned=found.n_snps.diagonal(),
    )
