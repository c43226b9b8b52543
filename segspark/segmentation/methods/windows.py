"""Long documents, segmented a window at a time so that no table grows with the square of their length."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import sum_rows
from segspark.segmentation.constraints import Constraints

Method = Callable[[Csr, int | None, Constraints], Array]

# Documents of up to this many sentences are segmented whole.
WINDOW = 2000


def in_windows(
    segment: Method, counts: Csr, count: int | None, constraints: Constraints, window: int = WINDOW
) -> Array:
    """Apply `segment`, which never sees more than `window` rows, to a document of any length."""
    if count == 1:
        return np.zeros(0, np.int64)
    if counts.shape[0] <= window:
        return segment(counts, count, constraints)
    cuts = _overlapping(segment, counts, constraints, window)
    return cuts if count is None else _to_count(segment, counts, cuts, count, constraints, window)


def _overlapping(segment: Method, counts: Csr, constraints: Constraints, window: int) -> Array:
    """Trust each window up to its last quarter, and start the next at the last cut if that is far enough on."""
    n, margin = counts.shape[0], window // 4
    found, start, settled = [], 0, 0
    while settled < n:
        # Limits hold across a seam only if the window starts at a cut.
        start = start if constraints.limited else min(start, n - window)
        within = replace(constraints.part(start, start + window), evenness=0)
        if within.least > within.size(0, len(within)) // 4 and len(within) == window:
            within = replace(within, least=0)  # too large for a window to judge, so the cuts are thinned afterwards
        cuts = start + segment(counts[start : start + window], None, within)
        trusted = n if start + window >= n else start + window - margin
        found.append(cuts := cuts[(cuts > settled) & (cuts <= trusted)])
        start = settled = int(cuts.max(initial=0))
        if trusted == n or start < trusted - margin:
            start, settled = trusted - margin, trusted
    return np.concatenate(found)


def _to_count(segment: Method, counts: Csr, cuts: Array, count: int, constraints: Constraints, window: int) -> Array:
    """Choose among too many cuts by taking their segments as sentences; with too few, cut the segments further."""
    n = counts.shape[0]
    if len(cuts) == 0:
        middle = (n - window) // 2
        cuts = middle + segment(counts[middle : middle + window], 2, constraints.part(middle, middle + window))
    # Thinning them makes sure that the document shrinks.
    bounds = np.concatenate([[0], cuts[::2] if 2 * len(cuts) > n else cuts, [n]])
    parts = len(bounds) - 1
    if parts >= count:
        return bounds[in_windows(segment, sum_rows(counts, bounds), count, constraints.joined(bounds), window)]
    free_gaps = bounds - np.arange(parts + 1)
    shares = 1 + np.diff(free_gaps * (count - parts) // free_gaps[-1])
    inner = [
        start + in_windows(segment, counts[start:end], int(share), constraints.part(start, end), window)
        for start, end, share in zip(bounds[:-1], bounds[1:], shares, strict=True)
    ]
    return np.sort(np.concatenate([bounds[1:-1], *inner]))
