"""The tables of a finished result, read back as blocks."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from segspark.blocks.protocol import Blocks, Engine
from segspark.blocks.schemas import Tables
from segspark.engine.spark import SparkEngine
from segspark.errors import InputError
from segspark.store.folders import Folder, is_remote, spark_path

_TEXT_ROWS = 200
_ROWS = 50_000


def table_files(folder: Folder, name: str, prefix: str = "") -> list[str]:
    files = [file for file in folder.names() if file.startswith(f"{name}/{prefix}") and file.endswith(".parquet")]
    if not files:
        raise InputError(f"'{folder.path}' has no {name} table; give the output of a job that writes one")
    return files


def read_small(folder: Folder, name: str, prefix: str = "") -> pa.Table:
    """A table that fits the driver."""
    parts = (folder.read(file) for file in table_files(folder, name, prefix))
    return pa.concat_tables(pq.ParquetFile(pa.BufferReader(part)).read() for part in parts)


def read_blocks(folder: Folder, name: str, engine: Engine, prefix: str = "") -> Blocks[Tables]:
    """A document's rows are never parted between blocks."""
    paths = [f"{folder.path}/{file}" for file in table_files(folder, name, prefix)]
    if not is_remote(folder.path):
        return engine.distribute(paths).pipe(partial(_read_files, name))
    assert isinstance(engine, SparkEngine)
    frame = engine.spark.read.parquet(*(spark_path(path, engine.spark) for path in paths))
    if name not in ("documents", "rejected"):
        frame = frame.repartition("doc_id").sortWithinPartitions("doc_id")
    return engine.from_frame(frame, partial(_whole_documents, name))


def _read_files(name: str, paths: Iterable[str]) -> Iterator[Tables]:
    for path in paths:
        batches = pq.ParquetFile(path).iter_batches(_TEXT_ROWS if name == "documents" else _ROWS)
        yield from _whole_documents(name, batches)


def _whole_documents(name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[Tables]:
    held = None
    for batch in batches:
        table = pa.table(batch) if held is None else pa.concat_tables([held, pa.table(batch)])
        ids = table["doc_id"].combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
        last = len(ids) if name == "rejected" else int(np.flatnonzero(np.diff(ids, prepend=-1)).max(initial=0))
        yield {name: table.take(np.arange(last))}
        held = table.slice(last)
    if held is not None:
        yield {name: held.take(np.arange(len(held)))}
