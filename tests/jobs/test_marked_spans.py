"""`evaluate` against marked spans, and the workbook's rows where guided topics overlap."""

import json

import numpy as np
import pytest

import segspark
from corpora import collection, topic_words
from tools import cluster, command, rows, write_jsonl

RECORDS = collection(40, 4, paragraphs=4)
CLASSES = ["First", "Both"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    topics = {"First": topic_words(0)[:3], "Both": [*topic_words(0)[:2], *topic_words(1)[:2]]}
    out = tmp_path_factory.mktemp("spans") / "out"
    fitted = cluster(RECORDS, 4, topics=topics)
    fitted.save(out)
    return out, rows(fitted.passages)


@pytest.fixture(scope="module")
def truth():
    """The paragraphs on the subjects, a little shifted, and some twice."""
    marked = []
    for record in RECORDS:
        spans, start = [], 0
        for part, text in zip(record["parts"], record["text"].split("\n\n"), strict=True):
            labels = {0: CLASSES, 1: CLASSES[1:]}.get(part, [])
            spans += [{"start": start + shift, "end": start + len(text) - 9, "labels": labels} for shift in (20, 40)]
            start += len(text) + 2
        marked.append({"id": record["id"], "spans": spans})
    return marked


def characters(spans_of):
    masks = [np.zeros(len(record["text"]), bool) for record in RECORDS]
    for record, mask in zip(RECORDS, masks, strict=True):
        for span in spans_of(record["id"]):
            mask[span["start"] : span["end"]] = True
    return np.concatenate(masks)


def test_each_topic_is_scored_over_characters(result, truth):
    out, passages = result
    scores, spans = segspark.evaluate(out, iter(truth)), {row["id"]: row["spans"] for row in truth}
    assert "mcc" not in scores
    for topic, name in enumerate(CLASSES):
        true = characters(lambda doc, name=name: [span for span in spans[doc] if name in span["labels"]])
        found = characters(lambda doc, t=topic: [row for row in passages if (row["doc_id"], row["topic"]) == (doc, t)])
        expected = {
            "mcc": np.corrcoef(true, found)[0, 1],
            "precision": true[found].mean(),
            "recall": found[true].mean(),
        }
        named = scores["passages"]["named"]["topics"][name]
        assert {key: named[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert scores["passages"]["characters"] == len(true)
    assert scores["passages"]["mcc"] >= scores["passages"]["named"]["mcc"] > 0.3


def test_labels_and_spans_are_scored_together_and_unmarked_documents_are_counted(result, truth, tmp_path, capsys):
    records = [{"id": row["id"], "marks": row["spans"], "labels": ["First"] * (i % 2)} for i, row in enumerate(truth)]
    records[0]["marks"], records[1]["marks"] = None, []
    path = write_jsonl(tmp_path / "truth.jsonl", records)
    assert "passages" not in segspark.evaluate(result[0], path)
    assert command("evaluate", result[0], "--truth", path, "--spans-col", "marks") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["documents"] == 40
    assert scores["passages"]["characters"] == sum(len(record["text"]) for record in RECORDS[1:])
    assert scores["passages"]["not_scored"] == {"only_in_result": {"documents": 1, "such_as": [RECORDS[0]["id"]]}}


@pytest.mark.parametrize(
    ("spans", "error"),
    [
        ("3", "is no list of spans"),
        ([{"start": 0, "end": 5}], "is no list of spans"),
        ([{"start": 5, "end": 10**6, "labels": ["A"]}], "from 5 to 1000000, but the text has"),
        ([{"start": 5, "end": 2, "labels": ["A"]}], "from 5 to 2"),
        ([], "no document of the truth has a label in 'spans'"),
    ],
)
def test_bad_spans_are_refused_and_can_be_left_aside(result, spans, error):
    truth = [{"id": RECORDS[0]["id"], "spans": spans, "labels": ["A"]}]
    with pytest.raises(segspark.InputError, match=error):
        segspark.evaluate(result[0], truth)
    assert segspark.evaluate(result[0], truth, spans_col="")["documents"] == 1


def test_the_workbook_has_each_overlapping_row_with_its_text(result, tmp_path):
    segspark.open(result[0]).save(tmp_path / "out", export="xlsx")
    sheet = pytest.importorskip("openpyxl").load_workbook(next((tmp_path / "out").rglob("*.xlsx")))["passages"]
    header, *cells = sheet.values
    written, text = [dict(zip(header, row, strict=True)) for row in cells], {r["id"]: r["text"] for r in RECORDS}
    first, both = ({(row["doc_id"], row["start"]) for row in written if row["label"] == name} for name in CLASSES)
    assert first & both and len(written) == len(result[1])
    assert all(row["text"] == text[row["doc_id"]][row["start"] : row["end"]] for row in written)
