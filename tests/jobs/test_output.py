"""Output is all or nothing, by exchanging folders or, as on an object store, in place."""

import csv
import os
import subprocess
import sys

import pytest

import segspark
from segspark.store import output
from segspark.store.folders import ArrowFolder
from segspark.store.layout import RUN
from tools import ROOT, TABLES, cluster, command, rows, run_of, tables, write_jsonl


@pytest.fixture(params=["exchange", "two renames", "in place"])
def way(request, monkeypatch):
    if request.param == "two renames":
        monkeypatch.setattr("ctypes.CDLL", lambda name: None)  # a system with no call that swaps folders
    if request.param == "in place":
        monkeypatch.setattr(output, "can_exchange", lambda path: False)
    return request.param


def test_a_result_is_whole_and_leaves_nothing_beside_it(fitted, tmp_path, way):
    out = tmp_path / "out"
    fitted.save(out)
    assert sorted(os.listdir(out)) == sorted([*TABLES, "documents", "rejected", "model", "report.html", "run.json"])
    assert tables(out) == tables(fitted)
    assert rows(out / "rejected") == []
    with pytest.raises(segspark.OutputError, match="--overwrite"):
        fitted.save(out)
    fitted.save(out, overwrite=True)
    assert tables(out) == tables(fitted)
    assert os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "documents/mine.parquet", "model/weights.bin", "run.json"])
def test_a_folder_with_other_files_is_refused(fitted, tmp_path, way, name):
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).write_text("{}")
    with pytest.raises(segspark.OutputError, match="did not write"):
        fitted.save(tmp_path / "out", overwrite=True)
    assert (tmp_path / "out" / name).read_text() == "{}"


def test_a_failed_run_leaves_the_earlier_result(fitted, tmp_path, way):
    fitted.save(tmp_path / "out")
    assert (
        command("cluster", write_jsonl(tmp_path / "a.jsonl", [{"text": "1"}]), "-o", tmp_path / "out", "--overwrite")
        == 2
    )
    assert tables(tmp_path / "out") == tables(fitted)
    assert sorted(os.listdir(tmp_path)) == ["a.jsonl", "out"]


@pytest.mark.parametrize(
    ("how", "states"),
    [
        ("exchange", {"old", "new"}),
        ("two renames", {"old", "missing", "new"}),
        ("in place", {"old", "incomplete", "new"}),
    ],
)
def test_a_run_killed_at_any_step_never_leaves_a_mix_or_blocks_the_next(tmp_path, how, states):
    done = subprocess.run(
        [sys.executable, "-m", "tests.jobs.killed_runs", tmp_path / "out", how],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.split()) == states


def test_a_torn_result_in_place_needs_no_overwrite(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "can_exchange", lambda path: False)
    write = ArrowFolder.write
    with monkeypatch.context() as failing:
        failing.setattr(
            ArrowFolder, "write", lambda self, name, data: 1 / 0 if name == RUN else write(self, name, data)
        )
        with pytest.raises(ZeroDivisionError):
            fitted.save(tmp_path / "out")
    assert not (tmp_path / "out" / "run.json").exists()
    fitted.save(tmp_path / "out")
    assert tables(tmp_path / "out") == tables(fitted)


def test_a_second_run_into_a_local_folder_is_refused(fitted, tmp_path):
    with (
        output.open_output(ArrowFolder(str(tmp_path / "out")), False),
        pytest.raises(segspark.OutputError, match="another run"),
    ):
        fitted.save(tmp_path / "out")


def test_in_place_the_newer_run_wins(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "can_exchange", lambda path: False)
    with output.open_output(ArrowFolder(str(tmp_path / "out")), False) as older:
        fitted.save(tmp_path / "out")
        older.staging.write("topics/part-0.parquet", b"older")
        with pytest.raises(segspark.OutputError, match="took over"):
            older.commit(b"{}")
    assert tables(tmp_path / "out") == tables(fitted)
    assert not [name for name in ArrowFolder(str(tmp_path / "out")).names() if name.startswith("_")]


def test_a_batch_is_added_or_replaced(fitted, records, tmp_path, way):
    out = tmp_path / "out"
    for batch, part in [
        ("2026-01-01", records[:5]),
        ("7", records[5:9]),
        ("2026-01-01", records[:2]),
        ("7", records[5:9]),
    ]:
        fitted.model.assign(part, engine="local").save(out, batch=batch)
    expected = [(record["id"], "2026-01-01") for record in records[:2]] + [
        (record["id"], "7") for record in records[5:9]
    ]
    assert [(row["doc_id"], row["batch"]) for row in rows(out / "documents")] == expected
    assert len(rows(out / "memberships")) == 12
    assert run_of(out)["batch"] == "7"
    assert len(os.listdir(out / "runs")) == 2
    assert command("report", out) == 0


def test_a_batch_does_not_replace_a_fit(fitted, records, tmp_path):
    fitted.save(tmp_path / "out")
    tagged = fitted.model.assign(records[:2], engine="local")
    with pytest.raises(segspark.OutputError, match="already holds"):
        tagged.save(tmp_path / "out", batch="a")
    with pytest.raises(segspark.SettingsError, match="batch id"):
        tagged.save(tmp_path / "tags", batch="../a")


def test_tables_are_exported_for_spreadsheets(records, tmp_path):
    result = cluster([record | {"title": "=1+1"} for record in records], 4)
    result.save(tmp_path / "out", export="csv")
    with open(tmp_path / "out" / "csv" / "documents.csv", encoding="utf-8-sig", newline="") as file:
        exported = list(csv.DictReader(file))
    assert [(row["text"], row["title"]) for row in exported] == [(record["text"], "'=1+1") for record in records]
    result.save(tmp_path / "out", export="jsonl", overwrite=True)
    assert len((tmp_path / "out" / "jsonl" / "topics.jsonl").read_text().splitlines()) == 4
    assert not (tmp_path / "out" / "csv").exists()
