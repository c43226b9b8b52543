"""Records in JSON, CSV, workbooks, frames and lists."""

import io
import json
import pickle
import traceback
from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reading_tools import Outcome, from_bytes, from_paths, jsonl, write
from segspark.blocks.intake import RecordCounts
from segspark.engine.spark.transport import plain_errors
from segspark.errors import InputError, MissingColumn
from segspark.read.objects import read_batches, read_objects
from segspark.read.reader import read_bytes, read_lines, refusal
from segspark.read.validator import check_columns
from segspark.settings.reading import FORMATS, Reading

A, B = {"id": "a", "text": 'Say "one", twice'}, {"id": "b", "text": "two"}
CSV = 'id,text\na,"Say ""one"", twice"\nb,two\n'
TABLES = {
    "array.json": json.dumps([A, B]),
    "indented.jsonl": json.dumps([A, B], indent=2),
    "lines.json": jsonl([A, B]),
    "commas.json": f"[\n{json.dumps(A)},\n{json.dumps(B)},\n]",
    "objects.json": json.dumps(A, indent=1) + json.dumps(B, indent=1),
    "wrapped.json": json.dumps({"count": 2, "data": [A, B]}),
    "columns.json": json.dumps({name: {"0": A[name], "1": B[name]} for name in A}),
    "fenced.json": f"```json\n// export\n{json.dumps([A, B], indent=1)}\n```",
    "cased.jsonl": jsonl([{" ID": "a", "Text ": A["text"]}, B]),
    "wide.jsonl": jsonl([A, B]).decode().encode("utf-16"),
    "plain.csv": CSV,
    "marked.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac.csv": CSV.replace("\n", "\r"),
    "wide.csv": CSV.encode("utf-16-be"),
    "titled.csv": 'sep=;\nReport, 2024;\n\n ID ;TEXT\xa0;\n;;\na;"Say ""one"", twice";\nID;TEXT\nb ;two\n',
    "padded.csv": 'id, text\na, "Say ""one"", twice"\nb, two',
    "spark.csv": CSV.replace('""one""', '\\"one\\"'),
    "tabs.tsv": 'id\ttext\na\tSay "one", twice\nb\ttwo',
}


@pytest.mark.parametrize("name", TABLES)
def test_every_spelling_of_a_table_gives_the_same_records(name):
    found = from_bytes(name, TABLES[name])
    assert (found["doc_id"], found["text"], found.rejected) == (["a", "b"], [A["text"], "two"], [])


def test_bad_records_are_rejected_where_they_stand():
    bad = [
        b"{oops",
        b"[1]",
        b'{"id": 7, "text": null}',
        b'{"text": " "}',
        b'{"text": 3}',
        b'{"body": "x"}',
        b"[" * 9999,
    ]
    data = b"\n".join([*[b'{"text": "?!"}'] * 5, b"", *bad])
    found = from_bytes("a.jsonl", data)
    assert found["doc_id"] == [f"a.jsonl:{line}" for line in range(1, 6)]
    assert [row["line"] for row in found.rejected] == list(range(7, 14))
    assert found.kinds[:5] == ["invalid JSON", "not a JSON object", "empty text", "empty text", "text is not a string"]
    assert found.kinds[5] == "missing column"
    assert found.rejected[2]["doc_id"] == "7"
    with pytest.raises(InputError, match=r"a\.jsonl, line 7: invalid JSON"):
        from_bytes("a.jsonl", data, strict=True)


def test_a_missing_column_is_named_in_its_error_on_every_route(tmp_path):
    write(tmp_path, {"a.jsonl": jsonl([A]), "a.csv": "id,text\n1,one", "a.txt": "one"})
    routes = [
        *(lambda name=name: from_paths(tmp_path / name, keep=("n",)) for name in ("a.jsonl", "a.csv", "a.txt")),
        lambda: from_bytes("a.csv", "id,text\n1,one", keep=("n",), strict=True),
        lambda: RecordCounts.of(*read_bytes("a.csv", b"text\none", Reading(keep=("n",)))).check(1),
        lambda: read_objects([A], Reading(keep=("n",))),
    ]
    for route in routes:
        with pytest.raises(MissingColumn) as raised:
            route()
        assert pickle.loads(pickle.dumps(raised.value)).column == "n"
    with pytest.raises(MissingColumn, match="no 'n'"), plain_errors():
        raise RuntimeError("A task failed:\n" + "".join(traceback.format_exception(raised.value)))


def test_an_array_keeps_the_records_before_a_syntax_error():
    found = from_bytes("a.json", json.dumps([A, B])[:-5])
    assert (found["doc_id"], found.kinds) == (["a"], ["invalid JSON"])


def test_ids_keep_their_spelling():
    ids = ["1.10", "1e3", "12345678901234567890123", "0"]
    assert from_bytes("a.jsonl", "\n".join(f'{{"id": {n}, "text": "x"}}' for n in ids))["doc_id"] == ids
    assert from_bytes("a.csv", "id,text\n007,x\n,y")["doc_id"] == ["007", "a.csv:3"]
    assert from_bytes("a.csv", "key,text\n,y", id_col="key").kinds == ["missing id"]


def test_text_is_stored_as_given():
    found = from_bytes("a.jsonl", jsonl([{"text": " a\r\nb\0\ud800e\u0301\u2028 "}]))
    assert found["text"] == [" a\r\nb\0\ufffde\u0301\u2028 "]


def test_kept_columns_are_strings_under_the_given_names():
    record = {"text": "x", "labels": ["é", 1.5], "N": 3, "meta": {"a": None}, "ok": True}
    keep = ("labels", "n", "meta", "ok", "absent")
    (row,) = from_bytes("a.jsonl", jsonl([record]), keep=keep).documents
    assert [row[name] for name in keep] == ['["é", 1.5]', "3", '{"a": null}', "true", None]


def test_a_cell_may_have_many_lines_and_megabytes():
    text = "line, one\r\n" * 100_000
    found = from_bytes("a.csv", f'id,text\na,"{text}"\nb,two')
    assert (found["text"], found["line"]) == ([text, "two"], [2, 100_003])


def test_csv_with_stray_quotes_and_separators_loses_no_row():
    assert from_bytes("a.tsv", 'id\ttext\na\t"No\nb\t"Yes" he said')["text"] == ['"No', '"Yes" he said']
    assert from_bytes("a.csv", "text\none, two; three")["text"] == ["one, two; three"]
    found = from_bytes("a.csv", 'id,text\na,one, two\nb,fine\nc,"open\nend')
    assert (found["doc_id"], found.kinds) == (["b"], ["too many cells", "invalid CSV"])
    assert from_bytes("a.csv", "text,text\na,b").kinds == ["repeated column"]


@pytest.mark.parametrize(
    "rows",
    [
        r'a,"Say ""one"" in C:\new\"' + "\n" + r"b,\\host\temp",
        r'a,"Say \"one\" in C:\\new\\"' + "\n" + r"b,\\host\temp",
        r'a,"Say \"one\" in C:\new\\"' + "\n" + r"b,\\host\temp",
    ],
)
def test_a_path_keeps_its_backslashes_however_quotes_are_escaped(rows):
    assert from_bytes("a.csv", f"id,text\n{rows}")["text"] == ['Say "one" in C:\\new\\', r"\\host\temp"]


def test_notes_beside_a_table_are_no_part_of_it():
    book = pytest.importorskip("openpyxl").Workbook()
    rows = [[None, "id", "text"], ["check", "a", "one"], [None, "b", "two", None, "a note"], [*[None] * 4, "total"]]
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    saved = ",id,text,,\ncheck,a,one,,\n,b,two,,a note\n,,,,total"
    for found in (from_bytes("a.xlsx", buffer.getvalue()), from_bytes("a.csv", saved)):
        assert (found["text"], found.rejected) == (["one", "two"], [])


def test_every_sheet_of_a_workbook_is_accounted_for():
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes"])
    for name in ("first", "second"):
        sheet = book.create_sheet(name)
        for row in (["Report"], [], ["ID", "Text", "Date"], [12.0, f"{name}_x000D_\nline", datetime(2024, 2, 1)]):
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    found = from_bytes("a.xlsx", buffer.getvalue(), time_col="date")
    first = {"doc_id": "12", "text": "first\r\nline", "time": datetime(2024, 2, 1), "source": "a.xlsx", "line": 4}
    assert found.documents[0].items() >= first.items()
    assert found["source"][1:] == ["a.xlsx/second"]
    assert [row["source"] for row in found.rejected] == ["a.xlsx/Sheet"]


def test_lists_frames_and_tables_agree():
    pd = pytest.importorskip("pandas")
    texts = ["one", None, "three"]
    records = [{"text": text} for text in texts]
    frames = [pd.Series(texts, index=[5, 5, 7], dtype="string"), pd.DataFrame(records), pa.table({"Text": texts})]
    found = [Outcome.of(read_objects(documents, Reading())) for documents in (texts, iter(records), *frames)]
    assert (found[0]["doc_id"], found[0].kinds) == (["0", "2"], ["empty text"])
    assert all(other == found[0] for other in found)


def test_pandas_cells_of_every_type():
    pd = pytest.importorskip("pandas")
    times = pd.to_datetime(["2024-01-01 01:00+01:00", None])
    frame = pd.DataFrame({"id": [1, None], "text": ["a", "b"], "when": times, "n": [pd.Series([1, 2]).values, None]})
    found = Outcome.of(read_objects(frame, Reading(time_col="when", keep="n")))
    assert found["doc_id"] == ["1", "documents:2"]
    assert (found["time"], found["n"]) == ([datetime(2024, 1, 1), None], ["[1, 2]", None])


@pytest.mark.parametrize("documents", [{"text": ["a"]}, 3, "a text", [{"body": "x"}]])
def test_other_objects_are_refused(documents):
    with pytest.raises(InputError, match=r"give a list|--text-col"):
        read_objects(documents, Reading())


def test_batches_are_numbered_or_hashed():
    times = pa.array([10**18 + 1] * 3, pa.timestamp("ns", "Asia/Tokyo"))
    batch = pa.RecordBatch.from_pydict({"text": [b"a", b"b", b"\xff"], "when": times})
    numbered = Outcome.of(read_batches([batch, batch], "t", Reading(time_col="when"), 11))
    assert numbered["doc_id"] == ["t:11", "t:12", "t:14", "t:15"]
    assert (numbered["time"][0], numbered.kinds) == (datetime(2001, 9, 9, 1, 46, 40), ["wrong encoding"] * 2)
    hashed = Outcome.of(read_batches([batch, batch[1:]], "t", Reading(), None))["doc_id"]
    assert hashed[0] != hashed[1] == hashed[2]
    assert check_columns(["x", "Title", "TEXT"], Reading(), "t") == ["TEXT", "Title"]


def test_runs_of_lines_and_refusals():
    assert Outcome.of(read_lines("a", 5, [b'\xef\xbb\xbf{"text": "x"}', b"", b'{"text": "y"}'], Reading()))["line"] == [
        5,
        7,
    ]
    assert Outcome.of([refusal("a", 1, Reading())]).kinds == ["too big"]
    assert refusal("a", 1, Reading(keep="n")).table.column_names[-1] == "n"
    with pytest.raises(InputError, match="a: too big"):
        refusal("a", 1, Reading(strict=True))


TOKENS = [b"text", b'"text"', b"<p>", b"</p>", b"<a>", b"</a>", b"<!--", b"<![", b"&#0;", b"\xe9", b"\xff\xfe"]


@settings(max_examples=300, deadline=None)
@given(
    st.sampled_from([name for name in FORMATS if name not in ("pdf", "xlsx")]),
    st.lists(st.sampled_from([*TOKENS, *(bytes([byte]) for byte in b'{}[]:,;"\\ \t\r\n\x001#')])).map(b"".join),
)
def test_any_bytes_give_documents_or_a_specific_reason(name, data):
    found = from_bytes("a", data, format=name)
    assert "unreadable file" not in found.kinds
    assert all(text.strip() for text in found["text"])
    assert all("\n" not in row["reason"] for row in found.rejected)
