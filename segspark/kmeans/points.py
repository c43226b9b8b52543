"""The block that k-means passes over: unit vectors with weights, and nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, snap
from segspark.blocks.sample import Sample
from segspark.vectors.unit import WEIGHT_BITS, Matrix, norms, scale_rows, stack

SAMPLE_ROWS = 80_000
SAMPLE_VALUES = 4_000_000
_BLOCK_VALUES = 3_000_000
_COSINES = 1 << 21


@dataclass(frozen=True)
class Points:
    """Non-zero unit `vectors`. `keys` are hashes of the content, by which points are sampled."""

    vectors: Matrix
    weights: Array
    keys: Array

    @classmethod
    def of(cls, vectors: Matrix, weights: Array, keys: Array) -> "Points":
        """Zero vectors have no direction, and are left out."""
        points = cls(vectors, np.maximum(snap(weights, WEIGHT_BITS), 2.0**-WEIGHT_BITS), keys)
        kept = norms(vectors) > 0
        return points if kept.all() else points.take(np.flatnonzero(kept))

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Array | slice) -> "Points":
        return Points(self.vectors[rows], self.weights[rows], self.keys[rows])

    def sample(self) -> Sample:
        sizes = np.diff(self.vectors.indptr) if sp.issparse(self.vectors) else np.zeros(len(self), np.int64)
        costs = np.maximum(sizes, SAMPLE_VALUES // SAMPLE_ROWS)
        return Sample.of(self.keys, costs, SAMPLE_VALUES, self.vectors, self.weights)

    @classmethod
    def from_sample(cls, sample: Sample) -> "Points":
        return cls(sample.columns[0], sample.columns[1], sample.keys)

    def sums(self, degrees: Csr) -> "Sums":
        """Exact weighted sums, given (points, clusters) degrees of membership."""
        weighted = scale_rows(degrees, self.weights)
        weighted.data = snap(weighted.data, WEIGHT_BITS)
        return Sums(weighted.T.tocsr() @ self.vectors, np.bincount(weighted.indices, weighted.data, degrees.shape[1]))


@dataclass(frozen=True)
class Sums:
    """For each cluster, the weighted sum of its vectors and the sum of their weights."""

    vectors: Matrix
    weights: Array

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.vectors + other.vectors, self.weights + other.weights)

    def take(self, rows: Array) -> "Sums":
        return Sums(self.vectors[rows], self.weights[rows])

    def cohesion(self) -> float:
        """The mean cosine of a point to its centroid."""
        return float(norms(self.vectors).sum() / self.weights.sum())


def one_hot(labels: Array, clusters: int) -> Csr:
    return Csr((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), shape=(len(labels), clusters))


def coalesce(blocks: Iterable[Points]) -> Iterator[Points]:
    """Join small blocks, since a pass pays for each cluster in each block."""
    pending: list[Points] = []

    def joined() -> Points:
        columns = zip(*((each.vectors, each.weights, each.keys) for each in pending), strict=True)
        return Points(*(stack(list(column)) for column in columns))

    for block in blocks:
        pending.append(block)
        if sum(each.vectors.size for each in pending) >= _BLOCK_VALUES:
            yield joined()
            pending = []
    if pending:
        yield joined()


def transposed(centroids: Matrix) -> Array:
    """(dimensions, clusters), ready to multiply by."""
    return centroids.T.toarray(order="C") if sp.issparse(centroids) else np.ascontiguousarray(centroids.T)


def batches(rows: int, clusters: int) -> list[slice]:
    """Slices of rows whose cosines to all clusters stay small."""
    step = max(1, _COSINES // clusters)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]
