"""What the pipeline asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from operator import add, itemgetter
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")
V_co = TypeVar("V_co", covariant=True)


class Shared(Protocol[V_co]):
    """A read-only value that reaches each worker once."""

    @property
    def value(self) -> V_co: ...

    def release(self) -> None: ...


class Blocks(ABC, Generic[T]):
    """A lazy, partitioned collection of picklable blocks, each of bounded size."""

    engine: "Engine"

    @abstractmethod
    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Blocks[U]":
        """Stream each partition through `function`."""

    @abstractmethod
    def fold(self, merge: Callable[[T, T], T]) -> T | None:
        """Merge all blocks into one on the driver, or None if there are none. This is one job.

        `merge` must give the same result in any order, and its result must not grow with the corpus.
        """

    @abstractmethod
    def exchange(self: "Blocks[tuple[int, U]]", buckets: int) -> "Blocks[U]":
        """Shuffle (bucket, block) pairs so that all blocks of a bucket are in one partition."""

    @abstractmethod
    def union(self, other: "Blocks[T]") -> "Blocks[T]": ...

    @abstractmethod
    def keep(self) -> "Blocks[T]":
        """Cache the blocks when they are first computed, until `release` or the engine's `close`."""

    @abstractmethod
    def release(self) -> None: ...

    def partition_count(self) -> int | None:
        """If the engine can tell without running a job."""
        return None

    def map(self, function: Callable[[T], U]) -> "Blocks[U]":
        return self.pipe(partial(map, function))

    def map_with(self, function: Callable[..., U], *arguments: Any) -> "Blocks[U]":
        """`function(block, *arguments)` for each block. The arguments, and a method's object, are shared once."""
        shared = self.engine.share((function, arguments))
        return self.map(lambda block: shared.value[0](block, *shared.value[1]))

    def total(self, merge: Callable[[T, T], T] = add) -> T:
        """`fold`, where there is sure to be a block."""
        merged = self.fold(merge)
        assert merged is not None
        return merged

    def keep_and_add(self: "Blocks[tuple[U, Any]]", merge: Callable[[Any, Any], Any] = add) -> "Kept[U]":
        """Of pairs, in one job: the first parts, cached, and the `fold` of the second parts."""

        def added(pairs: Iterator[tuple[U, Any]]) -> Iterator[tuple[list[U], list[Any]]]:
            """Second parts can be large, so only their sum is cached."""
            total: list[Any] = []
            for first, second in pairs:
                total = [reduce(merge, [*total, second])]
                yield [first], []
            yield [], total

        cache = self.pipe(added).keep()
        firsts, seconds = (cache.map(itemgetter(part)).pipe(chain.from_iterable) for part in (0, 1))
        return Kept(firsts, seconds.fold(merge), cache)


@dataclass(frozen=True)
class Kept(Generic[T]):
    blocks: Blocks[T]
    total: Any
    cache: Blocks[Any]


class Engine(ABC):
    """Runs the jobs of one result, and owns its caches and shared values."""

    name: str
    partitions: int

    @abstractmethod
    def distribute(self, items: Sequence[T]) -> Blocks[T]:
        """Blocks from a list on the driver."""

    @abstractmethod
    def share(self, value: T) -> Shared[T]: ...

    @abstractmethod
    def stage(self, name: str) -> AbstractContextManager[Any]:
        """Name the jobs that run inside, show progress, and record their number and time."""

    @abstractmethod
    def close(self) -> None:
        """Release every cache and shared value."""


def add_each(a: tuple, b: tuple) -> Any:
    """Merge tuples by adding their parts. A part that is None stays so."""
    return tuple(None if x is None else x + y for x, y in zip(a, b, strict=True))
