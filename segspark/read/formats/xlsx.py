"""Excel workbooks. Every sheet is a table."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from segspark.read.formats import archive, grid
from segspark.read.records import Run
from segspark.read.streams import File
from segspark.settings.reading import Reading


def sheets(file: File, reading: Reading) -> Iterator[tuple[str, Iterator[Run]]]:
    """The first sheet with the text column goes by the file's name, and the others by `book.xlsx/sheet`."""
    stream = archive.open_zip(file, "xlsx").fp
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that do not matter here
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    main = next((sheet for sheet in book.worksheets if _has_header(sheet, reading)), book.worksheets[0])
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not main):
        source = file.source if sheet is main else f"{file.source}/{sheet.title}"
        yield source, zip(grid.records(_lines(sheet), reading))


def _has_header(sheet: Any, reading: Reading) -> bool:
    return any(grid.is_header(cells, reading) for _, cells in islice(_lines(sheet), grid.HEADER_ROWS + 1))


def _lines(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # many programs state a wrong extent, which would cut the rows short
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cell is not None for cell in cells):
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
