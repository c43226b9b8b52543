"""The guided topics of a model: which text is about each, and how far each of its passages is."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, owners
from segspark.blocks.matrices import Matrix, canonical, row_slices, runs_as_rows, sparse, stack, unit, with_values
from segspark.pipeline.sets import SegmentSets
from segspark.pipeline.space import SpacePart
from segspark.pipeline.stored import StoredForm
from segspark.vectors.ridge import Linear
from segspark.vectors.weights import log_tf, tf_idf

# A passage's degree is 0 at this part of the topic's typical cosine, and 1 at the whole.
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


@dataclass(frozen=True)
class Guide:
    """A unit is about topic j if column j of its `score` is above 0. The topic's text has a `typical` cosine to it.

    A topic that is `taught` has learnt from labels.
    """

    features: Features
    score: Linear
    typical: Array
    taught: Array

    def __len__(self) -> int:
        return len(self.typical)

    def members(self, sets: SegmentSets, space: SpacePart) -> Csr:
        """(units, topics) of ones."""
        return sparse(self.accepts(canonical(self.features.units(sets)[0] @ sets.segments.counts), space))

    def accepts(self, counts: Csr, space: SpacePart) -> Array:
        return (self.score(self.features.of(counts, space)) > 0) & (np.diff(counts.indptr) > 0)[:, None]

    def degrees(self, members: Csr, unit_of: Array, vectors: Matrix, columns: Array) -> tuple[Csr, Array]:
        """(vectors, topics) degrees, within the units that are `members`, and the cosine for each of its entries.

        The nearest vector in such a unit has the degree 1, so that every membership has a passage to show.
        """
        pairs = members[unit_of]
        slices = row_slices(len(unit_of), len(self))
        cosines = stack([(vectors[rows] @ columns)[pairs[rows].nonzero()] for rows in slices]).astype(np.float64)
        cells, cell = np.unique(unit_of[owners(pairs.indptr)] * len(self) + pairs.indices, return_inverse=True)
        nearest = np.full(len(cells), -np.inf)
        np.maximum.at(nearest, cell, cosines)
        likeness = (cosines / self.typical[pairs.indices] - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS)
        return with_values(pairs, np.where(cosines == nearest[cell], 1, likeness.clip(0, 1))), cosines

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
        if weights is None or not weights.shape[1] == len(facts["bias"]) == len(facts["typical"]):
            raise ValueError("it does not have weights for each guided topic")
        features = Features(
            terms[terms >= 0], form.vector("guide.idf")[terms >= 0], facts["part_words"], facts["by_set"]
        )
        return cls(
            features, Linear(weights, np.array(facts["bias"])), np.array(facts["typical"]), np.array(facts["taught"])
        )
