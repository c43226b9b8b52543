"""The engine without Spark for a large input: a worker process for each core, and temporary files for what is kept."""

import errno
import os
import pickle
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import cache, cached_property, partial
from glob import escape, glob
from itertools import chain, pairwise
from typing import Any, Generic, TypeVar

import cloudpickle
import loky
from loky.process_executor import TerminatedWorkerError

from segspark.blocks.protocol import Blocks, Shared
from segspark.engine.base import BaseEngine, merged
from segspark.engine.progress import TaskCounter
from segspark.engine.worker import follow_driver
from segspark.errors import OutputUnavailable, TemporaryError
from segspark.files.folders import writing_to

T = TypeVar("T")
U = TypeVar("U")
# It is sent to a worker, and gives its blocks there.
Partition = Callable[[], Iterable[Any]]

# A result that is never closed must not keep its workers. The next job starts new ones.
_IDLE_SECONDS = 10
_WORKER_ENVIRONMENT = {
    # There is a worker for each core, so BLAS and Arrow get one thread in each.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    # loky would take a worker that has met a long document for one that leaks, and start another.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",
}


class PoolBlocks(Blocks[T]):
    engine: "PoolEngine"

    def __init__(self, engine: "PoolEngine", partitions: Callable[[], list[Partition]]) -> None:
        self.engine, self._make = engine, partitions
        self._kept: str | None = None

    def _partitions(self) -> list[Partition]:
        if self._kept is None:
            return self._make()
        return [partial(_cached, f"{self._kept}-{number}", each) for number, each in enumerate(self._make())]

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "PoolBlocks[U]":
        return PoolBlocks(self.engine, lambda: [partial(_piped, function, each) for each in self._partitions()])

    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        with self.engine.job():
            parts = self.engine.run([partial(_folded, merge, each) for each in self._partitions()])
        return next(iter(merged(merge, chain(*parts))), None)

    def exchange(self: "PoolBlocks[tuple[int, U]]", buckets: int) -> "PoolBlocks[U]":
        @cache
        def gathered() -> list[Partition]:
            name, sources = self.engine.new_file(), self._partitions()
            files = [[f"{name}-{source}-{bucket}" for bucket in range(buckets)] for source in range(len(sources))]
            self.engine.run([partial(_scatter, *pair) for pair in zip(files, sources, strict=True)])
            return [partial(_unpickled, *(row[bucket] for row in files)) for bucket in range(buckets)]

        return PoolBlocks(self.engine, gathered)

    def union(self, other: Blocks[T]) -> "PoolBlocks[T]":
        assert isinstance(other, PoolBlocks)
        return PoolBlocks(self.engine, lambda: self._partitions() + other._partitions())

    def keep(self) -> "PoolBlocks[T]":
        self._kept = self._kept or self.engine.new_file()
        self.engine.held.append(self)
        return self

    def release(self) -> None:
        kept, self._kept = self._kept, None
        for path in glob(f"{escape(kept)}-*") if kept else ():
            os.remove(path)


class _InFile(Generic[T]):
    def __init__(self, path: str) -> None:
        self._path = path

    @cached_property
    def value(self) -> T:
        return next(_unpickled(self._path))

    def release(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._path)


class PoolEngine(BaseEngine):
    name = "local"

    def __init__(self, cores: int, partitions: int | None = None) -> None:
        super().__init__(partitions, default=cores)
        self.cores = cores
        self._folder = tempfile.mkdtemp(prefix="segspark-")
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._workers: Any = None
        self._futures: list[Future] = []

    def new_file(self) -> str:
        return os.path.join(self._folder, uuid.uuid4().hex)

    def distribute(self, items: Sequence[T]) -> PoolBlocks[T]:
        count = max(1, min(self.partitions, len(items)))
        bounds = pairwise(len(items) * number // count for number in range(count + 1))
        partitions: list[Partition] = [partial(_unpickled, self._written(items[start:stop])) for start, stop in bounds]
        return PoolBlocks(self, lambda: partitions)

    def share(self, value: T) -> Shared[T]:
        self.held.append(shared := _InFile[T](self._written([value])))
        return shared

    def _written(self, items: Iterable[Any]) -> str:
        with writing_to(self._folder), open(path := self.new_file(), "wb") as file:
            for item in items:
                cloudpickle.dump(item, file)
        return path

    def run(self, tasks: list[Callable[[], T]]) -> list[T]:
        """The first task to fail stops the others, and so does Ctrl-C."""
        self._workers = self._workers or loky.ProcessPoolExecutor(
            self.cores,
            timeout=_IDLE_SECONDS,
            initializer=follow_driver,
            initargs=(os.getpid(),),
            env=_WORKER_ENVIRONMENT,
        )
        try:
            self._futures = [self._workers.submit(task) for task in tasks]
            for future in as_completed(self._futures):
                future.result()
            return [future.result() for future in self._futures]
        except BaseException as error:
            self._stop()
            if isinstance(error, TerminatedWorkerError):
                raise TemporaryError("a worker process was killed, perhaps for lack of memory; lower --cores") from None
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OutputUnavailable(f"'{self._folder}' is full; make room, or set TMPDIR to another disk") from None
            raise
        finally:
            self._futures = []

    def _counting_tasks(self) -> AbstractContextManager[TaskCounter]:
        return nullcontext(lambda: (sum(future.done() for future in self._futures), len(self._futures)))

    def _stop(self) -> None:
        workers, self._workers = self._workers, None
        if workers is not None:
            workers.shutdown(kill_workers=True)

    def close(self) -> None:
        self._stop()
        super().close()
        self._remove_folder()


def _unpickled(*paths: str) -> Iterator[Any]:
    """The blocks in these files, each of which is one pickle after another."""
    for path in paths:
        with open(path, "rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def _piped(function: Callable[[Iterator[T]], Iterable[U]], partition: Partition) -> Iterable[U]:
    return function(iter(partition()))


def _folded(merge: Callable[[T, T], T], partition: Partition) -> list[T]:
    return merged(merge, partition())


def _cached(path: str, partition: Partition) -> Iterator[Any]:
    """The file gets its name only when it is whole, since a step may stop reading early."""
    if os.path.exists(path):
        yield from _unpickled(path)
        return
    with open(unfinished := f"{path}-{uuid.uuid4().hex}", "wb") as file:
        for block in partition():
            cloudpickle.dump(block, file)
            yield block
    os.replace(unfinished, path)


def _scatter(paths: list[str], partition: Partition) -> None:
    with ExitStack() as closing:
        files = [closing.enter_context(open(path, "wb")) for path in paths]
        for bucket, block in partition():
            cloudpickle.dump(block, files[bucket])
