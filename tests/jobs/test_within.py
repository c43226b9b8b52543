"""Topics within documents and groups, short segments, and subjects in long documents."""

from collections import Counter

import numpy as np
import pytest

import segspark
from corpora import collection, paragraph, topic_words
from tools import cluster, rows, tables, topics_by_document

SUBJECTS = 4


def manifestos(documents=30, parties=3):
    """Every document has every subject, and more than half of its words are its party's."""
    random, records = np.random.default_rng(0), []
    for number in range(documents):
        party, parts = number % parties, np.repeat(random.permutation(SUBJECTS), 3).tolist()
        texts = [f"{paragraph(random, part, 3)} {paragraph(random, 10 + party, 5, noise=0)}" for part in parts]
        records.append({"id": f"m{number}", "text": "\n\n".join(texts), "party": f"P{party}", "parts": parts})
    return records


RECORDS = manifestos()


def purity(result, records=RECORDS):
    """The part of the passages that have their topic's commonest subject."""
    by_id, pairs = {record["id"]: record for record in records}, Counter()
    for row in rows(result.passages):
        record = by_id[row["doc_id"]]
        pairs[row["topic"], record["parts"][record["text"].count("\n\n", 0, row["start"])]] += 1
    return sum(max(n for (t, _), n in pairs.items() if t == topic) for topic in {t for t, _ in pairs}) / pairs.total()


@pytest.mark.parametrize("within", ["doc_id", "party", "PARTY"])
def test_a_groups_voice_is_taken_out_and_assign_needs_no_such_column(within):
    result = cluster(RECORDS, SUBJECTS, within=within)
    assert purity(result) > 0.95
    texts = [{"id": record["id"], "text": record["text"]} for record in RECORDS]
    assert tables(result.model.assign(texts, engine="local"), ["passages"]) == tables(result, ["passages"])


def test_without_it_the_voices_become_the_topics():
    assert purity(cluster(RECORDS, SUBJECTS, within="none")) < 0.6


def test_documents_may_lack_the_column_and_partitioning_changes_nothing():
    records = [record | {"party": None} if record["party"] == "P0" else record for record in RECORDS]
    result = cluster(records, SUBJECTS, within="party")
    assert purity(result) > 0.95
    assert tables(cluster(records[::-1], SUBJECTS, within="party", partitions=7)) == tables(result)


def test_a_document_on_one_subject_keeps_it():
    result = cluster(RECORDS, SUBJECTS, within="doc_id")
    wholly = collection(8, SUBJECTS, each=1, seed=3)
    found = topics_by_document(result.model.assign(wholly, engine="local", force_topic=True))
    for record in wholly:
        (topic,) = found[record["id"]]
        assert result.topics.set_index("topic")["terms"][topic][0].split()[0] in topic_words(record["labels"][0])


def test_the_default_chooses_doc_id_where_documents_cover_most_subjects_and_says_so(fitted):
    result = cluster(collection(30, SUBJECTS, each=SUBJECTS), SUBJECTS)
    assert result.run["plan"]["within"] == "doc_id" and "--within none" in repr(result)
    assert fitted.run["plan"]["within"] is None
    assert cluster(collection(30, SUBJECTS, each=SUBJECTS), SUBJECTS, preset="paper").run["plan"]["within"] is None


def test_what_cannot_work_is_refused():
    with pytest.raises(segspark.InputError, match="nothing differs within any value of 'doc_id'"):
        cluster(collection(20, 4, each=1, paragraphs=1), 2, within="doc_id")
    with pytest.raises(segspark.SettingsError, match="dense space"):
        cluster(RECORDS, 2, within="party", preset="paper")
    with pytest.raises(segspark.InputError, match="partie"):
        cluster(RECORDS, 2, within="partie")


@pytest.mark.slow
def test_a_short_segment_is_read_with_its_neighbours():
    """Two words in five are on the subject, so one sentence alone often misleads."""
    random, records = np.random.default_rng(0), []
    for number in range(40):
        parts = np.repeat(random.permutation(SUBJECTS), 8).tolist()
        noisy = [[part if random.random() < 0.4 else random.integers(SUBJECTS) for _ in range(12)] for part in parts]
        lines = [" ".join(topic_words(each)[random.integers(60)] for each in line) + "." for line in noisy]
        records.append({"id": f"n{number}", "text": "\n\n".join(lines), "parts": parts})
    alone, together = (purity(cluster(records, SUBJECTS, neighbours=each), records) for each in (False, True))
    assert together > max(alone + 0.05, 0.85)


def test_a_subject_that_fills_pages_of_a_long_document_makes_it_a_member():
    random, records = np.random.default_rng(0), collection(40, 4)
    text = "\n\n".join(paragraph(random, topic) for topic in [0] * 150 + [1] * 12)
    result = cluster([*records, {"id": "long", "text": text}], 4)
    own = result.memberships.query("doc_id == 'long'")["share"]
    assert len(own) == 2 and own.min() < 0.1
    assert len(result.model.assign([text], engine="local", min_share=0.1).memberships) == 1
