"""Passages, and the topics that they have so far.

A model assigns topics by a list of steps: the nearest centroid, outliers, guided topics and edits. Each takes an
`Assignment` and gives a new one, and none asks which others have run.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import Matrix, norms, unit
from segspark.blocks.neighbours import borrowed, with_neighbours
from segspark.clustering.sets import SegmentSets
from segspark.space.vectors import Space
from segspark.topics.guided.sentences import Sentences

NO_TOPIC = -1
_TRACE = 2.0**-4


@dataclass(frozen=True)
class Passages:
    """Passage i is the segment `segment[i]` as a member of the set `group[i]`. Sets without a direction have none.

    vectors: (passages, dimensions). set_vectors: (sets, dimensions).
    """

    sets: SegmentSets
    segment: Array
    group: Array
    vectors: Matrix
    set_vectors: Matrix

    @classmethod
    def of(cls, sets: SegmentSets, space: Space, neighbours: bool, in_set: bool) -> "Passages":
        """Alone a segment has too few words, so it is read with its `neighbours`, `in_set`, or both."""
        set_vectors, alone, pieces = space.embed_sets(sets), space.embed(sets.segments.counts), sets.segments.pieces
        if neighbours:
            alone = with_neighbours(alone, borrowed(pieces.words, pieces.bounds))
        segment, group = sets.members.T.tocsr().nonzero()
        directed = (norms(set_vectors) > 0)[group]
        segment, group = segment[directed], group[directed]
        # Small sets say no more than the neighbours do, and then serve only a segment without a direction of its own.
        vectors = unit(alone[segment] + (1 if in_set else _TRACE) * set_vectors[group])
        return cls(sets, segment, group, vectors, set_vectors)

    def __len__(self) -> int:
        return len(self.segment)

    @property
    def sentences(self) -> Sentences:
        """Only a model with guided topics reads them."""
        assert self.sets.segments.sentences is not None
        return self.sets.segments.sentences

    def documents(self) -> Array:
        """(passages,): the number of each passage's document in the block."""
        return self.sets.segments.pieces.documents()[self.segment]


@dataclass(frozen=True)
class Assignment:
    """Topics go by their ids, so that a matrix has a column for each id that the model has ever given.

    best, score: (passages,), the topic that each passage is about, or NO_TOPIC, and its cosine to that.
    degrees: (passages, ids), the part of each passage that counts towards each topic's share.
    outliers: (passages,) booleans. Text on none of the subjects is no part of its document's length.
    located: (sentences, ids), a score where a guided topic is located. It takes those sentences from their passages.
    binding: (sentences, ids), not zero where a located sentence makes its document a member, however small the share.
    """

    best: Array
    score: Array
    degrees: Csr
    outliers: Array
    located: Csr
    binding: Csr

    @classmethod
    def empty(cls, passages: Passages, ids: int) -> "Assignment":
        count, nowhere = len(passages), Csr((len(passages.sets.segments.sentences or ()), ids))
        return cls(
            np.full(count, NO_TOPIC), np.zeros(count), Csr((count, ids)), np.zeros(count, bool), nowhere, nowhere
        )

    def by_id(self, matrix: Csr, ids: Array) -> Csr:
        """The matrix with column j moved to `ids[j]`, so that it has the columns of `degrees`."""
        shape = matrix.shape[0], self.degrees.shape[1]
        return Csr((matrix.data, ids[matrix.indices], matrix.indptr), shape).sorted_indices()


Step = Callable[[Passages, Assignment], Assignment]


def as_score(cosines: Array) -> Array:
    """As the tables show it."""
    return cosines.astype(np.float64).clip(-1, 1).round(4)
