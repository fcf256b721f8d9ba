"""Pairs given a few other traits: those that the user names, or sets chosen from the data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from unbraid.ldsc.trait_network.estimates import GeneticCovariances
from unbraid.ldsc.trait_network.pair_tests import PairTests
from unbraid.ldsc.trait_network.partial import Covariances, Partial, Stack, z_score
from unbraid.ldsc.trait_network.sets import (
    NOBODY,
    Bars,
    go_betweens,
    joint_sets,
    padded,
    pair_sets,
    select_neighbours,
    without,
)
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.jackknife import standard_error
from unbraid.stats.tiles import bands

DUPLICATE_RG = 0.95
CLOSE_RG = 0.9
CLEAR_Z = 2
_JOINT_PENALTY = 4
_LARGEST_JOINT_ERROR = 0.15
_TRAITS_PER_PIECE = 16
_CELLS_PER_PIECE = 1 << 21

Answer = TypeVar("Answer")
Piece = TypeVar("Piece")


@dataclass(frozen=True)
class TraitNetwork:
    """The tests among the `traits` (positions in `estimates`), which are numbered in that order.

    The last `n_weak` are weak. They can bear a factor out, but only the `strong` ones are tested.
    """

    estimates: GeneticCovariances
    traits: Integers
    pool: Pool
    n_weak: int = 0

    @property
    def n_strong(self) -> int:
        return len(self.traits) - self.n_weak

    @cached_property
    def strong(self) -> "TraitNetwork":
        return replace(self, traits=self.traits[: self.n_strong], n_weak=0) if self.n_weak else self

    @cached_property
    def rg(self) -> Floats:
        return self._own(self.estimates.rg)

    @cached_property
    def rg_se(self) -> Floats:
        return self._own(self.estimates.rg_se)

    @cached_property
    def duplicates(self) -> Mask:
        """The pairs that are nearly one trait, and not just so noisy as to look it."""
        size = np.abs(self.known_rg)
        return np.asarray((size > DUPLICATE_RG) & (size - 2 * self.rg_se > CLOSE_RG))

    @cached_property
    def possible_duplicates(self) -> Mask:
        """The other pairs whose rg is as high."""
        return np.asarray((np.abs(self.known_rg) > DUPLICATE_RG) & ~self.duplicates)

    @property
    def borderline(self) -> Mask:
        """The pairs that count as distinct, though their rg may have fallen short by chance."""
        size = np.abs(self.known_rg)
        is_close = (size > CLOSE_RG) & (size + 2 * self.rg_se > DUPLICATE_RG)
        return np.asarray(is_close & (size <= DUPLICATE_RG))

    @cached_property
    def known_rg(self) -> Floats:
        """rg, with 0 on the diagonal and where it is unknown."""
        return np.where(np.isnan(self.rg) | np.eye(len(self.rg), dtype=bool), 0, self.rg)

    def test_selected(self) -> PairTests:
        """Test each pair given each end's neighbours, and the likely edges given both ends'."""
        # No pair is conditioned on a copy of either end, or on a trait that either cannot meet.
        barred = self.duplicates | np.isnan(self.rg) | np.eye(len(self.traits), dtype=bool)
        bars = Bars(barred, self.possible_duplicates, np.abs(self.rg) - self.rg_se)
        neighbours = padded(self._each(select_neighbours, [barred], "Finding neighbours"))
        arrays = [self.known_rg, neighbours, bars.always, bars.rival, bars.strength]
        each_set = self._each(_test_selected, arrays, "Testing pairs")
        tests = _least_of_each_pair(PairTests.joined([self._alone(), *each_set]))
        return self._given_both_ends(tests, neighbours, bars) if len(tests) else tests

    def test_given(self, given: Integers) -> tuple[PairTests, Floats]:
        """Return each pair given these traits, less its own ends, and the error of pcor - rg."""
        parts = [part for parts in self._each(_test_given, [given], "Testing") for part in parts]
        tests, errors = zip(*parts, strict=True)
        return PairTests.joined(list(tests)), np.concatenate(errors)

    def _alone(self) -> PairTests:
        first, second = pairs = np.nonzero(np.triu(~np.isnan(self.rg_se), 1))
        rg, error, nobody = self.rg[pairs], self.rg_se[pairs], np.empty((len(first), 0), np.int32)
        return PairTests(first, second, z_score(rg, error), rg, error, nobody)

    def _given_both_ends(self, tests: PairTests, neighbours: Integers, bars: Bars) -> PairTests:
        """Let the test given both ends' neighbours speak wherever it can tell the sign."""
        is_listed = np.zeros((len(neighbours), len(neighbours) + 1), bool)
        np.put_along_axis(is_listed, neighbours, True, axis=1)
        is_neighbour = is_listed[tests.first, tests.second] | is_listed[tests.second, tests.first]
        rows = np.flatnonzero(is_neighbour | (tests.z > CLEAR_Z))
        first, second = tests.first[rows], tests.second[rows]
        sets = joint_sets(neighbours, bars, first, second, tests.given[rows])
        sizes = (sets != NOBODY).sum(axis=1)
        cells = len(self.estimates.delete.get()) * (sizes + 2) ** 2
        groups = [
            alike[band]
            for alike in (np.flatnonzero(sizes == size) for size in np.unique(sizes))
            for band in bands(len(alike), max(1, _CELLS_PER_PIECE // cells[alike[0]]))
        ]
        if not groups:
            return tests
        pieces = [(first[at], second[at], sets[at, : sizes[at[0]]].T) for at in groups]
        joint = PairTests.joined(self._map(_test_jointly, [], pieces, "Sizing the edges"))
        rows = rows[np.concatenate(groups)]
        # A second way to be an edge is a second chance to be a false one.
        alone = np.sqrt((joint.z**2 - 2 * np.log(_JOINT_PENALTY)).clip(0))
        alone *= joint.pcor_se < _LARGEST_JOINT_ERROR
        agreeing = np.where(joint.pcor * tests.pcor[rows] > 0, tests.z[rows], 0)
        is_clear = joint.z > CLEAR_Z
        joint = replace(joint, z=np.maximum(alone, agreeing))
        return tests.with_rows(rows[is_clear], joint.take(is_clear))

    def _own(self, matrix: Floats) -> Floats:
        return np.asarray(matrix[np.ix_(self.traits, self.traits)])

    def _each(
        self, function: Callable[..., Answer], arrays: Sequence[np.ndarray], label: str
    ) -> list[Answer]:
        """Return function(covariances, *arrays, trait) for every trait."""
        pieces = list(bands(len(self.traits), _TRAITS_PER_PIECE))
        by_piece = self._map(partial(_on_traits, function), arrays, pieces, label)
        return [answer for answers in by_piece for answer in answers]

    def _map(
        self,
        function: Callable[..., Answer],
        arrays: Sequence[np.ndarray],
        pieces: Sequence[Piece],
        label: str,
    ) -> list[Answer]:
        """Return function(covariances, *arrays, piece) for every piece."""
        matrix = self.pool.share(self.estimates.covariance[None])
        rest = [self.pool.share(array) for array in (self.traits, *arrays)]
        work = partial(_on_piece, function, [matrix, self.estimates.delete, *rest])
        return list(self.pool.map(work, pieces, label))


def _on_piece(
    function: Callable[..., Answer], shared: Sequence[SharedArray], piece: object
) -> Answer:
    matrix, delete, positions, *arrays = (array.get() for array in shared)
    source = Covariances(Stack(matrix, positions), Stack(delete, positions))
    return function(source, *arrays, piece)


def _on_traits(function: Callable[..., Answer], *arguments: Sequence[object]) -> list[Answer]:
    *common, traits = arguments
    return [function(*common, trait) for trait in traits]


def _test_selected(
    source: Covariances,
    rg: Floats,
    neighbours: Integers,
    barred: Mask,
    rival: Mask,
    strength: Floats,
    trait: int,
) -> PairTests:
    """Test the trait's pairs given its own neighbours, and its later pairs given a go-between."""
    bars = Bars(barred, rival, strength)
    others = np.flatnonzero(~np.isnan(strength[trait]) & (np.arange(len(rg)) != trait))
    whole, own, theirs = pair_sets(neighbours, bars, trait, others)
    later = others > trait
    between = go_betweens(rg, bars, trait, others[later], np.hstack([own, theirs])[later])
    found = between != NOBODY
    # Part of a neighbourhood can cancel a true edge, so the better of part and whole counts.
    is_cut = (own != whole).any(axis=1)
    groups = _by_set(source, trait, np.r_[others, others[is_cut]], np.r_[own, whole[is_cut]])
    near = PairTests.joined([_tested(pairs) for pairs in groups])
    order, starts = near.by_pair(-near.z)
    through = Partial(source, trait, others[later][found], between[None, found])
    return PairTests.joined([near.take(order[starts]), _tested(through)])


def _least_of_each_pair(tests: PairTests) -> PairTests:
    """Keep each pair's test with the smallest z. Tests that differ in sign are no evidence."""
    order, starts = tests.by_pair(tests.z)
    least, signs = tests.take(order[starts]), np.sign(tests.pcor[order])
    agree = np.minimum.reduceat(signs, starts) == np.maximum.reduceat(signs, starts)
    return replace(least, z=least.z * agree)


def _test_jointly(source: Covariances, piece: tuple[Integers, Integers, Integers]) -> PairTests:
    pairs = Partial(source, *piece)
    tests = _tested(pairs)
    return replace(tests, z=np.where(pairs.is_defined, tests.z, 0))


def _test_given(source: Covariances, given: Integers, trait: int) -> list[tuple[PairTests, Floats]]:
    others = np.arange(trait + 1, source.estimate.h2.size)
    sets = without(given, (given == trait) | (given == others[:, None]))
    parts = []
    for pairs in _by_set(source, trait, others, sets):
        alone = Partial(source, trait, pairs.others, pairs.given[:0])
        change_se = standard_error(pairs.jackknife()[1] - alone.jackknife()[1])
        parts.append((_tested(pairs).take(pairs.is_defined), change_se[pairs.is_defined]))
    return parts


def _by_set(source: Covariances, trait: int, others: Integers, sets: Integers) -> Iterator[Partial]:
    """Yield the pairs in groups that share a set. There is always a group, even if it is empty."""
    if not len(others):
        yield Partial(source, trait, others, np.empty((0, 1), int))
    while len(others):
        members, alike = sets[0], (sets == sets[0]).all(axis=1)
        yield Partial(source, trait, others[alike], members[members != NOBODY, None])
        others, sets = others[~alike], sets[~alike]


def _tested(pairs: Partial) -> PairTests:
    z, pcor_delete = pairs.jackknife()
    first, second = np.minimum(pairs.trait, pairs.others), np.maximum(pairs.trait, pairs.others)
    given = np.broadcast_to(pairs.given.T.astype(np.int32), (len(z), len(pairs.given)))
    return PairTests(first, second, z, pairs.pcor, standard_error(pcor_delete), given)
