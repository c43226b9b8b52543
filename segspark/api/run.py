"""One run of `cluster`, `assign` or `segment`: from the user's input and settings to the pipeline's outcome."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from operator import add, itemgetter
from typing import Any

import pyarrow as pa

from segspark.api.run_record import printable, run_record
from segspark.blocks.documents import REJECTED, Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine, log
from segspark.engine.choice import engine_to_read
from segspark.errors import InputError, SettingsError
from segspark.model import ModelData
from segspark.pipeline.assign import assign_documents
from segspark.pipeline.cluster import cluster_documents
from segspark.pipeline.counted import reject_uncounted
from segspark.pipeline.outcome import Outcome
from segspark.pipeline.segmenting import segment_documents
from segspark.read import document_schema
from segspark.read.sources import Source
from segspark.settings.clustering import Clustering
from segspark.settings.fields import Settings
from segspark.settings.layers import layered
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.settings.segmenting import Segmenting
from segspark.store.folders import is_remote
from segspark.text.language import language_code


def checked(settings: Mapping[str, Any], *groups: Any) -> dict[str, Any]:
    """The values of these groups of settings, from all their layers."""
    values = layered(settings, *groups, presets=Clustering in groups)
    language_code(values.get("language", "auto"))
    return values


class PipelineRun:
    """Making one chooses the engine. Its method of the same name as `command` does the work."""

    def __init__(self, command: str, documents: Any, values: Mapping[str, Any], *paths: str | None) -> None:
        """`paths` are the other places that the run will touch; a remote one calls for Spark."""
        self.command, self.values = command, values
        self.source, self.running = Source(documents, Reading.pick(values)), Running.pick(values)
        self.engine: BaseEngine = engine_to_read(self.source, self.running, *paths, catalog=bool(values.get("tables")))

    def cluster(self, previous: ModelData | None) -> "FinishedRun":
        values = self.values
        if previous is not None:
            # A refit keeps the method. Its topics are not leaves of its own bisections, so it must refine.
            values = asdict(previous.settings) | {"k": "auto"} | dict(values) | {"refine": True}
        settings = Clustering.pick(values)
        with self._closing_on_error():
            documents, strict = self.documents(settings.sets_col), self.source.reading.strict
            outcome = cluster_documents(documents, settings, previous, strict, self.running.max_rejected)
            return self._finished(outcome, settings)

    def assign(self, model: ModelData) -> "FinishedRun":
        cutter = model.cutter
        if language_code(self.values.get("language", "auto")) not in ("auto", cutter.language):
            raise SettingsError(f"the model's language is '{cutter.language}'; drop 'language', or fit a new model")
        settings = replace(cutter.settings, sentences=self.values.get("sentences", cutter.settings.sentences))
        model = replace(model, cutter=replace(cutter, settings=settings))
        with self._closing_on_error():
            documents = self.documents(settings.sets_col, spread=False)
            return self._finished(assign_documents(documents, model, self.running.max_rejected), settings)

    def segment(self) -> "FinishedRun":
        settings = Segmenting.pick(self.values)
        with self._closing_on_error():
            corpus = self.lsa_corpus(settings.lsa_corpus)
            documents = self.documents(settings.segments_col)
            return self._finished(segment_documents(documents, settings, corpus, self.running.max_rejected), settings)

    def documents(self, count_column: str | None = None, spread: bool = True) -> Blocks[Documents]:
        """With `count_column` kept, and without the documents that have no count in it."""
        reading = self.source.reading
        if count_column is not None and count_column not in reading.keep:
            self.source = replace(self.source, reading=replace(reading, keep=(*reading.keep, count_column)))
        documents = self.engine.read(self.source, spread)
        if count_column is None:
            return documents
        return documents.map(partial(reject_uncounted, column=count_column, strict=reading.strict))

    def lsa_corpus(self, path: str | None) -> Blocks[Documents] | None:
        """It has the input's encoding, and either the input's text column or a plain `text`."""
        if path is None:
            return None
        plain = Reading(encoding=self.source.reading.encoding)
        if text_col := self.source.reading.text_col:
            with suppress(InputError):
                corpus = self.engine.read(Source(path, replace(plain, text_col=text_col)))
                # The columns of remote files show only once they are read.
                if not is_remote(self.engine.qualified(path)) or corpus.pipe(_first_length).fold(add):
                    return corpus
        return self.engine.read(Source(path, plain))

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(self.engine.close)
            yield
            stack.pop_all()

    def _finished(self, outcome: Outcome, method: Settings) -> "FinishedRun":
        record = run_record(self.command, self.source, self.engine, outcome, method)
        for warning in record["warnings"]:
            log.warning("%s", printable(warning))
        return FinishedRun(self, outcome, record)


@dataclass(frozen=True)
class FinishedRun:
    """`record` is the contents of run.json. The tables are lazy, and last until the engine is closed."""

    run: PipelineRun
    outcome: Outcome
    record: dict[str, Any]

    @property
    def inputs(self) -> Blocks[Tables]:
        return self.outcome.documents.map(_input_tables)

    def table_groups(self) -> list[tuple[Blocks[Tables], dict[str, pa.Schema]]]:
        """The tables that grow with the corpus: blocks, each with a part of every table in the schemas beside them."""
        empty = Documents(document_schema(self.run.source.reading).empty_table(), REJECTED.empty_table())
        schemas = {name: table.schema for name, table in _input_tables(empty).items()}
        return [(self.inputs, schemas), (self.outcome.results, self.outcome.schemas)]

    def table(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        """One table, in at least one block."""
        for blocks, schemas in self.table_groups():
            if name in schemas:
                if self.outcome.intake.records == 0:
                    return self.run.engine.distribute([schemas[name].empty_table()]), schemas[name]
                return blocks.map(itemgetter(name)), schemas[name]
        raise AttributeError(f"{self.run.command} makes no {name} table")


def _input_tables(block: Documents) -> Tables:
    return {"documents": block.table.drop_columns("line"), "rejected": block.rejected}


def _first_length(blocks: Iterator[Documents]) -> Iterator[int]:
    return map(len, islice(blocks, 1))
