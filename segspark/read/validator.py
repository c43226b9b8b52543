"""The one check that every record passes, whatever its format and route."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from segspark.errors import InputError
from segspark.read import limits
from segspark.read.columns import Columns, MissingColumn, find_columns, text_name
from segspark.read.dates import microseconds
from segspark.read.encodings import wrong_encoding
from segspark.read.records import Article, Refused, Row
from segspark.read.values import as_text, utf8
from segspark.settings.reading import Reading


class Valid(NamedTuple):
    doc_id: str
    text: bytes
    title: str | None
    time: int | None
    source: str
    line: int | None
    kept: tuple[str | None, ...]


class Rejected(NamedTuple):
    source: str
    line: int | None
    doc_id: str | None
    reason: str


class Validator:
    """With `positions`, rows without an id column are numbered from "0", not named after their source."""

    def __init__(self, reading: Reading, positions: bool = False) -> None:
        self._reading = reading
        self._positions = positions
        self._names: tuple[str, ...] = ()
        self._columns = find_columns((), reading)

    def check(self, source: str, rows: Iterable[Row]) -> Iterator[Valid | Rejected]:
        for line, record in rows:
            doc_id = None
            try:
                if isinstance(record, Refused):
                    raise record
                if isinstance(record, Article):
                    doc_id, kept = source, (None,) * len(self._reading.keep)
                    yield Valid(doc_id, _text(record.text), _title(record.title), None, source, line, kept)
                else:
                    columns = self._columns_of(record)
                    doc_id = _cell(record, columns.id)
                    yield self._row(record, columns, doc_id, source, line)
            except Refused as reason:
                if self._reading.strict:
                    raise located(source, line, reason) from None
                yield Rejected(source, line, doc_id, str(reason))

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
            raise MissingColumn(text_name(reading), "--text-col", list(record))
        text, title = _text(record[columns.text]), _title(_cell(record, columns.title))
        time = None if columns.time is None else microseconds(record[columns.time], reading.date_order)
        if doc_id is None:
            if reading.id_col:
                raise Refused(f"missing id: '{reading.id_col}' is empty")
            if line is None:
                doc_id = hashlib.blake2b(utf8(f"{title}\0{time}\0") + text, digest_size=16).hexdigest()
            else:
                doc_id = str(line - 1) if self._positions and columns.id is None else f"{source}:{line}"
        kept = tuple([_cell(record, name) for name in columns.keep]) if columns.keep else ()
        return Valid(doc_id, text, title, time, source, line, kept)


def located(source: str, line: int | None, reason: Refused) -> InputError:
    return InputError(f"{source}: {reason}" if line is None else f"{source}, line {line}: {reason}")


def _cell(record: Mapping[str, Any], name: str | None) -> str | None:
    """None for a column that is absent or a cell that is blank."""
    if name is None:
        return None
    try:
        text = as_text(record[name])
    except (TypeError, ValueError, RecursionError):
        raise Refused(f"invalid value: '{name}' cannot be written as text") from None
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
            raise Refused("empty text")
        kind = "number" if isinstance(value, float) or type(value) is int else type(value).__name__
        raise Refused(f"text is not a string: it is a {kind}")
    if not value or value.isspace():
        raise Refused("empty text")
    text = utf8(value)
    if len(text) > limits.DOCUMENT_BYTES:
        raise limits.too_large("the text", limits.DOCUMENT_BYTES)
    return text
