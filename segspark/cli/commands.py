"""What each command does."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any

from segspark.api.rewriting import rewrite_names, rewrite_report
from segspark.api.run import FinishedRun, PipelineRun, checked
from segspark.api.run_record import printable, summary
from segspark.api.saving import output_of, save
from segspark.api.scoring import evaluate
from segspark.cli import demo
from segspark.cli.arguments import GROUPS
from segspark.engine.session import stopping_started
from segspark.errors import OutputError, SettingsError
from segspark.pipeline.model import FittedModel
from segspark.read.sources import Paths
from segspark.settings.groups import Running, Writing
from segspark.store.layout import REPORT

_NOT_SETTINGS = ("inputs", "out", "previous", "model", "batch", "names")
_OF_EVALUATE = ("out", "truth", "labels_col", "boundaries_col", "exclude_labelled")


def execute(values: dict[str, Any]) -> None:
    command = values.pop("command")
    own = _OF_EVALUATE if command == "evaluate" else _NOT_SETTINGS
    arguments = {name: values.pop(name) for name in own if name in values}
    settings = checked(values, *GROUPS[command])
    with stopping_started():
        _COMMANDS[command](settings, **arguments)


def _demo(settings: dict[str, Any], out: str | None = None) -> None:
    _cluster(demo.SETTINGS | {"overwrite": out is None} | settings, demo.addresses(), out or "demo-out")


def _cluster(settings: dict[str, Any], inputs: Any, out: str, previous: str | None = None) -> None:
    run = _start("cluster", inputs, settings, out, previous)
    _save(run, lambda: run.cluster(None if previous is None else run.engine.load_model(previous)), out)


def _segment(settings: dict[str, Any], inputs: list[str], out: str) -> None:
    run = _start("segment", inputs, settings, out, settings.get("lsa_corpus"))
    _save(run, run.segment, out)


def _assign(settings: dict[str, Any], inputs: list[str], out: str, model: str, batch: str | None = None) -> None:
    run = _start("assign", inputs, settings, out, model)
    loaded = run.engine.load_model(model)
    _save(run, lambda: run.assign(loaded), out, batch, loaded)


def _evaluate(settings: dict[str, Any], out: str, truth: list[str] | None = None, **options: Any) -> None:
    _say(json.dumps(evaluate(out, truth and Paths(truth), **options, **settings), indent=1))


def _report(settings: dict[str, Any], out: str) -> None:
    _say(f"wrote {rewrite_report(out, Running.pick(settings))}")


def _name(settings: dict[str, Any], model: str, names: list[str] | tuple[()] = ()) -> None:
    pairs = [pair.partition("=") for pair in names]
    if bad := [topic for topic, sign, _ in pairs if not (sign and topic.strip().isdecimal())]:
        raise SettingsError(f"'{bad[0]}' names no topic; write ID=NAME, such as 3=\"Stem cells\"")
    named = rewrite_names(model, {int(topic): name.strip() for topic, _, name in pairs}, Running.pick(settings))
    _say("\n".join(f"{topic:5}  {printable(label)}" for topic, label in named.labels.items()))


def _start(command: str, inputs: Any, settings: dict[str, Any], out: str, other: str | None) -> PipelineRun:
    return PipelineRun(command, Paths(inputs) if isinstance(inputs, list) else inputs, settings, out, other)


def _save(
    run: PipelineRun,
    work: Callable[[], FinishedRun],
    out: str,
    batch: str | None = None,
    model: FittedModel | None = None,
) -> None:
    writing = Writing.pick(run.values)
    with output_of(run, out, writing, batch, model) as output, closing(run.engine):
        run.engine.prepare(output)
        save(finished := work(), output, writing)
    page = f"; open {out.rstrip('/')}/{REPORT}" if run.command == "cluster" else ""
    _say(f"{summary(finished.record, finished.made.topics)}\nwrote {out}{page}")


def _say(text: str) -> None:
    """A console that cannot show a label must not fail a finished run."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        raise OutputError(f"the work is done, but its summary cannot be printed: {error.strerror}") from None


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": _demo,
    "cluster": _cluster,
    "segment": _segment,
    "assign": _assign,
    "evaluate": _evaluate,
    "report": _report,
    "name": _name,
}
