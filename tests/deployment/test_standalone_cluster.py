"""A Spark master and two workers on loopback. Their Python has no segspark but the one that submit.sh ships."""

import json
import os
import site
import subprocess
import sys
import urllib.request
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from corpora import collection
from processes import children, kill
from segspark.engine.spark.package import ON_ONE_MACHINE
from tools import (
    command,
    free_port,
    run_of,
    run_script,
    spark_home,
    submit,
    submitting,
    tables,
    wait_for,
    write_jsonl,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def standalone(tmp_path_factory):
    folder, port, ui = tmp_path_factory.mktemp("standalone"), free_port(), free_port()
    url = f"spark://127.0.0.1:{port}"
    environment = {name: value for name, value in os.environ.items() if "SPARK" not in name and name != "PYTHONPATH"}
    environment |= {"SPARK_HOME": str(spark_home()), "SPARK_LOCAL_IP": "127.0.0.1"}
    environment["SPARK_DAEMON_JAVA_OPTS"] = ON_ONE_MACHINE

    def start(role, *arguments):
        daemon = [spark_home() / "bin" / "spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
        with open(folder / "log", "a") as log:
            return psutil.Popen([*daemon, *map(str, arguments)], env=environment, cwd=folder, stdout=log, stderr=log)

    def both_workers():
        with (
            suppress(OSError, ValueError),
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{ui}/json/") as page,
        ):
            return json.load(page)["aliveworkers"] == 2

    daemons = [start("master.Master", "--port", port, "--webui-port", ui)]
    daemons += [
        start("worker.Worker", url, "-c", 1, "-m", "2g", "-d", folder / name, "--webui-port", 0) for name in "ab"
    ]
    try:
        wait_for(both_workers, "the workers")
        options = ["--master", url, "--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1"]
        for role in ("driver", "executor"):
            options += ["--conf", f"spark.{role}.extraJavaOptions={ON_ONE_MACHINE}"]
        yield SimpleNamespace(options=options, workers=daemons[1:])
    finally:
        kill([*children(*daemons, recursive=True), *daemons])


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    source = write_jsonl(folder / "in.jsonl", [*collection(1500, 8), {"id": "bad"}])
    assert command("cluster", source, "-k", 8, "-o", folder / "local") == 0
    return SimpleNamespace(arguments=["cluster", source, "-k", 8, "--partitions", 6], expected=folder / "local")


def assert_same(out, expected):
    names = ("documents", "rejected", "memberships", "passages", "topics")
    assert tables(out, names) == tables(expected, names)
    assert run_of(out)["counts"] == run_of(expected)["counts"]


def test_a_job_outlives_an_executor(standalone, job, tmp_path):
    # -S skips the hook by which an installed segspark would be found.
    python = tmp_path / "python"
    paths = os.pathsep.join(site.getsitepackages())
    python.write_text(f'#!/bin/sh\nPYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}{paths}" exec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    assert subprocess.run([python, "-c", "import numpy"], cwd=tmp_path).returncode == 0
    assert subprocess.run([python, "-c", "import segspark"], cwd=tmp_path, capture_output=True).returncode == 1

    arguments = *job.arguments, "-o", tmp_path / "out", *standalone.options
    with submitting(*arguments, environment={"PYSPARK_PYTHON": str(python)}) as running:
        assert any("finding topics" in line for line in running.stderr)
        busy = [executor for executor in children(*standalone.workers) if children(executor)]
        busy[0].kill()
        assert running.wait() == 0, running.stderr.read()
    assert_same(tmp_path / "out", job.expected)


def test_a_packed_environment_serves_nodes_without_numpy(standalone, job, tmp_path):
    packed = submit("pack", tmp_path / "packed.tar.gz")
    assert packed.returncode == 0, packed.stderr
    archive = "--archives", f"{tmp_path / 'packed.tar.gz'}#environment"
    with submitting(*job.arguments, "-o", tmp_path / "out", *standalone.options, *archive) as running:
        assert any("finding topics" in line for line in running.stderr)
        # A process that is just ending has no command line.
        pythons = {line[0] for line in children(*children(*standalone.workers)).values() if line}
        assert running.wait() == 0, running.stderr.read()
    assert pythons == {"./environment/bin/python"}
    assert run_of(tmp_path / "out")["counts"] == run_of(job.expected)["counts"]


# Runs itself again as a second Python process on the same JVM, which ends before the first one goes on.
NOTEBOOK = """
import os, subprocess, sys
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
import segspark

if sys.argv[1] == "second":
    gateway = launch_gateway()
    jsc = gateway.jvm.JavaSparkContext(gateway.jvm.org.apache.spark.SparkContext.getOrCreate())
    SparkSession(SparkContext(gateway=gateway, jsc=jsc, conf=SparkConf(_jconf=jsc.getConf())))
else:
    builder = SparkSession.builder.master(sys.argv[1]).config("spark.driver.host", "127.0.0.1")
    context = builder.config("spark.ui.enabled", "false").getOrCreate().sparkContext
    door = context._gateway.gateway_parameters
    shared = {"PYSPARK_GATEWAY_PORT": str(door.port), "PYSPARK_GATEWAY_SECRET": door.auth_token}
    subprocess.run([sys.executable, __file__, "second"], env=os.environ | shared, check=True)
with segspark.load("model").assign(["A text."], partitions=2) as result:
    print(result.run["engine"]["name"], flush=True)
"""


def test_two_notebooks_share_one_context(standalone, fitted, tmp_path):
    fitted.model.save(tmp_path / "model")
    (tmp_path / "notebook.py").write_text(NOTEBOOK)
    notebook = [sys.executable, "notebook.py", standalone.options[1]]
    done = run_script(*notebook, cwd=tmp_path)
    assert done.stdout.split() == ["rdd", "rdd"], done.stderr
