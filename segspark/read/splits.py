"""The plan for local input: the files that its paths stand for, in splits of about equal size."""

import glob
import os
import re
import stat
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from segspark.errors import InputError
from segspark.files.screening import screened
from segspark.read.formats import format_of, holds_many, jsonl, parquet
from segspark.read.limits import MB, Budget
from segspark.read.records import Refused
from segspark.read.streams import COMPRESSED, Extent, File, is_hidden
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
        entries = {entry.path: entry for entry in _list(os.fspath(name))}
        if not entries:
            raise InputError(f"no files in '{name}', apart from hidden ones and segspark's own; check the path")
        groups.append([entry for path, entry in entries.items() if path not in seen])
        seen.update(entries)
    if len({entry.source for group in groups for entry in group}) == len(seen):
        return groups
    root = os.path.commonpath(list(seen))
    return [[entry._replace(source=_source(entry.path, root)) for entry in group] for group in groups]


def _list(name: str) -> list[Part]:
    path = os.path.abspath(os.path.expanduser(re.sub("^file:(//)?", "", name)))
    if name and os.path.isdir(path):
        root, paths = path, list(_walk(path, ()))
    elif name and os.path.isfile(path):
        root, paths = os.path.dirname(path), [path]
    elif name and os.path.exists(path):
        raise InputError(f"'{name}' is a pipe or a device, which can be read only once; save it to a file first")
    elif glob.has_magic(name):
        root, paths = _glob(name, path)
    else:
        raise InputError(f"no such file or folder: '{name}'; check the path")
    return [Part(path, _source(path, root), _size(path)) for path in screened(root, paths, _holds)]


def _holds(folder: str, pattern: str) -> bool:
    return any(glob.iglob(pattern, root_dir=folder))


def _glob(name: str, path: str) -> tuple[str, list[str]]:
    """The last folder before the pattern, and the files that match or lie in folders that do."""
    parts = Path(path).parts
    fixed = len(list(takewhile(lambda n: os.path.isdir(os.path.join(*parts[:n])), range(1, len(parts)))))
    root = os.path.join(*parts[:fixed])
    paths: list[str] = []
    for match in sorted(glob.glob(os.path.join(*parts[fixed:]), root_dir=root, recursive=True)):
        if not is_hidden(match.replace(os.sep, "/")):
            found = os.path.normpath(os.path.join(root, match))
            paths += _walk(found, ()) if os.path.isdir(found) else [found]
    if not paths:
        raise InputError(f"no files match '{name}'; check the pattern")
    return root, paths


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    """Links are followed, but not back into a folder above. A folder that cannot be opened stands for itself."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        with os.scandir(folder) as found:
            children = sorted(found, key=lambda child: child.name)
    except OSError as error:
        if not above:
            raise InputError(f"cannot open '{folder}': {error.strerror}; check its permissions") from None
        yield folder
        return
    for child in children:
        if not is_hidden(child.name):
            inside = os.path.isdir(child) if child.is_symlink() else child.is_dir()
            yield from _walk(child.path, (*above, real)) if inside else [child.path]


def _source(path: str, root: str) -> str:
    relative = path[len(root) :].lstrip(os.sep).replace(os.sep, "/")
    return relative if relative.isascii() else os.fsencode(relative).decode(errors="backslashreplace")


def _size(path: str) -> int:
    """0 for what is not a readable file; the reader says why."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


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
