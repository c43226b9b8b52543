"""Large remote files, which Spark's readers cut into splits. They take only files that then give the same records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from operator import add, itemgetter
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.engine.base import log
from segspark.read.encodings import SAMPLE_BYTES
from segspark.read.formats.jsonl import encoding_of_lines
from segspark.read.objects import read_batches
from segspark.read.reader import read_lines
from segspark.read.records import Refused
from segspark.read.validator import Validator, check_columns, partition_values
from segspark.settings.reading import Reading
from segspark.store.catalog import column

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from segspark.engine.spark.base import SparkEngine

SourceOf = Callable[[str], str]
# A file's path and the offset of one of its splits, with some of that split's lines.
SplitLines = tuple[tuple[str, int], pa.Array]

_NO_CODEC = (".gzip", ".xz", ".zst", ".zstd")
# With fewer lines, a file may be one object around its records.
_LEAST_LINES = 3


class Taken(NamedTuple):
    """The documents of those files that could be split."""

    blocks: Blocks[Documents]
    paths: list[str]


def split_lines(paths: list[str], source_of: SourceOf, reading: Reading, engine: "SparkEngine") -> Taken | None:
    """A first job finds each file's encoding, and counts its splits' lines so that every line knows its number."""
    if not (paths := [path for path in paths if not path.lower().endswith(_NO_CODEC)]):
        return None
    frame = engine.load("text", paths)
    frame = frame.select("_metadata.file_path", "_metadata.file_block_start", frame["value"].cast("binary"))
    lines = engine.from_frame(frame, _by_split)
    first_lines, totals, encodings = {}, dict[str, int](), dict[str, str]()
    for (path, offset), count, encoding in sorted(lines.pipe(partial(_survey, reading)).fold(add) or []):
        first_lines[path, offset] = totals.get(path, 0) + 1
        totals[path] = totals.get(path, 0) + count
        encodings |= {path: encoding} if encoding else {}
    encodings = {path: encoding for path, encoding in encodings.items() if totals[path] >= _LEAST_LINES}

    def read(runs: Iterable[SplitLines]) -> Iterator[Documents]:
        for (path, offset), run in groupby(runs, itemgetter(0)):
            if path in encodings:
                found = (line for _, some in run for line in some.to_pylist())
                known = replace(reading, encoding=encodings[path])
                yield from read_lines(source_of(path), first_lines[path, offset], found, known, totals[path])

    return Taken(lines.pipe(read), list(encodings)) if encodings else None


def _by_split(batches: Iterable[pa.RecordBatch]) -> Iterator[SplitLines]:
    for path, rows in _runs(batches, step=0):
        yield (path, rows.column(1)[0].as_py()), pa.concat_arrays([rows.column(2)])  # a slice would pickle its batch


def _survey(reading: Reading, runs: Iterable[SplitLines]) -> Iterator[list[tuple[tuple[str, int], int, str | None]]]:
    for (path, offset), run in groupby(runs, itemgetter(0)):
        head, count = b"", 0
        for _, lines in run:
            count += len(lines)
            if offset == 0 and len(head) < SAMPLE_BYTES:
                head += b"\n".join([*lines.to_pylist(), b""])
        yield [((path, offset), count, encoding_of_lines(head[:SAMPLE_BYTES], reading) if head else None)]


def split_parquet(paths: list[str], source_of: SourceOf, reading: Reading, engine: "SparkEngine") -> Taken | None:
    """A first job reads every file's columns."""
    try:
        with engine.job():
            frame = engine.load("parquet", paths, mergeSchema="true")
            stored = frame.columns
    except Exception as error:  # each version of Spark, and Connect, has classes of its own for these
        log.warning(
            "Spark cannot split these Parquet files, so each is fetched whole; they may have times in nanoseconds, "
            "or differ in a column's type (%s)",
            str(error).strip().partition("\n")[0][:200],
        )
        return None
    in_folders = {name for path in paths for name in partition_values(source_of(path))}.difference(stored)
    needed = needed_columns(frame, reading, source_of(paths[0]), sorted(in_folders))
    frame = frame.select("_metadata.file_path", "_metadata.row_index", *(column(n) for n in needed if n in stored))
    text = needed[0]

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[Documents]:
        for path, run in _runs(batches, step=1):
            values, rows = partition_values(source_of(path)), pa.table(run).select(range(2, run.num_columns))
            for name in in_folders.intersection(needed):
                rows = rows.append_column(name, pa.repeat(pa.scalar(values.get(name), pa.string()), len(rows)))
            first = run.column(1)[0].as_py() + 1
            if rows[text].null_count < len(rows):
                yield from read_batches(rows.to_batches(), source_of(path), reading, first)
            else:  # Spark fills a column that a file lacks with nulls, which must not pass for empty texts
                lacking = Refused("missing column", f"no '{text}', or only nulls in it", column=text)
                yield from Validator(reading).blocks((source_of(path), first + n, lacking) for n in range(len(rows)))

    return Taken(engine.from_frame(frame, lambda batches: Documents.gathered(read(batches))), paths)


def needed_columns(frame: "DataFrame", reading: Reading, source: str, more: Iterable[str] = ()) -> list[str]:
    """Without a column that only shares the name of marks, since Arrow may have no type for it."""
    foreign = [name for name, kind in frame.dtypes if not kind.startswith(("string", "array<struct<"))]
    return check_columns([*frame.columns, *more], reading, source, foreign)


def _runs(batches: Iterable[pa.RecordBatch], step: int) -> Iterator[tuple[str, pa.RecordBatch]]:
    """A batch may join one split to another. In a run, the first column is one path, and the second rises by `step`."""
    for batch in filter(len, batches):
        files, numbers = batch.column(0).dictionary_encode().indices.to_numpy(), batch.column(1).to_numpy()
        cuts = np.flatnonzero((np.diff(files) != 0) | (np.diff(numbers) != step)) + 1
        for start, stop in pairwise([0, *cuts, len(batch)]):
            yield unquote(batch.column(0)[int(start)].as_py()), batch.slice(start, stop - start)
