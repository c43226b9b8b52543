"""Writing all that a run made."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from segspark import report
from segspark.api.exporting import export
from segspark.api.questions import compared
from segspark.api.run import FinishedRun, RunContext
from segspark.api.run_record import printable
from segspark.blocks.schemas import Tables
from segspark.engine.base import log
from segspark.errors import InputError, ModelError, OutputError, SettingsError
from segspark.files.folders import PathLike, writing_to
from segspark.files.layout import MODEL, REPORT, TABLES
from segspark.model import FittedModel
from segspark.settings.running import Writing
from segspark.store.batches import check_no_worse, join_batches
from segspark.store.model_format import model_files
from segspark.store.model_store import load_model
from segspark.store.output import Output, open_output
from segspark.store.tables import write_table
from segspark.store.workbook import require_openpyxl


@contextmanager
def output_of(
    run: RunContext, out: PathLike, writing: Writing, batch: str | None, model: FittedModel | None
) -> Iterator[Output]:
    """Entered before the long work, it refuses a bad place at once. `model` is the one that an `assign` reads."""
    if batch is not None and run.command != "assign":
        raise SettingsError("only assign writes batches; drop 'batch'")
    if batch is not None and "batch" in map(str.lower, run.source.reading.keep):
        raise SettingsError("a batch has a column 'batch' of its own; leave that name out of --keep")
    if writing.export == "xlsx":
        require_openpyxl()
    if not os.fspath(out):
        raise OutputError("the output's path is empty; give a folder")
    with open_output(run.engine.folder(out), writing.overwrite, batch) as output:
        with suppress(ModelError):
            if (
                run.command == "assign"
                and model
                and load_model(output.folder.child(MODEL), "").checksum == model.checksum
            ):
                raise OutputError(
                    f"'{out}' holds the model that assign reads, which would be lost; choose another folder"
                )
        if writing.tables:
            run.engine.check_catalog(writing.tables, TABLES[run.command], writing.overwrite, batch)
        yield output


def save(finished: FinishedRun, output: Output, writing: Writing) -> Tables:
    """Gives the tables that the driver holds."""
    engine, command, made, record = finished.run.engine, finished.run.command, finished.made, finished.record
    if output.batch is not None and made.records.damage:
        check_no_worse(output, made.records.documents, made.records.warnings()[-1])
    small, warnings = _small_tables(finished)
    fitted = made.model if command == "cluster" else None
    with writing_to(output.folder.path):
        with engine.stage("writing the tables"):
            for blocks, schemas in finished.table_groups():
                engine.write(blocks, schemas, output)
            for name, table in small.items():
                write_table(name, table, output)
            if writing.export:
                warnings += export(finished, writing.export, output, small)
        for warning in warnings:
            log.warning("%s", printable(warning))
        record = {key: value for key, value in record.items() if key != "batch"}
        record |= {"warnings": list(dict.fromkeys(record["warnings"] + warnings))}
        files = {}
        if fitted and made.topics is not None:
            with engine.stage("writing the model and the report"), output.writing(REPORT) as page:
                files = model_files(fitted)
                page.write(report.render_report(finished.inputs, made.results, made.topics, record).encode())
        if output.batch is not None:
            record = record | {"batch": output.batch, "warnings": record["warnings"] + _joined(finished, output)}
        output.commit(json.dumps(record, indent=1).encode(), files)
    if writing.tables:
        with engine.stage("writing the catalog tables"):
            engine.publish(output.folder, writing.tables, TABLES[command], output.batch)
    return small


def _small_tables(finished: FinishedRun) -> tuple[Tables, list[str]]:
    """The topics and the groups, with any warning. A column that is no good for groups must not cost the run."""
    if finished.made.topics is None:
        return {}, []
    small, column = {"topics": finished.topics()}, finished.run.source.reading.group_col
    try:
        return small | ({} if column is None else {"groups": compared(finished, column)}), []
    except InputError as error:
        return small, [str(error)]


def _joined(finished: FinishedRun, output: Output) -> list[str]:
    made = finished.made
    assert made.model and made.topics is not None
    schemas = {name: schema for _, group in finished.table_groups() for name, schema in group.items()}
    warnings = list(join_batches(output, made.model.family, schemas | {"topics": made.topics.schema}))
    for warning in warnings:
        log.warning("%s", printable(warning))
    return warnings
