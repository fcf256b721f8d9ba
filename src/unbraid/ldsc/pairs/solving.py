"""From the blocks' sums to each pair's estimates and delete values, a band of pairs at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np

from unbraid.ldsc.loci import Loci
from unbraid.ldsc.pairs.locus_sums import added_by_loci
from unbraid.ldsc.pairs.sums import (
    COUNT,
    N_KINDS,
    WEIGHT,
    WX,
    WXX,
    WXY,
    WY,
    RunSums,
    TraitGroup,
    pair_order,
)
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.runtime.resources import writing
from unbraid.stats.jackknife import standard_error

FEWEST_BLOCKS = 20
"""A pair whose shared SNPs fall in fewer blocks has no usable standard error."""

_PAIRS_IN_A_BAND = 1024
_LEAST_Z_TO_RESCALE = 2
_CELLS_IN_A_PIECE = 4_000_000


@dataclass(frozen=True)
class _Band:
    """A run of pairs: their place among all, their two traits, and their `locus_sums`."""

    pairs: slice
    first: Integers
    second: Integers
    intercepts: Floats
    """(3, n_pairs) those of the covariance and of both h², NaN where free."""
    in_loci: Floats | None


@dataclass(frozen=True)
class _Solver:
    sums: Sequence[RunSums]
    folder: Path | None
    locus_errors: Floats
    """The relative error of the h² in each trait's loci."""
    own_sums: SharedArray
    """Each trait's own sums, on all blocks and then without each."""
    h2: SharedArray | None = None
    """Its h², likewise. None while it is being found."""

    def solve(self, band: _Band) -> tuple[dict[str, Floats], SharedArray]:
        """Return the band's estimates by name, and its covariances without each block."""
        in_gaps = _joined([run.in_gaps for run in self.sums], band.pairs)
        found = {"n_snps": in_gaps[:, COUNT].sum(axis=0, dtype=np.float64)}
        with np.errstate(divide="ignore", invalid="ignore"):
            (covariance, *shared_h2), intercept = self._terms(in_gaps, band)
            h2 = covariance if self.h2 is None else self.h2.get()
            own_h2 = [h2[:, band.first], h2[:, band.second]]
            rg = covariance / (_root(shared_h2[0]) * _root(shared_h2[1]))
            rg[:, np.minimum(own_h2[0][0], own_h2[1][0]) <= 0] = np.nan
            # From the shared SNPs to each trait's own, so that all pairs make one matrix.
            is_clear = np.all([_is_clear(values) for values in (*shared_h2, *own_h2)], axis=0)
            covariance = np.where(is_clear, rg * _root(own_h2[0] * own_h2[1]), covariance)
            for name, values in ("covariance", covariance), ("intercept", intercept), ("rg", rg):
                found[name] = values[0].copy()
                found[f"{name}_se"] = standard_error(values[1:] - values[0])
        return found, SharedArray.of(covariance[1:], self.folder)

    def _terms(self, in_gaps: Floats, band: _Band) -> tuple[Floats, Floats]:
        """Return the three terms and the pair's intercept, on all blocks and then without each."""
        is_thin = np.count_nonzero(in_gaps[:, COUNT], axis=0) < FEWEST_BLOCKS
        sums = np.empty((N_KINDS, 3, len(in_gaps) + 1, len(is_thin)))
        sums[:, 0] = _all_then_deleted(_joined([run.products for run in self.sums], band.pairs))
        own = self.own_sums.get()
        for side, traits in enumerate((band.first, band.second)):
            lost = _all_then_deleted(in_gaps[:, side * N_KINDS : (side + 1) * N_KINDS])
            np.subtract(own.take(traits, 2), lost, out=sums[:, 1 + side])
        sums[..., is_thin] = np.nan
        spread, fixed = sums[WEIGHT] * sums[WXX] - sums[WX] ** 2, band.intercepts[:, None]
        free = (sums[WXX] * sums[WY] - sums[WX] * sums[WXY]) / spread
        intercept = np.where(np.isnan(fixed) | is_thin, free, fixed)
        terms = (sums[WXY] - intercept * sums[WX]) / sums[WXX]
        if band.in_loci is not None:
            error = np.maximum(self.locus_errors[band.first], self.locus_errors[band.second])
            terms += added_by_loci(band.in_loci, terms[:, 0], intercept[:, 0], error, len(in_gaps))
        return terms, intercept[0]


def solve_pairs(
    group: TraitGroup,
    sums: Sequence[RunSums],
    in_loci: Floats | None,
    intercepts: Floats,
    folder: Path | None,
    pool: Pool,
) -> tuple[dict[str, Floats], SharedArray]:
    """Return the square matrices of `PairEstimates` by name, and the covariances' delete values.

    `intercepts` is square, with NaN where free. Large outputs go to `folder`, if there is one.
    The cells of two traits of which neither leads have no meaning.
    """
    n_traits = len(intercepts)
    first, second = pair_order(n_traits, group.n_leading)
    fixed = intercepts[[first, first, second], [second, first, second]]
    starts = range(n_traits, len(first), _PAIRS_IN_A_BAND)
    runs = [slice(n_traits), *(slice(start, start + _PAIRS_IN_A_BAND) for start in starts)]
    bands = [
        _Band(
            run,
            first[run],
            second[run],
            fixed[:, run],
            None if in_loci is None else in_loci[..., run],
        )
        for run in runs
    ]
    errors = np.array([_relative_error(loci) for loci in group.loci])
    own_sums = _all_then_deleted(_joined([run.products for run in sums], runs[0]))
    solver = _Solver(sums, folder, errors, pool.share(own_sums))
    [(own, own_delete)] = pool.map(solver.solve, bands[:1], "Solving for h²")
    h2 = np.vstack([own["covariance"], own_delete.get()])
    solver = replace(solver, h2=pool.share(h2))
    solved = [(own, own_delete), *pool.map(solver.solve, bands[1:], "Solving the pairs")]
    square = np.zeros((n_traits, n_traits), np.intp)
    square[first, second] = square[second, first] = np.arange(len(first))
    matrices = {name: np.concatenate([found[name] for found, _ in solved])[square] for name in own}
    return matrices, _as_squares([delete for _, delete in solved], square, len(h2) - 1, pool)


def _joined(runs: list[SharedArray], pairs: slice) -> Floats:
    # Each part is copied at once, since every live memory map holds a file open.
    return np.concatenate([run.get()[:, :, pairs].copy() for run in runs])


def _all_then_deleted(blocks: Floats) -> Floats:
    """Turn (n_blocks, N_KINDS, n_pairs) into (N_KINDS, 1 + n_blocks, n_pairs)."""
    total = blocks.sum(axis=0, dtype=np.float64)
    return np.concatenate([total[None], total - blocks]).swapaxes(0, 1)


def _relative_error(loci: Loci | None) -> float:
    return loci.total_se / max(abs(loci.total), loci.total_se) if loci else 0.0


def _root(h2: Floats) -> Floats:
    return np.sqrt(np.where(h2 > 0, h2, np.nan))


def _is_clear(h2: Floats) -> Mask:
    """Say which h², each followed by its delete values, are far enough above 0 to divide by."""
    return np.asarray(h2[0] > _LEAST_Z_TO_RESCALE * standard_error(h2[1:]))


def _as_squares(
    bands: list[SharedArray], square: Integers, n_blocks: int, pool: Pool
) -> SharedArray:
    """Join the bands' delete values into (n_blocks, n_traits, n_traits), on disk for a cluster."""
    step, shape = _CELLS_IN_A_PIECE // square.size + 1, (n_blocks, *square.shape)
    runs = [slice(start, start + step) for start in range(0, n_blocks, step)]
    label, arguments = "Joining the delete values", (bands, pool.share(square))
    if pool.remote:
        path = pool.scratch / f"{uuid4().hex}.npy"
        offset = np.lib.format.open_memmap(path, "w+", np.float64, shape).offset
        list(pool.map(partial(_write_squares, path, offset, *arguments), runs, label))
        return SharedArray(path)
    delete = np.empty(shape)
    for blocks, squares in zip(
        runs, pool.map(partial(_squares, *arguments), runs, label), strict=True
    ):
        delete[blocks] = squares
    return SharedArray(delete)


def _squares(bands: list[SharedArray], square: SharedArray, blocks: slice) -> Floats:
    return np.hstack([band.get()[blocks].copy() for band in bands]).take(square.get(), axis=1)


def _write_squares(
    path: Path, offset: int, bands: list[SharedArray], square: SharedArray, blocks: slice
) -> None:
    squares = _squares(bands, square, blocks)
    # Not through a memory map, whose whole pages would overwrite another machine's neighbours.
    with writing(path), path.open("r+b") as file:
        file.seek(offset + blocks.start * squares[0].nbytes)
        file.write(squares.data)
