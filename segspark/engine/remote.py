"""Files that only Spark can reach. Spark fetches the bytes; parsing is the same as for local files."""

import glob
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.errors import InputError
from segspark.read import check_columns, format_of, is_hidden, read_batches, read_bytes, read_lines, refusal
from segspark.settings.groups import Reading
from segspark.store.catalog import column

if TYPE_CHECKING:
    from segspark.engine.spark import SparkEngine

# Bigger JSON Lines and Parquet files are read in splits; other formats are refused past Spark's limit.
SPLIT_ABOVE = 64 << 20
_WHOLE_LIMIT = 2_000_000_000


def read_remote(inputs: list[str], reading: Reading, engine: "SparkEngine") -> list[Blocks[Documents]]:
    files = _listing(inputs, engine)
    whole, parts, unread = {}, [], list[Documents]()
    for path, (source, size) in files.items():
        kind = format_of(source, reading)
        if size == 0:
            unread += read_bytes(source, b"", reading)
        elif kind is None:
            unread += read_bytes(source, b"?", reading)  # refused by its name alone
        elif path.rpartition("/")[2].startswith("_"):
            # Spark would skip a name with a leading _ silently.
            unread += read_bytes(source, engine.folder(path).read("") or b"", reading)
        elif kind in ("jsonl", "parquet") and size > SPLIT_ABOVE:
            parts.append((_lines if kind == "jsonl" else _parquet)(path, source, reading, engine))
        elif size > _WHOLE_LIMIT:
            unread.append(refusal(source, size, "too big: Spark reads whole files of up to 2 GB; split it", reading))
        else:
            whole[path] = source
    if whole:
        frame = engine.spark.read.format("binaryFile").load([_literal(path) for path in whole])
        parts.append(engine.from_frame(frame.select("path", "content"), partial(_whole, whole, reading)))
    return [*parts, engine.distribute(unread)] if unread else parts


def _listing(inputs: list[str], engine: "SparkEngine") -> dict[str, tuple[str, int]]:
    """Each file's source and size, by path."""
    files: dict[str, tuple[str, int]] = {}
    for name in inputs:
        pattern, sizes = engine.list_remote(name.rstrip("/"))
        root = _fixed_part(pattern)
        if any("/_delta_log/" in path for path in sizes):
            raise InputError(f"'{name}' is a Delta table, whose files include deleted rows; read it as table:NAME")
        found = {path: (path[len(root) :].lstrip("/") or path.rpartition("/")[2], size) for path, size in sizes.items()}
        found = {path: entry for path, entry in found.items() if not is_hidden(entry[0])}
        if not found:
            raise InputError(f"no files at '{name}'; check the path")
        files |= found
    if len({source for source, _ in files.values()}) < len(files):
        return {path: (path, size) for path, (_, size) in files.items()}
    return files


def _fixed_part(pattern: str) -> str:
    return re.split(r"[*?\[{]", pattern)[0].rpartition("/")[0] if glob.has_magic(pattern) else pattern


def _literal(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


def _whole(sources: dict[str, str], reading: Reading, batches: Iterable[pa.RecordBatch]) -> Iterator[Documents]:
    files = ((path.as_py(), data.as_py()) for batch in batches for path, data in zip(*batch.columns, strict=True))
    blocks = (read_bytes(sources.get(path) or sources[unquote(path)], data, reading) for path, data in files)
    return Documents.gathered(block for file in blocks for block in file)


def _lines(path: str, source: str, reading: Reading, engine: "SparkEngine") -> Blocks[Documents]:
    """A first job counts each split's lines, so that every line knows its number."""
    from pyspark.sql import functions as f

    lines = engine.spark.read.text(_literal(path))
    lines = lines.select(f.col("_metadata.file_block_start").alias("split"), f.col("value").cast("binary"))
    engine.jobs += 1
    first, total = {}, 1
    for split, count in sorted(lines.groupBy("split").count().collect()):
        first[split], total = total, total + count

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[Documents]:
        rows = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
        for split, run in groupby(rows, key=lambda row: row[0]):
            yield from read_lines(source, first[split], (line for _, line in run), reading)

    return engine.from_frame(lines, read)


def _parquet(path: str, source: str, reading: Reading, engine: "SparkEngine") -> Blocks[Documents]:
    frame = engine.spark.read.parquet(_literal(path))
    frame = frame.select("_metadata.row_index", *map(column, check_columns(frame.columns, reading, source)))

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[Documents]:
        for batch in batches:
            # A batch may join the end of one split to the start of another.
            numbers = batch.column(0).to_numpy()
            cuts = [0, *(np.flatnonzero(np.diff(numbers) != 1) + 1), len(numbers)]
            for start, stop in pairwise(cuts):
                rows = batch.select(batch.schema.names[1:]).slice(start, stop - start)
                yield from read_batches([rows], source, reading, int(numbers[start]) + 1)

    return engine.from_frame(frame, lambda batches: Documents.gathered(read(batches)))
