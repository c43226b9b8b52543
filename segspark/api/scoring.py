"""The scores of a saved result."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine, log
from segspark.engine.choice import engine_for
from segspark.errors import InputError, SettingsError
from segspark.evaluation.scores import scored_ids, segment_scores, topic_scores, word_scores
from segspark.files.folders import PathLike
from segspark.files.layout import batch_prefix, read_run
from segspark.read.sources import Source
from segspark.settings.layers import layered
from segspark.settings.reading import Parsing, Reading
from segspark.settings.running import Running
from segspark.store.tables import read_table


def evaluate(
    out: PathLike,
    truth: Any = None,
    *,
    labels_col: str = "labels",
    boundaries_col: str = "boundaries",
    exclude_labelled: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Score a saved result. `truth` is anything that `cluster` reads, with the same ids and the true answers.

    With `exclude_labelled`, the documents whose labels the fit learnt from are left out.
    """
    values = layered(settings, Parsing, Running)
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
            topics, documents = (
                read_table(folder, "topics", batch_prefix(run.get("batch"))),
                engine.read_stored(folder, "documents"),
            )
            if truth is not None:
                ids = documents.map(partial(scored_ids, labelled=_labelled(run) if exclude_labelled else None))
                found = engine.read_stored(folder, "memberships").union(ids)
                scores = topic_scores(_truth(truth, values, engine, labels_col), found, labels_col, _names(topics, run))
                for side in scores.get("not_scored", {}).keys() - {"labelled"}:
                    count = scores["not_scored"][side]["documents"]
                    log.warning("ids %s, which are not scored: %s", side.replace("_in_", " in the "), f"{count:,}")
            return _rounded(scores | word_scores(documents, topics))


def _labelled(run: Mapping[str, Any]) -> str:
    if run["command"] != "cluster" or not (column := run["settings"].get("labels_col")):
        raise SettingsError(
            "this result is no fit with --labels-col, so no document was labelled for it; drop --exclude-labelled"
        )
    return column


def _names(topics: pa.Table, run: Mapping[str, Any]) -> dict[int, list[str]]:
    """Each guided topic's label, and the name that it was guided by."""
    given = {topic["topic"]: topic["name"] for topic in run.get("guided", ())}
    rows = (row for row in topics.to_pylist() if row.get("guided"))
    return {row["topic"]: [row["label"], given.get(row["topic"], row["label"])] for row in rows}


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
    return score if isinstance(score, int | list) else round(float(score), 4)
