"""How blocks and errors cross Spark: as pickled rows of a frame, and as text in an exception."""

import pickle
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from segspark import errors

# The most partial results that one task, or the driver, merges.
FAN_IN = 8
PICKLED = "bucket int, block binary"
_FULL = "No space left on device"
_OURS = re.compile(r"^\s*segspark\.errors\.(\w+): (.*)$", re.MULTILINE)


def encode(pairs: Iterable[tuple[int, Any]]) -> Iterator[pa.RecordBatch]:
    """(bucket, block) pairs as rows of a PICKLED frame."""
    for bucket, block in pairs:
        columns = [pa.array([bucket], pa.int32()), pa.array([pickle.dumps(block, 5)], pa.binary())]
        yield pa.record_batch(columns, names=["bucket", "block"])


def decode(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch.column("block"))


def rows_of(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    return (batch for table in tables for batch in table.to_batches() if batch.num_rows)


def spark_schema(schema: pa.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise an error of ours that happened on an executor as itself, without Spark's wrapping."""
    try:
        yield
    except Exception as error:
        if found := _OURS.search(str(error)):
            raise getattr(errors, found[1])(found[2]) from None
        if _FULL in str(error):
            raise errors.OutputUnavailable(
                f"a disk is full ({_FULL}); make room for the output and in spark.local.dir"
            ) from None
        raise
