"""The rows of a result's tables, as arrays."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array
from segspark.blocks.schemas import Tables, conformed


def joined_rows(blocks: Iterable[Tables], name: str, schema: pa.Schema) -> pa.Table:
    """One table of all the blocks. A column that an earlier release did not write is null."""
    parts = [conformed(block[name], schema) for block in blocks if name in block]
    return pa.concat_tables([schema.empty_table(), *parts]).combine_chunks()


def number_documents(table: pa.Table) -> tuple[pa.Array, Array]:
    """The distinct ids in the order of their first rows, and each row's place among them."""
    coded = pa.concat_arrays([pa.array([], pa.string()), *table["doc_id"].chunks]).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy().astype(np.int64)


def best_of_each_span(passages: pa.Table) -> pa.Table:
    """Overlapping segment-sets give a span several rows. Keep the best, by document and then by position."""
    document, start = number_documents(passages)[1], passages["start"].to_numpy()
    span = document * (start.max(initial=0) + 1) + start
    order = np.argsort(span, kind="stable")
    if not np.diff(span[order]).all():
        order = np.lexsort((passages["end"].to_numpy(), topic_ids(passages), -scores(passages), span))
    return passages.take(order[changes(span[order])])


def topic_ids(table: pa.Table) -> Array:
    """-1 where there is none."""
    return table["topic"].fill_null(-1).to_numpy().astype(np.int64)


def scores(passages: pa.Table) -> Array:
    """Less than any cosine where there is none."""
    return passages["score"].fill_null(-2).to_numpy()


def changes(*columns: Array) -> Array:
    """The rows that differ from the row before."""
    return np.flatnonzero(np.any([np.diff(column, prepend=column[:1] - 1) for column in columns], axis=0))
