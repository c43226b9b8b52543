"""Boilerplate: paragraphs that recur nearly unchanged, found by MinHash over their runs of three words, or shingles."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, look_up, mix, offsets, owners, reduce_runs
from segspark.blocks.tally import Tally

BANDS = 4
_MULTIPLIERS = (mix(np.arange(2 * BANDS + 2)) | np.uint64(1)).astype(np.uint32)
_NOTHING = 2**32 - 1
# A paragraph is a repeat if this many documents hold it, and this share of them.
REPEAT_DOCUMENTS = 5
_REPEAT_SHARE = 0.002
MOST_REPEATS = 200_000
# A repeat is boilerplate in a document that is mostly rarer text. In other documents it marks a copy or a version.
# One that is in this share of all documents is no version, and needs only a little rarer text around it.
_WIDESPREAD = 0.2
_LITTLE_TEXT = 0.2
_MOST_TEXT = 0.5

MinHash = Callable[[Array, Array], Array]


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
    """As `min_hashes`, but each key pairs two least shingles of the whole text."""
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


# Each scheme's function, and how many bands must match. A model holds no text from which its keys could be made
# anew, so it names the scheme that made them. A fit uses the first.
_SCHEMES = {"eighths": (min_hashes, 3), "whole": (whole_min_hashes, 1)}


@dataclass(frozen=True)
class Repeats:
    """The sorted `keys` that occur in many of a collection's `documents`, and the `counts` of those that hold each."""

    keys: Array
    counts: Array
    documents: int
    scheme: str = "eighths"

    @classmethod
    def fit(cls, fingerprints: Tally, documents: int) -> "Repeats":
        common = fingerprints.top(MOST_REPEATS, math.ceil(_REPEAT_SHARE * documents))
        keys = common.keys.to_numpy()
        return cls(np.sort(keys), common.counts[np.argsort(keys)], documents)

    @property
    def min_hash(self) -> MinHash:
        return _SCHEMES[self.scheme][0]

    def copies(self, fingerprints: Array) -> Array:
        """(texts,): in how many documents each text occurs, which is 1 unless it is a repeat."""
        matching_bands = _SCHEMES[self.scheme][1]
        return np.sort(look_up(self.keys, self.counts, fingerprints, 1), axis=1)[:, -matching_bands]

    def are_boilerplate(self, copies: Array, words: Array, bounds: Array) -> Array:
        """(pieces,) booleans, from each piece's `copies` and length. Document d is `bounds[d]:bounds[d + 1]`."""
        if not (copies > 1).any():
            return copies > 1
        needed = np.where(copies >= _WIDESPREAD * self.documents, _LITTLE_TEXT, _MOST_TEXT)
        length = reduce_runs(np.add, words, bounds)[owners(bounds)]
        return (copies > 1) & (_rarer_words(copies, words, bounds) >= needed * length)


def _rarer_words(copies: Array, words: Array, bounds: Array) -> Array:
    """For each piece, the words of its document that lie in pieces with under half as many copies."""
    document = owners(bounds)
    # With each document's pieces in the order of their copies, the rarer ones are those before some place.
    first = document * (copies.max() + 1)
    order = np.argsort(first + copies)
    before = offsets(words[order])
    return before[np.searchsorted((first + copies)[order], first + -(-copies // 2))] - before[bounds[document]]
