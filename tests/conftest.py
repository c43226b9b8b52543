import os
import socket
import subprocess
import sys

import pytest
from hypothesis import settings

import segspark
from corpora import collection
from segspark.engine.choice import engine_on
from segspark.engine.local import LocalEngine
from segspark.engine.pool import PoolEngine
from segspark.engine.spark import session
from segspark.engine.spark.package import ON_ONE_MACHINE
from segspark.settings.running import Running
from tools import ROOT, free_port, spark_home, wait_for, write_jsonl

settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")


def session_kind(item):
    """The kind of Spark session that a test names, as a fixture or as a parameter, if any."""
    params = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = {*item.fixturenames, *(value for value in params if isinstance(value, str))}
    if names & {"connect", "connect_url", "uncached"}:
        return "connect"
    return "classic" if "spark" in names else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one kind of session, or else of one file, go to one worker, so that fixtures are made once.

    Those on Spark take longest and come first. Classic leads, since a process cannot go back to it from Connect.
    """
    items.sort(key=lambda item: ["classic", "connect", None].index(session_kind(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(session_kind(item) or item.path.stem))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """segspark would run on a classic session that earlier tests left active."""
    active = session.active_session()
    if session_kind(item) != "classic" and type(active).__module__ == "pyspark.sql.session":
        active.stop()


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """The folder behind `viewfs://store/data`, a Hadoop file system that is not `file:`."""
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, store):
    """One classic session."""
    properties = {
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": tmp_path_factory.mktemp("warehouse"),
        "spark.hadoop.fs.viewfs.mounttable.store.link./data": store.as_uri(),
    }
    flags = " ".join(f"--conf {name}={value}" for name, value in properties.items())
    with pytest.MonkeyPatch.context() as patch, session.stopping_started():
        patch.setenv("PYSPARK_SUBMIT_ARGS", f"{flags} pyspark-shell")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYTHONPATH", str(ROOT / "tests"))
        started = session.session(Running(master="local[2]"))
        started.store = store
        patch.undo()
        yield started


@pytest.fixture(scope="session")
def connect_url(tmp_path_factory, store):
    port, folder = free_port(), tmp_path_factory.mktemp("connect")
    command = [spark_home() / "bin" / "spark-submit", "--master", "local[2]", "--driver-memory", "2g"]
    for name, value in {"address": "127.0.0.1", "port": port}.items():
        command += ["--conf", f"spark.connect.grpc.binding.{name}={value}"]
    command += ["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"]
    command += ["--conf", f"spark.hadoop.fs.viewfs.mounttable.store.link./data={store.as_uri()}"]
    command += ["--driver-java-options", ON_ONE_MACHINE]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening, "the Connect server")
        yield f"sc://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def connect(connect_url):
    with session.stopping_started():
        started = session.session(Running(remote=connect_url))
        assert ".connect." in type(started).__module__
        yield started
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)  # pyspark leaves it for every later subprocess


@pytest.fixture
def uncached(connect, monkeypatch):
    """A Connect session that refuses to cache, as serverless compute does."""

    def refuse(*_):
        raise RuntimeError("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported")

    for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(type(connect.range(1)), name, refuse)
    return connect


SESSIONS = [pytest.param(name, marks=pytest.mark.slow) for name in ("spark", "connect")]


@pytest.fixture(params=SESSIONS)
def any_spark(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["local", "pool", *SESSIONS])
def engine(request, tmp_path):
    running = Running(partitions=3, scratch=str(tmp_path / "scratch"))
    if request.param in ("local", "pool"):
        made = LocalEngine(3) if request.param == "local" else PoolEngine(2, 3)
    else:
        made = engine_on(request.getfixturevalue(request.param), running)
    yield made
    made.close()


@pytest.fixture(scope="session")
def records():
    return collection(documents=60, topics=4)


@pytest.fixture(scope="session")
def corpus(records, tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", records)


@pytest.fixture(scope="session")
def fitted(records):
    return segspark.cluster(records, k=4, engine="local")
