"""The driver's look at local input: what is there, whether it can be read, and how to share it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from segspark.errors import InputError
from segspark.io.read.columns import MissingColumn, document_schema, require_columns
from segspark.io.read.dates import AmbiguousDate, microseconds
from segspark.io.read.encodings import check_encoding
from segspark.io.read.files import Share
from segspark.io.read.formats import FORMATS, format_of, require_libraries, unsupported
from segspark.io.read.listing import Entry, list_inputs
from segspark.io.read.reader import part_rows
from segspark.io.read.records import Article, Refused, Row
from segspark.io.read.splits import SPLIT_BYTES, Part, Split, make_splits
from segspark.io.read.validator import located
from segspark.settings.reading import Reading

_PEEK_FILES = 5
_PEEK_ROWS = 100


@dataclass(frozen=True)
class Plan:
    splits: list[Split]

    @property
    def size(self) -> int:
        """Estimated uncompressed bytes."""
        return sum(split.size for split in self.splits)


def plan(inputs: Sequence[str], reading: Reading, split_bytes: int = SPLIT_BYTES) -> Plan:
    """Splits for local files, folders and globs, or an InputError for what would spoil the whole run."""
    if not inputs:
        raise InputError("no input; give at least one file, folder or glob")
    check_encoding(reading.encoding)
    document_schema(reading)
    groups = list_inputs(inputs)
    entries = list(chain.from_iterable(groups))
    formats = {format_of(entry.source, reading) for entry in entries}
    if formats == {None}:
        raise located(entries[0].source, None, unsupported(entries[0].source))
    for name in sorted(formats & FORMATS.keys(), key=str):
        require_libraries(str(name))
    tables = [_check_tables(group, reading) for group in groups]
    if not any(tables) and (named := reading.id_col or reading.time_col or next(iter(reading.keep), None)):
        raise InputError(
            f"there is no column '{named}', because each of these files is one document; "
            "leave out --id-col, --time-col and --keep, or give a table"
        )
    return Plan(make_splits(entries, reading, split_bytes))


def _check_tables(entries: list[Entry], reading: Reading) -> bool:
    """Whether an input may have a usable table. A stray table beside usable files is left to be rejected."""
    tables, articles = [], False
    for entry in entries:
        name = format_of(entry.source, reading)
        if name == "zip" or (name and FORMATS[name].table):
            tables.append(entry)
        elif name:
            articles = True
    errors, usable = [], False
    for entry in tables[:_PEEK_FILES]:
        found = ((source, row) for source, rows in part_rows(Part(*entry), reading, Share()) for row in rows)
        head = list(islice(found, _PEEK_ROWS))
        articles = articles or any(isinstance(record, Article) for _, (_, record) in head)
        try:
            usable = _check_head(head, reading) or usable
        except Refused as reason:
            errors.append(located(head[0][0], None, reason))
    if errors and not usable and not articles:
        raise errors[0]
    return usable or len(tables) > _PEEK_FILES or not articles


def _check_head(head: list[tuple[str, Row]], reading: Reading) -> bool:
    """Whether the first rows of a file show the columns. Records of JSON need not each have them all."""
    records = [(source, line, record) for source, (line, record) in head if isinstance(record, Mapping)]
    if not records:
        for _, (_, record) in head:
            if isinstance(record, MissingColumn):
                raise record
        return False
    time = require_columns(dict.fromkeys(name for _, _, record in records for name in record), reading).time
    for source, line, record in records if time else ():
        try:
            microseconds(record.get(str(time)), reading.date_order)
        except AmbiguousDate as reason:
            raise located(source, line, reason) from None
        except Refused:
            continue
    return True
