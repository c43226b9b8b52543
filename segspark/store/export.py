"""Tables as CSV and JSON Lines, for people who work in spreadsheets and with text tools."""

import codecs
import csv
import datetime
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from segspark.files.cells import plain, starts_like_formula

_BATCH_ROWS = 1024


def write_jsonl(batches: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    for row in _rows(batches, schema):
        # Some readers take these three for line ends.
        line = _json(row).replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        file.write(line.encode() + b"\n")


def write_csv(batches: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    """UTF-8 with a byte-order mark, without which Excel assumes a code page. Lists and structs are JSON."""
    file.write(codecs.BOM_UTF8)
    # All text is quoted, so that a spreadsheet that also splits at semicolons or tabs starts no cell inside it.
    writer = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, schema.names))
    writer.writerows(map(_cell, row.values()) for row in _rows(batches, schema))


def _rows(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[dict[str, Any]]:
    for table in tables:
        for batch in table.select(schema.names).to_batches(_BATCH_ROWS):
            yield from batch.to_pylist()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = value.replace("\0", "\ufffd")  # Python 3.10 cannot write a NUL, nor Excel read one
        return f"'{text}" if starts_like_formula(text) else text
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ")  # Excel knows neither the T nor zones
    return _json(value) if isinstance(value, list | dict) else _finite(value)


def _json(value: Any) -> str:
    return json.dumps(_finite(value), ensure_ascii=False, default=plain)


def _finite(value: Any) -> Any:
    """JSON and spreadsheets have no NaN or infinity."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


WRITERS = {"csv": write_csv, "jsonl": write_jsonl}
