"""Checked records into blocks of bounded size.

Arrays are built from their buffers, because `pyarrow.array` imports pandas, which slows a worker's start.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import BLOCK_BYTES, REJECTED, Documents
from segspark.read.validator import Rejected, Valid
from segspark.read.values import utf8

BLOCK_RECORDS = 20_000


def pack(records: Iterable[Valid | Rejected], schema: pa.Schema) -> Iterator[Documents]:
    valid: list[Valid] = []
    rejected: list[Rejected] = []
    filled = 0
    for record in records:
        size = _size(record) if isinstance(record, Valid) else 0
        if (valid and filled + size > BLOCK_BYTES) or len(valid) + len(rejected) == BLOCK_RECORDS:
            yield block(valid, rejected, schema)
            valid, rejected, filled = [], [], 0
        if isinstance(record, Valid):
            valid.append(record)
            filled += size
        else:
            rejected.append(record)
    if valid or rejected:
        yield block(valid, rejected, schema)


def block(valid: Sequence[Valid], rejected: Sequence[Rejected], schema: pa.Schema) -> Documents:
    return Documents(_table([record[:-1] + record.kept for record in valid], schema), _table(rejected, REJECTED))


def _size(record: Valid) -> int:
    size = len(record.text) + len(record.doc_id) + len(record.title or "")
    return size + sum(map(len, filter(None, record.kept))) if record.kept else size


def _table(rows: Sequence[tuple], schema: pa.Schema) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pa.Table.from_arrays(list(map(_array, columns, schema.types)), schema=schema)


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    present = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers: list[Any]
    if kind == pa.string():
        cells = [utf8(value) if isinstance(value, str) else value or b"" for value in values]
        buffers = [np.cumsum([0, *map(len, cells)], dtype=np.int32), b"".join(cells)]
    else:
        buffers = [np.array([value or 0 for value in values], np.int64)]
    return pa.Array.from_buffers(kind, len(values), [pa.py_buffer(buffer) for buffer in (present, *buffers)])
