import numpy as np
import pytest

from unbraid import partial_correlation
from unbraid.pcor.blur import signal_shares
from unbraid.pcor.blurred_paths import PathFinder
from unbraid.pcor.scores import prepare_scores
from unbraid.runtime.pool import Pool, SharedArray
from unbraid.stats.nearest import nearest


def correlated(r, n, rng):
    return rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n)


def sharpened(scores):
    r = scores.units[:1] @ scores.units[1]
    return scores.blur.sharpened(np.array([0]), np.array([1]), r)[0]


@pytest.mark.parametrize("r", [-0.5, 0.3, 0.7])
@pytest.mark.parametrize(
    "coarsen",
    [lambda x: np.maximum(x, 0.5), lambda x: np.minimum(x, [0, 9]), lambda x: 1.0 * (x > 0)],
    ids=["censored below", "one censored above", "binary"],
)
def test_taking_out_ties_gives_the_hidden_correlation(r, coarsen):
    x = coarsen(correlated(r, 20_000, np.random.default_rng(1)))
    # The curve is fitted at 0, which costs up to a tenth for binary variables.
    assert sharpened(prepare_scores(x, None, None, None)) == pytest.approx(r, rel=0.12)


def test_taking_out_counting_noise_restores_the_hidden_correlation():
    rng = np.random.default_rng(2)
    rare = rng.poisson(np.exp(0.8 * correlated(0.6, 20_000, rng)))
    shares = signal_shares(np.column_stack([rare, np.full(len(rare), 10_000)]))[:2]
    scores = prepare_scores(rare, None, None, None, shares)
    assert scores.units[0] @ scores.units[1] < 0.3
    # Ties and noise partly overlap, so counts near 1 are sharpened by up to a quarter too much.
    assert 0.6 < sharpened(scores) < 0.75


def test_shares_and_untied_values_have_no_blur():
    x = np.random.default_rng(3).dirichlet(np.ones(20), 50)
    assert signal_shares(x) is None
    assert prepare_scores(x, None, None, None).blur is None


@pytest.mark.parametrize(("leaf_link", "expected"), [(0.0, [0]), (1.2, [])])
def test_a_blurred_hub_accounts_for_its_leaves_unless_they_have_a_link(leaf_link, expected):
    rng = np.random.default_rng(4)
    hub, shared = rng.standard_normal((2, 2000, 1))
    leaves = hub + leaf_link * shared + rng.standard_normal((2000, 2))
    scores = prepare_scores(np.hstack([leaves, hub > 0.8]), None, None, None)
    units, (one, other, middle) = scores.units, np.argsort(scores.order)
    finder = PathFinder(
        scores.blur, SharedArray(units), SharedArray(units), nearest(units, 2, Pool()), 1999
    )
    found = finder.pairs_accounted_for(np.array([[one, other], [one, middle]]), Pool())
    assert found.tolist() == expected


def test_a_pair_that_is_set_aside_says_why(tmp_path):
    rng = np.random.default_rng(5)
    hub, table = rng.standard_normal((500, 1)), rng.standard_normal((500, 30))
    table[:, :2] += hub
    table[:, 2:3] = hub > 0.8
    network = partial_correlation(table, samples="rows")
    leaves = network.tables["candidates"].filter(source="V1", target="V2")
    assert leaves.select("p", "q", "evidence").rows() == [(1, 1, "blurred")]
    network.save(tmp_path / "network")
    assert "blurred 1 variable" in (tmp_path / "network" / "report.html").read_text()
