"""One run of `cluster`, `assign` or `segment`: from the user's input and settings to the pipeline's result."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from operator import add, itemgetter
from typing import Any

import pyarrow as pa

from segspark import jobs
from segspark.api.run_record import printable, run_record
from segspark.blocks.documents import REJECTED, Documents
from segspark.blocks.intake import reject_uncounted
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.base import BaseEngine, log
from segspark.engine.choice import engine_to_read
from segspark.errors import InputError, SettingsError
from segspark.files.folders import is_remote
from segspark.jobs import JobOutput
from segspark.model import FittedModel
from segspark.read import document_schema
from segspark.read.sources import Source
from segspark.settings.files import updated
from segspark.settings.layers import layered
from segspark.settings.method import Clustering, Segmenting
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.text.language import language_code

# Blocks, each with a part of every table in the schemas beside them.
TableGroup = tuple[Blocks[Tables], dict[str, pa.Schema]]


def checked(settings: Mapping[str, Any], *groups: Any) -> dict[str, Any]:
    """The values of these groups of settings, from all their layers."""
    values = layered(settings, *groups, presets=Clustering in groups)
    language_code(values.get("language", "auto"))
    return values


@dataclass
class RunContext:
    """The command that made a result or will make it, what it read, and what it runs on."""

    command: str
    source: Source
    engine: BaseEngine

    def input_tables(self, documents: Blocks[Documents]) -> TableGroup:
        empty = Documents(document_schema(self.source.reading).empty_table(), REJECTED.empty_table())
        return documents.map(_input_tables), {name: table.schema for name, table in _input_tables(empty).items()}


class PipelineRun(RunContext):
    """Making one chooses the engine. Its method of the same name as `command` does the work."""

    def __init__(self, command: str, documents: Any, values: Mapping[str, Any], *paths: str | None) -> None:
        """`paths` are the other places that the run will touch; a remote one calls for Spark."""
        self.values, self.running = values, Running.pick(values)
        documents = list(documents) if isinstance(documents, Iterator) else documents  # it may be read twice
        source = Source(documents, Reading.pick(values))
        engine = engine_to_read(source, self.running, *paths, catalog=bool(values.get("tables")))
        super().__init__(command, source, engine)

    def cluster(self, previous: FittedModel | None) -> "FinishedRun":
        values = self.values
        if previous is not None:
            # A refit keeps the method. Its topics are not leaves of its own bisections, so it must refine.
            earlier, topics = (
                asdict(self._suited(previous.settings)),
                updated(previous.settings.sought, values.get("topics")),
            )
            values = earlier | {"k": "auto", "labels_col": None} | dict(values) | {"refine": True, "topics": topics}
        settings = Clustering.pick(values)
        with self._closing_on_error():
            made = jobs.cluster(
                self.documents(settings.count_columns, labels=settings.labels_col),
                settings,
                previous=previous,
                lsa_corpus=self.lsa_corpus(settings.lsa_corpus),
                strict=self.source.reading.strict,
                max_rejected=self.source.reading.max_rejected,
            )
            return finish(self, made, settings)

    def assign(self, model: FittedModel) -> "FinishedRun":
        language = model.terms.language
        if language_code(self.values.get("language", "auto")) not in ("auto", language):
            raise SettingsError(f"the model's language is '{language}'; drop 'language', or fit a new model")
        changes = {name: self.values[name] for name in ("sentences", "force_topic", "min_share") if name in self.values}
        if "min_share" in changes and (model.settings.mapping == "any" or model.settings.whole_documents):
            log.warning("min_share has no effect, since this model decides memberships by another rule")
        with self._closing_on_error():
            settings = replace(self._suited(model.settings), **changes)
            documents = self.documents(settings.count_columns, spread=False)
            made = jobs.assign(
                documents, replace(model, settings=settings), max_rejected=self.source.reading.max_rejected
            )
            return finish(self, made, settings)

    def segment(self) -> "FinishedRun":
        settings = Segmenting.pick(self.values)
        with self._closing_on_error():
            documents, corpus = self.documents(settings.count_columns), self.lsa_corpus(settings.lsa_corpus)
            made = jobs.segment(documents, settings, lsa_corpus=corpus, max_rejected=self.source.reading.max_rejected)
            return finish(self, made, settings)

    def documents(
        self, count_columns: tuple[str, ...] = (), spread: bool = True, labels: str | None = None
    ) -> Blocks[Documents]:
        """With the columns of counts and of `labels` kept, and without the documents that lack a count."""
        reading = self.source.reading
        keep = tuple(dict.fromkeys((*reading.keep, *count_columns, *filter(None, [labels, reading.group_col]))))
        if keep != reading.keep:
            self.source = replace(self.source, reading=replace(reading, keep=keep))
        documents = self.engine.read(self.source, spread)
        for column in count_columns:
            documents = documents.map(partial(reject_uncounted, column=column, strict=reading.strict))
        return documents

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

    def _suited(self, settings: Clustering) -> Clustering:
        """A model's settings for this input. Counts from a column that it lacks are chosen automatically."""
        absent = {column for column in settings.count_columns if not self._has_values(column)}
        for column in sorted(absent):
            log.info("the input has no column '%s', so the counts that it gave in the fit are chosen", column)
        return settings.without_columns(absent)

    def _has_values(self, column: str) -> bool:
        """In the first block of any partition. The columns of remote files show only once they are read."""

        def filled(blocks: Iterator[Documents]) -> Iterator[int]:
            return (len(block) - block.table[column].null_count for block in islice(blocks, 1))

        source = Source(self.source.given, replace(self.source.reading, keep=(column,), strict=False))
        try:
            return bool(self.engine.read(source, spread=False).pipe(filled).fold(add))
        except InputError as error:
            if f"'{column}'" not in str(error):
                raise
            return False

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(self.engine.close)
            yield
            stack.pop_all()


def finish(run: RunContext, made: JobOutput, method: Segmenting) -> "FinishedRun":
    record = run_record(run.command, run.source, run.engine, made, method)
    for warning in record["warnings"]:
        log.warning("%s", printable(warning))
    return FinishedRun(run, made, record)


@dataclass(frozen=True)
class FinishedRun:
    """`record` is the contents of run.json. The tables are lazy, and last until the engine is closed."""

    run: RunContext
    made: JobOutput
    record: dict[str, Any]

    @property
    def inputs(self) -> Blocks[Tables]:
        return self.made.documents.map(_input_tables)

    def table_groups(self) -> list[TableGroup]:
        """The tables that grow with the corpus."""
        return [self.run.input_tables(self.made.documents), (self.made.results, self.made.schemas)]

    def table(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        """One table, in at least one block."""
        for blocks, schemas in self.table_groups():
            if name in schemas:
                if self.made.records.total == 0:
                    return self.run.engine.distribute([schemas[name].empty_table()]), schemas[name]
                return blocks.map(itemgetter(name)), schemas[name]
        raise AttributeError(f"{self.run.command} makes no {name} table")

    def todays(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        """One table, with all the columns that it has in this release."""
        return self.table(name)

    @property
    def has_shares(self) -> bool:
        return True

    def topics(self) -> pa.Table:
        if self.made.topics is None:
            raise InputError("segment finds no topics; use cluster")
        return self.made.topics

    def labels(self) -> dict[int, str]:
        return dict(zip(*self.topics().select(["topic", "label"]).to_pydict().values(), strict=True))

    def model(self, purpose: str) -> FittedModel:
        self.topics()
        if self.made.model is None:
            raise SettingsError(f"a result of assign holds no model, which {purpose} needs; give it with --model")
        return self.made.model


def _input_tables(block: Documents) -> Tables:
    return {"documents": block.table.drop_columns("line"), "rejected": block.rejected}


def _first_length(blocks: Iterator[Documents]) -> Iterator[int]:
    return map(len, islice(blocks, 1))
