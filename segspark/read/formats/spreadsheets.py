"""CSV files and Excel workbooks: a header somewhere near the top, and rows of cells under it."""

import csv
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from segspark.read import limits
from segspark.read.encodings import as_utf8
from segspark.read.formats import archive
from segspark.read.formats.quoting import Cells, csv_cells
from segspark.read.marks import unguarded
from segspark.read.records import Refused, Row, Sheets, as_text
from segspark.read.streams import File, lines, peek, unzeroed
from segspark.read.validator import NoColumn, fold, require_columns, text_name
from segspark.settings.reading import Reading

_HEADER_ROWS = 50
_INVISIBLE = "\ufeff\u200b"
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"


def read_csv(file: File, reading: Reading) -> Sheets:
    """The separator is the one under which a header with the text column appears."""
    head, pieces = peek(as_utf8(file.pieces(), reading.encoding))
    separator, header = _separator([line.decode(errors="replace") for line in head.splitlines()], reading)
    cells = csv_cells(head, map(unzeroed, lines(pieces)), separator, padded=f"{separator} " in header)
    yield file.source, ([row] for row in _records(cells, reading))


read_tsv = read_csv


def read_xlsx(file: File, reading: Reading) -> Sheets:
    """The first sheet with the text column goes by the file's name, and the others by `book.xlsx/sheet`."""
    import openpyxl

    stream = archive.open_zip(file, "xlsx").fp
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that do not matter here
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    main = next((sheet for sheet in book.worksheets if _has_header(sheet, file.budget, reading)), book.worksheets[0])
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not main):
        source = file.source if sheet is main else f"{file.source}/{sheet.title}"
        yield source, ([row] for row in _records(_sheet_cells(sheet, file.budget), reading, workbook=True))


def _has_header(sheet: Any, budget: limits.Budget, reading: Reading) -> bool:
    return any(_is_header(cells, reading) for _, cells in islice(_sheet_cells(sheet, budget), _HEADER_ROWS + 1))


def _sheet_cells(sheet: Any, budget: limits.Budget) -> Iterator[tuple[int, list[Any]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # many programs state a wrong extent, which would cut the rows short
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cell is not None for cell in cells):
            budget.spend(sum(len(cell) for cell in cells if isinstance(cell, str)))  # a string is stored only once
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def _separator(head: list[str], reading: Reading) -> tuple[str, str]:
    """The separator and the header's line, or else the likeliest separator, for the error to list the columns."""
    top = list(islice((line for line in head if line.strip()), _HEADER_ROWS + 1))
    for line in top:
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if _is_header(cells, reading):
                    return separator if len(cells) > 1 else _NO_SEPARATOR, line
    first = next((line for line in top if set(line) & set(_SEPARATORS) and not line.startswith("sep=")), "")
    return max(_SEPARATORS, key=first.count), first


def _records(rows: Iterable[Cells], reading: Reading, workbook: bool = False) -> Iterator[Row]:
    """Titles above the header, empty rows, repeats of the header and notes beside the table are no records.

    Only in a `workbook` is a cell past the header surely a note, and not the rest of a text with a comma in it.
    """
    filled = (line for line in rows if isinstance(line[1], Refused) or not all(map(_blank, line[1])))
    top = list(islice(filled, 1))
    if not top:
        return
    names = _header(top[0], filled, reading)
    columns = require_columns(names, reading)
    places = {name: names.index(name) for name in columns.needed()}
    named = [place for place, name in enumerate(names) if name]
    for number, cells in filled:
        if isinstance(cells, Refused):
            yield number, cells
        elif not workbook and not all(map(_blank, cells[len(names) :])):
            yield number, Refused("too many cells", f"{len(cells)} under a header of {len(names)}; quote the text")
        elif not all(_blank(cells[place]) for place in named if place < len(cells)):
            record: dict[str, Any] = {
                name: cells[place] if place < len(cells) else None for name, place in places.items()
            }
            if all(isinstance(cell, str) and _trim(cell) == name for name, cell in record.items()):
                continue
            record = {name: _cell(cell, name == columns.text) for name, cell in record.items()}
            if columns.marks and columns.text and record[columns.text]:
                record[columns.text] = unguarded(record, record[columns.text])
            yield number, record


def _is_header(cells: Sequence[Any], reading: Reading) -> bool:
    wanted = fold(text_name(reading))
    return any(isinstance(cell, str) and len(cell) < len(wanted) + 200 and fold(cell) == wanted for cell in cells)


def _header(first: Cells, rest: Iterator[Cells], reading: Reading) -> list[str]:
    widest: list[str] = []
    for _, cells in chain([first], islice(rest, _HEADER_ROWS)):
        if not isinstance(cells, Refused):
            names = [_trim(as_text(cell) or "") for cell in cells]
            if _is_header(cells, reading):
                return names
            if len(widest) < 2:
                widest = max(widest, list(filter(None, names)), key=len)
    raise NoColumn(text_name(reading), "--text-col", widest)


def _cell(cell: Any, is_text: bool) -> Any:
    """Text stays as it is, since offsets point into it."""
    if is_text:
        return as_text(cell)
    return _trim(cell) if isinstance(cell, str) else cell


def _trim(cell: str) -> str:
    return cell.strip().strip(_INVISIBLE).strip()


def _blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))
