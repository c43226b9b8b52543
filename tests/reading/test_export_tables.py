import csv
import io
import json
from datetime import datetime

import pyarrow as pa

from reading_tools import from_bytes
from segspark.store.export import write_csv, write_jsonl

TABLE = pa.table(
    {
        "text": ['=1+1 "é"\nnext\u2028', None],
        "score": [-0.5, float("nan")],
        "time": [datetime(2024, 3, 15, 10), None],
        "examples": [[{"start": 1, "terms": ["é"]}], []],
    }
)


def written(write, tables, schema=TABLE.schema):
    write(iter(tables), schema, file := io.BytesIO())
    return file.getvalue()


def cells(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_csv_holds_every_type():
    assert cells(written(write_csv, [TABLE[:1], TABLE[1:]])) == [
        TABLE.column_names,
        ['\'=1+1 "é"\nnext\u2028', "-0.5", "2024-03-15 10:00:00", '[{"start": 1, "terms": ["é"]}]'],
        ["", "", "", "[]"],
    ]
    assert cells(written(write_csv, [])) == [TABLE.column_names]


def test_what_starts_like_a_formula_stays_text():
    formulas = ["=A1", "+1", "-x", "@a", "\tb", " =A1"]
    table = pa.table({"=name": [*formulas, "a=b"]})
    expected = [[f"'{text}"] for text in ("=name", *formulas)]
    assert cells(written(write_csv, [table], table.schema)) == [*expected, ["a=b"]]


def test_json_lines_are_standard_and_read_back():
    data = written(write_jsonl, [TABLE])
    assert json.loads(data.decode().splitlines()[1]) == {"text": None, "score": None, "time": None, "examples": []}
    found = from_bytes("a.jsonl", data, time_col="time")
    assert (found["text"], found["time"]) == (TABLE["text"].to_pylist()[:1], [datetime(2024, 3, 15, 10)])
