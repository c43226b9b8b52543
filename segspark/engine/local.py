"""The engine without Spark on one core: generators, and lists for what is kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from segspark.blocks.protocol import Blocks
from segspark.engine.base import BaseEngine, merged

T = TypeVar("T")
U = TypeVar("U")


class LocalBlocks(Blocks[T]):
    engine: "LocalEngine"

    def __init__(self, engine: "LocalEngine", partitions: Callable[[], Iterable[Iterable[T]]]) -> None:
        self.engine = engine
        self._compute = partitions
        self._keeping = False
        self._kept: list[list[T]] | None = None

    def _partitions(self) -> Iterable[Iterable[T]]:
        if self._keeping and self._kept is None:
            self._kept = [list(partition) for partition in self._compute()]
        return self._compute() if self._kept is None else self._kept

    def __iter__(self) -> Iterator[T]:
        return (block for partition in self._partitions() for block in partition)

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "LocalBlocks[U]":
        return LocalBlocks(self.engine, lambda: (function(iter(partition)) for partition in self._partitions()))

    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        with self.engine.job():
            return next(iter(merged(merge, self)), None)

    def exchange(self: "LocalBlocks[tuple[int, U]]", buckets: int) -> "LocalBlocks[U]":
        def gather() -> list[list[U]]:
            gathered: list[list[U]] = [[] for _ in range(buckets)]
            for bucket, block in self:
                gathered[bucket].append(block)
            return gathered

        return LocalBlocks(self.engine, gather)

    def union(self, other: Blocks[T]) -> "LocalBlocks[T]":
        assert isinstance(other, LocalBlocks)
        return LocalBlocks(self.engine, lambda: chain(self._partitions(), other._partitions()))

    def keep(self) -> "LocalBlocks[T]":
        self._keeping = True
        self.engine.held.append(self)
        return self

    def release(self) -> None:
        self._keeping, self._kept = False, None


class LocalEngine(BaseEngine):
    name = "local"

    def __init__(self, partitions: int | None = None) -> None:
        super().__init__(partitions, default=1)

    def distribute(self, items: Sequence[T]) -> LocalBlocks[T]:
        return LocalBlocks(self, lambda: (items[i :: self.partitions] for i in range(self.partitions)))
