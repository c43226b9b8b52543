"""What each command does."""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from segspark.api.job import Job, spark_for
from segspark.api.jobs import checked, run_cluster, run_segment
from segspark.api.model import Model
from segspark.api.result import Result
from segspark.api.saving import Saver
from segspark.api.stored import evaluate, rebuild_report
from segspark.api.text import printable
from segspark.cli import demo
from segspark.cli.parser import GROUPS
from segspark.engine.session import stopping_started
from segspark.errors import SettingsError
from segspark.read.sources import Paths
from segspark.settings.running import Running, Writing
from segspark.store.folders import is_remote, open_folder, qualified
from segspark.store.layout import REPORT
from segspark.store.model_store import load_model, save_names

_NOT_SETTINGS = ("inputs", "out", "previous", "model", "batch", "truth", "labels_col", "boundaries_col", "names")


def execute(values: dict[str, Any]) -> None:
    command = values.pop("command")
    arguments = {name: values.pop(name) for name in _NOT_SETTINGS if name in values}
    settings = checked(values, *GROUPS[command])
    with stopping_started():
        _COMMANDS[command](settings, **arguments)


def _demo(settings: dict[str, Any], out: str | None = None) -> None:
    _cluster(demo.SETTINGS | {"overwrite": out is None} | settings, demo.addresses(), out or "demo-out")


def _cluster(settings: dict[str, Any], inputs: Any, out: str, previous: str | None = None) -> None:
    job = _start("cluster", inputs, settings, out, previous)
    _save(job, partial(run_cluster, job, settings, previous), settings, out)


def _segment(settings: dict[str, Any], inputs: list[str], out: str) -> None:
    job = _start("segment", inputs, settings, out, settings.get("lsa_corpus"))
    _save(job, partial(run_segment, job, settings), settings, out)


def _assign(settings: dict[str, Any], inputs: list[str], out: str, model: str, batch: str | None = None) -> None:
    job = _start("assign", inputs, settings, out, model)
    _save(job, partial(Model(load_model(model, job.spark))._assign, job, settings), settings, out, batch)


def _evaluate(settings: dict[str, Any], out: str, truth: list[str] | None = None, **columns: str) -> None:
    _say(json.dumps(evaluate(out, truth and Paths(truth), **columns, **settings), indent=1))


def _report(settings: dict[str, Any], out: str) -> None:
    _say(f"wrote {rebuild_report(out, settings)}")


def _name(settings: dict[str, Any], model: str, names: list[str] | tuple[()] = ()) -> None:
    pairs = [pair.partition("=") for pair in names]
    if bad := [topic for topic, sign, _ in pairs if not (sign and topic.strip().isdecimal())]:
        raise SettingsError(f"'{bad[0]}' names no topic; write ID=NAME, such as 3=\"Stem cells\"")
    spark = spark_for(Running.pick(settings), is_remote(model))
    named = Model(load_model(model, spark)).name_topics({int(topic): name.strip() for topic, _, name in pairs})
    if pairs:
        save_names(named._data, model, spark)
    _say("\n".join(f"{topic:5}  {printable(label)}" for topic, label in named.labels.items()))


def _start(command: str, inputs: Any, settings: dict[str, Any], out: str, other: str | None) -> Job:
    given = Paths(inputs) if isinstance(inputs, list) else inputs
    beside = {"scratch": _scratch_beside(out)}
    return Job.start(command, given, beside | settings, out, other)


def _scratch_beside(out: str) -> str:
    return f"{qualified(out, None).rstrip('/')}.segspark-scratch"


def _save(job: Job, run: Callable[[], Result], settings: dict[str, Any], out: str, batch: str | None = None) -> None:
    with Saver.open(job, out, Writing.pick(settings), batch) as saver:
        try:
            with run() as result:
                saver.save(result._outcome, result.run)
        finally:
            # With what a killed run left there.
            if job.engine.name == "connect":
                open_folder(_scratch_beside(out), job.spark).delete("")
    _say(f"{result!r}\nwrote {out}" + (f"; open {out.rstrip('/')}/{REPORT}" if job.command == "cluster" else ""))


def _say(text: str) -> None:
    """A console that cannot show a label must not fail a finished run."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": _demo,
    "cluster": _cluster,
    "segment": _segment,
    "assign": _assign,
    "evaluate": _evaluate,
    "report": _report,
    "name": _name,
}
