"""What the parsers hand to the validator, and its cells as the strings that are stored."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from segspark.blocks.rejections import Cause, Finding, Rejection
from segspark.errors import InputError
from segspark.files.cells import plain


class Refused(Exception):
    """A record, a part of one, or the rest of a file cannot be read. It takes the fields of its `rejection`."""

    def __init__(self, kind: str, detail: str = "", **fields: Any) -> None:
        self.rejection = Rejection(kind, detail, **fields)

    def __str__(self) -> str:
        return str(self.rejection)

    def error(self, source: str, line: int | None = None) -> InputError:
        return Finding(source, line or 0, self.rejection).error()


class Damaged(Refused):
    """Bytes are missing or garbled, so that nobody can tell what they held."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(kind, detail, cause=Cause.DAMAGED)


# The values of each heading, cue or listing, in the order of their fields in MARKS.
Marks = Sequence[tuple[Any, ...]]


class Article(NamedTuple):
    """A file or a message that is one document, and so has no columns. `losses` say what of it was not read."""

    text: str
    title: str | None = None
    headings: Marks | None = None
    cues: Marks | None = None
    listings: Marks | None = None
    time: datetime.datetime | str | None = None
    losses: Sequence[Rejection] = ()


# A line or row number, and what was found there.
Row = tuple[int | None, Mapping[str, Any] | Article | Refused]
# Rows that one reader takes, of the several that may share a file. As a generator, they cost the others nothing.
Run = Iterable[Row]
# What a table's parser gives: the name and runs of the file, or of each of its sheets.
Sheets = Iterator[tuple[str, Iterable[Run]]]
# A row with the name of its file, member of an archive, or sheet.
SourcedRow = tuple[str, int | None, Mapping[str, Any] | Article | Refused]


def brief(value: object, limit: int = 60) -> str:
    """A value or an error, on one short line."""
    text = " ".join(str(value)[: limit * 4].split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


class JsonFloat(float):
    """A number from JSON that remembers how it was written: the id 1.10 is not 1.1."""

    __slots__ = ("spelling",)

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def as_text(value: Any) -> str | None:
    """Lists and objects become JSON; null and NaN become None."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, JsonFloat):
        return value.spelling
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=plain)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        # Whole numbers turn into floats in spreadsheets, and in pandas beside a missing value.
        return None if value != value else str(int(value)) if value.is_integer() else str(value)
    return as_text(plain(value))
