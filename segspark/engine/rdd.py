"""The main engine: blocks are the elements of an RDD."""

import math
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pyarrow as pa
from pyspark import RDD, Broadcast, StorageLevel

from segspark.blocks.protocol import Blocks, Shared
from segspark.engine import spark as shared
from segspark.engine.spark import FAN_IN, PICKLED, SparkEngine

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")
U = TypeVar("U")

# What a stopped or dead JVM held went with it, and failing to release it must not hide why it died.
_unless_gone = suppress(Exception)


class RddBlocks(Blocks[T]):
    engine: "RddEngine"

    def __init__(self, engine: "RddEngine", rdd: RDD) -> None:
        self.engine, self.rdd = engine, rdd

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "RddBlocks[U]":
        return RddBlocks(self.engine, self.rdd.mapPartitions(partial(_task, function)))

    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        self.engine.jobs += 1
        parts = self.pipe(partial(shared.merged, merge)).rdd
        count = parts.getNumPartitions()
        with shared.plain_errors():
            if count <= FAN_IN:
                return next(iter(shared.merged(merge, parts.collect())), None)
            either = partial(_either, merge)
            return parts.treeAggregate(None, either, either, depth=math.ceil(math.log(count, FAN_IN)))

    def exchange(self: "RddBlocks[tuple[int, U]]", buckets: int) -> "RddBlocks[U]":
        return RddBlocks(self.engine, self.rdd.partitionBy(buckets, int).values())

    def union(self, other: Blocks[T]) -> "RddBlocks[T]":
        assert isinstance(other, RddBlocks)
        return RddBlocks(self.engine, self.rdd.union(other.rdd))

    def partition_count(self) -> int:
        return self.rdd.getNumPartitions()

    def keep(self) -> "RddBlocks[T]":
        # The system's page cache holds what fits. In the JVM's heap, blocks this big waste half of it and can end it.
        self.rdd.persist(StorageLevel.DISK_ONLY)
        self.engine.held.append(self)
        return self

    def release(self) -> None:
        if self.rdd.is_cached:
            with _unless_gone:
                self.rdd.unpersist()


class _Broadcast(Generic[T]):
    def __init__(self, broadcast: Broadcast) -> None:
        self._broadcast = broadcast
        self._released = False

    @property
    def value(self) -> T:
        return self._broadcast.value

    def release(self) -> None:
        if not self._released:
            self._released = True
            with _unless_gone:
                self._broadcast.destroy()


class RddEngine(SparkEngine):
    name = "rdd"

    def __init__(self, spark: "SparkSession", partitions: int | None = None) -> None:
        self.context = spark.sparkContext
        super().__init__(spark, partitions or self.context.defaultParallelism)

    def distribute(self, items: Sequence[T]) -> RddBlocks[T]:
        return RddBlocks(self, self.context.parallelize(items, max(1, min(self.partitions, len(items)))))

    def share(self, value: T) -> Shared[T]:
        self.held.append(broadcast := _Broadcast[T](self.context.broadcast(value)))
        return broadcast

    def from_frame(
        self, frame: "DataFrame", function: Callable[[Iterator[pa.RecordBatch]], Iterable[T]]
    ) -> RddBlocks[T]:
        pickled = frame.mapInArrow(lambda rows: shared.encode((0, block) for block in function(iter(rows))), PICKLED)
        return RddBlocks(self, pickled.rdd.map(lambda row: pickle.loads(row.block)))

    def to_frame(self, tables: Blocks[pa.Table], schema: pa.Schema) -> "DataFrame":
        assert isinstance(tables, RddBlocks)
        pickled = self.spark.createDataFrame(tables.rdd.map(lambda table: (0, pickle.dumps(table, 5))), PICKLED)
        return pickled.mapInArrow(lambda rows: shared.rows_of(shared.decode(rows)), shared.spark_schema(schema))

    @contextmanager
    def _naming_jobs(self, description: str) -> Iterator[None]:
        before = self.context.getLocalProperty("spark.job.description")
        self.context.setJobDescription(description)
        try:
            yield
        finally:
            self.context.setJobDescription(before)  # type: ignore[arg-type]


def _task(function: Callable[[Iterator[T]], Iterable[U]], blocks: Iterable[T]) -> Iterator[U]:
    yield from function(iter(blocks))
    shared.forget_zip_importers()


def _either(merge: Callable[[T, T], T], a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else merge(a, b)
