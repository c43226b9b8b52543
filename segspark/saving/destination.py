"""Saving a result. Every new result that reaches a folder goes through `Destination`."""

import json
import os
from contextlib import ExitStack, suppress

from segspark import report
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine, log
from segspark.errors import InputError, ModelError, OutputError, SettingsError
from segspark.files.folders import PathLike, writing_to
from segspark.files.layout import MODEL, REPORT, TABLES
from segspark.model import FittedModel
from segspark.queries.tables import ResultTables
from segspark.run_info import RunInfo
from segspark.saving.exports import export
from segspark.settings.running import Writing
from segspark.store.batches import check_no_worse, join_batches
from segspark.store.model_format import model_files
from segspark.store.model_store import load_model
from segspark.store.output import open_output
from segspark.store.tables import write_table
from segspark.store.workbook import require_openpyxl


class Destination(ExitStack):
    """A folder for one result. It is held from `claim` to the end of the `with` block, and `save` fills it."""

    def __init__(self, path: PathLike, writing: Writing, batch: str | None = None) -> None:
        super().__init__()
        if not os.fspath(path):
            raise OutputError("the output's path is empty; give a folder")
        if writing.export == "xlsx":
            require_openpyxl()
        self.path, self.writing, self.batch = path, writing, batch

    def claim(self, command: str, kept: list[str], model: FittedModel | None, engine: BaseEngine) -> None:
        """Before the long work, to refuse a bad place at once. `kept` are columns of the documents."""
        if self.batch is not None and command != "assign":
            raise SettingsError("only assign writes batches; drop 'batch'")
        if self.batch is not None and "batch" in map(str.lower, kept):
            raise SettingsError("a batch has a column 'batch' of its own; leave that name out of --keep")
        self._engine, folder = engine, engine.folder(self.path)
        self.output = self.enter_context(open_output(folder, self.writing.overwrite, self.batch))
        with suppress(ModelError):
            if command == "assign" and model and load_model(folder.child(MODEL), "").checksum == model.checksum:
                raise OutputError(
                    f"'{self.path}' holds the model that assign reads, which would be lost; choose another folder"
                )
        if self.writing.tables:
            engine.check_catalog(self.writing.tables, TABLES[command], self.writing.overwrite, self.batch)

    def save(self, tables: ResultTables, run: RunInfo, model: FittedModel | None) -> Tables:
        """All or nothing. Gives the tables that the driver holds."""
        engine, output, records = self._engine, self.output, tables.records
        if self.batch is not None and records.damage:
            check_no_worse(output, records.documents, records.warnings()[-1])
        engine.start_over()
        small, warnings = _small_tables(tables, run["settings"].get("group_col"))
        run, files = {key: value for key, value in run.items() if key != "batch"}, {}
        with writing_to(output.folder.path):
            with engine.stage("writing the tables"):
                for blocks, schemas in tables.groups:
                    engine.write(blocks, schemas, output)
                for name, table in small.items():
                    write_table(name, table, output)
                if self.writing.export:
                    warnings += export(tables, run["command"], small, self.writing.export, output, engine)
            if self.batch is not None:
                run["batch"] = self.batch
                schemas = tables.schemas | {"topics": small["topics"].schema}
                warnings += join_batches(output, run.get("model", {}).get("family"), schemas)
            for warning in warnings:
                log.warning("%s", warning)
            run["warnings"] = list(dict.fromkeys(run["warnings"] + warnings))
            if model and run["command"] == "cluster":
                with engine.stage("writing the model and the report"), output.writing(REPORT) as page:
                    files = model_files(model)
                    page.write(report.render_report(*tables.for_report(), self._with_stages(run)).encode())
            output.commit(json.dumps(self._with_stages(run), indent=1).encode(), files)
        if self.writing.tables:
            with engine.stage("writing the catalog tables"):
                run_id = run.get("id", run["created"])  # earlier releases gave a run no id
                engine.publish(output.folder, self.writing.tables, TABLES[run["command"]], self.batch, run_id)
        return small

    def _with_stages(self, run: RunInfo) -> RunInfo:
        """Those of this saving take the place of an earlier one's."""
        stages = {stage["name"]: stage for stage in (*run["stages"], *self._engine.stages)}
        return run | {"stages": list(stages.values())}


def _small_tables(tables: ResultTables, group_col: str | None) -> tuple[Tables, list[str]]:
    """The topics and the groups, with any warning. A column that is no good for groups must not cost the run."""
    if tables.all_topics is None:
        return {}, []
    small = {"topics": tables.all_topics}
    try:
        return small | ({} if group_col is None else {"groups": tables.by(group_col)}), []
    except InputError as error:
        return small, [str(error)]
