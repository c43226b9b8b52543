"""Merging, dropping, splitting and naming topics, and what becomes of that in later runs."""

import logging
from collections import Counter, defaultdict

import numpy as np
import pytest
from openpyxl import load_workbook

import segspark
from corpora import collection, paragraph, topic_words
from segspark import InputError, SettingsError
from tools import cluster, command, rows, run_of, tables, topics_by_document


def shares(result):
    return result.shares().set_index("doc_id").sort_index()


def of_topics(table, *topics):
    return [row for row in rows(table) if row["topic"] in topics]


def places(result, *topics):
    return {(row["doc_id"], row["start"], row["end"]) for row in of_topics(result.passages, *topics)}


def subject(result, topic):
    """The planted subject whose words a topic's label has."""
    first = result.model.labels[topic].split(", ")[0].split()[0]
    return next(number for number in range(8) if first in topic_words(number))


@pytest.fixture(scope="module")
def coarse(records):
    """Four subjects in two topics."""
    return cluster(records, 2)


@pytest.fixture(scope="module")
def edited(coarse):
    """Two of the subjects apart, the third merged into the first, and the fourth dropped."""
    return coarse.edit(split={0: 2, 1: 2}).edit(merge=[[2, 4]], drop=[5], rename={3: "Third"})


def test_a_merged_topic_has_the_passages_and_the_shares_of_its_parts(fitted):
    merged, before = fitted.edit(merge=[[2, 0]]), shares(fitted)
    assert list(merged.topics["topic"]) == list(merged.model.labels) == [1, 2, 3]
    assert places(merged, 2) == places(fitted, 0, 2)
    assert list(shares(merged)["topic_2"]) == pytest.approx(list(before["topic_0"] + before["topic_2"]), abs=1e-12)
    for name in ("passages", "memberships", "topics"):
        assert of_topics(getattr(merged, name), 1, 3) == of_topics(getattr(fitted, name), 1, 3)
    assert merged.run["edits"]["former"] == [
        {"topic": 0, "label": fitted.model.labels[0], "fate": "merged", "into": [2]}
    ]


def test_shares_add_up_before_the_threshold():
    records = collection(documents=40, topics=4)
    # Its largest subject has 4 of its 10 paragraphs, and two others have 3 each.
    text = "\n\n".join(paragraph(np.random.default_rng(i), part) for i, part in enumerate([0] * 4 + [1, 2] * 3))
    result = cluster([*records, {"id": "uneven", "text": text}], 4, min_share=0.35, neighbours=False)
    largest, second, third = sorted(range(4), key=lambda topic: subject(result, topic))[:3]
    assert topics_by_document(result)["uneven"] == {largest}
    assert topics_by_document(result.edit(merge=[[second, third]]))["uneven"] == {largest, second}


def test_a_dropped_topic_keeps_its_text_from_the_others(fitted):
    dropped = fitted.edit(drop=[1])
    assert places(dropped, None) == places(fitted, 1, None)
    for name in ("passages", "memberships"):
        assert of_topics(getattr(dropped, name), 0, 1, 2, 3) == of_topics(getattr(fitted, name), 0, 2, 3)
    assert dropped.run["counts"]["dropped_words"] > 0
    assert not dropped.warnings
    junk = " ".join(topic_words(subject(fitted, 1)))
    assert len(fitted.model.assign([junk], engine="local").memberships) == 1
    assert len(dropped.model.assign([junk], engine="local", force_topic=True).memberships) == 0


def test_a_split_divides_only_its_topic_and_finds_the_subjects_in_it(coarse, records):
    split = coarse.edit(split={0: 2})
    assert {row["topic"]: row["parent"] for row in rows(split.topics)} == {1: None, 2: 0, 3: 0}
    assert places(split, 2, 3) == places(coarse, 0)
    assert of_topics(split.passages, 1) == of_topics(coarse.passages, 1)
    assert list(shares(split).eval("topic_2 + topic_3")) == pytest.approx(list(shares(coarse)["topic_0"]), abs=1e-12)
    planted, texts = defaultdict(Counter), {record["id"]: record for record in records}
    for row in of_topics(split.passages, 2, 3):
        record = texts[row["doc_id"]]
        planted[row["topic"]][record["parts"][record["text"][: row["start"]].count("\n\n")]] += 1
    assert [list(planted[topic]) for topic in (2, 3)] == [[subject(split, 2)], [subject(split, 3)]]
    path = dict(zip(split.topics["topic"], split.topics["path"], strict=True))
    assert {path[2], path[3]} == {coarse.topics["path"][0] + turn for turn in "01"}


def test_the_parts_of_a_split_are_not_labelled_by_what_they_share(records):
    common = "\n\n".join
    marked = [
        record
        | {
            "text": common(
                f"{text} {'harbour ' * 6 * (part < 2)}"
                for text, part in zip(record["text"].split("\n\n"), record["parts"], strict=True)
            )
        }
        for record in records
    ]
    result = cluster(marked, 3)
    topic = next(topic for topic, label in result.model.labels.items() if "harbour" in label)
    labels = result.edit(split={topic: 2}).model.labels
    assert "harbour" not in labels[3] + labels[4]


def test_edits_live_in_the_model(edited, records, tmp_path):
    edited.save(tmp_path / "out")
    model = segspark.load(tmp_path / "out")
    assert model.labels == edited.model.labels
    assert list(model.labels) == [2, 3]
    names = ("memberships", "passages")
    assert tables(model.assign(records, engine="local"), names) == tables(edited, names)
    with pytest.raises(SettingsError, match=r"topic 4 \(.*\) was merged into 2"):
        model.name_topics({4: "Gone"})


@pytest.mark.parametrize("settings", [{}, {"k": 2}, {"dimensions": 0}])
def test_a_refit_keeps_the_edits(edited, records, settings):
    refit = cluster(records + collection(documents=20, topics=4, seed=5), previous=edited.model, seed=2, **settings)
    assert refit.run["previous"] == {"continued": [3, 2], "new": [], "ended": []}
    assert refit.model.labels[3] == "Third"
    for topic in (2, 3, None):
        assert len(places(edited, topic) & places(refit, topic)) > 0.95 * len(places(edited, topic))


def test_a_refit_adds_new_subjects_with_new_ids_and_ends_parts_that_have_no_text(coarse, records):
    split = coarse.edit(split={0: 2})
    kept = [
        record for record in collection(documents=90, topics=6, seed=3) if subject(split, 3) not in record["labels"]
    ]
    refit = cluster(kept, previous=split.model)
    assert [topic["topic"] for topic in refit.run["previous"]["ended"]] == [3]
    assert min(refit.run["previous"]["new"]) == 4
    assert all(refit.topics["passages"])


@pytest.mark.parametrize("settings", [{"preset": "paper"}, {"unit": "document"}, {"algorithm": "osk-means"}])
def test_every_kind_of_model_can_be_edited_and_stored(records, settings, tmp_path):
    result = cluster(records, 4, **settings)
    edited = result.edit(merge=[[0, 1]], split={2: 2})
    assert places(edited, 0) == places(result, 0, 1)
    assert places(edited, 4, 5) == places(result, 2)
    edited.model.save(tmp_path / "model")
    assert rows(segspark.load(tmp_path / "model").assign(records, engine="local").passages) == rows(edited.passages)


def test_guided_topics_keep_their_members_through_edits(records):
    guided = cluster(records, 4, topics={"A": topic_words(0)[:3], "Also A": topic_words(0)[1:5]}, min_share=0.9)

    def members(result, *topics):
        return {row["doc_id"] for row in of_topics(result.memberships, *topics)}

    merged = guided.edit(merge=[[2, 0]])
    assert (merged.model.labels[2], list(merged.topics["guided"])) == ("A", [True, True, False])
    assert members(merged, 2) >= members(guided, 0) > set()
    assert members(guided.edit(split={0: 2}), 4, 5) == members(guided, 0)
    # The two overlap, and their words count once.
    assert (shares(guided.edit(merge=[[0, 1]]))["topic_0"] < 0.7).all()
    assert list(cluster(records, previous=merged.model).model.labels)[:2] == [1, 2]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"merge": [[0]]}, "two topics or more"),
        ({"merge": [[0, 9]]}, "no topic 9; its ids are 0, 1, 2, 3"),
        ({"merge": [[0, 1]], "drop": [1]}, "topic 1 is named 2 times"),
        ({"merge": "0,1"}, r"like \[\[2, 6, 7\]\]"),
        ({"drop": [0, 1, 2, 3]}, "every topic"),
        ({"drop": [1.5]}, "whole numbers"),
        ({"split": {0: 1}}, "from 2 to 32"),
        ({"split": [0]}, "like {5: 4}"),
        ({"drop": [0], "rename": {0: "Gone"}}, "was dropped"),
        ({"rename": {0: 7}}, "give text"),
    ],
)
def test_a_bad_edit_is_refused_before_any_work(fitted, edits, message, monkeypatch):
    monkeypatch.setattr("segspark.jobs.edit", None)
    with pytest.raises(SettingsError, match=message):
        fitted.edit(**edits)


def test_a_topic_of_copies_cannot_be_split(records):
    copies = [{"id": f"copy{i}", "text": " ".join(topic_words(7))} for i in range(4)]
    result = cluster(records + copies, 5)
    (topic,) = {row["topic"] for row in rows(result.passages) if row["doc_id"].startswith("copy")}
    with pytest.raises(InputError, match="leave it whole"):
        result.edit(split={topic: 2})


def test_a_function_names_topics_from_their_terms_and_examples(fitted, tmp_path):
    def name(terms, examples):
        assert any(terms[0] in example for example in examples)
        return None if terms == list(fitted.topics["terms"][0]) else terms[0].upper()

    expected = {row["topic"]: row["terms"][0].upper() for row in rows(fitted.topics)} | {0: fitted.model.labels[0]}
    fitted.save(tmp_path / "out")
    for model in (fitted.model, segspark.load(tmp_path / "out" / "model")):
        assert model.name_topics(name).labels == expected
    assert (
        list(fitted.edit(split={1: 2}, rename=lambda terms, _: terms[0].upper()).topics["label"].str.isupper())
        == [True] * 5
    )


def test_one_name_for_two_topics_points_to_merging(fitted, caplog):
    with caplog.at_level(logging.WARNING, "segspark"):
        fitted.model.name_topics({0: "Tax", 2: "tax "})
    assert "--merge 0,2" in caplog.text
    assert "--merge 1,3" in fitted.edit(rename={1: "Tax", 3: "Tax"}).warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("export", ["csv", "xlsx"])
@pytest.mark.parametrize("way", ["command", "python"])
def test_names_agree_everywhere_in_a_result(records, tmp_path, export, way):
    out = tmp_path / "out"
    result = cluster([record | {"desk": "news"} for record in records], 4, group_col="desk").edit(split={0: 2})
    result.save(out, export=export)
    before = sorted(path.relative_to(out) for path in out.rglob("*"))
    if way == "command":
        assert command("name", out / "model", "1=Harbours", "4=Harbours") == 0
    else:
        result.model.name_topics({1: "Harbours", 4: "Harbours"}).save(out / "model", overwrite=True)
    assert sorted(path.relative_to(out) for path in out.rglob("*")) == before
    for table in ("topics", "groups"):
        assert {row["topic"] for row in rows(out / table) if row["label"] == "Harbours"} == {1, 4}
    assert "Harbours" in (out / "report.html").read_text()
    assert "--merge 1,4" in run_of(out)["warnings"][-1]
    if export == "csv":
        assert all((out / "csv" / f"{table}.csv").read_text().count("Harbours") == 2 for table in ("topics", "groups"))
    else:
        book = load_workbook(out / "xlsx" / "result.xlsx")
        assert all("Harbours" in str(list(book[sheet].values)) for sheet in ("topics", "documents", "passages"))
    assert command("name", out, "4=") == 0
    assert run_of(out)["warnings"] == []


def test_the_command_gives_what_python_gives_from_the_output_alone(coarse, edited, tmp_path, capsys):
    coarse.save(tmp_path / "a")
    assert command("edit", tmp_path / "a", "-o", tmp_path / "b", "--split", "0:2", "--split", "1:2") == 0
    last = ("--merge", "2,4", "--drop", "5", "--rename", "3=Third", "--overwrite")
    assert command("edit", tmp_path / "b", "-o", tmp_path / "b", *last) == 0
    assert tables(tmp_path / "b") == tables(edited)
    assert rows(tmp_path / "b" / "documents") == rows(tmp_path / "a" / "documents")
    assert "Third" in (tmp_path / "b" / "report.html").read_text()
    for flags, message in (((), "nothing to change"), (("--split", "5"), "as in --split 5:4")):
        assert command("edit", tmp_path / "a", "-o", tmp_path / "c", *flags) == 2
        assert message in capsys.readouterr().err
    assert not (tmp_path / "c").exists()


def live_and_reopened(result, out, model=None):
    result.save(out)
    return result, segspark.open(out, model, engine="local")


@pytest.mark.parametrize("settings", [{"min_share": 0.6}, {"sentences": "lines"}, {"force_topic": True}])
def test_an_edit_keeps_the_settings_that_assign_was_given(fitted, records, tmp_path, settings):
    lines = [record | {"text": record["text"].replace(". ", ".\n")} for record in records[:10]]
    tagged = fitted.model.assign(lines, engine="local", **settings)
    for result in live_and_reopened(tagged, tmp_path / "out", fitted.model):
        renamed = result.edit(rename={0: "First"})
        assert tables(renamed, ("memberships", "passages")) == tables(tagged, ("memberships", "passages"))
        assert renamed.model.settings == fitted.model.settings | settings
        assert result.model.settings == fitted.model.settings


def test_an_edit_keeps_the_warnings_about_the_input(records, tmp_path):
    dated = [record | {"when": "2024-01-02" if i else "never"} for i, record in enumerate(records)]
    fit = cluster([*dated, {"id": "empty", "text": ""}], 4, time_col="when")
    assert len(fit.warnings) == 2
    for result in live_and_reopened(fit, tmp_path / "out"):
        edited = result.edit(rename={0: "First"}).edit(rename={1: "Second"})
        assert edited.warnings == fit.warnings
        for key in ("rejected_reasons", "settings", "inputs", "counts"):
            assert edited.run[key] == fit.run[key]


def test_an_edit_of_batches_counts_the_rejections_of_all(fitted, records, tmp_path):
    for number, record in enumerate(records[:2]):
        fitted.model.assign([record, {"text": ""}], engine="local").save(tmp_path / "out", batch=str(number))
    edited = segspark.open(tmp_path / "out", fitted.model, engine="local").edit(rename={0: "First"})
    assert sum(edited.run["rejected_reasons"].values()) == len(edited.rejected) == 2


def test_an_edit_keeps_the_warning_of_a_second_language(tmp_path):
    english = "The bees of the {} hive are in the garden, and they have more honey than we can eat with our bread."
    german = "Der Imker ist mit dem {} Schiff auf dem Fluss, und er hat auch eine Kiste, die nicht von uns ist."
    words = topic_words(0)
    fit = cluster([(english if i % 3 else german).format(words[i]) for i in range(45)], 2, boilerplate=False)
    (warning,) = (warning for warning in fit.warnings if "second language" in warning)
    for result in live_and_reopened(fit, tmp_path / "out"):
        assert warning in result.edit(rename={0: "First"}).warnings
