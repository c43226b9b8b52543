"""Blocks of tables to folders of Parquet files."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from operator import itemgetter

import pyarrow as pa
import pyarrow.parquet as pq

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.spark import SparkEngine, plain_errors
from segspark.errors import OutputError
from segspark.store.export import write_csv, write_jsonl
from segspark.store.folders import Folder, is_object_store, spark_path
from segspark.store.output import Output


def write_tables(blocks: Blocks[Tables], schemas: Mapping[str, pa.Schema], output: Output) -> None:
    engine, staging = blocks.engine, output.staging
    blocks = blocks.map(partial(_stamped, batch=output.batch))
    empty = _stamped({name: schema.empty_table() for name, schema in schemas.items()}, output.batch)
    if isinstance(engine, SparkEngine) and (engine.name == "connect" or is_object_store(staging.path)):
        files = [file for name in schemas for file in _through_spark(engine, blocks, name, empty[name].schema, staging)]
    else:
        files = blocks.pipe(partial(_write_parts, staging.path)).fold(list.__add__) or []
    present = set(staging.names())
    if not present.issuperset(files):
        raise OutputError(f"the executors do not share '{output.path}' with the driver; write to a shared file system")
    for name in schemas:
        own = [file for file in files if file.startswith(f"{name}/")]
        # The rest is from attempts that failed, and Spark's markers.
        for stray in {file for file in present if file.startswith(f"{name}/")}.difference(own):
            staging.delete(stray)
        for number, file in enumerate(own):
            staging.move(file, _part(output, name, number))
        if not own:
            write_table(name, schemas[name].empty_table(), output)


def write_table(name: str, table: pa.Table, output: Output) -> None:
    """A table that the driver holds."""
    with output.staging.writing(_part(output, name, 0)) as file:
        pq.write_table(_stamped({name: table}, output.batch)[name], file)


def export_table(name: str, kind: str, output: Output) -> None:
    """A table that is already staged, as one CSV or JSON Lines file, streamed through the driver."""
    staging = output.staging
    parts = [part for part in staging.names() if part.startswith(f"{name}/")]

    def batches() -> Iterator[pa.Table]:
        for part in parts:
            with staging.reading(part) as source:
                yield from (pa.table(batch) for batch in pq.ParquetFile(source).iter_batches(200))

    with staging.reading(parts[0]) as first:
        schema = pq.read_schema(first)
    with staging.writing(f"{kind}/{output.prefix}{name}.{kind}") as file:
        (write_csv if kind == "csv" else write_jsonl)(batches(), schema, file)


def _part(output: Output, name: str, number: int) -> str:
    return f"{name}/{output.prefix}part-{number:05}-{output.token}.parquet"


def _stamped(tables: Tables, batch: str | None) -> Tables:
    if batch is None:
        return tables
    return {name: table.append_column("batch", pa.repeat(batch, len(table))) for name, table in tables.items()}


def _write_parts(folder: str, blocks: Iterable[Tables]) -> Iterator[list[str]]:
    """One file for each table of this partition. It is hidden until the driver accepts this attempt."""
    attempt, writers = f".part-{uuid.uuid4().hex}", dict[str, pq.ParquetWriter]()
    with ExitStack() as closing:
        for name, table in (item for block in blocks for item in block.items() if len(item[1])):
            if name not in writers:
                os.makedirs(os.path.join(folder, name), exist_ok=True)
                plain = [column for column in table.column_names if column != "text"]
                path = os.path.join(folder, name, attempt)
                writer = pq.ParquetWriter(path, table.schema, use_dictionary=plain, write_statistics=plain)
                writers[name] = closing.enter_context(writer)
            writers[name].write_table(table)
    yield [f"{name}/{attempt}" for name in writers]


def _through_spark(
    engine: SparkEngine, blocks: Blocks[Tables], name: str, schema: pa.Schema, staging: Folder
) -> list[str]:
    engine.jobs += 1
    frame = engine.to_frame(blocks.map(itemgetter(name)), schema)
    with plain_errors():
        frame.write.parquet(spark_path(f"{staging.path}/{name}", engine.spark))
    # Spark writes a file even for no rows, so if there is none, it wrote where we cannot see.
    return [file for file in staging.names() if file.startswith(f"{name}/part-")] or [f"{name}/unseen"]
