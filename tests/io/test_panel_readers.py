"""The readers of .bim, .annot, .frq, BED, gene and cell-type files."""

from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid.errors import InputError
from unbraid.io import annotations, plink, regions
from unbraid.io.cell_types import CellType, read_ldcts

SAMPLES = {
    plink.read_bim: "1\trs1\t0.5\t100\tA\tG\n1\trs2\t0.7\t200\tC\tT\n",
    plink.read_fam: "f1 a 0 0 0 -9\nf2 b 0 0 0 -9\n",
    plink.read_ids: "rs1\nrs2\n",
    regions.read_bed: "chr1\t10\t20\nchr2\t30\t40\n",
    regions.GeneTable.read: "GENE\tCHR\tSTART\tEND\nA\t1\t10\t20\nB\t2\t5\t9\n",
    lambda path: annotations.read_annotations([path]): "SNP\ta\tb\nrs1\t1\t0.5\nrs2\t0\t2\n",
    annotations.read_frequencies: " CHR SNP MAF\n 1 rs1 0.1\n 1 rs2 0.3\n",
    annotations.read_snp_values: "rs1 0.1\nrs2 0.3\n",
    read_ldcts: "liver\tl.,all.\nbrain\tb.,all.\n",
}
PIECES = [
    "",
    "\t",
    "\n",
    " ",
    ",",
    ";",
    '"',
    "#",
    "-",
    "NA",
    "inf",
    "1e99",
    "SNP",
    "é",
    "0.5",
    "9" * 25,
]


@pytest.fixture
def file(tmp_path):
    def write(text, name="file.txt", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@pytest.mark.parametrize("reader", SAMPLES)
@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 45), st.integers(0, 12), st.sampled_from(PIECES))))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, reader, edits):
    text, path = SAMPLES[reader], tmp_path_factory.getbasetemp() / "damaged.txt"
    for start, length, piece in edits[:4]:
        text = text[:start] + piece + text[start + length :]
    path.write_text(text)
    with suppress(InputError):
        assert reader(path) is not None


def test_bed_starts_count_from_zero_and_track_lines_are_passed_over(file):
    text = 'browser hide all\ntrack name="my peaks"\nchr1\t10\t20\tfirst peak\nX\t0\t5\tsecond\n'
    assert regions.read_bed(file(text)).rows() == [(1, 11, 20), (23, 1, 5)]


def test_a_region_that_ends_before_it_starts_is_refused(file):
    with pytest.raises(InputError, match="data row 2: 30 to 20"):
        regions.read_bed(file("chr1\t1\t2\nchr1\t30\t20\n"))


def test_a_damaged_first_region_is_not_taken_for_a_title(file):
    with pytest.raises(InputError, match="lacks a position"):
        regions.read_bed(file("chr1\tNA\t2\nchr1\t30\t40\n"))


def test_genes_are_found_in_any_case_and_version(file):
    header = "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\n"
    rows = "Tp53,17,5,9\nPATCHED,CHR_HG1_PATCH,1,2\nENSG01.7,2,1,3\n"
    genes = regions.GeneTable.read(file(header + rows, encoding="utf-16"))
    names = pl.Series(["TP53", "ensg01", "PATCHED"])
    assert genes.regions(names)["CHR"].to_list() == [17, 2]
    assert genes.unknown(names) == ["PATCHED"]


@pytest.mark.parametrize(
    "text", ["A\nB\n", "A, B", '"A";1,5\r\n;\r\n"B";2\r\n', "# list\n A \nB 3\n"]
)
def test_lists_as_people_save_them(file, text):
    assert plink.read_ids(file(text)).to_list() == ["A", "B"]


def test_samples_are_chosen_by_both_ids_or_by_their_own(file):
    fam = [("f1", "1"), ("f2", "1"), ("f2", "2")]
    for text, expected in ("f2 1\n", [1]), ("1 x\n", [0, 1]), ("f1 1\n2\n", [0, 2]):
        positions, unknown = plink.listed_samples(fam, file(text + "9\n"))
        assert (positions.tolist(), unknown) == (expected, ["9"])
    with pytest.raises(InputError, match="names no sample"):
        plink.listed_samples(fam, file("f3 9\n"))


def test_annotations_keep_their_values_when_only_later_rows_are_fractions(file, monkeypatch):
    monkeypatch.setattr(annotations, "_BLOCK_BYTES", 64)
    values = [1] * 300 + [0.1, -1, 256]
    path = file("a\tb\n" + "".join(f"{value}\t1\n" for value in values))
    assert annotations.read_annotations([path])["a"].to_list() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SNP\ta\tb\nrs1\t1\t0\nrs2\tNA\t1\n", "line 3, column a"),
        ("SNP\ta\ta\nrs1\t1\t0\n", "two annotations are named a"),
        ("1\n0\n1\n", "needs a header"),
    ],
)
def test_bad_annotations_are_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        annotations.read_annotations([file(text)])


def test_cell_types_may_have_spaces_in_names_and_paths(file):
    listed = read_ldcts(file("T cell\tmy data/t., all.\r\n\r\nB  b.\r\nC;c.\n"))
    assert listed == [
        CellType("T cell", ["my data/t.", "all."]),
        CellType("B", ["b."]),
        CellType("C", ["c."]),
    ]
