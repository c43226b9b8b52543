"""Where to cut a topic's scores, between the texts that are about it and the rest, when there are no labels.

Otsu's method, on chances in place of scores, gives the cut with the highest expected Matthews correlation.
"""

import numpy as np

from segspark.blocks.arrays import Array
from segspark.blocks.matrices import inverse

# So many standard deviations above the mean, a document counts double. It takes so many documents to make a peak, so
# that a few odd ones cannot set the standard for a common subject.
_FAR_OUT = 7.5
_PEAK_DOCUMENTS = 4
# The very highest scores are no surer than those at this quantile.
_SURE = 0.999
# For a rare subject, the best split may lie among the ordinary scores. It must be this part of the way to the top.
_LEAST_RISE = 0.28
_TOP = 0.997


def ordinary_score(scores: Array, weights: Array) -> float:
    """The median, or the mean of the low scores if that is less, as it is where most text is on the subject."""
    low = scores <= best_split(scores, scores, weights)
    return min(quantile(scores, weights, 0.5), float(np.average(scores[low], weights=weights[low])))


def power_threshold(scores: Array, weights: Array, power: float) -> float:
    """If the chance of being on the subject grows with this power of the score above the ordinary one."""
    # Sorting what is sorted already costs next to nothing.
    order = np.argsort(scores, kind="stable")
    scores, weights = scores[order], weights[order]
    ordinary, sure = ordinary_score(scores, weights), quantile(scores, weights, _SURE)
    excess = scores.clip(ordinary, sure if sure > ordinary else None) - ordinary
    least = ordinary + _LEAST_RISE * (quantile(scores, weights, _TOP) - ordinary)
    return max(best_split(scores, excess**power, weights), least) if excess.any() else float(scores.max())


def peak_threshold(scores: Array, weights: Array) -> float:
    """If the chance grows evenly with the score, and then steeply where documents stand far out.

    Only a rare subject's documents can lie many deviations above the mean. They outweigh the many that touch on it.
    """
    centred = scores - np.average(scores, weights=weights)
    deviations = centred * inverse(np.sqrt(np.average(centred**2, weights=weights)))
    sure = quantile(deviations, weights, _SURE)
    deviations = deviations.clip(max=sure if sure > deviations.min() else np.inf)
    peak = np.minimum(deviations, np.sort(deviations)[-_PEAK_DOCUMENTS:][0]).clip(0)
    return best_split(scores, deviations + peak * (peak / _FAR_OUT) ** 3, weights)


def capped(cut: float, scores: Array, weights: Array, most: float) -> float:
    """The `cut`, raised as far as it takes to leave a weight of at most `most` above it."""
    if weights[scores > cut].sum() <= most:
        return cut
    order = np.argsort(-scores, kind="stable")
    kept = np.searchsorted(np.cumsum(weights[order]), most, "right")
    return max(cut, float(scores[order[kept]])) if kept < len(order) else cut


def best_split(scores: Array, values: Array, weights: Array) -> float:
    """The cut of the `scores` that leaves the least variance of the `values` on its two sides."""
    levels, level = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    below = np.cumsum(np.bincount(level, weights))[:-1]
    moment = np.cumsum(np.bincount(level, weights * (values - np.average(values, weights=weights))))[:-1]
    best = int((moment**2 * inverse(below * (weights.sum() - below))).argmax())
    return float(levels[best : best + 2].mean())


def quantile(values: Array, weights: Array, part: float) -> float:
    order = np.argsort(values, kind="stable")
    return float(
        values[order[np.searchsorted(np.cumsum(weights[order]), part * weights.sum()).clip(max=len(order) - 1)]]
    )
