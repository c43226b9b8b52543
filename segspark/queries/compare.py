"""Shares of topics, side by side: those of each document, and their means in each group of documents."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.join import PLACE, by_document, narrowed
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import BATCH, GROUPS, Tables
from segspark.errors import InputError

MOST_GROUPS = 10_000
# Shares are added up as whole multiples of one part in this, which is exact in any order.
_SCALE = 2**30
# In place of a topic, this marks the row that counts a group's documents.
_ALL = -1


def by(documents: Blocks[pa.Table], shares: Blocks[pa.Table], column: str) -> pa.Table:
    """The mean share of each topic in the documents that have each value of `column`, where it is not 0."""
    blocks = by_document(
        documents=documents.map(lambda table: narrowed(table, column)),
        shares=shares.map(lambda table: narrowed(table, "topic", "share")),
    )
    sums = blocks.map(partial(_sums, column)).fold(partial(_added, column))
    if sums is None:
        return GROUPS.empty_table()
    counts, sums = (sums.filter(test(sums["topic"], _ALL)) for test in (pc.equal, pc.not_equal))
    sizes = counts["sum"].take(pc.index_in(sums["group"], counts["group"].combine_chunks())).to_numpy()
    table = pa.table([sums["group"], sums["topic"], sums["sum"].to_numpy() / _SCALE / sizes, sizes], schema=GROUPS)
    return table.sort_by([("group", "ascending"), ("share", "descending"), ("topic", "ascending")])


def wide_schema(topics: Array, batched: bool) -> pa.Schema:
    shares = ((f"topic_{topic}", pa.float64()) for topic in topics)
    return pa.schema([("doc_id", pa.string()), *[BATCH] * batched, *shares])


def widened(documents: Blocks[pa.Table], shares: Blocks[pa.Table], topics: Array, batched: bool) -> Blocks[pa.Table]:
    """A row for each document, and a column for each of the sorted `topics`."""

    def wide(block: Tables) -> pa.Table:
        matrix = np.zeros((len(block["documents"]), len(topics)), order="F")
        if (rows := block.get("shares")) is not None:
            matrix[rows[PLACE].to_numpy(), np.searchsorted(topics, rows["topic"])] = rows["share"].to_numpy()
        keys = block["documents"].select(["doc_id", "batch"] if batched else ["doc_id"])
        return pa.table([*keys.columns, *matrix.T], schema=wide_schema(topics, batched))

    return by_document(documents=documents.map(narrowed), shares=shares).map(wide)


def _sums(column: str, block: Tables) -> pa.Table:
    groups = block["documents"][column].cast(pa.string())
    ones = np.ones(len(groups), np.int64)
    parts = [pa.table({"group": groups, "topic": (ones * _ALL).astype(np.int32), "sum": ones})]
    if (rows := block.get("shares")) is not None:
        amounts = np.rint(rows["share"].to_numpy() * _SCALE).astype(np.int64)
        parts.append(pa.table({"group": groups.take(rows[PLACE]), "topic": rows["topic"], "sum": amounts}))
    return _added(column, *parts)


def _added(column: str, *parts: pa.Table) -> pa.Table:
    # One of Arrow's threads that still held numpy's memory would abort the process at its exit.
    sums = pa.concat_tables(parts).group_by(["group", "topic"], use_threads=False).aggregate([("sum", "sum")])
    if pc.count_distinct(sums["group"], "all").as_py() > MOST_GROUPS:
        raise InputError(f"'{column}' has over {MOST_GROUPS:,} different values; compare by a column with fewer")
    return pa.table({"group": sums["group"], "topic": sums["topic"], "sum": sums["sum_sum"]})
