"""Each document's segments to segment-sets, and segment-sets to points."""

import numpy as np

from segspark.blocks.arrays import Array, Csr, offsets, owners, reduce_runs
from segspark.blocks.segments import Segments, SegmentSets
from segspark.kmeans.points import Points
from segspark.kmeans.rules import rule_of
from segspark.kmeans.within import as_sets, cluster_within
from segspark.settings.clustering import Clustering
from segspark.vectors.space import Space
from segspark.vectors.unit import unit
from segspark.vectors.weights import set_frequencies, tf_idf

MOST_SETS = 100
# A set of one stray segment does no harm where sets weigh by length. Where each counts as one, they should be alike.
_EVENNESS = {"graded": 0.02, "any": 0.3}


def group(segments: Segments, settings: Clustering, segment_weights: Array) -> SegmentSets:
    """A segment without terms is in no set."""
    counts, spans = segments.counts, segments.spans
    filled = np.diff(counts.indptr) > 0
    rows, bounds = np.flatnonzero(filled), offsets(filled)[spans.bounds]
    if segments.labels is not None and settings.sets == "auto" and settings.sets_col is None:
        return SegmentSets(segments, *as_sets(rows, segments.labels[rows], spans.bounds))
    if settings.sets_col is not None:
        wanted = spans.wanted
    elif settings.sets == "auto":
        wanted = np.ceil(np.sqrt(np.diff(bounds))).astype(np.int64).clip(settings.min_sets, MOST_SETS)
    else:
        wanted = np.full(len(spans.keys), settings.sets)
    vectors = unit(tf_idf(counts if filled.all() else counts[rows], segment_weights))
    rule = rule_of(settings.algorithm, settings.tolerance, settings.fuzzifier)
    held, set_bounds = cluster_within(vectors, bounds, wanted, rule, _EVENNESS[settings.mapping])
    members = Csr((held.data, rows[held.indices], held.indptr), shape=(held.shape[0], counts.shape[0]))
    return SegmentSets(segments, members, set_bounds)


def frequencies(sets: SegmentSets, settings: Clustering) -> Csr:
    return set_frequencies(settings.weighting, sets.members, sets.segments.counts)


def importance(sets: SegmentSets, settings: Clustering) -> Array:
    """What each set weighs in the fit: its part of its document if the mapping is graded, and less if repeated."""
    words, repeats = sets.segments.spans.words, sets.segments.repeats
    length, fresh = sets.members @ words.astype(np.float64), sets.members @ (words / repeats)
    if settings.mapping == "graded":
        return fresh / reduce_runs(np.add, length, sets.bounds)[owners(sets.bounds)]
    return fresh / length


def points(sets: SegmentSets, settings: Clustering, space: Space) -> Points:
    keys = sets.segments.spans.part_keys(sets.bounds)
    return Points.of(space.vectors(frequencies(sets, settings)), importance(sets, settings), keys)
