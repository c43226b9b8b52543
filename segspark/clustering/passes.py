"""Bisecting spherical k-means and k-way refinement, as passes over all points.

A job costs far more than the arithmetic in it. So the driver proposes many bisections from its sample, and each
pass sends every point down the whole tree and so improves all of them at once. Only sums come back.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import scipy.sparse as sp

from segspark.blocks.matrices import Matrix, one_hot, row_dots, row_slices, sparse, stack, transposed
from segspark.blocks.protocol import Blocks, Engine
from segspark.clustering.grow import Growth, grow, root
from segspark.clustering.points import Points, Sums
from segspark.clustering.rules import Rule, refining
from segspark.clustering.tree import Router, Tree

# A round multiplies the leaves by at most this, so that the deep splits start from settled upper ones.
FAN_OUT = 32
_STARTS = 3
_PASSES = 6
_SAMPLE_PASSES = 30
_SAMPLE_ROWS = 10_000
_SAMPLE_ROWS_A_CLUSTER = 50
# Passes end when the centroids turn by less than this on average (1 - cosine).
_SETTLED = 2e-3
_SAMPLE_SETTLED = 1e-4

Summer = Callable[[Any, Iterable[Points]], Iterator[Sums]]


def bisecting(points: Blocks[Points], sample: Points, k: int, growth: Growth) -> Tree:
    """A tree of `k` leaves, or of fewer if the points cannot be told apart further."""
    tree, rounds = root(sample), max(1, int(np.ceil(np.log(k) / np.log(FAN_OUT) - 1e-9)))
    for step in range(1, rounds + 1):
        tree = grow(tree, sample, round(k ** (step / rounds)), growth)[0]
        for _ in range(_PASSES):
            before, sums = tree.sums, _pass(points, _leaf_sums, tree.router())
            tree = Tree.of(tree.paths, sums)
            if _turn(before, sums) < _SETTLED:
                break
    # A leaf that the passes emptied is replaced.
    return tree if len(tree) == k else grow(tree, sample, k, growth)[0]


def best_start(engine: Engine, sample: Points, k: int, growth: Growth, rule: Rule) -> Tree:
    """Of several trees, grown and refined on the sample, the one whose points are nearest to their centroids.

    With few topics, one poor bisection near the root costs a whole subject, and refinement does not get it back.
    """
    shared = engine.share(sample)
    starts = engine.distribute(range(_STARTS)).map(lambda number: _start(number, shared.value, k, growth, rule))
    _, tree = starts.total(partial(max, key=itemgetter(0)))
    shared.release()
    return tree


def _start(number: int, sample: Points, k: int, growth: Growth, rule: Rule) -> tuple[tuple[float, int], Tree]:
    """The tree, after its cohesion. Of two that are as good, the earlier wins."""
    some = replace(growth, trials=-(-growth.trials // _STARTS), seed=growth.seed * _STARTS + number)
    tree = grow(root(sample), sample, k, some)[0]
    tree = Tree.of(tree.paths, refine(tree.sums, None, sample, rule))
    return (sample.sums(one_hot(sample.nearest(tree.sums.centroids()), len(tree))).cohesion(), -number), tree


def refine(
    clusters: Sums, points: Blocks[Points] | None, sample: Points | None, rule: Rule, anchors: Matrix | None = None
) -> Sums:
    """k-way k-means from these clusters: on the sample until it settles, then on all points.

    Each row of `anchors`, times its cluster's weight, is added to the cluster's sum, and holds its centroid back.
    """

    def settle(clusters: Sums, add_up: Callable[[tuple[Matrix, Rule]], Sums], passes: int, settled: float) -> Sums:
        for _ in range(passes):
            before, centroids = clusters, clusters.centroids()
            sums = add_up((centroids, refining(rule, centroids)))
            held = sums.vectors if anchors is None else sums.vectors + sp.diags(sums.weights) @ anchors
            # An emptied cluster keeps a trace of its centroid, and may win points back.
            clusters = Sums(held + sp.diags((sums.weights == 0) * 2.0**-20) @ centroids, sums.weights)
            if _turn(before, clusters) < settled:
                break
        return clusters

    if sample is not None:
        head = sample.take(slice(_SAMPLE_ROWS + _SAMPLE_ROWS_A_CLUSTER * len(clusters.weights)))
        clusters = settle(clusters, lambda step: next(_k_way_sums(step, [head])), _SAMPLE_PASSES, _SAMPLE_SETTLED)
    return clusters if points is None else settle(clusters, partial(_pass, points, _k_way_sums), _PASSES, _SETTLED)


def _turn(before: Sums, after: Sums) -> float:
    """How far the centroids moved: the mean of 1 - cosine."""
    x, y = (sums.centroids().astype(np.float64) for sums in (before, after))
    cosines = row_dots(x, y) / np.sqrt(np.maximum(row_dots(x, x) * row_dots(y, y), 1e-30))
    return 1 - np.average(cosines, weights=after.weights)


def _pass(points: Blocks[Points], summer: Summer, value: Any) -> Sums:
    shared = points.engine.share(value)
    sums = points.pipe(lambda blocks: summer(shared.value, blocks)).total()
    shared.release()
    return sums


def _leaf_sums(router: Router, blocks: Iterable[Points]) -> Iterator[Sums]:
    for block in blocks:
        yield block.sums(one_hot(router.route(block.vectors), len(router.leaves)))


def _k_way_sums(step: tuple[Matrix, Rule], blocks: Iterable[Points]) -> Iterator[Sums]:
    columns, rule = transposed(step[0]), step[1]
    for block in blocks:
        parts = row_slices(len(block), columns.shape[1])
        yield block.sums(stack([sparse(rule(block.vectors[rows] @ columns)) for rows in parts]))
