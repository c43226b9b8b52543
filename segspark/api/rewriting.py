"""Changes to what is already saved: a model's names for its topics, and a result's report."""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import product
from typing import Any

import pyarrow.parquet as pq

from segspark import report
from segspark.api.exporting import export
from segspark.api.reopen import StoredRun, open_run, relabelled
from segspark.api.run_record import printable
from segspark.engine.base import log
from segspark.engine.choice import active_engine, engine_for
from segspark.files.folders import Folder, PathLike, Unreachable, writing_to
from segspark.files.layout import REPORT, RUN, WORKBOOK, read_run, result_around
from segspark.model import FittedModel
from segspark.settings.running import Running
from segspark.store.export import WRITERS
from segspark.store.locks import amending
from segspark.store.model_store import save_names
from segspark.store.output import amendment
from segspark.store.tables import read_table
from segspark.topics.corrections import SAME_NAME, namesakes


def rewrite_names(path: str, names: Mapping[int, str], running: Running) -> FittedModel:
    """Give the topics of a saved model these names, if any, and so too in the result that holds it."""
    with closing(engine_for(running, path)) as engine:
        model = engine.load_model(path).named(names)
        if not names:
            return model
        with amending(folder := engine.folder(path)) as check:
            # Again, since a refit may have ended in the meantime.
            model = engine.load_model(path).named(names)
            check()
            save_names(model, folder)
            _spread_names(folder, running)
    return warned(model)


def save_named(model: FittedModel, path: PathLike, overwrite: bool) -> None:
    """A model that takes the place of a result's own brings its names to the rest of that."""
    with closing(active_engine()) as engine:
        engine.save_model(model, path, overwrite)
        with suppress(Unreachable):
            if result_around(folder := engine.folder(path)).read(RUN) is not None:
                with amending(folder):
                    _spread_names(folder, Running())


def warned(model: FittedModel) -> FittedModel:
    for warning in namesakes(model):
        log.warning("%s", printable(warning))
    return model


def rewrite_report(out: str, running: Running) -> str:
    """Write the report again, of the last batch if any, with the model's present names. Returns its path."""
    folder = engine_for(running, out).folder(out)
    read_run(folder)  # so that no lock is made beside a mistyped path
    with amending(folder) as check, closing((opened := open_run(out, running, last_batch=True)).run.engine):
        page = _report(opened, opened.record)
        check()
        folder.replace(REPORT, page)
    return f"{folder.path}/{REPORT}"


def _report(opened: StoredRun, record: dict[str, Any]) -> bytes:
    with opened.run.engine.stage("writing the report"):
        return report.render_report(opened.inputs, opened.made.results, opened.topics(), record).encode()


def _spread_names(folder: Folder, running: Running) -> None:
    """To every file that has labels, in the result that holds this model. If it is stopped, a rerun mends the rest."""
    if (folder := result_around(folder)).read(RUN) is None:
        return
    opened, present = open_run(folder.path, running), folder.names()
    model, record = opened.model("naming"), opened.record
    if record.get("model", {}).get("checksum", model.checksum) != model.checksum:
        log.warning("the tables in '%s' come from another model, and keep their labels", folder.path)
        return
    others = [warning for warning in record["warnings"] if SAME_NAME not in warning]
    record = record | {"warnings": [*others, *namesakes(model)]}
    with closing(opened.run.engine), writing_to(folder.path), amendment(folder) as staged:
        small = {}
        for file in (file for file in present if file.startswith(("topics/", "groups/")) and file.endswith(".parquet")):
            name = file.partition("/")[0]
            small[name] = relabelled(read_table(folder, name), model)
            with staged.writing(file) as sink:
                pq.write_table(small[name], sink)
        for (name, table), kind in product(small.items(), WRITERS):
            if (file := f"{kind}/{name}.{kind}") in present:
                with staged.writing(file) as sink:
                    WRITERS[kind]([table], table.schema, sink)
        if f"xlsx/{WORKBOOK}" in present:
            export(opened, "xlsx", staged, dict(sorted(small.items(), reverse=True)))
        for file, data in ((REPORT, _report(opened, record)), (RUN, json.dumps(record, indent=1).encode())):
            with staged.writing(file) as sink:
                sink.write(data)
