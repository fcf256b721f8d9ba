"""The SNPs at which traits can be compared, and the jackknife blocks that they fall in."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from unbraid.errors import InputError
from unbraid.ldsc.alleles import Codes, majority
from unbraid.ldsc.own_fit import Selection
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool
from unbraid.stats.jackknife import block_edges
from unbraid.stats.tiles import bands

_MOST_TRAITS_IN_A_PIECE = 100  # Their votes are counted in one byte.
_SNPS_AT_ONCE = 100_000


def usable_alleles(
    traits: Sequence[Trait], n_snps: int, listed: Codes | None, excluded: Mask | None, pool: Pool
) -> Codes:
    """Return the unsigned pair code that a trait must have at each SNP, or 0 if none can."""
    balance, is_met = np.zeros(n_snps, np.int16), np.zeros(n_snps, bool)
    count = partial(_count, traits, n_snps)
    for votes, has_any in pool.map(count, batches(traits, pool), "Comparing alleles"):
        balance += votes
        is_met |= has_any
    alleles = majority(balance)
    if listed is not None:
        alleles = listed * is_met + alleles * (listed == 0)
    return alleles if excluded is None else alleles * ~excluded


def shared_edges(alleles: Codes, n_blocks: int) -> Integers:
    """Return the reference rows that cut the usable SNPs into blocks of equal count."""
    usable = np.flatnonzero(alleles.view(np.uint8) > 0)
    if not len(usable):
        raise InputError(
            "no SNP has alleles that can be aligned: A1 and A2 must be single bases, "
            "not A/T or C/G, and agree between the files"
        )
    edges = block_edges(len(usable), min(n_blocks, len(usable)))
    return np.append(usable[edges[:-1]], usable[-1] + 1)


def pair_sample_sizes(
    traits: Sequence[Trait], n_snps: int, alleles: Codes | None, selection: Selection | None = None
) -> Floats:
    """Return the geometric mean of each pair's two mean N, over the SNPs that the pair shares."""
    selection = selection or Selection()
    alleles = usable_alleles(traits, n_snps, alleles, selection.excluded, Pool())
    totals, counts = np.zeros((2, len(traits), len(traits)))
    for start in range(0, n_snps, _SNPS_AT_ONCE):
        n = np.zeros((len(traits), _SNPS_AT_ONCE))
        for own, trait in zip(n, traits, strict=True):
            window = np.array([start, start + _SNPS_AT_ONCE], trait.rows.dtype)
            part = trait.part(*np.searchsorted(trait.rows, window))
            usable = (np.abs(part.alleles) & alleles[part.rows]) != 0
            own[part.rows - start] = part.n * (
                usable & (part.z**2 < (selection.chi2_max or np.inf))
            )
        present = np.sign(n)
        totals += n @ present.T
        counts += present @ present.T
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sqrt(totals * totals.T) / counts)


def batches(traits: Sequence[Trait], pool: Pool) -> list[range]:
    """Share the traits out among the workers."""
    return bands(len(traits), min(-(-len(traits) // pool.n_workers), _MOST_TRAITS_IN_A_PIECE))


def _count(traits: Sequence[Trait], n_snps: int, batch: range) -> tuple[Codes, Mask]:
    """Return how many more traits have A/G than A/C at each SNP, and whether any has either."""
    balance, is_met = np.zeros(n_snps, np.int8), np.zeros(n_snps, bool)
    for k in batch:
        trait, pairs = traits[k], np.zeros(n_snps, np.int8)
        pairs[trait.rows.astype(np.intp)] = np.abs(trait.alleles)
        balance += pairs == 2
        balance -= pairs == 1
        is_met |= pairs > 0
    return balance, is_met
