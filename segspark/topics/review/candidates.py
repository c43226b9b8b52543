"""The bounded pool of sentences or documents that a review works with on the driver, and the lessons learnt from it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, first_best, mix, owners
from segspark.blocks.matrices import stack
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings
from segspark.clustering.sets import SegmentSets
from segspark.model import FittedModel
from segspark.topics.assignment import Passages
from segspark.topics.guided.samples import chances, prioritised
from segspark.topics.review.lessons import Lesson, Reading, fit_weights, with_lesson
from segspark.topics.review.reviews import turn_of
from segspark.topics.review.verdicts import answers_in

# Each topic has at most so many candidates, and all together at most so many non-zero features.
_POOL_ROWS = 4000
_POOL_VALUES = 16_000_000
# A text at the threshold is e to this power times as likely to be a candidate as ordinary text.
_FOCUS = 7
_ALL = 1 << 60


@dataclass(frozen=True)
class Pool:
    """One topic's sentences, or its documents. All that have a verdict are among them.

    rows: the doc_id, text_key, start and end of each. Those of a document are its best sentence's.
    features: (rows, features). evidence: (rows,), before the topic's lesson.
    answers, weights: (rows,), as in `Answers`. stands_for: (rows,), the text of the collection that each represents.
    """

    rows: pa.Table
    features: Csr
    evidence: Array
    answers: Array
    weights: Array
    stands_for: Array

    def fit(self) -> Csr:
        taught = np.flatnonzero(self.weights)
        return fit_weights(self.features[taught], self.evidence[taught], self.answers[taught], self.weights[taught])

    def scores(self, weights: Csr) -> Array:
        """The evidence after a lesson."""
        return with_lesson(self.evidence, self.features @ weights.toarray()[0])

    def answered(self, rows: Array, answers: Array) -> "Pool":
        given, weights = self.answers.copy(), self.weights.copy()
        given[rows], weights[rows] = answers, 1
        return replace(self, answers=given, weights=weights)

    def change(self, before: Csr, after: Csr) -> float:
        """The part of the topic's text, as either lesson has it, on which the two disagree."""
        old, new = (self.scores(weights) > 1 for weights in (before, after))
        return float(self.stands_for @ (old != new) / max(self.stands_for @ (old | new), 1e-9))


def pools_of(sets: Blocks[SegmentSets], model: FittedModel, wanted: list[tuple[int, int, bool]]) -> list[Pool]:
    """One job. Each of the `wanted` is a topic, its stage, and whether its pool is of documents."""
    samples = sets.map_with(_draw, model, wanted).total(add_each)
    return [_pool(*pair) for pair in zip(samples[::2], samples[1::2], strict=True)]


def taught(model: FittedModel, sets: Blocks[SegmentSets], topics: list[tuple[int, int]]) -> tuple[FittedModel, dict]:
    """With new lessons for these topics and stages, and how much each topic has changed by that."""
    changes = {}
    # A lesson that comes before an edit is part of what a later one starts from.
    for turn in sorted({turn_of(*each, model.edits) for each in topics}):
        now = [each for each in topics if turn_of(*each, model.edits) == turn]
        pools = pools_of(sets, model, [(*each, documents) for each in now for documents in (False, True)])
        lessons = []
        for each, sentences, documents in zip(now, pools[::2], pools[1::2], strict=True):
            lessons.append(new := Lesson(*each, sentences.fit(), documents.fit()))
            old = model.reviews.lesson(*each) or Lesson(*each, 0 * new.of_sentences, 0 * new.of_documents)
            changes[each[0]] = {
                "text": round(sentences.change(old.of_sentences, new.of_sentences), 4),
                "members": round(documents.change(old.of_documents, new.of_documents), 4),
            }
        model = replace(model, reviews=model.reviews.with_lessons(lessons))
    return model, changes


def places_of(passages: Passages, evidence: Array, documents: bool) -> tuple[pa.Table, Array, Array]:
    """For each sentence or document: its row of a pool, a hash to draw it by, and its length.

    A document is shown by the sentence with the most `evidence`, and has the length 1.
    """
    sentences, pieces = passages.sentences, passages.sets.segments.pieces
    shown = first_best(evidence, sentences.bounds) if documents else np.arange(len(sentences))
    document, start, end = owners(sentences.bounds)[shown], sentences.starts[shown], sentences.ends[shown]
    keys = sentences.text_keys[document]
    rows = pa.table({"doc_id": pieces.ids.take(document), "text_key": keys, "start": start, "end": end})
    hashes = mix(
        mix(hash_strings(pieces.ids)[document] + pieces.keys[document]) + (start * (not documents)).astype(np.uint64)
    )
    return rows, hashes, np.ones(len(shown)) if documents else 1.0 * (end - start)


def _draw(sets: SegmentSets, model: FittedModel, wanted: list[tuple[int, int, bool]]) -> tuple[Sample, ...]:
    """For each pool, a sample of the texts without a verdict, and then all those with one."""
    passages = model.passages_of(sets)
    reading, samples = Reading(passages, model.space, model.segment_idf), []
    assignment = model.assigned(passages, turn_of(*wanted[0][:2], model.edits))
    for topic, stage, documents in wanted:
        base = assignment.evidence_for(topic, passages)
        now = reading.taught(model.reviews.lesson(topic, stage), base)
        given = answers_in(model.reviews.verdicts.teaching(topic, stage), passages.sentences)
        answers, weights = (given.documents, np.abs(given.documents)) if documents else given[:2]
        evidence, current = (each.documents if documents else each.sentences for each in (base, now))
        rows, hashes, lengths = places_of(passages, now.sentences, documents)
        priority = np.exp(_FOCUS * current.clip(0, 1))
        keys, free = prioritised(hashes, priority), np.flatnonzero((answers == 0) & np.isfinite(evidence))
        budget = _POOL_VALUES // len(wanted)
        # Only those that can be in the sample need features. One more shows the sample where it was cut.
        first = free[np.argsort(keys[free], kind="stable")[: _POOL_ROWS + 1]]
        for chosen, most in ((first, budget), (np.flatnonzero(weights), _ALL)):
            features = reading.of_documents(chosen) if documents else reading.of_sentences(base, chosen)
            costs = np.maximum(np.diff(features.indptr), -(-budget // _POOL_ROWS))
            columns = (each[chosen] for each in (evidence, answers, weights, lengths, priority))
            samples.append(
                Sample.of(
                    (keys if most == budget else hashes)[chosen], costs, most, rows.take(chosen), features, *columns
                )
            )
    return tuple(samples)


def _pool(free: Sample, answered: Sample) -> Pool:
    stands_for = free.columns[5] / chances(free.columns[6], free.ceiling), answered.columns[5]
    features, evidence, answers, weights = (stack([free.columns[i], answered.columns[i]]) for i in range(1, 5))
    rows = pa.concat_tables([free.columns[0], answered.columns[0]])
    return Pool(rows, features, evidence, answers, weights, np.concatenate(stands_for))
