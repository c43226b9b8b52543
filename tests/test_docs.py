"""The manual's links lead somewhere, its reference is current, and its examples give what it shows."""

import inspect
import re
import runpy

import pytest

import segspark
from corpora import collection
from segspark.cli.arguments import COMMANDS
from tools import ROOT, write_jsonl

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def blocks(page, language):
    return [code for kind, code in FENCED.findall(page.read_text("utf-8")) if kind == language]


def links(page):
    """Each link's file and anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def test_the_changelog_starts_with_this_release():
    assert re.search(r"^## (.*)", prose(ROOT / "CHANGELOG.md"), re.MULTILINE)[1] == segspark.__version__


def test_the_generated_reference_is_current():
    script = runpy.run_path(DOCS / "write_reference.py")
    for page in script["PAGES"]:
        assert script["renewed"](page) == page.read_text("utf-8"), "run python docs/write_reference.py"
    assert set(COMMANDS) <= anchors(DOCS / "reference" / "commands.md")


@pytest.mark.parametrize(
    ("heading", "owner"), [("Functions", segspark), ("Result", segspark.Result), ("Model", segspark.Model)]
)
def test_the_python_reference_has_the_real_parameters(heading, owner):
    section = prose(DOCS / "reference" / "python.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    calls = re.findall(r"`(\w+)\((.*?)\)`", section)
    assert calls
    for name, written in calls:
        # Only the command line gives a destination.
        real = [key for key in inspect.signature(getattr(owner, name)).parameters if key not in ("self", "destination")]
        assert re.findall(r"(?:^|, )\**(\w+)", written) == real, name


def test_the_first_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "articles.jsonl", collection(60, 13))
    code = blocks(DOCS / "reference" / "python.md", "python")[0]
    # In process, even while another test's Spark session is active.
    names = {}
    exec(code.replace("k=13", "k=13, engine='local'").replace('."])', ".\"], engine='local')"), names)
    assert names["model"].labels[0] == "My first topic"


def test_the_worked_example_is_what_its_script_gives():
    result, text = runpy.run_path(DOCS / "examples" / "newsletters.py")["run"]()
    page = (DOCS / "concepts" / "clustering.md").read_text("utf-8")
    shown = re.findall(r"^\| (.*)… \| (\d) \| (.*) \| (0\.\d+) \|$", page, re.MULTILINE)
    passages = result.passages.query("doc_id == '0'").itertuples()
    for (opening, group, label, score), row in zip(shown, passages, strict=True):
        assert text[row.start :].startswith(opening)
        assert (int(group), label) == (row.segment_set, result.model.labels[row.topic])
        assert float(score) == pytest.approx(row.score, abs=0.01)
    harbour, bees = result.memberships.query("doc_id == '0'")["share"]
    assert f"{harbour:.0%} harbour, {bees:.0%} bees" in page
