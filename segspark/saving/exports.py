"""A run's tables as single files: CSV or JSON Lines for each table, or one workbook for all."""

import io
import os
from collections.abc import Iterator, Mapping

import pyarrow as pa

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine, log
from segspark.errors import SettingsError
from segspark.files.folders import writing_to
from segspark.files.layout import TABLES, WORKBOOK
from segspark.queries.readable import readable_tables, readable_topics, with_texts
from segspark.queries.tables import ResultTables
from segspark.store.export import WRITERS
from segspark.store.output import Output
from segspark.store.tables import staged_table
from segspark.store.workbook import require_openpyxl, write_workbook

_Stream = tuple[Iterator[pa.Table], pa.Schema]
# Before the name of a table that is staged only to be streamed through the driver.
_PASSING = "exported-"


def export(
    tables: ResultTables, command: str, small: Tables, kind: str, output: Output, engine: BaseEngine
) -> list[str]:
    """Once the tables are staged. The driver holds the `small` ones. Gives the warnings."""
    if kind == "xlsx":
        with output.writing(f"xlsx/{output.prefix}{WORKBOOK}") as file:
            return write_workbook(_sheets(tables, command, small, output, engine), file)
    streams = {name: staged_table(name, output) for name in dict.fromkeys([*TABLES[command], *small])}
    if "segments" in streams:
        blocks, schema = with_texts(tables["documents"], tables["segments"], tables.schemas["segments"])
        streams |= _passed(engine, blocks.map(lambda table: {"segments": table}), {"segments": schema}, output)
    for name, stream in streams.items():
        with output.writing(f"{kind}/{output.prefix}{name}.{kind}") as file:
            WRITERS[kind](*stream, file)
    return []


def _sheets(
    tables: ResultTables, command: str, small: Tables, output: Output, engine: BaseEngine
) -> dict[str, _Stream]:
    joined = {
        name: (tables[name], tables.schemas[name]) for name in TABLES[command] if name not in ("rejected", *small)
    }
    blocks, schemas = readable_tables(joined, tables.labels() if "topics" in small else {})
    schemas["rejected"] = tables.schemas["rejected"]
    held = {name: readable_topics(table) if name == "topics" else table for name, table in small.items()}
    sheets = {name: (iter([table]), table.schema) for name, table in held.items()}
    return sheets | _passed(engine, blocks.union(tables.of("rejected")), schemas, output)


def file_kind(path: str) -> str:
    """Of a file for one table. This refuses at once what `write_file` could not write."""
    kind = os.path.splitext(path)[1].lower().removeprefix(".")
    if kind not in ("xlsx", *WRITERS):
        raise SettingsError(f"the name '{path}' does not tell a format; end it in .xlsx, .csv or .jsonl")
    if kind == "xlsx":
        require_openpyxl()
    return kind


def write_file(table: pa.Table, sheet: str, path: str, engine: BaseEngine) -> None:
    """A table that the driver holds, all or nothing."""
    file = io.BytesIO()
    if (kind := file_kind(path)) == "xlsx":
        for note in write_workbook({sheet: ([table], table.schema)}, file):
            log.warning("%s", note)
    else:
        WRITERS[kind]([table], table.schema, file)
    folder, _, name = engine.qualified(path).rpartition("/")
    with writing_to(path):
        engine.folder(folder or "/").replace(name, file.getvalue())


def _passed(
    engine: BaseEngine, blocks: Blocks[Tables], schemas: Mapping[str, pa.Schema], output: Output
) -> dict[str, _Stream]:
    """Tables that are no part of the result. They are staged, since only files can stream through the driver."""
    empty = {name: schema.empty_table() for name, schema in schemas.items()}
    renamed = blocks.map(lambda block: {_PASSING + name: table for name, table in (empty | block).items()})
    accepted = dict(output.accepted)
    engine.write(renamed, {_PASSING + name: schema for name, schema in schemas.items()}, output)
    streams = {name: staged_table(_PASSING + name, output) for name in schemas}
    output.accepted = accepted
    return streams
