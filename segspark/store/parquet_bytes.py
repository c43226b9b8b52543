"""A small table as the bytes of a Parquet file, and back."""

import pyarrow as pa
import pyarrow.parquet as pq


def bytes_of(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="snappy", use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()


def table_in(data: bytes) -> pa.Table:
    """Arrow's threads may hold Python's memory after a call returns, and abort a process that exits meanwhile."""
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
