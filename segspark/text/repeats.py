"""Paragraphs that recur nearly unchanged, found by MinHash over runs of three words."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, look_up, mix, reduce_runs

BANDS = 4
_MULTIPLIERS = (mix(np.arange(2 * BANDS + 2)) | np.uint64(1)).astype(np.uint32)
_NOTHING = 2**32 - 1


def min_hashes(word_hashes: Array, bounds: Array) -> Array:
    """(texts, BANDS) keys. Texts that share nine in ten of their runs share a key 99 times in 100.

    Text i is `word_hashes[bounds[i]:bounds[i + 1]]`, of 32 bits each. One of under three words gets zeros.
    """
    padded = np.append(word_hashes, np.zeros(2, np.uint32))
    runs = padded[:-2] * _MULTIPLIERS[-1] + padded[1:-1] * _MULTIPLIERS[-2] + padded[2:]
    runs ^= runs >> np.uint32(15)
    crossing = np.concatenate([bounds[1:] - 1, bounds[1:] - 2])
    crossing = crossing[crossing >= 0]

    def least(multiplier: np.uint32) -> Array:
        values = runs * multiplier
        values[crossing] = _NOTHING
        return reduce_runs(np.minimum, values, bounds, _NOTHING).astype(np.uint64)

    pairs = _MULTIPLIERS[:-2].reshape(BANDS, 2)
    keys = np.stack([mix(least(a) << np.uint64(32) | least(b), band) for band, (a, b) in enumerate(pairs)], axis=1)
    keys[np.diff(bounds) < 3] = 0
    return keys


@dataclass(frozen=True)
class Repeats:
    """The sorted `keys` that occur in many documents, and in how many."""

    keys: Array
    counts: Array

    def of(self, fingerprints: Array) -> Array:
        """In how many documents each fingerprinted text occurs; 1 unless it is among the repeats."""
        return look_up(self.keys, self.counts, fingerprints, 1).max(axis=1)
