import json
import shutil

import pytest

import segspark
from corpora import collection
from tools import cluster, command, rows, run_of, tables, topics_by_document

ROWS = ("memberships", "passages")


def assign(model, documents):
    return model.assign(documents, engine="local")


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"preset": "paper", "algorithm": "osk-means"},
        {"dimensions": 0},
        {"unit": "document"},
        {"segmenter": "cwm"},
        {"joiner": " "},
    ],
    ids=str,
)
def test_a_saved_model_gives_a_document_the_rows_of_the_fit(method, tmp_path):
    settings = dict(method)
    records = collection(40, 4, joiner=settings.pop("joiner", "\n\n"))
    result = cluster(records, 5, **settings)
    result.model.save(tmp_path / "model")
    model, expected = segspark.load(tmp_path / "model"), tables(result, ROWS)
    assert tables(assign(model, records[::-1]), ROWS) == expected
    for record in records[:3]:
        alone = {name: [row for row in own if row["doc_id"] == record["id"]] for name, own in expected.items()}
        assert tables(assign(model, [record]), ROWS) == alone


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: (m / "terms.parquet").write_bytes(b"x"), "damaged .terms.parquet is not as it was written"),
        (lambda m: (m / "words.parquet").unlink(), "damaged .words.parquet is missing"),
        (lambda m: (m / "model.json").write_text("{"), "damaged"),
        (lambda m: (m / "model.json").write_text('{"format": 1}'), "lacks 'sha256'"),
        (lambda m: (m / "model.json").write_text('{"format": 99}'), "newer .* upgrade"),
        (shutil.rmtree, "no model at"),
    ],
)
def test_a_model_that_cannot_be_read_says_why(fitted, tmp_path, damage, message):
    fitted.model.save(tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(segspark.ModelError, match=message):
        segspark.load(tmp_path / "model")


def edited(fitted, folder, change):
    fitted.model.save(folder)
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["settings"].update(colour="red"),
        lambda manifest: manifest["settings"].update(weighting="bm25"),
        lambda manifest: manifest["sha256"].update({"entities.parquet": "00"}),
    ],
)
def test_a_model_with_something_unknown_is_called_newer(fitted, tmp_path, change):
    with pytest.raises(segspark.ModelError, match=r"from a newer release \(.*\); upgrade"):
        segspark.load(edited(fitted, tmp_path / "model", change))


def test_a_model_stores_what_each_auto_became(fitted, tmp_path):
    fitted.model.save(tmp_path / "model")
    plan = json.loads((tmp_path / "model" / "model.json").read_text())["plan"]
    assert plan == fitted.run["plan"]
    assert (plan["segmenter"], plan["weighting"], plan["space"]) == ("long-paragraphs", "spread", "lsa")


def test_saving_a_model_replaces_only_a_model(fitted, tmp_path):
    fitted.model.save(tmp_path / "model")
    with pytest.raises(segspark.OutputError, match="overwrite"):
        fitted.model.save(tmp_path / "model")
    (tmp_path / "model" / "notes.txt").touch()
    with pytest.raises(segspark.OutputError, match=r"notes\.txt"):
        fitted.model.save(tmp_path / "model", overwrite=True)


def test_drift_is_reported(fitted):
    same, other = (assign(fitted.model, collection(20, 4, seed=7, first=first)) for first in (0, 10))
    assert same.warnings == []
    assert same.run["drift"]["score_ratio"] > 0.9 > 0.6 > other.run["drift"]["score_ratio"]
    assert other.run["drift"]["unknown_words"] > 0.3
    assert "drifted" in other.warnings[0]


def test_an_empty_batch_gives_empty_tables(fitted, tmp_path):
    assign(fitted.model, []).save(tmp_path / "out")
    assert tables(tmp_path / "out", ROWS) == {"memberships": [], "passages": []}


@pytest.mark.parametrize("method", [{}, {"preset": "paper"}])
def test_a_refit_keeps_ids_and_names_and_finds_what_is_new(records, method):
    first = cluster(records, 4, **method)
    news = collection(15, 1, seed=3, each=1, first=8)
    second = cluster(records + news, seed=2, previous=first.model.name_topics({2: "Mine"}))
    assert second.run["previous"] == {"continued": [0, 1, 2, 3], "new": [4], "ended": []}
    assert topics_by_document(second) == topics_by_document(first) | {record["id"]: {4} for record in news}
    assert second.model.labels[2] == "Mine"
    assert second.run["settings"]["weighting"] == first.run["settings"]["weighting"]

    third = cluster(records, previous=second.model)
    assert [topic["topic"] for topic in third.run["previous"]["ended"]] == [4]
    assert cluster(records + news, previous=third.model).run["previous"]["new"] == [5]


@pytest.mark.parametrize("k", [2, 4, 6])
def test_a_refit_has_the_k_that_is_asked_for(fitted, records, k):
    result = cluster(records + collection(15, 1, seed=3, each=1, first=8), k, previous=fitted.model)
    assert len(result.topics) == k
    assert 4 in result.run["previous"]["new"]
    assert sum(2.0 ** -len(path) for path in result.topics["path"]) == 1


def test_names_reach_the_model_the_report_and_later_runs(corpus, tmp_path, capsys):
    out = tmp_path / "out"
    assert command("cluster", corpus, "-k", 4, "-o", out) == 0
    assert command("name", out / "model", "1=Stem cells = life") == command("report", out) == 0
    assert "Stem cells = life" in (out / "report.html").read_text()
    assert command("assign", corpus, "--model", out, "-o", tmp_path / "tags") == 0
    assert "Stem cells = life" in [row["label"] for row in rows(tmp_path / "tags" / "topics")]
    assert run_of(tmp_path / "tags")["drift"]["score_ratio"] == 1
    assert command("name", out / "model", "9=None") == 2
    assert "no topic 9" in capsys.readouterr().err
