"""The one way from records to documents, whatever their format and route: find the columns, and check."""

import hashlib
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from segspark.blocks.documents import BLOCK_BYTES, DOCUMENTS, MARKS, Documents, table_of, utf8
from segspark.blocks.rejections import Cause, Finding, Rejection
from segspark.errors import InputError
from segspark.read import limits
from segspark.read.dates import AmbiguousDate, microseconds
from segspark.read.encodings import wrong_encoding
from segspark.read.marks import stored_marks
from segspark.read.records import Article, Marks, Refused, SourcedRow, as_text, brief
from segspark.settings.reading import Reading

_BLOCK_RECORDS = 20_000
_GAPS = re.compile(r"[\s_\-\ufeff\u200b]+")


class EveryColumn(Reading):
    """Has a parser hand on all of a table's columns, and not only those that are named."""


class Columns(NamedTuple):
    """The table's own spelling of each column, or None where it has none."""

    text: str | None
    id: str | None
    title: str | None
    time: str | None
    keep: tuple[str | None, ...]
    marks: tuple[str, ...]
    others: tuple[str, ...]

    def needed(self, foreign: Container[str] = ()) -> list[str]:
        marks = (name for name in self.marks if name not in foreign)
        return list(dict.fromkeys(name for name in (*self[:4], *self.keep, *marks, *self.others) if name is not None))


class NoColumn(Refused):
    def __init__(self, name: str, flag: str, names: list[str]) -> None:
        shown = ", ".join(brief(other, 30) for other in names[:20]) + (", …" if len(names) > 20 else "")
        there = f"the columns are {shown}" if names else "there are no columns"
        super().__init__("missing column", f"no '{name}' ({there}); name the right one with {flag}", column=name)


def fold(name: str) -> str:
    """A column's name without its case, padding and word separators."""
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", name).casefold()).strip()


def text_name(reading: Reading) -> str:
    return reading.text_col or "text"


def find_columns(names: Iterable[str], reading: Reading) -> Columns:
    names = list(names)
    folded = {fold(name): name for name in reversed(names)}

    def find(name: str | None) -> str | None:
        return name if name is None or name in names else folded.get(fold(name))

    return Columns(
        find(text_name(reading)),
        find(reading.id_col or "id"),
        find(reading.title_col or "title"),
        find(reading.time_col),
        tuple(map(find, reading.keep)),
        tuple(name for name in MARKS if names.count(name) == 1),
        tuple(filter(None, names)) if isinstance(reading, EveryColumn) else (),
    )


def without_columns(reading: Reading, names: Iterable[str]) -> Reading:
    """What is left to ask of a table, if these columns come from elsewhere."""
    found = find_columns(names, reading)
    return replace(
        reading,
        title_col=None if found.title else reading.title_col,
        time_col=None if found.time else reading.time_col,
        keep=tuple(name for name, column in zip(reading.keep, found.keep, strict=True) if column is None),
    )


def partition_values(source: str) -> dict[str, str | None]:
    """The columns in a file's folder names, such as year=2024, as Spark and Hive write them."""
    pairs = (folder.split("=", 1) for folder in source.split("/")[:-1] if "=" in folder)
    return {unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}


def require_columns(names: Iterable[str], reading: Reading) -> Columns:
    """The columns of a table, which must have the text and all that the user named, each once."""
    names = list(names)
    found = find_columns(names, reading)
    wanted = (text_name(reading), reading.id_col, reading.title_col, reading.time_col, *reading.keep)
    flags = ("--text-col", "--id-col", "--title-col", "--time-col", *["--keep"] * len(reading.keep))
    for name, flag, column in zip(wanted, flags, (*found[:4], *found.keep), strict=True):
        if name and column is None:
            raise NoColumn(name, flag, names)
        if column is not None and names.count(column) > 1:
            raise Refused("repeated column", f"there are {names.count(column)} named '{column}'; rename all but one")
    return found


def check_columns(names: Iterable[str], reading: Reading, source: str, foreign: Container[str] = ()) -> list[str]:
    """The columns that must be read from a table with these names. The `foreign` ones cannot hold marks."""
    document_schema(reading)
    try:
        return require_columns(names, reading).needed(foreign)
    except Refused as reason:
        raise reason.error(source) from None


def document_schema(reading: Reading) -> pa.Schema:
    """DOCUMENTS and the kept columns. Names that differ only in case collide, as they do in Spark."""
    schema = DOCUMENTS
    for name in reading.keep:
        if name.lower() in map(str.lower, schema.names):
            raise InputError(
                f"cannot keep '{name}': the documents table already has a column of that name; "
                "rename it in the input or leave it out of --keep"
            )
        schema = schema.append(pa.field(name, pa.string()))
    return schema


class Valid(NamedTuple):
    """The columns of DOCUMENTS, the kept ones, and the parts of the document that were rejected."""

    doc_id: str
    text: bytes
    title: str | None
    time: int | None
    source: str
    line: int | None
    headings: Marks | None
    cues: Marks | None
    listings: Marks | None
    made_id: bool
    kept: tuple[str | None, ...]
    losses: Sequence[Rejection]

    @property
    def size(self) -> int:
        return len(self.text) + len(self.doc_id) + len(self.title or "") + sum(map(len, filter(None, self.kept)))


class Validator:
    """With `positions`, rows without an id column are numbered from "0", not named after their source."""

    def __init__(self, reading: Reading, positions: bool = False) -> None:
        self._reading = reading
        self._positions = positions
        self._names: tuple[str, ...] = ()
        self._columns = find_columns((), reading)

    def blocks(self, rows: Iterable[SourcedRow]) -> Iterator[Documents]:
        schema = document_schema(self._reading)
        held: list[Valid | Finding] = []
        filled = 0
        for record in map(self._checked, rows):
            size = record.size if isinstance(record, Valid) else 0
            if (filled and filled + size > BLOCK_BYTES) or len(held) == _BLOCK_RECORDS:
                yield _block(held, schema)
                held, filled = [], 0
            held.append(record)
            filled += size
        if held:
            yield _block(held, schema)

    def _checked(self, row: SourcedRow) -> Valid | Finding:
        (source, line, record), doc_id = row, None
        try:
            if isinstance(record, Refused):
                raise record
            if isinstance(record, Article):
                doc_id = source if line is None else f"{source}:{line}"
                return self._article(record, doc_id, source, line)
            record = {**partition_values(source), **record} if "=" in source else record
            columns = self._columns_of(record)
            doc_id = _cell(record, columns.id)
            return self._row(record, columns, doc_id, source, line)
        except Refused as reason:
            if self._reading.strict:
                raise reason.error(source, line) from None
            return Finding(source, line or 0, reason.rejection, doc_id or "")

    def _article(self, article: Article, doc_id: str, source: str, line: int | None) -> Valid:
        """Its only columns are those in the names of its folders."""
        columns = self._columns_of(folders := partition_values(source))
        text, title = _text(article.text), _title(_cell(folders, columns.title) or article.title)
        time, losses = self._time(_cell(folders, columns.time) or article.time, source, line)
        kept = tuple(_cell(folders, name) for name in columns.keep)
        losses = (*losses, *article.losses)
        marks = article.headings, article.cues, article.listings
        return Valid(doc_id, text, title, time, source, line, *marks, True, kept, losses)

    def _time(self, cell: Any, source: str, line: int | None) -> tuple[int | None, tuple[Rejection, ...]]:
        """With the reason, if it is lost."""
        try:
            return microseconds(cell, self._reading.date_order), ()
        except AmbiguousDate as reason:  # a matter of settings, which would cost a third of the rows their times
            raise reason.error(source, line) from None
        except Refused as reason:
            if self._reading.strict:
                raise
            lost = reason.rejection
            return None, (lost._replace(detail=f"{lost.detail}; the document is kept without a time"),)

    def _columns_of(self, record: Mapping[str, Any]) -> Columns:
        names = tuple(record)
        if names != self._names:
            self._names, self._columns = names, find_columns(names, self._reading)
        return self._columns

    def _row(
        self, record: Mapping[str, Any], columns: Columns, doc_id: str | None, source: str, line: int | None
    ) -> Valid:
        reading = self._reading
        if columns.text is None:
            raise NoColumn(text_name(reading), "--text-col", list(record))
        # Ids stand in for the text of a table of labels, and may be numbers.
        text = _text(doc_id if columns.text == columns.id else record[columns.text])
        title = _title(_cell(record, columns.title))
        time, losses = (None, ()) if columns.time is None else self._time(record[columns.time], source, line)
        made_id = doc_id is None
        if doc_id is None:
            if reading.id_col:
                raise Refused("missing id", f"'{reading.id_col}' is empty")
            if line is None:
                doc_id = hashlib.blake2b(utf8(f"{title}\0{time}\0") + text, digest_size=16).hexdigest()
            else:
                doc_id = str(line - 1) if self._positions and columns.id is None else f"{source}:{line}"
        kept = tuple([_cell(record, name) for name in columns.keep]) if columns.keep else ()
        headings = cues = listings = None
        if columns.marks:
            try:
                headings, cues, listings = stored_marks(record, text)
            except Refused as reason:
                losses += (reason.rejection,)
        return Valid(doc_id, text, title, time, source, line, headings, cues, listings, made_id, kept, losses)


def _block(records: list[Valid | Finding], schema: pa.Schema) -> Documents:
    valid = [record for record in records if isinstance(record, Valid)]
    return Documents.of(
        table_of([(*record[: len(DOCUMENTS)], *record.kept) for record in valid], schema),
        [record for record in records if isinstance(record, Finding)],
        [Finding(record.source, record.line or 0, loss) for record in valid for loss in record.losses],
    )


def _cell(record: Mapping[str, Any], name: str | None) -> str | None:
    """None for a column that is absent or a cell that is blank."""
    if name is None:
        return None
    try:
        text = as_text(record[name])
    except (TypeError, ValueError, RecursionError):
        raise Refused("invalid value", f"'{name}' cannot be written as text") from None
    return None if not text or text.isspace() else text


def _title(title: str | None) -> str | None:
    return " ".join((title or "").replace("\0", " ").split()) or None


def _text(value: Any) -> bytes:
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise wrong_encoding("utf-8") from None
    if not isinstance(value, str):
        if value is None or (isinstance(value, float) and value != value):
            raise Refused("empty text", cause=Cause.EMPTY)
        kind = "number" if isinstance(value, float) or type(value) is int else type(value).__name__
        raise Refused("text is not a string", f"it is a {kind}")
    if not value or value.isspace():
        raise Refused("empty text", cause=Cause.EMPTY)
    text = utf8(value)
    if len(text) > limits.DOCUMENT_BYTES:
        raise limits.too_large("the text", limits.DOCUMENT_BYTES)
    return text
