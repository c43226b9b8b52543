"""Whatever the user gave as documents, as blocks on an engine."""

import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks, Engine
from segspark.blocks.strings import bucket_of
from segspark.engine.session import is_frame
from segspark.engine.spark import SparkEngine
from segspark.errors import InputError, SettingsError
from segspark.read import Plan, Split, check_columns, plan, read, read_batches, read_objects
from segspark.read.remote import read_remote
from segspark.settings.reading import Reading
from segspark.store import catalog
from segspark.store.folders import is_remote, qualified

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

PARTITION_BYTES = 256 << 20
# Readers that share a compressed file each unpack all of it, so beyond a few a shuffle is cheaper.
_MOST_SHARES = 8
_LEAST_SHARE_BYTES = 1 << 20

Task = tuple[Split, tuple[int, int]]


class Paths(tuple[str, ...]):
    """Inputs by name. A plain list of strings is a list of documents."""


@dataclass(frozen=True)
class Source:
    given: Any
    reading: Reading

    @cached_property
    def paths(self) -> Paths:
        given = self.given
        if isinstance(given, str | os.PathLike):
            given = Paths([os.fspath(given)])
        elif isinstance(given, list | tuple) and given and all(isinstance(each, os.PathLike) for each in given):
            given = Paths(map(os.fspath, given))
        if isinstance(given, Paths) and any("\n" in path or len(path) > 4096 for path in given):
            raise InputError("a string is taken as a path; put the texts of documents in a list")
        return given if isinstance(given, Paths) else Paths()

    @property
    def names(self) -> list[str]:
        """The paths, or the name in a pandas frame's `attrs`, or the kind of thing given."""
        named = self.given.attrs if hasattr(type(self.given), "attrs") else {}
        return list(self.paths) or [str(named.get("name", type(self.given).__name__))]

    @property
    def in_memory(self) -> bool:
        return not self.paths and not is_frame(self.given)

    @property
    def uses_catalog(self) -> bool:
        return any(path.startswith(catalog.SCHEME) for path in self.paths)

    @property
    def needs_spark(self) -> bool:
        return is_frame(self.given) or self.uses_catalog or any(map(is_remote, self.paths))

    @cached_property
    def plan(self) -> Plan:
        """For paths that are all local. Making it checks them."""
        return plan(self.paths, self.reading)

    def blocks(self, engine: Engine, exact: bool = False, spread: bool = True) -> Blocks[Documents]:
        """Unless `engine.partitions` is `exact`, it grows with the input. `spread` allows a shuffle to reach it."""
        if self.in_memory:
            return engine.distribute(_halved(read_objects(self.given, self.reading), engine.partitions))
        if not isinstance(engine, SparkEngine):
            if self.needs_spark:
                raise SettingsError("Spark frames, tables and remote files need Spark; drop --engine local")
            return _files(self.plan, self.reading, engine, exact)
        blocks = reduce(lambda a, b: a.union(b), self._parts(engine, exact))
        count = blocks.partition_count()
        if not exact and count is not None:
            engine.partitions = max(engine.partitions, count)
        uneven = exact if count is None else count != engine.partitions
        if spread and uneven and not self._is_small():
            return blocks.pipe(partial(_dealt, engine.partitions)).exchange(engine.partitions)
        return blocks

    def _is_small(self) -> bool:
        return "plan" in vars(self) and self.plan.size < _LEAST_SHARE_BYTES * _MOST_SHARES

    def _parts(self, engine: SparkEngine, exact: bool) -> Iterator[Blocks[Documents]]:
        if is_frame(self.given):
            yield _frame(self.given, "DataFrame", self.reading, engine)
        tables = [path.removeprefix(catalog.SCHEME) for path in self.paths if path.startswith(catalog.SCHEME)]
        yield from (_frame(catalog.read_table(name, engine.spark), name, self.reading, engine) for name in tables)
        files = {path: qualified(path, engine.spark) for path in self.paths if not path.startswith(catalog.SCHEME)}
        if local := [path for path, full in files.items() if not is_remote(full)]:
            planned = self.plan if len(local) == len(self.paths) else plan(local, self.reading)
            yield _files(planned, self.reading, engine, exact)
        yield from read_remote([full for full in files.values() if is_remote(full)], self.reading, engine)


def _frame(frame: "DataFrame", name: str, reading: Reading, engine: SparkEngine) -> Blocks[Documents]:
    if frame.isStreaming:
        raise InputError("a streaming frame has no end; call segspark from foreachBatch")
    frame = frame.select(*map(catalog.column, check_columns(frame.columns, reading, name)))
    return engine.from_frame(frame, partial(read_batches, source=name, reading=reading, first_row=None))


def _files(planned: Plan, reading: Reading, engine: Engine, exact: bool) -> Blocks[Documents]:
    """Tasks of about equal size, one a partition. A big compressed file is shared among several."""
    cores = engine.partitions
    share_bytes = max(planned.size / cores, 1 if exact else _LEAST_SHARE_BYTES)
    tasks: list[tuple[float, Task]] = []
    for split in planned.splits:
        shares = min(max(round(split.size / share_bytes), 1), _MOST_SHARES) if split.divisible else 1
        tasks += [(split.size / shares, (split, (i, shares))) for i in range(shares)]
    if not exact and isinstance(engine, SparkEngine):
        wanted = -(-planned.size // (PARTITION_BYTES * cores)) * cores
        engine.partitions = max(cores, min(wanted, len(tasks)))
    bins: list[tuple[float, int, list[Task]]] = [(0, i, []) for i in range(min(engine.partitions, len(tasks)))]
    for size, task in sorted(tasks, key=lambda sized: -sized[0]) if len(bins) > 1 else tasks:
        heapq.heapreplace(bins, (bins[0][0] + size, bins[0][1], bins[0][2]))[2].append(task)
    return engine.distribute([own for _, _, own in bins]).pipe(partial(_read_tasks, reading))


def _read_tasks(reading: Reading, bins: Iterable[list[Task]]) -> Iterator[Documents]:
    return (block for own in bins for split, share in own for block in read(split, reading, share))


def _halved(blocks: list[Documents], count: int) -> list[Documents]:
    """At least `count` blocks, if there are that many documents."""
    while 0 < len(blocks) < count and len(blocks[big := int(np.argmax([len(block) for block in blocks]))]) > 1:
        blocks[big : big + 1] = blocks[big].cut([len(blocks[big]) // 2])
    return blocks


def _dealt(count: int, blocks: Iterable[Documents]) -> Iterator[tuple[int, Documents]]:
    """Blocks go round the partitions, starting where their partition's first id says."""
    start = None
    for number, block in enumerate(blocks):
        if start is None:
            start = int(bucket_of(block.table["doc_id"].combine_chunks()[:1], count).sum())
        yield (start + number) % count, block
