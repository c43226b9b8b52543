"""What the RDD and Connect engines share: reading and writing through Spark's frames."""

import os
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial, reduce
from operator import add, itemgetter, or_
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
from pyspark import TaskContext

from segspark.blocks.documents import Documents, table_of
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.balance import PARTITION_BYTES, WORTH_A_SHUFFLE_BYTES, dealt, tasks_of
from segspark.engine.base import BaseEngine
from segspark.engine.line_files import LineFile
from segspark.engine.spark.large_files import needed_columns
from segspark.engine.spark.remote import read_remote
from segspark.engine.spark.shared_folder import SharedFolder, probe
from segspark.engine.spark.transport import plain_errors, spark_schema
from segspark.errors import InputError, OutputError, OutputUnavailable, SegsparkError
from segspark.files.folders import (
    PARTIAL,
    ArrowFolder,
    Folder,
    PathLike,
    Unreachable,
    in_parallel,
    is_object_store,
    is_remote,
    writing_to,
)
from segspark.files.layout import batch_prefix
from segspark.files.listing import GLOB_SIGNS, Lister
from segspark.files.screening import HIDDEN
from segspark.model import FittedModel
from segspark.read.objects import read_batches
from segspark.read.sources import Source, plan
from segspark.read.splits import Plan
from segspark.settings.reading import Reading
from segspark.settings.running import Writing
from segspark.store import catalog, model_store
from segspark.store.output import Output
from segspark.store.tables import table_files, unshared, whole_documents, with_batch

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")

# Each task moves its own file into place. By default the driver moves them all, one by one.
_TASKS_COMMIT = "mapreduce.fileoutputcommitter.algorithm.version", 2
# A file costs a store a dozen requests however small it is, so the tables without text are gathered into few.
_NARROW_TABLES = {"memberships", "shares", "passages", "segments"}
_PARTITIONS_A_FILE = 32
_LINE_FILES = pa.schema([("name", pa.string()), ("line", pa.string())])


class SparkEngine(BaseEngine):
    def __init__(self, spark: "SparkSession", partitions: int | None, default: int) -> None:
        super().__init__(partitions, default)
        self.spark = spark
        # For each output that was probed, whether tasks can open it themselves.
        self.open_to_tasks: dict[str, bool] = {}

    def versions(self) -> dict[str, str]:
        return {"spark": self.spark.version}

    @cached_property
    def reads_underscores(self) -> bool:
        """Whether `load` can tell this Spark which names to skip. An older one skips all that start with _."""
        return tuple(map(int, re.findall(r"\d+", self.spark.version)[:2])) >= (4, 3)

    @abstractmethod
    def from_frame(self, frame: "DataFrame", function: Callable[[Iterator[pa.RecordBatch]], Iterable[T]]) -> Blocks[T]:
        """The blocks that `function` makes of each partition's rows."""

    @abstractmethod
    def to_frame(self, tables: Blocks[pa.Table], schema: pa.Schema) -> "DataFrame": ...

    @abstractmethod
    def lister(self, path: str) -> Lister:
        """For the file system of a remote `path`. It spells paths as Spark does."""

    @abstractmethod
    def _runs_here(self) -> bool:
        """Whether the tasks are known to run on the driver's machine."""

    def _spark_path(self, path: str) -> str:
        """How Spark spells a `qualified` path."""
        if path.startswith("/dbfs/"):
            return "dbfs:" + path.removeprefix("/dbfs")
        return path if is_object_store(path) else f"file:{path}"

    def load(self, kind: str, paths: list[str], glob: str = "", schema: Any = None, **options: str) -> "DataFrame":
        """The files at `paths` as they are written, or at `glob` below them. No session's setting skips any."""
        options |= {"recursiveFileLookup": "true", "ignoreCorruptFiles": "false", "ignoreMissingFiles": "false"}
        if self.reads_underscores:
            options["ignoredPathSegmentRegex"] = HIDDEN.pattern
        if not glob and any(GLOB_SIGNS.search(path) and ":" in path.split("/", 3)[-1] for path in paths):
            options["__globPaths__"] = "false"  # Hadoop's globs fail at a colon, so escaping would not do
        else:
            paths = [re.sub(r"([*?\[\]{}\\])", r"\\\1", path) + glob for path in paths]
        return self.spark.read.load(paths, kind, schema, **options)

    # Reading

    def read(self, source: Source, spread: bool = True) -> Blocks[Documents]:
        if source.in_memory:
            return super().read(source)
        reading = source.reading
        parts = [] if source.frame is None else [self._read_frame(source.frame, "DataFrame", reading)]
        parts += [
            self._read_frame(catalog.read_catalog_table(name, self.spark), name, reading) for name in source.tables
        ]
        places = {path: self.qualified(path) for path in source.files}
        local = [path for path, place in places.items() if not is_remote(place)]
        all_local = bool(local) and set(local) == set(source.paths)
        if local:
            parts.append(self._read_plan(source.plan if all_local else plan(local, reading), reading))
        most = None
        if remote := list(filter(is_remote, places.values())):
            fetched, size = read_remote(remote, reading, self)
            # Spark makes a partition of every few dozen files, however small they are.
            parts, most = parts + fetched, None if parts else size // WORTH_A_SHUFFLE_BYTES
        small = all_local and source.plan.size < WORTH_A_SHUFFLE_BYTES
        return self._balanced(reduce(lambda a, b: a.union(b), parts), most, may_shuffle=spread and not small)

    def _read_frame(self, frame: "DataFrame", name: str, reading: Reading) -> Blocks[Documents]:
        if frame.isStreaming:
            raise InputError("a streaming frame has no end; call segspark from foreachBatch")
        frame = frame.select(*map(catalog.column, needed_columns(frame, reading, name)))
        return self.from_frame(frame, partial(read_batches, source=name, reading=reading, first_row=None))

    def _read_plan(self, planned: Plan, reading: Reading) -> Blocks[Documents]:
        """A big input takes several partitions for each core."""
        cores = self.partitions
        tasks = tasks_of(planned, cores, self._exact)
        rounds = -(-planned.size // (PARTITION_BYTES * cores))
        self._grow(min(rounds * cores, len(tasks)))
        return self._read_tasks(tasks, reading)

    def _balanced(self, blocks: Blocks[Documents], most: int | None, may_shuffle: bool) -> Blocks[Documents]:
        count = blocks.partition_count()
        self._grow(count or 0 if most is None else min(count or 0, most))
        uneven = self._exact if count is None else count != self.partitions
        if may_shuffle and uneven:
            return blocks.pipe(partial(dealt, self.partitions)).exchange(self.partitions)
        return blocks

    def read_stored(self, folder: Folder, name: str, prefix: str = "") -> Blocks[Tables]:
        if not is_remote(folder.path):
            return super().read_stored(folder, name, prefix)
        frame = self._stored_frame(folder, name, prefix)
        if name not in ("documents", "rejected"):
            frame = frame.repartition("doc_id").sortWithinPartitions("doc_id")
        return self.from_frame(frame, partial(whole_documents, name))

    def _stored_frame(self, folder: Folder, name: str, prefix: str) -> "DataFrame":
        files = table_files(folder, name, prefix)
        return self.load("parquet", [self._spark_path(f"{folder.path}/{file}") for file in files])

    # Writing

    def folder(self, path: PathLike) -> Folder:
        place = self.qualified(path)
        return SharedFolder(place, self) if is_object_store(place) else ArrowFolder(place)

    def prepare(self, output: Output) -> None:
        """Write a little, in the way that the tables will be written."""
        with writing_to(output.folder.path):
            if self._tasks_can_write(output):
                return
            table = pa.table({"probe": [0]})
            try:
                files = self._write_through_spark(self.distribute([{"probe": table}]), {"probe": table.schema}, output)
            except (SegsparkError, OSError):
                raise
            except Exception as error:  # each version of Spark, and Connect, has classes of its own
                raise OSError(str(getattr(error, "java_exception", error)).strip()) from None
            if not set(output.staging.names()).issuperset(files):
                raise unshared(output)

    def _tasks_can_write(self, output: Output) -> bool:
        """Whether they can open the files themselves. They must on a disk, and a store may be open only to Spark."""
        path = output.folder.path
        if not isinstance(output.folder, ArrowFolder):
            return False
        if self._runs_here() and not is_object_store(path):
            return True
        if path not in self.open_to_tasks:
            if path.startswith("/Workspace/"):
                raise OutputError(f"executors cannot write to '{path}' or other workspace files; use a volume")
            output.staging.write(PARTIAL, b"")
            faults = self.distribute([output.staging.path] * self.partitions).map(probe).total(or_)
            if faults and not is_object_store(path):
                raise OutputError(f"the executors cannot write '{path}': {min(faults)}; write to a shared file system")
            self.open_to_tasks[path] = not faults
        return self.open_to_tasks[path]

    def _write_files(self, blocks: Blocks[Tables], schemas: Mapping[str, pa.Schema], output: Output) -> list[str]:
        if not self._tasks_can_write(output):
            return self._write_through_spark(blocks, schemas, output)
        return super()._write_files(self._gathered(blocks, schemas, output), schemas, output)

    def _gathered(self, blocks: Blocks[T], names: Iterable[str], output: Output) -> Blocks[T]:
        """In as many partitions as these tables should have files."""
        if not (is_object_store(output.folder.path) and _NARROW_TABLES.issuperset(names)):
            return blocks
        files = -(-self.partitions // _PARTITIONS_A_FILE)
        return blocks.pipe(partial(_by_partition, files)).exchange(files)

    def _write_through_spark(
        self, blocks: Blocks[Tables], schemas: Mapping[str, pa.Schema], output: Output
    ) -> list[str]:
        staging, stamp = output.staging, partial(with_batch, batch=output.batch)
        files, lengths = [], blocks.map(_lengths).fold(add) or Counter()
        for name in filter(lengths.get, schemas):
            tables = self._gathered(blocks.map(itemgetter(name)), [name], output)
            frame = self.to_frame(tables.map(stamp), stamp(schemas[name].empty_table()).schema)
            with self.job(), plain_errors():
                frame.write.option(*_TASKS_COMMIT).parquet(path := self._spark_path(f"{staging.path}/{name}"))
            # Only Spark knows which files it committed. On Databricks, those of failed attempts lie among them.
            written = self.load("parquet", [path], schema=frame.schema)
            with self.job():
                count = written.count()
            if count != lengths[name]:
                raise OutputUnavailable(f"Spark wrote {count:,} of {lengths[name]:,} rows of {name}; run again")
            files += sorted(f"{name}/{file.rpartition('/')[2]}" for file in written.inputFiles())
        return files

    def write_lines(self, files: Blocks[list[LineFile]], folder: Folder, output: Output) -> list[str]:
        """Spark names its files itself. So each gets a partition of its own, from which the store moves it."""
        if not is_remote(folder.path):
            return super().write_lines(files, folder, output)
        names = files.keep().map(lambda some: [name for name, _ in some]).fold(add) or []
        frame = self.to_frame(files.map(lambda some: table_of(some, _LINE_FILES)), _LINE_FILES)
        with self.job(), plain_errors():
            writer = frame.write.option(*_TASKS_COMMIT).partitionBy("name")
            writer.text(path := f"{output.staging.path}/lines", compression="none")
        # Spark's list has only the files that it committed, each as .../name=NAME/part-...
        parts = [file.split("/")[-2:] for file in self.load("text", [path]).inputFiles()]
        staged = {partition.removeprefix("name="): f"{path}/{partition}/{part}" for partition, part in parts}
        if len(parts) != len(names):
            raise OutputUnavailable(f"Spark wrote {len(parts):,} of {len(names):,} files; run again")
        below = len(output.folder.path) + 1
        in_parallel(lambda name: output.folder.move(staged[name][below:], f"{folder.path}/{name}"[below:]), names)
        return names

    def check_catalog(self, writing: Writing, names: Iterable[str], batch: str | None) -> None:
        catalog.check_tables(writing, names, self.spark, batch)

    def publish(self, folder: Folder, prefix: str, names: Iterable[str], batch: str | None, run_id: str) -> None:
        for name in names:
            frame = self._stored_frame(folder, name, batch_prefix(batch))
            catalog.write_catalog_table(frame, prefix + name, self.spark, batch, run_id)

    # Models, also where only Spark can reach

    def save_model(self, model: FittedModel, path: PathLike, overwrite: bool) -> None:
        try:
            super().save_model(model, path, overwrite)
        except Unreachable:
            model_store.save_packed(model, os.fspath(path), self.spark, overwrite)

    def load_model(self, path: PathLike) -> FittedModel:
        try:
            packed = model_store.is_packed(self.folder(path))
        except (Unreachable, OSError):
            return model_store.load_through_spark(os.fspath(path), self.spark)
        return model_store.load_packed(os.fspath(path), self.spark) if packed else super().load_model(path)

    # Frames for the user

    def frame(self, table: pa.Table, in_memory: bool) -> Any:
        if in_memory:
            return super().frame(table, in_memory)
        return self.spark.createDataFrame(table.to_pylist(), spark_schema(table.schema))

    def frame_of_blocks(self, tables: Blocks[pa.Table], schema: pa.Schema, in_memory: bool) -> Any:
        return super().frame_of_blocks(tables, schema, in_memory) if in_memory else self.to_frame(tables, schema)


def _by_partition(buckets: int, blocks: Iterable[T]) -> Iterator[tuple[int, T]]:
    """A task that runs again sends its rows to the same bucket, in whatever blocks they come."""
    task = TaskContext.get()
    assert task is not None
    return ((task.partitionId() % buckets, block) for block in blocks)


def _lengths(block: Tables) -> Counter[str]:
    return Counter({name: len(table) for name, table in block.items()})
