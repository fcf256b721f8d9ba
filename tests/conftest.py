import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from unbraid.cli.main import run

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


def _existing(path, advice):
    if not path.exists():
        (pytest.fail if os.environ.get("UNBRAID_NO_SKIPS") else pytest.skip)(advice)
    return path


@pytest.fixture(scope="session")
def data():
    """The folder of real inputs and stored results, which is not part of the repository."""
    folder = Path(os.environ.get("UNBRAID_TEST_DATA", ROOT.parent / "shared" / "data"))
    return _existing(folder, "needs the real test data; set UNBRAID_TEST_DATA")


@pytest.fixture(scope="session")
def peer():
    """Return the bin folder of another program's environment: ldsc, pyldsc or r."""
    return lambda name: _existing(ROOT / ".peers" / name / "bin", f"run scripts/peers {name}")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNBRAID_CACHE", str(tmp_path_factory.mktemp("cache")))
        # A closed port, so that no test can reach the real download host.
        patch.setenv("UNBRAID_MIRROR", "http://127.0.0.1:1")
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refusal(self):
        """Check that the command ended as bad input should, and return its one line."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.status == 2, self.err
        assert errors == self.err.splitlines()[-1:]
        return errors[0]


@pytest.fixture
def cli(capfd):
    """Run a command line in this process."""

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return call
