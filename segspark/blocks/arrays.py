"""Array idioms for ragged rows, hashes, batches and exact arithmetic."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
Csr: TypeAlias = sp.csr_matrix


def offsets(sizes: Any) -> Array:
    """[2, 3] -> [0, 2, 5]"""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def owners(bounds: Array) -> Array:
    """[0, 2, 5] -> [0, 0, 1, 1, 1]"""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def places(bounds: Array) -> Array:
    """[0, 2, 5] -> [0, 1, 0, 1, 2]"""
    return np.arange(bounds[-1]) - bounds[owners(bounds)]


def ranges(starts: Array, sizes: Array) -> Array:
    """[10, 20], [2, 3] -> [10, 11, 20, 21, 22]"""
    bounds = offsets(sizes)
    return np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])


def reduce_runs(ufunc: np.ufunc, values: Array, bounds: Array, empty: float = 0) -> Array:
    """Reduce each values[bounds[i]:bounds[i + 1]]. Unlike `reduceat`, an empty run gives `empty`."""
    out = np.full((len(bounds) - 1, *values.shape[1:]), empty, values.dtype)
    filled = np.flatnonzero(np.diff(bounds))
    if len(filled):
        out[filled] = ufunc.reduceat(values[: bounds[-1]], bounds[filled], axis=0)
    return out


def first_best(values: Array, bounds: Array) -> Array:
    """Where each run first has its largest value."""
    best = values == np.repeat(reduce_runs(np.maximum, values, bounds), np.diff(bounds))
    return reduce_runs(np.minimum, np.where(best, np.arange(len(values)), len(values)), bounds)


def distinct(rising: Array) -> Array:
    """[1, 1, 4] -> [1, 4]. `np.unique` would hash them, which is many times slower."""
    return rising[np.diff(rising, prepend=rising[:1] - 1) != 0]


def run_bounds(labels: Array, bounds: Array) -> Array:
    """The `bounds`, and one more wherever the label changes."""
    opens = np.zeros(len(labels) + 1, bool)
    opens[1:-1], opens[bounds] = labels[1:] != labels[:-1], True
    return np.flatnonzero(opens)


def look_up(keys: Array, values: Array, wanted: Array, missing: int) -> Array:
    """The value of each `wanted` key among the sorted `keys`."""
    if len(keys) == 0:
        return np.full(wanted.shape, missing)
    place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[place] == wanted, values[place], missing)


def downcast(values: Array, kind: Any) -> tuple[Array, Array, Array]:
    """Counts or numbers that mostly fit an unsigned `kind`, and the places and values of those that do not."""
    large = np.flatnonzero(values > np.iinfo(kind).max)
    return values.astype(kind), large, values[large]


def upcast(narrow: Array, large: Array, exact: Array) -> Array:
    values = narrow.astype(exact.dtype)
    values[large] = exact
    return values


def mix(values: Any, salt: int = 0) -> Array:
    """Scramble 64-bit integers (the SplitMix64 finaliser), differently for each salt."""
    x = np.array(values, np.uint64, ndmin=1) + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def snap(values: Array, bits: int) -> Array:
    """Round to multiples of 2**-bits. Sums of such numbers are exact, so their order cannot matter."""
    steps = np.asarray(values * 2.0**bits)
    return np.multiply(np.rint(steps, out=steps), 2.0**-bits, out=steps)


def batched(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items in lists, each of which ends as soon as its sizes reach the `limit`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
