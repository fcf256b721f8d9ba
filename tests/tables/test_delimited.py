from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import unbraid
from unbraid.errors import InputError
from unbraid.io.text.table import TextTable
from unbraid.runtime.pool import open_pool
from unbraid.tables.delimited import read_delimited
from unbraid.tables.options import TableOptions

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


@pytest.mark.parametrize("n_rows", [30, 101])
def test_rows_of_unknown_kind_are_refused_at_any_size(read_text, n_rows):
    rows = [f"K{k}|{k % 15}.5|{k % 16}" for k in range(n_rows)]
    with pytest.raises(InputError, match=rf"{n_rows} rows.*--samples"):
        read_text("|A1|A2", *rows)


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


MEASURED = [[1, 20, 7], [4, 25, 1], [2, 31, 9], [8, 12, 5], [3, 17, 6], [11, 14, 13]]
SUMMARIES = [
    [["Mean", 4.8, 19.8, 6.8]],
    [["Average", 5, 20, ""], ["SD", 3.87, 7.14, 4.02], ["Grand total", 29, 119, 41]],
    [["median", 3.5, 18.5, 6.5], ["Max", 11, 31, 13]],
]


@pytest.mark.parametrize("corner", ["sample", "gene"])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("summaries", SUMMARIES)
def test_summaries_are_known_by_their_values(read_text, summaries, turned, corner):
    rows = [[corner, *"abc"], *([f"r{k}", *row] for k, row in enumerate(MEASURED)), *summaries]
    rows = zip(*rows, strict=True) if turned else rows
    values = read_text(*("|".join(map(str, row)) for row in rows)).values
    assert_array_equal(values if turned == (corner == "gene") else values.T, MEASURED)


@pytest.mark.parametrize("last", ["Mean|5.5|19.8|6.8", "r6|29|119|41", "|4.83|19.83|6.83"])
def test_neither_a_name_nor_values_alone_make_a_summary(read_text, last):
    rows = [f"r{k}|{a}|{b}|{c}" for k, (a, b, c) in enumerate(MEASURED)]
    assert len(read_text("sample|a|b|c", *rows, last).values) == 7


def test_the_gene_max_counts_towards_a_total(read_text):
    genes = ["MYC", "MAX", "MNT", "MGA", "MLX", "MXI1"]
    rows = [f"{gene}|{a}|{b}|{c}" for gene, (a, b, c) in zip(genes, MEASURED, strict=True)]
    assert read_text("gene|a|b|c", *rows, "Total|29|119|41").names.to_list() == genes


def test_genes_named_in_the_last_column(read_text):
    rows = ["a|b|c|gene", "1|2|3|g1", "4|5|6|g2"]
    with pytest.raises(InputError, match="--samples"):
        read_text(*rows)
    assert read_text(*rows, samples="columns").names.to_list() == ["g1", "g2"]


def test_points_that_may_group_thousands_are_refused(read_text):
    with pytest.raises(InputError, match=r"column b: the point in 1\.204"):
        read_text("gene|a|b", "g1|5|812", "g2|7|1.204")
    for rows in (["gene|a|b", "g1|500|8.120"], ["sample;a;b", "s1;5;8.120"]):
        with pytest.raises(InputError, match="decimals or thousands"):
            read_text(*rows)
    assert read_text("sample|a|b", "s1|500|8.120", "s2|700|1.204").values[1, 1] == 1.204
    assert read_text("gene,a,b", "g1,5,812", "g2,7,1.204").values[1, 1] == 1.204


def test_grouping_is_noticed_far_down_the_file(read_text):
    with pytest.raises(InputError, match="line 20002, column b: the point"):
        read_text("gene|a|b", *(f"g{k}|5|812" for k in range(20_000)), "last|7|1.204")


@pytest.mark.parametrize("blank_zero", [False, True])
@pytest.mark.parametrize(
    "rows",
    [
        ["Table|1|of 2", "sample|a|b", *BODY],
        ["Group|treated|treated", "sample|a|b", *BODY],
        ["sample|a|b", "|mg|-", *BODY],
        ["sample|a|b", "kind|acid|base", *BODY],
        ["sample|a|b", *BODY, "Values are counts"],
        ["sample|a|b", *BODY, "||", "Measured by us||", "* see|the text"],
        ["sample|a|b", *BODY, "Source: lab A|2019"],
        ["|sample|a|b", *(f"{k}|{101 + k * k}{row[2:]}" for k, row in enumerate(BODY))],
        ["name|a|b|Subject ID", *(f"{row}|{7 + k * k}" for k, row in enumerate(BODY))],
        ["sample|a|b|date", *(f"{row}|0{k + 1}.02.2024" for k, row in enumerate(BODY))],
        ["sample a b", *(f"Sample {row[1:]}".replace("|", " ") for row in BODY)],
    ],
)
def test_what_surrounds_the_numbers_is_no_data(read_text, rows, blank_zero):
    table = read_text(*rows, blank_zero=blank_zero)
    assert table.names.to_list() == ["a", "b"]
    assert_array_equal(table.values, VALUES)


def test_a_title_is_not_taken_for_the_header_when_names_are_numbers(read_text):
    table = read_text("Results|wave 2", "sample|400|407", *BODY)
    assert table.names.to_list() == ["400", "407"]
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["Results|of|study", "|a|b", *BODY], {}, "either could be the header"),
        (["r0|control|0.5|3", "r1|warmed|1.5|2"], {}, "--no-header"),
        (["r0|0|1", "r1|2|1", "r2|1|0"], {}, "--no-header"),
        (["r0|5", "r1|1|2|3", "r2|4|5|6"], {"header": False}, "r0 is shorter"),
    ],
)
def test_a_doubtful_first_row_is_refused(read_text, rows, options, message):
    with pytest.raises(InputError, match=message):
        read_text(*rows, **options)


def test_a_row_may_equal_a_header_of_numbers(read_text):
    assert_array_equal(read_text("0|1", "2|1", "0|1", header=True).values, [[2, 1], [0, 1]])


def test_row_numbers_left_by_a_filter_are_no_names(read_text):
    table = read_text("|gene|a|b", *(f"{k}|{row}" for k, row in zip((7, 3, 12), BODY, strict=True)))
    assert table.names.to_list() == ["r1", "r2", "r3"]


def test_nitric_oxide_is_no_row_number(read_text):
    assert read_text("NO|O3", "1.5|2", "3.5|4").names.to_list() == ["NO", "O3"]
    assert read_text("No.|O3", "4|2", "1|4").names.to_list() == ["O3"]


def test_names_may_come_last(read_text):
    table = read_text("a|b|Length|Geneid", "1|2|700|g1", "3|4|800|g2")
    assert (table.sample_names.to_list(), table.names.to_list()) == (["a", "b"], ["g1", "g2"])


def test_a_missing_header_is_known_only_by_an_accession(read_text):
    rows = ["OTU_1|5||9", "OTU_2|1|2|", "OTU_3|NA|3|4"]
    assert read_text(*rows).names.to_list() == ["OTU_1", "OTU_2", "OTU_3"]
    rows = [row.replace("OTU_", "r") for row in rows]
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
    assert grid.row_labels[1].to_list() == [f"note {k}" for k in range(300)]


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
