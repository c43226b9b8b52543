"""Paragraphs that recur nearly unchanged, found by MinHash over their runs of three words, or shingles."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, look_up, mix, reduce_runs

BANDS = 4
_MULTIPLIERS = (mix(np.arange(2 * BANDS + 2)) | np.uint64(1)).astype(np.uint32)
_NOTHING = 2**32 - 1


def min_hashes(word_hashes: Array, bounds: Array) -> Array:
    """(texts, BANDS) keys. Each pairs the least shingle of an eighth of a text with that of the eighth half a text on.

    So texts that share only their opening share no key, and an edit changes two at most. Text i is
    `word_hashes[bounds[i]:bounds[i + 1]]`, of 32 bits each. One of under three words gets zeros.
    """
    shingles, sizes = _shingles(word_hashes) * _MULTIPLIERS[0], np.diff(bounds)[:, None] - 2
    eighths = bounds[:-1, None] + np.maximum(sizes, 0) * np.arange(2 * BANDS + 1) // (2 * BANDS)
    # In a text too short to fill every eighth, `reduceat` gives an empty one the next shingle.
    least = np.minimum.reduceat(np.append(shingles, np.uint32(0)), eighths.ravel()).reshape(eighths.shape)
    return _keys(least[:, :BANDS], least[:, BANDS:-1], bounds)


def whole_min_hashes(word_hashes: Array, bounds: Array) -> Array:
    """The keys of version 1, each of which pairs two least shingles of the whole text."""
    shingles, crossing = _shingles(word_hashes), np.concatenate([bounds[1:] - 1, bounds[1:] - 2])

    def least(multiplier: np.uint32) -> Array:
        values = shingles * multiplier
        values[crossing[crossing >= 0]] = _NOTHING
        return reduce_runs(np.minimum, values, bounds, _NOTHING)

    leasts = np.stack([least(multiplier) for multiplier in _MULTIPLIERS[:-2]], axis=1)
    return _keys(leasts[:, ::2], leasts[:, 1::2], bounds)


def _shingles(word_hashes: Array) -> Array:
    padded = np.append(word_hashes, np.zeros(2, np.uint32))
    shingles = padded[:-2] * _MULTIPLIERS[-1] + padded[1:-1] * _MULTIPLIERS[-2] + padded[2:]
    return shingles ^ (shingles >> np.uint32(15))


def _keys(first: Array, second: Array, bounds: Array) -> Array:
    pairs = first.astype(np.uint64) << np.uint64(32) | second
    keys = np.stack([mix(pairs[:, band], band) for band in range(BANDS)], axis=1)
    keys[np.diff(bounds) < 3] = 0
    return keys


@dataclass(frozen=True)
class Repeats:
    """The sorted `keys` that occur in many documents, and in how many."""

    keys: Array
    counts: Array

    def of(self, fingerprints: Array, bands: int) -> Array:
        """In how many documents each text occurs, if so many of its `bands` are among the repeats; or else 1."""
        return np.sort(look_up(self.keys, self.counts, fingerprints, 1), axis=1)[:, -bands]
