import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from unbraid.errors import InputError


def words(count, first="w"):
    return [first + "".join("abcdefghij"[int(digit)] for digit in str(k)) for k in range(count)]


def numbered(form, count):
    return [form.format(k + 100) for k in range(count)] if form else words(count, str(count % 2))


@pytest.mark.parametrize(("name", "shape"), [("ensg90.csv", (12, 90)), ("runs.csv", (120, 4))])
def test_accessions_tell(load, cases, name, shape):
    assert load(cases / "guesses" / name).values.shape == shape


@pytest.mark.parametrize(
    ("sample", "variable"),
    [
        *(("", form) for form in ("ENSMUSG00000{}.4", "OTU_{}", "ASV{}", "{}_s_at", "g__G{}")),
        *(
            (form, "")
            for form in ("GSM{}", "ERR{}", "TCGA-{}", "lib{}.bam", "ctrl_{}", "Sample {}")
        ),
    ],
)
@pytest.mark.parametrize("shape", [(150, 7), (12, 61)])
def test_names_tell_either_way_round(load, saved, rng, sample, variable, shape):
    frame = pd.DataFrame(
        rng.normal(size=shape), numbered(sample, shape[0]), numbered(variable, shape[1])
    )
    for source in (frame, frame.T, saved(frame.T)):
        assert_array_equal(load(source).values, frame)
        assert not load.journal.warnings


def test_a_sheets_names_tell(load, rng):
    frame = pd.DataFrame(rng.normal(size=(20, 120)), words(20, "p"), words(120))
    sheet = pd.DataFrame({"age": range(20)}, frame.index)
    assert_array_equal(load(frame.T, covariates=sheet).values, frame)


def test_a_heading_row_without_row_names_tells(load, saved, rng):
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=["S1", "S2", "S3", "S4"])
    for index in (False, True):
        assert_array_equal(load(saved(frame, index=index)).values, frame)


def test_where_no_name_tells_rows_are_never_assumed_without_a_sign(load, rng):
    frame = pd.DataFrame(rng.normal(size=(150, 8)), words(150, "K"), words(8, "W"))
    standardised, with_levels = (frame - frame.mean()) / frame.std(), frame + np.arange(8)
    for table in (standardised, with_levels, frame.set_axis(numbered("K{}", 150))):
        assert load(table).values.shape == (150, 8)
        assert "fits rows" in load.journal.notes[0]
    for table in (frame, frame[:50], frame[:5], standardised.T, with_levels.T):
        with pytest.raises(InputError, match=r"ambiguous.*--samples"):
            load(table)


def test_it_takes_two_hints_to_turn_a_table(load, rng):
    genes = [name.upper() + "1" for name in words(40, "abc")]
    frame = pd.DataFrame(rng.normal(size=(12, 40)), numbered("liver_{}", 12), genes)
    turned = (frame + np.arange(40)).T
    for table in (turned, turned.assign(Length=rng.integers(500, 5000, 40))):
        assert_array_equal(load(table).values, turned.T)
    assert_array_equal(load(frame.T).values, frame)
    for disputed in (frame.T + np.arange(12), frame.set_axis(words(12, "K")).T):
        with pytest.raises(InputError, match="ambiguous"):
            load(disputed)


def test_s1_to_s9_are_samples_only_if_the_values_agree(load, rng):
    frame = pd.DataFrame(rng.normal(size=(60, 9)), words(60), [f"S{k}" for k in range(9)])
    assert load(frame + np.arange(9)).values.shape == (60, 9)
    assert load(frame + 3 * rng.normal(size=(60, 1))).values.shape == (9, 60)


def test_presences_under_s1_to_s9_are_not_taken_for_ratings(load, rng):
    frame = pd.DataFrame(rng.integers(0, 2, (60, 9)), words(60), [f"S{k}" for k in range(9)])
    with pytest.raises(InputError, match="--samples"):
        load(frame)


def test_rows_that_begin_with_a_hash_need_a_flag(load, cases):
    with pytest.raises(InputError, match=r"line 5.*--comments.*--no-comments"):
        load(cases / "guesses/commented.csv")
    assert len(load(cases / "guesses/commented.csv", comments=True).values) == 98
    assert len(load(cases / "guesses/commented.csv", comments=False).values) == 100


REAL = {
    **dict.fromkeys(["amgut", "hmp", "igg", "yeast"], "logcpm"),
    **dict.fromkeys(["bfi", "marks", "mice", "nutrimouse", "qmdiab", "sachs", "tcga"], "none"),
}


@pytest.mark.parametrize("name", REAL)
def test_real_tables_need_no_flag_even_without_their_corner_or_names(load, data, name):
    path = data / "tables" / f"{name}.tsv.gz"
    frame = pd.read_csv(path, sep="\t", index_col=0)
    for source in (path, frame.rename_axis(None), frame.reset_index(drop=True)):
        table = load(source)
        assert (table.names.to_list(), table.transform) == (list(frame.columns), REAL[name])
