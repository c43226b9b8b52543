"""The commands of the tutorial run, and print what it shows."""

import os
import re
import subprocess
import sys

import pytest
from openpyxl import load_workbook

from tools import ROOT

# Builds for other processors round otherwise, which can move a share, and the count of documents after it, a little.
NUMBERS = re.compile(r"[\d.]+%(?: +\d+\b)?|\b0\.\d+")


def words(text):
    return " ".join(NUMBERS.sub("#", text).split())


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) > 10
    plain = {name: value for name, value in os.environ.items() if "SPARK" not in name} | {"PYTHONPATH": str(ROOT)}
    printed = ""
    for kind, block in blocks:
        if kind == "sh":
            script = f'python() {{ "{sys.executable}" "$@"; }}; segspark() {{ python -m segspark "$@"; }}\n{block}'
            done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=plain, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            printed = words(done.stdout)
        else:
            assert [line for line in block.splitlines() if words(line) not in printed] == [], printed
    assert next(load_workbook(tmp_path / "parties.xlsx")["groups"].values)[:3] == ("party", "decade", "topic")
