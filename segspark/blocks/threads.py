"""The cores of one process, for work in which numpy, scipy and Arrow let go of the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
U = TypeVar("U")

# Beyond a few, they wait for the interpreter.
_MOST_THREADS = 8


def in_threads(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, with only a few items in hand. Arrow's count of cores follows OMP_NUM_THREADS, which is 1 in a worker."""
    running: deque[Future[U]] = deque()
    with ThreadPoolExecutor(threads := min(pa.cpu_count(), _MOST_THREADS)) as pool:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
