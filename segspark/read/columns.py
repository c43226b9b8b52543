"""Which of a table's columns hold the text, the id, the title, the time and what the user keeps."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from segspark.blocks.documents import DOCUMENTS
from segspark.errors import InputError
from segspark.read.records import Refused, brief
from segspark.settings.reading import Reading

_GAPS = re.compile(r"[\s_\-\ufeff\u200b]+")


class Columns(NamedTuple):
    """The table's own spelling of each column, or None where it has none."""

    text: str | None
    id: str | None
    title: str | None
    time: str | None
    keep: tuple[str | None, ...]

    def needed(self) -> list[str]:
        return list(dict.fromkeys(name for name in (*self[:4], *self.keep) if name is not None))


class MissingColumn(Refused):
    def __init__(self, name: str, flag: str, names: list[str]) -> None:
        shown = ", ".join(brief(other, 30) for other in names[:20]) + (", …" if len(names) > 20 else "")
        there = f"the columns are {shown}" if names else "there are no columns"
        super().__init__(f"missing column: no '{name}' ({there}); name the right one with {flag}")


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
    )


def require_columns(names: Iterable[str], reading: Reading) -> Columns:
    """The columns of a table, which must have the text and all that the user named, each once."""
    names = list(names)
    found = find_columns(names, reading)
    wanted = (text_name(reading), reading.id_col, reading.title_col, reading.time_col, *reading.keep)
    flags = ("--text-col", "--id-col", "--title-col", "--time-col", *["--keep"] * len(reading.keep))
    for name, flag, column in zip(wanted, flags, (*found[:4], *found.keep), strict=True):
        if name and column is None:
            raise MissingColumn(name, flag, names)
        if column is not None and names.count(column) > 1:
            raise Refused(f"repeated column: there are {names.count(column)} named '{column}'; rename all but one")
    return found


def check_columns(names: Iterable[str], reading: Reading, source: str) -> list[str]:
    """The columns that must be read from a table with these names."""
    document_schema(reading)
    try:
        return require_columns(names, reading).needed()
    except Refused as reason:
        raise InputError(f"{source}: {reason}") from None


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
