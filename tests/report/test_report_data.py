"""What the report holds: its samples, its summaries and its bounds."""

from datetime import datetime, timedelta
from random import Random

import numpy as np
import pytest

from report_tools import HOSTILE, Collection, data_of, held_text
from segspark.blocks.schemas import TOPICS
from segspark.engine.local import LocalEngine
from segspark.report import overview, render_report, shortlist, single


@pytest.fixture(scope="module", autouse=True)
def smaller_sample():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overview, "MOST_SAMPLED", 500)
        yield


@pytest.fixture(scope="module")
def many():
    """More documents than are shown. Of its topics, 200 are in one document each."""
    random, collection = Random(0), Collection()
    for i in range(1300):
        topics = [random.randrange(5), random.randrange(5), None, *([10 + 3 * i] if i < 200 else [])]
        time = datetime(1990, 1, 1) + timedelta(hours=random.randrange(90_000)) if i % 10 else None
        collection.add(f"d{i}", *((topic, f"Paragraph {j} of {i}.") for j, topic in enumerate(topics)), time=time)
        collection.documents[-1]["court"] = ["High", "Appeal", None][i % 3]
        collection.faint.append({"doc_id": f"d{i}", "topic": 13, "share": 0.05, "time": time})
    collection.run = {"settings": {"group_col": "court"}}
    collection.rejected = [{"source": "a.csv", "line": i, "doc_id": f"r{i}", "reason": "no text"} for i in range(300)]
    return collection


@pytest.fixture(scope="module")
def many_page(many):
    return many.page()


@pytest.mark.parametrize("layout", [{"blocks": 5, "seed": 1}, {"blocks": 2, "seed": 2, "apart": True}])
def test_the_page_is_the_same_for_any_blocks_and_row_order(many, many_page, layout):
    assert data_of(many.page(**layout)) == data_of(many_page)


def test_a_large_collection_is_sampled(many_page):
    data = data_of(many_page)
    assert sum(not document["picked"] for document in data["documents"]) < 500 < len(data["documents"]) < 720
    assert [row["line"] for row in data["rejected"]] == list(range(200))


@pytest.mark.parametrize("with_examples", [True, False])
def test_every_topic_has_a_document(many, with_examples):
    data = data_of(Collection(**vars(many) | {"with_examples": with_examples}).page(blocks=2, apart=True))
    wanted = {topic["topic"] for topic in data["topics"]}
    assert len(wanted) == 205
    assert wanted <= {topic for document in data["documents"] for topic in document["topics"]}
    assert wanted <= {topic for document in data["documents"] for topic, *_ in document["memberships"]}


def test_shared_documents_are_counted_in_the_whole_collection(many, many_page):
    members = {topic: {row["doc_id"] for row in many.memberships if row["topic"] == topic} for topic in range(5)}
    partners = next(topic["partners"] for topic in data_of(many_page)["topics"] if topic["topic"] == 0)
    assert dict(partners[:4]) == {other: len(members[0] & members[other]) for other in range(1, 5)}


def test_partners_are_the_most_frequent_and_also_the_closest():
    collection = Collection()
    for i in range(30):
        collection.add(f"d{i}", *((topic, "Text.") for topic in [*range(1, 8), *[0] * (i < 3)]))
    collection.add("rare", (0, "Text."), (9, "Text."))
    (partners,) = (topic["partners"] for topic in data_of(collection.page())["topics"] if topic["topic"] == 0)
    assert partners == [[topic, 3] for topic in range(1, 7)] + [[9, 1]]


def test_each_topic_has_its_largest_members_whole(monkeypatch):
    monkeypatch.setattr(overview, "MOST_SAMPLED", 3)
    collection = Collection()
    for i in range(1, 40):
        collection.add(f"d{i}", *[(0, "Ours.")] * i, *[(1, "Theirs.")] * (40 - i))
    documents = data_of(collection.page(blocks=3, apart=True))["documents"]
    assert {f"d{i}" for i in (*range(1, 9), *range(32, 40))} <= {document["id"] for document in documents}
    assert len(documents) < 22
    assert all(len(each["starts"]) == 40 and each["held"] == each["length"] for each in documents)


def test_picked_documents_share_the_room_and_keep_the_passages_that_they_were_picked_for(monkeypatch):
    for name, size in {"_PICKED_TEXT": 30_000, "_ALL_TEXT": 30_000}.items():
        monkeypatch.setattr(shortlist, name, size)
    collection = Collection(with_examples=False)
    for i in range(6):
        collection.add(f"d{i}", (None, "Opening. " * (3000 if i else 10)), (i, f"The point of {i}."))
    documents = {document["id"]: document for document in data_of(collection.page())["documents"]}
    assert 29_000 < sum(document["held"] for document in documents.values()) <= 30_000
    assert documents["d0"]["held"] == documents["d0"]["length"]
    for i in range(6):
        ((_, _, start, end),) = documents[f"d{i}"]["memberships"]
        assert held_text(documents[f"d{i}"], start, end) == f"The point of {i}."


def test_groups_have_mean_shares_without_a_threshold(many, many_page):
    data = data_of(many_page)
    groups, row = data["groups"], [topic["topic"] for topic in data["topics"]].index(13)
    assert (groups["names"], groups["documents"]) == (["High", "Appeal", None], [434, 433, 433])
    assert groups["shares"][row][0] == 500


def test_too_many_groups_cost_only_their_view(monkeypatch):
    monkeypatch.setattr("segspark.queries.compare.MOST_GROUPS", 1)
    collection = Collection(run={"settings": {"group_col": "court"}})
    for name in "ab":
        collection.add(name, (0, "Text."), court=name)
    assert "compare by a column with fewer" in data_of(collection.page())["groups"]["refused"]


def test_no_folder_is_named():
    inputs = ["/srv/private/notes.jsonl", "C:\\private\\old.zip", "../private/cases/", "s3://private/*.pdf"]
    collection = Collection(run={"inputs": inputs, "settings": {"lsa_corpus": "/srv/private/brown.txt"}})
    collection.add("a", (0, "One."))
    data = data_of(collection.page())
    assert data["run"]["inputs"] == ["notes.jsonl", "old.zip", "cases", "*.pdf"]
    assert "private" not in repr(data)


def test_shares_over_time_are_means_over_all_dated_documents(many, many_page):
    data = data_of(many_page)
    timeline, row = data["timeline"], [topic["topic"] for topic in data["topics"]].index(3)
    start, end = (datetime.fromisoformat(time) for time in timeline["starts"][7:9])
    within = [each for each in many.memberships if each["time"] and start <= each["time"] < end]
    documents = len({each["doc_id"] for each in within})
    assert sum(timeline["documents"]) == 1170
    assert timeline["documents"][7] == documents
    mean = sum(each["share"] for each in within if each["topic"] == 3) / documents
    assert timeline["shares"][row][7] / 10_000 == pytest.approx(mean, abs=1e-4)


def test_shares_over_time_count_small_shares_and_documents_without_a_topic():
    collection = Collection()
    collection.add("a", (0, "One."), time=datetime(2020, 1, 1))
    collection.add("b", (1, "Two."), time=datetime(2021, 1, 1))
    collection.add("c", (None, "* * *"), time=datetime(2021, 1, 1))
    collection.faint.append({"doc_id": "b", "topic": 0, "share": 0.04, "time": datetime(2021, 1, 1)})
    timeline = data_of(collection.page(apart=True))["timeline"]
    assert (timeline["documents"], timeline["shares"]) == ([1, 2], [[10_000, 200], [0, 5000]])


def test_it_takes_two_jobs():
    collection, engine = Collection(), LocalEngine()
    collection.add("a", (0, "One."))
    collection.page(engine=engine)
    assert engine.jobs == 2


def test_a_span_in_several_segment_sets_shows_its_best_topic():
    collection = Collection()
    collection.add("a", (1, "One."), (2, "Two."), (None, "* * *"))
    collection.passages.append(collection.passages[0] | {"topic": 2, "score": 0.9})
    collection.passages.append(collection.passages[1] | {"topic": 1, "score": -0.1})
    (document,) = data_of(collection.page())["documents"]
    assert (document["starts"], document["topics"], document["scores"][:2]) == ([0, 6, 12], [2, 2, -1], [90, 50])


def test_a_huge_document_keeps_its_opening_its_examples_and_its_whole_strip(monkeypatch):
    monkeypatch.setattr(shortlist, "_PICKED_TEXT", 500_000)
    collection = Collection()
    paragraphs = [(7 if i == 15_001 else 0, f"Paragraph 😀 {i} of a very long book.") for i in range(20_000)]
    collection.add("book", *paragraphs)
    data = data_of(collection.page())
    (document,) = data["documents"]
    assert document["held"] <= 250_000 < document["length"]
    assert document["pieces"][0][1].startswith("Paragraph 😀 0 of")
    assert len(document["starts"]) < 10_000
    assert document["ends"][-1] > 0.99 * document["length"]
    for topic in data["topics"]:
        (example,) = topic["examples"]
        assert held_text(document, example["start"], example["end"]) == example["text"]
        assert example["start"] in document["starts"]


@pytest.mark.parametrize(("room", "held"), [(900_000, 250_000), (1_000_000, 1_000_000)])
def test_one_enormous_paragraph_is_cut_unless_the_whole_collection_fits(monkeypatch, room, held):
    monkeypatch.setattr(shortlist, "_PICKED_TEXT", room)
    collection = Collection()
    collection.add("wall", (0, "word " * 200_000))
    (document,) = data_of(collection.page())["documents"]
    assert document["held"] == held


def test_text_that_does_not_compress_stays_under_10_mb():
    letters, collection = np.random.default_rng(0).integers(0x4E00, 0x9FFF, (45, 100_000), np.uint32), Collection()
    for i, row in enumerate(letters):
        collection.add(f"d{i}", (i % 9, row.tobytes().decode("utf-32")))
    page = collection.page()
    data = data_of(page)
    assert 8_500_000 < len(page.encode()) < 10_000_000
    assert {document["topics"][0] for document in data["documents"]} == set(range(9))


def test_every_best_passage_keeps_its_document_in_a_full_file(monkeypatch):
    monkeypatch.setattr(single, "_MOST_PACKED", 400_000)
    letters, collection = np.random.default_rng(0).integers(97, 123, (30, 20_000), np.uint8), Collection()
    for i, row in enumerate(letters):
        collection.add(f"d{i}", (None, row.tobytes().decode()), (i, f"The point of {i}."))
    data = data_of(collection.page())
    documents = {document["id"]: document for document in data["documents"]}
    for (example,) in (topic["examples"] for topic in data["topics"]):
        assert held_text(documents[example["doc_id"]], example["start"], example["end"]) == example["text"]


def test_hostile_strings_stay_data():
    collection = Collection(labels={0: HOSTILE}, run={"inputs": [HOSTILE], "warnings": [HOSTILE]})
    collection.add(HOSTILE, (0, HOSTILE), title=HOSTILE, author=HOSTILE)
    page = collection.page()
    assert (page.count("<script"), page.count("</script"), page.count("<img"), page.count("<!--")) == (4, 4, 0, 0)
    (document,) = data_of(page)["documents"]
    assert [document["id"], document["title"], document["pieces"][0][1], document["columns"][0][1]] == [HOSTILE] * 4


def test_a_repeated_id_gives_the_same_page_in_any_order():
    collection = Collection()
    collection.add("a", (0, "One text."))
    collection.add("a", (1, "Another text."))
    assert len({collection.page(seed=seed) for seed in range(4)}) == 1


def test_a_run_may_hold_anything_or_nothing():
    engine, run = LocalEngine(), {"fit": {"mean_score": float("nan")}, "new": {np.int64(1): (np.float32(0.5), b"x")}}
    data = data_of(render_report(engine.distribute([]), engine.distribute([]), TOPICS.empty_table(), run))
    assert (data["run"]["fit"], data["run"]["new"]) == ({"mean_score": None}, {"1": [0.5, "b'x'"]})
    assert (data["topics"], data["documents"], data["timeline"]) == ([], [], None)
