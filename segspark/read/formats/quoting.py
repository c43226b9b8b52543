"""From the lines of a CSV file to rows of cells, however its program quoted them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from segspark.read import limits
from segspark.read.encodings import wrong_encoding
from segspark.read.records import Damaged, Refused

_QUOTE_OR_ESCAPE = re.compile(rb'\\["\\]|"')

# A row, with the line on which it starts.
Cells = tuple[int, Sequence[Any] | Refused]


def csv_cells(head: bytes, lines: Iterator[bytes], separator: str, padded: bool) -> Iterator[Cells]:
    """`head` is the start of the lines. In a `padded` file, blanks follow the separators."""
    # Above the limit for a text, so that one which is too long costs only its row.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.DOCUMENT_BYTES))
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=padded, strict=True)
    top = head.splitlines(keepends=True)
    if b'\\"' in head and _errors(list(_unescaped(top)), reader) < _errors(top, reader):
        lines = _unescaped(lines)
    return _rows(lines, reader, separator)


def _unescaped(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Spark and MySQL put a backslash before a quote or a backslash in a quoted cell. Any other backslash is text."""
    quoted = False

    def standard(found: re.Match[bytes]) -> bytes:
        nonlocal quoted
        quoted ^= found[0] == b'"'
        if found[0] == b'\\"':
            return b'""' if quoted else b'"'
        return found[0][:1] if quoted else found[0]

    return (_QUOTE_OR_ESCAPE.sub(standard, line) for line in lines)


def _errors(head: list[bytes], reader: Callable[..., Any]) -> int:
    """Misplaced quotes. The head may well end inside a cell, so that does not count."""
    rows, errors = reader(line.decode(errors="replace") for line in head), 0
    for _ in head:
        try:
            next(rows, None)
        except csv.Error as error:
            errors += "end of data" not in str(error)
    return errors


def _rows(lines: Iterator[bytes], reader: Callable[..., Any], separator: str) -> Iterator[Cells]:
    taken, undecoded = bytearray(), False

    def remembered(line: bytes) -> str:
        nonlocal undecoded
        taken.extend(line)
        try:
            return line.decode()
        except UnicodeDecodeError:
            undecoded = True
            return line.decode(errors="replace")

    rows, width = reader(map(remembered, lines)), 0
    while True:
        number, undecoded = rows.line_num + 1, False
        taken.clear()
        try:
            cells = next(rows)
            width = len(cells) or width
            yield number, wrong_encoding() if undecoded else cells
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                cause = "a quote is never closed, or a cell is far too large"
                yield number, Damaged("invalid CSV", f"{cause}; the rest of the file was not read")
                return
            yield from _unquoted_rows(bytes(taken).splitlines(), number, width, separator.encode(), error)


def _unquoted_rows(taken: list[bytes], first: int, width: int, separator: bytes, error: csv.Error) -> Iterator[Cells]:
    """Lines whose quotes make no sense. Many programs quote nothing, and then each line is a row as it stands."""
    if any(line and line.count(separator) + 1 != width for line in taken):
        extent = f" (the row runs to line {first + len(taken) - 1})" if len(taken) > 1 else ""
        # A file that ends inside a quote is cut short, or has lost all its rows since that quote.
        kind = Damaged if "end of data" in str(error) else Refused
        yield first, kind("invalid CSV", f"a quote is unclosed or misplaced{extent}; double the quotes inside a cell")
        return
    for number, line in enumerate(taken, first):
        try:
            yield number, [cell.decode() for cell in line.split(separator)]
        except UnicodeDecodeError:
            yield number, wrong_encoding()
