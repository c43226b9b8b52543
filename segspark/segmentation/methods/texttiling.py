"""Hearst's TextTiling: cut in the deepest valleys of the similarity between the text before and after each gap."""

import numpy as np

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.segmentation.constraints import Constraints
from segspark.segmentation.methods.costs import lengths

# Hearst's six sequences of 20 words, of which about half are stop words.
BLOCK_TERMS = 60
_NEAREST_CUTS = 3


def tile(counts: Csr, count: int | None, constraints: Constraints) -> Array:
    """The cuts in the `count` - 1 deepest valleys, or in all that are deeper than the mean less half a deviation."""
    padded = np.pad(gap_scores(counts), 1, "edge")
    scores = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
    left, right = _climb(scores), _climb(scores[::-1])[::-1]
    depths, valley = left + right, (left > 0) & (right > 0)
    order = np.lexsort((-depths, ~valley))
    apart = _apart(order)
    ranked = np.concatenate([apart, order[~np.isin(order, apart)]]) + 1
    if count is not None:
        return constraints.chosen(ranked, count - 1, exactly=True)
    deep = valley & (depths >= depths[valley].mean() - depths[valley].std() / 2) if valley.any() else valley
    return constraints.chosen(ranked, int(deep[apart].sum()), exactly=False)


def gap_scores(counts: Csr) -> Array:
    """For each gap, the cosine of the fewest whole sentences on either side that hold BLOCK_TERMS terms."""
    n, before = counts.shape[0], offsets(lengths(counts))
    gap = np.arange(1, n)
    start = np.maximum(np.searchsorted(before, before[gap] - BLOCK_TERMS, "right") - 1, 0)
    end = np.minimum(np.searchsorted(before, before[gap] + BLOCK_TERMS), n)
    prefix = np.zeros((n + 1, n + 1))
    prefix[1:, 1:] = (counts @ counts.T).toarray().cumsum(axis=0).cumsum(axis=1)

    def dot(a: Array, b: Array, c: Array, d: Array) -> Array:
        """The sum of sentences a to b - 1, times the sum of sentences c to d - 1."""
        return prefix[b, d] - prefix[a, d] - prefix[b, c] + prefix[a, c]

    squares = dot(start, gap, start, gap) * dot(gap, end, gap, end)
    return dot(start, gap, gap, end) / np.sqrt(np.maximum(squares, 1))


def _climb(scores: Array) -> Array:
    """How far the scores rise, going left from each, before they first fall."""
    peak = np.append(True, scores[:-1] < scores[1:])
    return scores[np.maximum.accumulate(np.where(peak, np.arange(len(scores)), 0))] - scores


def _apart(gaps: Array) -> Array:
    """The gaps, best first, without those too near a better one."""
    kept: list[int] = []
    barred: set[int] = set()
    for gap in gaps.tolist():
        if gap not in barred:
            kept.append(gap)
            barred.update(range(gap - _NEAREST_CUTS + 1, gap + _NEAREST_CUTS))
    return np.array(kept, np.int64)
