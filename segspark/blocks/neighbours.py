"""Reading a short text with its neighbours: a weighted mean over a window that never crosses documents."""

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, owners, snap
from segspark.blocks.matrices import Matrix, canonical, inverse, norms, scale_rows, unit, with_values

# A neighbour's weight falls to this part with each sentence, and by the second factor more at a paragraph break.
_DECAY = 0.55
_PARAGRAPH_DECAY = 0.7
_REACH = 6
# Between segments, the decay is for so many words. A smaller weight than the second number is not worth its cost.
_SENTENCE_WORDS = 20
_LEAST_WEIGHT = 0.15
_MOST_BORROWED = 0.6
_BITS = 12


def links_between(opens_document: Array, opens_paragraph: Array) -> Array:
    """(sentences,): the part of its weight that a neighbour keeps from each sentence to the one before it."""
    return (_DECAY * np.where(opens_paragraph, _PARAGRAPH_DECAY, 1) * ~opens_document).astype(np.float32)


def window(links: Array, reach: int = _REACH) -> Csr:
    """(texts, texts), whose rows add up to about 1. `window(links) @ values` gives each text its window's mean.

    Between two texts the weight is the product of the `links` on the way.
    """
    weights, diagonals = np.ones(len(links)), {0: np.ones(len(links))}
    for step in range(1, min(reach, len(links) - 1) + 1):
        weights = weights[:-1] * links[step:]
        diagonals[step] = diagonals[-step] = snap(weights.copy(), _BITS)
    matrix = sp.diags(list(diagonals.values()), list(diagonals), format="csr")
    return scale_rows(matrix, 1 / np.asarray(matrix.sum(axis=1)).ravel()).sorted_indices()


def borrowed(words: Array, bounds: Array, freely: bool) -> Csr:
    """(segments, segments): how much of each neighbour's unit vector a segment adds to its own, by their `words`.

    Weights fall with the words on the way, the segment's own among them, so a long one borrows nothing. Document d has
    the segments `bounds[d]:bounds[d + 1]`. Unless it borrows `freely`, a segment outweighs all its neighbours, so
    that a clear sentence keeps its subject among others.
    """
    count, document = len(words), owners(bounds)
    keeps, size = _DECAY ** (words / _SENTENCE_WORDS), np.sqrt(np.clip(words, 1, 2 * _SENTENCE_WORDS))
    cells = [(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for direction in (1, -1):
        own = other = np.arange(count)
        weights = np.ones(count)
        for _ in range(_REACH):
            weights, other = weights * keeps[other], other + direction
            near = (weights >= _LEAST_WEIGHT) & (other >= bounds[document[own]]) & (other < bounds[document[own] + 1])
            weights, own, other = weights[near], own[near], other[near]
            cells.append((snap(weights * size[other] / size[own], _BITS), own, other))
    values, rows, columns = map(np.concatenate, zip(*cells, strict=True))
    if not freely:
        values = snap(values * _MOST_BORROWED / np.maximum(np.bincount(rows, values), _MOST_BORROWED)[rows], _BITS)
    return Csr((values.astype(np.float32), (rows, columns)), shape=(count, count)).sorted_indices()


def with_neighbours(vectors: Matrix, weights: Csr) -> Matrix:
    """Unit vectors, with what each has `borrowed`. A segment without a direction of its own stays without."""
    lengths = norms(vectors)
    # The weights are for unit vectors, and scaling them is less work than scaling the vectors.
    weights = scale_rows(with_values(weights, weights.data * inverse(lengths)[weights.indices]), lengths)
    added = weights.astype(np.float32) @ vectors
    return unit(vectors + (canonical(added) if sp.issparse(added) else added))
