"""What `cluster` finds in collections whose topics are known."""

import unicodedata

import numpy as np
import pytest

from corpora import collection, paragraph, topic_words
from segspark.settings.method import ALGORITHMS, METHODS, WEIGHTINGS
from tools import cluster, recovered, rows, tables, topics_by_document


def test_each_passage_has_its_planted_topic(fitted, records):
    assert recovered(fitted, records) == 1
    passages = fitted.passages.sort_values(["doc_id", "start"])
    assert len(set(zip(passages["topic"], (part for record in records for part in record["parts"]), strict=True))) == 4
    texts = {record["id"]: record["text"] for record in records}
    assert [texts[p.doc_id][p.start : p.end] for p in passages.itertuples()] == "\n\n".join(texts.values()).split(
        "\n\n"
    )


def test_topics_are_described(fitted, records):
    texts = {record["id"]: record["text"] for record in records}
    assert fitted.topics["share"].sum() == pytest.approx(1)
    assert fitted.topics["documents"].tolist() == fitted.memberships.groupby("topic").size().tolist()
    for topic in rows(fitted.topics):
        assert any(set(" ".join(topic["terms"]).split()) <= set(topic_words(planted)) for planted in range(4))
        assert len({example["doc_id"] for example in topic["examples"]}) == 5
        assert all(texts[each["doc_id"]][each["start"] : each["end"]] == each["text"] for each in topic["examples"])
    assert sum(2.0 ** -len(path) for path in fitted.topics["path"]) == 1


def test_a_share_is_a_part_of_the_text(fitted):
    random = np.random.default_rng(1)
    text = "\n\n".join(paragraph(random, topic) for topic in [0] * 6 + [1] * 2)
    shares = fitted.model.assign([text], engine="local").memberships["share"]
    assert sorted(shares) == pytest.approx([0.25, 0.75], abs=0.03)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("weighting", WEIGHTINGS[2:])
def test_the_papers_method(records, algorithm, weighting):
    result = cluster(records, 4, preset="paper", algorithm=algorithm, weighting=weighting, sets_col="labels")
    assert recovered(result, records) > 0.9
    assert result.passages.groupby(["doc_id", "segment_set"])["topic"].nunique().max() == 1
    assert result.passages.groupby("doc_id")["segment_set"].nunique().max() == 2
    np.testing.assert_allclose(result.memberships.groupby("doc_id")["share"].sum(), 1)


@pytest.mark.parametrize(
    "settings", [{"algorithm": "osk-means", "tolerance": 0.3}, {"algorithm": "fsk-means", "fuzzifier": 1}]
)
def test_segment_sets_can_overlap(records, settings):
    assert cluster(records, 4, preset="paper", **settings).passages.duplicated(["doc_id", "start"]).any()
    assert not cluster(records, 4, preset="paper").passages.duplicated(["doc_id", "start"]).any()


def test_whole_documents_have_one_topic_unless_clusters_overlap(records):
    hard = cluster(records, 4, preset="paper", unit="document")
    soft = cluster(records, 4, preset="paper", unit="document", algorithm="osk-means", tolerance=0.5)
    assert len(hard.passages) == len(soft.passages) == len(hard.memberships) == len(records) < len(soft.memberships)


@pytest.mark.parametrize(("topics", "documents"), [(3, 60), (10, 150), (25, 300), (50, 500)])
def test_the_planted_number_of_topics_is_found(topics, documents):
    result = cluster(collection(documents, topics, paragraphs=2))
    assert abs(len(result.topics) - topics) <= 0.2 * topics
    assert [point["k"] for point in result.run["k_curve"]][:2] == [2, 3]


@pytest.mark.parametrize("segmenter", ["auto", *METHODS[:6]])
def test_text_without_paragraphs_is_segmented(segmenter):
    records = collection(40, 4, joiner=" ")
    result = cluster(records, 4, segmenter=segmenter)
    assert recovered(result, records) >= 0.85
    assert tables(result.model.assign(records[:1], engine="local"), ["passages"])["passages"] == rows(
        result.passages[result.passages["doc_id"] == records[0]["id"]]
    )


def test_documents_that_pass_through_the_same_topics_are_cut_by_them():
    records = collection(60, 4, each=3, paragraphs=2, joiner=" ", noise=0.2)
    result = cluster(records, 4)
    assert result.run["cut_by_shared_topics"]
    assert recovered(result, records) == 1
    assert len(result.passages) == 3 * len(records)
    assert not cluster(records, 4, shared_topics=False).run["cut_by_shared_topics"]
    assert "--no-shared-topics" in cluster(records, 4, weighting="stf-idf").warnings[0]


def test_a_paragraph_for_each_topic_is_enough():
    records = collection(200, 8, each=4, paragraphs=1)
    assert recovered(cluster(records, 8), records) > 0.95


def test_an_overlong_paragraph_is_segmented_and_a_heading_joins_what_follows(fitted):
    random = np.random.default_rng(2)
    short, long = paragraph(random, 0), paragraph(random, 1, 30) + " " + paragraph(random, 2, 30)
    passages = fitted.model.assign([f"Heading\n\n{short}\n\n{long}\n\nThe end."], engine="local").passages
    assert (passages["start"][0], passages["end"][0]) == (0, len(f"Heading\n\n{short}"))
    assert passages["topic"].nunique() == 3
    assert passages["end"].iloc[-1] == len(f"Heading\n\n{short}\n\n{long}\n\nThe end.")


def test_boilerplate_makes_no_topic(records):
    notice = paragraph(np.random.default_rng(3), 9, sentences=12, noise=0)
    marked = [r | {"text": f"{r['text']}\n\nCopy{n}x. {notice}"} if n % 2 else r for n, r in enumerate(records)]
    result = cluster(marked, 4)
    assert recovered(result, marked) == 1
    assert result.passages["topic"].isna().sum() == result.run["counts"]["repeated_segments"] == 30
    assert cluster(marked, 4, boilerplate=False).passages["topic"].notna().all()


@pytest.mark.slow
def test_near_duplicates_do_not_take_over(records):
    original = collection(1, 4, seed=5)[0]
    copies = [original | {"id": f"copy{n}", "text": f"{original['text']} Sent to desk{n}x."} for n in range(300)]
    result = cluster(records + copies, 4)
    assert recovered(result, records) > 0.95
    assert all(topics_by_document(result)[copy["id"]] for copy in copies)


def test_a_giant_topic_draws_a_warning(fitted):
    result = cluster(collection(100, 3, each=1, weights=[14, 3, 3], noise=0), 3)
    assert any("giant topic" in warning for warning in result.warnings)
    assert fitted.warnings == []


def test_labels_are_readable_and_use_phrases(records):
    subjects = ["Stem cells were studied.", "Galaxies were counted.", "Taxes were raised.", "Rivers were dammed."]
    parts = [zip(record["text"].split("\n\n"), record["parts"], strict=True) for record in records]
    texts = ["\n\n".join(f"{text} {subjects[part] * 3}" for text, part in own) for own in parts]
    terms = {term for own in cluster(texts, 4).topics["terms"] for term in own}
    assert {"stem cells", "galaxies", "taxes"} <= terms
    assert "stem" not in terms


def test_the_way_a_text_is_saved_changes_no_topic(records):
    accented = [record | {"text": record["text"].replace("ak", "ák")} for record in records]
    saved = [
        r | {"text": unicodedata.normalize("NFD", r["text"]).replace("\n", "\r\n").replace(" of", "\u00a0of")}
        for r in accented
    ]
    first, second = (cluster(texts, 4).memberships.drop(columns=["start", "end"]) for texts in (accented, saved))
    assert rows(first) == rows(second)


@pytest.mark.parametrize(("language", "first"), [("zh", 0x4E00), ("th", 0xE01)])
def test_scripts_without_spaces(language, first):
    random = np.random.default_rng(0)
    lexicon = ["".join(chr(first + c) for c in random.integers(40, size=5)) for _ in range(60)]
    texts = ["\n\n".join("".join(random.choice(lexicon[n % 3 :: 3], 30)) for _ in range(3)) for n in range(30)]
    result = cluster(texts, 3)
    assert result.run["language"] == language
    assert recovered(result, [{"id": str(n), "labels": [n % 3]} for n in range(30)]) == 1
