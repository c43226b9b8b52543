"""The cheapest segmentation under a table of span costs, by dynamic programming."""

import numpy as np

from segspark.blocks.arrays import Array


def cheapest(costs: Array, penalty: float, count: int | None = None) -> Array:
    """The cuts into exactly `count` segments, or without one into as many as pay the `penalty` for a cut."""
    by_end = np.where(np.tri(len(costs), k=-1, dtype=bool), costs.T, np.inf)
    return _penalised(by_end, penalty) if count is None else _counted(by_end, count)


def _penalised(by_end: Array, penalty: float) -> Array:
    n = len(by_end) - 1
    best, previous = np.zeros(n + 1), [0] * (n + 1)
    for end in range(1, n + 1):
        totals = best[:end] + by_end[end, :end]
        previous[end] = start = int(totals.argmin())
        best[end] = totals[start] + penalty
    cuts = [n]
    while previous[cuts[-1]]:
        cuts.append(previous[cuts[-1]])
    return np.array(cuts[:0:-1], np.int64)


def _counted(by_end: Array, count: int) -> Array:
    # Segment k can end at only `room` places, from k + 1 on, if every segment is to have a sentence.
    room = len(by_end) - count
    best, choices = by_end[1 : room + 1, 0], []
    for k in range(1, count):
        totals = best + by_end[k + 1 : k + 1 + room, k : k + room]
        choices.append(totals.argmin(axis=1))
        best = totals[np.arange(room), choices[-1]]
    cuts, place = np.zeros(count - 1, np.int64), room - 1
    for k in range(count - 1, 0, -1):
        place = choices[k - 1][place]
        cuts[k - 1] = k + place
    return cuts
