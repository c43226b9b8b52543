"""Membership rules: from (rows, clusters) cosines to how far each row belongs to each cluster."""

from collections.abc import Callable
from functools import partial

import numpy as np

from segspark.blocks.arrays import Array

Rule = Callable[[Array], Array]

MEMBER_RATIO = 0.5
_GRADED_CLUSTERS = 8
_GRADED_FLOOR = 0.1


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
