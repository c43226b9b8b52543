"""What each command does."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from segspark.api import questions
from segspark.api.editing import edited
from segspark.api.exporting import file_kind, write_file
from segspark.api.full_report import save_full_report
from segspark.api.reopen import open_run
from segspark.api.result import Model
from segspark.api.rewriting import rewrite_names, rewrite_report
from segspark.api.run import FinishedRun, PipelineRun, RunContext, checked
from segspark.api.run_record import printable, summary
from segspark.api.saving import output_of, save
from segspark.api.scoring import evaluate
from segspark.cli import answers, demo, notation
from segspark.cli.arguments import GROUPS
from segspark.engine.spark.session import stopping_started
from segspark.errors import OutputError, SettingsError
from segspark.files.layout import REPORT
from segspark.model import FittedModel
from segspark.read.sources import Paths
from segspark.settings.running import Running, Writing
from segspark.store.output import Output

_NOT_SETTINGS = ("inputs", "out", "previous", "model", "batch", "names")
# These commands have arguments with the names of other commands' settings.
_ARGUMENTS = {
    "evaluate": ("out", "truth", "labels_col", "boundaries_col", "exclude_labelled"),
    "edit": ("out", "new", "model", "merge", "drop", "split", "rename", "group_col"),
    "find": ("out", "file", "model", "topic", "like", "min_share", "limit"),
    "by": ("out", "file", "model", "column"),
    "report": ("out", "full", "folder"),
}


def execute(values: dict[str, Any]) -> None:
    command = values.pop("command")
    own = _ARGUMENTS.get(command, _NOT_SETTINGS)
    arguments = {name: values.pop(name) for name in own if name in values}
    settings = checked(values, *GROUPS[command])
    with stopping_started():
        _COMMANDS[command](settings, **arguments)


def _demo(settings: dict[str, Any], out: str | None = None) -> None:
    _cluster(demo.SETTINGS | {"overwrite": out is None} | settings, demo.addresses(), out or "demo-out")


def _cluster(settings: dict[str, Any], inputs: Any, out: str, previous: str | None = None) -> None:
    run = _start("cluster", inputs, settings, out, previous)

    def fit(output: Output) -> FinishedRun:
        earlier = None if previous is None else run.engine.load_model(previous)
        return run.cluster(earlier)

    _save(run, Writing.pick(settings), fit, out)


def _segment(settings: dict[str, Any], inputs: list[str], out: str) -> None:
    run = _start("segment", inputs, settings, out, settings.get("lsa_corpus"))
    _save(run, Writing.pick(settings), lambda _: run.segment(), out)


def _assign(settings: dict[str, Any], inputs: list[str], out: str, model: str, batch: str | None = None) -> None:
    run = _start("assign", inputs, settings, out, model)
    loaded = run.engine.load_model(model)
    _save(run, Writing.pick(settings), lambda _: run.assign(loaded), out, batch, loaded)


def _evaluate(settings: dict[str, Any], out: str, truth: list[str] | None = None, **options: Any) -> None:
    _say(json.dumps(evaluate(out, truth and Paths(truth), **options, **settings), indent=1))


def _report(settings: dict[str, Any], out: str, full: bool = False, folder: str | None = None) -> None:
    if full != (folder is not None):
        raise SettingsError("--full and -o go together, as in: segspark report OUT --full -o FOLDER")
    running = Running.pick(settings)
    _say(f"wrote {rewrite_report(out, running) if folder is None else save_full_report(out, folder, running)}")


def _name(settings: dict[str, Any], model: str, names: list[str] | tuple[()] = ()) -> None:
    named = Model(rewrite_names(model, notation.names(names), Running.pick(settings)))
    _say("\n".join(f"{topic:5}  {printable(label)}" for topic, label in named.labels.items()))


def _edit(
    settings: dict[str, Any], out: str, new: str, model: str | None = None, group_col: str | None = None, **edits: Any
) -> None:
    corrections, writing = notation.corrections(**edits), Writing.pick(settings)
    if not (corrections or group_col or writing.export or writing.tables):
        raise SettingsError(
            "there is nothing to change; give --merge, --drop, --split, --rename, --group-col or --export"
        )
    opened = open_run(out, Running.pick(settings), model, elsewhere=new, catalog=bool(writing.tables))
    run = replace(opened.run, command="cluster")
    _save(run, writing, lambda _: edited(opened, corrections, group_col), new)


def _find(
    settings: dict[str, Any],
    out: str,
    topic: Any = None,
    like: Any = None,
    min_share: Any = None,
    limit: int = 20,
    **places: str,
) -> None:
    def ask(opened: FinishedRun) -> pa.Table:
        return questions.found(opened, topic, like, min_share, limit)

    _answer(
        settings,
        out,
        ask,
        "passages",
        lambda rows: answers.passages(rows, len(rows) + len(topic or [0]) > limit),
        **places,
    )


def _by(settings: dict[str, Any], out: str, column: str, **places: str) -> None:
    _answer(settings, out, lambda opened: questions.compared(opened, column), "groups", answers.groups, **places)


def _answer(
    settings: dict[str, Any],
    out: str,
    ask: Callable[[FinishedRun], pa.Table],
    sheet: str,
    shown: Callable[[pa.Table], str],
    model: str | None = None,
    file: str | None = None,
) -> None:
    if file is not None:
        file_kind(file)
    opened = open_run(out, Running.pick(settings), model, elsewhere=file)
    with closing(opened.run.engine) as engine:
        rows = ask(opened)
        if file is not None:
            write_file(rows, sheet, file, engine)
    _say(shown(rows) if file is None else f"wrote {len(rows):,} row{'s' * (len(rows) != 1)} to {file}")


def _start(command: str, inputs: Any, settings: dict[str, Any], out: str, other: str | None) -> PipelineRun:
    return PipelineRun(command, Paths(inputs) if isinstance(inputs, list) else inputs, settings, out, other)


def _save(
    run: RunContext,
    writing: Writing,
    work: Callable[[Output], FinishedRun],
    out: str,
    batch: str | None = None,
    model: FittedModel | None = None,
) -> None:
    with output_of(run, out, writing, batch, model) as output, closing(run.engine):
        run.engine.prepare(output)
        small = save(finished := work(output), output, writing)
    page = f"; open {out.rstrip('/')}/{REPORT}" if run.command == "cluster" else ""
    groups = f"{answers.groups(small['groups'])}\n\n" if "groups" in small else ""
    _say(f"{groups}{summary(finished.record, finished.made.topics)}\nwrote {out}{page}")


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
    "edit": _edit,
    "find": _find,
    "by": _by,
    "report": _report,
    "name": _name,
}
