"""Starting from an earlier fit's centroids, and adding only those of a fresh fit that are really new."""

import numpy as np

from segspark.blocks.arrays import Array
from segspark.kmeans.grow import Growth, grow, root
from segspark.kmeans.points import Points, batches, transposed
from segspark.vectors.unit import Matrix, dense, norms, stack

# A fresh centroid is new if no other comes within this cosine of it.
_NEW = 0.4
# An earlier topic has ended if the points that are nearest to it weigh less than this part of an even share.
_ENDED = 0.05


def choose_starts(sample: Points, earlier: Matrix, fresh: Matrix, k: int | None) -> tuple[Array, Array]:
    """The rows of `earlier` that continue, and the rows of `fresh` that join them; `k` in all, if it is given.

    An earlier centroid is shorter than 1 by as much of it as today's documents no longer use.
    """
    new = np.zeros(0, np.int64)
    while len(new) < (k or fresh.shape[0]):
        likeness = _likeness(fresh, earlier, new)
        if likeness.min() >= _NEW:
            break
        new = np.append(new, likeness.argmin())
    won, _ = _usefulness(sample, stack([earlier, fresh[new]]))
    kept = np.flatnonzero((won[: earlier.shape[0]] >= _ENDED * won.mean()) & (norms(earlier) > 0))
    while k is not None and len(kept) + len(new) > k:
        _, loss = _usefulness(sample, stack([earlier[kept], fresh[new]]))
        kept = np.delete(kept, loss[: len(kept)].argmin())
    while len(kept) + len(new) < (k or 1) and len(new) < fresh.shape[0]:
        new = np.append(new, _likeness(fresh, earlier[kept], new).argmin())
    return kept, new


def paths_over(centroids: Matrix, growth: Growth) -> tuple[str, ...]:
    """A tree for centroids that were not found by bisecting: bisect the centroids themselves."""
    count = centroids.shape[0]
    points = Points(centroids, np.ones(count), np.arange(count))
    tree, _ = grow(root(points), points, count, growth)
    leaves = tree.router().route(centroids).tolist()
    # Centroids too alike to be parted hang from their leaf in a chain.
    turns = ("1" * leaves[:i].count(leaf) + "0" * (leaf in leaves[i + 1 :]) for i, leaf in enumerate(leaves))
    return tuple(tree.paths[leaf] + turn for leaf, turn in zip(leaves, turns, strict=True))


def _likeness(fresh: Matrix, earlier: Matrix, taken: Array) -> Array:
    """Each fresh centroid's highest cosine to an earlier or a taken one."""
    likeness = dense(fresh @ stack([earlier, fresh[taken]]).T).max(axis=1, initial=-1)
    likeness[taken] = np.inf
    return likeness


def _usefulness(sample: Points, centroids: Matrix) -> tuple[Array, Array]:
    """For each centroid, the weight of the points nearest to it, and the cosine that they would lose without it."""
    count, columns = centroids.shape[0], transposed(centroids)
    won, loss = np.zeros(count), np.zeros(count)
    for rows in batches(len(sample), count):
        cosines, weights = sample.vectors[rows] @ columns, sample.weights[rows]
        top = np.sort(cosines, axis=1)[:, -2:]
        won += np.bincount(cosines.argmax(axis=1), weights, count)
        loss += np.bincount(cosines.argmax(axis=1), weights * (top[:, -1] - top[:, 0]), count)
    return won, loss
