"""The engine without Spark, on several cores."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing

import pandas as pd
import psutil
import pyarrow as pa
import pytest
import threadpoolctl

from processes import children, living
from segspark.engine import choice
from segspark.engine.local import LocalEngine
from segspark.engine.pool import PoolEngine
from segspark.errors import TemporaryError
from segspark.read.sources import Source
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from tools import ROOT, cluster, command, rows, run_script, tables, wait_for


def workers():
    return [each for each, line in children(psutil.Process()).items() if "--process-name" in line]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_several_cores_give_the_tables_of_one_and_leave_nothing(fitted, records, tmp_path, temporary):
    with cluster(records, 4, cores=2) as result:
        assert len(workers()) == 2
        assert tables(result) == tables(fitted)
        assert result.documents["doc_id"].tolist() == [record["id"] for record in records]
        edits = {"merge": [[0, 1]], "split": {2: 2}}
        with result.edit(**edits) as edited, fitted.edit(**edits) as expected:
            assert tables(edited) == tables(expected)
        assert rows(result.find([0], like=records[0]["text"])) == rows(fitted.find([0], like=records[0]["text"]))
        result.save(tmp_path / "out", export="csv")
    assert tables(tmp_path / "out") == tables(fitted)
    assert workers() == list(temporary.iterdir()) == []
    assert command("report", tmp_path / "out", "--full", "-o", tmp_path / "site", "--cores", 2) == 0
    assert workers() == list(temporary.iterdir()) == []


@pytest.mark.slow
def test_a_result_that_is_dropped_takes_its_files_along(temporary):
    engine = PoolEngine(2)
    assert engine.distribute([1, 2]).keep().total() == 3
    assert list(temporary.rglob("*"))
    del engine
    gc.collect()
    assert list(temporary.iterdir()) == []
    wait_for(lambda: not workers(), "the workers to end", 5)


@pytest.mark.parametrize("wrap", [list, lambda texts: pd.DataFrame({"text": texts}, index=range(5, 4005))])
def test_only_a_large_input_starts_workers(wrap, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 3)

    def cores(size, **settings):
        source = Source(wrap(["w" * size] * 4000), Reading())
        return getattr(choice.engine_to_read(source, Running(engine="local", **settings)), "cores", 1)

    assert [cores(size) for size in (100, 6000, 10_000, 50_000)] == [1, 1, 2, 3]
    assert (cores(100, cores=5), cores(50_000, cores=1)) == (5, 1)


def test_a_worker_of_another_pool_starts_no_processes(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert isinstance(choice.engine_for(Running(engine="local", cores=2)), LocalEngine)


@pytest.mark.slow
def test_a_killed_worker_gives_one_line_and_the_next_job_runs():
    engine = PoolEngine(2)
    with pytest.raises(TemporaryError, match="lower --cores"):
        engine.distribute([1]).map(lambda _: os.kill(os.getpid(), signal.SIGKILL)).total()
    assert engine.distribute([1, 2]).total() == 3
    engine.close()


def test_a_failing_task_stops_the_others():
    engine = PoolEngine(2)
    with pytest.raises(ZeroDivisionError):
        engine.distribute([1, 0]).map(lambda n: time.sleep(600 / n)).total()
    assert workers() == []


def test_each_worker_gets_one_thread_whatever_the_driver_has(monkeypatch):
    def threads(_):
        return {pa.cpu_count(), *(library["num_threads"] for library in threadpoolctl.threadpool_info())}

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with closing(PoolEngine(1)) as engine:
        assert engine.distribute([1]).map(threads).total() == {1}


# Each job of the command first imports scipy.stats, on the driver and in a worker.
IMPORTING = """
import gc, importlib
from segspark.cli import run
from segspark.engine.pool import PoolEngine

def look():
    return float(importlib.import_module("scipy.stats").norm.cdf(0)), gc.get_freeze_count(), gc.get_threshold()

run_tasks, untouched = PoolEngine.run, (0.5, gc.get_freeze_count(), gc.get_threshold())

def looking(engine, tasks):
    print("as ever:", look() == run_tasks(engine, [look])[0] == untouched)
    return run_tasks(engine, tasks)

PoolEngine.run = looking
run()
"""


@pytest.mark.slow
def test_a_command_and_its_workers_can_import_any_library(corpus, tmp_path):
    done = run_script(sys.executable, "-c", IMPORTING, "segment", corpus, "-o", "out", "--cores", "2", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert {line for line in done.stdout.splitlines() if line.startswith("as ever")} == {"as ever: True"}


# It has no main guard, and its tasks never end.
ENDLESS = """
import pathlib, sys, time
from segspark.engine.pool import PoolEngine

print("started", flush=True)
marks = pathlib.Path(sys.argv[1])
PoolEngine(2).distribute("ab").map(lambda name: (marks / name).touch() or time.sleep(600)).total()
"""


@pytest.mark.parametrize("way", ["Ctrl-C", "kill"])
@pytest.mark.slow
def test_a_program_that_is_stopped_leaves_no_process(way, tmp_path, temporary):
    (script := tmp_path / "script.py").write_text(ENDLESS)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(temporary)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background jobs ignore Ctrl-C, and their children would too.
    start = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    running = psutil.Popen([sys.executable, script, tmp_path], env=environment, **start, **pipes)
    wait_for(lambda: (tmp_path / "a").exists() and (tmp_path / "b").exists(), "both tasks", 60)
    started = children(running)
    assert len(started) >= 2
    os.killpg(running.pid, signal.SIGINT) if way == "Ctrl-C" else running.kill()
    printed, errors = running.communicate(timeout=30)
    wait_for(lambda: not living(started), "the end", 30)
    assert printed == "started\n"
    if way == "Ctrl-C":
        assert errors.count("KeyboardInterrupt") == 1
        assert list(temporary.iterdir()) == []


def test_the_drivers_blas_threads_do_not_show_in_the_tables(records):
    found = []
    for threads in (1, 2):
        with threadpoolctl.threadpool_limits(threads):
            found.append(tables(cluster(records, 4)))
    assert found[0] == found[1]
