"""Changes to what is already saved: a model's names for its topics, and a result's report."""

from collections.abc import Mapping
from contextlib import closing

import pyarrow as pa

from segspark import report
from segspark.api.result import Model
from segspark.engine.choice import engine_for
from segspark.settings.groups import Running
from segspark.store.layout import REPORT, batch_prefix, read_run
from segspark.store.locks import amending
from segspark.store.model_store import save_names
from segspark.store.tables import read_table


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
    with closing(engine_for(running, out)) as engine:
        folder = engine.folder(out)
        read_run(folder)  # so that no lock is made beside a mistyped path
        with amending(folder) as check, engine.stage("writing the report"):
            run = read_run(folder)
            prefix = batch_prefix(run.get("batch"))
            topics = read_table(folder, "topics", prefix)
            if run["command"] == "cluster":
                topics = _relabelled(topics, Model(engine.load_model(folder.path)).labels)
            inputs, results = (
                engine.read_stored(folder, a, prefix).union(engine.read_stored(folder, b, prefix))
                for a, b in (("documents", "rejected"), ("passages", "memberships"))
            )
            page = report.render_report(inputs, results, topics, run)
            check()
            folder.replace(REPORT, page.encode())
    return f"{folder.path}/{REPORT}"


def _relabelled(topics: pa.Table, labels: Mapping[int, str]) -> pa.Table:
    column = pa.array([labels.get(row["topic"], row["label"]) for row in topics.to_pylist()], pa.string())
    return topics.set_column(topics.schema.get_field_index("label"), "label", column)
