"""The scores of a saved result."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine
from segspark.engine.choice import engine_for
from segspark.errors import InputError
from segspark.pipeline.evaluate import segment_scores, topic_scores, word_scores
from segspark.read.sources import Source
from segspark.settings.groups import Analysis, Reading, Running
from segspark.settings.layers import layered
from segspark.store.folders import PathLike
from segspark.store.layout import batch_prefix, read_run
from segspark.store.tables import read_table


def evaluate(
    out: PathLike,
    truth: Any = None,
    *,
    labels_col: str = "labels",
    boundaries_col: str = "boundaries",
    **settings: Any,
) -> dict[str, Any]:
    """Score a saved result. `truth` is anything that `cluster` reads, with the same ids and the true answers."""
    values = layered(settings, Analysis, Reading, Running)
    with closing(engine_for(Running.pick(values), out, needs_spark=Source(truth, Reading()).needs_spark)) as engine:
        folder = engine.folder(out)
        run = read_run(folder)
        engine.size_for(run["counts"]["text_bytes"])
        with engine.stage("scoring"):
            if run["command"] == "segment":
                if truth is None:
                    raise InputError("segments are scored against true boundaries; give them with --truth")
                true = _truth(truth, values, engine, boundaries_col, "text")
                return _rounded(segment_scores(true, engine.read_stored(folder, "segments"), boundaries_col))
            scores: dict[str, Any] = {}
            if truth is not None:
                true = _truth(truth, values, engine, labels_col)
                scores = topic_scores(true, engine.read_stored(folder, "memberships"), labels_col)
            topics = read_table(folder, "topics", batch_prefix(run.get("batch")))
            return _rounded(scores | word_scores(engine.read_stored(folder, "documents"), topics))


def _truth(given: Any, values: Mapping[str, Any], engine: BaseEngine, column: str, *more: str) -> Blocks[Tables]:
    reading = replace(Reading.pick(values), keep=(column,), strict=False)

    def table(block: Documents) -> Tables:
        return {"truth": block.table.select(["doc_id", column, *more])}

    try:
        return engine.read(Source(given, reading), spread=False).map(table)
    except InputError:
        if more or reading.text_col:
            raise
        # A table of ids and labels has no text, so the ids stand in for it.
        return engine.read(Source(given, replace(reading, text_col=reading.id_col or "id")), spread=False).map(table)


def _rounded(score: Any) -> Any:
    if isinstance(score, dict):
        return {name: _rounded(value) for name, value in score.items()}
    return score if isinstance(score, int) else round(float(score), 4)
