"""Comparing groups with intervals, narrowing a question, and the columns that metadata and folders give."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import load_workbook
from scipy.stats import beta

import segspark
from segspark import InputError, SettingsError
from segspark.cli import answers
from segspark.engine.local import LocalEngine
from segspark.queries import compare
from segspark.queries.columns import Column
from segspark.queries.intervals import interval
from tools import cluster, command, rows, write_jsonl

GREENS = "Grüne"
SPELLINGS = ["spd", GREENS, " spd\u00a0", unicodedata.normalize("NFD", GREENS)]
NO_FINDING = "no group stands out by more than chance"


@pytest.fixture(scope="module")
def dated(records):
    return [
        record | {"party": SPELLINGS[n % 4], "day": f"{2017 + n % 3}-{n % 12 + 1:02}-28", "seats": n}
        for n, record in enumerate(records)
    ]


@pytest.fixture(scope="module")
def result(dated):
    return cluster(dated, 4, keep="party,seats", time_col="day", partitions=3)


def compared(shares, groups):
    """The answer of `by` for a matrix of (documents, topics)."""
    ids, (row, topic) = np.arange(len(groups)).astype(str), shares.nonzero()
    documents, engine = pa.table({"doc_id": ids, "g": groups.astype(str)}), LocalEngine()
    table = pa.table({"doc_id": ids[row], "topic": topic, "share": shares[row, topic]})
    every = range(shares.shape[1])
    found = compare.by([Column.plain("g")], engine.distribute([documents]), every, shares=engine.distribute([table]))
    return found.add_column(2, "label", found["topic"].cast(pa.string()))


def skewed(random, documents):
    """Shares of topics that from one document in two to one in fifty has at all."""
    return random.beta(1, 3, (documents, 6)) * (random.random((documents, 6)) < [0.5, 0.3, 0.2, 0.1, 0.05, 0.02])


@pytest.mark.parametrize("size", [30, 100])
def test_intervals_of_random_groups_hold_the_mean_of_all(size):
    shares = skewed(np.random.default_rng(0), 200 * size)
    found = compared(shares, np.arange(len(shares)) // size).to_pandas()
    mean = shares.mean(axis=0)[found["topic"]]
    held = ((found["low"] <= mean) & (mean <= found["high"])).groupby(found["topic"]).mean()
    assert held.min() >= 0.9
    assert held[0] < 0.99  # so they are not merely wide


def test_for_shares_of_0_or_1_the_interval_is_jeffreys():
    low, high = interval(*(np.array([value]) for value in (20, 3.0, 3.0, 1.0)))
    assert [*low, *high] == pytest.approx(beta(3.5, 17.5).interval(0.95))


def test_chance_is_seldom_a_finding_and_a_tiny_group_does_not_lead():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(7), [1, 2, 3, 30, 60, 100, 200])
    assert sum(NO_FINDING in answers.groups(compared(skewed(random, len(groups)), groups)) for _ in range(40)) >= 37
    shares = skewed(random, len(groups))
    shares[groups < 2, 0], shares[groups == 5, 0] = 0.9, shares[groups == 5, 0] / 2 + 0.15
    lines = answers.groups(compared(shares, groups)).splitlines()
    assert lines[0] == "group 5: 100 documents"
    assert [line for line in lines if line.startswith("*")] == [lines[1]]
    assert [line for line in lines if line.startswith("group ")][-1] == "group 0: 1 document, so no interval"


def test_two_columns_cross_and_values_that_look_alike_are_one(result):
    documents = result.documents.merge(result.shares()).set_index("doc_id")
    documents["party"] = [unicodedata.normalize("NFC", party.strip()) for party in documents["party"]]
    found = result.by("Party,year")
    assert (set(found["party"]), set(found["year"])) == ({"spd", GREENS}, {"2017", "2018", "2019"})
    for row in found.itertuples():
        own = documents[(documents["party"] == row.party) & (documents["time"].dt.year == int(row.year))]
        members = result.memberships.query("topic == @row.topic")["doc_id"].isin(own.index).sum()
        assert (row.documents, row.members) == (len(own), members)
        assert row.low < row.share == pytest.approx(own[f"topic_{row.topic}"].mean(), abs=1e-8) and row.share < row.high
    narrowed = result.by(["party", "year"], topics=2).query("share > 0")
    assert narrowed.to_dict("records") == found.query("topic == 2").to_dict("records")
    firsts = [result.by(name)[name][0] for name in ("time", "decade", "quarter", "time:month", "day")]
    assert firsts == ["2017", "2010s", "2017Q1", "2017-01", "2017-01-28"]
    alone = result.by("doc_id", topics=[0])
    assert len(alone) == 60 and alone[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ("party=spd", lambda n: n % 2 == 0),
        ({"party": SPELLINGS[3], "year": [2017, 2019]}, lambda n: n % 2 and n % 3 != 1),
        (["time=2018..2019", "seats=..29"], lambda n: n % 3 and n < 30),
        (["time=2017-04-28..2018Q1"], lambda n: n % 12 in (3, 6, 9, 1)),
        (["seats=7", "seats=50..", "decade=2010s"], lambda n: n == 7 or n >= 50),
    ],
)
def test_where_narrows_every_question(result, dated, where, wanted):
    ids = {record["id"] for n, record in enumerate(dated) if wanted(n)}
    assert set(result.by("doc_id", where=where)["doc_id"]) == ids
    theirs = [row for row in rows(result.find(1, limit=1000)) if row["doc_id"] in ids]
    assert rows(result.find(1, where=where, limit=1000)) == theirs != []
    assert set() < set(result.find(like=dated[0]["text"], where=where, limit=1000)["doc_id"]) <= ids


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("party=SPD", "no document has party=SPD; the nearest are 'spd', 'Grüne'"),
        ("time=2031..", "the nearest are '2019', '2018', '2017'"),
        ("seats=99", "the nearest are '59', '58'"),
        ("time=soon", "'soon' is no time"),
        ("time=2017-13", "is no time"),
        ("party", "write COL=VALUE"),
        ("court=x", "--keep court"),
        ({"party": []}, "lists no value"),
    ],
)
def test_a_condition_that_nothing_meets_says_what_is_near(result, where, message):
    with pytest.raises(SettingsError, match=message):
        result.find(0, where=where)


def test_the_commands_narrow_and_cross(result, tmp_path, capsys):
    result.save(out := tmp_path / "out")
    assert command("by", out, "party,year", "--where", "time=2018..", "-o", tmp_path / "a.xlsx") == 0
    header, *cells = load_workbook(tmp_path / "a.xlsx")["groups"].values
    assert header == ("party", "year", "topic", "label", "share", "documents", "members", "low", "high")
    assert {row[1] for row in cells} == {"2018", "2019"}
    for question in (("by", out, "party"), ("find", out, "--topic", 0)):
        assert command(*question, "--where", "seats=0", "--where", f"party={GREENS}") == 0
    assert capsys.readouterr().out.splitlines()[1:] == [
        "no document that meets all the conditions has a topic",
        "no passage matches",
    ]


@pytest.fixture
def files(records, tmp_path):
    for n, name in enumerate(["spd/2017.txt", "cdu/2017.txt", "cdu/Übersicht.md", "other.txt"]):
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "in" / name).write_text(records[n]["text"])
    return tmp_path / "in"


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl", "parquet"])
def test_metadata_gives_files_their_columns(fitted, files, kind):
    names = ["in/spd/2017.txt", unicodedata.normalize("NFD", "Übersicht.md"), "other", "gone.txt"]
    frame = pd.DataFrame({"File Name": names, "Party": list("abcd"), "date": ["2017", "n.d.", "2019", "2020"]})
    path = files / f"about.{kind}"
    write = getattr(frame.assign(title="A title"), "to_" + {"xlsx": "excel", "jsonl": "json"}.get(kind, kind))
    write(path, **({"orient": "records", "lines": True} if kind == "jsonl" else {"index": False}))
    tagged = fitted.model.assign(files, metadata=path, group_col="party", time_col="date", engine="local")
    found = {row["doc_id"]: (row["party"], row["time"] and row["time"].year) for row in rows(tagged.documents)}
    assert found == {
        "spd/2017.txt": ("a", 2017),
        "cdu/2017.txt": (None, None),
        "cdu/Übersicht.md": ("b", None),
        "other.txt": ("c", 2019),
    }
    assert (len(tagged.rejected), list(tagged.documents["title"]).count("A title")) == (0, 3)
    assert tagged.warnings[0] == f"documents that have no row in about.{kind}: 1, such as 'cdu/2017.txt'"
    assert tagged.warnings[1].startswith(f"rows of about.{kind} that match no document: 1, such as line")
    assert "invalid date: 'n.d.'" in tagged.warnings[2]


def test_metadata_by_id_acts_as_the_inputs_own_columns(records, tmp_path):
    own = [record | {"labels": [f"class {n}" for n in record["labels"]], "desk": "x"} for record in records]
    write_jsonl(tmp_path / "about.jsonl", [{"id": each["id"], "labels": each["labels"], "file": "a"} for each in own])
    bare = [{name: record[name] for name in ("id", "text", "desk")} for record in own]
    settings = {"labels_col": "labels", "keep": "desk"}
    joined, whole = cluster(bare, 4, metadata=tmp_path / "about.jsonl", **settings), cluster(own, 4, **settings)
    assert (rows(joined.documents), rows(joined.memberships)) == (rows(whole.documents), rows(whole.memberships))
    assert joined.warnings == whole.warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "there is no file"),
        ("name,party\nother.txt,a\n", "no column id or file"),
        ("file,party\nother.txt,a\nother.txt,b\n", "several rows for 'other.txt'"),
        ("file,party\nother.txt,a,b\n", "line 2: too many cells"),
        ("file,court\nother.txt,a\n", "no column 'party'"),
        ("file,party\n" + "".join(f"{n},a\n" for n in range(6)), "over 10 cells"),
    ],
)
def test_bad_metadata_stops_the_run(files, tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("segspark.read.metadata.MOST_CELLS", 10)
    if text:
        (tmp_path / "about.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        segspark.segment(files, metadata=tmp_path / "about.csv", keep="party", engine="local")


@pytest.mark.parametrize("names", [["a.txt"], ["a.txt", "b.csv", "c.jsonl", "d.tsv"], ["b.csv"]])
def test_folder_names_are_columns_in_every_format(tmp_path, names):
    texts = {"a.txt": "Words.", "b.csv": "text\nWords.", "c.jsonl": '{"text": "Words."}'}
    texts["d.tsv"] = "text\tparty\nWords.\tits own"
    (folder := tmp_path / "party=die%20linke" / "year=2017").mkdir(parents=True)
    for name in names:
        (folder / name).write_text(texts[name])
    found = segspark.segment(tmp_path, keep="party", time_col="year", engine="local").documents.sort_values("source")
    assert list(found["party"]) == ["its own" if name == "d.tsv" else "die linke" for name in names]
    assert set(found["time"].dt.year) == {2017}


def test_the_engines_agree(engine, fitted, dated, tmp_path):
    about = write_jsonl(tmp_path / "about.jsonl", [record | {"text": None} for record in dated[:50]])
    texts = [{"id": record["id"], "text": record["text"]} for record in dated]
    spark = {"engine": "spark", "scratch": tmp_path / "s"}
    running = {"local": {"engine": "local"}, "pool": {"engine": "local", "cores": 2}}.get(engine.name, spark)
    answers = []
    for settings in (running | {"partitions": 2}, {"engine": "local"}):
        with fitted.model.assign(texts + texts[:1], metadata=about, keep="party", time_col="day", **settings) as tagged:
            asked = (
                tagged.by("party,year", where="time=2018..", arrow=True),
                tagged.find(0, where="party=spd", arrow=True),
            )
            answers.append([tagged.warnings, *(each.to_pylist() for each in asked)])
    assert answers[0] == answers[1]
