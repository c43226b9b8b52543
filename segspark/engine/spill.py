"""Blocks in a file on this machine. Their large buffers are mapped back, so a pass pays only for what it looks at."""

import os
import pickle
from collections.abc import Iterator
from operator import itemgetter
from typing import IO, Any

import cloudpickle
import numpy as np

from segspark.engine import progress

# A map holds a file descriptor, so there must be few.
_LEAST_MAPPED_BYTES = 4 << 20
_ALIGNMENT = 64


def dump(block: Any, file: IO[bytes]) -> None:
    """Each large buffer after its size, then a size of 0, and then the pickle of the rest."""

    def in_band(buffer: pickle.PickleBuffer) -> bool:
        if (size := buffer.raw().nbytes) >= _LEAST_MAPPED_BYTES:
            pickle.dump(size, file)
            file.seek(_aligned(file))
            file.write(buffer.raw())
        return size < _LEAST_MAPPED_BYTES

    rest = cloudpickle.dumps(block, 5, buffer_callback=in_band)
    pickle.dump(0, file)
    file.write(rest)


def read(*paths: str) -> Iterator[Any]:
    return (block for path in paths for block, _ in _loaded(path))


def read_measured(path: str) -> Iterator[Any]:
    """For the start of a task, whose progress it tells."""
    return map(itemgetter(0), progress.measured(_loaded(path), itemgetter(1)))


def _loaded(path: str) -> Iterator[tuple[Any, float]]:
    """Each block, with the part of the file that it takes."""
    with open(path, "rb") as file:
        whole = os.path.getsize(path)
        while (start := file.tell()) < whole:
            yield pickle.load(file, buffers=list(_buffers(file))), (file.tell() - start) / whole


def _buffers(file: IO[bytes]) -> Iterator[np.memmap]:
    while size := pickle.load(file):
        start = _aligned(file)
        yield np.memmap(file, np.uint8, "c", start, size)
        file.seek(start + size)


def _aligned(file: IO[bytes]) -> int:
    return -(-file.tell() // _ALIGNMENT) * _ALIGNMENT
