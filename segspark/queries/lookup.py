"""A few rows out of many, for the driver."""

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.excerpts import with_text
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import PASSAGES


def rows_of(tables: Blocks[pa.Table], doc_id: str) -> list[dict]:
    return (
        tables.map(lambda table: table.filter(pc.equal(table["doc_id"], doc_id)).to_pylist()).fold(list.__add__) or []
    )


def best_passages(passages: Blocks[pa.Table], documents: Blocks[pa.Table], topic: int, limit: int) -> pa.Table:
    def best(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(table.filter(pc.equal(table["topic"], topic)) for table in tables)
        ties = (name for name in ("doc_id", "batch", "start", "segment_set") if name in table.column_names)
        order = [("score", "descending"), *((name, "ascending") for name in ties)]
        return table.take(pc.sort_indices(table, order)[: max(limit, 0)])

    if (rows := passages.map(best).fold(best)) is None:
        return PASSAGES.append(pa.field("text", pa.string())).empty_table()
    return with_text(rows, documents).drop_columns("title")
