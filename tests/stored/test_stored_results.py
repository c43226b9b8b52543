"""What a release wrote keeps opening, and its models keep giving the same rows."""

import json
import lzma
import platform
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import segspark
from tools import command, run_of

STORED = Path(__file__).parent
FITS = sorted(model.parent for model in STORED.glob("format-*/*/model"))
ASSIGNED = sorted(STORED.glob("format-*/assigned/*/*"))
SEGMENTED = sorted(STORED.glob("format-*/segmented/*"))
# The rows were written on x86-64, and must be the same there to the last bit. Builds for other processors fuse
# multiplying and adding in sparse products, which can move a unit vector by one step of its grid, 2**-11.
TOLERANCE = 0 if platform.machine().lower() in ("x86_64", "amd64") else 1e-3


def name_of(out):
    return out.relative_to(STORED).as_posix()


def release_of(out):
    return STORED / out.relative_to(STORED).parts[0]


def documents_of(out):
    """A fit holds its own documents; the other results name a file of probes."""
    if out in FITS:
        return pq.read_table(out / "documents").to_pandas().rename(columns={"doc_id": "id", "time": "year"})
    with lzma.open(release_of(out) / "probes" / run_of(out)["inputs"][0]) as lines:
        return [json.loads(line) for line in lines]


def assert_same_rows(frame, folder):
    """In the stored columns, since later releases may add others. They may also find better titles."""
    stored = pq.read_table(folder)
    stored = stored.select([name for name in stored.column_names if name != "title"])
    found = pa.Table.from_pandas(frame[stored.column_names], stored.schema)
    order = [(name, "ascending") for name in stored.column_names]
    found, stored = found.sort_by(order), stored.sort_by(order)
    for field in stored.schema:
        if pa.types.is_floating(field.type):
            np.testing.assert_allclose(found[field.name], stored[field.name], rtol=0, atol=TOLERANCE)
        else:
            assert found[field.name].equals(stored[field.name]), f"{folder.name} differ in {field.name}"


@pytest.mark.parametrize("out", FITS + ASSIGNED, ids=name_of)
def test_a_stored_model_gives_the_stored_rows(out):
    fit, setting = (out, "time_col") if out in FITS else (release_of(out) / out.parent.name, "sentences")
    settings = {setting: run_of(out)["settings"][setting]}
    result = segspark.load(fit / "model").assign(documents_of(out), engine="local", **settings)
    assert_same_rows(result.passages, out / "passages")
    assert_same_rows(result.memberships, out / "memberships")


@pytest.mark.slow
@pytest.mark.parametrize("out", SEGMENTED, ids=name_of)
def test_a_segmenter_gives_the_stored_segments(out):
    names = ("method", "segments", "segments_col", "min_words", "max_words", "lsa_scope", "rank", "stopping")
    settings = {name: value for name, value in run_of(out)["settings"].items() if name in names}
    if release_of(out).name == "format-1" and settings["method"] == "auto" and settings["segments"]:
        settings["method"] = "bayesian"  # given a count, later defaults lean to even sizes
    settings["segmenter"] = settings.pop("method")
    assert_same_rows(segspark.segment(documents_of(out), engine="local", **settings).segments, out / "segments")


@pytest.mark.slow
@pytest.mark.parametrize("out", FITS, ids=name_of)
def test_a_stored_result_can_be_reported_and_scored(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    assert command("report", copy) == command("evaluate", copy) == 0
    assert (copy / "report.html").exists()


@pytest.mark.parametrize("name", ["default", "paper", "sets-col", "shared-topics"])
def test_a_result_of_the_first_release_can_be_asked_and_edited(name, tmp_path):
    out = STORED / "format-1" / name
    opened = segspark.open(out, engine="local")
    assert_same_rows(opened.memberships, out / "memberships")
    first, second, *others = opened.model.labels
    assert set(opened.find(first, limit=1000)["doc_id"]) == set(opened.memberships.query(f"topic == {first}")["doc_id"])
    best = opened.find(second)["text"][0]
    assert opened.find(like=best)["text"][0] == best
    assert len(opened.shares()) == len(opened.documents)
    opened.edit(merge=[[first, second]]).save(tmp_path / "new", export="xlsx")
    merged = segspark.open(tmp_path / "new", engine="local")
    assert list(merged.model.labels) == [first, *others]
    assert_same_rows(merged.passages.assign(topic=opened.passages["topic"].array), out / "passages")


def test_what_the_first_release_assigned_can_be_asked_without_its_model(tmp_path):
    # The stored results of assign are without their documents, so a fit stands in.
    out = shutil.copytree(STORED / "format-1" / "subjects", tmp_path / "out", ignore=shutil.ignore_patterns("model"))
    (out / "run.json").write_text(json.dumps(run_of(out) | {"command": "assign"}))
    opened = segspark.open(out, engine="local")
    topic = opened.passages["topic"].mode()[0]
    assert opened.find(topic)["score"][0] == opened.passages[opened.passages["topic"] == topic]["score"].max()
    assert len(opened.by("source"))
    with pytest.raises(segspark.SettingsError, match="--model"):
        opened.shares()
    with_model = segspark.open(out, STORED / "format-1" / "subjects" / "model", engine="local")
    assert len(with_model.shares()) == len(opened.documents)


def test_there_is_a_stored_model_of_each_format(fitted, tmp_path):
    def format_of(out):
        return json.loads((out / "model" / "model.json").read_text("utf-8"))["format"]

    fitted.model.save(tmp_path / "model")
    assert set(map(format_of, FITS)) == set(range(1, format_of(tmp_path) + 1))
