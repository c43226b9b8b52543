"""A few rows out of many, for the driver."""

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.excerpts import with_text
from segspark.blocks.protocol import Blocks


def rows_of(tables: Blocks[pa.Table], doc_id: str) -> list[dict]:
    return tables.map(lambda table: table.filter(pc.equal(table["doc_id"], doc_id)).to_pylist()).total()


def best_passages(passages: Blocks[pa.Table], documents: Blocks[pa.Table], topic: int, limit: int) -> pa.Table:
    def best(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(table.filter(pc.equal(table["topic"], topic)) for table in tables)
        order = [("score", "descending"), ("doc_id", "ascending"), ("start", "ascending"), ("segment_set", "ascending")]
        return table.take(pc.sort_indices(table, order)[: max(limit, 0)])

    return with_text(passages.map(best).total(best), documents).drop_columns("title")
