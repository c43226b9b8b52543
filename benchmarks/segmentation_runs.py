"""What the parts of the segmentation benchmark share: runs of the pipeline, and their scores."""

from collections import defaultdict
from typing import Any

from common import Corpus
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.engine.local import LocalEngine
from segspark.metrics.boundaries import boundary_counts, boundary_scores
from segspark.pipeline.segmenting import segment_documents
from segspark.read import read_objects
from segspark.settings.reading import Reading
from segspark.settings.segmenting import Segmenting

Starts = dict[str, list[int]]


def blocks(corpus: Corpus) -> Blocks[Documents]:
    records = [{"id": document["id"], "text": document["text"]} for document in corpus]
    return LocalEngine().distribute(read_objects(records, Reading()))


def segment(corpus: Corpus, **settings: Any) -> Starts:
    """Where each document's segments start, as the `segment` job finds them with a sentence a line."""
    return collect(segment_documents(blocks(corpus), Segmenting(sentences="lines", **settings)).results)


def collect(segmented: Blocks[Tables]) -> Starts:
    starts = defaultdict(list)
    for row in segmented.map(lambda block: block["segments"].to_pylist()).fold(list.__add__) or []:
        starts[row["doc_id"]].append(row["start"])
    return starts


def score(corpus: Corpus, starts: Starts) -> dict[str, float]:
    return boundary_scores(sum(boundary_counts(d["text"], d["boundaries"], starts[d["id"]]) for d in corpus))
