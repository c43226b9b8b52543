"""Back to the documents: from scored passages to each document's shares, and to the rows of both tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, distinct, first_best, owners, reduce_runs, run_bounds, snap
from segspark.blocks.matrices import canonical, inverse, one_hot, scale_rows, with_values
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.clustering.mapping import TopicMapping
from segspark.clustering.sets import SegmentSets
from segspark.space.vectors import Passages
from segspark.topics.centroids import Scores, Topic

_BITS = 20
# A passage of fewer words shows its topic less well.
_FULL_WORDS = 60


@dataclass(frozen=True)
class Members:
    """Passage i is segment `segment[i]` as a member of set `group[i]`, and is about the topic in place `best[i]`.

    Only passages with a topic are here. `all_shares` is (documents, topics), and `shares` keeps those of its entries
    that make a membership. `evidence` has the segment that best shows each of all shares, and `degrees` is (passages,
    topics). `unrelated` counts the passages on none of the subjects, and `dropped` has the segments of dropped topics.
    """

    sets: SegmentSets
    segment: Array
    group: Array
    best: Array
    score: Array
    degrees: Csr
    all_shares: Csr
    shares: Csr
    evidence: Array
    unrelated: int
    dropped: Array

    @classmethod
    def of(cls, passages: Passages, scores: Scores, mapping: TopicMapping) -> "Members":
        """Dropped topics take their shares like any other, and only then go, so that the rest gain nothing."""
        pieces, segment = passages.sets.segments.pieces, passages.segment[scores.rows]
        all_shares, shares = (matrix[:, : scores.shown] for matrix in _shares(passages, scores, mapping))
        degrees, kept = scores.placed(scores.degrees.data)[:, : scores.shown], scores.best < scores.shown
        # The passage that shows a topic is one that has it, if there is any.
        passage, merit = owners(degrees.indptr), _merit(scores.score, pieces.words[segment])
        cell = owners(pieces.bounds)[segment[passage]] * scores.shown + degrees.indices
        order = np.argsort(cell, kind="stable")
        runs, has = run_bounds(cell[order], np.array([0, len(cell)])), scores.best[passage] == degrees.indices
        rivals = has[order] == reduce_runs(np.maximum, has[order], runs)[owners(runs)]
        shown = order[first_best(np.where(rivals, (degrees.data * merit[passage])[order], -np.inf), runs)]
        evidence = segment[passage[shown[np.searchsorted(cell[shown], _cells(all_shares))]]]
        return cls(
            passages.sets,
            segment[kept],
            passages.group[scores.rows[kept]],
            scores.best[kept],
            scores.score[kept],
            degrees[kept],
            all_shares,
            shares,
            evidence,
            unrelated=len(passages.segment) - len(segment),
            dropped=np.setdiff1d(distinct(segment), distinct(segment[kept]), assume_unique=True),
        )

    def merit(self) -> Array:
        """How well each passage shows its topic."""
        return _merit(self.score, self.sets.segments.pieces.words[self.segment])

    def tables(self, topics: Sequence[Topic]) -> Tables:
        pieces, shares = self.sets.segments.pieces, self.all_shares
        ids, owner, shown = np.array([topic.id for topic in topics], np.int32), owners(shares.indptr), self.evidence
        columns = [pieces.ids.take(owner), ids[shares.indices], shares.data, pieces.times.take(owner)]
        all_shares = pa.table([*columns, pieces.starts[shown], pieces.ends[shown]], schema=MEMBERSHIPS)
        is_member = np.isin(_cells(shares), _cells(self.shares))

        # A segment without a topic is a passage too, with nulls.
        segment = np.append(self.segment, np.flatnonzero(np.bincount(self.segment, minlength=len(pieces.words)) == 0))
        order = np.argsort(segment, kind="stable")
        known = pa.array(order, mask=order >= len(self.segment))
        segment, document = segment[order], owners(pieces.bounds)
        number = (self.group - self.sets.bounds[document[self.segment]]).astype(np.int32)
        optional = (pa.array(column).take(known) for column in (number, ids[self.best], self.score))
        passages = [pieces.ids.take(document[segment]), pieces.starts[segment], pieces.ends[segment], *optional]
        return {
            "memberships": all_shares.filter(is_member),
            "shares": all_shares,
            "passages": pa.table([*passages, pieces.sections().take(segment)], schema=PASSAGES),
        }


def _shares(passages: Passages, scores: Scores, mapping: TopicMapping) -> tuple[Csr, Csr]:
    """(documents, places): all shares, and those that make a membership."""
    pieces, segment = passages.sets.segments.pieces, passages.segment[scores.rows]
    to_documents = one_hot(owners(pieces.bounds)[segment], len(pieces.keys)).T
    # A segment in several sets divides its words among them.
    whole = pieces.words[segment] / np.bincount(segment)[segment]
    parts = snap(scale_rows(scores.degrees, whole).data, _BITS)
    words = scores.placed(parts)
    if scores.guided:  # merged topics may overlap, and a word counts once
        words.data = np.minimum(words.data, snap(whole, _BITS)[owners(words.indptr)])
    amounts = canonical(to_documents @ words)
    totals = reduce_runs(np.add, amounts.data, amounts.indptr)
    if scores.guided:  # guided topics need not cover the text, so their words are no measure of it
        used = distinct(passages.segment)
        totals = np.bincount(owners(pieces.bounds)[used], pieces.words[used], len(pieces.keys))
    shares = scale_rows(amounts, inverse(totals))
    np.minimum(shares.data, 1, out=shares.data)
    shares.eliminate_zeros()
    largest = reduce_runs(np.maximum, shares.data, shares.indptr)[owners(shares.indptr)]
    enough = shares.data >= np.minimum(mapping.min_share, mapping.min_ratio * largest)
    if scores.guided:  # their own cuts have decided
        claimed = canonical(to_documents @ scores.placed(parts * (scores.degrees.indices < scores.guided)))
        enough |= np.isin(_cells(shares), _cells(claimed)[claimed.data > 0])
    members = with_values(shares, shares.data * enough).copy()
    members.eliminate_zeros()
    return shares, members


def _merit(score: Array, words: Array) -> Array:
    return score * np.minimum(words / _FULL_WORDS, 1) ** 0.5


def _cells(matrix: Csr) -> Array:
    """A number for each entry's row and column."""
    return owners(matrix.indptr) * matrix.shape[1] + matrix.indices
