"""Arrow string arrays as numpy sees them."""

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, mix, reduce_runs

# Short strings look each (position, byte) up.
_MIXED = mix(np.arange(256 * 256))


def buffers(strings: pa.Array) -> tuple[Array, Array]:
    """The offsets, from 0, and the bytes of a string or binary array."""
    if len(strings) == 0:
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, index, data = strings.buffers()
    bounds = np.frombuffer(index, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    return bounds - bounds[0], np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]


def bucket_of(keys: pa.Array, buckets: int) -> Array:
    """A bucket for each string or 64-bit hash."""
    hashes = hash_strings(keys) if pa.types.is_string(keys.type) else keys.to_numpy()
    return (hashes % np.uint64(buckets)).astype(np.int64)


def hash_strings(strings: pa.Array) -> Array:
    """A 64-bit hash of each string, the same in every process."""
    bounds, data = buffers(strings)
    position = np.arange(len(data), dtype=np.int32) - np.repeat(bounds[:-1], np.diff(bounds))
    cells = position.astype(np.int64) * 256 + data
    return mix(reduce_runs(np.add, _MIXED[cells] if cells.max(initial=0) < len(_MIXED) else mix(cells), bounds))
