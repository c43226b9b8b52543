"""Which records are taken in as documents, and the account of those that are rejected."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.rejections import Cause, Finding, Rejection
from segspark.blocks.strings import by_id
from segspark.errors import InputError

_NAMED_SOURCES = 20
_BUCKET_BYTES = 64 << 20
# Spreadsheets and data frames turn 10 into 10.0.
_COUNT = re.compile(r"\s*0*([0-9]{1,9})(?:\.0*)?\s*")


@dataclass(frozen=True)
class Losses:
    """The documents that were kept without one kind of part: how many, the first, and the first of their sources."""

    count: int
    example: Finding
    sources: list[str]

    def __add__(self, other: "Losses") -> "Losses":
        sources = sorted({*self.sources, *other.sources})[: _NAMED_SOURCES + 1]
        return Losses(self.count + other.count, min(self.example, other.example), sources)

    def warning(self) -> str:
        named = ", ".join(self.sources[:_NAMED_SOURCES]) + " and others" * (len(self.sources) > _NAMED_SOURCES)
        return str(self.example) + f" ({self.count:,} such documents, in {named})" * (self.count > 1)


@dataclass(frozen=True)
class RecordCounts:
    """`reasons` counts the rejected records by kind, and `causes` by cause. `losses` are by kind too.

    By source and line, `example` is the first rejection, `damage` the first that lost an unknown number of records,
    and `unread` the first that lost a whole table.
    """

    documents: int = 0
    rejected: int = 0
    text_bytes: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    causes: Counter[Cause] = field(default_factory=Counter)
    example: Finding | None = None
    damage: Finding | None = None
    unread: Finding | None = None
    unread_bytes: int = 0
    losses: dict[str, Losses] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Documents) -> "RecordCounts":
        found = documents.rejections
        return cls(
            documents=len(documents),
            rejected=len(documents.rejected),
            text_bytes=pc.sum(pc.binary_length(documents.table["text"])).as_py() or 0,
            reasons=Counter(each.reason.kind for each in found),
            causes=Counter(each.reason.cause for each in found),
            example=_first(found),
            damage=_first(each for each in found if each.reason.uncounted),
            unread=_first(each for each in found if each.reason.lost_bytes),
            unread_bytes=sum(each.reason.lost_bytes for each in found),
            losses=_by_kind(Losses(1, loss, [loss.source]) for loss in documents.losses),
        )

    def __add__(self, other: "RecordCounts") -> "RecordCounts":
        return RecordCounts(
            self.documents + other.documents,
            self.rejected + other.rejected,
            self.text_bytes + other.text_bytes,
            self.reasons + other.reasons,
            self.causes + other.causes,
            _first([self.example, other.example]),
            _first([self.damage, other.damage]),
            _first([self.unread, other.unread]),
            self.unread_bytes + other.unread_bytes,
            _by_kind([*self.losses.values(), *other.losses.values()]),
        )

    @property
    def total(self) -> int:
        return self.documents + self.rejected

    def commonest(self, limit: int | None = None) -> list[tuple[str, int]]:
        return sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))[:limit]

    def check(self, max_rejected: float, need_documents: bool = True) -> None:
        if (first := self.example) is None:
            if need_documents and self.documents == 0:
                raise InputError("the input holds no documents; check the path and --format")
            return
        if self.documents == 0:
            raise first.reason.error(f"all {self.rejected:,} records were rejected, such as {first}; mend the input")
        if self.rejected > max_rejected * self.total:
            raise InputError(
                f"{self.rejected:,} of {self.total:,} records were rejected, such as {first}; "
                f"mend the input or raise --max-rejected from {max_rejected}"
            )
        if self.damage and max_rejected < 1:
            raise InputError(f"{self.damage}; mend the input, or drop --max-rejected to go on without them")
        if self.unread and self.unread_bytes > max_rejected * (self.unread_bytes + self.text_bytes):
            raise InputError(f"{self.unread}; mend the input or raise --max-rejected from {max_rejected}")

    def warnings(self) -> list[str]:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in self.commonest(3))
        rejected = [f"{self.rejected:,} of {self.total:,} records were rejected: {kinds}"] if kinds else []
        losses = [self.losses[kind].warning() for kind in sorted(self.losses)]
        return rejected + losses + ([str(self.damage)] if self.damage else [])


def _first(findings: Iterable[Finding | None]) -> Finding | None:
    return min(filter(None, findings), default=None)


def _by_kind(several: Iterable[Losses]) -> dict[str, Losses]:
    kinds: dict[str, Losses] = {}
    for losses in several:
        kind = losses.example.reason.kind
        kinds[kind] = kinds[kind] + losses if kind in kinds else losses
    return kinds


def without_duplicate_ids(documents: Blocks[Documents], text_bytes: int) -> Blocks[Documents]:
    """The first record of each id stays, and the others are rejected. This takes a shuffle."""
    buckets = max(documents.engine.partitions, text_bytes // _BUCKET_BYTES + 1)

    def scatter(blocks: Iterator[Documents]) -> Iterator[tuple[int, Documents]]:
        for block in blocks:
            for bucket, table in by_id(block.table, buckets):
                yield bucket, Documents.of(table)
            yield 0, replace(block, table=block.table.schema.empty_table())

    return documents.pipe(scatter).exchange(buckets).pipe(_first_of_each_id)


def _first_of_each_id(blocks: Iterator[Documents]) -> Iterator[Documents]:
    held = list(blocks)
    if not held:
        return
    whole = Documents.joined(held)
    table = whole.table.sort_by([(name, "ascending") for name in ("doc_id", "source", "line", "text", "title", "time")])
    ids = table["doc_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    later = np.diff(ids, prepend=-1) == 0
    contents, firsts = table.select(["text", "title", "time"]), np.searchsorted(ids, ids)
    same = (contents.slice(row, 1).equals(contents.slice(firsts[row], 1)) for row in np.flatnonzero(later))
    causes = (Cause.REPEAT if repeats else Cause.UNREADABLE for repeats in same)
    reasons = [Rejection("duplicate id", "an earlier record has this id", cause) for cause in causes]
    yield from replace(whole, table=table).rejecting(later, reasons).bounded()


def counts_in(documents: Documents, column: str) -> Array:
    """The whole number that each document has in a column, or 0 if it has none. A list counts its items."""
    return np.array([_count(value or "") for value in documents.table[column].to_pylist()], np.int64)


def reject_uncounted(documents: Documents, column: str, strict: bool) -> Documents:
    valid = counts_in(documents, column) > 0
    bad = documents.table.filter(~valid)
    reasons = [
        Rejection("bad count", f"column '{column}' must hold a whole number of at least 1, not {(value or '')[:40]!r}")
        for value in bad[column].to_pylist()
    ]
    if strict and reasons:
        raise InputError(f"{bad['source'][0]}, document '{bad['doc_id'][0]}': {reasons[0]}")
    return documents.rejecting(~valid, reasons)


def _count(value: str) -> int:
    if match := _COUNT.fullmatch(value):
        return int(match[1])
    try:
        items = json.loads(value)
    except (ValueError, RecursionError):
        return 0
    return len(items) if isinstance(items, list) else 0
