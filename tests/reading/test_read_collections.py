"""Folders, globs, archives and splits: every record once, under the same name."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
from importlib import import_module

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reading_tools import from_bytes, from_paths, jsonl, write, zipped
from segspark.blocks.documents import BLOCK_BYTES
from segspark.errors import InputError
from segspark.read import formats, limits, streams
from segspark.read.reader import read_bytes
from segspark.read.sources import plan
from segspark.settings.reading import FORMATS, Reading

RECORDS = [{"text": f"document {n} " + "é" * (n % 7)} for n in range(300)]


def parquet(records, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer, **options)
    return buffer.getvalue()


def test_every_file_of_a_folder_is_read_or_rejected_unless_hidden(tmp_path):
    hidden = dict.fromkeys([".DS_Store", "_SUCCESS", ".git/config", "~$a.docx", "_temporary/0/part"], "x")
    write(tmp_path, {"a.txt": "one", "sub/_b.TXT": "two", "sub/17": "three", "e.txt": "", "p.png": "x", **hidden})
    (tmp_path / "gone.txt").symlink_to(tmp_path / "nowhere")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    found = from_paths(tmp_path)
    assert found["doc_id"] == found["source"] == ["a.txt", "sub/17", "sub/_b.TXT"]
    assert [row["source"] for row in found.rejected] == ["e.txt", "gone.txt", "p.png"]
    assert found.kinds == ["empty text", "unreadable file", "unsupported format"]


def test_a_folder_written_by_spark_reads_cleanly(tmp_path):
    markers = {"_SUCCESS": "", ".part-0.parquet.crc": "x", "part-1.json": ""}
    write(tmp_path, {"year=2020/part-0.snappy.parquet": parquet(RECORDS[:1]), **markers})
    found = from_paths(tmp_path, time_col="year")
    assert ([time.year for time in found["time"]], found.rejected) == ([2020], [])


def test_sources_are_relative_and_distinct(tmp_path):
    write(tmp_path, {"x/a.txt": "1", "y/a.txt": "2", "y/b.txt": "3", "z[1]/c.txt": "4"})
    assert from_paths(tmp_path / "x", tmp_path / "y/b.txt")["source"] == ["a.txt", "b.txt"]
    assert from_paths(tmp_path / "x", tmp_path / "y")["source"] == ["x/a.txt", "y/a.txt", "y/b.txt"]
    assert from_paths(tmp_path / "**/a.txt")["source"] == ["x/a.txt", "y/a.txt"]
    assert from_paths(tmp_path / "z[1]/*.txt")["source"] == ["c.txt"]
    assert from_paths(tmp_path / "y", tmp_path / "y/*.txt")["text"] == ["2", "3"]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("none", {}, "no such file"),
        ("*.none", {}, "no files match"),
        ("empty", {}, "no files in"),
        ("a.doc", {}, "save it as .docx"),
        ("body.jsonl", {}, "no 'text' .the columns are body.*--text-col"),
        ("body.csv", {}, "no 'text' .the columns are key, body.*--text-col"),
        ("a.parquet", {"id_col": "key"}, "no 'key' .the columns are text.*--id-col"),
        ("body.jsonl", {"text_col": "body", "time_col": "when"}, "--time-col"),
        ("a.parquet", {"keep": "labels"}, "--keep"),
        ("a.parquet", {"keep": "Title"}, "cannot keep 'Title'"),
        ("a.txt", {"keep": "labels"}, "no column 'labels'"),
        ("a.txt", {"encoding": "rot13"}, "unknown encoding"),
    ],
)
def test_planning_fails_with_the_cause_and_the_fix(tmp_path, name, settings, message):
    tables = {"body.jsonl": jsonl([{"body": "x"}]), "body.csv": "key;body\n1;x", "a.parquet": parquet(RECORDS)}
    others = {"empty/.keep": "", "a.doc": "x", "a.txt": "x"}
    write(tmp_path, {**tables, **others})
    with pytest.raises(InputError, match=message):
        plan([str(tmp_path / name)], Reading(**settings))


def test_planning_allows_a_stray_table_and_a_sparse_column(tmp_path):
    write(tmp_path, {"d/a.txt": "x", "d/index.csv": "a,b\n1,2", "s.jsonl": jsonl([*RECORDS, {"text": "x", "n": 1}])})
    assert from_paths(tmp_path / "d").kinds == ["missing column"]
    assert from_paths(tmp_path / "s.jsonl", keep="n")["n"][-2:] == [None, "1"]


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    formats.require_libraries.cache_clear()
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match=r"pip install 'segspark\[pdf\]'"):
        plan([str(write(tmp_path, {"a.pdf": "x"}))], Reading())


def test_the_setting_offers_every_format():
    assert set(FORMATS) == set(formats.FORMATS)
    for name, module in formats.FORMATS.items():
        assert hasattr(import_module(f"{formats.__name__}.{module}"), f"read_{name}")
    assert from_bytes("export.dat", "text\nx", format="csv")["text"] == ["x"]


@pytest.mark.parametrize(("split_bytes", "readers"), [(1, 1), (500, 1), (700, 3), (1 << 24, 4)])
def test_neither_splits_nor_shares_change_the_result(tmp_path, split_bytes, readers):
    data = jsonl(RECORDS)
    messy = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\n", 40) + b'{"text": "a"}\r{bad\n' + data.rstrip()
    inner = zipped({"a.txt": "one", "b.bin": "?", "c.jsonl": data, "bad.zip": "?"})
    tables = {"a.jsonl": messy, "b.jsonl.gz": gzip.compress(data * 40)[:-20], "c.csv": "text\nx\ny\nz", "d.zip": inner}
    write(tmp_path, {**tables, "e.parquet": parquet(RECORDS, row_group_size=32), "f.txt": "x", "g.bin": "?"})
    whole = from_paths(tmp_path).ordered()
    assert whole.kinds.count("damaged gzip file") == 1
    assert len(set(whole["doc_id"])) == len(whole.documents) > 1200
    assert from_paths(tmp_path, split_bytes=split_bytes, readers=readers).ordered() == whole


def test_big_files_are_cut_and_small_ones_packed(tmp_path):
    write(tmp_path, {"a.jsonl": jsonl(RECORDS), "a.parquet": parquet(RECORDS, row_group_size=50)})
    write(tmp_path, {"a.jsonl.gz": gzip.compress(jsonl(RECORDS)), **{f"small/{n}.txt": "x" for n in range(50)}})

    def splits(name, size):
        return pickle.loads(pickle.dumps(plan([str(tmp_path / name)], Reading(), size).splits))

    assert len(splits("a.jsonl", 2000)) > 4
    assert len(splits("a.parquet", 500)) == 6
    assert len(splits("small", 1 << 20)) == 1
    assert [(split.size, split.divisible) for split in splits("a.jsonl.gz", 2000)] == [(len(jsonl(RECORDS)), True)]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_may_be_joined_or_cut_short(suffix, module):
    data = module.compress(jsonl({"text": f"{n} " * 400} for n in range(300)))
    assert len(from_bytes(f"a.jsonl.{suffix}", data + data).documents) == 600
    found = from_bytes(f"a.jsonl.{suffix}", data + data + data[:50])
    assert len(found.documents) >= 300
    assert ["cut short" in row["reason"] for row in found.rejected] == [True]


def test_damaged_gzip_is_reported_and_a_misleading_name_is_harmless(tmp_path):
    data = gzip.compress(jsonl(RECORDS))
    for damaged in (data[:-8] + bytes(8), data + b"junk", data[:20] + bytes(99) + data[20:]):
        assert from_bytes("a.jsonl.gz", damaged).kinds[-1] == "damaged gzip file"
    write(tmp_path, {"plain.jsonl.gz": jsonl(RECORDS), "packed.jsonl": data, "other.jsonl.xz": data})
    assert len(from_paths(tmp_path).documents) == 900


def test_archives_nest_up_to_a_limit():
    data = zipped({"d/a.txt": "deep", "__MACOSX/._a.txt": "x"})
    for _ in range(limits.ARCHIVE_DEPTH - 1):
        data = zipped({"b.zip": data})
    assert from_bytes("a.zip", data)["doc_id"] == ["a.zip/b.zip/b.zip/d/a.txt"]
    assert from_bytes("a.zip", zipped({"b.zip": data})).kinds == ["nested too deeply"]


def test_size_limits_refuse_only_what_is_past_them(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(limits, "WHOLE_BYTES", 100_000)
    found = from_bytes("a.jsonl", jsonl({"text": "x" * size} for size in (1000, 1001, 900_000, 5)))
    assert (found["line"], found.kinds) == ([1, 4], ["too large"] * 2)
    assert from_bytes("a.txt", "x" * 200_000).kinds == ["too large"]
    assert from_bytes("a.zip", zipped({"a.txt": " " * 5_000_000})).kinds == ["expands too far"]
    assert from_bytes("a.jsonl.gz", gzip.compress((b" " * 999 + b"\n") * 5000)).kinds == ["expands too far"]


def test_blocks_are_bounded_and_a_huge_document_is_alone():
    sizes = [10, BLOCK_BYTES + 1, *[1] * 20_001]
    blocks = read_bytes("a.jsonl", jsonl({"text": "x" * size} for size in sizes), Reading())
    assert [len(block) for block in blocks] == [1, 1, 20_000, 1]


@given(st.lists(st.text("a\r\n", max_size=5).map(str.encode)))
def test_lines_do_not_depend_on_the_pieces(pieces):
    assert list(streams.lines(pieces)) == b"".join(pieces).splitlines(keepends=True)
