"""Changes to what is already saved: a model's names for its topics, and a result's report."""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import product

import pyarrow.parquet as pq

from segspark import report
from segspark.engine.base import log
from segspark.engine.choice import active_engine, engine_for
from segspark.errors import OutputError
from segspark.files.folders import ArrowFolder, Folder, PathLike, Unreachable, absolute, writing_to
from segspark.files.layout import REPORT, RUN, WORKBOOK, result_around
from segspark.model import FittedModel
from segspark.saving.exports import export
from segspark.saving.reopen import engine_to_open, read_result, relabelled
from segspark.settings.running import Running
from segspark.store.export import WRITERS
from segspark.store.locks import amending
from segspark.store.model_store import save_names
from segspark.store.output import amendment
from segspark.store.tables import read_table, table_files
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
        log.warning("%s", warning)
    return model


def rewrite_report(out: str, running: Running) -> str:
    """Write the report again, of the last batch if any, with the model's present names. Returns its path."""
    with closing(engine_to_open(out, running)) as engine, amending(folder := engine.folder(out)) as check:
        tables, run, _ = read_result(out, engine, last_batch=True)
        with engine.stage("writing the report"):
            page = report.render_report(*tables.for_report(), run)
        check()
        folder.replace(REPORT, page.encode())
    return f"{folder.path}/{REPORT}"


def write_full_report(out: str, path: str, running: Running) -> str:
    """Over all documents, of the last batch if any. Returns the path of its page."""
    if not path:
        raise OutputError("the full report's path is empty; give a folder")
    with closing(engine_to_open(out, running)) as engine:
        tables, run, _ = read_result(out, engine, last_batch=True)
        shown = tables.for_report()
        # Tasks write the files themselves, and have no JVM to do it with.
        with amending(folder := ArrowFolder(absolute(path))), engine.stage("writing the full report"):
            return report.write_full_report(*shown, run, folder)


def _spread_names(folder: Folder, running: Running) -> None:
    """To every file that has labels, in the result that holds this model. If it is stopped, a rerun mends the rest."""
    if (folder := result_around(folder)).read(RUN) is None:
        return
    with closing(engine_to_open(folder.path, running)) as engine, writing_to(folder.path):
        (tables, run, model), present = read_result(folder.path, engine), folder.names()
        if model is None or run.get("model", {}).get("checksum", model.checksum) != model.checksum:
            log.warning("the tables in '%s' come from another model, and keep their labels", folder.path)
            return
        run["warnings"] = [*(warning for warning in run["warnings"] if SAME_NAME not in warning), *namesakes(model)]
        with amendment(folder) as staged:
            small = {name: relabelled(read_table(folder, name), model) for name in _labelled_tables(present)}
            for name, table in small.items():
                with staged.writing(table_files(folder, name)[0]) as sink:
                    pq.write_table(table, sink)
            for (name, table), kind in product(small.items(), WRITERS):
                if (file := f"{kind}/{name}.{kind}") in present:
                    with staged.writing(file) as sink:
                        WRITERS[kind]([table], table.schema, sink)
            if f"xlsx/{WORKBOOK}" in present:
                export(tables, "cluster", small, "xlsx", staged, engine)
            with engine.stage("writing the report"), staged.writing(REPORT) as sink:
                sink.write(report.render_report(*tables.for_report(), run).encode())
            with staged.writing(RUN) as sink:
                sink.write(json.dumps(run, indent=1).encode())


def _labelled_tables(files: list[str]) -> list[str]:
    return [name for name in ("topics", "groups") if any(file.startswith(f"{name}/part-") for file in files)]
