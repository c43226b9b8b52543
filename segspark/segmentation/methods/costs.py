"""What a span of sentences is worth as one segment, apart from any search.

Each function gives an (n + 1, n + 1) table whose cell [i, j], for i < j, is about sentences i to j - 1.
"""

import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import scipy

from segspark.blocks.arrays import Array, Csr, offsets, owners, ranges, snap

PRIOR_WORDS = 300
_LEAST_VARIANCE = 1e-3
_BITS = 20
_PAIRS_AT_ONCE = 1 << 19


def block_sums(cells: Array) -> Array:
    """The sum of cells[i:j, i:j], from two-dimensional prefix sums."""
    prefix = np.zeros((len(cells) + 1,) * 2)
    np.cumsum(np.cumsum(cells, axis=0), axis=1, out=prefix[1:, 1:])
    corner = prefix.diagonal()
    return corner + corner[:, None] - prefix - prefix.T


def span_sizes(sizes: Array) -> Array:
    """The sum of sizes[i:j]; 0 where i >= j."""
    bounds = offsets(sizes)
    return np.maximum(bounds - bounds[:, None], 0)


def scatter_costs(similarity: Array) -> Array:
    """The squared distances of a span's sentences from their mean, less a constant, as in kernel k-means."""
    return -block_sums(similarity) / np.maximum(span_sizes(np.ones(len(similarity), np.int64)), 1)


def scatter_penalty(similarity: Array) -> float:
    """The price of a cut under `scatter_costs`: half the log of the sentences, times their variance."""
    variance = similarity.diagonal().mean() - similarity.mean()
    return max(float(variance), _LEAST_VARIANCE) * math.log(len(similarity)) / 2


def word_costs(counts: Csr) -> Array:
    """Utiyama and Isahara's code length: -Σ log((f + 1) / (words in the span + terms in the document))."""
    terms = max(counts.shape[1], 1)
    sizes = np.arange(int(counts.sum()) + 1)
    return (sizes * np.log(sizes + terms))[span_sizes(lengths(counts))] - term_sums(counts, lambda f: f * np.log1p(f))


def bayesian_costs(counts: Csr) -> Array:
    """-log of the chance of the span's words, if it draws a word distribution of its own from a Dirichlet prior.

    The prior is Jeffreys's, a half for each term, but weighs no more than PRIOR_WORDS in all: a heavier one would
    drown the short segments of a document with many terms.
    """
    terms = max(counts.shape[1], 1)
    prior = min(0.5, PRIOR_WORDS / terms)
    totals = _log_rising(prior * terms, np.arange(int(counts.sum()) + 1))
    return totals[span_sizes(lengths(counts))] - term_sums(counts, partial(_log_rising, prior))


def topic_costs(scores: Array) -> Array:
    """Minus the sum of a span's (sentences, topics) `scores`, for the topic that suits it best."""
    prefixes = np.pad(scores, ((1, 0), (0, 0))).cumsum(axis=0, dtype=np.float64).T
    return reduce(np.minimum, (prefix[:, None] - prefix for prefix in prefixes))


def word_penalty(counts: Csr) -> float:
    """The price of a cut under the costs of words: the length of a code for its place."""
    return math.log(max(counts.sum(), 2))


def _log_rising(start: float, factors: Array) -> Array:
    """log(start * (start + 1) * ...), of so many factors."""
    return scipy.special.gammaln(start + factors) - scipy.special.gammaln(start)


def lengths(counts: Csr) -> Array:
    """The number of words in each sentence."""
    return np.diff(offsets(counts.data)[counts.indptr])


def used_columns(counts: Csr) -> tuple[Csr, Array]:
    """The counts of only those terms that occur, and the columns that these had."""
    used, columns = np.unique(counts.indices, return_inverse=True)
    return Csr((counts.data.astype(np.int64), columns, counts.indptr), shape=(counts.shape[0], len(used))), used


def term_sums(counts: Csr, worth: Callable[[Array], Array]) -> Array:
    """Σ over terms of worth(the term's count in the span), where worth(0) = 0.

    A term's worth is a sum of second differences, one for each pair of sentences that hold it. So the table is the
    block sums of one matrix, and takes time in proportion to those pairs, not to spans times terms.
    """
    n, by_term = counts.shape[0], counts.tocsc()
    sentence, before = by_term.indices.astype(np.int64), offsets(by_term.data)
    table = snap(worth(np.arange(np.diff(before[by_term.indptr]).max(initial=0) + 1.0)), _BITS)
    cells = np.zeros(n * n)
    cells[:: n + 1] = np.bincount(sentence, table[np.diff(before)], n)
    entries = np.arange(len(sentence))
    later = by_term.indptr[1:][owners(by_term.indptr)] - entries - 1
    for batch in np.split(entries, np.flatnonzero(np.diff(np.cumsum(later) // _PAIRS_AT_ONCE)) + 1):
        a, b = np.repeat(batch, later[batch]), ranges(batch + 1, later[batch])
        from_a, past_a, to_b, past_b = before[a], before[a + 1], before[b], before[b + 1]
        change = table[past_b - from_a] - table[past_b - past_a] - table[to_b - from_a] + table[to_b - past_a]
        cells += np.bincount(sentence[a] * n + sentence[b], change, n * n)
    return block_sums(cells.reshape(n, n))
