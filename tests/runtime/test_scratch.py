import errno
import os
import subprocess
import sys
import tempfile

import pytest

from unbraid.runtime.pool import open_pool
from unbraid.runtime.scratch import scratch_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs locks on folders")

KILLED_RUN = """
import os
from unbraid.runtime.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "large").write_bytes(bytes(1_000_000))
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def left(tmp_path, monkeypatch):
    """What a killed run left among the temporary files, beside a folder of the user's."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    subprocess.run([sys.executable, "-c", KILLED_RUN], env=os.environ | {"TMPDIR": str(tmp_path)})
    [folder] = tmp_path.iterdir()
    (users := tmp_path / "unbraid-analysis").mkdir()
    os.utime(users, (0, 0))
    yield folder
    assert users.exists()


def later_run():
    with open_pool(1):
        pass


def test_a_later_run_removes_what_a_killed_one_left_and_spares_a_living_one(left):
    with scratch_folder() as living:
        (living / "file").touch()
        later_run()
        assert (left.exists(), living.exists()) == (False, True)


def test_cache_clear_does_the_same(left, cli):
    with scratch_folder() as living:
        assert "Removed 1.0 MB" in cli("cache", "clear", "scratch").err
        assert (left.exists(), living.exists()) == (False, True)


KILLED_IN_THE_CACHE = """
import os, pathlib, numpy as np
from unbraid.io import cache
pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)
cache.cached("ld", [], None, lambda: cache.Entry({"large": np.zeros(250_000)}))
"""


@pytest.mark.parametrize("by", ["a later run", "cache clear"])
def test_a_half_written_cache_entry_is_removed_too(tmp_path, monkeypatch, cli, by):
    monkeypatch.setenv("UNBRAID_CACHE", str(tmp_path))
    subprocess.run([sys.executable, "-c", KILLED_IN_THE_CACHE])
    assert [file.stat().st_size > 2e6 for file in tmp_path.rglob("*.unbraid")] == [True]
    later_run() if by == "a later run" else cli("cache", "clear")
    assert not any((tmp_path / "ld").iterdir())


def test_without_locks_only_age_tells(left, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with scratch_folder():
        later_run()
    assert left.exists()
    os.utime(left, (0, 0))
    later_run()
    assert not left.exists()
