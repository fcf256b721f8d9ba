from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import unbraid
from unbraid.errors import InputError
from unbraid.io.samples.delimited import read_delimited
from unbraid.io.samples.options import TableOptions
from unbraid.io.table import TextTable
from unbraid.runtime.pool import open_pool

BODY = ["r1|1.5|2", "r2|3.5|4", "r3|5.5|7"]
VALUES = np.array([[1.5, 2], [3.5, 4], [5.5, 7]])


@pytest.mark.parametrize("corner", ["sample", "Sample ID", "#SampleID", "patient", "", "id", "x"])
def test_corners_that_put_samples_in_rows(read_text, corner):
    table = read_text(f"{corner}|a|b", *BODY)
    assert_array_equal(table.values, VALUES)
    assert table.sample_names.to_list() == ["r1", "r2", "r3"]


@pytest.mark.parametrize(
    "corner", ["gene", "Geneid", "#OTU ID", "ID_REF", "ensembl_gene_id", "ASV"]
)
def test_corners_that_put_samples_in_columns(read_text, corner):
    table = read_text(f"{corner}|a|b", *BODY)
    assert_array_equal(table.values, VALUES.T)
    assert table.names.to_list() == ["r1", "r2", "r3"]


def test_the_option_beats_the_corner(read_text):
    assert_array_equal(read_text("gene|a|b", *BODY, samples="rows").values, VALUES)


def test_over_a_hundred_rows_of_unknown_kind_are_refused(read_text):
    rows = [f"r{k}|{k}.5|{k % 7}" for k in range(101)]
    assert read_text("|a|b", *rows[:100]).values.shape == (100, 2)
    with pytest.raises(InputError, match=r"101 rows.*--samples"):
        read_text("|a|b", *rows)


def test_geo_series_matrix(read_text):
    table = read_text(
        '!Series_title|"A study, of things"',
        '!Sample_title|"one"|"two"',
        "!series_matrix_table_begin",
        '"ID_REF"|"GSM1"|"GSM2"',
        '"1007_s_at"|1.5|2',
        '"1053_at"|3.5|null',
        "!series_matrix_table_end",
    )
    assert table.names.to_list() == ["1007_s_at", "1053_at"]
    assert_array_equal(table.values, [[1.5, 3.5], [2, np.nan]])


def test_featurecounts_with_several_exons(read_text):
    table = read_text(
        "Geneid|Chr|Start|End|Strand|Length|a.bam|b.bam",
        "7157|17|100|200|+|101|5|6",
        "1956|X;X;X|1;20;300|9;29;399|-;-;-|119|7|8",
        "__no_feature||||||900|900",
    )
    assert table.variables.row(1) == ("1956", "X;X;X", "1;20;300", "9;29;399", "-;-;-", "119")
    assert_array_equal(table.values, [[5, 7], [6, 8]])


def test_gct_and_mothur(read_text):
    gct = read_text("#1.2", "2|2", "Name|Description|a|b", "g1|na|1|2", "g2|na|3|4")
    assert_array_equal(gct.values, [[1, 3], [2, 4]])
    shared = read_text("label|Group|numOtus|Otu1|Otu2", "0.03|a|2|1|2", "0.03|b|2|3|4")
    assert shared.sample_names.to_list() == ["a", "b"]
    assert_array_equal(shared.values, [[1, 2], [3, 4]])


def test_row_numbers_and_text_about_samples_are_no_variables(read_text):
    rows = [f"{k}|s{k}|{k}.5|{'AB'[k % 2]}|{k * k}" for k in (1, 2, 3)]
    table = read_text("|sample|a|group|b", *rows)
    assert table.names.to_list() == ["a", "b"]
    assert table.sample_names.to_list() == ["s1", "s2", "s3"]


def test_row_numbers_before_gene_names(read_text):
    table = read_text("|gene|a|b", *(f"{k}|{row}" for k, row in enumerate(BODY)))
    assert table.variables.columns == ["node"]
    assert_array_equal(table.values, VALUES.T)


@pytest.mark.parametrize("cells", [("1.5", "3.5", "2"), ("12", "31", "20")])
def test_a_measurement_may_be_called_protein(read_text, cells):
    table = read_text("protein|fat", *(f"{cell}|0.{k}" for k, cell in enumerate(cells)))
    assert table.names.to_list() == ["protein", "fat"]


def test_listed_annotations_are_not_samples(read_text):
    table = read_text("gene|score|a|b", "g1|7|1|2", "g2|9|3|4", annotations="score")
    assert table.variables["score"].to_list() == ["7", "9"]
    with pytest.raises(InputError, match="no column is named 'scor'"):
        read_text("gene|score|a", "g1|7|1", annotations=["scor"])


def test_empty_and_repeated_names_become_unique(read_text):
    table = read_text("sample|a||a|a.1", "s1|1|2|3|4", "s2|2|3|4|6")
    assert table.names.to_list() == ["a", "V2", "a.2", "a.1"]


def test_a_word_among_numbers_is_named(read_text):
    with pytest.raises(InputError, match="line 3, column b: '<LOD' is not a number"):
        read_text("sample|a|b", "s1|1|2", "s2|3|<LOD", "s3|4|5")


def test_totals_are_dropped_only_if_they_are_sums(read_text):
    rows = ["sample|a|b|Total", "r1|1|2|3", "r2|3|4|7", "Sum|4|6|10"]
    assert_array_equal(read_text(*rows).values, [[1, 2], [3, 4]])
    assert read_text("sample|a|total", *BODY).names.to_list() == ["a", "total"]


def test_points_that_may_group_thousands_are_refused(read_text):
    with pytest.raises(InputError, match=r"column b: the point in 1\.204"):
        read_text("gene|a|b", "g1|5|812", "g2|7|1.204")
    assert read_text("gene|a|b", "g1|500|8.120", "g2|700|1.204").values[1, 1] == 1.204


def test_names_may_come_last(read_text):
    table = read_text("a|b|Length|Geneid", "1|2|700|g1", "3|4|800|g2")
    assert (table.sample_names.to_list(), table.names.to_list()) == (["a", "b"], ["g1", "g2"])


def test_a_missing_header_is_never_guessed(read_text):
    rows = ["OTU_1|5||9", "OTU_2|1|2|", "OTU_3|NA|3|4"]
    with pytest.raises(InputError, match="--no-header"):
        read_text(*rows)
    table = read_text(*rows, header=False, blank_zero=True, samples="columns")
    assert_array_equal(table.values.T, [[5, 0, 9], [1, 2, 0], [np.nan, 3, 4]])


@pytest.mark.parametrize(
    ("header", "options"), [("sample|72|19", {}), ("x|1|2", {}), ("x|72|19", {"header": True})]
)
def test_numbers_as_names(read_text, header, options):
    assert read_text(header, *BODY, **options).names.to_list() == header.split("|")[1:]


@pytest.mark.parametrize(("block_bytes", "threads"), [(40, 1), (300, 2)])
def test_blocks_and_threads_change_nothing(tmp_path, block_bytes, threads):
    values = np.random.default_rng(0).normal(size=(300, 3))
    rows = [f"g{k},note {k},{a},{b},{c}\n" for k, (a, b, c) in enumerate(values)]
    (tmp_path / "t.csv").write_text("gene,note,a,b,c\n" + "".join(rows))
    with TextTable(tmp_path / "t.csv", None, block_bytes) as table, open_pool(threads) as pool:
        grid = read_delimited(table, TableOptions(), pool)
    assert_array_equal(grid.values, values)
    assert grid.annotations[0].to_list() == [f"note {k}" for k in range(300)]


CELLS = st.sampled_from(
    ["", "0", "1", "2", "17", "-1.5", "2,5", "1e308", "inf", "NA", "a", "gene", "sample", '"', "#"]
)


@settings(max_examples=250)
@given(
    st.integers(1, 5).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n))),
    st.sampled_from("\t,; "),
    st.sampled_from([None, True, False]),
    st.sampled_from([None, "log2", "logcpm", "clr", "rank"]),
)
def test_any_text_gives_a_network_or_a_message(
    tmp_path_factory, rows, separator, header, transform
):
    path = tmp_path_factory.getbasetemp() / "fuzzed-table.txt"
    path.write_text("\n".join(separator.join(row) for row in rows))
    with suppress(InputError):
        network = unbraid.associate(path, header=header, transform=transform, missing="impute")
        assert network.edges["weight"].is_finite().all()
