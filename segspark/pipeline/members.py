"""Back to the documents: from scored passages to each document's shares, and to the rows of both tables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, owners, reduce_runs, snap
from segspark.blocks.matrices import canonical, inverse, one_hot, scale_rows, with_values
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.pipeline.mapping import TopicMapping
from segspark.pipeline.sets import SegmentSets
from segspark.pipeline.space import Passages
from segspark.pipeline.topics import Scores, TopicsPart

_BITS = 20
# A passage of fewer words shows its topic less well.
_FULL_WORDS = 60


@dataclass(frozen=True)
class Members:
    """Passage i is segment `segment[i]` as a member of set `group[i]`, and is about the topic in place `best[i]`.

    Only passages with a topic are here. `all_shares` is (documents, topics), and `shares` keeps those of its entries
    that make a membership. `degrees` is (passages, topics). `unrelated` counts the passages on none of the subjects.
    """

    sets: SegmentSets
    segment: Array
    group: Array
    best: Array
    score: Array
    degrees: Csr
    all_shares: Csr
    shares: Csr
    unrelated: int

    @classmethod
    def of(cls, passages: Passages, scores: Scores, mapping: TopicMapping) -> "Members":
        pieces, segment = passages.sets.segments.pieces, passages.segment[scores.rows]
        # A segment in several sets divides its words among them.
        words = scale_rows(scores.degrees, pieces.words[segment] / np.bincount(segment)[segment])
        words.data = snap(words.data, _BITS)
        amounts = canonical(one_hot(owners(pieces.bounds)[segment], len(pieces.keys)).T @ words)
        totals = reduce_runs(np.add, amounts.data, amounts.indptr)
        if scores.guided:  # guided topics overlap, and need not cover the text, so their words are no measure of it
            used = np.unique(passages.segment)
            totals = np.bincount(owners(pieces.bounds)[used], pieces.words[used], len(pieces.keys))
        shares = scale_rows(amounts, inverse(totals))
        np.minimum(shares.data, 1, out=shares.data)
        largest = reduce_runs(np.maximum, shares.data, shares.indptr)[owners(shares.indptr)]
        enough = shares.data >= np.minimum(mapping.min_share, mapping.min_ratio * largest)
        members = with_values(shares, shares.data * (enough | (shares.indices < scores.guided))).copy()
        members.eliminate_zeros()
        shares.eliminate_zeros()
        return cls(
            passages.sets,
            segment,
            passages.group[scores.rows],
            scores.best,
            scores.score,
            scores.degrees,
            shares,
            members,
            len(passages.segment) - len(segment),
        )

    def merit(self) -> Array:
        """How well each passage shows its topic."""
        return self.score * np.minimum(self.sets.segments.pieces.words[self.segment] / _FULL_WORDS, 1) ** 0.5

    def _evidence(self) -> Array:
        """For each of all shares, the segment that shows it best: one that has that topic, if there is any."""
        passage, topic, k = owners(self.degrees.indptr), self.degrees.indices, self.shares.shape[1]
        cell = owners(self.sets.segments.pieces.bounds)[self.segment[passage]] * k + topic
        order = np.lexsort((-self.degrees.data * self.merit()[passage], self.best[passage] != topic, cell))
        first = np.searchsorted(cell[order], _cells(self.all_shares))
        return self.segment[passage[order[first]]]

    def tables(self, topics: TopicsPart) -> Tables:
        pieces, shares = self.sets.segments.pieces, self.all_shares
        ids, owner, shown = np.array([topic.id for topic in topics], np.int32), owners(shares.indptr), self._evidence()
        columns = [pieces.ids.take(owner), ids[shares.indices], shares.data, pieces.times.take(owner)]
        all_shares = pa.table([*columns, pieces.starts[shown], pieces.ends[shown]], schema=MEMBERSHIPS)
        is_member = np.isin(_cells(shares), _cells(self.shares))

        # A segment without a topic is a passage too, with nulls.
        segment = np.append(self.segment, np.setdiff1d(np.arange(len(pieces.words)), self.segment))
        order = np.argsort(segment, kind="stable")
        known = pa.array(order, mask=order >= len(self.segment))
        segment, document = segment[order], owners(pieces.bounds)
        number = (self.group - self.sets.bounds[document[self.segment]]).astype(np.int32)
        optional = (pa.array(column).take(known) for column in (number, ids[self.best], self.score))
        passages = [pieces.ids.take(document[segment]), pieces.starts[segment], pieces.ends[segment], *optional]
        return {
            "memberships": all_shares.filter(is_member),
            "shares": all_shares,
            "passages": pa.table(passages, schema=PASSAGES),
        }


def _cells(matrix: Csr) -> Array:
    """A number for each entry's row and column."""
    return owners(matrix.indptr) * matrix.shape[1] + matrix.indices
