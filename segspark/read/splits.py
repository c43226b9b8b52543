"""The plan for local input: the files that its paths stand for, in splits of about equal size."""

import os
import stat
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from segspark.files.listing import LocalLister, folder_of, list_input
from segspark.read.formats import format_of, holds_many, jsonl, parquet
from segspark.read.limits import MB, Budget
from segspark.read.records import Refused
from segspark.read.streams import COMPRESSED, Extent, File
from segspark.settings.reading import Reading

SPLIT_BYTES = 16 * MB
_OPENING_BYTES = 2048  # opening a file costs about as much as this much text
_USUAL_EXPANSION = 3


class Part(NamedTuple):
    """A file, or an `extent` of one. `source` is the name that its documents go by."""

    path: str
    source: str
    size: int
    extent: Extent | None = None

    @contextmanager
    def open(self) -> Iterator[File]:
        status = os.stat(self.path)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            raise Refused("unreadable file", "it is a pipe or a device")
        with open(self.path, "rb") as stream:
            yield File(self.source, stream, Budget(status.st_size), self.extent)


@dataclass(frozen=True)
class Split:
    """`size` is the estimated uncompressed bytes. Several readers can share the work of a `divisible` split."""

    parts: tuple[Part, ...]
    size: int
    divisible: bool


@dataclass(frozen=True)
class Plan:
    splits: list[Split]

    @property
    def size(self) -> int:
        """Estimated uncompressed bytes."""
        return sum(split.size for split in self.splits)


def list_inputs(inputs: Sequence[str]) -> list[list[Part]]:
    """The files of each input, in a fixed order. A file that several inputs name is listed once."""
    seen: set[str] = set()
    groups = []
    for name in inputs:
        listing = list_input(os.fspath(name), LocalLister())
        root, sizes = folder_of(listing.found), listing.found.sizes
        groups.append([Part(path, _source(path, root), sizes[path]) for path in listing.documents if path not in seen])
        seen.update(listing.documents)
    if len({entry.source for group in groups for entry in group}) == len(seen):
        return groups
    root = os.path.commonpath(list(seen))
    return [[entry._replace(source=_source(entry.path, root)) for entry in group] for group in groups]


def _source(path: str, root: str) -> str:
    relative = path[len(root) :].lstrip("/")
    return relative if relative.isascii() else os.fsencode(relative).decode(errors="backslashreplace")


def make_splits(entries: Iterable[Part], reading: Reading, split_bytes: int) -> list[Split]:
    """Big files are cut, and small ones packed together."""
    groups: list[list[Part]] = []
    filled = 0
    for entry in entries:
        for part in _parts(entry, reading, split_bytes):
            if not groups or filled + part.size > split_bytes:
                groups.append([])
                filled = 0
            groups[-1].append(part)
            filled += part.size + _OPENING_BYTES
    return [Split(tuple(parts), sum(part.size for part in parts), _divisible(parts, reading)) for parts in groups]


def _divisible(parts: list[Part], reading: Reading) -> bool:
    return len(parts) > 1 or holds_many(parts[0].source, reading)


def _parts(entry: Part, reading: Reading, split_bytes: int) -> list[Part]:
    name, packed = format_of(entry.source, reading), entry.source.lower().endswith(COMPRESSED)
    expands = packed or name in ("parquet", "zip", "xlsx")
    whole = Part(entry.path, entry.source, entry.size * (_USUAL_EXPANSION if expands else 1))
    # Small files are not opened here. One that cannot be opened stays whole, and its reader says why.
    if whole.size > (split_bytes // 64 if expands else split_bytes):
        with suppress(Exception), whole.open() as file:
            if file.compression():
                return [whole._replace(size=max(entry.size * _USUAL_EXPANSION, _gzip_size(file)))]
            if name == "zip":
                return [whole._replace(size=sum(item.file_size for item in zipfile.ZipFile(file.stream).infolist()))]
            if name in ("jsonl", "json", "parquet"):
                extents = (parquet if name == "parquet" else jsonl).cut(file, reading, split_bytes)
                return [whole._replace(size=size, extent=extent) for extent, size in extents] or [whole]
    return [whole]


def _gzip_size(file: File) -> int:
    """The size in gzip's trailer, which is too small past 4 GB and for joined files."""
    if file.compression() != "gzip":
        return 0
    most = 1032 * (file.stream.seek(-4, os.SEEK_END) + 4)  # deflate can do no better, so more means damage
    size = int.from_bytes(file.stream.read(4), "little")
    return size if size <= most else 0
