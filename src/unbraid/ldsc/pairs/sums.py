"""The regression sums of pairs of traits, as matrix products over one block of SNPs at a time.

A pair's weight is c₁·c₂, with c = 1 / (E[χ²]·√w) where a trait has the SNP and 0 elsewhere. Its
design is x = √(N₁N₂)·ℓ/M and its response y = Z₁Z₂. All three split into a factor for each trait,
so each sum is the Gram matrix of a traits-by-SNPs array. For a trait's h² on the SNPs that it
shares with another, see `gaps`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.ldsc.alleles import Codes
from unbraid.ldsc.ld import LD, at_least_one, concatenate, expand
from unbraid.ldsc.loci import Loci
from unbraid.ldsc.pairs.gaps import PairGaps, block_products, blocks_among
from unbraid.ldsc.pairs.locus_sums import PooledLoci, locus_sums
from unbraid.ldsc.pairs.shared_snps import batches
from unbraid.ldsc.regression import Model
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray

N_KINDS = 5
WEIGHT, WY, WX, WXY, WXX = range(N_KINDS)
COUNT = 2 * N_KINDS
N_SUMS = N_KINDS + COUNT + 1

# Blocks are summed together up to this many cells: few numpy calls, on arrays that fit a cache.
_CELLS = 100_000
# Opening a stored trait costs as much as using one block of it, so a piece reads a few.
_CELLS_READ, _MOST_BLOCKS_READ = 20_000_000, 5
_LEAST_USABLE_SHARE = 0.8


def pair_order(n_traits: int, n_leading: int) -> tuple[Integers, Integers]:
    """Return the traits of each pair: each with itself, then each leading one with later ones.

    >>> [side.tolist() for side in pair_order(3, 3)]
    [[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    """
    own, (first, second) = np.arange(n_traits), np.triu_indices(n_leading, 1, n_traits)
    return np.append(own, first), np.append(own, second)


@dataclass(frozen=True)
class TraitGroup:
    """Traits with their own fits' weights and loci. Every pair has one of the `n_leading` first."""

    traits: Sequence[Trait]
    models: Sequence[Model]
    loci: Sequence[Loci | None]
    chi2_max: float | None
    n_leading: int


class RunSums(NamedTuple):
    """The sums of a run of blocks."""

    products: SharedArray
    """(n_blocks, N_KINDS, n_pairs)"""
    in_gaps: SharedArray
    """(n_blocks, COUNT + 1, n_pairs): each kind of the first trait's own sums in the gaps of the
    second, then the reverse, and last the count of shared SNPs."""


def block_sums(
    group: TraitGroup, ld: LD, alleles: Codes, edges: Integers, folder: Path | None, pool: Pool
) -> tuple[list[RunSums], Floats | None]:
    """Return the sums of runs of blocks, and the total of `locus_sums`.

    The former are kept in `folder`, if there is one.
    """
    traits, n_blocks = group.traits, len(edges) - 1
    locate = partial(_locate, traits, edges)
    offsets = np.concatenate(list(pool.map(locate, batches(traits, pool), "Cutting into blocks")))
    shared = (pool.share(array) for array in (ld.total, ld.weight, alleles))
    cells = len(traits) * int(np.count_nonzero(alleles)) // n_blocks
    n_summed = max(_CELLS // cells, 1)
    n_read = max(min(_CELLS_READ // cells, _MOST_BLOCKS_READ), n_summed)
    loci = PooledLoci.of(group.loci)
    listed_per_weight = ld.listed_per_weight if loci else np.nan
    job = _Job(group, loci, float(ld.m.sum()), listed_per_weight, n_summed, folder, *shared)
    pieces = [(edges[run], offsets[:, run]) for run in _runs(edges, n_read)]
    sums, in_loci = [], None
    for runs, own_loci in pool.map(job.sums, pieces, "Correlating the pairs"):
        sums += runs
        in_loci = _plus(in_loci, own_loci)
    return sums, in_loci


def _plus(total: Floats | None, part: Floats | None) -> Floats | None:
    return part if total is None else total if part is None else total + part


def _runs(edges: Integers, n_blocks: int) -> list[slice]:
    """Return the edges of each run of so many blocks."""
    return [slice(start, start + n_blocks + 1) for start in range(0, len(edges) - 1, n_blocks)]


def _locate(traits: Sequence[Trait], edges: Integers, batch: range) -> Integers:
    return np.array([np.searchsorted(traits[k].rows, edges.astype(np.int32)) for k in batch])


@dataclass(frozen=True)
class _Job:
    group: TraitGroup
    loci: PooledLoci | None
    m: float
    listed_per_weight: float
    n_summed: int
    folder: Path | None
    ld_scores: SharedArray
    weight_scores: SharedArray
    alleles: SharedArray

    def sums(self, piece: tuple[Integers, Integers]) -> tuple[list[RunSums], Floats | None]:
        """Sum the blocks between some edges, given each edge's place among each trait's SNPs."""
        edges, offsets = piece
        all_rows, *values, present = self._dense(slice(edges[0], edges[-1]), offsets[:, [0, -1]])
        bounds, runs, in_loci = np.searchsorted(all_rows, edges), [], None
        for run in _runs(edges, self.n_summed):
            own = slice(bounds[run][0], bounds[run][-1])
            blocks = [slice(*ends) for ends in pairwise((bounds[run] - own.start).tolist())]
            z, n = (np.ascontiguousarray(expand(array[:, own])) for array in values)
            sums, own_loci = self._run_sums(all_rows[own], z, n, present[:, own], blocks)
            runs.append(sums)
            in_loci = _plus(in_loci, own_loci)
        return runs, in_loci

    def _run_sums(
        self, rows: Integers, z: Floats, n: Floats, present: Mask, blocks: list[slice]
    ) -> tuple[RunSums, Floats | None]:
        group = self.group
        if group.chi2_max is not None:
            present &= z * z < group.chi2_max
        ld_scores, weight = self.ld_scores.get().take(rows), self.weight_scores.get().take(rows)
        weight, pairs = at_least_one(weight), pair_order(len(z), group.n_leading)
        # Single precision counts exactly up to 16 million SNPs in a block, and twice as fast.
        counts, in_loci = _paired(present.astype(np.float32), blocks, pairs, group.n_leading), None
        for block in blocks:
            if self.loci and (found := self.loci.at(rows[block])):
                owners, scales = found
                snps = ld_scores[block] / self.m, weight[block] * self.listed_per_weight
                data = z[:, block], n[:, block], present[:, block]
                in_loci = _plus(in_loci, locus_sums(owners, scales, *data, *snps, pairs))
                present[owners, block] &= scales == 0
        gaps = PairGaps(present, blocks, group.n_leading)
        between = pairs[0][len(n) :], pairs[1][len(n) :]
        products = np.empty((len(blocks), N_KINDS, len(pairs[0])))
        in_gaps = np.zeros((len(blocks), COUNT + 1, len(pairs[0])), gaps.dtype)
        in_gaps[:, COUNT] = counts
        share, is_negative = at_least_one(ld_scores) * (1 / self.m), ld_scores < 0
        negative = np.flatnonzero(is_negative)
        c = _root_weights(group.models, n, present, share, np.sqrt(weight))
        for kind, factor in _factors(c, z, n, np.sqrt(np.abs(ld_scores) * (1 / self.m))):
            is_signed = kind in (WX, WXY) and len(negative)
            products[:, kind] = _paired(factor, blocks, pairs, group.n_leading)
            for side, lost in enumerate(gaps.sums(factor, is_negative if is_signed else None)):
                in_gaps[:, side * N_KINDS + kind, len(n) :] = lost[:, *between]
            if is_signed:
                # Such a score has no square root, so it went in as positive and is taken off twice.
                few = factor[:, negative], blocks_among(negative, blocks)
                products[:, kind] -= 2 * _paired(*few, pairs, group.n_leading)
        return RunSums(*(SharedArray.of(own, self.folder) for own in (products, in_gaps))), in_loci

    def _dense(
        self, window: slice, spans: Integers
    ) -> tuple[Integers, NDArray[Any], NDArray[Any], Mask]:
        """Return reference rows, and as traits by SNPs: Z for the A or T allele, N and presence.

        Z and N stay `compact`.
        """
        alleles, rows = self.alleles.get()[window], np.arange(window.start, window.stop)
        codes, all_z, all_n = np.zeros((len(spans), len(rows)), np.int8), [], []
        for k, span in enumerate(spans.tolist()):
            part = (trait := self.group.traits[k]).part(*span)
            columns = np.subtract(part.rows, window.start, dtype=np.intp)
            codes[k][columns] = part.alleles
            all_z.append(np.zeros(len(rows), part.stored_z.dtype))
            all_z[k][columns] = part.stored_z
            all_n.append(np.full(len(rows), trait.stored_n[0]))
            if len(trait.stored_n) > 1:
                all_n[k][columns] = part.stored_n
        z, n = (concatenate(parts).reshape(codes.shape) for parts in (all_z, all_n))
        if np.count_nonzero(alleles) < _LEAST_USABLE_SHARE * len(rows):
            usable = np.flatnonzero(alleles)
            z, n, codes = z.take(usable, 1), n.take(usable, 1), codes.take(usable, 1)
            rows, alleles = rows[usable], alleles[usable]
        z *= np.sign(codes)
        return rows, z, n, (np.abs(codes) & alleles) != 0


def _root_weights(
    models: Sequence[Model], n: Floats, present: Mask, share: Floats, root_weight: Floats
) -> Floats:
    h2, intercept = np.array([(model.total, model.intercept) for model in models]).T[..., None]
    c = n * share
    c *= h2.clip(0, 1)
    c += intercept
    c *= root_weight
    if (intercept < 0).any():
        np.abs(c, out=c)
    return np.divide(present, c, out=c)


def _factors(c: Floats, z: Floats, n: Floats, root_x: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield each kind of sum with the traits' factors of it, which overwrite the arrays in turn."""
    yield WEIGHT, c
    x = np.sqrt(n, out=n)
    x *= root_x
    yield WY, np.multiply(z, c, out=z)
    yield WXY, np.multiply(z, x, out=z)
    yield WX, np.multiply(c, x, out=c)
    yield WXX, np.multiply(c, x, out=c)


def _paired(
    factor: NDArray[Any], blocks: list[slice], pairs: tuple[Integers, Integers], n_leading: int
) -> NDArray[Any]:
    """Return (n_blocks, n_pairs): the sum of the product of each pair's two rows."""
    n_traits, products = len(factor), block_products(factor[:n_leading], factor, blocks)
    if n_leading == n_traits:
        return products[:, *pairs]
    own = [np.vecdot(factor[:, block], factor[:, block]) for block in blocks]
    return np.hstack([own, products[:, pairs[0][n_traits:], pairs[1][n_traits:]]])
