"""What the user gave as documents: its kind, and for local files a first look at whether they can be read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from segspark.errors import InputError, MissingColumn
from segspark.files.folders import absolute, is_remote
from segspark.read.encodings import check_encoding
from segspark.read.formats import FORMATS, format_of, holds_many, require_libraries, unsupported
from segspark.read.metadata import Metadata
from segspark.read.objects import size_of_objects
from segspark.read.reader import part_rows
from segspark.read.records import Article, Refused
from segspark.read.splits import SPLIT_BYTES, Part, Plan, list_inputs, make_splits
from segspark.read.validator import NoColumn, document_schema, partition_values, require_columns, without_columns
from segspark.settings.reading import Reading

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_TABLE = "table:"
_PEEK_FILES = 5
_SPARSE_ROWS = 5000  # before a column counts as missing: JSON may leave out its nulls


class Paths(tuple[str, ...]):
    """Inputs by name. A plain list of strings is a list of documents."""


@dataclass(frozen=True)
class Source:
    given: Any
    reading: Reading
    metadata: Metadata | None = None

    @cached_property
    def own(self) -> "Source":
        """What an engine reads: the input without the columns that the metadata gives."""
        return self if self.metadata is None else Source(self.given, without_columns(self.reading, self.metadata.names))

    @cached_property
    def paths(self) -> Paths:
        given = self.given
        if isinstance(given, str | os.PathLike):
            given = Paths([os.fspath(given)])
        elif isinstance(given, list | tuple) and given and all(isinstance(each, os.PathLike) for each in given):
            given = Paths(map(os.fspath, given))
        if isinstance(given, Paths) and any("\n" in path or len(path) > 4096 for path in given):
            raise InputError("a string is taken as a path; put the texts of documents in a list")
        return given if isinstance(given, Paths) else Paths()

    @property
    def names(self) -> list[str]:
        """The paths, or the name in a pandas frame's `attrs`, or the kind of thing given."""
        named = self.given.attrs if hasattr(type(self.given), "attrs") else {}
        return list(self.paths) or [str(named.get("name", type(self.given).__name__))]

    @property
    def frame(self) -> "DataFrame | None":
        """The Spark frame, if one was given."""
        is_frame = type(self.given).__module__.startswith("pyspark.sql") and hasattr(self.given, "mapInArrow")
        return self.given if is_frame else None

    @property
    def tables(self) -> list[str]:
        """The names of catalog tables."""
        return [path.removeprefix(_TABLE) for path in self.paths if path.startswith(_TABLE)]

    @property
    def files(self) -> list[str]:
        """The paths of files, folders and globs."""
        return [path for path in self.paths if not path.startswith(_TABLE)]

    @property
    def in_memory(self) -> bool:
        return not self.paths and self.frame is None

    @property
    def needs_spark(self) -> bool:
        return self.frame is not None or bool(self.tables) or any(map(is_remote, self.files))

    @cached_property
    def plan(self) -> Plan:
        """For paths that are all local. Making it checks them."""
        return plan(self.paths, self.reading)

    @property
    def size(self) -> int:
        """About how many bytes there are, in local files or in memory."""
        return self.own.plan.size if self.paths else size_of_objects(self.given, self.own.reading)


def plan(inputs: Sequence[str], reading: Reading, split_bytes: int = SPLIT_BYTES) -> Plan:
    """Splits for local files, folders and globs, or an InputError for what would spoil the whole run."""
    if not inputs:
        raise InputError("no input; give at least one file, folder or glob")
    check_encoding(reading.encoding)
    document_schema(reading)
    metadata = reading.metadata and absolute(reading.metadata).replace(os.sep, "/")  # which may lie among the documents
    groups = [[entry for entry in group if entry.path != metadata] for group in list_inputs(inputs)]
    entries = list(chain.from_iterable(groups))
    formats = {format_of(entry.source, reading) for entry in entries}
    if formats == {None}:
        raise unsupported(entries[0].source).error(entries[0].source)
    for name in sorted(formats & FORMATS.keys(), key=str):
        require_libraries(str(name))
    tables = [_check_tables(group, reading) for group in groups]
    rest = without_columns(reading, {name: None for entry in entries for name in partition_values(entry.source)})
    id_col = None if reading.metadata else reading.id_col  # it may name the metadata's column
    if not any(tables) and (named := id_col or rest.time_col or next(iter(rest.keep), None)):
        raise MissingColumn(
            f"there is no column '{named}', because each of these files or messages is one document; "
            "give it in a table of --metadata, or leave out --id-col, --time-col and --keep",
            named,
        )
    return Plan(make_splits(entries, reading, split_bytes))


def _check_tables(entries: list[Part], reading: Reading) -> bool:
    """Whether an input may have a usable table. A stray table beside usable files is left to be rejected."""
    tables, articles = [], False
    for entry in entries:
        if holds_many(entry.source, reading):
            tables.append(entry)
        elif format_of(entry.source, reading):
            articles = True
    errors, usable = [], False
    for entry in tables[:_PEEK_FILES]:
        try:
            found = _check_table(entry, reading)
            usable, articles = usable or found, articles or not found
        except Refused as reason:
            errors.append(reason.error(entry.source))
    if errors and not usable and not articles:
        raise errors[0]
    return usable or len(tables) > _PEEK_FILES or not articles


def _check_table(entry: Part, reading: Reading) -> bool:
    """False for an archive that starts with documents. Refused if the first rows do not show the columns."""
    names: dict[str, None] = {}
    missing: Refused | None = None
    for source, _, record in islice(part_rows(entry, reading), _SPARSE_ROWS):
        if isinstance(record, Article):
            return False
        if isinstance(record, NoColumn):
            missing = missing or record
        elif isinstance(record, Mapping) and not names.keys() >= record.keys():
            names |= dict.fromkeys([*record, *partition_values(source)])
            try:
                return bool(require_columns(names, reading))
            except Refused as reason:
                missing = reason
    if missing:
        raise missing
    return True
