"""Opening a result, finding passages in it, comparing groups, and files for people without Python."""

import datetime
import io
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook

import segspark
from corpora import collection, topic_words
from segspark import InputError, SettingsError
from segspark.store import workbook
from tools import cluster, command, rows, run_of, tables, topics_by_document

COLUMNS = ["doc_id", "title", "start", "end", "text", "topic", "label", "score"]
RARE = "The zygomatic quokka slept."


@pytest.fixture(scope="module")
def documents(records):
    made = [
        record | {"title": f"=Title {i}", "desk": None if i < 5 else f"desk {min(record['labels'])}"}
        for i, record in enumerate(records)
    ]
    made[7] |= {"text": f"{made[7]['text']} {RARE}"}
    made[8] |= {"text": "\n\n".join([made[8]["text"], *(" ".join(topic_words(t)[:13]) for t in range(4))])}
    return [*made, {"id": "numbers", "text": "1 2 3", "desk": "desk 0"}, {"id": "rejected", "text": ""}]


@pytest.fixture(scope="module")
def live(documents):
    return cluster(documents, 4, keep="desk", partitions=3).edit(rename={1: "Harbours"})


@pytest.fixture(scope="module")
def out(live, tmp_path_factory):
    live.save(path := tmp_path_factory.mktemp("asked") / "out")
    return path


@pytest.fixture(scope="module")
def opened(out):
    return segspark.open(out, engine="local")


def test_an_opened_result_is_the_saved_one(live, opened, tmp_path):
    names = ("memberships", "passages", "topics", "documents", "rejected")
    assert tables(opened, names) == tables(live, names)
    assert (opened.model.labels, repr(opened)) == (live.model.labels, repr(live))
    assert opened.show_document("s0-00003") == live.show_document("s0-00003")
    opened.save(tmp_path / "copy")
    assert tables(tmp_path / "copy", names) == tables(live, names)
    for ask in (lambda r: r.find([0, 1]), lambda r: r.find(like=RARE), lambda r: r.by("desk"), lambda r: r.shares()):
        assert rows(ask(opened)) == rows(ask(live)) != []


def test_opening_says_what_is_wrong(fitted, tmp_path):
    with pytest.raises(InputError, match="no finished result"):
        segspark.open(tmp_path, engine="local")
    fitted.save(tmp_path / "out")
    earlier = segspark.open(tmp_path / "out", engine="local")
    fitted.save(tmp_path / "out", overwrite=True)
    with pytest.raises(InputError, match="open it again"):
        earlier.find(0)
    next((tmp_path / "out" / "passages").iterdir()).unlink()
    with pytest.raises(InputError, match="has lost passages/part-"):
        segspark.open(tmp_path / "out", engine="local")


def test_a_topic_gives_its_best_passages_with_their_text(opened, documents):
    found, by_id = opened.find(" harbours", limit=7), {document["id"]: document for document in documents}
    assert list(found.columns) == COLUMNS
    assert list(found["score"]) == sorted(opened.passages.query("topic == 1")["score"], reverse=True)[:7]
    for row in found.itertuples():
        document = by_id[row.doc_id]
        assert (row.title, row.text, row.label) == (
            document["title"],
            document["text"][row.start : row.end],
            "Harbours",
        )
    assert rows(opened.find("1", limit=7)) == rows(found)
    assert len(opened.find(1, limit=0)) == 0


def test_several_topics_mean_the_documents_that_have_them_all(opened):
    found = opened.find([0, "Harbours"], limit=1000)
    both = [doc_id for doc_id, topics in topics_by_document(opened).items() if topics >= {0, 1}]
    shown = opened.memberships[opened.memberships["doc_id"].isin(both)].query("topic < 2").reset_index(drop=True)
    assert rows(found[["doc_id", "topic", "start", "end"]]) == rows(shown[["doc_id", "topic", "start", "end"]]) != []
    assert list(found["score"][::2]) == sorted(shown.groupby("doc_id")["share"].min().round(4), reverse=True)
    assert rows(opened.find([0, 1], limit=5)) == rows(found[:4])


def test_the_threshold_can_be_lowered_after_the_fit(tmp_path):
    records = [each | {"text": each["text"].partition("\n\n")[2]} for each in collection(documents=40, topics=5)]
    strict, loose = (cluster(records, 5, min_share=share) for share in (0.9, 0.2))
    strict.save(tmp_path / "out")
    found = segspark.open(tmp_path / "out", engine="local").find(0, min_share=0.2, limit=1000)
    assert set(found["doc_id"]) == set(loose.memberships.query("topic == 0")["doc_id"])
    assert set(found["doc_id"]) > set(strict.memberships.query("topic == 0")["doc_id"])
    assert rows(strict.model.assign(records, engine="local", min_share=0.2).memberships) == rows(loose.memberships)


@pytest.mark.parametrize("like", ["zygomatic", "Quokkas!", "a sleeping, zygomatic quokka"])
def test_a_rare_word_finds_its_passage(opened, like):
    assert opened.find(like=like)["text"][0].endswith(RARE)


def test_a_word_beyond_the_vocabulary_is_found_too(documents):
    assert cluster(documents, 4, vocabulary=300).find(like="quokka")["text"][0].endswith(RARE)


def test_similarity_reaches_passages_on_the_subject_that_lack_the_words(opened):
    word = topic_words(2)[50]
    found = opened.find(like=word, limit=25)
    has = list(found["text"].str.contains(word))
    assert has == sorted(has, reverse=True)
    assert 0 < sum(has) < 25
    assert found["topic"].value_counts().iloc[0] >= 23
    assert found["score"].is_monotonic_decreasing
    assert found["score"].between(0, 1).all()
    assert len(opened.find(like="xylophone")) == 0


def test_a_passage_is_most_like_itself_and_topics_narrow_the_search(opened):
    passage = opened.find(2, limit=30).iloc[-1]
    assert opened.find(like=passage["text"])["text"][0] == passage["text"]
    narrowed = opened.find([2, 3], like=passage["text"], limit=1000)
    assert set(narrowed["doc_id"]) == set(opened.find([2, 3], limit=1000)["doc_id"])
    assert narrowed["topic"][0] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to find"),
        ({"topics": 9}, "no topic 9"),
        ({"topics": "Harbor"}, r"did you mean 1 \(Harbours\)"),
        ({"like": "of the 1"}, "no word to search by"),
        ({"topics": 0, "min_share": 2}, "from 0 to 1"),
        ({"like": "quokka", "min_share": 0.1}, "give --topic too"),
        ({"topics": 0, "limit": -1}, "whole number"),
    ],
)
def test_a_bad_question_says_how_to_ask(opened, arguments, message):
    with pytest.raises(SettingsError, match=message):
        opened.find(**arguments)


def test_shares_have_no_threshold_and_groups_are_their_means(opened):
    shares = opened.shares().set_index("doc_id")
    assert list(shares.columns) == [f"topic_{topic}" for topic in range(4)]
    assert shares.sum(axis=1).round(9).to_dict() == {i: float(i != "numbers") for i in opened.documents["doc_id"]}
    assert ((shares > 0) & (shares < 0.1)).any(axis=None)
    for row in opened.memberships.itertuples():
        assert shares[f"topic_{row.topic}"][row.doc_id] == row.share
    desks = opened.documents.set_index("doc_id")["desk"].fillna("none")
    groups = opened.by("Desk").fillna({"desk": "none"})
    assert list(groups.columns) == ["desk", "topic", "label", "share", "documents", "members", "low", "high"]
    assert set(groups["desk"]) == set(desks)
    for row in groups.itertuples():
        own = shares[f"topic_{row.topic}"][desks.index[desks == row.desk]]
        assert (row.share, row.documents) == (pytest.approx(own.mean(), abs=1e-8), len(own))
    with pytest.raises(SettingsError, match="--keep court"):
        opened.by("court")


def test_too_many_groups_cost_the_comparison_and_not_the_run(documents, tmp_path, monkeypatch):
    monkeypatch.setattr("segspark.queries.compare.MOST_GROUPS", 2)
    cluster(documents, 4, group_col="desk").save(tmp_path / "out")
    assert "'desk' has over 2 different values" in run_of(tmp_path / "out")["warnings"][-1]
    assert not (tmp_path / "out" / "groups").exists()


def test_batches_are_asked_as_one_and_the_rest_needs_their_model(live, out, tmp_path, capsys):
    tagged, texts = tmp_path / "tagged", {}
    for batch, seed in (("monday", 1), ("tuesday", 2)):  # with the same ids
        records = [record | {"id": str(i)} for i, record in enumerate(collection(documents=8, topics=4, seed=seed))]
        live.model.assign(records, engine="local").save(tagged, batch=batch)
        texts[batch] = [record["text"] for record in records]
    opened = segspark.open(tagged, engine="local")
    assert len(opened.topics) == 8
    own = opened.passages.query("topic == 1")
    assert sorted(opened.find("Harbours", limit=1000)["text"]) == sorted(
        texts[row.batch][int(row.doc_id)][row.start : row.end] for row in own.itertuples()
    )
    for row in (*opened.find(1, limit=1000).itertuples(), *opened.topic_passages(1).itertuples()):
        assert row.text == texts[row.batch][int(row.doc_id)][row.start : row.end]
    assert len(opened.shares().groupby(["batch", "doc_id"])) == 16
    assert all(own[3][:40] in opened.show_document(3) for own in texts.values())
    assert opened.by("batch").groupby("batch")["share"].sum().round(6).to_dict() == {"monday": 1, "tuesday": 1}
    for arguments in (("find", tagged, "--like", "quokka"), ("edit", tagged, "-o", tmp_path / "new", "--drop", 0)):
        assert command(*arguments) == 2
        assert "--model" in capsys.readouterr().err
        assert command(*arguments, "--model", out / "model") == 0
    assert {row["doc_id"]: row["text"] for row in rows(tmp_path / "new" / "documents")} == {
        f"{batch}/{i}": text for batch in texts for i, text in enumerate(texts[batch])
    }
    assert list(segspark.open(tmp_path / "new", engine="local").model.labels) == [1, 2, 3]


def test_the_commands_print_rows_or_write_them(out, opened, tmp_path, capsys):
    assert command("find", out, "--like", "quokka", "--limit", 1) == 0
    assert RARE in " ".join(capsys.readouterr().out.split())
    assert command("by", out, "desk") == 0
    assert "desk (none): 5 documents" in capsys.readouterr().out
    for kind in ("jsonl", "csv", "XLSX"):
        assert command("find", out, "--topic", "Harbours", "--topic", 2, "-o", tmp_path / f"found.{kind}") == 0
    expected = opened.find([1, 2]).to_dict("records")
    assert list(map(json.loads, (tmp_path / "found.jsonl").read_text().splitlines())) == expected
    assert "\"'=Title" in (tmp_path / "found.csv").read_text()
    header, *cells = load_workbook(tmp_path / "found.XLSX")["passages"].rows
    assert [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in cells] == expected
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}
    assert command("find", out, "--topic", 0, "-o", tmp_path / "found.pdf") == 2
    assert ".xlsx, .csv or .jsonl" in capsys.readouterr().err


def test_the_workbook_has_titles_labels_and_text_beside_the_ids(live, documents, tmp_path):
    live.save(tmp_path / "out", export="xlsx")
    assert not list((tmp_path / "out").glob("exported*"))
    book, by_id = load_workbook(tmp_path / "out" / "xlsx" / "result.xlsx"), {each["id"]: each for each in documents}
    assert book.sheetnames == ["topics", "documents", "memberships", "passages", "rejected"]
    sheets = {
        sheet.title: [dict(zip(next(sheet.values), row, strict=True)) for row in list(sheet.values)[1:]]
        for sheet in book
    }
    for name, sheet in sheets.items():
        assert len(sheet) == len(getattr(live, name))
    for row in sheets["memberships"] + sheets["passages"]:
        document = by_id[row["doc_id"]]
        assert (row["title"], row["label"]) == (document.get("title"), live.model.labels.get(row["topic"]))
        assert row["text"] == document["text"][row["start"] : row["end"]]
    assert sum("Harbours (" in (row["its topics"] or "") for row in sheets["documents"]) == live.topics["documents"][1]
    live.save(tmp_path / "out", overwrite=True)
    assert not (tmp_path / "out" / "xlsx").exists()


def test_what_excel_cannot_hold_is_noted(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    texts = ["😀" * 20_000, "bell\x07", "#N/A", "_x0041_", "left out"]
    table, file = pa.table({"text": texts, "time": [datetime.datetime(1790, 1, 8)] * 5}), io.BytesIO()
    notes = workbook.write_workbook({"rows": ([table], table.schema)}, file)
    book = load_workbook(file)
    assert [note for (note,) in book["notes"].values] == ["note", *notes]
    assert "limit of 5 rows" in notes[0]
    assert "32,767 characters: 1;" in notes[1]
    _, (cut, time), *rest = book["rows"].values
    assert cut.endswith("[cut: see the sheet 'notes']")
    assert (32_760 < len(cut.encode("utf-16-le")) / 2 <= 32_767, time) == (True, "1790-01-08")
    assert [text for text, _ in rest] == ["bell\ufffd", "#N/A", "_x005F_x0041_"]


def test_exported_segments_carry_their_text(records, tmp_path):
    result, texts = segspark.segment(records[:5], engine="local"), {each["id"]: each["text"] for each in records}
    result.save(tmp_path / "out", export="jsonl")
    found = list(map(json.loads, (tmp_path / "out" / "jsonl" / "segments.jsonl").read_text().splitlines()))
    assert [row["text"] for row in found] == [texts[r.doc_id][r.start : r.end] for r in result.segments.itertuples()]
    result.save(tmp_path / "out", export="xlsx", overwrite=True)
    header, *cells = load_workbook(tmp_path / "out" / "xlsx" / "result.xlsx")["segments"].values
    assert [row[header.index("text")] for row in cells] == [row["text"] for row in found]
    opened = segspark.open(tmp_path / "out", engine="local")
    assert rows(opened.segments) == rows(result.segments)
    with pytest.raises(InputError, match="segment finds no topics"):
        opened.find(0)


def test_a_limit_under_the_number_of_topics_does_not_part_a_document(opened, caplog):
    assert [len(opened.find([0, 1], limit=limit)) for limit in (1, 2, 3)] == [0, 2, 2]
    assert "raise the limit" in caplog.text


def test_questions_leave_no_trace_in_the_saved_run(documents, tmp_path):
    result = cluster(documents, 4)
    result.save(tmp_path / "before")
    result.find(0)
    result.by("source")
    result.save(tmp_path / "after")
    segspark.open(tmp_path / "after", engine="local").save(tmp_path / "copy")
    before, after, copy = ([s["name"] for s in run_of(tmp_path / out)["stages"]] for out in ("before", "after", "copy"))
    assert before == after == copy
    assert [stage["name"] for stage in result.run["stages"]] == before[:-2]


@pytest.mark.parametrize(("column", "keep"), [("source", ()), ("Title", ()), ("DESK", ("desk",))])
def test_group_col_takes_any_column_that_by_takes(documents, tmp_path, column, keep):
    (result := cluster(documents, 4, group_col=column, keep=keep)).save(tmp_path / "out")
    assert rows(tmp_path / "out" / "groups") == rows(result.by(column)) != []


def test_a_result_without_shares_gets_them_from_its_memberships(live, tmp_path):
    live.save(out := tmp_path / "out")
    shutil.rmtree(out / "shares")
    file = next((out / "memberships").iterdir())
    old = pq.read_table(out / "memberships").drop_columns(["start", "end"])
    shutil.rmtree(out / "memberships")
    file.parent.mkdir()
    pq.write_table(old, file)
    (out / "run.json").write_text(json.dumps({key: value for key, value in run_of(out).items() if key != "files"}))
    opened = segspark.open(out, engine="local")
    assert "shares under its threshold count as 0" in opened.warnings[-1]
    assert list(opened.memberships) == list(live.memberships)
    assert opened.shares().sum(numeric_only=True).sum() == pytest.approx(live.memberships["share"].sum())
    assert rows(opened.find(1)) == rows(live.find(1))
    assert (rows(opened.edit().shares()), opened.edit().warnings) == (rows(live.shares()), live.warnings)
