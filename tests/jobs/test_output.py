"""Output is all or nothing, by exchanging folders or, as on an object store, in place."""

import csv
import gzip
import os
import re
import shutil
import subprocess
import sys

import pytest

import segspark
from segspark.files import layout
from segspark.files.folders import ArrowFolder
from segspark.files.layout import RUN
from segspark.store import locks, output
from tools import ROOT, TABLES, cluster, command, rows, run_of, tables, write_jsonl


@pytest.fixture
def object_store(monkeypatch):
    """Folders with no lock and no exchange."""
    for module in (output, locks):
        monkeypatch.setattr(module, "can_lock", lambda path: False)


@pytest.fixture(params=["exchange", "no exchange", "store"])
def way(request, monkeypatch):
    if request.param == "no exchange":
        monkeypatch.setattr("ctypes.CDLL", lambda *_, **__: None)  # a system with no call that swaps folders
    if request.param == "store":
        request.getfixturevalue("object_store")
    return request.param


@pytest.fixture(scope="module")
def unrelated(records):
    return cluster(records, 3)


def test_a_result_is_whole_and_leaves_nothing_beside_it(fitted, tmp_path, way):
    out = tmp_path / "out"
    fitted.save(out)
    assert sorted(os.listdir(out)) == sorted(
        [*TABLES, "shares", "documents", "rejected", "model", "report.html", "run.json"]
    )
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
    files = set(tmp_path.glob("out/**/*"))
    assert (
        command("cluster", write_jsonl(tmp_path / "a.jsonl", [{"text": "1"}]), "-o", tmp_path / "out", "--overwrite")
        == 2
    )
    assert tables(tmp_path / "out") == tables(fitted)
    assert set(tmp_path.glob("out/**/*")) == files
    assert sorted(os.listdir(tmp_path)) == ["a.jsonl", "out"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "job", "states"),
    [
        ("exchange", "fit", "old/old new/new"),
        ("no exchange", "fit", "old/old incomplete/old incomplete/new new/new"),
        ("store", "fit", "old/old incomplete/old incomplete/new new/new"),
        ("store", "batch", "old/none incomplete/none new/none"),
        ("store", "model", "old/old old/new"),
    ],
)
def test_a_run_killed_at_any_step_leaves_a_model_and_blocks_no_rerun(fitted, unrelated, tmp_path, how, job, states):
    """Each state is that of the tables and that of the model."""
    fitted.model.save(tmp_path / "old")
    unrelated.model.save(tmp_path / "new")
    arguments = tmp_path / "alone" / "out", how, job, tmp_path / "old", tmp_path / "new"
    done = subprocess.run(
        [sys.executable, "-m", "tests.jobs.killed_runs", *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.split()) == set(states.split())


def save_torn(result, out, monkeypatch, **options):
    """As far as the first record."""
    write = ArrowFolder.write
    with monkeypatch.context() as failing, pytest.raises(ZeroDivisionError):
        ends = (RUN, f"{layout.batch_prefix(options.get('batch'))}json")
        failing.setattr(ArrowFolder, "write", lambda *a: 1 / 0 if a[1].removeprefix("runs/") in ends else write(*a))
        result.save(out, **options)


def test_a_torn_result_in_place_needs_no_overwrite(fitted, tmp_path, monkeypatch, object_store):
    save_torn(fitted, tmp_path / "out", monkeypatch)
    assert not (tmp_path / "out" / "run.json").exists()
    fitted.save(tmp_path / "out")
    assert tables(tmp_path / "out") == tables(fitted)


def test_only_a_torn_batch_is_cleared_away(fitted, records, tmp_path, monkeypatch, object_store):
    out, tagged = tmp_path / "out", fitted.model.assign(records[:1], engine="local")
    tagged.save(out, batch="finished")
    shutil.rmtree(out / "runs")
    save_torn(tagged, out, monkeypatch, batch="torn")
    with pytest.raises(segspark.OutputError, match="--overwrite"):
        tagged.save(out)
    tagged.save(out, batch="next")
    assert [row["batch"] for row in rows(out / "documents")] == ["finished", "next"]


def test_assign_never_replaces_the_model_that_it_reads(fitted, corpus, tmp_path):
    fitted.save(tmp_path / "fit")
    assert command("assign", corpus, "--model", tmp_path / "fit/model", "-o", tmp_path / "fit", "--overwrite") == 2
    with pytest.raises(segspark.OutputError, match="holds the model"):
        fitted.model.assign(corpus, engine="local").save(tmp_path / "fit", overwrite=True)
    assert segspark.load(tmp_path / "fit").labels == fitted.model.labels


def test_name_and_report_give_way_to_a_run(fitted, tmp_path, way, capsys):
    fitted.save(out := tmp_path / "out")
    changes = ["name", out / "model", "0=Mine"], ["name", out, "0=Mine"], ["report", out]
    with output.open_output(ArrowFolder(str(out)), True):
        assert [command(*change) for change in changes] == [75, 75, 75]
        assert capsys.readouterr().err.count("another run is writing") == 3
        with pytest.raises(segspark.OutputError, match="another run"):
            fitted.model.save(out / "model", overwrite=True)
        assert command("name", out) == 0
    assert [command(*change) for change in changes] == [0, 0, 0]


def test_a_full_disk_is_one_line(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(ArrowFolder, "writing", lambda *_: open("/dev/full", "wb", buffering=0))  # noqa: SIM115
    assert command("cluster", corpus, "-k", 4, "-o", tmp_path / "out", "-q") == 75
    assert re.fullmatch(
        r"segspark: error: cannot write '.*/out': No space left on device; .*\n", capsys.readouterr().err
    )
    assert os.listdir(tmp_path) == []


def test_a_closed_pipe_is_one_line(fitted, tmp_path):
    fitted.model.save(tmp_path / "model")
    source, sink = os.pipe()
    os.close(source)
    listing = [sys.executable, "-m", "segspark", "name", tmp_path / "model"]
    done = subprocess.run(listing, cwd=ROOT, stdout=sink, stderr=subprocess.PIPE, text=True)
    os.close(sink)
    assert (done.returncode, done.stderr.count("\n"), "Broken pipe" in done.stderr) == (2, 1, True)


def test_a_second_run_into_a_local_folder_is_refused(fitted, tmp_path):
    with (
        output.open_output(ArrowFolder(str(tmp_path / "out")), False),
        pytest.raises(segspark.OutputError, match="another run"),
    ):
        fitted.save(tmp_path / "out")


def test_in_place_the_newer_run_wins(fitted, tmp_path, object_store):
    with output.open_output(ArrowFolder(str(tmp_path / "out")), False) as older:
        fitted.save(tmp_path / "out")
        older.staging.write("topics/part-0.parquet", b"older")
        with pytest.raises(segspark.OutputError, match="took over"):
            older.commit(b"{}", {})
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


def test_damaged_input_does_not_replace_a_good_batch(fitted, corpus, records, tmp_path, capsys):
    fitted.model.save(tmp_path / "model")
    night, packed = tmp_path / "night.jsonl.gz", gzip.compress(corpus.read_bytes())
    job = "assign", night, "--model", tmp_path / "model", "-o", tmp_path / "out", "--batch"
    night.write_bytes(packed)
    assert command(*job, "a") == 0
    night.write_bytes(packed + packed[:99])
    assert command(*job, "b", "--max-rejected", 0.5) == 2
    night.write_bytes(packed[:-99])
    write_jsonl(tmp_path / "more.jsonl", [{"text": "More."}])
    assert command(*job, "a", tmp_path / "more.jsonl", "--max-rejected", 1) == 2
    assert "batch a keeps its 60 documents" in capsys.readouterr().err
    assert len(rows(tmp_path / "out" / "documents")) == len(records)


def test_a_batch_of_an_unrelated_model_draws_a_warning(fitted, unrelated, records, tmp_path):
    cluster(records[:50], previous=fitted.model).model.name_topics({0: "Mine"}).save(tmp_path / "refit")
    runs = []
    for batch, model in enumerate([fitted.model, segspark.load(tmp_path / "refit"), unrelated.model]):
        model.assign(records, engine="local").save(tmp_path / "out", batch=str(batch))
        runs.append(run_of(tmp_path / "out"))
    assert len({run["model"]["checksum"] for run in runs}) == 3
    assert runs[0]["model"] == fitted.run["model"]
    assert ["unrelated model tagged 2 of" in str(run["warnings"]) for run in runs] == [False, False, True]
    assert "unrelated" not in str(runs[1]["warnings"])


def test_batches_with_other_columns_read_as_one_table(fitted, records, tmp_path, way):
    out, record = tmp_path / "out", records[0] | {"author": "Ann", "court": "High"}
    for batch, keep in {"2": (), "3": "author", "1": "court", "4": ()}.items():
        fitted.model.assign([record], engine="local", keep=keep).save(out, batch=batch)
    assert "only some batches of documents have author, court" in run_of(out)["warnings"][-1]
    found = sorted((row["batch"], row["author"], row["court"]) for row in rows(out / "documents"))
    assert found == [("1", None, "High"), ("2", None, None), ("3", "Ann", None), ("4", None, None)]


def test_a_model_fitted_with_counts_tags_and_refits_without_them(records, tmp_path):
    counted = cluster(records, 4, sets_col="labels")
    assert tables(counted.model.assign(iter(records), engine="local"), TABLES[:2]) == tables(counted, TABLES[:2])
    plain = [{"text": record["text"]} for record in records]
    for given in (plain, write_jsonl(tmp_path / "plain.jsonl", plain)):
        assert counted.model.assign(given, engine="local").memberships["doc_id"].nunique() == len(records)
    assert cluster(plain, previous=counted.model).model.settings["sets_col"] is None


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
