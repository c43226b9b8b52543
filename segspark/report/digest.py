"""The job over the results: shortlisted rows, the documents that topics share, and shares over time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.report.shortlist import Shortlist, best_of_each_span, number_documents, topic_ids
from segspark.report.timeline import Timeline

_BATCH_BYTES = 16 << 20
_PARTNERS = 6
# Memberships are small, and a longer list of them is likelier to cover the documents chosen by their passages.
_SPARE_MEMBERS = 8


@dataclass(frozen=True)
class Digest:
    """`together` is (topics, topics): the documents that belong to both."""

    shortlist: Shortlist
    passages: pa.Table
    memberships: pa.Table
    together: Csr
    timeline: Timeline

    @classmethod
    def of(cls, blocks: list[Tables], shortlist: Shortlist, topics: Array) -> "Digest":
        passages, memberships = _table(blocks, "passages", PASSAGES), _table(blocks, "memberships", MEMBERSHIPS)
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

    def __add__(self, other: "Digest") -> "Digest":
        return Digest(
            self.shortlist,
            self.shortlist.thin(pa.concat_tables([self.passages, other.passages])),
            _spare(self.shortlist).thin(pa.concat_tables([self.memberships, other.memberships])),
            self.together + other.together,
            self.timeline + other.timeline,
        )

    def partners(self, topics: Array) -> list[list[tuple[int, int]]]:
        """For each topic, (id, shared documents) of the topics whose documents overlap most with its own."""
        sizes, found = self.together.diagonal(), []
        for own, (start, end) in enumerate(zip(self.together.indptr[:-1], self.together.indptr[1:], strict=True)):
            other, both = self.together.indices[start:end], self.together.data[start:end]
            best = np.lexsort((other, -both / (sizes[own] + sizes[other] - both)))
            best = best[other[best] != own][:_PARTNERS]
            found.append(list(zip(topics[other[best]].tolist(), both[best].tolist(), strict=True)))
        return found


def digest(results: Blocks[Tables], shortlist: Shortlist, topics: Array) -> Digest:
    """`topics` has the ids, in the order that the matrices are to have."""
    found = results.pipe(_batches).map(lambda blocks: Digest.of(blocks, shortlist, topics)).fold(Digest.__add__)
    return found or Digest.of([], shortlist, topics)


def _batches(blocks: Iterator[Tables]) -> Iterator[list[Tables]]:
    """Results have no text, so their blocks are small, and one at a time would cost mostly overhead."""
    batch, size = [], 0
    for block in blocks:
        batch.append(block)
        size += sum(table.nbytes for table in block.values())
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _table(blocks: list[Tables], name: str, schema: pa.Schema) -> pa.Table:
    parts = [block[name].select(schema.names).cast(schema) for block in blocks if name in block]
    return pa.concat_tables([schema.empty_table(), *parts]).combine_chunks()


def _spare(shortlist: Shortlist) -> Shortlist:
    return replace(shortlist, a_topic=shortlist.a_topic * _SPARE_MEMBERS)
