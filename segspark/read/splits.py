"""Work of about equal size: big files are cut, and small ones packed together."""

import os
import stat
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from segspark.read.formats import FORMATS, format_of, jsonl, parquet
from segspark.read.limits import MB, Budget
from segspark.read.listing import Entry
from segspark.read.records import Refused
from segspark.read.streams import COMPRESSED, Extent, File
from segspark.settings.reading import Reading

SPLIT_BYTES = 16 * MB
_OPENING_BYTES = 2048  # opening a file costs about as much as this much text
_USUAL_EXPANSION = 3


class Part(NamedTuple):
    path: str
    source: str
    size: int
    extent: Extent | None = None

    @contextmanager
    def open(self) -> Iterator[File]:
        status = os.stat(self.path)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            raise Refused("unreadable file: it is a pipe or a device")
        with open(self.path, "rb") as stream:
            yield File(self.source, stream, Budget(status.st_size), self.extent)


@dataclass(frozen=True)
class Split:
    """`size` is the estimated uncompressed bytes. Several readers can share the work of a `divisible` split."""

    parts: tuple[Part, ...]
    size: int
    divisible: bool


def make_splits(entries: Iterable[Entry], reading: Reading, split_bytes: int) -> list[Split]:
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
    name = format_of(parts[0].source, reading)
    return len(parts) > 1 or name == "zip" or (name is not None and FORMATS[name].table)


def _parts(entry: Entry, reading: Reading, split_bytes: int) -> list[Part]:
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
