"""Input past a limit is refused quickly, in little memory, and costs no other record."""

import csv
import json
import resource
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reading_tools import from_bytes, from_paths
from segspark.read import limits
from tools import ROOT


@pytest.fixture
def small_cells(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 70_000)
    before = csv.field_size_limit(0)
    yield
    csv.field_size_limit(before)


@pytest.mark.parametrize(
    "cell", ['"' + 'a ""line"", two\n' * 6000 + '"', '"' + r"a \"line\"" * 9000 + '\n"', "x" * 80_000], ids=len
)
def test_a_cell_past_the_limit_costs_only_its_row(small_cells, cell):
    found = from_bytes("a.csv", f'id,text,more\n1,{cell},"b\nc"\n2,good\n3,"also\ngood"')
    assert (found["doc_id"], found.kinds) == (["2", "3"], ["too large"])
    assert found["line"][0] == 4 + cell.count("\n")


def test_a_quote_that_is_never_closed_loses_an_unknown_number_of_rows(small_cells):
    found = from_bytes("a.csv", 'id,text\n1,good\n2,"open\n' + "3,more\n" * 22_000)
    assert found["doc_id"] == ["1"]
    assert "unknown number of records" in found.rejected[0]["reason"]


def repeated(path, text, rows, way):
    """A Parquet file that stores the text once."""
    texts = pa.DictionaryArray.from_arrays(pa.array([0] + [1] * rows, pa.int32()), ["short", text])
    columns, options = {"text": texts}, {"store_schema": way == "categories"}
    if way == "lists":
        columns = {"text": ["a"] * len(texts), "more": pa.ListArray.from_arrays(range(len(texts) + 1), texts)}
    elif way == "prefixes":
        columns = {"text": pa.chunked_array([pa.array([text])] * rows)}
        options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "data_page_size": 1 << 30}
    elif way == "nulls":
        columns = {"text": pa.chunked_array([pa.nulls(len(text), pa.string())] * (rows // 100))}
    pq.write_table(pa.table(columns), path, compression="zstd", row_group_size=1 << 26, **options)
    return {"keep": "more"} if way == "lists" else {}


WAYS = ["dictionary", "categories", "lists", "prefixes", "nulls"]


@pytest.mark.parametrize("way", WAYS)
def test_parquet_may_repeat_a_value_only_so_far(tmp_path, monkeypatch, way):
    settings = repeated(tmp_path / "a.parquet", "word " * 2000, 400, way)
    assert "expands too far" not in from_paths(tmp_path, **settings).kinds
    monkeypatch.setattr(limits, "WHOLE_BYTES", 1000)
    found = from_paths(tmp_path, **settings)
    assert (found.documents, found.kinds) == ([], ["expands too far"])


READ = """
import json, sys
from segspark.read.reader import read
from segspark.read.sources import plan
from segspark.settings.reading import Reading
reading = Reading(**json.loads(sys.argv[2]))
blocks = (block for split in plan([sys.argv[1]], reading).splits for block in read(split, reading))
found = [(len(block), block.rejected["reason"].to_pylist()) for block in blocks]
print(json.dumps([sum(count for count, _ in found), [reason.split(":")[0] for _, some in found for reason in some]]))
"""


def capped(path, **settings):
    """The number of documents and the kinds of rejection, from a process with 1.5 GB and 20 s of CPU time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-c", READ, path, json.dumps(settings)]
    done = subprocess.run(command, preexec_fn=cap, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_tiny_parquet_file_of_gigabytes_under_a_cap(tmp_path, way):
    settings = repeated(tmp_path / "a.parquet", "word abc. " * 100_000, 3000, way)
    documents, kinds = capped(tmp_path / "a.parquet", **settings)
    assert kinds == ["expands too far"]
    assert documents < 500


@pytest.mark.slow
def test_a_huge_cell_under_a_cap(tmp_path):
    cell = "a line of the log, with a comma in it and more words\n" * 1_400_000
    (tmp_path / "a.csv").write_text(f'id,text\n1,"{cell}"\n' + "".join(f"{n},good\n" for n in range(2, 102)))
    assert capped(tmp_path / "a.csv") == [100, ["too large"]]


TIRESOME = {
    "tags.md": "<script> is a tag.\n\n" * 30_000,
    "codes.mdx": "{{< a <B c={ {/* ` " * 3000,
    "items.html": "<div>" + "<b>Item</b> " * 5000,
    "replies.eml": "Subject: Re: a\n\n" + "Hi,\n\na@b wrote:\n\n" * 5000 + "> c",
    "quotes.eml": "Subject: a\n\n" + "From: here\n> there\n\n" * 20_000,
    "blanks.eml": "Content-Type: text/plain; delsp=yes\n\na" + " " * 1_000_000 + "\n" * 1_000_000 + "b",
    "one-cue.srt": "1\n00:00:01,000 --> 00:00:02,000\n" + "a line\n" * 200_000,
    "blanks.vtt": "00:01.000 --> 00:02.000\na" + "\n" * 1_000_000 + "b",
    "citations.xml": "<article><front/><body><p>" + "a<xref>1</xref><sup>,</sup>" * 50_000 + "</p></body></article>",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TIRESOME)
def test_long_runs_of_one_thing_take_linear_work(tmp_path, name):
    (tmp_path / name).write_text(TIRESOME[name])
    assert capped(tmp_path / name) == [1, []]
