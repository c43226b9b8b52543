"""Topics for people: their labels, terms and example passages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets, places, ranges, snap
from segspark.blocks.documents import Documents
from segspark.blocks.excerpts import with_text
from segspark.blocks.matrices import WEIGHT_BITS, one_hot, with_values
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import TOPICS
from segspark.model import FittedModel
from segspark.text.language import function_words
from segspark.topics.centroids import Topic
from segspark.topics.labels import (
    Glossary,
    Phrase,
    Wording,
    distinct_labels,
    distinctive_terms,
    foreign_words,
    least_documents,
    phrased,
)
from segspark.topics.memberships import Members, example_weights
from segspark.topics.sizes import TopicSizes

EXAMPLES = 5
_EXAMPLE_CHARACTERS = 2000
# Labels come from the commonest terms, which keeps topics x terms bounded.
LABEL_TERMS = 30_000
# The best passages of each topic come to the driver, for its phrases and examples: about so many in all.
_CANDIDATES = 6000
_MOST_A_TOPIC = 60
_LEAST_A_TOPIC = 8


@dataclass(frozen=True)
class TopicContents:
    """For each topic and term, the `passages` and the `documents` that have both. Copies count as one.

    `best` has each topic's best passages, in order: every document's best comes before any document's second best.
    """

    sizes: TopicSizes
    passages: Csr
    documents: Csr
    best: pa.Table

    @classmethod
    def of(cls, members: Members) -> "TopicContents":
        segments, rows, k = members.sets.segments, members.rows, len(members.ids)
        weights = snap(1 / segments.copies[rows.segment], WEIGHT_BITS)
        document = segments.pieces.documents()[rows.segment]
        # A cell holds the passages that one document has in one topic.
        cells, cell = np.unique(document.astype(np.int64) * k + members.topic, return_inverse=True)
        has_term = with_values(rows.counts, np.ones(rows.counts.nnz))
        by_cell = Csr((weights, (cell, np.arange(len(rows)))), shape=(len(cells), len(rows))) @ has_term
        once, to_topics = with_values(by_cell, np.minimum(by_cell.data, 1)), one_hot(cells % k, k).T.tocsr()
        passages, documents = ((to_topics @ each)[:, :LABEL_TERMS] for each in (by_cell, once))
        return cls(TopicSizes.of(members), passages, documents, _best(_ranked(members, cell), k))

    def __add__(self, other: "TopicContents") -> "TopicContents":
        best = _best(pa.concat_tables([self.best, other.best]), self.passages.shape[0])
        return TopicContents(
            self.sizes + other.sizes, self.passages + other.passages, self.documents + other.documents, best
        )


def describe(
    model: FittedModel, contents: TopicContents, documents: Blocks[Documents], afresh: bool = True
) -> tuple[FittedModel, list[list[dict]]]:
    """The model with its topics labelled, and each topic's examples. Unless `afresh`, those with terms keep them."""
    topics, by_topic = model.shown, _with_text(contents.best, documents, len(model.shown))
    phrases = _phrases(model, contents, by_topic, [i for i, topic in enumerate(topics) if afresh or not topic.terms])
    free = [place for place in phrases if not topics[place].guided]
    taken = [] if afresh else [topic.label for topic in topics]
    labels = dict(zip(free, distinct_labels([phrases[place] for place in free], taken), strict=True))
    labelled = model.with_topics(
        replace(topics[place], label=labels.get(place, topics[place].label), terms=tuple(text for text, _ in ranked))
        for place, ranked in phrases.items()
    )
    return replace(labelled, quality=contents.sizes.quality()), [_examples(passages) for passages in by_topic]


def topic_table(topics: Sequence[Topic], sizes: TopicSizes, examples: list[list[dict]] | None) -> pa.Table:
    columns = [
        [topic.id for topic in topics],
        [topic.title for topic in topics],
        [list(topic.terms) for topic in topics],
        sizes.documents,
        sizes.passages,
        sizes.shares(),
        examples or [[] for _ in topics],
        [topic.path for topic in topics],
        [topic.guided for topic in topics],
        [topic.parent for topic in topics],
    ]
    return pa.table(columns, schema=TOPICS).sort_by("topic")


def _phrases(
    model: FittedModel, contents: TopicContents, by_topic: list[list[dict]], places: list[int]
) -> dict[int, list[Phrase]]:
    """For the topics in these places."""
    vocabulary, language = model.terms.vocabulary, model.terms.language
    glossary = Glossary(vocabulary.readable(), vocabulary.general_terms(), vocabulary.lookup)
    native = function_words(language)
    foreign = frozenset[str]().union(*map(function_words, model.terms.other_languages)) - native

    least = [least_documents(members) for members in contents.sizes.documents.tolist()]
    # Copies add up to a little more or less than one document.
    attested = [row.indices[row.data > count - 0.5] for row, count in zip(contents.documents, least, strict=True)]
    ranked: dict[int, Array] = {}
    for rivals in _rivals(model.shown):
        counts, own = contents.passages[rivals], [attested[place] for place in rivals]
        ranked |= zip(rivals, distinctive_terms(counts, own, model.space.uses_terms(), glossary.general), strict=True)
    phrases = {}
    for place in places:
        rows = by_topic[place]
        wording = Wording([row["text"] for row in rows], [row["doc_id"] for row in rows], least[place])
        stopped = foreign_words(wording.passages, native, foreign) if foreign else set()
        phrases[place] = phrased(ranked[place], wording, glossary, stopped)
    return phrases


def _rivals(topics: Sequence[Topic]) -> list[list[int]]:
    """The places of topics to tell apart: first all, and then the parts of each split, for which that counts."""
    parents = sorted({topic.parent for topic in topics if topic.parent is not None})
    families = ([place for place, topic in enumerate(topics) if topic.parent == parent] for parent in parents)
    return [list(range(len(topics))), *(family for family in families if len(family) > 1)]


def _examples(passages: list[dict]) -> list[dict]:
    """The best passages of different documents."""
    by_document: dict[str, dict] = {}
    for passage in passages:
        by_document.setdefault(passage["doc_id"], passage)
    return list(by_document.values())[:EXAMPLES]


def _ranked(members: Members, cell: Array) -> pa.Table:
    """A row for each passage, with its weight as an example and its `rank` by that in its cell. Copies come last."""
    segments, rows = members.sets.segments, members.rows
    pieces, document = segments.pieces, segments.pieces.documents()[rows.segment]
    weight = example_weights(rows.score, rows.words) - (segments.copies[rows.segment] > 1)
    columns = {"topic": members.topic, "weight": weight, "key": pieces.keys[document]}
    columns |= {"doc_id": pieces.ids.take(document), "start": rows.start, "end": rows.end}
    table = pa.table(columns).take(np.lexsort((-weight, cell)))
    return table.append_column("rank", pa.array(places(offsets(np.bincount(cell)))))


def _best(passages: pa.Table, k: int) -> pa.Table:
    order = ("topic", "rank", "weight", "key", "doc_id")
    passages = passages.sort_by([(name, "descending" if name == "weight" else "ascending") for name in order])
    sizes = np.bincount(passages["topic"].to_numpy(), minlength=k)
    limit = min(max(_CANDIDATES // k, _LEAST_A_TOPIC), _MOST_A_TOPIC)
    return passages.take(ranges(offsets(sizes)[:-1], np.minimum(sizes, limit)))


def _with_text(best: pa.Table, documents: Blocks[Documents], k: int) -> list[list[dict]]:
    """Each topic's best passages with their text, cut short if very long, and without copies."""
    ends = np.minimum(best["end"], best["start"].to_numpy() + _EXAMPLE_CHARACTERS)
    passages = best.select(["topic", "doc_id", "start"]).append_column("end", pa.array(ends))
    by_topic: list[dict[str, dict]] = [{} for _ in range(k)]
    for row in with_text(passages, documents.map(attrgetter("table"))).drop_columns("title").to_pylist():
        by_topic[row.pop("topic")].setdefault(row["text"], row)
    return [list(by_text.values()) for by_text in by_topic]
