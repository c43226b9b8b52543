"""Text that is on none of a model's subjects.

A cosine cannot tell, since a unit vector always points somewhere. But text on a subject uses words that many of the
collection's documents use, and other text does not. So its outlier score is the mean of -log(1 + df) over its content
words. The highest score, 0, is that of text whose words are all unknown.
"""

from dataclasses import dataclass, replace

import numpy as np

from segspark.blocks.arrays import Array, snap
from segspark.blocks.matrices import inverse, scale_rows, with_values
from segspark.blocks.stored import StoredForm
from segspark.clustering.points import Points
from segspark.clustering.sets import SegmentSets
from segspark.segmentation.segments import Segments
from segspark.topics.assignment import NO_TOPIC, Assignment, Passages

_BITS = 12
# A few words say little, so a passage is judged as if it had so many more of its document's mean. With the first number
# a stray paragraph shows; with the second, a lucky one cannot give a topic to a document that is on another subject.
_CONTEXT_WORDS = (25, 100)
# Text is an outlier if it is above its topic's mean score by so many mean deviations, and by this part of that mean.
_DEVIATIONS = 3
_MARGIN = 0.2


@dataclass(frozen=True)
class OutlierDetector:
    """df: (terms,), how many of the fitted documents hold each. content: (terms,), false for general words."""

    df: Array
    content: Array

    def scores_in_fit(self, sets: SegmentSets) -> Array:
        """(sets,), without their own document's part in each df, so that they look as new text will."""
        total, words = self._sums(sets.segments, -np.log(np.maximum(self.df, 1)))
        return (sets.members @ total) * inverse(sets.members @ words)

    def remove_outliers(self, thresholds: Array, passages: Passages, assignment: Assignment) -> Assignment:
        """The step that takes the topics from a passage whose score is above `thresholds[id]` of its best one."""
        total, words = (each[passages.segment] for each in self._sums(passages.sets.segments, -np.log1p(self.df)))
        has_topic, document = assignment.best != NO_TOPIC, passages.documents()
        excess = snap(total - thresholds[assignment.best] * words, _BITS) * has_topic
        context = (np.bincount(document, excess) * inverse(np.bincount(document, words * has_topic)))[document]
        outliers = has_topic & (np.maximum(*(excess + more * context for more in _CONTEXT_WORDS)) > 0)
        return replace(
            assignment,
            best=np.where(outliers, NO_TOPIC, assignment.best),
            degrees=scale_rows(assignment.degrees, ~outliers),
            outliers=outliers,
        )

    def _sums(self, segments: Segments, term_scores: Array) -> tuple[Array, Array]:
        """For each segment, the sum of the scores of its content words, and their number. Unknown words score 0."""
        counts = with_values(segments.counts, segments.counts.data.astype(np.float64))
        total = counts @ (snap(term_scores.astype(np.float64), _BITS) * self.content)
        return total, counts @ self.content.astype(np.float64) + segments.unknown_words

    def stored(self) -> StoredForm:
        return StoredForm({}, {"terms.df": self.df, "terms.content": self.content})

    @classmethod
    def restored(cls, form: StoredForm) -> "OutlierDetector":
        return cls(form.vector("terms.df"), form.vector("terms.content"))


def outlier_thresholds(sample: Points, centroids: Array) -> Array:
    """For each centroid, the highest outlier score that a passage of its topic may have."""
    nearest, topics = sample.nearest(centroids), centroids.shape[0]
    totals = np.bincount(nearest, sample.weights * sample.outlier_scores, topics)
    means = totals * inverse(np.bincount(nearest, sample.weights, topics))
    deviation = np.average(np.abs(sample.outlier_scores - means[nearest]), weights=sample.weights)
    return means + np.maximum(_DEVIATIONS * deviation, -_MARGIN * means)
