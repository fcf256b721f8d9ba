import json
import os
import pickle
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import unbraid
from unbraid import InputError, Result

NAMES = ["=1+1", "'=1", "@a", "-x", "-1", "NA", "0042", "", None, 'a"b\tc', "two\nlines", "é"]


def result(value=1.0, table="main"):
    main = pl.DataFrame({"name": NAMES, "value": value / 3, "count": 2, "flag": True})
    return Result({table: main}, {"command": "test", "answer": value}, {"note.txt": "é\n"})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_saved_result_opens_as_it_was(tmp_path):
    result().save(tmp_path / "a b" / "out", report=False)
    loaded = unbraid.load(tmp_path / "a b" / "out")
    assert_frame_equal(loaded.main, result().main, check_dtypes=False, check_exact=True)
    assert (loaded.summary, loaded.attachments) == (result().summary, result().attachments)
    assert pickle.loads(pickle.dumps(loaded)).answer == 1


@given(st.lists(st.text("'=+-@1a\"\t\n\r #", max_size=4), min_size=1))
def test_names_come_back_exactly_and_none_is_a_formula(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    table = pl.DataFrame({"name": names, f"{names[0]}x": 1.0})
    Result({"main": table}, {"command": "test"}).save(folder, report=False)
    assert_frame_equal(unbraid.load(folder).main, table)
    written = pl.read_csv(folder / "main.tsv", separator="\t", infer_schema=False)["name"]
    assert not written.str.contains(r"^[=@]|^[-+].*[^\d]").any()


def test_an_earlier_result_is_replaced_only_by_force_and_other_files_stay(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    result().save(tmp_path, report=False)
    with pytest.raises(InputError, match="--force"):
        result(2.0).save(tmp_path, report=False)
    assert unbraid.load(tmp_path).answer == 1
    result(2.0, "other").save(tmp_path, force=True, report=False)
    assert unbraid.load(tmp_path).answer == 2
    assert set(contents(tmp_path)) == {"mine.txt", "note.txt", "other.tsv", "summary.json"}


@pytest.mark.parametrize("name", ["main.tsv", "summary.json"])
def test_a_users_file_of_the_same_name_is_kept_even_by_force(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        result().save(tmp_path, force=True, report=False)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("failing_move", range(6))
def test_an_interruption_at_any_move_restores_the_earlier_result(
    tmp_path, monkeypatch, failing_move
):
    result().save(tmp_path, report=False)
    before, replace, moves = contents(tmp_path), Path.replace, iter(range(100))

    def interrupted(source, target):
        replace(source, target)
        if next(moves) == failing_move:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result(2.0).save(tmp_path, force=True, report=False)
    assert contents(tmp_path) == before


def test_a_folder_that_is_not_whole_does_not_open(tmp_path):
    with pytest.raises(InputError, match=r"no summary\.json"):
        unbraid.load(tmp_path)
    result().save(tmp_path, report=False)
    table = tmp_path / "main.tsv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:3]))
    with pytest.raises(InputError, match=r"main\.tsv: is missing or has changed"):
        unbraid.load(tmp_path)


def test_a_summary_cannot_point_outside_its_folder(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    result().save(tmp_path / "out", report=False)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    summary["folder"]["files"].append("../mine.txt")
    (tmp_path / "out/summary.json").write_text(json.dumps(summary))
    with pytest.raises(InputError, match="damaged"):
        result().save(tmp_path / "out", force=True, report=False)
    assert (tmp_path / "mine.txt").exists()


def test_results_print_as_short_tables_and_convert():
    assert repr(result()).splitlines()[:3] == [
        "unbraid test: main (12)",
        "name     value  count  flag",
        "=1+1    0.3333      2  True",
    ]
    assert "a&quot;b" in result()._repr_html_()
    assert result().to_pandas()["name"].tolist()[:3] == NAMES[:3]
    with pytest.raises(InputError, match="choose from main"):
        result().to_polars("edges")


def test_a_table_without_rows_opens(tmp_path):
    empty = result().main.clear().drop("count")
    Result({"main": empty}, {"command": "test"}).save(tmp_path, report=False)
    assert_frame_equal(unbraid.load(tmp_path).main, empty)


def test_without_pandas_the_message_names_the_way_out(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="install it, or use to_polars"):
        result().to_pandas()


def test_a_folder_whose_name_is_not_utf8_is_replaced_and_opens(tmp_path):
    folder = tmp_path / os.fsdecode("résultat".encode("latin-1"))
    result().save(folder, report=False)
    result(2.0).save(folder, force=True, report=False)
    assert_frame_equal(unbraid.load(folder).main, result(2.0).main, check_dtypes=False)


def test_a_link_to_itself_is_refused_and_nothing_is_left(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="loop"):
        result().save(tmp_path / "loop", report=False)
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


def test_wide_characters_keep_the_columns_in_line():
    table = pl.DataFrame({"名": ["身長", "e\u0301", "height"], "h2": [1, 22, 3]})
    assert repr(Result({"main": table}, {"command": "test"})).splitlines()[1:] == [
        "名      h2",
        "身長     1",
        "e\u0301       22",
        "height   3",
    ]


def test_an_empty_name_is_not_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="is empty"):
        result().save("", report=False)
    assert not contents(tmp_path)
