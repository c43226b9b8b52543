"""Segments from topics that a collection's documents share: each sentence gets a topic, and a switch has a price.

Counts are (sentences, terms) for many documents at once, document i being rows bounds[i] to bounds[i + 1]. All sums
are exact, so a document's result does not depend on the others in its block.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr, canonical, owners, snap

# The part of a topic's word distribution that is its own; the rest is the collection's.
OWN_SHARE = 0.8
# In nats of damped words.
SWITCH_COST = 5.5
_BITS = 10


def label_sentences(counts: Csr, bounds: Array, word_scores: Array) -> Array:
    """Each sentence's topic, under the (terms, topics) `word_scores`."""
    return viterbi(damped(counts, bounds) @ word_scores, bounds)[0]


def run_bounds(labels: Array, bounds: Array) -> Array:
    """The bounds of the segments: the runs of sentences with one label within one document."""
    return np.union1d(bounds, np.flatnonzero(np.diff(labels)) + 1)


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
    return snap(np.log(OWN_SHARE * lift + 1 - OWN_SHARE), _BITS) * (by_term > 0)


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
