"""Learning, from a sample on the driver, the topics that most documents pass through, if there are any."""

import numpy as np

from segspark.blocks.arrays import Array, Csr, mix, owners, reduce_runs, sum_rows
from segspark.segmenters.topical import damped, score_words, topic_counts, viterbi

# A term can mark a shared topic only if this share of the documents, and this many, hold it.
COMMON_SHARE = 0.1
COMMON_DOCUMENTS = 10
# Nats a word that switching topics has to gain on documents that the topics were not learnt from.
LEAST_GAIN = 0.15
_TRIALS = 8
_ROUNDS = 10


def learn_topical(
    counts: Csr,
    document_bounds: Array,
    segment_bounds: Array,
    topics: int,
    seed: int,
    segment_topics: Array | None = None,
) -> Array | None:
    """The (terms, topics) float32 word scores for `label_sentences`, or None if the documents share no topics.

    `counts` are the (sentences, terms) counts of whole documents. The bounds are row numbers, from 0 to the number
    of rows: of the documents, and of a first guess at their segments. With `segment_topics`, one below `topics` for
    each of those segments, learning starts there and the topics keep their numbers.
    """
    holders = np.bincount(sum_rows(counts, document_bounds).indices, minlength=counts.shape[1])
    common = np.flatnonzero(holders >= max(COMMON_SHARE * (len(document_bounds) - 1), COMMON_DOCUMENTS))
    if len(common) == 0 or topics < 2:
        return None
    everything = damped(counts, document_bounds)
    weights = everything[:, common]
    if segment_topics is None:
        segment_topics = _group(sum_rows(weights, segment_bounds), topics, seed)
    labels = segment_topics[owners(segment_bounds)]
    for _ in range(_ROUNDS):
        scores = score_words(topic_counts(weights, labels, topics))
        labels = viterbi(weights @ scores, document_bounds)[0]
    if _held_out_gain(weights, document_bounds, labels, topics) < LEAST_GAIN * everything.sum():
        return None
    word_scores = np.zeros((counts.shape[1], topics), np.float32)
    word_scores[common] = scores
    return word_scores


def _group(segments: Csr, topics: int, seed: int) -> Array:
    """A topic for each segment: the likeliest of several groupings, each grown from a few segments."""
    trials = []
    for trial in range(_TRIALS):
        seeds = np.argsort(mix(mix(np.arange(segments.shape[0]), seed), trial))[:topics]
        counts = topic_counts(segments[seeds], np.arange(len(seeds)), topics)
        for _ in range(_ROUNDS):
            fit = segments @ score_words(counts)
            counts = topic_counts(segments, fit.argmax(axis=1), topics)
        trials.append(fit)
    return max(trials, key=lambda fit: fit.max(axis=1).sum()).argmax(axis=1)


def _held_out_gain(weights: Csr, bounds: Array, labels: Array, topics: int) -> float:
    """How much better several topics explain a document than its best one, by the other half's word counts."""
    odd = owners(bounds) % 2 == 1
    scores = np.zeros((len(labels), topics))
    for half in (odd, ~odd):
        scores[half] = weights[half] @ score_words(topic_counts(weights[~half], labels[~half], topics))
    return viterbi(scores, bounds)[1] - float(reduce_runs(np.add, scores, bounds).max(axis=1).sum())
