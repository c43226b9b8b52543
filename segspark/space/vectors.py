"""Part 3 of the model: the weights of terms, and the space in which segment-sets and passages are compared."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import Matrix, norms, rows_with, runs_as_rows, scale_rows, unit
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.stored import StoredForm
from segspark.clustering.points import Points
from segspark.clustering.sets import SegmentSets
from segspark.segmentation.segments import MOST_SHARED_TOPICS, Segments, SegmentsPart
from segspark.segmentation.shared_topics import term_vectors
from segspark.settings.method import Clustering
from segspark.space.lsa import fit_lsa, without_common_direction
from segspark.space.weights import Frequency, automatic_weighting, quarters_of, set_frequencies, term_weights, tf_idf
from segspark.text.terms import TermsPart
from segspark.topics.outliers import Familiarity

# LSA is fitted on a sample of segment-sets with at most so many non-zeros, and so many rows.
_LSA_VALUES = 2_000_000
_LSA_ROWS = 30_000
_DIMENSIONS = 64
_MOST_DIMENSIONS = 128
# A general word, such as "state", is sometimes a subject and sometimes not.
_GENERAL_WEIGHT = 0.5


class CorpusFrequencies(NamedTuple):
    """How many texts of each size hold each term. Copies count once, and a long document as its parts."""

    documents: Frequency
    quarters: Frequency
    segments: Frequency

    @classmethod
    def of(cls, segments: Blocks[Segments], settings: Clustering) -> "CorpusFrequencies":
        def count(block: Segments) -> tuple[Frequency, ...]:
            parts = block.parts(settings.part_words)
            quarters, each = quarters_of(parts), np.arange(len(block.repeats) + 1)
            by_quarter = rows_with(block.counts, quarters)
            counts = rows_with(by_quarter, np.searchsorted(quarters, parts)), by_quarter, block.counts
            weights = (block.originality(runs_as_rows(runs)) for runs in (parts, quarters, each))
            return tuple(map(Frequency.of, counts, weights))

        return cls(*segments.map(count).total(add_each))

    def segment_idf(self) -> Array:
        return self.segments.idf(1).astype(np.float32)


@dataclass(frozen=True)
class Passages:
    """Passage i is segment `segment[i]` as a member of set `group[i]`. Those without a direction are left out.

    `familiarity` is a sum over its `telling_words`.
    """

    sets: SegmentSets
    segment: Array
    group: Array
    vectors: Matrix
    set_vectors: Matrix
    familiarity: Array
    telling_words: Array


@dataclass(frozen=True)
class SpacePart:
    """Each term has a `segment_idf`, by which segments are grouped, a weight in a set, and perhaps a row of `basis`."""

    KINDS: ClassVar = ("terms", "projection")
    VERSION: ClassVar = 1

    weighting: str
    segment_idf: Array
    weights: Array
    familiarity: Familiarity
    basis: Array | None = None
    version: int = VERSION
    of_shared_topics: bool = False

    @property
    def kind(self) -> str:
        return "terms" if self.basis is None else "projection"

    @property
    def dimensions(self) -> int:
        return len(self.weights) if self.basis is None else self.basis.shape[1]

    @classmethod
    def fit(
        cls,
        sets: Blocks[SegmentSets],
        frequencies: CorpusFrequencies,
        terms: TermsPart,
        cutting: SegmentsPart,
        settings: Clustering,
        k: int | None = None,
        previous: "SpacePart | None" = None,
    ) -> "SpacePart":
        """Weighted terms, or their LSA projection, with room for about `k` topics and no less than the `previous` one.

        Where documents were cut by shared topics, those make a better space than LSA.
        """
        general = terms.vocabulary.general_terms()
        familiarity = Familiarity(frequencies.documents.df.astype(np.float32), ~general)
        idf, scores = frequencies.segment_idf(), cutting.word_scores
        weighting = settings.weighting
        if scores is not None and settings.dimensions == "auto" and (k or 0) <= MOST_SHARED_TOPICS:
            weighting, weights = (
                "spread" if weighting == "auto" else weighting,
                np.asarray(scores.any(axis=1), np.float32),
            )
            return cls(weighting, idf, weights, familiarity, term_vectors(scores), of_shared_topics=True)
        if weighting == "auto":
            weighting = automatic_weighting(*frequencies) if previous is None else previous.weighting
        earlier = 0 if previous is None or previous.basis is None else previous.dimensions
        automatic = max(_DIMENSIONS, min((k or 0) * 5 // 4, _MOST_DIMENSIONS), earlier)
        dimensions = settings.dimensions if isinstance(settings.dimensions, int) else automatic
        in_sets, sample = sets.map_with(_measure, settings, weighting, dimensions > 0).total(add_each)
        weights = term_weights(weighting, frequencies.documents, frequencies.segments, in_sets)
        space = cls(
            weighting, idf, np.where(general, _GENERAL_WEIGHT * weights, weights).astype(np.float32), familiarity
        )
        return space if sample is None else space._projected(sample, dimensions, settings.seed)

    def _projected(self, sample: Sample, dimensions: int, seed: int) -> "SpacePart":
        rows, importance = self.vectors(sample.columns[0]), sample.columns[1]
        basis, _ = fit_lsa(scale_rows(rows, np.sqrt(importance)), dimensions, seed, iterations=3)
        if basis.shape[1] > 2:
            basis = without_common_direction(basis, rows @ basis, importance)
        return replace(self, basis=basis if basis.shape[1] else np.zeros((len(basis), 1), np.float32))

    def vectors(self, frequencies: Csr) -> Matrix:
        """Unit vectors for rows of `set_frequencies`."""
        rows = tf_idf(frequencies, self.weights).astype(np.float32, copy=True)
        rows.eliminate_zeros()
        return unit(rows if self.basis is None else rows @ self.basis)

    def set_vectors(self, sets: SegmentSets) -> Matrix:
        return self.vectors(sets.frequencies(self.weighting))

    def points(self, sets: SegmentSets, settings: Clustering, vectors: Matrix = None) -> Points:
        """The sets, as the topics are fitted on them."""
        vectors = self.set_vectors(sets) if vectors is None else vectors
        return Points.of(vectors, sets.importance(settings), sets.keys(), self.familiarity.of_fitted_sets(sets))

    def apply(self, sets: SegmentSets) -> Passages:
        """A segment is read in the light of its set: alone it has too few words, and a set may mix subjects."""
        set_vectors = self.set_vectors(sets)
        alone = self.vectors(set_frequencies(self.weighting, sets.segments.counts))
        segment, group = sets.members.T.tocsr().nonzero()
        directed = (norms(set_vectors) > 0)[group]
        segment, group = segment[directed], group[directed]
        vectors, familiarity = unit(alone[segment] + set_vectors[group]), self.familiarity.of_segments(sets.segments)
        return Passages(sets, segment, group, vectors, set_vectors, *(column[segment] for column in familiarity))

    def stored(self) -> StoredForm:
        arrays = {"terms.segment_weight": self.segment_idf, "terms.weight": self.weights, "terms.vector": self.basis}
        return StoredForm(
            {"weighting": self.weighting},
            arrays | {"terms.df": self.familiarity.df, "terms.tells": self.familiarity.tells},
        )

    @classmethod
    def restored(cls, form: StoredForm, version: int, settings: Clustering) -> "SpacePart":
        idf, weights = form.vector("terms.segment_weight"), form.vector("terms.weight")
        nothing = np.zeros(len(weights), bool)
        familiarity = Familiarity(
            form.vector("terms.df", nothing.astype(np.float32)), form.vector("terms.tells", nothing)
        )
        return cls(
            form.facts.get("weighting", settings.weighting),
            idf,
            weights,
            familiarity,
            form.matrix("terms.vector"),
            version,
        )


def _measure(
    sets: SegmentSets, settings: Clustering, weighting: str, sampling: bool
) -> tuple[Frequency, Sample | None]:
    rows = sets.frequencies(weighting)
    frequency = Frequency.of(rows, sets.segments.originality(sets.members))
    if not sampling:
        return frequency, None
    costs = np.maximum(np.diff(rows.indptr), _LSA_VALUES // _LSA_ROWS)
    return frequency, Sample.of(sets.keys(), costs, _LSA_VALUES, rows, sets.importance(settings))
