"""From bytes to text. All that is not UTF-8 is left to chardet."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from segspark.errors import InputError
from segspark.read.records import Refused
from segspark.read.streams import HEAD_BYTES, peek

_FIX = "name the file's encoding with --encoding"
_ASCII_LINES = re.compile(rb"[\x01-\x7f]*\n(?!\0)")
# Whatever a decoder cannot read comes out in UTF-8 as the invalid byte 0xFF.
codecs.register_error("segspark.invalid", lambda error: ("\udcff", error.end))  # type: ignore[attr-defined]


def check_encoding(encoding: str) -> None:
    try:
        if encoding != "auto":
            b"    ".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding '{encoding}'; give --encoding a name such as utf-8 or cp1252") from None


def wrong_encoding(name: str = "the file's encoding") -> Refused:
    return Refused(f"wrong encoding: some bytes are not valid in {name}; {_FIX}")


def detect(head: bytes, encoding: str) -> str:
    """The encoding of a file that starts with `head`. A byte-order mark overrules the setting."""
    if encoding != "auto" and not head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.lookup(encoding).name.removesuffix("-sig")
    if _is_utf8(head):
        return "utf-8"
    import chardet

    name = chardet.detect(head, compat_names=False)["encoding"]
    # As in browsers, since curly quotes may come later. chardet's `prefer_superset` would spoil ISO 8859-2.
    return "cp1252" if name in (None, "ascii", "iso8859-1") else str(name)


def _is_utf8(head: bytes) -> bool:
    """chardet takes UTF-8 with one damaged byte, or with only ASCII in its head, for a code page."""
    text, used = codecs.utf_8_decode(head, "ignore", len(head) != HEAD_BYTES)
    well_formed, stray = len(text) - len(text.encode("ascii", "ignore")), used - len(text.encode())
    return well_formed >= 2 * stray and b"\0" not in head[:1024]


def decode(data: bytes, encoding: str) -> str:
    """The text of a whole file, with LF for every line end."""
    name = detect(data, encoding)
    try:
        text = data.decode(name, "replace" if encoding == "auto" else "strict")
    except UnicodeError:
        raise wrong_encoding(name) from None
    # Old DOS and Windows programs end a file with Ctrl-Z or pad it with NULs.
    text = text.removeprefix("\ufeff").rstrip("\0\x1a")
    if text.count("\0") > 1 + len(text) // 1000:
        raise Refused(f"not text: the file holds binary data; check --format, or {_FIX}")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """A stream of records in UTF-8. What cannot be decoded stays invalid, so that only its record is rejected."""
    head, pieces = peek(pieces)
    if (name := detect(head, encoding)) != "utf-8":
        pieces = (text.encode(errors="surrogateescape") for text in codecs.iterdecode(pieces, name, "segspark.invalid"))
    yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    yield from pieces


def as_utf8_past_ascii(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """The same, judged from the first line that is not ASCII: an English table may have its first accent anywhere."""
    for piece in pieces:
        if piece.isascii() and b"\0" not in piece:
            yield piece
        else:
            start = plain.end() if (plain := _ASCII_LINES.match(piece)) else 0
            yield piece[:start]
            yield from as_utf8(chain([piece[start:]], pieces), encoding)
