"""What k-means passes over, unit vectors with weights, and what it keeps of a cluster: their sum."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, batched, offsets, snap
from segspark.blocks.matrices import WEIGHT_BITS, Matrix, norms, row_slices, scale_rows, stack, transposed, unit
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample

SAMPLE_ROWS = 80_000
SAMPLE_VALUES = 4_000_000
_BLOCK_VALUES = 3_000_000
# Sparse centroids keep their largest values: this many in all, and no fewer than the second number each.
_CENTROID_VALUES = 400_000
_LEAST_VALUES = 500


@dataclass(frozen=True)
class Points:
    """Non-zero unit `vectors`. `keys` are hashes of the content, by which points are sampled.

    The `outlier_scores` and the hashes of their `groups` only travel with them, so that the sample has those too.
    """

    vectors: Matrix
    weights: Array
    keys: Array
    outlier_scores: Array
    groups: Array

    @classmethod
    def of(
        cls,
        vectors: Matrix,
        weights: Array,
        keys: Array,
        outlier_scores: Array | None = None,
        groups: Array | None = None,
    ) -> "Points":
        """Zero vectors have no direction, and are left out."""
        weights = np.maximum(snap(weights, WEIGHT_BITS), 2.0**-WEIGHT_BITS)
        points = cls(
            vectors,
            weights,
            keys,
            *(np.zeros(len(keys)) if each is None else each for each in (outlier_scores, groups)),
        )
        kept = norms(vectors) > 0
        return points if kept.all() else points.take(np.flatnonzero(kept))

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Array | slice) -> "Points":
        return Points(*(column[rows] for column in self.columns))

    @property
    def columns(self) -> tuple[Matrix, ...]:
        return self.vectors, self.weights, self.keys, self.outlier_scores, self.groups

    @classmethod
    def sample_of(cls, blocks: "Blocks[Points]") -> "Points":
        """A bounded sample, in the order of its keys."""
        return cls(*blocks.map(cls._sample).total().columns)

    def _sample(self) -> Sample:
        sizes = np.diff(self.vectors.indptr) if sp.issparse(self.vectors) else np.zeros(len(self), np.int64)
        costs = np.maximum(sizes, SAMPLE_VALUES // SAMPLE_ROWS)
        return Sample.of(self.keys, costs, SAMPLE_VALUES, *self.columns)

    def nearest(self, centroids: Matrix) -> Array:
        return nearest_rows(self.vectors, transposed(centroids))

    def distinct(self) -> int:
        """How many different points there are. Products on the grid are exact, so equal points get equal ones."""
        probes = unit(np.random.default_rng(0).standard_normal((2, self.vectors.shape[1])))
        return len(np.unique(self.vectors @ probes.T, axis=0))

    def sums(self, degrees: Csr) -> "Sums":
        """Exact weighted sums, given (points, clusters) degrees of membership."""
        weighted = scale_rows(degrees, self.weights)
        weighted.data = snap(weighted.data, WEIGHT_BITS)
        columns = weighted.T.tocsr() if sp.issparse(self.vectors) else weighted.T
        return Sums(columns @ self.vectors, np.bincount(weighted.indices, weighted.data, degrees.shape[1]))


@dataclass(frozen=True)
class Sums:
    """For each cluster, the weighted sum of its vectors and the sum of their weights."""

    vectors: Matrix
    weights: Array

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.vectors + other.vectors, self.weights + other.weights)

    def take(self, rows: Array) -> "Sums":
        return Sums(self.vectors[rows], self.weights[rows])

    def centroids(self) -> Matrix:
        return unit(strongest(self.vectors))

    def cohesion(self) -> float:
        """The mean cosine of a point to its centroid."""
        return float(norms(self.vectors).sum() / self.weights.sum())


def nearest_rows(vectors: Matrix, columns: Array) -> Array:
    """For each vector, the column with the highest cosine."""
    return stack([(vectors[rows] @ columns).argmax(axis=1) for rows in row_slices(vectors.shape[0], columns.shape[1])])


def strongest(rows: Matrix) -> Matrix:
    """Sparse rows without their smallest values, so that what is broadcast stays small. Indices get sorted."""
    if not sp.issparse(rows):
        return rows
    limit = max(_LEAST_VALUES, _CENTROID_VALUES // max(rows.shape[0], 1))
    kept = rows.data != 0
    for row in np.flatnonzero(np.diff(rows.indptr) > limit):
        span = slice(*rows.indptr[row : row + 2])
        kept[span] = rows.data[span] >= np.partition(rows.data[span], -limit)[-limit]
    cells = rows.data[kept], rows.indices[kept], offsets(kept)[rows.indptr]
    return Csr(cells, shape=rows.shape).tocsc().tocsr()


def coalesce(blocks: Iterable[Points]) -> Iterator[Points]:
    """Join small blocks, since a pass pays for each cluster in each block."""
    for batch in batched(blocks, lambda block: block.vectors.size, _BLOCK_VALUES):
        yield Points(*(stack(list(column)) for column in zip(*(block.columns for block in batch), strict=True)))
