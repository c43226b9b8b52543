"""The guided topics of a model: which text is about each, and how far each of its passages is."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, owners, reduce_runs
from segspark.blocks.matrices import (
    Matrix,
    canonical,
    row_slices,
    runs_as_rows,
    sparse,
    stack,
    transposed,
    unit,
    with_values,
)
from segspark.blocks.stored import StoredForm
from segspark.clustering.sets import SegmentSets
from segspark.space.vectors import SpacePart
from segspark.space.weights import log_tf, tf_idf
from segspark.topics.guided.ridge import Linear

# A passage's degree rises from 0 at this likeness to 1 at a likeness of 1.
_LEAST_LIKENESS = 0.2
# From this degree on, a passage or a segment-set is the guided topic's.
CLAIMED = 0.5
_SPACE_WEIGHT = 0.8


@dataclass(frozen=True)
class Features:
    """What is scored: the tf-idf vector over some `terms`, and the place in the space.

    The texts that are scored, the units, are documents or their parts of `part_words`; or segment-sets, `by_set`.
    """

    terms: Array
    idf: Array
    part_words: int
    by_set: bool

    def units(self, sets: SegmentSets) -> tuple[Csr, Array]:
        """(units, segments) of ones, and the bounds of each document's units."""
        if self.by_set:
            return sets.members, sets.bounds
        parts = sets.segments.parts(self.part_words)
        return runs_as_rows(parts), np.searchsorted(parts, sets.segments.pieces.bounds)

    def unit_of(self, sets: SegmentSets, segment: Array, group: Array) -> Array:
        """The unit of each segment as a member of a set."""
        return group if self.by_set else owners(sets.segments.parts(self.part_words))[segment]

    def weighted(self, counts: Csr) -> Csr:
        return tf_idf(log_tf(counts[:, self.terms]), self.idf)

    def of(self, counts: Csr, space: SpacePart) -> Csr:
        """All sparse, so that a row's score does not depend on the rows beside it."""
        words = unit(self.weighted(counts))
        if space.basis is None:
            return words
        return sp.hstack([words, sparse(_SPACE_WEIGHT * space.vectors(log_tf(counts)))], format="csr")


class Candidates(NamedTuple):
    """Passages or segment-sets: their `counts` of terms, their `vectors` in the space, and the unit that each is in."""

    counts: Csr
    vectors: Matrix
    unit_of: Array


class Claims(NamedTuple):
    """(texts, topics) `degrees`; and for each of its entries, the text's `likeness` to the topic and its `cosine`."""

    degrees: Csr
    likeness: Array
    cosine: Array

    def highest(self) -> Array:
        return reduce_runs(np.maximum, self.degrees.data, self.degrees.indptr)


@dataclass(frozen=True)
class Guide:
    """A unit is about topic j if column j of its `score` is above 0.

    Column j of `typical` has the two cosines, in the space and by words, at which a text's likeness to it is 1.
    A topic that is `taught` has learnt from labels.
    """

    features: Features
    score: Linear
    typical: Array
    taught: Array

    def __len__(self) -> int:
        return len(self.taught)

    def members(self, sets: SegmentSets, space: SpacePart) -> Csr:
        """(units, topics) of ones."""
        return sparse(self.accepts(canonical(self.features.units(sets)[0] @ sets.segments.counts), space))

    def accepts(self, counts: Csr, space: SpacePart) -> Array:
        return (self.score(self.features.of(counts, space)) > 0) & (np.diff(counts.indptr) > 0)[:, None]

    def word_cosines(self, counts: Csr) -> Array:
        """(texts, topics): between a text's words and the weights that a topic gives to words."""
        return unit(self.features.weighted(counts)) @ self._word_columns

    def claims(self, members: Csr, texts: Candidates, columns: Array) -> Claims:
        """Within the units that are `members`. `columns` are the topics' centroids.

        The likest text in such a unit has the degree 1, so that every membership has a passage to show.
        """
        pairs, slices = members[texts.unit_of], row_slices(len(texts.unit_of), len(self))
        in_space, by_words = (
            stack([cosines(rows)[pairs[rows].nonzero()] for rows in slices]).astype(np.float64)
            for cosines in (
                lambda rows: texts.vectors[rows] @ columns,
                lambda rows: self.word_cosines(texts.counts[rows]),
            )
        )
        # The space knows a subject by many words, but has no room for a rare one.
        likeness = (np.array([in_space, by_words]) / self.typical[:, pairs.indices]).mean(axis=0)
        cells, cell = np.unique(texts.unit_of[owners(pairs.indptr)] * len(self) + pairs.indices, return_inverse=True)
        likest = np.full(len(cells), -np.inf)
        np.maximum.at(likest, cell, likeness)
        degrees = ((likeness - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS)).clip(0, 1)
        return Claims(with_values(pairs, np.where(likeness == likest[cell], 1, degrees)), likeness, in_space)

    @cached_property
    def _word_columns(self) -> Array:
        return transposed(unit(self.score.weights[: len(self.features.terms)].T))

    def stored(self) -> StoredForm:
        features, padding = self.features, len(self.score.weights) - len(self.features.terms)
        facts = {"part_words": features.part_words, "by_set": features.by_set, "bias": self.score.bias.tolist()}
        facts |= {"typical": self.typical.tolist(), "taught": self.taught.tolist()}
        # The rows after those of the terms are the dimensions of the space.
        arrays = {
            "guide.term": np.pad(features.terms, (0, padding), constant_values=-1),
            "guide.idf": np.pad(features.idf, (0, padding)),
            "guide.weights": self.score.weights,
        }
        return StoredForm({"guide": facts}, arrays)

    @classmethod
    def restored(cls, form: StoredForm) -> "Guide":
        facts, terms, weights = form.facts["guide"], form.vector("guide.term"), form.matrix("guide.weights")
        if weights is None or not weights.shape[1] == len(facts["bias"]) == len(facts["taught"]):
            raise ValueError("it does not have weights for each guided topic")
        features = Features(
            terms[terms >= 0], form.vector("guide.idf")[terms >= 0], facts["part_words"], facts["by_set"]
        )
        return cls(
            features, Linear(weights, np.array(facts["bias"])), np.array(facts["typical"]), np.array(facts["taught"])
        )
