"""Choosing the number of topics from one tree, grown on the sample well past any likely answer."""

import numpy as np

from segspark.blocks.arrays import Array
from segspark.clustering.grow import Growth, grow, root
from segspark.clustering.points import Points

MOST = 80
# One split gains this many times as much as the next at a cliff. The first split always stands out, so needs more.
_CLIFF = 2.5
_FIRST_CLIFF = 8
# Without a cliff, a split must raise the mean cosine by this, and by what it could gain on so many points by chance.
_LEAST_GAIN = 0.004
_CHANCE_POINTS = 6


def choose_k(sample: Points, growth: Growth) -> tuple[int, list[dict]]:
    """The number of topics, and the curve of cohesion that it was read from."""
    whole = root(sample)
    _, splits = grow(whole, sample, MOST, growth.preferring_distinct(sample))
    gains = -np.sort([-split.gain for split in splits]) / sample.weights.sum()
    cohesion = whole.sums.cohesion() + np.cumsum(gains)
    curve = [
        {"k": k, "cohesion": round(float(total), 4), "gain": round(float(gain), 5)}
        for k, (total, gain) in enumerate(zip(cohesion, gains, strict=True), 2)
    ]
    return 1 + worthwhile(gains, sample.distinct()), curve


def worthwhile(gains: Array, points: int) -> int:
    """How many of the `gains`, largest first, come before the last cliff, or else are large enough."""
    chance = _CHANCE_POINTS / points
    needed = np.where(np.arange(len(gains)) == 0, _FIRST_CLIFF, _CLIFF)
    # A tree that ran out of splits ends in a cliff.
    following = np.append(gains[1:], gains[-1:] if len(gains) == MOST - 1 else 0)[: len(gains)]
    cliffs = np.flatnonzero((gains >= needed * following) & (gains >= max(chance, _LEAST_GAIN) / 2))
    if len(cliffs):
        return int(cliffs[-1]) + 1
    return min(max(int((gains >= _LEAST_GAIN + chance).sum()), 1), len(gains))
