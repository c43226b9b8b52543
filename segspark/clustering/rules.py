"""Membership rules: from (rows, clusters) cosines to how far each row belongs to each cluster."""

from collections.abc import Callable
from functools import partial

import numpy as np

from segspark.blocks.arrays import Array
from segspark.blocks.matrices import Matrix, row_slices, stack, transposed

Rule = Callable[[Array], Array]

MEMBER_RATIO = 0.5
_GRADED_CLUSTERS = 8
_GRADED_FLOOR = 0.1
# The cosines to another centroid at which hardening starts and is whole. The paper's rules are spared until the last.
_HARDENING = (0.3, 0.8)
_PAPERS_HARDENING = (0.8, 0.95)


def nearest(cosines: Array) -> Array:
    """Sk-Means: the nearest cluster alone."""
    chosen = np.zeros(cosines.shape, np.float32)
    chosen[np.arange(len(cosines)), cosines.argmax(axis=1)] = 1
    return chosen


def tolerant(cosines: Array, tolerance: float) -> Array:
    """OSk-Means: every cluster with cos >= t * the best cos."""
    best = cosines.max(axis=1, keepdims=True)
    return _or_nearest(((cosines >= best * tolerance) & (best > 0)).astype(np.float32), cosines)


def fuzzy(cosines: Array, fuzzifier: float) -> Array:
    """FSk-Means: cos^f over the sum of cos^f."""
    best = np.maximum(cosines.max(axis=1, keepdims=True), 1e-30)
    return _shares(_or_nearest((np.maximum(cosines, 0) / best) ** fuzzifier, cosines))


def graded(cosines: Array) -> Array:
    """Shares among the few nearest clusters, by the square of how far each cosine rises above the rest."""
    floor = np.maximum(_GRADED_FLOOR * cosines.max(axis=1, keepdims=True), 0)
    if cosines.shape[1] > _GRADED_CLUSTERS:
        floor = np.maximum(floor, np.partition(cosines, -_GRADED_CLUSTERS - 1, axis=1)[:, [-_GRADED_CLUSTERS - 1]])
    return _shares(_or_nearest(np.maximum(cosines - floor, 0) ** 2, cosines))


def refining(rule: Rule, centroids: Matrix) -> Rule:
    """The rule by which these centroids move.

    By overlapping shares alone, two that are close draw the same points and end as one. So the closer a centroid is to
    another, the more of its own points it takes whole.
    """
    if rule is nearest:
        return rule
    columns, count = transposed(centroids), centroids.shape[0]
    cosines = (centroids[rows] @ columns for rows in row_slices(count, count))
    closest = stack([np.sort(part, axis=1)[:, -min(2, count)] for part in cosines])
    start, whole = _HARDENING if rule is graded else _PAPERS_HARDENING
    return partial(_hardened, rule, ((closest - start) / (whole - start)).clip(0, 1))


def _hardened(rule: Rule, hardness: Array, cosines: Array) -> Array:
    hard = hardness[best := cosines.argmax(axis=1)]
    degrees = (1 - hard[:, None]) * rule(cosines)
    degrees[np.arange(len(best)), best] += hard
    return degrees


def members(degrees: Array) -> Array:
    """Overlapping sets from degrees: a row is in each cluster that has at least half its highest degree."""
    return degrees >= MEMBER_RATIO * degrees.max(axis=1, keepdims=True)


def rule_of(algorithm: str, tolerance: float, fuzzifier: float) -> Rule:
    rules: dict[str, Rule] = {
        "sk-means": nearest,
        "osk-means": partial(tolerant, tolerance=tolerance),
        "fsk-means": partial(fuzzy, fuzzifier=fuzzifier),
    }
    return rules[algorithm]


def _or_nearest(degrees: Array, cosines: Array) -> Array:
    lost = np.flatnonzero(~degrees.any(axis=1))
    degrees[lost] = nearest(cosines[lost])
    return degrees


def _shares(degrees: Array) -> Array:
    return degrees / degrees.sum(axis=1, keepdims=True)
