from pathlib import Path

import pytest

from unbraid.cli.options import expected_files
from unbraid.simulate.gwas_panel import write_panel

STORED = Path(__file__).parents[1] / "stored" / "format-1"
COMMANDS = {
    "pcor": "pcor absent",
    "associate": "associate absent",
    "deconvolve": "deconvolve absent",
    "score": "score absent --truth absent",
    "h2": "h2 absent --ld absent",
    "rg": "rg absent absent --ld absent",
    "partition": "partition absent --ld absent",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_clash_with_a_users_file_is_refused_before_any_input_is_read(cli, tmp_path, name):
    tables = {path.name for path in (STORED / name).glob("*.tsv")}
    assert set(expected_files(name, report=False)) == tables
    for file in (*tables, "report.html", *(["nodes.tsv"] if "edges.tsv" in tables else [])):
        (tmp_path / file).write_text("mine")
        refusal = cli(*COMMANDS[name].split(), "--out", tmp_path, "--force").refusal()
        assert f"{file}: is not from an earlier result" in refusal
        (tmp_path / file).unlink()


def test_a_file_that_will_not_be_written_is_no_clash(cli, tmp_path):
    (tmp_path / "nodes.tsv").write_text("mine")
    network = STORED / "associate"
    assert cli("deconvolve", network, "--out", tmp_path, "--no-report").status == 0
    assert (tmp_path / "nodes.tsv").read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        *(*COMMANDS.values(), "demo", "simulate hub", "munge absent", "ldscore panel"),
        *("compat ldsc --h2 absent", "compat munge_sumstats --sumstats absent"),
    ],
)
def test_an_empty_out_is_refused(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write_panel(tmp_path / "panel", 10, 50)
    assert "--out (out=) is empty" in cli(*command.split(), "--out", "").refusal()
    assert {path.stem for path in tmp_path.iterdir()} == {"panel"}
