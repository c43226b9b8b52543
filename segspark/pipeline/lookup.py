"""A few rows out of many, for the driver."""

from collections import defaultdict
from operator import or_

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.protocol import Blocks


def rows_of(tables: Blocks[pa.Table], doc_id: str) -> list[dict]:
    return tables.map(lambda table: table.filter(pc.equal(table["doc_id"], doc_id)).to_pylist()).total()


def texts_of(passages: list[dict], documents: Blocks[pa.Table]) -> list[str]:
    """The text of each of a bounded list of passages."""
    wanted = defaultdict(list)
    for row in passages:
        wanted[row["doc_id"]].append((row["start"], row["end"]))

    def fetch(table: pa.Table) -> dict[tuple[str, int, int], str]:
        ids = table["doc_id"].to_pylist()
        texts = ((doc_id, table["text"][i].as_py()) for i, doc_id in enumerate(ids) if doc_id in wanted)
        return {(doc_id, start, end): text[start:end] for doc_id, text in texts for start, end in wanted[doc_id]}

    found = documents.map(fetch).total(or_)
    return [found[row["doc_id"], row["start"], row["end"]] for row in passages]


def best_passages(passages: Blocks[pa.Table], documents: Blocks[pa.Table], topic: int, limit: int) -> pa.Table:
    def best(*tables: pa.Table) -> pa.Table:
        table = pa.concat_tables(table.filter(pc.equal(table["topic"], topic)) for table in tables)
        order = [("score", "descending"), ("doc_id", "ascending"), ("start", "ascending"), ("segment_set", "ascending")]
        return table.take(pc.sort_indices(table, order)[: max(limit, 0)])

    table = passages.map(best).total(best)
    return table.append_column("text", pa.array(texts_of(table.to_pylist(), documents), pa.string()))
