"""Tables that were made or stored apart meet again, in a shuffle by document."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.documents import BLOCK_BYTES
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.blocks.strings import by_id, places_in

# The column that `by_document` adds. Blanks keep it apart from any that a user keeps.
PLACE = "place of document"


def cogrouped(blocks: Blocks[Tables], buckets: int = 0) -> Blocks[Tables]:
    """One block for each bucket of ids, with all their rows. A table that has no row there is left out."""
    buckets = buckets or blocks.engine.partitions

    def scatter(parts: Iterator[Tables]) -> Iterator[tuple[int, Tables]]:
        for name, table in (item for block in parts for item in block.items()):
            yield from ((bucket, {name: rows}) for bucket, rows in by_id(table, buckets))

    def meet(parts: Iterator[Tables]) -> Iterator[Tables]:
        held = defaultdict(list)
        for name, table in (item for block in parts for item in block.items()):
            held[name].append(table)
        yield {name: pa.concat_tables(tables) for name, tables in held.items()}

    return blocks.pipe(scatter).exchange(buckets).pipe(meet)


def by_document(**tables: Blocks[pa.Table]) -> Blocks[Tables]:
    """Blocks of whole documents. Every row gains the PLACE at which the first table first has its document.

    Rows of documents that the first table lacks are left out, and so is a table that has no rows in a block.
    """
    named = (blocks.map(partial(_named, name)) for name, blocks in tables.items())
    return cogrouped(reduce(lambda a, b: a.union(b), named)).pipe(partial(_placed, next(iter(tables))))


def of_documents(rows: Blocks[pa.Table], documents: Blocks[pa.Table]) -> Blocks[pa.Table]:
    """Only the rows that belong to these documents."""
    joined = by_document(documents=documents.map(narrowed), rows=rows)
    return joined.pipe(lambda blocks: (block["rows"].drop_columns(PLACE) for block in blocks if "rows" in block))


def narrowed(table: pa.Table, *columns: str) -> pa.Table:
    """With these columns, and those that tell its documents."""
    batch = ["batch"] if "batch" in table.column_names else []
    return table.select(list(dict.fromkeys(["doc_id", *columns, *batch])))


def places_among(rows: pa.Table, documents: pa.Table) -> Array:
    """Where each row's document first stands among the `documents`, or -1. An id may recur in another batch."""
    if not all("batch" in table.column_names for table in (rows, documents)):
        return places_in(rows["doc_id"], documents["doc_id"].combine_chunks())
    ours, theirs = (pc.binary_join_element_wise(table["doc_id"], table["batch"], "\0") for table in (rows, documents))
    return places_in(ours, theirs.combine_chunks())


def ids_in_batch(ids: pa.ChunkedArray, batch: pa.ChunkedArray | str, chosen: pa.ChunkedArray) -> pa.ChunkedArray:
    """The `chosen` ids become BATCH/ID, which no other batch has."""
    return pc.if_else(chosen, pc.binary_join_element_wise(batch, ids, "/"), ids)


def with_ids(table: pa.Table, ids: pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.schema.get_field_index("doc_id"), "doc_id", ids)


def _named(name: str, table: pa.Table) -> Tables:
    return {name: table}


def _placed(anchor: str, buckets: Iterator[Tables]) -> Iterator[Tables]:
    for tables in (bucket for bucket in buckets if anchor in bucket):
        first = tables[anchor]
        sizes = pc.binary_length(first["text"]).to_numpy() if "text" in first.column_names else np.ones(len(first))
        # The last number is that of the rows whose document is missing.
        number = np.append(np.cumsum(sizes) // BLOCK_BYTES, -1)
        numbers = {name: number[places_among(table, first)] for name, table in tables.items()}
        for block in np.unique(numbers[anchor]):
            parts = {name: table.filter(numbers[name] == block) for name, table in tables.items()}
            yield {
                name: rows.append_column(PLACE, pa.array(places_among(rows, parts[anchor])))
                for name, rows in parts.items()
                if len(rows)
            }
