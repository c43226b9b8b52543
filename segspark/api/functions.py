"""The functions that start from documents, or from a stored model."""

from contextlib import closing, suppress
from typing import Any, NamedTuple

import pyarrow as pa

from segspark.api.reopen import open_run
from segspark.api.result import Model, Result
from segspark.api.run import PipelineRun, checked
from segspark.engine.choice import active_engine
from segspark.errors import InputError
from segspark.files.folders import PathLike, Unreachable
from segspark.files.layout import result_around
from segspark.settings.method import Clustering, Segmenting
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.store.tables import read_table


class _Pair(NamedTuple):
    start: int
    end: int


class Span(_Pair):
    """`text[start:end]` is a segment. It unpacks and compares as that pair, and has a `title` and a `section` too."""

    title: str | None = None
    section: str | None = None

    def __repr__(self) -> str:
        return f"Span(start={self.start}, end={self.end}, title={self.title!r})"


def _span(row: dict[str, Any]) -> Span:
    span = Span(row["start"], row["end"])
    span.title, span.section = row["title"], row["section"]
    return span


def cluster(
    documents: Any, k: int | str | None = None, *, previous: Model | PathLike | None = None, **settings: Any
) -> Result:
    """Find a collection's topics, which of them each document is about, and where.

    `documents` is a path or a list of `Path`s, a Spark or pandas DataFrame, or a list of strings or dicts. `k` is
    the number of topics, by default chosen. The topics of a `previous` model keep their ids and names. Any other
    setting is a keyword argument, as are `preset` and `config`.
    """
    run = PipelineRun("cluster", documents, checked(settings | {"k": k}, Clustering, Reading, Running))
    if isinstance(previous, Model):
        finished = run.cluster(previous._data)
    else:
        finished = run.cluster(None if previous is None else run.engine.load_model(previous))
    return Result(finished)


def segment(text: Any, **settings: Any) -> Any:
    """Cut one text where its subject changes, and return the `Span`s.

    Given a collection in place of a string (a `Path`, a DataFrame or a list), it returns a `Result`.
    """
    values = checked(settings, Segmenting, Reading, Running)
    if not isinstance(text, str):
        return Result(PipelineRun("segment", text, values).segment())
    if not text.strip():
        return []
    run = PipelineRun("segment", [text], {"engine": "local", "strict": True} | values)
    with closing(run.engine):
        segments, _ = run.segment().table("segments")
        return [_span(row) for row in segments.map(lambda table: table.to_pylist()).total()]


def load(path: PathLike) -> Model:
    """The model in a folder, such as `OUT/model`."""
    engine = active_engine()

    def topics() -> pa.Table | None:
        with suppress(InputError, Unreachable):
            return read_table(result_around(engine.folder(path)), "topics")
        return None

    return Model(engine.load_model(path), topics)


def open(out: PathLike, model: Model | PathLike | None = None, **settings: Any) -> Result:
    """The result that a run saved in the folder `out`. Takes the settings for running.

    That of `assign` holds no model, so give its `model` too if you will `edit` it, or `find` text `like` another.
    """
    running = Running.pick(checked(settings, Running))
    return Result(open_run(out, running, model._data if isinstance(model, Model) else model))
