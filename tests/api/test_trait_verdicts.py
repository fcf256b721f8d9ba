"""Dense traits, opposing paths and shared factors: invented, and real."""

import subprocess
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.linalg import block_diag

import unbraid
from unbraid.gwas.covariance_files import read_covariances
from unbraid.network.edges import split_names
from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_networks import draw_network, true_partial_correlations, with_factors

GENOME = synthetic_genome(40_000, seed=5)
SNPS = GENOME.snps.select("SNP", "A1", "A2")
LAVAAN = """
suppressMessages(library(lavaan))
arguments <- commandArgs(TRUE)
S <- as.matrix(read.delim(arguments[1])); rownames(S) <- colnames(S)
V <- unname(as.matrix(read.delim(arguments[2], header = FALSE)))
model <- paste("f =~", paste(colnames(S), collapse = " + "), arguments[3])
# With 2 observations and the Wishart likelihood, lavaan's n is 1 and takes V as it is.
fit <- cfa(model, sample.cov = S, sample.nobs = 2, sample.cov.rescale = FALSE, estimator = "DWLS",
           WLS.V = diag(1 / diag(V)), NACOV = V, se = "robust.sem", std.lv = TRUE, ordered = FALSE,
           test = "browne.residual.adf")
loadings <- subset(standardizedSolution(fit), op == "=~")
test <- lavInspect(fit, "test")$browne.residual.adf
cat(test$stat, test$df, loadings$est.std, loadings$se)
"""


@pytest.fixture(scope="module")
def from_gwas(tmp_path_factory):
    ld = tmp_path_factory.mktemp("ld")
    write_reference(ld, GENOME)

    def call(rg, n, seed=5):
        """Analyse GWAS with an h² of 0.2 in which every SNP has an effect."""
        genetic, noise = np.random.default_rng(seed).normal(size=(2, len(rg), len(SNPS)))
        z = (
            np.linalg.cholesky(rg)
            @ genetic
            * np.sqrt(n * 0.2 * GENOME.ld.scores.ravel() / GENOME.m)
        )
        gwas = {
            name: SNPS.with_columns(Z=own, N=n)
            for name, own in zip("abcd", z + noise, strict=False)
        }
        return unbraid.genetic_correlation(gwas, ld=ld)

    return call


@pytest.fixture
def real(data):
    def call(name, **options):
        s, v = (data / f"gwas/covariance/{name}.{part}.tsv" for part in "SV")
        return unbraid.genetic_correlation(covariance=s, sampling_covariance=v, **options)

    return call


def from_matrix(rg, error=0.01):
    """Analyse a matrix with one standard error, or a matrix of them. Traits are t00, t01, ..."""
    s = pl.DataFrame(rg, [f"t{k:02}" for k in range(len(rg))])
    v = np.diag(np.broadcast_to(error, s.shape)[np.triu_indices(len(rg))] ** 2)
    return unbraid.genetic_correlation(covariance=s, sampling_covariance=v)


def edge(result, source, target):
    return result.edges.filter(source=source, target=target).row(0, named=True)


def numbered(table):
    return {(int(a[1:]), int(b[1:])) for a, b in table["source", "target"].rows()}


def members(result):
    groups = result.factors.partition_by("factor", maintain_order=True)
    return [sorted(int(name[1:]) for name in group["trait"]) for group in groups]


def assert_each_path_runs_over_edges(result):
    edges = {frozenset(pair) for pair in result.edges["source", "target"].rows()}
    assert len(result.indirect)
    for source, target, via in result.indirect["source", "target", "via"].rows():
        path = [source, *split_names(via), target]
        assert len(set(path)) == len(path)
        assert all(frozenset(path[k : k + 2]) in edges for k in range(len(path) - 1))


def test_an_edge_has_the_sign_that_is_left_given_the_third_trait(from_gwas):
    found = edge(from_gwas([[1, 0.1, 0.45], [0.1, 1, 0.7], [0.45, 0.7, 1]], 100_000), "a", "b")
    assert found["pcor"] == pytest.approx(-0.34, abs=3 * found["pcor_se"])
    assert found["pcor_se"] < 0.06 and found["given"] == "c"


@pytest.mark.parametrize("alone", [0, 0.1])
@pytest.mark.parametrize("n_traits", [3, 60])
def test_an_edge_that_other_paths_cancel_is_found_among_few_traits_or_many(alone, n_traits):
    rg = np.eye(n_traits)
    rg[:3, :3] = [[1, alone, 0.45], [alone, 1, 0.7], [0.45, 0.7, 1]]
    result = from_matrix(rg, 0.02)
    assert result.conditioning == ("all" if n_traits == 3 else "selected")
    assert numbered(result.edges) == {(0, 1), (0, 2), (1, 2)}
    assert edge(result, "t00", "t01")["pcor"] == pytest.approx(true_partial_correlations(rg)[0, 1])


@pytest.mark.parametrize("seed", range(3))
def test_two_alike_traits_do_not_explain_each_others_pair_with_a_third(from_gwas, seed):
    result = from_gwas([[1, 0.85, 0.5], [0.85, 1, 0.5], [0.5, 0.5, 1]], 15_000, seed)
    verdicts = result.rg.filter(trait2="c")["verdict"].to_list()
    assert "direct" in verdicts or verdicts == ["undecided"] * 2


def test_four_alike_traits_share_a_factor_and_no_pair_is_indirect(from_gwas):
    result = from_gwas(np.where(np.eye(4), 1, 0.82), 40_000)
    assert result.factors["factor"].to_list() == ["factor1"] * 4
    assert result.factors["loading"].to_list() == pytest.approx([0.82**0.5] * 4, abs=0.07)
    assert result.rg["verdict", "via"].rows() == [("factor", "factor1")] * 6
    assert result.indirect.is_empty() and result.edges.is_empty()


@pytest.mark.parametrize("sizes", [(6,), (5, 4)])
@pytest.mark.parametrize("extra_edges", [False, True])
def test_factors_are_found_with_just_the_edges_beyond_them(sizes, extra_edges):
    rg, edges = with_factors(sizes, extra_edges, np.random.default_rng(1))
    result = from_matrix(rg, 0.005)
    assert members(result) == ([[*range(6)]] if sizes == (6,) else [[*range(5)], [*range(5, 9)]])
    assert numbered(result.edges) == set(map(tuple, np.argwhere(np.triu(edges)).tolist()))
    assert all(second >= sum(sizes) for _, second in numbered(result.undecided))
    hanger_on = result.indirect.filter(source="t00", target=f"t{sum(sizes):02}")
    assert hanger_on["via"].item() == "factor1,t02"
    if extra_edges:
        assert edge(result, "t00", "t01")["pcor"] == pytest.approx(0.4, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_factor_stands_if_the_traits_outside_follow_its_loadings(seed):
    rg, _ = with_factors((5, 4), True, np.random.default_rng(seed))
    assert members(from_matrix(rg, 0.05)) == [[*range(5)], [*range(5, 9)]]


@pytest.mark.parametrize(("shape", "strength"), [("hubs", 0.7), ("hubs", 0.9), ("chain", 0.9)])
def test_a_measured_hub_or_a_chain_is_no_factor(shape, strength):
    result = from_matrix(draw_network(shape, 6, strength, np.random.default_rng(1)))
    assert result.factors.is_empty() and result.n_edges == 5
    assert_each_path_runs_over_edges(result)


def test_the_traits_of_a_missing_hub_share_a_factor_unless_they_are_only_three():
    rg = draw_network("hubs", 20, 0.7, np.random.default_rng(1))
    result = from_matrix(rg[1:10, 1:10])
    assert members(result) == [[*range(9)]] and result.edges.is_empty()
    assert from_matrix(rg[1:4, 1:4]).n_edges == 3


@pytest.mark.parametrize(
    ("loadings", "factor_rg"), [((0.35, 0.5), 0.4), ((0.85, 0.95), 0.4), ((0.6, 0.85), 0.8)]
)
def test_weak_tight_or_close_factors_keep_their_own_members(loadings, factor_rg):
    rg, _ = with_factors((5, 4), False, np.random.default_rng(1), loadings, factor_rg)
    result = from_matrix(rg)
    assert members(result) == [[*range(5)], [*range(5, 9)]]
    assert numbered(result.edges) == {(2, 9), (9, 10)}


def test_traits_with_two_measured_hubs_share_no_factor():
    edges = np.zeros((8, 8))
    edges[:2, 2:] = edges[2:, :2] = 0.26
    result = from_matrix(np.linalg.inv(np.eye(8) - edges), 0.02)
    assert result.factors.is_empty() and result.n_edges == 12


def test_a_clique_is_no_factor_if_the_traits_outside_ignore_it():
    edges = np.zeros((6, 6))
    edges[:4, :4] = 0.25 * (1 - np.eye(4))
    edges[:4, 4:] = 0.2 * np.array([[1, 0], [-1, 1], [1, -1], [0, 1]])
    edges[4:, :4] = edges[:4, 4:].T
    s = np.linalg.inv(np.eye(6) - edges)
    assert from_matrix(s).factors.is_empty() and from_matrix(s).n_edges == 12


def test_a_group_too_large_for_chi2_is_judged_by_its_residuals():
    result = from_matrix(np.where(np.eye(20), 1, 0.5))
    assert members(result) == [[*range(20)]] and result.factors["chi2"].is_null().all()


def test_a_factor_takes_no_traits_name():
    s = pl.DataFrame(np.where(np.eye(4), 1, 0.6), ["a", "b", "c", "factor1"])
    result = unbraid.genetic_correlation(covariance={"S": s, "V": 1e-4 * np.eye(10)})
    assert set(result.factors["factor"]) == {"factor_1"}


def test_bmi_and_fasting_glucose_are_opposed_given_the_other_four(real):
    result = real("gna_metabolic")
    found = edge(result, "BMI", "FPG")
    assert (found["pcor"], found["pcor_se"]) == pytest.approx((-0.161, 0.045), abs=0.001)
    assert found["rg"] == pytest.approx(0.133, abs=0.001) and result.factors.is_empty()
    assert_each_path_runs_over_edges(result)


@pytest.mark.parametrize("given", [None, "AN,BIP,SCZ,ADHD,MDD"])
def test_autism_and_cannabis_use_have_an_edge_though_no_rg(real, given):
    result = real("gna_psychiatric", given=given)
    found = edge(result, "ASD", "CUD")
    assert found["pcor"] == pytest.approx(-0.33, abs=0.005) and found["q"] < 0.005
    assert result.rg.filter(trait1="ASD", trait2="CUD")["p"].item() > 0.2


def test_four_ascertainments_of_depression_are_one_factor(real):
    result = real("pgc_mdd3")
    assert len(result.factors) == 4 and set(result.rg["verdict"]) == {"factor"}
    assert result.factors["chi2", "df"].row(0) == (pytest.approx(2.1, abs=0.4), 2)


def real_subset(data, name, order):
    names, s, v = read_covariances(*(data / f"gwas/covariance/{name}.{part}.tsv" for part in "SV"))
    cell = np.zeros(s.shape, int)
    cell[np.triu_indices(len(s))] = np.arange(len(v))
    cells = np.maximum(cell, cell.T)[np.ix_(order, order)][np.triu_indices(len(order))]
    s = pl.DataFrame(s[np.ix_(order, order)], [names[trait] for trait in order])
    return unbraid.genetic_correlation(covariance={"S": s, "V": v[np.ix_(cells, cells)]})


@pytest.mark.parametrize(("name", "n"), [("pgc_mdd3", 4), ("gna_metabolic", 6)])
def test_the_order_of_real_traits_changes_no_verdict(data, name, n):
    def verdicts(order):
        pairs = real_subset(data, name, order).rg["trait1", "trait2", "verdict"]
        return {frozenset(pair): verdict for *pair, verdict in pairs.rows()}

    assert verdicts(np.random.default_rng(1).permutation(n).tolist()) == verdicts([*range(n)])


def test_glucose_and_diabetes_are_direct_among_any_other_metabolic_traits(data):
    for others in (others for n in (2, 3) for others in combinations(range(2, 6), n)):
        assert edge(real_subset(data, "gna_metabolic", [0, 1, *others]), "FPG", "T2D")["pcor"] > 0.5


@pytest.mark.parametrize(
    ("name", "free"),
    [("pgc_mdd3", []), ("gna_metabolic", [(0, 1), (4, 5)]), ("gna_psychiatric", [(1, 2)])],
)
def test_factor_fits_are_lavaans(data, peer, tmp_path, name, free):
    from unbraid.ldsc.trait_network.estimates import GeneticCovariances
    from unbraid.ldsc.trait_network.factor_fit import fit_factor

    files = [data / f"gwas/covariance/{name}.{part}.tsv" for part in "SV"]
    names, s, v = read_covariances(*files)
    (tmp_path / "fit.R").write_text(LAVAAN)
    extra = "".join(f"; {names[a]} ~~ {names[b]}" for a, b in free) + " "
    output = subprocess.check_output([peer("r") / "Rscript", tmp_path / "fit.R", *files, extra])
    chi2, df, *numbers = map(float, output.split())
    modelled, traits = ~np.eye(len(s), dtype=bool), np.arange(len(s))
    for a, b in free:
        modelled[a, b] = modelled[b, a] = False
    estimates = GeneticCovariances.of_sampling_covariance(s, v)
    fit = fit_factor(*estimates.standardised(traits, traits), modelled)
    assert (fit.chi2, fit.df) == pytest.approx((chi2, df), rel=1e-3)
    assert [*fit.loadings, *fit.loading_se] == pytest.approx(numbers, abs=1e-4)


def test_via_names_one_of_two_parallel_paths_and_no_bystander():
    # The ring 0 - 1 - 2 - 3 - 0, with 4 hanging on 0.
    ring = np.zeros((5, 5))
    ring[[0, 1, 2, 3, 4], [1, 2, 3, 0, 0]] = 0.3, 0.3, 0.35, 0.35, 0.3
    s = pl.DataFrame(np.linalg.inv(np.eye(5) - ring - ring.T), list("abcde"))
    result = unbraid.genetic_correlation(covariance={"S": s, "V": 1e-4 * np.eye(15)}, given="b,d,e")
    assert result.indirect.filter(source="a", target="c")["via"].item() == "d"


def with_loadings(*groups):
    """Return the rg of unrelated groups, each with one factor."""
    rg = block_diag(*(np.outer(loadings, loadings) for loadings in groups))
    np.fill_diagonal(rg, 1)
    return rg


HUB, FACTOR, EITHER = [1, *[0.6] * 4], [0.7] * 5, [0.9, *[0.65] * 4]


def test_a_trait_that_may_be_the_factor_is_named_and_its_pairs_are_undecided():
    result = from_matrix(with_loadings(EITHER), 0.06)
    assert result.factors["may_be"].to_list() == ["t00"] * 5 and result.edges.is_empty()
    assert numbered(result.undecided) == {(0, k) for k in range(1, 5)}
    assert set(result.rg.filter(pl.col("trait1") != "t00")["verdict"]) == {"factor"}
    precise = from_matrix(with_loadings(EITHER), 0.005)
    assert precise.factors["may_be"].is_null().all() and set(precise.rg["verdict"]) == {"factor"}


def test_the_other_groups_of_a_run_tip_a_doubtful_one():
    among_hubs = from_matrix(with_loadings(EITHER, *[HUB] * 4), 0.06)
    assert among_hubs.factors.is_empty() and among_hubs.n_edges == 20
    among_factors = from_matrix(with_loadings(EITHER, *[FACTOR] * 4), 0.06)
    assert len(members(among_factors)) == 5 and among_factors.edges.is_empty()
    assert among_factors.undecided.is_empty()


def test_four_members_with_an_edge_get_their_true_partial_correlations():
    rg = with_loadings([0.7] * 4)
    rg[0, 1] = rg[1, 0] = 0.7
    result, expected = from_matrix(rg, 0.005), true_partial_correlations(rg)
    assert result.factors.is_empty() and result.n_edges == 6
    for source, target, pcor in result.edges["source", "target", "pcor"].rows():
        assert pcor == pytest.approx(expected[int(source[1:]), int(target[1:])])


def test_a_weak_trait_can_be_the_fourth_member_of_a_factor():
    errors = np.full((5, 5), 0.02)
    errors[0], errors[0, 0] = 0.08, 0.3
    result = from_matrix(with_loadings([0.7] * 4, [1]), errors)
    assert result.h2["weak"].to_list() == [True] + [False] * 4
    assert members(result) == [[0, 1, 2, 3]] and result.edges.is_empty()
    assert set(result.rg.filter(trait1="t00")["verdict"]) == {"not tested"}
    assert len(result.rg.filter(verdict="factor")) == 3


@pytest.mark.parametrize(("loadings", "n_edges"), [([0.7] * 4, 0), ([1, 0.6, 0.6, 0.6], 3)])
def test_a_trait_with_hardly_any_h2_spoils_no_factor_and_no_hub(loadings, n_edges):
    s = with_loadings(loadings, [1])
    s[4] = s[:, 4] = 0.04, 0.03, 0.01, 0.04, 1e-4
    result = from_matrix(s, 0.03)
    assert result.h2["weak"][4] and result.rg["rg"].abs().max() > 2
    assert members(result) == ([] if n_edges else [[0, 1, 2, 3]]) and result.n_edges == n_edges


def test_members_with_a_doubtful_edge_are_not_put_down_to_their_factor():
    rg = with_loadings([0.7] * 6)
    rg[0, 1] = rg[1, 0] = 0.59
    result = from_matrix(rg, 0.03)
    assert members(result) == [[*range(6)]] and result.edges.is_empty()
    assert numbered(result.undecided) == {(0, 1)}
    assert len(result.rg.filter(verdict="factor")) == 14


def test_a_noisy_chain_that_a_factor_fits_too_keeps_its_edges():
    result = from_matrix(0.7 ** np.abs(np.subtract.outer(range(4), range(4))), 0.05)
    assert result.factors.is_empty() and numbered(result.edges) == {(0, 1), (1, 2), (2, 3)}


def test_signs_and_names_change_no_verdict():
    rng = np.random.default_rng(3)
    for _ in range(5):
        noise = np.triu(rng.normal(0, 0.04, (11, 11)), 1)
        rg = with_factors((5, 4), True, rng)[0] + noise + noise.T
        order, signs = rng.permutation(11), rng.choice([-1, 1], 11)
        plain = from_matrix(rg, 0.04)
        other = from_matrix((rg * np.outer(signs, signs))[np.ix_(order, order)], 0.04)
        assert len(plain.factors)
        for verdict in "direct", "indirect", "factor", "undecided":
            first, second = (
                numbered(own.rg.filter(verdict=verdict).select(source="trait1", target="trait2"))
                for own in (plain, other)
            )
            assert first == {tuple(sorted(order[[*pair]].tolist())) for pair in second}


def test_the_traits_of_a_weak_hub_share_a_factor_even_among_clear_hubs():
    errors = np.full((15, 15), 0.02)
    errors[0], errors[0, 0] = 0.06, 0.3
    result = from_matrix(with_loadings(*[HUB] * 3), errors)
    assert members(result) == [[*range(5)]] and result.n_edges == 8


@pytest.mark.parametrize(
    ("loadings", "n_weak", "edges"),
    [
        ([0.8] * 4, 4, set()),
        ([0.8] * 4, 3, set()),
        ([1, 0.7, 0.7, 0.7], 2, {(0, 1)}),
        ([1, 0.6, 0.6, 0.6], 1, {(0, 1), (0, 2)}),
    ],
)
def test_weak_traits_make_no_factor_out_of_the_edges_of_few_others(loadings, n_weak, edges):
    is_weak = np.arange(4) >= 4 - n_weak
    errors = np.where(is_weak | is_weak[:, None], 0.12, 0.04) + np.diag(0.23 * is_weak)
    result = from_matrix(with_loadings(loadings), errors)
    assert result.h2["weak"].sum() == n_weak
    assert result.factors.is_empty() and numbered(result.edges) == edges
