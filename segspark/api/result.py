"""What the functions return: a run's tables, and the fitted model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from segspark import report
from segspark.api import questions
from segspark.api.editing import Namer, corrections_of, edited, names_by
from segspark.api.rewriting import save_named, warned
from segspark.api.run import FinishedRun, PipelineRun
from segspark.api.run_record import summary
from segspark.api.saving import output_of, save
from segspark.blocks.protocol import Blocks
from segspark.errors import InputError, SegsparkError
from segspark.files.folders import PathLike
from segspark.model import FittedModel
from segspark.queries.lookup import best_passages, rows_of
from segspark.settings.layers import layered
from segspark.settings.method import Assigning
from segspark.settings.reading import Reading
from segspark.settings.running import Running, Writing

_LAZY_TABLES = ("memberships", "passages", "segments", "documents", "rejected")


class Html(str):
    """Markup that a notebook shows."""

    def _repr_html_(self) -> str:
        return str(self)


class Result:
    """A run's tables. They are Spark frames if Spark read the documents, and pandas frames otherwise.

    It holds the caches behind them until `close`, or the end of a `with` block.
    """

    def __init__(self, finished: FinishedRun, model: "Model | None" = None, sharing: set[int] | None = None) -> None:
        self._finished, self._closed = finished, False
        self._engine, self._source, self._made = finished.run.engine, finished.run.source, finished.made
        fitted, topics = self._made.model, self._made.topics
        self._model = model or (Model(fitted, lambda: topics) if fitted else None)
        # The open results that rest on the engine's caches: this one, and those that it was edited from or into.
        self._sharing = set() if sharing is None else sharing
        self._sharing.add(id(self))
        self.run: dict[str, Any] = finished.record

    @property
    def model(self) -> "Model":
        if self._model is None:
            self._topics()
            raise AttributeError("a result of assign holds no model; give it to open as model=")
        return self._model

    @property
    def warnings(self) -> list[str]:
        return self.run["warnings"]

    @cached_property
    def topics(self) -> Any:
        self._topics()
        return self._engine.frame(self._finished.topics(), self._source)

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
        best = best_passages(self._blocks("passages"), self._blocks("documents"), topic, limit)
        return self._engine.frame(best, self._source)

    def find(
        self, topics: Any = None, like: str | None = None, *, min_share: float | None = None, limit: int = 20
    ) -> Any:
        """The best passages, with their text: of the documents that have all `topics`, or `like` a text, or both.

        Topics are given by id or by name. `min_share` takes the place of the rule by which documents are members.
        """
        return self._engine.frame(questions.found(self._open(), topics, like, min_share, limit), self._source)

    def shares(self) -> Any:
        """A row for each document, with its `doc_id` and a column such as `topic_3` for each topic. No threshold."""
        return self._engine.frame_of_blocks(*questions.wide_shares(self._open()), self._source)

    def by(self, column: str) -> Any:
        """Each topic's mean share in each group: the documents that have one value in a kept column."""
        return self._engine.frame(questions.compared(self._open(), column), self._source)

    def edit(
        self,
        *,
        merge: Iterable[Iterable[int]] | None = None,
        drop: Iterable[int] | None = None,
        split: Mapping[int, int] | None = None,
        rename: Mapping[int, str | None] | Namer | None = None,
    ) -> "Result":
        """A new result, with topics merged, dropped, split into so many parts, and named. This one stays as it is."""
        finished = self._open()
        if callable(rename):
            if merge or drop or split:
                with self.edit(merge=merge, drop=drop, split=split) as first:
                    return first.edit(rename=rename)
            rename = names_by(rename, finished.model("edit"), self._made.topics)
        return Result(edited(finished, corrections_of(merge, drop, split, rename)), sharing=self._sharing)

    def show_report(self) -> Html:
        """The report, for a notebook."""
        topics = self._topics()
        return Html(report.framed(report.render_report(self._open().inputs, self._made.results, topics, self.run)))

    def show_document(self, doc_id: str | int) -> Html:
        """A document with its passages marked, for a notebook."""
        document, passages = (rows_of(self._blocks(name), str(doc_id)) for name in ("documents", "passages"))
        if not document:
            raise InputError(f"there is no document '{doc_id}'; see the doc_id column of result.documents")
        return Html(report.document_html(document[0], passages, self._topics()))

    def save(
        self,
        out: PathLike,
        *,
        overwrite: bool = False,
        batch: str | None = None,
        export: str | None = None,
        tables: str | None = None,
    ) -> None:
        """Write everything to the folder `out`, all or nothing."""
        writing = Writing(overwrite, export, tables)
        with output_of(self._open().run, out, writing, batch, self._made.model) as output:
            save(replace(self._finished, record=self.run), output, writing)

    def close(self) -> None:
        self._closed = True
        # Spark's frames are lazy, so those that were asked for before go too.
        for name in () if self._source.in_memory else _LAZY_TABLES:
            vars(self).pop(name, None)
        self._sharing.discard(id(self))
        if not self._sharing:
            self._engine.close()

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return summary(self.run, self._made.topics)

    def _repr_html_(self) -> str | None:
        return None if self._made.topics is None else report.topic_table_html(self._made.topics)

    def _open(self) -> FinishedRun:
        if self._closed:
            raise SegsparkError("this result is closed; read or save its tables before close()")
        return self._finished

    def _topics(self) -> pa.Table:
        if self._made.topics is None:
            raise AttributeError("segment finds no topics; use cluster")
        return self._made.topics

    def _blocks(self, name: str) -> Blocks[pa.Table]:
        return self._open().table(name)[0]

    def _table(self, name: str) -> Any:
        return self._engine.frame_of_blocks(*self._open().table(name), self._source)


class Model:
    """All that assigning topics needs. Get one from `Result.model` or `segspark.load`."""

    def __init__(self, data: FittedModel, topics: Callable[[], pa.Table | None] | None = None) -> None:
        """`topics` gives the table of its fit, for the examples, which a model does not hold."""
        self._data, self._topics = data, topics

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_topics": None}

    @property
    def labels(self) -> dict[int, str]:
        """Each topic's name if it has one, or else its label, by id."""
        return {topic.id: topic.title for topic in sorted(self._data.shown, key=lambda topic: topic.id)}

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self._data.settings)

    def assign(self, documents: Any, **settings: Any) -> Result:
        """Give documents this model's topics. Takes the settings for text, reading and running."""
        values = layered(settings, Assigning, Reading, Running)
        return Result(PipelineRun("assign", documents, values).assign(self._data), self)

    def name_topics(self, names: Mapping[int, str | None] | Namer) -> "Model":
        """A copy in which these topics have these names. None or "" brings a topic's own label back.

        Or give a function `name(terms, examples)` of two lists of strings. It is asked about each topic that is not
        guided, and may answer None to leave one as it is.
        """
        if callable(names):
            names = names_by(names, self._data, self._topics() if self._topics else None)
        return Model(warned(self._data.named(names)), self._topics)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        save_named(self._data, path, overwrite)

    def __repr__(self) -> str:
        return f"<segspark.Model with {len(self._data.shown)} topics>"
