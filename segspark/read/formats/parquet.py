"""Parquet, streamed in batches, and the rows of Arrow data from anywhere."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa

from segspark.read.limits import DOCUMENT_BYTES, MB, Budget
from segspark.read.records import Damaged, Run, Sheets, brief
from segspark.read.streams import Extent, File, is_system_fault
from segspark.read.validator import partition_values, require_columns
from segspark.settings.reading import Reading

_BATCH_ROWS = 1024
_FEWEST_ROWS = 16
_VALUE_BYTES = 16  # what even a null is taken to cost


def read_parquet(file: File, reading: Reading) -> Sheets:
    yield file.source, _runs(file, reading)


def _runs(file: File, reading: Reading) -> Iterator[Run]:
    parquet, constants = _open(file.seekable()), partition_values(file.source)
    stored = parquet.schema_arrow.names
    needed = require_columns([*stored, *(constants.keys() - stored)], reading).needed()
    names = [name for name in needed if name in stored]
    start, stop, first_row = file.extent or (0, parquet.num_row_groups, 1)
    for number in range(start, stop):
        for batch in _batches(parquet, number, names, file.budget):
            yield enumerate((constants | record for record in records_of(batch, names)), first_row)
            first_row += batch.num_rows


def _batches(parquet: Any, number: int, names: list[str], budget: Budget) -> Iterator[pa.RecordBatch]:
    """Those of one row group. Its stated size counts a repeated value once, so each batch pays for what it adds."""
    group = parquet.metadata.row_group(number)
    if not (rows := group.num_rows):
        return
    columns = map(group.column, range(group.num_columns))
    chunks = [chunk for chunk in columns if any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in names)]
    budget.spend(stated := sum(chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in chunks))
    # No value is longer than the stated size, and any may be repeated in every row.
    size = min(max(DOCUMENT_BYTES // max(stated, 1), _FEWEST_ROWS), _BATCH_ROWS)
    for batch in parquet.iter_batches(size, [number], names, use_threads=False):
        decoded = [each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in batch.columns]
        budget.spend(max(0, sum(each.nbytes for each in decoded) - stated * batch.num_rows // rows))
        yield pa.record_batch(decoded, batch.schema.names)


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


def _open(stream: IO[bytes]) -> Any:
    from pyarrow.parquet import ParquetFile

    try:
        return ParquetFile(stream, buffer_size=MB, pre_buffer=False, coerce_int96_timestamp_unit="us")
    except (pa.ArrowInvalid, OSError) as error:
        if is_system_fault(error):
            raise
        raise Damaged("damaged Parquet file", brief(error, 120)) from None
