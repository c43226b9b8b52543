"""What CSV files and worksheets share: a header somewhere near the top, and rows of cells under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from segspark.read.records import Refused, Row, as_text
from segspark.read.validator import MissingColumn, fold, require_columns, text_name
from segspark.settings.reading import Reading

HEADER_ROWS = 50
_INVISIBLE = "\ufeff\u200b"

Line = tuple[int, Sequence[Any] | Refused]


def records(lines: Iterable[Line], reading: Reading) -> Iterator[Row]:
    """Titles above the header, empty rows and repeats of the header are no records."""
    filled = (line for line in lines if isinstance(line[1], Refused) or not all(map(_blank, line[1])))
    top = list(islice(filled, 1))
    if not top:
        return
    names = _header(top[0], filled, reading)
    columns = require_columns(names, reading)
    places = {name: names.index(name) for name in columns.needed()}
    for number, cells in filled:
        if isinstance(cells, Refused):
            yield number, cells
        elif not all(map(_blank, cells[len(names) :])):
            yield number, Refused(f"too many cells: {len(cells)} under a header of {len(names)}; quote the text")
        else:
            record = {name: cells[place] if place < len(cells) else None for name, place in places.items()}
            if all(isinstance(cell, str) and _trim(cell) == name for name, cell in record.items()):
                continue
            yield number, {name: _cell(cell, name == columns.text) for name, cell in record.items()}


def is_header(cells: Sequence[Any], reading: Reading) -> bool:
    wanted = fold(text_name(reading))
    return any(isinstance(cell, str) and len(cell) < len(wanted) + 200 and fold(cell) == wanted for cell in cells)


def _header(first: Line, rest: Iterator[Line], reading: Reading) -> list[str]:
    widest: list[str] = []
    for _, cells in (line for lines in ([first], islice(rest, HEADER_ROWS)) for line in lines):
        if not isinstance(cells, Refused):
            names = [_trim(as_text(cell) or "") for cell in cells]
            if is_header(cells, reading):
                return names
            if len(widest) < 2:
                widest = max(widest, list(filter(None, names)), key=len)
    raise MissingColumn(text_name(reading), "--text-col", widest)


def _cell(cell: Any, is_text: bool) -> Any:
    """Text stays as it is, since offsets point into it."""
    if is_text:
        return as_text(cell)
    return _trim(cell) if isinstance(cell, str) else cell


def _trim(cell: str) -> str:
    return cell.strip().strip(_INVISIBLE).strip()


def _blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))
