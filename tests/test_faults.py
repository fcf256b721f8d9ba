"""Whole processes that are interrupted, starved or cut off."""

import gzip
import os
import resource
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import unbraid
from unbraid.cli import main
from unbraid.simulate.gwas import write_gwas
from unbraid.simulate.gwas_panel import write_panel
from unbraid.simulate.tables import write_hub

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")

MAIN = "from unbraid.cli.main import main; main()"
COMMANDS = {
    "pcor": "pcor {0}/expression.tsv --all",
    "associate": "associate {0}/expression.tsv",
    "rg": "rg {0}/trait1.sumstats.gz {0}/trait2.sumstats.gz --ld {0}/ld",
    "munge": "munge {0}/raw.txt.gz",
    "ldscore": "ldscore {0}/panel",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_hub(folder)
    write_gwas(folder, n_traits=2, n_snps=20_000)
    write_panel(folder / "panel", 100, 3000)
    return folder


def start(command, folder, *, before="", limit=None, stdout=subprocess.PIPE, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", f"{before}\n{MAIN}", *command.split()],
        cwd=folder,
        env=os.environ | variables,
        preexec_fn=limit and partial(resource.setrlimit, limit[0], (limit[1], limit[1])),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Return the exit status and the last message of a process that printed no traceback."""
    messages = process.communicate(timeout=120)[1]
    assert "Traceback" not in messages
    assert "panicked" not in messages
    return process.returncode, messages.strip().rpartition("\n")[2]


def visible_files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if ".unbraid-" not in str(path)}


SIGNAL_AFTER_ONE_TABLE = """
import os, time
from unbraid.io.results import folder
write = folder.write_tsv
folder.write_tsv = lambda *given: (write(*given), os.kill(os.getpid(), {}), time.sleep(60))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_in_mid_write_leaves_nothing_and_harms_nothing(cli, inputs, tmp_path, number):
    command = COMMANDS["associate"].format(inputs) + " --no-report --force --out"
    assert cli(*command.split(), tmp_path / "earlier", "--top", 5).status == 0
    before = visible_files(tmp_path)
    for out in ("earlier", "new"):
        process = start(f"{command} {out}", tmp_path, before=SIGNAL_AFTER_ONE_TABLE.format(+number))
        status, message = finish(process)
        if number != signal.SIGKILL:
            assert (status, message) == (130, "error: interrupted")
            assert not list(tmp_path.rglob(".*"))
    assert visible_files(tmp_path) == before
    assert not (tmp_path / "new").exists()
    assert cli(*command.split(), tmp_path / "earlier").status == 0
    assert len(unbraid.load(tmp_path / "earlier").edges) > 5


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_harms_no_earlier_result(cli, inputs, tmp_path, monkeypatch, name):
    options = " --no-report" if name in ("pcor", "associate", "rg") else ""
    out = "out.sumstats.gz" if name == "munge" else "out"
    command = COMMANDS[name].format(inputs) + f"{options} --force --out {out}"
    monkeypatch.chdir(tmp_path)
    assert cli(*command.split()).status == 0
    before = visible_files(tmp_path)
    status, message = finish(start(command, tmp_path, limit=(resource.RLIMIT_FSIZE, 1000)))
    assert (status, "too large" in message) == (2, True), message
    assert message.startswith((f"error: {out}: ", f"error: {tmp_path}")), message
    assert visible_files(tmp_path) == before
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_closed_pipe_ends_quietly_and_a_full_output_does_not(inputs, tmp_path, name):
    command = COMMANDS[name].format(inputs)
    reader, writer = os.pipe()
    os.close(reader)
    status, message = finish(start(command, tmp_path, stdout=writer))
    os.close(writer)
    assert status == 0, message
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        status, message = finish(start(command, tmp_path, stdout=full))
    assert (status, "standard output: No space left" in message) == (2, True), message


def test_no_state_of_the_cache_changes_the_answer(inputs, tmp_path):
    def answers(cache, n_at_once=1):
        command = COMMANDS["rg"].format(inputs)
        runs = [start(command, tmp_path, UNBRAID_CACHE=str(cache)) for _ in range(n_at_once)]
        return {(run.communicate(timeout=120)[0], run.returncode) for run in runs}

    [expected] = answers(tmp_path / "shared", n_at_once=3)
    assert expected[1] == 0
    assert answers(tmp_path / "shared") == {expected}
    stored = [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]
    assert stored
    for damage in (
        lambda data: data[: len(data) // 2] + b"\x55" * 64 + data[len(data) // 2 + 64 :],
        lambda data: data[: len(data) // 2],
    ):
        for path in stored:
            path.write_bytes(damage(path.read_bytes()))
        assert answers(tmp_path / "shared") == {expected}
    (tmp_path / "file").touch()
    assert answers(tmp_path / "file" / "unwritable") == {expected}


@pytest.mark.parametrize("name", ["pcor", "rg", "munge"])
def test_a_cut_off_gzip_is_refused(cli, inputs, tmp_path, name):
    _, first, *rest = COMMANDS[name].format(inputs).split()
    data = (inputs / first).read_bytes()
    data = data if first.endswith(".gz") else gzip.compress(data)
    (tmp_path / "cut.gz").write_bytes(data[: len(data) * 3 // 4])
    assert "cut off" in cli(name, tmp_path / "cut.gz", *rest, "--out", tmp_path / "out").refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["cut.gz"]


def capped(command, folder, before=""):
    limit = resource.RLIMIT_AS, 3_000_000_000
    return finish(start(f"{command} --threads 1", folder, before=before, limit=limit))


@pytest.mark.parametrize("command", ["pcor", "deconvolve", "munge"])
@pytest.mark.parametrize(
    ("piece", "message"),
    [(b"a", "a line is over the limit"), (b"\n", "no table in the first"), (b"\0", "binary")],
)
def test_a_bomb_is_refused_under_a_memory_cap(tmp_path, command, piece, message):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(piece * 10_000_000) * 1000)
    status, line = capped(f"{command} bomb.gz", tmp_path)
    assert (status, message in line) == (2, True), line


def test_too_many_columns_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "wide.gz").write_bytes(gzip.compress(b"11," * 15_000_000 + b"1\n") * 8)
    status, line = capped("pcor wide.gz", tmp_path)
    assert (status, "more columns than the limit" in line) == (2, True), line


def test_too_much_to_unpack_is_refused_under_a_memory_cap(inputs, tmp_path):
    header, row = gzip.decompress((inputs / "raw.txt.gz").read_bytes()).splitlines(True)[:2]
    (tmp_path / "long.gz").write_bytes(gzip.compress(header) + gzip.compress(row * 100_000) * 1000)
    lowered = "from unbraid.io.text import lines as text; text.MAX_UNPACKED_BYTES = 30_000_000"
    status, line = capped("munge long.gz", tmp_path, lowered)
    assert (status, "unpacks to over the limit" in line) == (2, True), line


@pytest.mark.parametrize("command", ["pcor", "associate"])
def test_a_job_that_cannot_fit_says_so_first(tmp_path, command):
    names = "\t".join(f"g{k}" for k in range(20_000))
    values = np.random.default_rng(1).normal(size=(8, 20_000))
    np.savetxt(tmp_path / "wide.tsv", values, "%.3f", "\t", header=names, comments="")
    status, line = capped(f"{command} wide.tsv --all", tmp_path)
    assert status == 2
    assert "GB of memory" in line
    assert "--top" in line


@pytest.mark.parametrize("megabytes", [150, 600, 1050])
def test_a_tight_address_limit_gives_the_answer_or_one_line(inputs, tmp_path, megabytes):
    limit = resource.RLIMIT_AS, megabytes * 1_000_000
    status, line = finish(start(f"pcor {inputs}/expression.tsv --out out", tmp_path, limit=limit))
    assert (status, "ulimit -v" in line) == ((2, True) if megabytes < 1000 else (0, False)), line


@pytest.mark.parametrize("failure", ["os.abort()", "os._exit(1)", "1 / 0"])
def test_a_library_that_gives_up_under_an_address_limit_ends_in_one_line(tmp_path, failure):
    before = f"import os, unbraid.cli.main as cli; cli.run = lambda _: {failure}"
    status, line = capped("pcor table.tsv", tmp_path, before)
    assert (status, "ulimit -v of 3.0 GB" in line) == (2, True), line


def test_every_help_prints_on_a_console_that_is_not_utf8(tmp_path):
    for command in ("pcor --help", "h2 --help"):
        process = start(command, tmp_path, PYTHONIOENCODING="cp1252")
        assert process.stdout.buffer.read().startswith(b"Usage")
        assert finish(process) == (0, "")


def test_wildcards_are_expanded_on_windows(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    monkeypatch.setattr(sys, "argv", ["unbraid", "rg", "trait?.*.gz", "none*", "[t]rait*"])
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        arguments = main._arguments()
    assert arguments == ["rg", "trait1.sumstats.gz", "trait2.sumstats.gz", "none*", "[t]rait*"]


FORKED_WORKERS = """
import multiprocessing, warnings, numpy as np, unbraid

def analyse(seed):
    table = np.random.default_rng(seed).standard_normal((200, 5)).cumsum(axis=1)
    result = unbraid.partial_correlation(table)
    result.save(f"{multiprocessing.current_process().name}-{seed}", report=False)
    return result.edges.rows(), result.nodes.rows()

expected = [analyse(seed) for seed in (1, 2)]
assert expected[0][0]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(analyse, (1, 2)) == expected
    try:
        pool.apply(unbraid.partial_correlation, ["absent.tsv"])
    except unbraid.InputError as error:
        print(error)
"""


def test_forked_workers_give_the_parents_answers(tmp_path):
    command = [sys.executable, "-c", FORKED_WORKERS]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (run.returncode, "absent.tsv" in run.stdout) == (0, True), run.stderr
    assert len(list(tmp_path.glob("*/edges.tsv"))) == 4


FORKED_BEFORE_ANY_CALL = """
import multiprocessing, numpy as np, polars as pl, unbraid

values = np.random.default_rng(1).standard_normal((200, 5)).cumsum(axis=1)
inherited = pl.concat([pl.DataFrame(half) for half in np.split(values, 2)], rechunk=False)
inherited.sort("column_0")

def analyse(fdr):
    return unbraid.partial_correlation(inherited, fdr=fdr).edges.rows()

with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(analyse, [0.05]).get(90) == analyse(0.05) != []
"""


def test_a_forked_worker_may_make_the_first_call_on_a_frame_that_it_inherited():
    run = subprocess.run([sys.executable, "-c", FORKED_BEFORE_ANY_CALL], capture_output=True)
    assert run.returncode == 0, run.stderr


def test_a_tilde_is_the_home_folder_or_else_a_plain_letter(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert cli("simulate", "hub", "--out=~/hub").status == 0
    (home / "hub" / "expression.tsv").rename("~draft.tsv")
    for out in "~/result", "~result":
        command = "pcor", "~draft.tsv", f"--out={out}", "--no-report"
        assert cli(*command).status == 0
        again = cli(*command)
        assert again.err.startswith("error: ") and "earlier result" in again.refusal()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "~draft.tsv", "~result"]
    assert (home / "result" / "edges.tsv").exists()


def test_a_user_without_a_home_gets_an_answer_and_no_stray_folder(
    cli, inputs, tmp_path, monkeypatch
):
    for name in "HOME", "UNBRAID_CACHE", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert cli("h2", inputs / "trait1.sumstats.gz", "--ld", inputs / "ld").status == 0
    assert not any(tmp_path.iterdir())
