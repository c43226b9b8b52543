"""Topics that the user asks for, by words and by labels."""

import json

import numpy as np
import pandas as pd
import pytest

import segspark
from corpora import collection, paragraph, topic_words, word
from segspark.topics.guided import samples
from tools import cluster, command, rows, run_of, tables, topics_by_document, write_jsonl

ROWS = ("memberships", "passages")
RECORDS = collection(150, 6)
TOPICS = {"Third": topic_words(3)[:3], "First": topic_words(1)[:3]}


@pytest.fixture(scope="module")
def guided():
    return cluster(RECORDS, 6, topics=TOPICS)


def members(result, topic):
    return {doc_id for doc_id, topics in topics_by_document(result).items() if topic in topics}


def agreement(result, topic, label, records=RECORDS):
    """Jaccard's, between the topic's members and the documents in which the label was planted."""
    true, found = {record["id"] for record in records if label in record["labels"]}, members(result, topic)
    return len(true & found) / len(true | found)


def planted(row):
    record = RECORDS[int(row["doc_id"][-5:])]
    return record["parts"][record["text"].count("\n\n", 0, row["start"])]


def labelled(count, spell=lambda labels: [f"class {label}" for label in labels], blank=None):
    return [record | {"known": spell(record["labels"]) if n < count else blank} for n, record in enumerate(RECORDS)]


def test_guided_topics_come_first_and_the_rest_do_not_repeat_them(guided):
    topics = guided.topics
    assert topics["label"].tolist()[:2] == ["Third", "First"]
    assert topics["guided"].tolist() == [True] * 2 + [False] * 4
    assert min(agreement(guided, 0, 3), agreement(guided, 1, 1)) > 0.9
    subjects = [next(n for n in range(6) if terms[0].split()[0] in topic_words(n)) for terms in topics["terms"]]
    assert subjects[:2] == [3, 1] and sorted(subjects[2:]) == [0, 2, 4, 5]


def test_it_finds_where(guided):
    assert {planted(row) for row in rows(guided.passages) if row["topic"] == 0} == {3}
    shown = [row for row in rows(guided.memberships) if row["topic"] == 1]
    assert {planted(row) for row in shown} == {1}
    assert 0.4 < pd.DataFrame(shown)["share"].mean() < 0.6


def test_guided_topics_may_overlap_and_both_keep_their_rows():
    result = cluster(RECORDS, 2, topics={"One": topic_words(1)[:3], "Same": topic_words(1)[3:6]})
    assert result.topics["label"].tolist() == ["One", "Same"]
    assert min(agreement(result, 0, 1), agreement(result, 1, 1)) > 0.85
    assert {planted(row) for row in rows(result.passages) if row["topic"] is not None} == {1}


@pytest.mark.parametrize(
    "topics",
    [
        {topic_words(2)[0].title(): []},
        {"An example": [next(r["text"].split("\n\n")[0] for r in collection(9, 6, seed=5) if r["parts"][0] == 2)]},
    ],
    ids=["name", "example"],
)
def test_a_name_or_an_example_is_enough(topics):
    assert agreement(cluster(RECORDS, topics=topics), 0, 2) > 0.85


@pytest.mark.parametrize("weight", [0.06, 8], ids=["rare", "dominant"])
def test_each_topic_finds_its_own_cut(weight):
    records = collection(300, 5, each=1, weights=[weight, 1, 1, 1, 1])
    assert agreement(cluster(records, topics={"It": topic_words(0)[:3]}), 0, 0, records) > 0.9


def test_an_absent_topic_stays_empty_though_its_words_occur_in_other_senses(tmp_path):
    entries = [topic_words(0)[5], topic_words(4)[5], "nebula", "telescope"]
    result = cluster(RECORDS, 7, topics={"Astronomy": entries})
    assert result.topics.loc[0, ["label", "documents", "passages"]].tolist() == ["Astronomy", 0, 0]
    assert "guided topic 0 (Astronomy) seems absent" in result.warnings[0]
    assert result.run["guided"][0]["not_found"] == ["nebula", "telescope", "Astronomy"]
    assert len(result.topics) == 7
    result.save(tmp_path / "out")
    edited = segspark.open(tmp_path / "out", engine="local").edit(rename={1: "One"})
    assert (edited.warnings, edited.run["guided"]) == (result.warnings, result.run["guided"])


def long_with_asides(count):
    """Long documents, of which so many say "score" or "stage" once, in a paragraph on something else."""
    records, random = collection(80, 4, paragraphs=20), np.random.default_rng(0)
    for number, record in enumerate(records[:count]):
        record["text"] += f"\n\nThe {['score', 'stage'][number % 2]} {paragraph(random, 8, 2)}"
    return records


@pytest.mark.slow
def test_words_that_long_documents_mention_in_passing_have_passages_but_few_members():
    result = cluster(long_with_asides(30), 5, topics={"Trials": ["score", "stage"]})
    assert result.topics.loc[0, "passages"] >= 30 and not result.warnings
    assert 1 <= result.topics.loc[0, "documents"] <= 15
    assert cluster(long_with_asides(30), 5, topics={"Score": []}).topics.loc[0, "documents"] >= 15


@pytest.mark.slow
def test_a_topic_with_half_its_words_missing_draws_a_warning_unless_it_is_large():
    records = long_with_asides(8)
    (warning,) = cluster(records, 5, topics={"Opera": ["soprano", "aria", "score", "stage"]}).warnings
    assert "guided topic 0 (Opera) seems absent" in warning and "(not found: soprano, aria, Opera)" in warning
    large = cluster(records, 4, topics={"First": ["soprano", "aria", *topic_words(1)[:2]]})
    assert not large.warnings and agreement(large, 0, 1, records) > 0.9


def test_a_topic_that_seems_absent_takes_a_hundredth_at_most_however_common_its_other_words_are():
    records = collection(300, 5, each=1, weights=[0.12, 1, 1, 1, 1])
    result = cluster(records, 5, topics={"Ballet": ["dancer", "choreography", "tutu", *topic_words(0)[:2]]})
    assert "(Ballet) seems absent" in result.warnings[0]
    assert 1 <= result.topics.loc[0, "documents"] <= 3 and result.topics.loc[0, "share"] <= 0.011


def test_poor_entries_do_not_empty_a_subject_that_documents_call_by_its_name():
    records = collection(300, 5, each=1, weights=[0.06, 1, 1, 1, 1])
    result = cluster(records, 5, topics={topic_words(0)[0]: ["paddy", "husk", topic_words(3)[59]]})
    true = {record["id"] for record in records if 0 in record["labels"]}
    assert len(members(result, 0) & true) >= 2 and members(result, 0) <= true


def test_a_rare_subject_does_not_take_in_the_documents_that_touch_on_it():
    records, random = collection(600, 4, each=1, paragraphs=6, first=1), np.random.default_rng(0)
    for number, record in enumerate(records[:45]):
        own = [paragraph(random, 0) for _ in range(40)] if number < 5 else [paragraph(random, 0, sentences=2)]
        record["text"] = "\n\n".join([record["text"], *own])
    result = cluster(records, 5, topics={"Rare": topic_words(0)[:3]})
    assert members(result, 0) == {record["id"] for record in records[:5]}
    assert result.passages.query("topic == 0")["doc_id"].nunique() >= 25


def test_a_name_alone_is_there_if_most_of_its_words_are():
    names = [f"{topic_words(0)[40]} and {topic_words(4)[40]}", f"{topic_words(0)[40]} zebra crossing"]
    told = cluster(RECORDS, 2, topics={name: [] for name in names}).run["guided"]
    assert [topic["present"] for topic in told] == [True, False]


def test_the_summary_says_what_was_learned_and_what_was_not_found():
    result = cluster(RECORDS, topics={topic_words(3)[0]: [topic_words(3)[1], topic_words(3)[2], "zebra"]})
    (told,) = result.run["guided"]
    assert told["not_found"] == ["zebra"]
    assert len(told["learned"]) == 10 and set(told["learned"]) <= set(topic_words(3)[3:])
    assert f"learned {told['learned'][0]}, " in repr(result) and "did not find zebra" in repr(result)


def test_the_users_words_survive_the_stop_list_and_the_vocabularys_bound():
    marks = {3: "It it it", 4: "patents"}
    records = [r | {"text": " ".join([r["text"], *(marks.get(n, "") for n in r["labels"][:1])])} for r in RECORDS]
    result = cluster(records, topics={"IT": [], "Patent": []}, vocabulary=100, stop_words="patent")
    assert [topic["not_found"] for topic in result.run["guided"]] == [[], []]
    assert min(len(members(result, 0)), len(members(result, 1))) > 0


def test_labels_teach_topics_only_when_asked():
    result = cluster(labelled(30), labels_col="known")
    assert result.topics["label"].tolist()[:6] == [f"class {n}" for n in range(6)]
    assert min(agreement(result, n, n) for n in range(6)) > 0.9
    assert not cluster(labelled(30), 6).topics["guided"].any()


@pytest.mark.slow
def test_labels_may_be_spelled_in_any_form():
    def joined(labels):
        return "; ".join(f"class {label}" for label in labels)

    plain = tables(cluster(labelled(30), 6, labels_col="known"))
    assert tables(cluster(labelled(30, joined, " "), 6, labels_col="known")) == plain
    for missing in ("NA", "NaN", "#N/A", -1):
        assert tables(cluster(labelled(30, joined, missing), 6, labels_col="known")) == plain
    for spell in (repr, lambda labels: repr(labels).replace(",", ""), lambda labels: repr(tuple(labels))):
        records = labelled(30, lambda labels, spell=spell: spell([f"class {label}" for label in labels]))
        assert tables(cluster(records, 6, labels_col="known")) == plain
    numbers = cluster(labelled(60, lambda labels: [2.0 * label + 2 for label in labels]), 6, labels_col="known")
    assert numbers.topics["label"].tolist() == ["2", "4", "6", "8", "10", "12"]


def test_a_class_with_a_name_of_the_file_is_that_topic():
    result = cluster(labelled(30), topics={"Class 4": [], "Other": topic_words(1)[:3]}, labels_col="known")
    assert result.topics["label"].tolist()[:4] == ["Class 4", "Other", "class 0", "class 1"]
    assert min(agreement(result, 0, 4), agreement(result, 1, 1)) > 0.9


def test_one_class_is_told_from_the_unlabelled():
    records = labelled(50, lambda labels: "found" if 2 in labels else None)
    assert agreement(cluster(records, labels_col="known"), 0, 2) > 0.8


@pytest.mark.slow
def test_a_rare_class_reaches_the_sample_on_any_partitioning(monkeypatch):
    monkeypatch.setattr(samples, "_SAMPLE_VALUES", 4000)
    records = collection(600, 5, each=1, weights=[0.04, 1, 1, 1, 1])
    one, many = (cluster(records, 5, labels_col="labels", partitions=n) for n in (1, 7))
    assert agreement(one, 0, 0, records) == 1
    assert tables(one) == tables(many)


@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"unit": "document"}, {"k": 7, "force_topic": True}])
def test_a_saved_model_gives_the_fits_rows_without_labels(settings, tmp_path):
    result = cluster(labelled(30), topics={"Absent": []}, labels_col="known", **settings)
    result.model.save(tmp_path / "model")
    assigned = segspark.load(tmp_path / "model").assign(RECORDS, engine="local")
    assert tables(assigned, ROWS) == tables(result, ROWS)
    assert assigned.topics["guided"].tolist() == result.topics["guided"].tolist()


def test_a_refit_never_ends_a_guided_topic_and_can_add_one(guided):
    without = [record for record in RECORDS if 3 not in record["labels"]]
    second = cluster(without, previous=guided.model.name_topics({0: "Renamed"}), topics={"Fifth": topic_words(5)[:3]})
    assert second.topics.query("guided")[["topic", "label"]].values.tolist() == [
        [0, "Renamed"],
        [1, "First"],
        [6, "Fifth"],
    ]
    assert members(second, 0) == set() and agreement(second, 6, 5, without) > 0.9
    assert agreement(cluster(RECORDS, previous=second.model), 0, 3) > 0.9


def test_a_refit_keeps_what_labels_taught_without_them():
    first, fresh = cluster(labelled(30), labels_col="known"), collection(150, 6, seed=2)
    second = cluster(fresh, previous=first.model)
    assert min(agreement(second, n, n, fresh) for n in range(6)) > 0.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Native title = []", "not valid TOML"),
        ('Tax = "vat"', "'Tax' is not given a list of words"),
        ("[Tax]\nword = []", "takes only 'words' and 'not'"),
        ('Tax = ["*tax"]', "* may only end a word"),
        ("Tax = []\ntax = []", "the topic 'tax' twice"),
        ("", "has 0 topics"),
        ("A = []\nB = []\nC = []", "k is 2, and counts the 3 guided topics too"),
    ],
)
def test_a_bad_file_is_refused_before_the_input_is_read(text, cause, tmp_path, capsys):
    (tmp_path / "t.toml").write_text(text)
    assert command("cluster", tmp_path / "none", "-o", tmp_path / "out", "-k", 2, "--topics", tmp_path / "t.toml") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_column_that_holds_no_classes_is_refused():
    with pytest.raises(segspark.InputError, match="'known' has no label"):
        cluster(labelled(0), labels_col="known")
    with pytest.raises(segspark.InputError, match="over 500 different labels"):
        cluster([{"text": word(n), "known": word(n)} for n in range(600)], labels_col="known")


def test_evaluate_scores_by_name_and_accounts_for_every_id(tmp_path, capsys):
    records = [record | {"id": n} for n, record in enumerate(labelled(30))]
    (tmp_path / "t.toml").write_text('"sub-ject" = []')
    source, out = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out"
    assert command("cluster", source, "-o", out, "--labels-col", "known", "--topics", tmp_path / "t.toml") == 0
    assert run_of(out)["guided"][1]["labelled"] == sum(0 in record["labels"] for record in RECORDS[:30])
    # Classes 0 and 1 change names, which no matching after the fact would notice.
    truth = [{"id": r["id"], "labels": [f"Class {n ^ (n < 2)}" for n in r["labels"]]} for r in records[:140]]
    write_jsonl(tmp_path / "truth.jsonl", [*truth, {"id": 999, "labels": ["Class 2"]}])
    capsys.readouterr()
    assert command("evaluate", out, "--truth", tmp_path / "truth.jsonl", "--exclude-labelled") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["documents"] == 110 and scores["mcc"] > 0.9
    assert {why: each["documents"] for why, each in scores["not_scored"].items()} == {
        "only_in_truth": 1,
        "only_in_result": 10,
        "labelled": 30,
    }
    named = scores["named"]
    assert named["without_class"] == ["sub-ject"]
    assert named["topics"]["Class 0"]["mcc"] < 0.1 and named["topics"]["Class 2"]["recall"] > 0.95


def test_the_notebook_marks_guided_topics(guided):
    assert guided._repr_html_().count("(guided)") == 2
