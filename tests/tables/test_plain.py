"""Ordinary tables need no flag, and what stands beside their values is no variable."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from unbraid.errors import InputError


@pytest.fixture
def measured(rng):
    return pd.DataFrame(rng.normal([1, 5, 9, 2], 1, (40, 4)).round(3), columns=list("abcd"))


def one_factor(rng, n_samples, n_variables):
    return 0.9 * rng.normal(size=(n_samples, 1)) + 0.4 * rng.normal(size=(n_samples, n_variables))


@pytest.mark.parametrize("shape", [(60, 8), (30, 120)])
def test_ratings_that_agree_are_not_turned(load, rng, shape):
    ratings = pd.DataFrame((3 + one_factor(rng, *shape)).round().clip(1, 5)).add_prefix("x")
    assert load(ratings.rename(index="p{}b".format)).values.shape == shape


@pytest.mark.parametrize(("stem", "first_id"), [("S", 0), ("item", 101)])
def test_a_heading_row_or_items_put_samples_in_rows(load, rng, stem, first_id):
    frame = pd.DataFrame(one_factor(rng, 60, 8), np.arange(60) + first_id).add_prefix(stem)
    assert load(frame).values.shape == (60, 8)


def test_a_few_counts_of_unlike_levels_are_counts(load, rng):
    means = np.geomspace(1, 300, 8) * np.exp(rng.normal(0, 0.6, (60, 1)))
    assert load(rng.poisson(means * np.exp(rng.normal(0, 0.4, (60, 8))))).transform == "logcpm"


@pytest.mark.parametrize("kind", ["rounded", "in fives", "assay", "wild", "flags"])
def test_nameless_counts_show_the_noise_of_counting_and_amounts_do_not(load, rng, kind):
    means = np.geomspace(4, 2000, 40) * np.exp(rng.normal(0, 0.6, (80, 1)))
    amounts = means * np.exp(rng.normal(0, 0.3, means.shape))
    table = {
        "rounded": amounts,
        "in fives": 5 * (amounts / 5).round(),
        "wild": amounts * np.exp(rng.normal(0, means.mean(axis=0) ** -0.5, means.shape)),
        "assay": (3 * amounts + rng.normal(0, 8, means.shape)).clip(0),
        "flags": np.c_[amounts, rng.random((80, 12)) < 0.4],
    }[kind]
    assert load(rng.poisson(amounts)).transform == "logcpm"
    with pytest.raises(InputError, match="--transform"):
        load(table.round())


@pytest.mark.parametrize("shape", [(200, 25), (30, 120)])
@pytest.mark.parametrize(("level", "scatter"), [(1.6, 0.5), (6.2, 0.2)], ids=["symptoms", "times"])
@pytest.mark.parametrize("stem", [None, "q", "V"])
def test_scores_are_not_taken_for_reads(load, rng, shape, level, scatter, stem):
    noise = rng.normal(size=(shape[0], 1)) + rng.normal(size=shape)
    scores = (np.exp(rng.normal(level, 0.3, shape[1]) + scatter * noise) - 1).round().clip(0)
    if stem == "q":
        assert load(pd.DataFrame(scores).add_prefix(stem)).transform == "none"
        return
    with pytest.raises(InputError, match="--transform"):
        load(pd.DataFrame(scores).add_prefix(stem) if stem else scores)


@pytest.mark.parametrize("width", [25, 60, 300])
@pytest.mark.parametrize("absent", [0, 0.15])
def test_whole_measurements_that_share_a_factor_never_pass_for_counts(load, rng, width, absent):
    logs = rng.normal(5, 1.3, width) + rng.normal(0, 0.6, (100, 1))
    spent = np.exp(logs + rng.normal(0, 0.4, logs.shape)).round()
    frame = pd.DataFrame(spent * (rng.random(logs.shape) >= absent))
    with pytest.raises(InputError, match="--transform"):
        load(frame.add_prefix("kind"))
    names = ["on " + "".join(rng.choice(list("abcdefgh"), 6)) for _ in range(width)]
    assert load(frame.set_axis(names, axis=1)).transform == "none"


def test_a_small_panel_of_high_counts_is_transformed_or_refused(load, rng):
    logs = rng.normal(7, 1, 10) + rng.normal(0, 0.6, (60, 1)) + rng.normal(0, 0.3, (60, 10))

    def panel(names):
        counts = rng.poisson(np.exp(logs[:, : len(names.split())]))
        return load(pd.DataFrame(counts, columns=names.split()))

    for names in (
        "TP53 BRCA1 EGFR MYC KRAS PTEN CDKN2A ESR1 ERBB2 STAT3",
        "Blautia Prevotella Bacteroides Roseburia Dorea Lactobacillus",
        "Sox2 Nanog Pou5f1 Klf4 Myc Lin28a",
    ):
        assert panel(names).transform == "logcpm"
    for names in (
        "ACTB GAPDH MYC EGFR KRAS PTEN",
        "IGF1 FGF21 GDF15 GLP1 ApoA1",
        "IL6 CCL2 CXCL10 MMP9 CCL5 IL10 CCL3 CCL4 CXCL8 CXCL9",
    ):
        with pytest.raises(InputError, match="--transform"):
            panel(names)


def test_a_few_named_counts_need_each_to_follow_library_size(load, rng):
    logs = np.linspace(0.5, 5, 6) + rng.normal(0, 0.6, (60, 1)) + rng.normal(0, 0.4, (60, 6))
    frame = pd.DataFrame(rng.poisson(np.exp(logs)), columns=list("abcdef"))
    assert load(frame).transform == "logcpm"
    events = frame.set_axis(["Fires", "Floods", "Thefts", "Deaths", "Births", "Visits"], axis=1)
    for doubtful in (frame.assign(a=rng.poisson(2, 60)), frame.add_prefix("size "), events):
        with pytest.raises(InputError, match="--transform"):
            load(doubtful)


def test_doubtful_counts_are_counts_once_the_user_says_so(load, rng):
    logs = 1.6 + rng.normal(0, 0.5, (200, 1)) + rng.normal(0, 0.5, (200, 25))
    frame = pd.DataFrame(rng.poisson(np.exp(logs))).add_prefix("V").assign(age=np.arange(200) % 50)
    frame.iloc[3, :25] = np.eye(25, dtype=int)[0]
    assert load(frame, transform="clr").values.shape == (199, 25)


@pytest.mark.parametrize(("numbered", "position"), [*product((0, 1), (0, 12, 30))])
def test_a_whole_measurement_among_counts_is_left_out(load, rng, reads, numbered, position):
    if not numbered:
        reads.columns = [first + second for first in "ABCDEF" for second in "vwxyz"]
    reads["Other"] = rng.poisson(reads.sum(axis=1) / 5)
    plain = load(reads)
    reads.insert(position, "Alter", rng.integers(30, 70, len(reads)))
    if position == 30:
        reads = reads[[*plain.names, "Alter"]]
    np.testing.assert_allclose(load(reads).values, plain.values)
    assert load.dropped == ["Alter"] and "Other" in plain.names


@pytest.mark.parametrize(("name", "depth"), [("CRP", 0.6), ("Alter", 0.6), ("Alter", 0)])
def test_a_measurement_amid_gene_symbols_is_left_out(load, rng, name, depth):
    logs = rng.normal(5, 1.5, 120) + rng.normal(0, depth, (60, 1)) + rng.normal(0, 0.3, (60, 120))
    genes = ["".join(letters) + "1" for letters in permutations("ABCDE")]
    frame = pd.DataFrame(rng.poisson(np.exp(logs)), columns=genes)
    frame.insert(50, name, rng.integers(30, 70, 60))
    assert (load(frame).transform, load.dropped) == ("logcpm", [name])


@pytest.mark.parametrize("position", [0, 2, 4])
def test_serial_numbers_are_ids_only_in_the_first_column(load, rng, measured, position):
    for ids in (rng.permutation(40) + 5001, rng.choice(9_000_000, 40) + 1_000_000):
        frame = measured.copy()
        frame.insert(position, "Kennung", ids)
        if position:
            with pytest.raises(InputError, match="--annotations 'Kennung'"):
                load(frame)
        else:
            assert load(frame).names.to_list() == list("abcd")


@pytest.mark.parametrize("position", [0, 2, 4])
@pytest.mark.parametrize("heading", ["class_rank", "dose_mg", "Year", "day", "test score"])
def test_a_quantity_may_run_as_ids_do(load, saved, measured, heading, position):
    measured.insert(position, heading, np.arange(40) + 1)
    assert load(saved(measured, index=False)).names.to_list() == list(measured)


def test_the_column_by_which_a_table_is_sorted_is_not_lost(load, rng, measured):
    measured["SAT"] = np.sort(rng.choice(np.arange(1000, 1600), 40, replace=False))
    first = measured.iloc[:, ::-1]
    assert "SAT" in load(measured).names and "SAT" in load(first.rename(index="s{}".format)).names
    with pytest.raises(InputError, match="--annotations none"):
        load(first)


def test_years_and_distinct_measurements_are_no_ids(load, rng, measured):
    measured.insert(1, "Year", np.arange(1980, 2020))
    measured["cholesterol"] = rng.choice(np.arange(120, 300), 40, replace=False)
    assert len(load(measured).names) == 6


def test_a_pandas_index_of_ids_is_no_variable(load, rng, measured, tmp_path):
    index = pd.Index(rng.choice(5000, 40, replace=False), name="Kennung")
    for frame in (measured, measured > measured.median()):
        frame.set_index(index).to_parquet(file := tmp_path / "table.parquet")
        for source in (frame.set_index(index), file):
            assert load(source).names.to_list() == list("abcd")


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020", periods=40),
        pd.Index(np.arange(40) * 7 % 40, name="Kennung"),
        pd.MultiIndex.from_arrays([["x", "y"] * 20, range(7, 47)]),
        pd.MultiIndex.from_arrays([["x", "y"] * 20, range(7, 47)], names=["arm", "id"]),
    ],
)
def test_a_frame_and_its_csv_agree(load, saved, measured, index):
    frame, file = load(measured.set_index(index)), load(saved(measured.set_index(index)))
    assert frame.names.to_list() == file.names.to_list() == list("abcd")
    assert frame.sample_names.equals(file.sample_names)


@pytest.mark.parametrize(("name", "step"), [("Year", 1), ("time", 0.5), ("dose", 5), ("Höhe", 0.3)])
def test_an_index_of_quantities_is_a_variable_as_in_its_csv(load, saved, measured, name, step):
    measured.index = pd.Index(np.arange(40) * step + 1980, name=name)
    for source in (measured, saved(measured)):
        np.testing.assert_allclose(load(source).values, measured.reset_index())


@pytest.mark.parametrize(
    "kind", ["doses", "a flag", "presence", "gappy presence", "ratings", "units"]
)
def test_codes_and_units_are_read_alike_in_a_frame_and_its_csv(load, saved, measured, kind):
    present = measured > measured.median()
    frame, expected = {
        "a flag": (measured.assign(smoker=present["a"]), measured),
        "doses": (measured.assign(d=measured["d"].astype("category")), measured),
        "presence": (present, present),
        "gappy presence": (present.astype("boolean").mask(np.eye(40, 4) > 0), present),
        "ratings": (measured.round().astype("category"), measured.round()),
        "units": (pd.concat([pd.DataFrame("mg", [-1], list("abcd")), measured]), measured),
    }[kind]
    frame = frame.rename(index="s{}".format).rename_axis("sample")
    for table in (load(frame), load(saved(frame))):
        assert table.names.to_list() == list("abcd")
        np.testing.assert_allclose(table.values[4:], expected[4:].astype(float))


def test_a_gct_file_must_agree_with_its_size_line(load, cases, saved):
    lines = (cases / "formats/gct13.gct").read_text().splitlines()
    with pytest.raises(InputError, match="promises 30 rows of 12"):
        load(saved("\n".join(lines[:3] + lines[4:]) + "\n", "table.gct"))


def test_a_row_of_words_does_not_hide_humanns_header(load, cases, saved):
    header, *rows = (file := cases / "formats/humann.tsv").read_text().splitlines()
    text = "\n".join([header, "\tRPK" * 12, *rows]) + "\n"
    np.testing.assert_array_equal(load(saved(text, "table.tsv")).values, load(file).values)


def test_a_long_key_is_matched_wherever_it_stands(load, rng, measured):
    ids, age = rng.choice(np.arange(1000, 9999), 40, replace=False), rng.normal(size=40)
    sheet = pd.DataFrame({"age": age, "tube": np.arange(40) + 7001, "Nummer": ids})
    shuffled = sheet.sample(frac=1, random_state=0).reset_index(drop=True)
    table = load(measured.assign(Kennung=ids), covariates=shuffled)
    assert (table.names.to_list(), table.covariate_names) == (list("abcd"), ["age"])
    assert abs(np.corrcoef(table.covariates[:, 0], age)[0, 1]) == pytest.approx(1)


def test_a_frame_without_names_is_not_laid_beside_named_samples(load, rng, measured):
    named, sheet = measured.rename(index="s{}".format), pd.DataFrame({"age": rng.normal(size=40)})
    with pytest.raises(InputError, match="no names in common"):
        load(named, covariates=sheet)
    assert load(named, covariates=sheet.to_numpy()).covariates.shape == (40, 1)
    assert load(named.reset_index(names="sample"), covariates=sheet).covariate_names == ["age"]


def test_headings_may_look_like_patterns(load, saved, measured):
    frame = measured.rename(columns={"a": "^a.*$"}).assign(**{"^.*$": ["x", "y"] * 20})
    for source in (frame, saved(frame, index=False)):
        assert load(source, where="^.*$=x").names.to_list() == ["^a.*$", *"bcd"]


def test_a_whole_annotation_among_samples_is_no_sample(load, rng, reads):
    genes = reads.T.rename_axis("gene")
    table = load(genes.assign(offset=rng.integers(500, 9000, 30)))
    np.testing.assert_allclose(table.values, load(genes).values)
    assert "control" in load((genes + 1).rename(columns={"s0": "control"})).sample_names


def test_a_test_statistic_among_logged_samples_is_no_sample(load, rng, reads):
    genes = np.log2(reads.T + 1).rename_axis("gene")
    table = load(genes.assign(t=rng.normal(size=30), start_position=range(30), PValue=0.5))
    np.testing.assert_allclose(table.values, genes.T)
    assert "odd" in load(genes.assign(odd=rng.normal(size=30)).T).sample_names


def test_a_flag_among_genera_is_left_out(load, rng, reads):
    reads.columns = [first + second + "bacter" for first in "ABCDEF" for second in "vwxyz"]
    assert "smoker" not in load(reads.assign(smoker=rng.integers(0, 2, 40))).names


def test_mass_and_retention_time_are_no_samples(load, rng, reads):
    peaks = reads.T.assign(**{"row m/z": rng.uniform(90, 900, 30), "rt": rng.uniform(1, 9, 30)})
    assert len(load(peaks.rename_axis("feature"), transform="none").values) == 40


def test_genes_may_be_called_run_or_dose(load, rng):
    logs = rng.normal(5, 1.5, 120) + rng.normal(0, 0.6, (60, 1)) + rng.normal(0, 0.3, (60, 120))
    genes = ["".join(letters) + "1" for letters in permutations("ABCDE")]
    genes[20:22] = "RUN", "DOSE"
    frame = pd.DataFrame(rng.poisson(np.exp(logs)), columns=genes)
    assert load(frame).names.to_list() == genes
    assert "DOSE" not in load(frame.assign(DOSE=rng.integers(1, 9, 60))).names


@pytest.mark.parametrize(("shape", "level"), [((40, 120), 5), ((300, 120), -1)])
@pytest.mark.parametrize(
    ("style", "words"),
    [
        (str.upper, "RUN AGE SET REST CAT ID1 SDS MARCH1 SEX CLOCK NA TIME"),
        (str.title, "Arm Time Set Rest Cat Id1 Sds Motu Date Clock Sex Age"),
    ],
)
def test_a_name_alone_does_not_cost_a_gene(load, saved, rng, shape, level, style, words):
    depth = rng.normal(0, 0.4, (shape[0], 1))
    logs = rng.normal(level, 0.7, shape[1]) + depth + rng.normal(0, 0.3, shape)
    genes = [style("".join(letters)) + "1" for letters in permutations("ABCDE")]
    genes[1::10] = words.split()
    frame = pd.DataFrame(rng.poisson(np.exp(logs)), columns=genes).rename(index="GSM{}".format)
    for table in (frame, frame.T):
        assert load(saved(table)).names.to_list() == genes
    for note, cells in (("Dose", 40), ("Lane", 3), ("Status", 2)):
        noted = frame.assign(**{style(note): rng.integers(0, cells, shape[0])})
        assert load(noted).names.to_list() == genes


def test_a_small_panel_keeps_a_gene_called_age(load, reads):
    genes = pd.Index(["SET", "REST", "AGE", "CAT", "SDS", "CLOCK", "MYC", "TP53"], name="gene")
    assert load(reads.iloc[:, :8].T.set_axis(genes)).names.to_list() == list(genes)


def test_humanns_names_may_come_last(load, cases, saved):
    file = cases / "formats/humann.tsv"
    turned = saved(pd.read_csv(file, sep="\t").iloc[:, ::-1], index=False)
    np.testing.assert_allclose(load(turned).values[::-1], load(file).values)
