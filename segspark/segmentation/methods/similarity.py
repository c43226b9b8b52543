"""How alike each pair of sentences is. Sums are exact, so the order of terms and of threads cannot show."""

import numpy as np

from segspark.blocks.arrays import Array, Csr, snap

RANK_RADIUS = 5
_BITS = 20


def term_cosines(counts: Csr) -> Array:
    """(n, n) cosines of the sentences' term counts; 0 for an empty sentence."""
    dots = (counts @ counts.T).toarray()
    squares = np.maximum(dots.diagonal(), 1)
    return snap(dots / np.sqrt(np.outer(squares, squares)), _BITS)


def lsa_cosines(counts: Csr, basis: Array) -> Array:
    """(n, n) cosines of the sentences' sums of (terms, d) word vectors."""
    vectors = counts @ snap(basis.astype(np.float64), _BITS)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = snap(vectors / np.where(lengths > 0, lengths, 1), _BITS)
    cosines = snap(units @ units.T, _BITS)
    np.fill_diagonal(cosines, lengths > 0)
    return cosines


def local_ranks(similarity: Array, radius: int = RANK_RADIUS) -> Array:
    """For each cell, the share of the other cells within `radius` rows and columns that are strictly smaller."""
    n, width = len(similarity), 2 * radius + 1
    stride = n + radius
    # In one flat array whose rows are parted by padding, each neighbour is a fixed step away.
    padded = np.full((n + width + 1, stride), np.inf, np.float32)
    padded[radius + 1 : radius + 1 + n, :n] = similarity
    flat, first, size = padded.ravel(), (radius + 1) * stride, n * stride
    cells, smaller = flat[first : first + size], np.zeros(size, np.min_scalar_type(width**2))
    for row in range(-radius, radius + 1):
        for start in range(first + row * stride - radius, first + row * stride + radius + 1):
            smaller += (flat[start : start + size] < cells).view(np.uint8)
    reach = np.minimum(np.arange(n), radius)
    sides = reach + reach[::-1] + 1
    return snap(smaller.reshape(n, stride)[:, :n] / np.maximum(np.outer(sides, sides) - 1, 1), _BITS)
