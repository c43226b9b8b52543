"""Files to blocks, on the executors. What is wrong in a file is a rejected row; a failure to read it fails the task."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import NamedTuple

from segspark.blocks.documents import Documents
from segspark.blocks.rejections import Cause
from segspark.errors import InputError, InputUnavailable, is_temporary
from segspark.read import limits
from segspark.read.encodings import check_encoding
from segspark.read.formats import archive, format_of, holds_many, jsonl, parse, unsupported
from segspark.read.records import Damaged, Refused, Row, Run, SourcedRow, brief
from segspark.read.splits import Part, Split
from segspark.read.streams import File, is_system_fault
from segspark.read.validator import EveryColumn, Validator, partition_values, without_columns
from segspark.settings.reading import Reading


class Shard(NamedTuple):
    """What falls to one of several readers of the same file. Reader 0 also reports faults of the file as a whole."""

    reader: int = 0
    readers: int = 1

    def rotated(self, steps: int) -> "Shard":
        """The shard in a later file, so that each reader in turn is reader 0."""
        return Shard((self.reader - steps) % self.readers, self.readers)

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


_WHOLE = Shard()


def read(split: Split, reading: Reading, share: tuple[int, int] = (0, 1)) -> Iterator[Documents]:
    """With `share=(i, n)`, the i-th of n readers that together give what one reader would."""
    parts = (part_rows(part, reading, Shard(*share).rotated(n)) for n, part in enumerate(split.parts))
    return _blocks(chain.from_iterable(parts), reading)


def read_bytes(source: str, data: bytes, reading: Reading) -> Iterator[Documents]:
    """A whole file of any format, which `source` names."""
    return _blocks(rows_of_bytes(source, data, reading), reading)


def rows_of_bytes(source: str, data: bytes, reading: Reading) -> Iterator[SourcedRow]:
    return _file_rows(File(source, io.BytesIO(data), limits.Budget(len(data))), len(data), reading, _WHOLE)


def read_lines(
    source: str, first_line: int, lines: Iterable[bytes], reading: Reading, last_line: int = 0
) -> Iterator[Documents]:
    """A run of JSON Lines without their ends, in UTF-8 unless `reading` names another encoding.

    The `last_line` of the whole file gets no end back, so that it shows if the file is cut short.
    """
    encoding = "utf-8" if reading.encoding == "auto" else reading.encoding
    ended = ((number, line if number == last_line else line + b"\n") for number, line in enumerate(lines, first_line))
    rows = jsonl.parse_lines(ended, encoding)
    return _blocks(_sourced(source, rows, holds_many(source, reading)), reading)


def refusal(source: str, size: int, reading: Reading) -> Documents:
    """A block that rejects a file which is too big for Spark to fetch."""
    reason = Refused("too big", "Spark reads whole files of up to 2 GB; split it")
    return next(_blocks(_sourced(source, [(None, reason)], holds_many(source, reading), size), reading))


def part_rows(part: Part, reading: Reading, shard: Shard = _WHOLE) -> Iterator[SourcedRow]:
    try:
        with part.open() as file:
            yield from _file_rows(file, part.size, reading, shard)
    except Refused as reason:
        yield from _sourced(part.source, shard.failure(reason))
    except OSError as error:
        if part.size:
            fix = "check that every node can read it, and run again"
            kind = InputUnavailable if is_temporary(error) else InputError
            raise kind(f"cannot read '{part.path}': {error.strerror}; {fix}") from None
        # The driver found nothing there either, as with a broken link, so another attempt would not help.
        missing = Refused("unreadable file", str(error.strerror), cause=Cause.DAMAGED, uncounted=True)
        yield from _sourced(part.source, shard.failure(missing))


def _blocks(rows: Iterable[SourcedRow], reading: Reading) -> Iterator[Documents]:
    check_encoding(reading.encoding)
    return Validator(reading).blocks(rows)


def _file_rows(file: File, size: int, reading: Reading, shard: Shard, depth: int = 0) -> Iterator[SourcedRow]:
    name, many = format_of(file.source, reading), holds_many(file.source, reading)
    try:
        if name is None:
            raise unsupported(file.source)
        if name == "zip":
            yield from _members(file, reading, shard, depth)
        else:
            for source, runs in parse(name, file, reading if name == "parquet" else _beside_folders(file, reading)):
                # A workbook's other sheets often hold no documents, and have no size of their own.
                yield from _sourced(source, shard.rows(runs), many, size if source == file.source else 0)
    except Exception as error:
        yield from _sourced(file.source, shard.failure(error), many, size)


def _beside_folders(file: File, reading: Reading) -> Reading:
    """A table need not have the columns that its folder names give, though it wins if it has. Parquet sees to that."""
    rest = without_columns(reading, folders) if (folders := partition_values(file.source)) else reading
    return reading if rest == reading else EveryColumn(**asdict(rest))


def _members(file: File, reading: Reading, shard: Shard, depth: int) -> Iterator[SourcedRow]:
    if depth == limits.ARCHIVE_DEPTH:
        raise Refused("nested too deeply", f"over {limits.ARCHIVE_DEPTH} archives in one another; unpack them")
    opened = archive.open_zip(file)
    for number, (path, member) in enumerate(archive.members(opened)):
        source, own = f"{file.source}/{path}", shard.rotated(number)
        try:
            with archive.open_member(opened, member) as stream:
                yield from _file_rows(File(source, stream, file.budget), member.file_size, reading, own, depth + 1)
        except Exception as error:
            yield from _sourced(source, own.failure(error), holds_many(source, reading), member.file_size)


def _sourced(source: str, rows: Iterable[Row], many: bool = False, size: int = 0) -> Iterator[SourcedRow]:
    """In a file of `many` records and `size` bytes, a rejection may stand for several. It then says so."""
    for line, record in rows:
        if many and isinstance(record, Damaged):
            record.rejection = record.rejection._replace(uncounted=True)
        elif many and size and line is None and isinstance(record, Refused):
            record.rejection = record.rejection._replace(lost_bytes=size)
        yield source, line, record


def _reason(error: Exception) -> Refused:
    if isinstance(error, InputError | ImportError) or is_system_fault(error):  # no fault of the file's
        raise error
    if isinstance(error, Refused):
        return error
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Damaged("unreadable file", brief(cause, 120))
