"""A sheet goes to the right samples, and an id is never data."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from unbraid.errors import InputError
from unbraid.tables.covariates import read_covariates


@pytest.fixture
def people(rng):
    return pd.DataFrame(rng.normal(size=(30, 3)), columns=list("abc")).assign(
        age=rng.permutation(30) + 20
    )


def assert_adjusted_for_age(table, people):
    assert (table.names.to_list(), table.covariate_names) == (list("abc"), ["age"])
    assert abs(np.corrcoef(table.covariates[:, 0], people["age"])[0, 1]) == pytest.approx(1)


def test_a_numeric_id_gives_no_false_edge(cases):
    table, sheet = cases / "guesses/eid.csv", cases / "guesses/eid_sheet.csv"
    assert unbraid.partial_correlation(table, covariates=sheet).edges.is_empty()


def test_a_key_behind_a_plate_number(load, cases):
    table = load(cases / "guesses/plate.csv", covariates=cases / "guesses/plate_sheet.csv")
    ages = pd.read_csv(cases / "guesses/plate_sheet.csv", index_col=0)["age"]
    assert table.names.to_list() == list("abcd")
    assert abs(
        np.corrcoef(table.covariates[:, 0], ages[table.sample_names.to_list()])[0, 1]
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    ("heading", "in_sheet", "position"),
    [
        ("animal", "animal", 0),
        ("animal", "tag", 0),
        ("code", "code", 3),
        ("SEQN", "who", 1),
        ("wer", "who", 2),
        ("", "", 0),
    ],
)
@pytest.mark.parametrize(
    "make", [lambda k: k + 1, lambda k: 7001 + 37 * k, "p{}".format, lambda k: k + 1000.0]
)
@pytest.mark.parametrize("as_files", [False, True])
def test_any_shared_key_is_found(
    load, saved, people, rng, heading, in_sheet, position, make, as_files
):
    ids = [make(k) for k in rng.permutation(30)]
    table, sheet = people[list("abc")].copy(), people[["age"]].copy()
    table.insert(position, heading, ids)
    sheet.insert(0, in_sheet, ids)
    sheet = sheet.sample(frac=1, random_state=0).reset_index(drop=True)
    if as_files:
        table, sheet = saved(table, index=False), saved(sheet, "sheet.csv", index=False)
    assert_adjusted_for_age(load(table, covariates=sheet), people)


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(3, 25)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_pandas_index_is_a_key(load, people, rows, shuffled):
    sheet = people[["age"]].sample(frac=1, random_state=0) if shuffled else people[["age"]]
    assert_adjusted_for_age(load(people[list("abc")][rows], covariates=sheet), people[rows])


def test_short_scattered_ids_under_two_headings_are_never_matched_by_position(load, people, rng):
    ids = rng.choice(900, 30, replace=False)
    table, sheet = people[list("abc")].copy(), people[["age"]].assign(who=ids)
    table.insert(1, "wer", ids)
    found = load(pl.from_pandas(table), covariates=pl.from_pandas(sheet[::-1]))
    assert_adjusted_for_age(found, people)


def test_row_numbers_never_overrule_names(load, saved, people):
    table = people[list("abc")].assign(sample=[f"s{k}" for k in range(30)])
    sheet = people[["age"]].assign(sample=table["sample"])[::-1].reset_index(drop=True)
    assert_adjusted_for_age(load(saved(table), covariates=saved(sheet, "sheet.csv")), people)
    with pytest.raises(InputError, match="no row for the samples"):
        load(
            saved(table), covariates=saved(sheet.assign(sample="x" + sheet["sample"]), "sheet.csv")
        )


def test_position_serves_only_where_a_sheet_has_no_names(load, saved, people):
    table, sheet = people[list("abc")], people[["age"]]
    assert_adjusted_for_age(load(pl.from_pandas(table), covariates=pl.from_pandas(sheet)), people)
    named = sheet.set_axis([f"s{k}" for k in range(30)])
    nameless_files = saved(table, index=False), saved(sheet, "sheet.csv", index=False)
    for data, covariates in (nameless_files, (table, named), (table.to_numpy(), named)):
        with pytest.raises(InputError, match="no names in common"):
            load(data, covariates=covariates)


def test_other_ids_are_no_covariates(load, people):
    names = [f"s{k}" for k in range(30)]
    sheet = people[["age"]].assign(
        record_id=range(500, 530), lab_no=range(30, 0, -1), file=[f"{name}.bam" for name in names]
    )
    assert_adjusted_for_age(
        load(people[list("abc")].set_axis(names), covariates=sheet.set_axis(names)), people
    )


def test_two_keys_that_disagree_are_refused(load, people):
    names = [f"s{k}" for k in range(30)]
    sheet = pl.DataFrame({"age": people["age"].tolist(), "mother": names, "twin": names[::-1]})
    with pytest.raises(InputError, match="mother and twin both list the samples"):
        load(people[list("abc")].set_axis(names), covariates=sheet)


@pytest.mark.parametrize(
    "heading", ["eid", "f.eid", "record_id", "animalID", "PTID", "Plate", "No."]
)
def test_an_id_is_no_variable_without_a_sheet_either(load, saved, people, rng, heading):
    people.insert(0, heading, 100 + rng.permutation(30))
    for source in (people, saved(people, index=False)):
        assert load(source).names.to_list() == ["a", "b", "c", "age"]


@pytest.mark.parametrize("heading", ["NO", "no", "lipid", "uric acid", "protein", "number"])
def test_a_measurement_is_no_id(load, saved, people, rng, heading):
    people.insert(
        0, heading, rng.permutation(np.geomspace(100, 90_000, 30).round() + 1).astype(int)
    )
    for source in (people, saved(people, index=False)):
        assert load(source).names[0] == heading


@pytest.mark.parametrize("ids", [np.arange(30), np.r_[101:116, 201:216]])
def test_short_shuffled_ids_are_known_by_their_lack_of_ties(load, people, rng, ids):
    people.insert(0, "Kennung", rng.permutation(ids))
    assert load(people).names.to_list() == ["a", "b", "c", "age"]
    assert any("Kennung holds ids" in note for note in load.journal.notes)


def test_ids_amid_many_variables(load, rng):
    frame = pd.DataFrame(rng.normal(size=(200, 20))).add_prefix("x")

    def with_column(heading, cells):
        return pd.concat(
            [frame.iloc[:, :10].assign(**{heading: cells}), frame.iloc[:, 10:]], axis=1
        )

    spread = rng.choice(90_000, 200, replace=False) + 10_000
    for heading, cells in [("famid", np.arange(200) // 2), ("eid", np.r_[-1, -2, spread[2:]])]:
        assert load(with_column(heading, cells)).names.to_list() == list(frame)
    for cells in (rng.permutation(200), spread * 37 + 10**6, spread):
        table = with_column("Kennung", cells)
        with pytest.raises(InputError, match="--annotations 'Kennung'"):
            load(table)
        sheet = pd.DataFrame({"Kennung": cells, "age": rng.normal(size=200)})
        assert load(table, covariates=sheet).names.to_list() == list(frame)
    assert "yield" in load(with_column("yield", rng.lognormal(13, 0.3, 200).round())).names


def test_several_columns_of_ranks_are_no_ids(load, rng):
    ranks = pd.DataFrame(rng.normal(size=(40, 9)), columns=list("abcdefghi"))
    ranks[["c", "e"]] = ranks[["c", "e"]].rank()
    assert len(load(ranks).names) == len(load(ranks.rank()).names) == 9


def test_what_may_be_ids_or_a_measurement_is_refused(load, saved, people, rng):
    people.insert(0, "Kennung", rng.permutation(np.arange(30) * 29 + 7))
    for source in (people, saved(people), saved(people, "bare.csv", index=False)):
        with pytest.raises(InputError, match=r"--annotations 'Kennung'.*--annotations none"):
            load(source)
        assert load(source, annotations="Kennung").names[0] == "a"
        assert load(source, annotations="none").names[0] == "Kennung"


def test_the_gas_no(load, cases):
    assert load(cases / "guesses/air.csv").names.to_list() == ["NO", "NO2", "O3", "PM10"]


@pytest.mark.parametrize("header", ["FID IID PC1 PC2\n", "#FID\tIID\tPC1\tPC2\n", ""])
@pytest.mark.parametrize("ids", [["a", "b", "c"], ["11", "12", "13"], ["1", "2", "1"]])
def test_plink_sheets(saved, header, ids):
    families = ["f1", "f1", "f2"]
    rows = [f"{families[k]} {ids[k]} 0.{k} -{k}.5\n" for k in (2, 0, 1)]
    text = header + "".join(rows)
    sheet = saved(text.replace(" ", "\t") if "\t" in header else text)
    terms = read_covariates(sheet, pl.Series(ids), "panel", families=pl.Series(families))
    assert_allclose(np.hstack(list(terms.values())), [[0, -0.5], [0.1, -1.5], [0.2, -2.5]])


def test_groups_are_chosen_before_the_filters(load, reads):
    sheet = pd.DataFrame({"arm": ["A", "b ", "C", None] * 10, "cage": 1}, reads.index)[::-1]
    table = load(
        reads, groups=sheet, group_column="arm", levels=["a", "B"], thin=lambda x, _: x // 2
    )
    assert table.groups.to_list() == ["a", "B"] * 10
    assert table.group_sheet.columns == ["cage"]
    assert_array_equal(
        table.amounts, reads.loc[table.sample_names.to_list(), table.names.to_list()] // 2
    )
    with pytest.raises(InputError, match="--group-column"):
        load(reads, groups=sheet)


@pytest.mark.parametrize("names", [None, ["subject", "visit"]])
def test_labels_that_name_the_samples_only_together_are_a_key(load, people, names):
    people.index = pd.MultiIndex.from_product([range(101, 116), ["pre", "post"]], names=names)
    table, sheet = people[list("abc")], people[["age"]].sample(frac=1, random_state=0)
    assert_adjusted_for_age(load(table, covariates=sheet, covariate_columns="age"), people)


@pytest.mark.parametrize(
    "key",
    [
        {"Year": np.arange(30) + 1990},
        {"time": np.arange(30) / 4},
        {"subject": np.arange(30) // 2 + 1, "month": [0, 6] * 15},
    ],
)
def test_a_quantity_may_be_the_key(load, people, key):
    sheet = people[["age"]].assign(**key).sample(frac=1, random_state=0).reset_index(drop=True)
    table = people[list("abc")].assign(**key)
    found = load(table, covariates=sheet, covariate_columns="age", variables=list("abc"))
    assert_adjusted_for_age(found, people)


def test_a_time_that_is_the_key_is_no_variable_or_covariate(load, saved, people):
    people.index = pd.Index(np.arange(30) + 1990, name="Year")
    table, sheet = people[list("abc")], people[["age"]][::-1]
    for source in (table, saved(table)):
        found = load(source, covariates=sheet)
        assert (found.names.to_list(), found.covariate_names) == (list("abc"), ["age"])


def test_plink_sheets_need_names(saved):
    with pytest.raises(InputError, match="no names in common"):
        read_covariates(saved("PC1,n\n0.1,70\n0.2,31\n"), pl.Series(["a", "b", "c"]), "panel")


def test_repeated_labels_in_another_order_are_never_matched_by_position(load, people):
    people["site"] = ["north", "south", "east"] * 10
    table, sheet = people.drop(columns="age"), people[["site", "age"]]
    assert load(table, covariates=sheet).covariate_names == ["site", "age"]
    with pytest.raises(InputError, match="names repeat"):
        load(table, covariates=sheet[::-1].reset_index(drop=True))


@pytest.mark.parametrize("heading", ["MRN", "PATNO", "HHID", "USUBJID", "barcode"])
def test_an_id_may_stand_among_the_variables(load, people, rng, heading):
    people.insert(2, heading, rng.choice(9000, 30, replace=False))
    assert load(people).names.to_list() == ["a", "b", "c", "age"]
