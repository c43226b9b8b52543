"""Each document's segments, grouped into segment-sets."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr, offsets, owners, reduce_runs
from segspark.blocks.matrices import WithCounts, sum_rows, unit
from segspark.blocks.neighbours import borrowed, with_neighbours
from segspark.clustering.mapping import TopicMapping, rule_of_sets
from segspark.clustering.within import as_sets, cluster_within
from segspark.plan import SHARED_TOPICS, Plan
from segspark.segmentation.segments import Segments
from segspark.settings.method import Clustering
from segspark.space.weights import tf_idf

MOST_SETS = 100


@dataclass(frozen=True)
class SegmentSets(WithCounts):
    """`members` is (sets, segments) of ones, and `counts` (sets, terms).

    Document d has the sets `bounds[d]:bounds[d + 1]`.
    """

    segments: Segments
    members: Csr
    counts: Csr
    bounds: Array

    def keys(self) -> Array:
        return self.segments.pieces.part_keys(self.bounds)

    def weights(self, settings: Clustering) -> Array:
        """What each set weighs in the fit: one, or its share of a document or part; and less if it is repeated."""
        segments = self.segments
        if TopicMapping.of(settings).by_set:
            return segments.duplicate_weights(self.members)
        length, document = self.members @ segments.pieces.words.astype(np.float64), owners(self.bounds)
        parts = np.diff(np.searchsorted(segments.parts(settings.part_words), segments.pieces.bounds))
        share = length / reduce_runs(np.add, length, self.bounds)[document]
        return segments.duplicate_weights(self.members) * share * parts[document]


def group(segments: Segments, segment_idf: Array, plan: Plan, settings: Clustering) -> SegmentSets:
    """Cluster the segments of each document, or of each part of it, by their tf-idf vectors.

    A segment without terms is in no set.
    """
    counts, pieces = segments.counts, segments.pieces
    filled, automatic = np.diff(counts.indptr) > 0, settings.sets == "auto" and settings.sets_col is None
    parts = segments.parts(settings.part_words) if automatic else pieces.bounds
    rows, bounds = np.flatnonzero(filled), offsets(filled)[parts]
    if plan.grouping == SHARED_TOPICS:
        assert segments.shared_topics is not None
        members, set_bounds = as_sets(rows, segments.shared_topics[rows], parts)
    else:
        sets = np.ceil(np.sqrt(np.diff(bounds))).astype(np.int64)
        if plan.set_words:
            sets = np.maximum(sets, reduce_runs(np.add, pieces.words, parts) // plan.set_words)
        sets = sets.clip(settings.min_sets, MOST_SETS)
        if not automatic:
            sets = pieces.given[settings.sets_col] if settings.sets_col else np.full(len(sets), settings.sets)
        vectors = tf_idf(counts, segment_idf)
        if settings.neighbours:
            vectors = with_neighbours(vectors, borrowed(pieces.words, pieces.bounds, freely=plan.set_words > 0))
        else:
            vectors = unit(vectors)
        vectors = vectors if filled.all() else vectors[rows]
        evenness = TopicMapping.of(settings).evenness
        held, set_bounds = cluster_within(vectors, bounds, sets, rule_of_sets(settings), evenness)
        members = Csr((held.data, rows[held.indices], held.indptr), shape=(held.shape[0], counts.shape[0]))
    tf = sum_rows(counts[members.indices], members.indptr)
    return SegmentSets(segments, members, tf, set_bounds[np.searchsorted(parts, pieces.bounds)])
