"""The regression sums of all pairs of traits, as matrix products over one block of SNPs at a time.

A pair's weight is c₁·c₂, with c = 1 / (E[χ²]·√w) where a trait has the SNP and 0 elsewhere. Its
design is x = √(N₁N₂)·ℓ/M and its response y = Z₁Z₂. All three split into a factor for each trait,
so each sum is the Gram matrix of a traits-by-SNPs array.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from unbraid.ldsc.alleles import Codes, majority
from unbraid.ldsc.ld import LD, expand
from unbraid.ldsc.regression import Model
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import require_disk

N_SUMS = 7
WEIGHT, WY, WX, WXY, WXX, COUNT, ROOT_N = range(N_SUMS)

# A piece takes as many blocks as make this many cells: few numpy calls, on arrays that fit a cache.
_CELLS = 80_000
_TRAITS_IN_A_PIECE = 50
_MOST_BYTES_IN_MEMORY = 300_000_000


def usable_alleles(traits: Sequence[Trait], n_snps: int, listed: Codes | None, pool: Pool) -> Codes:
    """Return the unsigned pair code that a trait must have at each SNP, or 0 if none can."""
    counts = sum(pool.map(partial(_count, traits, n_snps), _batches(traits), "Comparing alleles"))
    assert isinstance(counts, np.ndarray)
    alleles = majority(counts[1] - counts[0])
    if listed is None:
        return alleles
    is_met = np.where(listed == 1, counts[0], counts[1]) > 0
    return np.where(listed > 0, listed * is_met, alleles)


def block_sums(
    traits: Sequence[Trait],
    models: Sequence[Model],
    ld: LD,
    alleles: Codes,
    edges: Integers,
    pool: Pool,
) -> Iterator[SharedArray]:
    """Yield (n_blocks, N_SUMS, n_pairs) for runs of blocks, the pairs as in `np.triu_indices`."""
    n_traits, n_blocks = len(traits), len(edges) - 1
    n_bytes, folder = 4 * n_blocks * N_SUMS * n_traits * (n_traits + 1), None
    if n_bytes > _MOST_BYTES_IN_MEMORY:
        folder = pool.scratch
        require_disk(n_bytes, folder, f"correlating {n_traits:,} traits", "free some space there")
    located = pool.map(partial(_locate, traits, edges), _batches(traits), "Cutting into blocks")
    offsets = np.concatenate(list(located))
    shared = (pool.share(array) for array in (ld.total, ld.weight, alleles))
    job = _Job(traits, models, float(ld.m.sum()), folder, *shared)
    step = max(_CELLS * n_blocks // (n_traits * int(np.count_nonzero(alleles))), 1)
    runs = [slice(start, min(start + step, n_blocks) + 1) for start in range(0, n_blocks, step)]
    pieces = [(edges[run], offsets[:, run][:, [0, -1]]) for run in runs]
    return pool.map(job.sums, pieces, "Correlating all pairs")


def _batches(traits: Sequence[Trait]) -> list[range]:
    everything = range(len(traits))
    return [everything[k : k + _TRAITS_IN_A_PIECE] for k in everything[::_TRAITS_IN_A_PIECE]]


def _count(traits: Sequence[Trait], n_snps: int, batch: range) -> NDArray[np.int16]:
    """Count the traits that have A/C, and those that have A/G, at each SNP."""
    counts = np.zeros((2, n_snps), np.int16)
    for k in batch:
        trait, pairs = traits[k], np.zeros(n_snps, np.int8)
        pairs[trait.rows] = np.abs(trait.alleles)
        counts[0] += pairs == 1
        counts[1] += pairs == 2
    return counts


def _locate(traits: Sequence[Trait], edges: Integers, batch: range) -> Integers:
    return np.array([np.searchsorted(traits[k].rows, edges.astype(np.int32)) for k in batch])


@dataclass(frozen=True)
class _Job:
    traits: Sequence[Trait]
    models: Sequence[Model]
    m: float
    folder: Path | None
    ld_scores: SharedArray
    weight_scores: SharedArray
    alleles: SharedArray

    def sums(self, piece: tuple[Integers, Integers]) -> SharedArray:
        """Sum the blocks between some edges, given where each trait's SNPs start and stop."""
        edges, spans = piece
        window = slice(edges[0], edges[-1])
        rows = edges[0] + np.flatnonzero(self.alleles.get()[window] > 0)
        z, n = self._dense(window, rows, spans)
        ld_scores = self.ld_scores.get().take(rows)
        share = np.maximum(ld_scores, 1) * (1 / self.m)
        variance = np.empty_like(n)
        for k, model in enumerate(self.models):
            variance[k] = model.expected(n[k], share)
        variance *= np.sqrt(np.maximum(self.weight_scores.get().take(rows), 1))
        sums = _gram_sums(z, n, variance, ld_scores / self.m, np.searchsorted(rows, edges))
        if self.folder is None:
            return SharedArray(sums)
        path = self.folder / f"{uuid4().hex}.npy"
        np.save(path, sums)
        return SharedArray(path)

    def _dense(self, window: slice, rows: Integers, spans: Integers) -> tuple[Floats, Floats]:
        """Return Z for the A or T allele, and N, as traits by SNPs with 0 for a missing SNP."""
        alleles = self.alleles.get()[window]
        # Column 0 takes the SNPs whose alleles clash.
        columns = np.zeros(len(alleles), np.intp)
        columns[rows - window.start] = np.arange(1, len(rows) + 1)
        z, n = np.zeros((2, len(spans), len(rows) + 1))
        for k, (start, stop) in enumerate(spans.tolist()):
            part = self.traits[k].part(start, stop)
            local = np.subtract(part.rows, window.start, dtype=np.intp)
            target = columns.take(local)
            target *= np.abs(part.alleles) == alleles.take(local)
            z[k][target] = part.z * np.sign(part.alleles)
            n[k][target] = expand(part.stored_n)
        return z[:, 1:], n[:, 1:]


def _gram_sums(z: Floats, n: Floats, variance: Floats, x: Floats, edges: Integers) -> Floats:
    """Return the sums of each block. The arrays are overwritten."""
    upper = np.ravel_multi_index(np.triu_indices(len(z)), (len(z), len(z)))
    sums = np.empty((len(edges) - 1, N_SUMS, len(upper)))
    blocks = [slice(*pair) for pair in pairwise(edges.tolist())]
    # The rare negative LD score has no square root: it is added as positive and taken off twice.
    negative = [np.flatnonzero(x[block] < 0) for block in blocks]

    def add(which: int, factors: Floats) -> None:
        for k, block in enumerate(blocks):
            part = factors[:, block]
            gram = part @ part.T
            if which in (WX, WXY) and len(negative[k]):
                gram -= 2 * part[:, negative[k]] @ part[:, negative[k]].T
            sums[k, which] = gram.take(upper)

    present = np.sign(n)
    add(COUNT, present)
    c = np.divide(present, np.abs(variance, out=variance), out=present, where=n > 0)
    add(WEIGHT, c)
    add(WY, np.multiply(c, z, out=variance))
    root = np.sqrt(n, out=n)
    add(ROOT_N, root)
    root *= np.sqrt(np.abs(x))
    c *= root
    add(WX, c)
    add(WXY, np.multiply(c, z, out=z))
    add(WXX, np.multiply(c, root, out=c))
    return sums
