"""The jobs that start from documents."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from segspark.api.job import Job
from segspark.api.model import Model
from segspark.api.result import Result
from segspark.model import ModelData
from segspark.pipeline.cluster import cluster_documents
from segspark.pipeline.segmenting import segment_documents
from segspark.settings.clustering import Clustering
from segspark.settings.layers import layered
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.settings.segmenting import Segmenting
from segspark.store.model_store import load_model
from segspark.text.language import language_code


class Span(NamedTuple):
    """`text[start:end]` is a segment."""

    start: int
    end: int


def cluster(
    documents: Any,
    k: int | str | None = None,
    *,
    previous: "Model | str | os.PathLike[str] | None" = None,
    **settings: Any,
) -> Result:
    """Find a collection's topics, which of them each document is about, and where.

    `documents` is a path or a list of `Path`s, a Spark or pandas DataFrame, or a list of strings or dicts. `k` is
    the number of topics, by default chosen. The topics of a `previous` model keep their ids and names. Any other
    setting is a keyword argument, as are `preset` and `config`.
    """
    values = checked(settings | {"k": k}, Clustering, Reading, Running)
    return run_cluster(Job.start("cluster", documents, values), values, previous)


def segment(text: Any, **settings: Any) -> Any:
    """Cut one text where its subject changes, and return the `Span`s.

    Given a collection in place of a string (a `Path`, a DataFrame or a list), it returns a `Result`.
    """
    values = checked(settings, Segmenting, Reading, Running)
    if not isinstance(text, str):
        return run_segment(Job.start("segment", text, values), values)
    if not text.strip():
        return []
    values = {"engine": "local", "strict": True} | values
    with run_segment(Job.start("segment", [text], values), values) as result:
        rows = result._blocks("segments")[0].map(lambda table: table.to_pylist()).total()
    return [Span(row["start"], row["end"]) for row in rows]


def checked(settings: Mapping[str, Any], *groups: Any) -> dict[str, Any]:
    values = layered(settings, *groups, presets=Clustering in groups)
    language_code(values.get("language", "auto"))
    return values


def run_cluster(job: Job, values: Mapping[str, Any], previous: "Model | str | os.PathLike[str] | None") -> Result:
    earlier: ModelData | None = None
    if previous is not None:
        earlier = previous._data if isinstance(previous, Model) else load_model(previous, job.spark)
        # A refit keeps the method. Its topics are not leaves of its own bisections, so it must refine.
        values = Model(earlier).settings | {"k": "auto"} | dict(values) | {"refine": True}
    settings = Clustering.pick(values)
    with job.closing_on_error():
        documents, strict = job.documents(settings.sets_col), job.source.reading.strict
        outcome = cluster_documents(documents, settings, earlier, strict, job.running.max_rejected)
        assert outcome.model is not None
        return Result(job, outcome, settings, Model(outcome.model))


def run_segment(job: Job, values: Mapping[str, Any]) -> Result:
    settings = Segmenting.pick(values)
    with job.closing_on_error():
        corpus = job.lsa_corpus(settings)
        outcome = segment_documents(job.documents(settings.segments_col), settings, corpus, job.running.max_rejected)
        return Result(job, outcome, settings)
