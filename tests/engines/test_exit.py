"""A thread of Arrow's that is left holding Python's memory aborts the process, if that exits just then."""

import sys

import pytest

from tools import run_script

# Arrow starts its threads when it first has work for them.
SCRIPT = """
import os, pyarrow as pa
from segspark.engine.local import LocalEngine
from segspark.queries.compare import by
from segspark.store.tables import read_table

engine = LocalEngine()
documents = engine.distribute([pa.table({"doc_id": ["a"], "desk": ["news"]})])
shares = engine.distribute([pa.table({"doc_id": ["a"], "topic": pa.array([0], pa.int32()), "share": [1.0]})])
for work in (
    lambda: engine.load_model("out"),
    lambda: read_table(engine.folder("out"), "topics"),
    lambda: by(documents, shares, "desk"),
):
    before = set(os.listdir("/proc/self/task"))
    work()
    print(len(set(os.listdir("/proc/self/task")) - before))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads in /proc")
def test_arrow_starts_no_thread_for_memory_that_python_owns(fitted, tmp_path):
    fitted.save(tmp_path / "out")
    done = run_script(sys.executable, "-c", SCRIPT, cwd=tmp_path)
    assert done.stdout.split() == ["0", "0", "0"], done.stderr
