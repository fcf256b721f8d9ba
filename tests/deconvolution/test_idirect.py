import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from unbraid import deconvolve
from unbraid.deconvolution import idirect, paths
from unbraid.deconvolution.kernels import lone_triangle
from unbraid.errors import ConvergenceError
from unbraid.network.edges import split_names
from unbraid.simulate.networks import simulate_network

STORED = """demo demo_cut triangle triangle_chain path square square_diagonal triangle_tail k5_equal
near_one random12 random20_top40 random30_sparse directed3 directed_6x15 ecoli20 ecoli50 ecoli100
soil_control soil_warming soil_control_complete80""".split()  # noqa: SIM905


def odds(x):
    return x / (1 - x)


def triangle_by_newton(sides):
    sides = np.array(sides)
    explained = sides <= np.roll(sides, 1) * np.roll(sides, 2)
    if explained.any():
        return np.where(explained, 0, sides)
    x = odds(sides)
    for _ in range(50):
        y, z = np.roll(x, -1), np.roll(x, -2)
        by_y, by_z = (np.diag(w * (1 + w) / (1 + y + z) ** 2) for w in (z, y))
        jacobian = np.eye(3) + np.roll(by_y, 1, axis=1) + np.roll(by_z, 2, axis=1)
        step = np.linalg.solve(jacobian, x + y * z / (1 + y + z) - odds(sides))
        x = np.maximum(x - step, 0)
        if (abs(step) < 1e-11 * (1 + x)).all():
            break
    return x / (1 + x)


def reaches(observed, i, j, transitive):
    """Return W_ik and W_kj for every k."""
    if not transitive:
        return observed[i], observed[:, j]
    sides = zip(observed[i], observed[:, j], strict=True)
    return np.array([triangle_by_newton([observed[i, j], *two])[1:] for two in sides]).T


def formula(observed, direct, i, j, reach, transitive):
    a, b = odds(direct[i] * reach[1]).sum(), odds(reach[0] * direct[:, j]).sum()
    explained = (a + b) / 2 if transitive else odds((a / (1 + a) + b / (1 + b)) / 2)
    left = max(0, odds(observed[i, j]) - explained)
    return left / (1 + left)


def solve_slowly(observed, n_kept, transitive, directed):
    listed = observed if directed else np.triu(observed)
    pairs = sorted(zip(*np.nonzero(listed), strict=True), key=lambda pair: -observed[pair])[:n_kept]
    reach = {pair: reaches(observed, *pair, transitive) for pair in pairs}
    direct = observed * (observed >= observed[pairs[-1]])
    for _ in range(2000):
        before = direct.copy()
        for i, j in pairs:
            direct[i, j] = formula(observed, direct, i, j, reach[i, j], transitive)
            if not directed:
                direct[j, i] = direct[i, j]
        if abs(direct - before).max() < 1e-12:
            return direct, reach
    raise AssertionError("the slow solver did not converge")


def random_network(seed, n_nodes, directed=False):
    rng = np.random.default_rng(seed)
    matrix = 0.8 * rng.random((n_nodes, n_nodes)) * (rng.random((n_nodes, n_nodes)) < 0.7)
    np.fill_diagonal(matrix, 0)
    return matrix if directed else np.triu(matrix) + np.triu(matrix).T


def as_matrix(table, column, names, directed=False):
    position = {name: k for k, name in enumerate(names)}
    matrix = np.zeros((len(position), len(position)))
    for source, target, value in table.select("source", "target", column).drop_nulls().iter_rows():
        matrix[position[source], position[target]] = value
    return matrix if directed else matrix + matrix.T


def direct_matrix(result):
    names, directed = result.variables["node"], result.network["directed"]
    return as_matrix(result.ranking, "direct", names, directed)


def test_the_closed_form_solves_the_lone_triangle():
    rng = np.random.default_rng(0)
    near_one = 1 - 10 ** rng.uniform(-6, 0, (200, 3))
    for sides in [*rng.random((300, 3)), *near_one, *rng.random((50, 3)) ** 8]:
        assert lone_triangle(*sides) == pytest.approx(triangle_by_newton(sides)[0], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_kept", [15, 200])
@pytest.mark.parametrize(
    ("method", "directed"), [("idirect", False), ("onestep", False), ("idirect", True)]
)
def test_strengths_and_carriers_match_the_slow_solver(seed, n_kept, method, directed):
    observed = random_network(seed, 10, directed)
    transitive = method == "idirect" and not directed
    expected, reach = solve_slowly(observed, n_kept, transitive, directed)
    result = deconvolve(observed, method=method, directed=directed, top=n_kept)
    np.testing.assert_allclose(direct_matrix(result), expected, atol=1e-8)

    assert len(result.indirect) == sum(expected[pair] < observed[pair] - 1e-9 for pair in reach)
    for source, target, via in result.indirect.select("source", "target", "via").iter_rows():
        i, j = int(source) - 1, int(target) - 1
        through = np.maximum(expected[i] * reach[i, j][1], reach[i, j][0] * expected[:, j])
        strongest = [k + 1 for k in np.argsort(-through)[:5] if through[k] > 0]
        assert list(map(int, split_names(via))) == strongest


@pytest.mark.parametrize("family", ["scale_free", "block", "lattice"])
def test_the_active_set_gives_what_solving_all_pairs_does(family, monkeypatch):
    network = simulate_network(60, family=family, n_samples=50).network
    monkeypatch.setattr(idirect, "_FIRST_LIKELY", 5)
    with_active_set = deconvolve(network, all_pairs=True)
    monkeypatch.setattr(idirect, "SOLVED_AT_ONCE", 60)
    at_once = deconvolve(network, all_pairs=True)
    np.testing.assert_allclose(direct_matrix(with_active_set), direct_matrix(at_once), atol=1e-8)


def test_threads_and_piece_size_change_nothing(monkeypatch):
    network = simulate_network(80).network
    expected = deconvolve(network, all_pairs=True, threads=1)
    monkeypatch.setattr(paths, "PIECE_PATHS", 777)
    result = deconvolve(network, all_pairs=True, threads=3)
    assert all(result.tables[name].equals(table) for name, table in expected.tables.items())


@pytest.mark.parametrize("method", ["idirect", "onestep", "nd", "gs", "ensemble"])
def test_the_order_of_rows_and_ends_changes_nothing(method):
    network = simulate_network(40, seed=3).network
    flipped = network.rename({"source": "target", "target": "source"})
    shuffled = pl.concat([network[::2], flipped[1::2]], how="diagonal").sample(
        fraction=1, shuffle=True, seed=1
    )
    first, second = (deconvolve(rows, method=method) for rows in (network, shuffled))
    names = first.variables["node"]
    np.testing.assert_allclose(
        direct_matrix(first), as_matrix(second.ranking, "direct", names), atol=1e-9
    )


def rare_taxa():
    counts = np.random.default_rng(0).poisson(0.1, (120, 8))
    return np.corrcoef(counts[counts.std(axis=1) > 0])


def with_clique(weight):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(70, 30)))
    matrix[:40, :40] = weight
    return matrix


def assert_solved(observed, direct, pairs):
    observed = np.minimum(abs(observed), 1 - 1e-12) * (1 - np.eye(len(observed)))
    for i, j in pairs:
        sides = list(zip(observed[i], observed[j], strict=True))
        reach = (
            np.array([lone_triangle(a, b, observed[i, j]) for a, b in sides]),
            np.array([lone_triangle(b, a, observed[i, j]) for a, b in sides]),
        )
        value = formula(observed, abs(direct), i, j, reach, True)
        expected = 1 if observed[i, j] > 1 - 1e-11 else value
        assert abs(direct[i, j]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("cut", [{}, {"top": 150}, {"all_pairs": True}], ids=str)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("method", ["idirect", "onestep", "nd", "gs", "ensemble"])
def test_the_order_of_tied_rows_and_of_their_ends_changes_nothing(method, directed, cut):
    matrix, rng = rare_taxa()[:40, :40].round(2), np.random.default_rng(1)
    ends = np.array(np.nonzero(matrix if directed else np.triu(matrix)))
    shuffled = rng.permutation(ends if directed else rng.permuted(ends, axis=0), axis=1)

    def tables(source, target):
        rows = pl.DataFrame({"source": source, "target": target, "weight": matrix[source, target]})
        result = deconvolve(rows, method=method, directed=directed, **cut)
        both = "source", "target"
        turned = {"source": pl.min_horizontal(both), "target": pl.max_horizontal(both)}
        return [
            result.tables[name].with_columns(**{} if directed else turned)
            for name in ("edges", "ranking", "indirect")
        ] + [result.nodes.sort("node")]

    for first, second in zip(tables(*ends), tables(*shuffled), strict=True):
        assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize("all_pairs", [False, True])
def test_identical_nodes_get_identical_strengths(all_pairs):
    observed = rare_taxa()
    direct = direct_matrix(deconvolve(observed, all_pairs=all_pairs))
    for i, j in zip(*np.nonzero(np.triu(observed, 1) > 1 - 1e-12), strict=True):
        assert direct[i, j] == pytest.approx(1)
        np.testing.assert_allclose(*np.delete(direct[[i, j]], [i, j], axis=1), atol=1e-12)
    assert_solved(observed.round(13), direct, np.argwhere(direct)[::7])


@pytest.mark.parametrize("observed", [np.full((40, 40), 0.99), with_clique(0.99), with_clique(1)])
def test_a_clique_of_one_high_weight_is_solved(observed):
    direct = direct_matrix(deconvolve(observed, all_pairs=True))
    assert_solved(observed, direct, np.argwhere(np.triu(observed, 1))[::17])


@pytest.mark.parametrize("seed", [17, 65, 71, 270])
def test_a_tied_symmetric_matrix_is_solved_as_directed(seed):
    counts = np.random.default_rng(seed).poisson(0.3, (60, 6))
    observed = np.corrcoef(counts[counts.std(axis=1) > 0]).round(1)
    direct = abs(direct_matrix(deconvolve(observed, directed=True, all_pairs=True)))
    observed = np.minimum(abs(observed), 1 - 1e-12) * (1 - np.eye(len(observed)))
    for i, j in np.argwhere((observed > 0) & (observed < 0.99)):
        value = formula(observed, direct, i, j, reaches(observed, i, j, False), False)
        assert direct[i, j] == pytest.approx(value, abs=1e-8)


def test_reaching_the_cap_is_an_error(monkeypatch):
    monkeypatch.setattr(idirect, "MAX_SWEEPS", 3)
    with pytest.raises(ConvergenceError, match="did not converge in 3 sweeps"):
        deconvolve(random_network(0, 10))


@pytest.fixture(scope="module")
def stored(data):
    return data / "association" / "expected" / "idirect"


def test_stored_triangles(stored):
    for a, b, c, *expected in pl.read_csv(stored / "triangles.tsv", separator="\t").iter_rows():
        found = lone_triangle(a, b, c), lone_triangle(b, a, c), lone_triangle(c, a, b)
        assert found == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("method", ["idirect", "onestep"])
def test_stored_networks(stored, name, method):
    case = json.loads((stored / "cases.json").read_text())[name]
    directed, cut = case["directed"], {"top" if case["th"] > 1 else "cutoff": case["th"]}
    result = deconvolve(stored / case["input"], method=method, directed=directed, **cut)
    table = pl.read_csv(stored / case["output"], separator="\t", infer_schema_length=None)
    names, direct = result.variables["node"], direct_matrix(result)
    assert result.n_kept == len(table)

    def check(column, tolerance):
        expected = as_matrix(table, column, names, directed)
        np.testing.assert_allclose(direct, expected, atol=tolerance, rtol=0)

    if method == "idirect" and not directed:
        check("solved_transitive", 1e-8)
        if name in ("demo", "triangle", "triangle_tail", "k5_equal"):
            check("release_full", 1e-7)
    elif name in ("soil_control", "soil_warming"):
        # These have several solutions.
        observed = as_matrix(table, "input", names)
        for i, j in zip(*np.nonzero(observed), strict=True):
            value = formula(observed, direct, i, j, reaches(observed, i, j, False), False)
            assert abs(value - direct[i, j]) < 1e-8
    else:
        check("solved_onestep", 1e-8)
        if case["release_barbar"]["converged"]:
            check("release_barbar", 1e-7)


def test_stored_dream5_network(stored, data):
    table = pl.read_csv(stored / "dream5_net1_pearson.output.tsv.gz", separator="\t")
    rows = pl.read_csv(
        data / "association" / "dream5" / "submissions" / "net1_pearson.tsv.gz",
        separator="\t",
        has_header=False,
        new_columns=["source", "target", "weight"],
    )
    # Of the pairs that tie at the cut, those that the authors left out go down by the last bit.
    rows = rows.join(table, on=["source", "target"], how="left")
    weight = rows["weight"].to_numpy()
    rows = rows.with_columns(
        weight=np.where(rows["input"].is_null(), np.nextafter(weight, 0), weight)
    )
    result = deconvolve(rows.select("source", "target", "weight"), directed=True, top=len(table))
    both = table.join(result.ranking, on=["source", "target"])
    np.testing.assert_allclose(both["direct"], both["solved_onestep"], atol=1e-8, rtol=0)
