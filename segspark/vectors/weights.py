"""How much a term counts in a segment-set: the paper's three weightings, and `spread`."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr, canonical, owners
from segspark.vectors.unit import with_values

# The `dwelling` from which documents count as having subjects of their own.
_OWN_SUBJECTS = 0.25
_LEAST_DOCUMENTS = 3
_DOCUMENTS_A_STEP = 50


@dataclass(frozen=True)
class Frequency:
    """Of `total` texts, `holding[t]` have term t."""

    total: int
    holding: Array

    @classmethod
    def of(cls, counts: Csr) -> "Frequency":
        """Over the rows that have any term."""
        return cls(
            int(np.count_nonzero(np.diff(counts.indptr))), np.bincount(counts.indices, minlength=counts.shape[1])
        )

    def __add__(self, other: "Frequency") -> "Frequency":
        return Frequency(self.total + other.total, self.holding + other.holding)

    def rarity(self, extra: int = 0) -> Array:
        """log((total + extra) / holding)"""
        return np.log(max(self.total + extra, 1) / np.maximum(self.holding, 1)) * (self.holding > 0)


def term_weights(weighting: str, documents: Frequency, segments: Frequency, sets: Frequency) -> Array:
    """The factor of a weighting that depends on the term alone."""
    if weighting == "spread":
        return spread_weights(documents, segments, sets)
    return {"stf-idf": documents, "stf-issf": sets, "stf-isf": segments}[weighting].rarity()


def spread_weights(documents: Frequency, segments: Frequency, sets: Frequency) -> Array:
    """Favour a term that few documents use, but that runs through those few."""
    # If every document covers every subject, its rare words are accidents, and rarity among sets has to serve.
    fallback = max(0.0, 1 - dwelling(documents, segments) / _OWN_SUBJECTS)
    rarity = (documents.rarity(1) + fallback * sets.rarity(1)) * _established(documents)
    return rarity * sets.holding / np.maximum(documents.holding, 1)


def dwelling(documents: Frequency, segments: Frequency) -> float:
    """How far documents return to their rare terms: the part of those terms' segments beyond what chance gives."""
    weights = documents.rarity(1) * _established(documents)
    by_chance = -documents.total * np.log1p(-documents.holding / (documents.total + 1))
    return float((weights * (segments.holding - by_chance)).sum() / max((weights * segments.holding).sum(), 1e-30))


def _established(documents: Frequency) -> Array:
    return documents.holding >= min(_LEAST_DOCUMENTS, 1 + documents.total // _DOCUMENTS_A_STEP)


def tf_idf(counts: Csr, weights: Array) -> Csr:
    return with_values(counts, counts.data * weights[counts.indices])


def set_frequencies(weighting: str, members: Csr | None, counts: Csr) -> Csr:
    """The factor of a weighting that depends on the set.

    `counts` is (segments, terms), and `members` (sets, segments) of ones, or None for a set of each segment.
    """
    tf = counts if members is None else canonical(members @ counts)
    if weighting == "spread":
        return with_values(tf, 1 + np.log(tf.data, dtype=np.float32))
    if weighting == "stf-isf" and members is not None:
        holding = canonical(members @ with_values(counts, np.ones_like(counts.data)))
        return with_values(tf, tf.data * np.exp(holding.data / np.diff(members.indptr)[owners(tf.indptr)]))
    return tf
