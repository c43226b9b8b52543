"""Back to the documents: from assigned passages to each document's shares, and to the rows of the tables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, distinct, owners, reduce_runs, snap
from segspark.blocks.matrices import canonical, inverse, one_hot, scale_rows, with_values
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.clustering.mapping import TopicMapping
from segspark.clustering.sets import SegmentSets
from segspark.topics.assignment import NO_TOPIC, Assignment, Passages

_BITS = 20
# A passage of fewer words shows its topic less well.
_FULL_WORDS = 60


@dataclass(frozen=True)
class Members:
    """A block's result. Topics go by their places in `ids`, and only the passages that have one of those are here.

    segment, group, best, score: (passages,), each one's segment, set, topic and cosine.
    degrees: (passages, topics).
    shares: (documents, topics). `memberships` keeps those of its entries that make a member.
    evidence: for each entry of `shares`, the segment that best shows it.
    outliers: the number of passages on none of the subjects. dropped: the segments of topics that the user dropped.
    """

    sets: SegmentSets
    ids: Array
    segment: Array
    group: Array
    best: Array
    score: Array
    degrees: Csr
    shares: Csr
    memberships: Csr
    evidence: Array
    outliers: int
    dropped: Array

    @classmethod
    def of(cls, passages: Passages, assignment: Assignment, ids: Array, mapping: TopicMapping) -> "Members":
        """`ids` are the topics to show. Dropped ones take their shares first, so that the rest gain nothing."""
        pieces, document = passages.sets.segments.pieces, passages.documents()
        to_documents = one_hot(document, len(pieces.keys)).T.tocsr()
        shares = document_shares(passages, assignment, to_documents)
        memberships = large_enough(shares, to_documents @ assignment.binding, mapping)
        shares, memberships, degrees = (_columns(each, ids) for each in (shares, memberships, assignment.degrees))

        place = np.full(assignment.degrees.shape[1] + 1, NO_TOPIC)
        place[ids] = np.arange(len(ids))
        best, segment = place[assignment.best], passages.segment
        weights = scale_rows(degrees, example_weights(assignment.score, pieces.words[segment]))
        kept, assigned = best != NO_TOPIC, assignment.best != NO_TOPIC
        return cls(
            passages.sets,
            ids,
            segment[kept],
            passages.group[kept],
            best[kept],
            assignment.score[kept],
            degrees[kept],
            shares,
            memberships,
            evidence=segment[best_passages(weights, best, document, shares)],
            outliers=int((~assigned).sum()),
            dropped=np.setdiff1d(distinct(segment[assigned]), distinct(segment[kept]), assume_unique=True),
        )

    def tables(self) -> Tables:
        pieces, shares, shown = self.sets.segments.pieces, self.shares, self.evidence
        document = owners(shares.indptr)
        columns = [pieces.ids.take(document), self.ids[shares.indices], shares.data, pieces.times.take(document)]
        table = pa.table([*columns, pieces.starts[shown], pieces.ends[shown]], schema=MEMBERSHIPS)
        is_member = np.isin(_cells(shares), _cells(self.memberships))
        return {"memberships": table.filter(is_member), "shares": table, "passages": self._passage_rows()}

    def _passage_rows(self) -> pa.Table:
        """In reading order. A segment without a topic has a row too, with nulls."""
        pieces, document = self.sets.segments.pieces, self.sets.segments.pieces.documents()
        without_topic = np.flatnonzero(np.bincount(self.segment, minlength=len(pieces.words)) == 0)
        segment = np.append(self.segment, without_topic)
        order = np.argsort(segment, kind="stable")
        segment, passage = segment[order], pa.array(order, mask=order >= len(self.segment))
        set_number = (self.group - self.sets.bounds[document[self.segment]]).astype(np.int32)
        assigned = (pa.array(column).take(passage) for column in (set_number, self.ids[self.best], self.score))
        spans = pieces.ids.take(document[segment]), pieces.starts[segment], pieces.ends[segment]
        return pa.table([*spans, *assigned, pieces.sections().take(segment)], schema=PASSAGES)


def document_shares(passages: Passages, assignment: Assignment, to_documents: Csr) -> Csr:
    """(documents, ids): the part of each document's words that each topic has. to_documents: (documents, passages)."""
    segment, counted = passages.segment, ~assignment.outliers
    # A segment that is in several sets divides its words among them.
    words = counted * passages.sets.segments.pieces.words[segment] * inverse(np.bincount(segment, counted))[segment]
    parts = scale_rows(assignment.degrees, words)
    amounts = canonical(to_documents @ with_values(parts, snap(parts.data, _BITS)))
    shares = scale_rows(amounts, inverse(to_documents @ snap(words, _BITS)))
    return with_values(shares, np.minimum(shares.data, 1))


def large_enough(shares: Csr, binding: Csr, mapping: TopicMapping) -> Csr:
    """The shares that make a member: those that pass the mapping's threshold, and those where `binding` is not 0."""
    largest = reduce_runs(np.maximum, shares.data, shares.indptr)[owners(shares.indptr)]
    enough = shares.data >= np.minimum(mapping.min_share, mapping.min_ratio * largest)
    enough |= np.isin(_cells(shares), _cells(binding)[binding.data != 0])
    return with_values(shares, shares.data * enough)


def example_weights(score: Array, words: Array) -> Array:
    """How well each passage shows its topic: its score, and less if it is short."""
    return score * np.minimum(words / _FULL_WORDS, 1) ** 0.5


def best_passages(weights: Csr, best: Array, document: Array, wanted: Csr) -> Array:
    """For each entry of `wanted`, (documents, topics), the document's passage with the highest weight for the topic.

    weights: (passages, topics). best, document: (passages,). One whose `best` topic it is goes before all others.
    """
    passage, topic = owners(weights.indptr), weights.indices
    cell = document[passage] * weights.shape[1] + topic
    order = np.lexsort((-weights.data, best[passage] != topic, cell))
    return passage[order[np.searchsorted(cell[order], _cells(wanted))]]


def _columns(matrix: Csr, ids: Array) -> Csr:
    """These columns, in this order, without zeros."""
    chosen = matrix[:, ids]
    chosen.eliminate_zeros()
    return chosen.sorted_indices()


def _cells(matrix: Csr) -> Array:
    """A number for each entry's row and column."""
    return owners(matrix.indptr) * matrix.shape[1] + matrix.indices
