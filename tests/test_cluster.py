"""The cluster commands on a real scheduler and two worker processes, all on loopback."""

import os
import socket
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from distributed.comm import tcp
from polars.testing import assert_frame_equal

import unbraid
from unbraid.io.results.tsv import write_tsv
from unbraid.io.text import lines as text
from unbraid.runtime import cluster as cluster_module
from unbraid.runtime import pool as pool_module
from unbraid.simulate.gwas import write_gwas
from unbraid.simulate.gwas_panel import write_gene_study
from unbraid.simulate.tables import expression_table

# The function, the piece and the answer, and the messages around them.
BYTES_PER_TASK = 4 * 4096
ANALYSES = {
    "rg": lambda **how: unbraid.genetic_correlation(
        [*sorted(Path().glob("trait*.gz")), "raw.txt.gz"], ld="ld", **how
    ),
    "partition": lambda **how: unbraid.partition(
        {"a": "genes/trait.sumstats.gz", "b": "genes/trait.sumstats.gz"}, ld="sets", **how
    ),
    "cell types": lambda **how: unbraid.partition(
        "genes/trait.sumstats.gz", ld="plain", cell_types="sets", **how
    ),
    "ldscore": lambda **how: unbraid.ld_scores("genes/panel", annot="sets", maf=0.05, **how),
    "pcor": lambda **how: unbraid.partial_correlation("expression.tsv", **how),
    "pcor, with ties": lambda **how: unbraid.partial_correlation("ratings.tsv", **how),
    "pcor, GeneNet's test": lambda **how: unbraid.partial_correlation(
        "expression.tsv", test="genenet", top=500, **how
    ),
    "compare": lambda **how: compare(bootstrap=3, **how),
    "compare, by deconvolution": lambda **how: compare(method="deconvolve", **how),
    "topology": lambda **how: unbraid.topology(
        unbraid.associate("ratings.tsv", top=150), random=5, **how
    ),
}


def compare(**options):
    groups = ["a", "b"] * 150
    return unbraid.compare_networks(
        "ratings.tsv", groups, most_variable=25, permutations=19, **options
    )


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The client's working folder, which is not the workers'."""
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_gwas(folder, n_traits=5, n_snps=100_000)
        write_gene_study(folder / "genes", n_samples=200, n_snps=30_000)
        noise = np.random.default_rng(1).normal(size=(60, 5001))
        write_tsv(expression_table(noise[:, 1:] + noise[:, :-1]), folder / "expression.tsv")
        steps = np.random.default_rng(2).normal(size=(300, 202))
        ratings = np.digitize(steps[:, 2:] + steps[:, 1:-1] + steps[:, :-2], [0, 2])
        write_tsv(expression_table(1.0 * ratings), folder / "ratings.tsv")
        gene_sets = ["genes/brain.txt", "genes/liver.txt"]
        unbraid.annotate("genes/panel", gene_sets=gene_sets, genes="genes/genes.tsv", out="sets")
        unbraid.ld_scores("genes/panel", annot="sets", out="sets")
        unbraid.ld_scores("genes/panel", out="plain")
        yield folder


def start_dask(folder, *arguments):
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *arguments, *options, "--scheduler-file", "file"]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    dask = partial(start_dask, folder)
    processes = [dask("scheduler", "--port", "0")]
    processes += [dask("worker", "--nthreads", "1") for _ in range(2)]
    try:
        with Client(scheduler_file=folder / "file", timeout=120, set_as_default=False) as client:
            yield client
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait(60)


@pytest.fixture
def cluster(client, inputs, tmp_path, monkeypatch):
    """Two live workers and an empty cache."""
    client.wait_for_workers(2, timeout=120)
    monkeypatch.setenv("UNBRAID_CACHE", str(tmp_path / "cache"))
    return client


def check_against_threads(analysis, result, monkeypatch, tmp_path):
    monkeypatch.setenv("UNBRAID_CACHE", str(tmp_path / "another cache"))
    expected = analysis(threads=2)
    assert list(result.tables) == list(expected.tables)
    assert len(result.to_polars())
    for name, table in expected.tables.items():
        assert_frame_equal(result.tables[name], table, rel_tol=1e-9, abs_tol=1e-12)


@pytest.fixture
def traffic(cluster, monkeypatch):
    """Count the tasks, and the bytes that go either way between the client and the scheduler."""
    counts = Counter()
    pack, unpack, submit = tcp.to_frames, tcp.from_frames, cluster.submit

    def counted(frames):
        counts["bytes"] += sum(memoryview(frame).nbytes for frame in frames)
        return frames

    async def packed(*arguments, **options):
        return counted(await pack(*arguments, **options))

    def submitted(*arguments, **options):
        counts["tasks"] += 1
        return submit(*arguments, **options)

    monkeypatch.setattr(tcp, "to_frames", packed)
    monkeypatch.setattr(tcp, "from_frames", lambda frames, **how: unpack(counted(frames), **how))
    monkeypatch.setattr(cluster, "submit", submitted)
    return counts


@pytest.mark.parametrize("name", ANALYSES)
def test_a_cluster_gives_the_threads_result_from_small_tasks(
    cluster, traffic, monkeypatch, tmp_path, name
):
    read, xopen = set(), text.xopen
    monkeypatch.setattr(text, "xopen", lambda path, *a, **k: read.add(path) or xopen(path, *a, **k))
    result = ANALYSES[name](scheduler=cluster)
    assert 0 < traffic["bytes"] < BYTES_PER_TASK * traffic["tasks"]
    assert not [path for path in read if path.name.endswith((".annot.gz", ".ldscore.gz"))]
    assert not list(tmp_path.glob("cache/scratch/*"))
    check_against_threads(ANALYSES[name], result, monkeypatch, tmp_path)


@pytest.mark.parametrize("size", [10, 400, 1_000_000])
def test_the_bytes_sent_do_not_grow_with_the_arrays(cluster, traffic, size):
    common, *pieces = np.random.default_rng(0).random((9, size))
    with pool_module.open_pool(scheduler=cluster) as pool:
        sums = list(pool.map(partial(np.add, common), pieces, "Adding"))
        # Only the function is left, and it was written once.
        assert len(list(pool.scratch.iterdir())) == (size > 400)
    np.testing.assert_array_equal(sums, common + pieces)
    assert 0 < traffic["bytes"] < BYTES_PER_TASK * len(pieces)


def test_a_worker_reads_the_annotations_and_the_files_are_the_same(cluster, tmp_path):
    for name, how in {"remote": {"scheduler": cluster}, "local": {}}.items():
        ANALYSES["ldscore"](out=tmp_path / name / "sets", **how)
    for path in (tmp_path / "local").iterdir():
        assert text.read_lines(tmp_path / "remote" / path.name) == text.read_lines(path)
    assert (tmp_path / "remote" / "sets.annot.gz").exists()
    with pytest.raises(unbraid.InputError, match=r"expression\.tsv, line 2"):
        unbraid.ld_scores("genes/panel", annot="expression.tsv", scheduler=cluster)


@pytest.mark.parametrize("name", ["rg", "partition", "ldscore", "pcor"])
def test_a_worker_killed_part_way_changes_nothing(cluster, monkeypatch, tmp_path, name):
    killed, submit, submitted = tmp_path / "killed", cluster.submit, []

    def dying(function, *arguments, **options):
        def work_then_die(*given):
            answer = function(*given)
            if not killed.exists():
                killed.touch()
                os.kill(os.getpid(), 9)
            return answer

        submitted.append(function)
        return submit(work_then_die if len(submitted) == 2 else function, *arguments, **options)

    monkeypatch.setattr(cluster, "submit", dying)
    result = ANALYSES[name](scheduler=cluster)
    assert killed.exists()
    check_against_threads(ANALYSES[name], result, monkeypatch, tmp_path)


def test_the_command_line_takes_an_address(cluster, cli):
    command = ["rg", "trait1.sumstats.gz", "trait2.sumstats.gz", "--ld", "ld"]
    remote = cli(*command, "--scheduler", cluster.scheduler.address)
    assert (remote.status, remote.out) == (0, cli(*command).out)


def test_an_unreachable_scheduler_is_refused(inputs, cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert address in cli("pcor", "expression.tsv", "--scheduler", address).refusal()


@pytest.mark.parametrize(
    ("lost", "how"), [("scheduler", "SIGKILL"), ("scheduler", "SIGSTOP"), ("worker", "SIGKILL")]
)
def test_a_lost_cluster_ends_the_run_in_one_line(inputs, tmp_path, lost, how):
    start = partial(start_dask, tmp_path)
    processes = {
        "scheduler": start("scheduler", "--port", "0"),
        "worker": start("worker", "--no-nanny"),
    }
    try:
        with Client(scheduler_file=tmp_path / "file", set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        script = KILL_AT_FIRST_TASK.format(processes[lost].pid, how)
        command = [sys.executable, "-c", script, "pcor", "expression.tsv", "--scheduler", address]
        run = subprocess.run(command, cwd=inputs, capture_output=True, text=True, timeout=120)
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    assert (run.returncode, "Traceback" in run.stderr) == (2, False), run.stderr
    assert run.stderr.splitlines()[-1].startswith("error: the Dask")
    assert lost in run.stderr.splitlines()[-1]


KILL_AT_FIRST_TASK = """
import os, signal
from unbraid.cli.main import main
from unbraid.runtime import cluster
submit = cluster.DaskExecutor.submit
cluster.DaskExecutor.submit = lambda *given: (os.kill({}, signal.{}), submit(*given))[1]
cluster.NO_WORKER_SECONDS, cluster.SILENT_SECONDS = 1, 5
main()
"""
