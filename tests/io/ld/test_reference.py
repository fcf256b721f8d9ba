import pickle

import numpy as np
import polars as pl
import pytest

from tests.gwas_files import draw_scores, write_scores, write_table
from unbraid.errors import InputError
from unbraid.io.ld.files import parse_chromosomes
from unbraid.io.ld.reference import read_alleles, read_reference

SCORES = draw_scores()
TWO = SCORES[:20]


def assert_holds(reference, scores, columns=("L2",)):
    assert [f"rs{key}" for key in reference.index.keys] == scores["SNP"].to_list()
    assert np.array_equal(reference.ld.scores(), scores.select(columns).to_numpy())
    assert np.allclose(reference.ld.total, scores.select(columns).sum_horizontal())


@pytest.mark.parametrize(
    ("pattern", "given"),
    [
        ("@", ""),
        ("@", "/"),
        ("weights.hm3.@", ""),
        ("weights.hm3.@", "/weights.hm3."),
        ("chr@.v2", "/chr@.v2"),
        ("all", ""),
        ("all", "/all"),
        ("all", "/all.l2.ldscore.gz"),
    ],
)
def test_ways_to_name_a_reference(tmp_path, pattern, given):
    folder = write_scores(TWO, tmp_path / "me@lab, 2", pattern)
    reference = read_reference(f"{folder}{given}", chromosomes="1-2")
    assert_holds(reference, TWO)
    assert reference.ld.m.tolist() == [2000 if "@" in pattern else 1000]


def test_a_missing_chromosome_is_refused_unless_the_rest_are_named(tmp_path):
    write_scores(SCORES, tmp_path)
    (tmp_path / "6_old.l2.ldscore.gz").touch()
    assert_holds(read_reference(tmp_path), SCORES)
    (tmp_path / "2.l2.ldscore.gz").unlink()
    with pytest.raises(InputError, match=r"chromosome 2; .* --chromosomes 1,3-22"):
        read_reference(tmp_path)
    reference = read_reference(tmp_path, chromosomes="1,3-22", common=False)
    assert_holds(reference, SCORES.filter(pl.col("CHR") != 2))
    assert reference.ld.m.tolist() == [42_000]


def test_one_file_with_some_chromosomes_needs_them_named(tmp_path):
    write_scores(TWO, tmp_path, "all")
    for chromosomes in (None, 1):
        with pytest.raises(InputError, match="give --chromosomes 1-2"):
            read_reference(tmp_path, chromosomes=chromosomes)


def test_rows_are_sorted_and_repeats_and_old_columns_dropped(tmp_path):
    repeat = TWO[3].with_columns(BP=pl.lit(10**6, pl.Int64), L2=99.0)
    untidy = pl.concat([repeat, TWO.reverse()]).with_columns(CM=0.5, MAF=pl.col("L2") / 1000)
    write_scores(untidy.with_columns(CHR=pl.format("chr{}", "CHR")), tmp_path, "all")
    assert_holds(read_reference(tmp_path, chromosomes="1-2"), TWO)


def test_sets_side_by_side_with_their_own_weights(tmp_path):
    wide = draw_scores([1, 2], columns=("aL2", "bL2"), seed=1).insert_column(
        4, pl.lit(0).alias("z")
    )
    precise = TWO.with_columns(pl.when(pl.col("CHR") == 2).then(pl.col("L2") / 7).otherwise("L2"))
    write_scores(wide, tmp_path, "wide.@", m=5)
    write_scores(precise, tmp_path, "precise.@")
    write_scores(TWO[2:], tmp_path, "weights.@")
    for _ in ("parsed", "cached"):
        sets = f"{tmp_path}/wide.,{tmp_path}/precise."
        reference = read_reference(sets, f"{tmp_path}/weights.", chromosomes=[1, 2])
        assert_holds(reference, wide.with_columns(precise["L2"])[2:], ("aL2", "bL2", "L2"))
        assert reference.kept.tolist() == [True, False, True, True]
        assert reference.ld.m.tolist() == [10, 10, 2000]
        assert reference.ld.weight.tolist() == TWO["L2"][2:].to_list()
    assert len(pickle.dumps(reference)) < 3000
    assert np.array_equal(pickle.loads(pickle.dumps(reference)).ld.scores(), reference.ld.scores())
    with pytest.raises(InputError, match=r"several sets .* precise\., weights\., wide\."):
        read_reference(tmp_path)
    with pytest.raises(InputError, match="same SNPs"):
        read_reference(f"{tmp_path}/precise.,{tmp_path}/weights.", chromosomes="1-2")
    with pytest.raises(InputError, match="3 columns of LD scores"):
        read_reference(f"{tmp_path}/wide.", chromosomes="1-2")


def test_changed_scores_and_sizes_are_noticed(tmp_path):
    read_reference(write_scores(TWO, tmp_path), chromosomes="1-2")
    changed = draw_scores([1, 2], seed=9)
    reference = read_reference(write_scores(changed, tmp_path, m=7), chromosomes="1-2")
    assert_holds(reference, changed)
    assert reference.ld.m.tolist() == [14]


def test_the_allele_list_beside_a_reference(tmp_path):
    reference = read_reference(write_scores(TWO, tmp_path), chromosomes="1-2")
    assert read_alleles(reference) is None
    listed = {"SNP": ["rs3", "rs1", "rs2", "rs99"], "A1": list("GCAA"), "A2": list("ATTC")}
    write_table(listed, tmp_path / "w_hm3.snplist")
    assert read_alleles(reference).tolist() == [2, 0, 2] + [0] * 17


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l2.ldscore.gz", "", "holds no table"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\tL2\n", "no SNPs"),
        ("l2.ldscore.gz", "SNP\tL2\nrs1\t2\n", "needs the columns CHR"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\tL2\n2\trs1\t5\t1\n2\trs2\t6\tabc\n", "line 3, column L2"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\tL2\n2\trs1\t5\t1\n2\trs2\t6\tNA\n", "line 3: a value is"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\tL2\n2\trs1\t5\tinf\n", "line 2: a value is"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\tL2\n1\trs1\t5\t1\n", "no SNP of chromosome 2"),
        ("l2.ldscore.gz", "CHR\tSNP\tBP\taL2\n2\trs1\t5\t1\n", "columns differ"),
        ("l2.M_5_50", "1 2\n", "must hold 1 number"),
        ("l2.M_5_50", "many\n", "must hold 1 number"),
        ("l2.M_5_50", None, "--all-snps"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, content, message):
    path = write_scores(TWO, tmp_path) / f"2.{name}"
    path.unlink()
    if content is not None:
        write_table(
            pl.DataFrame({"a": content.splitlines()}),
            path,
            include_header=False,
            quote_style="never",
        )
    with pytest.raises(InputError, match=f"2.{name}.*{message}"):
        read_reference(tmp_path, chromosomes="1-2")


@pytest.mark.parametrize("text", ["", "X", "0", "5-3", "1-", "1,,2", "1-999", 1.5, []])
def test_bad_chromosomes_are_refused(text):
    with pytest.raises(InputError, match="--chromosomes"):
        parse_chromosomes(text)
