"""CSV and TSV. The separator is the one under which a header with the text column appears."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from segspark.read import limits
from segspark.read.encodings import as_utf8, decode_lines, wrong_encoding
from segspark.read.formats import grid
from segspark.read.records import Refused, Run
from segspark.read.streams import File, lines, peek
from segspark.settings.reading import Reading

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_UNDECODED = re.compile("[\udc80-\udcff]")

Dialect = dict[str, Any]


def rows(file: File, reading: Reading) -> Iterator[Run]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    head, pieces = peek(as_utf8(file.pieces(), reading.encoding))
    dialect = _dialect([line.decode(errors="replace") for line in head.splitlines(keepends=True)], reading)
    return zip(grid.records(_cells(decode_lines(lines(pieces), reading.encoding), dialect), reading))


def _dialect(head: list[str], reading: Reading) -> Dialect:
    separator, header = _separator(head, reading)
    plain = {"delimiter": separator, "skipinitialspace": f"{separator} " in header, "strict": True}
    if '\\"' not in "".join(head):
        return plain
    # Spark and MySQL put a backslash before a quote, where the standard doubles the quote.
    return min(plain, plain | {"escapechar": "\\"}, key=lambda dialect: _errors(head, dialect))


def _separator(head: list[str], reading: Reading) -> tuple[str, str]:
    """The separator and the header's line, or else the likeliest separator, for the error to list the columns."""
    top = list(islice((line for line in head if line.strip()), grid.HEADER_ROWS + 1))
    for line in top:
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if grid.is_header(cells, reading):
                    return separator if len(cells) > 1 else _NO_SEPARATOR, line
    first = next((line for line in top if set(line) & set(_SEPARATORS) and not line.startswith("sep=")), "")
    return max(_SEPARATORS, key=first.count), first


def _errors(head: list[str], dialect: Dialect) -> int:
    """Misplaced quotes. The head may well end inside a cell, so that does not count."""
    reader, errors = csv.reader(head, **dialect), 0
    for _ in head:
        try:
            next(reader, None)
        except csv.Error as error:
            errors += "end of data" not in str(error)
    return errors


def _cells(text: Iterable[str], dialect: Dialect) -> Iterator[grid.Line]:
    """Each row with the line on which it starts."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in text:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), **dialect)
    width = 0
    while True:
        number = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
            width = len(cells) or width
            yield number, _checked(cells, taken)
        except StopIteration:
            return
        except csv.Error as error:
            yield from _salvage(taken, number, width, dialect["delimiter"], error)


def _salvage(taken: list[str], first: int, width: int, separator: str, error: csv.Error) -> Iterator[grid.Line]:
    """Lines whose quotes make no sense. Many programs quote nothing, and then each line is a row as it stands."""
    split = [line.rstrip("\r\n").split(separator) for line in taken]
    if "field limit" in str(error):
        yield first, limits.too_large("a cell", limits.DOCUMENT_BYTES)
    elif all(len(cells) == width or cells == [""] for cells in split):
        for number, cells in enumerate(split, first):
            yield number, _checked(cells, cells)
    else:
        extent = f" (the row runs to line {first + len(taken) - 1})" if len(taken) > 1 else ""
        yield first, Refused(f"invalid CSV: a quote is unclosed or misplaced{extent}; double the quotes inside a cell")


def _checked(cells: list[str], taken: list[str]) -> list[str] | Refused:
    if any(not line.isascii() and _UNDECODED.search(line) for line in taken):
        return wrong_encoding()
    return cells
