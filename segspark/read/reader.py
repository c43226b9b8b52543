"""Files to blocks, on the executors. Whatever goes wrong in a file becomes a rejected row."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from segspark.blocks.documents import Documents
from segspark.errors import InputError
from segspark.read import limits
from segspark.read.encodings import check_encoding
from segspark.read.formats import archive, format_of, jsonl, parse, unsupported
from segspark.read.records import NamedRows, Refused, Row, Run, brief
from segspark.read.splits import Part, Split
from segspark.read.streams import File
from segspark.read.validator import Validator, document_schema, pack
from segspark.settings.groups import Reading


class ReaderTurn(NamedTuple):
    """One of several readers of the same file. Reader 0 also speaks for the file as a whole."""

    reader: int
    readers: int

    def turned(self, steps: int) -> "ReaderTurn":
        """The share in the next files, so that each reader in turn is reader 0."""
        return ReaderTurn((self.reader - steps) % self.readers, self.readers)

    def rows(self, runs: Iterable[Run]) -> Iterator[Row]:
        """The rows of every n-th run. The libraries raise every kind of error on damaged files."""
        try:
            for run in islice(runs, self.reader, None, self.readers):
                try:
                    yield from run
                except Exception as error:
                    yield None, _reason(error)
        except Exception as error:
            yield from self.failure(error)

    def failure(self, error: Exception) -> list[Row]:
        """The rejection of a file, or of the rest of it. Every reader meets it, and one reports it."""
        reason = _reason(error)
        return [] if self.reader else [(None, reason)]


_ALONE = ReaderTurn(0, 1)


def read(split: Split, reading: Reading, share: tuple[int, int] = (0, 1)) -> Iterator[Documents]:
    """With `share=(i, n)`, the i-th of n readers that together give what one reader would."""
    parts = (part_rows(part, reading, ReaderTurn(*share).turned(n)) for n, part in enumerate(split.parts))
    return _blocks(chain.from_iterable(parts), reading)


def read_bytes(source: str, data: bytes, reading: Reading) -> Iterator[Documents]:
    """A whole file of any format, which `source` names."""
    return _blocks(_file_rows(File(source, io.BytesIO(data), limits.Budget(len(data))), reading, _ALONE), reading)


def read_lines(source: str, first_line: int, lines: Iterable[bytes], reading: Reading) -> Iterator[Documents]:
    """A run of JSON Lines, in UTF-8 unless `reading` names another encoding."""
    encoding = "utf-8" if reading.encoding == "auto" else reading.encoding
    return _blocks(iter([(source, jsonl.parse_lines(enumerate(lines, first_line), encoding))]), reading)


def refusal(source: str, reason: str, reading: Reading) -> Documents:
    """A block that rejects a whole file."""
    return next(_blocks(iter([(source, [(None, Refused(reason))])]), reading))


def part_rows(part: Part, reading: Reading, share: ReaderTurn = _ALONE) -> NamedRows:
    try:
        with part.open() as file:
            yield from _file_rows(file, reading, share)
    except (OSError, Refused) as error:
        yield part.source, share.failure(error)


def _blocks(sources: NamedRows, reading: Reading) -> Iterator[Documents]:
    check_encoding(reading.encoding)
    validator = Validator(reading)
    records = chain.from_iterable(validator.check(source, rows) for source, rows in sources)
    return pack(records, document_schema(reading))


def _file_rows(file: File, reading: Reading, share: ReaderTurn, depth: int = 0) -> NamedRows:
    name = format_of(file.source, reading)
    try:
        if name is None:
            raise unsupported(file.source)
        if name == "zip":
            yield from _members(file, reading, share, depth)
        else:
            yield from ((source, share.rows(runs)) for source, runs in parse(name, file, reading))
    except Exception as error:
        yield file.source, share.failure(error)


def _members(file: File, reading: Reading, share: ReaderTurn, depth: int) -> NamedRows:
    if depth == limits.ARCHIVE_DEPTH:
        raise Refused(f"nested too deeply: over {limits.ARCHIVE_DEPTH} archives in one another; unpack them")
    opened = archive.open_zip(file)
    for number, (path, member) in enumerate(archive.members(opened)):
        source = f"{file.source}/{path}"
        try:
            with archive.open_member(opened, member) as stream:
                yield from _file_rows(File(source, stream, file.budget), reading, share.turned(number), depth + 1)
        except Exception as error:
            yield source, share.turned(number).failure(error)


def _reason(error: Exception) -> Refused:
    if isinstance(error, InputError | ImportError | MemoryError):  # no fault of the file's
        raise error
    if isinstance(error, Refused):
        return error
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Refused(f"unreadable file: {brief(cause, 120)}")
