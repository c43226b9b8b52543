"""What only a classic session shows: its jobs, its caches, and Hadoop's file systems."""

import gzip
import os
import shutil
from types import SimpleNamespace

import pytest
from pyspark.sql import DataFrameWriter

import segspark
from corpora import collection
from segspark.cli import main
from segspark.engine.choice import engine_on
from segspark.engine.spark import rdd
from segspark.engine.spark.hadoop import HadoopFolder
from segspark.engine.spark.rdd import expected_cores
from segspark.inputs import read_lsa_corpus
from segspark.read.sources import Source
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from tools import cluster, rows, tables, write_jsonl

pytestmark = pytest.mark.slow


def held(spark):
    """Cached RDDs, and the files that back Python's broadcasts."""
    context = spark.sparkContext
    return context._jsc.getPersistentRDDs().size(), len(os.listdir(context._temp_dir))


def jobs_of(spark, group):
    store = spark.sparkContext._jsc.sc().statusStore()
    return [store.job(job) for job in spark.sparkContext.statusTracker().getJobIdsForGroup(group)]


def test_a_step_after_a_union_needs_no_second_worker(spark):
    before = engine_on(spark, Running()).distribute([1, 2]).map(lambda _: os.getpid())
    assert before.union(before).map(lambda worker: int(worker == os.getpid())).total() == 4


def test_jobs_are_few_and_named_and_assign_shuffles_no_text(spark, corpus):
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
    assert [job.stageIds().size() for job in jobs_of(spark, "tag")] in ([2, 1], [1, 2])  # only the ids are shuffled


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
    blocks = engine_on(spark, Running()).read(Source(tmp_path / "a.jsonl.gz", Reading()))
    sizes = blocks.pipe(lambda partition: [[sum(map(len, partition))]]).total()
    assert len(sizes) == 2
    assert sum(sizes) == 60
    assert min(sizes) > 15


def test_a_frame_without_ids_gets_them_from_its_content(spark, records):
    frame = spark.createDataFrame([(record["text"],) for record in [*records, records[0]]], "text string")
    with segspark.cluster(frame.coalesce(1), 4) as result:
        assert result.documents.select("doc_id").distinct().count() == 60
        assert [row["reason"].partition(":")[0] for row in rows(result.rejected)] == ["duplicate id"]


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


def test_the_executors_write_and_move_a_stores_tables(spark, fitted, records, monkeypatch):
    moved, move = [], HadoopFolder.move
    monkeypatch.setattr(HadoopFolder, "move", lambda folder, name, to: (moved.append(to), move(folder, name, to)))
    fitted.model.assign(records, partitions=3).save("viewfs://store/data/moved")
    assert moved == ["run.json"]
    out, names = spark.store / "moved", ("documents", "passages")
    assert tables(out, names) == tables(fitted, names)
    assert [len(list((out / name).glob("part-*"))) for name in names] == [3, 1]


def test_a_file_task_can_run_twice_and_its_failure_is_one_of_the_file_system(spark):
    folder = HadoopFolder(spark, "viewfs://store/data/twice")
    folder.write("staged", b"rows")
    for _ in range(2):
        folder.move_parts({"staged": "table/part"})
    assert (folder.names(), folder.read("table/part")) == (["table/part"], b"rows")
    with pytest.raises(OSError, match="staged"):
        folder.move_parts({"staged": "table/other"})


def test_files_that_spark_did_not_commit_are_never_adopted(spark, fitted, records, monkeypatch):
    monkeypatch.setattr(rdd, "on_databricks", lambda: True)  # where Spark's own writer is used
    write = DataFrameWriter.parquet

    def with_a_failed_attempt(self, path):
        write(self, path)
        part = next((spark.store / path.partition("/data/")[2]).glob("part-*"))
        shutil.copy(part, part.with_name("part-failed.parquet"))

    monkeypatch.setattr(DataFrameWriter, "parquet", with_a_failed_attempt)
    with pytest.raises(segspark.OutputError, match="wrote 2 of 1 rows of documents"):
        fitted.model.assign(records[:1], partitions=1).save("viewfs://store/data/doubled")
    assert not (spark.store / "doubled" / "run.json").exists()


@pytest.mark.parametrize(
    ("properties", "cores"),
    [
        ({}, 2),
        ({"executor.instances": 10, "executor.cores": 4}, 40),
        ({"dynamicAllocation.enabled": "true"}, 64),
        ({"dynamicAllocation.enabled": "true", "dynamicAllocation.maxExecutors": 3, "executor.cores": 4}, 12),
        ({"dynamicAllocation.enabled": "true", "default.parallelism": 2}, 2),
    ],
)
def test_partitions_are_for_the_executors_to_come(properties, cores):
    conf = SimpleNamespace(getAll=lambda: [(f"spark.{name}", str(value)) for name, value in properties.items()])
    assert expected_cores(SimpleNamespace(master="yarn", defaultParallelism=2, getConf=lambda: conf)) == cores


def test_a_closed_result_says_so_and_its_frames_still_work(spark, fitted, corpus):
    with fitted.model.assign(corpus, partitions=1) as result:
        frame = result.memberships
    with pytest.raises(segspark.SegsparkError, match="this result is closed"):
        result.memberships.count()
    assert rows(frame) == rows(fitted.memberships)


@pytest.mark.parametrize("column", ["body", "text"])
def test_a_remote_lsa_corpus_has_the_inputs_text_column_or_a_plain_one(spark, records, column):
    write_jsonl(spark.store / f"{column}.jsonl", [{column: record["text"]} for record in records])
    path, engine = f"viewfs://store/data/{column}.jsonl", engine_on(spark, Running(partitions=1))
    assert read_lsa_corpus(path, Reading(text_col="body"), engine).map(len).total() == len(records)
