"""The rows of a result's tables, as arrays."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, ranges
from segspark.blocks.schemas import Tables, conformed


def joined_rows(blocks: Iterable[Tables], name: str, schema: pa.Schema) -> pa.Table:
    """One table of all the blocks. A column that an earlier release did not write is null."""
    parts = [conformed(block[name], schema) for block in blocks if name in block]
    return pa.concat_tables([schema.empty_table(), *parts]).combine_chunks()


def number_documents(table: pa.Table) -> tuple[pa.Array, Array]:
    """The distinct ids in the order of their first rows, and each row's place among them."""
    coded = pa.concat_arrays([pa.array([], pa.string()), *table["doc_id"].chunks]).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy().astype(np.int64)


def stretches(passages: pa.Table) -> pa.Table:
    """The passages cut wherever one starts or ends, by document and position. Two rows then coincide or lie apart.

    A stretch has a row for each guided topic that is located in it, the best first. Of the rows that overlapping
    segment-sets give it, it keeps only the best.
    """
    document, start, end = number_documents(passages)[1], passages["start"].to_numpy(), passages["end"].to_numpy()
    # The documents are laid end to end, so that one number gives a position.
    width = end.max(initial=0) + 1
    cuts, at = np.unique(document * width + np.stack([start, end]), return_inverse=True)
    first, stop = at.reshape(2, -1)
    row, stretch = np.repeat(np.arange(len(passages)), stop - first), ranges(first, stop - first)
    topic = topic_ids(passages)
    order = np.lexsort((topic[row], -scores(passages)[row], stretch))
    row, stretch = row[order], stretch[order]
    kept = (passages["segment_set"].is_null().to_numpy() & (topic >= 0))[row]
    kept[changes(stretch)] = True
    rows, stretch = passages.take(row[kept]), stretch[kept]
    bounds = {"start": cuts[stretch] % width, "end": cuts[stretch + 1] % width}
    return pa.table({name: bounds.get(name, rows[name]) for name in rows.column_names}, rows.schema)


def topic_ids(table: pa.Table) -> Array:
    """-1 where there is none."""
    return table["topic"].fill_null(-1).to_numpy().astype(np.int64)


def scores(passages: pa.Table) -> Array:
    """Less than any cosine where there is none."""
    return passages["score"].fill_null(-2).to_numpy()


def changes(*columns: Array) -> Array:
    """The rows that differ from the row before."""
    return np.flatnonzero(np.any([np.diff(column, prepend=column[:1] - 1) for column in columns], axis=0))
