"""From an assignment to stretches of text: the rows that `passages` shows and that shares are added up from."""

from dataclasses import dataclass, fields

import numpy as np

from segspark.blocks.arrays import Array, Csr, owners, ranges, reduce_runs, run_bounds
from segspark.blocks.matrices import inverse, one_hot, stack, sum_rows
from segspark.topics.assignment import NO_TOPIC, Assignment, Passages, as_score

NO_SET = -1


@dataclass(frozen=True)
class Rows:
    """A guided topic has a row for each run of its sentences. Other text has one for each set that its segment is in.

    segment, start, end, words: (rows,), where each begins, its offsets and its length.
    amount: (rows,), the words that it adds to shares. A segment in several sets divides its words among them.
    group: (rows,), its segment-set, or NO_SET. best, score, degrees: as in `Assignment`.
    located: (rows,), true for a run of a guided topic's sentences. counts: (rows, terms).
    """

    segment: Array
    start: Array
    end: Array
    words: Array
    amount: Array
    group: Array
    best: Array
    score: Array
    degrees: Csr
    located: Array
    counts: Csr

    @classmethod
    def of(cls, passages: Passages, assignment: Assignment) -> "Rows":
        segments = passages.sets.segments
        if (sentences := segments.sentences) is None:
            pieces = segments.pieces
            spans = np.arange(len(pieces.words)), pieces.starts, pieces.ends, pieces.words, segments.counts
            return _by_passage(passages, assignment, *spans)
        # What guided topics leave of each segment keeps the segment's topics.
        free = np.diff(assignment.located.indptr) == 0
        runs = run_bounds(2 * sentences.segment + free, sentences.bounds)
        kept, first, last = free[runs[:-1]], runs[:-1], runs[1:] - 1
        spans = (
            sentences.segment[first],
            sentences.starts[first],
            sentences.ends[last],
            reduce_runs(np.add, sentences.words, runs),
            sum_rows(sentences.counts, runs),
        )
        return _by_passage(passages, assignment, *(each[kept] for each in spans)) + _by_run(passages, assignment)

    def __len__(self) -> int:
        return len(self.segment)

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(*(stack([getattr(self, each.name), getattr(other, each.name)]) for each in fields(self)))

    def take(self, rows: Array) -> "Rows":
        return Rows(*(getattr(self, each.name)[rows] for each in fields(self)))


def _by_passage(
    passages: Passages, assignment: Assignment, segment: Array, start: Array, end: Array, words: Array, counts: Csr
) -> Rows:
    """A row for each of these spans and each passage of its segment, or one without a topic if that has no passage."""
    first, stop = (np.searchsorted(passages.segment, segment, side) for side in ("left", "right"))
    sizes = np.maximum(stop - first, 1)
    span = np.repeat(np.arange(len(segment)), sizes)
    # One more passage, after the last, stands for none.
    passage = np.where((stop > first)[span], ranges(first, sizes), len(passages))

    def with_none(values: Array, none: int) -> Array:
        return np.append(values, values.dtype.type(none))[passage]

    counted = with_none(~assignment.outliers, False)
    return Rows(
        segment[span],
        start[span],
        end[span],
        words[span],
        amount=counted * (words * inverse(np.bincount(span, counted, len(segment))))[span],
        group=with_none(passages.group, NO_SET),
        best=with_none(assignment.best, NO_TOPIC),
        score=with_none(assignment.score, 0),
        degrees=stack([assignment.degrees, Csr((1, assignment.degrees.shape[1]))])[passage],
        located=np.zeros(len(span), bool),
        counts=counts[span],
    )


def _by_run(passages: Passages, assignment: Assignment) -> Rows:
    """A row for each run of a document's sentences that one topic is located in. Its score is their mean."""
    sentences, by_topic = passages.sentences, assignment.located.T.tocsr()
    sentence, document = by_topic.indices, owners(sentences.bounds)[by_topic.indices]
    # Along a run, the sentence's number rises as fast as the entry's.
    runs = run_bounds(sentence - np.arange(len(sentence)), run_bounds(document, by_topic.indptr))
    first, last, topic = sentence[runs[:-1]], sentence[runs[1:] - 1], owners(by_topic.indptr)[runs[:-1]]
    words = reduce_runs(np.add, sentences.words[sentence], runs)
    return Rows(
        sentences.segment[first],
        sentences.starts[first],
        sentences.ends[last],
        words,
        amount=np.maximum(words, 1).astype(np.float64),
        group=np.full(len(first), NO_SET),
        best=topic,
        score=as_score(reduce_runs(np.add, by_topic.data, runs) / np.diff(runs)),
        degrees=one_hot(topic, by_topic.shape[0]),
        located=np.ones(len(first), bool),
        counts=sum_rows(sentences.counts[sentence], runs),
    )
