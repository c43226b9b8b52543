"""The tree of bisections."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.blocks.matrices import Matrix, unit
from segspark.clustering.points import Sums, strongest


@dataclass(frozen=True)
class Tree:
    """Leaf i is reached by the turns `paths[i]`, such as "010", and its points add up to `sums`' row i."""

    paths: tuple[str, ...]
    sums: Sums

    @classmethod
    def of(cls, paths: tuple[str, ...], sums: Sums) -> "Tree":
        """Without the leaves that have no points."""
        return cls(paths, sums).keep(np.flatnonzero(sums.weights))

    def __len__(self) -> int:
        return len(self.paths)

    def keep(self, leaves: Array) -> "Tree":
        """The tree of these leaves alone, in this order."""
        paths = [self.paths[leaf] for leaf in leaves]
        nodes = {path[:depth] for path in paths for depth in range(len(path) + 1)}
        forks = {node for node in nodes if node + "0" in nodes and node + "1" in nodes}
        short = ("".join(turn for depth, turn in enumerate(path) if path[:depth] in forks) for path in paths)
        return Tree(tuple(short), self.sums.take(leaves))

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


def _dense_row(rows: Matrix, row: int) -> Array:
    if not sp.issparse(rows):
        return rows[row]
    values, span = np.zeros(rows.shape[1], np.float32), slice(*rows.indptr[row : row + 2])
    values[rows.indices[span]] = rows.data[span]
    return values
