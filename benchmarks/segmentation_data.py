"""What the parts of the segmentation benchmark share: corpora, runs of the pipeline, scores and tables."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.engine.local import LocalEngine
from segspark.io.read import read_objects
from segspark.metrics.boundaries import boundary_counts, boundary_scores
from segspark.pipeline.segmenting import Segmented, segment_documents
from segspark.settings.reading import Reading
from segspark.settings.segmenting import Segmenting

Corpus = list[dict[str, Any]]
Starts = dict[str, list[int]]


def load(folder: Path, name: str) -> Corpus:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def blocks(corpus: Corpus) -> Blocks[Documents]:
    records = [{"id": document["id"], "text": document["text"]} for document in corpus]
    return LocalEngine().distribute(read_objects(records, Reading()))


def segment(corpus: Corpus, **settings: Any) -> Starts:
    """Where each document's segments start, as the `segment` job finds them with a sentence a line."""
    return collect(segment_documents(blocks(corpus), Segmenting(sentences="lines", **settings))[0])


def collect(segmented: Blocks[Segmented]) -> Starts:
    starts = defaultdict(list)
    for row in segmented.map(lambda block: block.segments.to_pylist()).fold(list.__add__) or []:
        starts[row["doc_id"]].append(row["start"])
    return starts


def score(corpus: Corpus, starts: Starts) -> dict[str, float]:
    return boundary_scores(sum(boundary_counts(d["text"], d["boundaries"], starts[d["id"]]) for d in corpus))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
