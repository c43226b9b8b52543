"""The package's names, and the pages that are made from its code."""

import ast
import difflib
import re
import runpy
from itertools import combinations

from tools import ROOT

FILES = [path for path in (ROOT / "segspark").rglob("*.py") if not path.stem.startswith("__")]


def confusable(names):
    def differences(a, b):
        return sum(
            max(j - i, y - x) for tag, i, j, x, y in difflib.SequenceMatcher(None, a, b).get_opcodes() if tag != "equal"
        )

    return [(a, b) for a, b in combinations(sorted(names), 2) if abs(len(a) - len(b)) < 2 and differences(a, b) < 2]


def test_no_two_modules_have_nearly_the_same_name():
    assert confusable(path.stem for path in FILES) == []


def test_no_two_types_have_nearly_the_same_name():
    statements = [node for path in FILES for node in ast.parse(path.read_text("utf-8")).body]
    classes = [node.name for node in statements if isinstance(node, ast.ClassDef)]
    assigned = [node.targets[0] for node in statements if isinstance(node, ast.Assign)]
    aliases = [
        name.id for name in assigned if isinstance(name, ast.Name) and name.id[0].isupper() and name.id[1:2].islower()
    ]
    assert confusable(name.lstrip("_") for name in classes + aliases) == []


def test_the_worked_example_is_what_its_script_gives():
    result, text = runpy.run_path(ROOT / "docs" / "examples" / "newsletters.py")["run"]()
    page = (ROOT / "docs" / "method.md").read_text("utf-8")
    shown = re.findall(r"^\| (.*)… \| (\d) \| (.*) \| (0\.\d+) \|$", page, re.MULTILINE)
    for (opening, group, label, score), row in zip(
        shown, result.passages.query("doc_id == '0'").itertuples(), strict=True
    ):
        assert text[row.start :].startswith(opening)
        assert (int(group), label, float(score)) == (
            row.segment_set,
            result.model.labels[row.topic],
            round(row.score, 2),
        )
    harbour, bees = result.memberships.query("doc_id == '0'")["share"]
    assert f"{harbour:.0%} harbour, {bees:.0%} bees" in page


def test_the_settings_page_is_as_the_settings_give_it():
    page = runpy.run_path(ROOT / "docs" / "write_settings.py")["page"]
    assert page() == (ROOT / "docs" / "settings.md").read_text("utf-8"), "run python docs/write_settings.py"
