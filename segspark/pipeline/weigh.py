"""The collection's term frequencies, and from them the space in which segment-sets are compared."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, sum_rows
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.segments import Segments, SegmentSets
from segspark.pipeline.group import frequencies, importance
from segspark.settings.clustering import Clustering
from segspark.vectors.space import Space, fit_space
from segspark.vectors.weights import Frequency, term_weights

_LSA_VALUES = 2_000_000
_LSA_ROWS = 30_000
_DIMENSIONS = 64
_MOST_DIMENSIONS = 128


@dataclass(frozen=True)
class Counted:
    documents: Frequency
    segments: Frequency

    def __add__(self, other: "Counted") -> "Counted":
        return Counted(self.documents + other.documents, self.segments + other.segments)

    def segment_weights(self) -> Array:
        """The idf of segments. With one more of them, a term that is in all still gives a direction."""
        return self.segments.rarity(1).astype(np.float32)


def count_terms(segments: Blocks[Segments]) -> Counted:
    def count(block: Segments) -> Counted:
        return Counted(Frequency.of(sum_rows(block.counts, block.spans.bounds)), Frequency.of(block.counts))

    return segments.map(count).total()


def learn_space(sets: Blocks[SegmentSets], counted: Counted, settings: Clustering) -> Space:
    dimensions = _dimensions(settings)

    def measure(block: SegmentSets) -> tuple[Frequency, Sample | None]:
        rows = frequencies(block, settings)
        if not dimensions:
            return Frequency.of(rows), None
        keys = block.segments.spans.part_keys(block.bounds)
        costs = np.maximum(np.diff(rows.indptr), _LSA_VALUES // _LSA_ROWS)
        return Frequency.of(rows), Sample.of(keys, costs, _LSA_VALUES, rows, importance(block, settings))

    in_sets, sample = sets.map(measure).total(add_each)
    weights = term_weights(settings.weighting, counted.documents, counted.segments, in_sets).astype(np.float32)
    if sample is None:
        return Space(weights)
    return fit_space(weights, sample.columns[0], sample.columns[1], dimensions, settings.seed)


def _dimensions(settings: Clustering) -> int:
    if isinstance(settings.dimensions, int):
        return settings.dimensions
    return min(max(_DIMENSIONS, settings.k * 5 // 4), _MOST_DIMENSIONS) if isinstance(settings.k, int) else _DIMENSIONS
