import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from contextlib import suppress

import psutil
import pytest

from corpora import topic_words
from processes import children, living
from stacks import python_of, source_copy
from tools import ROOT, run_of, spark_home, submit, submitting, tables, wait_for

PACKED = "./environment/bin/python"


@pytest.fixture
def site(tmp_path):
    """As on EMR: no SPARK_HOME, a wrapper on the PATH, and a Python of the site's own, which cannot run segspark."""
    home = tmp_path / "spark"
    shutil.copytree(spark_home() / "bin", home / "bin")
    for name in ("jars", "python"):
        (home / name).symlink_to(spark_home() / name)
    write_program(home / "conf" / "spark-env.sh", "export PYSPARK_PYTHON=false PYSPARK_DRIVER_PYTHON=false")
    (home / "conf" / "spark-defaults.conf").write_text(f"spark.local.dir {home}/scratch\nspark.pyspark.python false")
    write_program(tmp_path / "usr" / "spark-submit", f'#!/bin/sh\nSPARK_HOME={home} exec {home}/bin/spark-submit "$@"')
    return with_first_on_path(tmp_path / "usr")


@pytest.mark.slow
def test_a_job_runs_quietly_on_the_sites_spark_with_our_python(site, corpus, fitted, tmp_path):
    options = "-o", "my out", "--conf", "spark.ui.enabled=false"
    done = submit("cluster", corpus, "-k", 4, *options, cwd=tmp_path, environment=site)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("topic  share")
    assert all(" INFO segspark: " in line for line in done.stderr.splitlines()), done.stderr
    assert tables(tmp_path / "my out") == tables(fitted)
    assert run_of(tmp_path / "my out")["engine"]["name"] == "rdd"
    assert (tmp_path / "spark" / "scratch").exists()


# Prints its arguments, keeps the properties and the last shipped file, and logs what a cluster manager would.
ECHO = """#!/bin/sh
printf "%s\\n" "$@"
for word; do
  [ "$flag" != --properties-file ] || cp "$word" "$SPARK_HOME/properties"
  [ "$flag" != --files ] || cp "${word##*,}" "$SPARK_HOME/shipped" 2>/dev/null
  flag=$word
done
[ -z "$LOG" ] || { echo "$LOG" >&2; exec sleep "${RUNS_FOR:-0}"; }
exit 2
"""


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def with_first_on_path(folder):
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.fixture
def echoing_spark(tmp_path):
    (tmp_path / "conf").mkdir()
    write_program(tmp_path / "bin" / "spark-submit", ECHO)
    return {"SPARK_HOME": str(tmp_path)}


def pythons(home):
    """The driver's and the executors', in the properties that the echoing Spark was given."""
    given = dict(line.split(" ", 1) for line in (home / "properties").read_text().splitlines() if " " in line)
    return given.get("spark.pyspark.driver.python"), given.get("spark.pyspark.python")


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
    assert passed[-4:] == [str(ROOT / "jobs" / "assign.py"), "a b.csv", "--model", "m"]
    assert pythons(tmp_path) == (sys.executable, PACKED)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ("spark.master local[2]", (sys.executable, sys.executable)),
        ("spark.master yarn", (sys.executable, "/nodes/python")),
        ("spark.master yarn\nspark.pyspark.python /mine", (sys.executable, "/mine")),
        (
            "spark.master yarn\nspark.submit.deployMode cluster\nspark.yarn.dist.archives e.tgz#environment",
            (PACKED, PACKED),
        ),
    ],
)
def test_our_python_beats_the_sites_and_the_users_beats_ours(echoing_spark, tmp_path, properties, expected):
    (tmp_path / "conf" / "spark-defaults.conf").write_text("spark.pyspark.python /a\nspark.pyspark.driver.python /b")
    (tmp_path / "mine.conf").write_text(properties)
    environment = echoing_spark | {"PYSPARK_PYTHON": "/nodes/python"}
    submit("demo", "--properties-file", tmp_path / "mine.conf", environment=environment)
    assert pythons(tmp_path) == expected


# Python 3.11 as submit.sh uses it: it makes a virtual environment, and that notes what it is asked to install.
PYTHON = """#!/bin/sh
case "$1 $2" in
  "-m venv") mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
  "-m pip") echo "$@" >installed ;;
esac
"""


@pytest.mark.parametrize(
    ("arguments", "extras"),
    [
        ("demo", "demo,formats,spark"),
        ("review out --engine local", "demo,formats,review"),
        ("cluster in --encoder=name", "demo,formats,encoder,spark"),
        ("assign in --model models:/topics/1 --remote sc://127.0.0.1:1", "demo,formats,mlflow,connect"),
    ],
)
def test_a_python_that_is_new_enough_installs_what_the_command_needs(tmp_path, arguments, extras):
    shutil.copytree(ROOT / "jobs", tmp_path / "jobs")
    for name in ("submit.sh", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for name, text in {"python3": "exit 1", "python3.10": "exit 1", "python3.11": PYTHON, "spark-submit": ""}.items():
        write_program(tmp_path / "bin" / name, text)
    environment = with_first_on_path(tmp_path / "bin")
    subprocess.run(["./submit.sh", *arguments.split()], cwd=tmp_path, env=environment, capture_output=True)
    assert (tmp_path / "installed").read_text().endswith(f"[{extras}]\n")


def test_the_master_comes_from_the_option_or_the_environment(echoing_spark, tmp_path):
    named = echoing_spark | {"SEGSPARK_MASTER": "spark://a:1"}
    runs = submit("demo", environment=named), submit("demo", "--master", "yarn", environment=named)
    assert [done.stdout.split()[:2] for done in runs] == [["--master", "spark://a:1"], ["--master", "yarn"]]
    assert "--master" not in submit("demo", environment=echoing_spark).stdout
    properties = (tmp_path / "properties").read_text()
    assert "spark.master local[*]" in properties and "TieredStopAtLevel" in properties


def test_the_site_decides_where_a_job_runs_and_a_cluster_gets_the_files(echoing_spark, tmp_path):
    site = "spark.master: yarn\nspark.submit.deployMode=cluster\nspark.files a.xml\nspark.submit.pyFiles b.zip\n"
    (tmp_path / "conf" / "spark-defaults.conf").write_text(site)
    (tmp_path / "conf" / "spark-env.sh").write_text("SPARK_DRIVER_MEMORY=9g")
    for name in ("my settings.toml", "t.toml"):
        (tmp_path / name).write_text(name)
    files = "--config", tmp_path / "my settings.toml", f"--topics={tmp_path}/t.toml"
    passed = submit("cluster", "in", *files, environment=echoing_spark).stdout.splitlines()
    assert passed[-5:] == ["in", "--config", "config-my_settings.toml", "--topics", "topics-t.toml"]
    assert pythons(tmp_path) == (None, None)
    shipped = passed[passed.index("--files") + 1].split(",")
    assert list(map(os.path.basename, shipped)) == ["a.xml", "config-my_settings.toml", "topics-t.toml"]
    assert (tmp_path / "shipped").read_text() == "t.toml"
    assert "--master" not in passed and passed[passed.index("--py-files") + 1].endswith("segspark.zip,b.zip")
    properties = (tmp_path / "properties").read_text()
    assert "JavaOptions" not in properties and properties.split("spark.driver.memory ")[-1].startswith("9g")
    assert "only on YARN" in submit("demo", "--conf", "spark.master=spark://a:1", environment=echoing_spark).stderr
    assert "out of reach" in submit("review", "out", environment=echoing_spark).stderr
    assert "review.py" in submit("review", "out", "-o", "queue.csv", environment=echoing_spark).stdout


@pytest.mark.parametrize(
    ("log", "status"), [("phase: Succeeded", 0), ("phase: Failed", 1), ("phase: Failed\n\t exit code: 75", 75)]
)
def test_a_failed_pod_fails_the_job(echoing_spark, log, status):
    options = "--master", "k8s://https://127.0.0.1:1", "--deploy-mode", "cluster"
    assert submit("demo", *options, environment=echoing_spark | {"LOG": log}).returncode == status


def test_stopping_it_stops_the_application_on_yarn(echoing_spark, tmp_path):
    write_program(tmp_path / "bin" / "yarn", '#!/bin/sh\necho yarn "$@"')
    log = {"LOG": "INFO Client: Submitting application application_17_0042 to ResourceManager", "RUNS_FOR": "60"}
    environment = echoing_spark | log | with_first_on_path(tmp_path / "bin")
    with submitting("demo", "--master", "yarn", "--deploy-mode", "cluster", environment=environment) as running:
        running.stderr.readline()
        running.terminate()
        assert running.stderr.read() == "yarn application -kill application_17_0042\n"
    assert running.returncode == 143


def test_properties_stay_off_the_command_line(echoing_spark, tmp_path):
    (tmp_path / "mine.conf").write_text("spark.key YWJjZA=")
    done = submit("demo", "--properties-file", tmp_path / "mine.conf", environment=echoing_spark)
    assert "YWJjZA" not in done.stdout and "YWJjZA=" in (tmp_path / "properties").read_text()
    assert "cannot read" in submit("demo", "--properties-file", tmp_path / "none", environment=echoing_spark).stderr


@pytest.mark.slow
def test_spark_reads_the_properties_in_their_order(tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.a site\nspark.b site\nspark.driver.memory 600m\nspark.driver.defaultJavaOptions -Dsite=1"
    )
    (tmp_path / "mine.conf").write_text("spark.b: YWJjZA=\r\nspark.c=mine\r\nspark.master local[1]")
    options = "--verbose", "--properties-file", tmp_path / "mine.conf", "--conf", "spark.c=flag"
    done = submit("cluster", "--no-such-option", *options, environment={"SPARK_CONF_DIR": str(tmp_path)})
    settings = (done.stdout + done.stderr).partition("Spark config:")[2]
    sites = "driver.memory,600m", "driver.defaultJavaOptions,-Dsite=1"
    for setting in ("a,site", "b,YWJjZA=", "c,flag", "rdd.compress,false", "master,local[1]", *sites):
        assert f"(spark.{setting})" in settings


@pytest.mark.slow
def test_without_java_it_says_how_to_get_it_and_runs_in_process(corpus, tmp_path):
    done = submit("cluster", corpus, "-o", tmp_path / "out", environment={"JAVA_HOME": str(tmp_path)})
    assert "install Java 17" in done.stderr
    assert run_of(tmp_path / "out")["engine"]["name"] == "local"


def test_an_unknown_command_is_one_line():
    done = submit("clutser")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.slow
def test_the_review_page_gives_its_address_and_ends_at_ctrl_c(fitted, tmp_path):
    fitted.save(tmp_path / "out")
    options = "--no-browser", "--topic", 0, "--master", "local[1]", "--conf", "spark.ui.enabled=false"
    with submitting("review", tmp_path / "out", *options) as running:
        address = running.stdout.readline().split()[-1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert page.status == 200
        # A terminal signals the whole process group.
        script = psutil.Process(running.pid)
        started, group = [script, *children(script, recursive=True)], os.getpgid(script.pid)
        for process in started:
            with suppress(ProcessLookupError):  # one may end as soon as another has the signal
                if os.getpgid(process.pid) == group:
                    os.kill(process.pid, signal.SIGINT)
        said = running.communicate(timeout=60)[1]
    assert running.returncode == 0 and "Traceback" not in said, said
    wait_for(lambda: not living(started), "Spark to end", 30)


@pytest.mark.slow
def test_the_wheel_runs_without_pyspark_and_on_the_oldest_stack(corpus, fitted, tmp_path):
    python, source = python_of("3.10"), source_copy(tmp_path)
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
    (tmp_path / "topics.toml").write_text(f'Present = {topic_words(0)[:3]}\nAbsent = ["telescope"]')
    guided = [tools / "segspark", "cluster", corpus, "--topics", "topics.toml", "-o", "guided"]
    subprocess.run(guided, cwd=tmp_path, env=plain, check=True)
    assert [each["present"] for each in run_of(tmp_path / "guided")["guided"]] == [True, False]

    subprocess.run([tools / "pip", "install", "--quiet", "pyspark==3.5.*"], check=True)
    done = submit("cluster", corpus, "-k", 4, "-o", tmp_path / "spark", python=tools / "python")
    assert done.returncode == 0, done.stderr
    versions = run_of(tmp_path / "spark")["versions"]
    assert (versions["spark"][:3], versions["python"][:4]) == ("3.5", "3.10")
    assert tables(tmp_path / "spark") == tables(tmp_path / "local")
    assert sorted(row["documents"] for row in tables(tmp_path / "spark")["topics"]) == sorted(
        fitted.topics["documents"]
    )
