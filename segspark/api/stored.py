"""The jobs that start from a finished result: its scores, and its report."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from segspark import report
from segspark.api.job import engine_for, spark_for
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine
from segspark.errors import InputError
from segspark.pipeline.evaluate import segment_scores, topic_scores, word_scores
from segspark.read.sources import PARTITION_BYTES, Source
from segspark.settings.analysis import Analysis
from segspark.settings.layers import layered
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.store.folders import Folder, is_remote, open_folder
from segspark.store.layout import REPORT, batch_prefix, read_run
from segspark.store.model_store import load_model
from segspark.store.stored_tables import read_blocks, read_small


def evaluate(
    out: "str | os.PathLike[str]",
    truth: Any = None,
    *,
    labels_col: str = "labels",
    boundaries_col: str = "boundaries",
    **settings: Any,
) -> dict[str, Any]:
    """Score a saved result. `truth` is anything that `cluster` reads, with the same ids and the true answers."""
    values = layered(settings, Analysis, Reading, Running)
    with _opened(out, values, Source(truth, Reading()).needs_spark) as (folder, run, engine):
        if not values.get("partitions"):
            engine.partitions = max(engine.partitions, run["counts"]["text_bytes"] // PARTITION_BYTES)
        with engine.stage("scoring"):
            if run["command"] == "segment":
                if truth is None:
                    raise InputError("segments are scored against true boundaries; give them with --truth")
                true = _truth(truth, values, engine, boundaries_col, "text")
                return _rounded(segment_scores(true, read_blocks(folder, "segments", engine), boundaries_col))
            scores: dict[str, Any] = {}
            if truth is not None:
                true = _truth(truth, values, engine, labels_col)
                scores = topic_scores(true, read_blocks(folder, "memberships", engine), labels_col)
            topics = read_small(folder, "topics", batch_prefix(run.get("batch")))
            return _rounded(scores | word_scores(read_blocks(folder, "documents", engine), topics))


def rebuild_report(out: str, values: Mapping[str, Any]) -> str:
    """Write the report again, of the last batch if any, with the model's present names. Returns its path."""
    with _opened(out, values, False) as (folder, run, engine), engine.stage("writing the report"):
        prefix = batch_prefix(run.get("batch"))
        topics = read_small(folder, "topics", prefix)
        if run["command"] == "cluster":
            titles = {topic.id: topic.title for topic in load_model(folder.path, getattr(engine, "spark", None)).topics}
            labels = pa.array([titles.get(row["topic"], row["label"]) for row in topics.to_pylist()], pa.string())
            topics = topics.set_column(topics.schema.get_field_index("label"), "label", labels)
        inputs, results = (
            read_blocks(folder, a, engine, prefix).union(read_blocks(folder, b, engine, prefix))
            for a, b in (("documents", "rejected"), ("passages", "memberships"))
        )
        folder.replace(REPORT, report.render_report(inputs, results, topics, run).encode())
        return f"{folder.path}/{REPORT}"


@contextmanager
def _opened(out: Any, values: Mapping[str, Any], needs_spark: bool) -> Iterator[tuple[Folder, dict, BaseEngine]]:
    running = Running.pick(values)
    spark = spark_for(running, needs_spark or is_remote(os.fspath(out)))
    folder = open_folder(out, spark)
    with closing(engine_for(spark, running)) as engine:
        yield folder, read_run(folder), engine


def _truth(given: Any, values: Mapping[str, Any], engine: BaseEngine, column: str, *more: str) -> Blocks[Tables]:
    reading = replace(Reading.pick(values), keep=(column,), strict=False)

    def table(block: Documents) -> Tables:
        return {"truth": block.table.select(["doc_id", column, *more])}

    try:
        return Source(given, reading).blocks(engine, spread=False).map(table)
    except InputError:
        if more or reading.text_col:
            raise
        # A table of ids and labels has no text, so the ids stand in for it.
        return Source(given, replace(reading, text_col=reading.id_col or "id")).blocks(engine, spread=False).map(table)


def _rounded(scores: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _rounded(value)
        if isinstance(value, dict)
        else value
        if isinstance(value, int)
        else round(float(value), 4)
        for name, value in scores.items()
    }
