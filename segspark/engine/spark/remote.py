"""Files that only Spark can reach. Spark fetches the bytes; parsing is the same as for local files.

Each way of fetching is one frame for all its files, so the number of jobs does not depend on the number of files.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.engine.spark.large_files import split_lines, split_parquet
from segspark.files.listing import Listing, list_input
from segspark.files.screening import is_hidden
from segspark.read.formats import format_of
from segspark.read.reader import read_bytes, refusal
from segspark.settings.reading import Reading

if TYPE_CHECKING:
    from segspark.engine.spark.base import SparkEngine

# Bigger JSON Lines and Parquet files are read in splits if they can be. Others are refused past Spark's limit.
SPLIT_ABOVE = 64 << 20
_WHOLE_LIMIT = 2_000_000_000

SKIPPED_BY_ANY_SPARK = re.compile(r"(?:^|/)_(?:common_)?metadata[^/]*$|\._COPYING_$")
_SKIPPED_BY_OLDER_SPARK = re.compile(r"(?:^|/)(?:\.|_(?![^/]*=))")


@dataclass(frozen=True)
class _SourceNames:
    """Gives a file's `source`: its path below the nearest of the `roots`, or without any its whole path."""

    roots: frozenset[str]

    def __call__(self, path: str) -> str:
        root = path
        while root and root not in self.roots:
            root = root.rpartition("/")[0]
        return path.rpartition("/")[2] if root == path else path[len(root) :].lstrip("/")


def read_remote(inputs: list[str], reading: Reading, engine: "SparkEngine") -> tuple[list[Blocks[Documents]], int]:
    """With the size of all the files."""
    listings = [list_input(name, engine.lister(name)) for name in inputs]
    sizes = {path: listing.found.sizes[path] for listing in listings for path in listing.documents}
    if reading.metadata:  # which may lie among the documents
        sizes.pop(engine.qualified(reading.metadata), None)
    source_of = _SourceNames(frozenset(listing.found.root for listing in listings))
    if len(set(map(source_of, sizes))) < len(sizes):
        source_of = _SourceNames(frozenset())
    kinds = {path: format_of(source_of(path), reading) for path in sizes}

    here: dict[str, Iterable[Documents]] = {}
    for path, size in sizes.items():
        if size == 0:
            here[path] = read_bytes(source_of(path), b"", reading)
        elif kinds[path] is None:
            here[path] = read_bytes(source_of(path), b"?", reading)  # refused by its name alone
        elif _is_skipped(path.rpartition("/")[2], engine):
            here[path] = list(read_bytes(source_of(path), engine.folder(path).read("") or b"", reading))

    parts, whole = [], sizes.keys() - here.keys()
    for formats, split in ((("json", "jsonl"), split_lines), (("parquet",), split_parquet)):
        large = sorted(path for path in whole if kinds[path] in formats and sizes[path] > SPLIT_ABOVE)
        if large and (taken := split(large, source_of, reading, engine)):
            parts.append(taken.blocks)
            whole.difference_update(taken.paths)

    for path in sorted(path for path in whole if sizes[path] > _WHOLE_LIMIT):
        here[path] = [refusal(source_of(path), sizes[path], reading)]
        whole.remove(path)
    if whole:
        frame = engine.load("binaryFile", _shortest(whole, listings, engine)).select("path", "content")
        parts.append(engine.from_frame(frame, partial(_parsed, source_of, reading)))
    if unread := list(Documents.gathered(block for blocks in here.values() for block in blocks)):
        parts.append(engine.distribute(unread))
    return parts or [engine.distribute([])], sum(sizes.values())


def _is_skipped(path: str, engine: "SparkEngine") -> bool:
    """Whether Spark's readers pass over this relative path."""
    skipped = is_hidden(path) if engine.reads_underscores else _SKIPPED_BY_OLDER_SPARK.search(path)
    return bool(skipped or SKIPPED_BY_ANY_SPARK.search(path))


def _shortest(paths: set[str], listings: list[Listing], engine: "SparkEngine") -> list[str]:
    """The input folders, if Spark would take just these files from them. Spark checks each path that it is given."""
    taken = [
        path
        for root, sizes in (listing.found for listing in listings)
        for path, size in sizes.items()
        if size and not _is_skipped(path[len(root) :], engine)
    ]
    same = len(taken) == len(paths) and set(taken) == paths and not any(listing.is_glob for listing in listings)
    return [f"{listing.found.root}/" for listing in listings] if same else sorted(paths)


def _parsed(source_of: _SourceNames, reading: Reading, batches: Iterable[pa.RecordBatch]) -> Iterator[Documents]:
    files = ((path.as_py(), data.as_py()) for batch in batches for path, data in zip(*batch.columns, strict=True))
    return Documents.gathered(block for path, data in files for block in read_bytes(source_of(path), data, reading))
