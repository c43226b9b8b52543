"""Sharing the input out evenly among partitions."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from segspark.blocks.documents import Documents
from segspark.blocks.strings import bucket_of
from segspark.read.reader import read
from segspark.read.splits import Plan, Split
from segspark.settings.reading import Reading

PARTITION_BYTES = 256 << 20
# Readers that share a compressed file each unpack all of it, so beyond a few a shuffle is cheaper.
_MOST_SHARES = 8
_LEAST_SHARE_BYTES = 1 << 20
WORTH_A_SHUFFLE_BYTES = _MOST_SHARES * _LEAST_SHARE_BYTES


class Task(NamedTuple):
    """With `share=(i, n)`, the work of the i-th of a split's n readers."""

    split: Split
    share: tuple[int, int]

    @property
    def size(self) -> float:
        return self.split.size / self.share[1]


def tasks_of(plan: Plan, partitions: int, exact: bool) -> list[Task]:
    """A split that is too big for one partition is shared. Only an `exact` number of partitions gets tiny shares."""
    share_bytes = max(plan.size / partitions, 1 if exact else _LEAST_SHARE_BYTES)
    tasks = []
    for split in plan.splits:
        shares = min(max(round(split.size / share_bytes), 1), _MOST_SHARES) if split.divisible else 1
        tasks += [Task(split, (i, shares)) for i in range(shares)]
    return tasks


def binned(tasks: list[Task], partitions: int) -> list[list[Task]]:
    """Bins of about equal size: the largest task goes first, each into the emptiest bin."""
    bins: list[tuple[float, int, list[Task]]] = [(0, i, []) for i in range(min(partitions, len(tasks)))]
    for task in sorted(tasks, key=lambda task: -task.size) if len(bins) > 1 else tasks:
        size, number, members = bins[0]
        members.append(task)
        heapq.heapreplace(bins, (size + task.size, number, members))
    return [members for _, _, members in bins]


def read_bins(reading: Reading, bins: Iterable[list[Task]]) -> Iterator[Documents]:
    return (block for task in chain.from_iterable(bins) for block in read(task.split, reading, task.share))


def halved(blocks: list[Documents], count: int) -> list[Documents]:
    """At least `count` blocks, if there are that many documents."""
    while 0 < len(blocks) < count and len(blocks[big := int(np.argmax([len(block) for block in blocks]))]) > 1:
        blocks[big : big + 1] = blocks[big].cut([len(blocks[big]) // 2])
    return blocks


def dealt(count: int, blocks: Iterable[Documents]) -> Iterator[tuple[int, Documents]]:
    """Blocks go round the partitions, starting where their partition's first id says."""
    start = None
    for number, block in enumerate(blocks):
        if start is None:
            start = int(bucket_of(block.table["doc_id"].combine_chunks()[:1], count).sum())
        yield (start + number) % count, block
