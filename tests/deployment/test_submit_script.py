import os
import shutil
import subprocess

import pytest

from tools import ROOT, run_of, submit, tables


def test_a_job_runs_quietly_through_spark_submit(corpus, fitted, tmp_path):
    done = submit("cluster", corpus, "-k", 4, "-o", "my out", "--conf", "spark.ui.enabled=false", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("topic  share")
    assert all(" INFO segspark: " in line for line in done.stderr.splitlines()), done.stderr
    assert tables(tmp_path / "my out") == tables(fitted)
    assert run_of(tmp_path / "my out")["engine"]["name"] == "rdd"


# Prints its arguments, and keeps the properties file.
ECHO = """#!/bin/sh
printf "%s\\n" "$@" "$PYSPARK_PYTHON"
while [ "$1" != --properties-file ]; do shift; done
cp "$2" "$SPARK_HOME/properties"
exit 2
"""


@pytest.fixture
def echoing_spark(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "spark-submit").write_text(ECHO)
    (tmp_path / "bin" / "spark-submit").chmod(0o755)
    return {"SPARK_HOME": str(tmp_path)}


def test_each_option_goes_to_its_owner(echoing_spark, tmp_path):
    spark = (
        "--executor-memory=3g",
        "--archives",
        "e.tar.gz#environment",
        "--properties-file",
        ROOT / "conf" / "yarn.conf",
    )
    done = submit("assign", "a b.csv", *spark, "--model", "m", "--py-files", "x.py", environment=echoing_spark)
    passed = done.stdout.splitlines()
    assert done.returncode == 2
    assert passed[passed.index("--executor-memory") + 1] == "3g"
    properties = (tmp_path / "properties").read_text()
    assert (ROOT / "conf" / "yarn.conf").read_text() in properties
    assert "TieredStopAtLevel" not in properties
    assert passed[passed.index("--py-files") + 1].endswith("/segspark.zip,x.py")
    assert passed[-5:] == [str(ROOT / "jobs" / "assign.py"), "a b.csv", "--model", "m", "./environment/bin/python"]


def test_the_master_comes_from_the_option_or_the_environment(echoing_spark, tmp_path):
    named = echoing_spark | {"SEGSPARK_MASTER": "spark://a:1"}
    runs = submit("demo", environment=named), submit("demo", "--master", "yarn", environment=named)
    assert [done.stdout.split()[:2] for done in runs] == [["--master", "spark://a:1"], ["--master", "yarn"]]
    assert "--master" not in submit("demo", environment=echoing_spark).stdout
    properties = (tmp_path / "properties").read_text()
    assert "spark.master local[*]" in properties and "TieredStopAtLevel" in properties


def test_properties_stay_off_the_command_line(echoing_spark, tmp_path):
    (tmp_path / "mine.conf").write_text("spark.key YWJjZA=")
    done = submit("demo", "--properties-file", tmp_path / "mine.conf", environment=echoing_spark)
    assert "YWJjZA" not in done.stdout and "YWJjZA=" in (tmp_path / "properties").read_text()
    assert "cannot read" in submit("demo", "--properties-file", tmp_path / "none", environment=echoing_spark).stderr


def test_spark_reads_the_properties_in_their_order(tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("spark.a site\nspark.b site\nspark.rdd.compress true")
    (tmp_path / "mine.conf").write_text("spark.b: YWJjZA=\r\nspark.c=mine\r\nspark.master local[1]")
    options = "--verbose", "--properties-file", tmp_path / "mine.conf", "--conf", "spark.c=flag"
    done = submit("cluster", "--no-such-option", *options, environment={"SPARK_CONF_DIR": str(tmp_path)})
    settings = (done.stdout + done.stderr).partition("Spark config:")[2]
    for setting in ("a,site", "b,YWJjZA=", "c,flag", "rdd.compress,false", "master,local[1]"):
        assert f"(spark.{setting})" in settings


def test_without_java_it_says_how_to_get_it_and_runs_in_process(corpus, tmp_path):
    done = submit("cluster", corpus, "-o", tmp_path / "out", environment={"JAVA_HOME": str(tmp_path)})
    assert "install Java 17" in done.stderr
    assert run_of(tmp_path / "out")["engine"]["name"] == "local"


def test_an_unknown_command_is_one_line():
    done = submit("clutser")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.slow
def test_the_wheel_runs_without_pyspark_and_on_the_oldest_stack(corpus, fitted, tmp_path):
    python = os.environ.get("SEGSPARK_OLDEST_PYTHON") or shutil.which("python3.10")
    assert python, "this test needs Python 3.10; put python3.10 on the PATH, or set SEGSPARK_OLDEST_PYTHON"
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    subprocess.run([python, "-m", "venv", tmp_path / "env"], check=True)
    tools = tmp_path / "env" / "bin"
    subprocess.run([tools / "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source], check=True)
    oldest = ["numpy==1.23.*", "scipy==1.10.*", "pyarrow==14.*", "nltk==3.8.*", "pandas==1.5.*"]
    subprocess.run([tools / "pip", "install", "--quiet", *tmp_path.glob("*.whl"), *oldest], check=True)
    plain = {name: value for name, value in os.environ.items() if "SPARK" not in name and name != "PYTHONPATH"}
    assert subprocess.run([tools / "python", "-c", "import pyspark"], env=plain, capture_output=True).returncode
    subprocess.run(
        [tools / "segspark", "cluster", corpus, "-k", "4", "-o", "local"], cwd=tmp_path, env=plain, check=True
    )

    subprocess.run([tools / "pip", "install", "--quiet", "pyspark==3.5.*"], check=True)
    done = submit("cluster", corpus, "-k", 4, "-o", tmp_path / "spark", python=tools / "python")
    assert done.returncode == 0, done.stderr
    versions = run_of(tmp_path / "spark")["versions"]
    assert (versions["spark"][:3], versions["python"][:4]) == ("3.5", "3.10")
    assert tables(tmp_path / "spark") == tables(tmp_path / "local")
    assert sorted(row["documents"] for row in tables(tmp_path / "spark")["topics"]) == sorted(
        fitted.topics["documents"]
    )
