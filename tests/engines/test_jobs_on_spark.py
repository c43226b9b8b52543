"""Each job gives the in-process tables on every kind of session."""

from types import SimpleNamespace

import pyarrow as pa
import pytest
from openpyxl import load_workbook
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression

import segspark
from corpora import collection, topic_words
from segspark.blocks.documents import MARKS
from segspark.cli import run
from segspark.engine.spark.transport import spark_schema
from segspark.ml import SegmentClustering, Segmenter
from segspark.store import catalog
from segspark.store.model_store import load_packed, save_packed
from tools import ROOT, cluster, rows, run_of, tables

ROWS = ("memberships", "passages")


@pytest.fixture
def frame(any_spark, records):
    return any_spark.createDataFrame([(r["id"], r["text"]) for r in records], "id string, text string").coalesce(2)


def test_a_fit_on_spark_gives_the_tables_of_one_in_process(spark, corpus, fitted, tmp_path):
    """The one quick test that starts a JVM."""
    with segspark.cluster(corpus, 4) as result:
        assert result.run["engine"]["name"] == "rdd"
        result.save(tmp_path / "out")
    assert tables(tmp_path / "out") == tables(fitted)


@pytest.mark.slow
@pytest.mark.parametrize("any_spark", ["spark", "connect", "uncached"], indirect=True)
def test_cluster_and_assign_a_frame(frame, fitted, tmp_path):
    scratch = tmp_path / "scratch"
    with segspark.cluster(frame, 4, scratch=scratch) as result:
        assert hasattr(result.topics, "mapInArrow")
        assert tables(result) == tables(fitted)
        assert result.rejected.count() == 0
    with fitted.model.assign(frame, scratch=scratch) as tagged:
        assert tables(tagged, ROWS) == tables(fitted, ROWS)
    assert [path for path in scratch.rglob("*") if path.is_file()] == []


@pytest.mark.slow
def test_the_entry_point_uses_the_active_session_and_leaves_it_running(any_spark, corpus, tmp_path):
    method = ["-k", "5", "--preset", "paper", "--algorithm", "fsk-means"]
    run(["cluster", str(corpus), "-o", str(tmp_path / "spark"), "--partitions", "3", *method])
    run(["cluster", str(corpus), "-o", str(tmp_path / "local"), "--engine", "local", *method])
    names = ("documents", "topics", *ROWS)
    assert tables(tmp_path / "spark", names) == tables(tmp_path / "local", names)
    assert run_of(tmp_path / "spark")["engine"]["name"] in ("rdd", "connect")
    assert run_of(tmp_path / "spark")["counts"] == run_of(tmp_path / "local")["counts"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["local", "spark"]
    assert any_spark.range(3).count() == 3


def test_segment(any_spark, tmp_path):
    records = collection(20, 4, joiner=" ")
    with segspark.segment(records, segmenter="cwm", partitions=2, scratch=tmp_path) as result:
        assert rows(result.segments) == rows(segspark.segment(records, segmenter="cwm", engine="local").segments)


@pytest.mark.slow
def test_catalog_tables_in_and_out(any_spark, frame, fitted, tmp_path):
    frame.createOrReplaceTempView("incoming")
    fitted.model.save(tmp_path / "model")
    job = [
        "assign",
        "table:incoming",
        "--model",
        str(tmp_path / "model"),
        "-o",
        str(tmp_path / "out [1]"),
        "--tables",
        "tag_",
    ]
    for batch in ("a", "b", "a"):
        run([*job, "--batch", batch])
    counts = any_spark.table("tag_memberships").groupBy("batch").count()
    assert rows(counts) == [{"batch": batch, "count": len(fitted.memberships)} for batch in "ab"]
    written_by = any_spark.sql("SELECT DISTINCT segspark_run FROM tag_topics WHERE batch = 'a'")
    assert rows(written_by) == [{"segspark_run": run_of(tmp_path / "out [1]")["id"]}]
    with pytest.raises(SystemExit, match="2"):
        run([*job[:5], str(tmp_path / "other"), *job[6:], "--overwrite"])
    any_spark.sql("CREATE TABLE own_documents USING parquet AS SELECT *, 'me' owner FROM tag_documents")
    with pytest.raises(segspark.OutputError, match="'own_documents' is not marked"):
        segspark.open(tmp_path / "out [1]").save(tmp_path / "copy", overwrite=True, tables="own_")
    any_spark.sql("DROP TABLE own_documents")
    for name in ("documents", "rejected", "topics", *ROWS):
        any_spark.sql(f"DROP TABLE tag_{name}")


@pytest.mark.slow
def test_marks_pass_through_frames_and_into_a_table_without_them(any_spark, fitted, records, tmp_path):
    marks = {"headings": [{"start": 0, "end": 3, "level": 2}], "cues": [{"start": 4, "seconds": 1.5}]}
    marks["code_and_tables"] = [{"start": 4, "end": 7}]
    given = [{"id": "a", "text": records[0]["text"], **marks}, {"id": "b", "text": records[1]["text"]}]
    frame = any_spark.createDataFrame(given, spark_schema(pa.schema({"id": "string", "text": "string", **MARKS})))
    any_spark.sql("SELECT 'z' doc_id, '0' batch").write.partitionBy("batch").saveAsTable("marked_documents")
    any_spark.sql("ALTER TABLE marked_documents SET TBLPROPERTIES ('segspark' = 'true')")
    with fitted.model.assign(frame.coalesce(1), scratch=tmp_path, partitions=1) as tagged:
        tagged.save(tmp_path / "out", batch="1")
        catalog.write_catalog_table(tagged.documents, "marked_documents", any_spark, "1", "a run")
    found = rows(any_spark.table("marked_documents").select("doc_id", *MARKS))
    any_spark.sql("DROP TABLE marked_documents")
    assert found == [{"doc_id": "a", **marks}, *({"doc_id": name, **dict.fromkeys(MARKS)} for name in "bz")]
    assert rows(tmp_path / "out" / "documents")[0].items() >= marks.items()


@pytest.mark.slow
def test_a_pipeline_keeps_columns_and_survives_saving(any_spark, frame, fitted, records, tmp_path):
    topics = SegmentClustering(k=4, vectorCol="features", settings={"scratch": str(tmp_path / "s")})
    stages = [Segmenter(settings={"segments": 2}), topics]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(frame).save(str(tmp_path / "fitted"))
    more = frame.union(any_spark.createDataFrame([("none", None)], frame.schema))
    out = PipelineModel.load(str(tmp_path / "fitted")).transform(more)
    assert out.columns == ["id", "text", "segments", "topics", "passages", "features"]
    found = {row["id"]: row for row in rows(out)}
    shares = {doc_id: list(row) for doc_id, row in fitted.shares().set_index("doc_id").iterrows()}
    assert {doc_id: list(row["features"]) for doc_id, row in found.items()} == shares | {"none": [0] * 4}
    assert found.pop("none")["topics"] == []
    assert {(i, t["topic"], t["share"]) for i, row in found.items() for t in row["topics"]} == {
        (row["doc_id"], row["topic"], row["share"]) for row in rows(fitted.memberships)
    }
    spans = segspark.segment(records[0]["text"], segments=2)
    assert [tuple(s.values()) for s in found[records[0]["id"]]["segments"]] == list(map(tuple, spans))


@pytest.mark.slow
def test_shares_are_features_for_a_classifier(spark, records, tmp_path):
    frame = spark.createDataFrame([(r["text"], float(0 in r["labels"])) for r in records], "text string, label double")
    stages = [SegmentClustering(k=4, vectorCol="features"), LogisticRegression(maxIter=10)]
    Pipeline(stages=stages).fit(frame.coalesce(1)).save(str(tmp_path / "fitted"))
    found = PipelineModel.load(str(tmp_path / "fitted")).transform(frame.coalesce(1)).collect()
    assert [row.prediction for row in found] == [row.label for row in found]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "place"), [("spark", "store"), ("uncached", "folder")])
def test_a_saved_result_is_edited_and_asked_as_in_process(request, kind, place, records, store, tmp_path):
    request.getfixturevalue(kind)
    local = cluster([record | {"desk": str(record["labels"][0])} for record in records], 4, keep="desk")
    folder = tmp_path if place == "folder" else store / "asked"
    path = str(folder) if place == "folder" else "viewfs://store/data/asked"
    local.save(folder / "first")
    edits = {"merge": [[0, 1]], "split": {2: 2}, "drop": [3]}
    with segspark.open(f"{path}/first", partitions=2, scratch=tmp_path / "scratch") as opened:
        edited, expected = opened.edit(**edits), local.edit(**edits)
    with edited:  # it outlives the result that it was made from
        assert hasattr(edited.shares(), "mapInArrow")
        edited.save(f"{path}/second", export="xlsx")
    run(["name", f"{path}/second/model", "0=Harbours"])
    expected = expected.edit(rename={0: "Harbours"})
    assert tables(folder / "second") == tables(expected)
    assert load_workbook(folder / "second" / "xlsx" / "result.xlsx")["passages"].max_row == len(expected.passages) + 1
    like = " ".join(word for topic in range(4) for word in topic_words(topic)[:2])
    with segspark.open(f"{path}/second", partitions=2, scratch=tmp_path / "scratch") as opened:
        for ask in (lambda r: r.find([0, 4]), lambda r: r.find(0, like), lambda r: r.by("desk"), lambda r: r.shares()):
            assert rows(ask(opened)) == rows(ask(expected)) != []


@pytest.mark.slow
def test_a_model_can_be_stored_by_spark_alone(any_spark, fitted, records, tmp_path):
    for overwrite in (False, True):
        save_packed(fitted.model._data, str(tmp_path / "packed"), any_spark, overwrite)
    for model in (segspark.Model(load_packed(str(tmp_path / "packed"), any_spark)), segspark.load(tmp_path / "packed")):
        assert tables(model.assign(records, engine="local"), ROWS) == tables(fitted, ROWS)


@pytest.mark.slow
@pytest.mark.parametrize("any_spark", ["spark"], indirect=True)
def test_the_example_notebook_runs(any_spark, frame, records, tmp_path):
    """On Connect it runs in a real kernel, among the tests of deployment."""
    frame.createOrReplaceTempView("library")
    source, shown = (ROOT / "docs" / "examples" / "notebook.py").read_text(), []
    widgets = SimpleNamespace(text=lambda *_: None, get={"table": "library", "folder": str(tmp_path)}.get)
    library = SimpleNamespace(restartPython=lambda: None)
    names = {
        "spark": any_spark,
        "dbutils": SimpleNamespace(widgets=widgets, library=library),
        "displayHTML": shown.append,
    }
    names["display"] = lambda table: shown.append(rows(table))
    assert source.startswith("# Databricks notebook source\n")
    for cell in source.split("# COMMAND ----------"):
        exec(cell, names)
    topics, report, best, document, tagged = shown
    assert topics == rows(cluster(records).topics)
    assert ("<iframe" in report, len(best), any(row["text"] in document for row in best), len(tagged)) == (
        True,
        5,
        True,
        20,
    )
    assert names["model"].labels[0] == "My first topic"


@pytest.mark.slow
def test_guided_topics_in_a_fit_and_in_a_pipeline(any_spark, records, tmp_path):
    known = [(r["id"], r["text"], [f"c{n}" for n in r["labels"]] if i < 20 else None) for i, r in enumerate(records)]
    frame = any_spark.createDataFrame(known, "id string, text string, known array<string>").coalesce(2)
    topics = {"Second": topic_words(2)[:3]}
    local = cluster([dict(zip(frame.columns, row, strict=True)) for row in known], 6, topics=topics, labels_col="known")
    with segspark.cluster(frame, 6, topics=topics, labels_col="known", scratch=tmp_path) as result:
        assert tables(result) == tables(local)
    stage = SegmentClustering(k=6, topics=topics, labelsCol="known", settings={"scratch": str(tmp_path)})
    tagged = stage.fit(frame).transform(frame.drop("known")).selectExpr("id", "inline(topics)")
    assert rows(tagged) == rows(local.memberships.rename(columns={"doc_id": "id"})[["id", "topic", "share"]])


@pytest.mark.slow
def test_a_fit_within_groups_and_its_review(any_spark, records, tmp_path):
    def reviewed(documents, **running):
        with segspark.cluster(documents, 4, topics={"Second": topic_words(2)[:3]}, within="half", **running) as result:
            check = result.review(limit=8, check=True).assign(verdict="yes")
            with (
                result.teach(lambda row: len(row.text) % 2 == 0, limit=12) as taught,
                taught.edit(verdicts=check) as last,
            ):
                return tables(last), rows(last.verdicts), rows(last.accuracy)

    halved = [{"id": record["id"], "text": record["text"], "half": str(n % 2)} for n, record in enumerate(records)]
    assert reviewed(any_spark.createDataFrame(halved).coalesce(2), scratch=tmp_path) == reviewed(halved, engine="local")
