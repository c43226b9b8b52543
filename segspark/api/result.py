"""What a job returns."""

import os
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from segspark import report
from segspark.api.job import Job
from segspark.api.saving import Saver, input_schemas, input_tables
from segspark.api.text import printable, summary
from segspark.blocks.protocol import Blocks
from segspark.engine.base import log
from segspark.engine.spark import SparkEngine, spark_schema
from segspark.errors import InputError, SegsparkError
from segspark.pipeline.lookup import best_passages, rows_of
from segspark.pipeline.outcome import Outcome
from segspark.settings.fields import Settings
from segspark.settings.running import Writing

if TYPE_CHECKING:
    from segspark.api.model import Model


class Html(str):
    """Markup that a notebook shows."""

    def _repr_html_(self) -> str:
        return str(self)


class Result:
    """A job's tables. They are Spark frames if Spark read the documents, and pandas frames otherwise.

    It holds the caches behind them until `close`, or the end of a `with` block.
    """

    def __init__(self, job: Job, outcome: Outcome, method: Settings, model: "Model | None" = None) -> None:
        self._job, self._outcome, self._model, self._closed = job, outcome, model, False
        self.run: dict[str, Any] = job.record(outcome, method)
        for warning in self.warnings:
            log.warning("%s", printable(warning))

    @property
    def model(self) -> "Model":
        if self._model is None:
            raise AttributeError("segment fits no model; use cluster")
        return self._model

    @property
    def warnings(self) -> list[str]:
        return self.run["warnings"]

    @cached_property
    def topics(self) -> Any:
        return self._frame(self._topics())

    @cached_property
    def memberships(self) -> Any:
        return self._table("memberships")

    @cached_property
    def passages(self) -> Any:
        return self._table("passages")

    @cached_property
    def segments(self) -> Any:
        return self._table("segments")

    @cached_property
    def documents(self) -> Any:
        return self._table("documents")

    @cached_property
    def rejected(self) -> Any:
        return self._table("rejected")

    def topic_passages(self, topic: int, limit: int = 20) -> Any:
        """A topic's best passages, best first, with their text."""
        if topic not in self._topics()["topic"].to_pylist():
            raise InputError(f"there is no topic {topic!r}; see the topic column of result.topics")
        return self._frame(best_passages(self._blocks("passages")[0], self._blocks("documents")[0], topic, limit))

    def show_report(self) -> Html:
        """The report, for a notebook."""
        topics = self._topics()
        return Html(report.framed(report.render_report(self._inputs(), self._outcome.results, topics, self.run)))

    def show_document(self, doc_id: str | int) -> Html:
        """A document with its passages marked, for a notebook."""
        document, passages = (rows_of(self._blocks(name)[0], str(doc_id)) for name in ("documents", "passages"))
        if not document:
            raise InputError(f"there is no document '{doc_id}'; see the doc_id column of result.documents")
        return Html(report.document_html(document[0], passages, self._topics()))

    def save(
        self,
        out: "str | os.PathLike[str]",
        *,
        overwrite: bool = False,
        batch: str | None = None,
        export: str | None = None,
        tables: str | None = None,
    ) -> None:
        """Write everything to the folder `out`, all or nothing."""
        self._check_open()
        with Saver.open(self._job, out, Writing(overwrite, export, tables), batch) as saver:
            saver.save(self._outcome, self.run)

    def close(self) -> None:
        self._closed = True
        self._job.engine.close()

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return summary(self.run, self._outcome.topics)

    def _repr_html_(self) -> str | None:
        return None if self._outcome.topics is None else report.topic_table_html(self._outcome.topics)

    def _check_open(self) -> None:
        if self._closed:
            raise SegsparkError("this result is closed; read or save its tables before close()")

    def _topics(self) -> pa.Table:
        if self._outcome.topics is None:
            raise AttributeError("segment finds no topics; use cluster")
        return self._outcome.topics

    def _inputs(self) -> Blocks[dict[str, pa.Table]]:
        self._check_open()
        return self._outcome.documents.map(input_tables)

    def _blocks(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        groups = (self._inputs(), input_schemas(self._job)), (self._outcome.results, self._outcome.schemas)
        for blocks, schemas in groups:
            if name in schemas:
                return blocks.map(itemgetter(name)), schemas[name]
        raise AttributeError(f"{self._job.command} makes no {name} table")

    def _spark_engine(self) -> SparkEngine | None:
        engine = self._job.engine
        return engine if isinstance(engine, SparkEngine) and not self._job.source.in_memory else None

    def _table(self, name: str) -> Any:
        blocks, schema = self._blocks(name)
        if engine := self._spark_engine():
            return engine.to_frame(blocks, schema)
        table = blocks.fold(lambda a, b: pa.concat_tables([a, b]))
        return self._frame(schema.empty_table() if table is None else table)

    def _frame(self, table: pa.Table) -> Any:
        if engine := self._spark_engine():
            return engine.spark.createDataFrame(table.to_pylist(), spark_schema(table.schema))
        frame = table.to_pandas()
        # pandas would turn whole numbers with gaps into floats.
        gappy = [f.name for f in table.schema if pa.types.is_integer(f.type) and table[f.name].null_count]
        return frame.astype(dict.fromkeys(gappy, "Int64"))
