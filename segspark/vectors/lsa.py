"""Latent semantic analysis: the leading singular vectors of a weighted texts-by-terms matrix."""

import numpy as np
import scipy.linalg

from segspark.blocks.arrays import Array, Csr, snap

BASIS_BITS = 14
_OVERSAMPLING = 10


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
    for _ in range(iterations):
        left = scipy.linalg.qr(rows @ (columns @ left), mode="economic", check_finite=False)[0]
    right = columns @ left
    squares, rotation = np.linalg.eigh(right.T @ right)
    order = np.flatnonzero(squares > squares[-1] * 1e-9)[::-1][:dimensions]
    values = np.sqrt(squares[order])
    vectors = right @ (rotation[:, order] / values)
    vectors *= np.sign(vectors[np.abs(snap(vectors, BASIS_BITS)).argmax(axis=0), np.arange(len(order))])
    basis = np.zeros((matrix.shape[1], len(order)), np.float32)
    basis[used] = snap(vectors, BASIS_BITS)
    return basis, values
