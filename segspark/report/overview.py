"""The job over the results: rows of the documents that the report may show, overlaps of topics, and shares over time.

Passages and memberships can arrive in different blocks, so each table is thinned by itself, under one rule.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, batched, offsets, owners
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.blocks.strings import hash_strings
from segspark.report.timeline import Timeline

_BATCH_BYTES = 16 << 20
# The columns that the output of every release has.
_MEMBERSHIPS = pa.schema([MEMBERSHIPS.field(name) for name in ("doc_id", "topic", "share", "time")])
_PARTNERS = 6
# Memberships are small, and a longer list of them is likelier to cover the documents chosen by their passages.
_SPARE_MEMBERS = 8


@dataclass(frozen=True)
class Shortlist:
    """Keeps the `sampled` documents of lowest hash, the `a_topic` lowest of each topic, and the examples'.

    A document keeps its first `opening` passages, and only some of the rest.
    """

    sampled: int
    a_topic: int
    opening: int
    example_ids: pa.Array
    example_starts: Array

    def thin(self, table: pa.Table) -> pa.Table:
        """The rows of the documents to keep, by document in the order of their hashes."""
        ids, document = _rank_documents(table)
        kept = np.array(pc.is_in(ids, self.example_ids))
        kept[: self.sampled] = True
        pairs = np.sort(topic_ids(table) * len(ids) + document)
        topic, holder = np.divmod(pairs[_changes(pairs)], max(len(ids), 1))
        kept[holder[(_places(topic) < self.a_topic) & (topic >= 0)]] = True
        rows = np.flatnonzero(kept[document])
        return table.take(rows[np.argsort(document[rows], kind="stable")])

    def bounded(self, passages: pa.Table) -> pa.Table:
        """Of a huge document's passages, which are in order, only as many as its text and its strip need."""
        document, topic, score = number_documents(passages)[1], topic_ids(passages), scores(passages)
        place = _places(document)
        stride = np.bincount(document)[document] // self.opening + 1
        kept = (place < self.opening) | (place % stride == 0)
        if not kept.all():
            by_topic = np.lexsort((-score, topic, document))
            kept[by_topic[_changes(document[by_topic], topic[by_topic])]] = True
            kept |= np.isin(passages["start"].to_numpy(), self.example_starts)
        return passages.filter(kept)


@dataclass(frozen=True)
class Overview:
    """`together` is (topics, topics): the documents that belong to both."""

    shortlist: Shortlist
    passages: pa.Table
    memberships: pa.Table
    together: Csr
    timeline: Timeline

    @classmethod
    def of(cls, blocks: list[Tables], shortlist: Shortlist, topics: Array) -> "Overview":
        passages, memberships = _table(blocks, "passages", PASSAGES), _table(blocks, "memberships", _MEMBERSHIPS)
        ids, document = number_documents(memberships)
        by_id = np.argsort(topics)
        topic = by_id[np.searchsorted(topics[by_id], topic_ids(memberships))]
        belongs = Csr((np.ones(len(topic), np.int64), (document, topic)), shape=(len(ids), len(topics)))
        times = np.empty(len(ids), "datetime64[us]")
        times[document] = memberships["time"].to_numpy()
        return cls(
            shortlist,
            shortlist.bounded(shortlist.thin(best_of_each_span(passages))),
            _spare(shortlist).thin(memberships),
            (belongs.T @ belongs).tocsr(),
            Timeline.of(times, document, topic, memberships["share"].to_numpy(), len(topics)),
        )

    def __add__(self, other: "Overview") -> "Overview":
        return Overview(
            self.shortlist,
            self.shortlist.thin(pa.concat_tables([self.passages, other.passages])),
            _spare(self.shortlist).thin(pa.concat_tables([self.memberships, other.memberships])),
            self.together + other.together,
            self.timeline + other.timeline,
        )

    def partners(self, topics: Array) -> list[list[tuple[int, int]]]:
        """For each topic, (id, shared documents) of the topics whose documents overlap most with its own."""
        sizes, found = self.together.diagonal(), []
        for place, (start, end) in enumerate(zip(self.together.indptr[:-1], self.together.indptr[1:], strict=True)):
            other, both = self.together.indices[start:end], self.together.data[start:end]
            best = np.lexsort((other, -both / (sizes[place] + sizes[other] - both)))
            best = best[other[best] != place][:_PARTNERS]
            found.append(list(zip(topics[other[best]].tolist(), both[best].tolist(), strict=True)))
        return found


def overview_of(results: Blocks[Tables], shortlist: Shortlist, topics: Array) -> Overview:
    """`topics` has the ids, in the order that the matrices are to have."""
    # Results have no text, so their blocks are small, and one at a time would cost mostly overhead.
    batches = results.pipe(lambda blocks: batched(blocks, _block_bytes, _BATCH_BYTES))
    found = batches.map(lambda blocks: Overview.of(blocks, shortlist, topics)).fold(Overview.__add__)
    return found or Overview.of([], shortlist, topics)


def _block_bytes(block: Tables) -> int:
    return sum(table.nbytes for table in block.values())


def _table(blocks: list[Tables], name: str, schema: pa.Schema) -> pa.Table:
    parts = [block[name].select(schema.names).cast(schema) for block in blocks if name in block]
    return pa.concat_tables([schema.empty_table(), *parts]).combine_chunks()


def _spare(shortlist: Shortlist) -> Shortlist:
    return replace(shortlist, a_topic=shortlist.a_topic * _SPARE_MEMBERS)


def number_documents(table: pa.Table) -> tuple[pa.Array, Array]:
    """The distinct ids in the order of their first rows, and each row's place among them."""
    coded = pa.concat_arrays([pa.array([], pa.string()), *table["doc_id"].chunks]).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy().astype(np.int64)


def _rank_documents(table: pa.Table) -> tuple[pa.Array, Array]:
    """The same, in the order of their hashes, with ties broken by id."""
    ids, document = number_documents(table)
    keyed = pa.table({"hash": hash_strings(ids), "id": ids})
    order = pc.sort_indices(keyed, [("hash", "ascending"), ("id", "ascending")]).to_numpy()
    return ids.take(order), np.argsort(order)[document]


def best_of_each_span(passages: pa.Table) -> pa.Table:
    """Overlapping segment-sets give a span several rows. Keep the best, by document and then by position."""
    document, start = number_documents(passages)[1], passages["start"].to_numpy()
    span = document * (start.max(initial=0) + 1) + start
    order = np.argsort(span, kind="stable")
    if not np.diff(span[order]).all():
        order = np.lexsort((passages["end"].to_numpy(), topic_ids(passages), -scores(passages), span))
    return passages.take(order[_changes(span[order])])


def topic_ids(table: pa.Table) -> Array:
    """-1 where there is none."""
    return table["topic"].fill_null(-1).to_numpy().astype(np.int64)


def scores(passages: pa.Table) -> Array:
    """Less than any cosine where there is none."""
    return passages["score"].fill_null(-2).to_numpy()


def _changes(*columns: Array) -> Array:
    """The rows that differ from the row before."""
    return np.flatnonzero(np.any([np.diff(column, prepend=column[:1] - 1) for column in columns], axis=0))


def _places(values: Array) -> Array:
    """[7, 7, 9, 9, 9] -> [0, 1, 0, 1, 2]"""
    bounds = offsets(np.diff(_changes(values), append=len(values)))
    return np.arange(len(values)) - bounds[owners(bounds)]
