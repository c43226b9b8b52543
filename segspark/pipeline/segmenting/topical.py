"""Learning, from a sample on the driver, the topics that most documents pass through, if there are any."""

from itertools import chain
from operator import itemgetter

import numpy as np

from segspark.blocks.arrays import Array, Csr, mix, owners, reduce_runs, sum_rows
from segspark.segmenters.topical import damped, score_words, topic_counts, viterbi

# A term can mark a shared topic only if this share of the documents, and this many, hold it.
COMMON_SHARE = 0.1
COMMON_DOCUMENTS = 10
# Nats a word that switching topics has to gain on documents that the topics were not learnt from.
LEAST_GAIN = 0.15
_TRIALS = 32
_TRIAL_ROUNDS = 3
_ROUNDS = 10


def learn_topical(counts: Csr, document_bounds: Array, segment_bounds: Array, topics: int, seed: int) -> Array | None:
    """The (terms, topics) float32 word scores for `label_sentences`, or None if the documents share no topics.

    `counts` are the (sentences, terms) counts of whole documents. The bounds are row numbers, from 0 to the number
    of rows: of the documents, and of a first guess at their segments.
    """
    holders = np.bincount(sum_rows(counts, document_bounds).indices, minlength=counts.shape[1])
    common = np.flatnonzero(holders >= max(COMMON_SHARE * (len(document_bounds) - 1), COMMON_DOCUMENTS))
    if len(common) == 0 or topics < 2:
        return None
    everything = damped(counts, document_bounds)
    weights = everything[:, common]
    segments, segment = sum_rows(weights, segment_bounds), owners(segment_bounds)
    guesses = (_group(segments, topics, seed * _TRIALS + trial) for trial in range(_TRIALS))
    trials = (_refine(weights, document_bounds, guess[segment], topics, _TRIAL_ROUNDS) for guess in guesses)
    # One trial is enough to decide, which keeps a refusal cheap.
    first = next(trials)
    if _held_out_gain(weights, document_bounds, first[0], topics) < LEAST_GAIN * everything.sum():
        return None
    labels = _refine(weights, document_bounds, max(chain([first], trials), key=itemgetter(1))[0], topics, _ROUNDS)[0]
    word_scores = np.zeros((counts.shape[1], topics), np.float32)
    word_scores[common] = score_words(topic_counts(weights, labels, topics))
    return word_scores


def _group(segments: Csr, topics: int, seed: int) -> Array:
    """A topic for each segment, each topic grown from one segment chosen at random."""
    firsts = np.argsort(mix(np.arange(segments.shape[0]), seed))[:topics]
    counts = topic_counts(segments[firsts], np.arange(len(firsts)), topics)
    for _ in range(_ROUNDS):
        labels = (segments @ score_words(counts)).argmax(axis=1)
        counts = topic_counts(segments, labels, topics)
    return labels


def _refine(weights: Csr, bounds: Array, labels: Array, topics: int, rounds: int) -> tuple[Array, float]:
    """Learn words from the labels and labels from the words, in turn. Gives the last labels and how well they fit."""
    for _ in range(rounds):
        labels, fit = viterbi(weights @ score_words(topic_counts(weights, labels, topics)), bounds)
    return labels, fit


def _held_out_gain(weights: Csr, bounds: Array, labels: Array, topics: int) -> float:
    """How much better several topics explain a document than its best one, by the other half's word counts."""
    odd = owners(bounds) % 2 == 1
    scores = np.zeros((len(labels), topics))
    for half in (odd, ~odd):
        scores[half] = weights[half] @ score_words(topic_counts(weights[~half], labels[~half], topics))
    return viterbi(scores, bounds)[1] - float(reduce_runs(np.add, scores, bounds).max(axis=1).sum())
