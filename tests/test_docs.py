"""Run every `bash` and `python` block of the manual, page by page, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = sorted(page for page in DOCS.rglob("*.md") if BLOCK.search(page.read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(DOCS)))
def test_the_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    blocks = BLOCK.findall(page.read_text())
    commands = [["bash", "-euo", "pipefail", "-c", code] for kind, code in blocks if kind == "bash"]
    # The Python blocks of a page share their variables, and may use what its commands wrote.
    if python := "".join(code for kind, code in blocks if kind == "python"):
        commands.append([sys.executable, "-c", python])
    for command in commands:
        process = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert process.returncode == 0, f"{command[-1]}\n{process.stderr}"
