"""Changes to what is already saved: a model's names for its topics, and a result's report."""

from collections.abc import Mapping
from contextlib import closing

from segspark import report
from segspark.api.reopen import open_run
from segspark.api.result import Model
from segspark.engine.choice import engine_for
from segspark.errors import InputError
from segspark.settings.groups import Running
from segspark.store.layout import REPORT, read_run
from segspark.store.locks import amending
from segspark.store.model_store import save_names


def rewrite_names(path: str, names: Mapping[int, str], running: Running) -> Model:
    """Give the topics of a saved model these names, if any."""
    engine = engine_for(running, path)
    model = Model(engine.load_model(path)).name_topics(names)
    if not names:
        return model
    with amending(folder := engine.folder(path)) as check:
        # Again, since a refit may have ended in the meantime.
        model = Model(engine.load_model(path)).name_topics(names)
        check()
        save_names(model._data, folder)
    return model


def rewrite_report(out: str, running: Running) -> str:
    """Write the report again, of the last batch if any, with the model's present names. Returns its path."""
    folder = engine_for(running, out).folder(out)
    read_run(folder)  # so that no lock is made beside a mistyped path
    with amending(folder) as check, closing((opened := open_run(out, running, last_batch=True)).run.engine) as engine:
        if opened.made.topics is None:
            raise InputError(f"'{out}' has no topics table; give the output of cluster or assign")
        with engine.stage("writing the report"):
            page = report.render_report(opened.inputs, opened.made.results, opened.made.topics, opened.record)
        check()
        folder.replace(REPORT, page.encode())
    return f"{folder.path}/{REPORT}"
