"""Sums by key across a collection, of which only the largest reach the driver."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, offsets, reduce_runs, run_bounds
from segspark.blocks.protocol import Blocks
from segspark.blocks.strings import bucket_of

T = TypeVar("T")

_PENDING_KEYS = 1 << 21


@dataclass(frozen=True)
class Tally:
    """A count for each key. Keys are strings or 64-bit hashes."""

    keys: pa.Array
    counts: Array

    @classmethod
    def total(cls, parts: Iterable["Tally"]) -> "Tally":
        """Add up the counts of equal keys."""
        whole = cls.joined(parts)
        if pa.types.is_string(whole.keys.type):
            coded = whole.keys.dictionary_encode()
            return cls(coded.dictionary, np.bincount(coded.indices.to_numpy(), whole.counts).astype(np.int64))
        # Hashes seldom repeat, so sorting them takes less time and memory than a table of them.
        whole = whole.take(np.argsort(whole.keys.to_numpy()))
        runs = run_bounds(whole.keys.to_numpy(), np.array([0, len(whole.counts)]))
        return cls(whole.keys.take(runs[:-1]), reduce_runs(np.add, whole.counts, runs))

    @classmethod
    def joined(cls, parts: Iterable["Tally"]) -> "Tally":
        keys, counts = zip(*((part.keys, part.counts) for part in parts), strict=True)
        return cls(pa.concat_arrays(keys), np.concatenate(counts))

    def take(self, rows: Array) -> "Tally":
        return Tally(self.keys.take(rows), self.counts[rows])

    def top(self, limit: int, least: int = 1) -> "Tally":
        """The `limit` largest counts of at least `least`, largest first, with ties broken by key."""
        if len(self.counts) > limit:
            least = max(least, int(np.partition(self.counts, -limit)[-limit]))
        kept = self.take(np.flatnonzero(self.counts >= least))
        kept = kept.take(pc.array_sort_indices(kept.keys).to_numpy())
        return kept.take(np.argsort(-kept.counts, kind="stable")[:limit])

    def to_dict(self) -> dict:
        return dict(zip(self.keys.to_pylist(), self.counts.tolist(), strict=True))


Tallies = dict[str, Tally]


def top_by_key(
    tallies: Blocks[tuple[Tallies, T]], bounds: Mapping[str, tuple[int, int]], merge: Callable[[T, T], T]
) -> tuple[Tallies, T | None]:
    """Sum several named tallies in one shuffle; `bounds` gives each name's (limit, least) for `Tally.top`.

    Each block's tallies come with a small extra value that is merged too, which saves a job.
    """
    buckets = tallies.engine.partitions

    def top(pairs: Iterable[tuple[Tallies, T | None]]) -> list[tuple[Tallies, T | None]]:
        extras: list[T] = []
        summed = next(_sums(_without_extras(pairs, extras), whole=True), {})
        return [({name: tally.top(*bounds[name]) for name, tally in summed.items()}, _merged(extras, merge))]

    def scatter(pairs: Iterator[tuple[Tallies, T]]) -> Iterator[tuple[int, tuple[Tallies, T | None]]]:
        extras: list[T] = []
        for summed in _sums(_without_extras(pairs, extras), whole=False):
            pieces = {name: _split(tally, buckets) for name, tally in summed.items()}
            for bucket in range(buckets):
                yield bucket, ({name: pieces[name][bucket] for name in pieces}, None)
        yield 0, ({}, _merged(extras, merge))

    def both(*pairs: tuple[Tallies, T | None]) -> tuple[Tallies, T | None]:
        """No key is in two buckets."""
        extras: list[T] = []
        parts = list(_without_extras(pairs, extras))
        tops = {name: Tally.joined(part[name] for part in parts).top(*bounds[name]) for name in bounds if parts}
        return tops, _merged(extras, merge)

    return tallies.pipe(scatter).exchange(buckets).pipe(top).fold(both) or ({}, None)


def _without_extras(pairs: Iterable[tuple[Tallies, T | None]], extras: list[T]) -> Iterator[Tallies]:
    for tallies, extra in pairs:
        if extra is not None:
            extras.append(extra)
        if tallies:
            yield tallies


def _merged(extras: list[T], merge: Callable[[T, T], T]) -> T | None:
    return reduce(merge, extras) if extras else None


def _sums(parts: Iterable[Tallies], whole: bool) -> Iterator[Tallies]:
    """Add parts up a batch at a time. Unless the `whole` sum is needed, hand a big one on to bound memory."""
    pending: list[Tallies] = []
    held = fresh = 0
    for part in parts:
        pending.append(part)
        fresh += _size(part)
        if fresh > max(_PENDING_KEYS, held):
            pending, fresh = [_add(pending)], 0
            held = _size(pending[0])
            if not whole and held > _PENDING_KEYS:
                yield pending.pop()
                held = 0
    if pending:
        yield _add(pending)


def _add(parts: list[Tallies]) -> Tallies:
    return {name: Tally.total(part[name] for part in parts) for name in parts[0]}


def _size(part: Tallies) -> int:
    return sum(len(tally.counts) for tally in part.values())


def _split(tally: Tally, buckets: int) -> list[Tally]:
    if buckets == 1:
        return [tally]
    bucket = bucket_of(tally.keys, buckets)
    cuts = offsets(np.bincount(bucket, minlength=buckets))[1:-1]
    return [tally.take(rows) for rows in np.split(np.argsort(bucket, kind="stable"), cuts)]
