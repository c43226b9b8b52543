"""What holds for any input: exact offsets, nothing lost, one answer, and an explanation in place of a traceback."""

from random import Random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import segspark
from corpora import collection
from segspark.clustering import points
from segspark.space import vectors as space
from segspark.text.language import stop_words
from segspark.text.words import words
from tools import cluster, rows, tables, write_jsonl

METHODS = [{}, {"preset": "paper", "algorithm": "fsk-means", "weighting": "stf-isf"}, {"sentences": "lines"}]
PIECES = [
    "river bank water ",
    "Tax money bank. ",
    "é😀中文 ",
    "\n\n",
    "\r\n",
    "\u2029",
    "  ",
    "the of ",
    "12 ",
    "fish " * 90,
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=6)


@pytest.mark.parametrize(("partitions", "method"), list(zip((7, 2, 4), METHODS, strict=True)))
def test_any_partitioning_and_order_give_the_same_tables(monkeypatch, records, partitions, method):
    # Samples that leave rows out, as they do on a large collection.
    monkeypatch.setattr(space, "_LSA_VALUES", 4000)
    monkeypatch.setattr(points, "SAMPLE_VALUES", 3000)
    monkeypatch.setattr(points, "SAMPLE_ROWS", 60)
    shuffled = Random(partitions).sample(records, len(records))
    assert tables(cluster(shuffled, 6, partitions=partitions, **method)) == tables(cluster(records, 6, **method))


@pytest.mark.slow
@settings(deadline=None, max_examples=120)
@given(TEXTS, st.sampled_from([*METHODS, {"unit": "document"}, {"segmenter": "cwm"}]), st.sampled_from([1, 3, "auto"]))
def test_odd_collections_give_a_whole_result_or_one_line(texts, method, k):
    try:
        result = cluster(texts, k, partitions=2, **method)
    except segspark.InputError as error:
        # Only a collection without two documents that differ in a word may be refused.
        assert len({frozenset(words(text)) - stop_words("en") for text in texts} - {frozenset()}) < 2
        assert "\n" not in str(error)
        return
    assert len(result.documents) + len(result.rejected) == len(texts)
    spans = result.passages.drop_duplicates(["doc_id", "start"]).sort_values("start")
    for document in result.documents.itertuples():
        own = spans[spans["doc_id"] == document.doc_id]
        passages = [document.text[start:end] for start, end in zip(own["start"], own["end"], strict=True)]
        assert "".join("".join(passages).split()) == "".join(document.text.split())
    assert tables(result.model.assign(texts, engine="local"), ["passages"]) == tables(result, ["passages"])


@pytest.mark.slow
@settings(deadline=None, max_examples=60)
@given(
    TEXTS, st.sampled_from([*METHODS, {"unit": "document"}, {"max_words": 20}]), st.sampled_from([2, 3]), st.booleans()
)
def test_odd_collections_can_be_guided_and_reviewed_and_keep_all_their_text(texts, method, k, documents):
    texts = [*texts, "River fish swim. The bank lends money."]
    try:
        result = cluster(texts, k, topics={"River": ["fish", "bank water"], "Absent": {"words": ["C++"]}}, **method)
    except segspark.InputError as error:
        assert "\n" not in str(error)
        return
    taught = result.teach(lambda row: "Tax" in row.text, limit=3, documents=documents)
    taught = taught.edit(verdicts=taught.review(limit=3, check=True, documents=documents).assign(verdict="no"))
    for each in (result, taught):
        for document in each.documents.itertuples():
            own = each.passages[each.passages["doc_id"] == document.doc_id]
            covered = {at for row in own.itertuples() for at in range(row.start, row.end)}
            assert all(at in covered or letter.isspace() for at, letter in enumerate(document.text))
        assert tables(each.model.assign(texts, engine="local"), ["passages"]) == tables(each, ["passages"])


def test_the_seed_matters(records):
    assert tables(cluster(records, 9, seed=1)) != tables(cluster(records, 9, seed=2))


def test_inputs_of_every_kind_agree(fitted, records, corpus):
    assert tables(cluster(corpus, 4)) == tables(cluster([corpus], 4)) == tables(fitted)
    assert tables(cluster(pd.DataFrame(records), 4)) == tables(fitted)
    assert cluster([record["text"] for record in records], 4).documents["doc_id"].tolist() == list(map(str, range(60)))


def test_two_documents(records):
    assert len(cluster(records[:2], 2).topics) == 2


def test_identical_documents(records):
    text = records[0]["text"].split("\n\n")[0]
    warning = cluster([text] * 51, 5).warnings[0]
    assert warning == "asked for 5 topics, but the segment-sets differ enough for only 1; lower -k"
    with pytest.raises(segspark.InputError, match="all use the same words"):
        cluster([text] * 51, 5, preset="paper")


def test_a_document_without_a_usable_word_stays_and_is_counted(records):
    result = cluster([*records, {"id": "numbers", "text": "1 2 3 and the"}], 4)
    assert "numbers" in set(result.documents["doc_id"]) - set(result.memberships["doc_id"])
    assert result.run["counts"]["documents_without_topic"] == 1
    assert result.warnings[0].endswith("have no topic: 1")
    with pytest.raises(segspark.InputError, match="no document has a usable word"):
        cluster(["1 2 3", "4 5"])


def test_a_later_record_with_the_same_id_is_rejected(records, fitted, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [*records, records[5] | {"id": records[0]["id"]}, {"id": "empty"}])
    result = cluster(path, 4, partitions=3)
    assert [(row["line"], row["reason"].partition(":")[0]) for row in rows(result.rejected)] == [
        (61, "duplicate id"),
        (62, "missing column"),
    ]
    assert [result.run["counts"][name] for name in ("records", "documents", "rejected")] == [62, 60, 2]
    assert tables(result) == tables(fitted)
    with pytest.raises(segspark.InputError, match="more than once"):
        cluster([*records, records[0]], 4, strict=True)


def test_a_bad_number_of_sets_rejects_its_record(records):
    counted = [record | {"h": "many" if n == 3 else 2} for n, record in enumerate(records)]
    assert cluster(counted, 4, sets_col="h").rejected["doc_id"].tolist() == [records[3]["id"]]
    with pytest.raises(segspark.InputError, match="max-rejected"):
        cluster(counted, 4, sets_col="h", max_rejected=0.01)


def test_the_vocabulary_is_bounded():
    result = cluster(collection(30, 3), 3, vocabulary=150)
    assert result.run["counts"]["terms"] <= 150
    assert result.run["fit"]["unknown_words"] > 0.1
