"""Topics for people: their labels, terms and example passages."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Csr, offsets, owners, ranges, snap
from segspark.blocks.documents import Documents
from segspark.blocks.matrices import WEIGHT_BITS, one_hot, scale_rows
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import TOPICS
from segspark.pipeline.find import texts_of
from segspark.pipeline.members import Members
from segspark.pipeline.model import FittedModel
from segspark.pipeline.sizes import TopicSizes
from segspark.pipeline.topics import TopicsPart
from segspark.text.labels import distinct_labels, distinctive_terms, with_phrases

EXAMPLES = 5
_EXAMPLE_CHARACTERS = 2000
# Labels come from the commonest terms, which keeps topics x terms bounded.
LABEL_TERMS = 30_000
# The best passages of each topic come to the driver, for its phrases and examples: about so many in all.
_CANDIDATES = 6000
_MOST_A_TOPIC = 60
_LEAST_A_TOPIC = 8
_FULL_WORDS = 60


@dataclass(frozen=True)
class TopicContents:
    """`df` is (topics, terms): the passages with each term. `best` has each topic's best passages, in order."""

    sizes: TopicSizes
    df: Csr
    best: pa.Table

    @classmethod
    def of(cls, members: Members) -> "TopicContents":
        segments, k = members.sets.segments, members.shares.shape[1]
        pieces, row, topic = segments.pieces, members.segment, members.best
        original = snap(1 / segments.repeats[row], WEIGHT_BITS)
        df = scale_rows(one_hot(topic, k), original).T.tocsr() @ segments.counts[:, :LABEL_TERMS].sign()[row]
        document = owners(pieces.bounds)[row]
        merit = members.score * np.minimum(pieces.words[row] / _FULL_WORDS, 1) ** 0.5 - (original < 1)
        # One passage for each topic of each document, so that examples come from different documents.
        order = np.lexsort((-merit, topic, document))
        order = order[np.diff(document[order] * k + topic[order], prepend=-1) != 0]
        columns = {"topic": topic, "merit": merit, "key": pieces.keys[document], "doc_id": pieces.ids.take(document)}
        best = pa.table(columns | {"start": pieces.starts[row], "end": pieces.ends[row]}).take(order)
        return cls(TopicSizes.of(members), df, _best(best, k))

    def __add__(self, other: "TopicContents") -> "TopicContents":
        best = _best(pa.concat_tables([self.best, other.best]), self.df.shape[0])
        return TopicContents(self.sizes + other.sizes, self.df + other.df, best)


def describe(
    model: FittedModel, contents: TopicContents, documents: Blocks[Documents]
) -> tuple[FittedModel, list[list[dict]]]:
    """The model with its topics labelled, and each topic's examples."""
    vocabulary, by_topic = model.terms.vocabulary, _with_text(contents.best, documents, len(model.topics))
    readable = vocabulary.readable()
    phrases = [
        with_phrases(terms, readable, [passage["text"] for passage in passages], vocabulary.lookup)
        for terms, passages in zip(distinctive_terms(contents.df, model.space.weights > 0), by_topic, strict=True)
    ]
    labelled = model.with_topics(
        replace(topic, label=label, terms=tuple(text for text, _ in ranked))
        for topic, label, ranked in zip(model.topics, distinct_labels(phrases), phrases, strict=True)
    )
    return replace(labelled, quality=contents.sizes.quality()), [passages[:EXAMPLES] for passages in by_topic]


def topic_table(topics: TopicsPart, sizes: TopicSizes, examples: list[list[dict]] | None) -> pa.Table:
    columns = [
        [topic.id for topic in topics],
        [topic.title for topic in topics],
        [list(topic.terms) for topic in topics],
        sizes.documents,
        sizes.passages,
        sizes.shares(),
        examples or [[] for _ in topics],
        [topic.path for topic in topics],
    ]
    return pa.table(columns, schema=TOPICS).sort_by("topic")


def _best(passages: pa.Table, k: int) -> pa.Table:
    order = [("topic", "ascending"), ("merit", "descending"), ("key", "ascending"), ("doc_id", "ascending")]
    passages = passages.sort_by(order)
    sizes = np.bincount(passages["topic"].to_numpy(), minlength=k)
    limit = min(max(_CANDIDATES // k, _LEAST_A_TOPIC), _MOST_A_TOPIC)
    return passages.take(ranges(offsets(sizes)[:-1], np.minimum(sizes, limit)))


def _with_text(best: pa.Table, documents: Blocks[Documents], k: int) -> list[list[dict]]:
    """Each topic's best passages with their text, cut short if very long, and without copies."""
    rows = best.select(["topic", "doc_id", "start", "end"]).to_pylist()
    for row in rows:
        row["end"] = min(row["end"], row["start"] + _EXAMPLE_CHARACTERS)
    by_topic: list[dict[str, dict]] = [{} for _ in range(k)]
    for row, text in zip(rows, texts_of(rows, documents.map(attrgetter("table"))), strict=True):
        by_topic[row.pop("topic")].setdefault(text, row | {"text": text})
    return [list(by_text.values()) for by_text in by_topic]
