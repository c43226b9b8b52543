"""Choi's divisive clustering: cut wherever the density within segments rises most, and decide when to stop."""

from bisect import bisect

import numpy as np

from segspark.blocks.arrays import Array
from segspark.segmentation.constraints import Constraints

_SMOOTHING = np.array([1.0, 2, 4, 8, 4, 2, 1])
_DEVIATIONS = 1.2


def splits(sums: Array, steps: int, constraints: Constraints | None = None) -> tuple[Array, Array]:
    """The first `steps` cuts in the order made, and the density before the first and after each.

    Density is the sum of the cells within segments over their number. Each segment proposes the cut that is best
    for its own density, and the proposal that is best for the whole is taken. Under `constraints` it proposes only
    cuts that leave both parts a size that their limits allow, so there may be fewer.
    """
    n = len(sums) - 1
    squares = np.arange(n + 1.0) ** 2
    # Indexed by a segment's start. One that cannot be cut offers -inf.
    proposals, gained, shed = [(0, 0)] * n, np.full(n, -np.inf), np.zeros(n)

    def propose(start: int, end: int) -> None:
        gained[start], shed[start] = -np.inf, 0
        if end - start < 2:
            return
        inside = sums[start, start + 1 : end] + sums[start + 1 : end, end]
        areas = squares[1 : end - start] + squares[end - start - 1 : 0 : -1]
        if constraints is not None:
            inner = np.arange(start + 1, end)
            inside[~(constraints.divisible(start, inner) & constraints.divisible(inner, end))] = -np.inf
        best = int((inside / areas).argmax())
        proposals[start] = start + 1 + best, end
        gained[start], shed[start] = inside[best] - sums[start, end], squares[end - start] - areas[best]

    propose(0, n)
    total, area = sums[0, n], squares[n]
    cuts, densities = [], [total / area]
    for _ in range(steps):
        start = int(((total + gained) / (area - shed)).argmax())
        if gained[start] == -np.inf:
            break
        total, area = total + gained[start], area - shed[start]
        cut, end = proposals[start]
        cuts.append(cut)
        densities.append(total / area)
        propose(start, cut)
        propose(cut, end)
    return np.array(cuts, np.int64), np.array(densities)


def gradient(densities: Array) -> int:
    """The published rule: keep the leading cuts whose smoothed gain in density is unusually high."""
    gains, half = np.diff(densities), len(_SMOOTHING) // 2
    smooth = (np.convolve(gains, _SMOOTHING) / np.convolve(np.ones(len(gains)), _SMOOTHING))[half:-half]
    return int(np.argmin(smooth > smooth.mean() + _DEVIATIONS * smooth.std()))


def penalised(cuts: Array, costs: Array, penalty: float) -> int:
    """Keep as many leading `cuts` as give the lowest sum of span `costs`, with a `penalty` for each cut."""
    bounds, changes = [0, len(costs) - 1], [0.0]
    for cut in cuts.tolist():
        at = bisect(bounds, cut)
        start, end = bounds[at - 1 : at + 1]
        changes.append(costs[start, cut] + costs[cut, end] - costs[start, end] + penalty)
        bounds.insert(at, cut)
    return int(np.cumsum(changes).argmin())
