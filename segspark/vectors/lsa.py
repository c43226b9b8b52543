"""Latent semantic analysis: the leading singular vectors of a weighted texts-by-terms matrix."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import scipy

from segspark.blocks.arrays import Array, Csr, snap
from segspark.blocks.matrices import norms, unit

BASIS_BITS = 14
# Each thread reads all the non-zeros, so a few are enough.
_MOST_THREADS = 8
_OVERSAMPLING = 10
_LOW_PERCENTILE = 2
_COMMON_FACTOR = 3


def fit_lsa(matrix: Csr, dimensions: int, seed: int, iterations: int = 4) -> tuple[Array, Array]:
    """The (terms, d) float32 word vectors and the d singular values; d is at most the matrix's rank.

    Randomised subspace iteration. The basis is rounded so that the number of BLAS threads does not show in it.
    """
    used = np.flatnonzero(np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1]))
    if len(used) == 0:
        return np.zeros((matrix.shape[1], 0), np.float32), np.zeros(0)
    rows = matrix[:, used].astype(np.float64)
    columns = rows.T.tocsr()
    width = min(dimensions + _OVERSAMPLING, *rows.shape)
    left = np.random.default_rng(seed).standard_normal((rows.shape[0], width))
    # A sparse product uses one core, and works each column by itself. Arrow's count follows OMP_NUM_THREADS.
    with ThreadPoolExecutor(threads := min(pa.cpu_count(), _MOST_THREADS, width)) as pool:
        for _ in range(iterations):
            parts = pool.map(lambda part: rows @ (columns @ part), np.array_split(left, threads, axis=1))
            left = scipy.linalg.qr(np.hstack(list(parts)), mode="economic", check_finite=False)[0]
    right = columns @ left
    squares, rotation = np.linalg.eigh(right.T @ right)
    order = np.flatnonzero(squares > squares[-1] * 1e-9)[::-1][:dimensions]
    values = np.sqrt(squares[order])
    vectors = snap(right @ (rotation[:, order] / values), BASIS_BITS)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(order))])
    basis = np.zeros((matrix.shape[1], len(order)), np.float32)
    basis[used] = vectors
    return basis, values


def without_common_direction(basis: Array, projected: Array, importance: Array) -> Array:
    """The basis less the direction that all the `projected` rows share, so that unrelated ones have a cosine near 0."""
    mean = (projected * importance[:, None]).sum(axis=0)
    mean /= max(np.sqrt(np.square(mean).sum()), 1e-30)
    along = (unit(projected[norms(projected) > 0]) * mean).sum(axis=1)
    # If some sets have none of the mean's direction, it is one topic's and not common ground, and must stay.
    low, middle = np.percentile(along, [_LOW_PERCENTILE, 50])
    removed = np.clip(_COMMON_FACTOR * low / max(middle, 1e-9), 0, 1)
    return snap(basis - removed * (basis * mean).sum(axis=1, keepdims=True) * mean, BASIS_BITS).astype(np.float32)
