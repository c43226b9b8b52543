"""Proposing bisections from a bounded sample, with several trials each."""

import heapq
import zlib
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, distinct, snap
from segspark.blocks.matrices import SPARSE_BITS, Matrix, dense, inverse, one_hot
from segspark.clustering.points import Points
from segspark.clustering.tree import Tree

# Halves are distinct if parting them raises their points' mean cosine by this part of what the first split does.
_DISTINCT = 0.4
# Halves whose centroids have a cosine above this are one subject, divided by chance. However large their
# cluster is, it then waits as if it had only this share of the points.
_ALIKE = 0.5
_ALIKE_SHARE = 0.02
_TRIAL_ROWS = 8000
_ITERATIONS = 20
_SAME = 1 - 2e-3


@dataclass(frozen=True)
class Growth:
    """A split that raises its points' mean cosine by less than `distinct` waits longer than its size would say."""

    trials: int
    seed: int
    distinct: float = 0

    def preferring_distinct(self, sample: Points) -> "Growth":
        first = bisect(sample, self.trials, np.random.default_rng(self.seed))
        return replace(self, distinct=_DISTINCT * first.gain / first.weight) if first else self

    def urgency(self, split: "Bisection", total: float) -> float:
        """At most its weight, of the `total`. A big cluster on one subject waits behind a smaller one on two."""
        if not self.distinct:
            return split.weight
        gain, distance = split.gain / split.weight / self.distinct, (1 - split.cosine) / (1 - _ALIKE)
        return min(1, gain) ** 2 * min(split.weight, max(split.weight * distance**8, _ALIKE_SHARE * total))


@dataclass(frozen=True)
class Bisection:
    """Of a cluster of `weight`, the points in `right` part from the rest. The sum of cosines rises by `gain`.

    `cosine` is between the centroids of the halves.
    """

    right: Array
    weight: float
    gain: float
    cosine: float


def root(sample: Points) -> Tree:
    return Tree(("",), sample.sums(one_hot(np.zeros(len(sample), np.int64), 1)))


def grow(tree: Tree, sample: Points, leaves: int, growth: Growth) -> tuple[Tree, list[Bisection]]:
    """Bisect leaves, largest first, until there are `leaves` or none can be split."""
    labels = tree.router().route(sample.vectors)
    rows = {path: np.flatnonzero(labels == leaf) for leaf, path in enumerate(tree.paths)}
    queue = [(-sample.weights[held].sum(), path) for path, held in rows.items()]
    heapq.heapify(queue)
    proposed: dict[str, Bisection] = {}
    made: list[Bisection] = []
    while queue and len(rows) < leaves:
        path = heapq.heappop(queue)[1]
        if path in proposed:
            made.append(split := proposed.pop(path))
            held = rows.pop(path)
            for child, half in ((path + "0", held[~split.right]), (path + "1", held[split.right])):
                rows[child] = half
                heapq.heappush(queue, (-sample.weights[half].sum(), child))
            continue
        random = np.random.default_rng([growth.seed, zlib.crc32(path.encode())])
        if found := bisect(sample.take(rows[path]), growth.trials, random):
            proposed[path] = found
            heapq.heappush(queue, (-growth.urgency(found, sample.weights.sum()), path))
    paths = tuple(sorted(rows))
    for leaf, path in enumerate(paths):
        labels[rows[path]] = leaf
    return Tree.of(paths, sample.sums(one_hot(labels, len(paths)))), made


def paths_over(centroids: Matrix, growth: Growth) -> tuple[str, ...]:
    """A tree for centroids that were not found by bisecting: bisect the centroids themselves."""
    count = centroids.shape[0]
    points = Points(centroids, np.ones(count), np.arange(count), *np.zeros((2, count)))
    tree, _ = grow(root(points), points, count, growth)
    leaves = tree.router().route(centroids).tolist()
    # Centroids too alike to be parted hang from their leaf in a chain.
    turns = ("1" * leaves[:i].count(leaf) + "0" * (leaf in leaves[i + 1 :]) for i, leaf in enumerate(leaves))
    return tuple(tree.paths[leaf] + turn for leaf, turn in zip(leaves, turns, strict=True))


def bisect(points: Points, trials: int, random: np.random.Generator) -> Bisection | None:
    """The best of several runs of 2-means, or None if all points are alike."""
    if len(points) < 2:
        return None
    vectors, weights = _compact(points.vectors), points.weights
    # The sample is in the order of its hashes, so its head is a sample too.
    for size in sorted({min(len(points), _TRIAL_ROWS), len(points)}):
        head = vectors[:size] if size < len(points) else vectors
        if (starts := _starts(head, trials, random)) is not None:
            direction, _, _ = _two_means(head, weights[:size], starts, _ITERATIONS)
            direction, right, gain = _two_means(vectors, weights, direction, 1)
            cosine = 1 - float(np.square(direction).sum()) / 2  # the direction is from one centroid to the other
            return Bisection(right, float(weights.sum()), gain, cosine) if 0 < right.sum() < len(right) else None
    return None


def _compact(vectors: Matrix) -> Matrix:
    """Without the columns that none of these rows uses."""
    if not sp.issparse(vectors):
        return vectors.astype(np.float64)
    used = np.zeros(vectors.shape[1], bool)
    used[vectors.indices] = True
    number = np.cumsum(used, dtype=np.int32) - 1
    return Csr(
        (vectors.data.astype(np.float64), number[vectors.indices], vectors.indptr), (vectors.shape[0], number[-1] + 1)
    )


def _starts(vectors: Matrix, trials: int, random: np.random.Generator) -> Array | None:
    """(dimensions, trials) directions, each from a random row to another that is unlike it."""
    first = dense(vectors[random.integers(vectors.shape[0], size=trials)])
    cosines = vectors @ first.T
    chances = np.where(cosines < _SAME, 1 - cosines, 0) * random.random(cosines.shape)
    return (dense(vectors[chances.argmax(axis=0)]) - first).T if chances.any() else None


def _two_means(vectors: Matrix, weights: Array, directions: Array, iterations: int) -> tuple[Array, Array, float]:
    """Run a trial for each column of `directions`. The best one's direction, right half and gain."""
    total = (vectors.T @ weights)[:, None]
    right, sums = np.zeros((len(weights), 1), bool), np.zeros(directions.shape)
    for _ in range(iterations):
        right, previous = vectors @ directions > 0, right
        # Soon only a few points change sides. Sums are exact, so they can be carried on.
        moved = distinct(np.flatnonzero(changed := right != previous) // right.shape[1])
        steps = (right[moved].astype(np.int8) - previous[moved]) * weights[moved, None]
        sums += vectors[moved].T @ steps
        (left_unit, left_length), (right_unit, right_length) = _unit_columns(total - sums), _unit_columns(sums)
        directions = snap(right_unit - left_unit, SPARSE_BITS)
        if np.count_nonzero(changed) < 0.002 * changed.size:
            break
    best = int((left_length + right_length).argmax())
    return directions[:, [best]], right[:, best], float(left_length[best] + right_length[best] - _lengths(total)[0])


def _lengths(columns: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def _unit_columns(columns: Array) -> tuple[Array, Array]:
    lengths = _lengths(columns)
    return columns * inverse(lengths), lengths
