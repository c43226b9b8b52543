"""The tree of bisections."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.kmeans.points import Sums
from segspark.vectors.unit import Matrix, unit

# Sparse centroids keep their largest values: this many in all, and no fewer than the second number each.
_CENTROID_VALUES = 400_000
_LEAST_VALUES = 500


@dataclass(frozen=True)
class Tree:
    """Leaf i is reached by the turns `paths[i]`, such as "010", and its points add up to `sums`' row i."""

    paths: tuple[str, ...]
    sums: Sums

    def __len__(self) -> int:
        return len(self.paths)

    def centroids(self) -> Matrix:
        return unit(strongest(self.sums.vectors))

    def keep(self, leaves: Array) -> "Tree":
        """The tree of these leaves alone, in this order."""
        paths = [self.paths[leaf] for leaf in leaves]
        nodes = {path[:depth] for path in paths for depth in range(len(path) + 1)}
        forks = {node for node in nodes if node + "0" in nodes and node + "1" in nodes}
        short = ("".join(turn for depth, turn in enumerate(path) if path[:depth] in forks) for path in paths)
        return Tree(tuple(short), self.sums.take(leaves))

    def with_sums(self, sums: Sums) -> "Tree":
        """New sums for the same leaves. A leaf that lost all its points goes."""
        tree = Tree(self.paths, sums)
        return tree if sums.weights.all() else tree.keep(np.flatnonzero(sums.weights))

    def router(self) -> "Router":
        forks = sorted({path[:depth] for path in self.paths for depth in range(len(path))})
        number = {fork: i for i, fork in enumerate(forks)}
        sides = [2 * number[path[:depth]] + int(turn) for path in self.paths for depth, turn in enumerate(path)]
        bounds = offsets([len(path) for path in self.paths])
        under = Csr((np.ones(len(sides)), np.array(sides, np.int64), bounds), shape=(len(self), 2 * len(forks)))
        halves = unit(under.T.tocsr() @ strongest(self.sums.vectors))
        return Router(number, {path: leaf for leaf, path in enumerate(self.paths)}, halves[1::2] - halves[0::2])


@dataclass(frozen=True)
class Router:
    """Sends a vector down the tree: at each fork, to the half with the nearer centroid."""

    forks: dict[str, int]
    leaves: dict[str, int]
    directions: Matrix

    def route(self, vectors: Matrix) -> Array:
        labels = np.zeros(vectors.shape[0], np.int64)
        pending = [("", np.arange(vectors.shape[0]))]
        while pending:
            path, rows = pending.pop()
            if path in self.leaves:
                labels[rows] = self.leaves[path]
            elif len(rows):
                right = (vectors[rows] if path else vectors) @ _dense_row(self.directions, self.forks[path]) > 0
                pending += [(path + "0", rows[~right]), (path + "1", rows[right])]
        return labels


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


def _dense_row(rows: Matrix, row: int) -> Array:
    if not sp.issparse(rows):
        return rows[row]
    values, span = np.zeros(rows.shape[1], np.float32), slice(*rows.indptr[row : row + 2])
    values[rows.indices[span]] = rows.data[span]
    return values
