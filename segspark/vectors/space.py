"""The space in which segment-sets are compared: weighted terms, or their LSA projection."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr, snap
from segspark.vectors.lsa import BASIS_BITS, fit_lsa
from segspark.vectors.unit import Matrix, norms, scale_rows, unit
from segspark.vectors.weights import tf_idf

_LOW_PERCENTILE = 2
_COMMON_FACTOR = 3


@dataclass(frozen=True)
class Space:
    """`weights` has one number a term, and `basis`, if there is one, a row a term."""

    weights: Array
    basis: Array | None = None

    def weighted(self, frequencies: Csr) -> Csr:
        rows = tf_idf(frequencies, self.weights.astype(np.float32)).astype(np.float32, copy=True)
        rows.eliminate_zeros()
        return rows

    def vectors(self, frequencies: Csr) -> Matrix:
        """Unit vectors for rows of term frequencies."""
        rows = self.weighted(frequencies)
        return unit(rows if self.basis is None else rows @ self.basis)


def fit_space(weights: Array, frequencies: Csr, importance: Array, dimensions: int, seed: int) -> Space:
    """LSA on a sample of segment-sets, less the direction that they all have in common."""
    rows = unit(Space(weights).weighted(frequencies))
    basis, _ = fit_lsa(scale_rows(rows, np.sqrt(importance)), dimensions, seed, iterations=3)
    if basis.shape[1] == 0:
        return Space(weights, np.zeros((len(weights), 1), np.float32))
    return Space(weights, _without_common(basis, rows @ basis, importance) if basis.shape[1] > 2 else basis)


def _without_common(basis: Array, projected: Array, importance: Array) -> Array:
    mean = (projected * importance[:, None]).sum(axis=0)
    mean /= max(np.sqrt(np.square(mean).sum()), 1e-30)
    along = (unit(projected[norms(projected) > 0]) * mean).sum(axis=1)
    # If some sets have none of the mean's direction, it is one topic's and not common ground, and must stay.
    low, middle = np.percentile(along, [_LOW_PERCENTILE, 50])
    removed = np.clip(_COMMON_FACTOR * low / max(middle, 1e-9), 0, 1)
    return snap(basis - removed * (basis * mean).sum(axis=1, keepdims=True) * mean, BASIS_BITS).astype(np.float32)
