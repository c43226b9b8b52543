"""The cost model against the bytes that a run really shares, sends back and keeps."""

import argparse
import pickle
from collections import defaultdict
from functools import reduce
from pathlib import Path
from typing import Any
from unittest.mock import patch

from common import table
from segspark import jobs
from segspark.engine.local import LocalBlocks, LocalEngine
from segspark.read.sources import Source
from segspark.settings.method import Clustering
from segspark.settings.reading import Reading

CACHED = {
    "Documents": "Documents",
    "Parsed": "Parsed paragraphs",
    "Segments": "Segments",
    "SegmentSets": "Segment-sets",
    "Points": "Their vectors",
    "dict": "Passages, memberships and their summaries",
}


def bounds(words: int, terms: int, d: int, k: int) -> dict[str, tuple[int, int]]:
    """For each stage, the most that is broadcast at once, and the most that one partition sends back."""
    vocabulary = 17 * words + 13 * terms + 3_200_000
    return {
        "reading the documents": (0, 21 * words + 3_200_000),
        "cutting segments": (vocabulary, 25 * terms),
        "grouping segment-sets": (5 * terms, 8 * terms + 17_000_000),
        "finding topics": (max(4 * terms * (d + 1) + 5000, 80_000 * (4 * d + 24)), 80_000 * (4 * d + 24)),
        "joining topics to documents": (
            vocabulary + 4 * terms * (d + 2) + 8 * k * d,
            min(360_000 * k, 100_000_000) + 1_000_000,
        ),
    }


def run(source: Path, k: int) -> None:
    engine, shared, returned, kept = LocalEngine(2), defaultdict(int), defaultdict(int), {}

    def note(sizes: dict[int, int], value: Any) -> Any:
        sizes[len(engine.stages)] = max(sizes[len(engine.stages)], len(pickle.dumps(value, 5)))
        return value

    def fold(blocks: LocalBlocks, merge: Any) -> Any:
        return plain_fold(blocks.pipe(lambda own: [note(returned, reduce(merge, own, first)) for first in own]), merge)

    def release(blocks: LocalBlocks) -> None:
        if blocks._kept is not None:
            first = next(iter(blocks))
            while isinstance(first, tuple | list):
                first = first[0]
            kept[type(first).__name__] = sum(len(pickle.dumps(block, 5)) for block in blocks)
        plain_release(blocks)

    plain_fold, plain_share, plain_release = LocalBlocks.fold, engine.share, LocalBlocks.release
    with (
        patch.object(LocalBlocks, "fold", fold),
        patch.object(LocalBlocks, "release", release),
        patch.object(engine, "share", lambda value: plain_share(note(shared, value))),
    ):
        outcome = jobs.cluster(engine.read(Source(source, Reading())), Clustering(k=k))
        engine.close()
    vocabulary, d = outcome.model.terms.vocabulary, outcome.model.space.dimensions
    predicted = enumerate(bounds(len(vocabulary.words), len(vocabulary), d, k).items())
    rows = (
        [name, *(f"{n / 1e6:.1f}" for n in (out, shared[i], back, returned[i]))] for i, (name, (out, back)) in predicted
    )
    header = ["Stage", "Broadcast: bound", "measured", "From a partition: bound", "measured"]
    table(f"MB, with k = {k}, d = {d} and {len(vocabulary):,} terms", header, rows)
    sizes = ([name, f"{kept[kind] / outcome.records.text_bytes:.2f}"] for kind, name in CACHED.items())
    table("Cached bytes for each byte of text", ["Blocks", "Bytes"], sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with plos-large.jsonl.gz")
    for topics in (20, 1000):
        run(parser.parse_args().data / "plos-large.jsonl.gz", topics)
