"""A file on a store that only Spark reaches gives what it gives on a local disk, whatever its size or name."""

import gzip
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segspark.engine.choice import engine_on
from segspark.engine.local import LocalEngine
from segspark.engine.spark import remote
from segspark.engine.spark.base import SparkEngine
from segspark.engine.spark.connect import ConnectEngine
from segspark.errors import InputError
from segspark.files.folders import ArrowFolder, Unreachable
from segspark.read.sources import Source
from segspark.settings.reading import Reading
from segspark.settings.running import Running

RECORDS = [{"text": f"Le café numéro {n} est déjà fermé à côté de l'église."} for n in range(90)] + [{"text": ""}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
slow = pytest.mark.slow


@pytest.fixture(params=["spark", "connect"])
def session(request):
    spark = request.getfixturevalue(request.param)
    spark.conf.set("spark.sql.files.openCostInBytes", 1)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 6000)
    yield spark
    spark.conf.unset("spark.sql.files.openCostInBytes")
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


@pytest.fixture
def folder(store, tmp_path):
    return store / tmp_path.name


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, dict):
            pq.write_table(pa.table(data), folder / name, row_group_size=8)
        else:
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)


def read(engine, path, **reading):
    blocks = engine.read(Source(path, Reading(**reading)), spread=False)
    return sorted(blocks.map(lambda block: block.table.to_pylist() + block.rejected.to_pylist()).total(), key=repr)


def fetch(session, folder, below="", **reading):
    return read(engine_on(session, Running(partitions=2)), f"viewfs://store/data/{folder.name}/{below}", **reading)


@slow
@pytest.mark.parametrize("split_above", [remote.SPLIT_ABOVE, 20])
def test_remote_files_give_what_local_ones_do(session, folder, monkeypatch, split_above):
    monkeypatch.setattr(remote, "SPLIT_ABOVE", split_above)
    texts = {"text": [record["text"] for record in RECORDS]}
    lines = {"a%20 b.jsonl": LINES, "part-0.json": LINES[:700], "old.jsonl": LINES[:2000].encode("cp1252")}
    lines |= {"a.jsonl.gz": gzip.compress(LINES.encode()), "empty.jsonl.gz": ""}
    whole = {"a.jsonl.xz": lzma.compress(LINES.encode()), "wide.jsonl": LINES[:300].encode("utf-16")}
    whole |= {"packed.jsonl": gzip.compress(LINES.encode()), "data.json": json.dumps({"data": RECORDS[:3]})}
    others = {"sub [1]/c d%.txt": "A text.", "empty.txt": "", "x.bin": "?", "_SUCCESS": ""}
    if (engine := engine_on(session, Running())).name == "rdd" or engine.reads_underscores:  # or they are refused
        others |= {"_notes.txt": "Notes.", "_old/a.txt": "Old notes.", "_a=b.txt": "Equal."}
    put(folder, lines | whole | others | {"b%41.parquet": texts, "c.parquet": texts | {"id": range(len(RECORDS))}})
    assert fetch(session, folder) == read(LocalEngine(), folder)


@slow
def test_a_name_like_that_of_a_parquet_summary_is_read_or_refused(session, folder):
    put(folder, {"a.txt": "A.", "_metadata.txt": "Facts.", "_common_metadata": "?"})
    if engine_on(session, Running()).name == "rdd":
        assert fetch(session, folder) == read(LocalEngine(), folder)
    else:
        with pytest.raises(InputError, match=r"_metadata\.txt' has a name that starts with _"):
            fetch(session, folder)


@pytest.fixture
def older_spark(monkeypatch):
    """Without the option that names what to skip, today's Spark skips what the older ones do."""
    monkeypatch.setattr(SparkEngine, "reads_underscores", False)


@slow
def test_an_older_spark_on_rdds_reads_names_with_an_underscore(spark, folder, older_spark):
    put(folder, {"a.txt": "A.", "_notes.txt": "Notes.", "_metadata.txt": "Facts.", "_a=b.txt": "Equal."})
    assert fetch(spark, folder) == read(LocalEngine(), folder)


@slow
@pytest.mark.parametrize(
    ("name", "below"),
    [
        *((name, "") for name in ("_notes.txt", "_temp/a.txt", "_metadata.txt", "_y=1/_a.txt", "new/er/still/_a.txt")),
        ("_temp.txt", "*.txt"),
        ("_b.txt", "{a,_b}.txt"),
        ("2024/_a.txt", "20*"),
        ("_a.txt", "_a.txt"),
    ],
)
def test_an_older_connect_server_refuses_what_it_would_leave_out(connect, folder, older_spark, name, below):
    put(folder, {"a.txt": "A.", "2024/a.txt": "B.", "_y=1/a.txt": "C.", name: "Notes."})
    with pytest.raises(InputError, match=r"starts with _.*rename"):
        fetch(connect, folder, below)


@slow
def test_an_older_connect_server_passes_markers_and_what_was_not_asked_for(connect, folder, older_spark):
    markers = ["_SUCCESS", "_started_1", "_committed_1", "_segspark-a", "_temporary/_a.txt", ".git/_a", "_$folder$"]
    put(folder, {"a.txt": "A.", "_y=1/a.txt": "B.", "2024/a.txt": "C."} | dict.fromkeys(markers, "?"))
    assert fetch(connect, folder) == read(LocalEngine(), folder)
    put(folder, {"_notes.md": "Notes."})
    for below in ("*.txt", "{2023,2024}", "a.txt"):
        assert len(fetch(connect, folder, below)) == 1


@slow
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_large_parquet_has_its_folders_columns_and_any_times(session, folder, monkeypatch, unit):
    monkeypatch.setattr(remote, "SPLIT_ABOVE", 0)
    table = {"text": ["One.", "Two."], "seen": pa.array([0, 10**15], pa.timestamp(unit))}
    put(folder, {"year=2023/a.parquet": table, "year=2024/a.parquet": table})
    reading = {"time_col": "year", "keep": "seen"}
    assert fetch(session, folder, **reading) == read(LocalEngine(), folder, **reading)


@slow
def test_large_parquet_without_the_text_column_does_not_pass_for_empty_texts(spark, folder, monkeypatch):
    monkeypatch.setattr(remote, "SPLIT_ABOVE", 0)
    put(folder, {"a.parquet": {"text": ["One."]}, "b.parquet": {"body": ["Two.", "Three."]}})
    assert [row["reason"][:14] for row in fetch(spark, folder) if "reason" in row] == ["missing column"] * 2


@slow
def test_globs_and_names_that_look_like_them(session, folder):
    put(folder, {"2023/report.txt": "A.", "2024/report.txt": "B.", "2025/report.txt": "C.", "a[1]/b%20{c}.txt": "D."})
    for below, sources in {
        "{2023,2024}": ["2023/report.txt", "2024/report.txt"],
        "202[5]/*.txt": ["2025/report.txt"],
        "a[1]": ["b%20{c}.txt"],
        "a[1]/*.txt": ["b%20{c}.txt"],
        "a[1]/b%20{c}.txt": ["b%20{c}.txt"],
    }.items():
        assert [row["source"] for row in fetch(session, folder, below)] == sources
    for below, message in {"2026": "no such file or folder", "202[6]": "no files match"}.items():
        with pytest.raises(InputError, match=message):
            fetch(session, folder, below)


@slow
def test_tables_with_a_log_are_refused_and_results_are_skipped(session, folder, fitted):
    put(folder, {"in/a.txt": "A.", "table/_delta_log/0.json": "{}", "table/y=1/a.parquet": {"text": ["Deleted."]}})
    fitted.save(folder / "in" / "out")
    for below in ("table", "table/*/*.parquet", "table/y=1/a.parquet"):
        with pytest.raises(InputError, match="/table' is a Delta table"):
            fetch(session, folder, below)
    with pytest.raises(InputError, match="no files in"):
        fetch(session, folder, "in/*/documents")
    assert [row["source"] for row in fetch(session, folder, "in")] == ["a.txt"]


@slow
def test_planning_takes_as_many_jobs_for_420_large_files_as_for_80(spark, folder, monkeypatch):
    monkeypatch.setattr(remote, "SPLIT_ABOVE", 0)
    jobs = []
    for count in (80, 420):
        put(folder, {f"{n}.jsonl": LINES[:400] for n in range(count // 2)})
        put(folder, {f"{n}.parquet": {"text": ["A."]} for n in range(count // 2)})
        spark.sparkContext.setJobGroup(f"planning {count}", "")
        blocks = engine_on(spark, Running()).read(Source(f"viewfs://store/data/{folder.name}", Reading()))
        jobs.append(len(spark.sparkContext.statusTracker().getJobIdsForGroup(f"planning {count}")))
    spark.sparkContext.setJobGroup("other", "")
    assert jobs[0] == jobs[1] <= 4
    assert blocks.map(len).total() == 210 * (LINES[:400].count("\n") + 1)


def test_a_connect_client_opens_volumes_itself_and_leaves_a_refusing_store_to_spark(monkeypatch):
    def refuse(*_):
        raise OSError("access denied")

    monkeypatch.setattr(ArrowFolder, "read", refuse)
    assert ConnectEngine(None).folder("dbfs:/Volumes/a/b").path == "/Volumes/a/b"
    with pytest.raises(Unreachable, match=r"access denied.*volume"):
        ConnectEngine(None).folder("mock:///out")
