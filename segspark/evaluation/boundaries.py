"""How far a segmentation is from the true one. A segmentation is the sorted numbers of the units that start a segment.

The window of Pk and WindowDiff is half the mean length of the true segments, rounded half up, and at least 1.
"""

from collections.abc import Sequence

import numpy as np

from segspark.blocks.arrays import Array, offsets

Cuts = Sequence[int] | Array

_RATES = ("pk", "pk_tokens", "window_diff", "pk_of_never_cutting")
# Rates are added up as whole multiples of 1 / _SCALE, which is exact in any order.
_SCALE = 1 << 30


def pk(true: Cuts, found: Cuts, units: int, window: int | None = None) -> float:
    """The share of pairs of units, a window apart, that one segmentation parts and the other does not."""
    in_true, in_found = _cuts_in_windows(true, found, units, window)
    return _share((in_true > 0) != (in_found > 0))


def window_diff(true: Cuts, found: Cuts, units: int, window: int | None = None) -> float:
    """The share of windows in which the two segmentations have different numbers of cuts."""
    in_true, in_found = _cuts_in_windows(true, found, units, window)
    return _share(in_true != in_found)


def token_pk(true: Cuts, found: Cuts, sizes: Sequence[int]) -> float:
    """Pk over tokens, for cuts between sentences of the given `sizes`."""
    first = offsets(sizes)
    return pk(first[np.asarray(true, np.int64)], first[np.asarray(found, np.int64)], int(first[-1]))


def boundary_f1(hits: int, true: int, found: int) -> float:
    """The F1 of `found` cuts, of which `hits` are exactly at one of the `true` ones."""
    return 2 * hits / max(true + found, 1)


def boundary_counts(text: str, true_lines: Sequence[int], found_starts: Sequence[int]) -> Array:
    """One document's part of `boundary_scores`, as integers to add up.

    The units are the lines of `text`. `true_lines` number, from 0, the lines that start a true segment;
    `found_starts` are offsets into `text`, each of which counts as a cut before its line.
    """
    lines = text.split("\n")
    n, starts = len(lines), offsets([len(line) + 1 for line in lines[:-1]])
    true, found = (
        np.intersect1d(np.asarray(cuts, np.int64), np.arange(1, n))
        for cuts in (true_lines, np.searchsorted(starts, found_starts, "right") - 1)
    )
    sizes = [len(line.split()) for line in lines]
    rates = pk(true, found, n), token_pk(true, found, sizes), window_diff(true, found, n), pk(true, [], n)
    tallies = 1, len(np.intersect1d(true, found)), len(true), len(found)
    return np.array([*tallies, *(round(rate * _SCALE) for rate in rates)], np.int64)


def boundary_scores(total: Array) -> dict[str, float]:
    """From the sum of `boundary_counts`: error rates in per cent, as means over documents, and F1 over all cuts."""
    documents, hits, true, found, *rates = total.tolist()
    means = {name: 100 * rate / _SCALE / max(documents, 1) for name, rate in zip(_RATES, rates, strict=True)}
    return means | {"boundary_f1": boundary_f1(hits, true, found), "found_over_true": found / max(true, 1)}


def _cuts_in_windows(true: Cuts, found: Cuts, units: int, window: int | None) -> tuple[Array, Array]:
    k = window or max(1, int(units / (len(true) + 1) / 2 + 0.5))
    by_true, by_found = (np.searchsorted(cuts, np.arange(units), "right") for cuts in (true, found))
    return by_true[k:] - by_true[:-k], by_found[k:] - by_found[:-k]


def _share(errors: Array) -> float:
    return float(errors.mean()) if len(errors) else 0.0
