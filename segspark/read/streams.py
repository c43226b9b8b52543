"""An open file as the parsers see it: decompressed, and in pieces or lines."""

import errno
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, NamedTuple

from xopen import xopen

from segspark.read import limits
from segspark.read.records import Damaged, Refused, brief

PIECE_BYTES = 256 << 10
HEAD_BYTES = 64 << 10
COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_MAGIC_BYTES = 10
# A crash or a broken download leaves blocks of zeros. Old programs pad a file with fewer.
_ZEROS = bytes(128)
COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"  # pzstd starts with a frame to be skipped
)


class Extent(NamedTuple):
    """A part of a big file: bytes of JSON Lines, or row groups of Parquet."""

    start: int
    stop: int
    first_line: int


@dataclass(frozen=True)
class File:
    source: str
    stream: IO[bytes]
    budget: limits.Budget
    extent: Extent | None = None

    def compression(self) -> str | None:
        """Told from the first bytes, since downloads are often unpacked and keep their name."""
        self.stream.seek(0)
        head = self.stream.read(_MAGIC_BYTES)
        self.stream.seek(0)
        magic = COMPRESSION.match(head)
        if not magic and self.source.lower().endswith(COMPRESSED) and (len(head) < _MAGIC_BYTES or not any(head)):
            raise Damaged("damaged compressed file", "it is empty or zeroed; copy or download it again")
        return magic.lastgroup if magic else None

    def pieces(self) -> Iterator[bytes]:
        """The content from its start. All that precedes a damaged place comes before the refusal."""
        if compression := self.compression():
            for piece in _expand(self.stream, compression):
                self.budget.spend(len(piece))
                yield piece
        else:
            yield from iter(lambda: self.stream.read(PIECE_BYTES), b"")

    def between(self, start: int, stop: int) -> Iterator[bytes]:
        self.stream.seek(start)
        for position in range(start, stop, PIECE_BYTES):
            size = min(PIECE_BYTES, stop - position)
            if len(piece := self.stream.read(size)) < size:
                raise OSError(errno.EIO, "it is shorter than when it was listed")
            yield piece

    def whole(self) -> bytes:
        return join(self.pieces())

    def seekable(self) -> IO[bytes]:
        """The content for a parser that jumps about, which is slow in a compressed stream."""
        direct = isinstance(self.stream, io.BufferedReader | io.BytesIO) and not self.compression()
        return self.stream if direct else io.BytesIO(self.whole())


def is_system_fault(error: Exception) -> bool:
    """The machine failed, not the file. Libraries raise OSErrors too, but without a number or for a seek too far."""
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno not in (None, errno.EINVAL))


def unzeroed(data: bytes) -> bytes:
    if _ZEROS in data:
        raise Damaged("damaged file", "a block of it is all zeros; copy or download it again")
    return data


def join(pieces: Iterable[bytes], what: str = "the file") -> bytes:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > limits.WHOLE_BYTES:
            raise limits.too_large(what, limits.WHOLE_BYTES)
    return b"".join(held)


def peek(pieces: Iterator[bytes], limit: int = HEAD_BYTES) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, up to the `limit`, and all the pieces again."""
    held: list[bytes] = []
    size = 0
    try:
        for piece in pieces:
            held.append(piece)
            size += len(piece)
            if size >= limit:
                break
    except Refused as damage:
        pieces = _raising(damage)
    return b"".join(held)[:limit], chain(held, pieces)


def lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their ends: LF, CRLF or CR. An overlong line is cut a little past WHOLE_BYTES."""
    held: list[bytes] = []
    size = 0
    for piece in filter(None, pieces):
        # `readlines` is many times faster, but ends no line at a CR.
        found = piece.splitlines(keepends=True) if b"\r" in piece else io.BytesIO(piece).readlines()
        if held and held[-1].endswith(b"\r") and found[0] != b"\n":
            yield b"".join(held)
            held, size = [], 0
        # A last CR waits too, because its LF may open the next piece.
        rest = b"" if piece.endswith(b"\n") else found.pop()
        if found:
            found[0] = b"".join([*held, found[0]])
            held, size = [], 0
            yield from found
        if rest and (size <= limits.WHOLE_BYTES or rest.endswith(b"\r")):
            held.append(rest)
            size += len(rest)
    if held:
        yield b"".join(held)


def _raising(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _expand(stream: IO[bytes], compression: str) -> Iterator[bytes]:
    try:
        expanded: Any = xopen(stream, "rb", threads=0, format=compression.replace("gzip", "gz"))
        with expanded:
            yield from iter(lambda: expanded.read1(PIECE_BYTES), b"")
    except Exception as error:  # each of xopen's libraries has errors of its own
        if is_system_fault(error):
            raise
        cause = "it is cut short" if isinstance(error, EOFError) else brief(error)
        raise Damaged(f"damaged {compression} file", f"{cause}; copy or download it again") from None
