import numpy as np
import pytest

from unbraid import partial_correlation
from unbraid.pcor.blur import count_noise
from unbraid.pcor.observations import Observations
from unbraid.pcor.scores import prepare_scores


def correlated(r, n, rng):
    return rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n)


def sharpened(scores):
    r = scores.normalised[:1] @ scores.normalised[1]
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
    assert sharpened(prepare_scores(Observations(x))) == pytest.approx(r, rel=0.12)


def test_taking_out_counting_noise_restores_the_hidden_correlation():
    rng = np.random.default_rng(2)
    rare = rng.poisson(np.exp(0.8 * correlated(0.6, 20_000, rng)))
    counts = 1.0 * np.column_stack([rare, np.full(len(rare), 10_000)])
    scores = prepare_scores(Observations(counts, amounts=counts))
    one, other, _ = np.argsort(scores.variables)[:, None]
    seen = np.vecdot(scores.normalised[one], scores.normalised[other])
    assert seen < 0.3
    # Ties and noise partly overlap, so counts near 1 are sharpened by up to a quarter too much.
    assert 0.6 < scores.blur.sharpened(one, other, seen) < 0.75


def test_shares_and_untied_values_have_no_blur():
    x = np.random.default_rng(3).dirichlet(np.ones(20), 50)
    assert count_noise(x) is None
    assert prepare_scores(Observations(x)).blur is None


def around_a_blurred_hub(leaf_link):
    rng = np.random.default_rng(4)
    hub, shared = rng.standard_normal((2, 2000, 1))
    leaves = hub + leaf_link * shared + rng.standard_normal((2000, 2))
    table = np.hstack([leaves, hub > 0.8, rng.standard_normal((2000, 20))])
    return partial_correlation(table, samples="rows", all_pairs=True)


def test_a_blurred_hub_accounts_for_its_leaves(tmp_path):
    network = around_a_blurred_hub(0)
    leaves = network.edges.filter(source="V1", target="V2").row(0, named=True)
    assert leaves["evidence"] == "blurred"
    assert leaves["q"] > 0.05
    assert network.n_significant == 2
    network.save(tmp_path / "network")
    assert "blurred 1 variable" in (tmp_path / "network" / "report.html").read_text()


@pytest.mark.parametrize("leaf_link", [0.5, 1.2])
def test_leaves_with_a_link_of_their_own_keep_it(leaf_link):
    assert around_a_blurred_hub(leaf_link).edges.filter(source="V1", target="V2")["q"][0] < 1e-3
