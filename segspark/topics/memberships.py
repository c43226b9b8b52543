"""Back to the documents: from assigned passages to each document's shares, and to the rows of the tables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, owners, reduce_runs, snap
from segspark.blocks.matrices import canonical, inverse, one_hot, scale_rows, sum_rows, with_values
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.clustering.mapping import TopicMapping
from segspark.clustering.sets import SegmentSets
from segspark.text.sections import positions
from segspark.topics.assignment import NO_TOPIC, Assignment, Passages
from segspark.topics.rows import NO_SET, Rows

_BITS = 20
# A passage of fewer words shows its topic less well.
_FULL_WORDS = 60


@dataclass(frozen=True)
class Members:
    """A block's result. Topics go by their places in `ids`.

    rows: those that have one of the `ids`; `topic` is (rows,), its place. unassigned: the rows of the remaining text.
    shares: (documents, topics). `memberships` keeps those of its entries that make a member.
    evidence: (entries of `shares`, 2), the start and the end of the text that best shows each.
    """

    sets: SegmentSets
    ids: Array
    rows: Rows
    topic: Array
    unassigned: Rows
    shares: Csr
    memberships: Csr
    evidence: Array

    @classmethod
    def of(cls, passages: Passages, assignment: Assignment, ids: Array, mapping: TopicMapping) -> "Members":
        """`ids` are the topics to show. Dropped ones take their shares first, so that the rest gain nothing."""
        rows, pieces = Rows.of(passages, assignment), passages.sets.segments.pieces
        document = pieces.documents()[rows.segment]
        to_documents = one_hot(document, len(pieces.keys)).T.tocsr()
        length = to_documents @ snap(rows.amount * ~rows.located, _BITS) + _located_words(passages, assignment)
        shares = _shares(rows, rows.amount, to_documents, length)
        discovered = _shares(rows, rows.amount * ~rows.located, to_documents, length) if rows.located.any() else shares
        is_member = large_enough(discovered, shares, length, mapping) + _binding(passages, assignment)
        shares, memberships = _columns(shares, ids), _columns(shares.multiply(is_member > 0).tocsr(), ids)

        place = np.full(assignment.degrees.shape[1] + 1, NO_TOPIC)
        place[ids] = np.arange(len(ids))
        topic = place[rows.best]
        weights = scale_rows(_columns(rows.degrees, ids), example_weights(rows.score, rows.words))
        best = best_passages(weights, topic, document, shares)
        evidence, shown = np.column_stack([rows.start[best], rows.end[best]]), topic != NO_TOPIC
        unassigned = rows.take(_not_shown(rows, shown, document))
        return cls(passages.sets, ids, rows.take(shown), topic[shown], unassigned, shares, memberships, evidence)

    def tables(self) -> Tables:
        pieces, shares = self.sets.segments.pieces, self.shares
        document = owners(shares.indptr)
        columns = [pieces.ids.take(document), self.ids[shares.indices], shares.data, pieces.times.take(document)]
        table = pa.table([*columns, *self.evidence.T], schema=MEMBERSHIPS)
        is_member = np.isin(_cells(shares), _cells(self.memberships))
        return {"memberships": table.filter(is_member), "shares": table, "passages": self._passage_table()}

    def _passage_table(self) -> pa.Table:
        """In reading order. Text without a topic has a row too, with nulls."""
        pieces = self.sets.segments.pieces
        segment, start, end, group, best, score = (
            np.append(getattr(self.rows, name), getattr(self.unassigned, name))
            for name in ("segment", "start", "end", "group", "best", "score")
        )
        document, nulls = pieces.documents()[segment], np.arange(len(segment)) >= len(self.rows)
        set_number = pa.array((group - self.sets.bounds[document]).astype(np.int32), mask=nulls | (group == NO_SET))
        at = positions(document, start)
        columns = [pieces.ids.take(document), start, end, set_number, pa.array(best, mask=nulls)]
        table = pa.table([*columns, pa.array(score, mask=nulls), pieces.outline.sections(at)], schema=PASSAGES)
        return table.take(np.argsort(at, kind="stable"))


def _shares(rows: Rows, amounts: Array, to_documents: Csr, length: Array) -> Csr:
    """(documents, ids): the part of each document's `length` that each topic has. to_documents: (documents, rows)."""
    parts = scale_rows(rows.degrees, amounts)
    shares = scale_rows(canonical(to_documents @ with_values(parts, snap(parts.data, _BITS))), inverse(length))
    return with_values(shares, np.minimum(shares.data, 1))


def large_enough(shares: Csr, all_shares: Csr, length: Array, mapping: TopicMapping) -> Csr:
    """(documents, ids): ones where one of the `shares` passes a threshold of the mapping. length: (documents,)."""
    largest = reduce_runs(np.maximum, all_shares.data, all_shares.indptr)[owners(shares.indptr)]
    enough = shares.data >= np.minimum(mapping.min_share, mapping.min_ratio * largest)
    return with_values(shares, 1.0 * (enough | (shares.data * length[owners(shares.indptr)] >= mapping.min_words)))


def _located_words(passages: Passages, assignment: Assignment) -> Array | int:
    """(documents,): the words in which any topic is located, each counted once."""
    if (sentences := passages.sets.segments.sentences) is None:
        return 0
    return reduce_runs(
        np.add, np.maximum(sentences.words, 1) * (np.diff(assignment.located.indptr) > 0), sentences.bounds
    )


def _binding(passages: Passages, assignment: Assignment) -> Csr | int:
    """(documents, ids): above 0 where some sentence makes its document a member."""
    sentences = passages.sets.segments.sentences
    return 0 if sentences is None else sum_rows(assignment.binding, sentences.bounds)


def _not_shown(rows: Rows, shown: Array, document: Array) -> Array:
    """One row for each stretch of text that no `shown` row covers."""
    starts, ends = positions(document, rows.start), positions(document, rows.end)
    order = np.argsort(starts[shown], kind="stable")
    reach = np.append(-1, np.maximum.accumulate(ends[shown][order]))
    uncovered = np.flatnonzero(~shown & (reach[np.searchsorted(starts[shown][order], starts, "right")] < ends))
    # Of the rows for one segment, that of a dropped topic speaks for all.
    uncovered = uncovered[np.lexsort((-ends[uncovered], rows.best[uncovered] == NO_TOPIC))]
    return uncovered[np.unique(starts[uncovered], return_index=True)[1]]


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
