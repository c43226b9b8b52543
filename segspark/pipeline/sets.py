"""Each document's segments, grouped into segment-sets."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr, offsets, owners, reduce_runs
from segspark.blocks.matrices import unit
from segspark.kmeans.within import as_sets, cluster_within
from segspark.pipeline.mapping import TopicMapping, rule_of_sets
from segspark.pipeline.segments import Segments
from segspark.settings.groups import Clustering
from segspark.vectors.weights import tf_idf

MOST_SETS = 100


@dataclass(frozen=True)
class SegmentSets:
    """`members` is (sets, segments) of ones, and document d has the sets `bounds[d]:bounds[d + 1]`."""

    segments: Segments
    members: Csr
    bounds: Array

    def keys(self) -> Array:
        return self.segments.pieces.part_keys(self.bounds)

    def importance(self, mapping: TopicMapping) -> Array:
        """What each set weighs in the fit: one, or its part of its document; and less if it is repeated."""
        words = self.segments.pieces.words
        length, original = self.members @ words.astype(np.float64), self.members @ (words / self.segments.repeats)
        return original / (length if mapping.by_set else reduce_runs(np.add, length, self.bounds)[owners(self.bounds)])


def group(segments: Segments, segment_idf: Array, settings: Clustering) -> SegmentSets:
    """Cluster each document's segments by their tf-idf vectors. A segment without terms is in no set."""
    counts, pieces = segments.counts, segments.pieces
    filled = np.diff(counts.indptr) > 0
    rows, bounds = np.flatnonzero(filled), offsets(filled)[pieces.bounds]
    if settings.sets_col is not None:
        sets = pieces.given[settings.sets_col]
    elif settings.sets != "auto":
        sets = np.full(len(pieces.keys), settings.sets)
    elif segments.labels is None:
        sets = np.ceil(np.sqrt(np.diff(bounds))).astype(np.int64).clip(settings.min_sets, MOST_SETS)
    else:  # shared topics have grouped them already
        return SegmentSets(segments, *as_sets(rows, segments.labels[rows], pieces.bounds))
    vectors = unit(tf_idf(counts if filled.all() else counts[rows], segment_idf))
    held, set_bounds = cluster_within(vectors, bounds, sets, rule_of_sets(settings), TopicMapping.of(settings).evenness)
    members = Csr((held.data, rows[held.indices], held.indptr), shape=(held.shape[0], counts.shape[0]))
    return SegmentSets(segments, members, set_bounds)
