"""Each variable's mixed model: a few neighbours, the hidden factors, and a dense background.

Neighbours are fixed effects. The factors' scores, and all the other variables, are random ones.
Many regressions advance together, on small Gram matrices that the background has whitened. Place 0
in these is the variable itself, then comes its shortlist, and last the factors.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from unbraid.pcor.null import clear_bar, deviance, entry_bar
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.tiles import bands

SHORTLIST = 20
"""The partners that a variable lists, and the most neighbours or factors that it is given."""
WEIGHT_ERROR = 0.7
"""By how much of a typical weight a variable's weight in the shift of log ratios can be wrong."""
FEW_PARTS = 2.8
"""With so few free parts, any link fits as well as some other."""
_BATCH = 512
_GATHERED_CELLS = 1 << 17

Answer = TypeVar("Answer")


class Factors(NamedTuple):
    """For each variable and factor: its weight in a score of length 1, and its prior's precision.

    A precision of 0 marks the shift of log ratios, which is not a part of any direct link.
    `certainty`, from 0 to 1, is how well the table can tell its factors from its links.
    """

    weights: Floats
    precisions: Floats
    certainty: float = 1.0

    @property
    def is_hidden(self) -> Mask:
        """Mark the factors that are not the shift."""
        return np.asarray(self.precisions[0] > 0)

    def only(self, kept: Mask) -> "Factors":
        """Return some of the factors."""
        return self._replace(weights=self.weights[:, kept], precisions=self.precisions[:, kept])


class Fits(NamedTuple):
    """For each variable: neighbours (padded with itself, at coefficient 0), and the fit on them."""

    neighbours: Integers
    coefficients: Floats
    factor_coefficients: Floats
    residual_variance: Floats


class Sides(NamedTuple):
    """For each variable and each on its shortlist: the partial correlation, and its df.

    `doubt` is the variance that the shift of log ratios adds, at any number of samples. The last
    two are the variances that this side's regression leaves to the variable, and to the other.
    """

    r: Floats
    df: Floats
    doubt: Floats
    own_variance: Floats
    other_variance: Floats


@dataclass(frozen=True)
class Design:
    """What the regressions are given.

    Attributes
    ----------
    rows, eigenvalues
        Each variable's coordinates on the principal axes, and the axes' sums of squares.
    members, copies
        Each variable followed by its shortlist, and its near copies. It pads both itself.
    ridge
        For each variable, the variance of the background's coefficients over that of the noise.
    df, inflation
        The degrees of freedom of one variable, and the factor by which unequal samples cut them.
    floor
        The variance added to each score, so that equal ranks have their p-value of about 2 / n!.
    """

    rows: SharedArray
    eigenvalues: Floats
    factors: Factors
    members: Integers
    copies: Integers
    ridge: Floats
    df: int
    inflation: float
    floor: float

    @property
    def most_neighbours(self) -> int:
        """The limit of forward selection."""
        return most_given(self.df)

    def scores(self) -> Floats:
        """Return the factors' scores, one row for each."""
        return np.asarray(self.factors.weights.T @ self.rows.get())

    def without_hidden_factors(self) -> "Design":
        """Return this design with no factor but the shift, if there is one."""
        return replace(self, factors=self.factors.only(~self.factors.is_hidden))

    def choose_neighbours(self, pool: Pool) -> Fits:
        """Regress each variable on the factors, and on neighbours chosen by forward selection."""
        return Fits(*map(np.concatenate, self._map(_choose, pool, "Choosing neighbours")))

    def regress_on(self, neighbours: Integers, pool: Pool) -> Fits:
        """Regress each variable on the factors, and on all of its row of `neighbours`."""
        listed = replace(self, members=with_themselves(neighbours))
        return Fits(*map(np.concatenate, listed._map(_take_all, pool, "Refitting")))

    def examine_sides(self, pool: Pool) -> Sides:
        """Test each variable against each on its shortlist, given neighbours chosen without it."""
        return Sides(*map(np.concatenate, self._map(_examine, pool, "Testing pairs")))

    def _map(
        self, work: Callable[["_Batch"], tuple[Any, ...]], pool: Pool, label: str
    ) -> list[tuple[Any, ...]]:
        run = partial(_on_band, work, self, self.scores())
        return list(zip(*pool.map(run, bands(len(self.members), _BATCH), label), strict=True))


def most_given(df: int) -> int:
    """Return the most that can be held fixed, so that three quarters of `df` stay free."""
    return max(1, min(SHORTLIST, (df - 1) // 4))


def with_themselves(lists: Integers) -> Integers:
    """Put each variable's own position before its list."""
    return np.column_stack([np.arange(len(lists)), lists])


def padding_last(lists: Integers) -> Integers:
    """Move each variable's own position to the end of its list, and drop columns of only those."""
    is_padding = lists == np.arange(len(lists))[:, None]
    moved = np.take_along_axis(lists, np.argsort(is_padding, axis=1, kind="stable"), axis=1)
    return moved[:, : np.count_nonzero(~is_padding, axis=1).max()]


def gather(design: Design, scores: Floats, members: Integers) -> Floats:
    """Return the rows of the members, and then the factors' scores without the first member."""
    rows = design.rows.get()[members]
    if not len(scores):
        return np.asarray(rows)
    others = scores - design.factors.weights[members[:, 0], :, None] * rows[:, :1]
    return np.concatenate([rows, others], axis=1)


class _Batch(NamedTuple):
    """Some variables. `is_open` marks the members that are still in the background."""

    design: Design
    members: Integers
    grams: Floats
    is_open: Mask

    @property
    def ridges(self) -> Floats:
        # The floor has stretched the diagonal, so less of the background is there to take out.
        return self.design.ridge[self.members[:, :1]] * self.is_open / (1 + self.design.floor)


def _on_band(
    work: Callable[[_Batch], Answer], design: Design, scores: Floats, band: range
) -> Answer:
    members, ridge = design.members[band], design.ridge[band]
    width = members.shape[1] + len(scores)
    grams = np.empty((len(band), width, width))
    for part in bands(len(band), max(1, _GATHERED_CELLS // (width * len(design.eigenvalues)))):
        rows = gather(design, scores, members[part])
        if ridge[part].any():
            rows *= ((1 + ridge[part, None] * design.eigenvalues) ** -0.5)[:, None]
        np.matmul(rows, rows.mT, out=grams[part.start : part.stop])
    # Neither a variable nor its copies may explain it.
    is_copy = _among(members, design.copies[band])
    is_self = members == members[:, :1]
    leaving = is_copy & ~is_self & (ridge > 0)[:, None]
    leaving[:, 0] = ridge > 0
    while len(owner := np.flatnonzero(leaving.any(axis=1))):
        place = leaving[owner].argmax(axis=1)
        leaving[owner, place] = False
        column = grams[owner, place]
        gain = ridge[owner] / (1 - ridge[owner] * column[np.arange(len(owner)), place])
        changed = slice(None) if len(owner) == len(grams) else owner
        grams[changed] += (gain[:, None] * column)[:, :, None] * column[:, None]
    diagonal = np.einsum("bii->bi", grams)
    diagonal[:, members.shape[1] :] += design.factors.precisions[band]
    diagonal += design.floor * diagonal.clip(max=1) + 1e-12
    return work(_Batch(design, members, grams, ~(is_copy | is_self)))


def _among(members: Integers, lists: Integers) -> Mask:
    return np.asarray((members[:, :, None] == lists[:, None]).any(axis=2))


def _given_factors(batch: _Batch) -> Floats:
    width, grams = batch.members.shape[1], batch.grams
    if grams.shape[1] == width:
        return grams
    cross = grams[:, :width, width:]
    return np.asarray(
        grams[:, :width, :width] - cross @ np.linalg.inv(grams[:, width:, width:]) @ cross.mT
    )


class _Picks(NamedTuple):
    """Places, padded with 0; how sure each is, from 0 to 1; and its variance given the earlier."""

    places: Integers
    shares: Floats
    variances: Floats


def _select(batch: _Batch, grams: Floats, owner: Integers, allowed: Mask) -> _Picks:
    """Run a forward selection for each row of `allowed`.

    Each step is one of a pivoted Cholesky factorisation of the `owner`'s Gram matrix. A pick's
    share grows with its evidence, to a half at the entry bar, so that no sample makes it jump.
    """
    design = batch.design
    low, bar = clear_bar(len(design.ridge)), entry_bar(len(design.ridge))
    places = np.zeros((len(owner), design.most_neighbours), np.intp)
    shares, variances = np.zeros((2, *places.shape))
    running, ridges, allowed = np.arange(len(owner)), batch.ridges[owner], allowed.copy()
    cross, variance = grams[owner, 0], grams.diagonal(axis1=1, axis2=2)[owner]
    root = np.empty((len(owner), 0, grams.shape[1]))
    for step in range(design.most_neighbours):
        explained = cross**2 / np.maximum(variance, 1e-14) * allowed[running]
        left = np.maximum(variance[:, :1] - explained, 1e-14)
        # A candidate is judged as if it had left the background.
        odds = explained / (left * np.maximum(1 - ridges[running] * variance, 1e-9))
        pivot, df = odds.argmax(axis=1), design.df - design.factors.weights.shape[1] - 1 - step
        best = odds[np.arange(len(odds)), pivot]
        share = (deviance(best / (1 + best), df / design.inflation) - low) / (2 * (bar - low))
        if not len(going := np.flatnonzero(share > 0)):
            break
        running, pivot, root = running[going], pivot[going], root[going]
        places[running, step], allowed[running, pivot] = pivot, False
        shares[running, step], variances[running, step] = share[going], variance[going, pivot]
        earlier = np.einsum("ts,tsm->tm", root[np.arange(len(going)), :, pivot], root)
        column = (grams[owner[running], pivot] - earlier) / np.sqrt(variance[going, pivot])[:, None]
        cross, variance = cross[going] - column * column[:, :1], variance[going] - column**2
        root = np.concatenate([root, column[:, None]], axis=1)
    made = slice(np.count_nonzero(places.any(axis=0)))
    shares = np.minimum.accumulate(shares[:, made].clip(max=1), axis=1)
    return _Picks(places[:, made], shares, variances[:, made])


def _solve(
    batch: _Batch, owner: Integers, places: Integers, targets: Integers, slack: Floats | float = 0
) -> tuple[Floats, Floats, Floats]:
    """Regress the `targets` on the `places` and the factors.

    Return the inverse Gram matrix of those, the targets' products with them, and the coefficients.
    """
    factors = np.arange(batch.members.shape[1], batch.grams.shape[1])
    given = np.hstack([places, np.broadcast_to(factors, (len(owner), len(factors)))])
    is_real, at = given > 0, (owner[:, None, None], given[:, :, None])
    among = batch.grams[*at, given[:, None]]
    np.einsum("bii->bi", among)[:, : places.shape[1]] += slack
    inverse = np.linalg.inv(
        np.where(is_real[:, :, None] & is_real[:, None], among, np.eye(given.shape[1]))
    )
    cross = batch.grams[*at, targets[:, None]] * is_real[:, :, None]
    return inverse, cross, inverse @ cross


def _fit(batch: _Batch, places: Integers, width: int) -> Fits:
    each = np.arange(len(places))
    _, cross, solved = _solve(batch, each, places, np.zeros((len(each), 1), np.intp))
    padding = (0, 0), (0, width - places.shape[1])
    return Fits(
        batch.members[each[:, None], np.pad(places, padding)],
        np.pad(solved[:, : places.shape[1], 0], padding),
        solved[:, places.shape[1] :, 0],
        np.maximum(batch.grams[:, 0, 0] - np.vecdot(solved[..., 0], cross[..., 0]), 1e-12),
    )


def _choose(batch: _Batch) -> Fits:
    each, most = np.arange(len(batch.members)), batch.design.most_neighbours
    places, shares, _ = _select(batch, _given_factors(batch), each, batch.is_open)
    return _fit(batch, places * (shares > 0.5), most)


def _take_all(batch: _Batch) -> Fits:
    places = (np.arange(batch.members.shape[1]) * batch.is_open)[:, 1:]
    return _fit(batch, places, places.shape[1])


def _partials(batch: _Batch, owner: Integers, picks: _Picks, targets: Integers) -> Sides:
    """Test the coefficient of each target but the first, which is 0, given the `picks`.

    An unsure pick is a random effect, of which only its share is taken out. The target leaves the
    background and the scores of the hidden factors, or it would be tested against the coefficient
    that these give it, and not against 0.
    """
    design, at = batch.design, (owner[:, None], targets)
    places, slack = picks.places * (picks.shares > 0), 1 / picks.shares.clip(1e-9) - 1
    inverse, cross, solved = _solve(batch, owner, places, targets, slack * picks.variances)
    variance = batch.grams[*at, targets] - np.einsum("bkt,bkt->bt", cross, solved)
    variance = np.maximum(variance, 1e-14)
    covariance = batch.grams[*at, 0] - (cross[:, None, :, 0] @ solved)[:, 0]
    coefficient = covariance / variance
    left = np.maximum(variance[:, :1] - coefficient * covariance, 1e-14)
    uncertainty = 1 / variance
    if (is_hidden := design.factors.is_hidden).any():
        weights, k = design.factors.weights[batch.members[at]] * is_hidden, places.shape[1]
        own_share = 1 - np.vecdot(weights, solved[:, k:].mT)
        whole = coefficient * own_share + (weights @ solved[:, k:, :1])[:, :, 0]
        # A factor links its variables faintly, as its score is never exact. That is no edge.
        coefficient = whole + design.factors.certainty * (coefficient - whole)
        coefficient = coefficient.clip(np.minimum(whole, 0), np.maximum(whole, 0))
        uncertainty = uncertainty * own_share**2 + np.vecdot(weights @ inverse[:, k:, k:], weights)
    uncertainty = np.maximum(uncertainty - batch.ridges[at], 1e-14)
    closest = 1 / (1 + design.floor)
    r = (coefficient / np.sqrt(coefficient**2 + uncertainty * left)).clip(-closest, closest)
    # A random effect costs only the share of a degree of freedom that its prior leaves to the data.
    spent = np.sum(1 / (1 + design.factors.precisions[batch.members[owner, 0]]), axis=1)
    df = (design.df - 1.0 - spent - picks.shares.sum(axis=1))[:, None]
    doubt = np.zeros_like(r)
    if not is_hidden.all():
        # The shift's part in a coefficient is its own coefficient times the target's weight.
        weights, on_shift = design.factors.weights[:, 0], solved[:, places.shape[1], :1]
        doubt = (WEIGHT_ERROR * on_shift) ** 2 * np.mean(weights**2) / (uncertainty * left)
        doubt += (FEW_PARTS / (len(weights) - 1)) ** 4
    own_variance = left + coefficient**2 / uncertainty
    columns = r, df.repeat(r.shape[1], axis=1), doubt, own_variance, 1 / uncertainty
    return Sides(*(column[:, 1:] for column in columns))


def _examine(batch: _Batch) -> Sides:
    design, members, grams = batch.design, batch.members, _given_factors(batch)
    each = np.arange(len(members))
    picks = _select(batch, grams, each, batch.is_open)
    sides = _partials(batch, each, picks, np.indices(members.shape)[1])
    # Leaving out a variable that was not chosen changes nothing, so only the chosen need new runs.
    owner, step = np.nonzero(picks.places)
    left_out = picks.places[owner, step]
    allowed = batch.is_open[owner] & ~_among(
        members[owner], design.copies[members[owner, left_out]]
    )
    # They get as many picks as the first. With more, a crowd of leaves would stand in for a hub.
    others = _select(batch, grams, owner, allowed)
    most = np.pad(picks.shares[owner], ((0, 0), (0, others.places.shape[1])))
    others = others._replace(shares=np.minimum(others.shares, most[:, : others.places.shape[1]]))
    again = _partials(batch, owner, others, np.column_stack([0 * left_out, left_out]))
    for whole, part in zip(sides, again, strict=True):
        whole[owner, left_out - 1] = part[:, 0]
    return sides._replace(r=sides.r * (members != members[:, :1])[:, 1:])
