"""Tables as folders of Parquet files: what a task writes or reads, and what the driver does with the files."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from segspark.blocks.schemas import Tables
from segspark.errors import InputError, OutputError
from segspark.files.folders import PARTIAL, ArrowFolder, Folder, in_parallel, writing_to
from segspark.files.layout import prefix_of
from segspark.store.output import Output
from segspark.store.parquet_bytes import table_in

_TEXT_ROWS = 200
_ROWS = 50_000


def with_batch(table: pa.Table, batch: str | None) -> pa.Table:
    return table if batch is None else table.append_column("batch", pa.repeat(batch, len(table)))


def write_partition(out: str, path: str, batch: str | None, blocks: Iterable[Tables]) -> Iterator[list[str]]:
    """One file in `path` for each table of this partition. It is hidden until the driver accepts this attempt."""
    folder, attempt, writers = ArrowFolder(path), PARTIAL + uuid.uuid4().hex, dict[str, pq.ParquetWriter]()
    with writing_to(out), ExitStack() as closing:
        for name, rows in (item for block in blocks for item in block.items() if len(item[1])):
            table = with_batch(rows, batch)
            if name not in writers:
                file = closing.enter_context(folder.writing(f"{name}/{attempt}"))
                plain = [column for column in table.column_names if column != "text"]
                writer = pq.ParquetWriter(file, table.schema, use_dictionary=plain, write_statistics=plain)
                writers[name] = closing.enter_context(writer)
            writers[name].write_table(table)
    yield [f"{name}/{attempt}" for name in writers]


def accept_files(files: list[str], schemas: Mapping[str, pa.Schema], output: Output) -> None:
    """The files that the tasks staged and reported. A table without any gets an empty one."""
    if not set(output.staging.names()).issuperset(files):
        raise unshared(output)
    for name, schema in schemas.items():
        parts = [file for file in files if file.startswith(f"{name}/")]
        output.accepted |= {_part(output, name, number): file for number, file in enumerate(parts)}
        if not parts:
            write_table(name, schema.empty_table(), output)


def unshared(output: Output) -> OutputError:
    return OutputError(
        f"the executors do not share '{output.folder.path}' with the driver; write to a shared file system"
    )


def write_table(name: str, table: pa.Table, output: Output) -> None:
    """A table that the driver holds."""
    with output.writing(_part(output, name, 0)) as file:
        pq.write_table(with_batch(table, output.batch), file)


def _part(output: Output, name: str, number: int) -> str:
    return f"{name}/{output.prefix}part-{number:05}-{output.token}.parquet"


def staged_table(name: str, output: Output) -> tuple[Iterator[pa.Table], pa.Schema]:
    """A table that is already staged, to stream through the driver."""
    staging = output.staging
    parts = [staged for final, staged in output.accepted.items() if final.startswith(f"{name}/")]
    tables = (pa.table(batch) for part in parts for batch in _batches(staging, part, _TEXT_ROWS))
    return tables, file_schema(staging, parts[0])


def file_schema(folder: Folder, file: str) -> pa.Schema:
    with folder.reading(file) as source:
        return pq.read_schema(source)


def table_files(folder: Folder, name: str, prefix: str = "") -> list[str]:
    files = [file for file in folder.names() if file.startswith(f"{name}/{prefix}") and file.endswith(".parquet")]
    if not files:
        raise InputError(f"'{folder.path}' has no {name} table; give the output of a command that writes one")
    return files


def stored_schemas(folder: Folder, names: Iterable[str], prefix: str = "") -> dict[str, pa.Schema]:
    """The columns that any batch has, for each of these tables that every batch has."""
    firsts: dict[str, dict[str | None, str]] = {name: {} for name in names}
    for file in folder.names():
        if (name := file.partition("/")[0]) in firsts and file.startswith(f"{name}/{prefix}") and "part-" in file:
            firsts[name].setdefault(prefix_of(file), file)
    return {
        name: pa.unify_schemas(in_parallel(partial(file_schema, folder), files.values())).remove_metadata()
        for name, files in firsts.items()
        if files and len(files) == len(firsts["documents"])
    }


def read_table(folder: Folder, name: str, prefix: str = "") -> pa.Table:
    """A table that fits the driver."""
    parts = []
    for file in table_files(folder, name, prefix):
        with folder.reading(file) as source:
            parts.append(table_in(source.read()))
    return pa.concat_tables(parts, promote_options="default")


def read_partition(path: str, name: str, files: Iterable[str]) -> Iterator[Tables]:
    rows = _TEXT_ROWS if name == "documents" else _ROWS
    for file in files:
        try:
            yield from whole_documents(name, _batches(ArrowFolder(path), file, rows))
        except FileNotFoundError:
            raise InputError(f"the result in '{path}' has been replaced or removed; open it again") from None
        except pa.ArrowInvalid as error:
            raise InputError(f"'{path}/{file}' is damaged ({error}); copy it again, or run again") from None


def _batches(folder: Folder, file: str, rows: int) -> Iterator[pa.RecordBatch]:
    with folder.reading(file) as source:
        yield from pq.ParquetFile(source).iter_batches(rows)


def whole_documents(name: str, batches: Iterable[pa.RecordBatch]) -> Iterator[Tables]:
    """Blocks that never part a document's rows, given that those are adjacent."""
    if name in ("documents", "rejected"):
        yield from ({name: pa.table(batch)} for batch in batches)
        return
    held = None
    for batch in batches:
        table = pa.table(batch) if held is None else pa.concat_tables([held, pa.table(batch)])
        ids = table["doc_id"].combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()
        last = int(np.flatnonzero(np.diff(ids, prepend=-1)).max(initial=0))
        yield {name: table.take(np.arange(last))}
        held = table.slice(last)
    if held is not None:
        yield {name: held.take(np.arange(len(held)))}
