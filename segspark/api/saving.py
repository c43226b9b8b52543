"""Writing a job's whole result."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from segspark import report
from segspark.api.job import Job
from segspark.blocks.documents import REJECTED, Documents
from segspark.blocks.schemas import Tables
from segspark.engine.session import active_session
from segspark.errors import SettingsError
from segspark.pipeline.outcome import Outcome
from segspark.read import document_schema
from segspark.settings.running import Writing
from segspark.store import catalog
from segspark.store.folders import open_folder
from segspark.store.layout import REPORT
from segspark.store.model_format import model_files
from segspark.store.output import Output, open_output
from segspark.store.tables import export_table, write_table, write_tables

_TOPIC_TABLES = ("documents", "rejected", "memberships", "passages", "topics")
TABLES = {"cluster": _TOPIC_TABLES, "assign": _TOPIC_TABLES, "segment": ("documents", "rejected", "segments")}


def input_tables(block: Documents) -> Tables:
    return {"documents": block.table.drop_columns("line"), "rejected": block.rejected}


def input_schemas(job: Job) -> dict[str, pa.Schema]:
    empty = Documents(document_schema(job.source.reading).empty_table(), REJECTED.empty_table())
    return {name: table.schema for name, table in input_tables(empty).items()}


@dataclass(frozen=True)
class Saver:
    """Opened before the long work, so that a place that cannot be written is refused at once."""

    job: Job
    output: Output
    writing: Writing

    @classmethod
    @contextmanager
    def open(cls, job: Job, out: "str | os.PathLike[str]", writing: Writing, batch: str | None) -> Iterator["Saver"]:
        if batch is not None and job.command != "assign":
            raise SettingsError("only assign writes batches; drop 'batch'")
        if batch is not None and "batch" in map(str.lower, job.source.reading.keep):
            raise SettingsError("a batch has a column 'batch' of its own; leave that name out of --keep")
        if writing.tables and job.spark is None:
            raise SettingsError("catalog tables need Spark; use --engine spark, or drop --tables")
        with open_output(out, job.spark or active_session(), writing.overwrite, batch) as output:
            if writing.tables and job.spark:
                catalog.check_tables(writing.tables, TABLES[job.command], job.spark, writing.overwrite, batch)
            yield cls(job, output, writing)

    def save(self, outcome: Outcome, run: dict[str, Any]) -> None:
        job, output, writing = self.job, self.output, self.writing
        inputs = outcome.documents.map(input_tables)
        with job.engine.stage("writing the tables"):
            write_tables(inputs, input_schemas(job), output)
            write_tables(outcome.results, outcome.schemas, output)
            if outcome.topics is not None:
                write_table("topics", outcome.topics, output)
            for name in TABLES[job.command] if writing.export else ():
                export_table(name, str(writing.export), output)
        if job.command == "cluster" and outcome.model and outcome.topics is not None:
            with job.engine.stage("writing the model and the report"):
                for name, data in model_files(outcome.model).items():
                    output.staging.write(f"model/{name}", data)
                output.staging.write(
                    REPORT, report.render_report(inputs, outcome.results, outcome.topics, run).encode()
                )
        batch = {} if output.batch is None else {"batch": output.batch}
        output.commit(json.dumps(run | batch, indent=1).encode())
        if writing.tables and job.spark:
            with job.engine.stage("writing the catalog tables"):
                folder = open_folder(output.path, job.spark)
                catalog.publish(folder, writing.tables, TABLES[job.command], job.spark, output.batch)
