"""Files to blocks, on the executors. Whatever goes wrong in a file becomes a rejected row."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

from segspark.blocks.documents import Documents
from segspark.errors import InputError
from segspark.read import limits
from segspark.read.columns import document_schema
from segspark.read.encodings import check_encoding
from segspark.read.files import File, Share
from segspark.read.formats import archive, format_of, jsonl, parse, unsupported
from segspark.read.packing import pack
from segspark.read.records import Refused, Row, Sources, brief
from segspark.read.splits import Part, Split
from segspark.read.validator import Validator
from segspark.settings.reading import Reading


def read(split: Split, reading: Reading, share: tuple[int, int] = (0, 1)) -> Iterator[Documents]:
    """With `share=(i, n)`, the i-th of n readers that together give what one reader would."""
    parts = (part_rows(part, reading, Share(*share).turned(n)) for n, part in enumerate(split.parts))
    return _blocks(chain.from_iterable(parts), reading)


def read_bytes(source: str, data: bytes, reading: Reading) -> Iterator[Documents]:
    """A whole file of any format, which `source` names."""
    return _blocks(_file_rows(File(source, io.BytesIO(data), limits.Budget(len(data)), Share()), reading), reading)


def read_lines(source: str, first_line: int, lines: Iterable[bytes], reading: Reading) -> Iterator[Documents]:
    """A run of JSON Lines, in UTF-8 unless `reading` names another encoding."""
    encoding = "utf-8" if reading.encoding == "auto" else reading.encoding
    return _blocks(iter([(source, jsonl.parse_lines(enumerate(lines, first_line), encoding))]), reading)


def refusal(source: str, reason: str, reading: Reading) -> Documents:
    """A block that rejects a whole file."""
    return next(_blocks(iter([(source, [(None, Refused(reason))])]), reading))


def part_rows(part: Part, reading: Reading, share: Share) -> Sources:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(part.open(share))
        except (OSError, Refused) as error:
            yield part.source, _failure(error, share)
        else:
            yield from _file_rows(file, reading)


def _blocks(sources: Sources, reading: Reading) -> Iterator[Documents]:
    check_encoding(reading.encoding)
    validator = Validator(reading)
    records = chain.from_iterable(validator.check(source, rows) for source, rows in sources)
    return pack(records, document_schema(reading))


def _file_rows(file: File, reading: Reading, depth: int = 0) -> Sources:
    name = format_of(file.source, reading)
    try:
        if name is None:
            raise unsupported(file.source)
        for source, rows in _members(file, reading, depth) if name == "zip" else parse(name, file, reading):
            yield source, rows if name == "zip" else _guarded(rows, file.share)
    except Exception as error:
        yield file.source, _failure(error, file.share)


def _members(file: File, reading: Reading, depth: int) -> Sources:
    if depth == limits.ARCHIVE_DEPTH:
        raise Refused(f"nested too deeply: over {limits.ARCHIVE_DEPTH} archives in one another; unpack them")
    opened = archive.open_zip(file)
    for number, (path, member) in enumerate(archive.members(opened)):
        source, share = f"{file.source}/{path}", file.share.turned(number)
        try:
            stream = archive.open_member(opened, member)
        except Exception as error:
            yield source, _failure(error, share)
        else:
            with stream:
                yield from _file_rows(File(source, stream, file.budget, share), reading, depth + 1)


def _guarded(rows: Iterable[Row], share: Share) -> Iterator[Row]:
    try:
        yield from rows
    except Exception as error:  # the libraries raise every kind of error on damaged files
        yield from _failure(error, share)


def _failure(error: Exception, share: Share) -> list[Row]:
    """The rejection of a file, or of the rest of it. Every reader meets it, and one reports it."""
    if isinstance(error, InputError | ImportError | MemoryError):  # no fault of the file's
        raise error
    if not isinstance(error, Refused):
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        error = Refused(f"unreadable file: {brief(cause, 120)}")
    return [] if share.reader else [(None, error)]
