"""Writing all that a run made."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from segspark import report
from segspark.api.run import FinishedRun, PipelineRun
from segspark.errors import OutputError, SettingsError
from segspark.settings.groups import Writing
from segspark.store.folders import PathLike
from segspark.store.layout import REPORT, TABLES
from segspark.store.model_format import model_files
from segspark.store.output import Output, open_output
from segspark.store.tables import export_table, write_table


@contextmanager
def saving(
    run: PipelineRun, out: PathLike, writing: Writing, batch: str | None
) -> Iterator[Callable[[FinishedRun], None]]:
    """The call that saves the run. Entered before the long work, it refuses a bad place at once."""
    if batch is not None and run.command != "assign":
        raise SettingsError("only assign writes batches; drop 'batch'")
    if batch is not None and "batch" in map(str.lower, run.source.reading.keep):
        raise SettingsError("a batch has a column 'batch' of its own; leave that name out of --keep")
    if not os.fspath(out):
        raise OutputError("the output's path is empty; give a folder")
    with open_output(run.engine.folder(out), writing.overwrite, batch) as output:
        if writing.tables:
            run.engine.check_catalog(writing.tables, TABLES[run.command], writing.overwrite, batch)
        yield partial(_save, output, writing)


def _save(output: Output, writing: Writing, finished: FinishedRun) -> None:
    engine, command, made = finished.run.engine, finished.run.command, finished.made
    with engine.stage("writing the tables"):
        for blocks, schemas in finished.table_groups():
            engine.write(blocks, schemas, output)
        if made.topics is not None:
            write_table("topics", made.topics, output)
        if writing.export:
            for name in TABLES[command]:
                export_table(name, writing.export, output)
    if command == "cluster" and made.model and made.topics is not None:
        with engine.stage("writing the model and the report"):
            for name, data in model_files(made.model).items():
                output.staging.write(f"model/{name}", data)
            page = report.render_report(finished.inputs, made.results, made.topics, finished.record)
            output.staging.write(REPORT, page.encode())
    batch = {} if output.batch is None else {"batch": output.batch}
    output.commit(json.dumps(finished.record | batch, indent=1).encode())
    if writing.tables:
        with engine.stage("writing the catalog tables"):
            engine.publish(engine.folder(output.path), writing.tables, TABLES[command], output.batch)
