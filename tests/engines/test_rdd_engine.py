"""What only a classic session shows: its jobs, its caches, and Hadoop's file systems."""

import gzip
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import segspark
from corpora import collection
from segspark.api.run import PipelineRun
from segspark.cli import main
from segspark.engine import remote
from segspark.engine.rdd import RddEngine
from segspark.read.sources import Source
from segspark.settings.groups import Reading
from tools import cluster, rows, tables, write_jsonl


def held(spark):
    """Cached RDDs, and the files that back Python's broadcasts."""
    context = spark.sparkContext
    return context._jsc.getPersistentRDDs().size(), len(os.listdir(context._temp_dir))


def jobs_of(spark, group):
    store = spark.sparkContext._jsc.sc().statusStore()
    return [store.job(job) for job in spark.sparkContext.statusTracker().getJobIdsForGroup(group)]


def test_jobs_are_few_and_named_and_assign_does_not_shuffle(spark, corpus):
    before = held(spark)
    spark.sparkContext.setJobGroup("fit", "")
    with segspark.cluster(corpus, 4) as result:
        caches, broadcasts = held(spark)
        assert caches > before[0]
        assert broadcasts > before[1]
    spark.sparkContext.setJobGroup("tag", "")
    result.model.assign(corpus).close()
    spark.sparkContext.setJobGroup("other", "")
    assert held(spark) == before
    assert len(jobs_of(spark, "fit")) == sum(stage["jobs"] for stage in result.run["stages"]) <= 10
    assert {job.description().get() for job in jobs_of(spark, "fit")} == {
        f"segspark: {s['name']}" for s in result.run["stages"]
    }
    assert [job.stageIds().size() for job in jobs_of(spark, "tag")] == [1]


def test_an_error_releases_everything(spark, records, tmp_path):
    before = held(spark)
    with pytest.raises(segspark.InputError, match="same words"):
        segspark.cluster(["river bank"] * 3, preset="paper")
    with pytest.raises(segspark.InputError, match="line 61: empty text"):
        segspark.cluster(write_jsonl(tmp_path / "a.jsonl", [*records, {"id": "x", "text": ""}]), strict=True)
    assert held(spark) == before


def test_one_gzip_file_is_read_by_every_core(spark, tmp_path):
    lines = write_jsonl(tmp_path / "a.jsonl", collection(3, 3, paragraphs=400) * 20).read_bytes()
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines, 1))
    blocks = RddEngine(spark).read(Source(tmp_path / "a.jsonl.gz", Reading()))
    sizes = blocks.pipe(lambda partition: [[sum(map(len, partition))]]).total()
    assert len(sizes) == 2
    assert sum(sizes) == 60
    assert min(sizes) > 15


def test_a_frame_without_ids_gets_them_from_its_content(spark, records):
    frame = spark.createDataFrame([(record["text"],) for record in [*records, records[0]]], "text string")
    with segspark.cluster(frame.coalesce(1), 4) as result:
        assert result.documents.select("doc_id").distinct().count() == 60
        assert [row["reason"].partition(":")[0] for row in rows(result.rejected)] == ["duplicate id"]


@pytest.mark.parametrize("split_above", [0, remote.SPLIT_ABOVE])
def test_remote_files_give_what_local_ones_do(spark, records, monkeypatch, split_above):
    monkeypatch.setattr(remote, "SPLIT_ABOVE", split_above)
    folder = spark.store / f"in-{split_above}"
    (folder / "sub [1]").mkdir(parents=True)
    write_jsonl(folder / "a.jsonl", [{"text": record["text"]} for record in records[:30]] + [{"text": ""}])
    pq.write_table(
        pa.table({"text": [record["text"] for record in records[30:]]}), folder / "b.parquet", row_group_size=8
    )
    for name, text in {
        "sub [1]/c d%.txt": "A text.",
        "_notes.txt": "Notes.",
        "empty.txt": "",
        "x.bin": "?",
        "_SUCCESS": "",
    }.items():
        (folder / name).write_text(text)

    def read(path):
        blocks = RddEngine(spark).read(Source(path, Reading()), spread=False)
        return sorted(blocks.map(lambda block: block.table.to_pylist() + block.rejected.to_pylist()).total(), key=repr)

    spark.conf.set("spark.sql.files.maxPartitionBytes", 40_000)
    try:
        assert read(f"viewfs://store/data/{folder.name}") == read(folder)
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_a_result_on_a_remote_file_system(spark, corpus, records, capsys):
    out = "viewfs://store/data/out"
    assert main(["cluster", str(corpus), "-k", "4", "-o", out, "--export", "csv"]) == 0
    assert tables(spark.store / "out") == tables(cluster(records, 4))
    assert main(["cluster", str(corpus), "-o", out]) == 2
    assert main(["name", out, "0=First"]) == main(["report", out]) == 0
    assert "First" in (spark.store / "out" / "report.html").read_text()
    assert segspark.evaluate(out, corpus)["mcc"] == 1
    segspark.load(f"{out}/model").save("viewfs://store/data/copy")
    assert segspark.load(spark.store / "copy").labels[0] == "First"


@pytest.mark.parametrize("column", ["body", "text"])
def test_a_remote_lsa_corpus_has_the_inputs_text_column_or_a_plain_one(spark, records, column):
    write_jsonl(spark.store / f"{column}.jsonl", [{column: record["text"]} for record in records])
    run = PipelineRun("segment", [], {"text_col": "body", "partitions": 1})
    assert run.lsa_corpus(f"viewfs://store/data/{column}.jsonl").map(len).total() == len(records)
