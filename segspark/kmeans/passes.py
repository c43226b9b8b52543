"""Bisecting spherical k-means and k-way refinement, as passes over all points.

A job costs far more than the arithmetic in it. So the driver proposes many bisections from its sample, and each
pass sends every point down the whole tree and so improves all of them at once. Only sums come back.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import scipy.sparse as sp

from segspark.blocks.protocol import Blocks
from segspark.kmeans.grow import Growth, grow, root
from segspark.kmeans.points import Points, Sums, batches, one_hot, transposed
from segspark.kmeans.rules import Rule
from segspark.kmeans.tree import Router, Tree
from segspark.vectors.unit import Matrix, row_dots, sparse, stack

# A round multiplies the leaves by at most this, so that the deep splits start from settled upper ones.
_FAN_OUT = 32
_PASSES = 6
_SAMPLE_PASSES = 30
_SAMPLE_ROWS = 10_000
_SAMPLE_ROWS_A_CLUSTER = 50
# Passes end when the centroids turn by less than this on average (1 - cosine).
_SETTLED = 2e-3
_SAMPLE_SETTLED = 2e-5

Summer = Callable[[Any, Iterable[Points]], Iterator[Sums]]


def bisecting(points: Blocks[Points], sample: Points, k: int, growth: Growth) -> Tree:
    """A tree of `k` leaves, or of fewer if the points cannot be told apart further."""
    tree, leaves = root(sample), 1
    rounds = max(1, int(np.ceil(np.log(k) / np.log(_FAN_OUT) - 1e-9)))
    for step in range(1, rounds + 1):
        leaves = round(k ** (step / rounds))
        tree = _settle(grow(tree, sample, leaves, growth)[0], partial(_tree_pass, points), _PASSES, _SETTLED)
    # A leaf that the passes emptied is replaced.
    return tree if len(tree) == k else grow(tree, sample, k, growth)[0]


def refine(
    tree: Tree, points: Blocks[Points] | None, sample: Points | None, rule: Rule, anchors: Matrix | None = None
) -> Tree:
    """k-way k-means from the tree's leaves: on the sample until it settles, then on all points.

    Each row of `anchors`, times its cluster's weight, is added to the cluster's sum, and holds its centroid back.
    """

    def step(add_up: Callable[[Matrix], Sums], tree: Tree) -> Sums:
        sums = add_up(tree.centroids())
        held = sums.vectors if anchors is None else sums.vectors + sp.diags(sums.weights) @ anchors
        # An emptied cluster keeps a trace of its centroid, and may win points back.
        return Sums(held + sp.diags((sums.weights == 0) * 2.0**-20) @ tree.centroids(), sums.weights)

    summer = partial(_k_way_sums, rule=rule)
    if sample is not None:
        head = sample.take(slice(_SAMPLE_ROWS + _SAMPLE_ROWS_A_CLUSTER * len(tree)))
        on_sample = partial(step, lambda centroids: reduce(add, summer(centroids, [head])))
        tree = _settle(tree, on_sample, _SAMPLE_PASSES, _SAMPLE_SETTLED, prune=False)
    if points is not None:
        tree = _settle(tree, partial(step, partial(_pass, points, summer)), _PASSES, _SETTLED, prune=False)
    return tree


def _settle(tree: Tree, step: Callable[[Tree], Sums], passes: int, settled: float, prune: bool = True) -> Tree:
    for _ in range(passes):
        moved = Tree(tree.paths, step(tree))
        turn = 1 - np.average(_cosines(tree, moved), weights=moved.sums.weights)
        tree = moved.with_sums(moved.sums) if prune else moved
        if turn < settled:
            break
    return tree


def _cosines(a: Tree, b: Tree) -> Any:
    x, y = (tree.centroids().astype(np.float64) for tree in (a, b))
    return row_dots(x, y) / np.sqrt(np.maximum(row_dots(x, x) * row_dots(y, y), 1e-30))


def _pass(points: Blocks[Points], summer: Summer, value: Any) -> Sums:
    shared = points.engine.share(value)
    sums = points.pipe(lambda blocks: summer(shared.value, blocks)).total()
    shared.release()
    return sums


def _tree_pass(points: Blocks[Points], tree: Tree) -> Sums:
    return _pass(points, _leaf_sums, tree.router())


def _leaf_sums(router: Router, blocks: Iterable[Points]) -> Iterator[Sums]:
    for block in blocks:
        yield block.sums(one_hot(router.route(block.vectors), len(router.leaves)))


def _k_way_sums(centroids: Matrix, blocks: Iterable[Points], rule: Rule) -> Iterator[Sums]:
    columns = transposed(centroids)
    for block in blocks:
        parts = batches(len(block), columns.shape[1])
        yield block.sums(stack([sparse(rule(block.vectors[rows] @ columns)) for rows in parts]))
