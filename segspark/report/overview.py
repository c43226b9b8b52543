"""The job over the whole collection: overlaps of topics, shares over time, and the documents most worth showing.

The tables can arrive in different blocks, so each is summed or thinned by itself.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, batched, look_up, offsets, places
from segspark.blocks.documents import REJECTED
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, Tables
from segspark.blocks.strings import hash_strings
from segspark.report.rows import joined_rows, number_documents, topic_ids
from segspark.report.timeline import Timeline

MOST_SAMPLED = 10_000
_MOST_REJECTED = 200
_PARTNERS = 6
_BATCH_BYTES = 16 << 20
_SIZES = pa.schema(
    [("doc_id", pa.string()), ("hash", pa.uint64()), ("length", pa.int64()), ("bytes", pa.int64())],
)
_DATED_SIZES = _SIZES.append(MEMBERSHIPS.field("time"))


@dataclass(frozen=True)
class Overview:
    """`sample` has the sizes of the documents of lowest hash, and `leaders` each topic's `a_topic` largest memberships.

    `together` is (topics, topics): the documents that belong to both.
    """

    a_topic: int
    sample: pa.Table
    leaders: pa.Table
    rejected: pa.Table
    together: Csr
    timeline: Timeline

    @classmethod
    def of(cls, blocks: list[Tables], topics: Array, a_topic: int) -> "Overview":
        documents = joined_rows(blocks, "documents", _DATED_SIZES)
        memberships, shares = (joined_rows(blocks, name, MEMBERSHIPS) for name in ("memberships", "shares"))
        ids, document = number_documents(memberships)
        cells = document, _places_of(memberships, topics)
        belongs = Csr((np.ones(len(document), np.int64), cells), shape=(len(ids), len(topics)))
        amounts = shares["time"].to_numpy(), _places_of(shares, topics), shares["share"].to_numpy()
        return cls(
            a_topic,
            _lowest(documents.select(_SIZES.names)),
            _leading(memberships, a_topic),
            _first(joined_rows(blocks, "rejected", REJECTED)),
            (belongs.T @ belongs).tocsr(),
            Timeline.of(documents["time"].to_numpy(), *amounts, len(topics)),
        )

    def __add__(self, other: "Overview") -> "Overview":
        return Overview(
            self.a_topic,
            _lowest(pa.concat_tables([self.sample, other.sample])),
            _leading(pa.concat_tables([self.leaders, other.leaders]), self.a_topic),
            _first(pa.concat_tables([self.rejected, other.rejected])),
            self.together + other.together,
            self.timeline + other.timeline,
        )

    def partners(self, topics: Array) -> list[list[tuple[int, int]]]:
        """For each topic, (id, shared documents) of those that share most, by their number or by Jaccard index."""
        sizes, found = self.together.diagonal(), []
        for place, row in enumerate(self.together):
            other, both = row.indices[row.indices != place], row.data[row.indices != place]
            measures = both, both / (sizes[place] + sizes[other] - both)
            best = np.union1d(*(np.lexsort((other, -measure))[:_PARTNERS] for measure in measures))
            best = best[np.lexsort((other[best], -both[best]))]
            found.append(list(zip(topics[other[best]].tolist(), both[best].tolist(), strict=True)))
        return found


def overview_of(tables: Blocks[Tables], topics: Array, a_topic: int) -> Overview:
    """`topics` has the ids, in the order that the matrices are to have."""
    # Without text the blocks are small, and one at a time would cost mostly overhead.
    batches = tables.map(_without_text).pipe(lambda blocks: batched(blocks, _block_bytes, _BATCH_BYTES))
    found = batches.map(lambda blocks: Overview.of(blocks, topics, a_topic)).fold(Overview.__add__)
    return found or Overview.of([], topics, a_topic)


def _without_text(block: Tables) -> Tables:
    small = {name: table for name, table in block.items() if name not in ("documents", "passages")}
    if (documents := block.get("documents")) is not None:
        ids, text = documents["doc_id"].combine_chunks(), documents["text"]
        columns = [ids, hash_strings(ids), pc.utf8_length(text), pc.binary_length(text), documents["time"]]
        small["documents"] = pa.table(columns, _DATED_SIZES.names)
    return small


def _block_bytes(block: Tables) -> int:
    return sum(table.nbytes for table in block.values())


def _places_of(table: pa.Table, topics: Array) -> Array:
    by_id = np.argsort(topics)
    return look_up(topics[by_id], by_id, topic_ids(table), -1)


def _lowest(sizes: pa.Table) -> pa.Table:
    order = pc.sort_indices(sizes, [(name, "ascending") for name in ("hash", "doc_id", "length", "bytes")])
    return sizes.take(order[:MOST_SAMPLED])


def _leading(memberships: pa.Table, a_topic: int) -> pa.Table:
    order = [("topic", "ascending"), ("share", "descending"), ("doc_id", "ascending"), ("start", "ascending")]
    ranked = memberships.sort_by(order)
    sizes = np.unique(topic_ids(ranked), return_counts=True)[1]
    return ranked.filter(places(offsets(sizes)) < a_topic)


def _first(rejected: pa.Table) -> pa.Table:
    order = pc.sort_indices(rejected, [(name, "ascending") for name in REJECTED.names])
    return rejected.take(order[:_MOST_REJECTED])
