import numpy as np
import polars as pl
import pytest

import unbraid
from unbraid.compare import kernels
from unbraid.compare.associations import Deconvolution
from unbraid.compare.groups import TwoGroups
from unbraid.compare.measures import DirectStrengths
from unbraid.compare.triangle import ends_of


def chain(seed, n=80, p=9):
    return np.random.default_rng(seed).normal(size=(n, p)).cumsum(axis=1)


def partial(cor, i, j, given):
    inverse = np.linalg.inv(cor[np.ix_([i, j, *given], [i, j, *given])])
    return -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_regressions_equal_forward_selection_by_inverses(seed):
    cor = np.array([np.corrcoef(x.T) for x in (chain(seed), chain(seed + 9, 40)[:, ::-1])])
    df, sides = np.array([79.0, 39.0]), np.empty_like(cor)
    neighbours = kernels.regress_each(cor, df, 3.0, 4, sides)
    for i in range(9):
        chosen = []
        while len(chosen) < 4:
            gains = {
                j: sum((df[g] - len(chosen)) * partial(cor[g], i, j, chosen) ** 2 for g in (0, 1))
                for j in set(range(9)) - {i, *chosen}
            }
            if max(gains.values()) <= 3:
                break
            chosen.append(max(gains, key=gains.get))
        assert neighbours[i, neighbours[i] >= 0].tolist() == chosen
        for j in set(range(9)) - {i}:
            others = [k for k in chosen if k != j]
            assert sides[:, i, j] == pytest.approx([partial(own, i, j, others) for own in cor])


def test_copies_give_numbers():
    x = chain(0)
    x[:, 1] = x[:, 2] = x[:, 0]
    cor = np.array([np.corrcoef(x.T), np.corrcoef(chain(1).T)])
    kernels.regress_each(cor, np.array([79.0, 79]), 3.0, 5, sides := np.empty_like(cor))
    assert np.abs(sides).max() <= 1 + 1e-6


def test_direct_strengths_are_those_of_deconvolve():
    x, in_first = chain(0, 120), np.arange(120) < 60
    groups = TwoGroups.of(x, in_first, "given")
    found = DirectStrengths(Deconvolution(groups, cutoff=0.0)).strengths(*groups.split(in_first))
    ranking = unbraid.deconvolve(np.corrcoef(x[:60].T), all_pairs=True).ranking
    ends = ranking.select(pl.col("source", "target").cast(int) - 1).to_numpy().T
    direct = np.zeros((9, 9))
    direct[ends.min(axis=0), ends.max(axis=0)] = ranking["direct"]
    assert found.strength[0] == pytest.approx(direct[ends_of(found.tested, 9)], abs=1e-3)
