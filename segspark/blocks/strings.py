"""Arrow string arrays as numpy sees them."""

import hashlib
import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, mix, reduce_runs

# Short strings look each (position, byte) up.
_MIXED = mix(np.arange(256 * 256))


def tidy(value: str) -> str:
    """Without padding, visible or not, and in one Unicode form, so that values that look alike are equal."""
    return unicodedata.normalize("NFC", value).strip().strip("\ufeff\u200b").strip()


def buffers(strings: pa.Array) -> tuple[Array, Array]:
    """The offsets, from 0, and the bytes of a string or binary array."""
    if len(strings) == 0:
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, index, data = strings.buffers()
    bounds = np.frombuffer(index, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    return bounds - bounds[0], np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]


def places_in(strings: pa.Array, among: pa.Array) -> Array:
    """Where each string stands `among` the others, or -1."""
    return pc.index_in(strings, value_set=among).fill_null(-1).to_numpy()


def bucket_of(keys: pa.Array, buckets: int) -> Array:
    """A bucket for each string or 64-bit hash."""
    hashes = hash_strings(keys) if pa.types.is_string(keys.type) else keys.to_numpy()
    return (hashes % np.uint64(buckets)).astype(np.int64)


def by_id(table: pa.Table, buckets: int) -> Iterator[tuple[int, pa.Table]]:
    """The table's rows in the buckets of their documents' ids."""
    if buckets == 1 and len(table):
        return iter([(0, table)])
    bucket = bucket_of(table["doc_id"].combine_chunks(), buckets)
    return ((int(number), table.filter(bucket == number)) for number in np.unique(bucket))


def hash_strings(strings: pa.Array) -> Array:
    """A 64-bit hash of each string, the same in every process."""
    bounds, data = buffers(strings)
    position = np.arange(len(data), dtype=np.int32) - np.repeat(bounds[:-1], np.diff(bounds))
    cells = position.astype(np.int64) * 256 + data
    return mix(reduce_runs(np.add, _MIXED[cells] if cells.max(initial=0) < len(_MIXED) else mix(cells), bounds))


def text_keys(texts: list[str]) -> Array:
    """(texts,): a number by which a model knows each whole text again."""
    return np.frombuffer(b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts), "<i8")
