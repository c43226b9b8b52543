"""Topics for people: labels, terms and example passages."""

from dataclasses import replace
from operator import attrgetter

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import TOPICS
from segspark.model import ModelData
from segspark.pipeline.lookup import texts_of
from segspark.pipeline.summary import Summary, Totals
from segspark.text.labels import distinct_labels, distinctive_terms, with_phrases

EXAMPLES = 5
_EXAMPLE_CHARACTERS = 2000


def describe(model: ModelData, summary: Summary, documents: Blocks[Documents]) -> tuple[ModelData, list[list[dict]]]:
    """The model with its topics labelled, and each topic's examples."""
    vocabulary, passages = model.cutter.vocabulary, _with_text(summary.best, documents, len(model.topics))
    readable = vocabulary.readable()
    parts = [
        with_phrases(terms, readable, [passage["text"] for passage in own], vocabulary.lookup)
        for terms, own in zip(distinctive_terms(summary.holding, model.space.weights > 0), passages, strict=True)
    ]
    topics = tuple(
        replace(topic, label=label, terms=tuple(text for text, _ in own))
        for topic, label, own in zip(model.topics, distinct_labels(parts), parts, strict=True)
    )
    return replace(model, topics=topics, fit=summary.totals.fit()), [own[:EXAMPLES] for own in passages]


def topic_table(model: ModelData, totals: Totals, examples: list[list[dict]] | None = None) -> pa.Table:
    columns = [
        [topic.id for topic in model.topics],
        [topic.title for topic in model.topics],
        [list(topic.terms) for topic in model.topics],
        totals.documents,
        totals.passages,
        totals.shares(),
        examples or [[] for _ in model.topics],
        list(model.tree.paths),
    ]
    return pa.table(columns, schema=TOPICS).sort_by("topic")


def _with_text(best: pa.Table, documents: Blocks[Documents], k: int) -> list[list[dict]]:
    """Each topic's best passages with their text, cut short if very long, and without copies."""
    rows = best.select(["leaf", "doc_id", "start", "end"]).to_pylist()
    for row in rows:
        row["end"] = min(row["end"], row["start"] + _EXAMPLE_CHARACTERS)
    by_topic: list[dict[str, dict]] = [{} for _ in range(k)]
    for row, text in zip(rows, texts_of(rows, documents.map(attrgetter("table"))), strict=True):
        by_topic[row.pop("leaf")].setdefault(text, row | {"text": text})
    return [list(own.values()) for own in by_topic]
