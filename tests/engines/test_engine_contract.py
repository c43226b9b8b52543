"""What every engine must do. The slow tests run this on both kinds of Spark session too."""

import io
import logging
import os
import re
import sys
import time
import uuid
from operator import add

import pytest

from segspark.engine.choice import engine_on
from segspark.engine.spark.transport import FAN_IN
from segspark.errors import InputError
from segspark.settings.running import Running

# Only what is kept differs on a Connect server that refuses to cache.
also_uncached = pytest.mark.parametrize(
    "engine",
    ["local", "pool", *(pytest.param(name, marks=pytest.mark.slow) for name in ("spark", "connect", "uncached"))],
    indirect=True,
)


def listed(blocks):
    return sorted(blocks.map(lambda block: [block]).fold(add) or [])


def test_map_pipe_union_and_fold(engine):
    numbers = engine.distribute(list(range(10)))
    assert listed(numbers.map(lambda n: 2 * n).pipe(lambda ns: (n for n in ns if n % 3 == 0))) == [0, 6, 12, 18]
    assert numbers.union(numbers.map_with(add, 100)).total() == 1090
    assert numbers.pipe(lambda _: []).fold(add) is None
    assert engine.distribute([]).fold(add) is None


def test_many_partitions_fold_as_a_tree(any_spark):
    driver = os.getpid()

    def merge(a, b):
        return a[0] + b[0], a[1] + b[1] + (os.getpid() == driver)

    numbers = engine_on(any_spark, Running(partitions=12)).distribute(list(range(12)))
    total, merges_on_the_driver = numbers.pipe(lambda ns: ((n, 0) for n in ns if n % 6)).total(merge)
    assert total == 60
    assert merges_on_the_driver < FAN_IN


def test_each_bucket_has_a_partition_of_its_own(engine):
    exchanged = engine.distribute(list(range(30))).map(lambda n: (n % 8, n)).exchange(8)
    partitions = listed(exchanged.pipe(lambda ns: [sorted(ns)]))
    assert partitions == [list(range(bucket, 30, 8)) for bucket in range(8)]


@also_uncached
def test_kept_blocks_are_computed_once(engine, tmp_path):
    calls = tmp_path / "calls"
    calls.mkdir()
    kept = engine.distribute([1, 2, 3]).map(lambda n: (calls / uuid.uuid4().hex).touch() or n).keep()
    doubled = kept.map(lambda n: 2 * n).keep()
    assert (doubled.total(), kept.total()) == (12, 6)
    kept.release()
    assert doubled.total() == 12
    assert len(os.listdir(calls)) == 3
    engine.close()
    assert [path for path in (tmp_path / "scratch").rglob("*") if path.is_file()] == []


@also_uncached
def test_a_kept_union_is_computed_once(engine, tmp_path):
    side = engine.distribute([1, 2, 3]).map(lambda n: (tmp_path / uuid.uuid4().hex).touch() or n)
    kept = side.union(engine.distribute([4])).keep()
    assert (kept.map(lambda n: 2 * n).total(), kept.total()) == (20, 10)
    assert sum(path.is_file() for path in tmp_path.iterdir()) == 3


@also_uncached
def test_second_parts_are_added_while_first_parts_are_kept(engine, tmp_path):
    pairs = engine.distribute(list(range(7))).map(lambda n: (tmp_path / uuid.uuid4().hex).touch() or (n, {n: 1}))
    kept = pairs.keep_and_add(dict.__or__)
    assert (listed(kept.blocks), kept.total) == (list(range(7)), dict.fromkeys(range(7), 1))
    assert sum(path.is_file() for path in tmp_path.iterdir()) == 7
    assert engine.distribute([]).keep_and_add().total is None


@also_uncached
def test_our_errors_come_back_as_themselves(engine):
    def refuse(_):
        raise InputError("line 3 is bad; mend it")

    with pytest.raises(InputError, match=r"^line 3 is bad; mend it$"):
        engine.distribute([1]).map(refuse).keep().total()


def test_a_stage_counts_its_jobs(engine):
    with engine.stage("adding"):
        engine.distribute([1]).total()
    assert [(stage["name"], stage["jobs"]) for stage in engine.stages] == [("adding", 1)]


def test_a_stage_tells_the_drivers_own_time_from_that_of_its_jobs(engine):
    with engine.stage("waiting"):
        time.sleep(0.02)
        engine.distribute([0.05]).map(time.sleep).fold(add)
    [stage] = engine.stages
    assert 0.02 <= stage["driver_seconds"] <= stage["seconds"] - 0.04


@pytest.mark.slow
def test_a_long_job_shows_a_bar_on_a_terminal_only(engine, monkeypatch, caplog):
    def shown(terminal):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch, engine.stage("counting"):
            patch.setattr(sys, "stderr", stream)
            pauses.map(lambda seconds: time.sleep(seconds * terminal)).fold(lambda a, _: a)
        return stream.getvalue()

    caplog.set_level(logging.INFO, "segspark")
    # Spark renews its count when a task ends, at most ten times a second. A Connect server sends it every two seconds.
    pauses = engine.distribute([0, 0.6, 6]).keep()
    pauses.total()
    assert shown(terminal=False) == ""
    assert re.search(r"counting .* (0/1|[12]/3) tasks", shown(terminal=True))
