"""From bytes to text: byte-order marks, UTF-16, UTF-8, and last the older code pages."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from segspark.errors import InputError
from segspark.read.records import Refused
from segspark.read.streams import HEAD_BYTES, lines, peek

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257", "mac_roman"]
_OTHER = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "koi8_r", "cp932", "gb18030", "cp949", "cp950"]
_OTHER += ["euc_jis_2004"]
# Punctuation on which the Windows code pages agree, and Western signs that are letters elsewhere only within words.
_SIGNS = re.compile(r"[‘’“”„–—…•€\xa0©®°§«»]|(?<![^\W\d])[£¥¼½¾×±](?![^\W\d])")
_RUN = re.compile(rb"[\x80-\xff]{2}")
_FIX = "name the file's encoding with --encoding"


def check_encoding(encoding: str) -> None:
    try:
        if encoding != "auto":
            b"    ".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding '{encoding}'; give --encoding a name such as utf-8 or cp1252") from None


def detect(head: bytes, encoding: str, declared: str | None = None) -> str:
    """The encoding of a file that starts with `head`: its mark, the setting, what markup declares, or a guess."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    if encoding != "auto":
        name = codecs.lookup(encoding).name
        return {"utf-8-sig": "utf-8", "utf-16": _wide(head) or "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)
    return _wide(head) or ("utf-8" if _mostly_utf8(head) else _known(declared) or guess(head))


def decode(data: bytes, encoding: str, declared: str | None = None) -> str:
    """The text of a whole file, with LF for every line end."""
    name = detect(data, encoding, declared)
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
    name = detect(head, encoding)
    if name == "utf-8":
        yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        yield from pieces
    elif encoding == "auto" and not name.startswith("utf"):
        yield from (_recode(line, name) for line in lines(pieces))
    else:
        decoder = codecs.getincrementaldecoder(name)("replace")
        for number, piece in enumerate(pieces):
            text = decoder.decode(piece)
            yield _marked(text if number else text.removeprefix("\ufeff"))
        yield _marked(decoder.decode(b"", final=True))


def decode_lines(found: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Lines of `as_utf8`, with invalid bytes as surrogates. A file may show a code page only after much ASCII."""
    name = "utf-8"
    if encoding == "auto":
        for line in found:
            if not line.isascii():
                head, rest = peek(chain([line], found))
                name, found = "utf-8" if _mostly_utf8(head.replace(b"\xff", b"")) else guess(head), rest
                break
            yield line.decode()
    for line in found:
        yield (line if name == "utf-8" else _recode(line, name)).decode(errors="surrogateescape")


def wrong_encoding(name: str = "the file's encoding") -> Refused:
    return Refused(f"wrong encoding: some bytes are not valid in {name}; {_FIX}")


def guess(data: bytes) -> str:
    """The code page of bytes that are not UTF-8."""
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:HEAD_BYTES]
    if _SIGNS.sub("", sample.decode("cp1252", "replace")).isascii():
        return "cp1252"
    import chardet

    # Accented letters stand among plain ones, where other scripts come in runs.
    pages = _LATIN + _OTHER if _RUN.search(sample) else _LATIN
    name = chardet.detect(sample, include_encodings=pages, compat_names=False)["encoding"]
    return name or "cp1252"


def _recode(line: bytes, guessed: str) -> bytes:
    """A guess never spoils a line that is valid UTF-8: files get joined, and one bad byte can mislead."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return _marked(line.decode(guessed, "replace"))
    return line


def _marked(text: str) -> bytes:
    return text.encode().replace("\ufffd".encode(), b"\xff")


def _wide(head: bytes) -> str | None:
    """UTF-16 without a mark: the high bytes of blanks and Latin letters are zeros, all on one side."""
    even, odd = head[0:4096:2], head[1:4096:2]
    for high, low, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 16 and high.count(0) > 8 * low.count(0) and len(high) > 1:
            return name
    return None


def _mostly_utf8(data: bytes) -> bool:
    """Other encodings seldom form valid UTF-8 sequences, so a few broken ones mean damage."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data, final=len(data) != HEAD_BYTES)
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    return not broken or len(text) - len(text.encode("ascii", "ignore")) >= 3 * broken


def _known(declared: str | None) -> str | None:
    """A declared code page as browsers take it; None if the bytes have already belied it."""
    try:
        name = codecs.lookup(declared or "utf-8").name
        check_encoding(name)
    except (LookupError, InputError):
        return None
    return None if name.startswith("utf") else "cp1252" if name in ("iso8859-1", "ascii") else name
