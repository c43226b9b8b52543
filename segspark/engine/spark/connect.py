"""The engine for Spark Connect, which has no RDDs: blocks are pickled rows of a frame, worked by `mapInArrow`."""

import os
import pickle
import re
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import functions as f

from segspark.blocks.protocol import Blocks
from segspark.engine.base import log, merged
from segspark.engine.progress import TaskCounter
from segspark.engine.spark import transport
from segspark.engine.spark.base import SparkEngine
from segspark.engine.spark.server_lister import ServerLister
from segspark.engine.spark.session import ship_to_server
from segspark.engine.spark.transport import FAN_IN, PICKLED
from segspark.files.folders import Folder, PathLike, absolute, is_remote, unreachable
from segspark.files.layout import RUN
from segspark.files.listing import Lister
from segspark.store.output import Output

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")
U = TypeVar("U")
BlockStep = Callable[[Iterator[Any]], Iterable[Any]]

# A client cannot ask how many cores there are.
DEFAULT_PARTITIONS = 8
# A partition is then missed with a chance of e⁻⁴⁰.
_TRIES_A_BUCKET = 40


class ConnectBlocks(Blocks[T]):
    """The rows of `frame`, put through `steps`. Steps pile up until a job needs them, and then run as one."""

    engine: "ConnectEngine"

    def __init__(
        self, engine: "ConnectEngine", frame: "DataFrame", steps: tuple[BlockStep, ...] = (transport.decode,)
    ) -> None:
        self.engine, self._frame, self._steps = engine, frame, steps
        self._undo: Callable[[], object] | None = None

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "ConnectBlocks[U]":
        return ConnectBlocks(self.engine, self._frame, (*self._steps, function))

    def run(self, last: BlockStep, schema: Any = PICKLED) -> "DataFrame":
        ship_to_server(self.engine.spark)
        # Pickled once, so that the plan is the same each time it is sent, and the server finds its cache.
        return self._frame.mapInArrow(partial(_run, cloudpickle.dumps((*self._steps, last))), schema)

    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        partly = partial(merged, merge)
        frame, count = self.pipe(partly).run(_pickled), max(self.engine.partitions, self.engine.assumed_partitions)
        while count > FAN_IN:
            count = -(-count // FAN_IN)
            frame = ConnectBlocks[T](self.engine, frame.repartition(count)).pipe(partly).run(_pickled)
        with self.engine.job(), transport.plain_errors():
            return next(iter(partly(pickle.loads(row.block) for row in frame.toLocalIterator())), None)

    def exchange(self: "ConnectBlocks[tuple[int, U]]", buckets: int) -> "ConnectBlocks[U]":
        keys = self.engine.keys(buckets)
        keyed = self.run(lambda pairs: transport.encode((keys[bucket], block) for bucket, block in pairs))
        return ConnectBlocks(self.engine, keyed.repartition(buckets, "bucket"))

    def union(self, other: Blocks[T]) -> "ConnectBlocks[T]":
        assert isinstance(other, ConnectBlocks)
        return ConnectBlocks(self.engine, self.run(_pickled).union(other.run(_pickled)))

    def keep(self) -> "ConnectBlocks[T]":
        with transport.plain_errors():
            self._frame, self._undo = self.engine.hold(self.run(_pickled))
        self._steps = (transport.decode,)
        self.engine.held.append(self)
        return self

    def release(self) -> None:
        undo, self._undo = self._undo, None
        if undo is not None:
            undo()


class ConnectEngine(SparkEngine):
    name = "connect"

    def __init__(self, spark: "SparkSession", partitions: int | None = None, scratch: str | None = None) -> None:
        super().__init__(spark, partitions, default=DEFAULT_PARTITIONS)
        self.scratch = scratch
        self.assumed_partitions = 0
        self._may_cache = True
        self._keys: dict[int, list[int]] = {}

    def distribute(self, items: Sequence[T]) -> ConnectBlocks[T]:
        count = max(1, min(self.partitions, len(items)))
        if sum(map(len, pickled := [pickle.dumps(item, 5) for item in items])) > 1 << 20:
            rows = self.spark.createDataFrame([(0, item) for item in pickled], PICKLED)
            return ConnectBlocks(self, rows.repartition(count))
        # A short list travels in the plan, which needs no shuffle.
        return ConnectBlocks(self, self.spark.range(0, len(items), 1, count), (partial(_numbered, pickled),))

    def from_frame(
        self, frame: "DataFrame", function: Callable[[Iterator[pa.RecordBatch]], Iterable[T]]
    ) -> ConnectBlocks[T]:
        # A client cannot ask how many partitions a frame has, so a fold must expect more than the driver should merge.
        self.assumed_partitions = FAN_IN**2
        return ConnectBlocks(self, frame, (function,))

    def to_frame(self, tables: Blocks[pa.Table], schema: pa.Schema) -> "DataFrame":
        assert isinstance(tables, ConnectBlocks)
        return tables.run(transport.rows_of, transport.spark_schema(schema))

    def keys(self, buckets: int) -> list[int]:
        """For each bucket, a number that Spark's hash sends to the partition of that bucket alone."""
        if buckets not in self._keys:
            numbers = self.spark.range(0, _TRIES_A_BUCKET * buckets, 1, 1)
            places = numbers.groupBy(f.pmod(f.hash(f.col("id").cast("int")), f.lit(buckets))).min("id")
            with self.job():
                self._keys[buckets] = [key for _, key in sorted(places.collect())]
        return self._keys[buckets]

    def folder(self, path: PathLike) -> Folder:
        folder = super().folder(re.sub("^dbfs:(?=/Volumes/)", "", os.fspath(path)))
        if is_remote(folder.path):
            try:
                folder.read(RUN)
            except OSError as error:  # Arrow has credentials of its own, and not those of the session
                raise unreachable(folder.path, error) from None
        return folder

    def lister(self, path: str) -> Lister:
        return ServerLister(self)

    @contextmanager
    def _counting_tasks(self) -> Iterator[TaskCounter]:
        """Spark 3 tells a client nothing, so there only the clock moves."""
        latest = deque([(0, 0)], maxlen=1)

        def handler(stages: Any, **_: object) -> None:
            if tasks := sum(stage.num_tasks for stage in stages or ()):
                latest.append((sum(stage.num_completed_tasks for stage in stages), tasks))

        with ExitStack() as stack:
            if hasattr(type(self.spark), "registerProgressHandler"):
                self.spark.registerProgressHandler(handler)  # type: ignore[arg-type]
                stack.callback(self.spark.removeProgressHandler, handler)  # type: ignore[arg-type]
            yield lambda: latest[0]

    def _runs_here(self) -> bool:
        return False

    def prepare(self, output: Output) -> None:
        super().prepare(output)
        # No other run uses the staging folder, and the next one clears away what a killed run left there.
        self.scratch = self.scratch or self._spark_path(f"{output.staging.path}/scratch")

    def hold(self, frame: "DataFrame") -> tuple["DataFrame", Callable[[], object] | None]:
        """A frame with the same rows that is computed once, and the way to let go of it."""
        if self._may_cache:
            try:
                return frame.persist(), frame.unpersist
            except Exception as refusal:  # each platform refuses with a class of its own
                self._may_cache = False
                remedy = f"using {self.scratch}" if self.scratch else "each pass starts over; set 'scratch' to a folder"
                log.warning("this session does not cache (%s); %s", str(refusal).partition("\n")[0][:100], remedy)
        if self.scratch is None:
            return frame, None
        path = f"{self.scratch.rstrip('/')}/segspark-{uuid.uuid4().hex}"
        self.held.append(folder := _Scratch(self.spark, path))
        with self.job():
            frame.write.parquet(path)
        return self.load("parquet", [path], schema=PICKLED), folder.release


class _Scratch:
    def __init__(self, spark: "SparkSession", path: str) -> None:
        self._spark, self._path, self._released = spark, path, False

    def release(self) -> None:
        if self._released:
            return
        self._released = True
        try:
            shutil.rmtree(absolute(self._path))
        except OSError:
            # A client cannot delete a folder that only the server sees, but it can have it emptied.
            self._spark.range(0).write.mode("overwrite").parquet(self._path)


def _run(steps: bytes, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    stream: Iterable[Any] = batches
    for step in pickle.loads(steps):
        stream = step(iter(stream))
    yield from stream


def _pickled(blocks: Iterable[Any]) -> Iterator[pa.RecordBatch]:
    return transport.encode((0, block) for block in blocks)


def _numbered(pickled: list[bytes], batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (pickle.loads(pickled[number]) for batch in batches for number in batch.column(0).to_pylist())
