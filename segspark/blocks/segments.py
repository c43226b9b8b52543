"""The blocks between documents and topics. None of them carries text."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, mix, owners, ranges, reduce_runs


@dataclass(frozen=True)
class Spans:
    """Pieces of documents: document d has the spans `bounds[d]:bounds[d + 1]`, at least one.

    For each document: its id, its time, a hash of its words (`keys`), and its number of segment-sets if a column
    gives one (else 0). For each span: its offsets and its length in `words`.
    """

    ids: pa.Array
    times: pa.Array
    keys: Array
    wanted: Array
    bounds: Array
    starts: Array
    ends: Array
    words: Array

    def joined(self, runs: Array) -> "Spans":
        """Each run of spans `runs[i]:runs[i + 1]` as one. No run crosses documents."""
        return replace(
            self,
            bounds=np.searchsorted(runs, self.bounds),
            starts=self.starts[runs[:-1]],
            ends=self.ends[runs[1:] - 1],
            words=reduce_runs(np.add, self.words, runs),
        )

    def part_keys(self, bounds: Array) -> Array:
        """A hash for each of the documents' parts, where document d has the parts `bounds[d]:bounds[d + 1]`."""
        sizes = np.diff(bounds)
        return mix(self.keys[owners(bounds)] + ranges(np.zeros_like(sizes), sizes).astype(np.uint64))


@dataclass(frozen=True)
class Parsed:
    """Paragraphs, or the sentences of those that need segmenting, with their `counts` of the `lexicon`'s words.

    Paragraph p is the spans `paragraphs[p]:paragraphs[p + 1]`, and has the fingerprints `prints[p]`.
    """

    spans: Spans
    paragraphs: Array
    prints: Array
    lexicon: pa.Array
    counts: Csr


@dataclass(frozen=True)
class Segments:
    """Segments with their term `counts`, and the number of documents that `repeats` each one.

    `unknown` words are not in the vocabulary. `labels` are the segmenter's own topics, if it has any.
    """

    spans: Spans
    counts: Csr
    repeats: Array
    unknown: int
    labels: Array | None = None


@dataclass(frozen=True)
class SegmentSets:
    """`members` is (sets, segments) of ones, and document d has the sets `bounds[d]:bounds[d + 1]`."""

    segments: Segments
    members: Csr
    bounds: Array
