import errno
import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Barrier

import numpy as np
import pytest

import unbraid
from unbraid.io.atomic import new_files
from unbraid.io.results.folder import write_folder


@pytest.fixture(params=["locks", "no locks"])
def _file_system(request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if request.param == "no locks":
        monkeypatch.setattr("fcntl.flock", refuse)


@pytest.mark.usefixtures("_file_system")
@pytest.mark.parametrize("names", ["a", "abc"])
@pytest.mark.parametrize("place", [".", "new/folder"])
def test_of_writers_in_a_race_one_wins_whole(tmp_path, names, place):
    folder, all_have_written = tmp_path / place, Barrier(4)

    def write(writer):
        try:
            with new_files(folder, overwrite=False) as staging:
                for name in names:
                    (staging / name).write_text(writer)
                all_have_written.wait()
        except unbraid.InputError:
            return None
        return writer

    with ThreadPoolExecutor(4) as writers:
        [winner] = filter(None, writers.map(write, "wxyz"))
    assert {path.name: path.read_text() for path in folder.iterdir()} == dict.fromkeys(
        names, winner
    )


@pytest.mark.parametrize("force", [False, True])
def test_the_slower_of_two_runs_treats_the_other_as_an_earlier_result(tmp_path, force):
    def write(name, **options):
        write_folder(tmp_path / "out", {}, {"command": name}, {}, **options)

    with nullcontext() if force else pytest.raises(unbraid.InputError, match="add --force"):
        write("slow", force=force, add_files=lambda _: write("quick"))
    assert unbraid.load(tmp_path / "out").command == ("slow" if force else "quick")


@pytest.mark.parametrize("command", ["pcor absent.tsv", "munge absent.txt"])
def test_an_unwritable_out_is_found_before_the_input_is_read(cli, tmp_path, command):
    (tmp_path / "file").touch()
    assert "write somewhere else" in cli(*command.split(), "--out", tmp_path / "file/out").refusal()


def test_a_path_from_home_gets_its_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    values = np.random.default_rng(1).normal(size=(30, 3))
    np.savetxt(path := tmp_path / "table.csv", values, delimiter=",", header="a,b,c", comments="")
    [record] = unbraid.associate("~/table.csv").inputs
    assert record["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
