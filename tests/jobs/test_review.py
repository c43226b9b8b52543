"""Teaching a topic by verdicts, and measuring how right it is."""

import re

import numpy as np
import pandas as pd
import pytest

import segspark
from corpora import collection, topic_words
from segspark.topics.review.checks import estimates
from tools import ROOT, cluster, command, rows, run_of, tables, topics_by_document, write_jsonl

RECORDS = collection(120, 5)
BY_ID = {record["id"]: record for record in RECORDS}
ROWS = ("memberships", "passages")
# The user means subject 0, but one of the words is of subject 1.
TOPICS = {"It": [*topic_words(0)[:2], *topic_words(1)[:2]], "Other": topic_words(2)[:3]}


@pytest.fixture(scope="module")
def guided():
    return cluster(RECORDS, 4, topics=TOPICS)


def planted(doc_id, start):
    return BY_ID[doc_id]["parts"][BY_ID[doc_id]["text"].count("\n\n", 0, int(start))]


def judge(row):
    return 0 in BY_ID[row.doc_id]["labels"] if pd.isna(row.start) else planted(row.doc_id, row.start) == 0


def precision(result, topic=0):
    found = [
        (row["doc_id"], at)
        for row in rows(result.passages)
        if row["topic"] == topic
        for at in range(row["start"], row["end"], 20)
    ]
    return np.mean([planted(*place) == 0 for place in found])


def members(result, topic):
    return set(result.memberships.query("topic == @topic")["doc_id"])


def answered(queue):
    return queue.assign(verdict=[judge(row) for row in queue.itertuples()])


def has(result, doc_id, at, topic=0):
    return not result.passages.query("doc_id == @doc_id and topic == @topic and start <= @at < end").empty


def test_the_queue_marks_sentences_in_their_context_and_never_offers_one_twice(guided):
    queue = guided.review(limit=6)
    assert queue["topic"].tolist() == [0] * 6 + [1] * 6 and queue["verdict"].isna().all()
    for row in queue.itertuples():
        text = BY_ID[row.doc_id]["text"]
        assert text[row.start : row.end] == row.text and row.before + row.text + row.after in text
    again = guided.edit(verdicts=answered(queue.query("topic == 0"))).review("It", limit=200)
    assert pd.concat([queue.query("topic == 0"), again]).duplicated(["doc_id", "start"]).sum() == 0
    assert len(again) == 200
    assert guided.review(limit=6).equals(cluster(RECORDS[::-1], 4, topics=TOPICS, partitions=5).review(limit=6))


def test_teaching_mends_a_topic_and_leaves_the_others(guided, tmp_path):
    taught = guided.teach(judge, limit=40, topics="It")
    assert precision(guided) < 0.7 and precision(taught) > 0.9
    assert len(taught.verdicts) == 40 and "taught topic 0 (It): " in repr(taught)
    assert 0.2 < taught.run["taught"][0]["changed"]["text"] < 0.9
    assert [row for row in rows(taught.passages) if row["topic"] == 1] == [
        row for row in rows(guided.passages) if row["topic"] == 1
    ]
    assert members(taught, 1) == members(guided, 1)
    taught.model.save(tmp_path / "model")
    assert tables(segspark.load(tmp_path / "model").assign(RECORDS, engine="local", partitions=3), ROWS) == tables(
        taught, ROWS
    )
    assert RECORDS[0]["text"][:40].encode() not in b"".join(
        file.read_bytes() for file in (tmp_path / "model").iterdir()
    )


def test_verdicts_on_documents_teach_who_is_a_member(guided):
    def wrong(result):
        found = topics_by_document(result)
        return sum((0 in found.get(record["id"], ())) != (0 in record["labels"]) for record in RECORDS)

    assert guided.review(0, documents=True)["start"].isna().all()
    assert wrong(guided.teach(judge, limit=30, topics=0, documents=True)) < wrong(guided) / 3


@pytest.fixture(scope="module")
def bound(guided):
    """Against all evidence: no to the best passage and a member, and yes to text and a document on another subject."""
    best, far = guided.find(0, limit=1).iloc[0], [r["id"] for r in RECORDS if r["labels"] == [3, 4]]
    member = next(doc_id for doc_id in guided.memberships.query("topic == 0")["doc_id"] if doc_id != best["doc_id"])
    verdicts = [
        {"doc_id": best["doc_id"], "topic": 0, "start": best["start"], "end": best["end"], "verdict": "yes"},
        {"doc_id": best["doc_id"], "topic": "it", "start": best["start"], "end": best["end"], "verdict": " No "},
        {"doc_id": far[0], "topic": 0, "start": 0, "end": 20, "verdict": "Y"},
        {"doc_id": member, "topic": 0, "verdict": 0},
        {"doc_id": far[1], "topic": 0.0, "verdict": True},
        {"doc_id": far[2], "topic": 0, "verdict": ""},
    ]

    def hold(result):
        texts = has(result, far[0], 5) and not has(result, best["doc_id"], best["start"])
        return texts and far[1] in members(result, 0) and member not in members(result, 0)

    assert not hold(guided)
    return guided.edit(verdicts=pd.DataFrame(verdicts)), hold


def test_verdicts_bind_after_edits_in_assign_and_through_a_refit(bound):
    result, hold = bound
    assert hold(result) and len(result.verdicts) == 4
    assert hold(result.edit(drop=[3], rename={0: "Mine"}))
    assert hold(result.model.assign(RECORDS, engine="local"))
    refit = cluster(RECORDS + collection(20, 5, seed=1), previous=result.model, seed=2)
    assert hold(refit) and refit.verdicts.equals(result.verdicts)


def test_verdicts_that_no_rule_could_learn_bind_too():
    """The twins differ only in a number, which is no word."""
    twins = [{"id": f"twin{n}", "text": f"{RECORDS[0]['text']} {n}"} for n in (0, 1)]
    verdicts = [{"doc_id": f"twin{n}", "topic": 0, "start": 0, "end": 9, "verdict": n} for n in (0, 1)]
    result = cluster([*RECORDS, *twins], 2, topics=TOPICS).edit(verdicts=verdicts)
    assert [has(result, f"twin{n}", 5) for n in (0, 1)] == [False, True]


def test_a_merge_keeps_what_was_accepted_and_learnt(bound):
    merged = bound[0].edit(merge=[[1, 0]])
    assert members(merged, 1) == members(bound[0], 0) | members(bound[0], 1)


def test_a_discovered_topic_keeps_its_id_and_becomes_guided():
    plain = cluster(RECORDS, 3)
    topic = max(range(3), key=lambda each: precision(plain, each))
    taught = plain.teach(judge, limit=40, topics=topic)
    assert taught.topics.query("guided")["topic"].tolist() == [topic]
    assert precision(plain, topic) < 0.7 and precision(taught, topic) > 0.85


def test_a_question_that_was_left_blank_is_not_asked_again_and_teaches_nothing(guided):
    for documents in (False, True):
        queue = guided.review(0, limit=8, documents=documents)
        skipped = guided.edit(verdicts=queue)
        assert tables(skipped) == tables(guided) and skipped.verdicts.empty
        assert not pd.concat([queue, skipped.review(0, 50, documents)]).duplicated(["doc_id", "start"]).any()
    note = pd.DataFrame([{"doc_id": "checked on Monday"}])
    assert len(guided.edit(verdicts=answered(queue)).edit(verdicts=pd.concat([queue, note])).verdicts) == 8


def test_the_blank_end_of_a_check_is_not_skipped_but_drawn_again(guided):
    queue = answered(guided.review(limit=20, check=True)).astype({"verdict": object})
    queue.loc[[3, *range(15, 40)], "verdict"] = None
    checked = guided.edit(verdicts=queue)
    assert checked.accuracy[["topic", "verdicts", "skipped"]].values.tolist() == [[0, 14, 1]] * 3
    assert checked.review(1, limit=20, check=True).equals(guided.review(1, limit=20, check=True))


@pytest.mark.slow
def test_what_was_taught_outlasts_the_documents_that_taught_it(guided, monkeypatch):
    taught, others = guided.teach(judge, limit=40, topics=0), collection(120, 5, seed=1)
    for record in others:
        monkeypatch.setitem(BY_ID, record["id"], record)
    refit = cluster(others, previous=taught.model, seed=2)
    assert precision(cluster(others, previous=guided.model, seed=2)) < 0.7 and precision(refit) > 0.9
    assert precision(refit.teach(judge, limit=1, topics=0)) > 0.9
    assert precision(taught.model.assign(others, engine="local").teach(judge, limit=1, topics=0)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("topics", [None, {"Other": topic_words(2)[:3]}])
def test_a_refit_never_ends_a_topic_that_was_discovered_and_then_taught(topics):
    plain = cluster(RECORDS, 5, topics=topics)
    topic = max(range(5), key=lambda each: precision(plain, each))
    taught = plain.teach(judge, limit=20, topics=topic)
    without = cluster([record for record in RECORDS if 0 not in record["labels"]], previous=taught.model)
    for refit in without, cluster(RECORDS, 1, previous=taught.model):
        assert topic in refit.topics.query("guided")["topic"].tolist()
    assert len(members(without, topic)) < len(members(taught, topic)) / 10
    back = cluster(RECORDS, previous=without.model)
    assert all(has(back, row.doc_id, row.start, topic) == row.verdict for row in taught.verdicts.itertuples())
    assert precision(back, topic) > 0.85


def test_the_answers_so_far_are_kept_if_the_judge_fails(guided):
    answers = iter([True, None, "no"] * 5)
    result = guided.teach(lambda row: next(answers), topics=0)
    assert len(result.verdicts) == 10 and "StopIteration" in result.warnings[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"doc_id": "none"}, "row 2 of the verdicts: there is no document 'none'"),
        ({"topic": 9}, "row 2 .* no topic 9"),
        ({"end": 10**6}, "row 2 .* has no characters"),
        ({"end": None}, "row 2 .* both blank"),
        ({"verdict": "maybe"}, "row 2 .* neither yes nor no"),
    ],
)
def test_a_row_that_fits_nothing_is_named(guided, change, cause):
    good = {"doc_id": RECORDS[0]["id"], "topic": 0, "start": 0, "end": 9, "verdict": "yes"}
    with pytest.raises(segspark.InputError, match=cause):
        guided.edit(verdicts=[good, good | change])


def test_a_check_measures_and_changes_no_row(guided):
    checked = guided.edit(verdicts=answered(guided.review(0, limit=100, check=True)))
    assert tables(checked) == tables(guided)
    accuracy = checked.accuracy.set_index("measure")
    assert accuracy.loc["precision", "low"] < precision(guided) < accuracy.loc["precision", "high"]
    assert (
        accuracy.loc["share", "low"]
        < np.mean([np.mean(np.equal(r["parts"], 0)) for r in RECORDS])
        < accuracy.loc["share", "high"]
    )
    assert accuracy["verdicts"].tolist() == [100] * 3 and "checked topic 0 (It), 100 verdicts" in repr(checked)
    more = checked.edit(verdicts=answered(checked.review(0, limit=20, check=True)))
    assert more.accuracy["verdicts"].tolist() == [120] * 3
    assert not checked.teach(lambda row: False, limit=1, topics=1).accuracy["out_of_date"].any()
    assert checked.teach(judge, limit=1, topics=0).accuracy["out_of_date"].all()


@pytest.mark.slow
def test_intervals_hold_the_truth_also_where_no_answer_is_yes():
    random, sizes, asked, held = np.random.default_rng(0), np.array([1.0, 3, 96]), np.array([50, 25, 25]), []
    for _ in range(60):
        rates = random.uniform([0.2, 0.01, 0.0005], [0.95, 0.3, 0.01])
        found = {row["measure"]: row for row in estimates(sizes, random.binomial(asked, rates), asked)}
        truth = {"precision": rates[0], "recall": rates[0] / (rates @ sizes)}
        held.append([found[name]["low"] <= value <= found[name]["high"] for name, value in truth.items()])
    assert (np.mean(held, axis=0) >= 0.9).all()


def test_intervals_allow_for_any_answers_to_the_skipped_questions():
    sizes, yes, asked, skipped = np.array([[1, 3, 16], [30, 4, 0], [40, 20, 22], [10, 5, 3]])
    for hidden in ([0, 0, 0], [10, 0, 0], [0, 5, 3], [10, 5, 3]):
        whole = estimates(sizes, yes + np.array(hidden), asked + skipped)
        for wide, known in zip(estimates(sizes, yes, asked, skipped), whole, strict=True):
            assert wide["low"] <= known["low"] and known["high"] <= wide["high"]


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_queue_comes_back_from_a_spreadsheet_and_no_overwrite_loses_it(guided, kind, tmp_path, capsys):
    out, new, file = tmp_path / "out", tmp_path / "new", tmp_path / f"queue.{kind}"
    guided.save(out)
    assert command("review", out, "--topic", "It", "--limit", 12, "-o", file) == 0
    queue = answered(pd.read_excel(file) if kind == "xlsx" else pd.read_csv(file)).sort_values("text").iloc[:9]
    queue = queue.assign(verdict=queue["verdict"].map({True: "Yes", False: "n"}), note="seen").rename(columns=str.upper)
    queue.iloc[0, queue.columns.get_loc("VERDICT")] = None
    queue.to_excel(file, index=False) if kind == "xlsx" else queue.to_csv(file, index=False, sep=";")
    assert command("edit", out, "-o", new, "--verdicts", file, "--export", "csv") == 0
    assert len(segspark.open(new, engine="local").verdicts) == len(pd.read_csv(new / "csv" / "verdicts.csv")) == 8
    source = write_jsonl(tmp_path / "in.jsonl", RECORDS)
    assert command("cluster", source, "-k", 4, "-o", new, "--overwrite") != 0
    assert "holds 8 verdicts" in capsys.readouterr().err
    assert command("cluster", source, "--previous", new / "model", "-o", new, "--overwrite") == 0
    assert sum(run_of(new)["taught"][0][answer] for answer in ("yes", "no")) == 8


def test_an_id_with_padding_is_known_again():
    result = cluster([record | {"id": f" {record['id']} "} for record in RECORDS], 2, topics=TOPICS)
    queue = result.review(0, limit=2).assign(verdict="yes")
    for ids in (queue["doc_id"], queue["doc_id"].str.strip()):
        assert result.edit(verdicts=queue.assign(doc_id=ids)).verdicts["doc_id"].tolist() == queue["doc_id"].tolist()


def test_where_narrows_the_questions():
    result = cluster([record | {"half": n % 2} for n, record in enumerate(RECORDS)], 2, topics=TOPICS, keep="half")
    assert {int(doc_id[-1]) % 2 for doc_id in result.review(where={"half": "1"})["doc_id"]} == {1}
    for where in None, {"half": "1"}:
        checked = result.edit(verdicts=answered(result.review(0, check=True, where=where)))
        assert set(checked.accuracy["narrowed"]) == {bool(where)}


@pytest.mark.slow
def test_the_guide_runs(capsys):
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/reviewing.md").read_text("utf-8"), re.DOTALL)
    )
    exec(code.replace("segspark.cluster(", "cluster("), scope := {"cluster": cluster})
    accuracy = scope["result"].accuracy.set_index("measure")
    assert 0.5 < accuracy.loc["precision", "low"] < accuracy.loc["precision", "high"] <= 1
    assert not accuracy["out_of_date"].any() and len(scope["result"].verdicts) == 200
