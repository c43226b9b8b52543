"""The main engine: blocks are the elements of an RDD."""

import math
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pyarrow as pa
from pyspark import RDD, Broadcast, SparkContext, SparkFiles, StorageLevel

from segspark.blocks.protocol import Blocks, Shared
from segspark.blocks.schemas import Tables
from segspark.engine.base import merged
from segspark.engine.line_files import LineFile, write_here
from segspark.engine.progress import TaskCounter
from segspark.engine.spark import transport
from segspark.engine.spark.base import SparkEngine
from segspark.engine.spark.file_tasks import run_file_tasks
from segspark.engine.spark.hadoop import HadoopFolder
from segspark.engine.spark.session import on_databricks, ship_package
from segspark.engine.spark.transport import FAN_IN, PICKLED
from segspark.files.folders import ArrowFolder, Folder, PathLike, has_scheme, is_object_store, is_remote
from segspark.files.listing import Lister
from segspark.store.output import Output
from segspark.store.tables import write_partition

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")
U = TypeVar("U")
# Writes a partition's blocks to a local folder, and gives the names of the files.
_Write = Callable[[str, Iterable[T]], Iterable[list[str]]]

# Executors come only when tasks wait for them, so a cluster that can grow gets tasks for this many cores at least.
_ELASTIC_CORES = 64
# What a stopped or dead JVM held went with it, and failing to release it must not hide why it died.
_unless_gone = suppress(Exception)


class RddBlocks(Blocks[T]):
    """The sides of a union stay apart until a job needs them.

    A step after Spark's own union would take a second Python worker a core, and pass every block through the JVM.
    """

    engine: "RddEngine"

    def __init__(self, engine: "RddEngine", *sides: RDD) -> None:
        self.engine, self._sides = engine, sides

    @cached_property
    def rdd(self) -> RDD:
        return reduce(RDD.union, self._sides)

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "RddBlocks[U]":
        piped = (side.mapPartitions(lambda blocks: function(iter(blocks))) for side in self._sides)
        return RddBlocks(self.engine, *piped)

    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        parts = self.pipe(partial(merged, merge)).rdd
        count = parts.getNumPartitions()
        with self.engine.job(), transport.plain_errors():
            if count <= FAN_IN:
                return next(iter(merged(merge, parts.collect())), None)
            either = partial(_either, merge)
            return parts.treeAggregate(None, either, either, depth=math.ceil(math.log(count, FAN_IN)))

    def exchange(self: "RddBlocks[tuple[int, U]]", buckets: int) -> "RddBlocks[U]":
        return RddBlocks(self.engine, self.rdd.partitionBy(buckets, int).values())

    def union(self, other: Blocks[T]) -> "RddBlocks[T]":
        assert isinstance(other, RddBlocks)
        return RddBlocks(self.engine, *self._sides, *other._sides)

    def partition_count(self) -> int:
        return self.rdd.getNumPartitions()

    def keep(self) -> "RddBlocks[T]":
        # The system's page cache holds what fits. In the JVM's heap, blocks this big waste half of it and can end it.
        self._sides = (self.rdd.persist(StorageLevel.DISK_ONLY),)
        self.engine.held.append(self)
        return self

    def release(self, blocking: bool = False) -> None:
        if self.rdd.is_cached:
            with _unless_gone:
                self.rdd.unpersist(blocking)


class _Broadcast(Generic[T]):
    def __init__(self, broadcast: Broadcast) -> None:
        self._broadcast = broadcast
        self._released = False
        # A frame that the user holds may need it again. Spark then destroys it once the frame is gone.
        self.lent = False

    @property
    def value(self) -> T:
        return self._broadcast.value

    def release(self, blocking: bool = False) -> None:
        if not self._released:
            self._released = True
            with _unless_gone:
                (self._broadcast.unpersist if self.lent else self._broadcast.destroy)(blocking)


class RddEngine(SparkEngine):
    name = "rdd"

    def __init__(self, spark: "SparkSession", partitions: int | None) -> None:
        self.context = spark.sparkContext
        super().__init__(spark, partitions, default=expected_cores(self.context))

    def distribute(self, items: Sequence[T]) -> RddBlocks[T]:
        ship_package(self.context)
        return RddBlocks(self, self.context.parallelize(items, max(1, min(self.partitions, len(items)))))

    def share(self, value: T) -> Shared[T]:
        self.held.append(broadcast := _Broadcast[T](self.context.broadcast(value)))
        return broadcast

    def close(self) -> None:
        """Spark prints a stack trace if it is stopped while it still releases something."""
        while self.held:
            self.held.pop().release(blocking=True)

    def from_frame(
        self, frame: "DataFrame", function: Callable[[Iterator[pa.RecordBatch]], Iterable[T]]
    ) -> RddBlocks[T]:
        ship_package(self.context)
        pickled = frame.mapInArrow(lambda rows: transport.encode((0, block) for block in function(iter(rows))), PICKLED)
        return RddBlocks(self, pickled.rdd.map(lambda row: pickle.loads(row.block)))

    def to_frame(self, tables: Blocks[pa.Table], schema: pa.Schema) -> "DataFrame":
        assert isinstance(tables, RddBlocks)
        pickled = self.spark.createDataFrame(tables.rdd.map(lambda table: (0, pickle.dumps(table, 5))), PICKLED)
        return pickled.mapInArrow(
            lambda rows: transport.rows_of(transport.decode(rows)), transport.spark_schema(schema)
        )

    def frame_of_blocks(self, tables: Blocks[pa.Table], schema: pa.Schema, in_memory: bool) -> Any:
        for shared in self.held:
            if isinstance(shared, _Broadcast) and not in_memory:
                shared.lent = True
        return super().frame_of_blocks(tables, schema, in_memory)

    def qualified(self, path: PathLike) -> str:
        """As in Spark, a bare path is on the session's default file system."""
        path = os.fspath(path)
        bare = not (has_scheme(path) or is_object_store(path) or path.startswith("/Workspace/"))
        if bare and is_remote(self.context._jsc.hadoopConfiguration().get("fs.defaultFS", "file:///")):
            return HadoopFolder(self.spark, path).path
        return super().qualified(path)

    def folder(self, path: PathLike) -> Folder:
        place = self.qualified(path)
        return HadoopFolder(self.spark, place) if is_remote(place) else super().folder(place)

    def lister(self, path: str) -> Lister:
        return HadoopFolder(self.spark, path)

    def _runs_here(self) -> bool:
        return str(self.context.master).startswith("local")

    def _write_through_spark(
        self, blocks: Blocks[Tables], schemas: Mapping[str, pa.Schema], output: Output
    ) -> list[str]:
        if not _takes_uploads(output.folder):
            return super()._write_through_spark(blocks, schemas, output)
        batch, gathered = output.batch, self._gathered(blocks, schemas, output)
        return self._upload(gathered, lambda path, own: write_partition(path, path, batch, own), output.staging)

    def write_lines(self, files: Blocks[list[LineFile]], folder: Folder, output: Output) -> list[str]:
        if not _takes_uploads(folder):
            return super().write_lines(files, folder, output)
        return self._upload(files, lambda path, own: (write_here(some, ArrowFolder(path)) for some in own), folder)

    def _upload(self, blocks: Blocks[T], write: _Write[T], folder: Folder) -> list[str]:
        """Each task writes its files to its own disk, and its JVM uploads them. Gives their names."""
        uploads = blocks.pipe(partial(_uploads, write, folder.path))
        assert isinstance(uploads, RddBlocks)
        with self.job():
            return [file.removeprefix(f"{folder.path}/") for file in run_file_tasks(uploads.rdd)]

    def _counting_tasks(self) -> AbstractContextManager[TaskCounter]:
        tracker = self.context.statusTracker()

        def count() -> tuple[int, int]:
            stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
            return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)

        return nullcontext(count)

    @contextmanager
    def _naming_jobs(self, description: str) -> Iterator[None]:
        before = self.context.getLocalProperty("spark.job.description")
        self.context.setJobDescription(description)
        try:
            yield
        finally:
            self.context.setJobDescription(before)  # type: ignore[arg-type]


def expected_cores(context: SparkContext) -> int:
    """Spark counts only the executors that have registered so far."""
    conf = dict(context.getConf().getAll())
    if "spark.default.parallelism" in conf or str(context.master).startswith("local"):
        return context.defaultParallelism
    each = int(conf.get("spark.executor.cores", 1))
    asked = each * int(conf.get("spark.executor.instances", 0))
    if conf.get("spark.dynamicAllocation.enabled", "").lower() == "true":
        most = each * int(conf.get("spark.dynamicAllocation.maxExecutors", _ELASTIC_CORES))
        asked = max(asked, min(most, _ELASTIC_CORES))
    return max(context.defaultParallelism, asked)


def _takes_uploads(folder: Folder) -> bool:
    """Databricks has a compiler of its own, and a writer that renames nothing."""
    return isinstance(folder, HadoopFolder) and not on_databricks()


def _uploads(write: _Write[T], target: str, blocks: Iterable[T]) -> Iterator[tuple[str, str, str]]:
    """The files wait in a folder that Spark clears when the application ends."""
    local = tempfile.mkdtemp(dir=os.path.abspath(SparkFiles.getRootDirectory()))
    return (("upload", f"{local}/{name}", f"{target}/{name}") for names in write(local, blocks) for name in names)


def _either(merge: Callable[[T, T], T], a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else merge(a, b)
