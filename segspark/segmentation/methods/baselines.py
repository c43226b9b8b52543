"""Segmenters that do not read the text: what any method has to beat."""

import math

import numpy as np

from segspark.blocks.arrays import Array, Csr, mix
from segspark.segmentation.methods.costs import lengths


def even_cuts(sentences: int, count: int | None) -> Array:
    """`count` segments of equal length; without a count, the root of the number of sentences."""
    count = count or math.isqrt(sentences)
    return np.arange(1, count) * sentences // count


def random_cuts(counts: Csr, count: int | None, seed: int) -> Array:
    """`count` segments at random; without a count, every segmentation is as likely as any other."""
    gaps = counts.shape[0] - 1
    fingerprint = mix(mix(np.arange(gaps + 1)) + lengths(counts).astype(np.uint64)).sum()
    draws = mix(np.arange(gaps, dtype=np.uint64) + fingerprint, seed)
    return 1 + (np.sort(np.argsort(draws)[: count - 1]) if count else np.flatnonzero(draws >> np.uint64(63)))
