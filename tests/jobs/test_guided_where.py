"""Where a guided topic is, and what its words mean."""

import unicodedata

import numpy as np
import pytest

import segspark
from corpora import collection, paragraph, topic_words
from segspark.topics.guided.classes import items_of
from tools import cluster, rows, tables, topics_by_document

SUBJECT = {"It": topic_words(5)[:3]}


def with_clause(record, random):
    """With two sentences on subject 5 in the middle of a paragraph on another."""
    paragraphs = record["text"].split("\n\n")
    clause = paragraph(random, 5, sentences=2, noise=0)
    paragraphs[3] = " ".join([paragraphs[3], clause, paragraph(random, record["parts"][3])])
    text = "\n\n".join(paragraphs)
    return record | {"text": text, "clause": (text.index(clause), text.index(clause) + len(clause))}


@pytest.fixture(scope="module")
def contracts():
    """Most documents have the subject in one clause, and the last twelve are wholly about it."""
    random = np.random.default_rng(0)
    mentions = [with_clause(record, random) for record in collection(80, 4, paragraphs=8)]
    return mentions, collection(12, 1, seed=1, each=1, first=5, paragraphs=2)


@pytest.fixture(scope="module")
def located(contracts):
    return cluster([*contracts[0], *contracts[1]], 5, topics=SUBJECT)


def test_rows_begin_and_end_where_the_subject_does_in_documents_that_are_no_members(contracts, located):
    mentions, wholly = contracts
    spans = {(row["doc_id"], row["start"], row["end"]) for row in rows(located.passages) if row["topic"] == 0}
    assert np.mean([(record["id"], *record["clause"]) in spans for record in mentions]) > 0.8
    members = {doc_id for doc_id, topics in topics_by_document(located).items() if 0 in topics}
    assert members == {record["id"] for record in wholly}


def test_all_text_is_in_some_row_and_shares_follow_the_located_text(contracts, located):
    shares = located.shares().set_index("doc_id")
    for record in contracts[0][:10]:
        own = located.passages[located.passages["doc_id"] == record["id"]].sort_values("start")
        texts = [record["text"][row.start : row.end] for row in own.itertuples()]
        assert " ".join(texts).split() == record["text"].split()
        words = sum(len(text.split()) for text, topic in zip(texts, own["topic"], strict=True) if topic == 0)
        assert shares.loc[record["id"]].iloc[-5] == pytest.approx(words / len(record["text"].split()))


def test_find_gives_a_topics_passages_wherever_they_lie(contracts, located):
    assert len(set(located.find(0, limit=1000)["doc_id"]) & {record["id"] for record in contracts[0]}) > 70


def test_any_partitioning_and_a_saved_model_give_the_same_rows(contracts, located, tmp_path):
    records = [*contracts[1], *contracts[0][::-1]]
    assert tables(cluster(records, 5, topics=SUBJECT, partitions=7)) == tables(located)
    located.model.save(tmp_path / "model")
    assigned = segspark.load(tmp_path / "model").assign(records, engine="local", partitions=3)
    assert tables(assigned, ["passages", "memberships"]) == tables(located, ["passages", "memberships"])


def test_a_subject_that_every_document_has_is_found():
    random = np.random.default_rng(1)
    records = [with_clause(record, random) for record in collection(30, 4)]
    result = cluster(records, topics=SUBJECT)
    assert result.warnings == []
    assert result.passages.query("topic == 0")["doc_id"].nunique() >= 28


def saying(*sentences):
    """Ten documents for each sentence, alike but for that."""
    records = collection(10 * len(sentences), 1, each=1, paragraphs=1)
    return [{"id": f"{n // 10}-{n}", "text": f"{r['text']} {sentences[n // 10]}"} for n, r in enumerate(records)]


@pytest.mark.parametrize(
    ("entry", "meant", "other"),
    [
        ("hepatitis B", "She had Hepatitis-B.", "She had hepatitis C."),
        ("protection order", "Two protection orders stand.", "The order gave protection."),
        ("type 1 diabetes", "It is type 1 diabetes.", "It is type 2 diabetes."),
        ("C++", "It is in C++.", "It is in C#, or C."),
        ("C", "It is in C, mostly.", "It is in C++, mostly."),
        ("R&D", "It funds R&D.", "It funds R and D."),
        ("immigra*", "Immigrants came.", "Emigrants came."),
        ("illegal immigra*", "Illegal immigration fell.", "Immigration is not illegal."),
        ("été chaud", unicodedata.normalize("NFD", "Un ÉTÉ chaud."), "Un chaud été."),
        ("東京大学", "彼は東京大学に行く。", "彼は大学と東京大会に行く。"),
    ],
)
def test_words_mean_what_was_typed(entry, meant, other):
    result = cluster(saying(meant, other), 1, topics={"It": {"words": [entry]}}, boilerplate=False)
    assert result.run["guided"][0]["hits"] == {entry: 10}
    assert {doc_id[0] for doc_id in result.memberships["doc_id"]} == {"0"}
    assert len(result.memberships) == 10


def test_the_long_form_has_exclusions_and_a_name_that_is_not_searched_for():
    records = saying("A conscientious objector spoke.", "A conscientious worker spoke.", "The court spoke.")
    topics = {"Court": {"words": ["conscientious"], "not": ["conscientious worker"]}}
    result = cluster(records, 1, topics=topics, boilerplate=False)
    (told,) = result.run["guided"]
    assert (told["hits"], told["excluded"]) == ({"conscientious": 10}, {"conscientious worker": 10})
    assert {doc_id[0] for doc_id in result.passages.query("topic == 0")["doc_id"]} == {"0"}
    assert "found conscientious 10" in repr(result)


def test_an_empty_list_says_that_a_document_has_none_of_the_classes():
    def members(blank):
        """The seed words point to subjects 0 and 1, and the labels say whether 1 is meant."""
        records = collection(120, 4, each=1)
        known = [["It"] if r["labels"] == [0] else blank for r in records[:80]] + [None] * 40
        topics = {"It": topic_words(0)[:2] + topic_words(1)[:2]}
        result = cluster(
            [r | {"known": k} for r, k in zip(records, known, strict=True)], 1, topics=topics, labels_col="known"
        )
        return {r["labels"][0] for r in records if r["id"] in set(result.memberships["doc_id"])}

    assert members([]) == {0}
    assert items_of("[]") == [] and items_of("") is None


def test_labels_that_differ_in_unicode_form_are_one_class():
    forms = [unicodedata.normalize(form, "Céréales") for form in ("NFC", "NFD")]
    records = [r | {"known": forms[n % 2] if 0 in r["labels"] else None} for n, r in enumerate(collection(40, 4))]
    assert cluster(records, labels_col="known").topics["guided"].sum() == 1
