"""Segments from topics that a collection's documents share: each sentence gets a topic, and a switch has a price.

Counts are (sentences, terms) for many documents at once, document i being rows bounds[i] to bounds[i + 1]. All sums
are exact, so a document's result does not depend on the others in its block.
"""

from itertools import chain
from operator import itemgetter

import numpy as np

from segspark.blocks.arrays import Array, Csr, mix, owners, reduce_runs, snap
from segspark.blocks.matrices import canonical, sum_rows
from segspark.space.lsa import BASIS_BITS

# The part of a topic's word distribution that is its own; the rest is the collection's.
TOPIC_WEIGHT = 0.8
# In nats of damped words.
SWITCH_COST = 5.5
_BITS = 10
# A term can mark a shared topic only if this share of the documents, and this many, hold it.
COMMON_SHARE = 0.1
COMMON_DOCUMENTS = 10
# Nats a word that switching topics has to gain on documents that the topics were not learnt from.
LEAST_GAIN = 0.15
_TRIALS = 32
_TRIAL_ROUNDS = 3
_ROUNDS = 10


def label_sentences(counts: Csr, bounds: Array, word_scores: Array) -> Array:
    """Each sentence's topic, under the (terms, topics) `word_scores`."""
    return viterbi(damped(counts, bounds) @ word_scores, bounds)[0]


def damped(counts: Csr, bounds: Array) -> Csr:
    """Each count over the root of the term's count in the document, so that a pet word cannot hold a topic."""
    by_term = counts.tocsc()
    keys = owners(by_term.indptr) * len(bounds) + owners(bounds)[by_term.indices]
    group = np.cumsum(np.diff(keys, prepend=-1) != 0) - 1
    by_term.data = snap(by_term.data / np.sqrt(np.bincount(group, by_term.data)[group]), _BITS)
    return canonical(by_term)


def topic_counts(weights: Csr, labels: Array, topics: int) -> Array:
    """The (terms, topics) sums of the rows with each label. Those of several blocks add up exactly."""
    cells = weights.indices.astype(np.int64) * topics + labels[owners(weights.indptr)]
    return np.bincount(cells, weights.data, weights.shape[1] * topics).reshape(-1, topics)


def score_words(counts: Array) -> Array:
    """From `topic_counts`: the log of each term's chance in each topic over its chance anywhere; 0 if unseen."""
    by_term = counts.sum(axis=1, keepdims=True)
    expected = by_term * counts.sum(axis=0) / max(by_term.sum(), 1)
    lift = np.divide(counts, expected, out=np.zeros(counts.shape), where=expected > 0)
    return snap(np.log(TOPIC_WEIGHT * lift + 1 - TOPIC_WEIGHT), _BITS) * (by_term > 0)


def viterbi(scores: Array, bounds: Array, switch_cost: float = SWITCH_COST) -> tuple[Array, float]:
    """The labels with the highest sum of (sentences, topics) `scores` less the switches, and that sum."""
    sizes = np.diff(bounds)
    # With the longest documents first, those that have a sentence t are a prefix, and take step t together.
    order = np.argsort(-sizes, kind="stable")
    firsts = bounds[order]
    alive = np.searchsorted(-sizes[order], -np.arange(sizes.max(initial=0))).tolist()
    best = scores.astype(np.float64)
    for step in range(1, len(alive)):
        rows = firsts[: alive[step]] + step
        before = best[rows - 1]
        best[rows] += np.maximum(before, before.max(axis=1, keepdims=True) - switch_cost)
    labels, peak = best.argmax(axis=1), best.max(axis=1)
    for step in range(len(alive) - 1, 0, -1):
        rows = firsts[: alive[step]] + step
        stay = rows[best[rows - 1, labels[rows]] >= peak[rows - 1] - switch_cost]
        labels[stay - 1] = labels[stay]
    return labels, float(peak[bounds[1:][sizes > 0] - 1].sum())


def term_vectors(word_scores: Array) -> Array:
    """Each term as the way that it divides among the topics."""
    lifts = np.exp(word_scores.astype(np.float64))
    return snap(lifts / lifts.sum(axis=1, keepdims=True) - 1 / word_scores.shape[1], BASIS_BITS).astype(np.float32)


def learn_shared_topics(
    counts: Csr, document_bounds: Array, segment_bounds: Array, topics: int, seed: int
) -> Array | None:
    """The (terms, topics) float32 word scores for `label_sentences`, or None if the documents share no topics.

    `counts` are the (sentences, terms) counts of whole documents. The bounds are row numbers, from 0 to the number
    of rows: of the documents, and of a first guess at their segments.
    """
    df = np.bincount(sum_rows(counts, document_bounds).indices, minlength=counts.shape[1])
    common = np.flatnonzero(df >= max(COMMON_SHARE * (len(document_bounds) - 1), COMMON_DOCUMENTS))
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
