"""The guided topics of a model: which text is about each, and how far each of its passages is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, distinct, owners, reduce_runs
from segspark.blocks.matrices import (
    Matrix,
    canonical,
    row_slices,
    runs_as_rows,
    scale_rows,
    sparse,
    stack,
    transposed,
    unit,
    with_values,
)
from segspark.blocks.stored import StoredForm
from segspark.clustering.sets import SegmentSets
from segspark.space.vectors import Space
from segspark.space.weights import log_tf, tf_idf
from segspark.topics.assignment import Assignment, Passages, as_score
from segspark.topics.centroids import Topics
from segspark.topics.guided.ridge import Linear

# A passage's degree rises from 0 at this similarity to 1 at a similarity of 1.
_LEAST_SIMILARITY = 0.2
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

    def of(self, counts: Csr, space: Space) -> Csr:
        """(texts, features). All sparse, so that a row's score does not depend on the rows beside it."""
        return sp.hstack([unit(self.weighted(counts)), _SPACE_WEIGHT * space.latent_features(counts)], format="csr")


class Candidates(NamedTuple):
    """Passages or segment-sets: their `counts` of terms, their `vectors` in the space, and the unit that each is in."""

    counts: Csr
    vectors: Matrix
    unit_of: Array


class Claims(NamedTuple):
    """(texts, topics) `degrees`; and for each of its entries, the text's `similarity` to the topic and its `cosine`."""

    degrees: Csr
    similarity: Array
    cosine: Array

    def highest(self) -> Array:
        return reduce_runs(np.maximum, self.degrees.data, self.degrees.indptr)

    def winners(self, least: Array) -> tuple[Array, Array]:
        """The texts that some topic claims with their `least` degree, and the entry of the most similar such topic."""
        text = owners(self.degrees.indptr)
        weak = (self.degrees.data < least[text]) | (self.degrees.data == 0)
        rows = distinct(text[~weak])
        return rows, np.lexsort((-self.similarity, weak, text))[self.degrees.indptr[rows]]


@dataclass(frozen=True)
class Guide:
    """A unit is about topic j if column j of its `score` is above 0.

    Column j of `typical` has the two cosines, in the space and by words, at which a text's similarity to it is 1.
    A topic that is `taught` has learnt from labels.
    """

    features: Features
    score: Linear
    typical: Array
    taught: Array

    def __len__(self) -> int:
        return len(self.taught)

    def members(self, sets: SegmentSets, space: Space) -> Csr:
        """(units, topics) of ones."""
        return sparse(self.accepts(canonical(self.features.units(sets)[0] @ sets.segments.counts), space))

    def accepts(self, counts: Csr, space: Space) -> Array:
        return (self.score(self.features.of(counts, space)) > 0) & (np.diff(counts.indptr) > 0)[:, None]

    def word_cosines(self, counts: Csr) -> Array:
        """(texts, topics): between a text's words and the weights that a topic gives to words."""
        return unit(self.features.weighted(counts)) @ self._word_columns

    def assign(self, topics: Topics, space: Space, passages: Passages, assignment: Assignment) -> Assignment:
        """The step that gives guided topics their passages. The topics that those had keep what is left of them."""
        sets, ids = passages.sets, topics.ids[: len(self)]
        unit_of = self.features.unit_of(sets, passages.segment, passages.group)
        texts = Candidates(sets.segments.counts[passages.segment], passages.vectors, unit_of)
        claims = self.claims(self.members(sets, space), texts, topics.columns[:, : len(self)])
        held = np.asarray(assignment.degrees.sum(axis=1)).ravel()
        rows, entries = claims.winners(CLAIMED * held.round())
        best, score = assignment.best.copy(), assignment.score.copy()
        best[rows], score[rows] = ids[claims.degrees.indices[entries]], as_score(claims.cosine[entries])
        guided = assignment.by_id(claims.degrees, ids)
        degrees = guided + scale_rows(assignment.degrees, 1 - claims.highest())
        return replace(assignment, best=best, score=score, degrees=degrees, binding=assignment.binding + guided)

    def claims(self, members: Csr, texts: Candidates, centroids: Array) -> Claims:
        """The topics' claims on the texts in their member units. members: (units, topics). centroids: (d, topics).

        The most similar text in such a unit has the degree 1, so that every membership has a passage to show.
        """
        pairs = members[texts.unit_of]
        in_space = _at(pairs, lambda rows: texts.vectors[rows] @ centroids)
        by_words = _at(pairs, lambda rows: self.word_cosines(texts.counts[rows]))
        # The space knows a subject by many words, but has no room for a rare one.
        similarity = (np.array([in_space, by_words]) / self.typical[:, pairs.indices]).mean(axis=0)
        degrees = ((similarity - _LEAST_SIMILARITY) / (1 - _LEAST_SIMILARITY)).clip(0, 1)
        degrees[_is_highest(similarity, texts.unit_of[owners(pairs.indptr)] * len(self) + pairs.indices)] = 1
        return Claims(with_values(pairs, degrees), similarity, in_space)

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


def _at(pairs: Csr, cosines: Callable[[slice], Array]) -> Array:
    """For each entry of (texts, topics) `pairs`, its value in a dense matrix that is made a slice of rows at a time."""
    return stack([cosines(rows)[pairs[rows].nonzero()] for rows in row_slices(*pairs.shape)]).astype(np.float64)


def _is_highest(values: Array, groups: Array) -> Array:
    """Whether each value is the highest of its group."""
    distinct_groups, group = np.unique(groups, return_inverse=True)
    highest = np.full(len(distinct_groups), -np.inf)
    np.maximum.at(highest, group, values)
    return values == highest[group]
