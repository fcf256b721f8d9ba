"""What is no sample or variable, and what the user leaves out."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from unbraid.errors import InputError

R = np.array([[1, 0.45, -0.2, 0.1], [0.45, 1, 0.3, 0], [-0.2, 0.3, 1, 0.25], [0.1, 0, 0.25, 1]])
NAMES = ["worry", "mood", "sleep", "pain"]


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(R, NAMES, NAMES).to_csv(),
        pd.DataFrame(R, NAMES, NAMES).to_csv(index=False),
        pd.DataFrame(R, NAMES, NAMES).to_csv(index_label=False, sep=" "),
        pd.DataFrame(R, NAMES, NAMES)[NAMES[::-1]].to_csv(),
        pd.DataFrame(R * np.outer([1, 2, 3, 4], [1, 2, 3, 4]), NAMES, NAMES).to_csv(),
        ",worry,mood,sleep,pain\nworry,1\nmood,.45,1\nsleep,-.2,.3,1\npain,.1,0,.25,1\n",
        ";worry;mood;sleep;pain\nworry;;0,45;-0,2;0,1\nmood;;;0,3;0\nsleep;;;;0,25\npain;;;;\n",
        ",worry,mood,sleep\nmood,.45\nsleep,-.2,.3\npain,.1,0,.25\n",
        ",mood,sleep,pain\nworry,.45,-.2,.1\nmood,,.3,0\nsleep,,,.25\n",
        pd.DataFrame(np.r_[R, [[3, 2, 7, 1], [1, 1, 2, 1]]], [*NAMES, "M", "SD"], NAMES).to_csv(),
        ",,worry,mood,sleep,pain\n"
        + "".join(
            f"{name},Pearson Correlation,{','.join(map(str, row))}\n"
            ",Sig. (2-tailed),.1,.2,.3,.4\n,N,200,200,200,200\n"
            for name, row in zip(NAMES, R, strict=True)
        ),
        ",M,1,2,3,4\n1. worry,3,(.81)\n2. mood,2,.45**,(.9)\n3. sleep,7,-.2*,.3**,(.7)\n"
        "4. pain,1,.1,0,.25*,(.75)\n",
        "Variable,M,SD,1,2,3\n1. worry,3.1,.9,—,,\n2. mood,2,1.1,.45**,—,\n"
        "3. sleep,7,1,−.20*,.30**,—\n4. pain,1,.5,.10,.00,.25*\nNote. * p < .05,,,,,\n",
    ],
)
def test_a_matrix_needs_its_number_of_samples(load, saved, text):
    with pytest.raises(InputError, match="--n"):
        load(saved(text))
    table = load(saved(text), n=200)
    assert (table.names.to_list(), len(table.values), table.from_matrix) == (NAMES, 200, True)
    assert_allclose(np.corrcoef(table.values.T), R, atol=1e-12)


@pytest.mark.parametrize("named", [False, True])
def test_a_bare_lower_triangle(load, saved, named):
    rows = [[NAMES[k]] * named + list(map(str, R[k, : k + 1])) for k in range(4)]
    table = load(saved("\n".join(map(" ".join, rows)), "triangle.txt"), n=200)
    assert table.names[1] == ("mood" if named else "V2")
    assert_allclose(np.corrcoef(table.values.T), R, atol=1e-12)


def test_a_numbered_triangle_without_its_first_row_holds_no_variances(load, saved):
    table = load(saved(",1,2,3\n2. mood,.45\n3. sleep,-.2,.3\n4. pain,.1,0,.25\n"), n=200)
    assert_allclose(np.corrcoef(table.values.T), R, atol=1e-12)


def test_matrices_in_memory_and_what_cannot_go_with_one(load, reads):
    for matrix in (R, pd.DataFrame(R), pd.DataFrame(R, NAMES, NAMES)):
        with pytest.raises(InputError, match="--n"):
            load(matrix)
        assert_allclose(np.corrcoef(load(matrix, n=50).values.T), R, atol=1e-12)
    for untidy in (np.where(R == 0.3, np.nan, R), R + 0.001 * np.tri(4, k=-1)):
        with pytest.raises(InputError, match="--n"):
            load(untidy)
    with pytest.raises(InputError, match="symmetric matrix"):
        load(reads, n=50)
    with pytest.raises(InputError, match="no plain table"):
        load(anndata.AnnData(R), n=50)
    with pytest.raises(InputError, match="--transform needs the samples"):
        load(R, n=50, transform="clr")
    with pytest.raises(InputError, match="ones or variances"):
        load(abs(1 - R), n=50)


def nested(reads, label):
    """Return 2 phyla, 10 genera and 30 species, each above its parts."""
    rows = {}
    for k, name in enumerate(reads):
        path = [("p", f"P{k // 15}"), ("g", f"G{k // 3}"), ("s", f"S{k}")]
        for depth in (1, 2, 3):
            key = label(path[:depth])
            rows[key] = rows.get(key, 0) + reads[name]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    "label",
    [
        lambda path: "|".join(map("__".join, path)),
        lambda path: "; ".join(map("__".join, path)),
        lambda path: ";".join(name for _, name in path),
        lambda path: "__".join(path[-1]),
        lambda path: path[-1][1],
    ],
    ids=["metaphlan", "qiime", "plain lineages", "prefixes", "plain names"],
)
@pytest.mark.parametrize("as_shares", [False, True])
def test_nested_ranks_never_reach_the_test(load, reads, label, as_shares):
    table = nested(reads, label)
    table = (100 * table.div(reads.sum(axis=1), axis=0)).round(4) if as_shares else table
    found = load(table, transform="none").names.to_list()
    assert found == [name for name in table if "S" in name]


@pytest.mark.parametrize("n_samples", [5, 8])
def test_few_small_counts_are_no_sums_by_chance(load, rng, n_samples):
    load(rng.poisson(rng.uniform(2, 20, 1000), (n_samples, 1000)))
    assert not any("sum" in entry["reason"] for entry in load.journal.dropped)


def test_a_sum_goes_whatever_its_name_and_wherever_its_parts_stand(load, reads, rng):
    assert len(load(reads.assign(rods=reads.iloc[:, 3:9].sum(axis=1))).names) == 30
    items = pd.DataFrame(rng.integers(1, 6, (150, 21))).add_prefix("Q")
    scales = {name: items.iloc[:, k::3].sum(axis=1) for k, name in enumerate(["low", "on", "up"])}
    assert load(items.assign(**scales)).names.to_list() == list(items)
    means = {name: (total / 7).round(2) for name, total in scales.items()}
    assert load(items.assign(**means)).names.to_list() == list(items)


def test_sums_with_signs_or_gaps_or_among_thousands(load, reads, rng):
    scores = pd.DataFrame(rng.normal(size=(80, 6)), columns=list("abcdef"))
    gappy = reads.mask(rng.random(reads.shape) < 0.1)
    wide = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, 1500), (30, 1500))).add_prefix("otu")
    for table, parts in ((scores, [0, 2, 3]), (gappy, range(2, 8)), (wide, range(10))):
        names = list(table)
        table.insert(0, "whole", table.iloc[:, parts].sum(axis=1))
        assert load(table).names.to_list() == names


def test_a_difference_does_not_cost_the_measurement(load, rng):
    sleep = pd.DataFrame(rng.normal(7, 1, (30, 3)), columns=["before", "after", "naps"])
    assert len(load(sleep.assign(gain=sleep["after"] - sleep["before"])).names) == 4


def test_subtotals_are_no_samples(load, reads):
    north, south, both = (rows.sum().to_frame().T for rows in (reads[:20], reads[20:], reads))
    table = pd.concat([reads[:20], north, reads[20:], south, both])
    table.index = [*reads.index[:20], "North total", *reads.index[20:], "South total", "Total"]
    assert load(table).sample_names.to_list() == list(reads.index)


def test_lineages_as_r_respells_them_are_nested_too(load, cases):
    profiles = pd.read_csv(cases / "formats/metaphlan4.tsv", sep="\t", comment="#", index_col=0)
    respelled = profiles.T.rename(columns=lambda name: name.replace("|", ".")).iloc[:, ::-1]
    assert len(load(respelled.sample(frac=1, axis=1, random_state=0)).names) == 30


@pytest.mark.parametrize(
    "lineage",
    [
        "k__B; p__P; c__C; o__O; f__F; g__{}; s__",
        "d__B;p__P;c__C;o__O;f__F;g__{}",
        "D_0__B;D_1__P;D_2__C;D_3__O;D_4__F;D_5__{}",
        "B(100);P(100);C(99);O(99);F(98);{}(90);",
        None,
    ],
)
def test_taxa_are_summed_by_rank(load, saved, reads, lineage):
    genera = [f"G{k // 3}" if k < 27 else "" for k in range(30)]
    columns = (
        {"Taxon": [lineage.format(genus) for genus in genera]}
        if lineage
        else {"Family": "F", "Genus": genera}
    )
    taxonomy = pd.DataFrame(columns, reads.columns).rename_axis("Feature ID")
    for table in (
        load(reads, rank="genus", taxonomy=saved(taxonomy[::-1], sep="\t")),
        load(reads.T.join(taxonomy), rank="genus"),
    ):
        assert table.names.to_list() == [*(f"G{k}" for k in range(9)), "unclassified F"]
        assert_array_equal(table.amounts, reads.to_numpy().reshape(40, 10, 3).sum(axis=2))
    with pytest.raises(InputError, match="--taxonomy"):
        load(reads, rank="genus")


def test_a_rank_of_nested_profiles_is_picked_not_summed(load, cases):
    table = load(cases / "formats/metaphlan4.tsv", rank="genus")
    assert_allclose(table.values.sum(axis=1), 100, atol=1e-3)
    assert len(table.names) == 10


def test_where(load, reads):
    about = pd.DataFrame({"site": list("ABCD") * 10, "visit": [1] * 20 + [2] * 20}, reads.index)
    wanted = list(about.query("site in ('A', 'C') and visit == 2").index)
    for table in (
        load(reads, metadata=about, where=["site=A", "Site = c", "visit=2"]),
        load(reads, covariates=about, where={"site": ["A", "C"], "visit": 2}),
        load(reads.join(about), where={"site": ["A", "C"], "visit": 2}),
    ):
        assert table.sample_names.to_list() == wanted
    for where, message in [
        ("site=E", "choose from A, B"),
        ("plot=1", "--metadata"),
        ("site", "COLUMN=VALUE"),
    ]:
        with pytest.raises(InputError, match=message):
            load(reads, metadata=about, where=where)


def test_listed_variables_keep_the_totals_of_all(load, saved, reads):
    whole = load(reads).values
    for listed in (["otu7", "otu2", "otu99"], saved("OTU\nOTU7\notu2\notu99\n")):
        assert_array_equal(load(reads, variables=listed).values, whole[:, [2, 7]])
        assert "lacks 1 variable (otu99)" in load.journal.warnings[0]


def test_the_encoding_reaches_the_table_and_its_sheets(load, tmp_path, reads):
    reads = reads.rename(index={"s0": "é"}, columns={"otu0": "µ"})
    reads.to_csv(tmp_path / "table.csv", encoding="cp1252")
    reads[["µ"]].mod(2).to_csv(tmp_path / "sheet.csv", encoding="cp1252")
    (tmp_path / "list.txt").write_text("µ\notu1\n", "cp1252")
    given = {"covariates": tmp_path / "sheet.csv", "variables": tmp_path / "list.txt"}
    with pytest.raises(InputError, match="--encoding"):
        load(tmp_path / "table.csv")
    assert load(tmp_path / "table.csv", encoding="cp1252", **given).names.to_list() == ["µ", "otu1"]
