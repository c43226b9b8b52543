"""What the parts of the segmentation benchmark share: runs of the `segment` job, and their scores."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import segspark
from common import Records
from segspark.evaluation.boundaries import boundary_counts, boundary_scores

T = TypeVar("T")
Starts = dict[str, list[int]]


def run(corpus: Records, **settings: Any) -> segspark.Result:
    """With a sentence a line."""
    return segspark.segment(corpus, engine="local", sentences="lines", **settings)


def segment(corpus: Records, **settings: Any) -> Starts:
    return starts_of(run(corpus, **settings).segments)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def starts_of(segments: Any) -> Starts:
    """Where each document's segments start, from their pandas frame."""
    return segments.groupby("doc_id")["start"].agg(list).to_dict()


def score(corpus: Records, starts: Starts) -> dict[str, float]:
    return boundary_scores(sum(boundary_counts(d["text"], d["boundaries"], starts[d["id"]]) for d in corpus))
