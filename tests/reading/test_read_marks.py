"""Headings and cues: from the files that have them, and back from the tables that hold them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import segspark
from reading_tools import Outcome, from_bytes, from_paths, jsonl, outline, write
from segspark.blocks.documents import MARKS, marks_of
from segspark.read.objects import read_objects
from segspark.settings.reading import Reading
from tools import command, rows

MANUAL = "# Pumps 😀\n\nA pump moves water.\n\nSeals\n-----\nA seal keeps it in.\n\n```\n# no heading\n```\n"
OUTLINE = [("Pumps 😀", 1), ("Seals", 2)]


def test_markdown_keeps_its_headings():
    assert outline(from_bytes("a.md", MANUAL).documents[0]) == OUTLINE
    assert from_bytes("a.md", "No heading.")["headings"] == [None]


@pytest.mark.parametrize("route", ["documents", "csv/documents.csv", "jsonl/documents.jsonl", "pandas", "arrow"])
def test_marks_are_read_back(route, tmp_path):
    cues = [{"start": 0, "seconds": 0.0}, {"start": 8, "seconds": 61.25}]
    talk = "1\n00:00:00,000 --> 00:00:01,000\n- Hello\n\n2\n00:01:01,250 --> 00:01:02,000\nthere.\n"
    write(tmp_path, {"in/a.md": MANUAL, "in/b.srt": talk, "in/c.txt": "Plain."})
    export = ["--export", route.partition("/")[0]] if "/" in route else []
    assert command("segment", tmp_path / "in", "-o", tmp_path / "out", *export) == 0
    if route in ("pandas", "arrow"):
        table = pq.read_table(tmp_path / "out" / "documents")
        again = Outcome.of(read_objects(table.to_pandas() if route == "pandas" else table, Reading()))
    else:
        again = from_paths(tmp_path / "out" / route)
    found = sorted(again.documents, key=lambda row: row["text"])
    assert found[0]["text"] == "- Hello\nthere."  # without the mark that keeps a spreadsheet from running it
    assert [(outline(row), row["cues"]) for row in found] == [([], cues), ([], None), (OUTLINE, None)]


@pytest.mark.parametrize("value", ["Intro; Methods", "[1, 2", ["Intro"], 7, [{"start": 0}], {"start": 0}, None])
def test_a_column_that_only_shares_the_name_is_ignored(value):
    data = jsonl([{"text": "Some text.", "headings": value, "cues": value}])
    found = from_bytes("a.jsonl", data)
    assert (found["headings"], found["cues"], found.rejected) == ([None], [None], [])


@pytest.mark.parametrize("name", ["headings", "Cues", "source"])
def test_a_column_cannot_be_kept_under_a_name_of_the_documents_table(name):
    with pytest.raises(segspark.InputError, match=f"cannot keep '{name}'.*rename it in the input"):
        from_bytes("a.jsonl", jsonl([{"text": "Some text.", name: "mine"}]), keep=(name,))


@pytest.mark.parametrize("spans", [[(0, 11)], [(0, 4), (2, 6)], [(3, 3)]])
def test_marks_that_do_not_fit_their_text_are_left_out_with_a_warning(spans):
    headings = [{"start": start, "end": end, "level": 1} for start, end in spans]
    found = from_bytes("a.jsonl", jsonl([{"text": "Some text.", "headings": headings}]))
    assert (found["headings"], found.lost) == ([None], ["misplaced headings or cues"])


def test_marks_are_null_where_a_table_has_none():
    for table in (pa.table({"text": ["a"]}), pa.table({"text": ["a"], "cues": ["mine"]})):
        assert marks_of(table, "cues").equals(pa.chunked_array([[None]], MARKS["cues"]))


def test_a_batch_with_marks_joins_one_without(fitted, records, tmp_path, caplog):
    out = tmp_path / "out"
    fitted.model.assign(records[:1], engine="local").save(out, batch="1")
    for part in (out / "documents").iterdir():
        pq.write_table(pq.ParquetFile(part).read().drop_columns(list(MARKS)), part)
    manual = write(tmp_path, {"a.md": MANUAL}) / "a.md"
    fitted.model.assign(manual, engine="local").save(out, batch="2")
    assert sorted(map(outline, rows(out / "documents"))) == [[], OUTLINE]
    assert "only some batches" not in caplog.text
