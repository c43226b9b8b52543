"""Tables as the sheets of an Excel workbook. What does not fit Excel's limits is noted on a sheet of its own."""

import datetime
import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

import pyarrow as pa

from segspark.errors import SettingsError

MOST_ROWS = 1_048_576
# In UTF-16 units.
MOST_CHARACTERS = 32_767

_CUT = " … [cut: see the sheet 'notes']"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel reads this as the character with that code.
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_FIRST_YEAR = 1900
_WIDTHS = {"text": 110, "example": 110, "terms": 60, "topics": 60, "reason": 60, "title": 40, "label": 34, "note": 140}
_WIDTHS |= {"doc_id": 22, "time": 19, "source": 30, "section": 30}


def require_openpyxl() -> None:
    if importlib.util.find_spec("openpyxl") is None:
        raise SettingsError("writing xlsx files needs openpyxl; run: pip install 'segspark[office]'")


def write_workbook(sheets: Mapping[str, tuple[Iterable[pa.Table], pa.Schema]], file: BinaryIO) -> list[str]:
    """The rows stream through. Gives the notes."""
    from openpyxl import Workbook

    book, notes = Workbook(write_only=True), list[str]()
    for name, (tables, schema) in sheets.items():
        rows = (row for table in tables for row in zip(*table.select(schema.names).to_pydict().values(), strict=True))
        notes += _write_sheet(book, name, schema.names, rows)
    if notes:
        list(_write_sheet(book, "notes", ["note"], ([note] for note in notes)))
    book.save(file)
    return notes


def _write_sheet(book: Any, name: str, header: list[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    sheet, cut, count = book.create_sheet(name), Counter[str](), 1
    wrapped = Alignment(wrap_text=True, vertical="top")

    def cell(value: Any, column: str, **style: Any) -> Any:
        if isinstance(value := _plain(value), str):
            if (text := _fitted(value)) != value:
                cut[column] += 1
            value = WriteOnlyCell(sheet, text)
            value.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
            for key, setting in style.items():
                setattr(value, key, setting)
        return value

    sheet.freeze_panes = "A2"
    for number, column in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(column, 12)
    sheet.append([cell(column, column, font=Font(bold=True)) for column in header])
    styles = [{"alignment": wrapped} if _WIDTHS.get(column, 0) > 100 else {} for column in header]
    for row in rows:
        if count == MOST_ROWS:
            yield (
                f"the sheet '{name}' stops at Excel's limit of {MOST_ROWS:,} rows, and the rest are left out; "
                "for all of them, write csv or jsonl"
            )
            break
        sheet.append([cell(*each[:2], **each[2]) for each in zip(row, header, styles, strict=True)])
        count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{count}"
    for column, cells in cut.items():
        yield (
            f"in the sheet '{name}', cells of '{column}' that are cut at Excel's limit of {MOST_CHARACTERS:,} "
            f"characters: {cells:,}; for their whole text, write csv or jsonl"
        )


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if isinstance(value, datetime.datetime) and value.year < _FIRST_YEAR:  # Excel has no earlier dates
        value = value.isoformat(" ").removesuffix(" 00:00:00")
    return _ESCAPE.sub("_x005F_", _NOT_XML.sub("\ufffd", value)) if isinstance(value, str) else value


def _fitted(text: str) -> str:
    if len(text) <= MOST_CHARACTERS // 2 or len(units := text.encode("utf-16-le")) <= 2 * MOST_CHARACTERS:
        return text
    return units[: 2 * (MOST_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
