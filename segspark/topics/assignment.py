"""Passages, and the topics that they have so far.

A model assigns topics by a list of steps: the nearest centroid, outliers, guided topics, edits and verdicts. Each takes
an `Assignment` and gives a new one, and none asks which others have run.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from segspark.blocks.arrays import Array, Csr, reduce_runs
from segspark.blocks.matrices import Matrix, norms, unit
from segspark.blocks.neighbours import borrowed, with_neighbours
from segspark.clustering.sets import SegmentSets
from segspark.space.vectors import Space
from segspark.topics.guided.sentences import Sentences

NO_TOPIC = -1
_TRACE = 2.0**-4
# From about this share, a discovered topic has a document as a member.
_MEMBER_SHARE = 0.1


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
            alone = with_neighbours(alone, borrowed(pieces.words, pieces.bounds, freely=not in_set))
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


class Evidence(NamedTuple):
    """How clearly a block's text has one topic. Ordinary text has about 0, and the threshold is at 1.

    sentences: (sentences,), with their neighbours. alone: (sentences,), without. documents: (documents,).
    """

    sentences: Array
    alone: Array
    documents: Array


@dataclass(frozen=True)
class Assignment:
    """Topics go by their ids, so that a matrix has a column for each id that the model has ever given.

    best, score: (passages,), the topic that each passage is about, or NO_TOPIC, and its cosine to that.
    degrees: (passages, ids), the part of each passage that counts towards each topic's share.
    outliers: (passages,) booleans. Text on none of the subjects is no part of its document's length.
    located: (sentences, ids), a score where a guided topic is located. It takes those sentences from their passages.
    binding: (sentences, ids), not zero where a located sentence makes its document a member, however small the share.
    evidence: by id, for the topics that a step has scored every sentence for.
    """

    best: Array
    score: Array
    degrees: Csr
    outliers: Array
    located: Csr
    binding: Csr
    evidence: dict[int, Evidence] = field(default_factory=dict)

    @classmethod
    def empty(cls, passages: Passages, ids: int) -> "Assignment":
        count, nowhere = len(passages), Csr((len(passages.sets.segments.sentences or ()), ids))
        return cls(
            np.full(count, NO_TOPIC), np.zeros(count), Csr((count, ids)), np.zeros(count, bool), nowhere, nowhere
        )

    def has(self, topic: int, passages: Passages) -> Array:
        """(sentences,): whether each lies in one of the topic's rows."""
        free = np.diff(self.located.indptr) == 0
        in_passage = np.isin(passages.sentences.segment, passages.segment[self.best == topic])
        return (free & in_passage) | (self.located[:, topic].toarray().ravel() > 0)

    def evidence_for(self, topic: int, passages: Passages) -> Evidence:
        """That of a step, or else what the topic's degrees and rows say."""
        if topic in self.evidence:
            return self.evidence[topic]
        sentences, by_segment = passages.sentences, np.zeros(len(passages.sets.segments.copies))
        np.maximum.at(by_segment, passages.segment, self.degrees[:, topic].toarray().ravel())
        degrees = by_segment[sentences.segment] * (np.diff(self.located.indptr) == 0)
        evidence = np.where(self.has(topic, passages), 1.1 + degrees, np.minimum(2 * degrees, 0.99))
        words, bound = (
            reduce_runs(np.add, each, sentences.bounds)
            for each in (sentences.words, self.binding[:, topic].toarray().ravel())
        )
        share = reduce_runs(np.add, degrees * sentences.words, sentences.bounds) / np.maximum(words, 1)
        return Evidence(evidence, evidence, np.maximum(np.sqrt(share / _MEMBER_SHARE), 2 * (bound > 0)))

    def by_id(self, matrix: Csr, ids: Array) -> Csr:
        """The matrix with column j moved to `ids[j]`, so that it has the columns of `degrees`."""
        shape = matrix.shape[0], self.degrees.shape[1]
        return Csr((matrix.data, ids[matrix.indices], matrix.indptr), shape).sorted_indices()


Step = Callable[[Passages, Assignment], Assignment]


def as_score(cosines: Array) -> Array:
    """As the tables show it."""
    return cosines.astype(np.float64).clip(-1, 1).round(4)
