"""Zip archives, of which DOCX and xlsx files are two kinds. Nothing is unpacked to disk."""

import zipfile
from collections import Counter
from contextlib import suppress
from typing import IO

from segspark.blocks.rejections import Cause
from segspark.files.screening import is_hidden
from segspark.read.records import Damaged, Refused
from segspark.read.streams import File

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_OLE = b"\xd0\xcf\x11\xe0"


def open_zip(file: File, kind: str = "zip") -> zipfile.ZipFile:
    stream = file.seekable()
    if stream.read(4) == _OLE:
        raise Refused("encrypted or old Office file", f"save it as .{kind}, without a password")
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile:
        raise Damaged(f"damaged {kind} file", "it is cut short, or of another format") from None
    # zipfile reads no more than the sizes that the archive declares.
    file.budget.spend(sum(member.file_size for member in archive.infolist()))
    return archive


def members(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """The files, each under a path of its own: an archive can hold one name twice."""
    found = []
    seen: Counter[str] = Counter()
    for member in archive.infolist():
        path = _path(member)
        if not path.endswith("/") and not is_hidden(path):
            seen[path] += 1
            found.append((path if seen[path] == 1 else f"({seen[path]})/{path}", member))
    if not found:
        raise Refused("empty archive", cause=Cause.EMPTY)
    return found


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise Refused("encrypted archive", "unpack it with its password first")
    return archive.open(member)


def _path(member: zipfile.ZipInfo) -> str:
    path = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
            path = path.encode("cp437").decode()
    return path.replace("\\", "/").lstrip("/")
