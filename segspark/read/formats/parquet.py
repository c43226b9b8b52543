"""Parquet, streamed in batches, and the rows of Arrow data from anywhere."""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.documents import BLOCK_BYTES
from segspark.read.limits import DOCUMENT_BYTES, MB, Budget
from segspark.read.records import Damaged, Run, Sheets, brief
from segspark.read.streams import Extent, File, is_system_fault
from segspark.read.validator import require_columns
from segspark.settings.reading import Reading

_BATCH_ROWS = 1024
_PAGE_HEADER_BYTES = 128
_VALUE_BYTES = 16  # what even a null is taken to cost


def read_parquet(file: File, reading: Reading) -> Sheets:
    yield file.source, _runs(file, reading)


def _runs(file: File, reading: Reading) -> Iterator[Run]:
    stream, constants = file.seekable(), partition_values(file.source)
    parquet = _open(stream)
    stored = parquet.schema_arrow.names
    needed = require_columns([*stored, *(constants.keys() - stored)], reading).needed()
    names = [name for name in needed if name in stored]
    start, stop, first_row = file.extent or (0, parquet.num_row_groups, 1)
    for number in range(start, stop):
        for batch in _batches(stream, parquet, number, names, file.budget):
            yield enumerate((constants | record for record in records_of(batch, names)), first_row)
            first_row += batch.num_rows


def _batches(
    stream: IO[bytes], parquet: Any, number: int, names: list[str], budget: Budget
) -> Iterator[pa.RecordBatch]:
    """Those of one row group. Its stated size counts a repeated value once, so it says little of a batch's."""
    group = parquet.metadata.row_group(number)
    if not (rows := group.num_rows):
        return
    columns = map(group.column, range(group.num_columns))
    chunks = [chunk for chunk in columns if any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in names)]
    budget.spend(stated := sum(chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in chunks))
    most = sum(chunk.num_values * _longest_repeat(stream, parquet, number, chunk) for chunk in chunks)
    size = min(_BATCH_ROWS, BLOCK_BYTES * rows // max(1, group.total_byte_size), DOCUMENT_BYTES * rows // max(1, most))

    def within(allowed: Budget) -> Iterator[pa.RecordBatch]:
        for batch in parquet.iter_batches(max(1, size), [number], names, use_threads=False):
            batch = pa.record_batch(list(map(_spelled_out, batch.columns)), batch.schema.names)
            allowed.spend(max(0, batch.nbytes - stated * batch.num_rows // rows))
            yield batch

    if most > budget.left:  # a dry run, so that the refusal comes before any work on the rows
        deque(within(copy(budget)), maxlen=0)
    yield from within(budget)


def _longest_repeat(stream: IO[bytes], parquet: Any, number: int, chunk: Any) -> int:
    """The bytes that a value may take from its column's dictionary or from the value before it, if many do."""
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        # It is unknown. A chunk that is big on disk holds many values, and has a right to more memory.
        return chunk.total_uncompressed_size // (1 + chunk.total_compressed_size // MB) ** 2
    if chunk.physical_type != "BYTE_ARRAY" or not any("DICTIONARY" in name for name in chunk.encodings):
        return 0
    # Looking costs as much as reading. Values that differ take over a byte each outside the dictionary.
    outside = chunk.total_compressed_size - (chunk.data_page_offset - (chunk.dictionary_page_offset or 0))
    if (
        outside > chunk.num_values + _PAGE_HEADER_BYTES
        or chunk.num_values * chunk.total_uncompressed_size < BLOCK_BYTES
    ):
        return 0
    path = chunk.path_in_schema
    encoded = _open(stream, metadata=parquet.metadata, read_dictionary=[path])
    values = next(encoded.iter_batches(1, [number], [path], use_threads=False)).column(0)
    while pa.types.is_nested(values.type):
        values = values.field(0) if pa.types.is_struct(values.type) else values.values
    if not pa.types.is_dictionary(values.type) or not len(values.dictionary):
        return chunk.total_uncompressed_size // chunk.num_values
    return pc.max(pc.binary_length(values.dictionary)).as_py()


def _spelled_out(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def cut(file: File, reading: Reading, split_bytes: int) -> Iterator[tuple[Extent, int]]:
    """Runs of row groups, with their uncompressed sizes."""
    parquet = _open(file.seekable())
    require_columns([*parquet.schema_arrow.names, *partition_values(file.source)], reading)
    start, first_row, size, length = 0, 1, 0, 0
    for stop in range(1, parquet.num_row_groups + 1):
        group = parquet.metadata.row_group(stop - 1)
        size, length = size + group.total_byte_size, length + group.num_rows
        if size >= split_bytes or stop == parquet.num_row_groups:
            yield Extent(start, stop, first_row), size
            start, first_row, size, length = stop, first_row + length, 0, 0


def records_of(data: pa.RecordBatch | pa.Table, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    for start in range(0, data.num_rows, _BATCH_ROWS):
        columns = [_values(data.column(name).slice(start, _BATCH_ROWS)) for name in names]
        for row in zip(*columns, strict=True):
            yield dict(zip(names, row, strict=True))


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)  # in UTC
    try:
        values = column.to_pylist()
    except (ValueError, OverflowError):
        return [_value(cell) for cell in column]
    return [pairs and dict(pairs) for pairs in values] if pa.types.is_map(column.type) else values


def _value(cell: pa.Scalar) -> Any:
    """A cell that Python cannot hold is passed on raw, for the validator to judge."""
    try:
        return cell.as_py()
    except (ValueError, OverflowError):
        return cell.as_buffer().to_pybytes() if hasattr(cell, "as_buffer") else "out of range"


def _open(stream: IO[bytes], **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    try:
        return ParquetFile(stream, buffer_size=MB, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)
    except (pa.ArrowInvalid, OSError) as error:
        if is_system_fault(error):
            raise
        raise Damaged("damaged Parquet file", brief(error, 120)) from None


def partition_values(source: str) -> dict[str, str | None]:
    """The columns that Spark and Hive keep in folder names, such as year=2024."""
    pairs = (folder.split("=", 1) for folder in source.split("/")[:-1] if "=" in folder)
    return {unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}
