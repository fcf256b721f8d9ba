"""Each variable's regression on the hidden factors and a few neighbours, by forward selection.

Many regressions advance together, one pivoted Cholesky step at a time, on small Gram matrices in
which place 0 is the variable itself and the others are its shortlist.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from unbraid.pcor.null import PairNull, correlation_p, deviance, without_lumps
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.tiles import bands

MOST_NEIGHBOURS = 20
_FALSE_PICKS_PER_VARIABLE = 0.1
_NEARLY_1 = 1 - 1e-12
_BATCH = 512
_GATHERED_CELLS = 1 << 17


class Regressions(NamedTuple):
    """For each variable: neighbours (padded with itself, at coefficient 0), and the fit on them."""

    neighbours: Integers
    coefficients: Floats
    factor_coefficients: Floats
    residual_variance: Floats


class Sides(NamedTuple):
    """For each variable and each on its shortlist: their partial correlation, and its p-value."""

    r: Floats
    p: Floats


@dataclass(frozen=True)
class _Batch:
    """Some variables, each with its shortlist. `usable` is False where one meets itself."""

    units: SharedArray
    with_scores: SharedArray
    score_gram: Floats
    factor_weights: Floats
    members: Integers
    usable: Mask
    lumpiness: Floats | None
    inflation: Floats
    freedom: int
    graininess: float


@dataclass(frozen=True)
class Model:
    """What the regressions are given. `factor_weights` has a column for each factor."""

    units: SharedArray
    factor_weights: Floats
    shortlists: Integers
    null: PairNull

    @property
    def freedom(self) -> int:
        """The degrees of freedom of a variable, given the factors."""
        return self.null.freedom - int(self.factor_weights.shape[1])

    def regress(self, pool: Pool) -> Regressions:
        """Regress each variable on the factor scores of the others, and on chosen neighbours."""
        parts = pool.map(_regress_batch, self._batches(pool), "Choosing neighbours")
        return Regressions(*map(np.concatenate, zip(*parts, strict=True)))

    def examine_sides(self, pool: Pool) -> Sides:
        """Test each variable against each on its shortlist, given neighbours chosen without it."""
        parts = pool.map(_examine_batch, self._batches(pool), "Testing pairs")
        return Sides(*map(np.concatenate, zip(*parts, strict=True)))

    def _batches(self, pool: Pool) -> list[_Batch]:
        scores = self.factor_weights.T @ self.units.get()
        common = self.units, pool.share(self.units.get() @ scores.T), scores @ scores.T
        batches = []
        for band in bands(len(self.shortlists), _BATCH):
            own = np.array(band)[:, None]
            members = np.hstack([own, self.shortlists[band]])
            batch = _Batch(
                *common,
                factor_weights=self.factor_weights[band],
                members=members,
                usable=members != own,
                lumpiness=self.null.lumpiness(own, members),
                inflation=self.null.pair_inflation(own, members),
                freedom=self.freedom,
                graininess=self.null.graininess,
            )
            batches.append(batch)
        return batches


def entry_bar(n_variables: int) -> float:
    """Return the deviance at which a neighbour is chosen."""
    return float(chdtri(1, _FALSE_PICKS_PER_VARIABLE / n_variables))


def _grams(batch: _Batch) -> tuple[Floats, Floats]:
    """Return the Gram matrices given the factor scores, and each member's coefficients on those."""
    units = batch.units.get()
    count, width = batch.members.shape
    grams = np.empty((count, width, width))
    step = max(1, _GATHERED_CELLS // (width * units.shape[1]))
    for start in range(0, count, step):
        rows = units[batch.members[start : start + step]]
        np.matmul(rows, rows.mT, out=grams[start : start + step])
    own = batch.factor_weights[:, None, :]
    if not own.size:
        return grams, np.empty((count, width, 0))
    # A variable's own part in the scores is taken out, or it would explain itself.
    with_all = batch.with_scores.get()[batch.members]
    with_others = with_all - grams[:, :, :1] * own
    scores = batch.score_gram - own.mT * with_others[:, :1] - with_all[:, :1].mT * own
    coefficients = with_others @ np.linalg.inv(scores + 1e-12 * np.eye(own.shape[2]))
    grams -= coefficients @ with_others.mT
    return grams, coefficients


class _Selected(NamedTuple):
    places: Integers
    r: Floats
    freedom: Floats


class _Elimination:
    """Covariances given the neighbours chosen so far, for the selections that are still running."""

    def __init__(self, grams: Floats, owner: Integers) -> None:
        self.grams, self.owner = grams, owner
        self.cross, self.variance = grams[owner, 0], grams.diagonal(axis1=1, axis2=2)[owner]
        self.root = np.empty((len(owner), 0, grams.shape[1]))

    def correlations(self, graininess: float) -> Floats:
        padded = np.maximum(self.variance, 0) + graininess
        return np.asarray(self.cross / np.sqrt(padded * padded[:, :1])).clip(-_NEARLY_1, _NEARLY_1)

    def advance(self, going: Integers, pivot: Integers) -> None:
        """Keep the selections that are `going`, and give each its `pivot` as a neighbour."""
        self.owner, root, each = self.owner[going], self.root[going], np.arange(len(going))
        left = self.variance[going, pivot]
        column = self.grams[self.owner, pivot] - np.einsum("ts,tsm->tm", root[each, :, pivot], root)
        column /= np.sqrt(left)[:, None]
        self.cross = self.cross[going] - column * column[:, :1]
        self.variance = self.variance[going] - column**2
        self.root = np.concatenate([root, column[:, None]], axis=1)


def _select(batch: _Batch, grams: Floats, owner: Integers, allowed: Mask) -> _Selected:
    """Run one selection for each row of `allowed`, on the Gram matrix of its `owner`."""
    most = max(1, min(MOST_NEIGHBOURS, (batch.freedom - 1) // 4))
    bar = entry_bar(len(batch.units.get()))
    places, r = np.zeros((len(owner), most), np.intp), np.empty(allowed.shape)
    running, state = np.arange(len(owner)), _Elimination(grams, owner)
    for step in range(most + 1):
        r[running] = now = state.correlations(batch.graininess)
        freedom = batch.freedom - 1 - step
        if step == most or freedom <= 1:
            break
        squares = now**2 * (allowed[running] & (state.variance > 1e-8))
        lumpiness = None if batch.lumpiness is None else batch.lumpiness[state.owner]
        squares = without_lumps(squares, lumpiness, freedom)
        evidence = deviance(squares, freedom / batch.inflation[state.owner])
        going = np.flatnonzero(evidence.max(axis=1) > bar)
        if not len(going):
            break
        running, pivot = running[going], evidence[going].argmax(axis=1)
        places[running, step] = pivot
        state.advance(going, pivot)
    return _Selected(places, r, batch.freedom - 1.0 - np.count_nonzero(places, axis=1))


def _regress_batch(batch: _Batch) -> Regressions:
    grams, on_factors = _grams(batch)
    each = np.arange(len(grams))[:, None]
    places = _select(batch, grams, each[:, 0], batch.usable).places
    used = places[:, : np.count_nonzero(places, axis=1).max()]
    is_real = used > 0
    among = grams[each[:, :, None], used[:, :, None], used[:, None, :]]
    among = np.where(is_real[:, :, None] & is_real[:, None, :], among, np.eye(used.shape[1]))
    cross = grams[each, 0, used] * is_real
    solved = np.linalg.solve(among, cross[:, :, None])
    coefficients = np.zeros(places.shape)
    coefficients[:, : used.shape[1]] = solved[:, :, 0]
    return Regressions(
        batch.members[each, places],
        coefficients,
        on_factors[:, 0] - (solved.mT @ on_factors[each, used])[:, 0],
        np.maximum(grams[:, 0, 0] - np.vecdot(solved[:, :, 0], cross), 0),
    )


def _copies(grams: Floats, owner: Integers, place: Integers) -> Mask:
    """Mark, in each owner's Gram matrix, the member at `place` and all that are copies of it."""
    variances = grams.diagonal(axis1=1, axis2=2)[owner]
    bound = variances * grams[owner, place, place][:, None]
    return np.asarray(grams[owner, place] ** 2 > (1 - 1e-9) * bound)


def _examine_batch(batch: _Batch) -> Sides:
    grams = _grams(batch)[0]
    each = np.arange(len(grams))
    # Given a copy of either variable, nothing would be left of a pair.
    allowed = batch.usable & ~_copies(grams, each, np.zeros_like(each))
    places, r, freedom = _select(batch, grams, each, allowed)
    freedom = freedom[:, None].repeat(r.shape[1], axis=1)
    # Leaving out a variable that was not chosen changes nothing, so only the chosen need new runs.
    owner, step = np.nonzero(places)
    left_out = _copies(grams, owner, places[owner, step])
    rerun = _select(batch, grams, owner, allowed[owner] & ~left_out)
    run, place = np.nonzero(left_out)
    r[owner[run], place], freedom[owner[run], place] = rerun.r[run, place], rerun.freedom[run]
    r *= batch.usable
    p = correlation_p(without_lumps(r**2, batch.lumpiness, freedom), freedom / batch.inflation)
    return Sides(r[:, 1:], p[:, 1:])
