"""Whether text is on any of a model's subjects.

A cosine cannot tell, since a unit vector always points somewhere. Text on a subject uses words that many of the
collection's documents use, and other text does not. So its familiarity is the mean of log(1 + df) over its words.
"""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, snap
from segspark.blocks.matrices import inverse, with_values
from segspark.clustering.points import Points
from segspark.clustering.sets import SegmentSets
from segspark.segmentation.segments import Segments

_BITS = 12
# A few words say little, so a passage is judged as if it had so many more of its document's mean. With the first number
# a stray paragraph shows; with the second, a lucky one cannot give a topic to a document that is on another subject.
_CONTEXT_WORDS = (25, 100)
# Text is on none of the subjects if it is below its nearest topic's mean by so many mean deviations, and by this part.
_DEVIATIONS = 3
_SHORTFALL = 0.2


@dataclass(frozen=True)
class Familiarity:
    """Each term's `df` among the fitted documents, and whether it `tells`, as general words do not."""

    df: Array
    tells: Array

    def of_segments(self, segments: Segments) -> tuple[Array, Array]:
        """For each segment, the sum of its words' familiarity, and their number."""
        return self._sums(segments, np.log1p(self.df))

    def of_fitted_sets(self, sets: SegmentSets) -> Array:
        """Without their own document's part in each df, so that they look as new text on their subject will."""
        total, words = self._sums(sets.segments, np.log(np.maximum(self.df, 1)))
        return (sets.members @ total) * inverse(sets.members @ words)

    def _sums(self, segments: Segments, values: Array) -> tuple[Array, Array]:
        """For each segment, over the words that tell, of which the unknown ones have the value 0."""
        counts = with_values(segments.counts, segments.counts.data.astype(np.float64))
        total = counts @ (snap(values.astype(np.float64), _BITS) * self.tells)
        return total, counts @ self.tells.astype(np.float64) + segments.unknown_words


def least_familiarity(sample: Points, nearest: Array, topics: int) -> Array:
    """For each topic, the familiarity that a passage needs to be given it."""
    totals = np.bincount(nearest, sample.weights * sample.familiarity, topics)
    means = totals * inverse(np.bincount(nearest, sample.weights, topics))
    deviation = np.average(np.abs(sample.familiarity - means[nearest]), weights=sample.weights)
    return means - np.maximum(_DEVIATIONS * deviation, _SHORTFALL * means)


def on_a_subject(total: Array, words: Array, least: Array, document: Array) -> Array:
    """Whether each passage, with a `total` familiarity over its `words`, has the `least` that its topic asks for."""
    surplus = snap(total - least * words, _BITS)
    context = (np.bincount(document, surplus) * inverse(np.bincount(document, words)))[document]
    return np.minimum(*(surplus + more * context for more in _CONTEXT_WORDS)) >= 0
