"""Valid and rejected records, packed into blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import BLOCK_BYTES, DOCUMENTS, REJECTED, Documents, Finding
from segspark.read.records import utf8
from segspark.read.validator import Rejected, Valid

BLOCK_RECORDS = 20_000


def pack(records: Iterable[Valid | Rejected], schema: pa.Schema) -> Iterator[Documents]:
    valid: list[Valid] = []
    rejected: list[Rejected] = []
    filled = 0
    for record in records:
        size = _size(record) if isinstance(record, Valid) else 0
        if (valid and filled + size > BLOCK_BYTES) or len(valid) + len(rejected) == BLOCK_RECORDS:
            yield _block(valid, rejected, schema)
            valid, rejected, filled = [], [], 0
        if isinstance(record, Valid):
            valid.append(record)
            filled += size
        else:
            rejected.append(record)
    if valid or rejected:
        yield _block(valid, rejected, schema)


def _block(valid: Sequence[Valid], rejected: Sequence[Rejected], schema: pa.Schema) -> Documents:
    *own, kept, losses = zip(*valid, strict=True) if valid else [()] * len(Valid._fields)
    by_name = dict(zip(DOCUMENTS.names, own, strict=True))
    columns = [by_name[field.name] for field in schema if field in DOCUMENTS]
    lost: list[Finding] = [(r.source, r.line or 0, loss) for r in compress(valid, losses) for loss in r.losses]
    table = _table([*columns, *zip(*kept, strict=True)], schema)
    return Documents(table, _table(zip(*rejected, strict=True), REJECTED), tuple(lost))


def _size(record: Valid) -> int:
    size = len(record.text) + len(record.doc_id) + len(record.title or "")
    return size + sum(map(len, filter(None, record.kept))) if record.kept else size


def _table(columns: Iterable[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    arrays = [_array(values, kind) for values, kind in zip_longest(columns, schema.types, fillvalue=())]
    return pa.Table.from_arrays(arrays, schema=schema)


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Built from its buffers, because `pyarrow.array` imports pandas, which slows a worker's start."""
    if values.count(None) == len(values):
        return pa.nulls(len(values), kind)
    present = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers: list[Any]
    children = None
    if kind == pa.string():
        cells = [utf8(value) if isinstance(value, str) else value or b"" for value in values]
        buffers = [np.cumsum([0, *map(len, cells)], dtype=np.int32), b"".join(cells)]
    elif pa.types.is_list(kind):
        buffers = [np.cumsum([0, *(len(marks or ()) for marks in values)], dtype=np.int32)]
        fields = zip(*(mark for marks in values for mark in marks or ()), strict=True)
        children = [_table(fields, pa.schema(list(kind.value_type))).to_batches()[0].to_struct_array()]
    else:
        number = f"{'float' if pa.types.is_floating(kind) else 'int'}{kind.bit_width}"
        buffers = [np.array([value or 0 for value in values], number)]
    return pa.Array.from_buffers(kind, len(values), list(map(pa.py_buffer, (present, *buffers))), children=children)
